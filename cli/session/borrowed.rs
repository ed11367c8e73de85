//! Declarations of the host's private things, which a submission needs and no header has.

use super::Session;
use super::code::Code;
use super::history::part::{Declared, Kind, Part};
use super::syntax::token::{Token, TokenKind, words};
use super::translate::Translation;
use std::sync::Arc;

/// Among a submission's tokens, this and a number stand for those declarations.
pub const BORROW: &str = "#pragma livecpp borrow ";

/// Starts the name that records a `.scope`.
const SCOPE: &str = "livecpp_scope_";

#[derive(Clone, Default)]
pub struct Borrowed {
    /// The file name that errors in it give.
    pub origin: Arc<str>,
    pub tokens: Vec<Token>,
    pub(super) declares: Vec<Declared>,
}

impl Borrowed {
    pub fn new(origin: &str, tokens: Vec<Token>) -> Self {
        Self { origin: origin.into(), tokens, declares: Vec::new() }
    }

    /// A later definition of the name then replaces the host's, as it would an earlier submission's.
    pub fn declare(&mut self, path: &[Arc<str>], name: &Arc<str>, is_type: bool) {
        self.declares.push(Declared::new(path, name, if is_type { Kind::Alias } else { Kind::Borrowed }));
    }

    pub fn record_scope(&mut self, tag: &str) {
        self.declare(&[], &format!("{SCOPE}{tag}").into(), false);
    }

    pub fn marker(number: usize) -> Token {
        Token::made(TokenKind::Directive, &format!("{BORROW}{number}"))
    }

    /// A name that it would take from the session.
    /// What the session has borrowed under the origin `lender` is the same thing, and no rival.
    pub fn rival_in(&self, session: &Session, lender: &str) -> Option<String> {
        let is_ours =
            |old: &Declared| self.declares.iter().any(|it| it.name == old.name && it.path == old.path);
        let mut rivals = session
            .history
            .live()
            .filter(|(index, old)| is_ours(old) && &*session.history.parts[*index].origin != lender);
        rivals.next().map(|(_, old)| old.qualified_name())
    }

    pub(super) fn part(&self, serial: u32) -> Part {
        let (origin, declares) = (self.origin.clone(), self.declares.clone());
        Part { serial, origin, code: Code(self.tokens.clone()), declares, ..Part::default() }
    }
}

impl Session {
    /// A class of the session's that this text, which is meant for the host's types, would mean instead.
    pub fn type_named_in(&self, text: &str) -> Option<String> {
        let classes =
            self.history.live().filter(|(_, it)| matches!(it.kind, Kind::Class | Kind::ClassTemplate));
        let mut named = classes.filter(|(_, it)| it.defined && words(text).any(|word| word == &*it.name));
        named.next().map(|(_, class)| class.qualified_name())
    }

    /// The tags of the files that `.scope` has named, the latest first.
    pub fn scopes(&self) -> Vec<&str> {
        let tags = self.history.declarations().filter_map(|(_, it)| it.name.strip_prefix(SCOPE));
        tags.collect::<Vec<_>>().into_iter().rev().collect()
    }
}

/// Statements leave nothing in the session, so what they borrow does not stay either.
pub(super) fn return_unneeded(translation: &mut Translation, origin: &str) {
    let is_own = |part: &Part| &*part.origin == origin;
    let is_kept = |part: &Part| match is_own(part) {
        true => !part.code.is_empty() || !part.declares.is_empty(),
        false => part.declares.iter().any(|it| it.name.starts_with(SCOPE)),
    };
    if !translation.parts.iter().any(is_kept) {
        for part in translation.parts.iter_mut().filter(|part| !is_own(part)) {
            (part.code, part.declares) = Default::default();
        }
    }
}
