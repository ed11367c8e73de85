//! Waits for a process that need not be our child, and tells how busy the machine is.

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

/// Whether, at this moment, other threads leave a core unused. True if that cannot be told.
pub fn has_free_core() -> bool {
    let load = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
    let runnable = load.split([' ', '/']).nth(3).and_then(|count| count.parse().ok());
    // SAFETY: the call takes only an integer. Like the count, it is about the whole machine.
    let cores = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) };
    // The count has this thread in it.
    runnable.is_none_or(|runnable: libc::c_long| runnable <= cores)
}
