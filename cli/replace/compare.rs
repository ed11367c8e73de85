//! Compares two versions of a file by their machine code. A caller that inlined a changed function, or relied on
//! anything else about it, has changed too, so no knowledge of the optimiser is needed.

use super::pieces::{Contents, Kind, Piece, Reference, Role, Scope, Target};
use super::shapes::NO_FUNCTION;
use super::{Refused, refuse, variables};
use crate::binary::{names, readable};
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
    /// The name that each kept variable had before.
    pub earlier_names: HashMap<usize, String>,
    /// The functions that differ, by symbol, with those whose clones do.
    pub changed: Vec<String>,
    pub start_up_differs: bool,
    pub notes: Vec<String>,
}

struct Comparer<'a> {
    old: &'a Contents,
    new: &'a Contents,
    found: Comparison,
}

/// `versions` are those that the host has run, the latest last. With `reshapes`, the compiler may have changed how a
/// file's private function is called, and left its name.
pub fn compare(versions: &[Contents], new: &Contents, reshapes: bool) -> Result<Comparison, Refused> {
    let old = &versions[versions.len() - 1];
    if let Some(class) = versions.iter().find_map(|it| it.layouts.first_difference(&new.layouts)) {
        refuse!(
            "the layout or virtual table of `{}` has changed, and existing objects have the old one",
            names::tidy(class)
        );
    }
    let mut notes = Vec::new();
    let earlier_names = variables::match_up(versions, new, &mut notes)?;
    let (fates, changed) = Default::default();
    let found = Comparison { fates, earlier_names, changed, start_up_differs: false, notes };
    let mut comparer = Comparer { old, new, found };
    comparer.start(versions)?;
    while comparer.spread(reshapes)? {}
    Ok(comparer.finish())
}

impl Comparer<'_> {
    fn start(&mut self, versions: &[Contents]) -> Result<(), Refused> {
        let (old, new) = (self.old, self.new);
        let differs =
            |(function, types): &(&String, &_)| old.local_types.get(*function).is_some_and(|it| it != *types);
        let reshaped: Vec<_> =
            new.local_types.iter().filter(differs).map(|(function, _)| &**function).collect();
        for (index, piece, name) in new.named() {
            let fate = match old.find(&name.text).map(|it| &old.pieces[it]) {
                _ if piece.is_variable() && self.found.earlier_names.contains_key(&index) => Fate::Kept,
                _ if piece.is_variable() => Fate::Added,
                // Nothing has kept the host's copy up to date.
                None if versions.iter().any(|it| it.find(&name.text).is_some()) => match piece.kind {
                    Kind::Code if name.scope != Scope::File => Fate::Replaced,
                    _ => Fate::Moved,
                },
                None => Fate::Added,
                Some(_) if reshaped.iter().any(|function| mentions_inside(&name.text, function)) => {
                    let is_stored = name.text.contains("_M_invoke") || name.text.starts_with("_ZTV");
                    let note =
                        "lambdas or local classes have changed shape; those made earlier keep their old code";
                    self.found.notes.extend(is_stored.then(|| note.to_owned()));
                    Fate::Moved
                }
                Some(Piece { shape: Some(before), .. })
                    if piece.shape.as_ref().is_some_and(|it| it != before) =>
                {
                    if name.scope == Scope::Program {
                        refuse!(
                            "`{}` has another type under the same symbol, and calls under way use the old one",
                            readable::name(&name.text)
                        );
                    }
                    Fate::Moved
                }
                Some(_) => Fate::Kept,
            };
            self.found.fates.insert(index, fate);
        }
        Ok(())
    }

    /// Returns whether a piece has moved, which changes its users.
    fn spread(&mut self, reshapes: bool) -> Result<bool, Refused> {
        let (old, new, mut has_moved) = (self.old, self.new, false);
        let earlier = |name: &str| old.find(name);
        for (index, piece, name) in new.named().filter(|(_, piece, _)| !piece.is_variable()) {
            let Some(before) = earlier(&name.text).filter(|_| self.found.fates[&index] == Fate::Kept) else {
                continue;
            };
            if self.is_same(before, index, &mut HashSet::new()) {
                continue;
            }
            if name.text.starts_with("_ZTV") && !self.has_same_entries(&old.pieces[before], piece) {
                refuse!(
                    "the {} has changed, and existing objects point to the old one",
                    readable::name(&name.text)
                );
            }
            if piece.kind != Kind::Code && name.scope == Scope::Program {
                refuse!(
                    "the constant `{}` has changed, and other files may use the old one",
                    readable::name(&name.text)
                );
            }
            has_moved |= piece.kind != Kind::Code;
            self.found
                .fates
                .insert(index, if piece.kind == Kind::Code { Fate::Replaced } else { Fate::Moved });
        }
        if !reshapes {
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
        let (before, now) = (label(self.old, old), label(self.new, new));
        let is_same_target = match (before.0, now.0, old.piece(), new.piece()) {
            (None, None, Some(old), Some(new)) => self.is_same(old, new, assumed),
            (Some(before), Some(now), _, None) => before == now,
            (Some(before), Some(now), _, Some(piece)) => {
                before == self.found.earlier_names.get(&piece).map_or(now, |it| it)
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
        old.bytes == new.bytes && before.map(|it| label(self.old, it)).eq(now.map(|it| label(self.new, it)))
    }
}

/// The target's name if it has one, and the offset from that.
fn label<'a>(contents: &'a Contents, reference: &'a Reference) -> (Option<&'a str>, i64) {
    let offset = reference.at.cast_signed() + reference.addend;
    match &reference.target {
        Target::Import(name) => (Some(name), offset),
        Target::Piece(index) => match contents.pieces[*index].names.first() {
            Some(name) => (Some(&name.text), offset - name.offset.cast_signed()),
            None => (None, offset),
        },
    }
}

/// Whether the symbol is, or is made for, a lambda or class inside the function.
fn mentions_inside(symbol: &str, function: &str) -> bool {
    if function == NO_FUNCTION {
        return symbol.contains("$_");
    }
    let own = function.trim_start_matches('~').split('<').next().unwrap_or_default();
    let is_inside = |text: String| [")::", " const::", "main::"].iter().any(|it| text.contains(it));
    (own.starts_with("operator") || names::identifiers(symbol).any(|it| it == own))
        && symbol.starts_with("_Z")
        && names::demangle(symbol).is_none_or(is_inside)
}
