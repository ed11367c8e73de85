//! `.edit`: hands code to the user's editor, and runs what is saved.

use super::reply::{Failure, Reply, Sink};
use super::{Evaluator, files};
use anyhow::{Context, Result, ensure};
use std::path::Path;

pub fn edit(evaluator: &mut Evaluator, argument: &str, sink: &mut dyn Sink) -> Reply {
    let definition = {
        let session = &evaluator.engine.read().session;
        let origin = session.places_of(argument).pop().map(|(origin, _)| origin);
        session.submissions().iter().rfind(|it| Some(&it.origin) == origin.as_ref()).cloned()
    };
    let text = match &definition {
        None if argument.is_empty() => evaluator.last_code.clone(),
        Some(submission) if submission.file().is_none() => submission.text.to_string(),
        _ => return edit_file(evaluator, definition.as_ref().map_or(argument, |it| &it.origin), sink),
    };
    let edited = evaluator.edited(&text)?;
    if edited.trim_end() == text.trim_end() {
        sink.notice("the text is unchanged, so nothing ran");
        return Ok(None);
    }
    evaluator.last_code.clone_from(&edited);
    evaluator.in_script(|evaluator| evaluator.evaluate_all(&edited, sink))
}

fn edit_file(evaluator: &mut Evaluator, name: &str, sink: &mut dyn Sink) -> Reply {
    let path = files::path_in(name);
    if path.extension().is_none() && !path.is_file() {
        return Err(Failure::request(format_args!("`{name}` is neither a file nor a name of the session")));
    }
    let before = std::fs::read(&path).ok();
    evaluator.open_editor(&path)?;
    if std::fs::read(&path).ok() == before {
        sink.notice("the file is unchanged, so nothing ran; .L loads it");
        return Ok(None);
    }
    files::load(evaluator, name, sink)
}

impl Evaluator {
    /// What the user's editor makes of the text.
    pub(super) fn edited(&self, text: &str) -> Result<String> {
        let path = self.workspace.path().join("submission.cpp");
        fs_err::write(&path, format!("{}\n", text.trim_end()))?;
        self.open_editor(&path)?;
        Ok(files::read(&path)?.trim_end().to_owned())
    }

    fn open_editor(&self, path: &Path) -> Result<()> {
        let has_terminal = self.connection.again.terminal;
        let chosen = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok());
        let usual = ["editor", "nano", "vi", "notepad"].map(String::from).into_iter();
        let editor = (chosen.filter(|name| !name.trim().is_empty()))
            .chain(usual.filter(|name| has_terminal && which::which(name).is_ok()))
            .next()
            .context("there is no editor to open; set EDITOR to yours")?;
        let words =
            which::which(&editor).map_or_else(|_| shell_words::split(&editor), |_| Ok(vec![editor.clone()]));
        let words = words.ok().filter(|words| !words.is_empty());
        let words = words.with_context(|| format!("cannot read `{editor}` as a command; check EDITOR"))?;
        let path = std::path::absolute(path)?;
        let command = duct::cmd(&words[0], words[1..].iter().map(Path::new).chain([&*path])).unchecked();
        // Stdin and stdout may be a protocol's.
        let command = if has_terminal { command } else { command.stdin_null().stdout_to_stderr() };
        let ended = command.run().with_context(|| format!("cannot start `{editor}`; check EDITOR"))?;
        ensure!(ended.status.success(), "`{editor}` ended with {}, so nothing ran", ended.status);
        self.interrupts.begin();
        Ok(())
    }
}
