//! Reads the object: copies its sections into the library, and lists its symbols and relocations.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use object::elf::{self, FileHeader64, RelocationType, Sym64};
use object::read::elf::{FileHeader, Rela, SectionHeader, Sym};
use object::{LittleEndian, SymbolIndex};

use super::file::{File, PAGE, Part, Place};

/// Where each section goes, by its name or what comes before a dot in it. The first match counts.
const PARTS: &[(&str, Part)] = &[
    (".text", Part::Code),
    (".rodata", Part::Constants),
    (".gcc_except_table", Part::Constants),
    (".eh_frame", Part::Frames),
    (".data.rel.ro", Part::RelocatedConstants),
    (".data", Part::Data),
    (".bss", Part::Zeros),
];
/// Loaded sections that nothing reads.
const UNREAD: &[&str] = &["__patchable_function_entries", ".note.gnu.property"];
/// What a linker would define, beyond the bounds of a named section.
const LINKERS_SYMBOLS: &str = "_DYNAMIC _GLOBAL_OFFSET_TABLE_ __ehdr_start __executable_start __bss_start \
                               etext _etext __etext edata _edata end _end";

pub struct Input<'a> {
    pub symbols: Vec<Symbol<'a>>,
    /// The table in which the symbols' names lie.
    pub names: &'a [u8],
    pub relocations: Vec<Relocation>,
}

pub struct Symbol<'a> {
    pub name: &'a [u8],
    pub raw: &'a Sym64<LittleEndian>,
    /// None unless the library holds it.
    pub place: Option<Place>,
}

pub struct Relocation {
    pub at: Place,
    pub kind: RelocationType,
    pub symbol: usize,
    pub addend: i64,
}

impl<'a> Input<'a> {
    pub fn read(object: &'a [u8], file: &mut File) -> Result<Self> {
        let header = FileHeader64::<LittleEndian>::parse(object)?;
        let endian = header.endian()?;
        ensure!(header.e_machine(endian) == elf::EM_X86_64, "it is not for x86-64");
        let sections = header.sections(endian, object)?;
        let mut places = Vec::new();
        for section in sections.iter() {
            places.push(copy(
                section,
                str::from_utf8(sections.section_name(endian, section)?)?,
                object,
                file,
            )?);
        }
        let place_of = |section: usize| places.get(section).copied().flatten();

        let table = sections.symbols(endian, object, elf::SHT_SYMTAB)?;
        let (mut symbols, mut global_names) = (Vec::new(), HashSet::new());
        for (index, raw) in table.iter().enumerate() {
            let name = table.symbol_name(endian, raw)?;
            let place = match table.symbol_section(endian, raw, SymbolIndex(index))? {
                Some(section) => place_of(section.0).map(|start| start.plus(raw.st_value(endian))),
                // Only its address counts.
                None if name == b"__dso_handle" => Some(file.append(Part::Data, &[0; 8], 8)),
                None => None,
            };
            let is_plain = [elf::STB_GLOBAL, elf::STB_WEAK].contains(&raw.st_bind())
                && raw.st_visibility() != elf::STV_PROTECTED
                && (place.is_some() || raw.is_undefined(endian))
                && global_names.insert(name);
            let is_allowed = raw.st_type() != elf::STT_GNU_IFUNC && (raw.is_local() || is_plain);
            ensure!(is_allowed, "it has the symbol {}", name.escape_ascii());
            symbols.push(Symbol { name, raw, place });
        }

        let is_linkers = |it: &Symbol| {
            it.place.is_none() && LINKERS_SYMBOLS.split(' ').any(|name| name.as_bytes() == it.name)
        };
        let unknown = Vec::from_iter((0..symbols.len()).filter(|&index| is_linkers(&symbols[index])));
        let mut relocations = Vec::new();
        for section in sections.iter() {
            let entries = section.rela(endian, object)?.map(|(entries, _)| entries);
            let Some((entries, start)) = entries.zip(place_of(section.info_link(endian).0)) else { continue };
            relocations.extend(entries.iter().map(|entry| Relocation {
                at: start.plus(entry.r_offset(endian)),
                kind: entry.r_type(endian, false),
                symbol: entry.r_sym(endian, false) as usize,
                addend: entry.r_addend(endian),
            }));
        }
        ensure!(
            !relocations.iter().any(|it| unknown.contains(&it.symbol)),
            "it uses a symbol of the linker's"
        );
        let names = sections.section(table.string_section())?.data(endian, object)?;
        Ok(Input { symbols, names, relocations })
    }
}

impl Symbol<'_> {
    /// Whether the loader chooses its definition, as it does for all that other modules can see.
    pub fn is_dynamic(&self) -> bool {
        !self.raw.is_local() && self.raw.st_visibility() == elf::STV_DEFAULT && self.name != b"__dso_handle"
    }
}

/// Where the section went, unless the library does without it.
fn copy(
    section: &elf::SectionHeader64<LittleEndian>,
    name: &str,
    object: &[u8],
    file: &mut File,
) -> Result<Option<Place>> {
    let (flags, kind) = (section.sh_flags(LittleEndian), section.sh_type(LittleEndian));
    let (bytes, alignment) = (section.data(LittleEndian, object)?, section.sh_addralign(LittleEndian));
    let unusual = || format!("it has the section {name}");
    ensure!(alignment <= PAGE && !flags.contains(elf::SHF_COMPRESSED), unusual());
    ensure!(![elf::SHT_REL, elf::SHT_CREL].contains(&kind), unusual());
    if !flags.contains(elf::SHF_ALLOC) || UNREAD.contains(&name) {
        // This is how an object asks for an executable stack.
        ensure!(!flags.contains(elf::SHF_EXECINSTR), unusual());
        return Ok(name.starts_with(".debug_").then(|| file.append_for_debuggers(name, bytes)));
    }
    let is_in = |group: &str| name.strip_prefix(group).is_some_and(|it| it.is_empty() || it.starts_with('.'));
    let part = PARTS.iter().find(|(group, _)| is_in(group)).map(|(_, part)| *part);
    // With a priority after the name, the initialisers would need sorting.
    let part = part.or((name == ".init_array").then_some(Part::Initialisers)).with_context(unusual)?;
    ensure!(part.flags().contains(flags & (elf::SHF_WRITE | elf::SHF_EXECINSTR | elf::SHF_TLS)), unusual());
    Ok(Some(match (part, kind) {
        (Part::Zeros, elf::SHT_NOBITS) => file.append_zeros(section.sh_size(LittleEndian), alignment),
        (Part::Zeros, _) | (_, elf::SHT_NOBITS) => bail!(unusual()),
        _ => file.append(part, bytes, alignment),
    }))
}
