//! What macOS does in its own way. `linux.rs` documents each item.

use std::io::{self, PipeReader};
use std::os::fd::RawFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Stdio;

use nix::sys::statfs::statfs;
use nix::unistd::{Pid, getpeereid};

/// No absolute name is the same in every folder. Compilers ignore a relative PWD.
pub const OWN_FOLDER: &str = ".";

pub fn allows_code(folder: &Path) -> io::Result<bool> {
    Ok(!statfs(folder)?.flags().contains(nix::mount::MntFlags::MNT_NOEXEC))
}

/// The kernel lets a pipe grow to this, and has no call to ask.
pub fn capacity(_pipe: &PipeReader) -> io::Result<usize> {
    Ok(64 << 10)
}

pub fn peer_user(socket: &UnixStream) -> io::Result<u32> {
    Ok(getpeereid(socket)?.0.as_raw())
}

/// # Safety
/// Nothing may own a descriptor from `first` upwards.
pub unsafe fn close_from(first: RawFd) {
    let listed = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<RawFd> = listed.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|&descriptor| descriptor >= first) {
        // SAFETY: the caller's promise.
        unsafe { libc::close(descriptor) };
    }
}

/// The kernel cannot kill a group for us. After `kill -9` a waiting compiler ends with its stdin, and a
/// busy one when its work is done.
pub struct Tether;

impl Tether {
    pub fn new() -> io::Result<(Tether, Stdio)> {
        Ok((Tether, Stdio::null()))
    }

    pub fn tie(&self, _group: Pid) -> io::Result<()> {
        Ok(())
    }
}

pub mod process {
    use std::ffi::OsString;
    use std::io::{self, ErrorKind};
    use std::path::{Path, PathBuf};

    use anyhow::{Context, Result};
    use goblin::mach::{Mach, SingleArch};
    use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

    /// Only the path is known, so after a rebuild this is the new file. Empty if the process is gone.
    pub fn image(pid: u32) -> PathBuf {
        executable(pid).unwrap_or_default()
    }

    pub fn read_memory(_pid: u32, _address: u64, _into: &mut [u8]) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    /// Only an ELF host is read by them.
    pub fn mappings(_pid: u32) -> io::Result<Vec<crate::os::Mapping>> {
        Err(ErrorKind::Unsupported.into())
    }

    pub fn is_emulated(_pid: u32) -> bool {
        false
    }

    pub fn executable(pid: u32) -> io::Result<PathBuf> {
        ask(pid, |process| process.exe().map(Path::to_owned))
    }

    pub fn arguments(pid: u32) -> io::Result<Vec<OsString>> {
        ask(pid, |process| process.cmd().get(1..).map(<[_]>::to_vec))
    }

    /// Follows install names as dyld would. The system's own are no files, and are left out.
    pub fn libraries(executable: &Path) -> Result<Vec<PathBuf>> {
        let executable = std::path::absolute(executable)?;
        let mut run_paths = Vec::new();
        crate::os::dependencies::follow(&executable, |bytes, loader| {
            let image = match Mach::parse(bytes)? {
                Mach::Binary(image) => image,
                Mach::Fat(images) => match images.get(0)? {
                    SingleArch::MachO(image) => image,
                    SingleArch::Archive(_) => return Ok(Vec::new()),
                },
            };
            let expand = |name: &str| match name.split_once('/').unwrap_or((name, "")) {
                ("@executable_path", rest) => executable.with_file_name(rest),
                ("@loader_path", rest) => loader.with_file_name(rest),
                _ => PathBuf::from(name),
            };
            run_paths.extend(image.rpaths.iter().map(|folder| expand(folder)));
            let find = |name: &&str| {
                let places = match name.strip_prefix("@rpath/") {
                    Some(rest) => run_paths.iter().map(|folder| folder.join(rest)).collect(),
                    None => vec![expand(name)],
                };
                places.into_iter().find(|path| path.is_file()).with_context(|| {
                    format!("the host needs {name}, which the loader cannot find; build it, or mend the host's run path")
                })
            };
            let is_own = |name: &&&str| !name.starts_with("/usr/lib/") && !name.starts_with("/System/");
            // The first is the image itself.
            image.libs.iter().skip(1).filter(is_own).map(find).collect()
        })
    }

    fn ask<T>(pid: u32, question: impl FnOnce(&Process) -> Option<T>) -> io::Result<T> {
        let (mut system, id) = (System::new().map_err(io::Error::other)?, Pid::from_u32(pid));
        let wanted = ProcessRefreshKind::nothing().with_exe(UpdateKind::Always).with_cmd(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted);
        let unknown = || io::Error::new(ErrorKind::NotFound, format!("cannot look at process {pid}"));
        system.process(id).and_then(question).ok_or_else(unknown)
    }
}
