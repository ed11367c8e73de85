//! Keeps the headers that a host was built with, so that no plugin sees a later edit of them.
//!
//! Plugins read the real files until one differs. From then on they read a mirror of the kept ones.
//! They read it from the start if a header has statics, since its kept text then only declares them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::cache::{Cache, Key};
use super::{Inputs, Workspace};
use crate::project::{HostBuild, PRELUDE_FILE, is_modified_since, normalised};
use crate::session::outline;
use crate::toolchain::SystemFolders;
use crate::{reach, whole_file};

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
    /// The text that plugins read in place of a header that gives each file its own variable.
    rewritten: BTreeMap<PathBuf, String>,
}

/// A folder that holds each kept header under its absolute path.
pub struct Mirror {
    folder: PathBuf,
    /// None for a folder that lasts, so that the precompiled header does too.
    workspace: Option<Workspace>,
    is_clang: bool,
    system_folders: SystemFolders,
}

const MONTH: Duration = Duration::from_secs(30 * 24 * 60 * 60);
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
            let (path, tag) = (header.to_string_lossy(), reach::tag(&reach::file_name(header)));
            let rewritten = str::from_utf8(&text).ok().and_then(|text| outline::of_header(text, &path, &tag));
            snapshot
                .index
                .rewritten
                .extend(rewritten.filter(|_| !is_newer).map(|text| (header.clone(), text)));
            let start = snapshot.texts.len();
            snapshot.texts.extend(text);
            snapshot.index.headers.insert(header.clone(), (!is_newer).then_some(start..snapshot.texts.len()));
        }
        cache.put(&key, &snapshot.index, &snapshot.texts);
        Ok(snapshot)
    }

    /// `None` for as long as no kept header has been edited or rewritten.
    pub fn mirror(&self, is_clang: bool) -> Result<Option<&Mirror>> {
        if self.mirror.get().is_none() && (self.rewrites_any() || self.edited().next().is_some()) {
            let _ = self.mirror.set(self.write_mirror(is_clang)?);
        }
        Ok(self.mirror.get())
    }

    /// With each header as the host read it.
    pub fn as_written(host: &HostBuild) -> Result<Snapshot> {
        let mut snapshot = Self::of(host)?;
        snapshot.index.rewritten.clear();
        Ok(snapshot)
    }

    pub fn keeps(&self, header: &Path) -> bool {
        self.index.headers.get(&normalised(header)).is_some_and(Option::is_some)
    }

    pub fn rewrites(&self, header: &Path) -> bool {
        self.index.rewritten.contains_key(header)
    }

    pub fn rewrites_any(&self) -> bool {
        !self.index.rewritten.is_empty()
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
        let workspace = (!self.rewrites_any()).then(Workspace::create).transpose()?;
        let folder =
            workspace.as_ref().map_or_else(|| self.lasting_folder(), |it| Ok(it.path().join("mirror")))?;
        let done = Mirror { folder, workspace, is_clang, system_folders: self.system_folders.clone() };
        let mut copies = Vec::new();
        for (header, range) in &self.index.headers {
            if let Some(range) = range {
                let rewritten = self.index.rewritten.get(header).map(String::as_bytes);
                let copy = done.write(header, rewritten.unwrap_or(&self.texts[range.clone()]))?;
                copies.push(json!({"type": "file", "name": header, "external-contents": copy}));
            }
        }
        let overlay = json!({"version": 0, "use-external-names": false, "roots": copies});
        whole_file::mend(&done.folder.join(OVERLAY), overlay.to_string().as_bytes())?;
        if done.workspace.is_none() && !is_clang {
            let folders: BTreeSet<_> =
                self.index.headers.keys().filter_map(|header| header.parent()).collect();
            folders.into_iter().for_each(|folder| done.link_the_rest(folder));
        }
        Ok(done)
    }

    /// Named by its content. Those that no prompt has started with for a month are removed.
    fn lasting_folder(&self) -> Result<PathBuf> {
        let parent = Cache::open()?.sources().join("mirrors");
        let content = (&self.index.headers, &self.index.rewritten, blake3::hash(&self.texts).to_string());
        let folder = parent.join(Key::of("mirror", &content).to_string());
        fs_err::create_dir_all(&parent)?;
        let _ = crate::os::files::set_modified(&folder, SystemTime::now());
        for other in fs_err::read_dir(&parent)?.flatten() {
            let age = other.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
            if age > Some(MONTH) {
                let _ = std::fs::remove_dir_all(other.path());
            }
        }
        Ok(folder)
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
        if let Some(folder) = header.parent().filter(|_| self.workspace.is_none() && !self.is_clang) {
            let is_outside = header.is_absolute()
                && !header.starts_with(&self.folder)
                && !self.system_folders.hold(header);
            is_outside.then(|| self.link_the_rest(&normalised(folder)));
            return if is_outside && copy.is_file() { copy } else { header.to_owned() };
        }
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

    /// GCC looks beside a header first, so the neighbours of a kept one must be entered through the mirror too.
    fn link_the_rest(&self, folder: &Path) {
        let _ = std::fs::create_dir_all(self.place(folder));
        for file in folder.read_dir().into_iter().flatten().flatten().filter(|file| file.path().is_file()) {
            // This fails, as it should, for one that is kept.
            let _ = crate::os::files::link(&file.path(), &self.place(&file.path()));
        }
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
