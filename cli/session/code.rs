//! Generated code: typed tokens mixed with our own, written so that each typed token keeps its line and column.

use super::syntax::token::{Position, Token, TokenKind};
use serde::{Deserialize, Serialize};
use std::fmt::Write;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Code(pub Vec<Token>);

/// Joins strings of ours, tokens and other code.
macro_rules! code {
    ($($part:expr),* $(,)?) => {{
        let mut code = $crate::session::code::Code::default();
        $(code.push(&$part);)*
        code
    }};
}
pub(super) use code;

pub trait Fragment {
    fn append_to(&self, code: &mut Code);
}

impl Fragment for str {
    fn append_to(&self, code: &mut Code) {
        code.0.push(Token::made(TokenKind::Scaffolding, self));
    }
}

impl Fragment for String {
    fn append_to(&self, code: &mut Code) {
        self.as_str().append_to(code);
    }
}

impl Fragment for [Token] {
    fn append_to(&self, code: &mut Code) {
        if let Some((first, rest)) = self.split_first() {
            code.0.push(Token { spaced: true, ..first.clone() });
            code.0.extend_from_slice(rest);
        }
    }
}

impl Fragment for Token {
    fn append_to(&self, code: &mut Code) {
        std::slice::from_ref(self).append_to(code);
    }
}

impl Fragment for Code {
    fn append_to(&self, code: &mut Code) {
        self.0.append_to(code);
    }
}

impl<T: Fragment + ?Sized> Fragment for &T {
    fn append_to(&self, code: &mut Code) {
        (**self).append_to(code);
    }
}

/// Past this column, positions are no longer kept: padding every token would take quadratic time.
const WIDEST_COLUMN: u32 = 1000;

impl Code {
    pub fn push(&mut self, fragment: &(impl Fragment + ?Sized)) {
        fragment.append_to(self);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Appends the code with `#line` directives that name `origin`.
    pub fn write(&self, origin: &str, out: &mut String) {
        let first_line = self.0.iter().find_map(|token| token.at).map_or(1, |at| at.line);
        let _ = writeln!(out, "#line {first_line} {}", string_literal(origin));
        let mut cursor = Position { line: first_line, column: 1 };
        for token in &self.0 {
            let is_directive = token.kind == TokenKind::Directive;
            match token.at {
                Some(at) if at.line != cursor.line || at.column <= WIDEST_COLUMN || is_directive => {
                    let at = Position { column: at.column.min(WIDEST_COLUMN), ..at };
                    let touches = at == cursor && token.spaced && cursor.column > 1;
                    let shares_line = is_directive && at.line == cursor.line && cursor.column > 1;
                    if at < cursor || at.line > cursor.line + 2 || touches || shares_line {
                        let _ = writeln!(out, "\n#line {}", at.line);
                        cursor = Position { column: 1, ..at };
                    }
                    while cursor < at {
                        put(if cursor.line < at.line { "\n" } else { " " }, out, &mut cursor);
                    }
                }
                _ if is_directive => put("\n", out, &mut cursor),
                _ if token.spaced => put(" ", out, &mut cursor),
                _ => {}
            }
            put(&token.text, out, &mut cursor);
            if is_directive {
                put("\n", out, &mut cursor);
            }
        }
        out.push('\n');
    }

    /// The code laid out for a person to read.
    pub fn readable(&self) -> String {
        let mut out = String::new();
        let mut line = None;
        for token in &self.0 {
            match token.at {
                Some(at) if line.replace(at.line).is_some_and(|line| line < at.line) => {
                    let _ = write!(out, "\n{:1$}", "", (at.column - 1).min(WIDEST_COLUMN) as usize);
                }
                _ if token.spaced && !out.is_empty() => out.push(' '),
                _ => {}
            }
            out += &token.text;
        }
        out
    }
}

fn put(text: &str, out: &mut String, cursor: &mut Position) {
    out.push_str(text);
    cursor.advance(text);
}

/// `text` as a C++ string literal.
pub fn string_literal(text: &str) -> String {
    let mut literal = String::from('"');
    for c in text.chars() {
        let _ = match c {
            '"' | '\\' | '?' => write!(literal, "\\{c}"),
            _ if c.is_ascii_control() => write!(literal, "\\{:03o}", c as u8),
            _ => write!(literal, "{c}"),
        };
    }
    literal + "\""
}
