//! What is particular to building for macOS: the command that links a bundle, and what cannot be done there.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Architecture, Toolchain, find};
use crate::build::process::tool;

/// Flags for the link of a host. The linker has no --wrap, and would drop the exports along with dead code.
pub const HOST_LINK_FLAGS: &[&str] = &["-Wl,-e,_livecpp_main", "-Wl,-export_dynamic"];

const BUNDLE_FLAGS: &[&str] = &[
    "-bundle",
    // For the definitions of earlier plugins, and of later ones.
    "-Wl,-undefined,dynamic_lookup",
    // The runtime fills in a later definition's address, so the tables must be plain and stay writable.
    "-Wl,-no_fixup_chains,-no_data_const",
    "-Wl,-no_deduplicate",
];

pub fn check(toolchain: &Toolchain) -> Result<()> {
    ensure!(
        toolchain.platform().architecture == Architecture::Aarch64,
        "on macOS, livecpp runs arm64 hosts only; build with -DCMAKE_OSX_ARCHITECTURES=arm64"
    );
    ensure!(
        toolchain.is_clang() && !toolchain.uses_libstdcxx(),
        "on macOS, livecpp needs clang++ with libc++; name it with --compiler or CMAKE_CXX_COMPILER"
    );
    ensure!(
        toolchain.optimisation == "0",
        "on macOS, plugins are not optimised, since clang would keep using a function after it is redefined"
    );
    Ok(())
}

/// Of a universal host's flags, only those for arm64: a plugin has one architecture.
pub fn keep_one_architecture(flags: &mut Vec<String>) {
    if flags.windows(2).any(|pair| pair == ["-arch", "arm64"]) {
        while let Some(other) = flags.windows(2).position(|pair| pair[0] == "-arch" && pair[1] != "arm64") {
            flags.drain(other..other + 2);
        }
    }
}

/// The compiler and its flags, ready to link. Only a Mac has Apple's linker.
pub fn driver(toolchain: &Toolchain) -> Result<Vec<String>> {
    let mut command = toolchain.program_command();
    if !toolchain.platform().is_native() {
        let linker = find::any_version("ld64.lld").context("ld64.lld was not found on PATH; install lld")?;
        command.extend(["-fuse-ld=lld".to_owned(), format!("--ld-path={}", linker.display())]);
    }
    Ok(command)
}

/// The linker's own command, as the compiler would give it. What `host` defines is bound to that.
pub fn link_command(
    toolchain: &Toolchain,
    host: Option<&Path>,
    inputs: &[&str],
    output: &str,
) -> Result<Vec<String>> {
    let driver = driver(toolchain)?;
    // Behind -Wl, the inputs need not exist yet.
    let files = ["-###".to_owned(), format!("-Wl,{}", inputs.join(",")), "-o".to_owned(), output.to_owned()];
    let printed = tool(&driver[0]).args(&driver[1..]).args(BUNDLE_FLAGS).args(files).output()?.stderr;
    let mut command = super::linker::printed_command(&driver[0], &printed)?;
    command
        .extend(host.into_iter().flat_map(|host| ["-bundle_loader".to_owned(), host.display().to_string()]));
    Ok(command)
}
