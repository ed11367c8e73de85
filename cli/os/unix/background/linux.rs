//! Waits for a process that need not be our child.

use std::io;
use std::os::fd::{AsFd, FromRawFd, OwnedFd};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

/// Blocks until the process has ended, and leaves it to be reaped.
pub fn wait_for_end(pid: u32) -> io::Result<()> {
    // SAFETY: the call takes only integers, and gives a descriptor that nothing else owns.
    let process =
        unsafe { OwnedFd::from_raw_fd(Errno::result(libc::syscall(libc::SYS_pidfd_open, pid, 0))? as i32) };
    while poll(&mut [PollFd::new(process.as_fd(), PollFlags::POLLIN)], PollTimeout::NONE) == Err(Errno::EINTR)
    {
    }
    Ok(())
}
