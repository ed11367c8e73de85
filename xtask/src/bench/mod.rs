//! `cargo xtask bench`: measures livecpp and prints the figures as Markdown.
//!
//! A missed target is reported in its table. A wrong answer from livecpp, or a leak, fails the run.

mod bindings;
mod contender;
mod exports;
mod growth;
mod hot_loop;
mod json_prompt;
mod latency;
mod lines;
mod overhead;
mod pipes;
mod reach;
mod reactor;
mod replace;
mod report;
mod scripts;
mod soak;
mod startup;
mod terminal;
mod typing;

use crate::setup::{self, tools};
use crate::workspace;
use anyhow::Result;
use clap::{Args, ValueEnum, value_parser};
use contender::Contender;

#[derive(Args)]
pub struct Options {
    /// The sections to run
    #[arg(value_enum, default_values_t = Section::value_variants().to_vec())]
    sections: Vec<Section>,
    /// How often each line is timed
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u32).range(1..))]
    rounds: u32,
    /// How many submissions the soak makes
    #[arg(long, default_value_t = 2000, value_parser = value_parser!(u32).range(soak::WARM_UP as i64 + 1..))]
    submissions: u32,
}

#[derive(Clone, Copy, ValueEnum)]
enum Section {
    /// Time from Enter to output, beside the RCRL way, clang-repl and cling ($CLING, on PATH, or from micromamba)
    Latency,
    /// Time from a key to its echo while a compile runs, and from Tab to its completion
    Typing,
    /// Time for 200 piped lines, beside the JITs
    Pipes,
    /// Time for a line at submission 1,000, beside submission 10
    Growth,
    /// Time that a loop typed at the prompt runs for, beside the JITs and -O2
    HotLoop,
    /// Time from start to the first result in a project, beside clang-repl
    Startup,
    /// What the runtime costs its host
    Overhead,
    /// `check-exports --list` beside nm, and `implib` beside llvm-dlltool
    Exports,
    /// Private members and file statics, in a host with 100 MB of debug information
    Reach,
    /// `livecpp run` beside cling and `tcc -run`, and the reload of a `livecpp::Script`
    Scripts,
    /// From a save to replaced functions, beside ninja, and the speed of a replaceable host
    Replace,
    /// Calls through `bind csharp`, beside SWIG and hand-written P/Invoke
    Bindings,
    /// Reactor's image filter beside C++, and the time to a routine's first call beside libgccjit
    Reactor,
    /// A long session with faults, checked for lost values and leaks
    Soak,
}

pub fn run(options: &Options) -> Result<()> {
    let [gxx, clang, ..] =
        setup::require([&tools::GXX, &tools::CLANG, &tools::CMAKE, &tools::NINJA, &tools::GOLD])?;
    let livecpp = workspace::build_livecpp()?;
    report::print_machine(&[gxx, clang])?;
    let contenders = || -> Result<_> {
        let [with_gxx, with_clang] = [gxx, clang].map(|compiler| Contender::livecpp(&livecpp, compiler));
        Ok([with_gxx, with_clang, Contender::clang_repl()?, Contender::cling()?])
    };
    options.sections.iter().try_for_each(|section| match section {
        Section::Latency => latency::run(&livecpp, [gxx, clang], options.rounds),
        Section::Typing => typing::run(&livecpp, gxx, options.rounds),
        Section::Pipes => pipes::run(&contenders()?, options.rounds),
        Section::Growth => growth::run(&livecpp, &[gxx, clang], options.rounds),
        Section::HotLoop => hot_loop::run(&contenders()?, &[gxx, clang], options.rounds),
        Section::Startup => startup::run(&livecpp, &[gxx, clang], options.rounds),
        Section::Overhead => overhead::run(&livecpp),
        Section::Exports => exports::run(&livecpp, clang, options.rounds),
        Section::Reach => reach::run(&livecpp, &[gxx, clang], options.rounds),
        Section::Scripts => scripts::run(&livecpp, options.rounds),
        Section::Replace => replace::run(&livecpp, &[gxx, clang], options.rounds),
        Section::Bindings => bindings::run(&livecpp, options.rounds),
        Section::Reactor => reactor::run(&livecpp, options.rounds),
        // With clang, which gets through the submissions sooner.
        Section::Soak => soak::run(&livecpp, clang, options.submissions),
    })
}
