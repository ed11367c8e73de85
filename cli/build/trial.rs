//! Tries whether headers are fit to be part of every plugin.

use std::path::{Path, PathBuf};

use anyhow::Result;
use goblin::elf::{Elf, sym};

use super::cache::Cache;
use super::embedded::Embedded;
use super::step::Step;
use super::{Cancel, Workspace, pch};
use crate::toolchain::{Severity, Toolchain, parse_diagnostics};

pub struct Trial {
    command: Vec<String>,
    /// What a plugin sees before the headers on trial.
    start: String,
    workspace: Workspace,
}

impl Trial {
    pub fn new(toolchain: Toolchain, prelude: &[PathBuf]) -> Result<Trial> {
        let workspace = Workspace::create()?;
        let mut command = toolchain.compile_command();
        command.extend(Embedded::unpack(&Cache::open()?, &workspace)?.include_flags());
        command.extend(["-w", "-Wfatal-errors", "-c", "trial.cpp", "-o", "trial.o"].map(String::from));
        Ok(Trial { command, start: pch::header_text(&toolchain, prelude, Path::to_owned)?, workspace })
    }

    /// Why a plugin cannot start with `text`, in one line.
    pub fn objection(&self, text: &str) -> Result<Option<String>> {
        let write = |folder: &Path| fs_err::write(folder.join("trial.cpp"), self.start.clone() + text);
        let mut step = Step::start("trial", self.workspace.path(), &self.command, write)?;
        if !step.finish(&[], &Cancel::default(), || ())? {
            let errors = parse_diagnostics(&step.messages()?, true);
            let first = errors.iter().find(|error| error.severity == Severity::Error);
            return Ok(first.and_then(|error| error.message.lines().next()).map(String::from));
        }
        // Each plugin would define it again, and run its initialiser on the host's object.
        let bytes = fs_err::read(step.file("trial.o"))?;
        let object = Elf::parse(&bytes)?;
        let is_definition = |symbol: &sym::Sym| symbol.st_bind() == sym::STB_GLOBAL && symbol.st_shndx != 0;
        let defined = object.syms.iter().find(is_definition).and_then(|it| object.strtab.get_at(it.st_name));
        let readable = |name: &str| cpp_demangle::Symbol::new(name).ok().and_then(|it| it.demangle().ok());
        Ok(defined
            .map(|name| format!("it defines {}, which is not inline", readable(name).unwrap_or(name.into()))))
    }
}
