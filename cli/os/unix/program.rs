//! Runs a program that was built for this machine.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

/// The program takes this process's place, with its streams, signals and exit status. It sees `name` as its
/// own. Returns only if it cannot start.
pub fn hand_over(program: &Path, name: &OsStr, arguments: &[OsString]) -> io::Error {
    Command::new(program).arg0(name).args(arguments).exec()
}

/// Differs between processors for which `-march=native` does.
pub fn processor() -> String {
    let Ok(file) = File::open("/proc/cpuinfo") else {
        let output = Command::new("sysctl").args(["-n", "machdep.cpu.brand_string"]).output();
        return output.map(|it| String::from_utf8_lossy(&it.stdout).into_owned()).unwrap_or_default();
    };
    let first = BufReader::new(file).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    first
        .filter(|line| ["model", "flags", "Features", "CPU "].iter().any(|it| line.starts_with(it)))
        .collect()
}
