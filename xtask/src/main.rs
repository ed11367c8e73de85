//! The project's chores, run as `cargo xtask TASK`.

// The benchmarks read /proc, and some helpers serve only them.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

#[cfg(target_os = "linux")]
mod bench;
mod ci;
mod demo;
mod dist;
mod libraries;
mod picture;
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
    /// The quick checks, for the inner loop
    Check,
    /// Check formatting, lint, and run the tests. `ci everywhere` adds other systems and toolchains
    Ci(ci::Options),
    /// Build the crate, an archive and a wheel
    Dist(dist::Options),
    /// Measure livecpp, beside clang-repl and cling
    #[cfg(target_os = "linux")]
    Bench(bench::Options),
    /// Draw a real run of the prompt as docs/prompt.svg
    Picture,
    /// Try init and repl on Debian's sources of box2d, yaml-cpp, leveldb and ninja
    RealProjects(real_projects::Options),
    /// Compare sessions that use packaged libraries with the same programs compiled whole
    Libraries(libraries::Options),
}

fn main() -> ExitCode {
    if let Err(error) = run(Task::parse()) {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(task: Task) -> anyhow::Result<()> {
    let path = setup::local::search_path()?;
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var("PATH", path) };
    match task {
        Task::Demo => demo::run(),
        Task::Check => ci::check(),
        Task::Ci(options) => ci::run(&options),
        Task::Dist(options) => dist::run(&options),
        #[cfg(target_os = "linux")]
        Task::Bench(options) => bench::run(&options),
        Task::Picture => picture::run(),
        Task::RealProjects(options) => real_projects::run(&options),
        Task::Libraries(options) => libraries::run(&options),
    }
}
