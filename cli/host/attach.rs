//! Finds and joins hosts that listen. `runtime/src/listener.cpp` makes the sockets.

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::launch::join_request;
use super::output::{Pipes, is_readable};
use super::wire::{Reader, Reply};
use super::{Host, PluginId, take_turn};
use crate::binary::image::is_for_windows;
use crate::os::connection::{Connection, listeners};
use crate::os::{pipe, process};

const HELLO_PATIENCE: Duration = Duration::from_secs(5);
/// Long enough for the submission of a prompt that was just killed to stop.
const BUSY_PATIENCE: Duration = Duration::from_millis(500);

impl Host {
    pub fn attach(pid: u32, merge_streams: bool) -> Result<Host> {
        Connection::to(pid)
            .context("it is not listening; start it with LIVECPP_LISTEN=1, or call livecpp::listen()")
            .and_then(|socket| Host::join(socket, merge_streams))
            .with_context(|| format!("cannot attach to process {pid}"))
    }

    /// Becomes the prompt of the running host at the other end of `socket`.
    pub(super) fn join(socket: Connection, merge_streams: bool) -> Result<Host> {
        ensure!(socket.is_of_this_user()?, "it belongs to another user");
        ensure!(
            is_readable(&socket, HELLO_PATIENCE),
            "it does not answer; if it is stopped, let it continue"
        );

        let (output, write_ends) = Pipes::new(merge_streams)?;
        let mut host = Host::greeted(socket, output)?;
        let deadline = Instant::now() + BUSY_PATIENCE;
        while Instant::now() < deadline {
            let pipes: Vec<_> = write_ends.iter().map(pipe::end_of).chain(host.output.read_ends()).collect();
            take_turn(&host.socket)
                .send(&join_request(is_for_windows(&host.executable), &pipes[..2])?, &pipes)?;
            let mut answer = Reader::receive(&take_turn(&host.socket))?;
            if answer.expect(Reply::Answer)?.flag()? {
                host.first_free_id = PluginId(answer.number()?.try_into()?);
                return Ok(host);
            }
            thread::sleep(Duration::from_millis(10));
        }
        bail!("it is busy with another prompt or console, or their last submission; leave that first")
    }

    /// The process ids and executables of this user's listening hosts.
    pub fn listening() -> Result<Vec<(u32, PathBuf)>> {
        let with_executable = |pid| (pid, process::executable(pid).unwrap_or_default());
        let mut hosts: Vec<_> = listeners()?.into_iter().map(with_executable).collect();
        hosts.sort();
        hosts.dedup();
        Ok(hosts)
    }
}
