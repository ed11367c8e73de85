//! Finds the name that an error is about, and where the object or the qualifier before it starts.

use crate::session::syntax::token::{Position, TokenKind};
use crate::session::syntax::tokens::Tokens;

/// The token with this text that an error at `at` is about: there, or just before its arguments.
pub fn nearest(typed: &Tokens, at: Position, text: &str) -> Option<usize> {
    let on_line = (0..typed.len())
        .filter(|&it| typed[it].is(text) && typed[it].at.is_some_and(|it| it.line == at.line));
    on_line.clone().rfind(|&index| typed[index].at <= Some(at)).or(on_line.min())
}

/// The first token of the qualified name that ends at `end`.
pub fn start_of_name(tokens: &Tokens, mut end: usize) -> Option<usize> {
    loop {
        if tokens[end].is(">") {
            end = opener_of(tokens, end)?.checked_sub(1)?;
        }
        if !tokens.before(end).is("::") {
            return Some(end);
        }
        let qualifier = tokens.before(end - 1);
        if qualifier.is(")") {
            return None;
        }
        let is_template = qualifier.is(">") && opener_of(tokens, end - 2).is_some();
        if !qualifier.is_identifier() && !is_template {
            return Some(end - 1);
        }
        end -= 2;
    }
}

/// The first token of the postfix expression that ends at `end`.
pub fn start_of_object(tokens: &Tokens, mut end: usize) -> Option<usize> {
    loop {
        if tokens[end].is_any(&[")", "]", "}"]) {
            let open = opener_of(tokens, end)?;
            let before = tokens.before(open);
            if before.is(")") && tokens[open].is("(") {
                let earlier = tokens.before(opener_of(tokens, open - 1)?);
                // `if (a) (b).c` starts at `(b)`. `(a)(b).c` may be a cast or a call.
                return earlier.is_any(&["if", "for", "while"]).then_some(open);
            }
            let is_template = before.is(">") && opener_of(tokens, open - 1).is_some();
            if !(before.is_identifier() || is_template || before.is_any(&["]", ")"])) {
                return (tokens[open].is("(") && !before.is("}")).then_some(open);
            }
            end = open - 1;
        } else if tokens[end].kind == TokenKind::Word || tokens[end].is(">") {
            let start = start_of_name(tokens, end)?;
            if !tokens.before(start).is_any(&[".", "->"]) {
                return Some(start);
            }
            end = start.checked_sub(2)?;
        } else {
            return None;
        }
    }
}

fn opener_of(tokens: &Tokens, closer: usize) -> Option<usize> {
    (0..closer).rfind(|&index| tokens.skip_with_angles(index) == closer + 1)
}
