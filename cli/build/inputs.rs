//! Records the files behind a result, to tell later whether the result still holds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::asked_headers;
use crate::os::{FileState, files};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inputs {
    files: BTreeMap<PathBuf, Option<Stamp>>,
    /// Places where a new file could take over an `#include` or change a `__has_include`.
    /// A relative one is in the working
    /// directory, so a result stays valid in another directory that has no such file.
    rivals: BTreeMap<PathBuf, Option<Stamp>>,
    /// The result may not match `files`: one was edited while it was read, or the list is incomplete.
    doubtful: bool,
}

/// The state in which each header was first read.
#[derive(Default)]
pub struct FirstReadings(Mutex<BTreeMap<PathBuf, Option<Stamp>>>);

/// Unlike the time of modification, the time of change cannot be set back.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Stamp {
    inode: u64,
    size: u64,
    changed: Moment,
}

/// A time by the file system's clock, which lags behind the system's.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Moment(i64, i64);

impl Inputs {
    pub fn unchanged(&self) -> bool {
        !self.doubtful && self.first_change().is_none()
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().map(PathBuf::as_path)
    }

    pub(crate) fn first_change(&self) -> Option<&Path> {
        self.changes().next()
    }

    pub(crate) fn changes(&self) -> impl Iterator<Item = &Path> {
        let stamps = self.files.iter().chain(&self.rivals);
        stamps.filter(|&(path, &stamp)| Stamp::of(path) != stamp).map(|(path, _)| path.as_path())
    }

    pub(crate) fn contains(&self, file: &Path) -> bool {
        self.files.contains_key(file)
    }

    pub(crate) fn is_doubtful(&self) -> bool {
        self.doubtful
    }

    pub(crate) fn and(mut self, other: Inputs) -> Inputs {
        self.files.extend(other.files);
        self.rivals.extend(other.rivals);
        Inputs { doubtful: self.doubtful || other.doubtful, ..self }
    }

    /// Inputs that are never `unchanged`.
    pub(crate) fn unknown() -> Inputs {
        Inputs { doubtful: true, ..Inputs::default() }
    }

    pub(crate) fn as_of_now(files: impl IntoIterator<Item = PathBuf>) -> Inputs {
        Inputs { files: stamped(files), ..Inputs::default() }
    }

    /// The `headers` that a compiler, running since `start`, found in `search_dirs` or `system_dirs`.
    pub(crate) fn read_since(
        start: Moment,
        headers: &[PathBuf],
        search_dirs: &[PathBuf],
        system_dirs: &[PathBuf],
    ) -> Inputs {
        let roots: Vec<_> = search_dirs.iter().filter_map(|dir| std::path::absolute(dir).ok()).collect();
        let mut names = BTreeSet::new();
        for header in headers {
            names.extend(roots.iter().filter_map(|root| header.strip_prefix(root).ok()));
            names.extend(header.file_name().map(Path::new));
        }
        let files = stamped(headers.iter().cloned());
        let mut rivals =
            BTreeSet::from_iter(search_dirs.iter().flat_map(|dir| names.iter().map(|it| dir.join(it))));
        for header in headers {
            let dirs = search_dirs.iter().chain(system_dirs).map(PathBuf::as_path).chain(header.parent());
            // One that is no plain file may never end.
            let source = files[header].and_then(|_| std::fs::read(header).ok()).unwrap_or_default();
            for name in asked_headers::names_in(&source) {
                rivals.extend(dirs.clone().map(|dir| dir.join(&name)));
            }
        }
        let inputs = Inputs { doubtful: files.values().any(Option::is_none), files, rivals: stamped(rivals) };
        Inputs { doubtful: inputs.doubtful || !inputs.predate(start), ..inputs }
    }

    pub(super) fn predate(&self, moment: Moment) -> bool {
        self.files.values().chain(self.rivals.values()).flatten().all(|stamp| stamp.changed < moment)
    }
}

impl FirstReadings {
    /// Empty until one of the files has been edited, and then another text after each edit.
    pub fn edition(&self, inputs: &Inputs) -> String {
        let mut first = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let edited = inputs.files.iter().filter(|&(path, stamp)| match first.get(path) {
            Some(first) => first != stamp,
            None => first.insert(path.clone(), *stamp).is_some(),
        });
        String::from_iter(edited.map(|(_, stamp)| format!("{:?}", stamp.map(|it| it.changed))))
    }
}

fn stamped(paths: impl IntoIterator<Item = PathBuf>) -> BTreeMap<PathBuf, Option<Stamp>> {
    paths.into_iter().map(|path| (path.clone(), Stamp::of(&path))).collect()
}

impl Stamp {
    fn of(path: &Path) -> Option<Stamp> {
        let file = files::state(path).ok().filter(|state| state.is_file)?;
        Some(Stamp { inode: file.inode, size: file.size, changed: Moment::from(&file) })
    }
}

impl Moment {
    pub fn of_last_change(path: &Path) -> std::io::Result<Moment> {
        Ok(Moment::from(&files::state(path)?))
    }

    fn from(state: &FileState) -> Moment {
        Moment(state.changed.0, state.changed.1)
    }
}
