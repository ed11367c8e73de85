//! Chooses the pieces that the host needs, and binds what they use to what it has.
//!
//! No linker of the system can do this: code reaches a file's statics by their distance from itself, so it must
//! be placed near the host and know their addresses.

use super::addresses::{Addresses, Installed, Key, Owner};
use super::compare::{Comparison, Fate};
use super::identity::shown;
use super::image::{Binding, PieceId};
use super::pieces::{Contents, IMPORT_SLOT, Kind, Name, Reference, Role, Scope, Target};
use super::{Refused, refuse};
use crate::binary::readable;
use crate::host::{Place, Redirect};
use std::collections::{BTreeMap, HashMap};

/// A file's new version.
pub struct Change<'a> {
    pub contents: &'a Contents,
    pub comparison: &'a Comparison,
    pub addresses: Addresses<'a>,
}

#[derive(Default)]
pub struct Link {
    /// The pieces to place, each with the target of each of its references.
    pub pieces: BTreeMap<PieceId, Vec<Binding>>,
    /// The names that get a new body or address, with their offsets in the pieces.
    definitions: HashMap<Key, Definition>,
}

struct Definition {
    piece: PieceId,
    name: Name,
    /// The bodies that will jump to it.
    earlier: Vec<std::ops::Range<u64>>,
}

impl Link {
    pub fn of(changes: &[Change]) -> Result<Link, Refused> {
        let (mut link, mut waiting) = (Link::default(), Vec::new());
        for (file, change) in changes.iter().enumerate() {
            for (index, piece, name) in change.contents.named() {
                let key = change.addresses.key(name);
                if let Some(is_redirected) =
                    change.need(index, &key)?.filter(|_| !link.definitions.contains_key(&key))
                {
                    link.define(change, (file, index), is_redirected && piece.kind == Kind::Code);
                    waiting.push((file, index));
                }
            }
        }
        while let Some(id @ (file, index)) = waiting.pop() {
            if !link.pieces.contains_key(&id) {
                let references = changes[file].contents.pieces[index].references.iter();
                let bindings = references
                    .map(|it| link.bind(&changes[file], file, it))
                    .collect::<Result<Vec<_>, _>>()?;
                waiting.extend(bindings.iter().filter_map(Binding::piece));
                link.pieces.insert(id, bindings);
            }
        }
        link.check_for_folding(changes)?;
        Ok(link)
    }

    /// Records where the pieces went, and returns the jumps that make the host use them.
    pub fn settle(
        &self,
        changes: &[Change],
        placed: &HashMap<PieceId, u64>,
        installed: &mut Installed,
    ) -> Vec<Redirect> {
        let mut jumps = BTreeMap::new();
        for (key, Definition { piece, name, earlier }) in &self.definitions {
            let body = placed[piece] + name.offset;
            jumps.extend(earlier.iter().map(|it| (it.start, body)));
            installed.places.insert(
                key.clone(),
                earlier.iter().cloned().chain(std::iter::once(body..body + name.size)).collect(),
            );
            installed.neglected.remove(&key.1);
        }
        for (&(file, index), &start) in placed {
            let (piece, addresses) = (&changes[file].contents.pieces[index], changes[file].addresses);
            if let Some(origin) = &piece.origin {
                installed
                    .places
                    .entry(Key(Owner::File(addresses.file), format!("{origin}.")))
                    .or_default()
                    .push(start..start + piece.size);
            }
        }
        let redirect =
            |(from, to)| Redirect { function: Place::in_host(from), body: Some(Place::in_host(to)) };
        jumps.into_iter().map(redirect).collect()
    }

    fn define(&mut self, change: &Change, piece: PieceId, is_redirected: bool) {
        for name in &change.contents.pieces[piece.1].names {
            let key = change.addresses.key(name);
            let earlier = if is_redirected { change.addresses.places(&key) } else { Vec::new() };
            self.definitions.entry(key).or_insert(Definition { piece, name: name.clone(), earlier });
        }
    }

    fn bind(&mut self, change: &Change, file: usize, reference: &Reference) -> Result<Binding, Refused> {
        let (key, offset) = match &reference.target {
            Target::Import(name) => (change.addresses.shared_key(name), 0),
            &Target::Piece(index) => {
                let piece = &change.contents.pieces[index];
                let place = reference.at.wrapping_add_signed(reference.addend + 4);
                let name = piece
                    .names
                    .iter()
                    .rfind(|it| piece.kind == Kind::Code && it.offset <= place)
                    .or(piece.names.first());
                match name.filter(|_| matches!(reference.role, Role::Call | Role::Address)) {
                    Some(name) => (change.addresses.key(name), reference.at.wrapping_sub(name.offset)),
                    None => {
                        let (index, start) = piece.view_of.unwrap_or((index, 0));
                        return Ok(Binding::Piece((file, index), start + reference.at));
                    }
                }
            }
        };
        if change.contents.machine.is_thread_local(reference.kind) {
            let Some(start) = change.addresses.thread_local(&key) else {
                refuse!(
                    "changed code uses `{}`, a thread-local that is not in the executable",
                    shown(&key.1)
                );
            };
            return Ok(Binding::Address(start.wrapping_add(offset)));
        }
        // A library of the system does not stand in for what the file defines itself.
        let is_own = |index: usize| change.contents.pieces[index].names[0].scope != Scope::Inline;
        let is_absent = |index: usize| match is_own(index) {
            true => change.is_new_static(index) || change.addresses.places(&key).is_empty(),
            false => change.addresses.address(&key).is_none(),
        };
        if let Some(index) =
            reference.piece().filter(|&it| !self.definitions.contains_key(&key) && is_absent(it))
        {
            self.define(change, (file, index), false);
        }
        Ok(match (self.definitions.get(&key), change.addresses.address(&key)) {
            // A function keeps its address, and new code calls new code from the start.
            (Some(it), _) if reference.role == Role::Address && !it.earlier.is_empty() => {
                Binding::Address(it.earlier[0].start.wrapping_add(offset))
            }
            (Some(it), _) => Binding::Piece(it.piece, it.name.offset.wrapping_add(offset)),
            (None, Some(address)) => Binding::Address(address.wrapping_add(offset)),
            (None, None) if key.1.starts_with(IMPORT_SLOT) => {
                let import = &key.1[IMPORT_SLOT.len()..];
                let address = change.addresses.address(&change.addresses.shared_key(import));
                let Some(address) = address else { refuse!("undefined symbol `{}`", shown(import)) };
                Binding::Slot(address)
            }
            (None, None) if change.contents.optional.contains(&key.1) => Binding::Address(0),
            (None, None) => {
                refuse!("undefined symbol `{}`; save a file that defines it", shown(&key.1))
            }
        })
    }

    fn check_for_folding(&self, changes: &[Change]) -> Result<(), Refused> {
        self.definitions.values().try_for_each(|Definition { piece: (file, index), earlier, .. }| {
            let Change { contents, addresses, .. } = &changes[*file];
            addresses.program.check_unshared(earlier, |name| contents.find(name) == Some(*index))
        })
    }
}

impl Change<'_> {
    fn is_new_static(&self, index: usize) -> bool {
        self.comparison.fates[&index] == Fate::Added
            && self.contents.pieces[index].names[0].scope == Scope::File
    }

    /// None if the piece is placed only when other new code uses it. Else whether earlier bodies jump to it.
    fn need(&self, index: usize, key: &Key) -> Result<Option<bool>, Refused> {
        let (piece, places) = (&self.contents.pieces[index], self.addresses.places(key));
        let name = &piece.names[0];
        let was_strong =
            || self.addresses.program.shared(self.addresses.home, &key.1).is_none_or(|(_, it)| !it.is_weak);
        Ok(match self.comparison.fates[&index] {
            Fate::Kept
                if piece.is_variable()
                    && name.scope == Scope::File
                    && places.is_empty()
                    && self.addresses.home.file.is_none() =>
            {
                refuse!("the host's symbol table lacks `{}`; build it without stripping", shown(&key.1));
            }
            Fate::Kept => None,
            Fate::Replaced => (!places.is_empty()).then_some(true),
            Fate::Moved => Some(false),
            Fate::Added if self.is_new_static(index) => (piece.kind != Kind::ThreadLocal).then_some(false),
            Fate::Added if places.is_empty() => (name.scope == Scope::Program).then_some(false),
            // It has moved here from another file.
            Fate::Added if piece.kind == Kind::Code => {
                let is_standard = readable::is_standard(&key.1);
                (!is_standard
                    && (was_strong()
                        || name.scope == Scope::Program
                        || self.addresses.installed.neglected.contains(&key.1)))
                .then_some(true)
            }
            Fate::Added if places[0].end - places[0].start < name.size => {
                refuse!("the host already has a `{}`, which is smaller", shown(&key.1));
            }
            Fate::Added => None,
        })
    }
}
