//! `livecpp kernel`.

use super::host::HostArguments;
use crate::project::settings::RunOptions;
use crate::prompt::{Options, kernel};
use anyhow::{Context, Result, anyhow};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Arguments {
    /// Register the kernel with Jupyter, along with the other options given here
    #[arg(long, conflicts_with = "connection_file")]
    install: bool,

    /// The name to register. Default: livecpp, followed by the host's name if one is given
    #[arg(long)]
    name: Option<String>,

    /// Register it in this Python environment, instead of for the user
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,

    /// Serve the ports that this file names. Jupyter gives it
    #[arg(short = 'f', long, value_name = "FILE", required_unless_present = "install")]
    connection_file: Option<PathBuf>,

    /// The folder that the other options' paths start from
    #[arg(long, value_name = "DIR", hide = true)]
    directory: Option<PathBuf>,

    #[command(flatten)]
    host: HostArguments,

    #[command(flatten)]
    run: RunOptions,
}

pub fn run(arguments: &Arguments) -> Result<bool> {
    let Some(connection_file) = &arguments.connection_file else { return install(arguments) };
    let connection_file = std::path::absolute(connection_file)?;
    if let Some(folder) = &arguments.directory {
        std::env::set_current_dir(folder)
            .with_context(|| format!("the kernel was installed in {}; install it again", folder.display()))?;
    }
    let (target, run) = arguments.host.resolve(&arguments.run)?;
    let options = Options {
        target,
        run,
        toolchain: arguments.host.toolchain(),
        libraries: Vec::new(),
        library_dirs: Vec::new(),
        terminal: false,
        merge_streams: false,
        log: Arc::new(|_, _| ()),
    };
    kernel::run(&connection_file, options).map(|()| true)
}

fn install(arguments: &Arguments) -> Result<bool> {
    arguments.host.resolve(&arguments.run)?;
    let words = std::env::args_os().skip_while(|word| word != "kernel").skip(1);
    let words = words
        .map(|word| word.into_string().map_err(|word| anyhow!("{word:?} is not UTF-8, as Jupyter needs")));
    let mut words: Vec<_> = words.collect::<Result<_>>()?;
    words.extract_if(.., |word| word == "--install").next();
    let host = arguments.host.named();
    if host.is_some() || arguments.host.toolchain().include_dirs.iter().any(|dir| dir.is_relative()) {
        words.insert(0, format!("--directory={}", std::env::current_dir()?.display()));
    }
    let host_name = host.and_then(|host| host.file_stem()).map(|stem| {
        format!("-{}", stem.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-"))
    });
    let name = arguments.name.clone().unwrap_or(format!("livecpp{}", host_name.unwrap_or_default()));
    let folder = kernel::install(&name, &words, arguments.prefix.as_deref())?;
    eprintln!("Installed the kernel {name} in {}", folder.display());
    Ok(true)
}
