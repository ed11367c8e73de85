//! The command line: one file for each subcommand.

mod repl;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// A live prompt for any C++ program
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Show each command that runs, its time, and why something is rebuilt
    #[arg(short, long, global = true)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Open a C++ prompt inside a program, or on its own
    Repl(repl::Arguments),
}

impl Cli {
    /// False when the user's code or a check failed; `Err` when livecpp could not do the job.
    pub fn run(self) -> Result<bool> {
        crate::build::set_verbose(self.verbose);
        match self.command {
            Command::Repl(arguments) => repl::run(arguments),
        }
    }
}
