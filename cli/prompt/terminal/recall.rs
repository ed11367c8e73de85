//! The two ways through history: the arrows, and Ctrl-R.

use super::buffer::{Buffer, Motion};
use super::history::History;
use super::keys::Action;
use super::screen::Line;
use super::view::note;
use std::ops::Range;

/// Walks through the entries that start with what was typed.
pub struct Recall {
    typed: String,
    /// 0 is the typed text itself.
    steps: usize,
}

impl Recall {
    pub fn from(buffer: &Buffer) -> Self {
        Self { typed: buffer.text.clone(), steps: 0 }
    }

    pub fn step(&mut self, is_back: bool, history: &History, buffer: &mut Buffer) {
        let Some(steps) = self.steps.checked_add_signed(if is_back { 1 } else { -1 }) else { return };
        let earlier = history.matching(|entry| entry.starts_with(&self.typed) && entry != self.typed);
        if let Some(entry) = [&*self.typed].into_iter().chain(earlier).nth(steps) {
            buffer.set(entry);
            self.steps = steps;
        }
    }
}

/// Walks through the entries that hold a text.
pub struct Search {
    original: String,
    wanted: String,
    skipped: usize,
    is_found: bool,
}

impl Search {
    pub fn from(buffer: &Buffer) -> Self {
        Self { original: buffer.text.clone(), wanted: String::new(), skipped: 0, is_found: true }
    }

    /// Returns whether the key was for the search.
    pub fn takes(&mut self, action: &Action, history: &History, buffer: &mut Buffer) -> bool {
        let skipped = std::mem::take(&mut self.skipped);
        match action {
            Action::Type(text) | Action::Paste(text) => self.wanted += text,
            Action::Delete(Motion::Left) => drop(self.wanted.pop()),
            Action::Search => self.skipped = skipped + usize::from(self.is_found),
            Action::Escape => {
                buffer.set(&self.original);
                return true;
            }
            _ => return false,
        }
        let found = history.matching(|entry| entry.contains(&self.wanted)).nth(self.skipped);
        self.is_found = found.inspect(|entry| buffer.set(entry)).is_some();
        true
    }

    pub fn found(&self, text: &str) -> Option<Range<usize>> {
        text.find(&self.wanted).map(|start| start..start + self.wanted.len())
    }

    pub fn line(&self) -> Line {
        let mut line = note(if self.is_found { "search history: " } else { "not in history: " });
        line.push((anstyle::Style::new(), self.wanted.clone()));
        line
    }
}
