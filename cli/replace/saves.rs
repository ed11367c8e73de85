//! Brings the host up to date with its edited files: with all of them at once, or with none.

use super::addresses::{Addresses, Installed};
use super::files::File;
use super::identity::{Identities, shown};
use super::link::{Change, Link};
use super::pieces::{IMPORT_SLOT, Kind, Scope, Target};
use super::report::Report;
use super::texts::Texts;
use super::updates::{Pending, Update};
use super::{Refused, Replacer, Typed, image, initialise, refuse};
use crate::binary::names;
use crate::build::{Cancel, Cancelled};
use crate::host::{Install, Outcome, UnderWay};
use std::collections::{HashMap, HashSet};
use std::time::SystemTime;

#[derive(Default)]
pub struct State {
    pub files: Vec<File>,
    pub installed: Installed,
    /// The host's functions that the prompt has defined, which a save does not override.
    pub typed: Vec<Typed>,
    pub identities: Identities,
    pub texts: Texts,
}

/// How the caller stops the work, and hears that the host is not polling.
pub struct Patience<'a> {
    pub cancel: &'a Cancel,
    pub waiting: &'a mut dyn FnMut(),
}

impl Replacer {
    /// `stale` stops the compilers, when a file is saved again.
    pub(super) fn apply_edits(
        &self,
        state: &mut State,
        stale: &Cancel,
        patience: &mut Patience,
    ) -> Result<Report, Refused> {
        let started = SystemTime::now();
        let edited = Vec::from_iter((0..state.files.len()).filter(|&it| state.files[it].is_edited));
        let pending = self.updates(state, &edited, stale)?;
        let mut report = self.install(state, pending, patience)?;
        for file in state.files.iter_mut().filter(|file| file.is_edited) {
            (file.is_edited, file.history.as_of) = (false, Some(started));
            report
                .notes
                .extend(file.home.is_none().then(|| format!("the host has no code of {}", file.name())));
        }
        Ok(report)
    }

    pub(super) fn install(
        &self,
        state: &mut State,
        Pending { updates, mut identities, saved }: Pending,
        patience: &mut Patience,
    ) -> Result<Report, Refused> {
        let exported = self.find_exported(&updates)?;
        let mut changes = Vec::new();
        for Update { file, version, comparison, .. } in &updates {
            changes.push(Change {
                contents: &version.contents,
                comparison,
                addresses: self.addresses(state, *file, &exported)?,
            });
        }
        let link = Link::of(&changes)?;
        let (images, placed) = image::build(&changes, &link, &self.host)?;
        let mut installed = state.installed.clone();
        let mut install = Install {
            images,
            redirects: link.settle(&changes, &placed, &mut installed),
            ..Install::default()
        };
        let mut asked = Vec::new();
        for (index, (update, change)) in updates.iter().zip(&changes).enumerate() {
            for symbol in &update.initialised {
                let initialiser = initialise::initialiser_of(change.contents, symbol);
                let Some((piece, start)) = initialiser.and_then(|it| Some((it, placed.get(&(index, it))?)))
                else {
                    refuse!("the compiler dropped the initialiser of `{}`", shown(symbol));
                };
                install.initialisers.push(start + change.contents.pieces[piece].names[0].offset);
            }
            let (old, changed) = (state.files[update.file].latest(), &update.comparison.changed);
            asked.extend(
                changed.iter().map(|function| (function.clone(), change.addresses.code_of(function, old))),
            );
            let is_gone = |name: &&str| change.contents.find(name).is_none();
            let inline = old
                .named()
                .filter(|(_, piece, name)| piece.kind == Kind::Code && name.scope == Scope::Inline);
            installed
                .neglected
                .extend(inline.map(|(.., name)| &*name.text).filter(is_gone).map(String::from));
        }
        // The later of two jumps from one place counts.
        let overridden = Vec::from_iter(
            state.typed.iter().filter(|typed| asked.iter().any(|(it, _)| *it == typed.symbol)),
        );
        for typed in &overridden {
            let jumps = typed.jumps(
                &Addresses { installed: &installed, ..self.addresses(state, typed.file, &exported)? },
                true,
            );
            install.redirects.retain(|it| jumps.iter().all(|jump| jump.function != it.function));
            install.redirects.extend(jumps);
        }
        let under_way = self.send(install, &asked, patience)?;
        let mut report = Report::default();
        for update in &updates {
            report.add(update, state.files[update.file].latest(), &under_way, &overridden);
        }
        report.notes.extend(identities.conclude(&state.identities, &saved));
        (state.installed, state.identities) = (installed, identities);
        for Update { file, version, comparison, .. } in updates {
            let file = &mut state.files[file];
            let warnings = version.messages.as_ref().map(|it| {
                file.new_warnings(it, &state.texts, &saved, self.workspace.path(), patience.cancel)
            });
            for warning in warnings.into_iter().flatten() {
                report.warnings.extend((!report.warnings.contains(&warning)).then_some(warning));
            }
            file.history
                .outlived
                .extend(comparison.changed.into_iter().filter(|it| under_way[it] != UnderWay::No));
            file.advance(version);
        }
        state.texts.advance(saved);
        Ok(report)
    }

    /// Returns, for each function that is `asked` about with its code, whether a call of it was under way.
    pub(super) fn send(
        &self,
        mut install: Install,
        asked: &[(String, Vec<std::ops::Range<u64>>)],
        patience: &mut Patience,
    ) -> Result<HashMap<String, UnderWay>, Refused> {
        // A call that never returns may be the last instruction.
        install.functions = asked.iter().flat_map(|(_, code)| code).map(|it| it.start..it.end + 1).collect();
        let mut has_waited = false;
        let marks = loop {
            match self.host.install(&install, patience.cancel)? {
                Outcome::Done { value, .. } => break UnderWay::listed_in(&value.unwrap_or_default()),
                Outcome::Withdrawn if patience.cancel.is_cancelled() => {
                    return Err(anyhow::Error::from(Cancelled).into());
                }
                Outcome::Withdrawn if std::mem::replace(&mut has_waited, true) => {}
                Outcome::Withdrawn => (patience.waiting)(),
                Outcome::NotLoaded(cause) | Outcome::HostExited(cause) => refuse!("{cause}"),
                Outcome::Exception { type_name, what, .. } => {
                    let what = what.map(|it| format!(": {it}")).unwrap_or_default();
                    refuse!("the initialiser of a new variable threw {}{what}", names::type_name(&type_name));
                }
                Outcome::Fault { cause, .. } => refuse!("the initialiser of a new variable failed: {cause}"),
                Outcome::Interrupted { .. } => refuse!("the initialiser of a new variable was interrupted"),
            }
        };
        let (mut marks, mut under_way) = (marks.into_iter(), HashMap::new());
        for (function, code) in asked {
            let mark = marks.by_ref().take(code.len()).max().unwrap_or(UnderWay::No);
            let known = under_way.entry(function.clone()).or_insert(mark);
            *known = if function == "main" { UnderWay::Yes } else { mark.max(*known) };
        }
        Ok(under_way)
    }

    pub(super) fn addresses<'a>(
        &'a self,
        state: &'a State,
        file: usize,
        exported: &'a HashMap<String, u64>,
    ) -> anyhow::Result<Addresses<'a>> {
        let home = anyhow::Context::context(state.files[file].home, "the host has no code of that file")?;
        Ok(Addresses { program: self.program()?, installed: &state.installed, exported, file, home })
    }

    fn find_exported(&self, updates: &[Update]) -> anyhow::Result<HashMap<String, u64>> {
        let mut names = HashSet::new();
        for piece in updates.iter().flat_map(|update| &update.version.contents.pieces) {
            names.extend(piece.names.iter().filter(|it| it.scope != Scope::File).map(|it| &*it.text));
            let imports = piece.references.iter().filter_map(|it| {
                if let Target::Import(name) = &it.target {
                    Some(name.strip_prefix(IMPORT_SLOT).unwrap_or(name))
                } else {
                    None
                }
            });
            names.extend(imports);
        }
        let names = Vec::from_iter(names);
        let found = names.iter().zip(self.host.find(&names)?);
        Ok(found.filter_map(|(name, address)| Some((name.to_string(), address?))).collect())
    }
}
