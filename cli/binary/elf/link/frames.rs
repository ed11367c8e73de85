//! What exceptions and backtraces unwind by: `.eh_frame`, and the sorted index of it.

use anyhow::{Context, Result};
use scroll::{LE, Pread};

use super::file::{File, Part};
use super::{Field, distance};

/// A common entry: addresses are 32-bit distances, and the return address is on top of the stack.
const AS_AT_A_CALL: [u8; 24] =
    [20, 0, 0, 0, 0, 0, 0, 0, 1, b'z', b'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0];
/// Version 1, with the frames' address as a distance, a 32-bit count, and entries relative to the index.
const INDEX_HEADER: [u8; 4] = [1, 0x1b, 0x03, 0x3b];
/// Where a function's entry has the start of its code.
const CODE_FIELD: u64 = 8;

/// Describes the stubs, since Ctrl-C may find a thread in one, and ends the list.
pub fn finish(file: &mut File) -> Option<Field> {
    let size = file[Part::Stubs].bytes.len() as u32;
    let stubs = (size > 0).then(|| {
        file.append(Part::Frames, &AS_AT_A_CALL, 1);
        let entry = [16, AS_AT_A_CALL.len() as u32 + 4, 0, size, 0].map(u32::to_le_bytes);
        let entry = file.append(Part::Frames, entry.as_flattened(), 1);
        Field::distance(entry.plus(CODE_FIELD), Part::Stubs.start(), 0)
    });
    file.append(Part::Frames, &[0; 4], 1);
    stubs
}

pub fn write_index(file: &mut File) -> Result<()> {
    let (frames, start) = (&file[Part::Frames].bytes, file.address(Part::Frames.start()));
    let word = |at: u64| frames.pread_with::<i32>(at as usize, LE).context("its frames are cut short");
    let (mut functions, mut at) = (Vec::new(), 0);
    while let length @ 1.. = word(at)? {
        if word(at + 4)? != 0 {
            let code = (start + at + CODE_FIELD).wrapping_add_signed(word(at + CODE_FIELD)?.into());
            // One with no code shares its address with the next, which must be the one that is found.
            functions.extend((word(at + CODE_FIELD + 4)? != 0).then_some([code, start + at]));
        }
        at += 4 + length as u64;
    }
    functions.sort_unstable();
    let own = file.address(Part::FrameIndex.start());
    let mut index =
        [INDEX_HEADER, distance(own + 4, start)?, (functions.len() as u32).to_le_bytes()].concat();
    for &address in functions.as_flattened() {
        index.extend(distance(own, address)?);
    }
    file[Part::FrameIndex].bytes = index;
    Ok(())
}
