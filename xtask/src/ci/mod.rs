//! `cargo xtask ci`: every check that a change must pass.

mod cpp;
mod foreign;
mod timing;

use crate::dist;
use crate::setup::{self, Needs, for_tests, tools};
use crate::workspace::{cargo, run_quietly};
use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use std::thread;
use timing::Timing;

/// `--all-targets` alone leaves out the tests that plain `cargo test` does not run.
const EVERY_TARGET: &[&str] =
    &["--workspace", "--all-features", "--all-targets", "--test=packages", "--test=under_wine"];

#[derive(Args)]
pub struct Options {
    /// The stages to run [default: all on Linux, and `test` elsewhere]
    #[arg(value_enum)]
    stages: Vec<Stage>,
    /// Given to `cargo test` in place of `--workspace`, as in `cargo xtask ci test -- --test init`
    #[arg(last = true)]
    tests: Vec<String>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Stage {
    /// rustfmt and clang-format
    Format,
    /// clippy, clang-tidy and actionlint
    Lint,
    /// The tests, with g++ and clang
    Test,
    /// livecpp for Windows under Wine, and clippy for macOS and MSVC
    Foreign,
    /// Each way to install livecpp
    Packages,
}

/// A failure stops no other stage, so that one run shows all that is wrong.
pub fn run(options: &Options) -> Result<()> {
    let all = if cfg!(target_os = "linux") { Stage::value_variants() } else { &[Stage::Test] };
    let stages = if options.stages.is_empty() { all } else { &options.stages };
    let needs = stages.iter().fold(Needs::default(), |needs, stage| needs.and(stage.needs()));
    let timing = Timing::start();
    let has_tools = thread::scope(|scope| {
        let installing = scope.spawn(|| timing.run("install", || needs.install()));
        let compile = || {
            for stage in stages {
                timing.run(&format!("{stage:?}: before tools"), || stage.without_tools(options));
            }
        };
        // A question must not scroll away.
        let can_overlap = !setup::has_person();
        can_overlap.then(compile);
        let has_tools = installing.join().expect("installing does not panic");
        (has_tools && !can_overlap).then(compile);
        has_tools
    });
    let finish = |stage: &Stage| timing.run(&format!("{stage:?}"), || stage.with_tools(options));
    thread::scope(|scope| {
        for stage in stages.iter().filter(|_| has_tools) {
            match stage {
                // clang-tidy takes the processor time that the tests leave idle.
                Stage::Lint => drop(scope.spawn(|| finish(stage))),
                _ => _ = finish(stage),
            }
        }
    });
    timing.report()
}

impl Stage {
    fn needs(self) -> Needs {
        match self {
            Stage::Format => Needs::system(&[&tools::CLANG_FORMAT]),
            // clang-tidy reads the standard library that comes with g++.
            Stage::Lint => {
                Needs::system(&[&tools::CLANG_TIDY, &tools::GXX, &tools::GXX_AARCH64, &tools::CLANG_LIBCXX])
                    .pypi(&[for_tests::ZIG])
                    .conda(&[("actionlint", "actionlint")])
            }
            Stage::Test => Needs::system(for_tests::SYSTEM).conda(for_tests::CONDA).pypi(for_tests::PYPI),
            Stage::Foreign => foreign::needs(),
            Stage::Packages => Needs::system(&[&tools::GXX, &tools::CMAKE, &tools::NINJA, &tools::GIT])
                .and(dist::needs())
                .pypi(&["pipx"]),
        }
    }

    /// The part that needs only Rust, and so runs while the tools download.
    fn without_tools(self, options: &Options) -> Result<()> {
        match self {
            Stage::Format => {
                setup::require_rust_component("rustfmt", "fmt")?;
                run_cargo(&["fmt", "--all", "--check"])
                    .context("Rust is not formatted. Run `cargo fmt --all`")
            }
            Stage::Lint => {
                setup::require_rust_component("clippy", "clippy")?;
                run_cargo(&[&["clippy"], EVERY_TARGET, &["--", "-D", "warnings"]].concat())
                    .context("clippy found problems")
            }
            Stage::Test => test("--no-run", options).context("the tests did not build"),
            Stage::Foreign => foreign::lint(),
            Stage::Packages => Ok(()),
        }
    }

    fn with_tools(self, options: &Options) -> Result<()> {
        match self {
            Stage::Format => cpp::check_format(setup::require([&tools::CLANG_FORMAT])?[0]),
            Stage::Lint => {
                cpp::lint(setup::require([&tools::CLANG_TIDY])?[0])?;
                run_quietly(duct::cmd!("actionlint", ".github/workflows/ci.yml"))
                    .context("actionlint found problems")
            }
            Stage::Test => test("--no-fail-fast", options).context("tests failed"),
            Stage::Foreign => foreign::test_under_wine(),
            Stage::Packages => {
                // The dependencies are built already in this profile.
                dist::build("dev")?;
                run_cargo(&["test", "--workspace", "--all-features", "--test=packages"])
            }
        }
    }
}

fn test(mode: &str, options: &Options) -> Result<()> {
    let mut args = vec!["test", "--all-features", mode];
    args.extend(options.tests.iter().map(String::as_str));
    args.extend(options.tests.is_empty().then_some("--workspace"));
    run_cargo(&args)
}

fn run_cargo(args: &[&str]) -> Result<()> {
    eprintln!("Running cargo {}", args.join(" "));
    cargo(args).run()?;
    Ok(())
}
