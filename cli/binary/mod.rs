//! Objects, plugins, programs and libraries: what they define and need, and the few edits that livecpp makes.

pub mod common_names;
mod elf_module;
mod elf_object;
mod elf_pins;
mod elf_plugin;
mod host_symbols;
pub mod image;
pub mod import_library;
pub mod names;
pub mod readable;

pub use elf_module::Module;
pub use elf_object::{Linkage, Object, Symbol, SymbolKind};
pub use elf_pins::{Pin, Use};
pub use elf_plugin::{Export, Import, Plugin};
pub use host_symbols::{HostSymbols, Unshareable};
