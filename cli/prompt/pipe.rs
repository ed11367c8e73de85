//! The front end for `-e` and for piped stdin: no banner, no prompt, and on after a failure.

pub mod streams;

use super::lines::{Lines, next_submission};
use super::reply::{Reply, Sink, StandardStreams};
use super::{Evaluator, Options};
use crate::os::stdio;
pub use crate::os::stdio::streams_share_a_file;
use crate::session::syntax::{SIZE_LIMIT, normalise};
use anyhow::{Context, Result};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};

const LOOK_AHEAD: usize = 1 << 20;

/// Returns whether every submission succeeded.
pub fn run_arguments(options: &Options, submissions: &[String]) -> Result<bool> {
    let mut submissions = submissions.iter().cloned();
    run(options, |evaluator, sink| {
        let reply = evaluator.evaluate_before(&submissions.next()?, submissions.clone(), sink);
        Some((reply, submissions.len() == 0))
    })
}

pub fn run_stdin(options: &Options) -> Result<bool> {
    let mut stdin = StdinLines::new()?;
    let succeeded = run(options, |evaluator, sink| {
        let text = next_submission(&mut stdin)?;
        let mut arrived = stdin.arrived().peekable();
        let reply =
            evaluator.evaluate_before(&text, std::iter::from_fn(move || next_submission(&mut arrived)), sink);
        Some((reply, stdin.peeked.is_none() && has_ended(&mut stdin.reader)))
    })?;
    stdin.error.map_or(Ok(succeeded), Err)
}

/// `next` gives the reply to a submission, and whether it is known to be the last.
fn run(
    options: &Options,
    mut next: impl FnMut(&mut Evaluator, &mut dyn Sink) -> Option<(Reply, bool)>,
) -> Result<bool> {
    let mut sink = StandardStreams::default();
    let evaluate_all = || {
        let mut evaluator = Evaluator::start(options, &mut sink)?;
        let mut succeeded = !evaluator.startup.has_failed;
        while !evaluator.has_quit()
            && streams::check().is_ok()
            && let Some((reply, is_last)) = next(&mut evaluator, &mut sink)
            && streams::check().is_ok()
        {
            succeeded &= sink.reply(&reply);
            if !is_last {
                evaluator.get_ready();
            }
        }
        Ok((evaluator, succeeded))
    };
    // The destructors still run, and are not interrupted: they may have files to close.
    let (evaluator, succeeded) = streams::while_writable(|| (), evaluate_all)?;
    evaluator.leave(&mut sink)?;
    streams::check().map(|()| succeeded)
}

/// Reads far ahead, so that what has arrived can be built in a batch.
pub fn stdin() -> std::io::Result<BufReader<File>> {
    Ok(BufReader::with_capacity(LOOK_AHEAD, stdio::stdin()?))
}

/// Never waits.
pub fn has_ended(stdin: &mut BufReader<File>) -> bool {
    stdin.buffer().is_empty()
        && stdio::has_input(stdin.get_ref(), false)
        && stdin.fill_buf().is_ok_and(<[u8]>::is_empty)
}

pub fn whole_lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"))
}

struct StdinLines {
    reader: BufReader<File>,
    peeked: Option<String>,
    error: Option<anyhow::Error>,
}

impl StdinLines {
    fn new() -> Result<Self> {
        Ok(Self { reader: stdin()?, peeked: None, error: None })
    }

    /// The next lines, as far as they can be had without waiting. They stay unread.
    fn arrived(&self) -> impl Iterator<Item = String> {
        let lines = whole_lines(self.reader.buffer()).map_while(|line| str::from_utf8(line).ok());
        self.peeked.iter().cloned().chain(lines.map(without_ending))
    }

    fn has_input(&self, wait: bool) -> bool {
        !self.reader.buffer().is_empty() || stdio::has_input(self.reader.get_ref(), wait)
    }

    fn read(&mut self) -> Result<Option<String>> {
        // Ctrl-C with nothing to interrupt ends the input.
        if !self.has_input(true) {
            return Ok(None);
        }
        let mut line = String::new();
        let length = self
            .reader
            .by_ref()
            .take(SIZE_LIMIT as u64 + 2)
            .read_line(&mut line)
            .context("cannot read stdin as UTF-8 text")?;
        if length > SIZE_LIMIT && !line.ends_with('\n') {
            self.reader.skip_until(b'\n')?;
        }
        Ok((length > 0).then(|| without_ending(&line)))
    }
}

impl Lines for StdinLines {
    fn next(&mut self) -> Option<String> {
        self.peek(true);
        self.peeked.take()
    }

    fn peek(&mut self, wait: bool) -> Option<&str> {
        if self.peeked.is_none() && self.error.is_none() && (wait || self.has_input(false)) {
            self.peeked = self.read().map_err(|error| self.error = Some(error)).ok().flatten();
        }
        self.peeked.as_deref()
    }
}

fn without_ending(line: &str) -> String {
    normalise(line).trim_end_matches('\n').to_owned()
}
