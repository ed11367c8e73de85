//! The platforms that are built by a cross compiler and run by an emulator.

use super::{SCRATCH, build_microsoft_libraries, with_microsoft_libraries};
use std::path::Path;
use std::process::{Command, Stdio};

pub struct CrossTarget {
    pub name: &'static str,
    pub compiler: &'static str,
    pub emulator: &'static str,
}

pub const AARCH64: CrossTarget = CrossTarget {
    name: "aarch64",
    compiler: "aarch64-linux-gnu-g++",
    // Signing return addresses in Arm's own way is too slow to emulate.
    emulator: "qemu-aarch64 -cpu max,pauth-impdef=on -L /usr/aarch64-linux-gnu",
};

pub const WINDOWS: CrossTarget =
    CrossTarget { name: "windows", compiler: "x86_64-w64-mingw32-g++", emulator: "wine" };

pub const MICROSOFT: CrossTarget = CrossTarget { name: "microsoft", compiler: "clang-cl", emulator: "wine" };

/// Keeps Wine away from the user's own folder and screen.
pub fn with_own_wine(command: &mut Command) -> &mut Command {
    with_microsoft_libraries(command);
    command.env("WINEPREFIX", Path::new(SCRATCH).join("wine")).env("LC_CTYPE", "C.UTF-8");
    command.env("WINEDLLOVERRIDES", "mscoree,mshtml,winedbg.exe=").env_remove("DISPLAY")
}

/// Wine takes seconds to start, so its server stays for a while after each host.
pub fn keep_wine_running() {
    fs_err::create_dir_all(Path::new(SCRATCH).join("wine")).unwrap();
    let mut server = Command::new("wineserver");
    // It fails if one is running already.
    with_own_wine(&mut server).arg("-p20").stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
}

impl CrossTarget {
    /// For `repl`, with the empty host.
    pub fn arguments(&self) -> Vec<&'static str> {
        if self.emulator == "wine" {
            keep_wine_running();
        }
        if self.name == MICROSOFT.name {
            build_microsoft_libraries();
        }
        vec!["--compiler", self.compiler, "--emulator", self.emulator]
    }
}
