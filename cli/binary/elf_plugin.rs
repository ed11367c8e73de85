//! A linked ELF plugin: where its definitions lie, what it still needs, and the image that the host loads.

use super::elf_object::Data;
use anyhow::{Context, Result};
use goblin::elf::{Elf, dynamic, program_header, reloc, sym};
use goblin::elf64::{dynamic::Dyn as RawDynamic, sym::Sym as RawSymbol};
use std::collections::HashMap;
use std::mem::offset_of;

pub struct Plugin {
    pub exports: HashMap<String, Export>,
    /// What the libraries on the link line did not define.
    pub imports: Vec<Import>,
    /// The functions to call once it is loaded, in order.
    pub initialisers: Vec<u64>,
    pub data: Data,
    pub(super) bytes: Vec<u8>,
}

#[derive(Debug, Clone, Copy)]
pub struct Export {
    pub offset: u64,
    pub size: u64,
    /// An inline variable, a template's static, or a static in an inline function.
    pub is_weak_data: bool,
}

#[derive(Debug, Clone)]
pub struct Import {
    pub name: String,
    /// The plugin copes without it.
    pub optional: bool,
    pub thread_local: bool,
    /// Each place that holds its address, and what is added to the address there.
    pub slots: Vec<(u64, i64)>,
    /// Where its binding is recorded in the file.
    binding_byte: usize,
}

impl Plugin {
    /// `last` names a function to call after the initialisers, if the plugin has it.
    pub fn parse(mut bytes: Vec<u8>, last: &str) -> Result<Self> {
        let elf = Elf::parse(&bytes).context("the linker's output is not an ELF file")?;
        let dynamic = elf.dynamic.as_ref().context("the plugin has no dynamic section")?;
        let relocations = || elf.dynrelas.iter().chain(elf.pltrelocs.iter());
        let mut slots: HashMap<usize, Vec<_>> = HashMap::new();
        for relocation in relocations() {
            slots
                .entry(relocation.r_sym)
                .or_default()
                .push((relocation.r_offset, relocation.r_addend.unwrap_or(0)));
        }
        let (mut exports, mut imports) = (HashMap::new(), Vec::new());
        for (index, symbol) in elf.dynsyms.iter().enumerate().skip(1) {
            let name = elf.dynstrtab.get_at(symbol.st_name).unwrap_or_default().to_owned();
            let weak = symbol.st_bind() == sym::STB_WEAK;
            let version = elf.versym.as_ref().and_then(|versions| versions.get_at(index));
            if symbol.st_shndx != 0 {
                let is_weak_data = weak && symbol.st_type() == sym::STT_OBJECT;
                exports.insert(name, Export { offset: symbol.st_value, size: symbol.st_size, is_weak_data });
            } else if version.is_none_or(|version| version.is_local() || version.is_global()) {
                imports.push(Import {
                    name,
                    optional: weak,
                    thread_local: symbol.st_type() == sym::STT_TLS,
                    slots: slots.remove(&index).unwrap_or_default(),
                    binding_byte: dynamic.info.symtab
                        + index * size_of::<RawSymbol>()
                        + offset_of!(RawSymbol, st_info),
                });
            }
        }

        let tagged = |tag: u64| dynamic.dyns.iter().position(|entry| entry.d_tag == tag);
        let value = |tag: u64| tagged(tag).map_or(0, |index| dynamic.dyns[index].d_val);
        let array =
            value(dynamic::DT_INIT_ARRAY)..value(dynamic::DT_INIT_ARRAY) + value(dynamic::DT_INIT_ARRAYSZ);
        let mut entries: Vec<_> =
            relocations().filter(|relocation| array.contains(&relocation.r_offset)).collect();
        entries.sort_by_key(|relocation| relocation.r_offset);
        let target = |relocation: &reloc::Reloc| {
            let base = elf.dynsyms.get(relocation.r_sym).map_or(0, |symbol| symbol.st_value);
            base.wrapping_add_signed(relocation.r_addend.unwrap_or(0))
        };
        let last = elf.syms.iter().find(|symbol| elf.strtab.get_at(symbol.st_name) == Some(last));
        let initialisers = entries.iter().map(target).chain(last.map(|symbol| symbol.st_value)).collect();

        // The loader must not run them: it would hold its lock meanwhile, and a fault would leave it held.
        let table = elf.program_headers.iter().find(|header| header.p_type == program_header::PT_DYNAMIC);
        if let (Some(table), Some(index)) = (table, tagged(dynamic::DT_INIT_ARRAYSZ)) {
            let size =
                table.p_offset as usize + index * size_of::<RawDynamic>() + offset_of!(RawDynamic, d_val);
            bytes[size..size + 8].fill(0);
        }
        Ok(Self { exports, imports, initialisers, data: Data::default(), bytes })
    }

    /// The file to load. It loads even though nothing defines the `missing` imports yet.
    pub fn image(&self, missing: &[String]) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for import in self.imports.iter().filter(|import| missing.contains(&import.name)) {
            bytes[import.binding_byte] = (sym::STB_WEAK << 4) | sym::st_type(bytes[import.binding_byte]);
        }
        bytes
    }
}
