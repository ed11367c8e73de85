//! `livecpp flags`: what a build that is not CMake's must add to make a host.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use crate::build::embedded::{Embedded, HOST_LINK_FLAGS, RUNTIME_SOURCE};
use crate::replace;
use crate::toolchain::{
    APPLE_HOST_LINK_FLAGS, MICROSOFT_HOST_LINK_FLAGS, MINGW_HOST_LINK_FLAGS, Request, System, Toolchain,
};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    part: Part,
    /// Copy the runtime to this folder and use it from there, for a build that reads only its own tree
    #[arg(long, value_name = "DIR")]
    copy_to: Option<PathBuf>,
    /// The program's compiler. An optimised g++ build needs this for its functions to be replaceable
    #[arg(long, value_name = "CXX")]
    compiler: Option<String>,
}

#[derive(clap::Args)]
#[group(multiple = false)]
struct Part {
    /// Print only the flags for compiling the program's sources
    #[arg(long)]
    compile: bool,
    /// Print only the path of the source to add
    #[arg(long)]
    source: bool,
    /// Print only the flags for linking the program
    #[arg(long)]
    link: bool,
}

pub fn run(arguments: &Arguments) -> Result<bool> {
    let folder = match &arguments.copy_to {
        Some(folder) => Embedded::copy_runtime(folder).map(|()| folder.clone())?,
        None => Embedded::module()?,
    };
    let quoted = |name: &str| shell_words::quote(&folder.join(name).to_string_lossy()).into_owned();
    let (mut link, mut no_lto) = (&HOST_LINK_FLAGS[..], "-fno-lto");
    let replaceable =
        match Toolchain::detect(&Request { compiler: arguments.compiler.clone(), ..Request::default() }) {
            Ok(toolchain) if toolchain.platform().system == System::MacOs => {
                link = APPLE_HOST_LINK_FLAGS;
                vec!["-fvisibility=default".to_owned()]
            }
            Ok(toolchain) if toolchain.has_microsoft_abi() => {
                (link, no_lto) =
                    (MICROSOFT_HOST_LINK_FLAGS, if toolchain.is_clang() { no_lto } else { "/GL-" });
                Vec::new()
            }
            Ok(toolchain) => {
                link = if toolchain.is_mingw() { MINGW_HOST_LINK_FLAGS } else { link };
                replace::flags::for_host(&toolchain, arguments.compiler.is_none(), &folder)
            }
            // The build may have a compiler that is not on PATH.
            Err(_) if arguments.compiler.is_none() => Vec::new(),
            Err(error) => return Err(error),
        };
    let include = format!("-I{}", quoted("include"));
    let compile =
        [vec![format!("-DLIVECPP_ENABLED {no_lto}")], replaceable, vec![include]].concat().join(" ");
    let (source, link) = (quoted(RUNTIME_SOURCE), link.join(" "));
    let text = match arguments.part {
        Part { compile: true, .. } => compile,
        Part { source: true, .. } => source,
        Part { link: true, .. } => link,
        _ => format!(
            "Compile the program's sources with:\n    {compile}\n\
             Add this source, with the same C++ flags:\n    {source}\n\
             Link with these flags, and do not strip:\n    {link}\n\
             Write compile_commands.json (Meson does; for Make, `bear -- make`), then run:\n    \
             livecpp repl path/to/program"
        ),
    };
    writeln!(std::io::stdout(), "{text}")?;
    Ok(true)
}
