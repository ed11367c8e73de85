//! Reads one submission: applies each key to the text, and keeps the screen in step.

use super::assist::Assist;
use super::buffer::{Buffer, INDENT, Motion};
use super::history::History;
use super::input::{Event, Input};
use super::keys::Action;
use super::menu;
use super::recall::{Recall, Search};
use super::screen::{self, Screen};
use super::view::{matching_brackets, note, view};
use crate::os::background;
use crate::prompt::{Evaluator, Failure, lines};
use crate::session::syntax::token::is_word_character;
use anyhow::Result;
use std::ops::ControlFlow::{self, Break, Continue};

const MARK_PASTES: &str = "\x1b[?2004h";
const MARK_NO_PASTES: &str = "\x1b[?2004l";

pub struct Editor {
    pub history: History,
    screen: Screen,
    input: Input,
    killed: String,
    watched_host: Option<u32>,
    line: LineState,
}

/// What lasts for one submission.
#[derive(Default)]
struct LineState {
    buffer: Buffer,
    assist: Assist,
    recall: Option<Recall>,
    search: Option<Search>,
    is_after_prefix: bool,
}

/// The terminal delivers each key as it is pressed, while this lives.
struct RawMode;

impl RawMode {
    fn enter() -> Result<Self> {
        crossterm::terminal::enable_raw_mode()?;
        screen::send(MARK_PASTES);
        Ok(background::keep_line_breaks().map(|()| Self)?)
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        let _ = crossterm::terminal::disable_raw_mode();
    }
}

impl Editor {
    pub fn new(screen: Screen, history: History, evaluator: &Evaluator) -> Self {
        let input = Input::start();
        let sender = input.sender.clone();
        evaluator.ahead().on_failure(move |text, failure| drop(sender.send(Event::Failed(text, failure))));
        Self { history, screen, input, killed: String::new(), watched_host: None, line: LineState::default() }
    }

    /// None for Ctrl-D.
    pub fn read(&mut self, evaluator: &mut Evaluator, knows_of_exit: &mut bool) -> Result<Option<String>> {
        self.line = LineState::default();
        let (mut raw_mode, mut built, mut is_warm) = (Some(RawMode::enter()?), String::new(), false);
        self.watch_host(evaluator.connection.host.pid());
        loop {
            self.draw();
            if built != self.line.buffer.text {
                built.clone_from(&self.line.buffer.text);
                evaluator.ahead().typed(&built);
                // Only now, so that clangd costs nothing to start-up or to a prompt that nobody types at.
                if !std::mem::replace(&mut is_warm, true) {
                    let query = evaluator.query("");
                    std::thread::spawn(move || query.warm());
                }
            }
            let actions = match self.input.next(self.line.assist.deadline()) {
                Some(Event::Keys(actions)) => actions?,
                Some(Event::TerminalClosed) => return Ok(None),
                other => {
                    self.hear(other, evaluator, knows_of_exit);
                    continue;
                }
            };
            for action in actions {
                while let Some(event) = (self.line.assist.holds_keys_until())
                    .and_then(|deadline| self.input.next_of_others(Some(deadline)))
                {
                    self.hear(Some(event), evaluator, knows_of_exit);
                }
                self.line.assist.key_comes(&mut self.line.buffer);
                let Some(action) = self.in_mode(action) else { continue };
                if let Break(text) = self.act(action, evaluator, &mut raw_mode)? {
                    self.leave_line(MARK_NO_PASTES);
                    return Ok(text);
                }
            }
        }
    }

    fn watch_host(&mut self, pid: u32) {
        if self.watched_host.replace(pid) != Some(pid) {
            let sender = self.input.sender.clone();
            std::thread::spawn(move || {
                // An error may mean that it is gone already.
                let _ = background::wait_for_end(pid);
                let _ = sender.send(Event::HostEnded);
            });
        }
    }

    /// None is a deadline.
    fn hear(&mut self, event: Option<Event>, evaluator: &mut Evaluator, knows_of_exit: &mut bool) {
        let LineState { assist, buffer, .. } = &mut self.line;
        match event {
            None => assist.deadline_passes(),
            Some(Event::Completed(typed, completions)) => assist.completed(&typed, completions, buffer),
            // One that comes before any key is about the last line.
            Some(Event::Failed(text, failure)) if !buffer.text.is_empty() => assist.failed(text, failure),
            Some(Event::TerminalClosed) => drop(self.input.sender.send(Event::TerminalClosed)),
            Some(Event::HostEnded) if !*knows_of_exit => {
                if let Err(failure) = evaluator.connection.ensure_alive() {
                    *knows_of_exit = true;
                    self.report(&failure);
                }
            }
            Some(Event::Failed(..) | Event::HostEnded | Event::Keys(_)) => {}
        }
    }

    /// Returns the action unless a search or a menu takes it, and otherwise ends those.
    fn in_mode(&mut self, action: Action) -> Option<Action> {
        let LineState { buffer, assist, recall, search, is_after_prefix } = &mut self.line;
        if action == Action::Resize {
            return Some(action);
        }
        if search.as_mut().is_some_and(|search| search.takes(&action, &self.history, buffer)) {
            search.take_if(|_| action == Action::Escape);
            return None;
        }
        *search = None;
        recall.take_if(|_| !matches!(action, Action::Up | Action::Down));
        if std::mem::take(is_after_prefix) && action == Action::Move(Motion::LineEnd) {
            return Some(Action::OpenEditor);
        }
        let Some(mut menu) = assist.menu.take() else { return Some(action) };
        match action {
            Action::Tab | Action::Down => menu.step(false, buffer),
            Action::BackTab | Action::Up => menu.step(true, buffer),
            Action::Type(text) if menu.selected.is_none() && text.chars().all(is_word_character) => {
                buffer.insert(&text);
                menu.narrow(buffer);
            }
            action => {
                assist.notes = menu.chosen().map(menu::signatures).unwrap_or_default();
                return Some(action).filter(|action| *action != Action::Enter || menu.selected.is_none());
            }
        }
        assist.menu = Some(menu).filter(|menu| !menu.is_empty());
        None
    }

    fn act(
        &mut self,
        action: Action,
        evaluator: &mut Evaluator,
        raw_mode: &mut Option<RawMode>,
    ) -> Result<ControlFlow<Option<String>>> {
        let ghost = if matches!(action, Action::Move(_)) { self.ghost().to_owned() } else { String::new() };
        let LineState { buffer, assist, recall, search, is_after_prefix } = &mut self.line;
        match action {
            Action::Enter if lines::ends_here(&buffer.text) => return Ok(Break(Some(buffer.text.clone()))),
            Action::DeleteOrLeave if buffer.text.is_empty() => return Ok(Break(None)),
            Action::Enter | Action::BreakLine => buffer.break_line(),
            Action::Type(text) => {
                assist.notes.retain(|_| !text.contains([')', ';']));
                buffer.type_text(&text);
            }
            Action::Paste(text) => buffer.insert(&text),
            Action::Move(Motion::Right | Motion::LineEnd) if !ghost.is_empty() => buffer.insert(&ghost),
            Action::Move(motion) => buffer.cursor = buffer.place(motion),
            Action::DeleteOrLeave => drop(buffer.cut(Motion::Right)),
            Action::Delete(motion) => drop(buffer.cut(motion)),
            Action::Kill(motion) => self.killed = buffer.cut(motion),
            Action::Yank => buffer.insert(&self.killed),
            Action::Transpose => buffer.transpose(),
            Action::Undo => buffer.undo(),
            Action::Up | Action::Down => {
                if !buffer.change_line(action == Action::Up) {
                    let recall = recall.get_or_insert_with(|| Recall::from(buffer));
                    recall.step(action == Action::Up, &self.history, buffer);
                }
            }
            Action::Tab if buffer.is_in_indent() => buffer.insert(INDENT),
            Action::Tab => assist.complete(buffer, evaluator, &self.input),
            Action::BackTab => {}
            Action::Search => *search = Some(Search::from(buffer)),
            Action::Escape => assist.notes.clear(),
            Action::Prefix => *is_after_prefix = true,
            Action::ClearScreen => self.screen.clear(),
            Action::Resize => self.screen.resized(),
            Action::Cancel => {
                self.leave_line("");
                self.line = LineState::default();
            }
            Action::Suspend | Action::OpenEditor => {
                self.leave_line(MARK_NO_PASTES);
                *raw_mode = None;
                match (action == Action::OpenEditor).then(|| evaluator.edited(&self.line.buffer.text)) {
                    Some(Ok(text)) => self.line.buffer.set(&text),
                    Some(Err(error)) => self.report(&error.into()),
                    None => background::suspend(),
                }
                *raw_mode = Some(RawMode::enter()?);
            }
        }
        Ok(Continue(()))
    }

    /// What the right arrow would add from history. Without colour it could not be told from the text.
    fn ghost(&self) -> &str {
        let LineState { buffer, assist, recall, search, .. } = &self.line;
        let is_plain = buffer.is_at_end() && assist.menu.is_none() && recall.is_none() && search.is_none();
        (is_plain && screen::has_colour())
            .then(|| self.history.suggestion(&buffer.text))
            .flatten()
            .unwrap_or("")
    }

    fn draw(&mut self) {
        let LineState { buffer: Buffer { text, cursor, .. }, assist, search, .. } = &self.line;
        let (mut notes, mut marked) = assist.lines(text);
        if let Some(search) = search {
            (notes, marked) = (vec![search.line()], search.found(text));
        }
        let last_is_blank = text.rsplit_once('\n').is_some_and(|(_, last)| last.trim().is_empty());
        if last_is_blank && !lines::ends_here(text.trim_end()) && lines::ends_here(text) {
            notes.push(note("(more, or a blank line to end it)"));
        }
        let marked = Vec::from_iter(marked.into_iter().chain(matching_brackets(text, *cursor)));
        self.screen.show(screen::View { notes, ..view(text, *cursor, &marked, self.ghost()) });
    }

    /// Leaves the text on the screen, with nothing under it.
    fn leave_line(&self, then: &str) {
        let text = &self.line.buffer.text;
        self.screen.finish(view(text, text.len(), &[], ""), then);
    }

    fn report(&self, failure: &Failure) {
        let report = if screen::has_colour() {
            failure.report.clone()
        } else {
            format!("error: {}", failure.message())
        };
        self.screen.print_above(format!("{report}\n").as_bytes());
    }
}
