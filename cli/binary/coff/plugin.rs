//! A linked DLL: reads where its links came to lie, and settles those that the linker could not.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use goblin::pe::header::Header;
use goblin::pe::section_table::SectionTable;
use scroll::{LE, Pread};

use super::libraries::NOWHERE;
use super::links::{Link, Origin, TABLE};
use crate::binary::image::pe;
use crate::binary::import_library::Flavor;
use crate::binary::object::Data;
use crate::binary::plugin::{Export, Format, Import, Pin, Plugin, Use};

/// The table starts with the length of each list.
const LIST_COUNT: usize = 5;
/// A slot, a thunk, a source and whether that is a pointer.
const LINK_WORDS: usize = 4;

struct File {
    bytes: Vec<u8>,
    /// The links that the host may have an address for.
    open: Vec<Open>,
}

struct Open {
    link: Link,
    /// Where in the file its slot and its source are.
    slot: usize,
    source: usize,
    is_pinned: bool,
    /// It came from a static library, which a header may name with `#pragma comment`.
    is_from_archive: bool,
}

pub fn parse(mut bytes: Vec<u8>, links: Vec<Link>, flavor: Flavor) -> Result<Plugin> {
    let header = Header::parse(&bytes).context("the linker's output is not a DLL")?;
    let sections = pe::sections(&header, &bytes)?;
    let named = |name: &str| sections.iter().find(|section| section.name().is_ok_and(|it| it == name));
    let holds = |section: &SectionTable, offset: u32| {
        offset.wrapping_sub(section.virtual_address) < section.virtual_size
    };
    let table = named(TABLE).context("the linker dropped the plugin's table")?.pointer_to_raw_data as usize;

    let (mut exports, mut imports, mut open) = (HashMap::new(), Vec::new(), Vec::new());
    let word = |bytes: &[u8], index: usize| bytes.pread_with::<u32>(table + 4 * index, LE);
    let first_initialiser = LIST_COUNT + links.len() * LINK_WORDS;
    for (index, link) in links.into_iter().enumerate() {
        let row = LIST_COUNT + index * LINK_WORDS;
        let (slot, source) = (word(&bytes, row)?, word(&bytes, row + 2)?);
        let is_missing = named(NOWHERE).is_some_and(|section| holds(section, source));
        if let Origin::Own { size, is_code, .. } = link.origin {
            let export = Export { offset: source.into(), size, is_weak_data: link.is_weak && !is_code };
            exports.insert(link.name.clone(), export);
        } else {
            let (name, optional) = (link.name.clone(), link.is_weak || !is_missing);
            imports.push(Import { name, optional, thread_local: false, slots: vec![(slot.into(), 0)] });
        }
        let source = table + 4 * (row + 2);
        if is_missing {
            bytes[source..source + 4].fill(0);
        }
        let is_from_archive = flavor == Flavor::Msvc
            && !is_missing
            && !link.is_pointer
            && matches!(link.origin, Origin::Unknown);
        if is_missing || is_from_archive || matches!(link.origin, Origin::Own { .. }) {
            let section = sections.iter().find(|it| holds(it, slot)).context("a slot lies in no section")?;
            let slot = (slot - section.virtual_address + section.pointer_to_raw_data) as usize;
            open.push(Open { link, slot, source, is_pinned: false, is_from_archive });
        }
    }
    let initialisers =
        (0..word(&bytes, 1)? as usize).map(|index| Ok(word(&bytes, first_initialiser + index)?.into()));
    let initialisers = initialisers.collect::<Result<_>>()?;
    Ok(Plugin { exports, imports, initialisers, data: Data::default(), file: Box::new(File { bytes, open }) })
}

impl Format for File {
    fn extension(&self) -> &'static str {
        "dll"
    }

    /// A missing import is an empty slot already.
    fn image(&self, _missing: &[String]) -> Vec<u8> {
        self.bytes.clone()
    }

    fn uses(&self, _: &Data) -> Result<Vec<Use>> {
        let uses = self.open.iter().enumerate().filter(|(_, it)| !it.is_pinned).map(
            |(index, Open { link, is_from_archive, .. })| {
                let (is_copy, size, is_writable) = match link.origin {
                    Origin::Own { size, is_writable, .. } => (true, size, is_writable),
                    _ => (false, 0, false),
                };
                let name = link.exported_name.clone();
                Use {
                    name,
                    is_copy,
                    is_writable,
                    is_hidden: *is_from_archive,
                    size,
                    has_general_tls_model: false,
                    index,
                }
            },
        );
        Ok(uses.collect())
    }

    fn pin(&mut self, pins: &[(&Use, Pin)]) -> Result<()> {
        for (symbol, pin) in pins {
            let Pin::Address { address, .. } = pin else {
                bail!("`{}` cannot be bound on Windows", symbol.name)
            };
            let Open { slot, source, .. } = self.open[symbol.index];
            self.open[symbol.index].is_pinned = true;
            self.bytes[slot..slot + 8].copy_from_slice(&address.to_le_bytes());
            self.bytes[source..source + 4].fill(0);
        }
        Ok(())
    }
}
