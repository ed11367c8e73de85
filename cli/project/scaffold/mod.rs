//! Plans what `livecpp init` adds to a project or takes out of it. Nothing is written until the
//! change is applied.

mod change;
mod lists;
mod manifest;
mod settings_file;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::build_dir::{BuildDir, own_builds};
use super::cmake_host::identifier;
use super::launchable::working_dir;
use super::settings::{self, BuildOptions, RunOptions, Settings};
use super::{PRELUDE_FILE, Project, seed, targets};
use crate::build::embedded::{INJECTOR, module_files};
pub use change::Change;
use lists::Lists;
use manifest::Manifest;

/// The folder whose files are livecpp's.
const OWN_FOLDER: &str = "cmake/livecpp";
const LISTS: &str = "CMakeLists.txt";

const STARTER: &[(&str, &str)] = &[
    ("main.cpp", include_str!("../../../templates/starter/main.cpp.in")),
    ("world.h", include_str!("../../../templates/starter/world.h.in")),
];

pub struct Request<'a> {
    pub target: Option<&'a str>,
    pub build: &'a BuildOptions,
    pub run: &'a RunOptions,
    /// Picks one of several targets.
    pub choose: &'a dyn Fn(&[String]) -> Result<String>,
}

/// The change, and the target that it sets up.
pub fn plan(request: &Request) -> Result<(Change, String)> {
    let working_dir = working_dir()?;
    let mut names = fs_err::read_dir(&working_dir)?.flatten().map(|file| file.file_name());
    if names.all(|name| name.as_encoded_bytes().starts_with(b".")) {
        return plan_starter(working_dir, request);
    }
    let root = root()?;
    let settings = Settings::read(&root)?;
    let mut options = settings.build_options(&root, request.build)?;
    // Planning creates nothing outside the cache.
    options.build_dir.take_if(|folder| !folder.join("CMakeCache.txt").exists());
    let mut lists = Lists::new(fs_err::read(root.join(LISTS))?);
    let mut change = Change::new(root.clone());
    let mut manifest = Manifest::read(&root)?;

    let enabled = lists.enabled_target();
    let target = match (request.target.or(settings.target.as_deref()), enabled.clone()) {
        (_, Some(enabled)) => enabled,
        (Some(named), None) => named.to_owned(),
        (None, None) => {
            let model = BuildDir::open(&root, &options, None)?.model;
            let names = targets::names(&model)?;
            ensure!(!names.is_empty(), "{} adds no executable or library", root.join(LISTS).display());
            targets::obvious(&model)?.map_or_else(|| (request.choose)(&names), Ok)?
        }
    };
    if let Some(other) = request.target.filter(|named| *named != target) {
        anyhow::bail!(
            "this project is set up for `{target}`; `livecpp repl {other}` works as it is, \
             and `livecpp init --remove` lets you start again"
        );
    }

    // A project that calls livecpp_enable by itself has its own copy of the module.
    if enabled.is_none() || lists.has_block() {
        let needs_prelude = !root.join(PRELUDE_FILE).exists() && (enabled.is_none() || lists.names_prelude());
        if enabled.is_none() || needs_prelude {
            let build = BuildDir::open(&root, &options, Some(&target))?;
            let targets = build.model.with_libraries(build.host(&target)?)?;
            if enabled.is_none() {
                lists.add(&target, targets.iter().any(|it| it.main_group("CXX").is_some()));
                change.write(LISTS, lists.bytes())?;
            }
            if needs_prelude {
                let text = prelude(&seed::includes(&build, &target)?);
                manifest.add_editable(&mut change, PRELUDE_FILE, &lists.with_line_endings(&text))?;
            }
        }
        manifest.replace_own(&mut change, own_files(&target))?;
    }
    add_settings(&mut change, &mut manifest, &lists, &target, request)?;
    manifest.write(&mut change)?;
    Ok((change, target))
}

fn plan_starter(root: PathBuf, request: &Request) -> Result<(Change, String)> {
    let target = request.target.unwrap_or("app");
    ensure!(
        !target.is_empty() && target.chars().all(|it| it.is_ascii_alphanumeric() || "_.+-".contains(it)),
        "`{target}` cannot name a CMake target; use letters, digits and _ . + -"
    );
    let mut manifest = Manifest::read(&root)?;
    let mut change = Change::new(root);
    let mut lists = Lists::new(
        include_str!("../../../templates/starter/CMakeLists.txt.in").replace("@target@", target).into(),
    );
    lists.add(target, true);
    change.write(LISTS, lists.bytes())?;
    for (name, text) in STARTER {
        change.write(name, text.as_bytes())?;
    }
    manifest.add_editable(&mut change, PRELUDE_FILE, &prelude("#include \"world.h\"\n"))?;
    manifest.replace_own(&mut change, own_files(target))?;
    add_settings(&mut change, &mut manifest, &lists, target, request)?;
    manifest.write(&mut change)?;
    Ok((change, target.to_owned()))
}

/// The change, and the files that stay because the user has edited them.
pub fn plan_removal() -> Result<(Change, Vec<String>)> {
    let root = root()?;
    let mut lists = Lists::new(fs_err::read(root.join(LISTS))?);
    let manifest = Manifest::read(&root)?;
    let mut change = Change::new(root);
    lists.remove()?;
    change.write(LISTS, lists.bytes())?;
    let kept = manifest.remove_all(&mut change)?;
    Ok((change, kept))
}

/// Deletes livecpp's own builds of the project in `root`.
pub fn remove_builds(root: &Path) -> Result<()> {
    let builds = own_builds(root)?;
    if builds.exists() {
        fs_err::remove_dir_all(builds)?;
    }
    Ok(())
}

fn root() -> Result<PathBuf> {
    Project::root()?.context(
        "there is no CMakeLists.txt here or above. Run this in a CMake project, or in an empty folder \
         to get a new one; for Make, Meson or Bazel, see `livecpp flags`",
    )
}

fn add_settings(
    change: &mut Change,
    manifest: &mut Manifest,
    lists: &Lists,
    target: &str,
    request: &Request,
) -> Result<()> {
    match std::fs::read_to_string(change.root().join(settings::FILE)) {
        Ok(text) => change
            .write(settings::FILE, settings_file::update(&text, change.root(), target, request)?.as_bytes()),
        Err(_) => {
            let text = settings_file::create(change.root(), target, request)?;
            manifest.add_editable(change, settings::FILE, &lists.with_line_endings(&text))
        }
    }
}

fn prelude(includes: &str) -> String {
    include_str!("../../../templates/livecpp_prelude.h.in").replace("@includes@", includes)
}

/// With their paths in [`OWN_FOLDER`].
fn own_files(target: &str) -> Vec<(PathBuf, Vec<u8>)> {
    let name = identifier(target);
    let export_header = include_str!("../../../templates/api.h.in").replace("@TARGET@", &name.to_uppercase());
    let module = module_files()
        .filter(|(file, _)| file != Path::new(INJECTOR))
        .map(|(file, text)| (file, text.to_vec()));
    module.chain([(format!("include/{}_api.h", name.to_lowercase()).into(), export_header.into())]).collect()
}
