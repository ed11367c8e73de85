//! The precompiled header that every plugin starts from.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, bail, ensure};
use serde_json::json;
use tempfile::TempDir;

use super::cache::{Cache, Key};
use super::embedded::{self, Embedded};
use super::progress::{explain, with_spinner};
use super::step::{LIST_INPUTS, Step};
use super::{Cancel, Inputs, Workspace};
use crate::binary::LinkedFile;
use crate::binary::coff::microsoft::only_libraries;
use crate::toolchain::{
    PCH_FILE, PCH_HEADER, PCH_OBJECT, PCH_OF_MICROSOFT, PCH_OVERLAY, PCH_SOURCE, Toolchain,
};

const GCC_EXTENSION: &str = include_str!("gcc_extension.cpp");
/// GCC takes about five seconds over this many bytes.
const LARGEST_TO_REPEAT: u64 = 200 << 20;
const EDITED: &str = "a header of the prelude has been edited";

pub struct Pch {
    /// Holds a hard link to the file, which outlasts a rebuild or an eviction by another prompt.
    folder: TempDir,
    /// Names this file: its recipe and the state of every header in it.
    pub key: Key,
    inputs: Inputs,
    /// Why it was built just now.
    pub reason: Option<String>,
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
        let mirror = toolchain.snapshot().mirror(toolchain.is_clang())?;
        let entrance = |header: &Path| mirror.map_or_else(|| header.to_owned(), |it| it.entrance(header));
        let header = header_text(toolchain, prelude, entrance)?;
        let pch = Self::reuse_or_build(toolchain, &header, embedded, cache, workspace, cancel)?;
        if let Some(objection) = toolchain.snapshot().objection(pch.inputs.files(), mirror) {
            bail!(objection);
        }
        fs_err::write(pch.folder.path().join(PCH_HEADER), &header)?;
        if toolchain.is_clang() {
            pch.copy_headers(embedded)?;
        }
        Ok(pch)
    }

    /// Whether an edit to `header` cannot reach this session's plugins. GCC has no copies, so it
    /// reads the real file when a header with no include guard is included again.
    pub fn freezes(&self, header: &Path, toolchain: &Toolchain) -> bool {
        self.inputs.contains(header) && (toolchain.is_clang() || is_installed(header))
    }

    pub fn holds(&self, header: &Path) -> bool {
        self.inputs.contains(header)
    }

    /// Tells this file from another that was built in the same way, where the file system can.
    pub fn birth(&self) -> Option<(u64, SystemTime)> {
        let file = self.folder.path().join(PCH_FILE);
        Some((crate::os::files::state(&file).ok()?.inode, file.metadata().ok()?.created().ok()?))
    }

    /// What MSVC and clang-cl write beside the header, and each plugin must link.
    pub fn object(&self) -> Result<Option<LinkedFile>> {
        let file = self.folder.path().join(PCH_OBJECT);
        let read = || Ok((PCH_OBJECT.to_owned(), only_libraries(&fs_err::read(&file)?)?));
        file.exists().then(read).transpose()
    }

    pub fn text(&self) -> Result<String> {
        Ok(fs_err::read_to_string(self.folder.path().join(PCH_HEADER))?)
    }

    /// For GCC: precompiles the same headers with `more` after them, if they are few and none has been edited.
    pub fn again_with(
        &self,
        more: &str,
        flags: &[&str],
        toolchain: &Toolchain,
        embedded: &Embedded,
        workspace: &Workspace,
        cancel: &Cancel,
    ) -> Result<Step> {
        ensure!(
            fs_err::metadata(self.folder.path().join(PCH_FILE))?.len() <= LARGEST_TO_REPEAT,
            "the prelude is too large"
        );
        ensure!(self.inputs.unchanged(), EDITED);
        let command = command(toolchain, embedded, flags)?;
        let step = precompile(toolchain, &command, &(self.text()? + more), workspace, cancel)?;
        ensure!(self.inputs.unchanged(), EDITED);
        Ok(step)
    }

    /// Puts the session's files where a compiler that runs in `folder` looks for them.
    pub fn link_into(&self, folder: &Path) -> std::io::Result<()> {
        let mut files = [PCH_FILE, PCH_OF_MICROSOFT, PCH_HEADER, PCH_OVERLAY]
            .into_iter()
            .filter(|name| self.folder.path().join(name).exists());
        files.try_for_each(|name| fs_err::hard_link(self.folder.path().join(name), folder.join(name)))
    }

    fn reuse_or_build(
        toolchain: &Toolchain,
        header: &str,
        embedded: &Embedded,
        cache: &Cache,
        workspace: &Workspace,
        cancel: &Cancel,
    ) -> Result<Pch> {
        let command = command(toolchain, embedded, &LIST_INPUTS)?;
        let recipe = Key::of("pch-inputs", &(toolchain.identity(), &command, header, GCC_EXTENSION));
        let key_of = |inputs: &Inputs| Key::of("pch", &(&recipe, inputs));
        let folder = tempfile::Builder::new().prefix("pch").tempdir_in(workspace.path())?;
        let products: &[&str] =
            if toolchain.is_microsoft() { &[PCH_OF_MICROSOFT, PCH_OBJECT] } else { &[PCH_FILE] };

        let reason = match cache.get::<Inputs>(&recipe) {
            None => change_of_recipe(cache, header, &command),
            Some((inputs, _)) => {
                let key = key_of(&inputs);
                let fetch = |name: &&str| {
                    let file = cache.file(&Key::of(name, &key));
                    file.is_some_and(|file| std::fs::hard_link(file, folder.path().join(name)).is_ok())
                };
                if let Some(file) = inputs.first_change() {
                    format!("{} changed", file.display())
                } else if products.iter().all(fetch) {
                    return Ok(Pch { folder, key, inputs, reason: None });
                } else {
                    "the cache had dropped them to make room".to_owned()
                }
            }
        };
        explain(format_args!("precompiling: {reason}"));
        let reason = Some(reason);

        let step = with_spinner("Precompiling headers", || {
            precompile(toolchain, &command, header, workspace, cancel)
        })?;
        let inputs = step.inputs(toolchain.include_dirs(), |_| true).unwrap_or_else(Inputs::unknown);
        for name in products {
            // The cache may have had some of them.
            let _ = std::fs::remove_file(folder.path().join(name));
            fs_err::hard_link(step.file(name), folder.path().join(name))?;
        }
        if inputs.is_doubtful() {
            // Nothing tells what this file holds, so what is built on it must match no other session.
            return Ok(Pch { key: Key::of("pch", &(&recipe, folder.path())), folder, inputs, reason });
        }
        let key = key_of(&inputs);
        for name in products {
            cache.put_file(&Key::of(name, &key), &step.file(name))?;
        }
        cache.put(&recipe, &inputs, &[]);
        cache.put(&last_command_key(header), &command, &[]);
        Ok(Pch { folder, key, inputs, reason })
    }

    /// clang reads a precompiled header's sources again, and stops if one has been edited.
    fn copy_headers(&self, embedded: &Embedded) -> Result<()> {
        let editable = self.inputs.files().filter(|header| !is_installed(header) && !embedded.holds(header));
        let mut copies = Vec::new();
        for (number, header) in editable.enumerate() {
            let copy = self.folder.path().join(number.to_string());
            // A header that is gone was read from the snapshot's mirror.
            if !header.exists() {
                continue;
            }
            fs_err::copy(header, &copy)?;
            copies.push(json!({"type": "file", "name": header, "external-contents": copy}));
        }
        let overlay = json!({"version": 0, "use-external-names": false, "roots": copies});
        Ok(fs_err::write(self.folder.path().join(PCH_OVERLAY), overlay.to_string())?)
    }
}

/// Tells how `command` differs from the last one that precompiled `header`.
fn change_of_recipe(cache: &Cache, header: &str, command: &[String]) -> String {
    let Some((last, _)) = cache.get::<Vec<String>>(&last_command_key(header)) else {
        return "this list of headers is new".to_owned();
    };
    if last[0] != command[0] {
        return format!("the compiler changed from {} to {}", last[0], command[0]);
    }
    let only_in = |one: &[String], other: &[String], verb: &str| {
        let flags: Vec<_> = one.iter().filter(|flag| !other.contains(flag)).collect();
        (!flags.is_empty()).then(|| format!("{verb} {}", shell_words::join(flags)))
    };
    let changes = [only_in(command, &last, "added"), only_in(&last, command, "removed")];
    match Vec::from_iter(changes.into_iter().flatten()).join("; ") {
        _ if last == command => "the compiler or its library changed".to_owned(),
        changes if changes.is_empty() => "the order of the flags changed".to_owned(),
        changes => format!("the flags changed: {changes}"),
    }
}

fn last_command_key(header: &str) -> Key {
    Key::of("pch-command", &header)
}

pub fn is_installed(header: &Path) -> bool {
    ["/usr/include", "/usr/lib", "/usr/bin", "/lib"].iter().any(|dir| header.starts_with(dir))
}

fn command(toolchain: &Toolchain, embedded: &Embedded, flags: &[&str]) -> Result<Vec<String>> {
    let mut command = toolchain.pch_command();
    command.extend(embedded.include_flags().into_iter().chain(flags.iter().map(|&flag| flag.to_owned())));
    let mirror = toolchain.snapshot().mirror(toolchain.is_clang())?;
    Ok(if let Some(mirror) = mirror { mirror.redirect(command) } else { command })
}

fn precompile(
    toolchain: &Toolchain,
    command: &[String],
    header: &str,
    workspace: &Workspace,
    cancel: &Cancel,
) -> Result<Step> {
    if !toolchain.is_clang() && toolchain.platform().is_native() && !toolchain.is_microsoft() {
        match precompile_with_extension(toolchain, command, header, workspace, cancel) {
            Err(error) if !cancel.is_cancelled() => explain(format_args!("precompiling again: {error}")),
            outcome => return outcome,
        }
    }
    precompile_plainly(toolchain, command, header, workspace, cancel)
}

fn precompile_plainly(
    toolchain: &Toolchain,
    command: &[String],
    header: &str,
    workspace: &Workspace,
    cancel: &Cancel,
) -> Result<Step> {
    let write_header = |folder: &Path| {
        fs_err::write(folder.join(PCH_SOURCE), "")?;
        fs_err::write(folder.join(PCH_HEADER), header)
    };
    let mut step = Step::compile(toolchain, "precompile", workspace.path(), command, write_header)?;
    step.succeed(cancel, "cannot precompile the prelude")?;
    Ok(step)
}

/// Gives a header that is quicker to use; `gcc_extension.cpp` says why.
fn precompile_with_extension(
    toolchain: &Toolchain,
    command: &[String],
    header: &str,
    workspace: &Workspace,
    cancel: &Cancel,
) -> Result<Step> {
    let build =
        [toolchain.compiler(), "-shared", "-fPIC", "extension.cpp", "-o", "extension.so"].map(String::from);
    let write_source = |folder: &Path| fs_err::write(folder.join("extension.cpp"), GCC_EXTENSION);
    let mut extension = Step::start("extension", workspace.path(), &build, write_source)?;
    extension.succeed(cancel, "cannot build the GCC extension")?;
    let command = [command, &[format!("-fplugin={}", extension.file("extension.so").display())]].concat();
    precompile_plainly(
        toolchain,
        &command,
        &format!("{header}#pragma livecpp instantiate\n"),
        workspace,
        cancel,
    )
}

/// A relative path, such as `vector` or `fmt/core.h`, is looked up in the include folders.
pub fn header_text(
    toolchain: &Toolchain,
    prelude: &[PathBuf],
    path_to: impl Fn(&Path) -> PathBuf,
) -> Result<String> {
    let own = [PathBuf::from(embedded::PRELUDE)];
    let headers = toolchain.forced_includes().iter().chain(&own).chain(prelude);
    headers.map(|header| include_line(&path_to(header))).collect()
}

/// A header name has no escapes, only a choice of delimiters.
pub fn include_line(header: &Path) -> Result<String> {
    let header = header.to_string_lossy();
    if !header.contains(['"', '\n']) {
        return Ok(format!("#include \"{header}\"\n"));
    }
    ensure!(!header.contains(['>', '\n']), "C++ cannot include a header named {header:?}; rename it");
    Ok(format!("#include <{header}>\n"))
}
