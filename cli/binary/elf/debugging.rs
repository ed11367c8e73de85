//! Makes `break f` in gdb stop once, and at the first statement of `f`. The loader reads nothing that is changed.

use goblin::elf::{Elf, section_header};
use goblin::elf64::section_header::SectionHeader as RawSection;
use std::mem::offset_of;

/// Bytes to write, each with its offset in the plugin.
pub fn edits(elf: &Elf, bytes: &[u8]) -> Vec<(usize, Vec<u8>)> {
    let section = |name| {
        let mut sections = elf.section_headers.iter().enumerate();
        sections.find(|(_, section)| elf.shdr_strtab.get_at(section.sh_name) == Some(name))
    };
    // gdb names the stubs of the PLT from this section, and would stop in the stub of each plugin that calls `f`.
    let stubs = section(".rela.plt").map(|(index, _)| {
        let header = elf.header.e_shoff as usize + index * size_of::<RawSection>();
        (header + offset_of!(RawSection, sh_type), section_header::SHT_PROGBITS.to_le_bytes().to_vec())
    });
    // For GCC, gdb looks for the end of a prologue in the code, gives up at the no-ops that let a function be
    // patched, and shows arguments that are not stored yet. For clang it goes by the line table, which is right.
    let producer = section(".debug_str").and_then(|(_, strings)| {
        let at = memchr::memmem::find(bytes.get(strings.file_range()?)?, b"GNU C++")?;
        Some((strings.sh_offset as usize + at, b"clang ~".to_vec()))
    });
    stubs.into_iter().chain(producer).collect()
}
