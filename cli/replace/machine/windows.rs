//! The relocations of COFF for x86-64.

use super::x86_64::{callable, jump_to};
use super::{Misfit, Site};
use goblin::pe::relocation::{IMAGE_REL_AMD64_ADDR32NB, IMAGE_REL_AMD64_ADDR64, IMAGE_REL_AMD64_REL32};

pub fn relocate(mut site: Site) -> Result<(), Misfit> {
    match site.kind as u16 {
        IMAGE_REL_AMD64_ADDR64 => site.write(&site.value().to_le_bytes()),
        IMAGE_REL_AMD64_REL32 => {
            let target = if site.is_call { callable(&mut site) } else { site.value() };
            site.write_signed(site.distance_to(target) - 4)
        }
        // All that lies outside the image and is named in this way is an exception handler.
        IMAGE_REL_AMD64_ADDR32NB => {
            let target = if site.image.contains(&site.value()) { site.value() } else { jump_to(&mut site) };
            site.write_signed((target - site.image.start).cast_signed())
        }
        _ => Err(Misfit::Unknown),
    }
}
