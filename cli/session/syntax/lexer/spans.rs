//! Classes the stretches of a text that is still being typed. Unlike `lex`, it refuses nothing.

use super::{Lexer, Position, Token, TokenKind, is_word_character};
use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Comment,
    /// The `#` and the word after it.
    Directive,
    Keyword,
    /// A built-in type, or `auto`.
    Type,
    Name,
    Number,
    /// A string, a character or a header's name.
    Text,
    Punctuation,
    /// A comment or raw string that has no end yet.
    Unclosed,
}

/// In order. White space belongs to none.
pub fn spans(text: &str) -> Vec<(Class, Range<usize>)> {
    let mut lexer = Lexer { rest: text, at: Position { line: 1, column: 1 } };
    let (mut spans, mut starts_line, mut is_include) = (Vec::new(), true, false);
    while let Some(c) = lexer.peek() {
        let start = text.len() - lexer.rest.len();
        if c.is_whitespace() {
            lexer.bump();
            starts_line |= c == '\n';
            is_include &= c != '\n';
            continue;
        }
        let mut word = String::new();
        let class = if c == '#' && starts_line {
            lexer.take_while(&mut word, |c| "# \t".contains(c));
            lexer.take_while(&mut word, is_word_character);
            Class::Directive
        } else if c == '<' && is_include {
            lexer.take_while(&mut String::new(), |c| c != '>' && c != '\n');
            lexer.eat(">");
            Class::Text
        } else {
            next_class(&mut lexer).unwrap_or_else(|| {
                lexer.advance(lexer.rest.len());
                Class::Unclosed
            })
        };
        (starts_line, is_include) = (false, word.ends_with("include"));
        spans.push((class, start..text.len() - lexer.rest.len()));
    }
    spans
}

fn next_class(lexer: &mut Lexer) -> Option<Class> {
    if lexer.comment().ok()?.is_some() {
        return Some(Class::Comment);
    }
    let (kind, text) = lexer.token().ok()?;
    let token = Token::made(kind, &text);
    Some(match kind {
        TokenKind::Word if token.is_type_word() => Class::Type,
        TokenKind::Word if token.is_identifier() => Class::Name,
        TokenKind::Word => Class::Keyword,
        TokenKind::Literal if text.starts_with(|c: char| c == '.' || c.is_ascii_digit()) => Class::Number,
        TokenKind::Literal => Class::Text,
        _ => Class::Punctuation,
    })
}

/// The offset of each opening bracket, with that of the bracket that closes it.
pub fn brackets(text: &str) -> Vec<(usize, Option<usize>)> {
    let (mut pairs, mut open) = (Vec::new(), Vec::new());
    for (_, span) in spans(text).into_iter().filter(|(class, _)| *class == Class::Punctuation) {
        let closes = |index: &mut usize| {
            let (at, _): (usize, _) = pairs[*index];
            closer_of(&text[at..=at]) == Some(&text[span.clone()])
        };
        if let Some(index) = open.pop_if(closes) {
            pairs[index].1 = Some(span.start);
        } else if closer_of(&text[span.clone()]).is_some() {
            open.push(pairs.len());
            pairs.push((span.start, None));
        }
    }
    pairs
}

/// The brackets that would close those still open.
pub fn closers(text: &str) -> String {
    let open = brackets(text).into_iter().rev().filter(|(_, close)| close.is_none());
    open.filter_map(|(at, _)| closer_of(&text[at..=at])).collect()
}

fn closer_of(bracket: &str) -> Option<&'static str> {
    [("(", ")"), ("[", "]"), ("{", "}")].into_iter().find(|pair| pair.0 == bracket).map(|pair| pair.1)
}
