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

use anyhow::Result;

use super::{Family, PCH_OBJECT, PCH_OVERLAY, Toolchain};

pub const CL: Family = Family {
    name: "MSVC",
    plugin_flags: &[
        // Any function may be redefined later, so callers must not inline it.
        "/Ob0",
        "/Gy",
        "/Gw",
        "/bigobj",
        "/diagnostics:column",
        // In the object: a PDB would be one more file that a running compiler holds.
        "/Z7",
    ],
    create_pch_flags: CREATE_PCH,
    use_pch_flags: USE_PCH,
};

pub const CLANG_CL: Family = Family {
    name: "clang-cl",
    plugin_flags: &[
        "/Ob0",
        "/Gy",
        "/Gw",
        "-gline-tables-only",
        "-fno-addrsig",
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

/// The header must be spelled alike in all four places.
const CREATE_PCH: &[&str] = &["/Yclivecpp-prelude.h", "/FIlivecpp-prelude.h", "/Fplivecpp-precompiled.pch"];
const USE_PCH: &[&str] = &["/Yulivecpp-prelude.h", "/FIlivecpp-prelude.h", "/Fplivecpp-precompiled.pch"];

/// Only the name tells: neither takes a flag with which to ask any other compiler.
pub fn is_driver(driver: &[String]) -> bool {
    let name = driver.first().and_then(|it| Path::new(it).file_stem()).unwrap_or_default();
    let name = name.to_string_lossy().to_lowercase();
    name == "cl" || name.starts_with("clang-cl") || driver.iter().any(|word| word == "--driver-mode=cl")
}

/// For link.exe or lld-link, in a folder that holds [`PCH_OBJECT`] too.
pub fn link_command(toolchain: &Toolchain, inputs: &[&str], output: &str) -> Result<Vec<String>> {
    let linker = installation::linker_of(toolchain.probe.compiler, Path::new(toolchain.compiler()))?;
    let mut command = vec![linker.display().to_string(), format!("/out:{output}")];
    // Functions with equal code must keep their own addresses, since each can be redefined.
    let options = ["/nologo", "/dll", "/incremental:no", "/opt:noref,noicf", PCH_OBJECT];
    command.extend(options.iter().chain(inputs).map(|word| (*word).to_owned()));
    // lld-link looks for the libraries where clang-cl looked for the headers.
    for option in host_flags::SDK_OPTIONS {
        let value = toolchain.flags.iter().find_map(|flag| flag.strip_prefix('/')?.strip_prefix(option));
        command.extend(value.map(|value| format!("/{option}:{value}")));
    }
    if toolchain.flags.iter().any(|flag| flag == "/Zl") {
        // With no C runtime, nothing would start the DLL.
        command.push("/noentry".to_owned());
    }
    Ok(command)
}

/// The files that `/showIncludes` has listed, each after `note`, which is in the compiler's language.
pub fn included(output: &str, note: &str) -> Vec<PathBuf> {
    output.lines().filter_map(|line| Some(line.strip_prefix(note)?.trim().into())).collect()
}
