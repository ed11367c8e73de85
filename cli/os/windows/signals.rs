//! Ctrl-C and Ctrl-Break. A closing console ends all its processes by itself, a launched host among them.

use std::io;
use std::sync::{Mutex, PoisonError, RwLock};

use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::core::BOOL;

use super::{check, stdio};

type Watcher = Box<dyn Fn() + Send + Sync>;

static WATCHERS: RwLock<Vec<Watcher>> = RwLock::new(Vec::new());
static UNINTERRUPTED: Mutex<()> = Mutex::new(());

pub fn watch(
    interrupted: impl Fn() + Send + Sync + 'static,
    _launched: impl Fn() -> Option<u32> + Send + 'static,
) -> io::Result<()> {
    WATCHERS.write().unwrap_or_else(PoisonError::into_inner).push(Box::new(interrupted));
    install()
}

pub fn interrupt_self() -> io::Result<()> {
    if tell_watchers() { Ok(()) } else { Err(io::Error::other("nothing watches for Ctrl-C")) }
}

pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> io::Result<T> {
    let _held = UNINTERRUPTED.lock();
    install()?;
    Ok(work())
}

fn install() -> io::Result<()> {
    // SAFETY: the handler is a plain function. One that is installed twice is called until it says yes.
    check(unsafe { SetConsoleCtrlHandler(Some(handle), 1) })
}

/// Runs on a thread of its own. Unless it says yes, the process ends.
extern "system" fn handle(event: u32) -> BOOL {
    drop(UNINTERRUPTED.lock());
    (matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) && tell_watchers()).into()
}

fn tell_watchers() -> bool {
    let watchers = WATCHERS.read().unwrap_or_else(PoisonError::into_inner);
    watchers.iter().for_each(|watcher| watcher());
    stdio::stop_waiting();
    !watchers.is_empty()
}
