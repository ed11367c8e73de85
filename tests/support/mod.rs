//! Runs the real binary, with real compilers and hosts.

// Each test program uses its own part of this.
#![allow(dead_code, unused_imports)]

mod cross;
#[cfg(target_os = "linux")]
pub mod foreign_host;
mod log;
#[cfg(target_os = "linux")]
mod macos;
mod microsoft;
mod padding;
mod project;
mod prompt;
mod terminal;

pub use cross::*;
pub use log::VerboseLog;
#[cfg(target_os = "linux")]
pub use macos::macos_sdk;
pub use microsoft::*;
pub use padding::padding;
pub use project::Project;
pub use prompt::{Prompt, Reply};
pub use terminal::Terminal;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// livecpp also finds `clang++-19` under the second name.
pub const COMPILERS: [&str; 2] = ["g++", "clang++"];

pub const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// `livecpp` with these arguments, away from the user's cache and history.
pub fn livecpp(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_livecpp"));
    command.args(arguments).current_dir(SCRATCH).env_remove("CXX").env_remove("LIVECPP_PLAIN");
    command.env("LIVECPP_CACHE_DIR", Path::new(SCRATCH).join("cache"));
    // Many tests share each precompiled header, and others must not crowd it out.
    command.env("LIVECPP_CACHE_MB", "4096");
    with_own_wine(&mut command);
    command.env("XDG_STATE_HOME", Path::new(SCRATCH).join("state"));
    command
}

/// A new folder whose name needs quoting.
pub fn folder() -> TempDir {
    tempfile::Builder::new().prefix("a b é").tempdir_in(SCRATCH).unwrap()
}

#[derive(Debug)]
pub struct Finished {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a command to its end, with `input` as its stdin.
pub fn finish(command: &mut Command, input: impl AsRef<[u8]>) -> Finished {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
    std::thread::spawn(move || stdin.write_all(&input));
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let status = output.status.code().unwrap_or_else(|| panic!("{command:?} ended with {}", output.status));
    Finished { status, stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

/// The stdout of a command that must succeed.
pub fn succeed(command: &mut Command) -> String {
    let finished = finish(command, "");
    assert_eq!(finished.status, 0, "{command:?}\n{}{}", finished.stdout, finished.stderr);
    finished.stdout
}

/// Where a compiler or one of LLVM's tools is. For [`COMPILERS`] it is the one that livecpp takes.
pub fn on_path(program: &str) -> PathBuf {
    let mut names = [format!("{program}-19"), program.to_owned()];
    if ["clang", "clang++"].contains(&program) {
        names.reverse();
    }
    names.iter().find_map(|name| which::which(name).ok()).expect(program)
}

/// Builds the CMake project at `source`, relative to the repository, and returns its build folder.
/// Tests that ask for the same build share it.
pub fn build_project(source: &str, compiler: &str, cmake_arguments: &[&str]) -> PathBuf {
    let name =
        blake3::hash(format!("{source} {:?} {cmake_arguments:?}", on_path(compiler)).as_bytes()).to_hex();
    let build = Path::new(SCRATCH).join("projects").join(&name[..12]);
    fs_err::create_dir_all(&build).unwrap();
    let turn = livecpp::os::files::lock_of(&build).unwrap();
    turn.lock().unwrap();
    if !build.join("build.ninja").exists() {
        let mut configure = Command::new("cmake");
        configure
            .args(["-GNinja", "-DLIVECPP=ON", "-S"])
            .arg(Path::new(ROOT).join(source))
            .arg("-B")
            .arg(&build);
        succeed(configure.args(cmake_arguments).env("CXX", on_path(compiler)));
    }
    succeed(Command::new("cmake").arg("--build").arg(&build));
    build
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(180);
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_micros(300));
    }
}
