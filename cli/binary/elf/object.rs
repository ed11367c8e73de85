//! A 64-bit ELF object: its symbols, which section refers to which symbol, and edits before it is linked.

use super::machine::Machine;
use super::plugin;
use crate::binary::Plugin;
use crate::binary::object::{Format, Linkage, Linking, Object, Symbol, SymbolKind};
use anyhow::{Context, Result};
use goblin::elf::section_header::{
    SHF_ALLOC, SHF_GROUP, SHN_LORESERVE, SHT_INIT_ARRAY, SHT_SYMTAB, SHT_SYMTAB_SHNDX,
};
use goblin::elf::{Elf, SectionHeader, sym};
use goblin::elf64::{section_header::SectionHeader as RawSection, sym::Sym as RawSymbol};
use std::mem::offset_of;

pub struct File {
    bytes: Vec<u8>,
    sections: Vec<SectionHeader>,
    section_table: usize,
    symbol_table: usize,
    /// The symbols' names, with new ones at the end.
    names: Vec<u8>,
}

impl Object {
    /// The bytes of an ELF object, with the names that `new_name` gives to some of its symbols.
    pub fn renamed_elf(
        bytes: Vec<u8>,
        mut new_name: impl FnMut(&Symbol) -> Option<String>,
    ) -> Result<Vec<u8>> {
        let (mut file, symbols, _) = File::read(bytes)?;
        for (index, symbol) in symbols.iter().enumerate() {
            new_name(symbol).inspect(|name| file.rename(index, name));
        }
        Ok(file.into_bytes())
    }
}

impl File {
    pub fn parse(bytes: Vec<u8>) -> Result<Object> {
        let (mut file, mut symbols, references) = Self::read(bytes)?;
        file.import_hidden_callees(&mut symbols, &references);
        let is_initialiser = |index: &usize| file.sections[*index].sh_type == SHT_INIT_ARRAY;
        let initialisers = (0..file.sections.len()).filter(is_initialiser).collect();
        Ok(Object::new(symbols, references, initialisers, file))
    }

    /// Also returns its symbols, and those that each section refers to.
    fn read(bytes: Vec<u8>) -> Result<(File, Vec<Symbol>, Vec<Vec<usize>>)> {
        let elf = Elf::parse(&bytes).context("the compiler's output is not an ELF object")?;
        let machine = Machine::of(&elf)?;
        let sections = elf.section_headers.clone();
        let of_type = |wanted: u32| {
            (0..sections.len()).filter(|&index| sections[index].sh_type == wanted).collect::<Vec<_>>()
        };
        let symbol_table = *of_type(SHT_SYMTAB).first().context("the object has no symbol table")?;
        let contents = |index: usize| &bytes[sections[index].file_range().unwrap_or_default()];
        let long_indices = of_type(SHT_SYMTAB_SHNDX).first().map(|&index| contents(index).as_chunks::<4>().0);
        let is_ungrouped =
            |index: usize| sections.get(index).is_some_and(|it| it.sh_flags & u64::from(SHF_GROUP) == 0);
        let mut symbols: Vec<_> = (elf.syms.iter().enumerate())
            .map(|(index, raw)| Symbol {
                name: elf.strtab.get_at(raw.st_name).unwrap_or_default().to_owned(),
                linkage: match raw.st_bind() {
                    _ if raw.st_visibility() == sym::STV_HIDDEN => Linkage::Private,
                    sym::STB_LOCAL => Linkage::Private,
                    sym::STB_GLOBAL => Linkage::Strong,
                    // An inline function lies in a group. This one is weak only to keep clang from inlining it.
                    _ if raw.is_function() && raw.st_shndx != 0 && is_ungrouped(raw.st_shndx) => {
                        Linkage::Strong
                    }
                    _ => Linkage::Weak,
                },
                kind: if raw.is_function() { SymbolKind::Code } else { SymbolKind::Data },
                section: match raw.st_shndx {
                    0 => None,
                    short if short < SHN_LORESERVE as usize => Some(short),
                    _ => Some(long_indices.map_or(0, |indices| u32::from_le_bytes(indices[index]) as usize)),
                },
                address_taken: false,
                is_hidden_original: raw.st_bind() == sym::STB_GLOBAL
                    && raw.st_visibility() == sym::STV_HIDDEN,
                is_hidden_copy: raw.st_bind() == sym::STB_WEAK
                    && [sym::STV_HIDDEN, sym::STV_INTERNAL].contains(&raw.st_visibility()),
                offset: raw.st_value as usize,
            })
            .collect();
        let mut references = vec![Vec::new(); sections.len()];
        for (index, relocations) in &elf.shdr_relocs {
            let target = sections[*index].sh_info as usize;
            let name = elf.shdr_strtab.get_at(sections[target].sh_name).unwrap_or_default();
            if sections[target].sh_flags & u64::from(SHF_ALLOC) == 0 || name == ".eh_frame" {
                continue;
            }
            let is_vtable = name.contains("._ZTV") || name.contains("._ZTC");
            for relocation in relocations {
                references[target].push(relocation.r_sym);
                symbols[relocation.r_sym].address_taken |=
                    !is_vtable && !machine.calls.contains(&relocation.r_type);
            }
        }
        let names = contents(sections[symbol_table].sh_link as usize).to_vec();
        let section_table = elf.header.e_shoff as usize;
        Ok((Self { bytes, sections, section_table, symbol_table, names }, symbols, references))
    }

    fn into_bytes(mut self) -> Vec<u8> {
        let names = std::mem::take(&mut self.names);
        self.replace_section(self.sections[self.symbol_table].sh_link as usize, &names);
        self.bytes
    }

    /// The linker would refuse a call to a function that a header declares hidden.
    fn import_hidden_callees(&mut self, symbols: &mut [Symbol], references: &[Vec<usize>]) {
        for &index in references.iter().flatten() {
            let symbol = &mut symbols[index];
            if index > 0
                && symbol.linkage == Linkage::Private
                && symbol.section.is_none()
                && !symbol.address_taken
            {
                symbol.linkage = Linkage::Strong;
                self.set(self.symbol_field(index, offset_of!(RawSymbol, st_other)), &[sym::STV_DEFAULT]);
            }
        }
    }

    /// The new contents go at the end of the file, so that nothing else moves.
    fn replace_section(&mut self, section: usize, contents: &[u8]) {
        let header = self.section_table + section * size_of::<RawSection>();
        self.bytes.resize(self.bytes.len().next_multiple_of(64), 0);
        self.set(header + offset_of!(RawSection, sh_offset), &(self.bytes.len() as u64).to_le_bytes());
        self.set(header + offset_of!(RawSection, sh_size), &(contents.len() as u64).to_le_bytes());
        self.bytes.extend_from_slice(contents);
    }

    fn symbol_field(&self, symbol: usize, field: usize) -> usize {
        self.sections[self.symbol_table].sh_offset as usize + symbol * size_of::<RawSymbol>() + field
    }

    fn set(&mut self, offset: usize, value: &[u8]) {
        self.bytes[offset..offset + value.len()].copy_from_slice(value);
    }
}

impl Format for File {
    fn is_writable(&self, section: usize) -> bool {
        self.sections[section].is_writable()
    }

    fn contents(&self, section: usize) -> Option<&[u8]> {
        self.bytes.get(self.sections[section].file_range()?)
    }

    fn rename(&mut self, symbol: usize, name: &str) {
        self.set(
            self.symbol_field(symbol, offset_of!(RawSymbol, st_name)),
            &(self.names.len() as u32).to_le_bytes(),
        );
        self.names.extend(name.bytes().chain([0]));
    }

    fn make_private(&mut self, symbol: usize) {
        self.set(self.symbol_field(symbol, offset_of!(RawSymbol, st_other)), &[sym::STV_HIDDEN]);
    }

    fn replace_contents(&mut self, symbol: usize, section: usize, contents: &[u8]) {
        self.set(
            self.symbol_field(symbol, offset_of!(RawSymbol, st_size)),
            &(contents.len() as u64).to_le_bytes(),
        );
        self.replace_section(section, contents);
    }

    fn link(self: Box<Self>, _: &[Symbol], linking: &Linking) -> Result<Plugin> {
        plugin::parse((linking.run)(&self.into_bytes(), &[])?, linking.last)
    }
}
