//! Cuts lines into submissions, as if they were typed one at a time.

use super::commands;
use crate::session::syntax::ending::{Completeness, completeness};
use crate::session::syntax::lexer::Section;
use crate::session::syntax::token::words;

/// Whether Enter ends the submission that `text` holds so far.
pub fn ends_here(text: &str) -> bool {
    let after_blank_line = text.rsplit_once('\n').is_some_and(|(_, last)| last.trim().is_empty());
    match state(text) {
        Completeness::Whole | Completeness::Extensible | Completeness::Declared => true,
        Completeness::AwaitsClause | Completeness::Unfinished => after_blank_line,
        Completeness::Open => false,
    }
}

fn state(text: &str) -> Completeness {
    commands::code_in(text).map_or(Completeness::Whole, completeness)
}

/// A source of lines, each without its line ending.
pub trait Lines {
    fn next(&mut self) -> Option<String>;

    /// The next line. Unless `wait`, only if it has already arrived.
    fn peek(&mut self, wait: bool) -> Option<&str>;
}

impl<I: Iterator<Item = String>> Lines for std::iter::Peekable<I> {
    fn next(&mut self) -> Option<String> {
        Iterator::next(self)
    }

    fn peek(&mut self, _wait: bool) -> Option<&str> {
        std::iter::Peekable::peek(self).map(String::as_str)
    }
}

pub fn next_submission(lines: &mut dyn Lines) -> Option<String> {
    let mut text = lines.next()?;
    let mut open = OpenText::default();
    loop {
        let state = if open.is_surely_open(&text) { Completeness::Open } else { state(&text) };
        let continues = match state {
            Completeness::Whole => false,
            Completeness::Extensible => lines.peek(false).is_some_and(carries_on),
            Completeness::Declared => lines.peek(false).is_some_and(|next| {
                carries_on(next) || next.trim_start().starts_with(['{', '=', ':']) && !next.starts_with("::")
            }),
            Completeness::AwaitsClause => lines.peek(true).is_some_and(|next| {
                starts_clause(next) || next.trim_start().starts_with("//") && !is_section(next)
            }),
            Completeness::Unfinished => {
                let has_code = text.lines().any(|line| !is_section(line));
                lines.peek(true).is_some_and(|next| {
                    !(next.trim().is_empty() || commands::is_command(next) || has_code && is_section(next))
                })
            }
            Completeness::Open => true,
        };
        match continues.then(|| lines.next()).flatten() {
            Some(line) => text.extend(["\n", &line]),
            None => return Some(text),
        }
    }
}

/// A paste is one submission, except that a dot command or a printed value in it stands alone.
pub fn in_paste(text: &str) -> Vec<String> {
    let mut lines = text.lines().map(String::from).peekable();
    let (mut submissions, mut joinable) = (Vec::<String>::new(), false);
    while let Some(next) = next_submission(&mut lines) {
        let is_command = commands::is_command(&next);
        let is_value = matches!(state(&next), Completeness::Extensible | Completeness::Declared)
            && !next.contains("catch");
        match submissions.last_mut().filter(|_| joinable && !is_command) {
            Some(last) => last.extend(["\n", &next]),
            None => submissions.push(next),
        }
        joinable = !is_command && !is_value;
    }
    submissions
}

fn is_section(line: &str) -> bool {
    line.trim().strip_prefix("//").and_then(Section::named).is_some()
}

fn starts_clause(line: &str) -> bool {
    words(line).next().is_some_and(|first| {
        matches!(first, "else" | "Else" | "catch") && line.trim_start().starts_with(first)
    })
}

/// An indented operator or string continues the line above: `total` and then `  + 1;`.
fn carries_on(line: &str) -> bool {
    let indented = line.starts_with(char::is_whitespace);
    let operator = line.trim_start().starts_with(|c: char| "+-*/%&|^<>=?:.,;\"(".contains(c))
        && !line.trim_start().starts_with("//");
    starts_clause(line) || indented && operator && !commands::is_command(line)
}

/// Spares reading a long function again from its start after each of its lines.
#[derive(Default)]
struct OpenText {
    /// Of the text, how much has been counted, and how many brackets are open there.
    counted: usize,
    depth: isize,
}

impl OpenText {
    fn is_surely_open(&mut self, text: &str) -> bool {
        use crate::session::syntax::{SIZE_LIMIT, lexer};
        let new = &text[self.counted..];
        // In the middle of a comment or raw string, lines gather until one could end it.
        let last_line = new.rsplit('\n').next().unwrap_or_default();
        let is_inside = new.trim_start_matches('\n').contains('\n')
            && !last_line.contains(['/', '"'])
            && !new.contains("\\\n");
        let Some(lexed) = (!is_inside).then(|| lexer::lex(new).ok()).flatten() else {
            return is_inside && text.len() <= SIZE_LIMIT;
        };
        self.counted = text.len();
        for token in &lexed.tokens {
            self.depth +=
                isize::from(token.is_any(&["(", "[", "{"])) - isize::from(token.is_any(&[")", "]", "}"]));
            // Branches may each open the same bracket, so from here on only a full reading can tell.
            if token.is_directive(&["else", "elif"]) {
                self.depth = isize::MIN / 2;
            }
        }
        // A bracket closed by the wrong kind still ends the text, once the count is level.
        self.depth > 0 && commands::code_in(text).is_some()
    }
}
