//! Makes every use of a shared symbol go through a *link*, which can be settled after the DLL is built.
//!
//! A link is a slot that holds the symbol's address, and a thunk that jumps there. Calls go to the thunk.
//! Each other use is a *site*, which the runtime fills in from the slot. So neither a variable nor a
//! function needs `dllimport`, and a definition can give way to an earlier one, as with ELF.
//! `runtime/src/windows/link_table.h` describes the table that lists them.

use std::collections::HashMap;

use anyhow::{Result, bail};
use goblin::pe::relocation::*;
use goblin::pe::section_table::*;

use super::directives;
use super::file::{Coff, Entry, Place, Relocation};
use super::object::{POINTER, is_address, is_call, lists_initialisers};
use crate::binary::{Linkage, Linking, Symbol, names};

pub const TABLE: &str = ".lctable";
pub const READ_ONLY: u32 = IMAGE_SCN_CNT_INITIALIZED_DATA | IMAGE_SCN_MEM_READ | IMAGE_SCN_ALIGN_8BYTES;
pub const CODE: u32 =
    IMAGE_SCN_CNT_CODE | IMAGE_SCN_MEM_EXECUTE | IMAGE_SCN_MEM_READ | IMAGE_SCN_ALIGN_16BYTES;
/// How compilers name the function that destroys a variable.
const DESTROYERS: &[&str] = &["__tcf", "__dtor_", "??__F"];

pub struct Link {
    /// As the session knows it.
    pub name: String,
    /// As modules export it.
    pub exported_name: String,
    pub origin: Origin,
    pub is_weak: bool,
    /// The symbol that gives the slot its first value, or with `is_pointer` holds that value.
    pub source: String,
    pub is_pointer: bool,
}

pub enum Origin {
    Own {
        size: u64,
        is_code: bool,
        is_writable: bool,
    },
    /// The file name of the host's module or of the plugin that exports it.
    Module(String),
    /// The compiler's libraries, if they have it.
    Unknown,
}

/// A word of the table.
#[derive(Clone, Copy)]
enum Word {
    Number(u32),
    /// A symbol and an addend, as an offset in the DLL.
    Offset(usize, u32),
}

struct Editor<'a> {
    coff: &'a mut Coff,
    links: Vec<Link>,
    /// For each link, symbols for its slot and its thunk, and its source.
    parts: Vec<[usize; 3]>,
    /// For each of the object's symbols.
    link_of: Vec<Option<usize>>,
    code: usize,
    slots: usize,
}

pub fn add(coff: &mut Coff, symbols: &[Symbol], linking: &Linking) -> Result<Vec<Link>> {
    let section_count = coff.sections.len();
    let mut initialisers = take_initialisers(coff);
    initialisers
        .extend(symbols.iter().position(|it| it.name == linking.last).map(|last| Word::Offset(last, 0)));
    let (code, slots) =
        (coff.add_section(".text", CODE), coff.add_section(".data", READ_ONLY | IMAGE_SCN_MEM_WRITE));
    let mut editor = Editor { coff, links: Vec::new(), parts: Vec::new(), link_of: Vec::new(), code, slots };
    editor.add_links(symbols, linking);
    let destroyers = editor.destroyers(symbols);
    let (mut sites, mut debug_addresses) = (Vec::new(), Vec::new());
    for section in 0..section_count {
        editor.redirect(section, &mut sites, &mut debug_addresses)?;
    }
    let links = (editor.parts.iter().zip(&editor.links)).flat_map(|(parts, link)| {
        parts.map(|symbol| Word::Offset(symbol, 0)).into_iter().chain([Word::Number(link.is_pointer.into())])
    });
    let lists = [links.collect(), initialisers, sites, destroyers, debug_addresses];
    editor.add_table(&lists);
    editor.tidy(symbols);
    Ok(editor.links)
}

/// The loader must not run them: it would hold its lock meanwhile, and a fault would leave it held.
fn take_initialisers(coff: &mut Coff) -> Vec<Word> {
    let mut lists: Vec<_> = coff.sections.iter_mut().filter(|it| lists_initialisers(it)).collect();
    lists.sort_by_key(|section| section.name.clone());
    let runs_backwards = lists.iter().any(|section| section.name.starts_with(".ctors"));
    let mut initialisers = Vec::new();
    for section in lists {
        section.name = ".data".to_owned();
        let relocations = std::mem::take(&mut section.relocations);
        initialisers
            .extend(relocations.iter().map(|it| Word::Offset(it.symbol, section.addend(it).cast_unsigned())));
    }
    if runs_backwards {
        initialisers.reverse();
    }
    initialisers
}

impl Editor<'_> {
    fn add_links(&mut self, symbols: &[Symbol], linking: &Linking) {
        let mut by_name = HashMap::new();
        self.link_of = vec![None; symbols.len()];
        // Of several symbols with one name, a definition counts first, and then one that says `dllimport`.
        let mut shared: Vec<_> =
            (0..symbols.len()).filter(|&it| symbols[it].linkage != Linkage::Private).collect();
        shared.sort_by_key(|&it| {
            (symbols[it].section.is_none(), !self.coff.symbols[it].name.starts_with(POINTER))
        });
        for index in shared {
            let link = by_name
                .entry(&symbols[index].name)
                .or_insert_with(|| self.add_link(index, &symbols[index], linking));
            self.link_of[index] = Some(*link);
        }
    }

    fn add_link(&mut self, index: usize, symbol: &Symbol, linking: &Linking) -> usize {
        let entry = self.coff.symbols[index].clone();
        let imported = entry.name.strip_prefix(POINTER).filter(|_| symbol.section.is_none());
        let exported_name = imported.unwrap_or(&entry.name).to_owned();
        let origin = match symbol.section.map(|section| &self.coff.sections[section]) {
            Some(it) => {
                Origin::Own { size: it.size() as u64, is_code: it.is_code(), is_writable: it.is_writable() }
            }
            None => (linking.module_of)(&exported_name).map_or(Origin::Unknown, Origin::Module),
        };
        let is_pointer = imported.is_some() || matches!(origin, Origin::Module(_));
        let source = [if is_pointer { POINTER } else { "" }, &exported_name].concat();

        let slot = self.label(self.slots);
        self.coff.sections[self.slots].contents.extend([0; 8]);
        let thunk = self.label(self.code);
        self.add_jump(&[0xff, 0x25], slot);
        let mut external = Entry { name: source.clone(), is_external: true, ..entry };
        if let Origin::Own { is_code: true, .. } = origin {
            // The function's address is that of a stub, with the room that the runtime's patch needs.
            let code = &mut self.coff.sections[self.code].contents;
            code.resize(code.len().next_multiple_of(16) + 16, 0x90);
            (external.place, external.offset) = (Place::In(self.code), code.len() as u32);
            self.add_jump(&[0x66, 0x90, 0xe9], index);
        }
        self.parts.push([slot, thunk, self.coff.add_symbol(external)]);
        let (name, is_weak) = (symbol.name.clone(), symbol.linkage == Linkage::Weak);
        self.links.push(Link { name, exported_name, origin, is_weak, source, is_pointer });
        self.links.len() - 1
    }

    /// `atexit` is not told which variable a function destroys, though that decides which plugin owns it.
    fn destroyers(&self, symbols: &[Symbol]) -> Vec<Word> {
        let is_destroyer = |symbol: &Symbol| DESTROYERS.iter().any(|start| symbol.name.starts_with(start));
        let is_variable =
            |link: &usize| matches!(self.links[*link].origin, Origin::Own { is_writable: true, .. });
        let rows =
            symbols.iter().enumerate().filter(|(_, it)| is_destroyer(it)).filter_map(|(index, function)| {
                let relocations = &self.coff.sections[function.section?].relocations;
                let link = relocations.iter().filter_map(|it| self.link_of[it.symbol]).find(is_variable)?;
                Some([Word::Offset(index, 0), Word::Number(link as u32)])
            });
        rows.flatten().collect()
    }

    fn redirect(
        &mut self,
        section: usize,
        sites: &mut Vec<Word>,
        debug_addresses: &mut Vec<Word>,
    ) -> Result<()> {
        let mut start = None;
        for index in 0..self.coff.sections[section].relocations.len() {
            let holder = &self.coff.sections[section];
            let relocation @ Relocation { offset, symbol, kind } = holder.relocations[index];
            let (is_debug, is_call, addend) =
                (holder.is_debug(), is_call(holder, &relocation), holder.addend(&relocation));
            let is_code = holder.is_code();
            let mut here = |coff: &mut Coff, addend: i32| {
                let start = *start.get_or_insert_with(|| coff.add_start_of(section));
                Word::Offset(start, offset.wrapping_add_signed(addend))
            };
            if is_debug && kind == IMAGE_REL_AMD64_ADDR64 {
                debug_addresses.push(here(self.coff, 0));
            }
            let Some(link) = self.link_of[symbol] else { continue };
            let (entry, [slot, thunk, _]) = (&self.coff.symbols[symbol], self.parts[link]);
            let is_defined = entry.place != Place::Undefined;
            if kind == IMAGE_REL_AMD64_SECREL && !is_debug && (!is_defined || self.links[link].is_weak) {
                let name = self.links[link].name.split('.').next().unwrap_or_default();
                let name = names::demangle(name).unwrap_or_else(|| name.to_owned());
                bail!(
                    "`{name}` is thread-local, which this compiler cannot share between DLLs; reach it through a function that is not inline"
                );
            }
            let target = if !is_defined && entry.name.starts_with(POINTER) {
                slot
            } else if is_address(&relocation) && !is_debug {
                if !is_call {
                    let is_wide = kind == IMAGE_REL_AMD64_ADDR64;
                    // A distance counts from the end of its instruction.
                    let addend =
                        addend - if is_wide { 0 } else { 4 + i32::from(kind - IMAGE_REL_AMD64_REL32) };
                    let fields = [link as u32, addend.cast_unsigned(), is_wide.into()].map(Word::Number);
                    sites.extend([here(self.coff, 0)].into_iter().chain(fields));
                }
                thunk
            } else if kind == IMAGE_REL_AMD64_ADDR32NB && is_code {
                // MSVC indexes an array from the start of the module: a distance, plus the site's own offset.
                let (position, addend) = (here(self.coff, 0), here(self.coff, addend));
                sites.extend([position, Word::Number(link as u32), addend, Word::Number(0)]);
                thunk
            } else if is_defined {
                symbol
            } else {
                thunk
            };
            self.coff.sections[section].relocations[index].symbol = target;
        }
        Ok(())
    }

    fn add_table(&mut self, lists: &[Vec<Word>]) {
        let table = self.coff.add_section(TABLE, READ_ONLY);
        let table = &mut self.coff.sections[table];
        for word in lists.iter().map(|list| Word::Number(list.len() as u32)).chain(lists.concat()) {
            match word {
                Word::Number(number) => table.contents.extend(number.to_le_bytes()),
                Word::Offset(symbol, addend) => {
                    table.push_relocated(symbol, addend, IMAGE_REL_AMD64_ADDR32NB)
                }
            }
        }
    }

    /// Leaves the links' sources as the only external symbols, and exports those that are defined here.
    fn tidy(&mut self, symbols: &[Symbol]) {
        for (entry, symbol) in self.coff.symbols.iter_mut().zip(symbols) {
            // A backtrace may take the name of a weak function's default for the function's.
            if let Some((name, _)) = entry.name.strip_prefix(".weak.").and_then(|it| it.split_once('.')) {
                entry.name = name.to_owned();
            }
            if entry.place == Place::Undefined && symbol.linkage != Linkage::Private {
                entry.place = Place::Absolute;
            }
            entry.is_external &= entry.place == Place::Undefined;
        }
        let own = self.links.iter().filter(|link| matches!(link.origin, Origin::Own { .. }));
        let exports = own.map(|link| format!(" -export:\"{}\"", link.exported_name));
        let text = directives::libraries(self.coff) + &String::from_iter(exports);
        directives::replace(self.coff, &text);
    }

    fn add_jump(&mut self, opcode: &[u8], target: usize) {
        let code = &mut self.coff.sections[self.code];
        code.contents.extend(opcode);
        code.push_relocated(target, 0, IMAGE_REL_AMD64_REL32);
    }

    /// At the end of the section so far.
    fn label(&mut self, section: usize) -> usize {
        let (place, offset) = (Place::In(section), self.coff.sections[section].contents.len() as u32);
        self.coff.add_symbol(Entry { name: "livecpp_link".to_owned(), place, offset, ..Entry::default() })
    }
}
