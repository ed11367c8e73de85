//! All that the editor waits for, as one queue. Nothing here wakes while the prompt is idle.

use super::keys::{self, Action};
use crate::prompt::complete::Completions;
use crate::prompt::reply::Failure;
use crate::session::syntax::normalise;
use crossterm::event;
use std::io;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

/// crossterm looks at no input when it is given no time at all.
const GLANCE: Duration = Duration::from_micros(30);

pub enum Event {
    Keys(io::Result<Vec<Action>>),
    /// For this text before the cursor.
    Completed(String, Completions),
    /// The build ahead of this text.
    Failed(String, Failure),
    HostEnded,
    TerminalClosed,
}

pub struct Input {
    pub sender: Sender<Event>,
    events: Receiver<Event>,
    requests: Sender<()>,
    is_reading: bool,
}

impl Input {
    /// Keys are read only on request, so a submission or an editor that runs has the terminal to itself.
    pub fn start() -> Self {
        let ((sender, events), (requests, requested)) = (channel(), channel());
        let keys = sender.clone();
        std::thread::spawn(move || {
            requested.iter().try_for_each(|()| keys.send(Event::Keys(read()))).is_ok()
        });
        // crossterm would go on reading the end of the input for ever.
        let closing = sender.clone();
        std::thread::spawn(move || {
            crate::os::background::wait_for_hang_up() && closing.send(Event::TerminalClosed).is_ok()
        });
        Self { sender, events, requests, is_reading: false }
    }

    /// None at the deadline.
    pub fn next(&mut self, deadline: Option<Instant>) -> Option<Event> {
        if !std::mem::replace(&mut self.is_reading, true) {
            let _ = self.requests.send(());
        }
        self.next_of_others(deadline)
    }

    /// Asks for no more keys.
    pub fn next_of_others(&mut self, deadline: Option<Instant>) -> Option<Event> {
        let event = match deadline {
            Some(deadline) => {
                self.events.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok()
            }
            None => self.events.recv().ok(),
        };
        self.is_reading &= !matches!(event, Some(Event::Keys(_)));
        event
    }
}

/// The text that has arrived, up to and with the first other key. A line that comes with its Enter is thus
/// drawn once, and starts no early build.
fn read() -> io::Result<Vec<Action>> {
    let mut actions = Vec::new();
    loop {
        let action = match event::read()? {
            event::Event::Key(key) if !key.is_release() => keys::action(key),
            event::Event::Paste(text) => Some(Action::Paste(normalise(&text))),
            event::Event::Resize(..) => Some(Action::Resize),
            _ => None,
        };
        match (action, actions.last_mut()) {
            (Some(Action::Type(letter)), Some(Action::Type(typed))) => *typed += &letter,
            (action, _) => actions.extend(action),
        }
        let is_text = |action: &Action| matches!(action, Action::Type(_) | Action::Paste(_));
        if let Some(last) = actions.last()
            && (!is_text(last) || !event::poll(GLANCE)?)
        {
            return Ok(actions);
        }
    }
}
