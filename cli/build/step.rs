//! One command, run by ninja in a folder of its own. Dropping the step ends it and removes the folder.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use super::inputs::Moment;
use super::process::{self, Cancel, tool};
use super::progress::explain;
use super::{Inputs, depfile};
use crate::os::group::{Group, OWN_FOLDER, command_line};

/// The flags that make a compiler list what it read, for [`Step::inputs`].
pub const LIST_INPUTS: [&str; 3] = ["-MD", "-MF", DEPFILE];

const DEPFILE: &str = "inputs.d";
const MESSAGES: &str = "messages.txt";

pub struct Step {
    name: &'static str,
    // Before `folder`, so that the processes end before their files go.
    group: Group,
    folder: TempDir,
    started: Moment,
}

impl Step {
    /// Starts `command` in a new folder under `parent`, once `prepare` has put its files there.
    pub fn start(
        name: &'static str,
        parent: &Path,
        command: &[String],
        prepare: impl FnOnce(&Path) -> std::io::Result<()>,
    ) -> Result<Step> {
        let folder = tempfile::Builder::new().prefix(name).tempdir_in(parent)?;
        let started = Moment::of_last_change(folder.path())?;
        prepare(folder.path())?;
        explain(format_args!("{name}: {}", shell_words::join(command)));
        fs_err::write(folder.path().join("build.ninja"), ninja_file(name, &command_line(command))?)?;

        let mut ninja = tool(find_ninja()?);
        ninja.current_dir(folder.path()).env("TMPDIR", folder.path()).env_remove("MAKEFLAGS");
        ninja.stderr(File::create(folder.path().join(MESSAGES))?);
        let group = Group::spawn(&mut ninja).context("cannot start ninja")?;
        Ok(Step { name, group, folder, started })
    }

    /// Sends `input` to the command, runs `meanwhile`, then waits. Returns whether it succeeded.
    pub fn finish(&mut self, input: &[u8], cancel: &Cancel, meanwhile: impl FnOnce()) -> Result<bool> {
        let start = Instant::now();
        let succeeded = process::finish(&mut self.group, input, cancel, meanwhile)?;
        explain(format_args!("{} took {:.1?}", self.name, start.elapsed()));
        Ok(succeeded)
    }

    /// Waits for a command that needs no input. Its failure is an error that starts with `failure`.
    pub fn succeed(&mut self, cancel: &Cancel, failure: &str) -> Result<()> {
        if !self.finish(&[], cancel, || ())? {
            bail!("{failure}\n{}", self.messages()?.trim_end());
        }
        Ok(())
    }

    /// What the command wrote to stderr.
    pub fn messages(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&fs_err::read(self.file(MESSAGES))?).into_owned())
    }

    /// The headers that the compiler read and `is_wanted` accepts, if it got as far as listing them.
    pub fn inputs(&self, search_dirs: &[PathBuf], is_wanted: impl Fn(&Path) -> bool) -> Option<Inputs> {
        let rule = std::fs::read(self.file(DEPFILE)).ok()?;
        let mut headers = depfile::parse(&String::from_utf8_lossy(&rule));
        // The step's own files are no inputs.
        headers.retain(|header| header.is_absolute() && !header.starts_with(OWN_FOLDER) && is_wanted(header));
        Some(Inputs::read_since(self.started, &headers, search_dirs))
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

/// In the console pool the command inherits ninja's stdin, stderr and process group.
fn ninja_file(name: &str, command: &str) -> Result<String> {
    ensure!(!command.contains(['\n', '\r']), "ninja cannot pass a line break in a flag or path: {command}");
    let command = command.replace('$', "$$");
    Ok(format!("rule run\n  command = {command}\n  pool = console\nbuild {name}: run\n"))
}

pub fn find_ninja() -> Result<PathBuf> {
    let found = ["ninja", "ninja-build"].into_iter().find_map(|name| which::which(name).ok());
    found.context("ninja was not found on PATH; install it (Debian, Ubuntu: `sudo apt install ninja-build`)")
}
