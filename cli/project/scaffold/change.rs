//! Edits to several files, shown as a diff and made all together or not at all.

use std::fmt::Write as _;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use similar::TextDiff;

use super::OWN_FOLDER;
use crate::os::signals::uninterrupted;

pub struct Change {
    root: PathBuf,
    edits: Vec<Edit>,
}

/// `None` stands for no file.
struct Edit {
    name: PathBuf,
    before: Option<Vec<u8>>,
    after: Option<Vec<u8>>,
}

impl Change {
    pub(super) fn new(root: PathBuf) -> Change {
        Change { root, edits: Vec::new() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// livecpp's own files are only counted, or named if they exist already.
    pub fn diff(&self) -> String {
        let mut diff = String::new();
        let (own, users): (Vec<_>, Vec<_>) =
            self.edits.iter().partition(|edit| edit.name.starts_with(OWN_FOLDER));
        for Edit { name, before, after } in users {
            let label = |side, text: &Option<_>| {
                text.as_ref().map_or("/dev/null".into(), |_| format!("{side}/{}", name.display()))
            };
            let [old, new] =
                [before, after].map(|text| String::from_utf8_lossy(text.as_deref().unwrap_or_default()));
            let lines = TextDiff::from_lines(&*old, &*new);
            let _ = write!(diff, "{}", lines.unified_diff().header(&label("a", before), &label("b", after)));
        }
        for edit in own.iter().filter(|edit| edit.before.is_some() && edit.after.is_some()) {
            let _ = writeln!(diff, "Refresh {}", edit.name.display());
        }
        let added = own.iter().filter(|edit| edit.before.is_none()).count();
        let removed = own.iter().filter(|edit| edit.after.is_none()).count();
        for (verb, count) in [("Add", added), ("Remove", removed)].into_iter().filter(|(_, count)| *count > 0)
        {
            let _ = writeln!(diff, "{verb} {count} of livecpp's own files in {OWN_FOLDER}/");
        }
        diff
    }

    pub fn apply(&self) -> Result<()> {
        for edit in &self.edits {
            let name = edit.name.display();
            ensure!(self.content(&edit.name)? == edit.before, "{name} has changed meanwhile; run this again");
            let is_read_only =
                self.root.join(&edit.name).metadata().is_ok_and(|it| it.permissions().readonly());
            ensure!(!is_read_only, "{name} is read-only, so nothing was changed; make it writable");
        }
        // Ctrl-C waits until the project is whole again.
        uninterrupted(|| self.put_all())?.context("nothing was changed")
    }

    fn put_all(&self) -> Result<()> {
        let mut outcome = Ok(());
        for (done, edit) in self.edits.iter().enumerate() {
            outcome = self.put(&edit.name, edit.after.as_deref());
            if outcome.is_err() {
                for edit in self.edits[..=done].iter().rev() {
                    let _ = self.put(&edit.name, edit.before.as_deref());
                }
                break;
            }
        }
        outcome
    }

    pub(super) fn write(&mut self, name: impl Into<PathBuf>, text: &[u8]) -> Result<()> {
        self.plan(name.into(), Some(text.to_vec()))
    }

    pub(super) fn remove(&mut self, name: impl Into<PathBuf>) -> Result<()> {
        self.plan(name.into(), None)
    }

    pub(super) fn content(&self, name: &Path) -> Result<Option<Vec<u8>>> {
        match fs_err::read(self.root.join(name)) {
            Err(error) if [ErrorKind::NotFound, ErrorKind::NotADirectory].contains(&error.kind()) => Ok(None),
            outcome => Ok(Some(outcome?)),
        }
    }

    fn plan(&mut self, name: PathBuf, after: Option<Vec<u8>>) -> Result<()> {
        let before = self.content(&name)?;
        if before != after {
            self.edits.push(Edit { name, before, after });
        }
        Ok(())
    }

    /// With no text, removes the file and the folders that this empties.
    fn put(&self, name: &Path, text: Option<&[u8]>) -> Result<()> {
        let path = self.root.join(name);
        let Some(text) = text else {
            let outcome = fs_err::remove_file(&path);
            for emptied in name.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()) {
                let _ = std::fs::remove_dir(self.root.join(emptied));
            }
            return Ok(outcome?);
        };
        fs_err::create_dir_all(path.parent().unwrap_or(&self.root))?;
        crate::whole_file::write(&path, text).with_context(|| format!("cannot write {}", path.display()))
    }
}
