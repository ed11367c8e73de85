//! What evaluating a submission yields. Broken user code is a value here; only a broken tool is an `Err`.

use super::pipe::streams;
use crate::host::Stream;
use crate::session::syntax::token::Position;
use serde::Serialize;
use std::io::Write;

pub type Reply = Result<Option<Value>, Failure>;

#[derive(Debug, Clone)]
pub struct Value {
    pub type_name: String,
    pub text: String,
}

#[derive(Debug, Clone)]
pub struct Failure {
    pub kind: FailureKind,
    /// For a person, with ANSI styles. Starts with "error: ".
    pub report: String,
    /// In the submission's own text.
    pub at: Option<Position>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    Compile,
    Link,
    Exception,
    Signal,
    Interrupted,
    HostExited,
    Request,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl std::fmt::Display) -> Self {
        let style = anstyle::AnsiColor::BrightRed.on_default().bold();
        Self { kind, report: format!("{style}error{style:#}: {message}"), at: None }
    }

    pub fn request(message: impl std::fmt::Display) -> Self {
        Self::new(FailureKind::Request, message)
    }

    /// `how` follows the words "the host".
    pub fn host_exited(how: &str) -> Self {
        Self::new(FailureKind::HostExited, format_args!("the host {how}; .restart starts it again"))
    }

    pub fn not_started() -> Self {
        Self::new(FailureKind::Interrupted, "interrupted; nothing ran")
    }

    /// With no styles and no "error: ".
    pub fn message(&self) -> String {
        let report = anstream::adapter::strip_str(&self.report).to_string();
        report.strip_prefix("error: ").unwrap_or(&report).to_owned()
    }

    pub fn into_error(self) -> anyhow::Error {
        anyhow::Error::msg(self.message())
    }
}

/// A tool that fails in the middle of a session must not end it.
impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        match error.is::<crate::build::Cancelled>() {
            true => Self::not_started(),
            false => Self::request(format_args!("{error:#}")),
        }
    }
}

/// Where a submission's output goes while it runs.
pub trait Sink {
    fn output(&mut self, stream: Stream, bytes: &[u8]);

    /// Words of ours for the user, with ANSI styles: a warning, or why nothing is happening.
    fn notice(&mut self, text: &str);

    /// A result of a dot command.
    fn line(&mut self, text: &str) {
        self.output(Stream::Stdout, format!("{text}\n").as_bytes());
    }

    /// A result with ANSI styles, for those who can show them.
    fn styled(&mut self, text: &str) {
        self.line(&anstream::adapter::strip_str(text).to_string());
    }

    fn value(&mut self, value: &Value) {
        self.line(&format!("({}) {}", value.type_name, value.text));
    }
}

/// The process's own stdout and stderr.
#[derive(Default)]
pub struct StandardStreams {
    mid_line: bool,
}

impl StandardStreams {
    /// Prints a reply, and returns whether it was a success.
    pub fn reply(&mut self, reply: &Reply) -> bool {
        match reply {
            Ok(Some(value)) => self.value(value),
            Ok(None) => {}
            Err(failure) => self.notice(&failure.report),
        }
        reply.is_ok()
    }

    /// Ends the line that a submission left open.
    pub fn end_line(&mut self) {
        if self.mid_line {
            self.output(Stream::Stdout, b"\n");
        }
    }
}

impl Sink for StandardStreams {
    fn output(&mut self, stream: Stream, bytes: &[u8]) {
        if let (Stream::Stdout, Some(&last)) = (stream, bytes.last()) {
            self.mid_line = last != b'\n';
        }
        streams::write(stream, bytes);
    }

    fn notice(&mut self, text: &str) {
        if std::io::IsTerminal::is_terminal(&std::io::stdout()) {
            self.end_line();
            // The terminal may have echoed a Ctrl-C here.
            self.output(Stream::Stdout, b"\r");
            self.mid_line = false;
        }
        streams::note(Stream::Stderr, writeln!(anstream::stderr(), "{text}"));
    }

    fn styled(&mut self, text: &str) {
        self.end_line();
        streams::note(Stream::Stdout, writeln!(anstream::stdout(), "{text}"));
    }

    fn value(&mut self, value: &Value) {
        self.end_line();
        self.line(&format!("({}) {}", value.type_name, value.text));
    }
}
