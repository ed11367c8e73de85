//! Binds a plugin to what its host defines but does not export.
//!
//! The loader sees only exports. Left to it, a hidden function would be missing, and a plugin would
//! silently use its own copy of a hidden inline variable. So each such symbol of the plugin is pinned
//! to the address that the host's symbol table gives it.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::module::{Definition, Module};
use crate::binary::readable::is_standard;
use crate::binary::{Pin, Plugin, Unshareable, Use};
use crate::host::Host;
use crate::os::process;
use crate::project::{Description, Exports};

pub struct HostSymbols {
    pid: u32,
    exports: Exports,
    /// Where the executable and the libraries that were built with it lie.
    project_folders: Vec<PathBuf>,
    /// The executable first.
    modules: Vec<Module>,
}

const EXPORT_IT: &str = "give it default visibility, as the export macro does, and build the host again";

impl HostSymbols {
    pub fn of(pid: u32) -> Result<HostSymbols> {
        let executable = process::image(pid);
        let description = Description::of(&executable).ok();
        let exports = description.as_ref().map_or(Exports::All, Description::exports);
        let build_dir =
            description.map(|it| PathBuf::from(it.value("build_dir"))).filter(|dir| dir.is_absolute());
        let own_folder = process::executable(pid).ok().and_then(|path| Some(path.parent()?.to_owned()));
        let project_folders = build_dir.into_iter().chain(own_folder).collect();
        Ok(HostSymbols { pid, exports, project_folders, modules: Module::loaded_in(pid, Vec::new())? })
    }

    /// Addresses are read from the emulator's memory map, which holds only if it has not moved the host.
    pub fn checked_against(self, host: &mut Host) -> Result<HostSymbols> {
        const LANDMARK: &str = "_ZN7livecpp6detail14job_is_waitingE";
        let mapped = self.modules.first().and_then(|it| Some(it.base + it.definition(LANDMARK)?.value));
        if crate::os::process::is_emulated(self.pid)
            && let (Some(mapped), Ok([Some(seen)])) = (mapped, host.find(&[LANDMARK]).as_deref())
        {
            ensure!(mapped == seen.offset, "qemu has moved the host's memory; run it without -B and -R");
        }
        Ok(self)
    }

    /// The executable, then the libraries.
    pub fn paths(&self) -> Vec<&std::path::Path> {
        self.modules.iter().map(|module| &*module.path).collect()
    }

    pub fn defines(&self, data: &str) -> bool {
        self.modules.iter().any(|module| module.definition(data).is_some())
    }

    pub fn is_stripped(&self) -> bool {
        self.stripped().is_some()
    }

    pub fn bind<E: From<anyhow::Error> + From<Unshareable>>(
        &mut self,
        plugin: &mut Plugin,
        missing: impl FnOnce(Vec<&str>) -> Result<Vec<String>, E>,
        is_idle: impl Fn(&Plugin, &str) -> Result<bool>,
    ) -> Result<(), E> {
        let mut uses = plugin.uses()?;
        // The session, the compiler and the linker put these in the names that they make up.
        uses.retain(|it| !it.name.contains(['.', '$']) && (it.is_copy || self.exports == Exports::All));
        // The host may have opened or closed libraries since.
        if uses.iter().any(|it| it.is_writable_copy() || !self.in_libraries(&it.name).is_empty()) {
            self.modules = Module::loaded_in(self.pid, std::mem::take(&mut self.modules))?;
        }
        let is_stripped = self.stripped().is_some();
        let is_in_doubt =
            |it: &&Use| !self.in_libraries(&it.name).is_empty() || is_stripped && it.is_writable_copy();
        let unexported =
            HashSet::from_iter(missing(uses.iter().filter(is_in_doubt).map(|it| &*it.name).collect())?);

        let mut pins = Vec::new();
        for symbol in &uses {
            match self.resolve(symbol, &unexported) {
                Ok(pin) => pins.extend(pin.map(|pin| (symbol, pin))),
                // An own copy of a constant does no harm, and the C++ library is built to live with copies.
                Err(_) if symbol.is_copy && (!symbol.is_writable || is_standard(&symbol.name)) => {}
                // Offered to later plugins, the copy would pass for the host's.
                Err(_) if symbol.is_copy && is_idle(plugin, &symbol.name)? => {
                    pins.extend((!symbol.is_hidden).then_some((symbol, Pin::Private)));
                }
                Err((cause, cure)) => return Err(Unshareable::new(symbol, &cause, cure).into()),
            }
        }
        Ok(plugin.pin(&pins)?)
    }

    /// Pins the `missing` imports to the exports of modules that were opened with RTLD_LOCAL.
    pub fn bind_to_local_modules<E: From<anyhow::Error> + From<Unshareable>>(
        &mut self,
        plugin: &mut Plugin,
        missing: &mut Vec<String>,
    ) -> Result<(), E> {
        self.modules = Module::loaded_in(self.pid, std::mem::take(&mut self.modules))?;
        let libraries = self.modules.iter().skip(1).filter(|module| module.is_on_disk(self.pid));
        let exports: Vec<_> =
            libraries.filter_map(|module| Some((module, module.exports(missing).ok()?))).collect();
        let (uses, mut pins) = (plugin.uses()?, Vec::new());
        for symbol in uses.iter().filter(|it| missing.contains(&it.name)) {
            let owners =
                exports.iter().filter_map(|(module, exports)| Some((*module, exports.get(&symbol.name)?)));
            match owners.collect::<Vec<_>>()[..] {
                [] => {}
                [(_, definition)] if definition.is_thread_local() => {
                    let cause = "it is thread-local in a module that was opened with RTLD_LOCAL";
                    return Err(Unshareable::new(symbol, cause, "load that module with .L").into());
                }
                [(owner, it)] => {
                    pins.push((symbol, Pin::Address { address: owner.base + it.value, kind: it.kind }))
                }
                ref owners => {
                    let names: Vec<_> = owners.iter().map(|(module, _)| module.name()).collect();
                    let cause = format!("{} each have their own", names.join(" and "));
                    return Err(Unshareable::new(symbol, &cause, "load the one that you mean with .L").into());
                }
            }
        }
        missing.retain(|name| pins.iter().all(|(symbol, _)| symbol.name != *name));
        Ok(plugin.pin(&pins)?)
    }

    /// `None` leaves the symbol to the loader. An error is a cause and its cure.
    fn resolve(
        &self,
        symbol: &Use,
        unexported: &HashSet<String>,
    ) -> Result<Option<Pin>, (String, &'static str)> {
        let Some(executable) = self.modules.first() else { return Ok(None) };
        let in_executable = executable.definition(&symbol.name);
        let is_exported = in_executable.map_or(!unexported.contains(&symbol.name), |it| !it.is_hidden);
        let mut owners =
            in_executable.map_or_else(|| self.in_libraries(&symbol.name), |it| vec![(executable, it)]);
        if owners.is_empty() {
            if let Some(module) = self.stripped().filter(|_| symbol.is_writable_copy() && !is_exported) {
                let cause =
                    format!("{} is stripped, so livecpp cannot tell if it has a hidden copy", module.name());
                return Err((cause, "build it without stripping its symbol table"));
            }
            return Ok(None);
        }
        if symbol.is_hidden {
            return Err(("its declaration makes it hidden".to_owned(), EXPORT_IT));
        }
        if is_exported {
            // Exported copies are all one to the loader.
            owners.sort_by_key(|(_, definition)| !definition.is_hidden);
            owners.dedup_by(|(_, one), (_, other)| !one.is_hidden && !other.is_hidden);
            if !symbol.is_copy || !owners[0].1.is_hidden {
                return Ok(None);
            }
        }
        let [(owner, definition)] = owners[..] else {
            let names: Vec<_> = owners.iter().map(|(module, _)| module.name()).collect();
            let cure = "export the one that you mean, or reach it through a function of its library";
            return Err((format!("{} each have their own", names.join(" and ")), cure));
        };
        if symbol.is_copy && symbol.size > definition.size {
            let cause = format!("it has {} bytes there and {} here", definition.size, symbol.size);
            return Err((cause, "use the flags and headers that the host was built with"));
        }
        if !definition.is_thread_local() {
            return Ok(Some(Pin::Address { address: owner.base + definition.value, kind: definition.kind }));
        }
        if in_executable.is_none() || !symbol.has_general_tls_model {
            return Err(("it is thread-local and hidden".to_owned(), EXPORT_IT));
        }
        Ok(Some(Pin::ExecutableTls { offset: definition.value }))
    }

    /// A part of the project whose hidden symbols are unknown.
    fn stripped(&self) -> Option<&Module> {
        let is_own =
            |module: &&Module| self.project_folders.iter().any(|folder| module.path.starts_with(folder));
        self.modules.iter().filter(is_own).find(|module| module.is_stripped)
    }

    fn in_libraries(&self, name: &str) -> Vec<(&Module, &Definition)> {
        self.modules.iter().skip(1).filter_map(|module| Some((module, module.definition(name)?))).collect()
    }
}
