//! Finds and joins hosts that listen. `runtime/src/listener.cpp` makes the sockets.

use std::env;
use std::io::ErrorKind;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use fs_err as fs;
use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
use nix::unistd::geteuid;

use super::output::{Pipes, is_readable};
use super::wire::{self, Reader, Reply, Request, Writer};
use super::{Host, PluginId};

const HELLO_PATIENCE: Duration = Duration::from_secs(5);
/// Long enough for the submission of a prompt that was just killed to stop.
const BUSY_PATIENCE: Duration = Duration::from_millis(500);

impl Host {
    pub fn attach(pid: u32, merge_streams: bool) -> Result<Host> {
        let socket =
            socket_folders().find_map(|folder| UnixStream::connect(folder.join(pid.to_string())).ok());
        socket
            .context("it is not listening; start it with LIVECPP_LISTEN=1, or call livecpp::listen()")
            .and_then(|socket| Host::join(socket, merge_streams))
            .with_context(|| format!("cannot attach to process {pid}"))
    }

    /// Becomes the prompt of the running host at the other end of `socket`.
    pub(super) fn join(socket: UnixStream, merge_streams: bool) -> Result<Host> {
        ensure!(
            getsockopt(&socket, PeerCredentials)?.uid() == geteuid().as_raw(),
            "it belongs to another user"
        );
        ensure!(
            is_readable(&socket, HELLO_PATIENCE),
            "it does not answer; if it is stopped, let it continue"
        );

        let (output, write_ends) = Pipes::new(merge_streams)?;
        let pipes: Vec<_> = write_ends.iter().map(AsRawFd::as_raw_fd).chain(output.read_ends()).collect();
        let mut host = Host::greeted(socket, output)?;
        let deadline = Instant::now() + BUSY_PATIENCE;
        while Instant::now() < deadline {
            wire::send(&host.socket, &Writer::new(Request::Join).framed()?, &pipes)?;
            let mut answer = Reader::receive(&host.socket)?;
            if answer.expect(Reply::Answer)?.flag()? {
                host.first_free_id = PluginId(answer.number()?.try_into()?);
                return Ok(host);
            }
            thread::sleep(Duration::from_millis(10));
        }
        bail!("it is busy with another prompt or console, or their last submission; leave that first")
    }

    /// The process ids and executables of this user's listening hosts. Removes dead hosts' sockets.
    pub fn listening() -> Result<Vec<(u32, PathBuf)>> {
        let mut hosts = Vec::new();
        for folder in socket_folders() {
            for entry in fs::read_dir(folder)? {
                let entry = entry?;
                let Ok(pid) = entry.file_name().to_string_lossy().parse::<u32>() else { continue };
                match (UnixStream::connect(entry.path()), fs::read_link(format!("/proc/{pid}/exe"))) {
                    (Ok(_), executable) => hosts.push((pid, executable.unwrap_or_default())),
                    (Err(error), Err(_)) if error.kind() == ErrorKind::ConnectionRefused => {
                        let _ = fs::remove_file(entry.path());
                    }
                    _ => {}
                }
            }
        }
        hosts.sort();
        hosts.dedup();
        Ok(hosts)
    }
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
