//! Runs CMake on one build directory, with a progress bar, and shows its own words when it fails.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use duct::Expression;

use super::file_api::Codemodel;
use super::user_build::UserBuild;
use crate::build::progress::{explain, progress_bar, with_spinner};
use crate::toolchain::build_environment;

const COMPILER: &str = "CMAKE_CXX_COMPILER";

/// Holds the directory's lock, so that two prompts that start together take turns.
pub struct Cmake {
    pub build_dir: PathBuf,
    program: PathBuf,
    _turn: File,
}

impl Cmake {
    /// `preferred` is the CMake that configured `build_dir`.
    pub fn lock(build_dir: &Path, preferred: Option<&str>) -> Result<Cmake> {
        let program = find_cmake(preferred)?;
        let turn = crate::os::files::lock_of(build_dir)?;
        with_spinner("Waiting for another livecpp to finish this build", || turn.lock())?;
        Ok(Cmake { build_dir: build_dir.to_owned(), program, _turn: turn })
    }

    /// Configures again first, if CMake has not described this build yet.
    pub fn codemodel(&self, config: Option<&str>) -> Result<Codemodel> {
        if !Codemodel::is_answered(&self.build_dir) {
            self.configure(&self.build_dir, &[self.build_dir.display().to_string()])?;
        }
        Codemodel::read(&self.build_dir, config)
    }

    /// Relative paths in `arguments` start at `folder`.
    pub fn configure(&self, folder: &Path, arguments: &[String]) -> Result<()> {
        Codemodel::ask(&self.build_dir)?;
        // A default only: a preset or -G may choose another.
        let command = self.command(arguments)?.dir(folder).env("CMAKE_GENERATOR", "Ninja");
        let command = command.stdout_null().stderr_capture();
        let output = with_spinner("Configuring with CMake", || command.run())?;
        ensure!(
            output.status.success(),
            "CMake cannot configure {}\n\n{}\n\nIf the project needs options, give each with \
             --cmake-arg=-DNAME=VALUE, or choose a --preset or a configured --build-dir.",
            folder.display(),
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(())
    }

    pub fn build(&self, target: &str, config: &str) -> Result<()> {
        let mut arguments = vec!["--build".to_owned(), self.build_dir.display().to_string()];
        arguments.extend(["--target", target, "--parallel", &jobs()].map(String::from));
        if !config.is_empty() {
            arguments.extend(["--config", config].map(String::from));
        }
        let command = self.command(&arguments)?.env("NINJA_STATUS", "[%p] ").env_remove("CLICOLOR_FORCE");
        let reader = command.stderr_to_stdout().reader()?;
        let bar = progress_bar(format!("Building {target}"));
        let mut messages = String::new();
        for line in BufReader::new(&reader).split(b'\n') {
            let line = String::from_utf8_lossy(&line?).into_owned();
            if let Some(percent) = percent_done(&line) {
                bar.set_position(percent);
            } else if line.starts_with("livecpp: ") {
                bar.suspend(|| eprintln!("{line}"));
            } else {
                messages += &(line + "\n");
            }
        }
        let succeeded = reader.try_wait()?.is_some_and(|output| output.status.success());
        ensure!(
            succeeded,
            "`{target}` does not build in {}\n\n{}",
            self.build_dir.display(),
            messages.trim()
        );
        Ok(())
    }

    fn command(&self, arguments: &[String]) -> Result<Expression> {
        explain(format_args!("cmake {}", shell_words::join(arguments)));
        let given = arguments.iter().rev().filter_map(|word| word.strip_prefix("-D")?.split_once('='));
        let mut given = given.filter(|(name, _)| name.split(':').next() == Some(COMPILER));
        let cache = UserBuild::read(&self.build_dir);
        let compiler =
            given.next().map(|(_, value)| value).or(cache.as_ref().and_then(|it| it.value(COMPILER)));
        let command = duct::cmd(&self.program, arguments).stdin_null().unchecked();
        Ok(build_environment(compiler)?
            .iter()
            .fold(command, |command, (name, value)| command.env(name, value)))
    }
}

pub fn find_cmake(preferred: Option<&str>) -> Result<PathBuf> {
    let found = preferred.into_iter().chain(["cmake"]).find_map(|name| which::which(name).ok());
    found.context("cmake was not found on PATH; install it (Debian, Ubuntu: `sudo apt install cmake`)")
}

/// Make starts every job at once unless it is given a number.
fn jobs() -> String {
    let chosen = std::env::var("CMAKE_BUILD_PARALLEL_LEVEL").ok().filter(|jobs| !jobs.is_empty());
    chosen.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from).to_string())
}

/// From `[ 42%] Building ...`.
fn percent_done(line: &str) -> Option<u64> {
    line.strip_prefix('[')?.split_once("%]")?.0.trim().parse().ok()
}
