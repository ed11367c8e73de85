//! The text being edited, with its cursor, undo and automatic indent.

use crate::session::syntax::lexer::spans::{Class, brackets, spans};
use crate::session::syntax::token::is_word_character;
use std::ops::Range;
use unicode_segmentation::UnicodeSegmentation;

pub const INDENT: &str = "    ";
const MOST_UNDOS: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Motion {
    Left,
    Right,
    WordLeft,
    WordRight,
    /// Back to white space.
    PhraseLeft,
    LineStart,
    LineEnd,
}

#[derive(Default)]
pub struct Buffer {
    pub text: String,
    pub cursor: usize,
    earlier: Vec<(String, usize)>,
}

impl Buffer {
    pub fn before_cursor(&self) -> &str {
        &self.text[..self.cursor]
    }

    pub fn line_so_far(&self) -> &str {
        &self.text[self.place(Motion::LineStart)..self.cursor]
    }

    pub fn is_at_end(&self) -> bool {
        self.cursor == self.text.len()
    }

    /// Where a motion leads.
    pub fn place(&self, motion: Motion) -> usize {
        let (before, after) = self.text.split_at(self.cursor);
        let is_gap = |c: char| !is_word_character(c);
        match motion {
            Motion::Left => self.cursor - before.graphemes(true).next_back().map_or(0, str::len),
            Motion::Right => self.cursor + after.graphemes(true).next().map_or(0, str::len),
            Motion::WordLeft => before.trim_end_matches(is_gap).trim_end_matches(is_word_character).len(),
            Motion::WordRight => {
                self.text.len() - after.trim_start_matches(is_gap).trim_start_matches(is_word_character).len()
            }
            Motion::PhraseLeft => before.trim_end().trim_end_matches(|c: char| !c.is_whitespace()).len(),
            Motion::LineStart => before.rfind('\n').map_or(0, |end| end + 1),
            Motion::LineEnd => self.cursor + after.find('\n').unwrap_or(after.len()),
        }
    }

    /// Returns whether there is such a line.
    pub fn change_line(&mut self, is_up: bool) -> bool {
        let column = self.line_so_far().graphemes(true).count();
        let next = match is_up {
            true => self.place(Motion::LineStart).checked_sub(1),
            false => Some(self.place(Motion::LineEnd) + 1).filter(|&start| start <= self.text.len()),
        };
        let Some(inside) = next else { return false };
        self.cursor = inside;
        let line = self.place(Motion::LineStart)..self.place(Motion::LineEnd);
        let passed: usize = self.text[line.clone()].graphemes(true).take(column).map(str::len).sum();
        self.cursor = line.start + passed;
        true
    }

    /// Leaves the cursor after the new text. The letters of one word are undone together.
    pub fn replace(&mut self, range: Range<usize>, with: &str) {
        let is_in_word = |c: char| is_word_character(c) && self.before_cursor().ends_with(is_word_character);
        if !(range.is_empty() && with.parse().is_ok_and(is_in_word)) {
            self.earlier.push((self.text.clone(), self.cursor));
            self.earlier.drain(..self.earlier.len().saturating_sub(MOST_UNDOS));
        }
        self.cursor = range.start + with.len();
        self.text.replace_range(range, with);
    }

    pub fn insert(&mut self, text: &str) {
        self.replace(self.cursor..self.cursor, text);
    }

    pub fn set(&mut self, text: &str) {
        self.replace(0..self.text.len(), text);
    }

    pub fn undo(&mut self) {
        if let Some(earlier) = self.earlier.pop() {
            (self.text, self.cursor) = earlier;
        }
    }

    /// Returns what it has removed. At the end of a line, a cut to the end takes the line break.
    pub fn cut(&mut self, motion: Motion) -> String {
        let place = match (motion, self.place(motion)) {
            (Motion::LineEnd, place) if place == self.cursor => self.place(Motion::Right),
            (Motion::Left, _) if self.is_in_indent() && self.line_so_far().ends_with(INDENT) => {
                self.cursor - INDENT.len()
            }
            (_, place) => place,
        };
        let range = place.min(self.cursor)..place.max(self.cursor);
        let removed = self.text[range.clone()].to_owned();
        self.replace(range, "");
        removed
    }

    /// Swaps the characters on both sides of the cursor, or the last two.
    pub fn transpose(&mut self) {
        if self.cursor < self.place(Motion::LineEnd) {
            self.cursor = self.place(Motion::Right);
        }
        if let [second, first] = Vec::from_iter(self.line_so_far().graphemes(true).rev().take(2))[..] {
            let swapped = format!("{second}{first}");
            self.replace(self.cursor - swapped.len()..self.cursor, &swapped);
        }
    }

    /// Keys that came together, as from a paste that the terminal does not mark, bring their own indent.
    pub fn type_text(&mut self, text: &str) {
        let start = self.place(Motion::LineStart);
        if start == 0 || !self.is_in_indent() || self.is_in_literal() {
            self.insert(text);
        } else if text.len() > 1 && text.starts_with(' ') {
            self.replace(start..self.cursor, text);
        } else if text.starts_with(['{', '}', ')', ']']) {
            let inside = self.innermost_indent();
            let level = if text.starts_with('{') { inside.map(|it| it + INDENT) } else { inside };
            self.replace(start..self.cursor, &(level.unwrap_or_default() + text));
        } else {
            self.insert(text);
        }
    }

    /// One level deeper than the line of the innermost open bracket, and one more under `if`, `for` and the like.
    pub fn break_line(&mut self) {
        if self.is_in_literal() {
            return self.insert("\n");
        }
        let line = self.line_so_far().trim();
        let first_word = line.trim_start_matches(['}', ' ']).split(|c| !is_word_character(c)).next();
        let is_head = matches!(first_word, Some("if" | "else" | "for" | "while" | "do"))
            && (line.ends_with(')') || line.ends_with("else") || line == "do");
        let level = self.innermost_indent().map(|indent| indent + INDENT).unwrap_or_default();
        let start = if line.is_empty() { self.place(Motion::LineStart) } else { self.cursor };
        self.replace(start..self.cursor, &format!("\n{level}{}", if is_head { INDENT } else { "" }));
    }

    pub fn is_in_indent(&self) -> bool {
        self.line_so_far().trim().is_empty()
    }

    /// Where added white space would change what the text means.
    fn is_in_literal(&self) -> bool {
        let before = self.before_cursor();
        before.trim_end_matches([' ', '\n']).ends_with('\\')
            || spans(before).last().is_some_and(|(class, _)| *class == Class::Unclosed)
    }

    fn innermost_indent(&self) -> Option<String> {
        let (open, _) = brackets(self.before_cursor()).into_iter().rfind(|(_, close)| close.is_none())?;
        let line = self.text[..open].rsplit('\n').next()?;
        Some(line[..line.len() - line.trim_start().len()].to_owned())
    }
}

#[test]
fn lines_are_indented_as_they_are_typed() {
    let typed = |keys: &str| {
        let mut buffer = Buffer::default();
        keys.chars()
            .for_each(|c| if c == '\n' { buffer.break_line() } else { buffer.type_text(&c.to_string()) });
        buffer.text
    };
    for text in [
        "int f()\n{\n    if (a)\n        b(\"{\");\n    for (;;)\n    {\n        g(1,\n            2);\n\n    }\n}",
        "void f() {\n    puts(R\"(a\nb\n  }\n)\");\n    puts(\"c\\\nd\");\n}",
    ] {
        let keys =
            Vec::from_iter(text.lines().map(|line| if line == "  }" { line } else { line.trim_start() }));
        assert_eq!(typed(&keys.join("\n")), text);
    }
}
