//! Everything that the session has declared, in order. Only ever appended to, or cut back by an undo.
//!
//! C++ cannot take a declaration back. So when a name is defined again, the *earlier* text is written with
//! another name in its place, and what the user types is always compiled as typed.

pub mod hide;
pub mod part;
pub mod redefine;
pub mod render;

use part::{Declared, Kind, Part};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct History {
    pub parts: Vec<Arc<Part>>,
    /// By name, oldest first.
    retirements: HashMap<Arc<str>, Vec<Retirement>>,
    /// The names that a header has declared too, which the session's text spells otherwise from then on.
    hidings: HashMap<Arc<str>, (Retirement, hide::Clash)>,
    /// Parts left out since a later one took their place: index and serial of the later one.
    displaced: HashMap<usize, u32>,
}

/// A name given up to a new definition.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Retirement {
    pub path: Vec<Arc<str>>,
    /// Of the submission that defined the name again.
    pub serial: u32,
    /// The parts from `first` up to `end` know the name by its old meaning.
    first: usize,
    end: usize,
    /// The parts that declare overloads which were not replaced, and so keep the name too.
    spared: Vec<usize>,
    was_type: bool,
    /// What stands before `::name`, where that is not the namespace: an enumerator's enumeration.
    enumeration: Option<Arc<str>>,
}

/// Between a retired name and the serial of the submission that retired it.
pub const RETIRED: &str = "__livecpp";

/// How earlier text spells a name that submission `serial` defined again.
pub fn retired_name(name: &str, serial: u32) -> String {
    let spell = |c: char| match super::syntax::token::is_word_character(c) {
        true => c.to_string(),
        false => format!("_{:x}", u32::from(c)),
    };
    format!("{}{RETIRED}{serial}", name.chars().map(spell).collect::<String>())
}

impl History {
    /// Of the next submission: one more than that of the last one that declared something.
    pub fn next_serial(&self) -> u32 {
        self.parts.last().map_or(1, |part| part.serial + 1)
    }

    /// Forgets submission `serial` and those after it.
    pub fn cut_back(&mut self, serial: u32) {
        self.parts.truncate(self.parts.partition_point(|part| part.serial < serial));
        self.hidings.retain(|_, (hiding, _)| hiding.first < self.parts.len());
        self.displaced.retain(|_, by| *by < serial);
        self.retirements.retain(|_, retirements| {
            retirements.retain(|retirement| retirement.serial < serial);
            !retirements.is_empty()
        });
    }

    /// Whether any name is written with another spelling.
    pub fn respells(&self) -> bool {
        !self.retirements.is_empty() || !self.hidings.is_empty()
    }

    /// Every declaration made, with the index of its part.
    pub fn declarations(&self) -> impl Iterator<Item = (usize, &Declared)> {
        let parts = self.parts.iter().enumerate();
        parts.flat_map(|(index, part)| part.declares.iter().map(move |declared| (index, declared)))
    }

    /// The declarations that later input can name.
    pub fn live(&self) -> impl Iterator<Item = (usize, &Declared)> {
        self.declarations().filter(|&(index, declared)| {
            !self.displaced.contains_key(&index)
                && self
                    .retirements_after(index, declared)
                    .all(|retirement| retirement.spared.contains(&index))
        })
    }

    /// The serial that ended each spelling that the declaration in part `index` has had; `u32::MAX` for its own
    /// name while it keeps that. Only an overload that a retirement spared has more than one.
    pub fn lifetimes(&self, index: usize, declared: &Declared) -> Vec<u32> {
        let mut serials = Vec::new();
        for retirement in self.retirements_after(index, declared) {
            serials.push(retirement.serial);
            if !retirement.spared.contains(&index) {
                return serials;
            }
        }
        serials.push(u32::MAX);
        serials
    }

    fn retirements_after<'a>(
        &'a self,
        index: usize,
        declared: &'a Declared,
    ) -> impl Iterator<Item = &'a Retirement> {
        let retirements = self.retirements.get(&declared.name).into_iter().flatten();
        retirements
            .filter(move |it| declared.kind != Kind::Macro && it.path == declared.path && index < it.end)
    }

    /// Whether submission `serial` changed how the text before it is written.
    pub fn rewrites(&self, serial: u32) -> bool {
        self.displaced.values().any(|&by| by == serial)
            || self.retirements.values().flatten().any(|retirement| retirement.serial == serial)
    }
}
