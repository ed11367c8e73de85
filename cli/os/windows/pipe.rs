//! Pipes that are read without blocking, and waiting on several things at once. They are named pipes, since
//! an anonymous one cannot be waited on.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, PipeWriter};
use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle, OwnedHandle};
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, FILE_FLAG_OVERLAPPED, PIPE_ACCESS_DUPLEX,
};
use windows_sys::Win32::System::Pipes::{
    CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS, PIPE_TYPE_BYTE, PeekNamedPipe,
};

use super::overlapped::{Pending, wait_for_any};
use super::{check, owned, security, wide};

const CAPACITY: u32 = 64 << 10;

pub type End<'a> = BorrowedHandle<'a>;

pub struct Reader {
    pipe: OwnedHandle,
    buffer: Vec<u8>,
}

pub fn new() -> io::Result<(Reader, PipeWriter)> {
    let name = new_name();
    let pipe = serve(&name)?;
    // The right to read lets a C runtime ask what kind of file this is.
    let writer = OwnedHandle::from(std::fs::File::options().read(true).write(true).open(name)?);
    Ok((Reader { pipe, buffer: Vec::new() }, writer.into()))
}

pub fn end_of(writer: &PipeWriter) -> End<'_> {
    writer.as_handle()
}

/// With these the host copies the handles out of this process.
pub fn names_for_windows(ends: &[End]) -> Vec<u64> {
    [std::process::id().into()].into_iter().chain(ends.iter().map(|end| end.as_raw_handle() as u64)).collect()
}

impl Reader {
    pub fn take(&mut self) -> Option<&[u8]> {
        self.buffer.resize(unread(self.end()).ok()?, 0);
        receive(self.pipe.as_handle(), &mut self.buffer).ok()?;
        Some(&self.buffer)
    }

    pub fn end(&self) -> End<'_> {
        self.pipe.as_handle()
    }
}

pub fn wait(ends: &[End], patience: Option<Duration>) -> io::Result<Vec<bool>> {
    let deadline = patience.map(|patience| Instant::now() + patience);
    loop {
        let ready: Vec<_> = ends.iter().map(|&end| is_ready(end)).collect();
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        if ready.contains(&true) || left == Some(Duration::ZERO) {
            return Ok(ready);
        }
        match ends.iter().map(|&end| Pending::read(end, &mut [])).collect::<io::Result<Vec<_>>>() {
            Ok(reads) => _ = wait_for_any(&Vec::from_iter(reads.iter().map(Pending::event)), left)?,
            Err(_) if ends.iter().any(|&end| is_ready(end)) => {}
            Err(error) => return Err(error),
        }
    }
}

/// Whether a read would return at once, with bytes or with the end.
pub(super) fn is_ready(pipe: End) -> bool {
    unread(pipe).map_or(true, |size| size > 0)
}

/// Fills the buffer.
pub(super) fn receive(pipe: End, mut buffer: &mut [u8]) -> io::Result<()> {
    while !buffer.is_empty() {
        let size = Pending::read(pipe, buffer)?.finish()?;
        buffer = &mut buffer[size..];
    }
    Ok(())
}

/// One that cannot be guessed.
pub(super) fn new_name() -> String {
    let [high, low] = [0, 1].map(|part| RandomState::new().hash_one(part));
    format!(r"\\.\pipe\livecpp-{high:016x}{low:016x}")
}

/// Makes a pipe for one client, who must be this user on this machine. Fails if the name is taken.
pub(super) fn serve(name: &str) -> io::Result<OwnedHandle> {
    let access = PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE;
    let mode = PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS;
    // SAFETY: the name ends in a zero.
    security::privately(|only_us| unsafe {
        owned(CreateNamedPipeW(wide(name).as_ptr(), access, mode, 1, CAPACITY, CAPACITY, 0, only_us))
    })
}

/// Fails once the pipe is empty and closed.
fn unread(pipe: End) -> io::Result<usize> {
    let mut size = 0;
    // SAFETY: the null pointers are optional.
    check(unsafe { PeekNamedPipe(pipe.as_raw_handle(), null_mut(), 0, null_mut(), &mut size, null_mut()) })?;
    Ok(size as usize)
}
