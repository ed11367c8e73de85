//! The command that links a plugin. Calling a linker directly skips the compiler's driver and its LTO plugin.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{System, Toolchain, apple, find, microsoft, mingw};
use crate::binary::{FALLBACKS, IMPORT_LIST, STUBS};
use crate::build::Inputs;
use crate::build::cache::{Cache, Key};
use crate::build::process::tool;

/// Fastest first, for an object of a few kilobytes. mold is left out: 1.10 never finishes on some plugins.
const LINKERS: &[&str] = &["ld.gold", "ld.lld", "ld"];
/// Without RELRO a plugin's address tables stay writable once it is loaded. Its debug information is edited too.
const ELF_OPTIONS: [&str; 3] = ["-z", "norelro", "--compress-debug-sections=none"];

#[derive(Serialize, Deserialize)]
pub struct Linker {
    /// Links [`Linker::INPUT`] to [`Linker::OUTPUT`].
    pub command: Vec<String>,
    inputs: Inputs,
}

impl Linker {
    pub const INPUT: &str = "plugin.o";
    pub const OUTPUT: &str = "plugin.so";

    /// The linkers that a Linux toolchain could call directly, fastest first. Not all will take its options.
    pub(crate) fn candidates(toolchain: &Toolchain) -> Vec<PathBuf> {
        // A GNU linker handles one platform, and only the compiler knows where its own lies.
        let is_systems = toolchain.platform().is_native() && !toolchain.is_mingw();
        let find = |name: &&str| {
            named_by(toolchain, name).or_else(|| find::any_version(name).filter(|_| is_systems))
        };
        let lld = (!is_systems).then(|| find::any_version("ld.lld")).flatten();
        let mut found = Vec::from_iter(LINKERS.iter().filter_map(find));
        found.extend(lld.filter(|_| found.is_empty()));
        found
    }

    /// For Linux, it calls the `direct` one of the candidates, or else leaves the choice to the compiler.
    pub(crate) fn of(toolchain: &Toolchain, direct: Option<&Path>, cache: &Cache) -> Result<Linker> {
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
        if direct.is_none() && !toolchain.is_mingw() {
            return Ok(Self::through_driver(toolchain));
        }
        let ask = || {
            let program =
                direct.map(Path::to_owned).or_else(|| Self::candidates(toolchain).into_iter().next());
            let missing =
                || format!("no linker for {} found; install its binutils, or lld", toolchain.platform());
            ask_driver(toolchain, program.with_context(missing)?)
        };
        let key = Key::of("linker", &(toolchain.identity(), direct, ELF_OPTIONS));
        cache.remember(&key, |linker: &Linker| linker.inputs.unchanged(), ask)
    }

    fn through_driver(toolchain: &Toolchain) -> Linker {
        let options = format!("-Wl,--no-as-needed,{}", ELF_OPTIONS.join(","));
        let link = ["-shared", "-pthread", "-fno-lto", &options, Self::INPUT, "-o", Self::OUTPUT];
        let command = toolchain.program_command().into_iter().chain(link.map(String::from)).collect();
        Linker { command, inputs: Inputs::as_of_now([toolchain.compiler().into()]) }
    }
}

/// The compiler's own program of this name, if it has one.
fn named_by(toolchain: &Toolchain, name: &str) -> Option<PathBuf> {
    let driver = toolchain.program_command();
    let output = tool(&driver[0]).args(&driver[1..]).arg(format!("-print-prog-name={name}")).output().ok()?;
    Some(PathBuf::from(String::from_utf8_lossy(&output.stdout).trim())).filter(|path| path.is_absolute())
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
        command.extend(ELF_OPTIONS.map(String::from));
    }
    Ok(Linker { command, inputs: Inputs::as_of_now([program]) })
}
