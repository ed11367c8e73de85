//! Links plugins: from the cache, else with a linker that is already waiting and reads few libraries.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::{Result, ensure};

use super::cache::{Cache, Key};
use super::needed_libraries::NeededLibraries;
use super::progress::explain;
use super::step::{Spent, Step};
use super::{Cancel, Cancelled, Workspace};
use crate::binary::LinkedFile;
use crate::toolchain::{Linker, System, Toolchain};

/// Holds the libraries that one link needs, in the place of the driver's `-l` options.
const LIBRARY_LIST: &str = "libraries.txt";
/// Runs the words after it once its input ends.
const GATE: [&str; 4] = ["/bin/sh", "-c", "read -r go; exec \"$@\"", "sh"];
const FAILURE: &str = "cannot link the plugin";

pub struct PluginLinker {
    toolchain: Toolchain,
    linker: Linker,
    cache: Cache,
    /// Whether a plugin can leave its libraries to the loader, as only ELF lets it.
    is_elf_on_unix: bool,
    /// Worked out at the first link that misses the cache. None if the linker cannot tell.
    needed: OnceLock<Option<NeededLibraries>>,
    waiting: Mutex<Option<Step>>,
    spent: Spent,
    // Last, since the fields above have files in it.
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
            is_elf_on_unix: toolchain.platform().system == System::Linux && Path::new("/bin/sh").exists(),
            needed: OnceLock::new(),
            waiting: Mutex::default(),
            spent: Spent::default(),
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
        let files =
            || others.iter().map(|(name, bytes)| (&**name, &bytes[..])).chain([(Linker::INPUT, object)]);
        let hashes: Vec<_> = files().map(|(_, bytes)| *blake3::hash(bytes).as_bytes()).collect();
        let key = Key::of("plugin", &(&self.linker, libraries, hashes));
        if let Some(((), plugin)) = self.cache.get(&key) {
            explain("link: cached");
            return Ok(plugin);
        }
        let few = (libraries == Libraries::Needed).then(|| self.needed()?.by(object)).flatten();
        let mut step = match few {
            Some(few) => {
                let step = self.waiting().take().map_or_else(|| self.start_waiting(), Ok)?;
                files().try_for_each(|(name, bytes)| fs_err::write(step.file(name), bytes))?;
                fs_err::write(step.file(LIBRARY_LIST), response_file(&few))?;
                step
            }
            None => self.start(&self.full_command(libraries), |folder| {
                files().try_for_each(|(name, bytes)| fs_err::write(folder.join(name), bytes))
            })?,
        };
        step.succeed(cancel, FAILURE)?;
        let plugin = fs_err::read(step.file(Linker::OUTPUT))?;
        self.cache.put(&key, &(), &plugin);
        self.spent.push(step);
        Ok(plugin)
    }

    /// Has a linker wait, if this has linked with one before, and removes the folders of finished steps.
    pub fn warm(&self) {
        if let Some(Some(_)) = self.needed.get() {
            let mut waiting = self.waiting();
            if waiting.is_none() {
                // A failure to start shows again, as an error, in `link`.
                *waiting = self.start_waiting().ok();
            }
        }
        self.spent.clear();
    }

    fn needed(&self) -> Option<&NeededLibraries> {
        let find = || {
            let found = NeededLibraries::of(&self.linker, &self.cache, &self.workspace);
            found.inspect_err(|error| explain(format_args!("linking with every library: {error:#}"))).ok()
        };
        self.needed.get_or_init(|| self.is_elf_on_unix.then(find).flatten()).as_ref()
    }

    fn full_command(&self, libraries: Libraries) -> Vec<String> {
        let mut command = self.linker.command.clone();
        command.retain(|word| libraries == Libraries::Needed || word != "--as-needed");
        command
    }

    fn start_waiting(&self) -> Result<Step> {
        let mut command = Vec::from(GATE.map(String::from));
        for word in self.linker.command.iter().filter(|word| !word.starts_with("-l")) {
            command.push(word.clone());
            command.extend((word == Linker::INPUT).then(|| format!("@{LIBRARY_LIST}")));
        }
        self.start(&command, |_| Ok(()))
    }

    fn start(&self, command: &[String], prepare: impl FnOnce(&Path) -> std::io::Result<()>) -> Result<Step> {
        Step::start_for(&self.toolchain, "link", self.workspace.path(), command, prepare)
    }

    fn waiting(&self) -> MutexGuard<'_, Option<Step>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn response_file(files: &[&PathBuf]) -> String {
    let quoted = |file: &&PathBuf| file.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
    files.iter().map(|file| format!("\"{}\"\n", quoted(file))).collect()
}
