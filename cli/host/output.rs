//! The pipes that carry a submission's output and a launched host's own.

use std::io::{self, PipeWriter};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::Stream;
use crate::os::connection::Connection;
use crate::os::pipe::{self, End};

pub type Log = Arc<dyn Fn(Stream, &[u8]) + Send + Sync>;

/// The read ends for stdout and stderr.
pub struct Pipes {
    readers: Vec<(Stream, pipe::Reader)>,
}

impl Pipes {
    /// Also returns the write ends. Merged streams share one pipe, which keeps their order.
    pub fn new(merge_streams: bool) -> io::Result<(Pipes, [PipeWriter; 2])> {
        let mut readers = Vec::new();
        let mut open = |stream| -> io::Result<PipeWriter> {
            let (reader, writer) = pipe::new()?;
            readers.push((stream, reader));
            Ok(writer)
        };
        let stdout = open(Stream::Stdout)?;
        let stderr = if merge_streams { stdout.try_clone()? } else { open(Stream::Stderr)? };
        Ok((Pipes { readers }, [stdout, stderr]))
    }

    /// The host holds these too, so that its writes still succeed if we are killed.
    pub fn read_ends(&self) -> impl Iterator<Item = End<'_>> {
        self.readers.iter().map(|(_, reader)| reader.end())
    }

    /// Waits for output or for one of `others`, and says which of those are readable.
    pub fn wait<const N: usize>(
        &self,
        others: [End; N],
        patience: Option<Duration>,
    ) -> io::Result<[bool; N]> {
        let ready = pipe::wait(&Vec::from_iter(others.into_iter().chain(self.read_ends())), patience)?;
        Ok(std::array::from_fn(|index| ready[index]))
    }

    /// Delivers all that was written before the call.
    pub fn deliver(&mut self, mut receive: impl FnMut(Stream, &[u8])) {
        self.readers.retain_mut(|(stream, reader)| {
            let Some(bytes) = reader.take() else { return false };
            if !bytes.is_empty() {
                receive(*stream, bytes);
            }
            true
        });
    }
}

/// A thread that passes the host's own output on. Dropping it delivers what is left.
pub struct Logger {
    // Closed to stop the thread. The pipes' own end may never come, as the host's children hold them too.
    running: Option<PipeWriter>,
    thread: Option<JoinHandle<()>>,
}

impl Logger {
    pub fn start(mut pipes: Pipes, log: Log) -> io::Result<Logger> {
        let (stop, running) = pipe::new()?;
        let thread = thread::Builder::new().name("host-log".into()).spawn(move || {
            while let Ok([false]) = pipes.wait([stop.end()], None) {
                pipes.deliver(&*log);
            }
            pipes.deliver(&*log);
        })?;
        Ok(Logger { running: Some(running), thread: Some(thread) })
    }
}

impl Drop for Logger {
    fn drop(&mut self) {
        self.running = None;
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

pub fn is_readable(connection: &Connection, patience: Duration) -> bool {
    pipe::wait(&[connection.end()], Some(patience)).map_or(true, |ready| ready[0])
}
