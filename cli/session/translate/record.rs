//! Notes the submission as it would stand in an ordinary program, for `.save`.

use super::Translator;
use crate::session::code::{Code, code};
use crate::session::macros::looks_like_macro;
use crate::session::save::Passage;
use crate::session::syntax::split::{Ending, Piece, Shape};
use crate::session::syntax::token::{Token, words};

/// These tell when they were compiled, or where they were called from.
const OF_THE_PROMPT: &[&str] = &[
    "__DATE__",
    "__TIME__",
    "__TIMESTAMP__",
    "source_location",
    "__builtin_FILE",
    "__builtin_LINE",
    "__builtin_FUNCTION",
];

/// In a statement these name a function of ours.
const FUNCTION_NAMES: &[&str] = &["__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"];

impl Translator<'_> {
    pub(super) fn record(&mut self, piece: &Piece) {
        let is_variable =
            matches!(&piece.shape, Shape::Declaration(it) if it.body.is_none() && it.class.is_none());
        let code = match is_variable {
            true => self.with_captures(piece.span.clone(), true),
            false => code![self.tokens.slice(&piece.span)],
        };
        let text = self.text_of(&code![code, if piece.ending == Ending::NoSemicolon { ";" } else { "" }]);
        self.note(Passage::Declaration, text, &[]);
    }

    pub(super) fn record_statement(&mut self, code: &Code) {
        self.note(Passage::Statement, self.text_of(code), FUNCTION_NAMES);
    }

    pub(super) fn record_directive(&mut self, text: String) {
        if self.is_outermost() {
            self.note(Passage::Declaration, text, FUNCTION_NAMES);
        }
    }

    /// For a variable that a program need not initialise in its turn. That shows only if its type or its initialiser
    /// can run code, which takes a second name.
    pub(super) fn record_unordered(&mut self, declaration: &[Token]) {
        if declaration.iter().filter(|token| token.is_identifier()).nth(1).is_some() {
            self.out.program.push(Passage::Unfaithful);
        }
    }

    fn note(&mut self, passage: fn(String) -> Passage, text: String, also_unfaithful: &[&str]) {
        let is_unfaithful =
            words(&text).any(|word| OF_THE_PROMPT.contains(&word) || also_unfaithful.contains(&word));
        self.out.program.push(passage(text));
        self.out.program.extend(is_unfaithful.then_some(Passage::Unfaithful));
    }

    /// It keeps its file name and lines if a macro may print them.
    fn text_of(&self, code: &Code) -> String {
        let tokens = &code.0;
        let is_macro =
            |token: &Token| token.is_any(&["__FILE__", "__LINE__"]) || self.names.is_macro(&token.text);
        if !tokens.iter().any(is_macro)
            && !tokens.windows(2).any(|it| looks_like_macro(&it[0]) && it[1].is("("))
        {
            return code.readable().trim_end().to_owned();
        }
        let mut text = String::new();
        code.write(self.input.origin, &mut text);
        text.trim_end().to_owned()
    }
}
