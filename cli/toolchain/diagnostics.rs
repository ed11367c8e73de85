//! Reads the errors and warnings that g++, clang and MSVC print.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    /// In bytes, from 1.
    pub column: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub location: Option<Location>,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub location: Option<Location>,
    pub message: String,
    /// How the compiler got here ("required from here", "included from here"), then its notes.
    pub notes: Vec<Note>,
}

/// `None` marks a note.
const LABELS: &[(&str, Option<Severity>)] = &[
    (": error: ", Some(Severity::Error)),
    (": Error: ", Some(Severity::Error)),
    (": fatal error: ", Some(Severity::Error)),
    (": internal compiler error: ", Some(Severity::Error)),
    (": sorry, unimplemented: ", Some(Severity::Error)),
    (": warning: ", Some(Severity::Warning)),
    (": note: ", None),
];

/// MSVC and its linker number each message, as in `file(1,2): error C2065: message`.
static NUMBERED_LABEL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r" ?: (?:Command line )?((?:fatal )?error|warning) [A-Z]{1,3}\d{4} ?: ").expect("it is valid")
});

/// A compile that `failed` always yields at least one error.
pub fn parse_diagnostics(output: &str, failed: bool) -> Vec<Diagnostic> {
    let output = output.replace(['‘', '’'], "'");
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    // Both compilers print context before the line that it explains.
    let mut context = Vec::new();
    // GCC prints a chain of instantiations once, however many errors lie at its end.
    let mut instantiation: Vec<Note> = Vec::new();
    for line in output.lines() {
        match labelled(&unnumbered(line)) {
            Some((Some(severity), Note { location, message })) => {
                let notes = [std::mem::take(&mut context), instantiation.clone()].concat();
                diagnostics.push(Diagnostic { severity, location, message, notes });
            }
            Some((None, note)) => {
                if let Some(last) = diagnostics.last_mut() {
                    last.notes.push(note);
                    last.notes.append(&mut context);
                }
            }
            None => {
                if let Some(note) = included_from(line) {
                    context.push(note);
                } else if let Some(note) = required_from(line) {
                    instantiation.push(note);
                } else if line.contains(": In ") || line.contains(": At ") {
                    instantiation.clear();
                }
            }
        }
    }
    if failed && !diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
        let message = format!("the compiler failed\n{output}").trim_end().to_owned();
        diagnostics.push(Diagnostic {
            severity: Severity::Error,
            location: None,
            message,
            notes: Vec::new(),
        });
    }
    diagnostics
}

/// An error if the compiler, which failed with this `output`, broke down before it found anything wrong.
pub fn check_for_crash(output: &str) -> anyhow::Result<()> {
    /// What the drivers say, with no location, when the compiler proper has died.
    const DEATHS: &[&str] =
        &["signal terminated", "frontend command failed", "unable to execute command", "error in backend"];
    // A project's own command may ask for colour.
    let output = &anstream::adapter::strip_str(output).to_string();
    let is_error = |line: &&str| labelled(&unnumbered(line)).is_some_and(|it| it.0 == Some(Severity::Error));
    let first = output.lines().find(is_error);
    let has_crashed = first.map_or(!output.to_lowercase().contains("error"), |line| {
        let (_, Note { location, message }) = labelled(&unnumbered(line)).expect("it has a label");
        let label = line.trim_end().strip_suffix(&message).unwrap_or_default();
        ["internal compiler error", "C1001"].iter().any(|it| label.contains(it))
            || location.is_none() && DEATHS.iter().any(|it| message.contains(it))
    });
    anyhow::ensure!(
        !has_crashed,
        "the compiler crashed, which is a fault of the compiler and not of this code; \
         write the code another way, or use another version of the compiler\n{}",
        first.or(output.lines().find(|line| !line.trim().is_empty())).unwrap_or("It said nothing.")
    );
    Ok(())
}

fn unnumbered(line: &str) -> Cow<'_, str> {
    let may_be_numbered = line.contains("): ") || line.contains(" : ");
    if may_be_numbered { NUMBERED_LABEL.replace(line, ": $1: ") } else { line.into() }
}

/// `file:1:2: error: message`, or with a program's name in place of the location.
fn labelled(line: &str) -> Option<(Option<Severity>, Note)> {
    let found = LABELS.iter().filter_map(|&(label, severity)| Some((line.find(label)?, label, severity)));
    let (start, label, severity) = found.min_by_key(|&(start, ..)| start)?;
    let message = line[start + label.len()..].trim().to_owned();
    Some((severity, Note { location: location(&line[..start]), message }))
}

/// `In file included from file:1,` and the `from file:2:` lines under it.
fn included_from(line: &str) -> Option<Note> {
    let place = line.strip_prefix("In file included").unwrap_or(line).trim_start().strip_prefix("from ")?;
    let location = location(place.trim_end_matches([',', ':']))?;
    Some(Note { location: Some(location), message: "included from here".to_owned() })
}

/// GCC's `file:1:2:   required from here`.
fn required_from(line: &str) -> Option<Note> {
    let (place, message) = line.split_once(":   ")?;
    Some(Note { location: Some(location(place)?), message: message.trim().to_owned() })
}

/// `file:line` or `file:line:column`; from MSVC, `file(line)` or `file(line,column)`.
fn location(text: &str) -> Option<Location> {
    if let Some((file, numbers)) = text.strip_suffix(')').and_then(|text| text.rsplit_once('(')) {
        let mut numbers = numbers.split(',').map(|number| number.parse().ok());
        return Some(Location {
            file: file.to_owned(),
            line: numbers.next()??,
            column: numbers.next().flatten(),
        });
    }
    let (before, last) = split_number(text)?;
    Some(match split_number(before) {
        Some((file, line)) => Location { file: file.to_owned(), line, column: Some(last) },
        None => Location { file: before.to_owned(), line: last, column: None },
    })
}

fn split_number(text: &str) -> Option<(&str, u32)> {
    let (before, number) = text.rsplit_once(':')?;
    Some((before, number.parse().ok()?))
}
