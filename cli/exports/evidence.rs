//! Every definition that a subject or its build holds, reachable or not.

use std::collections::HashMap;

use rayon::prelude::*;

use super::build_files::{self, Member};
use super::subject::{Module, Subject};
use crate::binary::image::Symbol;
use crate::binary::readable;

/// A definition that the subject or its build holds.
pub struct Trace<'a> {
    pub symbol: String,
    /// Readable, and as it would be outside an unnamed namespace.
    pub name: String,
    pub place: Place<'a>,
}

pub enum Place<'a> {
    Module(&'a Module, &'a Symbol),
    Archive(Member),
}

/// Every trace of the symbols of interest.
pub struct Evidence<'a> {
    pub subject: &'a Subject,
    /// By name, less the parameters.
    traces: HashMap<String, Vec<Trace<'a>>>,
}

impl<'a> Evidence<'a> {
    pub fn gather(subject: &'a Subject, is_of_interest: impl Fn(&str) -> bool + Sync) -> Self {
        let mut places = Vec::new();
        for module in &subject.modules {
            let symbols = module.image.exports.iter().chain(&module.image.unexported);
            places.extend(symbols.map(|symbol| Place::Module(module, symbol)));
        }
        places.extend(build_files::members(subject).into_iter().map(Place::Archive));
        let found = places.into_par_iter().filter_map(|place| {
            let symbol = match &place {
                Place::Module(_, symbol) => &symbol.name,
                Place::Archive(member) => &member.symbol,
            };
            let name = is_of_interest(symbol).then(|| readable::name(symbol))?;
            Some(Trace { symbol: symbol.clone(), name: name.replace("(anonymous namespace)::", ""), place })
        });
        let mut traces = HashMap::<_, Vec<_>>::new();
        for trace in found.collect::<Vec<_>>() {
            traces.entry(readable::shortened(&trace.name).0.to_owned()).or_default().push(trace);
        }
        Evidence { subject, traces }
    }

    pub fn traces(&self) -> impl Iterator<Item = &Trace<'a>> {
        self.traces.values().flatten()
    }

    /// Those with this name, whatever their parameters.
    pub fn namesakes(&self, name: &str) -> &[Trace<'a>] {
        self.traces.get(readable::shortened(name).0).map_or(&[], Vec::as_slice)
    }
}

impl Trace<'_> {
    pub fn owner(&self) -> String {
        match &self.place {
            Place::Module(module, _) => module.name(),
            Place::Archive(member) => member.archive.clone(),
        }
    }
}
