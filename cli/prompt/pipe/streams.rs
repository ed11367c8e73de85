//! Writes to this process's stdout and stderr, and ends the work whose output nobody can get.

use crate::host::Stream;
use crate::os::signals::interrupt_self;
use anyhow::{Result, bail};
use std::io::{self, Write};
use std::sync::OnceLock;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

/// The first write that failed. Any thread may write, and none can return an error to the front end.
static LOSS: OnceLock<String> = OnceLock::new();

/// A second interrupt forces, so the first gets this long to find a safe point.
const BETWEEN_INTERRUPTS: Duration = Duration::from_millis(250);

pub fn write(stream: Stream, bytes: &[u8]) {
    let written = match stream {
        Stream::Stdout => {
            let mut stdout = io::stdout().lock();
            stdout.write_all(bytes).and_then(|()| stdout.flush())
        }
        Stream::Stderr => io::stderr().write_all(bytes),
    };
    note(stream, written);
}

/// Takes the result of a write.
pub fn note(stream: Stream, written: io::Result<()>) {
    if let Err(error) = written {
        let name = if stream == Stream::Stdout { "stdout" } else { "stderr" };
        let _ = LOSS.set(format!("cannot write to {name}: {error}"));
    }
}

/// Fails once any output has been lost.
pub fn check() -> Result<()> {
    match LOSS.get() {
        Some(loss) => bail!("{loss}"),
        None => Ok(()),
    }
}

/// Once output is lost, interrupts `work` as Ctrl-C would until it returns. `look` may note a loss in advance.
pub fn while_writable<T>(look: impl Fn() + Send, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (working, end) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while end.recv_timeout(BETWEEN_INTERRUPTS) == Err(RecvTimeoutError::Timeout) {
                look();
                let _ = LOSS.get().map(|_| interrupt_self());
            }
        });
        let _working = working;
        work()
    })
}
