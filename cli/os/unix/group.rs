//! Runs a build tool in a process group, which can be killed as a whole.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use nix::errno::Errno;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

pub use super::kernel::OWN_FOLDER;
use super::kernel::Tether;

/// The name under which a tool can open what [`Group::feed`] gives it.
pub const INPUT_PATH: &str = "/dev/fd/0";

/// The words as the text of a command that ninja runs.
pub fn command_line(words: &[String]) -> String {
    format!("exec {} >&2", shell_words::join(words))
}

/// A running tool and its children, whose stdout joins their stderr. Dropping it kills them.
pub struct Group {
    leader: Child,
    reaped: bool,
    _tether: Tether,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Group> {
        let (tether, stdout) = Tether::new()?;
        let leader = command.stdin(Stdio::piped()).stdout(stdout).process_group(0).spawn()?;
        let group = Group { leader, reaped: false, _tether: tether };
        group._tether.tie(group.killer().0)?;
        Ok(group)
    }

    /// Gives the tool all of its input.
    pub fn feed(&mut self, input: &[u8]) -> io::Result<()> {
        if let Some(mut stdin) = self.leader.stdin.take() {
            // A tool that stops reading has failed, and its exit status says so.
            let _ = stdin.write_all(input);
        }
        Ok(())
    }

    /// What was printed to stdout and has not joined stderr, ninja's own lines among it.
    pub fn stdout(&self) -> io::Result<Vec<u8>> {
        Ok(Vec::new())
    }

    pub fn lower_priority(&self, may_be_awaited: bool) {
        super::background::lower_priority(self.leader.id(), may_be_awaited);
    }

    /// Waits for the tool to end.
    pub fn wait(&mut self) {
        while self.ended(0) == Err(Errno::EINTR) {}
    }

    pub fn has_ended(&mut self) -> bool {
        self.ended(libc::WNOHANG) != Ok(false)
    }

    fn ended(&self, options: i32) -> nix::Result<bool> {
        // SAFETY: zeroes are a valid siginfo_t, and the call only fills it in.
        unsafe {
            let mut ending: libc::siginfo_t = std::mem::zeroed();
            let options = options | libc::WEXITED | libc::WNOWAIT;
            Errno::result(libc::waitid(libc::P_PID, self.leader.id(), &mut ending, options))?;
            Ok(ending.si_signo != 0)
        }
    }

    /// Whether the tool succeeded. After this its id may be reused, so no [`Killer`] may be left.
    pub fn reap(&mut self) -> io::Result<bool> {
        let status = self.leader.wait()?;
        self.reaped = true;
        Ok(status.success())
    }

    pub fn killer(&self) -> Killer {
        Killer(Pid::from_raw(self.leader.id().cast_signed()))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if !self.reaped {
            self.killer().kill();
            let _ = self.leader.wait();
        }
    }
}

/// Kills a group from another thread.
#[derive(Debug, PartialEq)]
pub struct Killer(Pid);

impl Killer {
    pub fn kill(&self) {
        let _ = killpg(self.0, Signal::SIGKILL);
    }
}
