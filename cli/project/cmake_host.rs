//! Describes a host that CMake built.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::cmake::Cmake;
use super::file_api::{Codemodel, CompileGroup, Target};
use super::{Description, HostBuild, dependencies};

/// The host's target, then the libraries linked into it.
pub fn targets(description: &Description) -> Result<(Codemodel, Vec<Target>)> {
    let build_dir = Path::new(description.value("build_dir"));
    let name = description.value("target");
    let config = Some(description.value("config")).filter(|config| !config.is_empty());
    // The caller may hold the directory's lock already, but then CMake has answered.
    let model = match Codemodel::is_answered(build_dir) {
        true => Codemodel::read(build_dir, config)?,
        false => Cmake::lock(build_dir, Some(description.value("cmake")))?.codemodel(config)?,
    };
    let host = model.host_of(name)?.with_context(|| {
        format!("{} no longer builds `{name}` as this host was built; build it again", build_dir.display())
    })?;
    let targets = model.with_libraries(host)?;
    Ok((model, targets))
}

pub fn object_folders(build_dir: &Path, targets: &[Target]) -> Vec<PathBuf> {
    let folder = |target: &Target| {
        build_dir.join(&target.paths.build).join("CMakeFiles").join(format!("{}.dir", target.name))
    };
    targets.iter().map(folder).collect()
}

pub fn describe(description: &Description) -> Result<HostBuild> {
    let build_dir = Path::new(description.value("build_dir"));
    let (model, targets) = targets(description)?;
    let mut build = settings(&model, description.value("target"), &targets)?;
    build.build_dir = build_dir.to_owned();
    build.compiler = vec![description.value("compiler").to_owned()];
    for arguments in description.values("compiler_arguments") {
        build.compiler.extend(shell_words::split(arguments)?);
    }
    build.emulator = description.values("emulator").map(String::from).collect();
    build.prelude.extend(description.values("prelude").map(header_path));
    build.headers =
        dependencies::of_folders(build_dir, model.config(), &object_folders(build_dir, &targets))?;
    Ok(build)
}

/// What the File API tells of the target `name`. `targets` are its host and the libraries linked into that.
pub fn settings(model: &Codemodel, name: &str, targets: &[Target]) -> Result<HostBuild> {
    let (host, libraries) = targets.split_first().context("there is no host")?;
    // The host of a library is ours, so the library's own sources have the flags that count.
    let library = libraries.iter().find(|library| library.name == name);
    let group = library.and_then(|library| library.main_group("CXX")).or(host.runtime_group());
    let mut flags = group.context("the host lacks the runtime")?.flags()?;

    // CMake defines these while it builds a target itself; a plugin is a user of the target.
    let building: Vec<_> =
        targets.iter().map(|target| format!("-D{}_EXPORTS", identifier(&target.name))).collect();
    flags.retain(|flag| !building.contains(flag));

    let groups =
        || libraries.iter().flat_map(|library| ["CXX", "C"].map(|it| library.main_group(it))).flatten();
    let mut library_definitions: Vec<String> = Vec::new();
    for definition in groups().flat_map(CompileGroup::definitions) {
        let mut known = flags.iter().chain(&building).chain(&library_definitions);
        if !known.any(|flag| flag.split('=').next() == definition.split('=').next()) {
            library_definitions.push(definition);
        }
    }

    let private_includes = groups().flat_map(|group| &group.includes).map(|include| &*include.path);
    let sources = targets.iter().flat_map(|target| &target.sources).map(|source| &source.path);
    let beside_sources = sources.filter(|path| !path.iter().any(|part| part == "CMakeFiles"));
    let folders =
        private_includes.chain([&*model.source_dir]).chain(beside_sources.filter_map(|it| it.parent()));
    let source_folders = dependencies::distinct(folders.map(Path::to_owned));

    // The host's own headers may count on its precompiled ones coming first.
    let precompiled =
        library.unwrap_or(host).main_group("CXX").into_iter().flat_map(|it| &it.precompile_headers);
    let prelude = precompiled.map(|pch| header_path(&pch.header)).collect();
    Ok(HostBuild { flags, prelude, library_definitions, source_folders, ..HostBuild::default() })
}

/// A target's name as CMake spells it in a macro.
pub fn identifier(name: &str) -> String {
    let start = if name.starts_with(|first: char| first.is_ascii_digit()) { "_" } else { "" };
    start.to_owned() + &name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

fn header_path(header: &str) -> PathBuf {
    header.trim_matches(['<', '>', '"']).into()
}
