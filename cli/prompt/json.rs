//! The front end for programs: one JSON object a line in, exactly one a line out.

use super::pipe::{self, streams};
use super::reply::{Failure, Sink};
use super::{Evaluator, Options};
use crate::host::Stream;
use crate::os::stdio;
use crate::session::syntax::SIZE_LIMIT;
use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use std::io::{BufRead, ErrorKind, Read};
use std::sync::atomic::{AtomicBool, Ordering};

/// A submission at the size limit fits, even with every byte escaped.
const LONGEST_LINE: usize = SIZE_LIMIT * 6 + 1024;

#[derive(Deserialize)]
struct Request {
    code: Option<String>,
    complete: Option<String>,
    #[serde(default)]
    details: bool,
}

#[derive(Default)]
struct Captured {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Sink for Captured {
    fn output(&mut self, stream: Stream, bytes: &[u8]) {
        match stream {
            Stream::Stdout => self.stdout.extend(bytes),
            Stream::Stderr => self.stderr.extend(bytes),
        }
    }

    fn notice(&mut self, text: &str) {
        self.stderr.extend(format!("{}\n", plain(text)).bytes());
    }
}

/// Output that belongs to no request goes to stderr.
pub(super) struct Unrequested;

impl Sink for Unrequested {
    fn output(&mut self, _: Stream, bytes: &[u8]) {
        streams::write(Stream::Stderr, bytes);
    }

    fn notice(&mut self, text: &str) {
        self.line(&plain(text));
    }
}

pub fn run(options: Options) -> Result<()> {
    let log = std::sync::Arc::new(|stream, bytes: &[u8]| Unrequested.output(stream, bytes));
    let mut evaluator =
        Evaluator::start(&Options { log, merge_streams: false, ..options }, &mut Unrequested)?;
    // Nothing is written while a submission runs, so no write would show that the reader has gone.
    let owes_reply = AtomicBool::new(false);
    let look = || {
        if stdio::stdout_has_no_reader() && owes_reply.load(Ordering::SeqCst) {
            streams::note(Stream::Stdout, Err(ErrorKind::BrokenPipe.into()));
        }
    };
    let served = streams::while_writable(look, || serve(&mut evaluator, &owes_reply));
    served.and(evaluator.leave(&mut Unrequested)).and(streams::check())
}

fn serve(evaluator: &mut Evaluator, owes_reply: &AtomicBool) -> Result<()> {
    let mut stdin = pipe::stdin()?;
    while !evaluator.has_quit() {
        let mut line = Vec::new();
        if stdin.by_ref().take(LONGEST_LINE as u64).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        let request = if line.len() == LONGEST_LINE && !line.ends_with(b"\n") {
            stdin.skip_until(b'\n')?;
            Err(format!("the line is longer than {} MiB", LONGEST_LINE >> 20))
        } else if line.trim_ascii().is_empty() {
            continue;
        } else if str::from_utf8(&line).is_err() {
            Err("the line is not UTF-8".to_owned())
        } else {
            serde_json::from_slice(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line))
                .map_err(|error| error.to_string())
        };
        let upcoming = pipe::whole_lines(stdin.buffer());
        let upcoming = upcoming.map_while(|line| serde_json::from_slice::<Request>(line).ok()?.code);
        owes_reply.store(true, Ordering::SeqCst);
        let response = respond(evaluator, request, upcoming);
        owes_reply.store(false, Ordering::SeqCst);
        streams::write(Stream::Stdout, format!("{response}\n").as_bytes());
        streams::check()?;
        if !pipe::has_ended(&mut stdin) {
            evaluator.get_ready();
        }
    }
    Ok(())
}

fn respond(
    evaluator: &mut Evaluator,
    request: Result<Request, String>,
    upcoming: impl Iterator<Item = String>,
) -> Value {
    const USAGE: &str = r#"send {"code": "…"} or {"complete": "…"}"#;
    let mut captured = Captured::default();
    let reply = match request {
        Ok(Request { code: Some(code), complete: None, .. }) => {
            evaluator.evaluate_before(&code, upcoming, &mut captured)
        }
        Ok(Request { code: None, complete: Some(text), details }) => {
            return completions(evaluator, &text, details);
        }
        Ok(_) => Err(Failure::request(USAGE)),
        Err(cause) => Err(Failure::request(format_args!("{cause}; {USAGE}"))),
    };
    let (stdout, stderr) =
        (String::from_utf8_lossy(&captured.stdout), String::from_utf8_lossy(&captured.stderr));
    let mut response = json!({"ok": reply.is_ok(), "stdout": stdout, "stderr": stderr});
    match reply {
        Ok(None) => {}
        Ok(Some(value)) => {
            (response["type"], response["value"]) = (value.type_name.into(), value.text.into())
        }
        Err(failure) => {
            response["error"] = json!({"kind": failure.kind, "message": failure.message()});
            if let Some(at) = failure.at {
                (response["error"]["line"], response["error"]["column"]) = (at.line.into(), at.column.into());
            }
        }
    }
    response
}

fn completions(evaluator: &mut Evaluator, text: &str, with_details: bool) -> Value {
    let found = evaluator.query(text).answer();
    let texts: Vec<_> = found.candidates.iter().map(|candidate| &candidate.text).collect();
    match with_details {
        true => {
            json!({"ok": true, "completions": texts, "start": found.start, "details": found.candidates, "calls": found.calls})
        }
        false => json!({"ok": true, "completions": texts}),
    }
}

fn plain(styled: &str) -> String {
    anstream::adapter::strip_str(styled).to_string()
}
