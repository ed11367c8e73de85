//! Finds compilers and other programs by name.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::microsoft::find_cl;

/// Programs that only forward to the compiler named after them.
const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc", "icecc"];

/// The compiler in `CXX`, else the first one on PATH.
pub fn default() -> Result<Vec<String>> {
    if let Some(name) = env::var("CXX").ok().filter(|name| !name.trim().is_empty()) {
        return named(&name, "CXX");
    }
    let compiler = ["c++", "g++", "clang++"].into_iter().find_map(any_version).or_else(find_cl).context(
        "no C++ compiler found on PATH; install one (Debian, Ubuntu: `sudo apt install g++`) \
         or name one with --compiler",
    )?;
    Ok(vec![compiler.display().to_string()])
}

/// The compiler that the setting `origin` names: a program, perhaps followed by arguments.
pub fn named(name: &str, origin: &str) -> Result<Vec<String>> {
    let mut words = match any_version(name).or_else(|| ["cl", "cl.exe"].contains(&name).then(find_cl)?) {
        Some(program) => vec![program.display().to_string()],
        None => shell_words::split(name).with_context(|| format!("cannot read `{name}` from {origin}"))?,
    };
    words.retain(|word| !is_launcher(word));
    let program = words.first().and_then(|word| any_version(word)).with_context(|| {
        format!(
            "the compiler `{name}` from {origin} was not found; install it or name another with --compiler"
        )
    })?;
    words[0] = std::path::absolute(program)?.display().to_string();
    Ok(words)
}

pub fn is_launcher(word: &str) -> bool {
    LAUNCHERS.iter().any(|launcher| Path::new(word).ends_with(launcher))
}

impl super::Toolchain {
    /// `LIVECPP_CLANGD` names another, or with an empty value none.
    pub fn find_clangd() -> Option<PathBuf> {
        any_version(&env::var("LIVECPP_CLANGD").unwrap_or("clangd".to_owned()))
    }
}

/// The program `name`, else the newest `name-N` on PATH, as Debian names clang and lld.
pub fn any_version(name: &str) -> Option<PathBuf> {
    which::which(name).ok().or_else(|| {
        let path = env::var_os("PATH")?;
        let files = env::split_paths(&path).filter_map(|dir| dir.read_dir().ok()).flatten().flatten();
        let versions = files.filter_map(|file| {
            file.file_name().to_str()?.strip_prefix(name)?.strip_prefix('-')?.parse::<u32>().ok()
        });
        which::which(format!("{name}-{}", versions.max()?)).ok()
    })
}
