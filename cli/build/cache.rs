//! The user's cache of build results, shared by all prompts.
//!
//! An entry is one file, named by the hash of what made it. It appears by a rename, so a reader
//! sees all of it or nothing. Its time of modification is the time it was last used, and it starts with a checksum.
//! A file that a tool must read as it is has those two in an entry beside it, its *seal*.

use std::fs::{File, Metadata};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::progress::explain;
use crate::os::files;

const DEFAULT_LIMIT_MB: u64 = 1024;
const SEAL: &str = ".seal";
/// Reading a larger file at each start would take longer than the rest of the start.
const ALWAYS_READ: u64 = 4 << 20;

#[derive(Clone)]
pub struct Cache {
    root: PathBuf,
}

#[derive(Clone, Serialize)]
pub struct Key(String);

#[derive(Serialize, Deserialize)]
struct Seal {
    size: u64,
    modified: SystemTime,
    hash: [u8; 32],
}

impl Key {
    pub fn of(kind: &str, parts: &impl Serialize) -> Key {
        let parts = serde_json::to_vec(&(env!("CARGO_PKG_VERSION"), parts)).expect("keys are plain data");
        Key(format!("{kind}-{}", &blake3::hash(&parts).to_hex()[..32]))
    }

    fn of_seal(&self) -> Key {
        Key(format!("{}{SEAL}", self.0))
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Cache {
    pub fn open() -> Result<Cache> {
        let root = match std::env::var_os("LIVECPP_CACHE_DIR").filter(|dir| !dir.is_empty()) {
            Some(dir) => std::path::absolute(dir)?,
            None => {
                dirs::cache_dir().context("there is no home folder; set LIVECPP_CACHE_DIR")?.join("livecpp")
            }
        };
        let cache = Cache { root };
        cache.create_folders().with_context(|| {
            format!(
                "cannot use {} as the cache; set LIVECPP_CACHE_DIR to another folder",
                cache.root.display()
            )
        })?;
        Ok(cache)
    }

    fn create_folders(&self) -> Result<()> {
        ensure!(self.root.to_str().is_some(), "its name is not UTF-8");
        for folder in [self.entries(), self.sources(), self.workspaces(), self.builds()] {
            files::create_private(&folder)?;
            // Whoever can write here can run code in the user's hosts.
            ensure!(files::is_private(&folder)?, "another user can write to {}", folder.display());
        }
        Ok(())
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn sources(&self) -> PathBuf {
        self.root.join("livecpp-sources")
    }

    pub fn workspaces(&self) -> PathBuf {
        self.root.join("livecpp-workspaces")
    }

    /// Projects' build directories, which the size limit leaves alone.
    pub fn builds(&self) -> PathBuf {
        self.root.join("livecpp-builds")
    }

    fn entries(&self) -> PathBuf {
        self.root.join("livecpp-entries")
    }

    /// The value under `key` if it `is_valid`, else a new one from `make`.
    pub fn remember<T: Serialize + DeserializeOwned>(
        &self,
        key: &Key,
        is_valid: impl Fn(&T) -> bool,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if let Some((value, _)) = self.get(key).filter(|(value, _)| is_valid(value)) {
            return Ok(value);
        }
        let value = make()?;
        self.put(key, &value, &[]);
        Ok(value)
    }

    /// The description and the bytes under `key`, unless they are missing or damaged.
    pub fn get<T: DeserializeOwned>(&self, key: &Key) -> Option<(T, Vec<u8>)> {
        let path = self.entries().join(&key.0);
        files::set_modified(&path, SystemTime::now()).ok()?;
        let entry = std::fs::read(path).ok()?;
        let (checksum, content) = entry.split_first_chunk()?;
        if blake3::hash(content) != *checksum {
            return None;
        }
        let newline = memchr::memchr(b'\n', content)?;
        Some((serde_json::from_slice(&content[..newline]).ok()?, content[newline + 1..].to_vec()))
    }

    /// A failure, such as a full disk, only costs a rebuild later.
    pub fn put(&self, key: &Key, description: &impl Serialize, bytes: &[u8]) {
        let write = || -> Result<()> {
            let content = [&serde_json::to_vec(description)?, &b"\n"[..], bytes].concat();
            let mut file = tempfile::NamedTempFile::new_in(self.workspaces())?;
            file.write_all(&[blake3::hash(&content).as_bytes(), &content[..]].concat())?;
            file.persist(self.entries().join(&key.0))?;
            Ok(())
        };
        if let Err(error) = write() {
            explain(format_args!("cannot cache {key}: {error}"));
        }
    }

    pub fn remove(&self, key: &Key) {
        let _ = std::fs::remove_file(self.entries().join(&key.0));
    }

    /// The file under `key`, unless it is missing or damaged. A large one is read only if it has been touched.
    pub fn file(&self, key: &Key) -> Option<PathBuf> {
        let (path, (seal, _)) = (self.entries().join(&key.0), self.get::<Seal>(&key.of_seal())?);
        let file = path.metadata().ok()?;
        let is_untouched = (file.len(), file.modified().ok()?) == (seal.size, seal.modified);
        (is_untouched && seal.size > ALWAYS_READ || hash_of(&path).ok()? == seal.hash).then_some(path)
    }

    /// Reads all of the file under `key`, and removes it if it is damaged.
    pub fn audit(&self, key: &Key) {
        let hash = hash_of(&self.entries().join(&key.0)).ok();
        if self.get::<Seal>(&key.of_seal()).is_some_and(|(seal, _)| Some(seal.hash) != hash) {
            self.remove(key);
        }
    }

    /// Moves a finished `file` from a workspace to `key`.
    pub fn put_file(&self, key: &Key, file: &Path) -> Result<PathBuf> {
        let (path, state) = (self.entries().join(&key.0), fs_err::metadata(file)?);
        let seal = Seal { size: state.len(), modified: state.modified()?, hash: hash_of(file)? };
        self.put(&key.of_seal(), &seal, &[]);
        fs_err::rename(file, &path)?;
        Ok(path)
    }

    /// The most bytes that the entries may take.
    pub fn limit() -> Result<u64> {
        let Ok(text) = std::env::var("LIVECPP_CACHE_MB") else { return Ok(DEFAULT_LIMIT_MB << 20) };
        let megabytes: u32 = text
            .parse()
            .with_context(|| format!("LIVECPP_CACHE_MB is `{text}`; set it to a number of megabytes"))?;
        Ok(u64::from(megabytes) << 20)
    }

    /// Removes the entries that were used longest ago, until the rest fit in `limit` bytes.
    pub fn trim(&self, limit: u64) {
        let last_trim = self.root.join("livecpp-trimmed");
        if last_trim.metadata().is_ok_and(|file| !is_idle(&file)) {
            return;
        }
        let listed = self.entries().read_dir().into_iter().flatten().flatten();
        let entry = |file: std::fs::DirEntry| {
            let (own, seal) = (file.metadata().ok()?, file.path().with_added_extension(&SEAL[1..]));
            Some((own.len(), seal.metadata().unwrap_or(own), file.path()))
        };
        let mut entries: Vec<_> = listed.filter_map(entry).collect();
        entries.sort_by_key(|(_, used, _)| std::cmp::Reverse(used.modified().ok()));
        let mut total = 0;
        for (size, used, path) in entries {
            total += size;
            // An entry that was just used may be about to run, as the empty host is.
            if total > limit && is_idle(&used) {
                let _ = std::fs::remove_file(path);
            }
        }
        let _ = File::create(last_trim);
    }
}

fn hash_of(file: &Path) -> std::io::Result<[u8; 32]> {
    Ok(blake3::Hasher::new().update_reader(File::open(file)?)?.finalize().into())
}

/// Whether a minute has passed since the file was last modified.
pub fn is_idle(file: &Metadata) -> bool {
    file.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age.as_secs() >= 60))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn damaged_and_least_recently_used_entries_are_lost() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { root: folder.path().to_owned() };
        cache.create_folders().unwrap();
        let keys = [1, 2, 3].map(|hours| {
            let key = Key::of("test", &hours);
            cache.put(&key, &(), &[0; 1000]);
            let used = SystemTime::now() - Duration::from_secs(hours * 3600);
            files::set_modified(&cache.entries().join(&key.0), used).unwrap();
            key
        });
        let is_cached = |key: &Key| cache.get::<()>(key).is_some();
        assert!(is_cached(&keys[2]));
        cache.trim(2500);
        assert_eq!(keys.each_ref().map(is_cached), [true, false, true]);

        File::options().write(true).open(cache.entries().join(&keys[0].0)).unwrap().set_len(500).unwrap();
        assert!(!is_cached(&keys[0]));
    }
}
