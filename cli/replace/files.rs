//! One source file of the host: the versions of it that the host has run, and how to compile the next.

use super::compile::{self, Compiled, Compiler};
use super::identity::Renaming;
use super::pieces::Contents;
use super::program::{Home, Program};
use super::texts::{self, Edition, Texts, input_for};
use super::warnings::{self, Warning};
use super::{Refused, coff, elf, flags, initialise, refuse};
use crate::binary::coff::file::is_object;
use crate::binary::image;
use crate::build::Cancel;
use crate::project::{Unit, is_modified_since};
use crate::reach::file_name;
use crate::toolchain::SystemFolders;
use anyhow::{Context, Result};
use memmap2::Mmap;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use tempfile::TempDir;

pub struct File {
    pub unit: Unit,
    /// Mapped at once, so that it outlasts a rebuild.
    linked: Option<(Mmap, SystemTime)>,
    pub history: History,
    /// The objects of its saves, and once it is loaded, the contents of the linked one and of those.
    pub saved: Vec<Vec<u8>>,
    pub versions: Vec<Contents>,
    /// None until it is loaded, and for a file that the linker left out.
    pub home: Option<Home>,
    pub is_edited: bool,
    warnings: warnings::Known,
    /// With the headers that it has read.
    waiting: Option<(String, HeadStart)>,
}

enum HeadStart {
    Waiting(Compiler),
    Precompiling(Compiler),
    Precompiled(TempDir, PathBuf),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct History {
    /// The host has the text that the file had then.
    pub as_of: Option<SystemTime>,
    /// Empty until the prompt replaces a function that its other code relied on.
    pub opaque_flags: Vec<String>,
    /// The functions that were replaced while a call of them was under way.
    pub outlived: Vec<String>,
    /// One for each version. Empty until `State::enrol`.
    pub renamings: Vec<Renaming>,
}

/// A new version, which the host does not have yet.
pub struct Version {
    pub object: Vec<u8>,
    pub contents: Contents,
    pub renaming: Renaming,
    /// None if it was not compiled again.
    pub messages: Option<String>,
}

impl File {
    pub fn new(unit: Unit) -> Self {
        let linked = image::map(&unit.object).ok().zip(modified(&unit.object));
        let history = History { as_of: linked.as_ref().map(|(_, time)| *time), ..History::default() };
        let (saved, versions) = Default::default();
        Self {
            unit,
            linked,
            history,
            saved,
            versions,
            home: None,
            is_edited: false,
            warnings: warnings::Known::default(),
            waiting: None,
        }
    }

    pub fn name(&self) -> String {
        file_name(&self.unit.source)
    }

    /// Whether its object defines the function for the whole program.
    pub fn defines(&self, symbol: &str) -> bool {
        let defines = if is_object(self.object()) { coff::defines } else { elf::defines };
        self.may_use(symbol) && defines(self.object(), symbol)
    }

    pub fn may_use(&self, symbol: &str) -> bool {
        memchr::memmem::find(self.object(), symbol.as_bytes()).is_some()
    }

    /// That of its latest version. Empty if it is gone.
    fn object(&self) -> &[u8] {
        self.saved
            .last()
            .map(|it| &it[..])
            .or(self.linked.as_ref().map(|(it, _)| &it[..]))
            .unwrap_or_default()
    }

    /// An input that is newer than the host's code.
    pub fn edited_input(&self) -> Option<&Path> {
        let as_of = self.history.as_of?;
        self.unit.inputs.iter().map(|it| &**it).find(|input| is_modified_since(input, as_of))
    }

    pub fn load(&mut self, program: &Program, is_clang: bool) -> Result<(), Refused> {
        if !self.versions.is_empty() {
            return Ok(());
        }
        if self.name().starts_with("cmake_pch") {
            refuse!("a header in it has changed, and the host's build has precompiled that");
        }
        flags::check(&self.unit.command, is_clang)?;
        let (linked, compiled_at) = self.locate(program)?;
        if compiled_at > program.0[self.home.map_or(0, |it| it.module)].linked_at {
            refuse!(
                "it was compiled again after the host was linked, so livecpp cannot tell what the host runs"
            );
        }
        let (versions, mut renamings) = (self.saved.iter().map(|it| read(it)), self.history.renamings.iter());
        let named = |it: Contents| match renamings.next() {
            Some(renaming) => it.renamed(renaming),
            None => it,
        };
        let versions: Vec<_> = [Ok(linked)].into_iter().chain(versions).collect::<Result<_>>()?;
        self.versions = versions.into_iter().map(named).collect();
        Ok(())
    }

    /// Finds its home. Returns the object that the build has, and when that was compiled.
    pub fn locate(&mut self, program: &Program) -> Result<(Contents, SystemTime), Refused> {
        let Some((object, compiled_at)) = &self.linked else {
            refuse!("its object, {}, is gone", self.unit.object.display());
        };
        let linked = read(object)?;
        self.home = program.home_of(&self.unit.source, &linked)?;
        Ok((linked, *compiled_at))
    }

    pub fn latest(&self) -> &Contents {
        &self.versions[self.versions.len() - 1]
    }

    pub fn as_it_is(&self) -> Version {
        let renaming = self.history.renamings.last().cloned().unwrap_or_default();
        Version { object: self.object().to_vec(), contents: self.latest().clone(), renaming, messages: None }
    }

    pub fn advance(&mut self, version: Version) {
        self.saved.push(version.object);
        self.versions.push(version.contents);
        self.history.renamings.push(version.renaming);
    }

    /// Those among the `messages` of a save that the file did not have before, as the compiler printed them.
    pub fn new_warnings(
        &mut self,
        messages: &str,
        texts: &Texts,
        saved: &Edition,
        workspace: &Path,
        cancel: &Cancel,
    ) -> Vec<String> {
        let unit = self.as_compiled();
        let text_in = |edition: &Edition, file: &Path| {
            texts.get(*edition.get(input_for(&unit, &unit.directory.join(file))?)?)
        };
        let now = warnings::parse(messages, |file| text_in(saved, file));
        // The host's build kept none, so the old source is compiled for them. After an edit of a header, an old line must do.
        let of_old_text = || {
            let was_there = |it: &&Warning| {
                text_in(&texts.running, it.file.as_ref()).is_none_or(|old| old.contains(&it.line))
            };
            let old =
                text_in(&texts.running, &unit.source).filter(|old| text_in(saved, &unit.source) != Some(old));
            let compiled =
                old.and_then(|old| Compiler::with_text(&unit, old, workspace).ok()?.finish(cancel).ok());
            match compiled.filter(|it| it.object.is_some()) {
                Some(compiled) => warnings::parse(&compiled.messages, |file| text_in(&texts.running, file)),
                None => now.iter().filter(was_there).cloned().collect(),
            }
        };
        self.warnings.pick_new(&now, of_old_text).into_iter().map(|it| it.printed).collect()
    }

    /// Has a compiler read the file's headers now, which is most of the work for a small file.
    pub fn warm(&mut self, workspace: &Path, is_clang: bool) {
        // With other spellings of the paths, each `__FILE__` would count as a change.
        if self.waiting.is_none() && self.unit.spelled.is_absolute() {
            let preamble = compile::preamble(&self.unit.source);
            let start = match is_clang {
                true => Compiler::waiting(&self.as_compiled(), &preamble, workspace).map(HeadStart::Waiting),
                false => Compiler::precompiling(&self.as_compiled(), &preamble, workspace)
                    .map(HeadStart::Precompiling),
            };
            self.waiting = start.ok().map(|start| (preamble, start));
        }
    }

    pub fn cool(&mut self) {
        self.waiting = None;
    }

    pub fn compile(&mut self, workspace: &Path, cancel: &Cancel) -> Result<Version, Refused> {
        let is_waiting = matches!(self.waiting, Some((_, HeadStart::Waiting(_))));
        let warm = self.compile_warm(workspace, cancel).ok().flatten();
        self.warnings.is_next_partial = is_waiting && warm.as_ref().is_some_and(|it| it.object.is_some());
        // Errors are the file's own only if they stay when its headers are read once.
        let compiled = match warm.filter(|it| it.object.is_some()) {
            Some(compiled) => compiled,
            None => Compiler::start(&self.as_compiled(), workspace)?.finish(cancel)?,
        };
        self.take(compiled)
    }

    fn compile_warm(&mut self, workspace: &Path, cancel: &Cancel) -> Result<Option<Compiled>> {
        let is_current = |(preamble, _): &(String, _)| compile::preamble(&self.unit.source) == *preamble;
        let Some((preamble, start)) = self.waiting.take().filter(is_current) else { return Ok(None) };
        let precompiled = match start {
            HeadStart::Waiting(compiler) => return compiler.finish(cancel).map(Some),
            HeadStart::Precompiling(compiler) => compiler.precompiled(cancel)?,
            HeadStart::Precompiled(folder, header) => Some((folder, header)),
        };
        let Some((folder, header)) = precompiled else { return Ok(None) };
        let mut unit = self.as_compiled();
        unit.command.extend(["-include".to_owned(), header.display().to_string()]);
        let own = folder.path().to_owned();
        self.waiting = Some((preamble, HeadStart::Precompiled(folder, header)));
        let mut compiled = Compiler::start(&unit, workspace)?.finish(cancel)?;
        compiled.inputs.retain(|file| !file.starts_with(&own));
        let is_users = |line: &&str| !line.contains(&*own.to_string_lossy());
        compiled.messages = compiled.messages.split_inclusive('\n').filter(is_users).collect();
        Ok(Some(compiled))
    }

    /// Its text and that of the project's headers, with every macro expanded.
    pub fn preprocess(&self, workspace: &Path, cancel: &Cancel) -> Result<initialise::Expanded, Refused> {
        let mut unit = self.as_compiled();
        unit.command.extend(["-E", "-w"].map(String::from));
        let Compiled { object, messages, .. } = Compiler::start(&unit, workspace)?.finish(cancel)?;
        Ok(initialise::Expanded::of(&texts::decode(&object.ok_or(Refused::Errors(messages))?), &unit))
    }

    /// With `epilogue` after its last line.
    pub fn compile_with(
        &mut self,
        epilogue: &str,
        workspace: &Path,
        is_clang: bool,
        cancel: &Cancel,
    ) -> Result<Version, Refused> {
        let compiled =
            Compiler::with_epilogue(&self.as_compiled(), epilogue, workspace, is_clang)?.finish(cancel)?;
        self.take(compiled)
    }

    fn take(&mut self, Compiled { object, messages, mut inputs }: Compiled) -> Result<Version, Refused> {
        // The host's code still depends on what it read before.
        inputs.extend_from_slice(&self.unit.inputs);
        self.unit.has_read(&inputs, &SystemFolders::of(&self.unit.command)?);
        let Some(object) = object else { return Err(Refused::Errors(messages)) };
        Ok(Version {
            contents: read(&object)?,
            object,
            renaming: Renaming::default(),
            messages: Some(messages),
        })
    }

    fn as_compiled(&self) -> Unit {
        let mut unit = self.unit.clone();
        unit.command.retain(|flag| !flags::is_our_specs(flag));
        unit.command.extend_from_slice(&self.history.opaque_flags);
        unit
    }
}

fn read(object: &[u8]) -> Result<Contents> {
    let contents = if is_object(object) { coff::read(object) } else { elf::read(object) };
    Ok(initialise::adopt(contents.context("cannot read a compiled file")?))
}

pub fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|it| it.modified()).ok()
}
