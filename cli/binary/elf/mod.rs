//! Objects, plugins and running hosts on Linux.

mod debugging;
pub mod host_symbols;
pub mod link;
mod literals;
mod machine;
pub mod module;
pub mod object;
mod pins;
mod plugin;
pub mod script;
mod sharing;
