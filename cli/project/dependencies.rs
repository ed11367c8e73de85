//! Finds the headers that a host was built from: in the records that its build keeps, or else from the compiler.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use rayon::prelude::*;
use walkdir::WalkDir;

use super::HostBuild;
use crate::build::progress::progress_bar;
use crate::build::{depfile, find_ninja};
use crate::toolchain::{SystemFolders, Toolchain};

const SOURCE_EXTENSIONS: &[&str] =
    &["c", "cc", "cpp", "cxx", "c++", "C", "cppm", "ixx", "m", "mm", "cu", "s", "S"];

/// The headers in the `records`, in the order they were first read. Relative paths in them start at `build_dir`.
fn headers(records: &Records, build_dir: &Path, system: &SystemFolders) -> Vec<PathBuf> {
    let files = records.iter().flat_map(|(_, files)| files.iter().cloned());
    let files = distinct(files).into_iter().map(|file| normalised(&build_dir.join(file)));
    // The runtime is not part of the host's API.
    let is_ours = |file: &Path| {
        file.ends_with("livecpp/livecpp.h")
            || file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"livecpp_flags"))
            || file.with_file_name("../empty_host.cpp").exists()
            || file.with_file_name("../empty_host.cpp.inc").exists()
    };
    let is_compiled = |file: &Path| file.extension().is_some_and(|end| end == "gch" || end == "pch");
    let is_header =
        |file: &PathBuf| !system.hold(file) && !is_source(file) && !is_compiled(file) && !is_ours(file);
    distinct(files.filter(is_header))
}

/// How a source is compiled, for asking the compiler what it reads.
pub struct Compile<'a> {
    pub source: PathBuf,
    pub flags: Vec<String>,
    pub folder: &'a Path,
}

impl Compile<'_> {
    pub fn files_read(&self, toolchain: &Toolchain) -> Option<Vec<PathBuf>> {
        let is_c = self.source.extension().is_some_and(|end| end == "c");
        toolchain.files_read(&self.source, is_c, &self.flags, self.folder)
    }
}

/// Lists the headers of `host`, from the build's `records` and else by asking the compiler.
pub fn find_headers(
    host: &mut HostBuild,
    mut records: Records,
    mut compiles: Vec<Compile>,
    linked_at: SystemTime,
) -> Result<()> {
    let sources = records.iter().flat_map(|(_, files)| files).filter(|file| is_source(file));
    let sources: HashSet<_> = sources.map(|file| normalised(&host.build_dir.join(file))).collect();
    // MSVC lists only the headers, and its object is named for the source.
    let stems: HashSet<_> = records.iter().filter_map(|(object, _)| object.file_stem()).collect();
    compiles.retain(|it| {
        !sources.contains(&normalised(&it.source))
            && it.source.file_name().is_none_or(|it| !stems.contains(it))
    });
    if !compiles.is_empty() {
        let (toolchain, bar) =
            (Toolchain::as_built(host)?, progress_bar("Listing the host's headers".to_owned()));
        bar.set_length(compiles.len() as u64);
        let read = |compile: &Compile| compile.files_read(&toolchain).inspect(|_| bar.inc(1));
        for (compile, files) in compiles.iter().zip(Vec::from_par_iter(compiles.par_iter().map(read))) {
            // Once edited, a file may no longer include what it did.
            if files.as_ref().is_none_or(|files| files.iter().any(|file| is_modified_since(file, linked_at)))
            {
                let source = compile.source.display();
                host.gap_in_headers = Some(format!("its build keeps no list of what {source} included then"));
            }
            records.push((compile.source.clone(), files.unwrap_or_default()));
        }
    }
    host.headers = headers(&records, &host.build_dir, &host.system_folders()?);
    Ok(())
}

/// What each compile read, under the path of its object or depfile.
pub type Records = Vec<(PathBuf, Vec<PathBuf>)>;

/// Only those that name files which exist.
pub fn records(build_dir: &Path, config: &str, folders: &[PathBuf]) -> Result<Records> {
    let folders: Vec<_> = folders.iter().map(|folder| normalised(folder)).collect();
    let mut records = match build_dir.join(".ninja_deps").exists() {
        true => from_ninja(build_dir, config, &folders)?,
        false => from_depfiles(&folders),
    };
    // ninja cuts a path in two at such characters as `'` and `;`.
    let files: HashSet<_> = records.iter().flat_map(|(_, files)| files).collect();
    let absent: HashSet<_> =
        files.into_iter().filter(|file| !build_dir.join(file).is_file()).cloned().collect();
    records.retain(|(_, files)| !files.iter().any(|file| absent.contains(file)));
    Ok(records)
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

/// A time in the future tells of a wrong clock, not of an edit.
pub fn is_modified_since(file: &Path, time: SystemTime) -> bool {
    file.metadata()
        .and_then(|it| it.modified())
        .is_ok_and(|modified| modified > time && modified <= SystemTime::now())
}
