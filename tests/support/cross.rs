//! The platforms that are built by a cross compiler and run by an emulator.

pub struct CrossTarget {
    pub name: &'static str,
    pub compiler: &'static str,
    pub emulator: &'static str,
    /// Those that every run plays. All of them would take too long.
    pub transcripts: &'static [&'static str],
}

pub const CROSS_TARGETS: &[CrossTarget] = if cfg!(target_os = "linux") { &[AARCH64] } else { &[] };

pub const AARCH64: CrossTarget = CrossTarget {
    name: "aarch64",
    compiler: "aarch64-linux-gnu-g++",
    // Signing return addresses in Arm's own way is too slow to emulate.
    emulator: "qemu-aarch64 -cpu max,pauth-impdef=on -L /usr/aarch64-linux-gnu",
    transcripts: &[
        "later-definitions",
        "redefined-functions",
        "signals",
        "statics-keep-state",
        "thread-local",
        "uncaught-exception",
    ],
};

impl CrossTarget {
    /// For `repl`, with the empty host.
    pub fn arguments(&self) -> Vec<&'static str> {
        vec!["--compiler", self.compiler, "--emulator", self.emulator]
    }

    pub fn plays(&self, transcript: &str) -> bool {
        self.transcripts.contains(&transcript) || std::env::var_os("LIVECPP_ALL_TRANSCRIPTS").is_some()
    }
}
