//! Asks a compiler what it is. The answer is cached, so a warm start runs no compiler.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::microsoft::{self, Environment};
use super::{Compiler, Platform};
use crate::build::cache::{Cache, Key};
use crate::build::process::tool;
use crate::build::{Inputs, depfile};

/// Variables that change which headers, libraries or programs a compiler uses.
const ENVIRONMENT: &[&str] = &[
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
    "INCLUDE",
    "CL",
    "_CL_",
    "SDKROOT",
    "DEVELOPER_DIR",
    "MACOSX_DEPLOYMENT_TARGET",
];

const MICROSOFT_MACROS: &[&str] = &["_MSC_VER", "_MSVC_LANG", "__clang_major__", "__clang_minor__"];

/// A draft's `__cplusplus` lies between two of these years, and counts as the later one.
const STANDARD_YEARS: &[u32] = &[1998, 2011, 2014, 2017, 2020, 2023, 2026];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Probe {
    pub compiler: Compiler,
    pub is_apple: bool,
    pub platform: Platform,
    pub has_microsoft_abi: bool,
    pub version: (u32, u32),
    pub standard_year: u32,
    pub uses_libstdcxx: bool,
    pub identity: String,
    /// The same, less the flags.
    pub installation: String,
    pub environment: Environment,
    /// What starts each line of `/showIncludes`.
    pub include_note: Option<String>,
    /// Where it looks for headers, with the flags that it was asked with.
    search_dirs: Vec<PathBuf>,
    inputs: Inputs,
}

/// What a compiler tells when it preprocesses.
#[derive(Default)]
pub struct Answer {
    pub macros: HashMap<String, String>,
    pub headers: Vec<PathBuf>,
    pub environment: Environment,
    pub include_note: Option<String>,
}

impl Probe {
    pub fn of(driver: &[String], flags: &[String]) -> Result<Probe> {
        let key = Key::of("probe", &(driver, flags, environment()));
        Cache::open()?.remember(&key, |probe: &Probe| probe.inputs.unchanged(), || run(driver, flags, &key))
    }
}

pub fn environment() -> Vec<Option<std::ffi::OsString>> {
    ENVIRONMENT.iter().map(std::env::var_os).collect()
}

impl super::Toolchain {
    /// The folders that are searched for headers, other than those of `-I`.
    pub(crate) fn system_dirs(&self) -> Vec<PathBuf> {
        let added = self.flags.windows(2).filter(|pair| ["-idirafter", "-iquote"].contains(&&*pair[0]));
        self.probe.search_dirs.iter().cloned().chain(added.map(|pair| PathBuf::from(&pair[1]))).collect()
    }
}

fn run(driver: &[String], flags: &[String], key: &Key) -> Result<Probe> {
    let compiler = &driver[0];
    let is_microsoft = microsoft::is_driver(driver);
    let answer = match is_microsoft {
        true => microsoft::ask(driver, flags, &[MICROSOFT_MACROS, &Platform::macros()].concat())?,
        false => ask(driver, flags)?,
    };
    let number = |name: &str| answer.macros.get(name)?.trim_end_matches('L').parse::<u32>().ok();

    let clang = number("__clang_major__").zip(number("__clang_minor__"));
    let (kind, (major, minor)) = match (clang, number("_MSC_VER")) {
        (Some(version), _) => (if is_microsoft { Compiler::ClangCl } else { Compiler::Clang }, version),
        (None, Some(version)) => (Compiler::Msvc, (version / 100, version % 100)),
        (None, None) => (
            Compiler::Gcc,
            number("__GNUC__").zip(number("__GNUC_MINOR__")).with_context(|| {
                format!("{compiler} is neither g++ nor clang++; name one of those with --compiler")
            })?,
        ),
    };
    // Apple numbers its releases in its own way.
    let is_apple = number("__apple_build_version__").is_some();
    let (oldest, needed) = match kind {
        Compiler::Msvc => ((19, 30), "Visual Studio 2022"),
        Compiler::ClangCl => ((13, 0), "clang-cl 13"),
        _ if is_apple => ((14, 0), "Xcode 14"),
        _ => ((11, 0), "g++ or clang++ 11"),
    };
    ensure!(
        (major, minor) >= oldest,
        "{compiler} is version {major}.{minor}; livecpp needs {needed} or newer"
    );
    // MSVC's `__cplusplus` says 1997 in every mode.
    let year = number("_MSVC_LANG").or(number("__cplusplus")).unwrap_or(0) / 100;
    ensure!(year >= 2011, "livecpp needs C++11 or newer; choose a standard with --std");
    let platform = Platform::from_macros(|name| number(name).is_some()).with_context(|| {
        format!(
            "{compiler} builds for a platform that livecpp lacks; it has x86-64 and AArch64, \
             on Linux, Windows and macOS"
        )
    })?;

    // The headers reveal an upgrade even when `compiler` is a wrapper that stays the same.
    let headers = answer.headers.iter().filter(|file| file.is_file()).cloned();
    let inputs = Inputs::as_of_now(headers.chain([PathBuf::from(compiler)]));
    Ok(Probe {
        compiler: kind,
        is_apple,
        platform,
        has_microsoft_abi: number("_MSC_VER").is_some(),
        version: (major, minor),
        standard_year: STANDARD_YEARS.iter().copied().find(|&standard| standard >= year).unwrap_or(year),
        uses_libstdcxx: number("__GLIBCXX__").is_some(),
        identity: Key::of("compiler", &(key, &inputs)).to_string(),
        installation: Key::of("compiler", &(driver, environment(), &inputs)).to_string(),
        environment: answer.environment,
        include_note: answer.include_note,
        search_dirs: if is_microsoft { Vec::new() } else { search_dirs(driver, flags)? },
        inputs,
    })
}

fn ask(driver: &[String], flags: &[String]) -> Result<Answer> {
    let preprocess =
        ["-x", "c++", "-include", "cstddef", "-E", "-dM", "-MD", "-MF", "-", crate::os::files::NULL];
    let output = run_compiler(tool(&driver[0]).args(&driver[1..]).args(flags).args(preprocess), flags)?;
    let text = String::from_utf8_lossy(&output.stdout);
    let (macros, rule): (Vec<_>, Vec<_>) = text.lines().partition(|line| line.starts_with("#define "));
    let macros = macros.iter().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
    let macros = macros.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    Ok(Answer { macros, headers: depfile::parse(&rule.join("\n")), ..Answer::default() })
}

/// Includes the folders that do not exist yet.
fn search_dirs(driver: &[String], flags: &[String]) -> Result<Vec<PathBuf>> {
    let list = ["-x", "c++", "-E", "-Wp,-v", crate::os::files::NULL];
    let output = run_compiler(tool(&driver[0]).args(&driver[1..]).args(flags).args(list), flags)?;
    Ok(listed_folders(&String::from_utf8_lossy(&output.stderr)).collect())
}

/// Those in what the preprocessor prints for `-v`.
pub fn listed_folders(listing: &str) -> impl Iterator<Item = PathBuf> {
    let absent = |line| str::strip_prefix(line, "ignoring nonexistent directory \"")?.strip_suffix('"');
    let lines = listing.lines().filter_map(move |line| line.strip_prefix(' ').or(absent(line)));
    lines.map(|line| line.trim().trim_end_matches(" (framework directory)").into())
}

/// `flags` are the part of `command` that the user can change.
pub fn run_compiler(command: &mut Command, flags: &[String]) -> Result<Output> {
    let compiler = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run the compiler {compiler}"))?;
    ensure!(
        output.status.success(),
        "{compiler} cannot compile C++ with `{}`; check --compiler, --std and -D\n{}",
        shell_words::join(flags),
        String::from_utf8_lossy(&output.stderr).trim_end()
    );
    Ok(output)
}
