//! The source files of one module, each with its private symbols and what the debug information says of them.

use super::dwarf::{DebugInfo, Entry, UnitIndex};
use crate::binary::{Module, image, names};
use anyhow::Result;
use goblin::elf::{Elf, sym};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

pub struct SourceFiles {
    pub module_name: String,
    pub base: u64,
    pub is_stripped: bool,
    /// False after `strip -g`. All its symbols are then those of one file, which has the name of the module.
    pub names_files: bool,
    pub linked_at: SystemTime,
    pub files: Vec<SourceFile>,
    pub debug_info: DebugInfo,
}

#[derive(Default)]
pub struct SourceFile {
    /// Without its folder: the symbol table has no more.
    pub name: String,
    /// Tells it from every other file of the host, in this prompt and the next.
    pub tag: String,
    pub symbols: Vec<Local>,
    pub unit: Option<UnitIndex>,
    /// Made at the first look-up by name, since each line may ask about many.
    pub(super) index: OnceLock<Index>,
}

/// Positions among a file's symbols and entries.
pub(super) struct Index {
    symbols: HashMap<String, Vec<usize>>,
    entries: HashMap<Arc<str>, Vec<usize>>,
}

pub struct Local {
    pub name: String,
    pub value: u64,
    pub size: u64,
    pub kind: u8,
}

impl SourceFiles {
    pub fn read(module: &Module, file: &Path) -> Result<Self> {
        let bytes = image::map(file)?;
        let elf = Elf::parse(&bytes)?;
        let (files, sections) =
            (local_symbols(&elf, module.name()), crate::binary::DebugSections::of(&bytes)?);
        Ok(Self::of(module, files, DebugInfo { bytes, sections }))
    }

    /// The first of `files` holds the symbols that belong to none.
    pub fn of(module: &Module, mut files: Vec<SourceFile>, debug_info: DebugInfo) -> Self {
        let names_files = files.len() > 1;
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, file) in files.iter().enumerate() {
            by_name.entry(file.name.clone()).or_default().push(index);
        }
        for unit in debug_info.index() {
            let name = file_name(&unit.path);
            let namesakes = by_name.get(&name).map_or(&[][..], Vec::as_slice);
            let is_it = |index: &usize| {
                let holds = |symbol: &Local| unit.entries.iter().any(|it| it.address == Some(symbol.value));
                files[*index].unit.is_none()
                    && (namesakes.len() == 1 || files[*index].symbols.iter().any(holds))
            };
            match namesakes.iter().copied().find(is_it) {
                Some(index) => files[index].unit = Some(unit),
                None => files.push(SourceFile { name, unit: Some(unit), ..SourceFile::default() }),
            }
        }
        files.retain(|file| !file.name.is_empty());
        for (index, file) in files.iter_mut().enumerate() {
            file.tag = tag(&format!("{} {} {index}", module.path.display(), file.name));
        }
        let (base, is_stripped, linked_at) = (module.base, module.is_stripped, module.linked_at);
        Self { module_name: module.name(), base, is_stripped, names_files, linked_at, files, debug_info }
    }
}

impl SourceFile {
    pub fn entries(&self) -> &[Entry] {
        self.unit.as_ref().map_or(&[], |unit| &unit.entries)
    }

    pub fn entries_named(&self, name: &str) -> impl Iterator<Item = &Entry> {
        self.index().entries.get(name).into_iter().flatten().map(|&at| &self.entries()[at])
    }

    /// The symbols that have this [`symbol_key`].
    pub fn symbols_like(&self, key: &str) -> impl Iterator<Item = &Local> {
        self.index().symbols.get(key).into_iter().flatten().map(|&at| &self.symbols[at])
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index { symbols: HashMap::new(), entries: HashMap::new() };
            for (at, symbol) in self.symbols.iter().enumerate() {
                index.symbols.entry(symbol_key(&symbol.name)).or_default().push(at);
            }
            for (at, entry) in self.entries().iter().enumerate() {
                index.entries.entry(entry.name.clone()).or_default().push(at);
            }
            index
        })
    }

    pub fn path(&self) -> PathBuf {
        self.unit.as_ref().map_or_else(|| self.name.clone().into(), |unit| unit.path.clone())
    }
}

/// The same for each file's copy of a static, and for the parts that an optimiser has made of it.
pub fn symbol_key(symbol: &str) -> String {
    let whole = symbol.split('.').next().unwrap_or_default();
    // Microsoft's ABI gives the unnamed namespace of each file another name.
    whole.contains("?A0x").then(|| names::demangle(whole)).flatten().unwrap_or_else(|| whole.to_owned())
}

pub fn tag(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..10].to_owned()
}

pub fn file_name(path: impl AsRef<Path>) -> String {
    path.as_ref().file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Each file's symbols follow one that names the file.
fn local_symbols(elf: &Elf, module_name: String) -> Vec<SourceFile> {
    let mut files = vec![SourceFile { name: module_name, ..SourceFile::default() }];
    for symbol in elf.syms.iter().filter(|symbol| symbol.st_bind() == sym::STB_LOCAL) {
        let (name, kind) = (elf.strtab.get_at(symbol.st_name).unwrap_or_default(), symbol.st_type());
        match (kind, files.last_mut()) {
            (sym::STT_FILE, _) => files.push(SourceFile { name: file_name(name), ..SourceFile::default() }),
            (sym::STT_FUNC | sym::STT_OBJECT | sym::STT_TLS, Some(file))
                if symbol.st_visibility() == sym::STV_DEFAULT =>
            {
                file.symbols.push(Local {
                    name: name.to_owned(),
                    value: symbol.st_value,
                    size: symbol.st_size,
                    kind,
                });
            }
            _ => {}
        }
    }
    files
}
