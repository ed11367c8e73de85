//! A conversation with `livecpp repl --json`.

use serde::Deserialize;
use serde_json::json;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(180);

pub struct Prompt {
    pub child: Child,
    stdin: Option<ChildStdin>,
    lines: Receiver<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reply {
    pub ok: bool,
    pub stdout: String,
    pub stderr: String,
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    pub value: Option<String>,
    pub error: Error,
    pub completions: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Error {
    pub kind: String,
    pub message: String,
    pub line: Option<u32>,
    pub column: Option<u32>,
}

impl Prompt {
    /// `arguments` follow `repl --json`.
    pub fn start(arguments: &[&str]) -> Self {
        Self::of(super::livecpp(&["repl", "--json"]).args(arguments))
    }

    pub fn of(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (stdout, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { stdin: child.stdin.take(), child, lines }
    }

    pub fn send_line(&mut self, line: &str) {
        self.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// Does not wait for the reply.
    pub fn send(&mut self, code: &str) {
        self.send_line(&json!({"code": code}).to_string());
    }

    pub fn reply_within(&mut self, patience: Duration) -> Option<Reply> {
        self.lines.recv_timeout(patience).ok().map(|line| serde_json::from_str(&line).expect(&line))
    }

    #[track_caller]
    pub fn reply(&mut self) -> Reply {
        self.reply_within(PATIENCE).expect("the prompt ended or hangs")
    }

    #[track_caller]
    pub fn submit(&mut self, code: &str) -> Reply {
        self.send(code);
        self.reply()
    }

    #[track_caller]
    pub fn ok(&mut self, code: &str) -> Reply {
        let reply = self.submit(code);
        assert!(reply.ok, "{code}\n{}", reply.error.message);
        reply
    }

    #[track_caller]
    pub fn value(&mut self, code: &str) -> String {
        self.ok(code).value.expect("the submission has no value")
    }

    #[track_caller]
    pub fn fails(&mut self, code: &str, kind: &str) -> Reply {
        let reply = self.submit(code);
        assert_eq!((reply.ok, reply.error.kind.as_str()), (false, kind), "{code}\n{}", reply.error.message);
        reply
    }

    /// Ends the input, and returns the exit status.
    pub fn leave(&mut self) -> Option<i32> {
        self.stdin = None;
        self.child.wait().unwrap().code()
    }
}

impl Drop for Prompt {
    fn drop(&mut self) {
        if std::thread::panicking() {
            // A hang-up also ends the host.
            #[cfg(unix)]
            let _ = nix::sys::signal::kill(
                nix::unistd::Pid::from_raw(self.child.id() as i32),
                nix::sys::signal::SIGHUP,
            );
            #[cfg(windows)]
            let _ = self.child.kill();
        }
        self.leave();
    }
}
