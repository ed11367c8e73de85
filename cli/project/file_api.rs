//! Reads a build's targets and their compile settings from the CMake File API.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::build::embedded::RUNTIME_SOURCE;
use crate::os::shell;

/// The targets of one configuration.
pub struct Codemodel {
    pub source_dir: PathBuf,
    replies: PathBuf,
    configuration: Configuration,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Target {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub paths: Paths,
    pub sources: Vec<SourceFile>,
    pub compile_groups: Vec<CompileGroup>,
    pub artifacts: Vec<Place>,
    dependencies: Vec<Dependency>,
}

impl Codemodel {
    /// Before 3.27, CMake answers a query only in the run after the one that wrote it.
    pub fn ask(build_dir: &Path) -> Result<()> {
        let queries = build_dir.join(".cmake/api/v1/query/client-livecpp");
        fs_err::create_dir_all(&queries)?;
        Ok(fs_err::write(queries.join("codemodel-v2"), "")?)
    }

    pub fn is_answered(build_dir: &Path) -> bool {
        codemodel_file(build_dir).is_some()
    }

    /// With no `config`, the build's only or first configuration.
    pub fn read(build_dir: &Path, config: Option<&str>) -> Result<Codemodel> {
        let folder = build_dir.display();
        let file = codemodel_file(build_dir)
            .with_context(|| format!("CMake has not described {folder}; run `cmake {folder}`"))?;
        let reply: Reply = read(&file)?;
        let names: Vec<_> = reply.configurations.iter().map(|found| found.name.clone()).collect();
        let mut configurations = reply.configurations.into_iter();
        let configuration = configurations
            .find(|found| config.is_none_or(|config| found.name.eq_ignore_ascii_case(config)))
            .with_context(|| {
                let config = config.unwrap_or_default();
                format!("{folder} has no configuration `{config}`; it has: {}", names.join(", "))
            })?;
        Ok(Codemodel { source_dir: reply.paths.source, replies: build_dir.join(REPLIES), configuration })
    }

    pub fn config(&self) -> &str {
        &self.configuration.name
    }

    pub fn project_name(&self) -> &str {
        self.configuration.projects.first().map_or("", |project| &project.name)
    }

    pub fn target(&self, name: &str) -> Result<Option<Target>> {
        let entry = self.configuration.targets.iter().find(|entry| entry.name == name);
        entry.map(|entry| self.load(entry)).transpose()
    }

    /// The executables and libraries that the project itself adds.
    pub fn linkable_targets(&self) -> Result<Vec<Target>> {
        let mut targets: Vec<_> =
            self.configuration.targets.iter().map(|entry| self.load(entry)).collect::<Result<_>>()?;
        targets.retain(|target| {
            (target.is_executable() || target.is_library()) && !target.name.ends_with(LIBRARY_HOST_SUFFIX)
        });
        targets.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(targets)
    }

    /// The executable that holds the prompt for the target `name`, if livecpp_enable has made one.
    pub fn host_of(&self, name: &str) -> Result<Option<Target>> {
        let candidates = [self.target(&format!("{name}{LIBRARY_HOST_SUFFIX}"))?, self.target(name)?];
        Ok(candidates.into_iter().flatten().find(|target| target.runtime_group().is_some()))
    }

    /// `host`, then the project's libraries that it links, however indirectly.
    pub fn with_libraries(&self, host: Target) -> Result<Vec<Target>> {
        let mut seen = Vec::new();
        let mut found = vec![host];
        let mut next = 0;
        while next < found.len() {
            for dependency in std::mem::take(&mut found[next].dependencies) {
                let entry = self.configuration.targets.iter().find(|entry| entry.id == dependency.id);
                if let Some(entry) = entry.filter(|entry| !seen.contains(&&entry.id)) {
                    seen.push(&entry.id);
                    found.extend(Some(self.load(entry)?).filter(Target::is_library));
                }
            }
            next += 1;
        }
        Ok(found)
    }

    fn load(&self, entry: &TargetEntry) -> Result<Target> {
        let mut target: Target = read(&self.replies.join(&entry.json_file))?;
        for source in &mut target.sources {
            source.path = self.source_dir.join(&source.path);
        }
        Ok(target)
    }
}

const REPLIES: &str = ".cmake/api/v1/reply";
const LIBRARY_HOST_SUFFIX: &str = "-livecpp";

fn codemodel_file(build_dir: &Path) -> Option<PathBuf> {
    let replies = build_dir.join(REPLIES);
    let names = replies.read_dir().ok()?.filter_map(|file| file.ok()?.file_name().into_string().ok());
    let newest_index = names.filter(|name| name.starts_with("index-")).max()?;
    let index: serde_json::Value = read(&replies.join(newest_index)).ok()?;
    Some(replies.join(index["reply"]["client-livecpp"]["codemodel-v2"]["jsonFile"].as_str()?))
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = fs_err::read_to_string(path)?;
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .with_context(|| format!("cannot understand {}", path.display()))
}

impl Target {
    pub fn is_executable(&self) -> bool {
        self.kind == "EXECUTABLE"
    }

    pub fn is_library(&self) -> bool {
        self.kind.ends_with("_LIBRARY") && self.kind != "MODULE_LIBRARY"
    }

    pub fn runtime_group(&self) -> Option<&CompileGroup> {
        self.compiled().find(|(source, _)| source.ends_with(RUNTIME_SOURCE)).map(|(_, group)| group)
    }

    /// The settings that most sources in `language` share.
    pub fn main_group(&self, language: &str) -> Option<&CompileGroup> {
        let groups = self.own_sources().map(|(_, group)| group).filter(|group| group.language == language);
        groups.max_by_key(|group| group.source_indexes.len())
    }

    /// The C and C++ sources, less those that CMake and livecpp add for themselves.
    pub fn own_sources(&self) -> impl Iterator<Item = (&Path, &CompileGroup)> {
        self.compiled().filter(|(source, group)| {
            let name = source.file_name().unwrap_or_default().to_string_lossy();
            let is_added =
                name.starts_with("cmake_pch") || [RUNTIME_SOURCE, "livecpp_main.cpp"].contains(&&*name);
            !is_added && ["C", "CXX"].contains(&group.language.as_str())
        })
    }

    fn compiled(&self) -> impl Iterator<Item = (&Path, &CompileGroup)> {
        self.sources.iter().filter_map(|source| {
            Some((source.path.as_path(), self.compile_groups.get(source.compile_group_index?)?))
        })
    }
}

impl CompileGroup {
    /// Leaves out the target's own precompiled header.
    pub fn flags(&self) -> Result<Vec<String>> {
        let mut flags: Vec<_> = self.definitions().collect();
        flags.extend(self.sysroot.iter().map(|sysroot| format!("--sysroot={}", sysroot.path.display())));
        for include in &self.includes {
            let option = if include.is_system { "-isystem" } else { "-I" };
            flags.extend([option.to_owned(), include.path.display().to_string()]);
        }
        for entry in &self.compile_command_fragments {
            if !entry.fragment.contains("cmake_pch") {
                // A fragment is shell text as Make or ninja would read it, with each dollar sign doubled.
                flags.extend(shell::words(&entry.fragment.replace("$$", "$"))?);
            }
        }
        Ok(flags)
    }

    pub fn definitions(&self) -> impl Iterator<Item = String> {
        self.defines.iter().map(|entry| format!("-D{}", entry.define))
    }
}

#[derive(Deserialize)]
struct Reply {
    paths: Paths,
    configurations: Vec<Configuration>,
}

/// A target's are relative to the top folders, unless they lie outside.
#[derive(Default, Deserialize)]
pub struct Paths {
    pub source: PathBuf,
    pub build: PathBuf,
}

#[derive(Deserialize)]
struct Configuration {
    name: String,
    projects: Vec<ProjectEntry>,
    targets: Vec<TargetEntry>,
}

#[derive(Deserialize)]
struct ProjectEntry {
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetEntry {
    name: String,
    id: String,
    json_file: String,
}

#[derive(Deserialize)]
struct Dependency {
    id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SourceFile {
    pub path: PathBuf,
    compile_group_index: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CompileGroup {
    pub language: String,
    pub includes: Vec<Place>,
    pub precompile_headers: Vec<PrecompiledHeader>,
    source_indexes: Vec<usize>,
    compile_command_fragments: Vec<Fragment>,
    defines: Vec<Define>,
    sysroot: Option<Place>,
}

#[derive(Deserialize)]
struct Fragment {
    fragment: String,
}

#[derive(Deserialize)]
struct Define {
    define: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Place {
    pub path: PathBuf,
    is_system: bool,
}

#[derive(Deserialize)]
pub struct PrecompiledHeader {
    pub header: String,
}
