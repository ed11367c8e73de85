//! The options that say which host is meant and how its plugins are compiled, for each command that needs one.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::project::settings::{BuildOptions, RunOptions, Settings};
use crate::project::{HostBuild, Project};
use crate::prompt::Target;
use crate::toolchain::{Request, Toolchain};

#[derive(clap::Args)]
pub struct HostArguments {
    /// A built executable or a CMake target. Left out: the one in livecpp.toml, else a built-in empty host
    host: Option<PathBuf>,

    #[command(flatten)]
    compiler: CompilerArguments,

    /// The command that runs a cross-built host. Default: its CMAKE_CROSSCOMPILING_EMULATOR
    #[arg(long, value_name = "COMMAND")]
    emulator: Option<String>,

    #[command(flatten)]
    build: BuildOptions,
}

#[derive(clap::Args)]
pub struct CompilerArguments {
    /// The compiler. Default: the host's; with no host, $CXX or the first on PATH
    #[arg(long, value_name = "CXX")]
    compiler: Option<String>,

    /// The C++ standard, such as c++20. Default: the host's, but at least c++17
    #[arg(long = "std", value_name = "STANDARD")]
    standard: Option<String>,

    /// Add an include folder
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,

    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    definitions: Vec<String>,
}

impl CompilerArguments {
    pub fn request(&self) -> Request {
        Request {
            compiler: self.compiler.clone(),
            standard: self.standard.clone(),
            include_dirs: self.include_dirs.clone(),
            definitions: self.definitions.clone(),
            emulator: None,
        }
    }
}

impl HostArguments {
    pub fn named(&self) -> Option<&Path> {
        self.host.as_deref()
    }

    pub fn toolchain(&self) -> Request {
        Request { emulator: self.emulator.clone(), ..self.compiler.request() }
    }

    /// The toolchain of the host's plugins, and its prelude. A project's host is built first.
    pub fn built(&self) -> Result<(Toolchain, Vec<PathBuf>)> {
        let build = match self.resolve(&RunOptions::default())?.0 {
            Target::Project(project) => HostBuild::of(&project.build()?)?,
            Target::Program(program) => HostBuild::of(&program)?,
            Target::Empty | Target::Attach(_) | Target::Console => {
                return Ok((Toolchain::detect(&self.toolchain())?, Vec::new()));
            }
        };
        Ok((Toolchain::for_host(&build, &self.toolchain())?, build.prelude))
    }

    /// The host, and how to start it: `run` over what livecpp.toml says.
    pub fn resolve(&self, run: &RunOptions) -> Result<(Target, RunOptions)> {
        let settings_folder = Project::settings_folder()?;
        let folder = settings_folder.clone().unwrap_or_default();
        let settings = Settings::read(&folder)?;
        let options = settings.build_options(&folder, &self.build)?;
        let kept = settings.target.as_deref().map(Path::new);
        let Some(name) = self.host.as_deref().or(kept) else {
            anyhow::ensure!(
                self.build == BuildOptions::default(),
                "the options for a CMake build need a target; name one, or run `livecpp init`"
            );
            let startup = settings.run_options(&folder, run).startup;
            return Ok((Target::Empty, RunOptions { startup, ..run.clone() }));
        };
        // The settings for starting a host are for their own target only.
        let is_kept = kept.is_none_or(|kept| kept == name);
        let run = if is_kept { settings.run_options(&folder, run) } else { run.clone() };

        let path = if self.host.is_some() { name.to_owned() } else { folder.join(name) };
        let source_dir =
            settings_folder.filter(|it| it.join("CMakeLists.txt").is_file()).or(Project::root()?);
        // After a build in the source folder, a file has the target's name.
        let is_file = path.is_file() && (kept != Some(name) || source_dir.is_none());
        if is_file || name.components().count() > 1 {
            return Ok((Target::Program(path), run));
        }
        let target = name.to_string_lossy().into_owned();
        let source_dir = source_dir.with_context(|| {
            format!("there is no host at {target}, and no CMakeLists.txt here or above in which it could be a target")
        })?;
        Ok((Target::Project(Project { source_dir, target, options }), run))
    }
}
