//! The relocations of ELF for the Arm 64-bit architecture, in the small code model.

use super::{Misfit, Site};
use goblin::elf::reloc::*;

const NOP: u32 = 0xd503_201f;
const MOVZ_X0_HIGH: u32 = 0xd2a0_0000;
const MOVK_X0: u32 = 0xf280_0000;
/// `ldr x16, .+8` and `br x16`.
const JUMP_THROUGH_NEXT_WORD: u64 = 0xd61f_0200_5800_0050;
/// What lies between the thread pointer and the executable's block.
const THREAD_HEADER: u64 = 16;

pub fn relocate(mut site: Site) -> Result<(), Misfit> {
    let value = site.value();
    let from_thread = value.wrapping_add(THREAD_HEADER.next_multiple_of(site.thread_block.alignment.max(1)));
    let value = match site.kind {
        R_AARCH64_ADR_GOT_PAGE | R_AARCH64_LD64_GOT_LO12_NC => site.store_words(&[value]),
        R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21 | R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC => {
            site.store_words(&[from_thread])
        }
        _ => value,
    };
    let low = |scale: u32| (value & 0xfff) >> scale;
    match site.kind {
        R_AARCH64_ABS64 => site.write(&value.to_le_bytes()),
        R_AARCH64_PREL64 => site.write(&site.distance_to(value).to_le_bytes()),
        R_AARCH64_PREL32 => site.write_signed(site.distance_to(value)),
        R_AARCH64_CALL26 | R_AARCH64_JUMP26 => {
            let is_near = fitted(site.distance_to(value) >> 2, 26).is_ok();
            let target = if is_near { value } else { site.store_words(&[JUMP_THROUGH_NEXT_WORD, value]) };
            set_branch(&mut site, target, 0, 26)
        }
        R_AARCH64_CONDBR19 | R_AARCH64_LD_PREL_LO19 => set_branch(&mut site, value, 5, 19),
        R_AARCH64_TSTBR14 => set_branch(&mut site, value, 5, 14),
        R_AARCH64_ADR_PREL_LO21 => {
            let distance = site.distance_to(value);
            set_adr(&mut site, distance)
        }
        R_AARCH64_ADR_PREL_PG_HI21 | R_AARCH64_ADR_GOT_PAGE | R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21 => {
            let pages = (value >> 12).wrapping_sub(site.place >> 12).cast_signed();
            set_adr(&mut site, pages)
        }
        R_AARCH64_ADD_ABS_LO12_NC | R_AARCH64_LDST8_ABS_LO12_NC => set(&mut site, 10, 12, low(0)),
        R_AARCH64_LDST16_ABS_LO12_NC => set(&mut site, 10, 12, low(1)),
        R_AARCH64_LDST32_ABS_LO12_NC => set(&mut site, 10, 12, low(2)),
        R_AARCH64_LDST64_ABS_LO12_NC | R_AARCH64_LD64_GOT_LO12_NC | R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC => {
            set(&mut site, 10, 12, low(3))
        }
        R_AARCH64_LDST128_ABS_LO12_NC => set(&mut site, 10, 12, low(4)),
        R_AARCH64_TLSLE_ADD_TPREL_HI12 => set(&mut site, 10, 12, from_thread >> 12),
        R_AARCH64_TLSLE_ADD_TPREL_LO12 | R_AARCH64_TLSLE_ADD_TPREL_LO12_NC => {
            set(&mut site, 10, 12, from_thread)
        }
        // The call that would ask for the offset becomes the offset itself, as in a linked executable.
        R_AARCH64_TLSDESC_ADR_PAGE21 => site.write(&(MOVZ_X0_HIGH | half(from_thread >> 16)).to_le_bytes()),
        R_AARCH64_TLSDESC_LD64_LO12 => site.write(&(MOVK_X0 | half(from_thread)).to_le_bytes()),
        R_AARCH64_TLSDESC_ADD_LO12 | R_AARCH64_TLSDESC_CALL => site.write(&NOP.to_le_bytes()),
        _ => Err(Misfit::Unknown),
    }
}

fn half(value: u64) -> u32 {
    u32::from(value as u16) << 5
}

fn set_branch(site: &mut Site, target: u64, first: u32, count: u32) -> Result<(), Misfit> {
    set(site, first, count, fitted(site.distance_to(target) >> 2, count)?)
}

fn set_adr(site: &mut Site, distance: i64) -> Result<(), Misfit> {
    let bits = fitted(distance, 21)?;
    set(site, 29, 2, bits)?;
    set(site, 5, 19, bits >> 2)
}

fn fitted(value: i64, bits: u32) -> Result<u64, Misfit> {
    matches!(value >> (bits - 1), 0 | -1).then_some(value.cast_unsigned()).ok_or(Misfit::TooFar)
}

/// Puts the low `count` bits of `value` in the instruction, from bit `first` up.
fn set(site: &mut Site, first: u32, count: u32, value: u64) -> Result<(), Misfit> {
    let instruction = u32::from_le_bytes(*site.bytes.first_chunk().ok_or(Misfit::Unknown)?);
    let mask = ((1 << count) - 1) << first;
    site.write(&(instruction & !mask | (value as u32) << first & mask).to_le_bytes())
}
