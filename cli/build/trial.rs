//! Tries whether headers are fit to be part of every plugin.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::embedded::Embedded;
use super::prelude::header_text;
use super::step::Step;
use super::{Cancel, Workspace};
use crate::binary::{Object, names};
use crate::toolchain::{Severity, Toolchain, parse_diagnostics};

pub struct Trial {
    toolchain: Toolchain,
    command: Vec<String>,
    /// What a plugin sees before the headers on trial.
    start: String,
    workspace: Workspace,
}

pub struct Objection {
    /// One line.
    pub reason: String,
    /// The part to blame, if the compiler tells.
    pub part: Option<usize>,
}

const PART: &str = "part ";

impl Trial {
    pub fn new(toolchain: Toolchain, prelude: &[PathBuf]) -> Result<Trial> {
        let workspace = Workspace::create()?;
        let mut command = toolchain.compile_command();
        command.extend(Embedded::in_cache()?.include_flags());
        command.extend(["-w", "-Wfatal-errors", "-c", "trial.cpp", "-o", "trial.o"].map(String::from));
        let start = header_text(&toolchain, prelude, Path::to_owned)?;
        Ok(Trial { toolchain, command, start, workspace })
    }

    /// Why a plugin cannot start with these parts of a source.
    pub fn objection(&self, parts: &[String]) -> Result<Option<Objection>> {
        let numbered =
            parts.iter().enumerate().map(|(index, part)| format!("#line 1 \"{PART}{index}\"\n{part}"));
        let source = self.start.clone() + &String::from_iter(numbered);
        let write = |folder: &Path| fs_err::write(folder.join("trial.cpp"), source);
        let mut step = Step::compile(&self.toolchain, "trial", self.workspace.path(), &self.command, write)?;
        if !step.finish(&[], &Cancel::default(), || ())? {
            let errors = parse_diagnostics(&step.messages()?, true);
            return Ok(errors.into_iter().find(|error| error.severity == Severity::Error).map(|error| {
                let places = error.location.iter().chain(error.notes.iter().flat_map(|note| &note.location));
                let part = places.filter_map(|place| place.file.strip_prefix(PART)?.parse().ok()).max();
                Objection { reason: error.message.lines().next().unwrap_or_default().to_owned(), part }
            }));
        }
        // Each plugin would define it again, and run its initialiser on the host's object.
        let object = Object::parse(fs_err::read(step.file("trial.o"))?)?;
        let defined = object.symbols.iter().find(|it| it.is_defined_once()).map(|it| &*it.name);
        Ok(defined.map(|name| {
            let name = names::demangle(name).unwrap_or(name.to_owned());
            Objection { reason: format!("it defines {name}, which is not inline"), part: None }
        }))
    }
}
