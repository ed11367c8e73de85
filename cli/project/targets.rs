//! Tells a project's main target from its tests, examples and borrowed code.

use std::path::Path;

use anyhow::{Result, anyhow};

use super::file_api::{Codemodel, Target};
use super::settings::suggestion;

const SIDE_WORDS: &[&str] = &["test", "bench", "example", "sample", "fuzz", "demo"];
const BORROWED_FOLDERS: &[&str] =
    &["thirdparty", "3rdparty", "extern", "external", "externals", "vendor", "deps", "vcpkginstalled"];

/// The one target that is plainly the project's product.
pub fn obvious(model: &Codemodel) -> Result<Option<String>> {
    let all = model.linkable_targets()?;
    let is_side = |target: &Target| {
        let place = format!("{} {}", target.name, target.paths.source.display()).to_lowercase();
        SIDE_WORDS.iter().any(|word| place.contains(word)) || is_borrowed(&target.paths.source)
    };
    let rules: [&dyn Fn(&Target) -> bool; 5] = [
        &|target| letters(&target.name) == letters(model.project_name()),
        &|target| target.is_executable() && !is_side(target),
        &|target| !is_side(target),
        &Target::is_executable,
        &|_| true,
    ];
    // The first rule that any target meets decides.
    let mut matches = rules.iter().map(|rule| Vec::from_iter(all.iter().filter(|target| rule(target))));
    Ok(matches.find(|found| !found.is_empty()).filter(|found| found.len() == 1).map(|it| it[0].name.clone()))
}

/// Whether a path, relative to the project, lies in someone else's code.
pub fn is_borrowed(path: &Path) -> bool {
    path.iter().any(|part| BORROWED_FOLDERS.contains(&letters(&part.to_string_lossy()).as_str()))
}

/// As `yaml.h` is for `yaml-cpp` or `libyaml`.
pub fn is_named_for(header: &Path, target: &str) -> bool {
    let stem = letters(&header.file_stem().unwrap_or_default().to_string_lossy());
    target
        .strip_prefix("lib")
        .unwrap_or(target)
        .split(['-', '_'])
        .chain([target])
        .any(|part| letters(part) == stem)
}

pub fn names(model: &Codemodel) -> Result<Vec<String>> {
    Ok(model.linkable_targets()?.into_iter().map(|target| target.name).collect())
}

/// The error for a target that cannot have a prompt.
pub fn unknown(model: &Codemodel, name: &str) -> Result<anyhow::Error> {
    let names = names(model)?;
    let advice = suggestion(name, &names);
    Ok(anyhow!("{} has no executable or library named `{name}`; {advice}", model.source_dir.display()))
}

fn letters(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
