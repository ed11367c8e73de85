//! Work beside the prompt, and the prompt as one of the shell's jobs.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod kernel;

pub use kernel::{has_free_core, wait_for_end};

use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, killpg};
use nix::sys::termios::{OutputFlags, SetArg, tcgetattr, tcsetattr};

/// Starts a helper at a low priority, where Ctrl-C does not reach it.
pub fn spawn(command: &mut Command) -> io::Result<Child> {
    command.process_group(0).spawn().inspect(|child| lower_priority(child.id(), true))
}

/// Leaves the group a tenth of a busy processor, or a quarter if it `may_be_awaited`. With less, a build that Enter
/// waits for would crawl, since only root can raise a priority again.
pub(super) fn lower_priority(group: u32, may_be_awaited: bool) {
    let niceness = if may_be_awaited { 5 } else { 10 };
    // SAFETY: the calls take only integers. A group that keeps our priority still works.
    unsafe { libc::setpriority(libc::PRIO_PGRP, group, libc::getpriority(libc::PRIO_PROCESS, 0) + niceness) };
}

/// Blocks until the terminal is gone, which sends no signal unless it is our controlling one. False if that
/// cannot be told.
pub fn wait_for_hang_up() -> bool {
    let stdin = io::stdin();
    let mut terminal = [PollFd::new(stdin.as_fd(), PollFlags::empty())];
    while poll(&mut terminal, PollTimeout::NONE) == Err(Errno::EINTR) {}
    terminal[0].revents().is_some_and(|events| events.contains(PollFlags::POLLHUP))
}

/// Does what Ctrl-Z does, and returns when the shell lets us go on.
pub fn suspend() {
    let _ = killpg(nix::unistd::getpgrp(), Signal::SIGTSTP);
}

/// In raw mode, has `\n` start a new line again, since other threads and processes still print.
pub fn keep_line_breaks() -> io::Result<()> {
    let mut modes = tcgetattr(io::stdout())?;
    modes.output_flags.insert(OutputFlags::OPOST);
    Ok(tcsetattr(io::stdout(), SetArg::TCSANOW, &modes)?)
}
