//! Finds Visual Studio's compiler, linker, headers and libraries, outside a developer prompt too.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::toolchain::{Compiler, find};

/// Variables to add to livecpp's own.
pub type Environment = Vec<(String, String)>;

pub fn find_cl() -> Option<PathBuf> {
    Some(find_msvc_tools::find_tool(env::consts::ARCH, "cl.exe")?.path().to_owned())
}

/// What a developer prompt would set for the program `compiler`, unless this is one.
pub fn environment_of(compiler: &Path) -> Result<Environment> {
    // MSVC answers in English then, if that language is installed.
    let mut environment = vec![("VSLANG".to_owned(), "1033".to_owned())];
    // clang-cl finds Visual Studio by itself.
    if env::var_os("INCLUDE").is_some()
        || !compiler.file_stem().is_some_and(|it| it.eq_ignore_ascii_case("cl"))
    {
        return Ok(environment);
    }
    // Its folder is named for the architecture that it builds for.
    let folder = compiler.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    if let Some(found) = find_msvc_tools::find_tool(&folder, "cl.exe") {
        ensure!(
            toolset(found.path()) == toolset(compiler),
            "{} is not from the newest Visual Studio here; run livecpp from its developer prompt",
            compiler.display()
        );
        let text = |it: &std::ffi::OsString| it.to_string_lossy().into_owned();
        environment.extend(found.env().into_iter().map(|(name, value)| (text(name), text(value))));
    }
    Ok(environment)
}

/// Never the `link` on PATH, which may be the one that makes hard links.
pub fn linker_of(compiler: Compiler, program: &Path) -> Result<PathBuf> {
    let name = if compiler == Compiler::Msvc { "link" } else { "lld-link" };
    let beside = which::which(program.with_file_name(name)).ok();
    beside.or_else(|| find::any_version("lld-link")).with_context(|| {
        format!("{name} was not found beside {}, nor lld-link on PATH; install one", program.display())
    })
}

/// The folder above `bin\HostX64\x64\cl.exe`.
fn toolset(compiler: &Path) -> Option<PathBuf> {
    compiler.canonicalize().ok()?.ancestors().nth(4).map(Path::to_owned)
}
