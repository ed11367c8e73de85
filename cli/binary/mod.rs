//! Object files and linked plugins: what they define and need, and the few edits that livecpp makes to them.

mod elf_module;
mod elf_object;
mod elf_pins;
mod elf_plugin;
mod host_symbols;
pub mod names;

pub use elf_object::{Linkage, Object, Symbol, SymbolKind};
pub use elf_plugin::{Export, Import, Plugin};
pub use host_symbols::{HostSymbols, Unshareable};
