//! Runs build tools, each in a group of processes that can be cancelled as a whole.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::os::background::has_free_core;
use crate::os::group::{Group, Killer, OWN_FOLDER};

/// For how long, and how often, a tool's last file is looked for.
const SHORT_RUN: Duration = Duration::from_millis(60);
const GLANCE: Duration = Duration::from_micros(150);

/// For how long an early build waits for a free core, which is longer than most people take over a key.
const TYPING_PAUSE: Duration = Duration::from_millis(250);
const LOAD_CHECK: Duration = Duration::from_millis(3);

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

/// Sends `input`, runs `meanwhile`, then waits. Returns whether the tool succeeded.
pub fn finish(group: &mut Group, input: &[u8], cancel: &Cancel, meanwhile: impl FnOnce()) -> Result<bool> {
    finish_at(group, input, None, cancel, meanwhile)
}

/// The same, for a tool that has succeeded as soon as a `last_file` exists.
pub fn finish_at(
    group: &mut Group,
    input: &[u8],
    last_file: Option<&Path>,
    cancel: &Cancel,
    meanwhile: impl FnOnce(),
) -> Result<bool> {
    {
        let mut state = cancel.state();
        ensure!(!state.cancelled, Cancelled);
        state.running.push(group.killer());
        if state.yields {
            group.lower_priority(!state.is_never_awaited);
        }
    }
    let ended = group.feed(input).map(|()| {
        meanwhile();
        wait(group, last_file)
    });
    cancel.state().running.retain(|running| *running != group.killer());
    ensure!(!cancel.is_cancelled(), Cancelled);
    Ok(!ended? || group.reap()?)
}

/// Returns false if the file came first. The end of clang takes a fifth of a short compile.
fn wait(group: &mut Group, last_file: Option<&Path>) -> bool {
    let start = Instant::now();
    while let Some(file) = last_file.filter(|_| start.elapsed() < SHORT_RUN && !group.has_ended()) {
        if file.exists() {
            return false;
        }
        std::thread::sleep(GLANCE);
    }
    group.wait();
    true
}

/// Stops a build from another thread. Clones share one state.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<(Mutex<CancelState>, Condvar)>);

#[derive(Debug, Default)]
struct CancelState {
    cancelled: bool,
    yields: bool,
    is_never_awaited: bool,
    running: Vec<Killer>,
}

impl Cancel {
    /// For a build that nobody waits for yet. Its tools yield the processor to the host.
    pub fn in_background() -> Self {
        Self(Arc::new((Mutex::new(CancelState { yields: true, ..CancelState::default() }), Condvar::new())))
    }

    /// The same for one that only makes later builds quicker, so that nobody ever waits for it.
    pub fn never_awaited() -> Self {
        let this = Self::in_background();
        this.state().is_never_awaited = true;
        this
    }

    /// Gives the build's later steps the usual priority.
    pub fn hurry(&self) {
        self.state().yields = false;
        self.0.1.notify_all();
    }

    /// Holds back a build in the background while it would take a core from the host. Priority alone cannot do
    /// that, since a process that has all but given up its share cannot get it back when Enter comes.
    pub fn wait_for_free_core(&self) {
        let (start, mut state) = (Instant::now(), self.state());
        while state.yields && !state.cancelled && start.elapsed() < TYPING_PAUSE && !has_free_core() {
            state = self.0.1.wait_timeout(state, LOAD_CHECK).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// Waits until no other header is being precompiled in the background, so that they take one core in all.
    pub fn background_turn(&self) -> Result<MutexGuard<'static, ()>> {
        static TURN: Mutex<()> = Mutex::new(());
        loop {
            match TURN.try_lock() {
                Ok(turn) => return Ok(turn),
                Err(TryLockError::Poisoned(turn)) => return Ok(turn.into_inner()),
                Err(TryLockError::WouldBlock) => drop(self.0.1.wait_timeout(self.state(), LOAD_CHECK * 10)),
            }
            ensure!(!self.is_cancelled(), Cancelled);
        }
    }

    /// Kills the running step, without waiting for it to end.
    pub fn cancel(&self) {
        let mut state = self.state();
        state.cancelled = true;
        state.running.iter().for_each(Killer::kill);
        self.0.1.notify_all();
    }

    pub fn is_cancelled(&self) -> bool {
        self.state().cancelled
    }

    fn state(&self) -> MutexGuard<'_, CancelState> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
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
