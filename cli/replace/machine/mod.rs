//! The relocations of each object format and processor.

mod aarch64;
mod windows;
mod x86_64;

use super::pieces::Kind;
use goblin::elf::reloc;

#[derive(Clone, Copy, PartialEq)]
pub enum Machine {
    ElfX86_64,
    ElfAarch64,
    CoffX86_64,
}

/// One relocation to apply.
pub struct Site<'a> {
    pub kind: u32,
    /// From the relocated place to the end of its piece.
    pub bytes: &'a mut [u8],
    pub place: u64,
    /// An address, or for a thread-local its offset in the executable's block.
    pub symbol: u64,
    pub addend: i64,
    pub is_call: bool,
    /// The addresses of all the code and constants that are being placed with it.
    pub image: std::ops::Range<u64>,
    pub thread_block: ThreadBlock,
    /// Stores these bytes near the code, and returns their address.
    pub store: &'a mut dyn FnMut(&[u8]) -> u64,
}

/// The executable's thread-local variables.
#[derive(Clone, Copy, Default)]
pub struct ThreadBlock {
    pub size: u64,
    pub alignment: u64,
}

pub enum Misfit {
    TooFar,
    Unknown,
}

/// The most that one relocation stores.
pub const STORED_SIZE: u64 = 16;

impl Machine {
    pub fn relocate(self, site: Site) -> Result<(), Misfit> {
        match self {
            Self::ElfX86_64 => x86_64::relocate(site),
            Self::ElfAarch64 => aarch64::relocate(site),
            Self::CoffX86_64 => windows::relocate(site),
        }
    }

    pub fn is_thread_local(self, kind: u32) -> bool {
        match self {
            Self::ElfX86_64 => (reloc::R_X86_64_DTPMOD64..=reloc::R_X86_64_TPOFF32).contains(&kind),
            Self::ElfAarch64 => (reloc::R_AARCH64_TLSGD_ADR_PREL21..reloc::R_AARCH64_COPY).contains(&kind),
            // MinGW's are ordinary variables, which a library call looks up.
            Self::CoffX86_64 => false,
        }
    }

    pub fn is_call(self, kind: u32) -> bool {
        match self {
            Self::ElfX86_64 => kind == reloc::R_X86_64_PLT32,
            Self::ElfAarch64 => [reloc::R_AARCH64_CALL26, reloc::R_AARCH64_JUMP26].contains(&kind),
            // Only the instruction tells.
            Self::CoffX86_64 => false,
        }
    }

    pub fn is_pointer(self, kind: u32) -> bool {
        match self {
            Self::ElfX86_64 => kind == reloc::R_X86_64_64,
            Self::ElfAarch64 => kind == reloc::R_AARCH64_ABS64,
            Self::CoffX86_64 => kind == u32::from(goblin::pe::relocation::IMAGE_REL_AMD64_ADDR64),
        }
    }

    /// What a reference to a function means, less its symbol and addend. x86 counts from the next instruction.
    pub fn bias(self, kind: u32, from: Kind) -> i64 {
        let is_absolute = [reloc::R_X86_64_64, reloc::R_X86_64_32, reloc::R_X86_64_32S].contains(&kind);
        if self == Self::ElfX86_64 && from == Kind::Code && !is_absolute { 4 } else { 0 }
    }
}

impl Site<'_> {
    fn value(&self) -> u64 {
        self.symbol.wrapping_add_signed(self.addend)
    }

    fn distance_to(&self, address: u64) -> i64 {
        address.wrapping_sub(self.place).cast_signed()
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), Misfit> {
        self.bytes.get_mut(..bytes.len()).ok_or(Misfit::Unknown)?.copy_from_slice(bytes);
        Ok(())
    }

    fn write_signed(&mut self, value: i64) -> Result<(), Misfit> {
        self.write(&i32::try_from(value).map_err(|_| Misfit::TooFar)?.to_le_bytes())
    }

    fn store_words(&mut self, words: &[u64]) -> u64 {
        (self.store)(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
    }
}
