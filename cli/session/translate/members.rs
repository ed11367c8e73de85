//! Finds the class members that an unqualified name may mean, which must keep their spelling when a global of
//! the same name is redefined. Only the compiler knows those that a class inherits from a header.

use super::Translator;
use crate::session::code::{Code, code};
use crate::session::facts;
use crate::session::syntax::Span;
use crate::session::syntax::declaration::{self, Class, Declaration};
use crate::session::syntax::split::{Piece, Shape};
use crate::session::syntax::token::Token;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Whether a base class of something in these parts has a member of this name.
#[derive(Debug, Clone, PartialEq)]
pub struct MemberQuestion {
    pub id: usize,
    pub parts: Span,
    pub name: Arc<str>,
}

impl Translator<'_> {
    /// For the parts from `first_part` on, which `piece` became.
    pub(super) fn find_members(&mut self, piece: &Piece, first_part: usize) {
        let tokens = self.tokens;
        let own =
            if let Shape::Declaration(declaration) = &piece.shape { Some(&**declaration) } else { None };
        let starts = piece.span.clone().filter(|&index| tokens[index].is_any(&["struct", "class", "union"]));
        let classes: Vec<_> =
            starts.map(|start| declaration::class(tokens, start)).filter(|it| it.body.is_some()).collect();
        let is_local =
            |class: &&Class| own.and_then(|it| it.class.as_ref()).is_none_or(|own| own.span != class.span);
        let local: Vec<_> = classes.iter().filter(is_local).flat_map(|class| self.members(class)).collect();
        let parts = first_part..self.out.parts.len();
        for part in &mut self.out.parts[parts.clone()] {
            part.members.extend(
                local.iter().filter(|name| part.declares.iter().all(|own| own.name != **name)).cloned(),
            );
        }

        let bases: Vec<_> = own.map(|declaration| self.bases(declaration)).unwrap_or_default();
        let unqualified = self.unqualified_words(piece.span.clone()).filter(|_| !bases.is_empty());
        let is_global = |word: &&Token| {
            self.names.find(&word.text, None, &self.scope.path).is_some_and(|kind| !kind.is_type())
        };
        for name in unqualified.filter(is_global).map(|word| word.text.clone()).collect::<BTreeSet<_>>() {
            let id = self.out.parts.len();
            let question = MemberQuestion { id, parts: parts.clone(), name };
            if self.input.inherited.contains(&question) {
                self.out.parts[parts.clone()]
                    .iter_mut()
                    .for_each(|part| part.members.push(question.name.clone()));
            }
            self.add(facts::about_member(id, &bases, &question.name), Code::default(), Vec::new());
            self.out.member_questions.push(question);
        }
    }

    /// The classes whose members the declaration sees, less those that depend on a template parameter.
    fn bases(&self, declaration: &Declaration) -> Vec<Code> {
        let tokens = self.tokens;
        let mut spans = Vec::new();
        if let Some((class, body)) = declaration.class.as_ref().and_then(|class| Some((class, class.body?))) {
            let colon = tokens.outside_angles(class.name_index..body).find(|&index| tokens[index].is(":"));
            let is_nested = class.name.as_ref().is_some_and(|name| name.is_qualified(tokens));
            let colon = colon.filter(|_| !tokens[class.span.start].is("enum") && !is_nested);
            spans.extend(colon.map(|colon| tokens.elements(colon + 1..body)).unwrap_or_default());
        }
        for name in declaration.declarators.iter().filter_map(|declarator| declarator.name.as_ref()) {
            let is_class = |&index: &usize| !self.names.members_of(&tokens[index].text).is_empty();
            let outer = name
                .components
                .iter()
                .rev()
                .nth(1)
                .copied()
                .filter(is_class)
                .filter(|_| name.components.len() == 2);
            spans.extend(outer.map(|outer| {
                name.span.start..tokens.skip_with_angles(outer + usize::from(tokens.opens_angles(outer + 1)))
            }));
        }
        let parameters = tokens.slice(&declaration.template_head);
        let depends = |word: &Token| {
            word.is_identifier() && parameters.iter().any(|parameter| parameter.text == word.text)
        };
        let independent =
            spans.iter().map(|span| tokens.slice(span)).filter(|base| !base.iter().any(depends));
        let is_name = |token: &&Token| !token.is_any(&["public", "protected", "private", "virtual"]);
        independent
            .map(|base| {
                code![Code(base.iter().filter(is_name).map(|it| Token { at: None, ..it.clone() }).collect())]
            })
            .collect()
    }

    /// The names that a class declares, with those of its nested classes and of the session's classes above it.
    pub(super) fn members(&self, class: &Class) -> Vec<Arc<str>> {
        let Some(body) = class.body else { return Vec::new() };
        if self.tokens[class.span.start].is("enum") {
            return self.enumerators(body);
        }
        let after_name = class.name.as_ref().map_or(class.name_index, |name| name.span.end);
        let mut members = self.inherited(self.tokens.slice(&(after_name..body)));
        self.collect_members(self.tokens.inside(body), &mut members);
        members
    }

    /// The members of each of the session's classes that `names` mention.
    pub(super) fn inherited(&self, names: &[Token]) -> Vec<Arc<str>> {
        names.iter().flat_map(|name| self.names.members_of(&name.text)).cloned().collect()
    }

    fn collect_members(&self, body: Span, members: &mut Vec<Arc<str>>) {
        let tokens = self.tokens;
        // Whether the tokens since the last member can still declare a name, and whether they began a class.
        let (mut declaring, mut nested) = (true, None);
        for index in tokens.outside_angles(body) {
            let (token, next) = (&tokens[index], &tokens[index + 1]);
            match (&*token.text, nested) {
                ("{", Some("enum")) => members.extend(self.enumerators(index)),
                ("{", Some(_)) => self.collect_members(tokens.inside(index), members),
                _ => {}
            }
            match &*token.text {
                ";" | "{" | "," => (declaring, nested) = (true, None),
                "=" | "friend" | "->" | "operator" => declaring = false,
                ":" if nested.is_some() => declaring = false,
                "(" => nested = None,
                text if token.is_class_word() => nested = nested.or(Some(text)),
                _ => {
                    let ends_name = next.is_any(&[";", "=", ",", "[", "{", ":"])
                        || next.is("(") && !tokens[index + 2].is("*");
                    if declaring && ends_name && token.is_identifier() && !tokens.before(index).is("::") {
                        members.push(token.text.clone());
                    }
                }
            }
        }
    }
}
