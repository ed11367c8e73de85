//! Pipes that are read without blocking, and waiting on several things at once.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

/// An end of a pipe or a connection, to wait on or to hand to a host.
pub type End<'a> = BorrowedFd<'a>;

pub struct Reader {
    pipe: PipeReader,
    buffer: Vec<u8>,
}

pub fn new() -> io::Result<(Reader, PipeWriter)> {
    let (pipe, writer) = io::pipe()?;
    fcntl(&pipe, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
    Ok((Reader { buffer: vec![0; super::kernel::capacity(&pipe)?], pipe }, writer))
}

pub fn end_of(writer: &PipeWriter) -> End<'_> {
    writer.as_fd()
}

/// What tells a host under Wine which of the descriptors that it inherits these are.
pub fn names_for_windows(ends: &[End]) -> Vec<u64> {
    [0].into_iter().chain(ends.iter().map(|end| end.as_raw_fd() as u64)).collect()
}

impl Reader {
    /// All that was written before the call, which may be nothing. None once no writer is left.
    pub fn take(&mut self) -> Option<&[u8]> {
        match self.pipe.read(&mut self.buffer) {
            Ok(0) => None,
            size => Some(&self.buffer[..size.unwrap_or(0)]),
        }
    }

    pub fn end(&self) -> End<'_> {
        self.pipe.as_fd()
    }
}

/// Waits until one of `ends` can be read or is closed, and says which.
pub fn wait(ends: &[End], patience: Option<Duration>) -> io::Result<Vec<bool>> {
    let mut watched: Vec<_> = ends.iter().map(|&end| PollFd::new(end, PollFlags::POLLIN)).collect();
    let deadline = patience.map(|patience| Instant::now() + patience);
    loop {
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let timeout = left.map_or(PollTimeout::NONE, |left| left.try_into().unwrap_or(PollTimeout::MAX));
        match poll(&mut watched, timeout) {
            Ok(_) => return Ok(watched.iter().map(|end| end.any() == Some(true)).collect()),
            Err(Errno::EINTR) => {}
            Err(error) => return Err(error.into()),
        }
    }
}
