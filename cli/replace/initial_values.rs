//! Finds the variables whose initialisers a save has edited.
//!
//! The code cannot tell: GCC has all of a file's initialisers in one function, and a local static's lies among the
//! statements of its function. So the text of each is compared, with the macros and constants that it leads to.

use super::outline::Outline;
use super::pieces::{Contents, Declaration};
use super::texts::{Edition, Texts, input_for};
use crate::project::Unit;
use crate::session::syntax::{Span, lambda};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

/// Of functions that call one another to build a constant.
const LONGEST_CHAIN: usize = 4;

#[derive(Clone, PartialEq)]
pub enum Edit {
    /// The declaration itself, or something that exists to build the variable.
    Initialiser { feeds_constant: bool },
    /// The arguments of the macro that declares a variable, which need not reach its initialiser.
    Arguments,
    /// A function that the initialiser calls, and other code too.
    Function(String),
}

pub struct Save<'a> {
    pub unit: &'a Unit,
    pub texts: &'a Texts,
    pub saved: &'a Edition,
    /// An edit of one takes effect without a new value.
    pub stored_lambdas: &'a [(PathBuf, u32)],
}

#[derive(Default)]
struct Changed {
    /// The macros and constants that may now have another value.
    values: HashSet<String>,
    /// The functions that may now give another, each with the edited one that it leads to.
    functions: HashMap<String, String>,
}

struct Text {
    words: Vec<Arc<str>>,
    /// The bodies of its stored lambdas are left out.
    stores_lambda: bool,
}

impl Save<'_> {
    /// By the variables' symbols. It covers those that code initialises.
    pub fn edits(&self, old: &Contents, new: &Contents) -> HashMap<String, Edit> {
        let at_start = new.start_up.iter().flat_map(|&list| new.uses(list)).filter_map(|it| it.piece());
        let (at_start, changed) =
            (HashSet::<_>::from_iter(at_start), std::cell::LazyCell::new(|| self.changed()));
        let edits = new.named().filter_map(|(index, piece, name)| {
            let has_guard = || new.find(&name.text.replacen("_Z", "_ZGV", 1)).is_some_and(|it| it != index);
            let now = piece
                .declaration
                .as_ref()
                .filter(|_| piece.is_variable() && (at_start.contains(&index) || has_guard()))?;
            let earlier = old.pieces[old.find(&name.text)?].declaration.as_ref()?;
            Some((name.text.clone(), self.edit_of(earlier, now, &changed)?))
        });
        edits.collect()
    }

    fn edit_of(&self, earlier: &Declaration, variable: &Declaration, changed: &Changed) -> Option<Edit> {
        let Text { words, stores_lambda } = self.text_of(variable, self.saved, None)?;
        let has_other_text = self.text_of(earlier, &self.texts.running, Some(stores_lambda))?.words != words;
        let is_member = |index: usize| index > 0 && [".", "->"].contains(&&*words[index - 1]);
        let names = (0..words.len())
            .filter(|&it| !is_member(it))
            .map(|it| &*words[it])
            .filter(|it| *it != variable.name);
        let mut functions = names.clone().filter_map(|it| changed.functions.get(it));
        let member = variable.class.as_ref().map(|class| format!("{class}::{}", variable.name));
        let is_edited = has_other_text
            || names.clone().chain(member.as_deref()).any(|it| changed.values.contains(it))
            || functions.clone().any(|it| self.only_builds_constants(it, LONGEST_CHAIN));
        match () {
            () if is_edited && (variable.is_const || words.iter().any(|it| **it == variable.name)) => {
                Some(Edit::Initialiser { feeds_constant: self.feeds_constant(&variable.name) })
            }
            () if variable.is_const => functions.next().cloned().map(Edit::Function),
            () => has_other_text.then_some(Edit::Arguments),
        }
    }

    /// That of its statement, after the local constants that it names.
    fn text_of(
        &self,
        variable: &Declaration,
        edition: &Edition,
        stores_lambda: Option<bool>,
    ) -> Option<Text> {
        let origin = variable.origin.as_ref()?;
        let file = input_for(self.unit, &origin.file)?;
        let outline = self.texts.outline(*edition.get(file)?)?;
        let rest = outline.first_from(origin.line, origin.column)..outline.on_line(origin.line).end;
        let named = rest.clone().find(|&it| outline.tokens[it].is(&variable.name));
        let index = outline.holder(
            named.or(rest.clone().find(|&it| outline.tokens[it].is_capitals())).unwrap_or(rest.start),
        );
        let statement = &outline.statements[index];
        let lines = [statement.span.start, statement.span.end - 1]
            .map(|it| outline.tokens[it].at.map_or(0, |at| at.line));
        let is_stored =
            |(its_file, line): &(PathBuf, u32)| its_file == file && (lines[0]..=lines[1]).contains(line);
        let stores_lambda = stores_lambda.unwrap_or_else(|| self.stored_lambdas.iter().any(is_stored));
        if named.is_none() {
            let words = outline.bare(&statement.span).into_iter().map(|it| it.text.clone()).collect();
            return Some(Text { words, stores_lambda });
        }
        let names = outline.names_in(&statement.span);
        let earlier = outline.statements[..index]
            .iter()
            .rev()
            .take_while(|it| variable.function.is_some() && it.block == statement.block);
        let locals = earlier
            .flat_map(|it| outline.defined_by(it))
            .filter(|it| names.contains(&*it.name))
            .map(|it| it.span);
        let indices = locals
            .chain([statement.span.clone()])
            .flat_map(|span| without_stored_bodies(&outline, span, stores_lambda));
        Some(Text { words: indices.map(|it| outline.tokens[it].text.clone()).collect(), stores_lambda })
    }

    fn changed(&self) -> Changed {
        let (mut changed, mut edited) = (Changed::default(), Vec::new());
        for input in &self.unit.inputs {
            let texts =
                self.texts.running.get(input).zip(self.saved.get(input)).filter(|(old, new)| old != new);
            let Some((old, new)) =
                texts.and_then(|(&old, &new)| self.texts.outline(old).zip(self.texts.outline(new)))
            else {
                continue;
            };
            // A new name has changed no initialiser that was not edited itself.
            for (name, is_value, _) in old.texts_of_definitions().difference(&new.texts_of_definitions()) {
                changed.values.extend(is_value.then(|| name.clone()));
                changed.functions.extend((!is_value).then(|| (name.clone(), name.clone())));
            }
            edited.push(new);
        }
        let mut waiting = Vec::from_iter(changed.values.iter().cloned());
        while let Some(word) = waiting.pop() {
            for outline in self.outlines_with(&word) {
                for user in outline.definitions().filter(|it| outline.names_in(&it.span).contains(&*word)) {
                    waiting.extend(
                        (user.is_value && changed.values.insert(user.name.clone()))
                            .then(|| user.name.clone()),
                    );
                    changed.functions.extend((!user.is_value).then(|| (user.name.clone(), user.name)));
                }
            }
        }
        // Every save edits a function, so callers are looked for only in the files that are read anyway.
        let callers = edited.iter().flat_map(|outline| {
            outline.definitions().filter(|it| !it.is_value).map(|it| (outline.names_in(&it.span), it.name))
        });
        let callers = Vec::from_iter(callers);
        for _ in 0..LONGEST_CHAIN {
            for (names, caller) in &callers {
                if let Some(root) = names.iter().filter_map(|it| changed.functions.get(*it)).min().cloned() {
                    changed.functions.entry(caller.clone()).or_insert(root);
                }
            }
        }
        changed
    }

    /// Whether nothing uses the function but the definitions of constants, and other such functions.
    fn only_builds_constants(&self, function: &str, depth: usize) -> bool {
        self.outlines_with(function).all(|outline| {
            let uses = (0..outline.tokens.len()).filter(|&it| outline.tokens[it].is(function));
            uses.map(|it| outline.holder(it)).all(|index| {
                let span = &outline.statements[index].span;
                let is_its_own = outline
                    .name_of(span)
                    .is_some_and(|it| outline.tokens[it].is(function) && it > span.start);
                let mut around = outline.enclosing(index).flat_map(|it| outline.defined_by(it));
                is_its_own && !outline.is_local(index)
                    || around.any(|it| {
                        it.is_value
                            || it.name == function
                            || depth > 0
                                && self.has_callers(&it.name)
                                && self.only_builds_constants(&it.name, depth - 1)
                    })
            })
        })
    }

    /// One that the text names only once may be called from another file.
    fn has_callers(&self, function: &str) -> bool {
        let is_call = |outline: &Outline, index: usize| {
            let span = &outline.statements[outline.holder(index)].span;
            outline.tokens[index].is(function)
                && (outline.is_local(outline.holder(index)) || outline.name_of(span) != Some(index))
        };
        self.outlines_with(function).any(|outline| (0..outline.tokens.len()).any(|it| is_call(&outline, it)))
    }

    /// Whether another constant is built from the variable.
    fn feeds_constant(&self, variable: &str) -> bool {
        self.outlines_with(variable).any(|outline| {
            let mut users = outline
                .definitions()
                .filter(|it| it.name != variable && outline.names_in(&it.span).contains(variable));
            users.any(|it| {
                it.is_value
                    || self.has_callers(&it.name) && self.only_builds_constants(&it.name, LONGEST_CHAIN)
            })
        })
    }

    fn outlines_with<'s>(&'s self, word: &'s str) -> impl Iterator<Item = Arc<Outline>> + 's {
        let texts = self.unit.inputs.iter().filter_map(|it| self.saved.get(it).copied());
        texts
            .filter(move |&it| self.texts.get(it).is_some_and(|text| text.contains(word)))
            .filter_map(|it| self.texts.outline(it))
    }
}

/// If a lambda in the span is stored, each is taken to be that is not called on the spot.
fn without_stored_bodies(outline: &Outline, span: Span, stores_lambda: bool) -> Vec<usize> {
    let tokens = &outline.tokens;
    let bodies = span.clone().filter(|_| stores_lambda).filter_map(|it| lambda::at(tokens, it)?.body);
    let bodies =
        Vec::from_iter(bodies.filter(|&it| !tokens[tokens.skip(it)].is("(")).map(|it| tokens.inside(it)));
    let (mut bodies, mut end) = (bodies.iter().peekable(), 0);
    let kept = span.filter(|index| {
        while let Some(body) = bodies.next_if(|it| it.start <= *index) {
            end = end.max(body.end);
        }
        *index >= end
    });
    kept.collect()
}
