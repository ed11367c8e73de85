//! Keeps a build in the cache sound. A product that has changed since livecpp last built there is damaged, and a
//! build system would take it for new.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use walkdir::WalkDir;

use super::is_modified_since;

/// Holds the time when livecpp left, or `null` while it builds. A build that is killed thus keeps its progress.
const RECORD: &str = "livecpp-left.json";
const OWN_FOLDERS: [&str; 3] = ["CMakeFiles", ".cmake", ".o"];
const PRODUCTS: [&str; 6] = ["a", "so", "dylib", "lib", "dll", "ninja"];

pub struct Warden {
    folder: PathBuf,
    left_at: Option<SystemTime>,
    entered_at: SystemTime,
}

impl Warden {
    /// Removes the damaged files, and returns whether there were any. What a host has saved there stays.
    pub fn enter(folder: &Path) -> Result<(Warden, bool)> {
        let record = std::fs::read(folder.join(RECORD)).ok();
        let left_at =
            record.and_then(|it| serde_json::from_slice(&it).unwrap_or(Some(SystemTime::UNIX_EPOCH)));
        let warden = Warden { folder: folder.to_owned(), left_at, entered_at: SystemTime::now() };
        let is_product = |file: &Path| {
            let inside = file.strip_prefix(folder).unwrap_or(file);
            inside.iter().any(|part| OWN_FOLDERS.iter().any(|it| part == *it))
                || file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"livecpp_"))
                || inside.starts_with("livecpp")
                    && file.extension().is_some_and(|end| end == "cmake" || end == "h")
                || file.extension().is_some_and(|end| PRODUCTS.iter().any(|it| end == *it))
                || inside == Path::new("CMakeCache.txt")
        };
        // FetchContent keeps what it has downloaded in such folders.
        let is_built = |entry: &walkdir::DirEntry| !entry.file_name().as_encoded_bytes().ends_with(b"-src");
        let files = WalkDir::new(folder).into_iter().filter_entry(is_built).flatten();
        let products = files.filter(|it| it.file_type().is_file() && is_product(it.path()));
        let removed = products.filter(|it| warden.remove_if_damaged(it.path())).count();
        fs_err::write(folder.join(RECORD), "null")?;
        Ok((warden, removed > 0))
    }

    pub fn remove_if_damaged(&self, product: &Path) -> bool {
        self.left_at.is_some_and(|time| is_modified_since(product, time))
            && !is_modified_since(product, self.entered_at)
            && std::fs::remove_file(product).is_ok()
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        let _ =
            serde_json::to_vec(&SystemTime::now()).map(|now| std::fs::write(self.folder.join(RECORD), now));
    }
}
