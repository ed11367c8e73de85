//! Recognises a lambda expression.

use super::token::TokenKind;
use super::tokens::Tokens;

#[derive(Debug, Clone, Copy)]
pub struct Lambda {
    /// The `[` of the captures.
    pub captures: usize,
    /// The `{` of the body; None when the tokens end before it.
    pub body: Option<usize>,
}

/// The lambda that starts at `open`, if one does.
pub fn at(tokens: &Tokens, open: usize) -> Option<Lambda> {
    let before = tokens.before(open);
    let subscripts =
        before.is_identifier() || before.is_type_word() || before.is_any(&["]", "[", "operator"]);
    if !tokens[open].is("[") || tokens[open + 1].is("[") || subscripts || before.kind == TokenKind::Literal {
        return None;
    }
    if before.is_any(&["*", ">", "delete"]) && follows_new_or_delete(tokens, open) {
        return None;
    }
    // After `)` or `}` a bracket is usually a subscript, so only a body that follows at once counts.
    let may_subscript = before.is_any(&[")", "}"]);
    let mut index = tokens.skip(open);
    loop {
        let token = &tokens[index];
        if token.is("{") {
            return Some(Lambda { captures: open, body: Some(index) });
        } else if index >= tokens.len() {
            return (!may_subscript).then_some(Lambda { captures: open, body: None });
        }
        let in_head = token.kind == TokenKind::Word
            || token.is_any(&["->", "::", "*", "&", "&&"])
            || token.is("[") && tokens[index + 1].is("[")
            || tokens.opens_angles(index);
        if !(token.is("(") && !(may_subscript && tokens.before(index).is(")")) || in_head && !may_subscript) {
            return None;
        }
        index = tokens.skip_with_angles(index);
    }
}

/// `new Node*[n]{}` is an array.
fn follows_new_or_delete(tokens: &Tokens, open: usize) -> bool {
    const LONGEST_TYPE: usize = 64;
    let before = (open.saturating_sub(LONGEST_TYPE)..open).rev().map(|index| &tokens[index]);
    before
        .take_while(|token| token.kind != TokenKind::Punctuation || token.is_any(&["*", "<", ">", "::", ","]))
        .any(|token| token.is_any(&["new", "delete"]))
}
