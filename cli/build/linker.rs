//! Links plugins: by itself where it can, else from the cache, else with a linker that reads few libraries.

use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::{Result, ensure};

use super::cache::{Cache, Key};
use super::needed_libraries::{NeededLibraries, imports_of};
use super::progress::explain;
use super::step::Step;
use super::{Cancel, Cancelled, Workspace};
use crate::binary::{LinkedFile, elf_link};
use crate::toolchain::{Linker, System, Toolchain};

pub struct PluginLinker {
    toolchain: Toolchain,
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
    pub fn new(toolchain: &Toolchain, cache: &Cache, workspace: &Workspace) -> Result<PluginLinker> {
        Ok(PluginLinker {
            toolchain: toolchain.clone(),
            linker: Linker::of(toolchain, cache)?,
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
        if let Some(needed) = needed.filter(|needed| needed.are_only_for_versions(&imports)) {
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

    /// Does ahead of the first link what it would have to do first.
    pub fn warm(&self) {
        self.needed();
    }

    fn needed(&self) -> Option<&NeededLibraries> {
        let find = || {
            let found = NeededLibraries::of(&self.linker, &self.cache, &self.workspace);
            found.inspect_err(|error| explain(format_args!("linking with every library: {error:#}"))).ok()
        };
        // Only ELF lets a plugin leave its libraries to the loader.
        let is_elf = self.toolchain.platform().system == System::Linux;
        self.needed.get_or_init(|| is_elf.then(find).flatten()).as_ref()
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
