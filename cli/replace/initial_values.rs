//! Finds the variables whose initialisers a save has edited.
//!
//! The code cannot tell: GCC has all of a file's initialisers in one function, and a local static's lies among the
//! statements of its function. So the text of each is compared, with the macros and constants that it leads to.

use super::outline::{Outline, Statement};
use super::pieces::{Contents, Declaration};
use super::texts::{Edition, Texts, input_for};
use crate::project::Unit;
use crate::session::syntax::Span;
use crate::session::syntax::token::{TokenKind, words};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, PartialEq)]
pub enum Edit {
    /// The declaration itself, or something that exists to build the variable.
    Initialiser,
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

/// What a statement defines.
struct Definition {
    /// A member that is defined outside its class has the class's name before its own.
    name: String,
    /// False for a function that is not `constexpr`.
    is_value: bool,
    span: Span,
}

impl Save<'_> {
    /// By the variables' symbols. It covers those that code initialises.
    pub fn edits(&self, old: &Contents, new: &Contents) -> HashMap<String, Edit> {
        let at_start = new.start_up.iter().flat_map(|&list| new.uses(list)).filter_map(|it| it.piece());
        let (at_start, changed) =
            (HashSet::<_>::from_iter(at_start), std::cell::LazyCell::new(|| self.changed()));
        let edits = new.named().filter_map(|(index, piece, name)| {
            let has_guard = || new.find(&name.text.replacen("_Z", "_ZGV", 1)).is_some_and(|it| it != index);
            let declaration = piece
                .declaration
                .as_ref()
                .filter(|_| piece.is_variable() && (at_start.contains(&index) || has_guard()))?;
            let now = self.text_of(declaration, self.saved, None)?;
            let earlier = old.pieces[old.find(&name.text)?].declaration.as_ref()?;
            let member = declaration.class.as_ref().map(|class| format!("{class}::{}", declaration.name));
            let (values, functions) = &*changed;
            let mentioned = Vec::from_iter(mentioned(&now.1).filter(|it| *it != declaration.name));
            let function = mentioned.iter().find(|it| functions.contains(**it));
            let is_edited = self.text_of(earlier, &self.texts.running, Some(now.0))?.1 != now.1
                || member.is_some_and(|it| values.contains(&it))
                || mentioned.iter().any(|it| {
                    values.contains(*it) || functions.contains(*it) && self.only_builds_constants(it)
                });
            // A macro that declares it may do much else.
            let is_written = now.1.iter().any(|it| **it == declaration.name);
            let edit = if is_edited { Edit::Initialiser } else { Edit::Function((*function?).to_owned()) };
            (declaration.is_const || is_written && is_edited).then(|| (name.text.clone(), edit))
        });
        edits.collect()
    }

    /// The words of its statement, and whether the lambdas are left out of them, which `is_bare` may settle.
    fn text_of(
        &self,
        variable: &Declaration,
        edition: &Edition,
        is_bare: Option<bool>,
    ) -> Option<(bool, Vec<Arc<str>>)> {
        let origin = variable.origin.as_ref()?;
        let file = input_for(self.unit, &origin.file)?;
        let outline = self.texts.outline(*edition.get(file)?)?;
        let rest = outline.first_from(origin.line, origin.column)..outline.on_line(origin.line).end;
        let named = rest.clone().find(|&it| outline.tokens[it].is(&variable.name));
        let anchor =
            named.or(rest.clone().find(|&it| outline.tokens[it].is_capitals())).unwrap_or(rest.start);
        let span = &outline.statements[outline.holder(anchor)].span;
        let lines = [span.start, span.end - 1].map(|it| outline.tokens[it].at.map_or(0, |at| at.line));
        let is_stored =
            |(its_file, line): &(PathBuf, u32)| its_file == file && (lines[0]..=lines[1]).contains(line);
        let is_bare = is_bare.unwrap_or_else(|| named.is_none() || self.stored_lambdas.iter().any(is_stored));
        let tokens = match is_bare {
            true => outline.bare(span, named.is_some()),
            false => Vec::from_iter(outline.tokens.slice(span)),
        };
        let text = |word: &Arc<str>| {
            if **word == variable.name { variable.name.as_str().into() } else { word.clone() }
        };
        Some((is_bare, tokens.into_iter().map(|it| text(&it.text)).collect()))
    }

    /// The names of the macros and constants that may now have another value, and those of the edited functions.
    fn changed(&self) -> (HashSet<String>, HashSet<String>) {
        let (mut values, mut functions) = (HashSet::new(), HashSet::new());
        for input in &self.unit.inputs {
            let texts =
                self.texts.running.get(input).zip(self.saved.get(input)).filter(|(old, new)| old != new);
            let Some((old, new)) =
                texts.and_then(|(&old, &new)| self.texts.outline(old).zip(self.texts.outline(new)))
            else {
                continue;
            };
            let all = |outline: &Outline| {
                let texts = definitions(outline)
                    .map(|it| (it.name, it.is_value, outline.words(&it.span).collect::<Vec<_>>().join(" ")));
                BTreeSet::from_iter(texts)
            };
            let (old, new) = (all(&old), all(&new));
            // A new name has changed no initialiser that was not edited itself.
            for (name, is_value, _) in old.difference(&new) {
                if *is_value {
                    values.insert(name.clone())
                } else {
                    functions.insert(name.clone())
                };
            }
        }
        let mut waiting = Vec::from_iter(values.iter().cloned());
        while let Some(word) = waiting.pop() {
            for outline in self.outlines_with(&word) {
                for Definition { name, is_value, .. } in
                    definitions(&outline).filter(|it| mentions(&outline, &it.span, &word))
                {
                    waiting.extend((is_value && values.insert(name.clone())).then(|| name.clone()));
                    functions.extend((!is_value).then_some(name));
                }
            }
        }
        (values, functions)
    }

    /// Whether nothing but the definitions of constants uses the function.
    fn only_builds_constants(&self, function: &str) -> bool {
        self.outlines_with(function).all(|outline| {
            let uses = (0..outline.tokens.len()).filter(|&it| outline.tokens[it].is(function));
            uses.map(|it| outline.holder(it)).all(|statement| {
                let is_its_own = |it: &Statement| {
                    name_of(&outline, it)
                        .is_some_and(|name| outline.tokens[name].is(function) && name > it.span.start)
                };
                let is_constant = |it: &Statement| definition(&outline, it).is_some_and(|it| it.is_value);
                !is_local(&outline, statement) && is_its_own(&outline.statements[statement])
                    || outline.enclosing(statement).any(is_constant)
            })
        })
    }

    fn outlines_with<'s>(&'s self, word: &'s str) -> impl Iterator<Item = Arc<Outline>> + 's {
        let texts = self.unit.inputs.iter().filter_map(|it: &PathBuf| self.saved.get::<Path>(it).copied());
        texts
            .filter(move |&it| self.texts.get(it).is_some_and(|text| text.contains(word)))
            .filter_map(|it| self.texts.outline(it))
    }
}

fn mentioned(tokens: &[Arc<str>]) -> impl Iterator<Item = &str> {
    let is_member = |index: usize| index > 0 && [".", "->"].contains(&&*tokens[index - 1]);
    (0..tokens.len()).filter(move |&it| !is_member(it)).map(|it| &*tokens[it])
}

fn mentions(outline: &Outline, span: &Span, word: &str) -> bool {
    span.clone().any(|index| match &outline.tokens[index] {
        token if token.kind == TokenKind::Directive => words(&token.text).any(|it| it == word),
        token => token.is(word) && !outline.tokens.before(index).is_any(&[".", "->"]),
    })
}

fn definitions(outline: &Outline) -> impl Iterator<Item = Definition> {
    outline.statements.iter().enumerate().flat_map(move |(index, statement)| {
        let (span, head) = (&statement.span, outline.head_of(statement));
        let is_lasting = || {
            outline.words(span).take(2).any(|it| ["static", "constexpr"].contains(&it) || it.starts_with('#'))
        };
        match outline.words(&head).any(|it| it == "enum") {
            true => Vec::from_iter(
                outline.tokens.elements(span.clone()).into_iter().filter(|it| !it.is_empty()).map(|span| {
                    Definition { name: outline.tokens[span.start].text.to_string(), is_value: true, span }
                }),
            ),
            false if is_lasting() || !is_local(outline, index) => {
                Vec::from_iter(definition(outline, statement))
            }
            false => Vec::new(),
        }
    })
}

/// None unless it is a macro, a constant or a function with a body.
fn definition(outline: &Outline, Statement { span, .. }: &Statement) -> Option<Definition> {
    let tokens = &outline.tokens;
    if let Some(("define", name)) = tokens[span.start].directive() {
        return Some(Definition { name: name.to_owned(), is_value: true, span: span.clone() });
    }
    let name = name_of(outline, &Statement { span: span.clone(), block: None })?;
    let has = |word: &str| tokens.outside_angles(span.start..name).any(|it| tokens[it].is(word));
    let is_function = tokens[name + 1].is("(") && tokens.before(span.end).is("}");
    let is_value = has("constexpr") || has("consteval") || has("const") && !is_function;
    let class = (!is_function && name > span.start + 1 && tokens.before(name).is("::"))
        .then(|| format!("{}::", tokens[name - 2].text));
    (is_value || is_function).then(|| Definition {
        name: class.unwrap_or_default() + &tokens[name].text,
        is_value,
        span: span.clone(),
    })
}

fn name_of(outline: &Outline, statement: &Statement) -> Option<usize> {
    let tokens = &outline.tokens;
    let mut outermost = tokens.outside_angles(statement.span.clone());
    outermost.find(|&it| tokens[it].is_identifier() && tokens[it + 1].is_any(&["=", "{", "(", "[", ";"]))
}

/// Whether it lies in a function or an initialiser, and not just in classes and namespaces.
fn is_local(outline: &Outline, statement: usize) -> bool {
    let opens_scope = |head: Span| {
        let outermost = || outline.tokens.outside_angles(head.clone()).map(|it| &outline.tokens[it]);
        outermost().any(|it| it.is_class_word() || it.is_any(&["namespace", "extern"]))
            && !outermost().any(|it| it.is_any(&["(", "="]))
    };
    outline.enclosing(statement).any(|it| it.block.is_some() && !opens_scope(outline.head_of(it)))
}
