//! Ctrl-C, and the closing of the terminal.

use std::io;

use nix::sys::signal::{SigSet, SigmaskHow, Signal, killpg, raise};
use nix::unistd::Pid;
use signal_hook::consts::{SIGHUP, SIGINT};
use signal_hook::iterator::Signals;

/// Calls `interrupted` on another thread for each Ctrl-C. A closing terminal ends this process, and the
/// process that `launched` then names, which has a group of its own.
pub fn watch(
    interrupted: impl Fn() + Send + Sync + 'static,
    launched: impl Fn() -> Option<u32> + Send + 'static,
) -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGHUP])?;
    std::thread::spawn(move || {
        for signal in signals.forever() {
            if signal == SIGHUP {
                let _ = launched().map(|group| killpg(Pid::from_raw(group.cast_signed()), Signal::SIGHUP));
                let _ = signal_hook::low_level::emulate_default_handler(SIGHUP);
            }
            interrupted();
        }
    });
    Ok(())
}

/// As if Ctrl-C had reached this process alone.
pub fn interrupt_self() -> io::Result<()> {
    Ok(raise(Signal::SIGINT)?)
}

/// Ctrl-C waits until `work` is done.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> io::Result<T> {
    let usual = SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    let result = work();
    usual.thread_set_mask()?;
    Ok(result)
}
