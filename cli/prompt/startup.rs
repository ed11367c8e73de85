//! Texts of several submissions: the start-up file, a notebook's cell, and what `.edit` saves.

use super::reply::{Failure, Reply, Sink};
use super::{Evaluator, commands, files, lines};
use std::path::Path;

impl Evaluator {
    /// Reads the text as a paste, and stops at the first failure. Only the last value is left to the caller.
    pub(super) fn evaluate_all(&mut self, text: &str, sink: &mut dyn Sink) -> Reply {
        let mut value = None;
        for submission in lines::in_paste(&crate::session::syntax::normalise(text)) {
            if !self.has_quit {
                value.iter().for_each(|value| sink.value(value));
                value = self.evaluate(&submission, sink)?;
            }
        }
        Ok(value)
    }

    /// A failure is reported, and leaves the prompt open so that it can be looked into.
    pub(super) fn run_startup_file(&mut self, sink: &mut dyn Sink) {
        let run = &self.connection.again.run;
        let Some(path) = run.startup.clone().filter(|_| !run.no_startup) else { return };
        let last_code = std::mem::take(&mut self.last_code);
        let reply = self.run_file(&path, sink);
        self.last_code = last_code;
        self.startup = Startup {
            has_failed: reply.is_err(),
            last_plugin: self.engine.read().session.submissions().last().map(|it| it.plugin),
        };
        match reply {
            Ok(value) => value.iter().for_each(|value| sink.value(value)),
            Err(Failure { report, .. }) => sink.notice(&format!(
                "{report}\nnote: in {}, the `startup` of livecpp.toml; --no-startup skips it",
                path.display()
            )),
        }
    }

    /// Plain C++ is loaded as a file, so that its errors have the file's lines and its includes are found.
    fn run_file(&mut self, path: &Path, sink: &mut dyn Sink) -> Reply {
        let text = files::with_includes_beside(&files::read(path)?, &files::existing(path)?);
        let is_script = text.contains(crate::session::SUBMISSION_MARKER);
        let submissions = lines::in_paste(&text);
        match is_script || submissions.len() == 1 && !commands::is_command(&submissions[0]) {
            true => files::load_source(self, path, sink),
            false => self.evaluate_all(&text, sink),
        }
    }
}

#[derive(Default)]
pub struct Startup {
    pub has_failed: bool,
    /// The submissions up to this one are the file's, which `.replay` must not repeat.
    pub last_plugin: Option<crate::host::PluginId>,
}
