//! Asks the compiler which branches of `#if` count, and what macros expand to where they may declare something.
//! A probe holds only the submission's directives, so it is quick and cannot fail on the code itself.

use super::code::{Code, code};
use super::syntax::token::{Token, TokenKind};
use super::syntax::tokens::Tokens;
use super::syntax::{Refusal, Span, lexer};
use super::translate::are_statements;
use crate::binary::Object;
use std::collections::HashMap;

const CONDITIONALS: &[&str] = &["if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else", "endif"];
const PREFIX: &str = "livecpp_probe_";

pub enum Probe {
    Conditionals,
    Macros(Vec<Span>),
}

impl Probe {
    pub fn for_conditionals(tokens: &[Token]) -> Option<Self> {
        tokens.iter().any(|token| token.is_directive(CONDITIONALS)).then_some(Self::Conditionals)
    }

    /// `is_macro` knows the session's macros; a header's are told by their capitals.
    pub fn for_macros(tokens: &Tokens, is_macro: &dyn Fn(&str) -> bool) -> Option<Self> {
        let mut sites = Vec::new();
        find_macros(tokens, 0..tokens.len(), is_macro, &mut sites);
        (!sites.is_empty()).then_some(Self::Macros(sites))
    }

    pub fn code(&self, tokens: &[Token]) -> Code {
        let mut sites = match self {
            Self::Conditionals => [].iter(),
            Self::Macros(sites) => sites.iter(),
        }
        .peekable();
        let answer = |index: usize, text: Code| {
            code![format!("extern \"C\" const char {PREFIX}{index}[] ="), text, ";"]
        };
        let (mut code, mut depth) = (Code::default(), 0);
        for (index, token) in tokens.iter().enumerate() {
            depth += i32::from(token.is("{")) - i32::from(token.is("}"));
            // What a class or an initialiser includes would not compile outside it.
            if token.kind == TokenKind::Directive
                && (depth == 0 || !token.is_directive(&["include", "pragma"]))
            {
                code.push(token);
            }
            if token.is_directive(CONDITIONALS) {
                code.push(&answer(index, code!["\"taken\""]));
            } else if let Some(site) = sites.next_if(|site| site.start == index) {
                code.push(&answer(index, code!["LIVECPP_EXPANSION(", tokens[site.clone()], ")"]));
            }
        }
        code
    }

    /// The tokens with the answers put in.
    pub fn apply(&self, tokens: &[Token], object: &Object) -> Result<Vec<Token>, Refusal> {
        let answers: HashMap<usize, _> = (object.symbols.iter())
            .filter_map(|symbol| {
                Some((symbol.name.strip_prefix(PREFIX)?.parse().ok()?, object.text(symbol)?))
            })
            .collect();
        let Self::Macros(sites) = self else {
            let mut taken = true;
            let kept = tokens.iter().enumerate().filter(|(index, token)| {
                let is_conditional = token.is_directive(CONDITIONALS);
                taken = if is_conditional { answers.contains_key(index) } else { taken };
                taken && !is_conditional
            });
            return Ok(kept.map(|(_, token)| token.clone()).collect());
        };
        let (mut out, mut done) = (Vec::new(), 0);
        for site in sites {
            let text = String::from_utf8_lossy(answers.get(&site.start).copied().unwrap_or_default());
            let mut expansion = lexer::lex(&text)?.tokens;
            let typed = &tokens[site.clone()];
            // A statement is better left as typed: errors then point into its arguments.
            let semicolon = tokens.get(site.end).filter(|next| next.is(";"));
            let is_statement = semicolon
                .is_some_and(|it| are_statements([&expansion[..], std::slice::from_ref(it)].concat()));
            if is_statement
                || expansion.iter().map(|token| &token.text).eq(typed.iter().map(|token| &token.text))
            {
                continue;
            }
            for (count, token) in expansion.iter_mut().enumerate() {
                token.at = typed[0].at.filter(|_| count == 0);
            }
            out.extend_from_slice(&tokens[done..site.start]);
            out.extend(expansion);
            done = site.end;
        }
        out.extend_from_slice(&tokens[done..]);
        Ok(out)
    }
}

/// Finds the macro uses among the leading words of each piece: only there can one hide a declaration.
fn find_macros(tokens: &Tokens, span: Span, is_macro: &dyn Fn(&str) -> bool, sites: &mut Vec<Span>) {
    let (mut leading, mut first, mut in_block_head) = (true, true, false);
    let mut index = span.start;
    while index < span.end {
        let (token, next) = (&tokens[index], &tokens[index + 1]);
        let alone =
            next.is_any(&["(", ";"]) || next.at.is_none_or(|at| Some(at.line) != token.at.map(|at| at.line));
        if leading
            && token.is_identifier()
            && (is_macro(&token.text) || first && alone && token.is_capitals())
        {
            let end = if next.is("(") { tokens.skip(index + 1) } else { index + 1 };
            sites.push(index..end);
            index = end;
            continue;
        }
        if token.is("{") && in_block_head {
            find_macros(tokens, tokens.inside(index), is_macro, sites);
        }
        first = token.is_any(&[";", "{"]) || token.kind == TokenKind::Directive;
        in_block_head = !first
            && (in_block_head || token.is("namespace") || token.is("extern") && tokens[index + 2].is("{"));
        let may_declare = token.is_identifier()
            || token.is_type_word()
            || token.is_specifier_word()
            || token.is_class_word();
        leading = first
            || leading
                && (may_declare || token.is_any(&["::", "*", "&", "template"]) || tokens.opens_angles(index));
        index = tokens.skip_with_angles(index);
    }
}
