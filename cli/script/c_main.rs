//! Gives a `main` to C that has top-level statements.
//!
//! All that follows the last function or `#include` is one body. C runs no code between the declarations before
//! that, so each run of statements there becomes a function that ends by calling the next. A `return` in any of
//! them therefore ends the program.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::Result;

use super::unit::{Built, Unit};
use crate::session::syntax::lexer;
use crate::session::syntax::split::{Piece, Shape};
use crate::session::syntax::token::{Token, TokenKind};
use crate::session::syntax::tokens::Tokens;
use crate::toolchain::Product;

const PARAMETERS: &str = "(int argc, char** argv)";
const MARK: &str = "livecpp_piece_";
/// The words of C that start a declaration, besides those that C++ has too.
const DECLARING: &[&str] =
    &["static_assert", "_Static_assert", "_Alignas", "_Atomic", "_Bool", "_Noreturn", "_Thread_local"];

/// One character for each byte, so that the compiler gets the same bytes whatever their encoding.
pub fn decoded(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| char::from(byte)).collect()
}

fn encoded(text: &str) -> Vec<u8> {
    text.chars().map(|c| c as u8).collect()
}

/// `text` is [`decoded`] and normalised.
pub fn build(unit: &Unit, text: &str, tokens: &Tokens, pieces: &[Piece]) -> Result<Built> {
    let script = Script::new(text, tokens);
    let (early, body) = pieces.split_at(start_of_body(tokens, pieces));
    let statements = statements_among(early, &script, unit)?;
    let is_statement = |index: &usize| statements.contains(index);
    let indices = Vec::from_iter(0..early.len());
    let runs = indices.chunk_by(|a, b| is_statement(a) == is_statement(b)).filter(|it| is_statement(&it[0]));
    let mut runs = Vec::from_iter(runs.map(|it| early[it[0]].span.start..early[it[it.len() - 1]].span.end));
    runs.extend(body.first().map(|first| first.span.start..tokens.len()));
    let source = if runs.is_empty() { text.to_owned() } else { script.with_functions(&runs) };
    unit.build(&unit.located(&encoded(&source)), Product::Program)
}

fn start_of_body(tokens: &Tokens, pieces: &[Piece]) -> usize {
    let (mut depth, mut is_outside, mut start) = (0, false, 0);
    for (index, piece) in pieces.iter().enumerate() {
        let first = &tokens[piece.span.start];
        depth += i32::from(first.is_directive(&["if", "ifdef", "ifndef"]))
            - i32::from(first.is_directive(&["endif"]));
        is_outside |= first.is_directive(&["include"])
            || matches!(&piece.shape, Shape::Declaration(it) if it.body.is_some());
        if depth == 0 && std::mem::take(&mut is_outside) {
            start = index + 1;
        }
    }
    start
}

/// The preprocessor says which pieces count, and what a macro at the start of one stands for.
fn statements_among(pieces: &[Piece], script: &Script, unit: &Unit) -> Result<HashSet<usize>> {
    let is_doubtful = |piece: &Piece| match &piece.shape {
        Shape::Directive => false,
        Shape::Declaration(declaration) if declaration.body.is_some() => false,
        _ => !declares(script.tokens, piece.span.start),
    };
    let doubtful = pieces.iter().enumerate().filter(|(_, piece)| is_doubtful(piece));
    let marks = Vec::from_iter(doubtful.flat_map(|(index, piece)| {
        [(piece.span.start, format!("{MARK}{index}")), (piece.span.end, format!("{MARK}end"))]
    }));
    if marks.is_empty() {
        return Ok(HashSet::new());
    }
    let expanded = decoded(&unit.preprocessed(&unit.located(&encoded(&script.with(&marks))))?);
    let statement = |marked: &str| {
        let (index, code) = marked.split_once(char::is_whitespace)?;
        let (index, mut tokens) = (index.parse().ok()?, lexer::lex(code).ok()?.tokens);
        tokens.retain(|token| token.kind != TokenKind::Directive);
        Tokens::new(tokens).ok().is_none_or(|tokens| !declares(&tokens, 0)).then_some(index)
    };
    Ok(expanded.split(MARK).skip(1).filter_map(statement).collect())
}

/// C also takes `f();` and `n = 1;` for declarations, of an `int`. Here they are statements.
fn declares(tokens: &Tokens, start: usize) -> bool {
    let start = tokens.skip_attributes(start + usize::from(tokens[start].is("__extension__")));
    let (first, second) = (&tokens[start], &tokens[start + 1]);
    let is_keyword = first.is_type_word() || first.is_specifier_word() || first.is_class_word();
    if is_keyword || first.is_type_of_word() || first.is_any(DECLARING) {
        // `class` may be a variable.
        return second.kind == TokenKind::Word || second.is_any(&["*", "(", "{"]);
    }
    let is_suffix = |token: &Token| token.is_any(&["(", "["]);
    let points = second.is("(") && tokens[start + 2].is("*") && is_suffix(&tokens[tokens.skip(start + 1)]);
    first.is_identifier() && (second.kind == TokenKind::Word || second.is("*") || points)
}

struct Script<'a> {
    text: &'a str,
    tokens: &'a Tokens,
    line_starts: Vec<usize>,
}

impl<'a> Script<'a> {
    fn new(text: &'a str, tokens: &'a Tokens) -> Self {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { text, tokens, line_starts }
    }

    fn with_functions(&self, runs: &[Range<usize>]) -> String {
        let head = |number: usize| format!("static int livecpp_statements_{number}{PARAMETERS}");
        let call = |number: usize| format!("return livecpp_statements_{number}(argc, argv);");
        let edges = runs.iter().enumerate().flat_map(|(number, run)| {
            let end = if number + 1 < runs.len() { call(number + 1) } else { "return 0;".to_owned() };
            let start = format!("{} {{ (void)argc; (void)argv; {{", head(number));
            [(run.start, start), (run.end, format!("}} {end} }}"))]
        });
        let heads = String::from_iter((0..runs.len()).map(|number| head(number) + "; "));
        // A statement that is left outside, as behind a macro that declares, must not pass for a declaration.
        format!(
            "#pragma GCC diagnostic error \"-Wimplicit-int\"\n{heads}int main{PARAMETERS} {{ {} }}\n#line 1\n{}",
            call(0),
            self.with(&Vec::from_iter(edges))
        )
    }

    /// Puts each text before the token with that index. All tokens keep their lines and columns.
    fn with(&self, insertions: &[(usize, String)]) -> String {
        let (mut result, mut done) = (String::new(), 0);
        for (index, inserted) in insertions {
            let (line, start, end) =
                self.tokens[*index].at.map_or((1, self.text.len(), self.text.len()), |at| {
                    let start = self.line_starts[at.line as usize - 1];
                    (at.line, start, start + at.column as usize - 1)
                });
            let indent = " ".repeat(self.text[start..end].chars().count());
            result += &format!("{}\n{inserted}\n#line {line}\n{indent}", &self.text[done..end]);
            done = end;
        }
        result + &self.text[done..]
    }
}
