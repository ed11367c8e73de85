//! The library's sections, their addresses, and the file that holds them.

use anyhow::{Context, Result};
use object::LittleEndian;
use object::elf::{self, SectionFlags};
use object::read::elf::Sym as _;
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, ProgramHeader, SectionHeader, Sym};

use super::input::Symbol;

pub const PAGE: u64 = 4096;
const SEGMENTS: u32 = 5;

/// The sections that every library has, by their numbers. Those for debuggers follow.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Part {
    DynamicSymbols = 1,
    DynamicNames,
    Hash,
    Versions,
    NeededVersions,
    Relocations,
    Stubs,
    Code,
    Constants,
    Frames,
    FrameIndex,
    RelocatedConstants,
    Initialisers,
    Dynamic,
    Slots,
    Data,
    Zeros,
    Symbols,
    Names,
    SectionNames,
}

#[derive(Clone, Copy)]
pub struct Place {
    pub section: usize,
    offset: u64,
}

pub struct File {
    sections: Vec<Section>,
}

#[derive(Default)]
pub struct Section {
    name: String,
    pub header: SectionHeader,
    pub bytes: Vec<u8>,
}

pub fn encoder() -> Encoder<LittleEndian> {
    Encoder::new(LittleEndian, true, elf::EM_X86_64)
}

impl File {
    pub fn new() -> File {
        let (encoder, mut file) = (encoder(), File { sections: vec![Section::default()] });
        let (symbols, names) = (Part::DynamicSymbols as u32, Part::DynamicNames as u32);
        let of_type = |sh_type| SectionHeader { sh_type, sh_addralign: 8, ..SectionHeader::default() };
        let plain = || of_type(elf::SHT_PROGBITS);
        let relocations = SectionHeader { sh_link: symbols, ..encoder.relocation_section_header(true) };
        for (part, name, header) in [
            (Part::DynamicSymbols, ".dynsym", encoder.dynsym_section_header(names, 1)),
            (Part::DynamicNames, ".dynstr", encoder.dynstr_section_header()),
            (Part::Hash, ".gnu.hash", encoder.gnu_hash_section_header(symbols)),
            (Part::Versions, ".gnu.version", encoder.gnu_versym_section_header(symbols)),
            (Part::NeededVersions, ".gnu.version_r", encoder.gnu_verneed_section_header(names, 0)),
            (Part::Relocations, ".rela.dyn", relocations),
            (Part::Stubs, ".plt", plain()),
            (Part::Code, ".text", plain()),
            (Part::Constants, ".rodata", plain()),
            (Part::Frames, ".eh_frame", plain()),
            (Part::FrameIndex, ".eh_frame_hdr", plain()),
            (Part::RelocatedConstants, ".data.rel.ro", plain()),
            (Part::Initialisers, ".init_array", of_type(elf::SHT_INIT_ARRAY)),
            (Part::Dynamic, ".dynamic", encoder.dynamic_section_header(names)),
            (Part::Slots, ".got", plain()),
            (Part::Data, ".data", plain()),
            (Part::Zeros, ".bss", of_type(elf::SHT_NOBITS)),
            (Part::Symbols, ".symtab", encoder.symtab_section_header(Part::Names as u32, 0)),
            (Part::Names, ".strtab", encoder.strtab_section_header()),
            (Part::SectionNames, ".shstrtab", encoder.strtab_section_header()),
        ] {
            let header = SectionHeader { sh_flags: part.flags(), ..header };
            file.sections.push(Section { name: name.to_owned(), header, bytes: Vec::new() });
        }
        file
    }

    pub fn append(&mut self, part: Part, bytes: &[u8], alignment: u64) -> Place {
        self.append_to(part as usize, bytes, alignment)
    }

    pub fn append_zeros(&mut self, size: u64, alignment: u64) -> Place {
        let header = &mut self[Part::Zeros].header;
        header.sh_addralign = header.sh_addralign.max(alignment);
        let offset = header.sh_size.next_multiple_of(alignment.max(1));
        header.sh_size = offset + size;
        Part::Zeros.start().plus(offset)
    }

    pub fn append_for_debuggers(&mut self, name: &str, bytes: &[u8]) -> Place {
        let section = self.sections.iter().position(|it| it.name == name).unwrap_or_else(|| {
            let header = SectionHeader { sh_type: elf::SHT_PROGBITS, ..SectionHeader::default() };
            self.sections.push(Section { name: name.to_owned(), header, bytes: Vec::new() });
            self.sections.len() - 1
        });
        self.append_to(section, bytes, 1)
    }

    fn append_to(&mut self, section: usize, added: &[u8], alignment: u64) -> Place {
        let Section { header, bytes, .. } = &mut self.sections[section];
        header.sh_addralign = header.sh_addralign.max(alignment);
        bytes.resize(bytes.len().next_multiple_of(alignment.max(1) as usize), 0);
        let offset = bytes.len() as u64;
        bytes.extend_from_slice(added);
        Place { section, offset }
    }

    pub fn set(&mut self, at: Place, value: &[u8]) -> Result<()> {
        let field = self.sections[at.section].bytes.get_mut(at.offset as usize..);
        let field = field.and_then(|rest| rest.get_mut(..value.len()));
        field.map(|field| field.copy_from_slice(value)).context("a relocation lies outside its section")
    }

    pub fn is_loaded(&self, section: usize) -> bool {
        self.sections[section].header.sh_flags.contains(elf::SHF_ALLOC)
    }

    pub fn is_writable(&self, section: usize) -> bool {
        self.sections[section].header.sh_flags.contains(elf::SHF_WRITE)
    }

    /// In a section for debuggers, the offset.
    pub fn address(&self, place: Place) -> u64 {
        self.sections[place.section].header.sh_addr + place.offset
    }

    /// The symbol as a table of this file has it.
    pub fn entry(&self, symbol: &Symbol) -> Sym {
        let mut entry = Sym::from_raw(LittleEndian, symbol.raw, symbol.place.map(|it| it.section as u32));
        entry.st_value = symbol.place.map_or(0, |place| self.address(place));
        entry
    }

    /// For backtraces and debuggers. `names` is the object's own table.
    pub fn write_symbols(&mut self, symbols: &[Symbol], names: &[u8]) {
        let is_kept =
            |it: &&Symbol| it.place.is_some() && !it.name.is_empty() || it.raw.st_type() == elf::STT_FILE;
        let kept = || symbols.iter().take(1).chain(symbols.iter().filter(is_kept));
        let mut table = Vec::new();
        kept().for_each(|symbol| _ = encoder().symbol(&mut table, &self.entry(symbol)));
        self[Part::Symbols].header.sh_info = kept().filter(|it| it.raw.is_local()).count() as u32;
        self[Part::Symbols].bytes = table;
        self[Part::Names].bytes = names.to_vec();
    }

    /// No section may change its size after this.
    pub fn lay_out(&mut self) {
        let mut names = Vec::new();
        for section in &mut self.sections {
            section.header.sh_name = add_name(&mut names, section.name.as_bytes());
        }
        self[Part::SectionNames].bytes = names;
        let mut end = encoder().file_header_size() + u64::from(SEGMENTS) * encoder().program_header_size();
        for Section { header, bytes, .. } in &mut self.sections[1..] {
            header.sh_offset = end.next_multiple_of(header.sh_addralign.max(1));
            header.sh_size = header.sh_size.max(bytes.len() as u64);
            end = header.sh_offset + bytes.len() as u64;
            if header.sh_flags.contains(elf::SHF_ALLOC) {
                // The page of the file where code ends and data starts is mapped twice.
                header.sh_addr =
                    header.sh_offset + PAGE * u64::from(header.sh_flags.contains(elf::SHF_WRITE));
            }
        }
    }

    pub fn into_bytes(self) -> Result<Vec<u8>> {
        let last = &self.sections[self.sections.len() - 1].header;
        let layout = FileHeaderLayout {
            e_phoff: encoder().file_header_size(),
            segment_num: SEGMENTS,
            e_shoff: (last.sh_offset + last.sh_size).next_multiple_of(8),
            section_num: self.sections.len() as u32,
            shstrtab_index: Part::SectionNames as u32,
        };
        let header = FileHeader { e_type: elf::ET_DYN, e_machine: elf::EM_X86_64, ..FileHeader::default() };
        let mut bytes = Vec::new();
        encoder().file_header(&mut bytes, &header, &layout)?;
        self.segments().iter().for_each(|segment| encoder().program_header(&mut bytes, segment));
        for section in &self.sections[1..] {
            bytes.resize(section.header.sh_offset as usize, 0);
            bytes.extend_from_slice(&section.bytes);
        }
        bytes.resize(layout.e_shoff as usize, 0);
        self.sections.iter().for_each(|section| encoder().section_header(&mut bytes, &section.header));
        Ok(bytes)
    }

    fn segments(&self) -> [ProgramHeader; SEGMENTS as usize] {
        let (headers, read, write) = (&self.sections[0], elf::PF_R, elf::PF_R | elf::PF_W);
        let span = |p_type, p_flags, first: &Section, last: &Section, p_align| ProgramHeader {
            p_type,
            p_flags,
            p_offset: first.header.sh_offset,
            p_vaddr: first.header.sh_addr,
            p_paddr: first.header.sh_addr,
            p_filesz: last.header.sh_offset + last.bytes.len() as u64 - first.header.sh_offset,
            p_memsz: last.header.sh_addr + last.header.sh_size - first.header.sh_addr,
            p_align,
        };
        [
            span(elf::PT_LOAD, read | elf::PF_X, headers, &self[Part::FrameIndex], PAGE),
            span(elf::PT_LOAD, write, &self[Part::RelocatedConstants], &self[Part::Zeros], PAGE),
            span(elf::PT_DYNAMIC, write, &self[Part::Dynamic], &self[Part::Dynamic], 8),
            span(elf::PT_GNU_EH_FRAME, read, &self[Part::FrameIndex], &self[Part::FrameIndex], 4),
            span(elf::PT_GNU_STACK, write, headers, headers, 16),
        ]
    }
}

/// Returns the name's offset in the table.
pub fn add_name(table: &mut Vec<u8>, name: &[u8]) -> u32 {
    let offset = table.len() as u32;
    table.extend(name.iter().chain(&[0]));
    offset
}

impl Part {
    pub fn start(self) -> Place {
        Place { section: self as usize, offset: 0 }
    }

    pub fn flags(self) -> SectionFlags {
        match self {
            Part::Stubs | Part::Code => elf::SHF_ALLOC | elf::SHF_EXECINSTR,
            _ if self <= Part::FrameIndex => elf::SHF_ALLOC,
            _ if self <= Part::Zeros => elf::SHF_ALLOC | elf::SHF_WRITE,
            _ => SectionFlags(0),
        }
    }
}

impl Place {
    pub fn plus(self, offset: u64) -> Place {
        Place { offset: self.offset + offset, ..self }
    }
}

impl std::ops::Index<Part> for File {
    type Output = Section;

    fn index(&self, part: Part) -> &Section {
        &self.sections[part as usize]
    }
}

impl std::ops::IndexMut<Part> for File {
    fn index_mut(&mut self, part: Part) -> &mut Section {
        &mut self.sections[part as usize]
    }
}
