//! `cargo xtask ci`: every check that a change must pass.

mod cpp;

use crate::setup::{self, tools};
use crate::workspace::cargo;
use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

#[derive(Args)]
pub struct Options {
    /// The stages to run
    #[arg(value_enum, default_values_t = [Stage::Format, Stage::Lint, Stage::Test])]
    stages: Vec<Stage>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Stage {
    /// rustfmt and clang-format
    Format,
    /// clippy and clang-tidy
    Lint,
    /// The tests, with g++ and clang
    Test,
}

pub fn run(options: &Options) -> Result<()> {
    options.stages.iter().try_for_each(|stage| match stage {
        Stage::Format => check_format(),
        Stage::Lint => lint(),
        Stage::Test => test(),
    })
}

fn check_format() -> Result<()> {
    setup::require_rust_component("rustfmt", "fmt")?;
    let [clang_format] = setup::require([&tools::CLANG_FORMAT])?;
    run_cargo(&["fmt", "--all", "--check"]).context("Rust is not formatted. Run `cargo fmt --all`")?;
    cpp::check_format(clang_format)
}

fn lint() -> Result<()> {
    setup::require_rust_component("clippy", "clippy")?;
    // clang-tidy reads the standard library that comes with g++.
    let [clang_tidy, _] = setup::require([&tools::CLANG_TIDY, &tools::GXX])?;
    run_cargo(&["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"])
        .context("clippy found problems")?;
    cpp::lint(clang_tidy)
}

fn test() -> Result<()> {
    setup::require([
        &tools::GXX,
        // Its package brings libclang.
        &tools::CLANG,
        &tools::CLANG_ADDRESS_SANITIZER,
        &tools::CLANG_LIBCXX,
        &tools::BEAR,
        &tools::CCACHE,
        &tools::MAKE,
        &tools::MESON,
        &tools::MOLD,
        &tools::CMAKE,
        &tools::NINJA,
        &tools::GOLD,
        &tools::LLD,
        &tools::LLVM_DLLTOOL,
        &tools::MINGW,
        &tools::WINE,
    ])?;
    run_cargo(&["test", "--workspace", "--no-fail-fast"]).context("tests failed")
}

fn run_cargo(args: &[&str]) -> Result<()> {
    eprintln!("Running cargo {}", args.join(" "));
    cargo(args).run()?;
    Ok(())
}
