//! `livecpp bind`: generates the bindings through which another language uses a C++ library.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::host::CompilerArguments;
use crate::bindings::{self, Job, LEFT_OUT_FILE};
use crate::exports::report::counted;

#[derive(clap::Subcommand)]
pub enum Language {
    /// Write C# classes that use and subclass a C++ API, and build their shim
    Csharp(Arguments),
}

#[derive(clap::Args)]
pub struct Arguments {
    /// A header to bind, or a folder of them
    #[arg(value_name = "HEADER", required = true)]
    headers: Vec<PathBuf>,

    /// The shared library or executable that exports the API (repeatable)
    #[arg(long = "library", value_name = "FILE", required = true)]
    libraries: Vec<PathBuf>,

    /// The folder for the .cs files, the .csproj and the shim
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// The C# namespace. Default: the headers' own, else the library's name
    #[arg(long, value_name = "NAME")]
    namespace: Option<String>,

    /// Bind only what matches, such as 'geo::Shape' or 'b2*Joint' (repeatable)
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,

    /// Leave out what matches (repeatable)
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,

    #[command(flatten)]
    compiler: CompilerArguments,

    /// Another flag for the compiler (repeatable)
    #[arg(long = "flag", value_name = "FLAG", allow_hyphen_values = true)]
    flags: Vec<String>,
}

pub fn run(Language::Csharp(arguments): Language) -> Result<bool> {
    let Arguments { headers, libraries, out, namespace, include, exclude, compiler, flags } = arguments;
    let toolchain = compiler.request();
    let job = Job { headers, libraries, out, namespace, include, exclude, toolchain, flags };
    let summary = bindings::csharp(&job)?;
    // The file has the list too, should a reader such as `head` leave early.
    let _ = summary.left_out.iter().try_for_each(|line| writeln!(std::io::stdout(), "{line}"));
    let classes =
        if summary.classes == 1 { "1 class".to_owned() } else { format!("{} classes", summary.classes) };
    eprintln!(
        "Bound {classes} and {} as {}, in {}",
        counted(summary.members, "member"),
        summary.namespace,
        job.out.display()
    );
    if !summary.left_out.is_empty() {
        eprintln!(
            "Left out {}, listed in {}",
            counted(summary.left_out.len(), "declaration"),
            job.out.join(LEFT_OUT_FILE).display()
        );
    }
    Ok(true)
}
