//! Where each function and variable is now: where the host's linker put it, or where an earlier save did.

use super::pieces::{Contents, Name, Scope};
use super::program::{Home, Program};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Owner {
    File(usize),
    /// Other modules may have their own.
    Module(usize),
    Program,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key(pub Owner, pub String);

/// What saves have changed.
#[derive(Clone, Default)]
pub struct Installed {
    /// The first of each is the address that code takes. The others are later bodies of a function.
    pub places: HashMap<Key, Vec<Range<u64>>>,
    /// Inline functions of which a file no longer has a copy, so that an edit of them may have gone unseen.
    pub neglected: HashSet<String>,
}

/// The view from one source file.
#[derive(Clone, Copy)]
pub struct Addresses<'a> {
    pub program: &'a Program,
    pub installed: &'a Installed,
    /// What the host's loader gives each exported name.
    pub exported: &'a HashMap<String, u64>,
    pub file: usize,
    pub home: Home,
}

impl Addresses<'_> {
    pub fn key(&self, name: &Name) -> Key {
        match name.scope {
            Scope::File => Key(Owner::File(self.file), name.text.clone()),
            Scope::Inline if name.is_hidden => Key(Owner::Module(self.home.module), name.text.clone()),
            _ => self.shared_key(&name.text),
        }
    }

    /// For a name that is not private to the file.
    pub fn shared_key(&self, name: &str) -> Key {
        let is_hidden = self.program.0[self.home.module].shared(name).is_some_and(|it| !it.is_exported);
        Key(if is_hidden { Owner::Module(self.home.module) } else { Owner::Program }, name.to_owned())
    }

    /// Empty if the host has no such thing. Each module may have its own copy of an inline function.
    pub fn places(&self, key: &Key) -> Vec<Range<u64>> {
        if let Some(places) = self.installed.places.get(key) {
            return places.clone();
        }
        let own = match key.0 {
            Owner::File(_) => self.program.private(self.home, &key.1),
            Owner::Module(module) => self.program.0[module].shared(&key.1),
            Owner::Program => self.program.shared(self.home, &key.1).map(|(_, symbol)| symbol),
        };
        let Some(own) = own else { return Vec::new() };
        let others = self.program.0.iter().filter_map(|module| module.shared(&key.1));
        let others = others.filter(|it| own.is_exported && it.is_exported && it.address != own.address);
        let mut places: Vec<_> =
            [own].into_iter().chain(others).map(|it| it.address..it.address + it.size).collect();
        places.sort_by_key(|place| Some(&place.start) != self.exported.get(&key.1));
        places
    }

    /// What code that names it must use, even if a library of the system has it.
    pub fn address(&self, key: &Key) -> Option<u64> {
        let in_system = || self.exported.get(&key.1).copied().filter(|_| key.0 == Owner::Program);
        self.places(key).first().map(|place| place.start).or_else(in_system)
    }

    /// Its offset, if it is in the executable's block.
    pub fn thread_local(&self, key: &Key) -> Option<u64> {
        let found = match key.0 {
            Owner::File(_) => self.program.private(self.home, &key.1).map(|it| (self.home.module, it)),
            _ => self.program.shared(Home { module: 0, file: None }, &key.1),
        };
        found.filter(|(module, it)| *module == 0 && it.is_thread_local).map(|(_, it)| it.address)
    }

    /// All the code that a call of the function may be running, with the compiler's clones of it.
    pub fn code_of(&self, function: &str, old: &Contents) -> Vec<Range<u64>> {
        let (module, prefix) = (&self.program.0[self.home.module], format!("{function}."));
        let private = self.home.file.iter().flat_map(|&file| &module.files[file].1);
        let clones =
            private.filter(|(name, _)| name.starts_with(&prefix)).map(|(_, &index)| &module.symbols[index]);
        let name =
            old.find(function).and_then(|it| old.pieces[it].names.iter().find(|name| name.text == function));
        let mut code = name.map(|name| self.places(&self.key(name))).unwrap_or_default();
        code.extend(clones.map(|it| it.address..it.address + it.size));
        code.extend(
            self.installed
                .places
                .get(&Key(Owner::File(self.file), prefix.clone()))
                .into_iter()
                .flatten()
                .cloned(),
        );
        code
    }
}
