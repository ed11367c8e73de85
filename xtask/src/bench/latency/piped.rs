//! Works livecpp through pipes, one line at a time: as plain text, or with `--json`.

use super::super::contender::Contender;
use super::super::lines::find_answer;
use super::super::terminal::Answer;
use anyhow::{Context, Result};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// Long enough for a first start, which builds a host and precompiles headers.
const TIMEOUT: Duration = Duration::from_secs(120);

pub struct Piped {
    child: Child,
    is_json: bool,
    answers: Receiver<(u32, Instant)>,
    _scratch: TempDir,
}

impl Piped {
    pub fn open(contender: &Contender, is_json: bool) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        let command = contender.command_in(scratch.path());
        let mut child = Command::new(&contender.program)
            .args(&command.get_argv()[1..])
            .args(is_json.then_some("--json"))
            .envs(command.iter_extra_env_as_str())
            .current_dir(command.get_cwd().context("a contender has a folder")?)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let lines = BufReader::new(child.stdout.take().expect("stdout is piped")).lines();
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || {
            let mut values = lines.map_while(Result::ok).filter_map(|line| find_answer(&line));
            values.try_for_each(|value| sender.send((value, Instant::now())))
        });
        Ok(Self { child, is_json, answers, _scratch: scratch })
    }

    pub fn send(&mut self, code: &str) -> Result<()> {
        let line =
            if self.is_json { serde_json::json!({ "code": code }).to_string() } else { code.to_owned() };
        let stdin = self.child.stdin.as_mut().expect("stdin is piped");
        stdin.write_all(format!("{line}\n").as_bytes()).context("livecpp has exited")
    }

    pub fn ask(&mut self, code: &str) -> Result<Option<Answer>> {
        let sent = Instant::now();
        self.send(code)?;
        Ok(self.answers.recv_timeout(TIMEOUT).ok().map(|(value, came)| Answer { value, delay: came - sent }))
    }
}

impl Drop for Piped {
    /// The end of input ends the session. Killing is for a livecpp that hangs.
    fn drop(&mut self) {
        self.child.stdin = None;
        while self.answers.recv_timeout(TIMEOUT).is_ok() {}
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
