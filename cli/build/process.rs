//! Runs build tools on Linux, each in a process group that can be killed as a whole.

use std::ffi::OsStr;
use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, ensure};
use nix::errno::Errno;
use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::Pid;

/// The name under which a tool can open its own standard input.
pub const STDIN_PATH: &str = "/dev/fd/0";

/// The name under which a tool knows the folder it runs in.
pub const OWN_FOLDER: &str = "/proc/self/cwd";

/// A command for a compiler or linker, which will answer in English and do its own work.
pub fn tool(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env("LC_ALL", "C.UTF-8").env_remove("LANGUAGE");
    // ccache would read a submission from the pipe and leave nothing for the compiler.
    command.env("CCACHE_DISABLE", "1");
    // Compilers record PWD in the object; this spelling is the same in every folder.
    command.env("PWD", OWN_FOLDER);
    command
}

/// A running tool and its children. Dropping it kills them, and so does the end of this process.
pub struct Group {
    leader: Child,
    reaped: bool,
    /// The far end of their stdout, which is never read.
    _lifeline: PipeReader,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Group> {
        let (lifeline, stdout) = io::pipe()?;
        let leader = command.stdin(Stdio::piped()).stdout(stdout.try_clone()?).process_group(0).spawn()?;
        let group = Group { leader, reaped: false, _lifeline: lifeline };
        group.kill_when_unread(&stdout)?;
        // A batch process keeps its share of the processor but never preempts the host or the prompt.
        // SAFETY: the call only reads the parameter, which outlives it.
        unsafe {
            libc::sched_setscheduler(
                group.id().as_raw(),
                libc::SCHED_BATCH,
                &libc::sched_param { sched_priority: 0 },
            )
        };
        Ok(group)
    }

    /// Sends `input`, runs `meanwhile`, then waits. Returns whether the tool succeeded.
    pub fn finish(&mut self, input: &[u8], cancel: &Cancel, meanwhile: impl FnOnce()) -> Result<bool> {
        let id = self.id();
        {
            let mut state = cancel.state();
            ensure!(!state.cancelled, Cancelled);
            state.running.push(id);
        }
        if let Some(mut stdin) = self.leader.stdin.take() {
            // A tool that stops reading has failed, and its exit status says so.
            let _ = stdin.write_all(input);
        }
        meanwhile();
        // The leader is reaped only once `cancel` has forgotten its id, which could then be reused.
        while waitid(Id::Pid(id), WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT) == Err(Errno::EINTR) {}
        cancel.state().running.retain(|&running| running != id);
        ensure!(!cancel.is_cancelled(), Cancelled);
        let status = self.leader.wait()?;
        self.reaped = true;
        Ok(status.success())
    }

    /// Has the kernel kill the group when the pipe loses its reader, which holds even after `kill -9`.
    fn kill_when_unread(&self, pipe: &PipeWriter) -> io::Result<()> {
        const F_SETSIG: i32 = 10;
        let settings = [
            (libc::F_SETOWN, -self.id().as_raw()),
            (F_SETSIG, libc::SIGKILL),
            (libc::F_SETFL, libc::O_ASYNC),
        ];
        for (setting, value) in settings {
            // SAFETY: each of these takes an integer.
            Errno::result(unsafe { libc::fcntl(pipe.as_raw_fd(), setting, value) })?;
        }
        Ok(())
    }

    fn id(&self) -> Pid {
        Pid::from_raw(self.leader.id().cast_signed())
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if !self.reaped {
            let _ = killpg(self.id(), Signal::SIGKILL);
            let _ = self.leader.wait();
        }
    }
}

/// Stops a build from another thread. Clones share one state.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Mutex<CancelState>>);

#[derive(Debug, Default)]
struct CancelState {
    cancelled: bool,
    running: Vec<Pid>,
}

impl Cancel {
    /// Kills the running step, without waiting for it to end.
    pub fn cancel(&self) {
        let mut state = self.state();
        state.cancelled = true;
        for &group in &state.running {
            let _ = killpg(group, Signal::SIGKILL);
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.state().cancelled
    }

    fn state(&self) -> MutexGuard<'_, CancelState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The error of a build that was cancelled.
#[derive(Debug)]
pub struct Cancelled;

impl std::fmt::Display for Cancelled {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("the build was cancelled")
    }
}

impl std::error::Error for Cancelled {}
