//! How a host was built, found from the path of its executable.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Description, cmake_host, compile_commands};
use crate::build::cache::{Cache, Key};
use crate::toolchain::SystemFolders;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HostBuild {
    /// The compiler, then any arguments that are part of its name.
    pub compiler: Vec<String>,
    /// Every flag that the host's C++ is compiled with.
    pub flags: Vec<String>,
    /// Where relative paths in `flags` start.
    pub build_dir: PathBuf,
    /// The headers that every submission sees. A relative one is looked up in the include folders.
    pub prelude: Vec<PathBuf>,
    /// The `-D` flags that only the host's libraries are compiled with.
    pub library_definitions: Vec<String>,
    /// The folders of its sources, and those that only its libraries search.
    pub source_folders: Vec<PathBuf>,
    /// The headers that went into it, other than the system's.
    pub headers: Vec<PathBuf>,
    /// Why `headers` may lack some.
    pub gap_in_headers: Option<String>,
    /// The command that runs it, if it is cross-built.
    #[serde(default)]
    pub emulator: Vec<String>,
    #[serde(skip)]
    pub executable: Option<PathBuf>,
    /// Differs for each link of the executable.
    pub identity: String,
    pub linked_at: Option<SystemTime>,
}

/// Why livecpp cannot tell a host's flags, with the cure.
#[derive(Debug)]
pub struct UnknownFlags(pub String);

impl HostBuild {
    pub fn of(executable: &Path) -> Result<HostBuild> {
        Self::described_by(executable, false)
    }

    /// For a host that its build has just found to be up to date.
    pub(super) fn of_current(executable: &Path) -> Result<HostBuild> {
        Self::described_by(executable, true)
    }

    pub fn system_folders(&self) -> Result<SystemFolders> {
        SystemFolders::of(&[&self.compiler[..], &self.flags].concat())
    }

    fn described_by(executable: &Path, is_current: bool) -> Result<HostBuild> {
        let description = Description::of(executable)?;
        let (build_dir, linked_at) =
            (Path::new(description.value("build_dir")), fs_err::metadata(executable)?.modified()?);
        let is_cmake = !build_dir.as_os_str().is_empty();
        ensure!(
            !is_cmake || build_dir.join("CMakeCache.txt").exists(),
            "{} was built in {}, which is gone; livecpp reads the compile flags there, so build it again",
            executable.display(),
            build_dir.display()
        );
        let key = identity(executable)?;
        let describe = || {
            if is_cmake && !is_current {
                cmake_host::check_flags(&description, linked_at)?;
            }
            let build = match is_cmake {
                true => cmake_host::describe(&description, linked_at)?,
                false => compile_commands::describe(executable, linked_at)?,
            };
            Ok(HostBuild { identity: key.to_string(), linked_at: Some(linked_at), ..build })
        };
        // Remembered, so that this executable keeps its flags when its build moves on.
        let mut build = Cache::open()?.remember(&key, |_| true, describe)?;
        if !is_cmake {
            build.prelude = compile_commands::prelude_above(&build.source_folders);
        }
        Ok(HostBuild { executable: Some(std::path::absolute(executable)?), ..build })
    }
}

impl std::fmt::Display for UnknownFlags {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "livecpp cannot tell which flags the host was built with: {}", self.0)
    }
}

impl std::error::Error for UnknownFlags {}

fn identity(file: &Path) -> Result<Key> {
    let state = crate::os::files::state(file)?;
    Ok(Key::of("host-build", &(state.device, state.inode, state.size, fs_err::metadata(file)?.modified()?)))
}
