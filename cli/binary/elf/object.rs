//! A 64-bit ELF object: its symbols, which section refers to which symbol, and edits before it is linked.

use super::machine::Machine;
use super::plugin;
use super::sharing::Rerouting;
use crate::binary::Plugin;
use crate::binary::code::{Processor, x86_64};
use crate::binary::object::{Format, Linkage, Linking, Object, Share, Symbol, SymbolKind};
use crate::binary::sites::Site;
use anyhow::{Context, Result};
use goblin::container::{Container, Ctx, Endian};
use goblin::elf::reloc::{self, Reloc, RelocSection};
use goblin::elf::section_header::{
    SHF_ALLOC, SHF_GROUP, SHN_LORESERVE, SHN_XINDEX, SHT_FINI_ARRAY, SHT_INIT_ARRAY, SHT_RELA, SHT_SYMTAB,
    SHT_SYMTAB_SHNDX,
};
use goblin::elf::{Elf, SectionHeader, sym};
use goblin::elf64::{section_header::SectionHeader as RawSection, sym::Sym as RawSymbol};
use std::collections::BTreeMap;
use std::mem::offset_of;

/// An optimiser may align a static to this, and then relies on it in whichever plugin holds the instance.
const WIDEST_ALIGNMENT: u64 = 64;

pub struct File {
    bytes: Vec<u8>,
    pub(super) processor: Processor,
    pub(super) sections: Vec<SectionHeader>,
    /// For each section, whether code may change it.
    writable: Vec<bool>,
    section_table: usize,
    symbol_table: usize,
    /// The symbols' names, with new ones at the end.
    names: Vec<u8>,
}

pub struct NewSymbol {
    pub name: String,
    pub bind: u8,
    pub kind: u8,
    pub section: usize,
    pub offset: usize,
    pub size: usize,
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
        let (mut file, mut symbols, sites) = Self::read(bytes)?;
        file.import_hidden(&mut symbols, &sites)?;
        let is_initialiser = |index: &usize| file.sections[*index].sh_type == SHT_INIT_ARRAY;
        let initialisers = (0..file.sections.len()).filter(is_initialiser).collect();
        Ok(Object::new(symbols, file.sections.len(), sites, initialisers, file))
    }

    /// Also returns its symbols and sites.
    fn read(bytes: Vec<u8>) -> Result<(File, Vec<Symbol>, Vec<Site>)> {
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
                is_thread_local: raw.st_type() == sym::STT_TLS,
                size: Some(raw.st_size as usize),
                is_hidden_original: raw.st_bind() == sym::STB_GLOBAL
                    && raw.st_visibility() == sym::STV_HIDDEN,
                is_hidden_copy: raw.st_bind() == sym::STB_WEAK
                    && [sym::STV_HIDDEN, sym::STV_INTERNAL].contains(&raw.st_visibility()),
                offset: raw.st_value as usize,
            })
            .collect();
        let section_name = |index: usize| elf.shdr_strtab.get_at(sections[index].sh_name).unwrap_or_default();
        let mut sites = Vec::new();
        for (index, relocations) in &elf.shdr_relocs {
            let section = sections[*index].sh_info as usize;
            let name = section_name(section);
            if sections[section].sh_flags & u64::from(SHF_ALLOC) == 0 || name == ".eh_frame" {
                continue;
            }
            let is_vtable = name.contains("._ZTV") || name.contains("._ZTC");
            let is_x86_code = machine.processor == Processor::X86_64 && sections[section].is_executable();
            let instructions = std::cell::LazyCell::new(|| x86_64::Instructions::of(contents(section)));
            for relocation in relocations {
                let (offset, symbol) = (relocation.r_offset as usize, &mut symbols[relocation.r_sym]);
                let mut is_call = machine.calls.contains(&relocation.r_type);
                symbol.address_taken |= !is_vtable && !is_call;
                let mut aim = symbol.offset as i64 + relocation.r_addend.unwrap_or(0);
                // A distance counts from the end of its instruction, and only a store has more after it.
                if is_x86_code && (is_call || relocation.r_type == reloc::R_X86_64_PC32) {
                    let target = symbol.section.and_then(|it| sections.get(it));
                    aim += match !is_call && target.is_none_or(SectionHeader::is_writable) {
                        true => {
                            instructions.around(offset).map_or(4, |it| it.next_ip() as i64 - offset as i64)
                        }
                        false => 4,
                    };
                    is_call |= matches!(contents(section)[offset - 1], 0xe8 | 0xe9);
                }
                sites.push(Site { section, offset, symbol: relocation.r_sym, aim, is_call });
            }
        }
        let names = contents(sections[symbol_table].sh_link as usize).to_vec();
        let is_writable =
            |it: usize| sections[it].is_writable() && !section_name(it).starts_with(".data.rel.ro");
        let writable = (0..sections.len()).map(is_writable).collect();
        let (processor, section_table) = (machine.processor, elf.header.e_shoff as usize);
        Ok((
            Self { bytes, processor, sections, writable, section_table, symbol_table, names },
            symbols,
            sites,
        ))
    }

    fn into_bytes(mut self) -> Vec<u8> {
        let names = std::mem::take(&mut self.names);
        self.replace_section(self.sections[self.symbol_table].sh_link as usize, &names);
        self.bytes
    }

    /// The linker would refuse a use of what is declared hidden and lies in another module.
    fn import_hidden(&mut self, symbols: &mut [Symbol], sites: &[Site]) -> Result<()> {
        let is_elsewhere = |symbol: &Symbol| {
            let is_linkers = symbol.name.starts_with('_') && !symbol.name.starts_with("_Z");
            symbol.linkage == Linkage::Private
                && symbol.section.is_none()
                && !symbol.name.is_empty()
                && !(is_linkers && symbol.address_taken)
        };
        let uses = Vec::from_iter(sites.iter().filter(|site| is_elsewhere(&symbols[site.symbol])));
        for site in &uses {
            symbols[site.symbol].linkage = Linkage::Strong;
            self.set(self.symbol_field(site.symbol, offset_of!(RawSymbol, st_other)), &[sym::STV_DEFAULT]);
        }
        let reroutings = uses.into_iter().filter(|site| !site.is_call);
        self.reroute(
            reroutings
                .map(|&site| Rerouting { site, symbol: site.symbol, start: 0, is_constant: false })
                .collect(),
        )
    }

    pub(super) fn bytes_of(&self, section: usize) -> &[u8] {
        self.contents(section).unwrap_or_default()
    }

    /// The new contents go at the end of the file, so that nothing else moves.
    pub(super) fn replace_section(&mut self, section: usize, contents: &[u8]) {
        self.bytes.resize(self.bytes.len().next_multiple_of(64), 0);
        let (offset, size) = (self.bytes.len() as u64, contents.len() as u64);
        (self.sections[section].sh_offset, self.sections[section].sh_size) = (offset, size);
        self.set(self.section_field(section, offset_of!(RawSection, sh_offset)), &offset.to_le_bytes());
        self.set(self.section_field(section, offset_of!(RawSection, sh_size)), &size.to_le_bytes());
        self.bytes.extend_from_slice(contents);
    }

    /// By their offsets.
    pub(super) fn relocations(&self, section: usize) -> Result<BTreeMap<usize, Reloc>> {
        let table = self.bytes_of(self.relocation_table(section)?);
        let table =
            RelocSection::parse(table, 0, table.len(), true, Ctx::new(Container::Big, Endian::Little))?;
        Ok(table.iter().map(|it| (it.r_offset as usize, it)).collect())
    }

    pub(super) fn replace_relocations(
        &mut self,
        section: usize,
        relocations: BTreeMap<usize, Reloc>,
    ) -> Result<()> {
        let words = relocations.values().flat_map(|it| {
            [
                it.r_offset,
                (it.r_sym as u64) << 32 | u64::from(it.r_type),
                it.r_addend.unwrap_or(0).cast_unsigned(),
            ]
        });
        self.replace_section(
            self.relocation_table(section)?,
            &Vec::from_iter(words.flat_map(u64::to_le_bytes)),
        );
        Ok(())
    }

    fn relocation_table(&self, section: usize) -> Result<usize> {
        let is_its = |&it: &usize| {
            self.sections[it].sh_type == SHT_RELA && self.sections[it].sh_info as usize == section
        };
        // As a rule it follows its section.
        (section..self.sections.len()).chain(0..section).find(is_its).context("a section has no relocations")
    }

    /// They go at the end of the table, after all local ones.
    pub(super) fn add_symbols(&mut self, symbols: &[NewSymbol]) {
        if symbols.is_empty() {
            return;
        }
        let mut table = self.bytes_of(self.symbol_table).to_vec();
        for symbol in symbols {
            let index =
                if symbol.section < SHN_LORESERVE as usize { symbol.section } else { SHN_XINDEX as usize };
            table.extend((self.names.len() as u32).to_le_bytes());
            table.extend([symbol.bind << 4 | symbol.kind, sym::STV_DEFAULT]);
            table.extend((index as u16).to_le_bytes());
            table.extend([symbol.offset as u64, symbol.size as u64].into_iter().flat_map(u64::to_le_bytes));
            self.names.extend(symbol.name.bytes().chain([0]));
        }
        self.replace_section(self.symbol_table, &table);
        if let Some(long) = self.sections.iter().position(|it| it.sh_type == SHT_SYMTAB_SHNDX) {
            let more = symbols.iter().flat_map(|it| (it.section as u32).to_le_bytes());
            self.replace_section(long, &Vec::from_iter(self.bytes_of(long).iter().copied().chain(more)));
        }
    }

    fn section_field(&self, section: usize, field: usize) -> usize {
        self.section_table + section * size_of::<RawSection>() + field
    }

    fn symbol_field(&self, symbol: usize, field: usize) -> usize {
        self.sections[self.symbol_table].sh_offset as usize + symbol * size_of::<RawSymbol>() + field
    }

    fn set(&mut self, offset: usize, value: &[u8]) {
        self.bytes[offset..offset + value.len()].copy_from_slice(value);
    }
}

impl Format for File {
    fn processor(&self) -> Processor {
        self.processor
    }

    fn is_writable(&self, section: usize) -> bool {
        self.writable.get(section) == Some(&true)
    }

    fn lists_finalisers(&self, section: usize) -> bool {
        self.sections[section].sh_type == SHT_FINI_ARRAY
    }

    fn shape(&self, section: usize) -> Option<(usize, u64)> {
        self.sections.get(section).map(|it| (it.sh_size as usize, it.sh_addralign))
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

    fn overwrite(&mut self, section: usize, offset: usize, code: &[u8]) -> Result<()> {
        self.set(self.sections[section].sh_offset as usize + offset, code);
        let mut relocations = self.relocations(section)?;
        match relocations.extract_if(offset..offset + code.len(), |_, _| true).count() {
            0 => Ok(()),
            _ => self.replace_relocations(section, relocations),
        }
    }

    fn divert(&mut self, site: &Site, function: usize) -> Result<()> {
        let mut relocations = self.relocations(site.section)?;
        let addend = if site.is_call && self.processor == Processor::X86_64 { -4 } else { 0 };
        relocations.entry(site.offset).and_modify(|it| (it.r_sym, it.r_addend) = (function, Some(addend)));
        self.replace_relocations(site.section, relocations)
    }

    fn share(&mut self, symbols: &[Symbol], shares: &[Share]) -> Result<()> {
        let (mut new, mut reroutings) = (Vec::new(), Vec::new());
        for Share { symbol: old, name, linkage, sites } in shares {
            let Symbol { section, offset, size, kind, .. } = symbols[*old];
            let section = section.context("only a definition can be shared")?;
            if kind == SymbolKind::Data && self.shape(section).is_some_and(|(whole, _)| size == Some(whole)) {
                let alignment = self.sections[section].sh_addralign.max(WIDEST_ALIGNMENT);
                self.set(
                    self.section_field(section, offset_of!(RawSection, sh_addralign)),
                    &alignment.to_le_bytes(),
                );
            }
            let (symbol, is_constant) = (symbols.len() + new.len(), !self.is_writable(section));
            reroutings.extend(sites.iter().map(|&site| Rerouting {
                site,
                symbol,
                start: offset,
                is_constant,
            }));
            let bind = if *linkage == Linkage::Strong { sym::STB_GLOBAL } else { sym::STB_WEAK };
            let kind = sym::st_type(self.bytes[self.symbol_field(*old, offset_of!(RawSymbol, st_info))]);
            new.push(NewSymbol { name: name.clone(), bind, kind, section, offset, size: size.unwrap_or(0) });
        }
        self.add_symbols(&new);
        self.reroute(reroutings)
    }

    fn link(mut self: Box<Self>, symbols: &[Symbol], sites: &[Site], linking: &Linking) -> Result<Plugin> {
        self.share_literals(symbols, sites)?;
        plugin::parse((linking.run)(&self.into_bytes(), &[])?, linking.last)
    }
}
