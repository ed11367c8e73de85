//! Lets a global of the session have a name that a header has too. The prelude holds headers that the user never
//! asked for, so `double time` must work. The session's text then spells the name otherwise.

use super::part::{Declared, Kind};
use super::{History, Retirement};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The serial in the spelling of a name that hides a header's.
pub const HIDING: u32 = u32::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Clash {
    /// The header's is global too, and may have the same symbol.
    Redeclared,
    /// The header's comes in through `using namespace`.
    Ambiguous,
}

impl History {
    /// Returns false if the name is hidden already, or is not one that the session defines. The parts from
    /// `first_new` on are those of the submission at hand.
    pub fn hide(&mut self, name: &Arc<str>, clash: Clash, first_new: usize) -> bool {
        let earliest = if clash == Clash::Redeclared { first_new } else { 0 };
        let is_it = |(index, it): &(usize, &Declared)| {
            it.name == *name
                && *index >= earliest
                && it.path.is_empty()
                && !matches!(it.kind, Kind::Attached | Kind::Macro)
        };
        let found: Vec<_> = self.declarations().filter(is_it).collect();
        let Some((_, defined)) = found.iter().rfind(|(_, it)| it.defined && !self.hidings.contains_key(name))
        else {
            return false;
        };
        let hiding = Retirement {
            path: Vec::new(),
            serial: HIDING,
            first: found[0].0,
            end: usize::MAX,
            spared: Vec::new(),
            was_type: defined.kind.is_type(),
            enumeration: if let Kind::Enumerator(name) = &defined.kind { Some(name.clone()) } else { None },
        };
        self.hidings.insert(name.clone(), (hiding, clash));
        true
    }

    pub fn clash_of(&self, name: &str) -> Option<Clash> {
        self.hidings.get(name).map(|(_, clash)| *clash)
    }
}
