//! Finds the user's own headers as the compiler would.

use crate::build::Builder;
use crate::session::Headers;
use std::path::{Path, PathBuf};

impl Headers for Builder {
    fn find(&self, name: &str, quoted_in: Option<&Path>) -> Option<PathBuf> {
        let nearby = quoted_in.into_iter().flat_map(|folder| [folder, Path::new(".")]);
        let mut folders = nearby.chain(self.toolchain().include_dirs().iter().map(PathBuf::as_path));
        let found = folders
            .find_map(|folder| dunce::canonicalize(folder.join(name)).ok().filter(|path| path.is_file()))?;
        found.to_str().is_some_and(|path| !path.contains(['"', '\n'])).then_some(found)
    }

    fn read(&self, _: &Path) -> Option<String> {
        None
    }
}
