//! The symbols through which a plugin can meet its host, and the edit that pins one to an address.

use std::mem::offset_of;

use anyhow::{Context, Result};
use goblin::elf::section_header::{SHF_WRITE, SHN_ABS};
use goblin::elf::{Elf, Sym, sym};
use goblin::elf64::{reloc::Rela, sym::Sym as RawSymbol};

use super::machine::Machine;
use crate::binary::object::Data;
use crate::binary::{Pin, Use};

/// The loader gives the executable's thread-local block this number.
const EXECUTABLE_TLS_MODULE: u64 = 1;

pub fn uses(bytes: &[u8], data: &Data) -> Result<Vec<Use>> {
    let elf = Elf::parse(bytes)?;
    let machine = Machine::of(&elf)?;
    let is_data = |symbol: &Sym| [sym::STT_OBJECT, sym::STT_TLS].contains(&symbol.st_type());
    let new_use = |name: &str, symbol: Sym, index: usize, is_hidden: bool| {
        let section = elf.section_headers.get(symbol.st_shndx);
        let is_writable = section.is_some_and(|section| {
            let name = elf.shdr_strtab.get_at(section.sh_name).unwrap_or_default();
            section.sh_flags & u64::from(SHF_WRITE) != 0 && !name.starts_with(".data.rel.ro")
        });
        let mut kinds = elf.dynrelas.iter().filter(|it| it.r_sym == index).map(|it| it.r_type);
        Use {
            name: name.to_owned(),
            is_copy: symbol.st_shndx != 0,
            is_writable,
            is_hidden,
            size: symbol.st_size,
            has_general_tls_model: symbol.st_type() == sym::STT_TLS
                && kinds.any(|it| it == machine.tls_module),
            index,
        }
    };
    let dynamic = elf.dynsyms.iter().enumerate().skip(1);
    let dynamic = dynamic.filter(|(_, it)| it.st_shndx == 0 || it.st_bind() == sym::STB_WEAK && is_data(it));
    let dynamic = dynamic.filter_map(|(index, symbol)| {
        Some(new_use(
            elf.dynstrtab.get_at(symbol.st_name)?,
            symbol,
            index,
            symbol.st_visibility() != sym::STV_DEFAULT,
        ))
    });
    let hidden = elf.syms.iter().filter(is_data).filter_map(|symbol| {
        let name = elf.strtab.get_at(symbol.st_name)?;
        data.hidden_copies.iter().any(|copy| copy == name).then(|| new_use(name, symbol, 0, true))
    });
    Ok(dynamic.chain(hidden).collect())
}

/// Makes each symbol local and absolute, so that the loader takes its value with no search.
pub fn pin(bytes: &mut [u8], pins: &[(&Use, Pin)]) -> Result<()> {
    let elf = Elf::parse(bytes)?;
    let machine = Machine::of(&elf)?;
    let tables = &elf.dynamic.as_ref().context("the plugin has no dynamic section")?.info;
    let mut edits: Vec<(usize, Vec<u8>)> = Vec::new();
    for (symbol, pin) in pins {
        let entry = tables.symtab + symbol.index * size_of::<RawSymbol>();
        let (value, kind) = match *pin {
            Pin::Private => {
                edits.push((entry + offset_of!(RawSymbol, st_other), vec![sym::STV_HIDDEN]));
                continue;
            }
            Pin::Address { address, kind } => (address, kind),
            Pin::ExecutableTls { offset } => (offset, sym::STT_TLS),
        };
        edits.push((entry + offset_of!(RawSymbol, st_info), vec![sym::STB_LOCAL << 4 | kind]));
        edits.push((entry + offset_of!(RawSymbol, st_shndx), (SHN_ABS as u16).to_le_bytes().into()));
        edits.push((entry + offset_of!(RawSymbol, st_value), value.to_le_bytes().into()));
        // The slot for the module's number becomes a plain sum: the symbol's value, and the rest.
        for (number, relocation) in elf.dynrelas.iter().enumerate() {
            if relocation.r_sym == symbol.index && relocation.r_type == machine.tls_module {
                let entry = tables.rela + number * size_of::<Rela>();
                let rest = EXECUTABLE_TLS_MODULE.wrapping_sub(value);
                edits.push((entry + offset_of!(Rela, r_info), machine.address.to_le_bytes().into()));
                edits.push((entry + offset_of!(Rela, r_addend), rest.to_le_bytes().into()));
            }
        }
    }
    for (offset, edit) in edits {
        bytes[offset..offset + edit.len()].copy_from_slice(&edit);
    }
    Ok(())
}
