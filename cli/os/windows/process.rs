//! Facts about programs and other processes.

use std::ffi::{OsString, c_void};
use std::io;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use anyhow::{Context, Result};
use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::Foundation::RtlNtStatusToDosError;
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPPROCESS,
};
use windows_sys::Win32::System::Threading::{
    OpenProcess, PEB, PROCESS_BASIC_INFORMATION, PROCESS_NAME_WIN32, PROCESS_QUERY_LIMITED_INFORMATION,
    PROCESS_VM_READ, QueryFullProcessImageNameW, RTL_USER_PROCESS_PARAMETERS,
};
use windows_sys::Win32::UI::Shell::CommandLineToArgvW;

use super::security::{Local, until_zero};
use super::{check, owned};

const LONGEST_PATH: usize = 32768;

/// The file of a running program cannot be replaced. Empty if the process is gone.
pub fn image(pid: u32) -> PathBuf {
    executable(pid).unwrap_or_default()
}

/// Only an ELF host is read by them.
pub fn mappings(_pid: u32) -> io::Result<Vec<crate::os::Mapping>> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn read_memory(_pid: u32, _address: u64, _into: &mut [u8]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn is_emulated(_pid: u32) -> bool {
    false
}

pub fn executable(pid: u32) -> io::Result<PathBuf> {
    let (process, mut path, mut size) = (open(pid, 0)?, vec![0; LONGEST_PATH], LONGEST_PATH as u32);
    // SAFETY: the buffer is as large as is said.
    check(unsafe {
        QueryFullProcessImageNameW(process.as_raw_handle(), PROCESS_NAME_WIN32, path.as_mut_ptr(), &mut size)
    })?;
    Ok(OsString::from_wide(&path[..size as usize]).into())
}

pub fn arguments(pid: u32) -> io::Result<Vec<OsString>> {
    let (line, mut count) = (command_line(&open(pid, PROCESS_VM_READ)?)?, 0);
    // SAFETY: the line ends in a zero, and so does each of the `count` words.
    unsafe {
        let words = Local(CommandLineToArgvW(line.as_ptr(), &mut count).cast());
        check((!words.0.is_null()).into())?;
        let words = std::slice::from_raw_parts(words.0.cast::<*const u16>(), count as usize);
        Ok(words.iter().skip(1).map(|&word| OsString::from_wide(until_zero(word))).collect())
    }
}

/// Looks where the loader would. Windows' own are left out.
pub fn libraries(executable: &Path) -> Result<Vec<PathBuf>> {
    let system = Path::new(&std::env::var_os("SystemRoot").unwrap_or_default()).join("System32");
    let mut folders = vec![std::path::absolute(executable)?.with_file_name(""), system.clone(), ".".into()];
    folders.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
    crate::os::dependencies::follow(executable, |bytes, _| {
        let mut found = Vec::new();
        for name in goblin::pe::PE::parse(bytes)?.libraries.into_iter().map(str::to_lowercase) {
            // These name parts of Windows, and are no files.
            if name.starts_with("api-ms-") || name.starts_with("ext-ms-") {
                continue;
            }
            let path = folders.iter().map(|folder| folder.join(&name)).find(|path| path.is_file());
            let path = path.with_context(|| {
                format!(
                    "the host needs {name}, which the loader cannot find; build it, or add its folder to PATH"
                )
            })?;
            found.extend((!path.starts_with(&system)).then_some(path));
        }
        Ok(found)
    })
}

/// The ids of all that run.
pub(super) fn all() -> io::Result<Vec<u32>> {
    let mut entry = PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
    let mut ids = Vec::new();
    // SAFETY: the handle is open, and the entry holds its size.
    unsafe {
        let processes = owned(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0))?;
        let mut found = Process32FirstW(processes.as_raw_handle(), &mut entry);
        while found != 0 {
            ids.push(entry.th32ProcessID);
            found = Process32NextW(processes.as_raw_handle(), &mut entry);
        }
    }
    Ok(ids)
}

/// With the right to ask about it, and `rights`.
pub(super) fn open(pid: u32, rights: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the call has no conditions.
    unsafe { owned(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | rights, 0, pid)) }
}

/// Ended by a zero.
fn command_line(process: &OwnedHandle) -> io::Result<Vec<u16>> {
    let process = process.as_raw_handle();
    let mut basics = PROCESS_BASIC_INFORMATION::default();
    let (mut block, mut parameters) = (PEB::default(), RTL_USER_PROCESS_PARAMETERS::default());
    // SAFETY: each call fills in plain data of the size that it is told.
    unsafe {
        let read = |from: *mut c_void, to: *mut c_void, size| {
            check(ReadProcessMemory(process, from, to, size, null_mut()))
        };
        let size = size_of_val(&basics) as u32;
        let status = NtQueryInformationProcess(
            process,
            ProcessBasicInformation,
            (&raw mut basics).cast(),
            size,
            null_mut(),
        );
        if status < 0 {
            return Err(io::Error::from_raw_os_error(RtlNtStatusToDosError(status).cast_signed()));
        }
        read(basics.PebBaseAddress.cast(), (&raw mut block).cast(), size_of_val(&block))?;
        read(block.ProcessParameters.cast(), (&raw mut parameters).cast(), size_of_val(&parameters))?;
        let text = parameters.CommandLine;
        let mut line = vec![0u16; usize::from(text.Length) / 2 + 1];
        read(text.Buffer.cast(), line.as_mut_ptr().cast(), (line.len() - 1) * 2)?;
        Ok(line)
    }
}
