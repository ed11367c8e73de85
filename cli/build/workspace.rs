//! A prompt's private folder. The prompt holds a lock on it, so a folder with no lock is a leftover.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::cache::{Cache, is_idle};
use crate::os::files;

/// The folder is removed when the last clone is dropped.
#[derive(Clone)]
pub struct Workspace(Arc<Locked>);

struct Locked {
    // First, since Windows cannot remove a folder with an open file.
    _lock: File,
    folder: TempDir,
}

impl Workspace {
    /// Also clears what killed prompts left behind, and starts to trim the cache.
    pub fn create() -> Result<Workspace> {
        let (cache, limit) = (Cache::open()?, Cache::limit()?);
        let parent = cache.workspaces();
        ensure!(
            files::allows_code(&parent)?,
            "code cannot run from {}, which is mounted noexec; set LIVECPP_CACHE_DIR to another folder",
            parent.display()
        );
        // Keeps another prompt from sweeping the new folder before it is locked.
        let turn = files::lock_of(&parent)?;
        turn.lock()?;
        let folder = files::temporary(0o700).prefix("").tempdir_in(&parent)?;
        let lock = files::lock_of(folder.path())?;
        lock.lock()?;
        let paths = fs_err::read_dir(&parent)?.flatten().map(|file| file.path());
        let leftovers: Vec<_> = paths.filter(|path| is_leftover(path)).collect();
        // Wine unlocks, then reports a failure. Closing the file unlocks it anyway.
        let _ = turn.unlock();

        for path in leftovers {
            let _ = std::fs::remove_dir_all(&path).or_else(|_| std::fs::remove_file(&path));
        }
        std::thread::spawn(move || cache.trim(limit));
        Ok(Workspace(Arc::new(Locked { folder, _lock: lock })))
    }

    pub fn path(&self) -> &Path {
        self.0.folder.path()
    }
}

/// A plain file here is a cache entry that is being written, which takes far less than a minute.
fn is_leftover(path: &Path) -> bool {
    if path.is_dir() {
        return files::lock_of(path).is_ok_and(|folder| folder.try_lock().is_ok());
    }
    path.metadata().is_ok_and(|file| is_idle(&file))
}
