//! Tells the user on stderr what a build is doing.

use std::cell::Cell;
use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

static VERBOSE: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_IN_BACKGROUND: Cell<bool> = const { Cell::new(false) };
}

const SPINNER_DELAY: Duration = Duration::from_millis(200);
const SPINNER_TICK: Duration = Duration::from_millis(80);

/// Shows commands, phase times and the reasons for rebuilding.
pub fn set_verbose(verbose: bool) {
    VERBOSE.store(verbose, Ordering::Relaxed);
}

pub fn explain(message: impl Display) {
    if VERBOSE.load(Ordering::Relaxed) {
        let _ = writeln!(std::io::stderr(), "livecpp: {message}");
    }
}

/// A bar from 0 to 100, which appears at its first step if stderr is a terminal, and goes when dropped.
pub fn progress_bar(message: String) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {bar:30} {percent:>3}%  {elapsed}").expect("is valid");
    ProgressBar::new(100).with_style(style).with_message(message).with_finish(ProgressFinish::AndClear)
}

/// For work that the user is not waiting for, and whose spinner would spoil the line being typed.
pub fn without_spinners<T>(work: impl FnOnce() -> T) -> T {
    let before = IS_IN_BACKGROUND.replace(true);
    let result = work();
    IS_IN_BACKGROUND.set(before);
    result
}

/// Runs `work`, with a spinner if it takes a while and stderr is a terminal.
pub fn with_spinner<T>(message: &'static str, work: impl FnOnce() -> T) -> T {
    if IS_IN_BACKGROUND.get() {
        return work();
    }
    std::thread::scope(|scope| {
        let (_working, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            let spinner = ProgressBar::new_spinner();
            let mut pause = SPINNER_DELAY;
            while finished.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                spinner.set_message(message);
                spinner.tick();
                pause = SPINNER_TICK;
            }
            spinner.finish_and_clear();
        });
        work()
    })
}
