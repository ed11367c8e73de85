//! Lists a program's libraries on a system that has no `ldd`.

use std::path::{Path, PathBuf};

use anyhow::Result;

/// The libraries behind `executable`, at any depth. `direct` gets a file's bytes and path, and finds those
/// that it names.
pub fn follow(
    executable: &Path,
    mut direct: impl FnMut(&[u8], &Path) -> Result<Vec<PathBuf>>,
) -> Result<Vec<PathBuf>> {
    let (mut files, mut done) = (vec![executable.to_owned()], 0);
    while let Some(file) = files.get(done) {
        for library in direct(&fs_err::read(file)?, file)? {
            let library = dunce::canonicalize(library)?;
            if !files.contains(&library) {
                files.push(library);
            }
        }
        done += 1;
    }
    Ok(files.split_off(1))
}
