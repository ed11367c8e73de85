//! The platforms that are built by a cross compiler and run by an emulator.

pub struct CrossTarget {
    pub name: &'static str,
    pub compiler: &'static str,
    pub emulator: &'static str,
    /// Those that every run plays. All of them would take too long.
    pub transcripts: &'static [&'static str],
}

pub const CROSS_TARGETS: &[CrossTarget] = &[];

impl CrossTarget {
    /// For `repl`, with the empty host.
    pub fn arguments(&self) -> Vec<&'static str> {
        vec!["--compiler", self.compiler, "--emulator", self.emulator]
    }

    pub fn plays(&self, transcript: &str) -> bool {
        self.transcripts.contains(&transcript) || std::env::var_os("LIVECPP_ALL_TRANSCRIPTS").is_some()
    }
}
