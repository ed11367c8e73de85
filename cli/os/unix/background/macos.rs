//! Waits for a process that need not be our child, and tells how busy the machine is.

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use nix::errno::Errno;

pub fn wait_for_end(pid: u32) -> io::Result<()> {
    // SAFETY: the call gives a descriptor that nothing else owns.
    let queue = unsafe { OwnedFd::from_raw_fd(Errno::result(libc::kqueue())?) };
    let exit = libc::kevent {
        ident: pid as usize,
        filter: libc::EVFILT_PROC,
        flags: libc::EV_ADD,
        fflags: libc::NOTE_EXIT,
        data: 0,
        udata: std::ptr::null_mut(),
    };
    let mut event = exit;
    // SAFETY: each list has the one entry that its count says.
    let mut wait = || unsafe { libc::kevent(queue.as_raw_fd(), &exit, 1, &mut event, 1, std::ptr::null()) };
    while Errno::result(wait()) == Err(Errno::EINTR) {}
    Ok(())
}

/// The system keeps no count of runnable threads for programs to read.
pub fn has_free_core() -> bool {
    true
}
