//! Asks a compiler what it is. The answer is cached, so a warm start runs no compiler.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Compiler, Platform};
use crate::build::cache::{Cache, Key};
use crate::build::process::tool;
use crate::build::{Inputs, depfile};

/// Variables that change which headers, libraries or programs a compiler uses.
const ENVIRONMENT: &[&str] =
    &["CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX"];

/// A draft's `__cplusplus` lies between two of these years, and counts as the later one.
const STANDARD_YEARS: &[u32] = &[1998, 2011, 2014, 2017, 2020, 2023, 2026];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Probe {
    pub compiler: Compiler,
    pub platform: Platform,
    pub version: String,
    pub standard_year: u32,
    pub uses_libstdcxx: bool,
    pub identity: String,
    inputs: Inputs,
}

impl Probe {
    pub fn of(driver: &[String], flags: &[String]) -> Result<Probe> {
        let environment: Vec<_> = ENVIRONMENT.iter().map(std::env::var_os).collect();
        let key = Key::of("probe", &(driver, flags, environment));
        Cache::open()?.remember(&key, |probe: &Probe| probe.inputs.unchanged(), || run(driver, flags, &key))
    }
}

fn run(driver: &[String], flags: &[String], key: &Key) -> Result<Probe> {
    let compiler = &driver[0];
    let preprocess =
        ["-x", "c++", "-include", "cstddef", "-E", "-dM", "-MD", "-MF", "-", crate::os::files::NULL];
    let output = tool(compiler).args(&driver[1..]).args(flags).args(preprocess).output();
    let output = output.with_context(|| format!("cannot run the compiler {compiler}"))?;
    ensure!(
        output.status.success(),
        "{compiler} cannot compile C++ with `{}`; check --compiler, --std and -D\n{}",
        shell_words::join(flags),
        String::from_utf8_lossy(&output.stderr).trim_end()
    );
    let text = String::from_utf8_lossy(&output.stdout);
    let (macros, rule): (Vec<_>, Vec<_>) = text.lines().partition(|line| line.starts_with("#define "));
    let number = |name: &str| {
        let start = format!("#define {name} ");
        macros.iter().find_map(|line| line.strip_prefix(&start)?.trim_end_matches('L').parse::<u32>().ok())
    };

    let clang_version = number("__clang_major__").zip(number("__clang_minor__"));
    let (major, minor) =
        clang_version.or(number("__GNUC__").zip(number("__GNUC_MINOR__"))).with_context(|| {
            format!("{compiler} is neither g++ nor clang++; name one of those with --compiler")
        })?;
    ensure!(major >= 11, "{compiler} is version {major}; livecpp needs g++ or clang++ 11 or newer");
    let year = number("__cplusplus").unwrap_or(0) / 100;
    ensure!(year >= 2011, "livecpp needs C++11 or newer; choose a standard with --std");
    let platform = Platform::from_macros(|name| number(name).is_some()).with_context(|| {
        format!("{compiler} builds for a platform that livecpp lacks; it has x86-64 and AArch64, on Linux, Windows and macOS")
    })?;

    // The headers reveal an upgrade even when `compiler` is a wrapper that stays the same.
    let headers = depfile::parse(&rule.join("\n")).into_iter().filter(|file| file.is_file());
    let inputs = Inputs::as_of_now(headers.chain([PathBuf::from(compiler)]));
    Ok(Probe {
        compiler: if clang_version.is_some() { Compiler::Clang } else { Compiler::Gcc },
        platform,
        version: format!("{major}.{minor}"),
        standard_year: STANDARD_YEARS.iter().copied().find(|&standard| standard >= year).unwrap_or(year),
        uses_libstdcxx: number("__GLIBCXX__").is_some(),
        identity: Key::of("compiler", &(key, &inputs)).to_string(),
        inputs,
    })
}
