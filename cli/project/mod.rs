//! How a host was built, found from the path of its executable.

mod description;
mod file_api;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use description::Description;

#[derive(Clone, Debug)]
pub struct HostBuild {
    /// The compiler, then any arguments that are part of its name.
    pub compiler: Vec<String>,
    /// Every flag that the host's C++ is compiled with.
    pub flags: Vec<String>,
    /// Where relative paths in `flags` start.
    pub build_dir: PathBuf,
    /// The headers that every submission sees. A relative one is looked up in the include folders.
    pub prelude: Vec<PathBuf>,
}

impl HostBuild {
    pub fn of(executable: &Path) -> Result<HostBuild> {
        let description = Description::of(executable)?;
        let build_dir = PathBuf::from(description.value("build_dir"));
        ensure!(
            build_dir.join("CMakeCache.txt").exists(),
            "{} was built in {}, which is gone; livecpp reads the compile flags there, so build it again",
            executable.display(),
            build_dir.display()
        );
        let target = file_api::target_settings(&description, &build_dir)?;

        let mut compiler = vec![description.value("compiler").to_owned()];
        for arguments in description.values("compiler_arguments") {
            compiler.extend(shell_words::split(arguments)?);
        }
        // The host's own headers may count on its precompiled ones coming first.
        let headers = target.precompiled.iter().map(String::as_str).chain(description.values("prelude"));
        let prelude = headers.map(|header| header.trim_matches(['<', '>', '"']).into()).collect();
        Ok(HostBuild { compiler, flags: target.flags, build_dir, prelude })
    }
}
