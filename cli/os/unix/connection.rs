//! The two-way stream between livecpp and a running host: a Unix socket.

use std::env;
use std::io::{self, ErrorKind, IoSlice, Read, Write};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::socket::{ControlMessage, MsgFlags, sendmsg};
use nix::unistd::geteuid;

use super::kernel;
use super::pipe::End;

/// Where a `livecpp::Console` puts its child's connection to the host.
const HOST_DESCRIPTOR: RawFd = 3;

pub struct Connection(pub(super) UnixStream);

impl Connection {
    /// None if that process is not listening.
    pub fn to(pid: u32) -> Option<Connection> {
        socket_folders().find_map(|folder| UnixStream::connect(folder.join(pid.to_string())).ok()).map(Self)
    }

    /// To the console that started this process. Must come before the process opens anything.
    pub fn to_console() -> io::Result<Connection> {
        // SAFETY: nothing here owns these descriptors. They are the host's own files and sockets.
        unsafe { kernel::close_from(HOST_DESCRIPTOR + 1) };
        let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
        socket.peer_addr()?;
        Ok(Connection(socket))
    }

    /// To the host of that console. Call it once.
    pub fn to_host_of_console() -> io::Result<Connection> {
        // SAFETY: the console opened it for this purpose.
        let socket = unsafe { UnixStream::from_raw_fd(HOST_DESCRIPTOR) };
        fcntl(&socket, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
        Ok(Connection(socket))
    }

    pub fn is_of_this_user(&self) -> io::Result<bool> {
        Ok(kernel::peer_user(&self.0)? == geteuid().as_raw())
    }

    /// The other side gets its own copies of `pipes`.
    pub fn send(&self, message: &[u8], pipes: &[End]) -> io::Result<()> {
        let mut sent = 0;
        if !pipes.is_empty() {
            let descriptors: Vec<_> = pipes.iter().map(AsRawFd::as_raw_fd).collect();
            let (text, control) = ([IoSlice::new(message)], [ControlMessage::ScmRights(&descriptors)]);
            sent = sendmsg::<()>(self.0.as_raw_fd(), &text, &control, MsgFlags::empty(), None)?;
        }
        (&self.0).write_all(&message[sent..])
    }

    pub fn receive(&self, buffer: &mut [u8]) -> io::Result<()> {
        (&self.0).read_exact(buffer)
    }

    /// Both sides then find it closed.
    pub fn hang_up(&mut self) {
        let _ = self.0.shutdown(std::net::Shutdown::Both);
    }

    pub fn end(&self) -> End<'_> {
        self.0.as_fd()
    }
}

/// The process ids of this user's listening hosts. Removes dead hosts' sockets.
pub fn listeners() -> io::Result<Vec<u32>> {
    let mut hosts = Vec::new();
    for folder in socket_folders() {
        for entry in fs_err::read_dir(folder)? {
            let entry = entry?;
            let Ok(pid) = entry.file_name().to_string_lossy().parse::<u32>() else { continue };
            match UnixStream::connect(entry.path()).map_err(|error| error.kind()) {
                Ok(_) => hosts.push(pid),
                Err(ErrorKind::ConnectionRefused) if kernel::process::executable(pid).is_err() => {
                    let _ = std::fs::remove_file(entry.path());
                }
                Err(_) => {}
            }
        }
    }
    Ok(hosts)
}

/// Unless the user names one, both places, since the host's environment may differ from ours.
/// Only a private folder is trusted.
fn socket_folders() -> impl Iterator<Item = PathBuf> {
    let user = geteuid().as_raw();
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let bases = match variable("LIVECPP_SOCKET_DIR") {
        Some(chosen) => vec![chosen],
        None => variable("XDG_RUNTIME_DIR").into_iter().chain(["/tmp".into()]).collect(),
    };
    bases.into_iter().map(move |base| Path::new(&base).join(format!("livecpp-hosts-{user}"))).filter(
        move |folder| {
            folder
                .symlink_metadata()
                .is_ok_and(|found| found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0)
        },
    )
}
