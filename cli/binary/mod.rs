//! Objects, plugins, programs and libraries: what they define and need, and the few edits that livecpp makes.

pub mod abi;
mod code;
pub(crate) mod coff;
pub mod common_names;
mod debug_sections;
pub mod debug_types;
mod elf;
mod host_symbols;
pub mod image;
pub mod import_library;
mod initialisers;
mod mach;
pub mod names;
mod object;
mod plugin;
pub mod readable;
mod sites;

pub use code::x86_64::ends_in_branch;
pub use coff::libraries::{FALLBACKS, IMPORT_LIST};
pub use debug_sections::DebugSections;
pub use elf::link as elf_link;
pub use elf::module::Module;
pub use elf::script as elf_script;
pub use host_symbols::{HostSymbols, Unshareable};
pub use initialisers::{OF_THE_HOST, Stretch, StretchKind};
pub use mach::STUBS;
pub use object::{Linkage, LinkedFile, Linking, Object, Share, Symbol, SymbolKind};
pub use plugin::{Export, Import, Pin, Plugin, Use};
pub use sites::Site;
