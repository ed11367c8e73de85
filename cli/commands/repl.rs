//! `livecpp repl`.

use crate::prompt::{Options, Target, json, pipe, terminal};
use crate::toolchain::Request;
use anyhow::Result;
use std::ffi::OsString;
use std::io::{IsTerminal, stdin, stdout};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Arguments {
    /// An executable built with livecpp_enable(). Left out: a built-in empty host
    host: Option<PathBuf>,

    /// Arguments for the host
    #[arg(last = true)]
    host_args: Vec<OsString>,

    /// Join a running host that listens, instead of starting one
    #[arg(long, value_name = "PID", conflicts_with_all = ["host", "host_args", "paused"])]
    attach: Option<Option<u32>>,

    /// Hold the host before main until .continue
    #[arg(long)]
    paused: bool,

    /// Read one JSON request a line, and write one reply a line
    #[arg(long, conflicts_with = "code")]
    json: bool,

    /// Evaluate CODE and leave; repeat it for more submissions
    #[arg(short = 'e', allow_hyphen_values = true)]
    code: Vec<String>,

    /// The compiler. Default: the host's; with no host, $CXX or the first on PATH
    #[arg(long, value_name = "CXX")]
    compiler: Option<String>,

    /// The C++ standard, such as c++20. Default: the host's; with no host, c++17
    #[arg(long = "std", value_name = "STANDARD")]
    standard: Option<String>,

    /// Add an include folder
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,

    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    definitions: Vec<String>,

    /// Add a folder in which -l looks
    #[arg(short = 'L', value_name = "DIR")]
    library_dirs: Vec<PathBuf>,

    /// Load a library
    #[arg(short = 'l', value_name = "NAME")]
    libraries: Vec<String>,
}

pub fn run(arguments: Arguments) -> Result<bool> {
    let Arguments { compiler, standard, include_dirs, definitions, .. } = arguments;
    let options = Options {
        target: match (arguments.attach, arguments.host) {
            (Some(pid), _) => Target::Attach(pid),
            (None, Some(program)) => Target::Program(program),
            (None, None) => Target::Empty,
        },
        host_args: arguments.host_args,
        paused: arguments.paused,
        toolchain: Request { compiler, standard, include_dirs, definitions },
        libraries: arguments.libraries,
        library_dirs: arguments.library_dirs,
        terminal: false,
        merge_streams: pipe::streams_share_a_file(),
        log: Arc::new(pipe::write),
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
