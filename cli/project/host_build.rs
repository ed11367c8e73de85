//! How a host was built, found from the path of its executable.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Description, cmake_host, compile_commands};
use crate::build::cache::{Cache, Key};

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
    /// The command that runs it, if it is cross-built.
    #[serde(default)]
    pub emulator: Vec<String>,
    #[serde(skip)]
    pub executable: Option<PathBuf>,
    /// Differs for each link of the executable.
    pub identity: String,
    pub linked_at: Option<SystemTime>,
}

impl HostBuild {
    pub fn of(executable: &Path) -> Result<HostBuild> {
        Ok(HostBuild {
            executable: Some(std::path::absolute(executable)?),
            ..Self::described_by(executable)?
        })
    }

    fn described_by(executable: &Path) -> Result<HostBuild> {
        let description = Description::of(executable)?;
        let build_dir = Path::new(description.value("build_dir"));
        if build_dir.as_os_str().is_empty() {
            return compile_commands::describe(executable)?.stamped(executable);
        }
        ensure!(
            build_dir.join("CMakeCache.txt").exists(),
            "{} was built in {}, which is gone; livecpp reads the compile flags there, so build it again",
            executable.display(),
            build_dir.display()
        );
        // Remembered, so that this executable keeps its flags when its build moves on.
        let describe = || cmake_host::describe(&description)?.stamped(executable);
        Cache::open()?.remember(&identity(executable)?, |_| true, describe)
    }

    fn stamped(self, file: &Path) -> Result<HostBuild> {
        Ok(HostBuild {
            identity: identity(file)?.to_string(),
            linked_at: Some(fs_err::metadata(file)?.modified()?),
            ..self
        })
    }
}

fn identity(file: &Path) -> Result<Key> {
    let state = crate::os::files::state(file)?;
    Ok(Key::of("host", &(state.device, state.inode, state.size, fs_err::metadata(file)?.modified()?)))
}
