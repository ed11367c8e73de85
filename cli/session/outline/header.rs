//! A header keeps all its text, but for the statics that each file would have its own copy of.

use super::{HEADER_NAMESPACE, Outline};
use crate::session::Borrowed;
use crate::session::code::{Code, code};
use crate::session::syntax::declaration::Declaration;
use crate::session::syntax::split::{self, Shape};
use crate::session::syntax::token::TokenKind;
use crate::session::syntax::tokens::Tokens;
use crate::session::syntax::{Span, lexer, normalise};
use crate::session::translate::defines_state;

/// None for a header with no variable that each file has its own copy of.
pub fn of_header(text: &str, path: &str, tag: &str) -> Option<String> {
    let tokens = Tokens::new(lexer::lex(&normalise(text)).ok()?.tokens).ok()?;
    let mut outline = Outline::new(&tokens, format!("{HEADER_NAMESPACE}{tag}"), Borrowed::default());
    let mut edits = Vec::new();
    outline.header(0..tokens.len(), false, &mut edits);
    edits.first()?;
    let (mut code, mut done, mut text) = (Code::default(), 0, String::new());
    for (span, replacement) in edits {
        code.push(&code![tokens.slice(&(done..span.start)), replacement]);
        done = span.end;
    }
    code![code, tokens.slice(&(done..tokens.len()))].write(path, &mut text);
    Some(text)
}

impl Outline<'_> {
    fn header(&mut self, span: Span, is_unnamed: bool, edits: &mut Vec<(Span, Code)>) {
        let tokens = self.tokens;
        let pieces = split::split(tokens, span).unwrap_or_default();
        let name_of = |it: &Declaration| Some(&tokens[it.declarators.first()?.name.as_ref()?.last()].text);
        // A function's prototypes must move with it.
        let moved: Vec<_> = (pieces.iter())
            .filter_map(|piece| match &piece.shape {
                Shape::Declaration(it) if it.body.is_some() && defines_state(tokens, it) => name_of(it),
                _ => None,
            })
            .collect();
        let is_moved = |it: &Declaration| name_of(it).is_some_and(|name| moved.contains(&name));
        for piece in &pieces {
            match &piece.shape {
                Shape::Block(open) if !is_unnamed => {
                    self.header(tokens.inside(*open), tokens.before(*open).is("namespace"), edits);
                }
                Shape::Declaration(declaration)
                    if defines_state(tokens, declaration) || is_moved(declaration) =>
                {
                    let mut names = declaration.declarators.iter().filter_map(|it| it.name.as_ref());
                    let has_directive = tokens
                        .outermost(piece.span.clone())
                        .any(|it| tokens[it].kind == TokenKind::Directive);
                    if has_directive
                        || names.any(|name| name.is_qualified(tokens))
                        || !is_unnamed && self.specifier(declaration, "static").is_none()
                    {
                        continue;
                    }
                    let code = match is_moved(declaration) {
                        true => self.inlined(piece, declaration),
                        false => self.variables(declaration),
                    };
                    let code = self.tagged(code, false);
                    edits.push((
                        piece.span.clone(),
                        if is_unnamed { code!["}", code, "namespace {"] } else { code },
                    ));
                }
                _ => {}
            }
        }
    }
}
