//! The candidates that need no parser: commands, files, the session's names and the host's exports.

use super::Candidate;
use crate::binary::readable;
use crate::exports::Api;
use crate::prompt::commands::Command;
use crate::prompt::files::path_in;
use crate::prompt::standard_headers;
use crate::session::syntax::token::is_word_character;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The readable names that a host exports.
#[derive(Default)]
pub struct Exports(Mutex<(Api, Arc<[String]>)>);

impl Exports {
    pub fn read(&self, api: &Api) {
        if self.state().0 != *api {
            let names = api.matching("*").unwrap_or_default();
            *self.state() = (api.clone(), names.into());
        }
    }

    /// Empty until they have been read.
    pub fn of(&self, api: &Api) -> Arc<[String]> {
        let state = self.state();
        if state.0 == *api { state.1.clone() } else { Arc::default() }
    }

    fn state(&self) -> MutexGuard<'_, (Api, Arc<[String]>)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn command(command: &Command) -> Candidate {
    let signature = format!(" {}: {}", command.argument, command.help).replace(" :", ":");
    Candidate { text: command.name.to_owned(), signatures: vec![signature], ..Candidate::default() }
}

/// With no types to go by, a member of any class may follow `.` and `->`.
pub fn names(session: &[String], exports: &[String], before: &str, word: &str) -> Vec<Candidate> {
    let before = before.trim_end();
    let is_member = before.ends_with('.') || before.ends_with("->");
    let scope = before.strip_suffix("::").and_then(|rest| rest.rsplit(|c| !is_word_character(c)).next());
    let candidate = |name: &String| {
        let path = readable::shortened(name).0;
        let parts: Vec<_> = path.split("::").collect();
        let index = match scope {
            _ if is_member => (parts.len() > 1 && !word.is_empty()).then(|| parts.len() - 1)?,
            None | Some("") => 0,
            Some(scope) => parts.iter().position(|part| *part == scope)? + 1,
        };
        let text = parts.get(index)?.split('<').next().filter(|it| it.chars().all(is_word_character))?;
        let parameters = Some(&name[path.len()..]).filter(|it| !it.is_empty() && index + 1 == parts.len());
        let signatures = Vec::from_iter(parameters.map(String::from));
        Some(Candidate { text: text.to_owned(), signatures, ..Candidate::default() })
    };
    session.iter().chain(exports).filter(|name| name.contains(word)).filter_map(candidate).collect()
}

pub fn files(path: &str) -> Vec<Candidate> {
    entries(&Path::new(".").join(path_in(folder_of(path))), None)
}

pub fn headers(include_dirs: &[PathBuf], path: &str, closer: char) -> Vec<Candidate> {
    let here = (closer == '"').then(|| Path::new("."));
    let folders = here.into_iter().chain(include_dirs.iter().map(PathBuf::as_path));
    let standard = standard_headers::all().filter(|_| !path.contains('/'));
    let standard = standard.map(|name| Candidate {
        text: name.to_owned(),
        closer: Some(closer),
        ..Candidate::default()
    });
    folders.flat_map(|folder| entries(&folder.join(folder_of(path)), Some(closer))).chain(standard).collect()
}

pub fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

fn folder_of(path: &str) -> &str {
    &path[..path.len() - last_part(path).len()]
}

fn entries(folder: &Path, closer: Option<char>) -> Vec<Candidate> {
    let candidate = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let (text, closer) = if entry.path().is_dir() { (name + "/", None) } else { (name, closer) };
        Some(Candidate { text, closer, ..Candidate::default() })
    };
    folder.read_dir().into_iter().flatten().flatten().filter_map(candidate).collect()
}
