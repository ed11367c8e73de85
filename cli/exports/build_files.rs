//! What the static libraries and objects in a binary's build tell, and the linked file no longer does.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use goblin::archive::Archive;
use goblin::elf::{Elf, sym};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::subject::Subject;
use crate::binary::image::{self, Image};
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
    let libraries = files(subject, &["a", "lib"]);
    libraries.iter().filter_map(|file| read(file, &subject.main().image)).flatten().collect()
}

/// The symbols that some ELF object defines, other than as inline or instantiated.
pub fn strong_definitions(subject: &Subject) -> HashSet<String> {
    let in_object = |file: PathBuf| {
        let bytes = image::map(&file).ok()?;
        let elf = Elf::parse(&bytes).ok()?;
        let strong =
            elf.syms.iter().filter(|symbol| symbol.st_bind() == sym::STB_GLOBAL && symbol.st_shndx != 0);
        Some(Vec::from_iter(strong.filter_map(|symbol| Some(elf.strtab.get_at(symbol.st_name)?.to_owned()))))
    };
    files(subject, &["o"]).into_par_iter().filter_map(in_object).flatten().collect()
}

fn files(subject: &Subject, extensions: &[&str]) -> Vec<PathBuf> {
    let Some((folder, depth)) = build_folder(subject) else { return Vec::new() };
    let entries = WalkDir::new(folder).max_depth(depth).sort_by_file_name().into_iter().flatten();
    let is_wanted =
        |file: &PathBuf| file.extension().is_some_and(|end| extensions.iter().any(|it| end == *it));
    entries.map(|entry| entry.into_path()).filter(is_wanted).collect()
}

fn build_folder(subject: &Subject) -> Option<(PathBuf, usize)> {
    let described = subject.description.as_ref().map(|it| PathBuf::from(it.value("build_dir")));
    let beside = std::path::absolute(&subject.main().path).ok()?.parent()?.to_owned();
    let is_build = |folder: &&Path| BUILD_MARKS.iter().any(|mark| folder.join(mark).is_file());
    match described.filter(|it| it.is_absolute()).or(upwards(&beside).find(is_build).map(Path::to_owned)) {
        Some(build) => Some((build, usize::MAX)),
        None => {
            (!super::subject::is_with_the_system(&beside)).then(|| (beside.clone(), DEPTH_OUTSIDE_A_BUILD))
        }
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
