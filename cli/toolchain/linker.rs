//! The command that links a plugin. It calls the linker directly, which skips the compiler's
//! driver and its LTO plugin.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{System, Toolchain, apple, find, microsoft, mingw};
use crate::binary::{FALLBACKS, IMPORT_LIST, STUBS};
use crate::build::Inputs;
use crate::build::cache::{Cache, Key};
use crate::build::process::tool;

/// Fastest first, for an object of a few kilobytes. mold is left out: 1.10 never finishes on some plugins.
const LINKERS: &[&str] = &["ld.gold", "ld.lld", "ld"];

#[derive(Serialize, Deserialize)]
pub struct Linker {
    /// Links [`Linker::INPUT`] to [`Linker::OUTPUT`].
    pub command: Vec<String>,
    inputs: Inputs,
}

impl Linker {
    pub const INPUT: &str = "plugin.o";
    pub const OUTPUT: &str = "plugin.so";

    pub(crate) fn program() -> Result<PathBuf> {
        let found = LINKERS.iter().find_map(|name| find::any_version(name));
        found.context("no linker found; install one (Debian, Ubuntu: `sudo apt install binutils`)")
    }

    pub(crate) fn of(toolchain: &Toolchain, cache: &Cache) -> Result<Linker> {
        toolchain.check_plugins()?;
        if toolchain.has_microsoft_abi() {
            let inputs = [Self::INPUT, &format!("@{IMPORT_LIST}"), FALLBACKS];
            let command = microsoft::link_command(toolchain, &inputs, Self::OUTPUT)?;
            return Ok(Linker { inputs: Inputs::as_of_now([command[0].clone().into()]), command });
        }
        if toolchain.platform().system == System::MacOs {
            let host = toolchain.executable.as_deref();
            let ask = || {
                let command = apple::link_command(toolchain, host, &[Self::INPUT, STUBS], Self::OUTPUT)?;
                let files = host.map(PathBuf::from).into_iter().chain([command[0].clone().into()]);
                Ok(Linker { inputs: Inputs::as_of_now(files), command })
            };
            let key = Key::of("linker", &(toolchain.identity(), host));
            return cache.remember(&key, |linker: &Linker| linker.inputs.unchanged(), ask);
        }
        let is_systems = toolchain.platform().is_native() && !toolchain.is_mingw();
        let program = if is_systems { Self::program()? } else { cross_program(toolchain)? };
        let key = Key::of("linker", &(toolchain.identity(), program.as_os_str()));
        cache.remember(&key, |linker: &Linker| linker.inputs.unchanged(), || ask_driver(toolchain, program))
    }
}

/// A GNU linker handles one platform, and only the compiler knows where its own lies.
fn cross_program(toolchain: &Toolchain) -> Result<PathBuf> {
    let driver = toolchain.program_command();
    let ask = |name: &&str| {
        let output =
            tool(&driver[0]).args(&driver[1..]).arg(format!("-print-prog-name={name}")).output().ok()?;
        Some(PathBuf::from(String::from_utf8_lossy(&output.stdout).trim())).filter(|path| path.is_absolute())
    };
    let found = LINKERS.iter().find_map(ask).or_else(|| find::any_version("ld.lld"));
    found.with_context(|| {
        format!("no linker for {} found; install its binutils, or lld", toolchain.platform())
    })
}

/// The link command in what a compiler prints for `-###`.
pub(super) fn printed_command(compiler: &str, printed: &[u8]) -> Result<Vec<String>> {
    let text = String::from_utf8_lossy(printed);
    let line = text.lines().rfind(|line| line.starts_with(' ') && line.contains(Linker::OUTPUT));
    Ok(shell_words::split(
        line.with_context(|| format!("{compiler} did not print its link command:\n{text}"))?,
    )?)
}

fn ask_driver(toolchain: &Toolchain, program: PathBuf) -> Result<Linker> {
    let driver = toolchain.program_command();
    // Behind -Wl, the input need not exist yet.
    let input = format!("-Wl,{}", Linker::INPUT);
    let link = ["-###", "-shared", "-pthread", "-fno-lto", &input, "-o", Linker::OUTPUT];
    let output = tool(&driver[0]).args(&driver[1..]).args(link).output()?;
    let mut command = printed_command(&driver[0], &output.stderr)?;
    command[0] = program.display().to_string();
    let for_collect2 = |word: &str| word.starts_with("-fuse-ld=") || word == "-fno-lto";
    command.retain(|word| !for_collect2(word) && word != "--build-id");
    if toolchain.is_mingw() {
        mingw::adapt_link(&mut command, Linker::INPUT);
    } else {
        // Without RELRO a plugin's address tables stay writable once it is loaded.
        command.extend(["-z", "norelro"].map(String::from));
    }
    Ok(Linker { command, inputs: Inputs::as_of_now([program]) })
}
