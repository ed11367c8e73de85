//! Writes a file so that a failure leaves the old one whole.

use std::io::{self, Write};
use std::path::Path;

/// Replaces or creates the file by a rename, behind any symbolic link and with the permissions it had.
pub fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    replace(&path.canonicalize().or_else(|_| std::path::absolute(path))?, contents)
}

/// Makes one of livecpp's own files right, and returns whether it had to. It never writes behind a link.
pub fn mend(path: &Path, contents: &[u8]) -> io::Result<bool> {
    if std::fs::read(path).is_ok_and(|had| had == contents) {
        return Ok(false);
    }
    fs_err::create_dir_all(path.parent().unwrap_or(path))?;
    replace(path, contents).map(|()| true)
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = crate::os::files::temporary(0o666).tempfile_in(path.parent().unwrap_or(path))?;
    if let Ok(original) = path.metadata() {
        file.as_file().set_permissions(original.permissions())?;
    }
    file.write_all(contents)?;
    file.persist(path)?;
    Ok(())
}
