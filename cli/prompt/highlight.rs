//! Colours C++, in those of the terminal's own colours that are legible on light and dark backgrounds.

use super::commands;
use crate::session::syntax::lexer::spans::{Class, spans};
use anstyle::{AnsiColor, Style};
use std::fmt::Write;
use std::ops::Range;

/// With ANSI styles, none of which runs past the end of a line.
pub fn highlighted(code: &str) -> String {
    let mut out = String::new();
    for (style, span) in styles(code) {
        for (number, line) in code[span].split('\n').enumerate() {
            let _ = write!(out, "{}{style}{line}{style:#}", if number > 0 { "\n" } else { "" });
        }
    }
    out
}

/// Stretches that together cover a submission.
pub fn styles(text: &str) -> Vec<(Style, Range<usize>)> {
    let mut styles = Vec::new();
    let mut end = 0;
    if commands::is_command(text) {
        let (name, _) = commands::split(text);
        end = text.len() - text.trim_start().len() + name.len();
        styles.push((Style::new().bold(), 0..end));
    }
    let start = end;
    for (class, span) in commands::code_in(text).map(|_| spans(&text[start..])).unwrap_or_default() {
        let style = style_of(class, &text[start + span.start..]);
        if !style.is_plain() {
            styles.extend([
                (Style::new(), end..start + span.start),
                (style, start + span.start..start + span.end),
            ]);
            end = start + span.end;
        }
    }
    styles.push((Style::new(), end..text.len()));
    styles
}

fn style_of(class: Class, text: &str) -> Style {
    match class {
        Class::Unclosed if text.starts_with('/') => Style::new().dimmed(),
        Class::Comment => Style::new().dimmed(),
        Class::Directive | Class::Keyword => AnsiColor::Magenta.on_default(),
        Class::Type => AnsiColor::BrightBlue.on_default(),
        Class::Number => AnsiColor::Cyan.on_default(),
        Class::Text | Class::Unclosed => AnsiColor::Green.on_default(),
        Class::Name | Class::Punctuation => Style::new(),
    }
}
