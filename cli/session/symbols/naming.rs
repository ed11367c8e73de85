//! Gives each symbol of a new object the name that it has in the session.

use super::meaning::{self, Meaning, Vocabulary};
use super::reach::Graph;
use super::{Ended, Symbols, VERSIONED, Version};
use crate::binary::abi::{self, Role};
use crate::binary::{Linkage, Object, Symbol, SymbolKind, names};
use crate::host::WRAPPED;
use crate::session::batch::STEP;
use crate::session::facts;
use crate::session::history::History;
use crate::session::plan::Defined;
use crate::session::translate::LAST_STATEMENTS;
use std::collections::{HashMap, HashSet};
use std::mem::take;
use std::sync::Arc;

/// What the text of a submission says that its object cannot.
pub struct Change<'a> {
    pub serial: u32,
    pub typed: Typed<'a>,
    /// Its variables may be weak symbols.
    pub has_inline_variables: bool,
    pub ended: Vec<Ended>,
    pub redefines: bool,
    /// The C++ library takes two types for one when their names are equal.
    pub compares_type_names: bool,
}

/// The functions and variables that a submission defines; any other definition of a known symbol is a repeat.
#[derive(Clone, Copy)]
pub struct Typed<'a> {
    pub functions: &'a [Vec<Arc<str>>],
    pub variables: &'a [Vec<Arc<str>>],
}

#[derive(Default)]
pub struct Naming {
    pub(super) serial: u32,
    pub(super) ended: Vec<Ended>,
    pub(super) redefines: bool,
    /// The new definitions, by key.
    pub(super) versions: Vec<(String, Version)>,
    /// Name and section of each new definition, and of each new body for an earlier function.
    pub(super) bodies: Vec<(String, usize)>,
    /// For each import that the session does not define: its key, and whether it was declared at the prompt.
    pub(super) imports: HashMap<String, (String, bool)>,
    pub(super) graph: Arc<Graph>,
    /// The stretches of headers' initialisers that are new, each with the serial that brought it.
    pub(super) met: Vec<(String, u32)>,
    /// Its definitions lie in the plugin of an earlier member of its batch.
    pub is_sequel: bool,
}

impl Naming {
    pub fn definitions(&self) -> Vec<Defined> {
        let defined = self.bodies.iter().filter_map(|(versioned, _)| {
            let symbol = versioned.split(VERSIONED).next()?;
            let first = self.versions.iter().find(|(_, version)| version.name == *versioned);
            // A longer key mentions a type of the session's, or hides a name. A thunk only leads to its function.
            let is_shared =
                first.is_none_or(|(key, it)| key == symbol && !it.stateless) && !symbol.starts_with("_ZT");
            is_shared.then(|| Defined {
                symbol: symbol.to_owned(),
                versioned: versioned.clone(),
                is_first: first.is_some(),
            })
        });
        defined.collect()
    }

    /// Whether the plugin uses a template that it could not instantiate, and whose name passes the test.
    pub fn imports_instantiation(&self, is_name: impl Fn(&str) -> bool) -> bool {
        self.imports
            .keys()
            .any(|name| names::identifiers(name).any(&is_name) && meaning::entity(name).is_instantiation)
    }

    /// For a batch: gives each function and variable the serial of the member that defines it.
    pub fn date_definitions(&mut self, history: &History) {
        let serials = history.declarations().map(|(index, it)| (&*it.name, history.parts[index].serial));
        let serials: HashMap<_, _> = serials.collect();
        for (_, version) in self.versions.iter_mut().filter(|(_, version)| version.born == self.serial) {
            let name = version.entity.path.first().map_or("", String::as_str);
            version.born = serials.get(name).copied().unwrap_or(self.serial);
        }
    }

    /// For a batch: takes out the share of the member with this serial, which is what was born before `end`.
    /// The first member also gets all that concerns the plugin as a whole.
    pub fn deal(&mut self, serial: u32, end: u32, is_sequel: bool) -> Self {
        let versions = self.versions.extract_if(.., |(_, version)| version.born < end).collect();
        let met = self.met.extract_if(.., |(_, born)| *born < end).collect();
        let later = Self { versions: take(&mut self.versions), met: take(&mut self.met), ..Self::default() };
        Self { serial, versions, met, is_sequel, ..std::mem::replace(self, later) }
    }

    pub fn redirects_something(&self) -> bool {
        self.bodies.len() > self.versions.len()
    }
}

impl Symbols {
    pub fn name(&self, object: &mut Object, history: &History, change: Change) -> Naming {
        let undefined = history.declarations().filter(|(_, declared)| !declared.defined);
        let mut namer = Namer {
            symbols: self,
            vocabulary: Vocabulary::of(history),
            only_declared: undefined.map(|(_, declared)| &*declared.name).collect(),
            awaited: self.awaited_copies().collect(),
            change: &change,
            out: Naming::default(),
        };
        // Definitions first: in a batch, an import may mean one of them.
        let mut order = Vec::from_iter(0..object.symbols.len());
        order.sort_by_key(|&index| object.symbols[index].section.is_none());
        for index in order {
            let symbol = object.symbols[index].clone();
            let name = match symbol.section {
                _ if symbol.linkage == Linkage::Private => None,
                // A header's object, which has its name already.
                Some(_) if symbol.name.contains(VERSIONED) => continue,
                Some(section) => namer.definition(&symbol, section),
                None => Some(namer.import(&symbol)),
            };
            if abi::is_microsoft(&symbol.name) && abi::role(&symbol.name) == Role::TypeName {
                self.tell_type_apart(object, index, name.as_deref());
            }
            match name {
                Some(name) if name == symbol.name => continue,
                Some(name) => object.rename(index, &name),
                None if symbol.linkage == Linkage::Private => {}
                None => object.make_private(index),
            }
            // Redefined and local types of different plugins are named alike. libstdc++ compares a name that
            // starts with `*` by its address.
            if change.compares_type_names && symbol.name.starts_with("_ZTS") {
                object.prefix_text(index, b'*');
            }
        }
        let out = namer.out;
        Naming {
            graph: Arc::new(Graph::of(object)),
            serial: change.serial,
            ended: change.ended,
            redefines: change.redefines,
            ..out
        }
    }

    /// Microsoft's library compares types by their names alone. So a redefined type's gets its version, and a
    /// local type's a mark of its plugin. `name` is the descriptor's in the session, if it has one.
    fn tell_type_apart(&self, object: &mut Object, descriptor: usize, name: Option<&str>) {
        let text_of = |symbol: &str| format!(".{}", symbol["??_R0".len()..].trim_end_matches("@8"));
        let text = match name.map(|name| name.split_once(VERSIONED)) {
            None => {
                let latest = self.plugins.keys().next_back().unwrap_or(&0);
                format!("{}{VERSIONED}after{latest}", text_of(&object.symbols[descriptor].name))
            }
            Some(None) => return,
            Some(Some((symbol, version))) => {
                let number = |version: &str| version.parse::<u32>().ok();
                let mut others =
                    self.bodies.keys().filter_map(|it| it.strip_prefix(symbol)?.strip_prefix(VERSIONED));
                match others.any(|other| number(other) < number(version)) {
                    true => format!("{}{VERSIONED}{version}", text_of(symbol)),
                    false => text_of(symbol),
                }
            }
        };
        object.rename_described_type(descriptor, &text);
    }
}

impl Typed<'_> {
    pub(super) fn holds(&self, symbol: &Symbol) -> bool {
        let may_be = |names: &&Vec<Arc<str>>| {
            names.last().is_some_and(|own| &**own == "operator" || symbol.name.contains(&**own))
        };
        let typed = if symbol.kind == SymbolKind::Code { self.functions } else { self.variables };
        let mut candidates = typed.iter().filter(may_be).peekable();
        if candidates.peek().is_none() {
            return false;
        }
        let entity = meaning::entity(&symbol.name);
        match symbol.linkage {
            // Its class may have been named through an alias, and its name may be past the demangler.
            Linkage::Strong => candidates.any(|names| {
                entity.path.is_empty() || meaning::ends_with(&entity.path, &names[names.len() - 1..])
            }),
            _ => {
                !entity.is_instantiation
                    && candidates.any(|names| {
                        meaning::ends_with(&entity.path, names) && (names.len() > 1 || entity.path.len() == 1)
                    })
            }
        }
    }
}

struct Namer<'a> {
    symbols: &'a Symbols,
    vocabulary: Vocabulary<'a>,
    only_declared: HashSet<&'a str>,
    /// The keys of the weak symbols that earlier plugins lack, by mangled name.
    awaited: HashMap<&'a str, &'a str>,
    change: &'a Change<'a>,
    out: Naming,
}

impl<'a> Namer<'a> {
    fn import(&mut self, symbol: &Symbol) -> String {
        if let Some((_, wrapper)) = WRAPPED.iter().find(|(wrapped, _)| *wrapped == symbol.name) {
            return (*wrapper).to_owned();
        }
        let meaning = self.vocabulary.meaning(&symbol.name, false);
        if let Some(version) = self.known(&meaning) {
            return version.name.clone();
        }
        let own = self.out.versions.iter().find(|(key, _)| *key == meaning.key && meaning.before.is_none());
        if let Some((_, version)) = own {
            return version.name.clone();
        }
        // The host's symbol of this name would belong to another type than the session's.
        let name = match meaning.mentions_type {
            true => format!("{}{VERSIONED}missing", symbol.name),
            false => meaning.name,
        };
        let declared = meaning.before.is_none()
            && names::identifiers(&symbol.name).any(|it| self.only_declared.contains(it));
        let key = if meaning.before.is_some() { String::new() } else { meaning.key };
        self.out.imports.insert(name.clone(), (key, declared));
        name
    }

    /// None for a symbol that the plugin keeps to itself.
    fn definition(&mut self, symbol: &Symbol, section: usize) -> Option<String> {
        if symbol.name.contains(STEP) {
            return symbol.name.starts_with(STEP).then(|| symbol.name.clone());
        }
        // GCC exports the type information of a class that is local to a hidden function.
        if symbol.name.starts_with("__odr_asan") || symbol.name.contains(LAST_STATEMENTS) {
            return None;
        }
        // Where nothing can be hidden, and where only an external function is sure to be compiled.
        if abi::mentions(&symbol.name, &["livecpp", "values", "own"]) || symbol.name.contains(facts::PREFIX) {
            return None;
        }
        let is_code = symbol.kind == SymbolKind::Code;
        let is_strong = symbol.linkage == Linkage::Strong;
        if is_code || is_strong || self.change.has_inline_variables {
            let meaning = self.vocabulary.meaning(&symbol.name, false);
            let typed_here = meaning.before.is_none() && self.change.typed.holds(symbol);
            match self.known(&meaning).filter(|version| !version.stateless || is_strong) {
                Some(version) if typed_here && is_code && !version.stateless => {
                    // The name stays, so that the function keeps its address; its first body will jump here.
                    self.out.bodies.push((version.name.clone(), section));
                    return Some(version.name.clone());
                }
                Some(version) if !typed_here => return Some(version.name.clone()),
                _ if typed_here || is_strong => {
                    return Some(self.new_version(symbol, section, meaning.key, self.change.serial, false));
                }
                _ => {}
            }
        }
        if let Some(key) = self.awaited.get(symbol.name.as_str()) {
            return Some(self.new_version(symbol, section, (*key).to_owned(), self.change.serial, is_code));
        }
        // A copy of inline code is compiled against today's overloads and options, where an earlier one was not.
        // It is shared only when its address may be compared.
        if is_code && (!symbol.address_taken || abi::mentions(&symbol.name, &["livecpp", "detail"])) {
            return None;
        }
        let meaning = self.vocabulary.meaning(&symbol.name, true);
        let is_fresh = |version: &&Version| !(version.stale || version.stateless && self.change.redefines);
        Some(match (meaning.born, self.known(&meaning).filter(is_fresh)) {
            (None, _) => symbol.name.clone(),
            (_, Some(version)) => version.name.clone(),
            (Some(born), None) => self.new_version(
                symbol,
                section,
                meaning.key,
                born,
                is_code || abi::role(&symbol.name) == Role::VirtualTable,
            ),
        })
    }

    /// The definition that the symbol means, if the session has one.
    fn known(&self, meaning: &Meaning) -> Option<&'a Version> {
        let before = meaning.before.unwrap_or(u32::MAX);
        let version =
            self.symbols.versions.get(&meaning.key)?.iter().rfind(|version| version.born < before)?;
        let ends_now = self.change.ended.iter().any(|ended| ended.covers(&version.entity));
        let ended = version.ended.or(ends_now.then_some(self.change.serial));
        ended.is_none_or(|ended| ended >= before).then_some(version)
    }

    fn new_version(
        &mut self,
        symbol: &Symbol,
        section: usize,
        key: String,
        born: u32,
        stateless: bool,
    ) -> String {
        let name = format!("{}{VERSIONED}{}", symbol.name, self.symbols.generation);
        self.out.bodies.push((name.clone(), section));
        self.out.versions.push((
            key,
            Version {
                name: name.clone(),
                entity: meaning::entity(&symbol.name),
                born,
                ended: None,
                stale: false,
                stateless,
            },
        ));
        name
    }
}
