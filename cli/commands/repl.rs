//! `livecpp repl`.

use super::host::HostArguments;
use crate::project::settings::RunOptions;
use crate::prompt::{Options, Target, json, pipe, terminal};
use anyhow::Result;
use std::io::{IsTerminal, stdin, stdout};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Arguments {
    /// Join a running host that listens, instead of starting one
    #[arg(long, value_name = "PID", conflicts_with_all = ["host", "BuildOptions", "RunOptions"])]
    attach: Option<Option<u32>>,

    /// Read one JSON request a line, and write one reply a line
    #[arg(long, conflicts_with = "code")]
    json: bool,

    /// Evaluate CODE and leave; repeat it for more submissions
    #[arg(short = 'e', allow_hyphen_values = true)]
    code: Vec<String>,

    /// Also replace the host's functions when their files are saved
    #[arg(long)]
    watch: bool,

    /// Add a folder in which -l looks
    #[arg(short = 'L', value_name = "DIR")]
    library_dirs: Vec<PathBuf>,

    /// Load a library
    #[arg(short = 'l', value_name = "NAME")]
    libraries: Vec<String>,

    #[command(flatten)]
    host: HostArguments,

    #[command(flatten)]
    run: RunOptions,
}

pub fn run(arguments: Arguments) -> Result<bool> {
    let (target, run) = match arguments.attach {
        Some(pid) => (Target::Attach(pid), arguments.run),
        None => arguments.host.resolve(&arguments.run)?,
    };
    let options = Options {
        target,
        run: RunOptions { watch: arguments.watch.then(Vec::new), ..run },
        toolchain: arguments.host.toolchain(),
        libraries: arguments.libraries,
        library_dirs: arguments.library_dirs,
        terminal: false,
        merge_streams: pipe::streams_share_a_file(),
        log: Arc::new(pipe::streams::write),
    };
    if arguments.json {
        json::run(options).map(|()| true)
    } else if !arguments.code.is_empty() {
        pipe::run_arguments(&options, &arguments.code)
    } else if stdin().is_terminal() && stdout().is_terminal() {
        terminal::run(options).map(|()| true)
    } else {
        pipe::run_stdin(&options)
    }
}
