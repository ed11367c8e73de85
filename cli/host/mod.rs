//! The running program that plugins are loaded into: launch it or attach to it, and make requests of
//! its runtime. Knows nothing of C++ source or compilers. `docs/runtime.md` describes the other side.

mod attach;
pub mod console;
mod installer;
mod job;
mod launch;
mod link;
pub mod modules;
mod output;
mod wire;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use crate::os::connection::Connection;
pub use installer::{Image, Install, Installer, UnderWay};
pub use job::Interrupter;
use launch::Process;
use link::Link;
use output::Pipes;
use wire::{Reader, Reply, Request, Writer};

/// Imports to rename in a plugin's object file, each with the runtime's function that stands in for it.
pub const WRAPPED: &[(&str, &str)] = &[
    ("__cxa_atexit", "livecpp_atexit"),
    ("__cxa_guard_acquire", "livecpp_guard_acquire"),
    ("__cxa_guard_release", "livecpp_guard_release"),
    ("__cxa_guard_abort", "livecpp_guard_abort"),
    ("_exit", "livecpp_exit_at_once"),
    ("_Exit", "livecpp_exit_at_once"),
    ("quick_exit", "livecpp_quick_exit"),
    ("__asan_report_load1", "livecpp_bad_read"),
    ("__asan_report_load2", "livecpp_bad_read"),
    ("__asan_report_load4", "livecpp_bad_read"),
    ("__asan_report_load8", "livecpp_bad_read"),
    ("__asan_report_load16", "livecpp_bad_read"),
    ("__asan_report_load_n", "livecpp_bad_read"),
    ("__asan_report_store1", "livecpp_bad_write"),
    ("__asan_report_store2", "livecpp_bad_write"),
    ("__asan_report_store4", "livecpp_bad_write"),
    ("__asan_report_store8", "livecpp_bad_write"),
    ("__asan_report_store16", "livecpp_bad_write"),
    ("__asan_report_store_n", "livecpp_bad_write"),
];

#[derive(Clone, Debug)]
pub struct Launch {
    pub program: PathBuf,
    /// The command that runs a cross-built program, or nothing.
    pub emulator: Vec<String>,
    pub args: Vec<OsString>,
    /// Left out: livecpp's own working folder.
    pub cwd: Option<PathBuf>,
    /// Added to livecpp's own environment.
    pub env: Vec<(String, String)>,
    /// Hold the host before `main` until [`Host::resume`].
    pub paused: bool,
    /// Tell the host that it may draw on the terminal.
    pub terminal: bool,
}

/// Chosen by the caller, and never reused within one host process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PluginId(pub u32);

impl PluginId {
    pub fn file_name(self, extension: &str) -> String {
        format!("plugin-{}.{extension}", self.0)
    }
}

const NO_PLUGIN: PluginId = PluginId(u32::MAX);

/// A virtual address in a plugin's ELF file, or an address that [`Host::find`] gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub plugin: PluginId,
    pub offset: u64,
}

impl Place {
    pub fn in_host(address: u64) -> Self {
        Self { plugin: NO_PLUGIN, offset: address }
    }
}

/// A local that the host has named with `livecpp::expose`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exposed {
    pub name: String,
    /// As the host's compiler spells it.
    pub type_name: String,
    /// Some mangled name that holds the type. Empty if the compiler gave none, and None from an older runtime.
    pub mangled: Option<String>,
    /// The source that exposed it.
    pub file: String,
    pub size: u64,
}

/// Sends a function's callers to `body`, or with `None` back to its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Redirect {
    pub function: Place,
    pub body: Option<Place>,
}

/// Stores an address in a writable slot of a loaded plugin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    pub slot: Place,
    pub value: Place,
}

#[derive(Clone, Debug)]
pub struct Load<'a> {
    pub id: PluginId,
    pub path: &'a Path,
    /// The virtual addresses of the functions to call, in order. The loader must have been told to skip them.
    pub initialisers: &'a [u64],
    pub redirects: &'a [Redirect],
    pub bindings: &'a [Binding],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event<'a> {
    Output(Stream, &'a [u8]),
    /// The host has not called `poll()` for about a second.
    Waiting,
    /// The first interrupt is waiting for frames of the host or a library. A second one forces it.
    InterruptPending,
    /// The job that was left to end by itself has met an exception or a fault.
    LeftJobFailed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub module: PathBuf,
    /// The module's virtual address of a byte inside the call or the faulting instruction.
    pub offset: u64,
    pub plugin: Option<PluginId>,
}

/// Frames are innermost first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// `took` is the time spent in the initialisers alone.
    Done {
        value: Option<String>,
        took: Duration,
    },
    NotLoaded(String),
    Exception {
        type_name: String,
        what: Option<String>,
        frames: Vec<Frame>,
    },
    Fault {
        cause: String,
        frames: Vec<Frame>,
    },
    Interrupted {
        frames: Vec<Frame>,
    },
    /// Interrupted before it started.
    Withdrawn,
    HostExited(String),
}

/// Dropping one is the same as [`Host::leave`].
pub struct Host {
    /// Locked from a request to its answer.
    socket: Arc<Mutex<Link>>,
    pid: u32,
    executable: PathBuf,
    first_free_id: PluginId,
    output: Pipes,
    interrupts: job::Interrupts,
    /// Only for a host that we launched.
    process: Option<Process>,
    ending: Option<String>,
}

impl Host {
    pub fn pid(&self) -> u32 {
        self.pid
    }

    pub fn executable(&self) -> &Path {
        &self.executable
    }

    /// Above every plugin that the host had when we joined it, even one that a killed prompt never stashed.
    pub fn first_free_id(&self) -> PluginId {
        self.first_free_id
    }

    /// How the host ended, as words to follow "the host", if it has.
    pub fn exited(&mut self) -> Option<String> {
        if self.ending.is_none() && take_turn(&self.socket).has_closed() {
            self.note_ending();
        }
        self.ending.clone()
    }

    /// Where each symbol is; None if nothing in the host exports it. Never waits for `poll()`.
    pub fn find(&mut self, symbols: &[&str]) -> Result<Vec<Option<Place>>> {
        let found = self.installer().find(symbols);
        let addresses = found.map_err(|error| if self.exited().is_some() { self.gone() } else { error })?;
        Ok(addresses.into_iter().map(|address| address.map(Place::in_host)).collect())
    }

    /// Lets a paused host enter `main`. False if it was not paused.
    pub fn resume(&mut self) -> Result<bool> {
        self.ask(&Writer::new(Request::Resume))?.flag()
    }

    /// Leaves a record in the host for the next prompt, in place of the last. Does not wait for an answer.
    pub fn stash(&mut self, bytes: &[u8]) -> Result<()> {
        let request = Writer::new(Request::Stash).bytes(bytes).framed()?;
        let sent = take_turn(&self.socket).send(&request, &[]);
        sent.map_err(|_| self.gone())
    }

    pub fn stashed(&mut self) -> Result<Vec<u8>> {
        self.ask(&Writer::new(Request::Stashed))?.bytes()
    }

    /// The latest first.
    pub fn exposed(&mut self) -> Result<Vec<Exposed>> {
        let mut answer = self.ask(&Writer::new(Request::Exposed))?;
        let count = answer.number()?;
        let mut next = || {
            Ok(Exposed {
                name: answer.text()?,
                type_name: answer.text()?,
                mangled: None,
                file: answer.text()?,
                size: answer.number()?,
            })
        };
        let mut locals = (0..count).map(|_| next()).collect::<Result<Vec<_>>>()?;
        locals.iter_mut().for_each(|local| local.mangled = answer.text().ok());
        Ok(locals)
    }

    /// Ends a host that we launched, and detaches from any other.
    pub fn leave(&mut self) -> Result<()> {
        self.end_process()
    }

    /// Takes over a connection on which the host is about to say hello.
    fn greeted(socket: Connection, output: Pipes) -> Result<Host> {
        let mut hello = Reader::receive(&socket).context("it closed the connection")?;
        let version = hello.expect(Reply::Hello)?.number()?;
        ensure!(
            version == wire::VERSION,
            "its runtime speaks protocol {version}, and this livecpp speaks {}; rebuild the host with this \
             livecpp's runtime",
            wire::VERSION
        );
        Ok(Host {
            pid: hello.number()?.try_into()?,
            executable: hello.path()?,
            first_free_id: PluginId(0),
            socket: Arc::new(Mutex::new(Link::new(socket))),
            output,
            interrupts: job::Interrupts::new()?,
            process: None,
            ending: None,
        })
    }

    fn ask(&mut self, request: &Writer) -> Result<Reader> {
        exchange(&self.socket, request)?.ok_or_else(|| self.gone())
    }

    fn gone(&mut self) -> anyhow::Error {
        anyhow!("the host {}", self.note_ending())
    }

    fn note_ending(&mut self) -> String {
        let describe = || {
            take_turn(&self.socket).hang_up();
            match &mut self.process {
                Some(process) => process.ending(),
                None => "exited or closed the connection".to_owned(),
            }
        };
        self.ending.get_or_insert_with(describe).clone()
    }

    fn end_process(&mut self) -> Result<()> {
        let Some(process) = self.process.take() else { return Ok(()) };
        let asked = take_turn(&self.socket).send(&Writer::new(Request::Quit).framed()?, &[]).is_ok();
        process.end(asked)
    }
}

/// The answer, or None when the host is gone.
fn exchange(socket: &Mutex<Link>, request: &Writer) -> Result<Option<Reader>> {
    let mut socket = take_turn(socket);
    let sent = socket.send(&request.framed()?, &[]);
    let Ok(mut answer) = sent.and_then(|()| socket.answer()) else { return Ok(None) };
    answer.expect(Reply::Answer)?;
    Ok(Some(answer))
}

fn take_turn(socket: &Mutex<Link>) -> MutexGuard<'_, Link> {
    socket.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Drop for Host {
    fn drop(&mut self) {
        let _ = self.end_process();
    }
}
