//! The two sockets that a `livecpp::Console` gives its child process. `runtime/src/child.cpp` makes them.

use std::sync::Mutex;

use anyhow::{Context, Result, bail};

use super::Host;
use super::wire::{MALFORMED, Reader, Reply, Request, Writer};
use crate::os::connection::Connection;

/// The section comment for each `Console::Mode`.
const SECTIONS: [Option<&str>; 4] = [None, Some("// global"), Some("// vars"), Some("// once")];

pub enum Order {
    Compile { section: Option<&'static str>, code: Vec<u8> },
    Load,
    CleanUp,
}

pub struct Console {
    pub(super) socket: Connection,
    /// The first order, which tells what this process is for.
    first: Mutex<Option<Reader>>,
}

impl Console {
    /// Must come before the process opens anything.
    pub fn of_parent() -> Result<Console> {
        let socket = Connection::to_console()
            .context("this command is for livecpp::Console; for a prompt, use `livecpp repl`")?;
        Ok(Console { first: Mutex::new(Reader::receive(&socket).ok()), socket })
    }

    /// Whether the host wants modules built, rather than a prompt.
    pub fn wants_modules(&self) -> bool {
        self.first.lock().is_ok_and(|first| first.as_ref().is_some_and(|it| it.is_of(Reply::Module)))
    }

    pub(super) fn receive(&self) -> Option<Reader> {
        let first = self.first.lock().ok()?.take();
        first.or_else(|| Reader::receive(&self.socket).ok())
    }

    /// None once the console is gone.
    pub fn next_order(&self) -> Result<Option<Order>> {
        let Some(mut order) = self.receive() else { return Ok(None) };
        Ok(Some(match order.kind()? {
            Reply::Compile => Order::Compile {
                section: *SECTIONS.get(order.number()? as usize).context(MALFORMED)?,
                code: order.bytes()?,
            },
            Reply::Load => Order::Load,
            Reply::CleanUp => Order::CleanUp,
            _ => bail!(MALFORMED),
        }))
    }

    pub fn answer(&self, status: u8, value: &str) -> Result<()> {
        let answer = Writer::new(Request::Finished).number(status).bytes(value.as_bytes()).framed()?;
        // If the console is gone, the next read says so.
        let _ = self.socket.send(&answer, &[]);
        Ok(())
    }
}

impl Host {
    /// Joins the host whose console started this process. Call it once.
    pub fn of_console() -> Result<Host> {
        Host::join(Connection::to_host_of_console()?, true).context("the console cannot use this program")
    }
}
