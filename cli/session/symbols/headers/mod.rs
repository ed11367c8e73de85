//! Makes each object that a header defines exist once, though every plugin includes the header again.
//!
//! A plugin's references to such an object are bound to the instance that the session or the host has. The
//! initialisers of an `#include` run in the first plugin only, and not at all if the host has run them.

mod objects;
mod running;

use super::meaning::Vocabulary;
use super::naming::Typed;
use super::{Naming, Symbols, VERSIONED, Version};
use crate::binary::{Linkage, Object, Share, Site, Stretch, Symbol};
use crate::session::history::History;
use crate::session::readable;
use anyhow::Result;
use objects::{Form, Sorter, is_way_to_thread_local};
use std::collections::BTreeMap;

pub trait HostObjects {
    fn instance(&self, symbol: &Symbol, is_writable: bool) -> Result<Instance>;
    /// Whether the prelude or an earlier submission has included the header of this name.
    fn was_included_before(&self, header: &str) -> Result<bool>;
    /// False where the compiler cannot be asked about it.
    fn is_const(&self, symbol: &Symbol) -> Result<bool>;
}

#[derive(Clone, PartialEq)]
pub enum Instance {
    None,
    At {
        address: u64,
        header: Option<String>,
    },
    /// The host has had this constant, and keeps none that could be used.
    Gone,
    /// Why no code may use it.
    Barred(String),
}

/// What the object alone does not tell of a submission.
pub struct Circumstances<'a> {
    pub host: &'a dyn HostObjects,
    /// Changes with each edit of a header that the session has read.
    pub edition: &'a str,
    pub is_optimised: bool,
    /// There is no unoptimised build to turn to.
    pub is_last_word: bool,
    pub has_lambda: bool,
    pub has_priority: bool,
}

pub enum Obstacle {
    /// The optimiser has blurred something that must be known exactly.
    Optimised,
    Refused(String),
    Failed(anyhow::Error),
}

/// What a plugin adds to the session's record of its headers.
#[derive(Default)]
pub struct Sharing {
    versions: Vec<(String, Version)>,
    bodies: Vec<(String, usize)>,
    /// Each stretch of initialisers that the session meets for the first time, and the serial that brought it.
    met: Vec<(String, u32)>,
    /// The symbols that mean the host's objects, with their addresses.
    pub pins: Vec<(String, u64)>,
    /// The variables of namespace scope that the plugin shares, and that the compiler took for its own.
    pub statics: Vec<String>,
    pub runs_initialisers: bool,
}

/// An object of a header, as this plugin has it.
struct Copy {
    form: Form,
    key: String,
    /// The serial of the latest submission that it depends on.
    born: u32,
    /// The references to it, each with the stretch that holds it.
    sites: Vec<(Site, Option<usize>)>,
    /// The first stretch that refers to it, and so may be what constructs it.
    stretch: Option<usize>,
    /// Its name in the session, if an earlier plugin holds the instance.
    known: Option<String>,
    in_host: std::cell::OnceCell<Instance>,
}

struct Survey<'a> {
    symbols: &'a Symbols,
    object: &'a Object,
    history: &'a History,
    typed: Typed<'a>,
    circumstances: &'a Circumstances<'a>,
    stretches: Vec<Stretch>,
    /// By symbol.
    copies: BTreeMap<usize, Copy>,
}

impl Symbols {
    /// Comes before [`Symbols::name`], which then sees a header's object as it sees an inline variable.
    pub fn share_headers(
        &self,
        object: &mut Object,
        history: &History,
        typed: Typed,
        circumstances: &Circumstances,
    ) -> Result<Sharing, Obstacle> {
        let stretches = object.stretches()?;
        let sorter = Sorter { object, history, typed, has_lambda: circumstances.has_lambda };
        let (copies, exported) =
            (self.copies(&sorter, &stretches, circumstances.edition), sorter.typed_yet_private());
        let survey = Survey { symbols: self, object, history, typed, circumstances, stretches, copies };
        let (runs, mut sharing) = (survey.runs()?, Sharing::default());
        let (mut shares, mut unshared) = (Vec::new(), Vec::new());
        for (&symbol, copy) in &survey.copies {
            match survey.share(symbol, copy, &runs, &mut sharing)? {
                Some(share) => shares.push(share),
                None => unshared.extend((copy.form == Form::Static).then_some(symbol)),
            }
        }
        sharing.met = (0..runs.each.len()).filter_map(|stretch| survey.news_of(stretch)).collect();
        for (stretch, run) in survey.stretches.into_iter().zip(runs.each) {
            match run {
                Some(_) => sharing.runs_initialisers |= stretch.does_something(object),
                None => object.skip(&stretch)?,
            }
        }
        object.withhold_users_of(&unshared);
        shares.extend(exported);
        if let Err(error) = object.share(&shares) {
            circumstances.need_exact_code()?;
            let cause =
                format!("a static variable of a header cannot be shared between lines, since {error}");
            return Err(Obstacle::Refused(format!("{cause}; make it `inline`")));
        }
        Ok(sharing)
    }

    fn copies(&self, sorter: &Sorter, stretches: &[Stretch], edition: &str) -> BTreeMap<usize, Copy> {
        let Sorter { object, history, .. } = *sorter;
        let (layout, mut sites) = (object.layout(), BTreeMap::<_, Vec<_>>::new());
        // A global that nothing uses yet would still become the session's.
        let is_global = |it: &usize| {
            object.symbols[*it].linkage == Linkage::Strong && object.is_variable(&object.symbols[*it])
        };
        sites.extend((0..object.symbols.len()).filter(is_global).map(|it| (it, Vec::new())));
        let for_sanitizer = object.lists_for_sanitizer();
        for site in &object.sites {
            let is_candidate = |&it: &usize| {
                object.symbols[it].section.is_some() && object.symbols[it].linkage != Linkage::Weak
            };
            let is_way = |&it: &usize| is_way_to_thread_local(&object.symbols[it]);
            let Some(target) =
                layout.target(site).filter(|it| is_candidate(it) && !site.is_call || is_way(it))
            else {
                continue;
            };
            // The lists of the plugin's initialisers, and of its variables for a sanitizer, keep to the plugin's.
            if !for_sanitizer.contains(&site.section) && !object.is_call_list(site.section) {
                sites
                    .entry(target)
                    .or_default()
                    .push((*site, stretches.iter().position(|it| it.holds(site))));
            }
        }
        let vocabulary = std::cell::LazyCell::new(|| Vocabulary::of(history));
        let copies = sites.into_iter().filter_map(|(index, sites)| {
            let symbol = &object.symbols[index];
            let form = sorter.form(symbol)?;
            let meaning = vocabulary.meaning(&symbol.name, form != Form::Global);
            // An edit of a header may have made it another object, but a variable keeps its value.
            let key = match form {
                Form::Global | Form::Hidden => meaning.key,
                Form::Static => format!("{} static {:?}", meaning.key, symbol.size),
                Form::Constant => format!("{} constant {:?} {edition}", meaning.key, symbol.size),
                Form::Function => format!("{} function {edition}", meaning.key),
            };
            let versions = self.versions.get(&key).and_then(|versions| versions.last());
            let known = versions.filter(|it| it.ended.is_none()).map(|version| version.name.clone());
            let stretch = sites.iter().filter_map(|(_, stretch)| *stretch).min();
            let stretch = stretch.filter(|_| matches!(form, Form::Static | Form::Global));
            let born = meaning.born.unwrap_or(0).max(latest_include(history));
            Some((index, Copy { form, key, born, sites, stretch, known, in_host: Default::default() }))
        });
        copies.collect()
    }
}

impl Survey<'_> {
    /// None leaves the plugin its own copy, or leaves the symbol to the loader.
    fn share(
        &self,
        index: usize,
        copy: &Copy,
        runs: &running::Runs,
        sharing: &mut Sharing,
    ) -> Result<Option<Share>, Obstacle> {
        let symbol = &self.object.symbols[index];
        let is_run = |stretch: &Option<usize>| stretch.is_none_or(|it| runs.each[it].is_some());
        let mut sites = Vec::from_iter(copy.sites.iter().filter(|(_, stretch)| is_run(stretch)).copied());
        if sites.is_empty() && (copy.form != Form::Global || copy.known.is_some()) {
            return Ok(None);
        }
        if !self.object.can_share() {
            return self.refuse_unless_const(index, copy, runs).map(|()| None);
        }
        if symbol.is_thread_local && !self.may_share_thread_local(index, copy, runs)? {
            return Ok(None);
        }
        let in_host = self.in_host(index, copy)?;
        let (name, linkage) = match (copy.form, &copy.known, in_host) {
            (Form::Hidden, ..) => (symbol.name.clone(), Linkage::Weak),
            (_, _, Instance::Barred(reason)) if runs.uses(self, index) => {
                return Err(Obstacle::Refused(reason.clone()));
            }
            (_, _, Instance::Barred(_)) => return Ok(None),
            (_, _, Instance::At { address, .. }) => {
                if !address.is_multiple_of(self.object.alignment(symbol)) {
                    self.circumstances.need_exact_code()?;
                }
                sharing.pins.push((format!("{}{VERSIONED}host", symbol.name), *address));
                (format!("{}{VERSIONED}host", symbol.name), Linkage::Weak)
            }
            (Form::Global, None, _) => return Ok(None),
            (Form::Global, ..) => (symbol.name.clone(), Linkage::Strong),
            (_, Some(name), _) => (name.clone(), Linkage::Weak),
            // Nothing has constructed it, and nothing that can run uses it.
            _ if !is_run(&copy.stretch) => return Ok(None),
            _ => (self.define(symbol, copy, sharing), Linkage::Weak),
        };
        if copy.known.is_some() || *in_host != Instance::None && *in_host != Instance::Gone {
            let own =
                sites.iter().map(|(site, stretch)| self.constructs_again(index, copy, site, *stretch, runs));
            let mut own = own.collect::<Result<Vec<_>>>()?.into_iter();
            sites.retain(|_| own.next() == Some(false));
        }
        if copy.form == Form::Static && sites.iter().any(|(_, stretch)| stretch.is_none()) {
            sharing.statics.extend(crate::binary::names::source_name(&symbol.name));
        }
        Ok(Some(Share {
            symbol: index,
            name,
            linkage,
            sites: sites.into_iter().map(|(site, _)| site).collect(),
        }))
    }

    fn define(&self, symbol: &Symbol, copy: &Copy, sharing: &mut Sharing) -> String {
        let name = format!("{}{VERSIONED}{}", symbol.name, self.symbols.generation);
        let born = copy.stretch.and_then(|it| self.news_of(it)).map_or(copy.born, |(_, born)| born);
        let (entity, ended) = Default::default();
        let version = Version { name: name.clone(), entity, born, ended, stateless: false, stale: false };
        sharing.bodies.extend(symbol.section.map(|section| (name.clone(), section)));
        sharing.versions.push((copy.key.clone(), version));
        name
    }

    /// Where each plugin must keep its own copy, that will do for a constant.
    fn refuse_unless_const(&self, index: usize, copy: &Copy, runs: &running::Runs) -> Result<(), Obstacle> {
        let symbol = &self.object.symbols[index];
        if matches!(copy.form, Form::Static | Form::Global)
            && runs.uses(self, index)
            && !self.circumstances.host.is_const(symbol)?
        {
            let cure =
                "is a variable of a header, and on macOS each line would have its own; make it `inline`";
            return Err(Obstacle::Refused(format!("`{}` {cure}", readable::symbol(&symbol.name))));
        }
        Ok(())
    }

    fn in_host<'a>(&self, index: usize, copy: &'a Copy) -> Result<&'a Instance> {
        let is_asked = copy.known.is_none()
            && !matches!(copy.form, Form::Function | Form::Hidden)
            && self.object.can_share();
        if copy.in_host.get().is_none() && is_asked {
            let symbol = &self.object.symbols[index];
            let found = self.circumstances.host.instance(symbol, copy.form != Form::Constant)?;
            let _ = copy.in_host.set(found);
        }
        Ok(copy.in_host.get_or_init(|| Instance::None))
    }
}

impl Circumstances<'_> {
    fn need_exact_code(&self) -> Result<(), Obstacle> {
        if self.is_optimised && !self.is_last_word { Err(Obstacle::Optimised) } else { Ok(()) }
    }
}

impl Sharing {
    pub(in crate::session) fn add_to(&mut self, naming: &mut Naming) {
        naming.versions.append(&mut self.versions);
        naming.bodies.append(&mut self.bodies);
        naming.met.append(&mut self.met);
    }
}

impl From<anyhow::Error> for Obstacle {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(error)
    }
}

/// The object does not tell which header defines what, so all of it lasts until the latest include is taken back.
fn latest_include(history: &History) -> u32 {
    history.parts.iter().rfind(|part| part.include().is_some()).map_or(0, |part| part.serial)
}
