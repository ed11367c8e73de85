//! Reads an x86-64 COFF object into lists that can be edited freely, and writes one.

use anyhow::{Context, Result, ensure};
use goblin::pe::header::{COFF_MACHINE_X86_64, SIZEOF_COFF_HEADER};
use goblin::pe::relocation::COFF_RELOCATION_SIZE;
use goblin::pe::section_table::*;
use goblin::pe::symbol::*;
use scroll::{LE, Pread};

use crate::binary::image::pe::symbol_name;
use crate::binary::image::{part, text_at};

/// How an object starts that was compiled with `-mbig-obj` or `/bigobj`.
const BIG_START: &[u8] = &[0, 0, 0xff, 0xff];
const BIG_HEADER_SIZE: usize = 56;
const SECTION_LIMIT: usize = 0x7fff;
/// The choice of a COMDAT section that may be defined only once.
const NO_DUPLICATES: u8 = 1;
/// That of one which is kept or dropped with another.
const ASSOCIATIVE: u8 = 5;

#[derive(Default)]
pub struct Coff {
    pub sections: Vec<Section>,
    pub symbols: Vec<Entry>,
}

#[derive(Default)]
pub struct Section {
    pub name: String,
    pub flags: u32,
    /// Empty for a section of zeros.
    pub contents: Vec<u8>,
    pub size_of_zeros: u32,
    pub relocations: Vec<Relocation>,
    /// Every module that uses it may carry a copy.
    pub is_repeatable: bool,
    pub kept_with: Option<usize>,
}

/// Its addend is in the section's contents.
#[derive(Clone, Copy)]
pub struct Relocation {
    pub offset: u32,
    pub symbol: usize,
    pub kind: u16,
}

#[derive(Clone, Default)]
pub struct Entry {
    pub name: String,
    pub place: Place,
    pub offset: u32,
    pub is_external: bool,
    /// It stands for its whole section.
    pub is_section: bool,
    pub is_weak: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Place {
    #[default]
    Undefined,
    Absolute,
    In(usize),
}

pub fn is_object(bytes: &[u8]) -> bool {
    let machine = bytes.pread_with(if bytes.starts_with(BIG_START) { 6 } else { 0 }, LE);
    machine.is_ok_and(|machine: u16| machine == COFF_MACHINE_X86_64)
}

impl Coff {
    pub fn read(bytes: &[u8]) -> Result<Coff> {
        let word = |offset| bytes.pread_with::<u32>(offset, LE);
        let is_big = bytes.starts_with(BIG_START);
        let (header_size, section_count, table, count) = match is_big {
            true => (BIG_HEADER_SIZE, word(44)?, word(48)?, word(52)?),
            false => (SIZEOF_COFF_HEADER, word(0)? >> 16, word(8)?, word(12)?),
        };
        let record_size = COFF_SYMBOL_SIZE + 2 * usize::from(is_big);
        let records = part(bytes, table.into(), u64::from(count) * record_size as u64)?;
        let names = &bytes[table as usize + records.len()..];
        let headers =
            part(bytes, header_size as u64, u64::from(section_count) * SIZEOF_SECTION_TABLE as u64)?;
        let sections = headers.chunks(SIZEOF_SECTION_TABLE).map(|header| read_section(bytes, header, names));
        let mut coff = Coff { sections: sections.collect::<Result<_>>()?, symbols: Vec::new() };
        coff.read_symbols(&Vec::from_iter(records.chunks(record_size)), names)?;
        Ok(coff)
    }

    /// Numbers them without their auxiliary records, and gives each weak symbol its default's place.
    fn read_symbols(&mut self, records: &[&[u8]], names: &[u8]) -> Result<()> {
        let (mut numbers, mut defaults) = (Vec::new(), Vec::new());
        while let Some(record) = records.get(numbers.len()) {
            let &[.., class, extra_count] = *record else { unreachable!("records have a fixed size") };
            let extra = records.get(numbers.len() + 1).filter(|_| extra_count > 0);
            let section = match record.len() {
                COFF_SYMBOL_SIZE => record.pread_with::<i16>(12, LE)?.into(),
                _ => record.pread_with::<i32>(12, LE)?,
            };
            let place = match usize::try_from(section) {
                Ok(0) => Place::Undefined,
                Ok(number) if number <= self.sections.len() => Place::In(number - 1),
                _ => Place::Absolute,
            };
            let is_untyped = record.pread_with::<u16>(record.len() - 4, LE)? == 0;
            let is_section = class == IMAGE_SYM_CLASS_STATIC && is_untyped && extra.is_some();
            let is_weak = class == IMAGE_SYM_CLASS_WEAK_EXTERNAL;
            match (extra, place) {
                (Some(extra), _) if is_weak => {
                    defaults.push((self.symbols.len(), extra.pread_with::<u32>(0, LE)?))
                }
                (Some(extra), Place::In(section)) if is_section => {
                    self.sections[section].is_repeatable = extra[14] > NO_DUPLICATES;
                    // Only a big object has the upper half.
                    let upper =
                        if extra.len() > COFF_SYMBOL_SIZE { extra.pread_with::<u16>(16, LE)? } else { 0 };
                    let number = usize::from(upper) << 16 | usize::from(extra.pread_with::<u16>(12, LE)?);
                    self.sections[section].kept_with = number
                        .checked_sub(1)
                        .filter(|&it| extra[14] == ASSOCIATIVE && it < self.sections.len());
                }
                _ => {}
            }
            numbers.extend((0..=extra_count).map(|_| self.symbols.len()));
            self.symbols.push(Entry {
                name: symbol_name(record, names)?.to_owned(),
                place,
                offset: record.pread_with(8, LE)?,
                is_external: is_weak || class == IMAGE_SYM_CLASS_EXTERNAL,
                is_section,
                is_weak,
            });
        }
        let number = |raw: usize| numbers.get(raw).copied().context("a symbol's number is out of range");
        for (weak, default) in defaults {
            let Entry { place, offset, .. } = self.symbols[number(default as usize)?];
            if place != Place::Absolute {
                (self.symbols[weak].place, self.symbols[weak].offset) = (place, offset);
            }
        }
        for relocation in self.sections.iter_mut().flat_map(|section| &mut section.relocations) {
            relocation.symbol = number(relocation.symbol)?;
        }
        Ok(())
    }

    pub fn add_section(&mut self, name: &str, flags: u32) -> usize {
        self.sections.push(Section { name: name.to_owned(), flags, ..Section::default() });
        self.sections.len() - 1
    }

    /// A symbol that no backtrace will take for a function's.
    pub fn add_start_of(&mut self, section: usize) -> usize {
        let name = self.sections[section].name.clone();
        self.add_symbol(Entry { name, place: Place::In(section), is_section: true, ..Entry::default() })
    }

    pub fn add_symbol(&mut self, entry: Entry) -> usize {
        self.symbols.push(entry);
        self.symbols.len() - 1
    }

    /// No section is a COMDAT any more, so the linker keeps them all.
    pub fn write(&self) -> Result<Vec<u8>> {
        ensure!(
            self.sections.len() <= SECTION_LIMIT,
            "the submission needs more than {SECTION_LIMIT} sections; split it in two"
        );
        let word = |number: usize| (number as u32).to_le_bytes();
        let mut names = vec![0; 4];
        let mut add_name = |name: &str| {
            names.extend(name.bytes().chain([0]));
            names.len() - name.len() - 1
        };
        let mut numbers = vec![0];
        self.symbols
            .iter()
            .for_each(|it| numbers.push(numbers[numbers.len() - 1] + 1 + usize::from(it.is_section)));

        let start = SIZEOF_COFF_HEADER + self.sections.len() * SIZEOF_SECTION_TABLE;
        let (mut headers, mut rest) = (Vec::new(), Vec::new());
        for section in &self.sections {
            let name = if section.name.len() > 8 {
                format!("/{}", add_name(&section.name))
            } else {
                section.name.clone()
            };
            let contents = if section.contents.is_empty() { 0 } else { start + rest.len() };
            rest.extend(&section.contents);
            let (relocations, count) = (start + rest.len(), section.relocations.len());
            let mut flags = section.flags & !(IMAGE_SCN_LNK_COMDAT | IMAGE_SCN_LNK_NRELOC_OVFL);
            if count >= 0xffff {
                flags |= IMAGE_SCN_LNK_NRELOC_OVFL;
                rest.extend(word(count + 1).into_iter().chain([0; 6]));
            }
            for it in &section.relocations {
                rest.extend(
                    [&it.offset.to_le_bytes()[..], &word(numbers[it.symbol]), &it.kind.to_le_bytes()]
                        .concat(),
                );
            }
            let fields = [0, 0, section.size(), contents, relocations, 0, count.min(0xffff), flags as usize];
            headers.extend(format!("{name:\0<8}").bytes().chain(fields.into_iter().flat_map(word)));
        }
        let table = start + rest.len();
        for symbol in &self.symbols {
            let (number, section) = match symbol.place {
                Place::Undefined => (IMAGE_SYM_UNDEFINED, None),
                Place::Absolute => (IMAGE_SYM_ABSOLUTE, None),
                Place::In(section) => (section as i16 + 1, Some(&self.sections[section])),
            };
            let kind = if section.is_some_and(Section::is_code) && !symbol.is_section { 0x20 } else { 0 };
            let class = if symbol.is_external { IMAGE_SYM_CLASS_EXTERNAL } else { IMAGE_SYM_CLASS_STATIC };
            rest.extend([0, add_name(&symbol.name), symbol.offset as usize].into_iter().flat_map(word));
            rest.extend(number.to_le_bytes().into_iter().chain([kind, 0, class, symbol.is_section.into()]));
            if symbol.is_section {
                rest.extend(
                    word(section.map_or(0, Section::size)).into_iter().chain([0; COFF_SYMBOL_SIZE - 4]),
                );
            }
        }
        let size = word(names.len());
        names[..4].copy_from_slice(&size);
        let header = [
            self.sections.len() << 16 | usize::from(COFF_MACHINE_X86_64),
            0,
            table,
            numbers[self.symbols.len()],
            0,
        ];
        Ok([header.map(word).concat(), headers, rest, names].concat())
    }
}

impl Section {
    pub fn size(&self) -> usize {
        self.contents.len().max(self.size_of_zeros as usize)
    }

    pub fn is_code(&self) -> bool {
        self.flags & IMAGE_SCN_MEM_EXECUTE != 0
    }

    pub fn is_writable(&self) -> bool {
        self.flags & IMAGE_SCN_MEM_WRITE != 0
    }

    pub fn is_debug(&self) -> bool {
        self.name.starts_with(".debug")
    }

    /// Its lower half, for a 64-bit one.
    pub fn addend(&self, relocation: &Relocation) -> i32 {
        self.contents.pread_with(relocation.offset as usize, LE).unwrap_or(0)
    }

    /// Adds four bytes that the linker fills in.
    pub fn push_relocated(&mut self, symbol: usize, addend: u32, kind: u16) {
        self.relocations.push(Relocation { offset: self.contents.len() as u32, symbol, kind });
        self.contents.extend(addend.to_le_bytes());
    }
}

fn read_section(bytes: &[u8], header: &[u8], names: &[u8]) -> Result<Section> {
    let word = |offset| header.pread_with::<u32>(offset, LE);
    let (size, start, flags) = (word(16)?, word(20)?, word(36)?);
    let name =
        match (SectionTable { name: header[..8].try_into()?, ..SectionTable::default() }).name_offset()? {
            Some(offset) => text_at(names, offset)?,
            None => symbol_name(header, names)?,
        };
    let (mut first, mut count) = (u64::from(word(24)?), u64::from(word(32)? & 0xffff));
    if flags & IMAGE_SCN_LNK_NRELOC_OVFL != 0 {
        count = bytes.pread_with::<u32>(first as usize, LE)?.saturating_sub(1).into();
        first += COFF_RELOCATION_SIZE as u64;
    }
    let relocations =
        part(bytes, first, count * COFF_RELOCATION_SIZE as u64)?.chunks(COFF_RELOCATION_SIZE).map(|it| {
            let symbol = it.pread_with::<u32>(4, LE)? as usize;
            Ok(Relocation { offset: it.pread_with(0, LE)?, symbol, kind: it.pread_with(8, LE)? })
        });
    let is_zeros = start == 0;
    Ok(Section {
        name: name.to_owned(),
        flags,
        contents: if is_zeros { Vec::new() } else { part(bytes, start.into(), size.into())?.to_vec() },
        size_of_zeros: if is_zeros { size } else { 0 },
        relocations: relocations.collect::<Result<_>>()?,
        ..Section::default()
    })
}
