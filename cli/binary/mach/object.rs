//! An arm64 Mach-O object. Its sections are cut at each symbol, as the linker cuts them, into what the rest of
//! livecpp calls sections.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use goblin::mach::MachO;
use goblin::mach::constants::{self, cputype};
use goblin::mach::relocation::{self, RelocationInfo};
use goblin::mach::segment::Section;
use goblin::mach::symbols::{N_EXT, N_PEXT, N_SECT, N_WEAK_DEF, Nlist};

use super::{plugin, rewrite, stubs};
use crate::binary::Plugin;
use crate::binary::code::Processor;
use crate::binary::object::{Format, Linkage, Linking, Object, Share, Symbol, SymbolKind};
use crate::binary::sites::Site;

pub struct File {
    pub(super) bytes: Vec<u8>,
    pub(super) sections: Vec<Section>,
    /// Each symbol as the compiler wrote it.
    pub(super) entries: Vec<(String, Nlist)>,
    /// Those of the program itself, and not of its debug or unwind tables.
    pub(super) references: Vec<Reference>,
    /// Sorted by section, then address.
    atoms: Vec<Atom>,
}

pub struct Reference {
    pub info: RelocationInfo,
    /// Where in the file the record lies, and the bytes that it changes.
    pub record: usize,
    pub place: usize,
    /// An earlier record gives an offset from the symbol.
    pub has_addend: bool,
}

struct Atom {
    section: usize,
    addresses: Range<u64>,
}

const CODE: u32 = constants::S_ATTR_PURE_INSTRUCTIONS | constants::S_ATTR_SOME_INSTRUCTIONS;

impl File {
    pub fn parse(bytes: Vec<u8>) -> Result<Object> {
        let parsed = MachO::parse(&bytes, 0).context("the compiler's output is not a Mach-O object")?;
        ensure!(parsed.header.cputype == cputype::CPU_TYPE_ARM64, "on macOS, livecpp runs arm64 hosts only");
        let sections: Vec<_> =
            parsed.segments.iter().flatten().map(|section| Ok(section?.0)).collect::<Result<_>>()?;
        let entries = parsed.symbols().map(|entry| entry.map(|(name, raw)| (name.to_owned(), raw)));
        let entries: Vec<_> = entries.collect::<Result<_, _>>()?;
        let atoms = atoms(&sections, &entries);
        let mut file = File { bytes: Vec::new(), sections, entries, references: Vec::new(), atoms };
        let mut symbols: Vec<_> = file.entries.iter().map(|(name, raw)| file.symbol(name, raw)).collect();

        let is_table = |symbol: &&Symbol| ["_ZTV", "_ZTC"].iter().any(|it| symbol.name.starts_with(it));
        let virtual_tables: Vec<_> = symbols.iter().filter(is_table).filter_map(|it| it.section).collect();
        let mut sites = Vec::new();
        for (index, section) in file.sections.iter().enumerate().filter(|(_, it)| is_program(it)) {
            let mut has_addend = false;
            for (number, info) in section.iter_relocations(&bytes, Default::default()).enumerate() {
                let info = info?;
                if info.is_extern() {
                    let from = file.atom_at(index, section.addr + info.r_address as u64);
                    let (symbol, is_call) =
                        (info.r_symbolnum(), info.r_type() == relocation::ARM64_RELOC_BRANCH26);
                    let offset =
                        (section.addr + info.r_address as u64 - file.atoms[from].addresses.start) as usize;
                    sites.push(Site { section: from, offset, symbol, aim: 0, is_call });
                    symbols[symbol].address_taken |= !is_call && !virtual_tables.contains(&from);
                    let record = section.reloff as usize + number * relocation::SIZEOF_RELOCATION_INFO;
                    let place = section.offset as usize + info.r_address as usize;
                    file.references.push(Reference { info, record, place, has_addend });
                }
                has_addend = info.r_type() == relocation::ARM64_RELOC_ADDEND;
            }
        }
        let lists_initialisers = |&atom: &usize| is_initialisers(&file.sections[file.atoms[atom].section]);
        let initialisers = (0..file.atoms.len()).filter(lists_initialisers).collect();
        Ok(Object::new(symbols, file.atoms.len(), sites, initialisers, File { bytes, ..file }))
    }

    fn symbol(&self, name: &str, raw: &Nlist) -> Symbol {
        let section = (raw.get_type() == N_SECT).then(|| raw.n_sect - 1);
        let is_weak = section.is_some() && raw.n_desc & N_WEAK_DEF != 0;
        // The compiler hides these on its own, and has the library compare their names instead.
        let is_type = is_weak && (name.starts_with("__ZTI") || name.starts_with("__ZTS"));
        let is_hidden = raw.n_type & N_PEXT != 0 && !is_type;
        let is_code = section.is_some_and(|index| self.sections[index].flags & CODE != 0);
        Symbol {
            name: undecorated(name).to_owned(),
            linkage: match (raw.n_type & N_EXT == 0 || is_hidden, is_weak) {
                (true, _) => Linkage::Private,
                (false, true) => Linkage::Weak,
                (false, false) => Linkage::Strong,
            },
            kind: if is_code { SymbolKind::Code } else { SymbolKind::Data },
            section: section.map(|index| self.atom_at(index, raw.n_value)),
            address_taken: false,
            is_thread_local: section
                .is_some_and(|it| self.sections[it].sectname.starts_with(b"__thread_vars")),
            size: None,
            is_hidden_copy: is_weak && is_hidden,
            is_hidden_original: section.is_some() && !is_weak && is_hidden,
            offset: 0,
        }
    }

    fn atom_at(&self, section: usize, address: u64) -> usize {
        self.atoms.partition_point(|atom| (atom.section, atom.addresses.start) <= (section, address)) - 1
    }

    pub(super) fn size(&self, atom: usize) -> u64 {
        self.atoms[atom].addresses.end - self.atoms[atom].addresses.start
    }
}

impl Format for File {
    fn processor(&self) -> Processor {
        Processor::Aarch64
    }

    fn is_writable(&self, atom: usize) -> bool {
        let section = &self.sections[self.atoms[atom].section];
        section.segname.starts_with(b"__DATA\0") && !section.sectname.starts_with(b"__const\0")
    }

    fn contents(&self, atom: usize) -> Option<&[u8]> {
        let section = Some(&self.sections[self.atoms[atom].section]).filter(|it| it.offset != 0)?;
        let start = u64::from(section.offset) + self.atoms[atom].addresses.start - section.addr;
        self.bytes.get(start as usize..)?.get(..self.size(atom) as usize)
    }

    // The link writes the symbol table anew, from the symbols as they are by then.
    fn rename(&mut self, _: usize, _: &str) {}
    fn make_private(&mut self, _: usize) {}

    fn replace_contents(&mut self, _: usize, _: usize, _: &[u8]) {
        unreachable!("only libstdc++ needs this, and the toolchain refuses it for macOS");
    }

    fn overwrite(&mut self, _: usize, _: usize, _: &[u8]) -> Result<()> {
        bail!("the compiler has mixed the initialisers of a header with others");
    }

    fn divert(&mut self, site: &Site, function: usize) -> Result<()> {
        let Atom { section, addresses } = &self.atoms[site.section];
        let section = &self.sections[*section];
        let place = (u64::from(section.offset) + addresses.start - section.addr) as usize + site.offset;
        for reference in self.references.iter_mut().filter(|it| it.place == place) {
            reference.info = rewrite::changed(reference.info, function, reference.info.r_type());
        }
        Ok(())
    }

    fn can_share(&self) -> bool {
        false
    }

    fn share(&mut self, _: &[Symbol], _: &[Share]) -> Result<()> {
        bail!("on macOS, code can reach only its own plugin's copy");
    }

    fn link(self: Box<Self>, symbols: &[Symbol], _: &[Site], linking: &Linking) -> Result<Plugin> {
        let stubs = stubs::object(symbols)?;
        let bundle = (linking.run)(&rewrite::object(&self, symbols)?, &[(stubs::FILE.to_owned(), stubs)])?;
        plugin::parse(bundle, &self, symbols, linking.last)
    }
}

/// Each section has one at its start, whether or not a symbol lies there.
fn atoms(sections: &[Section], entries: &[(String, Nlist)]) -> Vec<Atom> {
    let defined = entries.iter().filter(|(_, raw)| raw.get_type() == N_SECT);
    let mut starts: Vec<_> = defined.map(|(_, raw)| (raw.n_sect - 1, raw.n_value)).collect();
    starts.extend(sections.iter().map(|section| section.addr).enumerate());
    starts.sort_unstable();
    starts.dedup();
    let atom = |(index, &(section, start)): (usize, &(usize, u64))| {
        let next = starts.get(index + 1).filter(|next| next.0 == section);
        Atom {
            section,
            addresses: start..next.map_or(sections[section].addr + sections[section].size, |it| it.1),
        }
    };
    starts.iter().enumerate().map(atom).collect()
}

fn is_program(section: &Section) -> bool {
    section.flags & constants::S_ATTR_DEBUG == 0 && !section.sectname.starts_with(b"__eh_frame\0")
}

pub fn is_initialisers(section: &Section) -> bool {
    section.flags & constants::SECTION_TYPE == constants::S_MOD_INIT_FUNC_POINTERS
}

/// Without the underscore before each name. The assembler's own labels have none, and count as unnamed.
pub fn undecorated(name: &str) -> &str {
    // The session spells some variables' symbols out, and the compiler adds nothing to those.
    let is_spelled_out =
        name.strip_prefix("_ZN").is_some_and(|rest| rest.starts_with(|it: char| it.is_ascii_digit()));
    if is_spelled_out { name } else { name.strip_prefix('_').unwrap_or_default() }
}
