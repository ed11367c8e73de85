//! livecpp for other systems, from Linux: built for Windows and run under Wine, and linted for the rest.

use crate::setup::{self, Needs, local, tools};
use crate::workspace::{build_cmake_project, cargo, root, run_quietly, target_dir};
use anyhow::{Context, Result};
use duct::{Expression, cmd};
use std::path::{Path, PathBuf};

const MINGW: &str = tools::MINGW.best.program;
const RUN: &str = "x86_64-pc-windows-gnu";
const CHECKED: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

pub fn needs() -> Needs {
    Needs::system(&[&tools::MINGW, &tools::WINE, &tools::GXX, &tools::CMAKE, &tools::NINJA])
}

pub fn lint() -> Result<()> {
    // blake3's assembly would need each system's C compiler.
    let args = [
        "clippy",
        "--keep-going",
        "--workspace",
        "--all-targets",
        "--features=blake3/pure",
        "--",
        "-Dwarnings",
    ];
    setup::require_rust_component("clippy", "clippy")?;
    cargo_for(&CHECKED, &args)?.run().context("clippy found problems for macOS or MSVC. Use cli/os, or give a test that is for Linux alone `#[cfg(target_os = \"linux\")]`")?;
    Ok(())
}

pub fn test_under_wine() -> Result<()> {
    let folder = folder()?;
    fs_err::create_dir_all(&folder)?;
    let (source, library) =
        (root().join("xtask/fixtures/random-for-wine.c"), folder.join("bcryptprimitives.dll"));
    run_quietly(cmd!("x86_64-w64-mingw32-gcc", "-shared", source, "-o", library))?;
    let definitions = [
        "-DLIVECPP=ON",
        "-DLIVECPP_REPLACEABLE=OFF",
        "-DCMAKE_SYSTEM_NAME=Windows",
        &format!("-DCMAKE_CXX_COMPILER={MINGW}"),
    ];
    let greeter = build_cmake_project("tests/fixtures/greeter", "greeter", &definitions)?;
    let mut libraries = folder.display().to_string();
    for name in ["libstdc++-6.dll", "libwinpthread-1.dll"] {
        let file = cmd!(MINGW, format!("-print-file-name={name}")).read()?;
        libraries.extend([";", file.trim_end_matches(name)]);
    }
    let with_wine = |command: Expression| {
        command
            .env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine")
            .env("WINEPREFIX", folder.with_file_name("tmp").join("wine"))
            .env("WINEPATH", &libraries)
            .env("LIVECPP_GREETER", &greeter)
            .env("WINEDEBUG", "-all")
            .env("WINEDLLOVERRIDES", "mscoree,mshtml,winedbg.exe=")
            .env("LC_ALL", "C.UTF-8")
            .env_remove("DISPLAY")
    };
    // This builds the program too. `cargo build` would compile every dependency again.
    let windows_tests = cargo_for(&[RUN], &["test", "--lib", "--test=under_wine"])?;
    with_wine(windows_tests).run().context("tests failed under Wine")?;
    let tests = cargo(&["test", "--workspace", "--all-features", "--test=under_wine"]);
    with_wine(tests).env("LIVECPP_FOR_WINDOWS", folder.join(RUN).join("debug/livecpp.exe")).run()?;
    Ok(())
}

/// Apart from the usual build, which the settings below would make stale.
fn folder() -> Result<PathBuf> {
    Ok(target_dir()?.join("foreign"))
}

/// Unless rustup has added the targets, their standard library is built from its source.
fn cargo_for(targets: &[&str], args: &[&str]) -> Result<Expression> {
    let (own, passed_on) = args.split_at(args.iter().position(|word| *word == "--").unwrap_or(args.len()));
    let mut args = own.to_vec();
    args.extend(targets.iter().flat_map(|target| ["--target", target]));
    let libraries = Path::new(&cmd!("rustc", "--print=sysroot").read()?).join("lib/rustlib");
    let command = if targets.iter().all(|target| libraries.join(target).exists()) {
        cargo(&[&args, passed_on].concat())
    } else {
        args.push("-Zbuild-std");
        cargo(&[&args, passed_on].concat())
            .env("RUSTC_BOOTSTRAP", "1")
            .env("__CARGO_TESTS_ONLY_SRC_ROOT", standard_source()?)
    };
    eprintln!("Running cargo {}", args.join(" "));
    Ok(command
        .env("CARGO_TARGET_DIR", folder()?)
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_INCREMENTAL", "0"))
}

fn standard_source() -> Result<PathBuf> {
    let version = cmd!("rustc", "--version").read()?;
    let version = version.split(' ').nth(1).context("rustc does not tell its version")?;
    let prefix = local::folder(&format!("rust-src-{version}"))?;
    let source = prefix.join("lib/rustlib/src/rust/library");
    if !source.exists() {
        local::micromamba(&prefix, &[&format!("rust-src={version}")]).with_context(|| {
            format!("no standard library; run `rustup target add {RUN} {}`", CHECKED.join(" "))
        })?;
    }
    Ok(source)
}
