//! What a running host defines, and the binding of plugins to what its loader would not find.

use std::path::Path;

use anyhow::Result;

use super::{Plugin, Use, coff, elf, image, mach, names};
use crate::host::Host;

/// One for each format of executable.
pub enum HostSymbols {
    Elf(elf::host_symbols::HostSymbols),
    Pe(coff::host_symbols::HostSymbols),
    Mach(mach::host_symbols::HostSymbols),
}

/// Why a plugin must not run, with the cure.
pub struct Unshareable(pub String);

impl Unshareable {
    pub(super) fn new(symbol: &Use, cause: &str, cure: &str) -> Self {
        let name = names::demangle(&symbol.name).map_or(symbol.name.clone(), |it| names::tidy(&it));
        Self(format!("the prompt cannot share `{name}` with the host: {cause}; nothing ran\nnote: {cure}"))
    }
}

impl HostSymbols {
    pub fn of(host: &mut Host) -> Result<HostSymbols> {
        if image::is_for_windows(host.executable()) {
            return Ok(Self::Pe(coff::host_symbols::HostSymbols::of(host)?));
        }
        if image::is_for_macos(host.executable()) {
            return Ok(Self::Mach(mach::host_symbols::HostSymbols::of(host.executable())?));
        }
        Ok(Self::Elf(elf::host_symbols::HostSymbols::of(host.pid())?.checked_against(host)?))
    }

    /// What only a Windows host has.
    pub fn of_windows(&self) -> Option<&coff::host_symbols::HostSymbols> {
        if let Self::Pe(it) = self { Some(it) } else { None }
    }

    /// The executable, then the libraries.
    pub fn paths(&self) -> Vec<&Path> {
        match self {
            Self::Elf(it) => it.paths(),
            Self::Pe(it) => it.paths(),
            Self::Mach(it) => it.paths(),
        }
    }

    /// Whether the host calls `livecpp::poll()` anywhere.
    pub fn polls(&self) -> bool {
        self.has_noted("Polling")
    }

    /// Whether the host calls `livecpp::expose` anywhere, as far as its symbols can tell.
    pub fn exposes(&self) -> bool {
        self.has_noted("Exposing") || self.is_stripped()
    }

    /// `missing` tells which of some names the host's loader does not find. `is_idle` tells whether the
    /// plugin holds some data only because a precompiled header initialises it.
    pub fn bind<E: From<anyhow::Error> + From<Unshareable>>(
        &mut self,
        plugin: &mut Plugin,
        missing: impl FnOnce(Vec<&str>) -> Result<Vec<String>, E>,
        is_idle: impl Fn(&Plugin, &str) -> Result<bool>,
    ) -> Result<(), E> {
        match self {
            Self::Elf(it) => it.bind(plugin, missing, is_idle),
            Self::Pe(it) => it.bind(plugin, is_idle),
            Self::Mach(it) => it.bind(plugin, missing, is_idle),
        }
    }

    /// Takes out of `missing` what a module that the loader does not search has, and binds the plugin to that.
    pub fn bind_to_local_modules<E: From<anyhow::Error> + From<Unshareable>>(
        &mut self,
        plugin: &mut Plugin,
        missing: &mut Vec<String>,
    ) -> Result<(), E> {
        match self {
            Self::Elf(it) => it.bind_to_local_modules(plugin, missing),
            Self::Pe(_) | Self::Mach(_) => Ok(()),
        }
    }

    /// The runtime's headers instantiate `noted` in a class template for each kind of call.
    fn has_noted(&self, class: &str) -> bool {
        self.defines(&format!("_ZN7livecpp6detail{}{class}IvE5notedE", class.len()))
            || self.defines(&format!("?noted@?${class}@X@detail@livecpp@@2_NA"))
    }

    fn defines(&self, data: &str) -> bool {
        match self {
            Self::Elf(it) => it.defines(data),
            Self::Pe(it) => it.defines(data),
            Self::Mach(it) => it.defines(data),
        }
    }

    fn is_stripped(&self) -> bool {
        match self {
            Self::Elf(it) => it.is_stripped(),
            Self::Pe(it) => it.is_stripped(),
            Self::Mach(it) => it.is_stripped(),
        }
    }
}
