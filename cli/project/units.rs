//! Each source file of a host: the command that compiled it, its object, and what it read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

use super::compile_commands::{self, DATABASE, Entry};
use super::dependencies::{self, Compile, distinct, normalised};
use super::{Description, HostBuild, cmake_host, file_api};
use crate::build::embedded::RUNTIME_SOURCE;
use crate::toolchain::{SystemFolders, Toolchain};

#[derive(Clone)]
pub struct Unit {
    pub source: PathBuf,
    /// As the command names it, which `__FILE__` shows.
    pub spelled: PathBuf,
    /// Where the command runs.
    pub directory: PathBuf,
    /// The compiler and its flags, with no input or output.
    pub command: Vec<String>,
    pub object: PathBuf,
    /// The source and its headers, other than the system's.
    pub inputs: Vec<PathBuf>,
}

/// `image` opens the executable that was started from `path`. Empty if its build lists no commands.
pub fn units(image: &Path, path: &Path) -> Result<Vec<Unit>> {
    let description = Description::of(image)?;
    let (build_dir, config) = (Path::new(description.value("build_dir")), description.value("config"));
    let is_cmake = !build_dir.as_os_str().is_empty();
    let database = if is_cmake { build_dir.join(DATABASE) } else { compile_commands::database_of(path)? };
    let entries: Vec<Entry> = if database.exists() { file_api::read(&database)? } else { Vec::new() };
    let mut units = Vec::new();
    for entry in entries.iter().filter(|it| !it.source().ends_with(RUNTIME_SOURCE)) {
        let (compiler, mut flags, object) = entry.split()?;
        flags.retain(|flag| !["-MD", "-MMD", "-MP"].contains(&&**flag));
        let (source, directory, object) = (entry.source(), entry.directory.clone(), normalised(&object));
        units.push(Unit {
            inputs: vec![source.clone()],
            source,
            spelled: entry.spelled(),
            directory,
            command: [compiler, flags].concat(),
            object,
        });
    }
    let Some(first) = units.first() else { return Ok(units) };
    let build_dir = if is_cmake { build_dir.to_owned() } else { first.directory.clone() };
    let mut folders = distinct(units.iter().filter_map(|unit| Some(unit.object.parent()?.to_owned())));
    if is_cmake {
        // A generator with several configurations gives each a folder.
        let of_config =
            |folder: PathBuf| Some(folder.join(config)).filter(|it| it.is_dir()).unwrap_or(folder);
        let targets = cmake_host::targets(&description)?.1;
        folders = cmake_host::object_folders(&description, &targets)
            .into_iter()
            .map(of_config)
            .map(|it| normalised(&it))
            .collect();
        units.retain(|unit| folders.iter().any(|folder| unit.object.starts_with(folder)));
    }
    let records: HashMap<_, _> = dependencies::records(&build_dir, config, &folders)?.into_iter().collect();
    // Those of one host seldom differ, and a folder that is taken for the project's costs only time.
    let system = units.first().map(|unit| SystemFolders::of(&unit.command)).transpose()?.unwrap_or_default();
    let record_of = |unit: &Unit| {
        let names =
            [unit.object.clone(), unit.object.with_added_extension("d"), unit.object.with_extension("d")];
        names.iter().find_map(|name| records.get(name))
    };
    let is_needed = units.iter().any(|unit| record_of(unit).is_none());
    let toolchain = is_needed.then(|| Toolchain::as_built(&HostBuild::of(image)?)).transpose()?;
    units.par_iter_mut().for_each(|unit| {
        let ask = || {
            let flags = unit.command.iter().skip_while(|word| !word.starts_with('-')).cloned().collect();
            Compile { source: unit.source.clone(), flags, folder: &unit.directory }
                .files_read(toolchain.as_ref()?)
        };
        let files = record_of(unit).cloned().or_else(ask);
        unit.has_read(&files.unwrap_or_default(), &system);
    });
    Ok(units)
}

impl Unit {
    /// `files` are as the compiler lists them.
    pub fn has_read(&mut self, files: &[PathBuf], system: &SystemFolders) {
        let files = files.iter().map(|file| normalised(&self.directory.join(file)));
        self.inputs = distinct([self.source.clone()].into_iter().chain(files.filter(|it| !system.hold(it))));
    }
}
