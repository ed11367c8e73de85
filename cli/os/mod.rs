//! All that livecpp asks of the system that it runs on. Each platform offers the same modules, and
//! `unix` documents them. The system of the *host* may be another, and is no concern of this module.

#[cfg(not(target_os = "linux"))]
mod dependencies;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod platform;
#[cfg(test)]
mod tests;

pub use platform::*;

/// A part of a file in the memory of a process.
pub struct Mapping {
    pub path: std::path::PathBuf,
    pub address: u64,
    pub offset_in_file: u64,
    pub is_code: bool,
}

/// What tells one file, and one state of it, from another.
#[derive(Clone, Copy, Debug)]
pub struct FileState {
    pub device: u64,
    pub inode: u64,
    pub size: u64,
    pub is_file: bool,
    /// Seconds and nanoseconds. Unlike the time of modification, it cannot be set back.
    pub changed: (i64, i64),
}
