//! The pipes that carry a submission's output and a launched host's own.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::Stream;

pub type Log = Arc<dyn Fn(Stream, &[u8]) + Send + Sync>;

/// The read ends for stdout and stderr.
pub struct Pipes {
    readers: Vec<(Stream, PipeReader)>,
    buffer: Vec<u8>,
}

impl Pipes {
    /// Also returns the write ends. Merged streams share one pipe, which keeps their order.
    pub fn new(merge_streams: bool) -> io::Result<(Pipes, [PipeWriter; 2])> {
        let mut readers = Vec::new();
        let mut open = |stream| -> io::Result<PipeWriter> {
            let (reader, writer) = io::pipe()?;
            fcntl(&reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
            readers.push((stream, reader));
            Ok(writer)
        };
        let stdout = open(Stream::Stdout)?;
        let stderr = if merge_streams { stdout.try_clone()? } else { open(Stream::Stderr)? };
        let capacity = fcntl(&stdout, FcntlArg::F_GETPIPE_SZ)?;
        Ok((Pipes { readers, buffer: vec![0; capacity as usize] }, [stdout, stderr]))
    }

    /// The host holds these too, so that its writes still succeed if we are killed.
    pub fn read_ends(&self) -> impl Iterator<Item = RawFd> {
        self.readers.iter().map(|(_, reader)| reader.as_raw_fd())
    }

    /// Waits for output or for one of `others`, and says which of those are readable.
    pub fn wait<const N: usize>(&self, others: [BorrowedFd; N]) -> io::Result<[bool; N]> {
        let pipes = self.readers.iter().map(|(_, reader)| reader.as_fd());
        let mut watched: Vec<_> =
            others.into_iter().chain(pipes).map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
        match poll(&mut watched, PollTimeout::NONE) {
            Ok(_) | Err(Errno::EINTR) => Ok(std::array::from_fn(|index| watched[index].any() == Some(true))),
            Err(error) => Err(error.into()),
        }
    }

    /// Delivers all that was written before the call: one read empties a pipe.
    pub fn deliver(&mut self, mut receive: impl FnMut(Stream, &[u8])) {
        self.readers.retain_mut(|(stream, reader)| match reader.read(&mut self.buffer) {
            Ok(0) => false,
            Ok(size) => {
                receive(*stream, &self.buffer[..size]);
                true
            }
            Err(_) => true,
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
        let (stop, running) = io::pipe()?;
        let thread = thread::Builder::new().name("host-log".into()).spawn(move || {
            while let Ok([false]) = pipes.wait([stop.as_fd()]) {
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

pub fn is_readable(source: impl AsFd, patience: Duration) -> bool {
    let deadline = Instant::now() + patience;
    loop {
        let left = deadline.saturating_duration_since(Instant::now());
        let timeout = PollTimeout::try_from(left).unwrap_or(PollTimeout::MAX);
        match poll(&mut [PollFd::new(source.as_fd(), PollFlags::POLLIN)], timeout) {
            Err(Errno::EINTR) => {}
            ready => return ready != Ok(0),
        }
    }
}
