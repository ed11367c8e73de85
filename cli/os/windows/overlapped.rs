//! Operations on named pipes that can be waited for together, and given up.

use std::io;
use std::marker::PhantomData;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, OwnedHandle};
use std::ptr::{null, null_mut};
use std::time::Duration;

use windows_sys::Win32::Foundation::{ERROR_IO_PENDING, HANDLE, WAIT_FAILED, WAIT_TIMEOUT};
use windows_sys::Win32::Storage::FileSystem::{ReadFile, WriteFile};
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::Pipes::ConnectNamedPipe;
use windows_sys::Win32::System::Threading::{CreateEventW, INFINITE, WaitForMultipleObjects};
use windows_sys::core::BOOL;

use super::{check, is_error, owned};

/// An operation under way. Dropping it cancels it.
pub struct Pending<'a> {
    pipe: BorrowedHandle<'a>,
    /// The system writes here until the operation is over.
    state: *mut OVERLAPPED,
    event: OwnedHandle,
    _buffer: PhantomData<&'a mut [u8]>,
}

impl<'a> Pending<'a> {
    /// With an empty buffer it is over once there is something to read, and takes nothing.
    pub fn read(pipe: BorrowedHandle<'a>, buffer: &'a mut [u8]) -> io::Result<Self> {
        let size = buffer.len().try_into().unwrap_or(u32::MAX);
        // SAFETY: the buffer is borrowed until the operation is over.
        Self::start(pipe, |pipe, state| unsafe {
            ReadFile(pipe, buffer.as_mut_ptr(), size, null_mut(), state)
        })
    }

    pub fn write(pipe: BorrowedHandle<'a>, bytes: &'a [u8]) -> io::Result<Self> {
        let size = bytes.len().try_into().unwrap_or(u32::MAX);
        // SAFETY: the bytes are borrowed until the operation is over.
        Self::start(pipe, |pipe, state| unsafe { WriteFile(pipe, bytes.as_ptr(), size, null_mut(), state) })
    }

    /// Waits for a client. Fails if one has come already.
    pub fn connect(pipe: BorrowedHandle<'a>) -> io::Result<Self> {
        // SAFETY: the state lives until the operation is over.
        Self::start(pipe, |pipe, state| unsafe { ConnectNamedPipe(pipe, state) })
    }

    fn start(
        pipe: BorrowedHandle<'a>,
        begin: impl FnOnce(HANDLE, *mut OVERLAPPED) -> BOOL,
    ) -> io::Result<Self> {
        // SAFETY: the pointers are optional.
        let event = unsafe { owned(CreateEventW(null(), 1, 0, null())) }?;
        let state =
            Box::into_raw(Box::new(OVERLAPPED { hEvent: event.as_raw_handle(), ..Default::default() }));
        match check(begin(pipe.as_raw_handle(), state)) {
            Err(error) if !is_error(&error, ERROR_IO_PENDING) => {
                // SAFETY: nothing began, so nothing else points to it.
                drop(unsafe { Box::from_raw(state) });
                Err(error)
            }
            _ => Ok(Pending { pipe, state, event, _buffer: PhantomData }),
        }
    }

    /// Signalled once the operation is over.
    pub fn event(&self) -> HANDLE {
        self.event.as_raw_handle()
    }

    /// Waits, and says how many bytes were moved.
    pub fn finish(&self) -> io::Result<usize> {
        let mut size = 0;
        // SAFETY: the state is that of an operation on this pipe.
        check(unsafe { GetOverlappedResult(self.pipe.as_raw_handle(), self.state, &mut size, 1) })?;
        Ok(size as usize)
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        // SAFETY: the state is freed only once the operation is over.
        unsafe {
            CancelIoEx(self.pipe.as_raw_handle(), self.state);
            let _ = self.finish();
            drop(Box::from_raw(self.state));
        }
    }
}

/// False if none of the objects is signalled in time.
pub fn wait_for_any(objects: &[HANDLE], patience: Option<Duration>) -> io::Result<bool> {
    let milliseconds =
        patience.map_or(INFINITE, |time| time.as_micros().div_ceil(1000).try_into().unwrap_or(INFINITE));
    // SAFETY: the count is that of the list.
    let outcome = unsafe { WaitForMultipleObjects(objects.len() as u32, objects.as_ptr(), 0, milliseconds) };
    check((outcome != WAIT_FAILED).into())?;
    Ok(outcome != WAIT_TIMEOUT)
}
