//! The front end for people: line editing, history, and a build under way before Enter.

use super::ahead::Ahead;
use super::host_log::HostLog;
use super::prepare::Shared;
use super::reply::{FailureKind, Sink, StandardStreams};
use super::{Evaluator, Options, completion, lines};
use anyhow::Result;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Editor};
use std::borrow::Cow;
use std::path::PathBuf;

const PROMPT: &str = "c++> ";
const HISTORY_LENGTH: usize = 10_000;
/// Gives the whole screen back to scrolling, in case a host that drew on part of it could not.
const RESET_SCROLL_REGION: &str = "\x1b7\x1b[r\x1b8";

pub fn run(options: Options) -> Result<()> {
    let config =
        Config::builder().max_history_size(HISTORY_LENGTH)?.completion_type(CompletionType::List).build();
    let mut editor = Editor::with_config(config)?;
    let (log, _log_thread) = HostLog::start(editor.create_external_printer().ok());
    let mut streams = StandardStreams::default();
    let mut evaluator = Evaluator::start(&Options { log, terminal: true, ..options }, &mut streams)?;
    streams.notice(&evaluator.banner());
    editor.set_helper(Some(Helper { ahead: evaluator.ahead(), engine: evaluator.engine.clone() }));
    // The editor goes before the log's thread, which may be waiting for it to print.
    let conversed = converse(editor, &mut evaluator, &mut streams);
    let is_launched = evaluator.connection.is_launched;
    let left = evaluator.leave(&mut streams);
    streams.end_line();
    if is_launched {
        anstream::eprint!("{RESET_SCROLL_REGION}");
    }
    conversed.and(left)
}

fn converse(
    mut editor: Editor<Helper, FileHistory>,
    evaluator: &mut Evaluator,
    streams: &mut StandardStreams,
) -> Result<()> {
    // A prompt is of use even where no history can be kept.
    let history = history_file().inspect(|file| drop(editor.load_history(file)));
    let mut knows_of_exit = false;
    while !evaluator.has_quit() {
        let text = match editor.readline(PROMPT) {
            Ok(text) => text,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error.into()),
        };
        for submission in lines::in_paste(&text) {
            let reply = evaluator.evaluate(&submission, streams);
            streams.reply(&reply);
            let kind = reply.err().map(|failure| failure.kind);
            knows_of_exit |= kind == Some(FailureKind::HostExited);
            if evaluator.has_quit() || kind == Some(FailureKind::Interrupted) {
                break;
            }
        }
        match evaluator.connection.ensure_alive() {
            Err(failure) if !knows_of_exit => streams.notice(&failure.report),
            _ => {}
        }
        knows_of_exit = evaluator.connection.host.exited().is_some();
        streams.end_line();
        evaluator.get_ready();
        if let (true, Some(file)) = (editor.add_history_entry(text.trim_end())?, &history) {
            let _ = editor.append_history(file);
        }
    }
    Ok(())
}

/// rustyline makes the file private to the user.
fn history_file() -> Option<PathBuf> {
    let folder = dirs::state_dir().or_else(dirs::data_local_dir)?.join("livecpp");
    fs_err::create_dir_all(&folder).ok().map(|()| folder.join("history"))
}

struct Helper {
    ahead: Ahead,
    engine: Shared,
}

impl rustyline::Helper for Helper {}

impl rustyline::highlight::Highlighter for Helper {
    fn highlight_hint<'h>(&self, hint: &'h str) -> Cow<'h, str> {
        let style = anstyle::Style::new().dimmed();
        format!("{style}{hint}{style:#}").into()
    }
}

/// Shown on an empty line that would end the submission.
struct EndHint;

impl rustyline::hint::Hint for EndHint {
    fn display(&self) -> &str {
        "  (more, or a blank line to end it)"
    }

    fn completion(&self) -> Option<&str> {
        None
    }
}

/// Asked after every edit, which makes it the place to start a build.
impl rustyline::hint::Hinter for Helper {
    type Hint = EndHint;

    fn hint(&self, line: &str, _: usize, _: &Context) -> Option<EndHint> {
        self.ahead.typed(line);
        (line.ends_with('\n') && !lines::ends_here(line.trim_end()) && lines::ends_here(line))
            .then_some(EndHint)
    }
}

impl Validator for Helper {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        Ok(if lines::ends_here(context.input()) {
            ValidationResult::Valid(None)
        } else {
            ValidationResult::Incomplete
        })
    }
}

impl rustyline::completion::Completer for Helper {
    type Candidate = String;

    /// At the start of a line, Tab indents.
    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        let typed = &line[..cursor];
        Ok(match typed.rsplit('\n').next().unwrap_or_default().trim().is_empty() {
            true => (cursor, vec!["    ".to_owned()]),
            false => completion::complete(&self.engine.read().session, typed),
        })
    }
}
