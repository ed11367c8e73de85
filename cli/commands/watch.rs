//! `livecpp watch`.

use super::host::HostArguments;
use crate::project::settings::RunOptions;
use crate::prompt::{Options, Target, pipe, watching};
use anyhow::{Result, ensure};
use std::io::{IsTerminal, stdout};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
#[command(mut_arg("host", |host| host.long("host").value_name("HOST")))]
pub struct Arguments {
    /// The files to watch. Left out: every source and header of the host
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Join a running host that listens, instead of starting one
    #[arg(long, value_name = "PID", conflicts_with_all = ["host", "BuildOptions", "RunOptions"])]
    attach: Option<Option<u32>>,

    #[command(flatten)]
    host: HostArguments,

    #[command(flatten)]
    run: RunOptions,
}

pub fn run(arguments: Arguments) -> Result<bool> {
    ensure!(!arguments.run.paused, "--paused needs a prompt; use `livecpp repl --watch --paused`");
    let mut files = Vec::new();
    for file in &arguments.files {
        ensure!(file.is_file(), "there is no file {}; to name a host, use --host", file.display());
        ensure!(
            crate::project::Description::of(file).is_err(),
            "{} is no source file; to name a host, use --host",
            file.display()
        );
        files.push(std::path::absolute(file)?);
    }
    let (target, run) = match arguments.attach {
        Some(pid) => (Target::Attach(pid), arguments.run),
        None => arguments.host.resolve(&arguments.run)?,
    };
    let options = Options {
        terminal: stdout().is_terminal() && !matches!(target, Target::Attach(_)),
        target,
        run: RunOptions { paused: false, ..run },
        toolchain: arguments.host.toolchain(),
        libraries: Vec::new(),
        library_dirs: Vec::new(),
        merge_streams: pipe::streams_share_a_file(),
        log: Arc::new(pipe::streams::write),
    };
    watching::run(&options, &files).map(|()| true)
}
