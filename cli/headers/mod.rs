//! Reads a host's headers into one model of its API, with a libclang that is loaded at run time.

mod collect;
mod declarations;
mod model;
mod types;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clang::diagnostic::{Diagnostic, Severity};
use clang::{Clang, Index, TranslationUnit, Unsaved};
use walkdir::WalkDir;

pub use model::*;

use crate::build::include_line;
use crate::build::progress::explain;
use crate::project::normalised;
use crate::toolchain::SystemFolders;

const MAIN_FILE: &str = "livecpp-headers.cpp";
const EXTENSIONS: &[&str] = &["h", "hh", "hpp", "hxx", "h++"];
const MOST_ERRORS: usize = 5;
const INSTALL: &str = "install it (Debian and Ubuntu: `apt install libclang-dev`; Fedora: `dnf install \
                       clang-devel`), or set LIBCLANG_PATH to its folder";

/// What `headers` themselves declare; a folder stands for all the headers below it.
/// `prelude` is included before them.
pub fn read(headers: &[PathBuf], prelude: &[PathBuf], flags: &[String]) -> Result<Api> {
    read_or(headers, prelude, flags, |_| false)
}

/// The same, but headers that only include others stand for those in their own folders.
/// Many libraries share a folder of the `system`.
pub fn read_through_umbrellas(
    headers: &[PathBuf],
    prelude: &[PathBuf],
    flags: &[String],
    system: &SystemFolders,
) -> Result<Api> {
    let files = all_files(headers)?;
    let folders = Vec::from_iter(files.iter().filter_map(|it| it.parent()).filter(|it| !system.include(it)));
    read_or(headers, prelude, flags, |file| folders.iter().any(|folder| file.starts_with(folder)))
}

/// The `#include` lines that [`read`] parses.
pub fn source(headers: &[PathBuf], prelude: &[PathBuf]) -> Result<String> {
    prelude.iter().chain(&all_files(headers)?).map(|it| include_line(it)).collect()
}

/// An error in some source.
pub struct Mistake {
    pub message: String,
    /// The lines of that source which it or its notes point to.
    pub lines: Vec<usize>,
}

/// All that keeps `source` from compiling.
pub fn mistakes(source: &str, flags: &[String]) -> Result<Vec<Mistake>> {
    let mistake = |diagnostic: &Diagnostic| {
        let places = diagnostic.get_children().into_iter().map(|note| note.get_location());
        let places =
            [diagnostic.get_location()].into_iter().chain(places).map(|it| it.get_expansion_location());
        let own = places.filter(|place| place.file.is_some_and(|file| file.get_path().ends_with(MAIN_FILE)));
        Mistake { message: diagnostic.get_text(), lines: own.map(|place| place.line as usize).collect() }
    };
    parse(source, &[flags, &["-ferror-limit=0".to_owned()]].concat(), |unit| {
        Ok(unit.get_diagnostics().iter().filter(|it| error(it).is_some()).map(mistake).collect())
    })
}

/// `instead` chooses the files if the headers declare nothing.
fn read_or(
    headers: &[PathBuf],
    prelude: &[PathBuf],
    flags: &[String],
    instead: impl Fn(&Path) -> bool,
) -> Result<Api> {
    let headers = all_files(headers)?;
    parse(&source(&headers, prelude)?, flags, |unit| {
        let errors: Vec<_> = unit.get_diagnostics().iter().filter_map(error).take(MOST_ERRORS).collect();
        let errors = errors.join("\n  ");
        let cure = match errors.contains("'stddef.h' file not found") {
            true => format!("libclang lacks its own headers; {INSTALL}"),
            false => "give the flags that they need with -I, -D, --std or --flag".to_owned(),
        };
        ensure!(errors.is_empty(), "the headers do not compile:\n  {errors}\nnote: {cure}");
        let files: HashSet<_> = headers.iter().filter_map(|header| unit.get_file(header)).collect();
        let api = collect::api(unit, |file| files.contains(&file));
        Ok(if api.is_empty() {
            collect::api(unit, |file| instead(&normalised(&file.get_path())))
        } else {
            api
        })
    })
}

fn parse<T>(source: &str, flags: &[String], look: impl FnOnce(&TranslationUnit) -> Result<T>) -> Result<T> {
    let standard = flags.iter().rev().find_map(|flag| flag.strip_prefix("-std="));
    let language = if standard.is_some_and(|it| !it.contains("++")) { "-xc" } else { "-xc++" };
    // Nobody writes this visibility, so it shows which declarations have none of their own.
    let own_flags = [language, "-w", "-fvisibility=protected"];
    let mut arguments = Vec::from_iter(flags.iter().map(String::as_str).chain(own_flags).map(String::from));
    ensure!(!arguments.concat().contains('\0'), "a compiler flag holds a zero byte");

    let clang = Clang::new().map_err(|cause| {
        explain(cause);
        anyhow!("reading headers needs libclang, which is missing or does not load; {INSTALL}")
    })?;
    explain(format_args!("libclang, {}: {}", clang::get_version(), shell_words::join(&arguments)));
    let index = Index::new(&clang, false, false);
    if flags.iter().any(|flag| flag.starts_with("--target=")) {
        arguments.splice(0..0, resource_dir(&index).map(|it| format!("-resource-dir={}", it.display())));
    }
    let unit =
        index.parser(MAIN_FILE).arguments(&arguments).unsaved(&[Unsaved::new(MAIN_FILE, source)]).parse();
    let unit = unit.with_context(|| format!("libclang refuses the flags `{}`", shell_words::join(flags)))?;
    look(&unit)
}

/// Where libclang's own headers are. Debian's finds them only when it reads for this machine.
fn resource_dir(index: &Index) -> Option<PathBuf> {
    let source = [Unsaved::new(MAIN_FILE, "#include <stdarg.h>")];
    let unit = index.parser(MAIN_FILE).unsaved(&source).parse().ok()?;
    let file = unit.get_entity().get_children().last()?.get_location()?.get_file_location().file?;
    file.get_path().ancestors().nth(2).map(Path::to_owned)
}

fn all_files(headers: &[PathBuf]) -> Result<Vec<PathBuf>> {
    Ok(headers.iter().map(|path| files_at(path)).collect::<Result<Vec<_>>>()?.concat())
}

fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    ensure!(path.exists(), "there is no header at {}", path.display());
    let mut files = Vec::new();
    for entry in WalkDir::new(normalised(&std::path::absolute(path)?)).sort_by_file_name() {
        let entry = entry?;
        let end = entry.path().extension().unwrap_or_default();
        let is_header = entry.depth() == 0 || EXTENSIONS.iter().any(|known| end.eq_ignore_ascii_case(known));
        files.extend((is_header && entry.path().is_file()).then(|| entry.into_path()));
    }
    ensure!(!files.is_empty(), "{} holds no headers", path.display());
    Ok(files)
}

/// A flag that only GCC knows is no reason to stop.
fn error(diagnostic: &Diagnostic) -> Option<String> {
    let (text, place) = (diagnostic.get_text(), diagnostic.get_location().get_expansion_location());
    if diagnostic.get_severity() < Severity::Error || text.starts_with("unknown argument") {
        return None;
    }
    let place = place.file.map(|file| format!("{}:{}: ", file.get_path().display(), place.line));
    Some(place.unwrap_or_default() + &text)
}
