//! Runs build tools, each in a group of processes that can be cancelled as a whole.

use std::ffi::OsStr;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, ensure};

use crate::os::group::{Group, Killer, OWN_FOLDER};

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
    {
        let mut state = cancel.state();
        ensure!(!state.cancelled, Cancelled);
        state.running.push(group.killer());
    }
    let ended = group.feed(input).map(|()| {
        meanwhile();
        group.wait();
    });
    cancel.state().running.retain(|running| *running != group.killer());
    ensure!(!cancel.is_cancelled(), Cancelled);
    ended?;
    Ok(group.reap()?)
}

/// Stops a build from another thread. Clones share one state.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Mutex<CancelState>>);

#[derive(Debug, Default)]
struct CancelState {
    cancelled: bool,
    running: Vec<Killer>,
}

impl Cancel {
    /// Kills the running step, without waiting for it to end.
    pub fn cancel(&self) {
        let mut state = self.state();
        state.cancelled = true;
        state.running.iter().for_each(Killer::kill);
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
