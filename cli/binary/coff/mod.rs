//! Objects, plugins and running hosts on Windows. `docs/windows.md` says how a plugin is bound.

mod directives;
pub mod file;
pub mod host_symbols;
pub mod libraries;
mod links;
pub mod map;
pub mod microsoft;
pub mod object;
mod plugin;
