//! The macros, constants and functions that a file's text defines, as far as an initialiser may depend on them.

use super::outline::{Outline, Statement};
use crate::session::syntax::Span;
use crate::session::syntax::token::{TokenKind, words};
use std::collections::{BTreeSet, HashSet};

pub struct Definition {
    /// A member that is defined outside its class has the class's name before its own. A default member initialiser
    /// has only the class's.
    pub name: String,
    /// False for a function that is not `constexpr`.
    pub is_value: bool,
    pub span: Span,
}

impl Outline {
    /// In a function, only those that last.
    pub fn definitions(&self) -> impl Iterator<Item = Definition> {
        self.statements.iter().enumerate().flat_map(move |(index, statement)| {
            let (span, head) = (&statement.span, self.head_of(statement));
            let is_lasting = self
                .words(span)
                .take(2)
                .any(|it| ["static", "constexpr"].contains(&it) || it.starts_with('#'));
            let value = |name: usize, span: Span| Definition {
                name: self.tokens[name].text.to_string(),
                is_value: true,
                span,
            };
            if self.words(&head).any(|it| it == "enum") {
                let enumerators = self.tokens.elements(span.clone()).into_iter().filter(|it| !it.is_empty());
                return enumerators.map(|span| value(span.start, span)).collect();
            } else if !is_lasting && self.is_local(index) {
                return Vec::new();
            }
            let mut found = self.defined_by(statement);
            let class = self.tokens.outside_angles(head).find(|&it| self.tokens[it].is_class_word());
            let has_initialiser = self.name_of(span).is_some_and(|it| {
                self.tokens[it + 1].is_any(&["=", "{"]) && !self.tokens.before(it).is_class_word()
            });
            let is_default = has_initialiser && !is_lasting && found.iter().all(|it| it.is_value);
            found.extend(class.filter(|_| is_default).map(|it| value(it + 1, span.clone())));
            found
        })
    }

    /// Each definition, as text that also holds the conditions under which it is compiled.
    pub fn texts_of_definitions(&self) -> BTreeSet<(String, bool, String)> {
        let (mut open, mut conditions) = (Vec::<String>::new(), vec![(0, String::new())]);
        for (index, token) in self.tokens.slice(&(0..self.tokens.len())).iter().enumerate() {
            match token.directive() {
                Some(("if" | "ifdef" | "ifndef", _)) => open.push(token.text.to_string()),
                Some(("else" | "elif", _)) => open.last_mut().into_iter().for_each(|it| *it += &token.text),
                Some(("endif", _)) => drop(open.pop()),
                _ => continue,
            }
            conditions.push((index, open.concat()));
        }
        let condition = |index: usize| &conditions[conditions.partition_point(|it| it.0 <= index) - 1].1;
        let text = |span: &Span| Vec::from_iter(self.words(span)).join(" ") + condition(span.start);
        self.definitions().map(|it| (it.name, it.is_value, text(&it.span))).collect()
    }

    /// Nothing unless the statement is a macro, constants or a function with a body.
    pub fn defined_by(&self, Statement { span, .. }: &Statement) -> Vec<Definition> {
        let tokens = &self.tokens;
        if let Some(("define", name)) = tokens[span.start].directive() {
            return vec![Definition { name: name.to_owned(), is_value: true, span: span.clone() }];
        }
        let Some(first) = self.name_of(span) else { return Vec::new() };
        let has = |word: &str| tokens.outside_angles(span.start..first).any(|it| tokens[it].is(word));
        let is_function = tokens[first + 1].is("(") && tokens.before(span.end).is("}");
        let is_value = has("constexpr") || has("consteval") || has("const") && !is_function;
        let parts = match () {
            () if is_function => vec![span.clone()],
            () if is_value => tokens.elements(span.clone()),
            () => Vec::new(),
        };
        let definitions = parts.into_iter().filter_map(|span| {
            let name = self.name_of(&span)?;
            let is_member = !is_function && name > span.start + 1 && tokens.before(name).is("::");
            let class = if is_member { format!("{}::", tokens[name - 2].text) } else { String::new() };
            Some(Definition { name: class + &tokens[name].text, is_value, span })
        });
        definitions.collect()
    }

    pub fn name_of(&self, span: &Span) -> Option<usize> {
        let is_name = |&it: &usize| {
            self.tokens[it].is_identifier() && self.tokens[it + 1].is_any(&["=", "{", "(", "[", ";"])
        };
        self.tokens.outside_angles(span.clone()).find(is_name)
    }

    /// The names in it, less those of members.
    pub fn names_in(&self, span: &Span) -> HashSet<&str> {
        let tokens = span
            .clone()
            .filter(|&it| !self.tokens.before(it).is_any(&[".", "->"]))
            .map(|it| &self.tokens[it]);
        tokens.filter(|it| it.kind != TokenKind::Literal).flat_map(|it| words(&it.text)).collect()
    }

    /// Whether a statement lies in a function or an initialiser, and not just in classes and namespaces.
    pub fn is_local(&self, statement: usize) -> bool {
        let opens_scope = |head: Span| {
            let outermost = || self.tokens.outside_angles(head.clone()).map(|it| &self.tokens[it]);
            outermost().any(|it| it.is_class_word() || it.is_any(&["namespace", "extern"]))
                && !outermost().any(|it| it.is_any(&["(", "="]))
        };
        self.enclosing(statement).any(|it| it.block.is_some() && !opens_scope(self.head_of(it)))
    }
}
