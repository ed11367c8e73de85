//! The relocations whose numbers differ between processors.

use anyhow::{Result, bail};
use goblin::elf::{Elf, header, reloc};

use crate::binary::code::Processor;

pub struct Machine {
    pub processor: Processor,
    /// Each is a call or a jump, which does not take the function's address.
    pub calls: &'static [u32],
    /// The number of the module that holds a thread-local.
    pub tls_module: u32,
    /// A symbol's address, plus the addend.
    pub address: u32,
}

const X86_64: Machine = Machine {
    processor: Processor::X86_64,
    calls: &[reloc::R_X86_64_PLT32],
    tls_module: reloc::R_X86_64_DTPMOD64,
    address: reloc::R_X86_64_64,
};

const AARCH64: Machine = Machine {
    processor: Processor::Aarch64,
    calls: &[reloc::R_AARCH64_CALL26, reloc::R_AARCH64_JUMP26],
    tls_module: reloc::R_AARCH64_TLS_DTPMOD,
    address: reloc::R_AARCH64_ABS64,
};

impl Machine {
    pub fn of(elf: &Elf) -> Result<Machine> {
        match elf.header.e_machine {
            header::EM_X86_64 if elf.is_64 => Ok(X86_64),
            header::EM_AARCH64 if elf.is_64 => Ok(AARCH64),
            other => bail!(
                "the compiler targets {}, and livecpp runs x86-64 and AArch64 hosts only",
                header::machine_to_str(other)
            ),
        }
    }
}
