//! Lets the loader choose the instance of what the compiler took for the object's own.
//!
//! Code reaches such data by its distance, and another module may be too far away for that. So each of those
//! instructions is made to take the address from the global offset table, as a rule by a detour at the end of its section.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use goblin::elf::reloc::*;

use super::object::File;
use crate::binary::code::{Processor, aarch64, x86_64};
use crate::binary::sites::Site;

/// One site, and the new symbol that it is to mean.
pub struct Rerouting {
    pub site: Site,
    pub symbol: usize,
    /// Where the symbol lies in its section.
    pub start: usize,
    /// Then only its address tells one copy from another.
    pub is_constant: bool,
}

struct Editor {
    code: Vec<u8>,
    relocations: BTreeMap<usize, Reloc>,
    instructions: Option<x86_64::Instructions>,
}

impl File {
    pub(super) fn reroute(&mut self, mut reroutings: Vec<Rerouting>) -> Result<()> {
        reroutings.sort_by_key(|it| it.site.section);
        for group in reroutings.chunk_by(|one, other| one.site.section == other.site.section) {
            let section = group[0].site.section;
            let code = self.bytes_of(section).to_vec();
            let is_x86_code = self.processor == Processor::X86_64 && self.sections[section].is_executable();
            let instructions = is_x86_code.then(|| x86_64::Instructions::of(&code));
            let mut editor = Editor { code, relocations: self.relocations(section)?, instructions };
            let is_by_block =
                |it: &Rerouting| editor.relocations.get(&it.site.offset).is_some_and(is_by_module_block);
            if is_x86_code && group.iter().any(is_by_block) {
                editor.check_each_has_its_block()?;
            }
            for rerouting in group {
                // A site that has been overwritten is gone.
                let Some(&old) = editor.relocations.get(&rerouting.site.offset) else { continue };
                match self.processor {
                    Processor::X86_64 => editor.for_x86_64(old, rerouting)?,
                    Processor::Aarch64 => editor.for_aarch64(old, rerouting)?,
                }
            }
            self.replace_section(section, &editor.code);
            self.replace_relocations(section, editor.relocations)?;
        }
        Ok(())
    }
}

/// Code asks for its module's block of thread-locals, and then adds a variable's place in that.
fn is_by_module_block(relocation: &Reloc) -> bool {
    [R_X86_64_TLSLD, R_X86_64_DTPOFF32].contains(&relocation.r_type)
}

impl Editor {
    /// Only then can a request for the block become one for the variable.
    fn check_each_has_its_block(&self) -> Result<()> {
        let all = Vec::from_iter(self.relocations.values().filter(|it| is_by_module_block(it)));
        let is_for_one = |uses: &[&Reloc]| {
            uses.iter().any(|it| it.r_type == R_X86_64_TLSLD)
                && uses.iter().all(|it| it.r_sym == uses[0].r_sym)
        };
        let is_pair =
            |two: &[&Reloc]| is_for_one(two) && two.last().is_some_and(|it| it.r_type == R_X86_64_DTPOFF32);
        ensure!(
            is_for_one(&all) || all.chunks(2).all(is_pair),
            "code finds it by way of another thread-local"
        );
        Ok(())
    }

    fn for_x86_64(&mut self, old: Reloc, to: &Rerouting) -> Result<()> {
        let (at, offset) = (to.site.offset, to.site.aim - to.start as i64);
        match (old.r_type, &self.instructions) {
            (R_X86_64_64, _) => self.relocate(at, old.r_type, to, offset),
            (R_X86_64_PLT32 | R_X86_64_PC32, _) if to.site.is_call => {
                self.relocate(at, R_X86_64_PLT32, to, -4)
            }
            (R_X86_64_PC32, Some(instructions)) => {
                let instruction = *instructions.around(at)?;
                let start = instruction.ip() as usize;
                if x86_64::takes_address(&instruction) && offset == 0 {
                    self.code[at - 2] = x86_64::LOAD;
                    self.relocate(at, R_X86_64_GOTPCREL, to, -4);
                } else if x86_64::takes_address(&instruction) || !to.is_constant {
                    let detour = x86_64::detour(&instruction, offset, self.code.len())?;
                    self.relocations.remove(&at);
                    self.relocate(self.code.len() + detour.slot, R_X86_64_GOTPCREL, to, -4);
                    self.code[start..][..detour.entrance.len()].copy_from_slice(&detour.entrance);
                    self.code.extend(detour.code);
                }
            }
            (
                R_X86_64_GOTPCREL
                | R_X86_64_GOTPCRELX
                | R_X86_64_REX_GOTPCRELX
                | R_X86_64_TLSGD
                | R_X86_64_GOTTPOFF
                | R_X86_64_GOTPC32_TLSDESC
                | R_X86_64_TLSDESC_CALL,
                _,
            ) => self.relocate(at, old.r_type, to, old.r_addend.unwrap_or(0)),
            (R_X86_64_TLSLD, _) => self.relocate(at, R_X86_64_TLSGD, to, -4),
            (R_X86_64_DTPOFF32, _) => {
                self.relocations.remove(&at);
                self.code[at..][..4].copy_from_slice(&i32::try_from(offset)?.to_le_bytes());
            }
            _ if to.is_constant => {}
            (other, _) => bail!("code reaches it by relocation {other}"),
        }
        Ok(())
    }

    fn for_aarch64(&mut self, old: Reloc, to: &Rerouting) -> Result<()> {
        let (at, offset) = (to.site.offset, to.site.aim - to.start as i64);
        let instruction = u32::from_le_bytes(self.code[at..][..4].try_into()?);
        let changed = match old.r_type {
            R_AARCH64_ADR_PREL_PG_HI21 => {
                let (start, detour) = (self.code.len(), aarch64::page_through_slot(instruction, offset)?);
                let back = aarch64::jump(start + size_of_val(&detour), at + 4);
                self.code.extend(detour.into_iter().chain([back]).flat_map(u32::to_le_bytes));
                self.relocate(start, R_AARCH64_ADR_GOT_PAGE, to, 0);
                self.relocate(start + 4, R_AARCH64_LD64_GOT_LO12_NC, to, 0);
                aarch64::jump(at, start)
            }
            R_AARCH64_ADD_ABS_LO12_NC | R_AARCH64_LDST8_ABS_LO12_NC => {
                aarch64::with_rest_of(instruction, offset, 1)?
            }
            R_AARCH64_LDST16_ABS_LO12_NC => aarch64::with_rest_of(instruction, offset, 2)?,
            R_AARCH64_LDST32_ABS_LO12_NC => aarch64::with_rest_of(instruction, offset, 4)?,
            R_AARCH64_LDST64_ABS_LO12_NC => aarch64::with_rest_of(instruction, offset, 8)?,
            R_AARCH64_LDST128_ABS_LO12_NC => aarch64::with_rest_of(instruction, offset, 16)?,
            R_AARCH64_ABS64
            | R_AARCH64_CALL26
            | R_AARCH64_JUMP26
            | R_AARCH64_ADR_GOT_PAGE
            | R_AARCH64_LD64_GOT_LO12_NC
            | R_AARCH64_LD64_GOTPAGE_LO15
            | R_AARCH64_TLSGD_ADR_PREL21..=R_AARCH64_TLSGD_MOVW_G0_NC
            | R_AARCH64_TLSIE_MOVW_GOTTPREL_G1..=R_AARCH64_TLSIE_LD_GOTTPREL_PREL19
            | R_AARCH64_TLSDESC_LD_PREL19..=R_AARCH64_TLSDESC_CALL => {
                self.relocate(at, old.r_type, to, offset);
                return Ok(());
            }
            _ if to.is_constant => return Ok(()),
            other => bail!("code reaches it by relocation {other}"),
        };
        self.relocations.remove(&at);
        self.code[at..][..4].copy_from_slice(&changed.to_le_bytes());
        Ok(())
    }

    fn relocate(&mut self, at: usize, r_type: u32, to: &Rerouting, addend: i64) {
        self.relocations
            .insert(at, Reloc { r_offset: at as u64, r_type, r_sym: to.symbol, r_addend: Some(addend) });
    }
}
