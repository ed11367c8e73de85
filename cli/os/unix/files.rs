//! The identity, permissions and locks of files.

use std::ffi::OsString;
use std::fs::{DirBuilder, File, Permissions};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use super::kernel::allows_code;
use crate::os::FileState;

/// An empty file that swallows what is written to it.
pub const NULL: &str = "/dev/null";

pub fn state(path: &Path) -> io::Result<FileState> {
    let file = fs_err::metadata(path)?;
    let changed = (file.ctime(), file.ctime_nsec());
    Ok(FileState {
        device: file.dev(),
        inode: file.ino(),
        size: file.size(),
        is_file: file.is_file(),
        changed,
    })
}

/// Of a file or a folder.
pub fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    File::open(path)?.set_modified(time)
}

/// A file whose lock stands for the whole folder.
pub fn lock_of(folder: &Path) -> io::Result<File> {
    Ok(fs_err::File::open(folder)?.into_parts().0)
}

/// Gives a file a second name, even on another disk. Fails if the name is taken.
pub fn link(original: &Path, name: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, name)
}

/// Creates a folder and its parents, for this user alone. One that exists is left as it is.
pub fn create_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Whether no other user can write to it.
pub fn is_private(folder: &Path) -> io::Result<bool> {
    let folder = fs_err::metadata(folder)?;
    Ok(folder.uid() == nix::unistd::geteuid().as_raw() && folder.mode() & 0o022 == 0)
}

/// Whether it is a place like /tmp, where any user may leave files.
pub fn is_public(folder: &Path) -> bool {
    folder.metadata().is_ok_and(|it| it.mode() & 0o1002 == 0o1002)
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.is_file() && it.mode() & 0o111 != 0)
}

/// Makes temporary files with the permissions of `mode`, less the umask.
pub fn temporary(mode: u32) -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(Permissions::from_mode(mode));
    builder
}

/// A relative path that stands for `path` in a copy of the file system.
pub fn without_root(path: &Path) -> PathBuf {
    path.strip_prefix("/").unwrap_or(path).to_owned()
}

/// The reverse of `OsStr::as_encoded_bytes`, for bytes from another program.
pub fn path_from(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}
