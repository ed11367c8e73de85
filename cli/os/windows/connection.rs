//! The two-way stream between livecpp and a running host: a named pipe.

use std::io::{self, ErrorKind};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use windows_sys::Win32::Foundation::ERROR_PIPE_BUSY;
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_OVERLAPPED, SECURITY_IDENTIFICATION};
use windows_sys::Win32::System::Pipes::{GetNamedPipeServerProcessId, WaitNamedPipeW};

use super::overlapped::{Pending, wait_for_any};
use super::pipe::{self, End};
use super::{check, is_error, process, security, wide};

/// A host makes a new instance of its pipe after each client.
const BUSY_PATIENCE_MS: u32 = 2000;

static HOST_OF_CONSOLE: Mutex<Option<OwnedHandle>> = Mutex::new(None);

/// Empty once we have hung up.
pub struct Connection(pub(super) Option<OwnedHandle>);

impl Connection {
    pub fn to(pid: u32) -> Option<Connection> {
        let connection = Self::open(&format!(r"\\.\pipe\livecpp-{pid}")).ok()?;
        // Any process can take any free name.
        (connection.server().ok()? == pid).then_some(connection)
    }

    /// The console first sends two handles: the pipe to its host, and an event that stands for Ctrl-C.
    pub fn to_console() -> io::Result<Connection> {
        let console = Connection(Some(io::stdin().as_handle().try_clone_to_owned()?));
        console.server()?;
        let inherited = || -> io::Result<OwnedHandle> {
            let mut number = [0; 8];
            console.receive(&mut number)?;
            // SAFETY: the console has had this process inherit it for this purpose.
            Ok(unsafe { OwnedHandle::from_raw_handle(u64::from_ne_bytes(number) as RawHandle) })
        };
        let (host, interrupt) = (inherited()?, inherited()?);
        *HOST_OF_CONSOLE.lock().unwrap_or_else(PoisonError::into_inner) = Some(host);
        std::thread::Builder::new().name("interrupts".into()).spawn(move || {
            while wait_for_any(&[interrupt.as_raw_handle()], None).is_ok() {
                let _ = super::signals::interrupt_self();
            }
        })?;
        Ok(console)
    }

    pub fn to_host_of_console() -> io::Result<Connection> {
        Ok(Connection(HOST_OF_CONSOLE.lock().unwrap_or_else(PoisonError::into_inner).take()))
    }

    pub fn is_of_this_user(&self) -> io::Result<bool> {
        let user = process::open(self.server()?, 0).and_then(|host| security::user_of(host.as_raw_handle()));
        match user {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(false),
            user => Ok(user? == security::this_user()?),
        }
    }

    pub fn send(&self, mut message: &[u8], _pipes: &[End]) -> io::Result<()> {
        while !message.is_empty() {
            message = &message[Pending::write(self.end(), message)?.finish()?..];
        }
        Ok(())
    }

    pub fn receive(&self, buffer: &mut [u8]) -> io::Result<()> {
        pipe::receive(self.end(), buffer)
    }

    pub fn hang_up(&mut self) {
        self.0 = None;
    }

    pub fn end(&self) -> End<'_> {
        // SAFETY: a null handle is allowed. Every call fails on it, as on a closed pipe.
        self.0.as_ref().map_or(unsafe { BorrowedHandle::borrow_raw(null_mut()) }, AsHandle::as_handle)
    }

    pub(super) fn open(name: &str) -> io::Result<Connection> {
        let mut options = std::fs::File::options();
        // The server may learn who we are, but may not act as us.
        options
            .read(true)
            .write(true)
            .custom_flags(FILE_FLAG_OVERLAPPED)
            .security_qos_flags(SECURITY_IDENTIFICATION);
        let mut opened = options.open(name);
        if opened.as_ref().is_err_and(|error| is_error(error, ERROR_PIPE_BUSY)) {
            // SAFETY: the name ends in a zero.
            check(unsafe { WaitNamedPipeW(wide(name).as_ptr(), BUSY_PATIENCE_MS) })?;
            opened = options.open(name);
        }
        Ok(Connection(Some(opened?.into())))
    }

    fn server(&self) -> io::Result<u32> {
        let mut pid = 0;
        // SAFETY: it only fills in the number.
        check(unsafe { GetNamedPipeServerProcessId(self.end().as_raw_handle(), &mut pid) })?;
        Ok(pid)
    }
}

pub fn listeners() -> io::Result<Vec<u32>> {
    let listens =
        |&pid: &u32| Connection::to(pid).is_some_and(|host| host.is_of_this_user().unwrap_or(false));
    Ok(process::all()?.into_iter().filter(listens).collect())
}
