//! Object files and linked plugins: what they define and need, and the few edits that livecpp makes to them.

mod elf_object;
mod elf_plugin;
pub mod names;

pub use elf_object::{Linkage, Object, Symbol, SymbolKind};
pub use elf_plugin::{Export, Import, Plugin};
