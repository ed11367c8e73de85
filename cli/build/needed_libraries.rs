//! Tells which of the compiler's libraries an ELF object must be linked with.
//!
//! Reading the symbols of the C and C++ libraries is four fifths of a link, and the loader finds nearly all
//! of them unaided. The linker is needed to choose among a symbol's versions, to copy code out of an archive,
//! and to ask for a library that the host may not have loaded.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::Result;
use goblin::elf::Elf;
use object::{Object, ObjectSymbol};
use serde::{Deserialize, Serialize};

use super::cache::{Cache, Key};
use super::step::Step;
use super::{Cancel, Inputs, Workspace, depfile};
use crate::binary::elf_link::Version;
use crate::toolchain::Linker;

/// The support plugin, which is linked with every library, brings these into the host.
const ALWAYS_LOADED: &[&str] = &["libc", "libm", "libstdc++", "libc++", "libc++abi", "libgcc_s"];
const DEPFILE: &str = "libraries.d";

#[derive(Default, Serialize, Deserialize)]
pub struct NeededLibraries {
    /// Each shared library, in the linker's order, with the symbols that call for it.
    shared: Vec<(PathBuf, BTreeSet<String>)>,
    archived: BTreeSet<String>,
    /// The version that the linker would choose, for each symbol that needs a library for nothing else.
    versions: BTreeMap<String, Version>,
    inputs: Inputs,
}

impl NeededLibraries {
    pub fn of(linker: &Linker, cache: &Cache, workspace: &Workspace) -> Result<NeededLibraries> {
        let survey = || Self::survey(&files_read_by(linker, workspace)?);
        cache.remember(&Key::of("needed-libraries", linker), |it: &Self| it.inputs.unchanged(), survey)
    }

    /// None if it takes them all: a member of an archive may need any other.
    pub fn by(&self, imports: &[&str]) -> Option<Vec<&PathBuf>> {
        // Assembly can ask for one version by name.
        if imports.iter().any(|name| self.archived.contains(*name) || name.contains('@')) {
            return None;
        }
        let is_needed = |symbols: &BTreeSet<String>| imports.iter().any(|name| symbols.contains(*name));
        Some(self.shared.iter().filter(|(_, symbols)| is_needed(symbols)).map(|(file, _)| file).collect())
    }

    /// Whether [`NeededLibraries::version_of`] tells all that a linker would learn from the libraries.
    pub fn are_only_for_versions(&self, imports: &[&str]) -> bool {
        let others = Vec::from_iter(imports.iter().copied().filter(|it| !self.versions.contains_key(*it)));
        self.by(&others).is_some_and(|libraries| libraries.is_empty())
    }

    pub fn version_of(&self, symbol: &[u8]) -> Option<&Version> {
        self.versions.get(str::from_utf8(symbol).ok()?)
    }

    fn survey(files: &[PathBuf]) -> Result<NeededLibraries> {
        let mut found = Self { inputs: Inputs::as_of_now(files.iter().cloned()), ..Self::default() };
        for file in files {
            let bytes = fs_err::read(file)?;
            if bytes.starts_with(b"!<") {
                let archive = goblin::archive::Archive::parse(&bytes)?;
                let symbols = archive.summarize().into_iter().flat_map(|(_, _, symbols)| symbols);
                found.archived.extend(symbols.map(String::from));
            } else if let Some(library) = Elf::parse(&bytes).ok().filter(|elf| elf.dynamic.is_some()) {
                let needing = symbols_that_need(&library);
                let is_first =
                    |name: &String| found.shared.iter().all(|(_, earlier)| !earlier.contains(name));
                let versions = default_versions(&library, &needing).filter(|(name, _)| is_first(name));
                found.versions.extend(versions.filter(|_| is_always_loaded(&library)));
                found.shared.push((file.clone(), needing));
            }
        }
        Ok(found)
    }
}

pub fn imports_of(object: &[u8]) -> Result<Vec<&str>> {
    let object = object::File::parse(object)?;
    Ok(object.symbols().filter(|it| it.is_undefined()).map(|it| it.name()).collect::<Result<_, _>>()?)
}

/// Links nothing, and has the linker list what it opened.
fn files_read_by(linker: &Linker, workspace: &Workspace) -> Result<Vec<PathBuf>> {
    let mut command = linker.command.clone();
    command.retain(|word| word != Linker::INPUT);
    command.push(format!("--dependency-file={DEPFILE}"));
    let mut step = Step::start("survey", workspace.path(), &command, |_| Ok(()))?;
    // No key may cancel it, since a failure holds for the rest of the session.
    step.succeed(&Cancel::default(), "the linker cannot list its libraries")?;
    let mut files = depfile::parse(&fs_err::read_to_string(step.file(DEPFILE))?);
    let mut seen = BTreeSet::new();
    files.retain(|file| seen.insert(file.clone()));
    Ok(files)
}

/// With no version named, the loader takes a symbol's oldest, which may be obsolete code.
fn symbols_that_need(library: &Elf) -> BTreeSet<String> {
    let is_loaded = is_always_loaded(library);
    let (mut addresses, mut needing) = (HashMap::new(), BTreeSet::new());
    for symbol in library.dynsyms.iter().filter(|symbol| symbol.st_shndx != 0) {
        let name = library.dynstrtab.get_at(symbol.st_name).unwrap_or_default();
        let has_other_version = *addresses.entry(name).or_insert(symbol.st_value) != symbol.st_value;
        if has_other_version || !is_loaded {
            needing.insert(name.to_owned());
        }
    }
    needing
}

fn is_always_loaded(library: &Elf) -> bool {
    let stem = library.soname.and_then(|name| name.split(".so").next()).unwrap_or_default();
    ALWAYS_LOADED.contains(&stem) || stem.starts_with("ld-")
}

fn default_versions<'a>(
    library: &'a Elf,
    of: &'a BTreeSet<String>,
) -> impl Iterator<Item = (String, Version)> {
    let text = |offset: usize| library.dynstrtab.get_at(offset).map(String::from);
    let versions = library.versym.iter().flat_map(|table| table.iter());
    library.dynsyms.iter().zip(versions).filter_map(move |(symbol, version)| {
        let is_default = symbol.st_shndx != 0 && !version.is_hidden() && !version.is_global();
        let symbol = text(symbol.st_name).filter(|name| is_default && of.contains(name))?;
        let definition = library.verdef.as_ref()?.iter().find(|it| it.vd_ndx == version.version())?;
        let name = text(definition.iter().next()?.vda_name)?;
        Some((symbol, Version { library: library.soname?.to_owned(), name }))
    })
}
