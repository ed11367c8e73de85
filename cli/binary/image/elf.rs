//! The symbols of an ELF executable or shared library.

use std::collections::HashSet;

use anyhow::Result;
use goblin::container::Ctx;
use goblin::elf::section_header::{SHN_ABS, SHT_DYNSYM, SHT_SYMTAB};
use goblin::elf::{
    Dynamic, Elf, ProgramHeader, RelocSection, SectionHeader, Sym, Symtab, dynamic, header, program_header,
    reloc, sym,
};

use super::{Detail, Format, Image, Scope, Symbol, part, text_at};
use crate::binary::elf::module::{definitions, is_stripped};

/// Each machine, with its copy relocation.
const MACHINES: &[(u16, &str, u32)] = &[
    (header::EM_X86_64, "x86_64", reloc::R_X86_64_COPY),
    (header::EM_386, "i386", reloc::R_386_COPY),
    (header::EM_AARCH64, "aarch64", reloc::R_AARCH64_COPY),
    (header::EM_ARM, "arm", reloc::R_ARM_COPY),
    (header::EM_RISCV, "riscv64", reloc::R_RISCV_COPY),
];

pub fn parse(bytes: &[u8], detail: Detail) -> Result<Option<Image>> {
    let elf = outline(bytes)?;
    if ![header::ET_EXEC, header::ET_DYN].contains(&elf.header.e_type) {
        return Ok(None);
    }
    for segment in &elf.program_headers {
        part(bytes, segment.p_offset, segment.p_filesz)?;
    }
    let is_pie = elf.dynamic.as_ref().is_some_and(|it| it.info.flags_1 & dynamic::DF_1_PIE != 0);
    let has_interpreter = elf.program_headers.iter().any(|it| it.p_type == program_header::PT_INTERP);
    let has_soname = elf.dynamic.as_ref().is_some_and(|it| it.info.soname != 0);
    let is_executable = elf.header.e_type == header::ET_EXEC || is_pie || has_interpreter && !has_soname;
    let machine = MACHINES.iter().find(|(number, ..)| *number == elf.header.e_machine);
    // By address, since a copied variable may have aliases.
    let mut copies = HashSet::new();
    if let (true, Some((.., copy)), Some(Dynamic { info, .. })) = (is_executable, machine, &elf.dynamic) {
        for (start, size, has_addends) in [(info.rela, info.relasz, true), (info.rel, info.relsz, false)] {
            let relocations = RelocSection::parse(bytes, start, size, has_addends, context(&elf.header)?)?;
            copies.extend(relocations.iter().filter(|it| it.r_type == *copy).map(|it| it.r_offset));
        }
    }

    let names = elf.dynamic.as_ref().map(|it| part(bytes, it.info.strtab as u64, it.info.strsz as u64));
    let names = names.transpose()?.unwrap_or_default();
    let mut exports = Vec::with_capacity(elf.dynsyms.len());
    for raw in elf.dynsyms.iter().filter(is_export) {
        let name = text_at(names, raw.st_name)?;
        let is_copy = copies.contains(&raw.st_value);
        exports.push(Symbol { is_copy, ..symbol(&elf, name, &raw, Scope::Exported) });
    }
    let image = Image {
        format: Format::Elf,
        architecture: machine.map_or("unknown", |(_, name, _)| name),
        is_executable,
        exports,
        unnamed_exports: 0,
        unexported: Vec::new(),
        is_stripped: is_stripped(&elf.syms),
    };
    if detail == Detail::Exports {
        return Ok(Some(image));
    }
    let table = definitions(&elf.syms, table_names(&elf, bytes))
        // A name with a version is another library's.
        .filter(|(name, ..)| !name.contains('@'))
        .map(|(name, raw, scope)| symbol(&elf, name, &raw, scope));
    Ok(Some(image.with_table(table.collect())))
}

/// The headers and the symbol tables. `Elf::parse` also indexes every name and walks every relocation.
pub fn outline(bytes: &[u8]) -> Result<Elf<'_>> {
    let header = Elf::parse_header(bytes)?;
    if header.e_shnum == 0 {
        // Only the hash table tells how many exports there are.
        return Ok(Elf::parse(bytes)?);
    }
    let (mut elf, context) = (Elf::lazy_parse(header)?, context(&header)?);
    elf.program_headers =
        ProgramHeader::parse(bytes, header.e_phoff.try_into()?, header.e_phnum.into(), context)?;
    elf.section_headers =
        SectionHeader::parse(bytes, header.e_shoff.try_into()?, header.e_shnum.into(), context)?;
    elf.dynamic = Dynamic::parse(bytes, &elf.program_headers, context)?;
    for (kind, symbols) in [(SHT_DYNSYM, &mut elf.dynsyms), (SHT_SYMTAB, &mut elf.syms)] {
        if let Some(table) = elf.section_headers.iter().find(|section| section.sh_type == kind) {
            let count = table.sh_size / table.sh_entsize.max(1);
            *symbols = Symtab::parse(bytes, table.sh_offset.try_into()?, count.try_into()?, context)?;
        }
    }
    Ok(elf)
}

/// The names that the full symbol table refers to.
pub fn table_names<'a>(elf: &Elf, bytes: &'a [u8]) -> &'a [u8] {
    let table = elf.section_headers.iter().find(|section| section.sh_type == SHT_SYMTAB);
    let names = table.and_then(|table| elf.section_headers.get(table.sh_link as usize));
    names.and_then(|names| part(bytes, names.sh_offset, names.sh_size).ok()).unwrap_or_default()
}

fn context(header: &header::Header) -> Result<Ctx> {
    Ok(Ctx::new(header.container()?, header.endianness()?))
}

fn is_export(raw: &Sym) -> bool {
    let names_a_version = raw.st_shndx == SHN_ABS as usize && raw.st_value == 0;
    let is_visible = [sym::STV_DEFAULT, sym::STV_PROTECTED].contains(&raw.st_visibility());
    raw.st_shndx != 0 && raw.st_bind() != sym::STB_LOCAL && is_visible && !names_a_version
}

fn symbol(elf: &Elf, name: &str, raw: &Sym, scope: Scope) -> Symbol {
    let is_data = ![sym::STT_FUNC, sym::STT_GNU_IFUNC].contains(&raw.st_type());
    let is_thread_local = raw.st_type() == sym::STT_TLS;
    let is_sealed = || {
        let mut sealed = elf.program_headers.iter().filter(|it| it.p_type == program_header::PT_GNU_RELRO);
        sealed.any(|segment| raw.st_value.wrapping_sub(segment.p_vaddr) < segment.p_memsz)
    };
    let is_writable = is_thread_local
        || is_data
            && elf.section_headers.get(raw.st_shndx).is_some_and(|it| it.is_writable())
            && !is_sealed();
    Symbol {
        name: name.to_owned(),
        scope,
        is_data,
        is_writable,
        is_thread_local,
        is_weak: [sym::STB_WEAK, sym::STB_GNU_UNIQUE].contains(&raw.st_bind()),
        is_copy: false,
    }
}
