//! Sends Ctrl-C to whatever is under way: a build, or a submission in the host. Passes a hang-up on.

use crate::build::Cancel;
use crate::host::Interrupter;
use crate::os::signals;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Clone, Default)]
pub struct Interrupts(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    build: Cancel,
    host: Option<Interrupter>,
    /// The process group of a host that we launched, which a closing terminal does not reach.
    launched: Option<u32>,
    /// Since `begin`.
    arrived: bool,
}

impl Interrupts {
    pub fn install() -> anyhow::Result<Self> {
        let interrupts = Self::default();
        let (shared, for_hang_up) = (interrupts.clone(), interrupts.clone());
        let interrupted = move || {
            let mut state = shared.state();
            state.arrived = true;
            state.build.cancel();
            state.host.iter().for_each(Interrupter::interrupt);
        };
        signals::watch(interrupted, move || for_hang_up.state().launched)?;
        Ok(interrupts)
    }

    /// Starts an evaluation: an interrupt from before it does not count.
    pub fn begin(&self) {
        self.state().arrived = false;
    }

    pub fn arrived(&self) -> bool {
        self.state().arrived
    }

    /// Makes `cancel` the build that an interrupt stops.
    pub fn watch_build(&self, cancel: Cancel) -> Cancel {
        let mut state = self.state();
        if state.arrived {
            cancel.cancel();
        }
        state.build = cancel.clone();
        cancel
    }

    pub fn watch_host(&self, host: Interrupter, launched: Option<u32>) {
        let mut state = self.state();
        (state.host, state.launched) = (Some(host), launched);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
