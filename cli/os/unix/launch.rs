//! Starts a host with a connection to it, out of reach of the terminal's Ctrl-C.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::connection::Connection;
use super::pipe::{self, End};

pub struct Launched {
    pub child: Child,
}

impl Launched {
    /// Tells the host its address in `variable`, and sends it `message` and `pipes`.
    pub fn start(
        mut command: Command,
        variable: &str,
        message: &[u8],
        pipes: &[End],
    ) -> io::Result<(Launched, Call)> {
        let (ours, theirs) = UnixStream::pair()?;
        let connection = Connection(ours);
        // Sent before the host exists, so that there is no moment at which its pipes have only us to read.
        connection.send(message, pipes)?;
        let socket = theirs.as_raw_fd();
        command.process_group(0).env(variable, socket.to_string());
        // SAFETY: fcntl is async-signal-safe, and the socket stays open until the spawn is done.
        unsafe {
            command.pre_exec(move || {
                fcntl(BorrowedFd::borrow_raw(socket), FcntlArg::F_SETFD(FdFlag::empty()))?;
                Ok(())
            });
        }
        Ok((Launched { child: command.spawn()? }, Call(connection)))
    }

    /// Ends the host and its children. Unless `forced`, they may tidy up first.
    pub fn end_all(&self, forced: bool) {
        let group = Pid::from_raw(self.child.id().cast_signed());
        let _ = killpg(group, if forced { Signal::SIGKILL } else { Signal::SIGTERM });
    }
}

/// A connection on which the host has yet to speak.
pub struct Call(Connection);

impl Call {
    /// None if the host neither speaks nor ends within `patience`.
    pub fn answered(self, patience: Duration) -> io::Result<Option<Connection>> {
        let has_answered = pipe::wait(&[self.0.end()], Some(patience))?[0];
        Ok(has_answered.then_some(self.0))
    }
}

/// As words to follow "the host".
pub fn ending(status: ExitStatus) -> String {
    match (status.code(), status.signal().map(Signal::try_from)) {
        (Some(code), _) => format!("exited with status {code}"),
        (_, Some(Ok(signal))) => format!("was killed by {signal}"),
        _ => format!("ended with {status}"),
    }
}
