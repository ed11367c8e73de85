//! Compares two versions of a file by their machine code. A caller that inlined a changed function, or relied on
//! anything else about it, has changed too, so no knowledge of the optimiser is needed.

use super::identity::shown;
use super::initial_values::Edit;
use super::initialise::INITIALISER;
use super::pieces::{Contents, Kind, Piece, Reference, Role, Scope};
use super::{Refused, refuse, variables};
use crate::binary::names::tidy;
use crate::build::Difference;
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    /// The host's own serves.
    Kept,
    /// A function whose earlier bodies will jump to the new one.
    Replaced,
    /// Old code must not meet it, so it gets a new address, and all that use it are replaced.
    Moved,
    Added,
}

pub struct Comparison {
    /// For each piece of the new version that has a name.
    pub fates: HashMap<usize, Fate>,
    /// The functions that differ, by symbol, with those whose clones do.
    pub changed: Vec<String>,
    pub start_up_differs: bool,
    pub notes: Vec<String>,
}

/// What the two objects do not tell.
pub struct Facts {
    /// The compiler may have changed how a file's private function is called, and left its name.
    pub reshapes: bool,
    pub edits: HashMap<String, Edit>,
    /// The edited tables of strings that the program has never changed.
    pub untouched: HashSet<String>,
    /// The constants of other files that have a new address.
    pub moved: HashSet<String>,
}

struct Comparer<'a> {
    old: &'a Contents,
    new: &'a Contents,
    facts: &'a Facts,
    found: Comparison,
}

/// `versions` are those that the host has run, the latest last.
pub fn compare(versions: &[Contents], new: &Contents, facts: &Facts) -> Result<Comparison, Refused> {
    let old = &versions[versions.len() - 1];
    match versions.iter().find_map(|it| it.layouts.first_difference(&new.layouts)) {
        Some(Difference::Class(class, member)) => refuse!(
            "the layout or virtual table of `{}` has changed{}, and existing objects have the old one",
            tidy(class),
            member.map(|it| format!(" at `{}`", tidy(it))).unwrap_or_default()
        ),
        Some(Difference::Enumeration(name, Some(enumerator))) => refuse!(
            "the value of `{enumerator}`{} has changed, and the program may hold the old one; add new enumerators at the end, or restart the host",
            if name.is_empty() { String::new() } else { format!(" in `{}`", tidy(name)) }
        ),
        Some(Difference::Enumeration(name, None)) => {
            refuse!("the size of `{}` has changed, and existing objects have the old one", tidy(name))
        }
        None => {}
    }
    let mut notes = Vec::new();
    let fates = variables::fates(versions, new, facts, &mut notes)?;
    let found = Comparison { fates, changed: Vec::new(), start_up_differs: false, notes };
    let mut comparer = Comparer { old, new, facts, found };
    comparer.start(versions)?;
    while comparer.spread()? {}
    comparer.renew_for_initialisers();
    Ok(comparer.finish())
}

impl Comparer<'_> {
    fn start(&mut self, versions: &[Contents]) -> Result<(), Refused> {
        let new = self.new;
        let is_pointed_to = |contents: &Contents, piece: usize| {
            contents.users().get(&piece).is_some_and(|it| it.iter().any(|(_, role)| *role == Role::Address))
        };
        for (index, piece, name) in new.named().filter(|(_, piece, _)| !piece.is_variable()) {
            let earlier = versions.iter().rev().find_map(|it| Some((it, it.find(&name.text)?)));
            let is_retyped = |before: &Piece| {
                before.shape.is_some() && piece.shape.is_some() && before.shape != piece.shape
            };
            let fate = match earlier {
                None => Fate::Added,
                Some((version, before)) if is_retyped(&version.pieces[before]) => {
                    if name.scope == Scope::Program {
                        refuse!(
                            "`{}` has another type under the same symbol, and calls under way use the old one; give it a new name",
                            shown(&name.text)
                        );
                    }
                    Fate::Moved
                }
                Some(_) if self.old.find(&name.text).is_some() || is_type_information(&name.text) => {
                    Fate::Kept
                }
                // It is back, and nothing has kept the host's copy up to date.
                Some(_) if piece.kind != Kind::Code => Fate::Moved,
                Some(_) if name.scope != Scope::File || !self.facts.reshapes => Fate::Replaced,
                Some((version, before)) if is_pointed_to(version, before) && is_pointed_to(new, index) => {
                    Fate::Replaced
                }
                Some(_) => Fate::Moved,
            };
            self.found.fates.insert(index, fate);
        }
        Ok(())
    }

    /// Returns whether a piece has moved, which changes its users.
    fn spread(&mut self) -> Result<bool, Refused> {
        let (old, new, mut has_moved) = (self.old, self.new, false);
        let earlier = |name: &str| old.find(name);
        for (index, piece, name) in new.named().filter(|(_, piece, _)| !piece.is_variable()) {
            let Some(before) = earlier(&name.text).filter(|_| self.found.fates[&index] == Fate::Kept) else {
                continue;
            };
            if is_type_information(&name.text) || self.is_same(before, index, &mut HashSet::new()) {
                continue;
            }
            if name.text.starts_with("_ZTV") && !self.has_same_entries(&old.pieces[before], piece) {
                refuse!("the {} has changed, and existing objects point to the old one", shown(&name.text));
            }
            has_moved |= piece.kind != Kind::Code;
            self.found
                .fates
                .insert(index, if piece.kind == Kind::Code { Fate::Replaced } else { Fate::Moved });
        }
        if !self.facts.reshapes {
            return Ok(has_moved);
        }
        // An unchanged caller shows that the function is called as before, and so does a pointer to it.
        let (old_users, new_users) = (old.users(), new.users());
        for (index, _, name) in new.named().filter(|(.., name)| name.scope == Scope::File) {
            let Some(before) = earlier(&name.text).filter(|_| self.found.fates[&index] == Fate::Replaced)
            else {
                continue;
            };
            let callers = old_users.get(&before).map_or(&[][..], |it| it);
            let is_pointed_to =
                |users: &[(usize, Role)]| users.iter().any(|(_, role)| *role == Role::Address);
            let is_kept = |(caller, _): &(usize, Role)| {
                let now = old.pieces[*caller].names.first().map(|name| new.find(&name.text));
                now.is_none_or(|now| now.is_some_and(|it| self.found.fates[&it] == Fate::Kept))
            };
            let is_safe =
                match (is_pointed_to(callers), new_users.get(&index).is_some_and(|it| is_pointed_to(it))) {
                    (false, false) => callers.iter().all(is_kept),
                    (before, now) => before == now,
                };
            if !is_safe {
                self.found.fates.insert(index, Fate::Moved);
                has_moved = true;
            }
        }
        Ok(has_moved)
    }

    /// An initialiser runs before any old function jumps to its new body. So all that leads from one to a replaced
    /// function must be new code too.
    fn renew_for_initialisers(&mut self) {
        let (new, fates) = (self.new, &mut self.found.fates);
        let callees = |piece: usize| {
            let used = new.uses(piece).into_iter().filter_map(Reference::piece);
            used.filter(|&it| new.pieces[it].kind == Kind::Code && !new.pieces[it].names.is_empty())
        };
        let initialisers = new
            .named()
            .filter(|(index, _, name)| name.text.contains(INITIALISER) && fates[index] == Fate::Added);
        let (mut waiting, mut callers) =
            (Vec::from_iter(initialisers.map(|(index, ..)| index)), HashMap::<_, Vec<_>>::new());
        while let Some(caller) = waiting.pop() {
            for callee in callees(caller) {
                waiting.extend((!callers.contains_key(&callee)).then_some(callee));
                callers.entry(callee).or_default().push(caller);
            }
        }
        waiting.extend(callers.keys().filter(|it| fates[it] == Fate::Replaced));
        while let Some(callee) = waiting.pop() {
            for &caller in callers.get(&callee).into_iter().flatten() {
                if fates[&caller] == Fate::Kept {
                    fates.insert(caller, Fate::Replaced);
                    waiting.push(caller);
                }
            }
        }
    }

    fn finish(mut self) -> Comparison {
        let (old, new) = (self.old, self.new);
        let clones = |contents: &Contents, origin: &str| -> Vec<usize> {
            (0..contents.pieces.len())
                .filter(|&it| contents.pieces[it].origin.as_deref() == Some(origin))
                .collect()
        };
        let are_same = |before: &[usize], now: &[usize]| {
            before.len() == now.len()
                && before.iter().zip(now).all(|(&a, &b)| self.is_same(a, b, &mut HashSet::new()))
        };
        let is_changed = |index| [Fate::Replaced, Fate::Moved].contains(&self.found.fates[&index]);
        let named = new.named().filter(|(index, piece, _)| piece.kind == Kind::Code && is_changed(*index));
        let mut changed: Vec<_> = named.map(|(.., name)| name.text.clone()).collect();
        for origin in old.pieces.iter().filter_map(|piece| piece.origin.as_ref()) {
            if !changed.contains(origin) && !are_same(&clones(old, origin), &clones(new, origin)) {
                changed.push(origin.clone());
            }
        }
        self.found.start_up_differs = !are_same(&old.start_up, &new.start_up);
        Comparison { changed, ..self.found }
    }

    /// `assumed` ends the circle of a function and its jump table.
    fn is_same(&self, old: usize, new: usize, assumed: &mut HashSet<(usize, usize)>) -> bool {
        let (before, now) = (&self.old.pieces[old], &self.new.pieces[new]);
        !assumed.insert((old, new))
            || (before.kind, before.size, &before.bytes, before.references.len())
                == (now.kind, now.size, &now.bytes, now.references.len())
                && before
                    .references
                    .iter()
                    .zip(&now.references)
                    .all(|(one, other)| self.is_same_reference(one, other, assumed))
    }

    fn is_same_reference(
        &self,
        old: &Reference,
        new: &Reference,
        assumed: &mut HashSet<(usize, usize)>,
    ) -> bool {
        let (before, now) = (self.old.label(old), self.new.label(new));
        let is_same_target = match (before.0, now.0, old.piece(), new.piece()) {
            (None, None, Some(old), Some(new)) => self.is_same(old, new, assumed),
            (Some(before), Some(now), _, None) => before == now && !self.facts.moved.contains(now),
            (Some(before), Some(now), _, Some(piece)) => {
                before == now
                    && match self.found.fates[&piece] {
                        Fate::Moved => false,
                        Fate::Added => !self.new.pieces[piece].is_variable() || old.piece().is_none(),
                        _ => true,
                    }
            }
            _ => false,
        };
        is_same_target && (old.offset, old.kind, before.1) == (new.offset, new.kind, now.1)
    }

    fn has_same_entries(&self, old: &Piece, new: &Piece) -> bool {
        let (before, now) = (old.references.iter(), new.references.iter());
        old.bytes == new.bytes && before.map(|it| self.old.label(it)).eq(now.map(|it| self.new.label(it)))
    }
}

/// It spells the compiler's number for a local type, and old and new objects must go on sharing it.
fn is_type_information(symbol: &str) -> bool {
    symbol.starts_with("_ZTS") || symbol.starts_with("_ZTI")
}
