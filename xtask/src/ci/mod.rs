//! `cargo xtask check`, `ci` and `ci everywhere`: the checks that a change must pass, in three sizes.

mod cpp;
mod foreign;
mod matrix;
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

/// The path of each test that needs Wine, QEMU or .NET holds this.
const EVERYWHERE: &str = "everywhere::";

/// Beside the unit tests, those that touch the most code in the least time.
const QUICK_TESTS: &[&str] = &[
    "commands::",
    "exports::causes",
    "front_ends::",
    "linking::",
    "main_job::clang",
    "reach::",
    "scripts::run",
    "transcripts::clang::piped",
    "transcripts::gcc::json",
];

#[derive(Args)]
pub struct Options {
    /// The stages to run [default: format, lint and test on Linux, and test elsewhere]
    #[arg(value_enum)]
    stages: Vec<Stage>,
    /// Parts of the names of the tests to run, as in `cargo xtask ci test -- init::`, or entries of the matrix
    #[arg(last = true)]
    chosen: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Stage {
    /// rustfmt and clang-format
    Format,
    /// clippy and clang-tidy
    Lint,
    /// The tests, with g++ and clang
    Test,
    /// All the stages below
    Everywhere,
    /// The tests that need Wine, QEMU or .NET
    Emulated,
    /// livecpp for Windows under Wine, clippy for macOS and MSVC, and actionlint
    Foreign,
    /// Each way to install livecpp
    Packages,
    /// The main job and the transcripts on other toolchains
    Matrix,
}

/// The inner loop.
pub fn check() -> Result<()> {
    let timing = Timing::start();
    let options =
        Options { stages: Vec::new(), chosen: QUICK_TESTS.iter().map(|it| it.to_string()).collect() };
    if timing.run("install", || Stage::Format.needs().and(Stage::Test.needs()).install()) {
        timing.run("rustfmt", || Stage::Format.without_tools());
        timing.run("clang-format", || Stage::Format.with_tools(&options, &timing));
        timing.run("clippy", || Stage::Lint.without_tools());
        timing
            .run("unit tests", || run_cargo(&["test", "--workspace", "--all-features", "--lib", "--quiet"]));
        timing.run("tests", || Stage::Test.with_tools(&options, &timing));
    }
    timing.report()
}

/// A failure stops no other stage, so that one run shows all that is wrong.
pub fn run(options: &Options) -> Result<()> {
    let native: &[_] =
        if cfg!(target_os = "linux") { &[Stage::Format, Stage::Lint, Stage::Test] } else { &[Stage::Test] };
    let named = if options.stages.is_empty() { native } else { &options.stages };
    let stages = &Vec::from_iter(named.iter().flat_map(|stage| match stage {
        Stage::Everywhere => &[Stage::Emulated, Stage::Foreign, Stage::Packages, Stage::Matrix],
        stage => std::slice::from_ref(stage),
    }));
    let needs = stages.iter().fold(Needs::default(), |needs, stage| needs.and(stage.needs()));
    let timing = Timing::start();
    let has_tools = thread::scope(|scope| {
        let installing = scope.spawn(|| timing.run("install", || needs.install()));
        let compile = || {
            for stage in stages {
                timing.run(&format!("{stage:?}: before tools"), || stage.without_tools());
            }
        };
        // A question must not scroll away.
        let can_overlap = !setup::has_person();
        can_overlap.then(compile);
        let has_tools = installing.join().expect("installing does not panic");
        (has_tools && !can_overlap).then(compile);
        has_tools
    });
    let finish = |stage: &Stage| timing.run(&format!("{stage:?}"), || stage.with_tools(options, &timing));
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
            Stage::Lint => Needs::system(&[
                &tools::CLANG_TIDY,
                &tools::GXX,
                &tools::GXX_AARCH64,
                &tools::MINGW,
                &tools::CLANG_LIBCXX,
            ])
            .pypi(&[for_tests::ZIG]),
            Stage::Test => Needs::system(for_tests::SYSTEM).pypi(for_tests::PYPI),
            Stage::Everywhere => Needs::default(),
            Stage::Emulated => Needs::system(&[for_tests::SYSTEM, for_tests::EMULATORS].concat())
                .conda(&[for_tests::DOTNET])
                .pypi(for_tests::PYPI_EVERYWHERE),
            Stage::Foreign => foreign::needs().conda(&[("actionlint", "actionlint")]),
            Stage::Matrix => matrix::needs(),
            Stage::Packages => Needs::system(&[&tools::GXX, &tools::CMAKE, &tools::NINJA, &tools::GIT])
                .and(dist::needs())
                .pypi(&["pipx"]),
        }
    }

    /// The part that needs only Rust, and so runs while the tools download.
    fn without_tools(self) -> Result<()> {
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
            Stage::Test | Stage::Emulated | Stage::Matrix => {
                test(&["--no-run"]).context("the tests did not build")
            }
            Stage::Foreign => foreign::lint(),
            Stage::Everywhere | Stage::Packages => Ok(()),
        }
    }

    fn with_tools(self, options: &Options, timing: &Timing) -> Result<()> {
        let chosen = Vec::from_iter(options.chosen.iter().map(String::as_str));
        let run_tests =
            |filters: &[&str]| test(&[&["--no-fail-fast", "--"], filters].concat()).context("tests failed");
        match self {
            Stage::Format => cpp::check_format(setup::require([&tools::CLANG_FORMAT])?[0]),
            Stage::Lint => cpp::lint(setup::require([&tools::CLANG_TIDY])?[0]),
            Stage::Test => run_tests(&[&["--skip", EVERYWHERE], &chosen[..]].concat()),
            Stage::Everywhere => Ok(()),
            Stage::Emulated => run_tests(if chosen.is_empty() { &[EVERYWHERE] } else { &chosen }),
            Stage::Foreign => {
                let workflow = run_quietly(duct::cmd!("actionlint", ".github/workflows/ci.yml"));
                workflow.context("actionlint found problems").and(foreign::test_under_wine())
            }
            Stage::Matrix => {
                matrix::run(&options.chosen, |name, work| _ = timing.run(&format!("matrix: {name}"), work))
            }
            Stage::Packages => {
                // The dependencies are built already in this profile.
                dist::build("dev")?;
                run_cargo(&["test", "--workspace", "--all-features", "--test=packages"])
            }
        }
    }
}

fn test(arguments: &[&str]) -> Result<()> {
    run_cargo(&[&["test", "--workspace", "--all-features"], arguments].concat())
}

fn run_cargo(args: &[&str]) -> Result<()> {
    eprintln!("Running cargo {}", args.join(" "));
    cargo(args).run()?;
    Ok(())
}
