//! Picks the compiler's warnings that a save has brought.

use regex_lite::Regex;
use std::path::Path;
use std::sync::LazyLock;

/// Colour may lie between the parts.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:\x1b\[[0-9;]*[mK])*(.+?):(\d+):(?:\d+:)?[^ ]* [^ ]*warning: (.*)")
        .expect("a valid pattern")
});

#[derive(Clone)]
pub struct Warning {
    /// With its context and its notes.
    pub printed: String,
    pub file: String,
    message: String,
    /// The line that it is about, which stays the same when lines are added above. Empty for a system header.
    pub line: String,
}

/// The warnings that a file has had.
#[derive(Default)]
pub struct Known {
    all: Vec<Warning>,
    is_whole: bool,
    /// A waiting clang reads the file as a header, and so says nothing of its unused statics.
    pub is_next_partial: bool,
}

/// `text_of` gives the text of a file as the compiler read it.
pub fn parse<'a>(messages: &str, text_of: impl Fn(&Path) -> Option<&'a str>) -> Vec<Warning> {
    let (mut warnings, mut context) = (Vec::<Warning>::new(), String::new());
    for printed in messages.split_inclusive('\n').filter(|it| !it.trim_end().ends_with(" generated.")) {
        let leads_in = ["In file included from ", " In ", " At ", "    inlined from ", "  required "]
            .iter()
            .any(|it| printed.contains(it))
            || printed.starts_with("In ")
            || !context.is_empty() && !printed.contains("note: ");
        if let Some((_, [file, number, message])) = HEADING.captures(printed).map(|it| it.extract()) {
            let line = text_of(file.as_ref()).zip(number.parse::<usize>().ok());
            let line =
                line.and_then(|(text, number)| text.lines().nth(number.checked_sub(1)?)).unwrap_or_default();
            let printed = std::mem::take(&mut context) + printed;
            warnings.push(Warning {
                printed,
                file: file.into(),
                message: message.into(),
                line: line.trim().into(),
            });
        } else if let Some(last) = warnings.last_mut().filter(|_| !leads_in) {
            last.printed += &(std::mem::take(&mut context) + printed);
        } else {
            context += printed;
        }
    }
    warnings
}

impl Known {
    /// `of_old_text` gives the warnings that the file had before this save, at the cost of a compile.
    pub fn pick_new(&mut self, now: &[Warning], of_old_text: impl FnOnce() -> Vec<Warning>) -> Vec<Warning> {
        let mut new = new_among(now, &self.all);
        if !new.is_empty() && !self.is_whole {
            let old = of_old_text();
            (new, self.all, self.is_whole) = (new_among(now, &old), old, true);
        }
        if self.is_next_partial {
            self.all.extend_from_slice(&new);
        } else {
            (self.all, self.is_whole) = (now.to_vec(), true);
        }
        new
    }
}

fn new_among(now: &[Warning], earlier: &[Warning]) -> Vec<Warning> {
    let (mut now, mut earlier) = (now.to_vec(), earlier.to_vec());
    // How often an optimiser repeats one about a system header changes with any edit.
    now.retain(|warning| !warning.line.is_empty() || earlier.iter().all(|it| it.message != warning.message));
    // A warning stays an old one when its line is edited.
    for is_line_compared in [true, false] {
        now.retain(|warning| {
            let is_it = |it: &Warning| {
                it.message == warning.message && (!is_line_compared || it.line == warning.line)
            };
            earlier.iter().position(is_it).map(|it| earlier.remove(it)).is_none()
        });
    }
    now
}
