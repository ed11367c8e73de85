//! The messages between prompt and host: a 32-bit size, then 64-bit numbers and counted strings.
//! `runtime/src/wire.h` is the other side.

use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::Place;
use crate::os::connection::Connection;
use crate::os::files::path_from;

pub const VERSION: u64 = 2;
const SIZE_LIMIT: usize = 64 << 20;
pub const MALFORMED: &str = "the host sent a malformed message";

pub enum Request {
    Join,
    Missing,
    Run,
    OpenLibrary,
    Retract,
    Interrupt,
    Resume,
    Stash,
    Stashed,
    Exposed,
    Quit,
    /// To a console, in answer to an order.
    Finished,
    Modules,
    Reserve,
    Install,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reply {
    Hello,
    Answer,
    Waiting,
    InterruptPending,
    Outcome,
    // A console's orders.
    Compile,
    Load,
    CleanUp,
    Module,
}

pub struct Writer(Vec<u8>);

impl Writer {
    pub fn new(kind: Request) -> Writer {
        Writer((kind as u64).to_ne_bytes().to_vec())
    }

    pub fn number(&mut self, value: impl Into<u64>) -> &mut Writer {
        self.0.extend(value.into().to_ne_bytes());
        self
    }

    pub fn bytes(&mut self, value: &[u8]) -> &mut Writer {
        self.number(value.len() as u64).0.extend(value);
        self
    }

    pub fn place(&mut self, place: Place) -> &mut Writer {
        self.number(place.plugin.0).number(place.offset)
    }

    pub fn list<T>(
        &mut self,
        items: &[T],
        write: impl for<'a> Fn(&'a mut Writer, &T) -> &'a mut Writer,
    ) -> &mut Writer {
        items.iter().fold(self.number(items.len() as u64), write)
    }

    pub fn framed(&self) -> Result<Vec<u8>> {
        let size = self.0.len();
        ensure!(size <= SIZE_LIMIT, "a message of {size} bytes is over the host's limit of {SIZE_LIMIT}");
        Ok([&(size as u32).to_ne_bytes()[..], &self.0].concat())
    }
}

pub struct Reader {
    message: Vec<u8>,
    position: usize,
}

impl Reader {
    pub fn receive(socket: &Connection) -> io::Result<Reader> {
        let mut header = [0; 4];
        socket.receive(&mut header)?;
        let size = u32::from_ne_bytes(header) as usize;
        if size > SIZE_LIMIT {
            return Err(io::Error::new(io::ErrorKind::InvalidData, MALFORMED));
        }
        let mut message = vec![0; size];
        socket.receive(&mut message)?;
        Ok(Reader { message, position: 0 })
    }

    pub fn kind(&mut self) -> Result<Reply> {
        use Reply::*;
        let kinds = [Hello, Answer, Waiting, InterruptPending, Outcome, Compile, Load, CleanUp, Module];
        kinds.get(self.number()? as usize).copied().context(MALFORMED)
    }

    pub fn is_of(&self, kind: Reply) -> bool {
        self.message.starts_with(&(kind as u64).to_ne_bytes())
    }

    pub fn expect(&mut self, kind: Reply) -> Result<&mut Reader> {
        ensure!(self.kind()? == kind, MALFORMED);
        Ok(self)
    }

    pub fn number(&mut self) -> Result<u64> {
        Ok(u64::from_ne_bytes(self.take(8)?.try_into()?))
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.number()? != 0)
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        let size = self.number()?;
        Ok(self.take(size as usize)?.to_vec())
    }

    pub fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    pub fn path(&mut self) -> Result<PathBuf> {
        Ok(path_from(self.bytes()?))
    }

    fn take(&mut self, size: usize) -> Result<&[u8]> {
        let taken = self.message[self.position..].get(..size).context(MALFORMED)?;
        self.position += size;
        Ok(taken)
    }
}
