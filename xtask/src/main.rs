//! The project's chores, run as `cargo xtask TASK`.

mod bench;
mod ci;
mod demo;
mod real_projects;
mod setup;
mod workspace;

use clap::Parser;
use std::process::ExitCode;

/// Chores of the livecpp repository. Each installs the system packages that it lacks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Open the prompt inside host-example
    Demo,
    /// Check formatting, lint, and run the tests
    Ci(ci::Options),
    /// Measure livecpp, beside clang-repl and cling
    Bench(bench::Options),
    /// Try init and repl on Debian's sources of box2d, yaml-cpp, leveldb and ninja
    RealProjects(real_projects::Options),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Demo => demo::run(),
        Task::Ci(options) => ci::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::RealProjects(options) => real_projects::run(&options),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
