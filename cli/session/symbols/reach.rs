//! Which missing symbols a piece of code could reach. Definitions may wait for others; what runs may not.

use super::{Awaited, Symbols, VERSIONED};
use crate::binary::Object;
use crate::host::PluginId;
use crate::session::translate::LAST_STATEMENTS;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap, HashSet};

/// What each section of a plugin refers to. Each function and variable has a section of its own.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Graph {
    edges: HashMap<usize, Vec<Target>>,
    /// The sections that loading runs.
    roots: Vec<usize>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Target {
    Section(usize),
    /// The session's, or an import.
    Symbol(String),
}

impl Graph {
    /// Of an object whose symbols have their final names.
    pub fn of(object: &Object) -> Self {
        let target = |&index: &usize| match (&object.symbols[index].name, object.symbols[index].section) {
            (name, Some(section)) if !name.contains(VERSIONED) => Target::Section(section),
            (name, _) => Target::Symbol(name.clone()),
        };
        let sections = object.references.iter().enumerate().filter(|(_, symbols)| !symbols.is_empty());
        let edges = sections.map(|(section, symbols)| {
            (section, symbols.iter().map(target).collect::<BTreeSet<_>>().into_iter().collect())
        });
        let last = object
            .symbols
            .iter()
            .filter(|symbol| symbol.name == LAST_STATEMENTS)
            .filter_map(|symbol| symbol.section);
        Self { edges: edges.collect(), roots: object.initialisers.iter().copied().chain(last).collect() }
    }
}

impl Symbols {
    /// The missing symbols that loading this plugin could run into.
    pub fn needs_to_run(&self, id: PluginId) -> BTreeSet<String> {
        self.needs(id, &self.plugins[&id.0].graph.roots)
    }

    /// The missing symbols that a call of the latest body of this name could run into.
    pub fn needs_to_call(&self, name: &str) -> BTreeSet<String> {
        let body = self.bodies.get(name).and_then(|bodies| bodies.last());
        body.map(|body| self.needs(body.place.plugin, &[body.section])).unwrap_or_default()
    }

    /// Whether some plugin still waits for a definition.
    pub fn awaits_something(&self) -> bool {
        self.unprovided().next().is_some()
    }

    /// The mangled name and the key of each that was used before its template had a definition.
    pub fn awaited_instantiations(&self) -> impl Iterator<Item = (&str, &str)> {
        self.unprovided().filter(|awaited| awaited.entity.is_instantiation).map(Awaited::name_and_key)
    }

    /// The same for all that a later plugin may bring as a weak symbol, such as the virtual table of a header's class.
    pub(super) fn awaited_copies(&self) -> impl Iterator<Item = (&str, &str)> {
        let is_copy = |it: &&Awaited| it.entity.is_instantiation || it.name == it.key;
        self.unprovided().filter(is_copy).map(Awaited::name_and_key)
    }

    fn unprovided(&self) -> impl Iterator<Item = &Awaited> {
        let awaited = self.plugins.values().flat_map(|plugin| &plugin.awaited);
        awaited.filter(|awaited| awaited.missing && awaited.provider(&self.versions).is_none())
    }

    pub(super) fn needs(&self, id: PluginId, sections: &[usize]) -> BTreeSet<String> {
        let mut missing = BTreeSet::new();
        let mut waiting: Vec<_> =
            sections.iter().filter(|_| self.awaits_something()).map(|&section| (id, section)).collect();
        let mut seen = HashSet::new();
        while let Some((id, section)) = waiting.pop() {
            let plugin = &self.plugins[&id.0];
            for target in
                plugin.graph.edges.get(&section).filter(|_| seen.insert((id, section))).into_iter().flatten()
            {
                let name = match target {
                    Target::Section(section) => {
                        waiting.push((id, *section));
                        continue;
                    }
                    Target::Symbol(name) => name,
                };
                let awaited = plugin.awaited.iter().find(|awaited| awaited.name == *name);
                let provider = awaited.and_then(|awaited| awaited.provider(&self.versions)).unwrap_or(name);
                match self.bodies.get(provider).and_then(|bodies| bodies.last()) {
                    Some(body) => waiting.push((body.place.plugin, body.section)),
                    None if awaited.is_some_and(|awaited| awaited.missing) => {
                        missing.insert(name.clone());
                    }
                    None => {}
                }
            }
        }
        missing
    }
}
