//! Gives a `main` to a script that has top-level statements instead.

use anyhow::Result;

use super::unit::{Built, Unit};
use super::{submission, without_shebang};
use crate::session::syntax::ending::one_branch_each;
use crate::session::syntax::split::{self, Piece, Shape};
use crate::session::syntax::tokens::Tokens;
use crate::session::syntax::{lexer, normalise};
use crate::toolchain::{Language, Product};

pub fn build(unit: &Unit, text: &[u8]) -> Result<Built> {
    let as_written = || unit.build(&unit.located(text), Product::Program);
    // What cannot be read here is left for the compiler to judge.
    let Ok(text) = str::from_utf8(without_shebang(text)).map(normalise) else { return as_written() };
    let Some((tokens, pieces)) = pieces_of(&text).filter(|(tokens, _)| !defines_main(tokens)) else {
        return as_written();
    };
    // A macro or a header may supply `main`, as those of test frameworks do.
    let is_statement = |piece: &Piece| {
        matches!(piece.shape, Shape::Statement | Shape::Expression) && !tokens[piece.span.start].is_capitals()
    };
    if !pieces.iter().any(is_statement) {
        let built = as_written()?;
        if built.output.is_some() || pieces.iter().all(|piece| matches!(piece.shape, Shape::Directive)) {
            return Ok(built);
        }
    }
    match unit.driver.language {
        Language::C => {
            unit.build(&unit.located(with_c_main(&text, &tokens, &pieces).as_bytes()), Product::Program)
        }
        Language::Cpp => submission::build(unit, &text),
    }
}

fn pieces_of(text: &str) -> Option<(Tokens, Vec<Piece>)> {
    let all = lexer::lex(text).ok()?.tokens;
    let tokens = Tokens::new(all.clone()).ok().or_else(|| Tokens::new(one_branch_each(all)?).ok())?;
    let pieces = split::split(&tokens, 0..tokens.len()).ok()?;
    Some((tokens, pieces))
}

fn defines_main(tokens: &Tokens) -> bool {
    let is_main = |index: usize| tokens[index].is("main") && !tokens.before(index).is_any(&[".", "->", "::"]);
    tokens.outermost(0..tokens.len()).any(|index| is_main(index) && tokens[index + 1].is("("))
}

/// C runs no code between its declarations, so `main` is all that follows the last function or `#include`.
fn with_c_main(text: &str, tokens: &Tokens, pieces: &[Piece]) -> String {
    let (mut depth, mut is_outside, mut first) = (0, false, 0);
    for piece in pieces {
        let start = &tokens[piece.span.start];
        depth += i32::from(start.is_directive(&["if", "ifdef", "ifndef"]))
            - i32::from(start.is_directive(&["endif"]));
        is_outside |= start.is_directive(&["include"])
            || matches!(&piece.shape, Shape::Declaration(it) if it.body.is_some());
        if depth == 0 && std::mem::take(&mut is_outside) {
            first = piece.span.end;
        }
    }
    let Some(at) = tokens[first].at else { return text.to_owned() };
    let line_start: usize = text.split_inclusive('\n').take(at.line as usize - 1).map(str::len).sum();
    let (before, body) = text.split_at(line_start + at.column as usize - 1);
    let indent = " ".repeat(at.column as usize - 1);
    format!(
        "{before}\nint main(int argc, char** argv) {{ {{\n#line {}\n{indent}{body}\n}} return 0; }}",
        at.line
    )
}
