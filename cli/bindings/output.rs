//! Puts a binding's files in their folder, and touches none of the user's.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::csharp::MARK;
use crate::whole_file;

/// Only a shim exports this.
const SHIM_MARK: &str = "livecpp_delete_director";

/// Also removes what an earlier run wrote and this one does not.
pub fn write(folder: &Path, files: &BTreeMap<String, Vec<u8>>) -> Result<()> {
    fs_err::create_dir_all(folder)?;
    for path in files.keys().map(|name| folder.join(name)) {
        ensure!(
            !path.exists() || is_generated(&path),
            "livecpp did not write {}, and will not replace it; move it, or choose another --out",
            path.display()
        );
    }
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let may_be_ours = [".g.cs", ".csproj", "_shim.so", "_shim.dll", "_shim.dylib"]
            .iter()
            .any(|end| name.ends_with(end));
        // A shim for another platform can stay beside this one.
        let is_sibling =
            files.keys().any(|it| shim_stem(it).is_some_and(|stem| shim_stem(&name) == Some(stem)));
        if may_be_ours && !is_sibling && !files.contains_key(&name) && is_generated(&entry.path()) {
            fs_err::remove_file(entry.path())?;
        }
    }
    for (name, contents) in files {
        let path = folder.join(name);
        // An unchanged file keeps its date, so that nothing is rebuilt.
        if std::fs::read(&path).ok().as_ref() != Some(contents) {
            whole_file::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    Ok(())
}

fn shim_stem(name: &str) -> Option<&str> {
    let stem = name.strip_prefix("lib").and_then(|it| it.strip_suffix(".so").or(it.strip_suffix(".dylib")));
    stem.or(name.strip_suffix(".dll"))
}

fn is_generated(path: &Path) -> bool {
    let bytes = path.is_file().then(|| std::fs::read(path).ok()).flatten().unwrap_or_default();
    let first_line = bytes.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let has = |bytes, mark: &str| memchr::memmem::find(bytes, mark.as_bytes()).is_some();
    has(first_line, MARK)
        || shim_stem(&path.file_name().unwrap_or_default().to_string_lossy()).is_some()
            && has(&bytes, SHIM_MARK)
}
