//! A 64-bit ELF object: its symbols, which section refers to which symbol, and edits before it is linked.

use anyhow::{Context, Result, ensure};
use goblin::elf::section_header::{SHF_ALLOC, SHN_LORESERVE, SHT_INIT_ARRAY, SHT_SYMTAB, SHT_SYMTAB_SHNDX};
use goblin::elf::{Elf, SectionHeader, reloc, sym};
use goblin::elf64::{section_header::SectionHeader as RawSection, sym::Sym as RawSymbol};
use std::collections::HashMap;
use std::mem::offset_of;

pub struct Object {
    pub symbols: Vec<Symbol>,
    /// For each section, the symbols that it refers to.
    pub references: Vec<Vec<usize>>,
    /// The sections that list initialisers.
    pub initialisers: Vec<usize>,
    bytes: Vec<u8>,
    sections: Vec<SectionHeader>,
    section_table: usize,
    symbol_table: usize,
    /// The symbols' names, with new ones at the end.
    names: Vec<u8>,
}

#[derive(Debug, Clone)]
pub struct Symbol {
    pub name: String,
    pub linkage: Linkage,
    pub kind: SymbolKind,
    /// None when another module must define it.
    pub section: Option<usize>,
    /// Used other than by a call or a virtual table.
    pub address_taken: bool,
    is_hidden_copy: bool,
    offset: usize,
}

/// What an object tells of the data that it defines, and the linked plugin no longer does.
#[derive(Default)]
pub struct Data {
    /// How often each is referred to.
    pub references: HashMap<String, usize>,
    /// Inline or instantiated data whose declaration makes it hidden.
    pub hidden_copies: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    /// No other module sees it.
    Private,
    Strong,
    /// Inline or instantiated: every module that uses it may carry a copy.
    Weak,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SymbolKind {
    Code,
    Data,
}

impl Object {
    pub fn parse(bytes: Vec<u8>) -> Result<Self> {
        let elf = Elf::parse(&bytes).context("the compiler's output is not an ELF object")?;
        ensure!(
            elf.header.e_machine == goblin::elf::header::EM_X86_64 && elf.is_64,
            "the compiler targets {}, and livecpp runs x86-64 hosts only",
            goblin::elf::header::machine_to_str(elf.header.e_machine)
        );
        let sections = elf.section_headers.clone();
        let of_type = |wanted: u32| {
            (0..sections.len()).filter(|&index| sections[index].sh_type == wanted).collect::<Vec<_>>()
        };
        let symbol_table = *of_type(SHT_SYMTAB).first().context("the object has no symbol table")?;
        let contents = |index: usize| &bytes[sections[index].file_range().unwrap_or_default()];
        let long_indices = of_type(SHT_SYMTAB_SHNDX).first().map(|&index| contents(index).as_chunks::<4>().0);
        let mut symbols: Vec<_> = (elf.syms.iter().enumerate())
            .map(|(index, raw)| Symbol {
                name: elf.strtab.get_at(raw.st_name).unwrap_or_default().to_owned(),
                linkage: match raw.st_bind() {
                    _ if raw.st_visibility() == sym::STV_HIDDEN => Linkage::Private,
                    sym::STB_LOCAL => Linkage::Private,
                    sym::STB_GLOBAL => Linkage::Strong,
                    _ => Linkage::Weak,
                },
                kind: if raw.is_function() { SymbolKind::Code } else { SymbolKind::Data },
                section: match raw.st_shndx {
                    0 => None,
                    short if short < SHN_LORESERVE as usize => Some(short),
                    _ => Some(long_indices.map_or(0, |indices| u32::from_le_bytes(indices[index]) as usize)),
                },
                address_taken: false,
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
                    !is_vtable && relocation.r_type != reloc::R_X86_64_PLT32;
            }
        }
        let names = contents(sections[symbol_table].sh_link as usize).to_vec();
        let (initialisers, section_table) = (of_type(SHT_INIT_ARRAY), elf.header.e_shoff as usize);
        let object =
            Self { symbols, references, initialisers, bytes, sections, section_table, symbol_table, names };
        Ok(object.with_hidden_callees_imported())
    }

    /// The linker would refuse a call to a function that a header declares hidden.
    fn with_hidden_callees_imported(mut self) -> Self {
        for index in self.references.concat() {
            let symbol = &mut self.symbols[index];
            if index > 0
                && symbol.linkage == Linkage::Private
                && symbol.section.is_none()
                && !symbol.address_taken
            {
                symbol.linkage = Linkage::Strong;
                self.set(self.symbol_field(index, offset_of!(RawSymbol, st_other)), &[sym::STV_DEFAULT]);
            }
        }
        self
    }

    pub fn data(&self) -> Data {
        let mut data = Data::default();
        let referred = self.references.iter().flatten().map(|&index| &self.symbols[index]);
        for symbol in
            referred.filter(|it| it.kind == SymbolKind::Data && it.section.is_some() && !it.name.is_empty())
        {
            let count = data.references.entry(symbol.name.clone()).or_default();
            *count += 1;
            if *count == 1 && symbol.is_hidden_copy {
                data.hidden_copies.push(symbol.name.clone());
            }
        }
        data
    }

    /// Whether the symbol is data that the code may change.
    pub fn is_variable(&self, symbol: &Symbol) -> bool {
        let is_writable = |section: usize| self.sections[section].is_writable();
        symbol.kind == SymbolKind::Data && !symbol.name.is_empty() && symbol.section.is_some_and(is_writable)
    }

    /// The C string that a symbol holds.
    pub fn text(&self, symbol: &Symbol) -> Option<&[u8]> {
        let Some(contents) = self.sections[symbol.section?].file_range() else { return Some(b"") };
        self.bytes[contents].get(symbol.offset..)?.split(|&byte| byte == 0).next()
    }

    pub fn rename(&mut self, symbol: usize, name: &str) {
        self.set(
            self.symbol_field(symbol, offset_of!(RawSymbol, st_name)),
            &(self.names.len() as u32).to_le_bytes(),
        );
        self.names.extend(name.bytes().chain([0]));
        self.symbols[symbol].name = name.to_owned();
    }

    /// Makes the plugin use its own copy of the symbol, and offer it to no one.
    pub fn make_private(&mut self, symbol: usize) {
        self.set(self.symbol_field(symbol, offset_of!(RawSymbol, st_other)), &[sym::STV_HIDDEN]);
        self.symbols[symbol].linkage = Linkage::Private;
    }

    /// Puts `prefix` before a C string that has a section to itself, unless it starts so already.
    pub fn prefix_text(&mut self, symbol: usize, prefix: u8) {
        let found = &self.symbols[symbol];
        let (Some(section), Some(text)) = (found.section, self.text(found)) else { return };
        if text.first() == Some(&prefix) || self.sections[section].sh_size != text.len() as u64 + 1 {
            return;
        }
        let contents = [&[prefix], text, &[0]].concat();
        self.set(
            self.symbol_field(symbol, offset_of!(RawSymbol, st_size)),
            &(contents.len() as u64).to_le_bytes(),
        );
        self.replace_section(section, &contents);
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        let names = std::mem::take(&mut self.names);
        self.replace_section(self.sections[self.symbol_table].sh_link as usize, &names);
        self.bytes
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
