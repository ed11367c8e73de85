//! Completes dot commands and the names that the session has declared.

use super::commands::COMMANDS;
use crate::session::Session;
use crate::session::syntax::token::is_word_character;

/// Where the word at the end of `text` starts, and what it may become.
pub fn complete(session: &Session, text: &str) -> (usize, Vec<String>) {
    let before = text.trim_end_matches(is_word_character);
    let (start, names): (_, Vec<_>) = match before.trim_start() {
        "." => (before.len() - 1, COMMANDS.iter().map(|command| command.name).collect()),
        member if member.ends_with('.') || member.ends_with("->") => (before.len(), Vec::new()),
        _ => (before.len(), session.names().collect()),
    };
    let mut found: Vec<_> =
        names.into_iter().filter(|name| name.starts_with(&text[start..])).map(String::from).collect();
    found.sort();
    found.dedup();
    (start, found)
}
