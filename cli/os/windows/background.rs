//! Work beside the prompt.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};

use windows_sys::Win32::System::Threading::{
    BELOW_NORMAL_PRIORITY_CLASS, CREATE_NEW_PROCESS_GROUP, INFINITE, OpenProcess, PROCESS_SYNCHRONIZE,
    WaitForSingleObject,
};

pub fn spawn(command: &mut Command) -> io::Result<Child> {
    command.creation_flags(BELOW_NORMAL_PRIORITY_CLASS | CREATE_NEW_PROCESS_GROUP).spawn()
}

pub fn wait_for_end(pid: u32) -> io::Result<()> {
    // SAFETY: the handle is the call's result, and stays open for the wait.
    unsafe {
        let process = super::owned(OpenProcess(PROCESS_SYNCHRONIZE, 0, pid))?;
        WaitForSingleObject(process.as_raw_handle(), INFINITE);
    }
    Ok(())
}

/// A console that closes ends its processes.
pub fn wait_for_hang_up() -> bool {
    false
}

/// Windows has no job control.
pub fn suspend() {}

/// A console's raw mode changes only its input.
pub fn keep_line_breaks() -> io::Result<()> {
    Ok(())
}

/// The system keeps no count of runnable threads for programs to read.
pub fn has_free_core() -> bool {
    true
}
