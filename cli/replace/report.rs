//! What a save has done to the host, in words.

use super::Typed;
use super::compare::Fate;
use super::identity::shown;
use super::initialise::INITIALISER;
use super::pieces::{Contents, Kind, Scope};
use super::updates::Update;
use crate::binary::readable;
use crate::host::UnderWay;
use std::collections::{BTreeSet, HashMap};

const MOST_NAMES: usize = 30;

#[derive(Default)]
pub struct Report {
    /// The compiler's, each with its context.
    pub warnings: Vec<String>,
    replaced: BTreeSet<String>,
    added: BTreeSet<String>,
    removed: BTreeSet<String>,
    /// Changed, and running for as long as the host polls.
    running: BTreeSet<String>,
    has_other_changes: bool,
    pub notes: BTreeSet<String>,
}

impl Report {
    /// `old` is the version that the host ran until now.
    pub(super) fn add(
        &mut self,
        Update { version, comparison, initialised, .. }: &Update,
        old: &Contents,
        under_way: &HashMap<String, UnderWay>,
        overridden: &[&Typed],
    ) {
        let (new, title) = (&version.contents, |symbol: &str| version.title(symbol));
        self.notes.extend(comparison.notes.iter().cloned());
        let had_epilogue = old.pieces.iter().any(|it| it.is_adopted);
        if comparison.start_up_differs
            && initialised.is_empty()
            && comparison.notes.is_empty()
            && !had_epilogue
        {
            let note = "the code that initialises variables before main has changed, and does not run again";
            self.notes.insert(note.to_owned());
        }
        for (index, piece, name) in new.named() {
            match comparison.fates[&index] {
                Fate::Added
                    if name.scope != Scope::Inline && (piece.kind == Kind::Code || piece.is_variable()) =>
                {
                    // A lambda is part of the function that holds it.
                    self.added.extend(
                        title(&name.text).filter(|it| it.starts_with('`') && !it.contains("(lambda)")),
                    );
                }
                Fate::Moved if piece.kind != Kind::Code => self.replaced.extend(title(&name.text)),
                _ => {}
            }
        }
        let is_removed = |name: &str| new.find(name).is_none();
        let removed = old.named().filter(|(.., name)| name.scope == Scope::Program && is_removed(&name.text));
        self.removed.extend(removed.filter_map(|(.., name)| title(&name.text)));
        for function in &comparison.changed {
            let name = || title(function).unwrap_or_else(|| format!("`{}`", shown(function)));
            if old.pieces.iter().any(|it| it.is_coroutine && it.origin.as_ref() == Some(function)) {
                self.notes.insert(format!(
                    "the calls of the coroutine {} that have begun keep their old code",
                    name()
                ));
            }
            match under_way[function] {
                _ if overridden.iter().any(|typed| typed.symbol == *function) => {
                    self.notes.insert(format!("the prompt's {} stays in force until it is undone", name()));
                }
                UnderWay::Yes => _ = self.running.insert(name()),
                _ if is_removed(function)
                    && new.pieces.iter().all(|it| it.origin.as_ref() != Some(function)) => {}
                mark => {
                    let note = || {
                        format!(
                            "another thread may be inside {}, and keeps the old code until that call returns",
                            name()
                        )
                    };
                    self.notes.extend((mark == UnderWay::Perhaps).then(note));
                    self.has_other_changes = true;
                    self.replaced.extend(title(function));
                }
            }
        }
    }

    /// To follow the names of the saved files.
    pub fn summary(&self) -> String {
        let parts = [("replaced", &self.replaced), ("added", &self.added), ("removed", &self.removed)];
        let parts: Vec<_> = parts
            .iter()
            .filter(|(_, it)| !it.is_empty())
            .map(|(verb, names)| format!("{verb} {}", listed(names)))
            .collect();
        match parts.is_empty() {
            true if self.has_other_changes => "replaced code of the standard library's templates".to_owned(),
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

impl super::files::Version {
    /// None for what the user did not write.
    fn title(&self, symbol: &str) -> Option<String> {
        let spelled = self.contents.spelled(symbol);
        let is_made_up = ["_ZG", "_ZT", "__"].iter().any(|it| spelled.starts_with(it))
            || spelled.contains(INITIALISER)
            || spelled.contains("__func__")
            || spelled.contains("FUNCTION__");
        let lambda = self.renaming.titles.get(symbol).filter(|_| !spelled.starts_with("_ZT")).cloned();
        let of_c = self.contents.find(symbol).and_then(|it| self.contents.pieces[it].declaration.as_ref());
        let name =
            of_c.filter(|_| !spelled.starts_with("_Z")).map_or_else(|| shown(spelled), |it| it.name.clone());
        lambda.or_else(|| (!is_made_up && !readable::is_standard(spelled)).then(|| format!("`{name}`")))
    }
}

fn listed(names: &BTreeSet<String>) -> String {
    let more = names.len().checked_sub(MOST_NAMES).filter(|&it| it > 0).map(|it| format!(" and {it} more"));
    Vec::from_iter(names.iter().take(MOST_NAMES).map(String::as_str)).join(", ") + &more.unwrap_or_default()
}
