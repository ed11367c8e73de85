//! Starts a host as a child process, and ends it.

use std::io::PipeWriter;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};

use super::output::{Log, Logger, Pipes};
use super::wire::{Request, Writer};
use super::{Host, Launch};
use crate::binary::image::is_for_windows;
use crate::os::launch::{self, Launched};
use crate::os::pipe::{self, End};

/// The runtime says hello before the host's static initialisers, so this covers only loading.
const HELLO_PATIENCE: Duration = Duration::from_secs(10);
/// Wine takes this long on a busy machine to set itself up for a new user.
const EMULATOR_PATIENCE: Duration = Duration::from_secs(120);
const SOCKET_VARIABLE: &str = "LIVECPP_SOCKET";
const EXIT_PATIENCE: Duration = Duration::from_secs(2);
const REMEDY: &str = "build it with livecpp_enable() and -DLIVECPP=ON";

impl Host {
    /// `log` gets the host's own output, on a background thread.
    pub fn launch(launch: &Launch, merge_streams: bool, log: Log) -> Result<Host> {
        let program = launch.program.display();
        let (output, output_ends) = Pipes::new(merge_streams)?;
        let (log_pipes, [stdout, stderr]) = Pipes::new(merge_streams)?;

        let mut command = command(launch);
        command.stdout(stdout).stderr(stderr);
        let write_ends = output_ends.each_ref().map(pipe::end_of);
        let is_for_windows = is_for_windows(&launch.program);
        let join = join_request(is_for_windows, &write_ends)?;
        let started = if is_for_windows {
            Launched::start_for_windows(command, SOCKET_VARIABLE, &join, &write_ends)
        } else {
            let pipes: Vec<_> =
                write_ends.into_iter().chain(output.read_ends()).chain(log_pipes.read_ends()).collect();
            Launched::start(command, SOCKET_VARIABLE, &join, &pipes)
        };
        let (launched, call) = started.with_context(|| format!("cannot start {program}"))?;
        let mut process =
            Process { launched, logger: Some(Logger::start(log_pipes, log)?), _output_ends: output_ends };

        let Some(socket) =
            call.answered(if launch.emulator.is_empty() { HELLO_PATIENCE } else { EMULATOR_PATIENCE })?
        else {
            process.end(false)?;
            bail!("{program} does not answer, so it seems to lack the livecpp runtime; {REMEDY}");
        };
        match Host::greeted(socket, output) {
            Ok(mut host) => {
                if is_for_windows {
                    // Under Wine the host knows itself by a number and a path of Wine's.
                    (host.pid, host.executable) = (process.launched.child.id(), launch.program.clone());
                }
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

/// Pipes cannot travel with a message to a Windows host, so there it names them.
pub(super) fn join_request(is_for_windows: bool, write_ends: &[End]) -> Result<Vec<u8>> {
    let names = if is_for_windows { pipe::names_for_windows(write_ends) } else { Vec::new() };
    names.into_iter().fold(&mut Writer::new(Request::Join), Writer::number).framed()
}

fn command(launch: &Launch) -> Command {
    let mut command = Command::new(launch.emulator.first().map_or(&*launch.program, Path::new));
    if let [_, options @ ..] = &launch.emulator[..] {
        command.args(options).arg(&launch.program);
    }
    // Its scripts and modules are then built by this livecpp, on PATH or not.
    command.envs(std::env::current_exe().map(|program| ("LIVECPP_PROGRAM", program)));
    command.envs(launch.env.clone());
    if let Some(folder) = &launch.cwd {
        command.current_dir(folder);
    }
    command.args(&launch.args).stdin(Stdio::null());
    for (name, wanted) in [("LIVECPP_PAUSED", launch.paused), ("LIVECPP_TERMINAL", launch.terminal)] {
        if wanted {
            command.env(name, "1");
        } else {
            command.env_remove(name);
        }
    }
    command
}

pub struct Process {
    launched: Launched,
    logger: Option<Logger>,
    /// A host on Windows copies them out of this process when it is ready.
    _output_ends: [PipeWriter; 2],
}

impl Process {
    /// Says how a host whose connection has closed ended, after delivering its last output.
    pub fn ending(&mut self) -> String {
        let Some(status) = self.wait_briefly() else { return "closed the connection".to_owned() };
        self.logger = None;
        launch::ending(status)
    }

    /// Ends the host and its children. One that was `asked` to quit gets a moment to do so.
    pub fn end(mut self, asked: bool) -> Result<()> {
        // The id of a group that ended earlier may be another's by now.
        if self.logger.is_some() {
            let quit = asked && self.wait_briefly().is_some();
            self.launched.end_all(!quit);
        }
        self.launched.child.kill()?;
        self.launched.child.wait()?;
        Ok(())
    }

    fn wait_briefly(&mut self) -> Option<ExitStatus> {
        let deadline = Instant::now() + EXIT_PATIENCE;
        loop {
            match self.launched.child.try_wait() {
                Ok(None) if Instant::now() < deadline => thread::sleep(Duration::from_micros(250)),
                status => return status.ok().flatten(),
            }
        }
    }
}
