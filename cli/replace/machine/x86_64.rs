//! The relocations of the x86-64 psABI.

use super::{Misfit, Site};
use goblin::elf::reloc::*;

/// The loader gives the executable's thread-local block this number.
const EXECUTABLE: u64 = 1;

pub fn relocate(mut site: Site) -> Result<(), Misfit> {
    // The block ends at the thread pointer.
    let block_size = site.thread_block.size.next_multiple_of(site.thread_block.alignment.max(1));
    let from_thread = site.symbol.wrapping_sub(block_size);
    let target = match site.kind {
        R_X86_64_64 => return site.write(&site.value().to_le_bytes()),
        R_X86_64_PC64 => return site.write(&site.distance_to(site.value()).to_le_bytes()),
        R_X86_64_32 | R_X86_64_32S | R_X86_64_DTPOFF32 => {
            return site.write_signed(site.value().cast_signed());
        }
        R_X86_64_TPOFF32 => return site.write_signed(from_thread.cast_signed() + site.addend),
        R_X86_64_PC32 => site.symbol,
        R_X86_64_PLT32 => {
            // The addend allows for the end of the instruction.
            site.addend += 4;
            let target = callable(&mut site);
            return site.write_signed(site.distance_to(target) - 4);
        }
        R_X86_64_GOTPCREL | R_X86_64_GOTPCRELX | R_X86_64_REX_GOTPCRELX => site.store_words(&[site.symbol]),
        R_X86_64_GOTTPOFF => site.store_words(&[from_thread]),
        R_X86_64_TLSGD => site.store_words(&[EXECUTABLE, site.symbol]),
        R_X86_64_TLSLD => site.store_words(&[EXECUTABLE, 0]),
        _ => return Err(Misfit::Unknown),
    };
    site.write_signed(site.distance_to(target) + site.addend)
}

/// The target, or if that is too far for a call, a jump to it.
pub fn callable(site: &mut Site) -> u64 {
    if i32::try_from(site.distance_to(site.value()) - 4).is_ok() { site.value() } else { jump_to(site) }
}

pub fn jump_to(site: &mut Site) -> u64 {
    const JUMP_THROUGH_NEXT_WORD: [u8; 6] = [0xff, 0x25, 0, 0, 0, 0];
    let target = site.value().to_le_bytes();
    (site.store)(&[&JUMP_THROUGH_NEXT_WORD[..], &target].concat())
}
