//! Builds the host for a prompt that was given none.

use std::path::PathBuf;

use anyhow::Result;

use super::cache::{Cache, Key};
use super::embedded::{self, Embedded};
use super::progress::with_spinner;
use super::step::Step;
use super::{Cancel, Workspace};
use crate::toolchain::{APPLE_HOST_LINK_FLAGS, MINGW_HOST_LINK_FLAGS, System, Toolchain};

const SOURCE: &str = "runtime.cpp";
/// `main` has a file to itself, since --wrap only redirects calls between objects.
const MAIN: &str = "main.cpp";
const PROGRAM: &str = "empty-host";

/// The path of the executable, which is built once for each toolchain.
pub fn empty_host(toolchain: &Toolchain) -> Result<PathBuf> {
    let (cache, workspace) = (Cache::open()?, Workspace::create()?);
    let embedded = Embedded::in_cache()?;
    let mut sources = Vec::from(embedded.include_flags());
    sources.extend(["-DLIVECPP_ENABLED", "-pipe", SOURCE, MAIN].map(String::from));
    let (program, flags) = match toolchain.platform().system {
        System::Windows => ("empty-host.exe", MINGW_HOST_LINK_FLAGS),
        System::MacOs => (PROGRAM, APPLE_HOST_LINK_FLAGS),
        System::Linux => (PROGRAM, &embedded::HOST_LINK_FLAGS[..]),
    };
    let link = ["-o", program].into_iter().chain(flags.iter().copied()).map(String::from);
    let command = match toolchain.has_microsoft_abi() {
        true => toolchain.microsoft_host_command(&sources, program)?,
        false => toolchain.linking_command()?.into_iter().chain(sources).chain(link).collect(),
    };

    let key = Key::of(program, &(toolchain.identity(), &command));
    if let Some(program) = cache.file(&key) {
        return Ok(program);
    }
    let write_sources = |folder: &std::path::Path| {
        fs_err::write(folder.join(MAIN), format!("#include <{}>\n", embedded::EMPTY_HOST))?;
        fs_err::write(folder.join(SOURCE), embedded::runtime_includes())
    };
    let mut step = Step::start_for(toolchain, "host", workspace.path(), &command, write_sources)?;
    with_spinner("Building the empty host", || {
        step.succeed(&Cancel::default(), "cannot build the empty host")
    })?;
    // Another prompt may be running its own copy by now, and under an emulator it reads that by its path.
    cache.file(&key).map_or_else(|| cache.put_file(&key, &step.file(program)), Ok)
}
