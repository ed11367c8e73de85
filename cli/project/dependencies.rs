//! Finds the headers that a host was built from, in the records that its build keeps.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use crate::build::{depfile, find_ninja, is_installed};

const SOURCE_EXTENSIONS: &[&str] = &["c", "cc", "cpp", "cxx", "c++", "C", "m", "mm", "cu", "s", "S"];

/// The headers behind the objects in `folders`, in the order they were first read.
/// Relative paths in the records start at `build_dir`.
pub fn of_folders(build_dir: &Path, config: &str, folders: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let files = records(build_dir, config, folders)?.into_iter().flat_map(|(_, files)| files);
    let files = distinct(files).into_iter().map(|file| normalised(&build_dir.join(file)));
    // The runtime is not part of the host's API.
    let is_ours = |file: &Path| {
        file.ends_with("livecpp/livecpp.h")
            || file.with_file_name("../empty_host.cpp").exists()
            || file.with_file_name("../empty_host.cpp.inc").exists()
    };
    let is_compiled = |file: &Path| file.extension().is_some_and(|end| end == "gch" || end == "pch");
    let is_header =
        |file: &PathBuf| !is_installed(file) && !is_source(file) && !is_compiled(file) && !is_ours(file);
    Ok(distinct(files.filter(is_header)))
}

/// What each compile read, under the path of its object or depfile.
pub type Records = Vec<(PathBuf, Vec<PathBuf>)>;

pub fn records(build_dir: &Path, config: &str, folders: &[PathBuf]) -> Result<Records> {
    let folders: Vec<_> = folders.iter().map(|folder| normalised(folder)).collect();
    match build_dir.join(".ninja_deps").exists() {
        true => from_ninja(build_dir, config, &folders),
        false => Ok(from_depfiles(&folders)),
    }
}

fn from_ninja(build_dir: &Path, config: &str, folders: &[PathBuf]) -> Result<Records> {
    let of_config = format!("build-{config}.ninja");
    let manifest = if build_dir.join(&of_config).exists() { &of_config } else { "build.ninja" };
    let listing =
        duct::cmd!(find_ninja()?, "-f", manifest, "-t", "deps").dir(build_dir).stderr_null().read()?;
    let mut records = Records::new();
    for line in listing.lines() {
        if let Some(file) = line.strip_prefix("    ") {
            records.last_mut().into_iter().for_each(|(_, files)| files.push(file.into()));
        } else if let Some((object, _)) = line.rsplit_once(": #deps") {
            records.push((build_dir.join(object), Vec::new()));
        }
    }
    records.retain(|(object, _)| folders.iter().any(|folder| object.starts_with(folder)));
    Ok(records)
}

fn from_depfiles(folders: &[PathBuf]) -> Records {
    let files = folders.iter().flat_map(|folder| WalkDir::new(folder).sort_by_file_name()).flatten();
    let depfiles = files.filter(|file| file.path().extension().is_some_and(|end| end == "d"));
    let read = |file: PathBuf| std::fs::read_to_string(&file).ok().map(|rule| (file, depfile::parse(&rule)));
    depfiles.filter_map(|file| read(file.into_path())).collect()
}

pub fn is_source(file: &Path) -> bool {
    file.extension().is_some_and(|end| SOURCE_EXTENSIONS.iter().any(|known| end == *known))
}

/// Each path once, where it first appears.
pub fn distinct(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    paths.into_iter().filter(|path| seen.insert(path.clone())).collect()
}

/// Resolves `.` and `..` by the text alone, as CMake and ninja do.
pub fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir && result.file_name().is_some() {
            result.pop();
        } else {
            result.push(part);
        }
    }
    result
}
