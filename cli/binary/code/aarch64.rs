//! AArch64 instructions.

use anyhow::{Result, ensure};

use super::NearCall;

const JUMP: u32 = 0x1400_0000;
const CALL: u32 = 0x9400_0000;
const DISTANCE: u32 = 0x03ff_ffff;
const PAGE_OF: u32 = 0x9000_0000;
const LOAD: u32 = 0xf940_0000;
const ADD_PAGES: u32 = 0x9140_0000;
const SUBTRACT_PAGES: u32 = 0xd140_0000;

pub fn near_calls(function: &[u8], start: usize) -> Vec<NearCall> {
    let words = function.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).zip((start..).step_by(4));
    let calls = words.filter(|(word, _)| word & !DISTANCE == CALL).map(|(word, offset)| NearCall {
        offset,
        target: offset.wrapping_add_signed(((word << 6).cast_signed() >> 4) as isize),
    });
    calls.collect()
}

pub fn jump(from: usize, to: usize) -> u32 {
    JUMP | (to.wrapping_sub(from) >> 2) as u32 & DISTANCE
}

/// What stands in for an `adrp` of some `offset` in an object whose address lies in a slot. Its first two instructions
/// need the slot's page and the slot's place in that. The caller adds the jump back.
pub fn page_through_slot(adrp: u32, offset: i64) -> Result<[u32; 3]> {
    let (register, pages) = (adrp & 31, offset >> 12);
    ensure!(pages.abs() < 1 << 12, "code reaches more than 16 MB into it");
    let (both, add) = (register << 5 | register, if pages < 0 { SUBTRACT_PAGES } else { ADD_PAGES });
    Ok([PAGE_OF | register, LOAD | both, add | (pages.unsigned_abs() as u32) << 10 | both])
}

/// Completes the instruction that adds the rest of `offset` to such a page, in units of `size` bytes.
pub fn with_rest_of(instruction: u32, offset: i64, size: u32) -> Result<u32> {
    let rest = (offset & 0xfff) as u32;
    ensure!(rest.is_multiple_of(size), "code relies on where it lies");
    Ok(instruction & !(0xfff << 10) | (rest / size) << 10)
}
