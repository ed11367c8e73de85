//! Replaces a running host's own functions: with those of a saved file, or with one typed at the prompt.
//!
//! Either way the old body jumps to the new one, as when a function of the prompt's is defined again.

mod addresses;
mod coff;
mod compare;
mod compile;
mod definitions;
mod elf;
mod files;
pub mod flags;
mod identity;
mod image;
mod initial_values;
mod initialise;
mod link;
mod machine;
mod memory;
mod outline;
mod pieces;
mod program;
mod report;
mod saves;
mod shapes;
mod symbol_tables;
mod texts;
mod typed;
mod updates;
mod variables;
mod warnings;
mod watch;

pub use typed::Typed;
pub use watch::{Event, Watch};

use crate::build::shortcuts::Shortcuts;
use crate::build::{Cancel, Cancelled, Workspace};
use crate::host::{Host, Installer};
use crate::toolchain::Toolchain;
use anyhow::{Result, ensure};
use program::Program;
use saves::State;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, OnceLock, TryLockError};
use std::time::{Duration, SystemTime};

const CANCEL_CHECK: Duration = Duration::from_millis(2);

/// One for each host. It reads nothing until it is needed.
pub struct Replacer {
    host: Installer,
    pid: u32,
    executable: PathBuf,
    /// None for a host that was running already.
    launched_at: Option<SystemTime>,
    is_clang: bool,
    shortcuts: Shortcuts,
    has_microsoft_abi: bool,
    workspace: Workspace,
    program: OnceLock<Program>,
    map: OnceLock<Option<crate::binary::coff::map::Map>>,
    state: Mutex<Option<State>>,
}

/// Why the host runs on as it was.
pub enum Refused {
    Because(String),
    /// The compiler's own words.
    Errors(String),
    Failed(anyhow::Error),
}

macro_rules! refuse {
    ($($reason:tt)*) => { return Err($crate::replace::Refused::Because(format!($($reason)*))) };
}
use refuse;

impl From<anyhow::Error> for Refused {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(error)
    }
}

impl Refused {
    fn within(self, subject: impl std::fmt::Display) -> Self {
        if let Self::Because(reason) = self { Self::Because(format!("{subject}: {reason}")) } else { self }
    }
}

impl Replacer {
    pub fn new(host: &Host, is_launched: bool, toolchain: &Toolchain, workspace: &Workspace) -> Self {
        Self {
            host: host.installer(),
            pid: host.pid(),
            executable: host.executable().to_owned(),
            launched_at: is_launched.then(SystemTime::now),
            is_clang: toolchain.is_clang(),
            shortcuts: Shortcuts::of(toolchain),
            has_microsoft_abi: toolchain.has_microsoft_abi(),
            workspace: workspace.clone(),
            program: OnceLock::new(),
            map: OnceLock::new(),
            state: Mutex::default(),
        }
    }

    fn image(&self) -> PathBuf {
        // Windows keeps the file of a running program, and under Wine the process is the emulator's.
        match crate::binary::image::is_for_windows(&self.executable) {
            true => self.executable.clone(),
            false => crate::os::process::image(self.pid),
        }
    }

    fn program(&self) -> Result<&Program> {
        if let Some(program) = self.program.get() {
            return Ok(program);
        }
        let program = Program::read(&self.image(), &self.host.modules()?, self.launched_at)?;
        Ok(self.program.get_or_init(|| program))
    }

    /// Waits for a save that is under way.
    fn lock(&self, cancel: &Cancel) -> Result<MutexGuard<'_, Option<State>>> {
        loop {
            match self.state.try_lock() {
                Ok(state) => return Ok(state),
                Err(TryLockError::Poisoned(poisoned)) => return Ok(poisoned.into_inner()),
                Err(TryLockError::WouldBlock) => ensure!(!cancel.is_cancelled(), Cancelled),
            }
            std::thread::sleep(CANCEL_CHECK);
        }
    }

    fn with_state<T>(
        &self,
        cancel: &Cancel,
        work: impl FnOnce(&mut State) -> Result<T, Refused>,
    ) -> Result<T, Refused> {
        if self.has_microsoft_abi {
            refuse!(
                "the functions of a host that is built for Microsoft's libraries cannot be replaced; rebuild it and use .restart"
            );
        }
        let mut state = self.lock(cancel)?;
        let state = match &mut *state {
            Some(state) => state,
            none => none.insert(self.open()?),
        };
        work(state)
    }
}
