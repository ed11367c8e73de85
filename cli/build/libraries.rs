//! Turns `-l` and `-L` into one shared library, so that the linker's own rules find each name.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::step::Step;
use super::{Cancel, Workspace};
use crate::toolchain::{System, Toolchain};

const OUTPUT: &str = "libraries.so";

/// The path of a library that depends on each shared library named, and holds each static one whole.
pub fn link_libraries(
    toolchain: &Toolchain,
    names: &[String],
    dirs: &[PathBuf],
    workspace: &Workspace,
    cancel: &Cancel,
) -> Result<PathBuf> {
    ensure!(
        toolchain.platform().system != System::Windows,
        "-l does not work for a Windows host; load the DLL with .L, or link the library to the host"
    );
    let mut command = toolchain.linking_command()?;
    let (whole, rest): (&[&str], &[&str]) = match toolchain.platform().system {
        System::MacOs => (&["-Wl,-all_load,-undefined,dynamic_lookup"], &[]),
        _ => (&["-Wl,--no-as-needed,--whole-archive"], &["-Wl,--no-whole-archive"]),
    };
    command.extend(["-shared", "-o", OUTPUT].iter().chain(whole).map(|word| (*word).to_owned()));
    for dir in dirs {
        let dir = std::path::absolute(dir)?.display().to_string();
        command.extend(["-L", &dir, "-Xlinker", "-rpath", "-Xlinker", &dir].map(String::from));
    }
    command.extend(names.iter().map(|name| format!("-l{name}")));
    command.extend(rest.iter().map(|word| (*word).to_owned()));
    let mut step = Step::start("libraries", workspace.path(), &command, |_| Ok(()))?;
    step.succeed(cancel, "cannot link the libraries given with -l; name their folders with -L")?;
    let library = workspace.path().join(OUTPUT);
    fs_err::rename(step.file(OUTPUT), &library)?;
    Ok(library)
}
