//! The prompts that are compared, and how each is found and started.

use crate::setup::{self, tools};
use crate::workspace;
use anyhow::{Context, Result, ensure};
use duct::cmd;
use portable_pty::CommandBuilder;
use std::env;
use std::path::{Path, PathBuf};

pub struct Contender {
    pub name: String,
    pub is_jit: bool,
    pub program: PathBuf,
    /// What it shows when it is ready for a line.
    pub prompt: &'static str,
    command: CommandBuilder,
    /// Without one, each start has a new cache.
    cache: Option<PathBuf>,
}

impl Contender {
    pub fn livecpp(program: &Path, compiler: &str) -> Self {
        let args = ["repl", "--compiler", compiler, "--std", "c++17"];
        Self::ours(program, compiler, &args)
    }

    /// In a project on which `livecpp init` has run. Its program waits before `main`.
    pub fn livecpp_in(program: &Path, compiler: &str, project: &Path) -> Self {
        let mut livecpp = Self::ours(program, compiler, &["repl", "--paused"]);
        livecpp.command.cwd(project);
        livecpp.command.env("CXX", compiler);
        livecpp
    }

    pub fn with_cache(self, cache: &Path) -> Self {
        Self { cache: Some(cache.to_owned()), ..self }
    }

    pub fn clang_repl() -> Result<Self> {
        let [program] = setup::require([&tools::CLANG_REPL])?;
        Ok(Self::new(program, program.as_ref(), &["--Xcc=-std=c++17"], "clang-repl>"))
    }

    pub fn cling() -> Result<Self> {
        let program = find_cling()?;
        let mut cling = Self::new("cling", &program, &["--nologo", "-std=c++17"], "[cling]$");
        // cling asks the compiler that built it for the standard headers. conda puts the two side by side.
        let mut path = Vec::from_iter(program.parent().map(Path::to_owned));
        path.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        cling.command.env("PATH", env::join_paths(path)?);
        Ok(cling)
    }

    fn ours(program: &Path, compiler: &str, args: &[&str]) -> Self {
        Self { is_jit: false, ..Self::new(&format!("livecpp, {compiler}"), program, args, "c++>") }
    }

    fn new(name: &str, program: &Path, args: &[&str], prompt: &'static str) -> Self {
        let mut command = CommandBuilder::new(program);
        command.args(args);
        Self {
            name: name.to_owned(),
            is_jit: true,
            program: program.to_owned(),
            prompt,
            command,
            cache: None,
        }
    }

    /// The command that starts it away from the user's history, cache and projects.
    pub fn command_in(&self, scratch: &Path) -> CommandBuilder {
        let mut command = self.command.clone();
        if command.get_cwd().is_none() {
            command.cwd(scratch);
        }
        command.env("TERM", "xterm");
        for variable in ["HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"] {
            command.env(variable, scratch);
        }
        command.env("LIVECPP_CACHE_DIR", self.cache.clone().unwrap_or(scratch.join("cache")));
        command
    }
}

/// Debian does not package cling, so the last resort is conda-forge's build, installed under `target/`.
fn find_cling() -> Result<PathBuf> {
    if let Some(named) = env::var_os("CLING") {
        let program = which::which(&named).with_context(|| format!("CLING={named:?} is not a program"))?;
        return Ok(std::path::absolute(program)?);
    }
    if let Ok(program) = which::which("cling") {
        return Ok(program);
    }
    let prefix = workspace::target_dir()?.join("xtask/cling");
    let program = prefix.join("bin/cling");
    if !program.exists() {
        ensure!(
            tools::is_on_path("micromamba"),
            "cling is missing. Set CLING to its path, or install micromamba so that this task can fetch it"
        );
        setup::confirm(&format!("cling 0.9 from conda-forge, in {}", prefix.display()))?;
        cmd!("micromamba", "create", "--yes", "--quiet", "-p", &prefix, "-c", "conda-forge", "cling=0.9")
            .stdout_to_stderr()
            .run()
            .context(
                "micromamba could not install cling. Install it another way and set CLING to its path",
            )?;
    }
    Ok(program)
}
