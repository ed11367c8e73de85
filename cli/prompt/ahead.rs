//! Builds the line while it is being typed, so that Enter has only the load left.

use super::prepare::{Prepared, Shared};
use super::reply::Failure;
use crate::build::Cancel;
use crate::session::syntax::ending::{Completeness, completeness};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// A line that ends in a name or a number is seldom finished, so it is built only once typing pauses.
const PAUSE: Duration = Duration::from_millis(70);

#[derive(Clone)]
pub struct Ahead {
    engine: Shared,
    current: Arc<Mutex<Option<Build>>>,
}

pub struct Build {
    text: String,
    pub cancel: Cancel,
    thread: JoinHandle<Result<Option<Prepared>, Failure>>,
}

impl Ahead {
    pub fn new(engine: Shared) -> Self {
        Self { engine, current: Arc::default() }
    }

    /// Tells it what the line now holds. Never waits.
    pub fn typed(&self, text: &str) {
        let text = text.trim_end();
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        if current.as_ref().is_some_and(|build| build.text == text) {
            return;
        }
        if let Some(stale) = current.take() {
            stale.cancel.cancel();
        }
        if text.is_empty() || super::commands::is_command(text) {
            return;
        }
        let (engine, cancel, own_text) = (self.engine.clone(), Cancel::default(), text.to_owned());
        let own_cancel = cancel.clone();
        let thread = thread::spawn(move || {
            if matches!(completeness(&own_text), Completeness::Open | Completeness::Unfinished) {
                own_cancel.cancel();
            } else if !own_text.ends_with([';', '}', ')', ']', '>', '"']) {
                thread::park_timeout(PAUSE);
            }
            if own_cancel.is_cancelled() {
                return Ok(None);
            }
            engine.read().prepare(&own_text, None, &own_cancel)
        });
        *current = Some(Build { text: text.to_owned(), cancel, thread });
    }

    /// The build of exactly this text, if there is one. Any other is cancelled, so none outlives the session
    /// that it was made for.
    pub fn take(&self, text: &str) -> Option<Build> {
        let build = self.current.lock().unwrap_or_else(PoisonError::into_inner).take()?;
        if build.text != text.trim_end() {
            build.cancel.cancel();
        }
        (!build.cancel.is_cancelled()).then_some(build)
    }
}

impl Build {
    /// None when it must be built again: a header has changed since, or may have been mended since the error.
    pub fn finish(self) -> Option<Result<Option<Prepared>, Failure>> {
        let was_finished = self.thread.is_finished();
        self.thread.thread().unpark();
        match self.thread.join().ok()? {
            Ok(Some(prepared)) => prepared.is_current().then_some(Ok(Some(prepared))),
            Err(failure) if !was_finished || !self.text.contains("include") => Some(Err(failure)),
            _ => None,
        }
    }
}
