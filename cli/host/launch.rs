//! Starts a host as a child process, and ends it.

use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::output::{Log, Logger, Pipes, is_readable};
use super::wire::{self, Request, Writer};
use super::{Host, Launch};

/// The runtime says hello before the host's static initialisers, so this covers only loading.
const HELLO_PATIENCE: Duration = Duration::from_secs(10);
const EXIT_PATIENCE: Duration = Duration::from_secs(2);
const REMEDY: &str = "build it with livecpp_enable() and -DLIVECPP=ON";

impl Host {
    /// `log` gets the host's own output, on a background thread.
    pub fn launch(launch: &Launch, merge_streams: bool, log: Log) -> Result<Host> {
        let program = launch.program.display();
        let (socket, host_socket) = UnixStream::pair()?;
        let (output, output_ends) = Pipes::new(merge_streams)?;
        let (log_pipes, [stdout, stderr]) = Pipes::new(merge_streams)?;

        // Sent before the host exists, so that there is no moment at which its pipes have only us to read.
        let write_ends = output_ends.iter().map(AsRawFd::as_raw_fd);
        let pipes: Vec<_> = write_ends.chain(output.read_ends()).chain(log_pipes.read_ends()).collect();
        wire::send(&socket, &Writer::new(Request::Join).framed()?, &pipes)?;

        let logger = Some(Logger::start(log_pipes, log)?);
        let child = command(launch, &host_socket).stdout(stdout).stderr(stderr).spawn();
        drop(host_socket);
        let mut process =
            Process { child: child.with_context(|| format!("cannot start {program}"))?, logger };

        if !is_readable(&socket, HELLO_PATIENCE) {
            process.end(false)?;
            bail!("{program} does not answer, so it seems to lack the livecpp runtime; {REMEDY}");
        }
        match Host::greeted(socket, output) {
            Ok(mut host) => {
                host.process = Some(process);
                Ok(host)
            }
            Err(mut error) => {
                if error.is::<std::io::Error>() {
                    error =
                        anyhow!("it {} with no word from the livecpp runtime; {REMEDY}", process.ending());
                }
                process.end(false)?;
                Err(error.context(format!("cannot use {program} as a host")))
            }
        }
    }
}

fn command(launch: &Launch, socket: &UnixStream) -> Command {
    let socket = socket.as_raw_fd();
    let mut command = Command::new(launch.emulator.first().map_or(&*launch.program, Path::new));
    if let [_, options @ ..] = &launch.emulator[..] {
        command.args(options).arg(&launch.program);
    }
    command.envs(launch.env.clone());
    if let Some(folder) = &launch.cwd {
        command.current_dir(folder);
    }
    // In a group of its own, the terminal's Ctrl-C does not reach it.
    command
        .args(&launch.args)
        .stdin(Stdio::null())
        .process_group(0)
        .env("LIVECPP_SOCKET", socket.to_string());
    for (name, wanted) in [("LIVECPP_PAUSED", launch.paused), ("LIVECPP_TERMINAL", launch.terminal)] {
        if wanted {
            command.env(name, "1");
        } else {
            command.env_remove(name);
        }
    }
    // SAFETY: fcntl is async-signal-safe, and the caller keeps the socket open until the spawn is done.
    unsafe {
        command.pre_exec(move || {
            fcntl(BorrowedFd::borrow_raw(socket), FcntlArg::F_SETFD(FdFlag::empty()))?;
            Ok(())
        });
    }
    command
}

pub struct Process {
    child: Child,
    logger: Option<Logger>,
}

impl Process {
    /// Says how a host whose connection has closed ended, after delivering its last output.
    pub fn ending(&mut self) -> String {
        let Some(status) = self.wait_briefly() else { return "closed the connection".to_owned() };
        self.logger = None;
        match (status.code(), status.signal().map(Signal::try_from)) {
            (Some(code), _) => format!("exited with status {code}"),
            (_, Some(Ok(signal))) => format!("was killed by {signal}"),
            _ => format!("ended with {status}"),
        }
    }

    /// Ends the host and its children. One that was `asked` to quit gets a moment to do so.
    pub fn end(mut self, asked: bool) -> Result<()> {
        // The id of a group that ended earlier may be another's by now.
        if self.logger.is_some() {
            let quit = asked && self.wait_briefly().is_some();
            let group = Pid::from_raw(self.child.id() as i32);
            let _ = killpg(group, if quit { Signal::SIGTERM } else { Signal::SIGKILL });
        }
        self.child.kill()?;
        self.child.wait()?;
        Ok(())
    }

    fn wait_briefly(&mut self) -> Option<ExitStatus> {
        let deadline = Instant::now() + EXIT_PATIENCE;
        loop {
            match self.child.try_wait() {
                Ok(None) if Instant::now() < deadline => thread::sleep(Duration::from_micros(250)),
                status => return status.ok().flatten(),
            }
        }
    }
}
