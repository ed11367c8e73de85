//! The system and processor that a compiler makes code for, and the flags that follow from them.

use std::env::consts;
use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Platform {
    pub system: System,
    pub architecture: Architecture,
}

/// Each has its own object format: ELF, COFF and Mach-O.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum System {
    Linux,
    Windows,
    MacOs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Architecture {
    X86_64,
    Aarch64,
}

/// Each with the macros of which a compiler for it defines one.
const SYSTEMS: [(System, &[&str]); 3] = [
    (System::Linux, &["__linux__"]),
    (System::Windows, &["_WIN32"]),
    (System::MacOs, &["__ENVIRONMENT_MAC_OS_X_VERSION_MIN_REQUIRED__"]),
];
const ARCHITECTURES: [(Architecture, &[&str]); 2] = [
    (Architecture::X86_64, &["__x86_64__", "_M_X64"]),
    (Architecture::Aarch64, &["__aarch64__", "_M_ARM64"]),
];
/// These define the macros above too, and have other pointers or calling conventions.
const LOOKALIKES: &[&str] = &["__ILP32__", "__AARCH64EB__", "_M_ARM64EC", "__arm64e__"];

impl Platform {
    /// None for a platform that livecpp has no runtime for.
    pub(super) fn from_macros(is_defined: impl Fn(&str) -> bool) -> Option<Platform> {
        let any = |names: &[&str]| names.iter().any(|name| is_defined(name));
        let (system, _) = SYSTEMS.into_iter().find(|(_, names)| any(names))?;
        let (architecture, _) = ARCHITECTURES.into_iter().find(|(_, names)| any(names))?;
        (!any(LOOKALIKES)).then_some(Platform { system, architecture })
    }

    /// All that [`Platform::from_macros`] asks about.
    pub(super) fn macros() -> Vec<&'static str> {
        [&SYSTEMS.map(|it| it.1).concat(), &ARCHITECTURES.map(|it| it.1).concat(), LOOKALIKES].concat()
    }

    /// Whether livecpp itself was built for it.
    pub fn is_native(self) -> bool {
        self.is_this_system() && self.architecture.name() == consts::ARCH
    }

    /// Windows and macOS translate x86-64 programs by themselves.
    pub fn needs_emulator(self) -> bool {
        let is_translated = self.system != System::Linux && self.architecture == Architecture::X86_64;
        !(self.is_native() || self.is_this_system() && is_translated)
    }

    /// What g++ and clang++ need to compile a plugin for it.
    pub(super) fn plugin_flags(self, is_clang: bool) -> Vec<&'static str> {
        // Any function may be redefined later, so callers must not inline it or rely on its body.
        let of_system: &[&str] = match self.system {
            // With that flag clang inlines no template either, so there each function is marked instead.
            System::Linux if is_clang => &["-fPIC"],
            // Some assemblers compress debug information unasked, and livecpp edits it in place.
            System::Linux => &["-fPIC", "-fsemantic-interposition", "-Wa,--nocompress-debug-sections"],
            // cli/binary/mach gives each function a stub, where others patch its code.
            System::MacOs => return Vec::new(),
            // cli/binary/coff makes the room for a patch.
            System::Windows => return Vec::new(),
        };
        // The room that the runtime's patch file for this processor writes to.
        let of_architecture: &[&str] = match self.architecture {
            Architecture::X86_64 => &["-fpatchable-function-entry=16,14", "-fcf-protection=none"],
            Architecture::Aarch64 => &["-fpatchable-function-entry=5,4", "-mbranch-protection=none"],
        };
        [of_system, of_architecture].concat()
    }

    fn is_this_system(self) -> bool {
        self.system.name().eq_ignore_ascii_case(consts::OS)
    }
}

impl System {
    fn name(self) -> &'static str {
        match self {
            System::Linux => "Linux",
            System::Windows => "Windows",
            System::MacOs => "macOS",
        }
    }
}

impl Architecture {
    /// As in a target triple.
    pub fn name(self) -> &'static str {
        match self {
            Architecture::X86_64 => "x86_64",
            Architecture::Aarch64 => "aarch64",
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.architecture.name(), self.system.name())
    }
}
