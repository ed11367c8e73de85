//! The session's symbols. Whatever a submission defines is renamed, in its object, to a name that no module has
//! had before. So it never binds to the host's symbol of that name, or to an earlier definition's.

pub mod headers;
mod meaning;
mod naming;
mod reach;

pub use naming::{Change, Naming, Typed};

use crate::binary::Plugin;
use crate::binary::names::Entity;
use crate::host::{Binding, Place, PluginId, Redirect};
use reach::Graph;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// Between a symbol's own name and its version.
pub const VERSIONED: &str = ".livecpp.";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Symbols {
    /// For each key, the definitions that it has meant, oldest first.
    versions: HashMap<String, Vec<Version>>,
    /// For each versioned name, its first body and those that replaced it. Kept after an undo: code stays mapped.
    bodies: HashMap<String, Vec<Body>>,
    /// For each function that has been redefined, where its first body now jumps.
    jumps: BTreeMap<String, Option<Place>>,
    plugins: BTreeMap<u32, Loaded>,
    /// The stretches of headers' initialisers that a plugin has dealt with: the serial that brought each, and that plugin.
    #[serde(default)]
    met: HashMap<String, (u32, PluginId)>,
    /// The version that new symbols get. Never goes back.
    generation: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Version {
    name: String,
    entity: Entity,
    /// The serial of the latest submission that it depends on, and of the one that replaced it.
    born: u32,
    ended: Option<u32>,
    /// Inline code or a virtual table: a second copy does no harm, and a stale one would.
    stateless: bool,
    /// A stateless one from before a redefinition or an undo. It serves only plugins that have no copy.
    stale: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Body {
    serial: u32,
    place: Place,
    section: usize,
}

#[derive(Debug, Serialize, Deserialize)]
struct Loaded {
    graph: Arc<Graph>,
    /// The imports that a later submission may define.
    awaited: Vec<Awaited>,
    /// Name, offset and size of the weak data in it, which later plugins may share.
    shared: Vec<(String, u64, u64)>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Awaited {
    name: String,
    key: String,
    entity: Entity,
    slots: Vec<(u64, i64)>,
    /// Nothing in the host defines it.
    missing: bool,
    /// The submission that gave its name to something of another type.
    ended: Option<u32>,
    /// The versioned name whose address the slots hold.
    bound_to: Option<String>,
    /// Where a library that was loaded later has it.
    in_library: Option<Place>,
}

/// Definitions that a submission takes the name from.
#[derive(Debug, Clone)]
pub enum Ended {
    Name(Vec<String>),
    /// One function, with its parameters as they are demangled.
    Overload(Vec<String>, String),
    /// Known only by its class and its own name.
    Member(Vec<Arc<str>>),
}

impl Ended {
    fn covers(&self, entity: &Entity) -> bool {
        match self {
            Self::Name(path) => entity.path == *path,
            Self::Overload(path, parameters) => {
                entity.path == *path && (entity.parameters.is_empty() || entity.parameters == *parameters)
            }
            Self::Member(names) => meaning::ends_with(&entity.path, names),
        }
    }
}

impl Symbols {
    pub fn skip_to(&mut self, generation: u32) {
        self.generation = self.generation.max(generation);
    }

    pub fn plugin_defining(&self, name: &str) -> Option<PluginId> {
        Some(self.bodies.get(name)?.first()?.place.plugin)
    }

    /// The imports that only the host could define.
    pub fn foreign<'a>(&self, plugin: &'a Plugin) -> Vec<&'a str> {
        let foreign = plugin
            .imports
            .iter()
            .filter(|import| !import.optional && !self.bodies.contains_key(&import.name));
        foreign.map(|import| import.name.as_str()).collect()
    }

    /// Records a plugin that is about to be loaded.
    pub fn add(&mut self, id: PluginId, naming: &Naming, plugin: &Plugin, missing: &[String]) {
        let serial = naming.serial;
        let is_ended = |entity: &Entity| naming.ended.iter().any(|ended| ended.covers(entity));
        if naming.redefines || !naming.ended.is_empty() {
            self.versions.values_mut().flatten().for_each(|it| it.stale |= it.stateless && naming.redefines);
            for version in self.versions.values_mut().flatten().filter(|version| is_ended(&version.entity)) {
                version.ended.get_or_insert(serial);
            }
            for awaited in self.awaited_mut().filter(|awaited| is_ended(&awaited.entity)) {
                awaited.ended.get_or_insert(serial);
            }
        }
        for (name, section) in &naming.bodies {
            let Some(export) = plugin.exports.get(name) else { continue };
            let bodies = self.bodies.entry(name.clone()).or_default();
            bodies.push(Body {
                serial,
                place: Place { plugin: id, offset: export.offset },
                section: *section,
            });
            if bodies.len() > 1 {
                self.jumps.entry(name.clone()).or_default();
            }
        }
        for (key, version) in
            naming.versions.iter().filter(|(_, version)| self.bodies.contains_key(&version.name))
        {
            self.versions.entry(key.clone()).or_default().push(version.clone());
        }
        self.met.extend(naming.met.iter().map(|(name, born)| (name.clone(), (*born, id))));
        self.generation += u32::from(!naming.bodies.is_empty());
        let awaited = plugin.imports.iter().filter_map(|import| {
            let missing = missing.contains(&import.name);
            let (key, declared) = naming.imports.get(&import.name)?;
            (missing || *declared).then(|| Awaited {
                name: import.name.clone(),
                key: key.clone(),
                entity: meaning::entity(&import.name),
                slots: import.slots.clone(),
                missing,
                ended: None,
                bound_to: None,
                in_library: None,
            })
        });
        let shared = plugin.exports.iter().filter(|(_, export)| export.is_weak_data && export.size > 0);
        let shared = shared.map(|(name, export)| (name.clone(), export.offset, export.size)).collect();
        self.plugins.insert(id.0, Loaded { graph: naming.graph.clone(), awaited: awaited.collect(), shared });
    }

    /// Forgets what depends on submission `serial` or a later one.
    pub fn cut_back(&mut self, serial: u32) {
        self.met.retain(|_, (born, _)| *born < serial);
        self.versions.retain(|_, versions| {
            versions.retain(|version| version.born < serial);
            versions.iter_mut().for_each(|version| version.stale = version.stateless);
            versions.iter_mut().for_each(|version| _ = version.ended.take_if(|ended| *ended >= serial));
            !versions.is_empty()
        });
        self.awaited_mut().for_each(|awaited| _ = awaited.ended.take_if(|ended| *ended >= serial));
        for name in self.jumps.keys() {
            let Some(bodies) = self.bodies.get_mut(name) else { continue };
            bodies.truncate(bodies.partition_point(|body| body.serial < serial).max(1));
        }
    }

    /// Forgets a plugin that was added and never loaded.
    pub fn forget(&mut self, id: PluginId) {
        self.plugins.remove(&id.0);
        self.met.retain(|_, (_, plugin)| *plugin != id);
        self.bodies.retain(|_, bodies| {
            bodies.retain(|body| body.place.plugin != id);
            !bodies.is_empty()
        });
        self.versions
            .values_mut()
            .for_each(|versions| versions.retain(|it| self.bodies.contains_key(&it.name)));
        let bodies = &self.bodies;
        for awaited in self.plugins.values_mut().flat_map(|plugin| &mut plugin.awaited) {
            awaited.bound_to.take_if(|name| !bodies.contains_key(name));
        }
    }

    pub fn find_awaited<E>(
        &mut self,
        find: impl FnOnce(&[&str]) -> Result<Vec<Option<Place>>, E>,
    ) -> Result<(), E> {
        let missing: Vec<_> = self.awaited_mut().filter(|awaited| awaited.missing).collect();
        let places = find(&missing.iter().map(|awaited| awaited.name.as_str()).collect::<Vec<_>>())?;
        for (awaited, place) in missing.into_iter().zip(places) {
            (awaited.missing, awaited.in_library) = (place.is_none(), place);
        }
        Ok(())
    }

    /// The stores that let earlier plugins reach definitions that have arrived since they were loaded.
    pub fn take_bindings(&mut self) -> Vec<Binding> {
        let mut bindings = Vec::new();
        for (&id, plugin) in &mut self.plugins {
            for awaited in &mut plugin.awaited {
                let provider =
                    awaited.provider(&self.versions).filter(|name| awaited.bound_to.as_ref() != Some(name));
                let in_library = awaited.in_library.filter(|_| awaited.bound_to.is_none());
                let Some(place) = provider.map(|name| self.bodies[name][0].place).or(in_library) else {
                    continue;
                };
                bindings.extend(awaited.slots.iter().map(|&(offset, addend)| Binding {
                    slot: Place { plugin: PluginId(id), offset },
                    value: Place { offset: place.offset.wrapping_add_signed(addend), ..place },
                }));
                awaited.bound_to = provider.cloned();
            }
        }
        bindings
    }

    /// The jumps that make each redefined function run its latest body. A body that still needs a missing
    /// symbol is passed over, since the host may call the function at any moment.
    pub fn take_redirects(&mut self) -> Vec<Redirect> {
        let changed = self.jumps.iter().filter_map(|(name, jump)| {
            let (first, later) = self.bodies.get(name)?.split_first()?;
            let body =
                later.iter().rev().find(|body| self.needs(body.place.plugin, &[body.section]).is_empty());
            let body = body.map(|body| body.place);
            (body != *jump).then(|| (name.clone(), Redirect { function: first.place, body }))
        });
        let changed: Vec<_> = changed.collect();
        self.jumps.extend(changed.iter().map(|(name, redirect)| (name.clone(), redirect.body)));
        changed.into_iter().map(|(_, redirect)| redirect).collect()
    }

    /// The data in a plugin that outlives its submission: the statics of templates and inline functions that remain.
    pub fn shared_data(&self, id: PluginId) -> Vec<(Place, u64)> {
        let shared = self.plugins.get(&id.0).map_or(&[][..], |plugin| &plugin.shared);
        let remains = |name: &str| {
            !name.contains(VERSIONED) || self.versions.values().flatten().any(|it| it.name == name)
        };
        let remaining = shared.iter().filter(|(name, ..)| remains(name));
        remaining.map(|&(_, offset, size)| (Place { plugin: id, offset }, size)).collect()
    }

    fn awaited_mut(&mut self) -> impl Iterator<Item = &mut Awaited> {
        self.plugins.values_mut().flat_map(|plugin| &mut plugin.awaited)
    }
}

impl Awaited {
    fn name_and_key(&self) -> (&str, &str) {
        (self.name.split(VERSIONED).next().unwrap_or_default(), &self.key)
    }

    /// The first definition to arrive under its key; one that came with another type does not count.
    fn provider<'a>(&self, versions: &'a HashMap<String, Vec<Version>>) -> Option<&'a String> {
        let versions = versions.get(&self.key)?;
        let bound = versions.iter().find(|version| Some(&version.name) == self.bound_to.as_ref());
        let arrived = versions.last().filter(|version| self.ended.is_none() && version.ended.is_none());
        bound.or(arrived).map(|version| &version.name)
    }
}
