//! The precompiled header that every plugin starts from.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::cache::{Cache, Key};
use super::embedded::{self, Embedded};
use super::progress::{explain, with_spinner};
use super::step::{LIST_INPUTS, Step};
use super::{Cancel, Inputs, Workspace};
use crate::toolchain::{PCH_FILE, PCH_HEADER, Toolchain};

pub struct Pch {
    /// Holds a hard link to the file, which outlasts a rebuild or an eviction by another prompt.
    folder: TempDir,
    /// Names this file: its recipe and the state of every header in it.
    pub key: Key,
    pub inputs: Inputs,
}

impl Pch {
    pub fn get(
        toolchain: &Toolchain,
        prelude: &[PathBuf],
        embedded: &Embedded,
        cache: &Cache,
        workspace: &Workspace,
        cancel: &Cancel,
    ) -> Result<Pch> {
        let header = header_text(toolchain, prelude)?;
        let mut command = toolchain.pch_command();
        command.extend(embedded.include_flags());
        command.extend(LIST_INPUTS.map(String::from));
        let recipe = Key::of("pch-inputs", &(toolchain.identity(), &command, &header));
        let key_of = |inputs: &Inputs| Key::of("pch", &(&recipe, inputs));
        let folder = tempfile::Builder::new().prefix("pch").tempdir_in(workspace.path())?;
        let own_file = folder.path().join(PCH_FILE);

        match cache.get::<Inputs>(&recipe) {
            None => explain("precompiling: these flags, compiler and prelude are new"),
            Some((inputs, _)) => {
                let key = key_of(&inputs);
                if let Some(file) = inputs.first_change() {
                    explain(format_args!("precompiling: {} changed", file.display()));
                } else if cache.file(&key).is_some_and(|file| std::fs::hard_link(file, &own_file).is_ok()) {
                    return Ok(Pch { folder, key, inputs });
                }
            }
        }

        let write_header = |folder: &Path| fs_err::write(folder.join(PCH_HEADER), &header);
        let mut step = Step::start("precompile", workspace.path(), &command, write_header)?;
        with_spinner("Precompiling headers", || step.succeed(cancel, "cannot precompile the prelude"))?;
        let inputs = step.inputs(toolchain.include_dirs(), |_| true).unwrap_or_else(Inputs::unknown);
        fs_err::hard_link(step.file(PCH_FILE), own_file)?;
        if inputs.is_doubtful() {
            // Nothing tells what this file holds, so what is built on it must match no other session.
            return Ok(Pch { key: Key::of("pch", &(&recipe, folder.path())), folder, inputs });
        }
        let key = key_of(&inputs);
        cache.put_file(&key, &step.file(PCH_FILE))?;
        cache.put(&recipe, &inputs, &[]);
        Ok(Pch { folder, key, inputs })
    }

    /// Puts the file where a compiler that runs in `folder` looks for it.
    pub fn link_into(&self, folder: &Path) -> std::io::Result<()> {
        fs_err::hard_link(self.folder.path().join(PCH_FILE), folder.join(PCH_FILE))
    }
}

/// A relative path, such as `vector` or `fmt/core.h`, is looked up in the include folders.
fn header_text(toolchain: &Toolchain, prelude: &[PathBuf]) -> Result<String> {
    let own = [PathBuf::from(embedded::PRELUDE)];
    let headers = toolchain.forced_includes().iter().chain(&own).chain(prelude);
    headers.map(|header| include_line(&header.to_string_lossy())).collect()
}

/// A header name has no escapes, only a choice of delimiters.
fn include_line(header: &str) -> Result<String> {
    if !header.contains(['"', '\n']) {
        return Ok(format!("#include \"{header}\"\n"));
    }
    ensure!(!header.contains(['>', '\n']), "C++ cannot include a header named {header:?}; rename it");
    Ok(format!("#include <{header}>\n"))
}
