//! Tells when files have been saved, whether an editor writes them in place or renames new ones over them.
//!
//! A watch on a file would stay with the one that a rename replaces, so this watches folders.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use notify::event::{AccessKind, AccessMode, EventKind, ModifyKind, RenameMode};
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher as _};

/// How long a file must be left alone when nothing says that its writer is done.
const QUIET: Duration = Duration::from_millis(60);

/// Watches until it is dropped.
pub struct Watcher(Arc<Watches>);

struct Watches {
    /// Each name that a save may come under, with the files as they were added.
    names: Mutex<BTreeMap<PathBuf, BTreeSet<PathBuf>>>,
    system: Mutex<RecommendedWatcher>,
}

impl Watcher {
    /// Calls `saved` on a thread of its own, with each file as it was added. A file that is removed counts
    /// too, and one may be reported though its text is the same.
    pub fn new(saved: impl FnMut(PathBuf) + Send + 'static) -> Result<Watcher> {
        let (sender, events) = mpsc::channel();
        let system = notify::recommended_watcher(sender).context("cannot watch files for changes")?;
        let watches = Arc::new(Watches { names: Mutex::default(), system: Mutex::new(system) });
        let weak = Arc::downgrade(&watches);
        std::thread::spawn(move || report(&events, &weak, saved));
        Ok(Watcher(watches))
    }

    /// The file is an absolute path, and need not exist yet.
    pub fn add(&self, file: &Path) -> Result<()> {
        self.0.add(file).with_context(|| format!("cannot watch {} for changes", file.display()))
    }
}

impl Watches {
    fn add(&self, file: &Path) -> Result<()> {
        // An editor may replace a link, or the file that it leads to.
        for name in [Some(file.to_owned()), file.canonicalize().ok()].into_iter().flatten() {
            let folder = name.ancestors().skip(1).find(|it| it.is_dir()).context("it has no folder")?;
            // The system knows a folder under one name only.
            let real = folder.canonicalize()?;
            lock(&self.names)
                .entry(real.join(name.strip_prefix(folder)?))
                .or_default()
                .insert(file.to_owned());
            lock(&self.system).watch(&real, RecursiveMode::NonRecursive)?;
        }
        Ok(())
    }

    /// The files that are at one of the event's paths, or inside it.
    fn touched_by(&self, event: &Event) -> Vec<PathBuf> {
        let is_touched =
            |name: &Path| event.need_rescan() || event.paths.iter().any(|it| name.starts_with(it));
        lock(&self.names).iter().filter(|(name, _)| is_touched(name)).flat_map(|(_, it)| it.clone()).collect()
    }
}

fn report(events: &Receiver<notify::Result<Event>>, watches: &Weak<Watches>, mut saved: impl FnMut(PathBuf)) {
    let mut due = BTreeMap::<PathBuf, Instant>::new();
    loop {
        let wait =
            due.values().min().map_or(Duration::MAX, |it| it.saturating_duration_since(Instant::now()));
        let event = events.recv_timeout(wait);
        let Some(watches) = watches.upgrade() else { return };
        match event {
            Ok(Ok(event)) => {
                if let Some(delay) = delay_after(event.kind) {
                    due.extend(watches.touched_by(&event).into_iter().map(|it| (it, Instant::now() + delay)));
                }
            }
            Ok(Err(_)) | Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        for (file, _) in due.extract_if(.., |_, time| *time <= Instant::now()) {
            // Its folder may be a new one, or it may now be a link to another place.
            let _ = watches.add(&file);
            saved(file);
        }
    }
}

/// None for an event that changes nothing.
fn delay_after(kind: EventKind) -> Option<Duration> {
    match kind {
        EventKind::Access(AccessKind::Close(AccessMode::Write))
        | EventKind::Modify(ModifyKind::Name(RenameMode::To)) => Some(Duration::ZERO),
        // The two halves of a rename have been reported already.
        EventKind::Access(_) | EventKind::Modify(ModifyKind::Name(RenameMode::Both)) => None,
        _ => Some(QUIET),
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_save_is_seen() {
        let scratch = tempfile::tempdir().unwrap();
        let at = |name: &str| scratch.path().join(name);
        let (sender, texts) = mpsc::channel();
        let watcher = Watcher::new(move |file| drop(sender.send(std::fs::read_to_string(file)))).unwrap();
        let expect = |text: &str| {
            while texts.recv_timeout(Duration::from_secs(30)).expect(text).ok().as_deref() != Some(text) {}
        };
        watcher.add(&at("folder/file")).unwrap();

        fs_err::create_dir(at("folder")).unwrap();
        fs_err::write(at("folder/file"), "created").unwrap();
        expect("created");
        fs_err::write(at("folder/file"), "in place").unwrap();
        expect("in place");
        for text in ["renamed", "renamed again"] {
            fs_err::write(at("new"), text).unwrap();
            fs_err::rename(at("new"), at("folder/file")).unwrap();
            expect(text);
        }
        // Wine keeps the name of a removed folder for as long as it is watched.
        if cfg!(windows) {
            fs_err::rename(at("folder"), at("old")).unwrap();
        } else {
            fs_err::remove_dir_all(at("folder")).unwrap();
        }
        fs_err::create_dir(at("folder")).unwrap();
        fs_err::write(at("folder/file"), "new folder").unwrap();
        expect("new folder");
        fs_err::write(at("folder/file"), "later").unwrap();
        expect("later");
    }
}
