//! The few instructions that livecpp reads or writes in an object.

pub mod aarch64;
pub mod x86_64;

#[derive(Clone, Copy, PartialEq)]
pub enum Processor {
    X86_64,
    Aarch64,
}

/// A call that the assembler has settled, since its target lies in the same section.
pub struct NearCall {
    pub offset: usize,
    pub target: usize,
}

impl Processor {
    /// In the function that lies at `start` of its section.
    pub fn near_calls(self, function: &[u8], start: usize) -> Vec<NearCall> {
        match self {
            Self::X86_64 => x86_64::near_calls(function, start),
            Self::Aarch64 => aarch64::near_calls(function, start),
        }
    }

    /// Where the call starts that has a relocation at `offset`.
    pub fn start_of_call(self, offset: usize) -> usize {
        offset - usize::from(self == Self::X86_64)
    }

    /// It takes the room of a call.
    pub fn jump(self, from: usize, to: usize) -> Vec<u8> {
        match self {
            Self::X86_64 => x86_64::jump(from, to).into(),
            Self::Aarch64 => aarch64::jump(from, to).to_le_bytes().into(),
        }
    }

    pub fn size_of_call(self) -> usize {
        self.jump(0, 0).len()
    }
}
