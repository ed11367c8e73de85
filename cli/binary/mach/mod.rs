//! Objects, plugins and running hosts on macOS, for Apple silicon.
//!
//! A signed file cannot be edited, and its code cannot be patched. So all is arranged before the link: imports
//! are weak, the loader is not told of the initialisers, and each shared function is entered through a stub.

pub mod host_symbols;
pub mod object;
mod plugin;
mod rewrite;
mod stubs;

pub use stubs::FILE as STUBS;
