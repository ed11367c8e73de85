//! Makes the host use a function that was typed at the prompt in place of its own.

use super::addresses::Addresses;
use super::identity::shown;
use super::pieces::{Contents, Role};
use super::saves::{Patience, State};
use super::updates::Update;
use super::{Refused, Replacer, flags, refuse};
use crate::binary::coff::map::{Entry, Map};
use crate::binary::{abi, readable};
use crate::build::Cancel;
use crate::host::{Install, Place, PluginId, Redirect, UnderWay};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};

#[derive(Clone, Serialize, Deserialize)]
pub struct Typed {
    pub(super) symbol: String,
    pub(super) file: usize,
    /// The prompt's first body, which jumps to its latest.
    body: Place,
}

impl Replacer {
    /// Whether the host's own code defines it, and not a library of the system.
    pub fn has_function(&self, symbol: &str) -> anyhow::Result<bool> {
        // An older runtime hangs up on a request that it does not know. There, each function is the prompt's own.
        if self.program.get().is_none() && !self.host.is_understood()? {
            return Ok(false);
        }
        if self.has_microsoft_abi {
            // A C function from a library is likely the system's.
            let is_own =
                |it: &&Entry| !it.is_static && (abi::is_microsoft(symbol) || !it.object.contains(':'));
            let map = self.map.get_or_init(|| Map::of(&self.executable).ok());
            let is_defined =
                map.iter().flat_map(|map| &map.entries).filter(is_own).any(|it| it.name == symbol);
            return Ok((is_defined || abi::is_microsoft(symbol) && self.host.find(&[symbol])?[0].is_some())
                && !readable::is_standard(symbol));
        }
        let modules = &self.program()?.0;
        if modules[0].symbols.is_empty() {
            // With no symbol table to read, all that is left is to say why it cannot be replaced.
            return Ok(symbol.starts_with("_Z")
                && !readable::is_standard(symbol)
                && self.host.find(&[symbol])?[0].is_some());
        }
        Ok(modules.iter().any(|module| module.shared(symbol).is_some_and(|it| it.is_function && !it.is_stub)))
    }

    /// Whether the prompt has replaced it already.
    pub fn is_typed(&self, symbol: &str, cancel: &Cancel) -> Result<bool, Refused> {
        Ok(self.has_state(cancel)?
            && self.with_state(cancel, |state| Ok(state.typed.iter().any(|it| it.symbol == symbol)))?)
    }

    fn has_state(&self, cancel: &Cancel) -> anyhow::Result<bool> {
        Ok(self.lock(cancel)?.is_some() || self.is_remembered())
    }

    /// Takes each symbol with its new body. Returns the jumps to make as that plugin loads, and any notes. The host
    /// behaves as before until then.
    pub fn replace_with_typed(
        &self,
        functions: &[(String, Place)],
        cancel: &Cancel,
        waiting: &mut dyn FnMut(),
    ) -> Result<(Vec<Redirect>, Vec<String>), Refused> {
        self.with_state(cancel, |state| {
            let (mut typed, mut notes, patience) =
                (Vec::new(), Vec::new(), &mut Patience { cancel, waiting });
            for (symbol, body) in functions {
                let file = self.free_callers(state, symbol, &mut notes, patience);
                self.remember(state);
                let file =
                    file.map_err(|it| it.within(format_args!("cannot replace `{}`", shown(symbol))))?;
                typed.push(Typed { symbol: symbol.clone(), file, body: *body });
            }
            let jumps = self.jumps(state, &typed, true)?;
            state.typed.extend(typed);
            self.remember(state);
            Ok((jumps, notes))
        })
    }

    /// The jumps that give the host its own functions back from these plugins.
    pub fn restore(&self, plugins: &[PluginId], cancel: &Cancel) -> Result<Vec<Redirect>, Refused> {
        if !self.has_state(cancel)? {
            return Ok(Vec::new());
        }
        self.with_state(cancel, |state| {
            let undone: Vec<_> = state.typed.extract_if(.., |it| plugins.contains(&it.body.plugin)).collect();
            if undone.is_empty() {
                return Ok(Vec::new());
            }
            self.remember(state);
            // An earlier one is left where a definition of another type came between the two.
            let left: Vec<_> = state
                .typed
                .iter()
                .filter(|it| undone.iter().any(|gone| gone.symbol == it.symbol))
                .cloned()
                .collect();
            Ok([self.jumps(state, &undone, false)?, self.jumps(state, &left, true)?].concat())
        })
    }

    fn jumps(&self, state: &State, functions: &[Typed], is_in_force: bool) -> anyhow::Result<Vec<Redirect>> {
        let (exported, mut jumps) = (HashMap::new(), Vec::new());
        for typed in functions {
            jumps.extend(typed.jumps(&self.addresses(state, typed.file, &exported)?, is_in_force));
        }
        Ok(jumps)
    }

    /// Callers in the function's own file may have inlined it, or rely on what it does. They are replaced by the
    /// same source, compiled as if the function were another file's. Returns that file.
    fn free_callers(
        &self,
        state: &mut State,
        symbol: &str,
        notes: &mut Vec<String>,
        patience: &mut Patience,
    ) -> Result<usize, Refused> {
        let mut definers = state.files.iter_mut().enumerate().filter(|(_, file)| file.defines(symbol));
        let (index, file) = loop {
            let Some((index, file)) = definers.next() else {
                refuse!(
                    "it is inline, or its library is not among those that the host's build made replaceable"
                );
            };
            file.load(self.program()?, self.is_clang).map_err(|it| it.within(file.name()))?;
            if file.home.is_some() {
                break (index, file);
            }
        };
        let is_optimised = flags::is_optimised(&file.unit.command);
        let (opaque, mut pending) = (flags::opaque(file.latest().machine, self.is_clang), None);
        if file.history.opaque_flags.is_empty()
            && (is_optimised || !callers(file.latest(), symbol).is_empty())
        {
            if let Some(input) = file.edited_input() {
                refuse!(
                    "its callers in {} must be compiled again, and {} was edited after the host was built",
                    file.name(),
                    input.display()
                );
            }
            file.cool();
            file.history.opaque_flags = opaque.clone();
            let updated = self.updates(state, &[index], patience.cancel);
            state.files[index].history.opaque_flags.clear();
            pending = Some(updated?);
        }
        let (file, update) = (&state.files[index], pending.as_ref().and_then(|it| it.updates.first()));
        let contents = update.map_or(file.latest(), |it| &it.version.contents);
        if is_optimised && contents.find(symbol).is_some_and(|it| contents.pieces[it].names[0].is_hidden) {
            refuse!(
                "its declaration makes it hidden, so {} may have inlined it; edit it under `livecpp watch`",
                file.name()
            );
        }
        // GCC inlines a recursive function into itself whatever the flags.
        let is_recursive =
            |index| contents.uses(index).iter().any(|it| it.role == Role::Call && it.piece() == Some(index));
        if contents.find(symbol).is_some_and(|it| contents.pieces[it].is_inlined && !is_recursive(it)) {
            refuse!("its callers in {} always inline it; edit it under `livecpp watch`", file.name());
        }
        let exported = HashMap::new();
        let (addresses, suspects) =
            (self.addresses(state, index, &exported)?, suspects(state, index, update, symbol));
        addresses.program.check_unshared(&addresses.places(&addresses.shared_key(symbol)), |name| {
            contents.find(name) == contents.find(symbol)
        })?;
        let asked: Vec<_> =
            suspects.into_iter().map(|it| (it.clone(), addresses.code_of(&it, file.latest()))).collect();
        for (caller, mark) in self.send(Install::default(), &asked, patience)? {
            let caller = shown(&caller);
            match mark {
                UnderWay::Yes => refuse!(
                    "`{caller}` is running, and may have inlined it or rely on what it does; move one of the two to another file, or build the host without optimisation"
                ),
                UnderWay::Perhaps => notes.push(format!(
                    "another thread may be inside `{caller}`, which may have inlined the old one; it keeps that until it returns"
                )),
                UnderWay::No => {}
            }
        }
        if let Some(pending) = pending {
            self.install(state, pending, patience)?;
            state.files[index].history.opaque_flags = opaque;
        }
        Ok(index)
    }
}

impl Typed {
    pub(super) fn jumps(&self, addresses: &Addresses, is_in_force: bool) -> Vec<Redirect> {
        let key = addresses.shared_key(&self.symbol);
        let places = addresses.places(&key);
        let saved = places
            .last()
            .filter(|_| addresses.installed.places.contains_key(&key))
            .map(|it| Place::in_host(it.start));
        let body = if is_in_force { Some(self.body) } else { saved };
        places.iter().map(|place| Redirect { function: Place::in_host(place.start), body }).collect()
    }
}

/// The functions whose old code may hold something of the function's.
fn suspects(state: &State, file: usize, update: Option<&Update>, symbol: &str) -> Vec<String> {
    let file = &state.files[file];
    let (old, new) = (file.latest(), update.map_or(file.latest(), |it| &it.version.contents));
    let callers = callers(new, symbol);
    // GCC inlines the likely target of a virtual call, and nothing then names it.
    let is_virtual = callers.iter().any(|it| it.starts_with("_ZTV"));
    // With no optimiser, a caller has at most lost its handlers for what the function could not throw.
    let uses = |contents: &Contents, name: &str| contents.find(name).map(|it| contents.uses(it).len());
    let is_optimised = flags::is_optimised(&file.unit.command);
    let changed = update
        .iter()
        .flat_map(|it| &it.comparison.changed)
        .filter(|it| is_optimised || uses(old, it) != uses(new, it));
    let behind = changed.chain(file.history.outlived.iter().filter(|_| is_optimised));
    behind
        .filter(|it| *it != symbol && (is_virtual || callers.contains(&***it) || new.find(it).is_none()))
        .cloned()
        .collect()
}

/// All that lead to the function, however indirectly.
fn callers<'a>(contents: &'a Contents, symbol: &str) -> HashSet<&'a str> {
    let (users, mut found) = (contents.users(), HashSet::new());
    let mut waiting = Vec::from_iter(contents.find(symbol));
    while let Some(next) = waiting.pop() {
        let new = users.get(&next).into_iter().flatten().map(|(user, _)| *user);
        waiting.extend(
            new.filter(|&it| contents.pieces[it].names.first().is_some_and(|name| found.insert(&*name.text))),
        );
    }
    found
}
