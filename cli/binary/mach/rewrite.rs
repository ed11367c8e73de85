//! Edits an object so that, once linked, it binds as an ELF plugin does.
//!
//! dyld gives every use of a weak definition the first one that was loaded. So what a plugin shares is made weak,
//! and its own code is made to take those addresses from the table that dyld fills in.

use std::collections::HashMap;
use std::mem::offset_of;

use anyhow::Result;
use goblin::mach::MachO;
use goblin::mach::constants::S_REGULAR;
use goblin::mach::load_command::{self, CommandVariant, DysymtabCommand, Section64, SymtabCommand};
use goblin::mach::relocation::{self as kind, RelocationInfo, SIZEOF_RELOCATION_INFO};
use goblin::mach::symbols::{N_EXT, N_PEXT, N_SECT, N_UNDF, N_WEAK_DEF, N_WEAK_REF, Nlist, Nlist64};
use scroll::{LE, Pread, Pwrite};

use super::object::{File, Reference, is_initialisers};
use super::stubs;
use crate::binary::object::{Format, Linkage, Symbol, SymbolKind};

/// The list of initialisers, under a name and a type that mean nothing to dyld.
pub const INITIALISERS: &[u8; 16] = b"__livecpp_init\0\0";

/// The linker binds these, or treats them in a way of its own.
const ALWAYS_THERE: &[&str] = &["__dso_handle", "_tlv_bootstrap", "__gxx_personality_v0"];
/// The host's stand-ins come after the system's own in the search, so plugins name them.
const STAND_INS: &[(&str, &str)] = &[("exit", "livecpp_exit"), ("__assert_rtn", "livecpp_assert")];

const ADD: u32 = 0x9100_0000;
const LOAD: u32 = 0xf940_0000;
/// The two registers of either instruction.
const REGISTERS: u32 = 0x3ff;

pub fn object(file: &File, symbols: &[Symbol]) -> Result<Vec<u8>> {
    let mut bytes = file.bytes.clone();
    let mut is_indirect: Vec<_> = symbols.iter().map(|it| can_be_indirect(file, it)).collect();
    for reference in &file.references {
        is_indirect[reference.info.r_symbolnum()] &= !reference.has_addend && !is_access(&bytes, reference)?;
    }
    let mut entries: Vec<_> =
        (0..symbols.len()).map(|it| entry(file, symbols, it, is_indirect[it])).collect();
    let stubbed = (0..symbols.len()).filter(|&index| stubs::has_one(&symbols[index]));
    let mut stub_of = HashMap::new();
    for index in stubbed {
        stub_of.insert(index, entries.len());
        entries.push((format!("_{}", symbols[index].name), import(0)));
    }
    let (table, numbers) = sorted(entries);

    for section in &file.sections {
        for number in 0..section.nreloc as usize {
            let record = section.reloff as usize + number * SIZEOF_RELOCATION_INFO;
            let info: RelocationInfo = bytes.pread_with(record, LE)?;
            if info.is_extern() {
                bytes.pwrite_with(changed(info, numbers[info.r_symbolnum()], info.r_type()), record, LE)?;
            }
        }
    }
    for &Reference { info, record, place, .. } in &file.references {
        let (index, symbol) = (info.r_symbolnum(), &symbols[info.r_symbolnum()]);
        let kind = match info.r_type() {
            kind::ARM64_RELOC_PAGE21 if is_indirect[index] => kind::ARM64_RELOC_GOT_LOAD_PAGE21,
            kind::ARM64_RELOC_PAGEOFF12 if is_indirect[index] => {
                let add: u32 = bytes.pread_with(place, LE)?;
                bytes.pwrite_with(LOAD | add & REGISTERS, place, LE)?;
                kind::ARM64_RELOC_GOT_LOAD_PAGEOFF12
            }
            other => other,
        };
        // The top bit has libc++ take two types of one name for the same, as a redefined one is not.
        let is_own =
            symbol.linkage == Linkage::Private || file.entries[index].0.get(1..) != Some(&symbol.name);
        if kind == kind::ARM64_RELOC_UNSIGNED && symbol.name.starts_with("_ZTS") && is_own {
            bytes[place + 7] &= 0x7f;
        }
        bytes.pwrite_with(
            changed(info, numbers[*stub_of.get(&index).unwrap_or(&index)], kind),
            record,
            LE,
        )?;
    }
    write_commands(file, &mut bytes, &table)?;
    Ok(bytes)
}

/// A function or a constant. A variable is read with no step at which its address could be looked up.
fn can_be_indirect(file: &File, symbol: &Symbol) -> bool {
    symbol.linkage != Linkage::Private && symbol.section.is_some_and(|atom| !file.is_writable(atom))
}

/// Whether the instruction loads or stores, where otherwise it completes an address.
fn is_access(bytes: &[u8], reference: &Reference) -> Result<bool> {
    Ok(reference.info.r_type() == kind::ARM64_RELOC_PAGEOFF12
        && bytes.pread_with::<u32>(reference.place, LE)? & !REGISTERS != ADD)
}

fn entry(file: &File, symbols: &[Symbol], index: usize, is_indirect: bool) -> (String, Nlist) {
    let ((written, raw), symbol) = (&file.entries[index], &symbols[index]);
    let with = |n_type: u8, n_desc: u16| Nlist { n_type, n_desc, ..raw.clone() };
    let name = symbol.name.as_str();
    match symbol.linkage {
        _ if symbol.section.is_none() => {
            let name = STAND_INS.iter().find(|(wrapped, _)| *wrapped == name).map_or(name, |it| it.1);
            (format!("_{name}"), import(if ALWAYS_THERE.contains(&name) { 0 } else { N_WEAK_REF }))
        }
        Linkage::Private if raw.n_type & N_EXT == 0 => (written.clone(), raw.clone()),
        Linkage::Private => (written.clone(), with(raw.n_type | N_PEXT, raw.n_desc & !N_WEAK_REF)),
        _ if symbol.kind == SymbolKind::Code => {
            (format!("_{}", stubs::body(name)), with(N_SECT | N_EXT | N_PEXT, 0))
        }
        // With N_WEAK_REF too, the linker would hide it.
        linkage if linkage == Linkage::Weak || is_indirect => {
            (format!("_{name}"), with(N_SECT | N_EXT, N_WEAK_DEF))
        }
        _ => (format!("_{name}"), raw.clone()),
    }
}

fn import(n_desc: u16) -> Nlist {
    Nlist { n_strx: 0, n_type: N_UNDF | N_EXT, n_sect: 0, n_desc, n_value: 0 }
}

/// Local, defined or imported: the order that the table must have.
fn group(raw: &Nlist) -> usize {
    usize::from(raw.n_type & N_EXT != 0) + usize::from(raw.get_type() == N_UNDF)
}

/// The table, and each entry's number in it. Renaming may have given an import the name of another symbol.
fn sorted(entries: Vec<(String, Nlist)>) -> (Vec<(String, Nlist)>, Vec<usize>) {
    let mut order = Vec::from_iter(0..entries.len());
    order.sort_by_key(|&index| {
        (group(&entries[index].1), (group(&entries[index].1) > 0).then_some(&entries[index].0))
    });
    let (mut table, mut numbers, mut known) = (Vec::new(), vec![0; entries.len()], HashMap::new());
    for index in order {
        let (name, raw) = &entries[index];
        numbers[index] =
            if group(raw) == 0 { table.len() } else { *known.entry(name).or_insert(table.len()) };
        if numbers[index] == table.len() {
            table.push(entries[index].clone());
        }
    }
    (table, numbers)
}

pub(super) fn changed(info: RelocationInfo, symbol: usize, kind: u8) -> RelocationInfo {
    RelocationInfo { r_info: u32::from(kind) << 28 | info.r_info & 0x0f00_0000 | symbol as u32, ..info }
}

/// The new table goes at the end of the file, so that nothing else moves.
fn write_commands(file: &File, bytes: &mut Vec<u8>, table: &[(String, Nlist)]) -> Result<()> {
    let symoff = bytes.len().next_multiple_of(8);
    let stroff = symoff + table.len() * size_of::<Nlist64>();
    bytes.resize(stroff + 1, 0);
    for (number, (name, raw)) in table.iter().enumerate() {
        let raw = Nlist64::from(Nlist { n_strx: bytes.len() - stroff, ..raw.clone() });
        bytes.pwrite_with(raw, symoff + number * size_of::<Nlist64>(), LE)?;
        bytes.extend(name.bytes().chain([0]));
    }
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    let [nsyms, symoff, stroff, strsize] =
        [table.len(), symoff, stroff, bytes.len() - stroff].map(|it| it as u32);
    let [nlocalsym, nextdefsym, nundefsym] =
        [0, 1, 2].map(|it| table.iter().filter(|(_, raw)| group(raw) == it).count() as u32);

    for load in MachO::parse(&file.bytes, 0)?.load_commands {
        match load.command {
            CommandVariant::Symtab(it) => {
                bytes.pwrite_with(SymtabCommand { nsyms, symoff, stroff, strsize, ..it }, load.offset, LE)?;
            }
            CommandVariant::Dysymtab(it) => {
                let (iextdefsym, iundefsym) = (nlocalsym, nlocalsym + nextdefsym);
                let it = DysymtabCommand { nlocalsym, iextdefsym, nextdefsym, iundefsym, nundefsym, ..it };
                bytes.pwrite_with(it, load.offset, LE)?;
            }
            // An object has one segment.
            CommandVariant::Segment64(_) => {
                for (index, _) in file.sections.iter().enumerate().filter(|(_, it)| is_initialisers(it)) {
                    let header = load.offset
                        + load_command::SIZEOF_SEGMENT_COMMAND_64
                        + index * size_of::<Section64>();
                    bytes.pwrite(&INITIALISERS[..], header + offset_of!(Section64, sectname))?;
                    bytes.pwrite_with(S_REGULAR, header + offset_of!(Section64, flags), LE)?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}
