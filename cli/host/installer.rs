//! Puts linked code beside the host's own. It shares the prompt's connection, and may be used from any thread.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::job::{read_outcome, write_redirect};
use super::link::Link;
use super::wire::{MALFORMED, Reader, Reply, Request, Writer};
use super::{Host, Outcome, Redirect, output, take_turn};
use crate::build::Cancel;

const GONE: &str = "the host has ended";
const CANCEL_CHECK: Duration = Duration::from_millis(20);
const BUSY_PAUSE: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub struct Installer {
    socket: Arc<Mutex<Link>>,
    executable: PathBuf,
}

/// The bytes for some reserved pages: code and constants, then variables.
pub struct Image {
    pub start: u64,
    pub bytes: Vec<u8>,
    pub code_size: u64,
    pub unwinding: std::ops::Range<u64>,
}

#[derive(Default)]
pub struct Install {
    pub images: Vec<Image>,
    /// Called in order. If one fails, nothing is redirected.
    pub initialisers: Vec<u64>,
    pub redirects: Vec<Redirect>,
    /// The outcome's value has a digit for each of these: see [`UnderWay`].
    pub functions: Vec<std::ops::Range<u64>>,
}

/// Whether a call of a function has begun and not ended.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnderWay {
    No,
    /// Its address is on the stack of another thread.
    Perhaps,
    /// It has called `livecpp::poll()`.
    Yes,
}

impl UnderWay {
    pub fn listed_in(value: &str) -> Vec<Self> {
        let kinds = [Self::No, Self::Perhaps, Self::Yes];
        value.bytes().filter_map(|digit| kinds.get(usize::from(digit.wrapping_sub(b'0'))).copied()).collect()
    }
}

impl Host {
    pub fn installer(&self) -> Installer {
        Installer { socket: self.socket.clone(), executable: self.executable.clone() }
    }
}

impl Installer {
    /// False for a runtime from before these requests.
    pub fn is_understood(&self) -> Result<bool> {
        Ok(self.find(&["livecpp_installs_images"])?[0].is_some())
    }

    /// The address that the host's loader gives each symbol.
    pub fn find(&self, symbols: &[&str]) -> Result<Vec<Option<u64>>> {
        let mut request = Writer::new(Request::Missing);
        let mut answer =
            self.ask(request.list(symbols, |request, symbol| request.bytes(symbol.as_bytes())))?;
        symbols.iter().map(|_| Ok(answer.flag()?.then_some(answer.number()?))).collect()
    }

    /// Each file, and what turns an offset in it into an address. The executable is first.
    pub fn modules(&self) -> Result<Vec<(PathBuf, u64)>> {
        let mut answer = self.ask(&Writer::new(Request::Modules))?;
        (0..answer.number()?).map(|_| Ok((answer.path()?, answer.number()?))).collect()
    }

    /// Pages that code at `near` reaches as it does its own data.
    pub fn reserve(&self, near: u64, size: u64) -> Result<u64> {
        let start = self.ask(Writer::new(Request::Reserve).number(near).number(size))?.number()?;
        Some(start).filter(|&start| start != 0).context("the host has no free addresses near its own code")
    }

    /// How many installs the host has run, from this livecpp and from earlier ones.
    pub fn install_count(&self) -> Result<u64> {
        let mut answer = self.ask(Writer::new(Request::Reserve).number(0_u64).number(0_u64))?;
        answer.number().and_then(|_| answer.number())
    }

    /// Runs where submissions do. If the host does not poll for a second, the outcome is `Withdrawn`, which
    /// gives the prompt a turn.
    pub fn install(&self, install: &Install, cancel: &Cancel) -> Result<Outcome> {
        let mut request = Writer::new(Request::Install);
        request
            .list(&install.images, |request, image| {
                request.number(image.start).bytes(&image.bytes).number(image.code_size);
                request.number(image.unwinding.start).number(image.unwinding.end)
            })
            .list(&install.initialisers, |request, &address| request.number(address))
            .list(&install.functions, |request, function| request.number(function.start).number(function.end))
            .list(&install.redirects, write_redirect);
        let mut socket = take_turn(&self.socket);
        if socket.is_busy() {
            drop(socket);
            std::thread::sleep(BUSY_PAUSE);
            return Ok(Outcome::Withdrawn);
        }
        let interrupt = |force: bool| -> Result<()> {
            socket.send(&Writer::new(Request::Interrupt).number(force).framed()?, &[]).context(GONE)
        };
        socket.send(&request.framed()?, &[]).context(GONE)?;
        loop {
            while !output::is_readable(&socket, CANCEL_CHECK) {
                cancel.is_cancelled().then(|| interrupt(false)).transpose()?;
            }
            let mut reply = Reader::receive(&socket).context(GONE)?;
            match reply.kind()? {
                Reply::Waiting => interrupt(false)?,
                Reply::InterruptPending if cancel.is_cancelled() => interrupt(true)?,
                Reply::InterruptPending => {}
                Reply::Outcome => return read_outcome(&mut reply, &self.executable),
                _ => bail!(MALFORMED),
            }
        }
    }

    fn ask(&self, request: &Writer) -> Result<Reader> {
        super::exchange(&self.socket, request)?.context(GONE)
    }
}
