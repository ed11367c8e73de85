//! The symbols of the static libraries in a binary's build, from their indexes.

use std::path::{Path, PathBuf};

use goblin::archive::Archive;
use walkdir::WalkDir;

use super::subject::Subject;
use crate::binary::image::{self, Image};
use crate::build::is_installed;
use crate::project::upwards;

/// A file that only the top of a build directory has.
const BUILD_MARKS: &[&str] = &["CMakeCache.txt", "build.ninja"];
/// How far below a binary's folder to look when it lies in no build directory.
const DEPTH_OUTSIDE_A_BUILD: usize = 2;

pub struct Member {
    pub symbol: String,
    /// The file names of the library, and of the object in it.
    pub archive: String,
    pub object: String,
}

/// These only help to explain, so a library that cannot be read is passed over.
pub fn members(subject: &Subject) -> Vec<Member> {
    let Some((folder, depth)) = build_folder(subject) else { return Vec::new() };
    let files = WalkDir::new(folder).max_depth(depth).sort_by_file_name().into_iter().flatten();
    let libraries =
        files.filter(|file| file.path().extension().is_some_and(|end| end == "a" || end == "lib"));
    libraries.filter_map(|file| read(file.path(), &subject.main().image)).flatten().collect()
}

fn build_folder(subject: &Subject) -> Option<(PathBuf, usize)> {
    let described = subject.description.as_ref().map(|it| PathBuf::from(it.value("build_dir")));
    let beside = std::path::absolute(&subject.main().path).ok()?.parent()?.to_owned();
    let is_build = |folder: &&Path| BUILD_MARKS.iter().any(|mark| folder.join(mark).is_file());
    match described.filter(|it| it.is_absolute()).or(upwards(&beside).find(is_build).map(Path::to_owned)) {
        Some(build) => Some((build, usize::MAX)),
        None => (!is_installed(&beside)).then(|| (beside.clone(), DEPTH_OUTSIDE_A_BUILD)),
    }
}

fn read(path: &Path, image: &Image) -> Option<Vec<Member>> {
    let bytes = image::map(path).ok()?;
    let archive = Archive::parse(&bytes).ok()?;
    let mut members = Vec::new();
    for (object, _, symbols) in archive.summarize() {
        for symbol in symbols {
            if symbol.starts_with("__imp_") {
                // An import library defines nothing itself.
                return None;
            }
            members.push(Member {
                symbol: image.undecorated(symbol).to_owned(),
                archive: path.file_name()?.to_string_lossy().into_owned(),
                object: object.to_owned(),
            });
        }
    }
    Some(members)
}
