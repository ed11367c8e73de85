//! Works out what a save changes. Neither the host nor what is known of it changes here.

use super::addresses::{Key, Owner};
use super::compare::{Comparison, Facts, Fate, compare};
use super::files::{File, Version, modified};
use super::identity::{Identities, Setting};
use super::pieces::{Kind, Scope};
use super::saves::State;
use super::texts::Edition;
use super::{Refused, Replacer, flags, initial_values, initialise, variables};
use crate::build::{Cancel, Cancelled};
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};

/// All that one save brings.
pub struct Pending {
    pub updates: Vec<Update>,
    pub identities: Identities,
    /// The inputs of the files that were compiled.
    pub saved: Edition,
}

/// A file's new version, compared with the host's.
pub struct Update {
    pub file: usize,
    pub version: Version,
    pub comparison: Comparison,
    /// The variables to initialise, in order, as the compiler spells them.
    pub initialised: Vec<String>,
    facts: Facts,
}

impl Replacer {
    /// A file that the linker left out has no update.
    pub(super) fn updates(
        &self,
        state: &mut State,
        files: &[usize],
        cancel: &Cancel,
    ) -> Result<Pending, Refused> {
        let program = self.program()?;
        let inputs = files.iter().flat_map(|&it| &state.files[it].unit.inputs);
        let dates =
            Vec::from_iter(HashSet::<_>::from_iter(inputs).into_iter().map(|it| (it.clone(), modified(it))));
        let compile = |(index, file): (usize, &mut File)| {
            file.load(program, self.is_clang).map_err(|it| it.within(file.name()))?;
            file.home.map(|_| Ok((index, file.compile(self.workspace.path(), cancel)?))).transpose()
        };
        let chosen = state.files.par_iter_mut().enumerate().filter(|(index, _)| files.contains(index));
        let compiled: Vec<Result<_, Refused>> = chosen.map(compile).collect();
        let compiled: Vec<_> =
            compiled.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?;
        let mut saved = Edition::new();
        for &(file, _) in &compiled {
            state.enrol(file);
            for input in &state.files[file].unit.inputs {
                if !saved.contains_key(input) {
                    saved.extend(state.texts.read(input).map(|text| (input.clone(), text)));
                }
            }
        }
        let mut pending =
            Pending { updates: Vec::new(), identities: state.identities.for_next_save(), saved };
        let named = Vec::from_iter(
            compiled.into_iter().map(|(file, version)| (file, pending.named(state, file, version))),
        );
        let updates: Vec<_> = named
            .into_par_iter()
            .map(|(file, version)| self.update(state, file, version, &pending.saved))
            .collect();
        pending.updates = updates.into_iter().collect::<Result<_, _>>()?;
        self.add_users_of_constants(state, &mut pending.updates)?;
        self.add_initialisers(state, &mut pending, cancel)?;
        // The compiler may have read another text than we did. That save comes next.
        if cancel.is_cancelled() || dates.iter().any(|(file, date)| modified(file) != *date) {
            return Err(anyhow::Error::from(Cancelled).into());
        }
        Ok(pending)
    }

    fn update(
        &self,
        state: &State,
        index: usize,
        version: Version,
        saved: &Edition,
    ) -> Result<Update, Refused> {
        let (file, new, exported) = (&state.files[index], &version.contents, HashMap::new());
        let (old, addresses) = (file.latest(), self.addresses(state, index, &exported)?);
        let stored_lambdas = &version.renaming.stored_lambdas;
        let save = initial_values::Save { unit: &file.unit, texts: &state.texts, saved, stored_lambdas };
        let holds_text = |piece: &super::pieces::Piece| {
            piece.kind == Kind::Variable && piece.declaration.as_ref().is_some_and(|it| it.holds_text)
        };
        let untouched = old.named().filter(|(_, table, name)| {
            let now = new
                .find(&name.text)
                .map(|it| &new.pieces[it])
                .filter(|it| holds_text(table) && holds_text(it));
            now.is_some_and(|now| {
                now.size != table.size || !variables::has_same_start((old, table), (new, now))
            }) && !table.references.is_empty()
                && addresses
                    .address(&addresses.key(name))
                    .is_some_and(|it| variables::is_untouched(old, table, self.pid, it))
        });
        let facts = Facts {
            reshapes: self.is_clang && flags::is_optimised(&file.unit.command),
            edits: save.edits(old, new),
            untouched: untouched.map(|(.., name)| name.text.clone()).collect(),
            moved: HashSet::new(),
        };
        Ok(Update {
            file: index,
            comparison: compare(&file.versions, new, &facts)?,
            version,
            initialised: Vec::new(),
            facts,
        })
    }

    /// A constant with a new address is used by its name in other files too, which need not be compiled for that.
    fn add_users_of_constants(&self, state: &mut State, updates: &mut Vec<Update>) -> Result<(), Refused> {
        let mut moved = HashSet::new();
        loop {
            let count = moved.len();
            for Update { version, comparison, .. } in &*updates {
                let data = version.contents.named().filter(|(index, piece, name)| {
                    piece.kind != Kind::Code
                        && name.scope == Scope::Program
                        && comparison.fates[index] == Fate::Moved
                });
                moved.extend(data.map(|(.., name)| name.text.clone()));
            }
            if moved.len() == count {
                return Ok(());
            }
            for index in 0..state.files.len() {
                let file = &mut state.files[index];
                if updates.iter().all(|it| it.file != index) && moved.iter().any(|it| file.may_use(it)) {
                    file.load(self.program()?, self.is_clang).map_err(|it| it.within(file.name()))?;
                    if file.home.is_some() {
                        state.enrol(index);
                        updates.push(self.update(
                            state,
                            index,
                            state.files[index].as_it_is(),
                            &Edition::new(),
                        )?);
                    }
                }
            }
            for update in &mut *updates {
                update.facts.moved.clone_from(&moved);
                update.comparison =
                    compare(&state.files[update.file].versions, &update.version.contents, &update.facts)?;
            }
        }
    }

    fn add_initialisers(
        &self,
        state: &mut State,
        pending: &mut Pending,
        cancel: &Cancel,
    ) -> Result<(), Refused> {
        let (mut seen, exported) = (HashSet::new(), HashMap::new());
        for mut update in std::mem::take(&mut pending.updates) {
            let (addresses, contents) =
                (self.addresses(state, update.file, &exported)?, &update.version.contents);
            let mut is_due = |key: Key, fate: Fate| {
                matches!(key.0, Owner::File(_))
                    || (fate == Fate::Moved || addresses.places(&key).is_empty()) && seen.insert(key)
            };
            let needed = initialise::needed(contents, &update.comparison).into_iter();
            let needed = needed.filter(|(name, fate)| is_due(addresses.key(name), *fate));
            let symbols = Vec::from_iter(needed.map(|(name, _)| contents.spelled(&name.text).to_owned()));
            let file = &mut state.files[update.file];
            let dropped = initialise::dropped(contents, &update.comparison, &file.versions);
            if !symbols.is_empty() || !dropped.is_empty() {
                let expanded = file.preprocess(self.workspace.path(), cancel)?;
                let (epilogue, initialised) =
                    initialise::epilogue(&symbols, &dropped, &expanded, file.versions.len())?;
                if !initialised.is_empty() {
                    let version = file.compile_with(&epilogue, self.workspace.path(), self.is_clang, cancel);
                    let version = version.map_err(|it| initialise::explain_failure(it, &initialised))?;
                    let version = Version {
                        messages: update.version.messages,
                        ..pending.named(state, update.file, version)
                    };
                    let comparison =
                        compare(&state.files[update.file].versions, &version.contents, &update.facts)?;
                    update = Update { version, comparison, initialised, ..update };
                }
            }
            pending.updates.push(update);
        }
        Ok(())
    }
}

impl Pending {
    /// With the names that the host knows its symbols by.
    fn named(&mut self, state: &State, file: usize, version: Version) -> Version {
        let (unit, texts) = (&state.files[file].unit, &state.texts);
        let renaming = self.identities.follow(
            &version.contents,
            &Setting { file, unit, texts, edition: &self.saved, is_linked: false },
        );
        Version { contents: version.contents.renamed(&renaming), renaming, ..version }
    }
}

impl State {
    /// Takes note of the numbered things that a loaded file had when the host was linked.
    pub fn enrol(&mut self, index: usize) {
        let file = &mut self.files[index];
        if file.history.renamings.is_empty() {
            self.texts.learn(&file.unit, file.history.as_of);
            let (unit, texts) = (&file.unit, &self.texts);
            let setting = Setting { file: index, unit, texts, edition: &texts.linked, is_linked: true };
            let renaming = self.identities.follow(&file.versions[0], &setting);
            file.versions =
                std::mem::take(&mut file.versions).into_iter().map(|it| it.renamed(&renaming)).collect();
            file.history.renamings.push(renaming);
        }
    }
}
