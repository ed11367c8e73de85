//! What was typed before: one private file for each project, and the ways to look through it.

use crate::os::files;
use crate::project::Project;
use crate::prompt::{Evaluator, Target};
use rustyline::history::{FileHistory, History as _};
use std::path::PathBuf;

const LENGTH: usize = 10_000;
/// What prompts outside any project use.
const PLAIN: &str = "history";
/// A copy of that file from when all projects shared it, which comes before each project's own.
const SHARED: &str = "before-projects";

pub struct History {
    entries: FileHistory,
    /// A prompt is of use even where no history can be kept.
    file: Option<PathBuf>,
}

impl History {
    pub fn open(evaluator: &Evaluator) -> Self {
        let mut entries = FileHistory::new();
        let _ = entries.set_max_len(LENGTH);
        let files = files_of(project_of(evaluator)).unwrap_or_default();
        files.iter().for_each(|file| drop(entries.load(file)));
        Self { entries, file: files.last().cloned() }
    }

    /// rustyline makes the file private to the user.
    pub fn add(&mut self, text: &str) {
        if let (Ok(true), Some(file)) = (self.entries.add(text.trim_end()), &self.file) {
            // Creating it is not left to rustyline, which would change the umask of every thread.
            let _ = std::fs::File::options().create(true).append(true).open(file);
            let _ = self.entries.append(file);
        }
    }

    /// The latest first.
    pub fn matching(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
        let mut seen = std::collections::HashSet::new();
        let entries = self.entries.iter().rev().map(String::as_str);
        entries.filter(move |entry| is_wanted(entry) && seen.insert(*entry))
    }

    /// The rest of the latest one-line entry that starts with the text.
    pub fn suggestion(&self, text: &str) -> Option<&str> {
        let is_longer =
            |entry: &str| entry.len() > text.len() && entry.starts_with(text) && !entry.contains('\n');
        self.matching(is_longer).next().filter(|_| !text.is_empty()).map(|entry| &entry[text.len()..])
    }
}

fn project_of(evaluator: &Evaluator) -> Option<PathBuf> {
    let place = match &evaluator.connection.again.target {
        Target::Project(project) => Some(project.source_dir.clone()),
        Target::Empty => Project::settings_folder().ok()?,
        _ => Project::settings_folder().ok()?.or(Some(evaluator.connection.host.executable().to_owned())),
    };
    place.map(|place| place.canonicalize().unwrap_or(place))
}

/// The files to read. New entries go to the last.
fn files_of(project: Option<PathBuf>) -> Option<Vec<PathBuf>> {
    let folder = dirs::state_dir().or_else(dirs::data_local_dir)?.join("livecpp");
    let projects = folder.join("projects");
    if !projects.exists() {
        files::create_private(&projects).ok()?;
        let _ = std::fs::copy(folder.join(PLAIN), projects.join(SHARED));
    }
    let Some(project) = project else { return Some(vec![folder.join(PLAIN)]) };
    let hash = blake3::hash(project.as_os_str().as_encoded_bytes()).to_hex();
    let name: String = project.file_name().unwrap_or_default().to_string_lossy().chars().take(40).collect();
    Some(vec![projects.join(SHARED), projects.join(format!("{name}-{}", &hash[..12]))])
}
