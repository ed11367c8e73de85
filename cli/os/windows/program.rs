//! Runs a program that was built for this machine.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::Command;

/// No process can take another's place here, so this one waits and leaves with the program's status.
pub fn hand_over(program: &Path, _name: &OsStr, arguments: &[OsString]) -> io::Error {
    // The console sends Ctrl-C to both, and the program decides what it means.
    let _ = super::signals::watch(|| (), || None);
    match Command::new(program).args(arguments).status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

pub fn processor() -> String {
    std::env::var("PROCESSOR_IDENTIFIER").unwrap_or_default()
}
