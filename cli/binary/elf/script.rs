//! The edits that a script's module needs. Unlike a plugin, it is an ordinary library, which the loader starts.

use std::mem::offset_of;

use anyhow::{Context, Result, anyhow};
use goblin::elf::{Elf, program_header, sym};
use goblin::elf64::{header::Header, program_header::ProgramHeader, sym::Sym};
use scroll::{LE, Pwrite};

use super::host_symbols::HostSymbols;
use super::module::Module;
use super::plugin;
use crate::binary::Unshareable;
use crate::binary::image::{Detail, Image, Scope};

/// Binds modules to what their host hides, as plugins are bound.
pub struct Binder {
    pid: u32,
    symbols: HostSymbols,
}

struct Refusal(anyhow::Error);

impl Binder {
    pub fn new(pid: u32) -> Result<Binder> {
        Ok(Binder { pid, symbols: HostSymbols::of(pid)? })
    }

    pub fn bind(&mut self, module: &[u8]) -> Result<Vec<u8>> {
        let mut plugin = plugin::parse(module.to_vec(), "livecpp_none")?;
        let hidden = Image::parse(module, Detail::Everything)?.unexported.into_iter();
        let hidden = hidden.filter(|it| it.is_data && it.scope == Scope::Hidden).map(|it| it.name);
        // The rest are the linker's.
        plugin.data.hidden_copies =
            hidden.filter(|it| it.starts_with("_Z") || !it.starts_with('_')).collect();
        let missing = |names: Vec<&str>| {
            let mut names: Vec<_> = names.into_iter().map(String::from).collect();
            let modules =
                if names.is_empty() { Vec::new() } else { Module::loaded_in(self.pid, Vec::new())? };
            for module in modules {
                let exports = module.exports(&names).unwrap_or_default();
                names.retain(|name| !exports.contains_key(name));
            }
            Ok(names)
        };
        self.symbols.bind(&mut plugin, missing, |_, _| Ok(false)).map_err(|Refusal(error)| error)?;

        // A plugin's image hides its initialisers from the loader.
        let (mut image, headers) = (plugin.image(&[]), Elf::parse(module)?.program_headers);
        for table in headers.iter().filter(|header| header.p_type == program_header::PT_DYNAMIC) {
            image[table.file_range()].copy_from_slice(&module[table.file_range()]);
        }
        Ok(image)
    }
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        Self(error)
    }
}

impl From<Unshareable> for Refusal {
    fn from(Unshareable(message): Unshareable) -> Self {
        Self(anyhow!(message.replacen("the prompt", "the script", 1)))
    }
}

pub fn make_loadable(module: &[u8]) -> Result<Vec<u8>> {
    let (elf, mut bytes) = (Elf::parse(module)?, module.to_vec());
    // A script's own `int score` or `step()` must not give way to the host's or the C library's. Inline
    // and instantiated definitions are weak, and stay shared with the host.
    let table = elf.dynamic.as_ref().context("the module has no dynamic section")?.info.symtab;
    for (index, symbol) in elf.dynsyms.iter().enumerate() {
        if symbol.st_shndx != 0 && symbol.st_bind() == sym::STB_GLOBAL {
            bytes[table + index * size_of::<Sym>() + offset_of!(Sym, st_other)] |= sym::STV_PROTECTED;
        }
        // GCC's unique symbols would keep the module loaded for good, and share its statics with later ones.
        if symbol.st_bind() == sym::STB_GNU_UNIQUE {
            bytes[table + index * size_of::<Sym>() + offset_of!(Sym, st_info)] =
                sym::STB_WEAK << 4 | symbol.st_type();
        }
    }
    // tcc leaves this header out, so the loader would make the host's stacks executable, or refuse.
    if elf.program_headers.iter().all(|header| header.p_type != program_header::PT_GNU_STACK) {
        let (start, count) = (elf.header.e_phoff as usize, elf.header.e_phnum);
        let moved = bytes.len().next_multiple_of(8);
        bytes.resize(moved, 0);
        bytes.extend_from_within(start..start + usize::from(count) * size_of::<ProgramHeader>());
        let (p_type, p_flags) = (program_header::PT_GNU_STACK, program_header::PF_R | program_header::PF_W);
        let end = bytes.len();
        bytes.resize(end + size_of::<ProgramHeader>(), 0);
        bytes.pwrite_with(ProgramHeader { p_type, p_flags, ..ProgramHeader::default() }, end, LE)?;
        bytes.pwrite_with(moved as u64, offset_of!(Header, e_phoff), LE)?;
        bytes.pwrite_with(count + 1, offset_of!(Header, e_phnum), LE)?;
    }
    Ok(bytes)
}
