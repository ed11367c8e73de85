//! What Linux does in its own way.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
use nix::sys::statvfs::{FsFlags, statvfs};
use nix::unistd::Pid;

/// A name for the folder that a tool runs in, which is the same in every folder.
pub const OWN_FOLDER: &str = "/proc/self/cwd";

/// False on a file system that is mounted noexec.
pub fn allows_code(folder: &Path) -> io::Result<bool> {
    Ok(!statvfs(folder)?.flags().contains(FsFlags::ST_NOEXEC))
}

/// The most bytes that the pipe holds.
pub fn capacity(pipe: &PipeReader) -> io::Result<usize> {
    Ok(fcntl(pipe, FcntlArg::F_GETPIPE_SZ)? as usize)
}

pub fn peer_user(socket: &UnixStream) -> io::Result<u32> {
    Ok(getsockopt(socket, PeerCredentials)?.uid())
}

/// # Safety
/// Nothing may own a descriptor from `first` upwards.
pub unsafe fn close_from(first: RawFd) {
    // SAFETY: the caller's promise.
    unsafe { libc::syscall(libc::SYS_close_range, first, RawFd::MAX, 0) };
}

/// Keeps a group of tools from outliving this process. It is their stdout, and is never read.
pub struct Tether {
    _reader: PipeReader,
    writer: PipeWriter,
}

impl Tether {
    /// Also returns the stdout for the group.
    pub fn new() -> io::Result<(Tether, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        Ok((Tether { _reader: reader, writer: writer.try_clone()? }, writer))
    }

    /// Has the kernel kill the group when the pipe loses its reader, which holds even after `kill -9`.
    pub fn tie(&self, group: Pid) -> io::Result<()> {
        const F_SETSIG: i32 = 10;
        let settings =
            [(libc::F_SETOWN, -group.as_raw()), (F_SETSIG, libc::SIGKILL), (libc::F_SETFL, libc::O_ASYNC)];
        for (setting, value) in settings {
            // SAFETY: each of these takes an integer.
            Errno::result(unsafe { libc::fcntl(self.writer.as_raw_fd(), setting, value) })?;
        }
        // A batch process keeps its share of the processor but never preempts the host or the prompt.
        let batch = libc::sched_param { sched_priority: 0 };
        // SAFETY: the call only reads the parameter, which outlives it.
        unsafe { libc::sched_setscheduler(group.as_raw(), libc::SCHED_BATCH, &batch) };
        Ok(())
    }
}

/// Facts about programs and other processes.
pub mod process {
    use std::ffi::{OsStr, OsString};
    use std::io;
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};

    use anyhow::{Context, Result, bail};

    use crate::os::Mapping;

    /// A path that opens the process's executable, even if a rebuild has replaced the file.
    pub fn image(pid: u32) -> PathBuf {
        guest(pid).map_or(format!("/proc/{pid}/exe").into(), |(program, _)| program)
    }

    /// The system allows it for a child, and for any other only as it would allow a debugger.
    pub fn read_memory(pid: u32, address: u64, into: &mut [u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(
            &std::fs::File::open(format!("/proc/{pid}/mem"))?,
            into,
            address,
        )
    }

    /// Where the process was started from.
    pub fn executable(pid: u32) -> io::Result<PathBuf> {
        guest(pid).map_or_else(|| fs_err::read_link(image(pid)), |(program, _)| Ok(program))
    }

    /// Without the program's name.
    pub fn arguments(pid: u32) -> io::Result<Vec<OsString>> {
        guest(pid).map_or_else(|| own_arguments(pid), |(_, arguments)| Ok(arguments))
    }

    /// In the order of their addresses. The path of a file that has been replaced ends in ` (deleted)`.
    pub fn mappings(pid: u32) -> io::Result<Vec<Mapping>> {
        let maps = std::fs::read(format!("/proc/{pid}/maps"))?;
        let mapping = |line: &[u8]| {
            let (fields, path) = line.split_at(memchr::memchr(b'/', line)?);
            let mut fields = str::from_utf8(fields).ok()?.split(' ');
            let (range, mode, offset) = (fields.next()?, fields.next()?, fields.next()?);
            Some(Mapping {
                path: OsStr::from_bytes(path).into(),
                address: u64::from_str_radix(range.split('-').next()?, 16).ok()?,
                offset_in_file: u64::from_str_radix(offset, 16).ok()?,
                is_code: mode.contains('x'),
            })
        };
        Ok(maps.split(|&byte| byte == b'\n').filter_map(mapping).collect())
    }

    /// Whether the process is an emulator, and the functions above speak of the program that it runs.
    pub fn is_emulated(pid: u32) -> bool {
        guest(pid).is_some()
    }

    /// If the process is qemu, the program that it runs and that program's arguments. Once a rebuild has
    /// replaced the program, the path opens nothing.
    fn guest(pid: u32) -> Option<(PathBuf, Vec<OsString>)> {
        let folder = PathBuf::from(format!("/proc/{pid}"));
        let emulator = folder.join("exe").read_link().ok()?;
        emulator.file_name()?.as_bytes().starts_with(b"qemu-").then_some(())?;
        let mappings = mappings(pid).ok()?;
        let mapped = mappings.iter().map(|it| it.path.as_os_str().as_bytes());
        let words = own_arguments(pid).ok()?;
        words.iter().enumerate().find_map(|(index, word)| {
            let named = folder.join("cwd").join(word).canonicalize().unwrap_or(word.into());
            let is_named = |file: &&[u8]| {
                file.strip_suffix(b" (deleted)").unwrap_or(file) == named.as_os_str().as_bytes()
            };
            Some((OsStr::from_bytes(mapped.clone().find(is_named)?).into(), words[index + 1..].to_vec()))
        })
    }

    fn own_arguments(pid: u32) -> io::Result<Vec<OsString>> {
        let words = fs_err::read(format!("/proc/{pid}/cmdline"))?;
        let words = words.strip_suffix(&[0]).unwrap_or(&words).split(|&byte| byte == 0);
        Ok(words.skip(1).map(|word| OsStr::from_bytes(word).to_owned()).collect())
    }

    /// The libraries that the loader would give a host.
    pub fn libraries(executable: &Path) -> Result<Vec<PathBuf>> {
        let ldd = duct::cmd!("ldd", std::path::absolute(executable)?).stderr_null().unchecked();
        let listing = ldd.read().context("cannot run ldd to find the host's libraries")?;
        if let Some(library) = listing.lines().find_map(|line| line.trim().strip_suffix(" => not found")) {
            bail!(
                "the host needs {library}, which the loader cannot find; build it, or add its folder to LD_LIBRARY_PATH"
            );
        }
        let paths = listing.lines().filter_map(|line| {
            let (file, _address) = line.trim().rsplit_once(" (")?;
            Some(PathBuf::from(file.split_once(" => ").map_or(file, |(_, path)| path)))
        });
        Ok(paths.filter(|path| path.is_absolute()).collect())
    }
}
