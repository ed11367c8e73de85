//! The command line: one file for each subcommand.

mod bind;
mod check_exports;
mod completions;
mod console;
mod doctor;
mod flags;
mod host;
mod implib;
mod init;
#[cfg(feature = "jupyter")]
mod kernel;
mod man;
mod pch;
mod repl;
mod run;
mod watch;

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

    /// Build with no short cuts, as LIVECPP_PLAIN=1 does
    #[arg(long, global = true)]
    plain: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Open a C++ prompt inside a program, or on its own
    Repl(repl::Arguments),
    /// Run a C or C++ file as a script
    Run(run::Arguments),
    /// Run a program, and replace its functions as their files are saved
    Watch(watch::Arguments),
    /// Set a CMake project up for a prompt, or start one in an empty folder
    Init(init::Arguments),
    /// Check that plugins can reach a host or a library, and say why not
    CheckExports(check_exports::Arguments),
    /// Write the import library for a Windows .exe or .dll
    Implib(implib::Arguments),
    /// Generate bindings to a C++ library for another language
    #[command(subcommand)]
    Bind(bind::Language),
    /// Build or refresh the precompiled headers, and say why
    Pch(host::HostArguments),
    /// Print what to add to a build that is not CMake's
    Flags(flags::Arguments),
    /// Be a Jupyter kernel, or register as one
    #[cfg(feature = "jupyter")]
    Kernel(kernel::Arguments),
    /// List the tools found, try a round trip, and give the fix for what fails
    Doctor(host::HostArguments),
    /// Print the script that completes livecpp's arguments in a shell
    Completions(completions::Arguments),
    /// Write livecpp's manual pages
    Man(man::Arguments),
    /// Compile for the livecpp::Console that started this process
    #[command(hide = true)]
    Console,
}

impl Cli {
    /// False when the user's code or a check failed; `Err` when livecpp could not do the job.
    pub fn run(self) -> Result<bool> {
        crate::build::set_verbose(self.verbose);
        if self.plain {
            // SAFETY: there is no other thread yet.
            unsafe { std::env::set_var(crate::build::shortcuts::PLAIN_VARIABLE, "1") };
        }
        match self.command {
            Command::Repl(arguments) => repl::run(arguments),
            Command::Run(arguments) => run::run(arguments),
            Command::Watch(arguments) => watch::run(arguments),
            Command::Init(arguments) => init::run(&arguments),
            Command::CheckExports(arguments) => check_exports::run(&arguments),
            Command::Implib(arguments) => implib::run(&arguments),
            Command::Bind(language) => bind::run(language),
            Command::Pch(arguments) => pch::run(&arguments),
            Command::Flags(arguments) => flags::run(&arguments),
            #[cfg(feature = "jupyter")]
            Command::Kernel(arguments) => kernel::run(&arguments),
            Command::Doctor(arguments) => doctor::run(&arguments),
            Command::Completions(arguments) => completions::run(&arguments),
            Command::Man(arguments) => man::run(&arguments),
            Command::Console => console::run(),
        }
    }
}
