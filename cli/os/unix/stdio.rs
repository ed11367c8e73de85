//! This process's standard streams.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::stat::fstat;

/// Stdin, without the standard library's buffer.
pub fn stdin() -> io::Result<File> {
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

/// Whether a read would return at once. With `wait` it blocks until then, and is false only for Ctrl-C.
pub fn has_input(stdin: &File, wait: bool) -> bool {
    let timeout = if wait { PollTimeout::NONE } else { PollTimeout::ZERO };
    !matches!(
        poll(&mut [PollFd::new(stdin.as_fd(), PollFlags::POLLIN)], timeout),
        Ok(0) | Err(nix::Error::EINTR)
    )
}

/// Whether a write is sure to fail, as far as that can be told without one.
pub fn stdout_has_no_reader() -> bool {
    let stdout = io::stdout();
    let mut asked = [PollFd::new(stdout.as_fd(), PollFlags::POLLOUT)];
    poll(&mut asked, PollTimeout::ZERO).is_ok()
        && asked[0].revents().is_some_and(|it| it.intersects(PollFlags::POLLERR | PollFlags::POLLHUP))
}

/// Whether stdout and stderr lead to one place, where their order shows.
pub fn streams_share_a_file() -> bool {
    let identity = |stream: BorrowedFd| fstat(stream).map(|file| (file.st_dev, file.st_ino));
    identity(io::stdout().as_fd()) == identity(io::stderr().as_fd())
}
