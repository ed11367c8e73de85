//! Finds the CMake and ninja that a wheel installs beside livecpp. pipx puts only livecpp on PATH.

use std::env;
use std::ffi::OsString;

/// PATH with livecpp's own folder at its end, if that has a tool which PATH lacks.
/// CMake looks for ninja by itself, so knowing the files' paths would not do.
pub fn search_path() -> Option<OsString> {
    let folder = dunce::canonicalize(env::current_exe().ok()?).ok()?.parent()?.to_owned();
    let is_only_here = |tool: &str| which::which(folder.join(tool)).is_ok() && which::which(tool).is_err();
    ["cmake", "ninja"].into_iter().find(|tool| is_only_here(tool))?;
    env::join_paths(env::split_paths(&env::var_os("PATH")?).chain([folder])).ok()
}
