//! The front end for people: an editor for the submission, and a build under way before Enter.
//!
//! The editor is our own, over crossterm, since hints, completions and the host's log all arrive from other
//! threads. rustyline cannot redraw for those, and reedline can only by polling.

mod assist;
mod buffer;
mod editor;
mod history;
mod host_log;
mod input;
mod keys;
mod menu;
mod recall;
mod screen;
mod view;

use super::reply::{FailureKind, Sink, StandardStreams};
use super::{Evaluator, Options, lines};
use anyhow::Result;
use editor::Editor;
use history::History;
use host_log::HostLog;
use screen::Screen;
use std::io::Write;

const PROMPT: &str = "c++> ";
/// Gives the whole screen back to scrolling, in case a host that drew on part of it could not.
pub(super) const RESET_SCROLL_REGION: &str = "\x1b7\x1b[r\x1b8";

pub fn run(options: Options) -> Result<()> {
    let screen = Screen::default();
    let (log, _log_thread) = HostLog::start(screen.clone());
    let mut streams = StandardStreams::default();
    let mut evaluator = Evaluator::start(&Options { log, terminal: true, ..options }, &mut streams)?;
    streams.notice(&evaluator.banner());
    let can_edit = std::env::var("TERM").map_or(true, |term| !["dumb", "emacs", "cons25"].contains(&&*term));
    let editor = can_edit.then(|| Editor::new(screen, History::open(&evaluator), &evaluator));
    let conversed = converse(editor, &mut evaluator, &mut streams);
    let is_launched = evaluator.connection.is_launched;
    let left = evaluator.leave(&mut streams);
    streams.end_line();
    if is_launched && can_edit {
        anstream::eprint!("{RESET_SCROLL_REGION}");
    }
    conversed.and(left)
}

fn converse(
    mut editor: Option<Editor>,
    evaluator: &mut Evaluator,
    streams: &mut StandardStreams,
) -> Result<()> {
    let mut knows_of_exit = false;
    while !evaluator.has_quit() {
        let text = match &mut editor {
            Some(editor) => editor.read(evaluator, &mut knows_of_exit)?,
            None => read_plainly()?,
        };
        let Some(text) = text else { break };
        for submission in lines::in_paste(&text) {
            let reply = evaluator.evaluate(&submission, streams);
            streams.reply(&reply);
            let kind = reply.err().map(|failure| failure.kind);
            knows_of_exit |= kind == Some(FailureKind::HostExited);
            if evaluator.has_quit() || kind == Some(FailureKind::Interrupted) {
                break;
            }
        }
        let alive = evaluator.connection.ensure_alive();
        match &alive {
            Err(failure) if !knows_of_exit => streams.notice(&failure.report),
            _ => {}
        }
        knows_of_exit = alive.is_err();
        streams.end_line();
        evaluator.get_ready();
        if let Some(editor) = &mut editor {
            editor.history.add(&text);
            if text.trim_start().starts_with(".edit") {
                editor.history.add(&evaluator.last_code);
            }
        }
    }
    Ok(())
}

/// For a terminal that cannot move its cursor.
fn read_plainly() -> Result<Option<String>> {
    print!("{PROMPT}");
    std::io::stdout().flush()?;
    let mut text = String::new();
    while std::io::stdin().read_line(&mut text)? > 0 {
        if lines::ends_here(text.strip_suffix('\n').unwrap_or(&text)) {
            return Ok(Some(text));
        }
    }
    Ok(None)
}
