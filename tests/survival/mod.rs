//! The host survives what is done to it at the prompt, and to the prompt.
#![cfg(target_os = "linux")]

mod attach;
mod exposed;
mod faults;
mod interrupts;
mod leftovers;
mod life;
mod mappings;

use crate::support::{COMPILERS, Prompt, build_project, eventually, livecpp};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

/// The compiler flags of each build of `tests/fixtures/survivor`.
const THREADED: &str = "-g";
const POLLING: &str = "-DPOLLS -O2 -fno-exceptions -fno-rtti -std=c++11";
const SANITIZED: &str = "-fsanitize=address";

fn survivor(compiler: &str, flags: &str) -> PathBuf {
    build_project("tests/fixtures/survivor", compiler, &[&format!("-DCMAKE_CXX_FLAGS={flags}")])
        .join("survivor")
}

fn repl(compiler: &str, flags: &str) -> Command {
    let mut command = livecpp(&["repl", "--json"]);
    command.arg(survivor(compiler, flags));
    command
}

/// Runs `check` in a new host for each compiler, and expects a clean end.
fn each_compiler(flags: &str, check: impl Fn(&mut Prompt)) {
    for compiler in COMPILERS {
        let mut prompt = Prompt::of(&mut repl(compiler, flags));
        check(&mut prompt);
        assert_eq!(prompt.leave(), Some(0));
    }
}

fn signal(process: u32, signal: Signal) {
    kill(Pid::from_raw(process as i32), signal).unwrap();
}

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no `{wanted}` in:\n{text}");
}

/// The main thread still gets its lock and makes frames.
#[track_caller]
fn assert_host_runs(prompt: &mut Prompt) {
    let before = prompt.value("frames.load()");
    eventually(|| prompt.value("frames.load()") != before);
}

/// Sends `code`, and returns once it is running.
fn start_running(prompt: &mut Prompt, code: &str) {
    let mark = PathBuf::from(crate::support::SCRATCH).join(format!("running-{}", prompt.child.id()));
    prompt.send(&format!("std::fclose(std::fopen({mark:?}, \"w\")); {code}"));
    eventually(|| std::fs::remove_file(&mark).is_ok());
}
