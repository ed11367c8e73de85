//! The precompiled header that every plugin starts from.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Result, bail, ensure};
use serde_json::json;
use tempfile::TempDir;

use super::cache::{Cache, Key};
use super::embedded::Embedded;
use super::precompiling::Recipe;
use super::prelude::header_text;
use super::progress::{explain, with_spinner};
use super::shortcuts::{Shortcut, Shortcuts};
use super::step::{LIST_INPUTS, Step};
use super::{Cancel, Inputs, Workspace};
use crate::binary::LinkedFile;
use crate::binary::coff::microsoft::only_libraries;
use crate::toolchain::{PCH_FILE, PCH_HEADER, PCH_OBJECT, PCH_OF_MICROSOFT, PCH_OVERLAY, Toolchain};

/// GCC takes about five seconds over this many bytes.
const LARGEST_TO_REPEAT: u64 = 200 << 20;
const NEW_LIST: &str = "this list of headers is new";
const EDITED: &str = "a header of the prelude has been edited";

#[derive(Clone)]
pub struct Pch {
    /// Holds a hard link to the file, which outlasts a rebuild or an eviction by another prompt.
    folder: Arc<TempDir>,
    /// Names this file: its recipe and the state of every header in it.
    pub key: Key,
    inputs: Inputs,
    /// Why it was built just now.
    pub reason: Option<String>,
    /// Whether the GCC extension made it.
    pub is_extended: bool,
}

impl Pch {
    pub fn get(
        toolchain: &Toolchain,
        prelude: &[PathBuf],
        shortcuts: &Shortcuts,
        workspace: &Workspace,
        cancel: &Cancel,
    ) -> Result<Pch> {
        let (mirror, embedded) = (toolchain.snapshot().mirror(toolchain.is_clang())?, Embedded::in_cache()?);
        let entrance = |header: &Path| mirror.map_or_else(|| header.to_owned(), |it| it.entrance(header));
        let header = header_text(toolchain, prelude, entrance)?;
        let recipe = Recipe { toolchain, header: &header, extends: shortcuts.allows(Shortcut::Extension) };
        let lists = Inputs::as_of_now(prelude.iter().filter(|header| header.is_absolute()).cloned());
        let mut pch = Self::reuse_or_build(&recipe, workspace, cancel)?;
        let own = pch.inputs.files().filter(|file| !embedded.holds(file));
        if let Some(objection) = toolchain.snapshot().objection(own, mirror) {
            bail!(objection);
        }
        // The compiler is given the lines of a list, and never reads the file.
        if let Some(reason) = &mut pch.reason {
            let (cache, key) = (Cache::open()?, Key::of("pch-lists", &prelude));
            let earlier = cache.get::<Inputs>(&key).filter(|_| reason == NEW_LIST);
            earlier
                .and_then(|(it, _)| Some(format!("{} changed", it.first_change()?.display())))
                .inspect(|it| reason.clone_from(it));
            cache.put(&key, &lists, &[]);
        }
        pch.inputs = lists.and(pch.inputs);
        Ok(pch)
    }

    /// Of a `header` that a short cut is proven on, where a failure of the extension is not to be hidden.
    pub fn of_sample(
        toolchain: &Toolchain,
        header: &str,
        shortcuts: &Shortcuts,
        workspace: &Workspace,
    ) -> Result<Pch> {
        let recipe = Recipe { toolchain, header, extends: shortcuts.allows(Shortcut::Extension) };
        if !recipe.extends {
            return Self::reuse_or_build(&recipe, workspace, &Cancel::default());
        }
        let step = recipe.precompile(&LIST_INPUTS, workspace, &Cancel::default())?;
        Pch::empty(&recipe.key(&[]), workspace)?.filled_by(&step, &recipe)?.completed(&recipe)
    }

    /// Whether the same headers would be precompiled now.
    pub fn can_be_repeated(&self, toolchain: &Toolchain) -> bool {
        self.inputs.changes().all(|header| toolchain.snapshot().keeps(header))
    }

    /// Takes it out of the cache if it is damaged in a way that its size and date do not show.
    pub fn audit(&self) -> Result<()> {
        let cache = Cache::open()?;
        [PCH_FILE, PCH_OF_MICROSOFT].iter().for_each(|name| cache.audit(&Key::of(name, &self.key)));
        Ok(())
    }

    /// Whether an edit to `header` cannot reach this session's plugins. GCC has no copies, so it
    /// reads the real file when a header with no include guard is included again.
    pub fn freezes(&self, header: &Path, toolchain: &Toolchain) -> bool {
        self.inputs.contains(header) && (toolchain.is_clang() || toolchain.system_folders().hold(header))
    }

    pub fn headers(&self) -> impl Iterator<Item = &Path> {
        self.inputs.files()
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
        workspace: &Workspace,
        cancel: &Cancel,
    ) -> Result<Step> {
        ensure!(
            fs_err::metadata(self.folder.path().join(PCH_FILE))?.len() <= LARGEST_TO_REPEAT,
            "the prelude is too large"
        );
        ensure!(self.inputs.unchanged(), EDITED);
        let recipe = Recipe { toolchain, header: &(self.text()? + more), extends: self.is_extended };
        let (step, _) = recipe.precompile_or_plainly(flags, workspace, cancel)?;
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

    fn reuse_or_build(recipe: &Recipe, workspace: &Workspace, cancel: &Cancel) -> Result<Pch> {
        let (cache, command) = (Cache::open()?, recipe.command(&LIST_INPUTS)?);
        let index = recipe.key(&command);
        let (pch, key_of) =
            (Pch::empty(&index, workspace)?, |made: &(Inputs, bool)| Key::of("pch", &(&index, made)));
        let reason = match cache.get::<(Inputs, bool)>(&index) {
            None => change_of_recipe(&cache, recipe.header, &command),
            Some((made, _)) => {
                let (key, (inputs, is_extended)) = (key_of(&made), made);
                let fetch = |name: &&str| {
                    let file = cache.file(&Key::of(name, &key));
                    file.is_some_and(|file| std::fs::hard_link(file, pch.folder.path().join(name)).is_ok())
                };
                if let Some(file) = inputs.first_change() {
                    format!("{} changed", file.display())
                } else if recipe.products().iter().all(fetch) {
                    return Pch { key, inputs, is_extended, ..pch }.completed(recipe);
                } else {
                    "the cache had dropped them, or they were damaged".to_owned()
                }
            }
        };
        explain(format_args!("precompiling: {reason}"));
        let precompile = || recipe.precompile_or_plainly(&LIST_INPUTS, workspace, cancel);
        let (step, is_extended) = with_spinner("Precompiling headers", precompile)?;
        let mut pch = Pch { reason: Some(reason), is_extended, ..pch.filled_by(&step, recipe)? };
        if !pch.inputs.is_doubtful() {
            let made = (pch.inputs.clone(), is_extended);
            pch.key = key_of(&made);
            for name in recipe.products() {
                cache.put_file(&Key::of(name, &pch.key), &step.file(name))?;
            }
            cache.put(&index, &made, &[]);
            cache.put(&last_command_key(recipe.header), &command, &[]);
        }
        pch.completed(recipe)
    }

    /// Its key matches no other session's, as it must not while nothing tells what the file holds.
    fn empty(index: &Key, workspace: &Workspace) -> Result<Pch> {
        let folder = Arc::new(tempfile::Builder::new().prefix("pch").tempdir_in(workspace.path())?);
        let key = Key::of("pch", &(index, folder.path()));
        Ok(Pch { folder, key, inputs: Inputs::unknown(), reason: None, is_extended: false })
    }

    fn filled_by(self, step: &Step, recipe: &Recipe) -> Result<Pch> {
        for name in recipe.products() {
            // The cache may have had some of them.
            let _ = std::fs::remove_file(self.folder.path().join(name));
            fs_err::hard_link(step.file(name), self.folder.path().join(name))?;
        }
        let inputs = step.inputs(recipe.toolchain.include_dirs(), |_| true).unwrap_or_else(Inputs::unknown);
        Ok(Pch { inputs, is_extended: recipe.extends, ..self })
    }

    /// Adds the files that a compiler reads beside it.
    fn completed(self, recipe: &Recipe) -> Result<Pch> {
        fs_err::write(self.folder.path().join(PCH_HEADER), recipe.header)?;
        if recipe.toolchain.is_clang() {
            self.copy_headers(recipe.toolchain)?;
        }
        Ok(self)
    }

    /// clang reads a precompiled header's sources again, and stops if one has been edited.
    fn copy_headers(&self, toolchain: &Toolchain) -> Result<()> {
        let embedded = Embedded::in_cache()?;
        let is_editable =
            |header: &&Path| !toolchain.system_folders().hold(header) && !embedded.holds(header);
        let mut copies = Vec::new();
        for (number, header) in self.inputs.files().filter(is_editable).enumerate() {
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
        return NEW_LIST.to_owned();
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
