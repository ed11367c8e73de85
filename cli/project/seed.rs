//! Writes a first prelude: the project's headers that a target's sources include, and that compile together.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::build_dir::BuildDir;
use super::dependencies::{distinct, is_source, normalised};
use super::file_api::{CompileGroup, Target};
use super::user_build::UserBuild;
use super::{HostBuild, cmake_host, targets};
use crate::build::progress::{progress_bar, with_spinner};
use crate::build::{Trial, include_line};
use crate::toolchain::Toolchain;

struct Header {
    /// As an `#include` at the top of the project spells it.
    name: PathBuf,
    is_c: bool,
}

/// The `#include` lines, and a comment for each header that was left out.
pub fn includes(build: &BuildDir, target: &str) -> Result<String> {
    let targets = build.model.with_libraries(build.host(target)?)?;
    let mut host = cmake_host::settings(&build.model, target, &targets)?;
    host.build_dir = build.cmake.build_dir.clone();
    host.compiler = UserBuild::read(&host.build_dir).map(|cache| cache.compiler()).unwrap_or_default();
    let toolchain = Toolchain::as_built(&host)?;

    let (mut included, complete) = scan(&host, &toolchain, &targets)?;
    if !complete {
        // Some headers exist only once the build has generated them.
        build.build(target)?;
        included = scan(&host, &toolchain, &targets)?.0;
    }
    let root = &build.model.source_dir;
    let search_dirs = [toolchain.include_dirs(), &host.source_folders].concat();
    let library = targets.iter().find(|it| it.name == target && it.is_library());
    if let (Some(library), Some(user)) = (library, targets[0].runtime_group()) {
        // No source of a library includes the header that gathers its API, and a header-only one has no sources.
        let has_sources = library.own_sources().next().is_some();
        let public_dirs: Vec<_> = user.includes.iter().map(|dir| normalised(&dir.path)).collect();
        let public =
            headers_under(&public_dirs, root).filter(|it| !has_sources || targets::is_named_for(it, target));
        included.splice(..0, public.map(|header| (header, library.main_group("C").is_some())));
    }
    let name_of = |header: &Path| {
        let within = |dir: &Path| header.strip_prefix(dir).ok().map(Path::to_owned);
        let in_sources = within(root).filter(|_| within(&host.build_dir).is_none());
        let searched = || search_dirs.iter().find_map(|dir| within(&normalised(dir)));
        let name = in_sources.or_else(searched).filter(|_| !toolchain.system_folders().hold(header));
        let is_borrowed =
            [within(&host.build_dir), name.clone()].iter().flatten().any(|it| targets::is_borrowed(it));
        name.filter(|name| !is_borrowed && !name.starts_with("cmake/livecpp"))
    };
    let paths = distinct(included.iter().map(|(header, _)| header.clone()));
    let headers = paths.iter().filter_map(|path| {
        let is_c = included.iter().any(|(header, from_c)| header == path && *from_c) && !mentions_cpp(path);
        Some(Header { name: name_of(path)?, is_c })
    });
    let lines: Vec<_> = headers.map(|header| header.line()).collect::<Result<_>>()?;

    let trial = Trial::new(toolchain.with_quote_dir(root), &host.prelude)?;
    with_spinner("Finding the headers that compile together", || compiling_together(&trial, lines))
}

/// A header that fails is tried again after all the others, since it may count on one of them.
fn compiling_together(trial: &Trial, candidates: Vec<String>) -> Result<String> {
    let mut sifted = candidates.clone();
    if !sifted.is_empty() {
        sift(trial, &mut sifted, 0)?;
    }
    let (mut lines, failed): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|line| sifted.contains(line));
    let kept = lines.len();
    if !failed.is_empty() {
        lines.extend(failed);
        sift(trial, &mut lines, kept)?;
    }
    Ok(lines.concat())
}

/// Comments out each of `lines[first..]` that fails after those before it.
fn sift(trial: &Trial, lines: &mut [String], first: usize) -> Result<()> {
    while let Some(objection) = trial.objection(lines)? {
        let only = (lines.len() == first + 1).then_some(first);
        let Some(culprit) = objection.part.filter(|&part| part >= first).or(only) else {
            let middle = first.midpoint(lines.len());
            sift(trial, &mut lines[..middle], first)?;
            return sift(trial, lines, middle);
        };
        let include = lines[culprit].lines().find(|line| line.starts_with('#'));
        let include =
            include.with_context(|| format!("the host's flags do not compile C++: {}", objection.reason))?;
        lines[culprit] = format!("// {include} is left out: {}\n", objection.reason.trim_end_matches('\\'));
    }
    Ok(())
}

/// Each header that a source includes itself, and whether that source is C. Also whether all were found.
fn scan(host: &HostBuild, toolchain: &Toolchain, targets: &[Target]) -> Result<(Vec<(PathBuf, bool)>, bool)> {
    let is_own = |target: &&Target| target.is_executable() || !targets::is_borrowed(&target.paths.source);
    let sources: Vec<_> = targets.iter().filter(is_own).flat_map(Target::own_sources).collect();
    let bar = progress_bar("Reading the sources".to_owned());
    bar.set_length(sources.len() as u64);
    let scan_one = |&(source, group): &(&Path, &CompileGroup)| -> Result<_> {
        let is_c = group.language == "C";
        let (tree, succeeded) = toolchain.include_tree(source, is_c, &group.flags()?, &host.build_dir)?;
        bar.inc(1);
        let headers = directly_included(&tree).into_iter();
        let headers = headers.map(|header| (normalised(&host.build_dir.join(header)), is_c));
        Ok((Vec::from_iter(headers), succeeded))
    };
    let results: Vec<_> = sources.par_iter().map(scan_one).collect::<Result<_>>()?;
    let complete = results.iter().all(|(_, succeeded)| *succeeded);
    Ok((results.into_iter().flat_map(|(headers, _)| headers).collect(), complete))
}

/// In a unity build, sources include sources.
fn directly_included(tree: &[(usize, PathBuf)]) -> Vec<PathBuf> {
    let mut headers = Vec::new();
    let mut source_depth = 0;
    for (depth, file) in tree {
        if *depth <= source_depth + 1 {
            source_depth = *depth;
            if !is_source(file) {
                source_depth -= 1;
                headers.push(file.into());
            }
        }
    }
    headers
}

/// The outermost first, since those usually include the rest in the right order.
fn headers_under(include_dirs: &[PathBuf], root: &Path) -> impl Iterator<Item = PathBuf> {
    let own_dirs = include_dirs.iter().filter(|dir| dir.starts_with(root));
    // Tools keep old copies of headers in hidden folders.
    let is_visible = |file: &walkdir::DirEntry| {
        file.depth() == 0 || !file.file_name().as_encoded_bytes().starts_with(b".")
    };
    let files = own_dirs
        .flat_map(|dir| WalkDir::new(dir).sort_by_file_name().into_iter().filter_entry(is_visible))
        .flatten();
    let is_header = |file: &Path| {
        file.extension().is_some_and(|end| ["h", "hh", "hpp", "hxx"].iter().any(|it| end == *it))
    };
    let mut headers: Vec<_> = files.filter(|file| is_header(file.path())).collect();
    headers.sort_by_key(walkdir::DirEntry::depth);
    headers.into_iter().map(|file| normalised(file.path()))
}

/// Such a header chooses its own linkage.
fn mentions_cpp(header: &Path) -> bool {
    std::fs::read(header).is_ok_and(|text| memchr::memmem::find(&text, b"__cplusplus").is_some())
}

impl Header {
    fn line(&self) -> Result<String> {
        let include = include_line(&self.name)?;
        Ok(if self.is_c { format!("extern \"C\" {{\n{include}}}\n") } else { include })
    }
}
