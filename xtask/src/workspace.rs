//! Where things are in the repository, and how to build them.

use anyhow::{Context, Result, ensure};
use duct::{Expression, cmd};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the repository")
}

/// Asked of cargo, since the environment or its configuration may move the folder.
pub fn target_dir() -> Result<PathBuf> {
    let metadata = cargo(&["metadata", "--no-deps", "--format-version=1"]).read()?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    Ok(metadata["target_directory"].as_str().context("cargo metadata names no target directory")?.into())
}

pub fn cargo(args: &[&str]) -> Expression {
    cmd(env!("CARGO"), args).dir(root())
}

/// Builds the optimised `livecpp` and returns its path.
pub fn build_livecpp() -> Result<PathBuf> {
    cargo(&["build", "--release", "--package", "livecpp"]).run().context("livecpp did not build")?;
    Ok(target_dir()?.join("release/livecpp").with_extension(std::env::consts::EXE_EXTENSION))
}

/// Builds the CMake project in `source` under `target/xtask/<build_name>`, and returns that folder.
///
/// The `cmake` crate is made for build scripts: it fills stdout with notes for cargo, adds compiler flags of
/// its own and panics on failure. Calling CMake directly builds a host just as its user would.
pub fn build_cmake_project(source: &str, build_name: &str, definitions: &[&str]) -> Result<PathBuf> {
    eprintln!("Building {build_name}");
    let build_dir = target_dir()?.join("xtask").join(build_name);
    let mut configure: Vec<&OsStr> =
        ["-G", "Ninja", "-S", source].iter().chain(definitions).map(|&argument| argument.as_ref()).collect();
    configure.extend([OsStr::new("-B"), build_dir.as_os_str()]);
    run_quietly(cmd("cmake", configure)).with_context(|| format!("{source} did not configure"))?;
    run_quietly(cmd!("cmake", "--build", &build_dir)).with_context(|| format!("{source} did not build"))?;
    Ok(build_dir)
}

/// Runs a command in the repository. What it prints is kept for the error, should it fail.
pub fn run_quietly(command: Expression) -> Result<()> {
    let output = command.dir(root()).stderr_to_stdout().stdout_capture().unchecked().run()?;
    ensure!(output.status.success(), "{}\n{}", output.status, String::from_utf8_lossy(&output.stdout));
    Ok(())
}
