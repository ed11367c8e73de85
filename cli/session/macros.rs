//! The macros that the session has defined, and a guess at those of headers.

use super::history::History;
use super::history::part::Kind;
use super::syntax::token::{Token, words};
use std::collections::{HashMap, HashSet};

/// Every definition that each name has had.
pub struct Macros<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> Macros<'a> {
    /// `typed` are the tokens of a submission that is not in the history yet.
    pub fn of(history: &'a History, typed: &'a [Token]) -> Self {
        let earlier = history.declarations().filter(|(_, declared)| declared.kind == Kind::Macro);
        let mut definitions = HashMap::<_, Vec<_>>::new();
        for token in earlier.flat_map(|(index, _)| &history.parts[index].code.0).chain(typed) {
            if let Some(("define", name)) = token.directive() {
                definitions.entry(name).or_default().push(&*token.text);
            }
        }
        Self(definitions)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Whether it is the session's macro, or probably a header's.
    pub fn may_have(&self, token: &Token) -> bool {
        self.has(&token.text) || looks_like_macro(token) || token.is("assert")
    }

    /// The definitions that expanding these words may use.
    pub fn definitions_behind<'w>(&self, names: impl IntoIterator<Item = &'w str>) -> Vec<&'a str> {
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        let mut waiting: Vec<_> = names.into_iter().filter_map(|name| self.0.get_key_value(name)).collect();
        while let Some((name, definitions)) = waiting.pop() {
            for &definition in seen.insert(name).then_some(definitions).into_iter().flatten() {
                found.push(definition);
                waiting.extend(words(definition).filter_map(|word| self.0.get_key_value(word)));
            }
        }
        found
    }
}

/// In capitals up to its first underscore, as `TEST` and `DEFINE_int32` are.
pub fn looks_like_macro(token: &Token) -> bool {
    let is_prefix = |word: &str| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    token.is_capitals() || token.is_identifier() && token.text.split('_').next().is_some_and(is_prefix)
}
