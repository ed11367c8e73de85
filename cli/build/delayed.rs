//! A job that runs on its own thread after a pause, unless it is dropped first.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// Dropping it waits for a job that has begun.
pub struct Delayed(Option<(Sender<()>, JoinHandle<()>)>);

impl Delayed {
    pub fn start(pause: Duration, job: impl FnOnce() + Send + 'static) -> Delayed {
        let (keeper, dropped) = mpsc::channel();
        let thread = thread::spawn(move || {
            if dropped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                job();
            }
        });
        Delayed(Some((keeper, thread)))
    }
}

impl Drop for Delayed {
    fn drop(&mut self) {
        if let Some((keeper, thread)) = self.0.take() {
            drop(keeper);
            let _ = thread.join();
        }
    }
}
