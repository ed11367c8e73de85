//! From a project's target to a host that is ready to start.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::build_dir::BuildDir;
use super::settings::{self, BuildOptions};
use super::{HostBuild, PRELUDE_FILE, seed};
use crate::build::cache::Key;
use crate::os::files::is_public;

/// A CMake target, and how to build it.
#[derive(Clone, Debug)]
pub struct Project {
    pub source_dir: PathBuf,
    pub target: String,
    pub options: BuildOptions,
}

impl Project {
    /// Configures and builds what is missing or stale, and returns the path of the host.
    pub fn build(&self) -> Result<PathBuf> {
        let build_dir = BuildDir::open(&self.source_dir, &self.options, Some(&self.target))?;
        let host = build_dir.build(&self.target)?;
        let build = HostBuild::of_current(&host)?;
        // `LiveCppInject.cmake` names this header for a target that has none of its own.
        let prelude = build.build_dir.join("livecpp").join(format!("{}-{PRELUDE_FILE}", self.target));
        if build.prelude.contains(&prelude) {
            let mut headers = build.headers;
            headers.sort();
            let stamp = format!("// {}\n", Key::of("seeded-for", &headers));
            if !std::fs::read_to_string(&prelude).is_ok_and(|text| text.starts_with(&stamp)) {
                fs_err::write(&prelude, stamp + &seed::includes(&build_dir, &self.target)?)?;
            }
        }
        Ok(host)
    }

    /// The nearest folder, from the working one upwards, that has livecpp.toml.
    pub fn settings_folder() -> Result<Option<PathBuf>> {
        Ok(upwards(&working_dir()?).find(|folder| folder.join(settings::FILE).is_file()).map(Path::to_owned))
    }

    /// The nearest folder, from the working one upwards, where a CMake project begins.
    pub fn root() -> Result<Option<PathBuf>> {
        let working_dir = working_dir()?;
        let lists = |folder: &Path| std::fs::read(folder.join("CMakeLists.txt")).ok();
        let begins = |folder: &&Path| {
            let text = lists(folder).unwrap_or_default().to_ascii_lowercase();
            let has_settings = !text.is_empty() && folder.join(settings::FILE).is_file();
            has_settings || memchr::memmem::find(&text, b"cmake_minimum_required").is_some()
        };
        let outermost = upwards(&working_dir).take_while(|folder| lists(folder).is_some()).last();
        Ok(upwards(&working_dir).find(begins).or(outermost).map(Path::to_owned))
    }
}

pub fn working_dir() -> Result<PathBuf> {
    std::env::current_dir().context("the working directory is gone")
}

/// `start` and the folders above it, less those like /tmp, where anyone could leave a project to be run.
pub fn upwards(start: &Path) -> impl Iterator<Item = &Path> {
    start.ancestors().filter(move |folder| *folder == start || !is_public(folder))
}
