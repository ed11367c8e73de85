//! The two sockets that a `livecpp::Console` gives its child process. `runtime/src/child.cpp` makes them.

use std::io;
use std::os::fd::{AsFd, FromRawFd, RawFd};
use std::os::unix::net::UnixStream;

use anyhow::{Context, Result, bail};
use nix::fcntl::{FcntlArg, FdFlag, fcntl};

use super::Host;
use super::wire::{self, MALFORMED, Reader, Reply, Request, Writer};

const HOST_DESCRIPTOR: RawFd = 3;

/// The section comment for each `Console::Mode`.
const SECTIONS: [Option<&str>; 4] = [None, Some("// global"), Some("// vars"), Some("// once")];

pub enum Order {
    Compile { section: Option<&'static str>, code: String },
    Load,
    CleanUp,
}

pub struct Console(UnixStream);

impl Console {
    /// Must come before the process opens anything.
    pub fn of_parent() -> Result<Console> {
        // SAFETY: nothing here owns these descriptors. They are the host's own files and sockets.
        unsafe { libc::syscall(libc::SYS_close_range, HOST_DESCRIPTOR + 1, RawFd::MAX, 0) };
        let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
        socket
            .peer_addr()
            .context("this command is for livecpp::Console; for a prompt, use `livecpp repl`")?;
        Ok(Console(socket))
    }

    /// None once the console is gone.
    pub fn next_order(&self) -> Result<Option<Order>> {
        let Ok(mut order) = Reader::receive(&self.0) else { return Ok(None) };
        Ok(Some(match order.kind()? {
            Reply::Compile => Order::Compile {
                section: *SECTIONS.get(order.number()? as usize).context(MALFORMED)?,
                code: order.text()?,
            },
            Reply::Load => Order::Load,
            Reply::CleanUp => Order::CleanUp,
            _ => bail!(MALFORMED),
        }))
    }

    pub fn answer(&self, status: u8, value: &str) -> Result<()> {
        let answer = Writer::new(Request::Finished).number(status).bytes(value.as_bytes()).framed()?;
        // If the console is gone, the next read says so.
        let _ = wire::send(&self.0, &answer, &[]);
        Ok(())
    }
}

impl Host {
    /// Joins the host whose console started this process. Call it once.
    pub fn of_console() -> Result<Host> {
        // SAFETY: the console opened it for this purpose.
        let socket = unsafe { UnixStream::from_raw_fd(HOST_DESCRIPTOR) };
        fcntl(&socket, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
        Host::join(socket, true).context("the console cannot use this program")
    }
}
