//! Cuts an ELF object into pieces: one for each section, each merged literal and each unwinding entry.

use super::machine::Machine;
use super::pieces::{Contents, Kind, Name, Piece, Reference, Role, Scope, Target};
use super::shapes;
use crate::binary::{DebugSections, ends_in_branch};
use anyhow::{Context, Result, bail};
use goblin::elf::section_header::{self as section, SHN_LORESERVE};
use goblin::elf::{Elf, Reloc, SectionHeader, header, sym};
use std::collections::HashMap;

struct Cutter<'a> {
    elf: &'a Elf<'a>,
    bytes: &'a [u8],
    machine: Machine,
    /// The first are numbered as the sections are.
    pieces: Vec<Piece>,
    literals: HashMap<(usize, u64), usize>,
}

pub fn read(bytes: &[u8]) -> Result<Contents> {
    let elf = Elf::parse(bytes).context("it is not an ELF object")?;
    let machine = match elf.header.e_machine {
        header::EM_X86_64 => Machine::ElfX86_64,
        header::EM_AARCH64 => Machine::ElfAarch64,
        other => bail!("it is for {}", header::machine_to_str(other)),
    };
    let mut cutter = Cutter { elf: &elf, bytes, machine, pieces: Vec::new(), literals: HashMap::new() };
    cutter.pieces = elf.section_headers.iter().map(|header| cutter.whole(header)).collect();
    cutter.name_pieces()?;
    let (sections, debug_name) =
        (DebugSections::of(bytes)?, |header| DebugSections::plain_name(cutter.name(header)));
    let names = Vec::from_iter(elf.section_headers.iter().map(debug_name));
    let mut debug: HashMap<&str, Vec<u8>> =
        names.iter().flatten().map(|name| (&**name, sections.get(name, bytes).to_vec())).collect();
    for (table, relocations) in &elf.shdr_relocs {
        let index = elf.section_headers[*table].sh_info as usize;
        let header = &elf.section_headers[index];
        if cutter.name(header) == ".eh_frame" {
            cutter.cut_unwinding(cutter.contents(header), &Vec::from_iter(relocations))?;
        } else if header.is_alloc() {
            let kind = cutter.pieces[index].kind;
            let mut references =
                relocations.iter().map(|it| cutter.reference(&it, kind)).collect::<Result<Vec<_>>>()?;
            // GNU as gives a call of a private function the relocation of any other distance.
            for reference in references.iter_mut().filter(|it| it.role == Role::Address && kind == Kind::Code)
            {
                let before = cutter.contents(header).get(..reference.offset as usize).unwrap_or_default();
                let is_distance =
                    machine == Machine::ElfX86_64 && reference.kind == goblin::elf::reloc::R_X86_64_PC32;
                if is_distance && ends_in_branch(before) {
                    reference.role = Role::Call;
                }
            }
            cutter.pieces[index].references.splice(..0, references);
        } else if let Some(contents) = names[index].as_deref().and_then(|name| debug.get_mut(name)) {
            relocations.iter().for_each(|it| _ = cutter.relocate_debug(contents, &it));
        }
    }
    let is_start_up = |index: &usize| elf.section_headers[*index].sh_type == section::SHT_INIT_ARRAY;
    let start_up = (0..elf.section_headers.len()).filter(is_start_up).collect();
    let mut contents = Contents::new(machine, cutter.pieces, start_up);
    let optional = elf.syms.iter().filter(|it| it.st_shndx == 0 && it.st_bind() == sym::STB_WEAK);
    contents.optional = optional.filter_map(|it| elf.strtab.get_at(it.st_name)).map(String::from).collect();
    shapes::describe(&mut contents, &debug)?;
    Ok(contents)
}

/// Whether the object has a function of this name that is neither inline nor private.
pub fn defines(bytes: &[u8], name: &str) -> bool {
    Elf::parse(bytes).is_ok_and(|elf| {
        let mut defined = elf.syms.iter().filter(|it| it.st_shndx != 0 && it.st_bind() == sym::STB_GLOBAL);
        defined.any(|it| elf.strtab.get_at(it.st_name) == Some(name))
    })
}

impl<'a> Cutter<'a> {
    fn whole(&self, header: &SectionHeader) -> Piece {
        // Only the loader writes to these.
        let is_sealed = [".data.rel.ro", ".data.rel.local.DW.ref.", ".data.DW.ref.", ".gcc_except_table"]
            .iter()
            .any(|it| self.name(header).starts_with(it));
        let kind = match () {
            () if !header.is_alloc() => return Piece::default(),
            () if header.is_executable() => Kind::Code,
            () if header.sh_flags & u64::from(section::SHF_TLS) != 0 => Kind::ThreadLocal,
            () if header.is_writable() && !is_sealed && header.sh_type != section::SHT_INIT_ARRAY => {
                Kind::Variable
            }
            () => Kind::Constant,
        };
        let (bytes, alignment) = (self.contents(header).to_vec(), header.sh_addralign.max(1));
        Piece { kind, bytes, size: header.sh_size, alignment, ..Piece::default() }
    }

    fn name_pieces(&mut self) -> Result<()> {
        for symbol in self.elf.syms.iter().filter(|it| it.st_shndx != 0 && it.st_type() != sym::STT_FILE) {
            let text = self.elf.strtab.get_at(symbol.st_name).unwrap_or_default().to_owned();
            match symbol.st_shndx as u32 {
                section::SHN_COMMON => bail!("`{text}` is a common symbol; compile with -fno-common"),
                section::SHN_XINDEX => bail!("it has more than {SHN_LORESERVE} sections"),
                index if index >= SHN_LORESERVE => continue,
                _ => {}
            }
            let scope = match symbol.st_bind() {
                sym::STB_LOCAL => Scope::File,
                sym::STB_GLOBAL => Scope::Program,
                _ => Scope::Inline,
            };
            let header = &self.elf.section_headers[symbol.st_shndx];
            if header.is_alloc() && !is_merged(header) {
                let is_hidden = symbol.st_visibility() != sym::STV_DEFAULT;
                let name = Name { text, offset: symbol.st_value, size: symbol.st_size, scope, is_hidden };
                self.pieces[symbol.st_shndx].add_name(name);
            }
        }
        Ok(())
    }

    fn reference(&mut self, relocation: &Reloc, from: Kind) -> Result<Reference> {
        let symbol = self.elf.syms.get(relocation.r_sym).context("a relocation has no symbol")?;
        let (kind, mut addend, mut at) =
            (relocation.r_type, relocation.r_addend.unwrap_or(0), symbol.st_value);
        let mut role = if self.machine.is_call(kind) { Role::Call } else { Role::Address };
        let target = match self.elf.section_headers.get(symbol.st_shndx).filter(|_| symbol.st_shndx != 0) {
            None => Target::Import(self.elf.strtab.get_at(symbol.st_name).unwrap_or_default().to_owned()),
            Some(header) if is_merged(header) => {
                // An assembler names the section only where the addend says which literal is meant.
                if symbol.st_type() == sym::STT_SECTION {
                    at = std::mem::take(&mut addend).cast_unsigned();
                }
                Target::Piece(self.literal(symbol.st_shndx, &mut at))
            }
            Some(_) => {
                let piece = &self.pieces[symbol.st_shndx];
                let place = at.wrapping_add_signed(addend + self.machine.bias(kind, from));
                let is_entry = piece.names.iter().any(|name| name.offset == place)
                    && from != Kind::Unwinding
                    && (from == Kind::Code || symbol.is_function() || self.machine.is_pointer(kind));
                if piece.kind == Kind::Code && !is_entry {
                    role = Role::Inside;
                }
                Target::Piece(symbol.st_shndx)
            }
        };
        Ok(Reference { offset: relocation.r_offset, kind, role, target, at, addend })
    }

    /// The piece for the literal at `at`, which becomes an offset in that piece.
    fn literal(&mut self, index: usize, at: &mut u64) -> usize {
        let header = &self.elf.section_headers[index];
        let (width, is_text) =
            (header.sh_entsize as usize, header.sh_flags & u64::from(section::SHF_STRINGS) != 0);
        let start = *at - *at % header.sh_entsize;
        *at -= start;
        let rest = self.contents(header).get(start as usize..).unwrap_or_default();
        *self.literals.entry((index, start)).or_insert_with(|| {
            let last = rest.chunks(width).position(|it| !is_text || it.iter().all(|&byte| byte == 0));
            let bytes = rest[..last.map_or(rest.len(), |last| (last + 1) * width)].to_vec();
            let (size, alignment) = (bytes.len() as u64, header.sh_addralign.max(1));
            self.pieces.push(Piece { bytes, size, alignment, ..Piece::default() });
            self.pieces.len() - 1
        })
    }

    /// Each function's record gets its own copy of the common record that it builds on.
    fn cut_unwinding(&mut self, table: &[u8], relocations: &[Reloc]) -> Result<()> {
        let word = |at: usize| Some(u32::from_le_bytes(*table.get(at..)?.first_chunk()?) as usize);
        let mut start = 0;
        while let (Some(length @ 1..), Some(back)) = (word(start), word(start + 4)) {
            let own = start;
            start += 4 + length;
            if back == 0 {
                continue;
            }
            let mut piece = Piece { kind: Kind::Unwinding, alignment: 1, ..Piece::default() };
            let mut function = None;
            for record in [(own + 4).wrapping_sub(back), own] {
                let bytes = word(record).and_then(|length| table.get(record..record + 4 + length));
                let (bytes, place) = (bytes.context("its unwinding table is malformed")?, piece.bytes.len());
                let first = relocations.partition_point(|it| (it.r_offset as usize) < record);
                for relocation in
                    relocations[first..].iter().take_while(|it| (it.r_offset as usize) < record + bytes.len())
                {
                    let mut reference = self.reference(relocation, Kind::Unwinding)?;
                    function =
                        if reference.offset as usize == own + 8 { reference.piece() } else { function };
                    reference.offset = reference.offset + place as u64 - record as u64;
                    piece.references.push(reference);
                }
                // The last record of a file is padded further, which must not count as a change.
                let used = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
                piece.bytes.extend(&bytes[..used]);
                piece.bytes.resize(place + (used.max(16) + 16).next_multiple_of(8), 0);
                let length = (piece.bytes.len() - place - 4) as u32;
                piece.bytes[place..place + 4].copy_from_slice(&length.to_le_bytes());
                if record == own {
                    piece.bytes[place + 4..place + 8].copy_from_slice(&(place as u32 + 4).to_le_bytes());
                }
            }
            piece.size = piece.bytes.len() as u64;
            self.pieces.push(piece);
            let companion = Reference::companion(self.pieces.len() - 1);
            self.pieces[function.context("an unwinding record has no function")?].references.push(companion);
        }
        Ok(())
    }

    fn relocate_debug(&self, contents: &mut [u8], relocation: &Reloc) -> Option<()> {
        let symbol = self.elf.syms.get(relocation.r_sym)?;
        let is_placed = self.elf.section_headers.get(symbol.st_shndx)?.is_alloc();
        let base = if is_placed { shapes::address_of(symbol.st_shndx) } else { 0 };
        let value = (base + symbol.st_value).wrapping_add_signed(relocation.r_addend?).to_le_bytes();
        // A thread-local's offset fills a constant of eight bytes, whatever its relocation.
        let width = if self.machine.is_pointer(relocation.r_type) || symbol.st_type() == sym::STT_TLS {
            8
        } else {
            4
        };
        contents.get_mut(relocation.r_offset as usize..)?.get_mut(..width)?.copy_from_slice(&value[..width]);
        Some(())
    }

    fn name(&self, header: &SectionHeader) -> &'a str {
        self.elf.shdr_strtab.get_at(header.sh_name).unwrap_or_default()
    }

    fn contents(&self, header: &SectionHeader) -> &'a [u8] {
        header.file_range().and_then(|range| self.bytes.get(range)).unwrap_or_default()
    }
}

fn is_merged(header: &SectionHeader) -> bool {
    header.sh_flags & u64::from(section::SHF_MERGE) != 0 && header.sh_entsize > 0
}
