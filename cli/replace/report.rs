//! What a save has done to the host, in words.

use super::Typed;
use super::compare::Fate;
use super::initialise::INITIALISER;
use super::pieces::{Kind, Scope};
use super::saves::Update;
use super::variables::stem;
use crate::binary::readable;
use crate::host::UnderWay;
use std::collections::{BTreeSet, HashMap};

const MOST_NAMES: usize = 6;

#[derive(Default)]
pub struct Report {
    /// The compiler's.
    pub warnings: String,
    pub replaced: BTreeSet<String>,
    added: BTreeSet<String>,
    /// Changed, and running for as long as the host polls.
    running: BTreeSet<String>,
    has_other_changes: bool,
    pub notes: BTreeSet<String>,
}

impl Report {
    pub(super) fn of(
        updates: &[Update],
        under_way: &HashMap<String, UnderWay>,
        overridden: &[&Typed],
    ) -> Self {
        let mut report = Self::default();
        for Update { version, comparison, initialised, .. } in updates {
            report.warnings += &version.warnings;
            report.notes.extend(comparison.notes.iter().cloned());
            if comparison.start_up_differs && initialised.is_empty() {
                report.notes.insert(
                    "the code that initialises variables before main has changed, and does not run again"
                        .to_owned(),
                );
            }
            for (index, piece, name) in version.contents.named() {
                let is_declared =
                    name.scope != Scope::Inline && (piece.kind == Kind::Code || piece.is_variable());
                let is_new = comparison.fates[&index] == Fate::Added && is_declared;
                report.added.extend(shown(stem(&name.text)).filter(|_| is_new));
            }
            for function in &comparison.changed {
                let name = || readable::name(function);
                match under_way[function] {
                    _ if overridden.iter().any(|typed| typed.symbol == *function) => {
                        report
                            .notes
                            .insert(format!("the prompt's `{}` stays in force until it is undone", name()));
                    }
                    UnderWay::Yes => _ = report.running.insert(name()),
                    mark => {
                        let note = || {
                            format!(
                                "another thread may be inside `{}`, and keeps the old code until that call returns",
                                name()
                            )
                        };
                        report.notes.extend((mark == UnderWay::Perhaps).then(note));
                        report.has_other_changes = true;
                        report.replaced.extend(shown(function));
                    }
                }
            }
        }
        report
    }

    /// To follow the names of the saved files.
    pub fn summary(&self) -> String {
        let parts = [("replaced", &self.replaced), ("added", &self.added)];
        let parts: Vec<_> = parts
            .iter()
            .filter(|(_, it)| !it.is_empty())
            .map(|(verb, names)| format!("{verb} {}", listed(names)))
            .collect();
        match parts.is_empty() {
            true if self.has_other_changes => "replaced lambdas or templates".to_owned(),
            true if !self.running.is_empty() || !self.notes.is_empty() => "nothing was replaced".to_owned(),
            true => "no function has changed".to_owned(),
            false => parts.join("; "),
        }
    }

    pub fn warning(&self) -> Option<String> {
        (!self.running.is_empty()).then(|| {
            format!(
                "{} changed while running; a call that is under way keeps its old code, with all that was inlined in it",
                listed(&self.running)
            )
        })
    }
}

/// None for what the user did not write under that name.
fn shown(symbol: &str) -> Option<String> {
    let is_made_up =
        ["_ZG", "_ZT", "__"].iter().any(|it| symbol.starts_with(it)) || symbol.contains(INITIALISER);
    let name = readable::name(symbol).replace("(anonymous namespace)::", "");
    (!is_made_up && !readable::is_standard(symbol) && !name.contains("{lambda") && !name.contains("$_"))
        .then_some(name)
}

pub fn listed(names: &BTreeSet<String>) -> String {
    let first: Vec<_> = names.iter().take(MOST_NAMES).map(|name| format!("`{name}`")).collect();
    let more = if names.len() > MOST_NAMES {
        format!(" and {} more", names.len() - MOST_NAMES)
    } else {
        String::new()
    };
    first.join(", ") + &more
}
