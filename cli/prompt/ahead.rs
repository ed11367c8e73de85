//! Builds the line while it is being typed, so that Enter has only the load left.

use super::prepare::{Prepared, Shared};
use super::reply::Failure;
use crate::build::progress::explain;
use crate::build::{Cancel, LateBuilder};
use crate::session::syntax::ending::{Completeness, completeness};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// A line that seems unfinished is built only once typing pauses this long.
const PAUSE: Duration = Duration::from_millis(70);

#[derive(Clone)]
pub struct Ahead {
    engine: Shared,
    /// Of the line, and of its likely end.
    builds: Arc<Mutex<Vec<Build>>>,
    listener: Arc<OnceLock<Listener>>,
}

type Listener = Box<dyn Fn(String, Failure) + Send + Sync>;

pub struct Build {
    text: String,
    pub cancel: Cancel,
    thread: JoinHandle<Result<Option<Prepared>, Failure>>,
}

impl Ahead {
    pub fn new(engine: Shared) -> Self {
        Self { engine, builds: Arc::default(), listener: Arc::default() }
    }

    /// `listener` gets the text of each build that fails, on the build's thread.
    pub fn on_failure(&self, listener: impl Fn(String, Failure) + Send + Sync + 'static) {
        let _ = self.listener.set(Box::new(listener));
    }

    /// Tells it what the line now holds. Never waits.
    pub fn typed(&self, text: &str) {
        let text = text.trim_end();
        let is_code = !text.is_empty() && !super::commands::is_command(text);
        let wanted: Vec<_> = is_code
            .then(|| text.to_owned())
            .into_iter()
            .chain(likely_end(text).filter(|_| is_code))
            .collect();
        let mut builds = self.builds();
        builds.extract_if(.., |build| !wanted.contains(&build.text)).for_each(|stale| stale.cancel.cancel());
        for text in wanted {
            if builds.iter().all(|build| build.text != text) {
                builds.push(self.start(text));
            }
        }
    }

    /// The build of exactly this text, if there is one. Any other is cancelled, so none outlives the session
    /// that it was made for.
    pub fn take(&self, text: &str) -> Option<Build> {
        let mut builds = std::mem::take(&mut *self.builds());
        builds.extract_if(.., |build| build.text != text.trim_end()).for_each(|stale| stale.cancel.cancel());
        builds.pop().filter(|build| !build.cancel.is_cancelled())
    }

    fn start(&self, text: String) -> Build {
        let (engine, cancel, own_text) = (self.engine.clone(), Cancel::in_background(), text.clone());
        let (own_cancel, listener) = (cancel.clone(), self.listener.clone());
        let thread = thread::spawn(move || {
            // One who types will come to a loop sooner or later.
            engine.read().optimiser.iter().for_each(LateBuilder::start);
            if matches!(completeness(&own_text), Completeness::Open | Completeness::Unfinished) {
                own_cancel.cancel();
            } else if !seems_finished(&own_text) {
                thread::park_timeout(PAUSE);
            }
            if own_cancel.is_cancelled() {
                return Ok(None);
            }
            let built = engine.read().prepare(&own_text, None, &own_cancel);
            explain(format_args!("built ahead: {own_text}"));
            built.inspect_err(|failure| {
                listener.get().iter().for_each(|tell| tell(own_text.clone(), failure.clone()))
            })
        });
        Build { text, cancel, thread }
    }

    fn builds(&self) -> MutexGuard<'_, Vec<Build>> {
        self.builds.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The line as it will be if the next key is a semicolon.
fn likely_end(text: &str) -> Option<String> {
    text.ends_with(')').then(|| format!("{text};"))
}

/// One who has ended an earlier statement with a semicolon will probably end a call with one too.
fn seems_finished(text: &str) -> bool {
    text.ends_with([';', '}', ']', '>', '"']) || text.ends_with(')') && !text.contains(';')
}

impl Build {
    /// None when it must be built again: a header has changed since, or may have been mended since the error.
    pub fn finish(self) -> Option<Result<Option<Prepared>, Failure>> {
        let was_finished = self.thread.is_finished();
        self.cancel.hurry();
        self.thread.thread().unpark();
        match self.thread.join().ok()? {
            Ok(Some(prepared)) => prepared.is_current().then_some(Ok(Some(prepared))),
            Err(failure) if !was_finished || !self.text.contains("include") => Some(Err(failure)),
            _ => None,
        }
    }
}
