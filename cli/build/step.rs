//! One command, as a rule run by ninja, in a folder of its own. Dropping the step ends it and removes the folder.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use super::inputs::Moment;
use super::process::{self, Cancel, tool};
use super::progress::explain;
use super::{Inputs, depfile};
use crate::os::group::{Group, OWN_FOLDER, command_line};
use crate::toolchain::{Environment, Toolchain, included};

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
    include_note: Option<String>,
    system_dirs: Vec<PathBuf>,
}

impl Step {
    /// Starts `command` in a new folder under `parent`, once `prepare` has put its files there.
    pub fn start(
        name: &'static str,
        parent: &Path,
        command: &[String],
        prepare: impl FnOnce(&Path) -> std::io::Result<()>,
    ) -> Result<Step> {
        Self::start_in(&Environment::new(), name, parent, command, prepare)
    }

    /// The same without ninja, for a command that ends in the time that ninja takes to start. Its stdout is lost.
    pub fn start_alone(
        name: &'static str,
        parent: &Path,
        command: &[String],
        prepare: impl FnOnce(&Path) -> std::io::Result<()>,
    ) -> Result<Step> {
        Self::spawn(name, parent, command, |folder| {
            prepare(folder)?;
            let mut alone = tool(&command[0]);
            alone.args(&command[1..]);
            Ok(alone)
        })
    }

    /// The same for one of the toolchain's commands, with flags of g++ added.
    pub fn compile(
        toolchain: &Toolchain,
        name: &'static str,
        parent: &Path,
        command: &[String],
        prepare: impl FnOnce(&Path) -> std::io::Result<()>,
    ) -> Result<Step> {
        Self::start_for(toolchain, name, parent, &toolchain.spelled(command), prepare)
    }

    /// The same for a command that is in the spelling of the toolchain's compiler or linker.
    pub fn start_for(
        toolchain: &Toolchain,
        name: &'static str,
        parent: &Path,
        command: &[String],
        prepare: impl FnOnce(&Path) -> std::io::Result<()>,
    ) -> Result<Step> {
        let step = Self::start_in(toolchain.environment(), name, parent, command, prepare)?;
        let include_note = toolchain.include_note().map(String::from);
        Ok(Step { include_note, system_dirs: toolchain.system_dirs(), ..step })
    }

    fn start_in(
        environment: &Environment,
        name: &'static str,
        parent: &Path,
        command: &[String],
        prepare: impl FnOnce(&Path) -> std::io::Result<()>,
    ) -> Result<Step> {
        Self::spawn(name, parent, command, |folder| {
            prepare(folder)?;
            fs_err::write(folder.join("build.ninja"), ninja_file(name, &command_line(command))?)?;
            let mut ninja = tool(find_ninja()?);
            ninja.env_remove("MAKEFLAGS").envs(environment.clone());
            Ok(ninja)
        })
    }

    /// `prepare` fills the folder, and gives the process that runs `command`.
    fn spawn(
        name: &'static str,
        parent: &Path,
        command: &[String],
        prepare: impl FnOnce(&Path) -> Result<Command>,
    ) -> Result<Step> {
        let folder = tempfile::Builder::new().prefix(name).tempdir_in(parent)?;
        let started = Moment::of_last_change(folder.path())?;
        let mut process = prepare(folder.path())?;
        explain(format_args!("{name}: {}", shell_words::join(command)));
        process.current_dir(folder.path()).env("TMPDIR", folder.path());
        process.stderr(File::create(folder.path().join(MESSAGES))?);
        let group = Group::spawn(&mut process)
            .with_context(|| format!("cannot start {}", process.get_program().display()))?;
        Ok(Step { name, group, folder, started, include_note: None, system_dirs: Vec::new() })
    }

    /// Sends `input` to the command, runs `meanwhile`, then waits. Returns whether it succeeded.
    pub fn finish(&mut self, input: &[u8], cancel: &Cancel, meanwhile: impl FnOnce()) -> Result<bool> {
        self.finish_at(None, input, cancel, meanwhile)
    }

    /// The same, but it stops waiting at a `last_file`: one that appears whole, and only after all else went well.
    pub fn finish_at(
        &mut self,
        last_file: Option<&str>,
        input: &[u8],
        cancel: &Cancel,
        meanwhile: impl FnOnce(),
    ) -> Result<bool> {
        let last_file = last_file.map(|name| self.file(name));
        let start = Instant::now();
        let succeeded = process::finish_at(&mut self.group, input, last_file.as_deref(), cancel, meanwhile)?;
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

    /// What the command printed, less any list of what it read.
    pub fn messages(&self) -> Result<String> {
        let printed = self.printed()?;
        let Some(note) = &self.include_note else { return Ok(printed) };
        Ok(printed.split_inclusive('\n').filter(|line| !line.starts_with(note)).collect())
    }

    fn printed(&self) -> Result<String> {
        // Only Microsoft's tools speak on stdout.
        let stdout = if self.include_note.is_some() { self.group.stdout()? } else { Vec::new() };
        Ok(String::from_utf8_lossy(&[fs_err::read(self.file(MESSAGES))?, stdout].concat()).into_owned())
    }

    /// The headers that the compiler read and `is_wanted` accepts, if it got as far as listing them.
    pub fn inputs(&self, search_dirs: &[PathBuf], is_wanted: impl Fn(&Path) -> bool) -> Option<Inputs> {
        let mut headers = match &self.include_note {
            Some(note) => included(&self.printed().ok()?, note),
            None => depfile::parse(&String::from_utf8_lossy(&std::fs::read(self.file(DEPFILE)).ok()?)),
        };
        let is_own = |header: &Path| header.starts_with(OWN_FOLDER) || header.starts_with(self.folder.path());
        headers.retain(|header| header.is_absolute() && !is_own(header) && is_wanted(header));
        // MSVC prints in the console's code page, so a name may not have come through.
        if self.include_note.is_some() && !headers.iter().all(|header| header.exists()) {
            return None;
        }
        Some(Inputs::read_since(self.started, &headers, search_dirs, &self.system_dirs))
    }

    /// What `find` gives, unless the `last` step listed the very same files and they have not changed.
    pub fn inputs_as(&self, last: &LastInputs, find: impl FnOnce() -> Option<Inputs>) -> Option<Inputs> {
        let Ok(list) = std::fs::read(self.file(DEPFILE)) else { return find() };
        let mut last = last.0.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|(its_list, it)| *its_list != list || !it.predate(self.started) || !it.unchanged());
        if last.is_none() {
            *last = find().map(|inputs| (list, inputs));
        }
        last.as_ref().map(|(_, inputs)| inputs.clone())
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

/// A compiler's list of what it read, and the inputs in it. Working those out takes a fifth of a short line's time.
#[derive(Default)]
pub struct LastInputs(Mutex<Option<(Vec<u8>, Inputs)>>);

/// Finished steps, kept so that their folders are removed when nobody waits for it.
#[derive(Default)]
pub struct Spent(Mutex<Vec<Step>>);

impl Spent {
    pub fn push(&self, step: Step) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(step);
    }

    pub fn clear(&self) {
        let steps = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        drop(steps);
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
