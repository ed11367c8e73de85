//! MSVC and clang-cl, which share one command line. livecpp writes each command as for g++, and
//! [`spell`] turns it into theirs.

mod host_flags;
mod installation;
mod probe;
mod spell;

use std::path::{Path, PathBuf};

pub use host_flags::{normalise, only_portable};
pub use installation::{Environment, environment_of, find_cl};
pub use probe::ask;
pub use spell::spell;

use anyhow::{Result, ensure};

use super::{Family, PCH_OBJECT, PCH_OVERLAY, Toolchain};
use crate::binary::image::{Detail, Image};

pub const CL: Family = Family {
    name: "MSVC",
    plugin_flags: &[
        // Else each plugin would have its own copy of a constexpr variable.
        "/Zc:externConstexpr",
        "/Gy",
        "/Gw",
        "/bigobj",
        "/diagnostics:column",
        // For the pragmas of g++ and clang.
        "/wd4068",
        // A statement at a prompt may well drop its result.
        "/wd4552",
        "/wd4553",
        "/wd4834",
    ],
    create_pch_flags: CREATE_PCH,
    use_pch_flags: USE_PCH,
};

pub const CLANG_CL: Family = Family {
    name: "clang-cl",
    plugin_flags: &[
        "/Gy",
        "/Gw",
        "-gline-tables-only",
        "-fno-addrsig",
        "-fno-delete-null-pointer-checks",
        "-fno-finite-loops",
        "-fno-optimize-sibling-calls",
        "-Wno-unused",
        "-Wno-unused-value",
        "-Wno-unused-result",
        "-fno-caret-diagnostics",
        "-fno-crash-diagnostics",
        "-fdiagnostics-show-note-include-stack",
        "-Qunused-arguments",
    ],
    create_pch_flags: &[CREATE_PCH[0], CREATE_PCH[1], CREATE_PCH[2], "-Xclang", "-fno-pch-timestamp"],
    use_pch_flags: &[
        USE_PCH[0],
        USE_PCH[1],
        USE_PCH[2],
        "-ivfsoverlay",
        PCH_OVERLAY,
        "-Xclang",
        "-fno-validate-pch",
    ],
};

/// For clang-cl and clang++. Backtraces are read from DWARF.
pub const OF_CLANG: &[&str] = &["-gdwarf"];

/// `cmake/LiveCppMsvc.cmake` has the same. The map stands in for a symbol table.
pub const HOST_LINK_FLAGS: &[&str] = &["/MAP", "/INCREMENTAL:NO", "/OPT:NOREF", "/OPT:NOICF"];

/// The header must be spelled alike in all four places.
const CREATE_PCH: &[&str] = &["/Yclivecpp-prelude.h", "/FIlivecpp-prelude.h", "/Fplivecpp-precompiled.pch"];
const USE_PCH: &[&str] = &["/Yulivecpp-prelude.h", "/FIlivecpp-prelude.h", "/Fplivecpp-precompiled.pch"];

/// Only the name tells: neither takes a flag with which to ask any other compiler.
pub fn is_driver(driver: &[String]) -> bool {
    let name = driver.first().and_then(|it| Path::new(it).file_stem()).unwrap_or_default();
    let name = name.to_string_lossy().to_lowercase();
    name == "cl" || name.starts_with("clang-cl") || driver.iter().any(|word| word == "--driver-mode=cl")
}

/// For a host that livecpp builds itself. By default each module would get its own C++ library.
pub fn with_shared_library(mut toolchain: Toolchain) -> Toolchain {
    let flags: &[&str] = if toolchain.is_microsoft() { &["/MD", "/EHsc"] } else { &["-fms-runtime-lib=dll"] };
    toolchain.flags.extend(flags.iter().map(|flag| (*flag).to_owned()));
    toolchain
}

/// An earlier `livecpp_enable` gave these hosts no runtime, and a prompt would wait for one in vain.
pub fn check_host(toolchain: &Toolchain) -> Result<()> {
    let Some(host) = &toolchain.executable else { return Ok(()) };
    ensure!(
        Image::read(host, Detail::Exports)?.exports.iter().any(|it| it.name == "livecpp_initialise_once"),
        "{} has no runtime for a prompt; run `livecpp init` again to update the project's copy of livecpp",
        host.display()
    );
    Ok(())
}

impl Toolchain {
    /// Builds the program `output` from `sources`, which are flags and file names.
    pub(crate) fn microsoft_host_command(&self, sources: &[String], output: &str) -> Result<Vec<String>> {
        let mut command = self.spelled(&[&self.program_command(), sources].concat());
        if self.is_clang() {
            // Its name may end in a version.
            let linker = installation::linker_of(self.probe.compiler, Path::new(self.compiler()))?;
            command.push(format!("-fuse-ld={}", linker.file_stem().unwrap_or_default().display()));
        }
        match self.is_microsoft() {
            true => command.push(format!("/Fe{output}")),
            // clang++ would add the static C library to the shared one.
            false => command.extend(["-nostartfiles", "-o", output].map(String::from)),
        }
        Ok(command)
    }
}

/// For link.exe or lld-link. With MSVC and clang-cl, the folder must hold [`PCH_OBJECT`] too.
pub fn link_command(toolchain: &Toolchain, inputs: &[&str], output: &str) -> Result<Vec<String>> {
    let linker = installation::linker_of(toolchain.probe.compiler, Path::new(toolchain.compiler()))?;
    let mut command = vec![linker.display().to_string(), format!("/out:{output}")];
    // Functions with equal code must keep their own addresses, since each can be redefined.
    let options = ["/nologo", "/dll", "/incremental:no", "/opt:noref,noicf"];
    command.extend(toolchain.is_microsoft().then(|| PCH_OBJECT.to_owned()));
    command.extend(toolchain.is_clang().then(|| "/debug:dwarf".to_owned()));
    command.extend(options.iter().chain(inputs).map(|word| (*word).to_owned()));
    // lld-link looks for the libraries where clang-cl looked for the headers.
    for option in host_flags::SDK_OPTIONS {
        let value = toolchain.flags.iter().find_map(|flag| flag.strip_prefix('/')?.strip_prefix(option));
        command.extend(value.map(|value| format!("/{option}:{value}")));
    }
    if toolchain.flags.iter().any(|flag| flag == "/Zl") {
        // With no C runtime, nothing would start the DLL.
        command.push("/noentry".to_owned());
    } else {
        // It names the C library, which lld-link must know before it turns to the fallbacks.
        command.push("/include:_DllMainCRTStartup".to_owned());
        // Those that MinGW links by default.
        command
            .extend(["kernel32", "user32", "advapi32", "shell32"].map(|it| format!("/defaultlib:{it}.lib")));
    }
    Ok(command)
}

/// The files that `/showIncludes` has listed, each after `note`, which is in the compiler's language.
pub fn included(output: &str, note: &str) -> Vec<PathBuf> {
    output.lines().filter_map(|line| Some(line.strip_prefix(note)?.trim().into())).collect()
}
