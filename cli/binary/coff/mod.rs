//! Objects, plugins and running hosts on Windows. `docs/windows.md` says how a plugin is bound.

pub mod file;
pub mod host_symbols;
pub mod libraries;
mod links;
pub mod object;
mod plugin;
