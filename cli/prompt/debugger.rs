//! Lets a debugger that is attached to the host show the text that was typed.
//!
//! Debug information names a submission `input-N`, relative to the folder that it was compiled in. A plugin is
//! cached and shared between prompts, so it records a placeholder for that folder, filled in as it is loaded.

use super::Evaluator;
use super::reply::{Reply, Sink};
use super::settings::Settings;
use crate::host::PluginId;
use crate::session::Session;
use crate::toolchain::source_folder_placeholder;
use std::path::Path;

/// `.debug`
pub fn debug(evaluator: &mut Evaluator, _: &str, sink: &mut dyn Sink) -> Reply {
    evaluator.connection.ensure_alive()?;
    evaluator
        .change_settings(Settings { optimisation: Some("0".to_owned()), ..evaluator.settings.clone() })?;
    sink.notice("code typed from now on is built as by .O 0, with its locals; in another terminal, run:");
    sink.line(&format!("gdb -p {}", evaluator.connection.host.pid()));
    Ok(None)
}

/// Writes the text of the submissions whose plugins come after `written`, and moves that on. Without
/// `statements`, only of those that declare something, which later submissions can run into.
pub fn write_texts(session: &Session, statements: bool, written: &mut Option<PluginId>, folder: &Path) {
    let submissions = session.submissions();
    for submission in &submissions[submissions.partition_point(|it| Some(it.plugin) <= *written)..] {
        if submission.file().is_none() && (statements || session.has_declared_since(submission)) {
            let file = folder.join(&*submission.origin);
            // Overwriting a file makes ext4 flush it. A debugger does without the text if it cannot be written.
            let _ = std::fs::remove_file(&file);
            let _ = std::fs::write(file, format!("{}\n", submission.text));
        }
        *written = Some(submission.plugin);
    }
}

/// A path that is longer than the placeholder is left out.
pub fn with_source_folder(mut plugin: Vec<u8>, folder: &Path) -> Vec<u8> {
    let (placeholder, mut path) =
        (source_folder_placeholder(), folder.as_os_str().as_encoded_bytes().to_vec());
    if path.len() <= placeholder.len() {
        path.resize(placeholder.len(), 0);
        for start in Vec::from_iter(memchr::memmem::find_iter(&plugin, &placeholder)) {
            plugin[start..start + path.len()].copy_from_slice(&path);
        }
    }
    plugin
}
