//! Reads the full symbol table of a linked file.

use super::machine::ThreadBlock;
use super::pieces::IMPORT_SLOT;
use super::program::{Module, Symbol};
use crate::binary::image::{elf, pe};
use anyhow::Result;
use goblin::elf::{program_header, sym};
use goblin::pe::section_table::IMAGE_SCN_MEM_EXECUTE;
use goblin::pe::symbol::{IMAGE_SYM_CLASS_EXTERNAL, IMAGE_SYM_CLASS_FILE};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::CStr;

/// The module starts out with its base as its start. A file of another format gives it no symbols.
pub fn read(module: &mut Module, bytes: &[u8]) -> Result<()> {
    match bytes {
        [b'M', b'Z', ..] => read_pe(module, bytes),
        [0x7f, b'E', b'L', b'F', ..] => read_elf(module, bytes),
        _ => Ok(()),
    }
}

fn read_elf(module: &mut Module, bytes: &[u8]) -> Result<()> {
    let (file, base) = (elf::outline(bytes)?, module.start);
    let names = elf::table_names(&file, bytes);
    let segment = |kind| file.program_headers.iter().find(|it| it.p_type == kind);
    module.start += segment(program_header::PT_LOAD).map_or(0, |it| it.p_vaddr);
    if let Some(block) = segment(program_header::PT_TLS) {
        module.thread_block = ThreadBlock { size: block.p_memsz, alignment: block.p_align };
    }
    for raw in file.syms.iter().filter(|it| it.st_shndx != 0) {
        let name =
            CStr::from_bytes_until_nul(names.get(raw.st_name..).unwrap_or_default())?.to_string_lossy();
        if raw.st_type() == sym::STT_FILE {
            module.files.push((name.into_owned(), HashMap::new()));
            continue;
        }
        let (is_local, is_hidden) =
            (raw.st_bind() == sym::STB_LOCAL, raw.st_visibility() != sym::STV_DEFAULT);
        let is_thread_local = raw.st_type() == sym::STT_TLS;
        let symbol = Symbol {
            // The executable's copy of a library's variable has the library's version.
            name: name.split('@').next().unwrap_or_default().to_owned(),
            address: if is_thread_local { raw.st_value } else { base + raw.st_value },
            size: raw.st_size,
            is_stub: false,
            is_function: raw.is_function(),
            is_weak: raw.st_bind() != sym::STB_GLOBAL,
            is_exported: !is_local && !is_hidden,
            is_thread_local,
        };
        module.add(symbol, is_local && !is_hidden);
    }
    Ok(())
}

fn read_pe(module: &mut Module, bytes: &[u8]) -> Result<()> {
    let header = goblin::pe::header::Header::parse(bytes)?;
    let (sections, records) = (pe::sections(&header, bytes)?, pe::records(&header, bytes)?);
    let extents = sections
        .iter()
        .map(|it| (it, u64::from(it.virtual_address)..u64::from(it.virtual_address + it.virtual_size)));
    let starts = records.iter().filter_map(|it| it.offset_in(&sections));
    let starts: BTreeSet<_> = starts.chain(extents.clone().map(|(_, it)| it.end)).collect();
    let imported: HashSet<_> = records.iter().filter_map(|it| it.name.strip_prefix(IMPORT_SLOT)).collect();
    for record in &records {
        if record.class == IMAGE_SYM_CLASS_FILE {
            module.files.push((record.name.to_owned(), HashMap::new()));
        }
        // The linker marks each place that refers to a DLL's variable.
        let is_definition = !record.name.starts_with('.') && !record.name.starts_with("__fu");
        let Some(offset) = record.offset_in(&sections).filter(|_| is_definition) else { continue };
        let symbol = Symbol {
            name: record.name.to_owned(),
            address: module.start + offset,
            size: starts.range(offset + 1..).next().map_or(0, |next| next - offset),
            is_stub: imported.contains(record.name),
            is_function: extents.clone().any(|(it, extent)| {
                extent.contains(&offset) && it.characteristics & IMAGE_SCN_MEM_EXECUTE != 0
            }),
            is_weak: true,
            ..Symbol::default()
        };
        module.add(symbol, record.class != IMAGE_SYM_CLASS_EXTERNAL);
    }
    Ok(())
}
