//! Describes a host that Make, Meson or Bazel built, from its compile_commands.json.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::dependencies::{self, Compile, is_modified_since, normalised};
use super::host_build::UnknownFlags;
use super::launchable::upwards;
use super::{HostBuild, PRELUDE_FILE, file_api};
use crate::build::embedded::RUNTIME_SOURCE;
use crate::build::find_ninja;
use crate::os::shell;

pub const DATABASE: &str = "compile_commands.json";

#[derive(Deserialize)]
pub struct Entry {
    pub directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

pub fn database_of(executable: &Path) -> Result<PathBuf> {
    let executable = fs_err::canonicalize(executable)?;
    let working_dir = std::env::current_dir()?;
    let folders = upwards(&executable).skip(1).chain(upwards(&working_dir));
    folders.map(|folder| folder.join(DATABASE)).find(|file| file.is_file()).with_context(|| {
        format!(
            "livecpp reads the flags of {} from {DATABASE}, and found none above it or the working folder; \
             write one (for Make: `bear -- make -B`)",
            executable.display()
        )
    })
}

pub fn describe(executable: &Path, linked_at: SystemTime) -> Result<HostBuild> {
    let database = database_of(executable)?;
    let entries: Vec<Entry> = file_api::read(&database)?;
    let is_runtime = |entry: &&Entry| entry.file.ends_with(RUNTIME_SOURCE);
    let runtime = entries.iter().find(is_runtime).with_context(|| {
        format!(
            "{} does not list {RUNTIME_SOURCE}, whose flags plugins get; write it again from a full build",
            database.display()
        )
    })?;
    let (compiler, flags, object) = runtime.split()?;
    let build_dir = runtime.directory.clone();
    check_flags(&database, &object, &build_dir, linked_at)?;

    let own = || entries.iter().filter(|entry| !is_runtime(entry));
    let source_folders =
        dependencies::distinct(own().filter_map(|it| Some(it.source().parent()?.to_owned())));
    let mut build = HostBuild { compiler, flags, build_dir, source_folders, ..HostBuild::default() };
    let objects = entries.iter().filter_map(|entry| Some(entry.split().ok()?.2.parent()?.to_owned()));
    let mut records = dependencies::records(&build.build_dir, "", &dependencies::distinct(objects))?;
    // Such a list leaves out the headers that -isystem finds.
    if ["-MMD", "-isystem"].iter().all(|option| build.flags.iter().any(|flag| flag.starts_with(option))) {
        records.clear();
    }
    let compiles = own().filter_map(|entry| {
        // A source that has not been compiled is another program's, unless the build keeps no objects.
        let (_, flags, _) =
            entry.split().ok().filter(|(_, _, its_object)| its_object.exists() || !object.exists())?;
        Some(Compile { source: entry.source(), flags, folder: &entry.directory })
    });
    dependencies::find_headers(&mut build, records, compiles.collect(), linked_at)?;
    Ok(build)
}

pub fn prelude_above(source_folders: &[PathBuf]) -> Vec<PathBuf> {
    let above = source_folders.iter().flat_map(|folder| upwards(folder));
    above.map(|folder| folder.join(PRELUDE_FILE)).find(|file| file.is_file()).into_iter().collect()
}

/// The database must describe the very compile of the runtime that is in the host, whose `object` this is.
fn check_flags(database: &Path, object: &Path, build_dir: &Path, linked_at: SystemTime) -> Result<()> {
    let refuse = |reason: String| Err(UnknownFlags(reason).into());
    if is_modified_since(object, linked_at) {
        return refuse(format!(
            "{} was compiled again since; use the host that the build has now",
            object.display()
        ));
    }
    if !build_dir.join("build.ninja").exists() {
        return match is_modified_since(object, fs_err::metadata(database)?.modified()?) {
            true => refuse(format!(
                "it was built after {} was written; write that again (for Make: `bear -- make -B`)",
                database.display()
            )),
            false => Ok(()),
        };
    }
    // ninja's generator keeps the database in step with the commands, and ninja knows which ones have run.
    let target = object.strip_prefix(build_dir).unwrap_or(object);
    let dry_run = duct::cmd!(find_ninja()?, "-n", "-d", "explain", target).dir(build_dir).stderr_to_stdout();
    match dry_run.unchecked().read()?.contains("command line changed") {
        true => refuse(format!("those of {} have changed since; build it again", build_dir.display())),
        false => Ok(()),
    }
}

impl Entry {
    pub fn source(&self) -> PathBuf {
        normalised(&self.directory.join(&self.file))
    }

    /// The source as the command names it.
    pub fn spelled(&self) -> PathBuf {
        let word = self.words().into_iter().flatten().find(|word| self.is_input(word));
        word.map_or_else(|| self.source(), PathBuf::from)
    }

    fn words(&self) -> Result<Vec<String>> {
        Ok(match &self.arguments {
            Some(words) => words.clone(),
            // CMake doubles a dollar sign, as Make and ninja need it.
            None => shell::words(&self.command.as_deref().unwrap_or_default().replace("\\$$", "\\$"))?,
        })
    }

    fn is_input(&self, word: &str) -> bool {
        normalised(&self.directory.join(word)) == self.source()
    }

    /// The compiler with any launcher, its flags, and the object that it writes.
    pub fn split(&self) -> Result<(Vec<String>, Vec<String>, PathBuf)> {
        let is_input = |word: &str| self.is_input(word);
        let mut words = self.words()?.into_iter().peekable();
        let compiler = std::iter::from_fn(|| words.next_if(|word| !word.starts_with('-') && !is_input(word)));
        let in_directory = |word: String| match word.contains('/') {
            true => self.directory.join(word).display().to_string(),
            false => word,
        };
        let compiler = compiler.map(in_directory).collect();

        let (mut flags, mut object) = (Vec::new(), self.directory.join("a.o"));
        while let Some(word) = words.next() {
            match word.as_str() {
                "-o" => object = self.directory.join(words.next().unwrap_or_default()),
                "-MF" | "-MT" | "-MQ" | "-MJ" | "-x" => drop(words.next()),
                "-c" => {}
                _ if is_input(&word) => {}
                _ => flags.push(word),
            }
        }
        Ok((compiler, flags, object))
    }
}
