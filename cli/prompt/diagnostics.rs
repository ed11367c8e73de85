//! Shows the compiler's errors and warnings against the text that the user typed, and nothing of ours.

use super::reply::{Failure, FailureKind};
use crate::session::syntax::Refusal;
use crate::session::syntax::token::{Position, is_word_character, words};
use crate::session::{Clash, SCAFFOLDING_FILE, Session, readable};
use crate::toolchain::{Diagnostic, Location, Note, Severity};
use annotate_snippets::{AnnotationKind, Element, Group, Level, Renderer, Snippet};
use std::collections::HashSet;
use std::sync::Arc;

const NO_IMPORT: &str =
    "the prompt cannot import a module; declare what it needs in a header, and include that";
const MOST_DIAGNOSTICS: usize = 4;
const MOST_NOTES: usize = 4;
const LONGEST_MESSAGE: usize = 400;

/// Warnings about words that livecpp added.
const OUR_WARNINGS: &[&str] = &[
    "initialized and declared 'extern'",
    "-Wextern-initializer",
    "livecpp_",
    "c++14-extensions",
    "c++17-extensions",
];

pub struct Reporter<'a> {
    pub session: &'a Session,
    /// The file name and the text of the submission at hand.
    pub origin: &'a str,
    pub text: &'a str,
}

impl Reporter<'_> {
    pub fn refusal(&self, refusal: &Refusal) -> Failure {
        let location = refusal.at.map(|at| Location {
            file: self.origin.to_owned(),
            line: at.line,
            column: Some(at.column),
        });
        let message = refusal.message.clone();
        self.errors(&[Diagnostic { severity: Severity::Error, location, message, notes: Vec::new() }])
    }

    pub fn errors(&self, diagnostics: &[Diagnostic]) -> Failure {
        let mut errors: Vec<_> = diagnostics.iter().filter(|it| it.severity == Severity::Error).collect();
        if !errors.iter().all(|error| is_echo(error)) {
            errors.retain(|error| !is_echo(error));
        }
        let at =
            errors.first().and_then(|first| self.own_location(first)).map(|location| self.position(location));
        Failure { kind: FailureKind::Compile, report: self.render(&errors), at }
    }

    /// The names that the errors say a header has too.
    pub fn clashes_with_headers(&self, diagnostics: &[Diagnostic]) -> Vec<(Arc<str>, Clash)> {
        let in_header =
            |note: &&Note| note.location.as_ref().is_some_and(|it| self.typed_text(&it.file).is_none());
        let is_previous = |note: &Note| {
            ["previous", "old declaration", "' declared here"]
                .iter()
                .any(|words| note.message.contains(words))
        };
        let clash = |error: &Diagnostic| {
            if let Some(name) = error
                .message
                .strip_prefix("reference to '")
                .and_then(|rest| rest.strip_suffix("' is ambiguous"))
            {
                return error
                    .notes
                    .iter()
                    .any(|note| in_header(&note))
                    .then(|| (name.into(), Clash::Ambiguous));
            }
            let at = self.position(error.location.as_ref().filter(|location| location.file == self.origin)?);
            let name =
                words(self.text.lines().nth(at.line as usize - 1)?.get(at.column as usize - 1..)?).next()?;
            error.notes.iter().filter(in_header).any(is_previous).then(|| (name.into(), Clash::Redeclared))
        };
        diagnostics.iter().filter(|it| it.severity == Severity::Error).filter_map(clash).collect()
    }

    /// Those that this submission caused.
    pub fn warnings(&self, diagnostics: &[Diagnostic]) -> Option<String> {
        let is_shown =
            |warning: &&Diagnostic| self.own_location(warning).is_some() && !is_about_scaffolding(warning);
        let warnings: Vec<_> = diagnostics.iter().filter(is_shown).collect();
        (!warnings.is_empty()).then(|| self.render(&warnings))
    }

    /// Where the submission caused it: its own place, or else the place that led the compiler there.
    fn own_location<'d>(&self, diagnostic: &'d Diagnostic) -> Option<&'d Location> {
        let notes = diagnostic.notes.iter().filter_map(|note| note.location.as_ref());
        diagnostic.location.iter().chain(notes).find(|location| location.file == self.origin)
    }

    fn render(&self, diagnostics: &[&Diagnostic]) -> String {
        // One mistake deep in a template yields many errors that all lead back to the same place.
        let mut seen = HashSet::new();
        let place = |it: &Diagnostic| {
            self.own_location(it).or(it.location.as_ref()).map(|at| (at.file.clone(), at.line, at.column))
        };
        let distinct: Vec<_> =
            diagnostics.iter().filter(|diagnostic| seen.insert(place(diagnostic))).collect();
        let mut reports: Vec<_> = distinct
            .iter()
            .take(MOST_DIAGNOSTICS)
            .map(|it| Renderer::styled().render(&[self.group(it)]))
            .collect();
        if distinct.len() > MOST_DIAGNOSTICS {
            reports.push(format!("and {} more", distinct.len() - MOST_DIAGNOSTICS));
        }
        reports.join("\n")
    }

    fn group(&self, diagnostic: &Diagnostic) -> Group<'_> {
        let level = if diagnostic.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(shorten(&diagnostic.message)));
        let own = self.own_location(diagnostic);
        group = group.elements(own.and_then(|location| self.snippet(location)));
        if let Some(location) =
            diagnostic.location.as_ref().filter(|&location| Some(location) != own && !is_ours(location))
        {
            let elsewhere = || Level::NOTE.message(format!("in {}:{}", location.file, location.line)).into();
            group = group.element(self.snippet(location).unwrap_or_else(elsewhere));
        }
        let line = own.and_then(|it| self.text.lines().nth(it.line.checked_sub(1)? as usize));
        if line.is_some_and(|line| line.trim_start().starts_with("import ")) {
            return group.element(Level::HELP.message(NO_IMPORT));
        }
        if let Some(cure) = super::standard_headers::suggest(&diagnostic.message) {
            return group.element(Level::HELP.message(cure));
        }
        let is_telling = |note: &&Note| {
            let is_trace = [
                "required from",
                "required by",
                "in instantiation of",
                "In instantiation of",
                "included from",
            ];
            !note.location.as_ref().is_some_and(is_ours)
                && !mentions_ours(&note.message)
                && !is_trace.iter().any(|it| note.message.contains(it))
        };
        let mut notes: Vec<_> = diagnostic.notes.iter().filter(is_telling).collect();
        let traced =
            diagnostic.notes.iter().filter(|note| !note.location.as_ref().is_some_and(is_ours)).count();
        // Of a long list of candidates, the user's own matter most.
        if notes.len() > MOST_NOTES {
            notes.sort_by_key(|note| {
                note.location.as_ref().is_none_or(|location| self.typed_text(&location.file).is_none())
            });
        }
        notes.truncate(MOST_NOTES);
        for note in &notes {
            let place =
                note.location.as_ref().filter(|location| location.file != self.origin).map(|location| {
                    format!(" ({}:{})", location.file.rsplit('/').next().unwrap_or_default(), location.line)
                });
            group = group.element(Level::NOTE.message(shorten(&note.message) + &place.unwrap_or_default()));
        }
        let folded = traced.saturating_sub(notes.len());
        group.elements((folded > 2).then(|| {
            Level::NOTE.message(format!("{folded} more lines of template trace and candidates are folded"))
        }))
    }

    fn typed_text(&self, file: &str) -> Option<&str> {
        if file == self.origin { Some(self.text) } else { self.session.text_of(file).map(|text| &**text) }
    }

    /// A place past the end of its line lies in our scaffolding; the end of the line stands for it.
    fn position(&self, location: &Location) -> Position {
        let text = self.typed_text(&location.file).unwrap_or_default();
        let line = location.line.clamp(1, text.lines().count().max(1) as u32);
        let length = text.lines().nth(line as usize - 1).map_or(0, str::len) as u32;
        let column = if line < location.line { u32::MAX } else { location.column.unwrap_or(1) };
        Position { line, column: column.clamp(1, length + 1) }
    }

    fn snippet(&self, location: &Location) -> Option<Element<'_>> {
        let at = self.position(location);
        let line = self.typed_text(&location.file)?.lines().nth(at.line as usize - 1)?;
        let start = line.floor_char_boundary(at.column as usize - 1);
        let word = line[start..].find(|c| !is_word_character(c)).unwrap_or(line.len() - start);
        let snippet = Snippet::source(line).line_start(at.line as usize).path(location.file.clone());
        Some(snippet.annotation(AnnotationKind::Primary.span(start..start + word)).into())
    }
}

/// An error in our code that only follows from one in the user's.
fn is_echo(error: &Diagnostic) -> bool {
    error.location.as_ref().is_some_and(|location| location.file == SCAFFOLDING_FILE)
        || mentions_ours(&error.message)
}

fn is_ours(location: &Location) -> bool {
    location.file == SCAFFOLDING_FILE || location.file.contains("livecpp-")
}

fn mentions_ours(message: &str) -> bool {
    let message = readable::text(message);
    ["livecpp_", "LIVECPP_", "livecpp::detail"].iter().any(|ours| message.contains(ours))
}

fn shorten(message: &str) -> String {
    let message = readable::text(message);
    match message.len() > LONGEST_MESSAGE {
        true => format!("{}…", &message[..message.floor_char_boundary(LONGEST_MESSAGE)]),
        false => message,
    }
}

pub fn is_about_scaffolding(warning: &Diagnostic) -> bool {
    OUR_WARNINGS.iter().any(|ours| warning.message.contains(ours))
}
