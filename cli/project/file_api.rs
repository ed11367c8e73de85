//! Reads a target's compile settings from the CMake File API.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::description::Description;
use crate::build::progress::{explain, with_spinner};

/// The source that `cmake/LiveCpp.cmake` adds to a host. It has the target's C++ flags, even in a
/// C project, and none that belong to a single file or to the target's own precompiled header.
const RUNTIME_SOURCE: &str = "livecpp_runtime.cpp";

pub struct Settings {
    pub flags: Vec<String>,
    /// The headers that the target precompiles.
    pub precompiled: Vec<String>,
}

pub fn target_settings(host: &Description, build_dir: &Path) -> Result<Settings> {
    let replies = build_dir.join(".cmake/api/v1/reply");
    // Two prompts that start together must not both run CMake.
    let turn = File::open(build_dir)?;
    turn.lock()?;
    // Before 3.27, CMake answers a query only in the run after the one that wrote it.
    if codemodel_file(&replies).is_none() {
        configure_again(host.value("cmake"), build_dir)?;
    }
    let (name, config) = (host.value("target"), host.value("config"));
    let outdated = || {
        format!("{} no longer builds `{name}` as this host was built; build it again", build_dir.display())
    };

    let codemodel: Codemodel = read(&codemodel_file(&replies).with_context(outdated)?)?;
    let configuration = codemodel.configurations.iter().find(|found| found.name == config);
    let entry = configuration.and_then(|found| found.targets.iter().find(|target| target.name == name));
    let target: Target = read(&replies.join(&entry.with_context(outdated)?.json_file))?;
    let source = target.sources.iter().find(|source| source.path.ends_with(RUNTIME_SOURCE));
    let group = source.and_then(|source| target.compile_groups.get(source.compile_group_index?));

    let with_pch = target
        .compile_groups
        .iter()
        .find(|group| group.language == "CXX" && !group.precompile_headers.is_empty());
    let precompiled =
        with_pch.iter().flat_map(|group| &group.precompile_headers).map(|pch| pch.header.clone());
    let mut flags = group.with_context(outdated)?.flags()?;
    // CMake defines this while it builds the target itself; a plugin is a user of the target.
    let building = format!("-D{}_EXPORTS", name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"));
    flags.retain(|flag| *flag != building);
    Ok(Settings { flags, precompiled: precompiled.collect() })
}

fn codemodel_file(replies: &Path) -> Option<PathBuf> {
    let names = replies.read_dir().ok()?.filter_map(|file| file.ok()?.file_name().into_string().ok());
    let newest_index = names.filter(|name| name.starts_with("index-")).max()?;
    let index: serde_json::Value = read(&replies.join(newest_index)).ok()?;
    Some(replies.join(index["reply"]["client-livecpp"]["codemodel-v2"]["jsonFile"].as_str()?))
}

fn configure_again(cmake: &str, build_dir: &Path) -> Result<()> {
    let cmake = which::which(cmake).or_else(|_| which::which("cmake")).ok().context(
        "cmake was not found, and livecpp asks it for the host's flags; \
         install it (Debian, Ubuntu: `sudo apt install cmake`)",
    )?;
    explain(format_args!("configure: {} {}", cmake.display(), build_dir.display()));
    let command = duct::cmd!(cmake, build_dir).stdin_null().stdout_null().stderr_capture().unchecked();
    let output = with_spinner("Asking CMake for the host's flags", || command.run())?;
    ensure!(
        output.status.success(),
        "CMake cannot configure {}, so the host's flags are unknown\n{}",
        build_dir.display(),
        String::from_utf8_lossy(&output.stderr).trim_end()
    );
    Ok(())
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&fs_err::read(path)?)
        .with_context(|| format!("cannot understand {}", path.display()))
}

impl CompileGroup {
    fn flags(&self) -> Result<Vec<String>> {
        let mut flags: Vec<_> = self.defines.iter().map(|entry| format!("-D{}", entry.define)).collect();
        flags.extend(self.sysroot.iter().map(|sysroot| format!("--sysroot={}", sysroot.path)));
        for include in &self.includes {
            flags
                .extend([if include.is_system { "-isystem" } else { "-I" }.to_owned(), include.path.clone()]);
        }
        for entry in &self.compile_command_fragments {
            // A fragment is shell text as Make or ninja would read it, with each dollar sign doubled.
            flags.extend(shell_words::split(&entry.fragment.replace("$$", "$"))?);
        }
        Ok(flags)
    }
}

#[derive(Deserialize)]
struct Codemodel {
    configurations: Vec<Configuration>,
}

#[derive(Deserialize)]
struct Configuration {
    name: String,
    targets: Vec<TargetEntry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetEntry {
    name: String,
    json_file: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Target {
    sources: Vec<SourceFile>,
    compile_groups: Vec<CompileGroup>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SourceFile {
    path: PathBuf,
    compile_group_index: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CompileGroup {
    language: String,
    compile_command_fragments: Vec<Fragment>,
    defines: Vec<Define>,
    includes: Vec<Folder>,
    precompile_headers: Vec<PrecompiledHeader>,
    sysroot: Option<Folder>,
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
struct Folder {
    path: String,
    is_system: bool,
}

#[derive(Deserialize)]
struct PrecompiledHeader {
    header: String,
}
