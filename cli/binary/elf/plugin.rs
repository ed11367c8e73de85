//! A linked ELF plugin: where its definitions lie, what it still needs, and the image that the host loads.

use super::{debugging, pins};
use crate::binary::object::Data;
use crate::binary::plugin::{Export, Format, Import, Pin, Plugin, Use};
use anyhow::{Context, Result};
use goblin::elf::{Elf, dynamic, program_header, sym};
use goblin::elf64::{dynamic::Dyn as RawDynamic, sym::Sym as RawSymbol};
use std::collections::HashMap;
use std::mem::offset_of;

pub struct File {
    bytes: Vec<u8>,
    /// For each import, where its binding is recorded.
    binding_bytes: HashMap<String, usize>,
}

/// `last` names a function to call after the initialisers, if the plugin has it.
pub fn parse(mut bytes: Vec<u8>, last: &str) -> Result<Plugin> {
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
    let (mut exports, mut imports, mut binding_bytes) = (HashMap::new(), Vec::new(), HashMap::new());
    for (index, symbol) in elf.dynsyms.iter().enumerate().skip(1) {
        let name = elf.dynstrtab.get_at(symbol.st_name).unwrap_or_default().to_owned();
        let weak = symbol.st_bind() == sym::STB_WEAK;
        let version = elf.versym.as_ref().and_then(|versions| versions.get_at(index));
        if symbol.st_shndx != 0 {
            let is_weak_data = weak && symbol.st_type() == sym::STT_OBJECT;
            exports.insert(name, Export { offset: symbol.st_value, size: symbol.st_size, is_weak_data });
        } else if version.is_none_or(|version| version.is_local() || version.is_global()) {
            let entry = dynamic.info.symtab + index * size_of::<RawSymbol>();
            binding_bytes.insert(name.clone(), entry + offset_of!(RawSymbol, st_info));
            imports.push(Import {
                name,
                optional: weak,
                thread_local: symbol.st_type() == sym::STT_TLS,
                slots: slots.remove(&index).unwrap_or_default(),
            });
        }
    }

    let tagged = |tag: u64| dynamic.dyns.iter().position(|entry| entry.d_tag == tag);
    let value = |tag: u64| tagged(tag).map_or(0, |index| dynamic.dyns[index].d_val);
    let array =
        value(dynamic::DT_INIT_ARRAY)..value(dynamic::DT_INIT_ARRAY) + value(dynamic::DT_INIT_ARRAYSZ);
    let entries: HashMap<_, _> =
        relocations().filter(|it| array.contains(&it.r_offset)).map(|it| (it.r_offset, it)).collect();
    let target = |slot: u64| match entries.get(&slot) {
        Some(relocation) => {
            let base = elf.dynsyms.get(relocation.r_sym).map_or(0, |symbol| symbol.st_value);
            Ok(base.wrapping_add_signed(relocation.r_addend.unwrap_or(0)))
        }
        // A packed relocation leaves its addend in the slot.
        None => word_at(&elf, &bytes, slot).context("an initialiser lies outside the plugin"),
    };
    let last = elf.syms.iter().find(|symbol| elf.strtab.get_at(symbol.st_name) == Some(last));
    let initialisers = array
        .clone()
        .step_by(8)
        .map(target)
        .chain(last.map(|symbol| Ok(symbol.st_value)))
        .collect::<Result<_>>()?;

    let for_debuggers = debugging::edits(&elf, &bytes);

    // The loader must not run them: it would hold its lock meanwhile, and a fault would leave it held.
    let table = elf.program_headers.iter().find(|header| header.p_type == program_header::PT_DYNAMIC);
    if let (Some(table), Some(index)) = (table, tagged(dynamic::DT_INIT_ARRAYSZ)) {
        let size = table.p_offset as usize + index * size_of::<RawDynamic>() + offset_of!(RawDynamic, d_val);
        bytes[size..size + 8].fill(0);
    }
    for (at, edit) in for_debuggers {
        bytes[at..at + edit.len()].copy_from_slice(&edit);
    }
    let file = Box::new(File { bytes, binding_bytes });
    Ok(Plugin { exports, imports, initialisers, data: Data::default(), file })
}

fn word_at(elf: &Elf, bytes: &[u8], address: u64) -> Option<u64> {
    let mut loaded = elf.program_headers.iter().filter(|it| it.p_type == program_header::PT_LOAD);
    let segment = loaded.find(|it| it.vm_range().contains(&(address as usize)))?;
    let word = bytes.get((address - segment.p_vaddr + segment.p_offset) as usize..)?.first_chunk()?;
    Some(u64::from_le_bytes(*word))
}

impl Format for File {
    fn extension(&self) -> &'static str {
        "so"
    }

    fn image(&self, missing: &[String]) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for &binding in missing.iter().filter_map(|name| self.binding_bytes.get(name)) {
            bytes[binding] = (sym::STB_WEAK << 4) | sym::st_type(bytes[binding]);
        }
        bytes
    }

    fn uses(&self, data: &Data) -> Result<Vec<Use>> {
        pins::uses(&self.bytes, data)
    }

    fn pin(&mut self, pins: &[(&Use, Pin)]) -> Result<()> {
        for (symbol, _) in pins {
            self.binding_bytes.remove(&symbol.name);
        }
        pins::pin(&mut self.bytes, pins)
    }
}
