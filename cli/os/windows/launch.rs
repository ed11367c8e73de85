//! Starts a host in a job object, with the name of a private pipe to connect to.

use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle, OwnedHandle};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use windows_sys::Win32::Foundation::{ERROR_NO_DATA, ERROR_PIPE_CONNECTED, STATUS_DLL_NOT_FOUND};

use super::connection::Connection;
use super::is_error;
use super::job::{self, Job};
use super::overlapped::{Pending, wait_for_any};
use super::pipe::{self, End};

pub struct Launched {
    pub child: Child,
    job: Job,
}

impl Launched {
    pub fn start(
        mut command: Command,
        variable: &str,
        message: &[u8],
        _pipes: &[End],
    ) -> io::Result<(Launched, Call)> {
        let (name, job) = (pipe::new_name(), Job::new()?);
        let pipe = pipe::serve(&name)?;
        let child = job.spawn_suspended(command.env(variable, name))?;
        let host = job::resume(&child).and_then(|()| child.as_handle().try_clone_to_owned());
        let host = host.inspect_err(|_| job.kill())?;
        Ok((Launched { child, job }, Call { pipe, host, message: message.to_vec() }))
    }

    pub fn start_for_windows(
        command: Command,
        variable: &str,
        message: &[u8],
        pipes: &[End],
    ) -> io::Result<(Launched, Call)> {
        Self::start(command, variable, message, pipes)
    }

    /// Windows has no gentler way.
    pub fn end_all(&self, _forced: bool) {
        self.job.kill();
        self.job.await_end();
    }
}

pub struct Call {
    pipe: OwnedHandle,
    host: OwnedHandle,
    /// A pipe takes nothing until it has a client.
    message: Vec<u8>,
}

impl Call {
    pub fn answered(self, patience: Duration) -> io::Result<Option<Connection>> {
        match Pending::connect(self.pipe.as_handle()) {
            Ok(client) if !wait_for_any(&[client.event(), self.host.as_raw_handle()], Some(patience))? => {
                return Ok(None);
            }
            // The host has ended without a word.
            Ok(client) if !wait_for_any(&[client.event()], Some(Duration::ZERO))? => {
                return Ok(Some(Connection(None)));
            }
            Err(error) if !is_error(&error, ERROR_PIPE_CONNECTED) && !is_error(&error, ERROR_NO_DATA) => {
                return Err(error);
            }
            _ => {}
        }
        let connection = Connection(Some(self.pipe));
        // If the host is gone, the next read says so.
        let _ = connection.send(&self.message, &[]);
        let has_answered = pipe::wait(&[connection.end()], Some(patience))?[0];
        Ok(has_answered.then_some(connection))
    }
}

/// An unhandled exception leaves its code as the status.
pub fn ending(status: ExitStatus) -> String {
    match status.code().unwrap_or_default() {
        STATUS_DLL_NOT_FOUND => "lacks a DLL, which must be beside it or on PATH, and ended".to_owned(),
        code @ ..-0xffff => format!("was ended by exception {code:#010X}"),
        code => format!("exited with status {code}"),
    }
}
