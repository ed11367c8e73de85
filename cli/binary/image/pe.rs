//! The symbols of a Windows executable or DLL.

use std::collections::HashSet;

use anyhow::{Context, Result};
use goblin::pe::characteristic::IMAGE_FILE_DLL;
use goblin::pe::data_directories::DataDirectory;
use goblin::pe::export::ExportDirectoryTable;
use goblin::pe::header::{self, Header};
use goblin::pe::section_table::{IMAGE_SCN_MEM_EXECUTE, IMAGE_SCN_MEM_WRITE, SectionTable};
use goblin::pe::symbol::{
    COFF_SYMBOL_SIZE, IMAGE_SYM_CLASS_EXTERNAL, IMAGE_SYM_CLASS_FILE, IMAGE_SYM_CLASS_STATIC,
};
use scroll::{LE, Pread};

use super::{Detail, Format, Image, Scope, Symbol, part, text_at};

/// Where a 64-bit load configuration points to the metadata of ARM64EC code.
const HYBRID_METADATA: usize = 200;
/// The choices of a COMDAT section that may be defined many times.
const SELECT_ANY: std::ops::RangeInclusive<u8> = 2..=4;

/// goblin's own export list skips what it cannot read, so this reads the tables.
pub fn parse(bytes: &[u8], detail: Detail) -> Result<Option<Image>> {
    let header = Header::parse(bytes)?;
    let (coff, Some(optional)) = (header.coff_header, header.optional_header) else { return Ok(None) };
    let file = File { bytes, sections: sections(&header, bytes)? };
    for section in &file.sections {
        part(bytes, section.pointer_to_raw_data.into(), section.size_of_raw_data.into())?;
    }
    let directories = optional.data_directories;
    let architecture = match coff.machine {
        header::COFF_MACHINE_X86_64 if file.is_hybrid(directories.get_load_config_table())? => "arm64ec",
        header::COFF_MACHINE_X86_64 => "x86_64",
        header::COFF_MACHINE_X86 => "i386",
        header::COFF_MACHINE_ARM64 => "aarch64",
        header::COFF_MACHINE_ARMNT => "thumbv7",
        _ => "unknown",
    };
    let (exports, unnamed_exports) =
        directories.get_export_table().map(|it| file.exports(it)).transpose()?.unwrap_or_default();
    let count = if coff.pointer_to_symbol_table == 0 { 0 } else { coff.number_of_symbol_table.into() };
    let mut image = Image {
        format: Format::Pe,
        architecture,
        is_executable: coff.characteristics & IMAGE_FILE_DLL == 0,
        exports,
        unnamed_exports,
        unexported: Vec::new(),
        is_stripped: count == 0,
    };
    part(bytes, coff.pointer_to_symbol_table.into(), count * COFF_SYMBOL_SIZE as u64)?;
    if image.is_stripped || detail == Detail::Exports {
        return Ok(Some(image));
    }
    let (mut table, inline) = file.table(&image, &records(&header, bytes)?);
    for symbol in table.iter_mut().chain(&mut image.exports) {
        symbol.is_weak = inline.contains(&*symbol.name);
    }
    Ok(Some(image.with_table(table)))
}

pub fn sections(header: &Header, bytes: &[u8]) -> Result<Vec<SectionTable>> {
    let mut offset = header.dos_header.pe_pointer as usize
        + header::SIZEOF_PE_MAGIC
        + header::SIZEOF_COFF_HEADER
        + usize::from(header.coff_header.size_of_optional_header);
    Ok(header.coff_header.sections(bytes, &mut offset)?)
}

/// An entry of the symbol table that MinGW leaves in a linked file.
pub struct Record<'a> {
    /// For one that starts a source file's symbols, that file's.
    pub name: &'a str,
    pub class: u8,
    section: i16,
    value: u32,
    /// Its last auxiliary record.
    extra: Option<&'a [u8]>,
}

impl Record<'_> {
    /// From the start of the loaded module.
    pub fn offset_in(&self, sections: &[SectionTable]) -> Option<u64> {
        Some(u64::from(self.section_in(sections)?.virtual_address) + u64::from(self.value))
    }

    fn section_in<'a>(&self, sections: &'a [SectionTable]) -> Option<&'a SectionTable> {
        sections.get(usize::try_from(i32::from(self.section) - 1).ok()?)
    }
}

pub fn records<'a>(header: &Header, bytes: &'a [u8]) -> Result<Vec<Record<'a>>> {
    let start = header.coff_header.pointer_to_symbol_table;
    let count = if start == 0 { 0 } else { header.coff_header.number_of_symbol_table.into() };
    let mut rest = part(bytes, start.into(), count * COFF_SYMBOL_SIZE as u64)?;
    let (names, mut records) = (&bytes[start as usize + rest.len()..], Vec::new());
    while let Some((record, after)) = rest.split_at_checked(COFF_SYMBOL_SIZE) {
        let raw: goblin::pe::symbol::Symbol = record.pread_with(0, LE)?;
        let extras;
        (extras, rest) =
            after.split_at(after.len().min(usize::from(raw.number_of_aux_symbols) * COFF_SYMBOL_SIZE));
        let name = match extras {
            [0, ..] if raw.storage_class == IMAGE_SYM_CLASS_FILE => {
                symbol_name(extras, names).unwrap_or_default()
            }
            _ if raw.storage_class == IMAGE_SYM_CLASS_FILE => {
                std::str::from_utf8(extras).unwrap_or_default().trim_end_matches('\0')
            }
            _ => symbol_name(record, names)?,
        };
        let extra = extras.chunks(COFF_SYMBOL_SIZE).last();
        records.push(Record {
            name,
            class: raw.storage_class,
            section: raw.section_number,
            value: raw.value,
            extra,
        });
    }
    Ok(records)
}

/// The name in a record of a COFF symbol table.
pub fn symbol_name<'a>(record: &'a [u8], names: &'a [u8]) -> Result<&'a str> {
    match record.pread_with::<u32>(0, LE)? {
        0 => text_at(names, record.pread_with::<u32>(4, LE)? as usize),
        _ => Ok(std::str::from_utf8(&record[..8])?.trim_end_matches('\0')),
    }
}

struct File<'a> {
    bytes: &'a [u8],
    sections: Vec<SectionTable>,
}

impl<'a> File<'a> {
    /// Also counts those with no name.
    fn exports(&self, directory: &DataDirectory) -> Result<(Vec<Symbol>, usize)> {
        let table = ExportDirectoryTable::parse(self.at(directory.virtual_address)?, 0)?;
        let array = |address, count: u32, width: u64| match count {
            0 => Ok(&[][..]),
            _ => part(self.at(address)?, 0, u64::from(count) * width),
        };
        let addresses = array(table.export_address_table_rva, table.address_table_entries, 4)?;
        let names = array(table.name_pointer_rva, table.number_of_name_pointers, 4)?;
        let ordinals = array(table.ordinal_table_rva, table.number_of_name_pointers, 2)?;
        let mut is_unnamed: Vec<_> = addresses.chunks(4).map(|address| address != [0; 4]).collect();
        let mut exports = Vec::with_capacity(names.len() / 4);
        for (name, ordinal) in names.chunks(4).zip(ordinals.chunks(2)) {
            let index = usize::from(ordinal.pread_with::<u16>(0, LE)?);
            let address: u32 = addresses.pread_with(index * 4, LE)?;
            is_unnamed[index] = false;
            // A forwarder to another DLL does not say what it is, and nearly all are functions.
            let is_forwarded = address.wrapping_sub(directory.virtual_address) < directory.size;
            let section = self.section_at(address).filter(|_| !is_forwarded);
            exports.push(symbol(text_at(self.at(name.pread_with(0, LE)?)?, 0)?, section, Scope::Exported));
        }
        Ok((exports, is_unnamed.into_iter().filter(|it| *it).count()))
    }

    /// The definitions in the COFF table that MinGW leaves, and the names of the inline ones.
    fn table(&self, image: &Image, records: &[Record<'a>]) -> (Vec<Symbol>, HashSet<&'a str>) {
        let (mut table, mut inline) = (Vec::new(), HashSet::new());
        for record @ &Record { name, extra, .. } in records {
            let Some(section) = record.section_in(&self.sections) else { continue };
            let scope = match record.class {
                IMAGE_SYM_CLASS_EXTERNAL => Scope::Global,
                IMAGE_SYM_CLASS_STATIC => Scope::FileLocal,
                _ => continue,
            };
            match name.split_once('$').filter(|_| name.starts_with('.')) {
                Some((_, owner)) if extra.is_some_and(|it| SELECT_ANY.contains(&it[14])) => {
                    inline.insert(owner);
                }
                _ => table.push(symbol(image.undecorated(name), Some(section), scope)),
            }
        }
        (table, inline)
    }

    /// An ARM64EC file says x86-64 in its header.
    fn is_hybrid(&self, configuration: Option<&DataDirectory>) -> Result<bool> {
        let Some(configuration) = configuration else { return Ok(false) };
        let fields = self.at(configuration.virtual_address)?;
        let size = fields.pread_with::<u32>(0, LE)? as usize;
        Ok(size >= HYBRID_METADATA + 8 && fields.pread_with::<u64>(HYBRID_METADATA, LE)? != 0)
    }

    fn section_at(&self, address: u32) -> Option<&SectionTable> {
        let holds = |it: &&SectionTable| {
            address.wrapping_sub(it.virtual_address) < it.virtual_size.max(it.size_of_raw_data)
        };
        self.sections.iter().find(holds)
    }

    /// From an address to the end of its section.
    fn at(&self, address: u32) -> Result<&'a [u8]> {
        let section = self.section_at(address).context("an address lies in no section")?;
        let contents = part(self.bytes, section.pointer_to_raw_data.into(), section.size_of_raw_data.into())?;
        let offset = address.wrapping_sub(section.virtual_address) as usize;
        contents.get(offset..).context("an address lies past its section")
    }
}

fn symbol(name: &str, section: Option<&SectionTable>, scope: Scope) -> Symbol {
    let flags = section.map_or(IMAGE_SCN_MEM_EXECUTE, |section| section.characteristics);
    Symbol {
        name: name.to_owned(),
        scope,
        is_data: flags & IMAGE_SCN_MEM_EXECUTE == 0,
        is_writable: flags & IMAGE_SCN_MEM_WRITE != 0,
        ..Symbol::default()
    }
}
