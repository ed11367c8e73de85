//! Links plugins: by itself where it can, else from the cache, else with a linker that reads few libraries.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, ensure};

use super::cache::{Cache, Key};
use super::needed_libraries::{NeededLibraries, imports_of};
use super::progress::explain;
use super::shortcuts::{Shortcut, Shortcuts};
use super::step::Step;
use super::{Cancel, Cancelled, Workspace};
use crate::binary::import_library::Flavor;
use crate::binary::{LinkedFile, Linking, Object, Plugin, elf_link};
use crate::toolchain::{Linker, Toolchain};

/// No symbol has this name.
const NO_FUNCTION: &str = " ";

pub struct PluginLinker {
    toolchain: Toolchain,
    shortcuts: Arc<Shortcuts>,
    linker: Linker,
    cache: Cache,
    /// None if the linker cannot tell.
    needed: OnceLock<Option<NeededLibraries>>,
    workspace: Workspace,
}

/// Which libraries a plugin is linked with.
#[derive(Clone, Copy, PartialEq, serde::Serialize)]
pub enum Libraries {
    /// All of the compiler's, so that loading the plugin brings them into the host.
    All,
    /// Those without which it would bind differently, in a host that has loaded a plugin with all.
    Needed,
}

impl PluginLinker {
    pub fn new(
        toolchain: &Toolchain,
        shortcuts: Arc<Shortcuts>,
        cache: &Cache,
        workspace: &Workspace,
    ) -> Result<PluginLinker> {
        let direct = shortcuts.verdict(Shortcut::QuickLinker).as_ref().ok().map(Path::new);
        Ok(PluginLinker {
            toolchain: toolchain.clone(),
            linker: Linker::of(toolchain, direct, cache)?,
            shortcuts,
            cache: cache.clone(),
            needed: OnceLock::new(),
            workspace: workspace.clone(),
        })
    }

    /// Links a shared library, whose undefined symbols are left for the loader. `others` are further
    /// files that the linker's command names.
    pub fn link(
        &self,
        object: &[u8],
        others: &[LinkedFile],
        libraries: Libraries,
        cancel: &Cancel,
    ) -> Result<Vec<u8>> {
        ensure!(!cancel.is_cancelled(), Cancelled);
        let needed = (libraries == Libraries::Needed).then(|| self.needed()).flatten();
        let imports = needed.map(|_| imports_of(object)).transpose()?.unwrap_or_default();
        if let Some(needed) = needed.filter(|needed| needed.are_only_for_versions(&imports))
            && self.shortcuts.allows(Shortcut::OwnLinker)
        {
            match elf_link::link(object, |symbol| needed.version_of(symbol)) {
                Ok(plugin) => {
                    explain("link: no linker is needed");
                    return Ok(plugin);
                }
                Err(reason) => explain(format_args!("the object needs the system's linker: {reason}")),
            }
        }
        let command = self.command(libraries, needed.and_then(|needed| needed.by(&imports)));
        let files =
            || others.iter().map(|(name, bytes)| (&**name, &bytes[..])).chain([(Linker::INPUT, object)]);
        let hashes: Vec<_> = files().map(|(_, bytes)| *blake3::hash(bytes).as_bytes()).collect();
        let key = Key::of("plugin", &(&self.linker, libraries, hashes));
        if let Some(((), plugin)) = self.cache.get(&key) {
            explain("link: cached");
            return Ok(plugin);
        }
        let mut step = Step::start_for(&self.toolchain, "link", self.workspace.path(), &command, |folder| {
            files().try_for_each(|(name, bytes)| fs_err::write(folder.join(name), bytes))
        })?;
        step.succeed(cancel, "cannot link the plugin")?;
        let plugin = fs_err::read(step.file(Linker::OUTPUT))?;
        self.cache.put(&key, &(), &plugin);
        Ok(plugin)
    }

    /// For an ELF object that belongs to no submission.
    pub fn link_alone(&self, object: Object, libraries: Libraries, cancel: &Cancel) -> Result<Plugin> {
        let run = |object: &[u8], others: &[LinkedFile]| self.link(object, others, libraries, cancel);
        object.link(&Linking { run: &run, last: NO_FUNCTION, module_of: &|_| None, flavor: Flavor::Gnu })
    }

    /// Does ahead of the first link what it would have to do first.
    pub fn warm(&self) {
        self.needed();
    }

    pub fn survey(&self) -> Result<NeededLibraries> {
        NeededLibraries::of(&self.linker, &self.cache, &self.workspace)
    }

    fn needed(&self) -> Option<&NeededLibraries> {
        let find = || {
            self.survey()
                .inspect_err(|error| explain(format_args!("linking with every library: {error:#}")))
                .ok()
        };
        self.needed.get_or_init(|| self.shortcuts.allows(Shortcut::QuickLinker).then(find).flatten()).as_ref()
    }

    /// `few` take the place of the driver's `-l` options.
    fn command(&self, libraries: Libraries, few: Option<Vec<&PathBuf>>) -> Vec<String> {
        let mut command = Vec::new();
        for word in &self.linker.command {
            let is_left_out = libraries == Libraries::All && word == "--as-needed"
                || few.is_some() && word.starts_with("-l");
            command.extend((!is_left_out).then(|| word.clone()));
            let files = few.iter().flatten().filter(|_| word == Linker::INPUT);
            command.extend(files.map(|file| file.display().to_string()));
        }
        command
    }
}
