//! This process's standard streams.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::ptr::null;
use std::sync::atomic::{AtomicBool, Ordering};

use windows_sys::Win32::Foundation::{CompareObjectHandles, ERROR_OPERATION_ABORTED};
use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_PIPE, GetFileType};
use windows_sys::Win32::System::IO::CancelIoEx;

use super::{is_error, pipe};

static IS_WAITING: AtomicBool = AtomicBool::new(false);

pub fn stdin() -> io::Result<File> {
    Ok(io::stdin().as_handle().try_clone_to_owned()?.into())
}

pub fn has_input(mut stdin: &File, wait: bool) -> bool {
    // SAFETY: the handle is open.
    if unsafe { GetFileType(stdin.as_raw_handle()) } != FILE_TYPE_PIPE {
        return wait || !stdin.is_terminal();
    }
    if !wait {
        return pipe::is_ready(stdin.as_handle());
    }
    IS_WAITING.store(true, Ordering::SeqCst);
    // A read of nothing returns once there is something.
    let waited = stdin.read(&mut []);
    IS_WAITING.store(false, Ordering::SeqCst);
    !waited.is_err_and(|error| is_error(&error, ERROR_OPERATION_ABORTED))
}

pub(super) fn stop_waiting() {
    if IS_WAITING.load(Ordering::SeqCst) {
        // SAFETY: with no operation named, it cancels all of this process's on that pipe.
        unsafe { CancelIoEx(io::stdin().as_raw_handle(), null()) };
    }
}

/// Only a write tells here, and even an empty one may look like the end to the reader.
pub fn stdout_has_no_reader() -> bool {
    false
}

pub fn streams_share_a_file() -> bool {
    let (stdout, stderr) = (io::stdout(), io::stderr());
    // SAFETY: it accepts any handles.
    stdout.is_terminal() && stderr.is_terminal()
        || unsafe { CompareObjectHandles(stdout.as_raw_handle(), stderr.as_raw_handle()) } != 0
}
