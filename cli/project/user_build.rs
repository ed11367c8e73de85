//! Finds the build directory that the user configured, and reads its options.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use super::file_api;
use super::settings::BuildOptions;

pub struct UserBuild {
    pub folder: PathBuf,
    /// Each entry of CMakeCache.txt, with its type and value.
    entries: BTreeMap<String, (String, String)>,
}

/// These belong to the generator, which may differ in livecpp's own build.
const GENERATOR_ENTRIES: &[&str] =
    &["CMAKE_MAKE_PROGRAM", "CMAKE_CONFIGURATION_TYPES", "CMAKE_DEFAULT_BUILD_TYPE"];

impl UserBuild {
    /// The named directory or the preset's. Failing those, the likeliest one near the sources.
    pub fn find(source_dir: &Path, options: &BuildOptions) -> Option<UserBuild> {
        if let Some(folder) = &options.build_dir {
            return Self::read(folder);
        }
        if let Some(preset) = &options.preset {
            return Self::read(&preset_folder(source_dir, preset)?);
        }
        let near =
            WalkDir::new(source_dir).max_depth(3).follow_links(true).into_iter().filter_entry(|entry| {
                let top = entry.path().strip_prefix(source_dir).ok().and_then(|path| path.iter().next());
                let holds_builds =
                    top.is_some_and(|top| ["build", "builds", "out", "_build"].iter().any(|it| top == *it));
                entry.file_type().is_dir() && (entry.depth() <= 1 || holds_builds)
            });
        let folders = near.flatten().map(|entry| entry.into_path()).chain(std::env::current_dir());
        let builds = folders
            .filter_map(|folder| Self::read(&folder))
            .filter(|it| it.is_for(source_dir) && it.value("LIVECPP_TARGET").is_none());
        builds.max_by_key(|build| {
            let configured = build.folder.join("CMakeCache.txt").metadata().and_then(|file| file.modified());
            (build.serves(options), configured.ok())
        })
    }

    pub fn read(folder: &Path) -> Option<UserBuild> {
        let text = std::fs::read(folder.join("CMakeCache.txt")).ok()?;
        let entry = |line: &str| {
            let (declaration, value) = line.split_once('=')?;
            let (name, kind) = declaration.rsplit_once(':')?;
            // CMake quotes a value that ends in a space.
            let value = value.strip_prefix('\'').and_then(|it| it.strip_suffix('\'')).unwrap_or(value);
            Some((name.trim_matches('"').to_owned(), (kind.to_owned(), value.to_owned())))
        };
        let text = String::from_utf8_lossy(&text);
        let entries = text.lines().filter(|line| !line.starts_with(['#', '/'])).filter_map(entry).collect();
        Some(UserBuild { folder: folder.to_owned(), entries })
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.entries.get(name).map(|(_, value)| value.as_str())
    }

    /// The C++ compiler, then any arguments that are part of its name.
    pub fn compiler(&self) -> Vec<String> {
        let words = self.value("LIVECPP_COMPILER").into_iter().flat_map(|list| list.split(';'));
        words.map(String::from).collect()
    }

    /// False too for a directory that was copied from elsewhere.
    pub fn is_for(&self, source_dir: &Path) -> bool {
        let names = |entry, folder: &Path| {
            self.value(entry)
                .is_some_and(|path| Path::new(path).canonicalize().ok() == folder.canonicalize().ok())
        };
        names("CMAKE_HOME_DIRECTORY", source_dir) && names("CMAKE_CACHEFILE_DIR", &self.folder)
    }

    /// Whether LIVECPP is on here and `options` ask for nothing else, so that no option needs changing.
    pub fn serves(&self, options: &BuildOptions) -> bool {
        let is_on = |value: &str| ["1", "ON", "TRUE", "YES", "Y"].contains(&value.to_uppercase().as_str());
        let configs =
            self.value("CMAKE_CONFIGURATION_TYPES").or(self.value("CMAKE_BUILD_TYPE")).unwrap_or_default();
        let has_config = |config: &String| configs.split(';').any(|it| it.eq_ignore_ascii_case(config));
        let mut definitions =
            options.cmake_args.iter().filter_map(|it| it.trim_start_matches("-D").split_once('='));
        self.value("LIVECPP").is_some_and(is_on)
            && options.config.as_ref().is_none_or(has_config)
            && definitions.all(|(name, wanted)| {
                let held = name.split(':').next().and_then(|name| self.value(name));
                // CMake turns the name of a compiler into its path.
                held.is_some_and(|held| {
                    held == wanted || !wanted.is_empty() && Path::new(held).ends_with(wanted)
                })
            })
    }

    /// The `-D` arguments that configure another directory in the same way.
    pub fn options(&self) -> Vec<String> {
        let is_option = |name: &str, kind: &str, value: &str| {
            // Package managers put their toolchain file in the build directory. Other paths there are outputs.
            let is_input = ["FILEPATH", "UNINITIALIZED"].contains(&kind)
                || name.ends_with("_PATH") && name.starts_with("CMAKE_");
            !["INTERNAL", "STATIC"].contains(&kind)
                && !GENERATOR_ENTRIES.contains(&name)
                && name != "LIVECPP"
                && !value.ends_with("NOTFOUND")
                && (is_input
                    || !self
                        .value("CMAKE_CACHEFILE_DIR")
                        .is_some_and(|dir| Path::new(value).starts_with(dir)))
        };
        let options = self.entries.iter().filter(|(name, (kind, value))| is_option(name, kind, value));
        options.map(|(name, (kind, value))| format!("-D{name}:{kind}={value}")).collect()
    }
}

/// The `binaryDir` of a configure preset.
fn preset_folder(source_dir: &Path, name: &str) -> Option<PathBuf> {
    let mut files = ["CMakeUserPresets.json", "CMakePresets.json"].map(|file| source_dir.join(file)).to_vec();
    let mut presets = Vec::new();
    let mut next = 0;
    while let Some(file) = files.get(next).cloned() {
        let content: Value = file_api::read(&file).unwrap_or_default();
        presets.extend(content["configurePresets"].as_array().cloned().unwrap_or_default());
        let included = names(&content["include"])
            .into_iter()
            .filter_map(|it| file.with_file_name(it).canonicalize().ok());
        files.extend(Vec::from_iter(included.filter(|file| !files.contains(file))));
        next += 1;
    }
    let mut waiting = vec![name.to_owned()];
    let folder = loop {
        let wanted = waiting.pop()?;
        // Each is used once, so that presets that inherit in a circle end the search.
        let Some(index) = presets.iter().position(|preset| preset["name"] == wanted) else { continue };
        let preset = presets.swap_remove(index);
        match preset["binaryDir"].as_str() {
            Some(folder) => break folder.to_owned(),
            None => waiting.extend(names(&preset["inherits"]).into_iter().rev().map(String::from)),
        }
    };
    let macros = [
        ("${sourceDir}", source_dir.to_str()?),
        ("${sourceParentDir}", source_dir.parent()?.to_str()?),
        ("${sourceDirName}", source_dir.file_name()?.to_str()?),
        ("${presetName}", name),
    ];
    Some(source_dir.join(macros.iter().fold(folder, |folder, (name, value)| folder.replace(name, value))))
}

/// One string, or an array of them.
fn names(value: &Value) -> Vec<&str> {
    value.as_array().into_iter().flatten().chain([value]).filter_map(Value::as_str).collect()
}
