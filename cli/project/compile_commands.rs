//! Describes a host that Make, Meson or Bazel built, from its compile_commands.json.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::dependencies::{self, normalised};
use super::launchable::upwards;
use super::{HostBuild, PRELUDE_FILE, file_api};
use crate::build::embedded::RUNTIME_SOURCE;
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

pub fn describe(executable: &Path) -> Result<HostBuild> {
    let database = database_of(executable)?;
    let entries: Vec<Entry> = file_api::read(&database)?;
    let is_runtime = |entry: &&Entry| entry.file.ends_with(RUNTIME_SOURCE);
    let runtime = entries.iter().find(is_runtime).with_context(|| {
        format!(
            "{} does not list {RUNTIME_SOURCE}, whose flags plugins get; write it again from a full build",
            database.display()
        )
    })?;
    let (compiler, flags, _) = runtime.split()?;

    let own = entries.iter().filter(|entry| !is_runtime(entry));
    let source_folders = dependencies::distinct(own.filter_map(|it| Some(it.source().parent()?.to_owned())));
    let above = source_folders.iter().flat_map(|folder| upwards(folder));
    let prelude = above.map(|folder| folder.join(PRELUDE_FILE)).find(|file| file.is_file());
    let objects = entries.iter().filter_map(|entry| Some(entry.split().ok()?.2.parent()?.to_owned()));
    let build_dir = runtime.directory.clone();
    let headers = dependencies::of_folders(&build_dir, "", &dependencies::distinct(objects))?;
    let prelude = prelude.into_iter().collect();
    Ok(HostBuild { compiler, flags, build_dir, prelude, source_folders, headers, ..HostBuild::default() })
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
