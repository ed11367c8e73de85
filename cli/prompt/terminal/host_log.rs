//! Prints what a host logs above the line being typed, in whole lines.

use super::screen::Screen;
use crate::prompt::Log;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// Redrawing the line more often than this would make typing lag. Also how long half a line waits for its end.
const PAUSE: Duration = Duration::from_millis(25);
/// Past this many waiting chunks the host waits, as it would for a slow terminal.
const BACKLOG: usize = 256;

/// Dropping it, once every `Log` is gone, prints what is left.
pub struct HostLog(Option<JoinHandle<()>>);

impl HostLog {
    pub fn start(screen: Screen) -> (Log, Self) {
        let (sender, chunks) = sync_channel(BACKLOG);
        let thread = thread::spawn(move || pass_on(&chunks, |bytes| screen.print_above(&bytes)));
        (Arc::new(move |_, bytes: &[u8]| drop(sender.send(bytes.to_vec()))), Self(Some(thread)))
    }
}

fn pass_on(chunks: &Receiver<Vec<u8>>, mut print: impl FnMut(Vec<u8>)) {
    let mut held = Vec::new();
    loop {
        let next = if held.is_empty() {
            chunks.recv().map_err(RecvTimeoutError::from)
        } else {
            chunks.recv_timeout(PAUSE)
        };
        let whole = match next {
            Ok(chunk) => {
                held.extend(std::iter::once(chunk).chain(chunks.try_iter().take(BACKLOG)).flatten());
                held.iter().rposition(|&byte| byte == b'\n' || byte == b'\r').map_or(0, |end| end + 1)
            }
            Err(_) if held.is_empty() => return,
            Err(_) => held.len(),
        };
        if whole > 0 {
            print(held.drain(..whole).collect());
            thread::sleep(PAUSE);
        }
    }
}

impl Drop for HostLog {
    fn drop(&mut self) {
        let _ = self.0.take().map(JoinHandle::join);
    }
}
