//! The record of what `livecpp init` wrote, which tells its files from the user's.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};

use super::{Change, OWN_FOLDER};

const FILE: &str = "manifest.txt";
const HEADING: &str =
    "# `livecpp init` wrote these files. It refreshes those in this folder, so do not edit them.\n";

#[derive(Default)]
pub struct Manifest {
    own: Vec<PathBuf>,
    /// The files that are the user's to edit, each with the hash of what was written.
    editable: BTreeMap<String, String>,
}

impl Manifest {
    pub fn read(root: &Path) -> Result<Manifest> {
        let file = root.join(OWN_FOLDER).join(FILE);
        let mut manifest = Manifest::default();
        let text = if file.is_file() { fs_err::read_to_string(&file)? } else { String::new() };
        for line in
            text.trim_start_matches('\u{feff}').lines().filter(|it| !it.is_empty() && !it.starts_with('#'))
        {
            let is_inside = Path::new(line).components().all(|part| matches!(part, Component::Normal(_)));
            ensure!(
                is_inside,
                "{} names `{line}`, which is outside the project; remove that line",
                file.display()
            );
            match line.split_once(' ') {
                Some((name, hash)) => drop(manifest.editable.insert(name.to_owned(), hash.to_owned())),
                None => manifest.own.push(line.into()),
            }
        }
        Ok(manifest)
    }

    pub fn add_editable(&mut self, change: &mut Change, name: &str, text: &str) -> Result<()> {
        self.editable.insert(name.to_owned(), hash(text.as_bytes()));
        change.write(name, text.as_bytes())
    }

    /// Makes livecpp's own files exactly `files`.
    pub fn replace_own(&mut self, change: &mut Change, files: Vec<(PathBuf, Vec<u8>)>) -> Result<()> {
        for old in self.own.iter().filter(|old| files.iter().all(|(name, _)| name != *old)) {
            change.remove(Path::new(OWN_FOLDER).join(old))?;
        }
        for (name, text) in &files {
            put_own(change, name, text, self.own.contains(name))?;
        }
        self.own = files.into_iter().map(|(name, _)| name).collect();
        self.own.sort();
        Ok(())
    }

    pub fn write(&self, change: &mut Change) -> Result<()> {
        if self.own.is_empty() {
            return Ok(());
        }
        let editable = self.editable.iter().map(|(name, hash)| format!("{name} {hash}\n"));
        let lines: String =
            editable.chain(self.own.iter().map(|name| format!("{}\n", name.display()))).collect();
        put_own(change, FILE.as_ref(), format!("{HEADING}{lines}").as_bytes(), true)
    }

    /// Returns the files that stay because the user has edited them.
    pub fn remove_all(mut self, change: &mut Change) -> Result<Vec<String>> {
        self.replace_own(change, Vec::new())?;
        change.remove(Path::new(OWN_FOLDER).join(FILE))?;
        let mut kept = Vec::new();
        for (name, written) in self.editable {
            match change.content(name.as_ref())? {
                Some(text) if hash(&text) != written => kept.push(name),
                _ => change.remove(name)?,
            }
        }
        Ok(kept)
    }
}

fn put_own(change: &mut Change, name: &Path, text: &[u8], is_ours: bool) -> Result<()> {
    let name = Path::new(OWN_FOLDER).join(name);
    match change.content(&name)? {
        Some(present) if hash(&present) == hash(text) => return Ok(()),
        Some(_) => {
            ensure!(is_ours, "{} is in the way, and livecpp did not write it; move it", name.display())
        }
        None => {}
    }
    change.write(name, text)
}

/// Blind to line endings, which a checkout may convert.
fn hash(text: &[u8]) -> String {
    let bytes: Vec<_> = text.iter().copied().filter(|&byte| byte != b'\r').collect();
    blake3::hash(&bytes).to_hex()[..16].to_owned()
}
