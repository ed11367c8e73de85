//! The text of an included file. What may be defined only once is treated as if typed; the rest stays as an
//! `#include` would leave it, so that its classes and inline functions remain those of the host and its libraries.

use crate::session::syntax::declaration::{Declaration, Declarator};
use crate::session::syntax::token::{Token, TokenKind};
use crate::session::syntax::tokens::Tokens;

pub(super) fn is_as_typed(tokens: &Tokens, declaration: &Declaration) -> bool {
    declaration.body.is_some() && is_defined_once(tokens, declaration) || defines_state(tokens, declaration)
}

/// Whether repeating this declaration in every plugin would lose or duplicate a value.
pub fn defines_state(tokens: &Tokens, declaration: &Declaration) -> bool {
    let has = |word: &str| has_specifier(tokens, declaration, word);
    let is_variable = |declarator: &Declarator| {
        let is_constant = has("const") && !tokens.slice(&declarator.span).iter().any(|token| token.is("*"));
        let is_literal = |open: usize| tokens[open + 1].kind == TokenKind::Literal;
        let is_member = declarator.name.as_ref().is_some_and(|name| name.is_qualified(tokens));
        declarator.name.is_some()
            && declarator.parentheses.is_none_or(is_literal)
            && !(has("extern") && declarator.initialiser.is_empty())
            && (has("extern") || is_member || !is_constant && !is_constant_pointer(tokens, declarator))
    };
    is_defined_once(tokens, declaration)
        && match &declaration.body {
            Some(body) => has("static") && has_variable_static(tokens.slice(body)),
            None => !declaration.specifiers.is_empty() && declaration.declarators.iter().any(is_variable),
        }
}

/// False for what C++ lets every file repeat and share.
fn is_defined_once(tokens: &Tokens, declaration: &Declaration) -> bool {
    let has = |word: &str| has_specifier(tokens, declaration, word);
    let is_shared = has("inline") && !has("static");
    declaration.template_head.is_empty() && !is_shared && !has("constexpr") && !has("typedef")
}

fn has_specifier(tokens: &Tokens, declaration: &Declaration, word: &str) -> bool {
    tokens.outside_angles(declaration.specifiers.clone()).any(|index| tokens[index].is(word))
}

fn is_constant_pointer(tokens: &Tokens, declarator: &Declarator) -> bool {
    declarator.name.as_ref().is_some_and(|name| tokens.before(name.span.start).is("const"))
}

fn has_variable_static(body: &[Token]) -> bool {
    body.windows(2).any(|pair| pair[0].is("static") && !pair[1].is_any(&["const", "constexpr"]))
}
