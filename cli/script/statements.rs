//! Gives a `main` to a script that has top-level statements instead.

use anyhow::Result;

use super::unit::{Built, Unit};
use super::{c_main, submission, without_shebang};
use crate::session::syntax::ending::tokens_of_file;
use crate::session::syntax::split::{self, Piece, Shape};
use crate::session::syntax::tokens::Tokens;
use crate::session::syntax::{lexer, normalise};
use crate::toolchain::{Language, Product};

pub fn build(unit: &Unit, text: &[u8]) -> Result<Built> {
    let as_written = || unit.build(&unit.located(text), Product::Program);
    let bytes = without_shebang(text);
    let text = normalise(&match unit.driver.language {
        Language::C => c_main::decoded(bytes),
        Language::Cpp => String::from_utf8_lossy(bytes).into_owned(),
    });
    // What cannot be read here is left for the compiler to judge.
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
    if unit.driver.language == Language::C {
        return c_main::build(unit, &text, &tokens, &pieces);
    }
    if let Some(line) = str::from_utf8(bytes).err().and_then(|_| first_changed_line(&text)) {
        return Ok(Built::refused(format!(
            "{}:{line}: error: this is not UTF-8, as a script with no `main` must be; save the file as UTF-8, \
             or write the bytes as escapes\n",
            unit.file.display()
        )));
    }
    submission::build(unit, &text)
}

/// Where decoding has replaced a byte. In a comment that does no harm.
fn first_changed_line(text: &str) -> Option<u32> {
    let tokens = lexer::lex(text).ok()?.tokens;
    Some(tokens.iter().find(|token| token.text.contains(char::REPLACEMENT_CHARACTER))?.at?.line)
}

fn pieces_of(text: &str) -> Option<(Tokens, Vec<Piece>)> {
    let tokens = tokens_of_file(text)?;
    let pieces = split::split(&tokens, 0..tokens.len()).ok()?;
    Some((tokens, pieces))
}

fn defines_main(tokens: &Tokens) -> bool {
    let is_main = |index: usize| tokens[index].is("main") && !tokens.before(index).is_any(&[".", "->", "::"]);
    tokens.outermost(0..tokens.len()).any(|index| is_main(index) && tokens[index + 1].is("("))
}
