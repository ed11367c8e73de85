//! Gives equal string literals one address in all plugins, as a linker does in one program.
//!
//! Each plugin compiles `constexpr const char* key = "k"` again, and the pointer must not differ from line to line.

use std::collections::HashMap;

use anyhow::Result;
use goblin::elf::section_header::SHF_STRINGS;
use goblin::elf::sym::{STB_WEAK, STT_NOTYPE};

use super::object::{File, NewSymbol};
use super::sharing::Rerouting;
use crate::binary::Symbol;
use crate::binary::sites::Site;

impl File {
    /// Each becomes a weak symbol that is named by its text.
    pub(super) fn share_literals(&mut self, symbols: &[Symbol], sites: &[Site]) -> Result<()> {
        let (mut new, mut numbers, mut reroutings) = (Vec::new(), HashMap::new(), Vec::new());
        for site in sites {
            let Some((section, start, text)) = self.literal(&symbols[site.symbol], site) else { continue };
            let hash = blake3::hash(text).to_hex();
            let name = format!("livecpp_text.{}.{}", self.sections[section].sh_entsize, &hash[..32]);
            let number = *numbers.entry(name.clone()).or_insert_with(|| {
                new.push(NewSymbol {
                    name,
                    bind: STB_WEAK,
                    kind: STT_NOTYPE,
                    section,
                    offset: start,
                    size: 0,
                });
                symbols.len() + new.len() - 1
            });
            reroutings.push(Rerouting { site: *site, symbol: number, start, is_constant: true });
        }
        self.add_symbols(&new);
        self.reroute(reroutings)
    }

    /// The section, start and bytes of the literal that a site points into.
    pub(super) fn literal(&self, symbol: &Symbol, site: &Site) -> Option<(usize, usize, &[u8])> {
        let section = symbol.section?;
        let (header, bytes) = (self.sections.get(section)?, self.bytes_of(section));
        let width = header.sh_entsize as usize;
        // The first plugin's copy may be less aligned than an instruction of this one needs.
        if header.sh_flags & u64::from(SHF_STRINGS) == 0 || width == 0 || header.sh_addralign > 8 {
            return None;
        }
        let inside = if symbol.name.is_empty() { usize::try_from(site.aim).ok()? } else { symbol.offset };
        let (before, after) = bytes.split_at_checked(inside - inside % width)?;
        let is_end = |character: &[u8]| character.iter().all(|&byte| byte == 0);
        let start = before.chunks(width).rposition(is_end).map_or(0, |last| (last + 1) * width);
        let end = before.len() + (after.chunks(width).position(is_end)? + 1) * width;
        // A named array is shared under its name.
        (!symbol.is_named()).then(|| (section, start, &bytes[start..end]))
    }
}
