//! What appears under the line: completions, signatures and the first error. The work is done on other threads.

use super::buffer::Buffer;
use super::input::{Event, Input};
use super::menu::{self, Menu};
use super::screen::Line;
use super::view::note;
use crate::prompt::Evaluator;
use crate::prompt::complete::Completions;
use crate::prompt::reply::{Failure, FailureKind};
use crate::session::syntax::token::is_word_character;
use std::ops::Range;
use std::time::{Duration, Instant};

/// A key that follows Tab this soon was typed ahead, and so waits for the completion.
const TYPED_AHEAD: Duration = Duration::from_millis(100);
/// An error shows once typing has paused this long.
const PAUSE: Duration = Duration::from_millis(500);
/// Lines are built with their likely end too, so an error may come before its text is typed.
const KEPT_ERRORS: usize = 3;

#[derive(Default)]
pub struct Assist {
    pub menu: Option<Menu>,
    pub notes: Vec<String>,
    pending: Option<Pending>,
    errors: Vec<(String, Failure)>,
    /// When the pause after the last key ends, until it has.
    pause_ends: Option<Instant>,
}

/// A Tab that has no answer yet.
struct Pending {
    typed: String,
    guess: Completions,
    /// Until it has passed.
    deadline: Option<Instant>,
}

impl Assist {
    pub fn complete(&mut self, buffer: &Buffer, evaluator: &mut Evaluator, input: &Input) {
        let typed = buffer.before_cursor().to_owned();
        let (query, sender) = (evaluator.query(&typed), input.sender.clone());
        let deadline = Some(Instant::now() + TYPED_AHEAD);
        self.pending = Some(Pending { typed: typed.clone(), guess: query.guess(), deadline });
        self.notes.clear();
        std::thread::spawn(move || sender.send(Event::Completed(typed, query.answer())).is_ok());
    }

    pub fn completed(&mut self, typed: &str, completions: Completions, buffer: &mut Buffer) {
        if self.pending.take_if(|pending| pending.typed == typed).is_none() {
            return;
        }
        self.notes = menu::limited(completions.calls.clone());
        let mut menu = Menu::of(completions);
        self.menu = match menu.extend(buffer).map(menu::signatures) {
            Some(signatures) => {
                self.notes = signatures;
                None
            }
            None => Some(menu).filter(|menu| !menu.is_empty()),
        };
    }

    /// Until when a key must wait for the answer to Tab.
    pub fn holds_keys_until(&self) -> Option<Instant> {
        self.pending.as_ref()?.deadline
    }

    /// Before any key. One that was typed ahead of a slow answer gets the guess.
    pub fn key_comes(&mut self, buffer: &mut Buffer) {
        if let Some(Pending { typed, guess, deadline: Some(_) }) = &mut self.pending {
            let (typed, guess) = (typed.clone(), std::mem::take(guess));
            self.completed(&typed, guess, buffer);
        }
        self.pending = None;
        self.pause_ends = Some(Instant::now() + PAUSE);
    }

    pub fn failed(&mut self, text: String, failure: Failure) {
        if failure.kind == FailureKind::Compile {
            self.errors.insert(0, (text, failure));
            self.errors.truncate(KEPT_ERRORS);
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.holds_keys_until().or(self.pause_ends)
    }

    pub fn deadline_passes(&mut self) {
        match self.pending.as_mut().filter(|pending| pending.deadline.is_some()) {
            Some(pending) => {
                pending.deadline = None;
                self.menu = Some(Menu::of(pending.guess.clone())).filter(|menu| !menu.is_empty());
            }
            None => self.pause_ends = None,
        }
    }

    /// The lines to show under the text, and the part of the text that they are about.
    pub fn lines(&self, text: &str) -> (Vec<Line>, Option<Range<usize>>) {
        let mut lines = self.menu.as_ref().map(Menu::lines).unwrap_or_default();
        lines.extend(self.notes.iter().map(|text| note(text)));
        if let Some(pending) = &self.pending {
            lines.extend(pending.deadline.is_none().then(|| note("reading the headers…")));
            return (lines, None);
        }
        let error = self.errors.iter().find(|(built, _)| built == text.trim_end());
        let Some((_, failure)) = error.filter(|_| self.pause_ends.is_none() && lines.is_empty()) else {
            return (lines, None);
        };
        let message = failure.message();
        let cure = message.lines().find_map(|line| line.trim().strip_prefix("= help: "));
        let first = message.lines().next().map(|line| format!("error: {line}"));
        lines.extend(first.iter().map(String::as_str).chain(cure).map(note));
        (lines, word_at(failure, text))
    }
}

fn word_at(failure: &Failure, text: &str) -> Option<Range<usize>> {
    let at = failure.at?;
    let above: usize = text.split_inclusive('\n').take(at.line as usize - 1).map(str::len).sum();
    let start = above + at.column as usize - 1;
    Some(start..text.len() - text.get(start..)?.trim_start_matches(is_word_character).len())
}
