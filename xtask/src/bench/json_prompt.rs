//! Drives `livecpp repl --json`, with a cache of its own.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;
use tempfile::TempDir;

/// Long enough for a first start, which builds a host and precompiles headers.
const REPLY_TIMEOUT: Duration = Duration::from_secs(120);

pub struct JsonPrompt {
    child: Child,
    replies: Receiver<io::Result<String>>,
    _scratch: TempDir,
}

impl JsonPrompt {
    pub fn start(livecpp: &Path, args: &[&OsStr]) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        let mut child = Command::new(livecpp)
            .args(["repl", "--json"])
            .args(args)
            .current_dir(&scratch)
            .env("LIVECPP_CACHE_DIR", scratch.path().join("cache"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start {}", livecpp.display()))?;
        let stdout = BufReader::new(child.stdout.take().expect("stdout is piped"));
        let (sender, replies) = mpsc::channel();
        thread::spawn(move || stdout.lines().try_for_each(|line| sender.send(line)));
        Ok(Self { child, replies, _scratch: scratch })
    }

    pub fn pid(&self) -> i32 {
        self.child.id().cast_signed()
    }

    /// Returns the reply, whether the submission succeeded or not.
    pub fn submit(&mut self, code: &str) -> Result<Value> {
        let stdin = self.child.stdin.as_mut().expect("stdin is piped");
        writeln!(stdin, "{}", json!({ "code": code })).context("livecpp has exited")?;
        let reply =
            self.replies.recv_timeout(REPLY_TIMEOUT).with_context(|| format!("no reply to `{code}`"))??;
        serde_json::from_str(&reply).with_context(|| format!("the reply to `{code}` is not JSON: {reply}"))
    }

    /// Returns the reply to a submission that must succeed.
    pub fn run(&mut self, code: &str) -> Result<Value> {
        let reply = self.submit(code)?;
        ensure!(reply["ok"] == true, "`{code}` failed: {reply}");
        Ok(reply)
    }
}

impl Drop for JsonPrompt {
    /// The end of input ends the session. Killing is for a livecpp that hangs.
    fn drop(&mut self) {
        self.child.stdin = None;
        while self.replies.recv_timeout(REPLY_TIMEOUT).is_ok() {}
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
