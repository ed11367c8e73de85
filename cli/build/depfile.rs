//! Reads the Makefile rule in which a compiler lists the files it read.

use std::path::PathBuf;

pub fn parse(rule: &str) -> Vec<PathBuf> {
    let prerequisites = rule.split_once(": ").map_or("", |(_target, rest)| rest);
    let mut files = vec![String::new()];
    let mut characters = prerequisites.chars().peekable();
    while let Some(character) = characters.next() {
        let escaped = match character {
            '\\' => characters.next_if(|next| matches!(next, ' ' | '#' | '\n')),
            '$' => characters.next_if_eq(&'$'),
            _ => None,
        };
        match (character, escaped) {
            // With -MP, an empty rule for each header follows.
            ('\n', None) => break,
            (' ', _) | (_, Some('\n')) => files.push(String::new()),
            _ => files.last_mut().expect("starts with one").push(escaped.unwrap_or(character)),
        }
    }
    files.into_iter().filter(|file| !file.is_empty()).map(PathBuf::from).collect()
}
