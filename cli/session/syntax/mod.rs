//! The shape of C++ text: tokens, top-level pieces and declarations. Knows nothing of a session.

pub mod declaration;
pub mod ending;
pub mod lambda;
pub mod lexer;
pub mod split;
pub mod token;
pub mod tokens;

use std::ops::Range;

/// A run of token indices.
pub type Span = Range<usize>;

/// The largest submission, in bytes.
pub const SIZE_LIMIT: usize = 4 << 20;

/// The deepest nesting of brackets or of statements: the least that the C++ standard asks of a compiler.
pub const NESTING_LIMIT: usize = 256;

/// Why a text was refused before any compiler saw it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    pub message: String,
    pub at: Option<token::Position>,
    /// More lines could still make the text whole.
    pub unfinished: bool,
}

impl Refusal {
    pub fn new(message: impl Into<String>, at: Option<token::Position>) -> Self {
        Self { message: message.into(), at, unfinished: false }
    }

    pub fn unfinished(message: impl Into<String>, at: Option<token::Position>) -> Self {
        Self { unfinished: true, ..Self::new(message, at) }
    }

    pub fn too_deep(at: Option<token::Position>) -> Self {
        Self::new(format!("nested more than {NESTING_LIMIT} deep; move the inner part into a function"), at)
    }
}

/// The text as a compiler would read it: no byte-order mark, and `\n` for every line ending.
pub fn normalise(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}
