//! A COFF object as the session sees it: each reference names what it means, as in ELF.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use goblin::pe::relocation::*;

pub use super::file::is_object;
use super::file::{Coff, Entry, Place, Relocation, Section};
use super::{libraries, links, microsoft, plugin};
use crate::binary::abi::{self, Role};
use crate::binary::code::Processor;
use crate::binary::object::{Format, Linkage, Linking, Object, Share, Symbol, SymbolKind};
use crate::binary::sites::Site;
use crate::binary::{Plugin, ends_in_branch};

/// Before the name of a word that holds a symbol's address, for what is declared `dllimport`.
pub const POINTER: &str = "__imp_";
/// Before the name of a thread-local, where g++ emulates them.
const THREAD_LOCAL: &str = "__emutls_v.";
/// What compilers make up for themselves, though it is external.
const OWN_PREFIXES: &[&str] = &[".refptr.", ".weak.", "__emutls_t.", "__real@", "__xmm@", "__ymm@"];
/// Each module has its own.
const OF_THE_MODULE: &[&str] = &[
    "__ImageBase",
    "_tls_index",
    "_tls_array",
    "__dso_handle",
    "_fltused",
    "__security_cookie",
    "__security_check_cookie",
    "__GSHandlerCheck",
    "__GSHandlerCheck_EH",
    "__GSHandlerCheck_EH4",
    "__GSHandlerCheck_SEH",
    "_Init_thread_epoch",
    "__tlregdtor",
    "__tls_guard",
    "__dyn_tls_on_demand_init",
];

pub struct File(Coff);

impl File {
    pub fn parse(bytes: &[u8]) -> Result<Object> {
        let mut coff = Coff::read(bytes)?;
        name_targets(&mut coff);
        microsoft::adapt(&mut coff)?;
        // There is no __cxa_atexit here to stand in for.
        for entry in coff.symbols.iter_mut().filter(|it| it.name == "atexit" && it.place == Place::Undefined)
        {
            entry.name = "livecpp_plain_atexit".to_owned();
        }
        let mut symbols: Vec<_> = coff.symbols.iter().map(|entry| symbol(&coff, entry)).collect();
        let mut sites = Vec::new();
        let tables = symbols.iter().filter(|it| abi::role(&it.name) == Role::VirtualTable);
        let tables: HashSet<_> = tables.filter_map(|it| it.section).collect();
        for (index, section) in coff.sections.iter().enumerate() {
            if section.is_debug() || section.name.starts_with(".pdata") || section.name.starts_with(".xdata")
            {
                continue;
            }
            let is_vtable = tables.contains(&index);
            for relocation in &section.relocations {
                let (Relocation { offset, symbol, .. }, is_call) =
                    (*relocation, is_call(section, relocation));
                let addend = if is_address(relocation) { section.addend(relocation) } else { 0 };
                let aim = symbols[symbol].offset as i64 + i64::from(addend);
                sites.push(Site { section: index, offset: offset as usize, symbol, aim, is_call });
                symbols[symbol].address_taken |= !is_vtable && !is_call;
            }
        }
        let initialisers =
            (0..coff.sections.len()).filter(|&it| lists_initialisers(&coff.sections[it])).collect();
        Ok(Object::new(symbols, coff.sections.len(), sites, initialisers, File(coff)))
    }

    /// The site keeps its addend unless it is given one.
    fn retarget(&mut self, site: &Site, symbol: usize, addend: Option<i32>) {
        let section = &mut self.0.sections[site.section];
        for relocation in section.relocations.iter_mut().filter(|it| it.offset as usize == site.offset) {
            relocation.symbol = symbol;
            addend.inspect(|it| section.contents[site.offset..][..4].copy_from_slice(&it.to_le_bytes()));
        }
    }
}

impl Format for File {
    fn processor(&self) -> Processor {
        Processor::X86_64
    }

    fn is_writable(&self, section: usize) -> bool {
        self.0.sections[section].is_writable()
    }

    fn lists_finalisers(&self, section: usize) -> bool {
        self.0.sections[section].name.starts_with(".dtors")
    }

    fn contents(&self, section: usize) -> Option<&[u8]> {
        Some(&self.0.sections[section].contents[..]).filter(|contents| !contents.is_empty())
    }

    fn rename(&mut self, symbol: usize, name: &str) {
        let old = &mut self.0.symbols[symbol].name;
        // A name with a version is the session's own, and needs no mark of what it is.
        let is_kept = |prefix: &&str| old.starts_with(prefix) && (*prefix == POINTER || !name.contains('.'));
        *old = [[POINTER, THREAD_LOCAL].into_iter().find(is_kept).unwrap_or_default(), name].concat();
    }

    fn make_private(&mut self, symbol: usize) {
        self.0.symbols[symbol].is_external = false;
    }

    fn replace_contents(&mut self, _: usize, section: usize, contents: &[u8]) {
        self.0.sections[section].contents = contents.to_vec();
    }

    fn overwrite(&mut self, section: usize, offset: usize, code: &[u8]) -> Result<()> {
        let (section, part) = (&mut self.0.sections[section], offset..offset + code.len());
        section.relocations.retain(|it| !part.contains(&(it.offset as usize)));
        section.contents[part].copy_from_slice(code);
        Ok(())
    }

    fn divert(&mut self, site: &Site, function: usize) -> Result<()> {
        self.retarget(site, function, Some(0));
        Ok(())
    }

    /// The runtime fills in every use of a symbol that is not private, so no code has to change.
    fn share(&mut self, symbols: &[Symbol], shares: &[Share]) -> Result<()> {
        for Share { symbol, name, sites, .. } in shares {
            let old = self.0.symbols[*symbol].clone();
            let mark =
                if old.name.starts_with(THREAD_LOCAL) && !name.contains('.') { THREAD_LOCAL } else { "" };
            let new = self.0.add_symbol(Entry { name: [mark, name].concat(), is_external: true, ..old });
            for site in sites {
                let addend = site.aim - symbols[*symbol].offset as i64;
                self.retarget(site, new, (site.symbol != *symbol).then_some(addend as i32));
            }
        }
        Ok(())
    }

    fn link(mut self: Box<Self>, symbols: &[Symbol], _: &[Site], linking: &Linking) -> Result<Plugin> {
        let links = links::add(&mut self.0, symbols, linking)?;
        let dll = (linking.run)(&self.0.write()?, &libraries::for_links(&links, linking.flavor)?)?;
        plugin::parse(dll, links, linking.flavor)
    }
}

/// What the session calls an export.
pub fn session_name(name: &str) -> &str {
    name.strip_prefix(THREAD_LOCAL).unwrap_or(name)
}

pub fn is_call(section: &Section, relocation: &Relocation) -> bool {
    let before = section.contents.get(..relocation.offset as usize).unwrap_or_default();
    let is_branch = ends_in_branch(before);
    section.is_code() && relocation.kind == IMAGE_REL_AMD64_REL32 && is_branch
}

pub fn is_address(relocation: &Relocation) -> bool {
    relocation.kind == IMAGE_REL_AMD64_ADDR64
        || (IMAGE_REL_AMD64_REL32..=IMAGE_REL_AMD64_REL32_5).contains(&relocation.kind)
}

pub fn lists_initialisers(section: &Section) -> bool {
    section.name.starts_with(".ctors") || section.name.starts_with(".CRT$XC")
}

fn symbol(coff: &Coff, entry: &Entry) -> Symbol {
    let section = if let Place::In(section) = entry.place { Some(section) } else { None };
    let holder = section.map(|section| &coff.sections[section]);
    let is_own =
        OWN_PREFIXES.iter().any(|it| entry.name.starts_with(it)) || OF_THE_MODULE.contains(&&*entry.name);
    let name = entry.name.strip_prefix(POINTER).filter(|_| section.is_none()).unwrap_or(&entry.name);
    Symbol {
        name: if entry.is_section { "" } else { session_name(name) }.to_owned(),
        linkage: match () {
            () if !entry.is_external || is_own || entry.place == Place::Absolute => Linkage::Private,
            () if holder.map_or(entry.is_weak, |it| it.is_repeatable || entry.is_weak && !it.is_code()) => {
                Linkage::Weak
            }
            () => Linkage::Strong,
        },
        kind: if holder.is_some_and(Section::is_code) { SymbolKind::Code } else { SymbolKind::Data },
        section,
        address_taken: false,
        is_thread_local: entry.name.starts_with(THREAD_LOCAL)
            || holder.is_some_and(|it| it.name.starts_with(".tls")),
        size: None,
        is_hidden_copy: false,
        is_hidden_original: false,
        offset: entry.offset as usize,
    }
}

/// GNU as refers to a definition in the same file by its section. That would keep the plugin from using
/// an earlier plugin's instead.
fn name_targets(coff: &mut Coff) {
    let mut owners = HashMap::new();
    let named =
        coff.symbols.iter().enumerate().filter(|(_, it)| !it.is_section && !it.name.starts_with(".weak."));
    for (index, entry) in named {
        let Place::In(section) = entry.place else { continue };
        let owner = owners.entry(section).or_insert(Some(index));
        *owner = owner.filter(|&known| coff.symbols[known].offset == entry.offset);
        // Its aliases may come to mean different things.
        *owner = owner.map(|known| if entry.is_external { known } else { index });
    }
    let is_code: Vec<_> = coff.sections.iter().map(Section::is_code).collect();
    for section in coff.sections.iter_mut().filter(|section| !section.is_debug()) {
        for index in 0..section.relocations.len() {
            let relocation = section.relocations[index];
            let Entry { is_section: true, place: Place::In(target), .. } = coff.symbols[relocation.symbol]
            else {
                continue;
            };
            let Some(&Some(owner)) = owners.get(&target).filter(|_| is_address(&relocation)) else {
                continue;
            };
            let addend = section.addend(&relocation).wrapping_sub_unsigned(coff.symbols[owner].offset);
            // A jump table points into the middle of its function, and means that very body.
            if addend == 0 || !is_code[target] {
                section.contents[relocation.offset as usize..][..4].copy_from_slice(&addend.to_le_bytes());
                section.relocations[index].symbol = owner;
            }
        }
    }
}
