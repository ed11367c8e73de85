//! Chooses where a target's host is built, and configures that directory if it is livecpp's own.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::cmake::Cmake;
use super::file_api::{Codemodel, Target};
use super::settings::BuildOptions;
use super::targets;
use super::user_build::UserBuild;
use super::warden::Warden;
use crate::build::cache::{Cache, Key};
use crate::build::embedded::{Embedded, INJECTOR};
use crate::build::find_ninja;
use crate::build::progress::explain;

/// In a build directory of livecpp's own: the arguments that it was last configured with.
const ARGUMENTS_FILE: &str = "livecpp/arguments.json";

pub struct BuildDir {
    /// For one in the cache. Before `cmake`, whose lock it needs.
    warden: Option<Warden>,
    pub cmake: Cmake,
    pub model: Codemodel,
}

impl BuildDir {
    /// The user's directory if it has a host for `target`, else one of livecpp's own.
    /// With no `target`, any directory that lists the project's targets.
    pub fn open(source_dir: &Path, options: &BuildOptions, target: Option<&str>) -> Result<BuildDir> {
        let users = UserBuild::find(source_dir, options);
        if let Some(build) = users.as_ref().filter(|build| !build.is_for(source_dir)) {
            bail!(
                "{} was not configured in that place for {}; choose another --build-dir",
                build.folder.display(),
                source_dir.display()
            );
        }
        let users = users.filter(|build| !build.folder.join(ARGUMENTS_FILE).exists());
        if let Some(build) = users.as_ref().filter(|build| build.serves(options)) {
            let cmake = Cmake::lock(&build.folder, build.value("CMAKE_COMMAND"))?;
            let model = cmake.codemodel(options.config.as_deref())?;
            if target.map_or(Ok(true), |name| model.host_of(name).map(|host| host.is_some()))? {
                return Ok(BuildDir { warden: None, cmake, model });
            }
        }
        let folder = match &options.build_dir {
            Some(named) if users.is_none() => named.clone(),
            _ => own_folder(source_dir, options)?,
        };
        Self::configure_own(source_dir, &folder, options, users.as_ref(), target.unwrap_or_default())
    }

    /// The executable that holds the prompt for `target`.
    pub fn host(&self, target: &str) -> Result<Target> {
        self.model.host_of(target)?.map_or_else(|| Err(targets::unknown(&self.model, target)?), Ok)
    }

    /// Builds what is stale, and returns the path of the host.
    pub fn build(&self, target: &str) -> Result<PathBuf> {
        let host = self.host(target)?;
        if let (Some(warden), Some(program)) = (&self.warden, host.artifacts.first()) {
            warden.remove_if_damaged(&self.cmake.build_dir.join(&program.path));
        }
        self.cmake.build(&host.name, self.model.config())?;
        // The build may have configured again, and moved the host.
        let model = Codemodel::read(&self.cmake.build_dir, Some(self.model.config()))?;
        match model.host_of(target)?.and_then(|host| host.artifacts.into_iter().next()) {
            Some(artifact) => Ok(self.cmake.build_dir.join(artifact.path)),
            None => Err(targets::unknown(&model, target)?),
        }
    }

    fn configure_own(
        source_dir: &Path,
        folder: &Path,
        options: &BuildOptions,
        users: Option<&UserBuild>,
        target: &str,
    ) -> Result<BuildDir> {
        find_ninja()?;
        ensure!(
            !folder.join("CMakeLists.txt").exists(),
            "{} holds sources; choose another --build-dir",
            folder.display()
        );
        fs_err::create_dir_all(folder.join("livecpp"))?;
        let cmake = Cmake::lock(folder, users.and_then(|build| build.value("CMAKE_COMMAND")))?;
        let is_cached = folder.starts_with(Cache::open()?.builds());
        let (warden, was_damaged) = is_cached.then(|| Warden::enter(folder)).transpose()?.unzip();
        let arguments = arguments(source_dir, folder, options, users)?;
        // CMake does not watch presets, so their text counts as an argument.
        let presets = ["CMakePresets.json", "CMakeUserPresets.json"].map(|file| {
            options.preset.as_ref().and_then(|_| std::fs::read_to_string(source_dir.join(file)).ok())
        });
        // Nor does it notice that livecpp.toml has appeared.
        let wanted =
            serde_json::to_string(&(&arguments, presets, source_dir.join(super::settings::FILE).exists()))?;

        let record = folder.join(ARGUMENTS_FILE);
        let is_current =
            std::fs::read_to_string(&record).is_ok_and(|last| last == wanted) && was_damaged != Some(true);
        let cache = UserBuild::read(folder).filter(|_| is_current);
        let known = cache.as_ref().filter(|cache| cache.value("LIVECPP_TARGET") == Some(target));
        let model = known.and_then(|_| Codemodel::read(folder, options.config.as_deref()).ok());
        if let Some(model) = model.filter(|model| model.host_of(target).is_ok_and(|host| host.is_some())) {
            return Ok(BuildDir { warden, cmake, model });
        }

        explain(format_args!("configuring {}", folder.display()));
        if cache.is_none() && folder.join("CMakeCache.txt").exists() {
            // An option that is no longer given must not linger. The objects stay.
            fs_err::remove_file(folder.join("CMakeCache.txt"))?;
        }
        fs_err::write(&record, "")?;
        cmake.configure(source_dir, &[arguments, vec![format!("-DLIVECPP_TARGET={target}")]].concat())?;
        fs_err::write(&record, wanted)?;
        let model = Codemodel::read(folder, options.config.as_deref())?;
        Ok(BuildDir { warden, cmake, model })
    }
}

fn arguments(
    source_dir: &Path,
    folder: &Path,
    options: &BuildOptions,
    users: Option<&UserBuild>,
) -> Result<Vec<String>> {
    let mut words = vec![format!("-S{}", source_dir.display()), format!("-B{}", folder.display())];
    words.extend(options.preset.iter().map(|preset| format!("--preset={preset}")));
    words.extend(users.map(UserBuild::options).unwrap_or_default());
    words.extend(options.config.iter().map(|config| format!("-DCMAKE_BUILD_TYPE={config}")));
    words.extend(options.cmake_args.iter().cloned());
    for word in &mut words {
        // Ours takes its place, and includes it.
        if let Some(rest) =
            word.strip_prefix("-DCMAKE_PROJECT_INCLUDE").filter(|it| it.starts_with([':', '=']))
        {
            *word = format!("-DLIVECPP_PROJECT_INCLUDE{rest}");
        }
    }
    let module = Embedded::module()?.join(INJECTOR);
    words.push(format!("-DCMAKE_PROJECT_INCLUDE={}", module.display()));
    words.extend(["-DLIVECPP=ON", "-Wno-dev", "-Wno-deprecated", "--no-warn-unused-cli"].map(String::from));
    Ok(words)
}

/// In the cache, where neither the project's globs nor its version control see it.
fn own_folder(source_dir: &Path, options: &BuildOptions) -> Result<PathBuf> {
    let key = Key::of("build", &(&options.build_dir, &options.preset, &options.config));
    let builds = own_builds(source_dir)?;
    if !builds.exists() {
        remove_orphans()?;
    }
    Ok(builds.join(&key.to_string()[..14]))
}

/// The folder that holds all of livecpp's own builds of a project.
pub fn own_builds(source_dir: &Path) -> Result<PathBuf> {
    let name = super::cmake_host::identifier(&source_dir.file_name().unwrap_or_default().to_string_lossy());
    let hash = blake3::hash(source_dir.as_os_str().as_encoded_bytes()).to_hex();
    Ok(Cache::open()?.builds().join(format!("{name}-{}", &hash[..8])))
}

/// Removes the builds of projects that are gone.
fn remove_orphans() -> Result<()> {
    for project in fs_err::read_dir(Cache::open()?.builds())?.flatten().map(|entry| entry.path()) {
        let build =
            project.read_dir().into_iter().flatten().flatten().find_map(|it| UserBuild::read(&it.path()));
        if build
            .is_some_and(|it| it.value("CMAKE_HOME_DIRECTORY").is_some_and(|dir| !Path::new(dir).exists()))
        {
            let _ = std::fs::remove_dir_all(project);
        }
    }
    Ok(())
}
