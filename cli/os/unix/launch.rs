//! Starts a host with a connection to it, out of reach of the terminal's Ctrl-C.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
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
        hand_down(&mut command, socket);
        Ok((Launched { child: command.spawn()? }, Call(connection)))
    }

    /// The same for a Windows program, which is given the `pipes` that `message` names.
    pub fn start_for_windows(
        mut command: Command,
        variable: &str,
        message: &[u8],
        pipes: &[End],
    ) -> io::Result<(Launched, Call)> {
        pipes.iter().for_each(|pipe| hand_down(&mut command, pipe.as_raw_fd()));
        let (launched, call) = Self::start(command, variable, message, &[])?;
        // Wine's server may inherit the socket too, and keep it open after the host has gone.
        let (host, mut connection) = (launched.child.id(), Connection(call.0.0.try_clone()?));
        std::thread::Builder::new().name("host-exit".into()).spawn(move || {
            let mut status = std::mem::MaybeUninit::zeroed();
            // SAFETY: it only fills in the status, and leaves the child to be reaped.
            let mut wait = || unsafe {
                libc::waitid(libc::P_PID, host, status.as_mut_ptr(), libc::WEXITED | libc::WNOWAIT)
            };
            while wait() != 0 && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted {}
            connection.hang_up();
        })?;
        Ok((launched, call))
    }

    /// Ends the host and its children. Unless `forced`, they may tidy up first.
    pub fn end_all(&self, forced: bool) {
        let group = Pid::from_raw(self.child.id().cast_signed());
        let _ = killpg(group, if forced { Signal::SIGKILL } else { Signal::SIGTERM });
    }
}

/// The descriptor must stay open until the command has been spawned.
fn hand_down(command: &mut Command, descriptor: RawFd) {
    // SAFETY: fcntl is async-signal-safe.
    unsafe {
        command.pre_exec(move || {
            fcntl(BorrowedFd::borrow_raw(descriptor), FcntlArg::F_SETFD(FdFlag::empty()))?;
            Ok(())
        });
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
