//! Where the running host has each symbol, from the full symbol tables of its own modules.

use super::identity::shown;
use super::machine::{Machine, ThreadBlock};
use super::pieces::{Contents, Scope};
use super::{Refused, refuse, symbol_tables};
use crate::binary::image;
use crate::binary::names::is_file_local;
use anyhow::Result;
use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The executable first.
pub struct Program(pub Vec<Module>);

pub struct Module {
    pub linked_at: SystemTime,
    /// The address of its first byte.
    pub start: u64,
    pub thread_block: ThreadBlock,
    pub symbols: Vec<Symbol>,
    /// The source files, each with the indices of its private symbols by name.
    pub files: Vec<(String, HashMap<String, usize>)>,
    /// All others.
    shared: HashMap<String, usize>,
    /// The functions that start at each address.
    starts: HashMap<u64, Vec<usize>>,
}

#[derive(Default)]
pub struct Symbol {
    pub name: String,
    /// For a thread-local, its offset in the module's block.
    pub address: u64,
    /// On Windows, the distance to the next.
    pub size: u64,
    /// It only leads to a DLL's function.
    pub is_stub: bool,
    pub is_function: bool,
    pub is_weak: bool,
    /// The loader may bind its users to another module's.
    pub is_exported: bool,
    pub is_thread_local: bool,
}

/// Which module a source file is in, and which of that module's files it is.
#[derive(Clone, Copy)]
pub struct Home {
    pub module: usize,
    pub file: Option<usize>,
}

impl Program {
    /// `modules` are the host's files and their bases. `image` opens the first, even after a rebuild.
    pub fn read(
        image: &Path,
        modules: &[(PathBuf, u64)],
        launched_at: Option<SystemTime>,
    ) -> Result<Program> {
        let mut program = vec![Module::read(image, modules.first().map_or(0, |(_, base)| *base))?];
        // A library that is newer than this may not be the one that the host loaded.
        let loaded_at = launched_at.unwrap_or(program[0].linked_at);
        let is_systems = |path: &Path| {
            ["/usr", "/lib", "/lib64"].iter().any(|it| path.starts_with(it)) && !path.starts_with("/usr/src")
        };
        let own = modules.iter().skip(1).filter(|(path, _)| !is_systems(path));
        program.extend(
            own.filter_map(|(path, base)| Module::read(path, *base).ok())
                .filter(|it| it.linked_at <= loaded_at),
        );
        Ok(Program(program))
    }

    /// A jump at the start of code that two functions share would change both.
    pub fn check_unshared(
        &self,
        bodies: &[Range<u64>],
        is_own: impl Fn(&str) -> bool,
    ) -> Result<(), Refused> {
        for (module, body) in self.0.iter().flat_map(|module| bodies.iter().map(move |body| (module, body))) {
            let mut names =
                module.starts.get(&body.start).into_iter().flatten().map(|&it| &module.symbols[it].name);
            if let Some(other) = names.find(|name| !name.contains(['.', '$']) && !is_own(name)) {
                refuse!(
                    "a changed function shares its code with `{}`; link the host without --icf",
                    shown(other)
                );
            }
        }
        Ok(())
    }

    /// None for a file that the linker left out.
    pub fn home_of(&self, source: &Path, contents: &Contents) -> Result<Option<Home>, Refused> {
        let names = |scope| contents.named().map(|(.., name)| name).filter(move |name| name.scope == scope);
        let is_coff = contents.machine == Machine::CoffX86_64;
        let mut homes = Vec::new();
        for (index, module) in self.0.iter().enumerate() {
            let anchor =
                names(Scope::Program).find_map(|name| module.shared(&name.text).filter(|it| !it.is_stub));
            let fit = |symbols: &HashMap<String, usize>| {
                let found = names(Scope::File)
                    .filter_map(|name| Some((name, &module.symbols[*symbols.get(&name.text)?])));
                let found: Vec<_> = found
                    .filter(|(name, it)| name.size == it.size || is_coff)
                    .map(|(_, it)| it.address)
                    .collect();
                // A linker keeps the sections of one file together.
                let distance =
                    anchor.and_then(|it| found.iter().map(|address| address.abs_diff(it.address)).min());
                (std::cmp::Reverse(found.len()), distance)
            };
            let namesakes = module
                .files
                .iter()
                .enumerate()
                .filter(|(_, (name, _))| Path::new(name).file_name() == source.file_name());
            let mut fits: Vec<_> = namesakes
                .map(|(file, (_, symbols))| (fit(symbols), file))
                .filter(|((count, _), _)| count.0 > 0)
                .collect();
            fits.sort_unstable();
            if fits.len() > 1 && fits[0].0 == fits[1].0 {
                refuse!("the host has several files of this name, which cannot be told apart");
            }
            if anchor.is_some() || !fits.is_empty() && names(Scope::Program).next().is_none() {
                homes.push(Home { module: index, file: fits.first().map(|(_, file)| *file) });
            }
        }
        if homes.len() > 1 {
            refuse!("it is linked into several of the host's modules, each with its own variables");
        }
        Ok(homes.pop())
    }

    pub fn private(&self, home: Home, name: &str) -> Option<&Symbol> {
        let module = &self.0[home.module];
        Some(&module.symbols[*module.files[home.file?].1.get(name)?])
    }

    /// The definition in the file's own module, or else the first that another exports.
    pub fn shared(&self, home: Home, name: &str) -> Option<(usize, &Symbol)> {
        let in_module = |index: usize| Some((index, self.0[index].shared(name)?));
        in_module(home.module)
            .or_else(|| (0..self.0.len()).filter_map(in_module).find(|(_, it)| it.is_exported))
    }
}

impl Module {
    fn read(path: &Path, base: u64) -> Result<Module> {
        let (bytes, linked_at) = (image::map(path)?, fs_err::metadata(path)?.modified()?);
        let (thread_block, symbols, files, shared, starts) = Default::default();
        let mut module = Module { linked_at, start: base, thread_block, symbols, files, shared, starts };
        symbol_tables::read(&mut module, &bytes)?;
        Ok(module)
    }

    /// A local one belongs to the file that was added last.
    pub fn add(&mut self, symbol: Symbol, is_local: bool) {
        let (name, index) = (&symbol.name, self.symbols.len());
        // GNU ld lists hidden symbols under a file with no name.
        let file =
            self.files.last_mut().filter(|(file, _)| is_local && !file.is_empty() && name != "__dso_handle");
        // Other linkers leave no trace that a symbol was hidden, but C++ marks what is private to a file.
        if file.is_none() || name.starts_with("_Z") && !is_file_local(name) {
            self.shared.insert(name.clone(), index);
        }
        file.map(|(_, symbols)| symbols.insert(name.clone(), index));
        if symbol.is_function {
            self.starts.entry(symbol.address).or_default().push(index);
        }
        self.symbols.push(symbol);
    }

    pub fn shared(&self, name: &str) -> Option<&Symbol> {
        self.shared.get(name).map(|&index| &self.symbols[index])
    }
}
