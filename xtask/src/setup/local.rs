//! Installs tools from conda-forge and PyPI under `target/tools`, which leaves the system as it is.

use super::tools::is_on_path;
use crate::workspace::{run_quietly, target_dir};
use anyhow::{Context, Result, ensure};
use duct::cmd;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// .NET has a folder to itself.
const CONDA_PROGRAMS: [&str; 2] =
    if cfg!(windows) { ["Library/bin", "dotnet"] } else { ["bin", "lib/dotnet"] };
/// The folder of a virtual environment's programs.
pub const VENV_PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };
pub const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

/// PATH with these tools. Python's come first, for its packages; conda-forge's hide none of the system's.
pub fn search_path() -> Result<OsString> {
    let mut folders = vec![folder("python")?.join(VENV_PROGRAMS)];
    folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    let conda = folder("conda")?;
    folders.extend(CONDA_PROGRAMS.map(|programs| conda.join(programs)));
    Ok(env::join_paths(folders)?)
}

pub fn folder(name: &str) -> Result<PathBuf> {
    Ok(target_dir()?.join("tools").join(name))
}

/// Each is a program and its package.
pub fn require_conda(tools: &[(&str, &str)]) -> Result<()> {
    let missing: Vec<_> = tools.iter().filter(|tool| !is_on_path(tool.0)).map(|tool| tool.1).collect();
    if missing.is_empty() {
        return Ok(());
    }
    micromamba(&folder("conda")?, &missing)
}

pub fn micromamba(prefix: &Path, packages: &[&str]) -> Result<()> {
    let what = format!("{} from conda-forge", packages.join(" "));
    ensure!(is_on_path("micromamba"), "this task needs {what}. Install micromamba, which fetches that");
    super::confirm(&what)?;
    let verb = if prefix.join("conda-meta").exists() { "install" } else { "create" };
    let options = [verb, "--yes", "--override-channels", "--channel", "conda-forge"];
    let mut args: Vec<OsString> = options.iter().chain(packages).map(OsString::from).collect();
    args.extend(["--prefix".into(), prefix.into()]);
    run_quietly(cmd("micromamba", args)).with_context(|| format!("could not install {what}"))
}

pub fn require_pypi(packages: &[&str]) -> Result<()> {
    let venv = folder("python")?;
    let record = venv.join("installed.txt");
    let mut installed = std::fs::read_to_string(&record).unwrap_or_default();
    let is_missing = |package: &&str| !installed.lines().any(|line| line == *package);
    let missing: Vec<_> = packages.iter().copied().filter(is_missing).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let what = format!("{} from PyPI", missing.join(" "));
    super::confirm(&what)?;
    if installed.is_empty() {
        run_quietly(cmd!(PYTHON, "-m", "venv", &venv)).context("could not make a virtual environment")?;
    }
    let install = [&["-m", "pip", "install", "--no-compile"], missing.as_slice()].concat();
    run_quietly(cmd(venv.join(VENV_PROGRAMS).join("python"), install))
        .with_context(|| format!("could not install {what}"))?;
    installed.extend(missing.iter().flat_map(|package| [package, "\n"]));
    Ok(fs_err::write(record, installed)?)
}
