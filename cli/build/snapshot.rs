//! Keeps the headers that a host was built with, so that no plugin sees a later edit of them.
//!
//! Plugins read the real files until one differs. From then on they read a mirror of the kept ones.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::cache::{Cache, Key};
use super::{Inputs, Workspace};
use crate::project::{HostBuild, PRELUDE_FILE, is_modified_since, normalised};
use crate::toolchain::SystemFolders;
use crate::whole_file;

#[derive(Default)]
pub struct Snapshot {
    index: Index,
    texts: Vec<u8>,
    mirror: OnceLock<Mirror>,
    system_folders: SystemFolders,
    /// For a host whose build does not list all its headers: when it was linked, and why the list is short.
    unlisted: Option<(SystemTime, String)>,
}

#[derive(Default, Serialize, Deserialize)]
struct Index {
    /// Where each header's text lies. `None` for one that was edited before livecpp first saw the host.
    headers: BTreeMap<PathBuf, Option<Range<usize>>>,
    stamps: Inputs,
}

/// A folder that holds each kept header under its absolute path.
pub struct Mirror {
    folder: PathBuf,
    /// Holds the folder.
    _workspace: Workspace,
    is_clang: bool,
}

const OVERLAY: &str = "overlay.json";
const SEARCH_OPTIONS: &[&str] = &["-iquote", "-isystem", "-idirafter"];

impl Snapshot {
    /// The first prompt on a host takes the snapshot, and later ones find it in the cache.
    pub fn of(host: &HostBuild) -> Result<Snapshot> {
        let (cache, key) = (Cache::open()?, Key::of("kept-headers", &host.identity));
        let (system_folders, unlisted) =
            (host.system_folders()?, host.linked_at.zip(host.gap_in_headers.clone()));
        let mut snapshot = Snapshot { system_folders, unlisted, ..Snapshot::default() };
        if let Some((index, texts)) = cache.get(&key) {
            return Ok(Snapshot { index, texts, ..snapshot });
        }
        snapshot.index.stamps = Inputs::as_of_now(host.headers.iter().cloned());
        for header in &host.headers {
            let Ok(text) = std::fs::read(header) else { continue };
            let is_newer = host.linked_at.is_none_or(|time| is_modified_since(header, time));
            let start = snapshot.texts.len();
            snapshot.texts.extend(text);
            snapshot.index.headers.insert(header.clone(), (!is_newer).then_some(start..snapshot.texts.len()));
        }
        cache.put(&key, &snapshot.index, &snapshot.texts);
        Ok(snapshot)
    }

    /// `None` for as long as no kept header has been edited.
    pub fn mirror(&self, is_clang: bool) -> Result<Option<&Mirror>> {
        if self.mirror.get().is_none() && self.edited().next().is_some() {
            let _ = self.mirror.set(self.write_mirror(is_clang)?);
        }
        Ok(self.mirror.get())
    }

    pub fn keeps(&self, header: &Path) -> bool {
        self.index.headers.get(&normalised(header)).is_some_and(Option::is_some)
    }

    /// The error for a compile that `read` a header which is no longer the host's.
    pub fn objection<'a>(
        &self,
        read: impl Iterator<Item = &'a Path>,
        mirror: Option<&Mirror>,
    ) -> Option<String> {
        let read = Vec::from_iter(read);
        read.first()?;
        self.edit_among(&read, mirror).or_else(|| self.doubt_among(&read))
    }

    /// Any header that is newer than the host may be one of those that its build does not list.
    fn doubt_among(&self, read: &[&Path]) -> Option<String> {
        let (linked_at, gap) = self.unlisted.as_ref()?;
        let originals = read.iter().map(|header| PathBuf::from(Mirror::original(&header.to_string_lossy())));
        let mut unknown = originals.filter(|header| {
            !self.keeps(header)
                && !self.system_folders.hold(header)
                && !header.to_string_lossy().ends_with(PRELUDE_FILE)
        });
        let header = unknown.find(|header| is_modified_since(header, *linked_at))?;
        Some(format!(
            "{} is newer than the host, and livecpp cannot tell whether the host was built with it, since {gap}; build the host again and restart it",
            header.display()
        ))
    }

    fn edit_among(&self, read: &[&Path], mirror: Option<&Mirror>) -> Option<String> {
        let lost =
            self.index.headers.iter().filter(|(_, text)| text.is_none()).map(|(path, _)| path.as_path());
        let differing: Vec<_> =
            lost.chain(self.edited()).filter_map(|path| path.canonicalize().ok()).collect();
        // clang reports the real name of a file that it read from the mirror.
        let was_mirrored = |header: &Path| {
            mirror.is_some_and(|mirror| mirror.is_clang && mirror.place(&normalised(header)).is_file())
        };
        let differs = |header: &Path| header.canonicalize().is_ok_and(|path| differing.contains(&path));
        let header =
            read.iter().find(|header| !differing.is_empty() && differs(header) && !was_mirrored(header))?;
        Some(format!(
            "{} was edited after the host was built, so its classes may no longer match the host's; \
             build the host again and restart it",
            header.display()
        ))
    }

    fn edited(&self) -> impl Iterator<Item = &Path> {
        self.index.stamps.changes().filter(|path| {
            let kept = self.index.headers.get(*path).cloned().flatten();
            kept.is_some_and(|range| std::fs::read(path).ok().as_deref() != Some(&self.texts[range]))
        })
    }

    fn write_mirror(&self, is_clang: bool) -> Result<Mirror> {
        let workspace = Workspace::create()?;
        let done = Mirror { folder: workspace.path().join("mirror"), _workspace: workspace, is_clang };
        let mut copies = Vec::new();
        for (header, range) in &self.index.headers {
            if let Some(range) = range {
                let copy = done.write(header, &self.texts[range.clone()])?;
                copies.push(json!({"type": "file", "name": header, "external-contents": copy}));
            }
        }
        let overlay = json!({"version": 0, "use-external-names": false, "roots": copies});
        whole_file::mend(&done.folder.join(OVERLAY), overlay.to_string().as_bytes())?;
        Ok(done)
    }
}

impl Mirror {
    /// Makes a compiler `command` find the kept headers. GCC has no overlays, so it gets the mirror
    /// of each include folder ahead of that folder.
    pub fn redirect(&self, command: Vec<String>) -> Vec<String> {
        if self.is_clang {
            let overlay = self.folder.join(OVERLAY).display().to_string();
            return [command, vec!["-ivfsoverlay".to_owned(), overlay]].concat();
        }
        let mirrored = |dir: &str| self.place(&normalised(dir.as_ref())).display().to_string();
        let mut redirected: Vec<String> = Vec::new();
        for word in command {
            match redirected.last().filter(|last| SEARCH_OPTIONS.contains(&last.as_str())).cloned() {
                Some(option) => redirected.extend([mirrored(&word), option]),
                None => redirected.extend(word.strip_prefix("-I").map(|dir| format!("-I{}", mirrored(dir)))),
            }
            redirected.push(word);
        }
        redirected
    }

    /// The path by which to include `header`, so that it and the headers beside it are the kept ones.
    pub fn entrance(&self, header: &Path) -> PathBuf {
        let copy = self.place(&normalised(header));
        let copied = || self.write(&normalised(header), &std::fs::read(header)?);
        let is_usable = !self.is_clang && header.is_absolute() && (copy.is_file() || copied().is_ok());
        if is_usable { copy } else { header.to_owned() }
    }

    /// Where the mirror of `/` is.
    pub fn root(&self) -> PathBuf {
        self.folder.join("kept")
    }

    /// The header that `path` is the copy of, if it lies in a mirror.
    pub fn original(path: &str) -> &str {
        let is_mirror = |folder: &str| folder.rsplit('/').next().is_some_and(|it| it.starts_with("mirror"));
        let root = path.match_indices("/kept/").find(|(at, _)| is_mirror(&path[..*at]));
        root.map_or(path, |(at, _)| &path[at + "/kept".len()..])
    }

    fn place(&self, path: &Path) -> PathBuf {
        self.root().join(crate::os::files::without_root(path))
    }

    fn write(&self, header: &Path, text: &[u8]) -> std::io::Result<PathBuf> {
        let copy = self.place(header);
        // For `#pragma once`, GCC takes two files of the same text and date for one.
        if whole_file::mend(&copy, text)?
            && let Ok(modified) = header.metadata().and_then(|original| original.modified())
        {
            crate::os::files::set_modified(&copy, modified)?;
        }
        Ok(copy)
    }
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_list().entries(self.index.headers.keys()).finish()
    }
}
