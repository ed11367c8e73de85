//! Completion: from clangd where there is one, and otherwise from the names that livecpp knows itself.

mod clangd;
mod document;
mod known;
mod server;

pub use clangd::Place;

use super::Evaluator;
use super::commands::{self, COMMANDS};
use crate::session::syntax::lexer::spans::{Class, spans};
use crate::session::syntax::token::is_word_character;
use clangd::Clangd;
use document::Document;
use known::Exports;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Candidate {
    pub text: String,
    /// What follows the name in its declaration, with its type: `(float x) -> Object &`. One for each overload.
    pub signatures: Vec<String>,
    pub comment: String,
    /// Ends a header's name.
    #[serde(skip)]
    pub closer: Option<char>,
}

#[derive(Debug, Clone, Default)]
pub struct Completions {
    /// Where the text that a candidate replaces starts.
    pub start: usize,
    /// Sorted, and no two with the same text.
    pub candidates: Vec<Candidate>,
    /// Where an argument is due: the declarations of the function that is being called.
    pub calls: Vec<String>,
}

/// What lasts from one query to the next. Dropping it ends clangd.
#[derive(Default)]
pub struct Completer {
    clangd: Arc<Clangd>,
    exports: Arc<Exports>,
}

impl Drop for Completer {
    fn drop(&mut self) {
        self.clangd.stop();
    }
}

/// A question with all that its answer needs, so that any thread may wait for it.
pub struct Query {
    clangd: Arc<Clangd>,
    exports: Arc<Exports>,
    document: Document,
    session_names: Vec<String>,
    include_dirs: Vec<PathBuf>,
    api: crate::exports::Api,
    typed: String,
}

/// What is being typed at the end of the text.
enum Subject<'a> {
    Nothing,
    Command(&'a str),
    File(&'a str),
    Header { code: &'a str, path: &'a str, closer: char },
    Name { code: &'a str, word: &'a str },
}

impl Evaluator {
    /// `typed` is the text before the cursor.
    pub(super) fn query(&mut self, typed: &str) -> Query {
        let engine = self.engine.read();
        Query {
            clangd: self.completer.clangd.clone(),
            exports: self.completer.exports.clone(),
            document: Document::of(&engine, &self.workspace),
            session_names: engine.session.qualified_names(),
            include_dirs: engine.builder.toolchain().include_dirs().to_vec(),
            api: self.connection.api(),
            typed: typed.to_owned(),
        }
    }
}

impl Query {
    /// Waits for clangd, which may have to read the headers first.
    pub fn answer(&self) -> Completions {
        let (mut calls, asked) = (Vec::new(), self.subject());
        let found = match asked {
            Subject::Name { code, word: "" } if code.trim_end().ends_with(['(', ',']) => {
                calls = self.clangd.calls(&self.document, code).unwrap_or_default();
                Some(Vec::new())
            }
            Subject::Name { code, .. } | Subject::Header { code, .. } => {
                self.clangd.complete(&self.document, code)
            }
            _ => None,
        };
        if found.is_none() && matches!(asked, Subject::Name { .. }) {
            self.exports.read(&self.api);
        }
        Completions { calls, ..self.gather(found) }
    }

    /// What can be said at once.
    pub fn guess(&self) -> Completions {
        self.gather(None)
    }

    /// Has clangd read the headers, so that a later answer is quick.
    pub fn warm(&self) {
        if !self.clangd.warm(&self.document) {
            self.exports.read(&self.api);
        }
    }

    /// Where what the whole text names is declared. None without clangd.
    pub fn declarations(&self) -> Option<Vec<Place>> {
        self.clangd.declarations(&self.document, &self.typed)
    }

    fn gather(&self, from_clangd: Option<Vec<Candidate>>) -> Completions {
        let (word, mut candidates) = match self.subject() {
            Subject::Nothing => ("", Vec::new()),
            Subject::Command(word) => (word, COMMANDS.iter().map(known::command).collect()),
            Subject::File(path) => (known::last_part(path), known::files(path)),
            Subject::Header { path, closer, .. } => {
                let found = from_clangd.unwrap_or_else(|| known::headers(&self.include_dirs, path, closer));
                (known::last_part(path), found)
            }
            Subject::Name { code, word } => {
                let before = &code[..code.len() - word.len()];
                let names = || known::names(&self.session_names, &self.exports.of(&self.api), before, word);
                (word, from_clangd.unwrap_or_else(names))
            }
        };
        let is_wanted = |text: &str| {
            let is_private = word.is_empty() && text.starts_with(['_', '.', '~']);
            text.starts_with(word) && !is_private && !is_scaffolding(text)
        };
        candidates.retain(|candidate| is_wanted(&candidate.text));
        candidates.sort_by(|one, other| one.text.cmp(&other.text));
        candidates.dedup_by(|later, first| {
            let is_overload = later.text == first.text;
            if is_overload {
                later.signatures.retain(|signature| !first.signatures.contains(signature));
                first.signatures.append(&mut later.signatures);
            }
            is_overload
        });
        Completions { start: self.typed.len() - word.len(), candidates, calls: Vec::new() }
    }

    fn subject(&self) -> Subject<'_> {
        let typed = self.typed.trim_start();
        let is_command = commands::is_command(typed) || typed == ".";
        let code = match typed.split_once(char::is_whitespace).filter(|_| is_command) {
            _ if typed.starts_with('?') => &typed[1..],
            None if is_command => return Subject::Command(typed),
            None => typed,
            Some((name, argument)) => match commands::argument_of(name) {
                "[NAME|FILE]" if self.session_names.iter().any(|it| it.starts_with(argument)) => argument,
                kind if kind.contains("FILE") || kind.contains("DIR") => {
                    return Subject::File(argument.trim_start().trim_start_matches('"'));
                }
                "EXPR" | "CODE" | "[GLOB]" => argument,
                _ => return Subject::Nothing,
            },
        };
        let spans = spans(code);
        match &spans[..] {
            [.., (Class::Directive, directive), (Class::Text, name)]
                if code[directive.clone()].ends_with("include") && name.end == code.len() =>
            {
                let (opener, path) = code[name.clone()].split_at(1);
                Subject::Header { code, path, closer: if opener == "<" { '>' } else { '"' } }
            }
            [.., (Class::Comment | Class::Text | Class::Number | Class::Unclosed, last)]
                if last.end == code.len() =>
            {
                Subject::Nothing
            }
            _ => Subject::Name { code, word: &code[code.trim_end_matches(is_word_character).len()..] },
        }
    }
}

fn is_scaffolding(name: &str) -> bool {
    name.starts_with("livecpp_") || name.starts_with("LIVECPP_") || name.contains("__livecpp")
}
