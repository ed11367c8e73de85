//! The identity, permissions and locks of files.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::windows::io::AsRawHandle;
use std::path::{Component, Path, PathBuf, Prefix};
use std::time::SystemTime;

use fs_err::os::windows::fs::OpenOptionsExt;
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, CreateDirectoryW, FILE_ATTRIBUTE_DIRECTORY, FILE_BASIC_INFO,
    FILE_FLAG_BACKUP_SEMANTICS, FILE_READ_ATTRIBUTES, FILE_SHARE_READ, FILE_SHARE_WRITE,
    FILE_WRITE_ATTRIBUTES, FileBasicInfo, GetFileInformationByHandle, GetFileInformationByHandleEx,
    READ_CONTROL,
};

use super::{check, security, wide};
use crate::os::FileState;

pub const NULL: &str = "NUL";

const TICKS_A_SECOND: i64 = 10_000_000;

pub fn state(path: &Path) -> io::Result<FileState> {
    let file = open(path, FILE_READ_ATTRIBUTES)?;
    let (mut facts, mut times) = (BY_HANDLE_FILE_INFORMATION::default(), FILE_BASIC_INFO::default());
    // SAFETY: each call fills in the structure that it is told of.
    unsafe {
        let (file, size) = (file.as_raw_handle(), size_of_val(&times) as u32);
        check(GetFileInformationByHandle(file, &mut facts))?;
        check(GetFileInformationByHandleEx(file, FileBasicInfo, (&raw mut times).cast(), size))?;
    }
    let joined = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    // FAT keeps no time of change.
    let changed = if times.ChangeTime == 0 { times.LastWriteTime } else { times.ChangeTime };
    Ok(FileState {
        device: facts.dwVolumeSerialNumber.into(),
        inode: joined(facts.nFileIndexHigh, facts.nFileIndexLow),
        size: joined(facts.nFileSizeHigh, facts.nFileSizeLow),
        is_file: facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY == 0,
        changed: (changed / TICKS_A_SECOND, changed % TICKS_A_SECOND * 100),
    })
}

pub fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    open(path, FILE_WRITE_ATTRIBUTES)?.set_modified(time)
}

/// A folder cannot be locked, so this is a file in it, which cannot be removed while it is open.
pub fn lock_of(folder: &Path) -> io::Result<File> {
    let mut options = fs_err::OpenOptions::new();
    options.write(true).create(true).share_mode(FILE_SHARE_READ | FILE_SHARE_WRITE);
    Ok(options.open(folder.join(".livecpp-lock"))?.into_parts().0)
}

/// Needs Developer Mode. A copy or a hard link would not follow an edit.
pub fn link(original: &Path, name: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_file(original, name)
}

pub fn create_private(folder: &Path) -> io::Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    folder.parent().filter(|parent| !parent.as_os_str().is_empty()).map(create_private).transpose()?;
    // SAFETY: the name ends in a zero.
    match security::privately(|only_us| check(unsafe { CreateDirectoryW(wide(folder).as_ptr(), only_us) })) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists && folder.is_dir() => Ok(()),
        outcome => outcome,
    }
}

pub fn is_private(folder: &Path) -> io::Result<bool> {
    Ok(!security::others_can_write(&open(folder, READ_CONTROL)?)?)
}

/// Access lists cannot tell, since every user may write to an ordinary folder such as `C:\projects`.
pub fn is_public(folder: &Path) -> bool {
    let identity = |path: &Path| state(path).ok().map(|state| (state.device, state.inode));
    let mut public = [("PUBLIC", ""), ("ProgramData", ""), ("SystemRoot", "Temp")]
        .into_iter()
        .filter_map(|(variable, rest)| identity(&Path::new(&std::env::var_os(variable)?).join(rest)));
    identity(folder).is_some_and(|folder| public.any(|public| public == folder))
}

pub fn is_executable(path: &Path) -> bool {
    path.is_file()
}

pub fn allows_code(_folder: &Path) -> io::Result<bool> {
    Ok(true)
}

/// A file takes its permissions from its folder.
pub fn temporary(_mode: u32) -> tempfile::Builder<'static, 'static> {
    tempfile::Builder::new()
}

/// `C:\a` becomes `C\a`, and `\\server\share\a` becomes `UNC\server\share\a`.
pub fn without_root(path: &Path) -> PathBuf {
    let part = |component| match component {
        Component::Prefix(prefix) => match prefix.kind() {
            Prefix::Disk(drive) | Prefix::VerbatimDisk(drive) => char::from(drive).to_string().into(),
            Prefix::UNC(server, share) | Prefix::VerbatimUNC(server, share) => {
                Path::new("UNC").join(server).join(share)
            }
            Prefix::Verbatim(name) | Prefix::DeviceNS(name) => name.to_string_lossy().replace(':', "").into(),
        },
        Component::RootDir => PathBuf::new(),
        other => PathBuf::from(other.as_os_str()),
    };
    path.components().map(part).collect()
}

pub fn path_from(bytes: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

/// A folder too.
fn open(path: &Path, access: u32) -> io::Result<File> {
    let mut options = fs_err::OpenOptions::new();
    Ok(options.access_mode(access).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)?.into_parts().0)
}
