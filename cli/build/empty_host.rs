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
const PROGRAM: &str = "empty-host";

/// The path of the executable, which is built once for each toolchain.
pub fn empty_host(toolchain: &Toolchain) -> Result<PathBuf> {
    let (cache, workspace) = (Cache::open()?, Workspace::create()?);
    let embedded = Embedded::unpack(&cache, &workspace)?;
    let mut command = toolchain.linking_command()?;
    command.extend(embedded.include_flags());
    // `main` has a file to itself, since --wrap only redirects calls between objects.
    let main = embedded.path(embedded::EMPTY_HOST).display().to_string();
    let (program, flags) = match toolchain.platform().system {
        System::Windows => ("empty-host.exe", MINGW_HOST_LINK_FLAGS),
        System::MacOs => (PROGRAM, APPLE_HOST_LINK_FLAGS),
        System::Linux => (PROGRAM, &embedded::HOST_LINK_FLAGS[..]),
    };
    let link = ["-o", program].into_iter().chain(flags.iter().copied());
    command.extend(["-DLIVECPP_ENABLED", "-pipe", SOURCE, &main].into_iter().chain(link).map(String::from));

    let key = Key::of(program, &(toolchain.identity(), &command));
    if let Some(program) = cache.file(&key) {
        return Ok(program);
    }
    let write_source =
        |folder: &std::path::Path| fs_err::write(folder.join(SOURCE), embedded::runtime_includes());
    let mut step = Step::start("host", workspace.path(), &command, write_source)?;
    with_spinner("Building the empty host", || {
        step.succeed(&Cancel::default(), "cannot build the empty host")
    })?;
    // Another prompt may be running its own copy by now, and under an emulator it reads that by its path.
    cache.file(&key).map_or_else(|| cache.put_file(&key, &step.file(program)), Ok)
}
