//! Objects, plugins and running hosts on Linux.

pub mod host_symbols;
pub mod module;
pub mod object;
mod pins;
mod plugin;
pub mod script;
