//! Describes a host that CMake built.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::cmake::Cmake;
use super::dependencies::Compile;
use super::file_api::{Codemodel, CompileGroup, Target};
use super::host_build::UnknownFlags;
use super::{Description, HostBuild, dependencies, is_modified_since};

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

/// Where the objects of the host and its libraries lie. With some settings, only CMake's own list tells.
pub fn object_folders(description: &Description, targets: &[Target]) -> Vec<PathBuf> {
    let usual = targets.iter().map(|target| {
        let build_dir = Path::new(description.value("build_dir"));
        build_dir.join(&target.paths.build).join("CMakeFiles").join(format!("{}.dir", target.name))
    });
    let usual = Vec::from_iter(usual.map(|folder| dependencies::normalised(&folder)));
    let list = description
        .records()
        .map(|it| it.join(format!("livecpp_objects-{}.txt", description.value("config"))));
    let list = list.and_then(|file| std::fs::read_to_string(file).ok());
    let listed = list.iter().flat_map(|list| list.lines()).filter_map(|object| Path::new(object).parent());
    let others = listed
        .map(dependencies::normalised)
        .filter(|folder| folder.is_absolute() && !usual.iter().any(|it| folder.starts_with(it)));
    dependencies::distinct(usual.iter().cloned().chain(others))
}

/// Refuses a host whose build has other flags by now, or may have.
pub fn check_flags(description: &Description, linked_at: SystemTime) -> Result<(), UnknownFlags> {
    let build_dir = Path::new(description.value("build_dir"));
    let Some(records) = description.records() else {
        let configured = build_dir.join("CMakeFiles/cmake.check_cache");
        return match is_modified_since(&configured, linked_at) {
            true => Err(UnknownFlags(format!(
                "{} was configured after it was linked, and the project's copy of livecpp's CMake module is too old \
                 to record them; run `livecpp init`, then build it again",
                build_dir.display()
            ))),
            false => Ok(()),
        };
    };
    let current = std::fs::read_to_string(records.join("livecpp_flags.inc")).unwrap_or_default();
    match current.contains(&format!("\"flags={}\"", description.value("flags"))) {
        true => Ok(()),
        false => Err(UnknownFlags(format!(
            "the settings of {} have changed since; build it again",
            build_dir.display()
        ))),
    }
}

pub fn describe(description: &Description, linked_at: SystemTime) -> Result<HostBuild> {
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
    let records = dependencies::records(build_dir, model.config(), &object_folders(description, &targets))?;
    if records.iter().any(|(record, _)| is_modified_since(record, linked_at)) {
        build.gap_in_headers = Some("its build has gone on since".to_owned());
    }
    let compile = |(source, group): (&Path, &CompileGroup)| {
        let mut flags = group.flags()?;
        let precompiled =
            group.precompile_headers.iter().map(|it| header_path(&it.header).display().to_string());
        flags.extend(precompiled.flat_map(|header| ["-include".to_owned(), header]));
        Ok(Compile { source: source.to_owned(), flags, folder: build_dir })
    };
    let compiles = targets.iter().flat_map(Target::own_sources).map(compile).collect::<Result<_>>()?;
    dependencies::find_headers(&mut build, records, compiles, linked_at)?;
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
