//! Lists what each compilation unit keeps to itself, from DWARF. The insides of classes and functions are skipped.

use super::source_files::file_name;
use crate::binary::DebugSections;
use crate::project::normalised;
use gimli::{AttributeValue, EndianSlice, LittleEndian, UnitOffset, constants as dw};
use memmap2::Mmap;
use rayon::prelude::*;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub type Bytes<'a> = EndianSlice<'a, LittleEndian>;
pub type Unit<'a> = gimli::UnitRef<'a, Bytes<'a>>;
pub type Die<'a> = gimli::DebuggingInformationEntry<Bytes<'a>>;

pub struct DebugInfo {
    pub bytes: Mmap,
    pub sections: DebugSections,
}

pub struct UnitIndex {
    pub path: PathBuf,
    pub offset: gimli::DebugInfoOffset,
    pub entries: Vec<Entry>,
    /// The classes that it defines in namespaces other than the library's, by `class_key`.
    pub classes: Vec<(u64, UnitOffset)>,
}

pub struct Entry {
    /// The named namespaces around it.
    pub path: Vec<Arc<str>>,
    pub name: Arc<str>,
    pub kind: Kind,
    /// The name of the source or header that declares it.
    pub declared_in: String,
    /// None when it has no place of its own.
    pub address: Option<u64>,
    /// The optimiser changed how it is stored or called.
    pub is_reshaped: bool,
    pub offset: UnitOffset,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Variable,
    Function,
    Type,
}

impl DebugInfo {
    /// A unit that cannot be read is as one with no debug information.
    pub fn index(&self) -> Vec<UnitIndex> {
        let dwarf = self.dwarf();
        let mut units = dwarf.units();
        let headers: Vec<_> = std::iter::from_fn(|| units.next().ok()?).collect();
        let read = |header| index_unit(dwarf.unit(header).ok()?.unit_ref(&dwarf)).ok()?;
        headers.into_par_iter().filter_map(read).collect()
    }

    pub fn dwarf(&self) -> gimli::Dwarf<Bytes<'_>> {
        self.sections.dwarf(&self.bytes)
    }
}

fn index_unit(unit: Unit) -> gimli::Result<Option<UnitIndex>> {
    let (Some(name), Some(offset)) = (unit.name, unit.header.debug_info_offset()) else { return Ok(None) };
    let folder = unit.comp_dir.map(|it| it.to_string_lossy()).unwrap_or_default();
    let path = normalised(&Path::new(&*folder).join(&*name.to_string_lossy()));
    let (mut entries, mut classes) = (Vec::<Entry>::new(), Vec::new());
    // Definitions that stand apart from their declarations: the declaration's offset, and the place.
    let mut definitions = Vec::new();
    // None for an unnamed one.
    let mut namespaces: Vec<Option<Arc<str>>> = Vec::new();
    let mut raw = unit.entries_raw(None)?;
    while !raw.is_empty() {
        let (at, depth) = (raw.next_offset(), usize::try_from(raw.next_depth()).unwrap_or(0));
        let Some(abbreviation) = raw.read_abbreviation()? else { continue };
        raw.skip_attributes(abbreviation.attributes())?;
        if depth == 0 || depth > namespaces.len() + 1 {
            continue;
        }
        namespaces.truncate(depth - 1);
        let has = |name| abbreviation.attributes().iter().any(|it| it.name() == name);
        let is_library = namespaces
            .first()
            .and_then(Option::as_deref)
            .is_some_and(|it| it == "std" || it.starts_with("__"));
        if !is_library && is_class(abbreviation.tag()) && !has(dw::DW_AT_declaration) {
            let path = namespaces.iter().flatten().map(|name| &**name);
            classes.extend(name_of(unit, &unit.entry(at)?).map(|name| (class_key(path.chain([name])), at)));
        }
        let kind = match abbreviation.tag() {
            dw::DW_TAG_namespace => {
                namespaces.push(name_of(unit, &unit.entry(at)?).map(Arc::from));
                continue;
            }
            dw::DW_TAG_variable => Kind::Variable,
            dw::DW_TAG_subprogram => Kind::Function,
            tag if is_type(tag) && namespaces.contains(&None) => Kind::Type,
            _ => continue,
        };
        if has(dw::DW_AT_specification) || has(dw::DW_AT_abstract_origin) {
            if has(dw::DW_AT_location) || has(dw::DW_AT_low_pc) || has(dw::DW_AT_ranges) {
                let die = unit.entry(at)?;
                let earlier =
                    reference(&die, dw::DW_AT_specification).or(reference(&die, dw::DW_AT_abstract_origin));
                definitions.extend(earlier.map(|earlier| (earlier, at)));
            }
        } else if !is_library
            && !has(dw::DW_AT_artificial)
            && (!has(dw::DW_AT_external) || namespaces.contains(&None))
        {
            let die = unit.entry(at)?;
            let Some(name) = name_of(unit, &die) else { continue };
            let (path, (address, is_reshaped)) =
                (namespaces.iter().flatten().cloned().collect(), place(unit, &die)?);
            let declared_in = declaring_file(unit, &die).unwrap_or_default();
            entries.push(Entry {
                path,
                name: name.into(),
                kind,
                declared_in,
                address,
                is_reshaped,
                offset: at,
            });
        }
    }
    for (declaration, definition) in definitions {
        if let Ok(index) = entries.binary_search_by_key(&declaration, |entry| entry.offset) {
            let (entry, (address, is_reshaped)) =
                (&mut entries[index], place(unit, &unit.entry(definition)?)?);
            (entry.address, entry.is_reshaped) =
                (entry.address.or(address), entry.is_reshaped || is_reshaped);
        }
    }
    // With -g1, -gline-tables-only or -gsplit-dwarf, functions have no types.
    let has_types = entries.is_empty() || has_types(unit)?;
    Ok(has_types.then_some(UnitIndex { path, offset, entries, classes }))
}

fn has_types(unit: Unit) -> gimli::Result<bool> {
    let mut dies = unit.entries();
    while let Some(die) = dies.next_dfs()? {
        if die.has_attr(dw::DW_AT_type) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Its address, and whether the optimiser reshaped it.
fn place<'a>(unit: Unit<'a>, die: &Die<'a>) -> gimli::Result<(Option<u64>, bool)> {
    if let Some(location) = die.attr(dw::DW_AT_location).and_then(|it| it.exprloc_value()) {
        let mut operations = location.operations(unit.encoding());
        let address = match operations.next()? {
            Some(gimli::Operation::Address { address }) => Some(address),
            Some(gimli::Operation::AddressIndex { index }) => Some(unit.address(index)?),
            _ => None,
        };
        return Ok((address, address.is_some() && operations.next()?.is_some()));
    }
    let convention = die.attr_value(dw::DW_AT_calling_convention);
    let is_uncallable = convention == Some(AttributeValue::CallingConvention(dw::DW_CC_nocall));
    Ok((unit.die_ranges(die)?.next()?.map(|range| range.begin), is_uncallable))
}

/// Template arguments do not count.
pub fn class_key<'a>(path: impl Iterator<Item = &'a str>) -> u64 {
    let mut hasher = DefaultHasher::new();
    path.for_each(|name| name.split('<').next().hash(&mut hasher));
    hasher.finish()
}

pub fn is_class(tag: gimli::DwTag) -> bool {
    [dw::DW_TAG_class_type, dw::DW_TAG_structure_type].contains(&tag)
}

pub fn is_type(tag: gimli::DwTag) -> bool {
    is_class(tag) || [dw::DW_TAG_union_type, dw::DW_TAG_enumeration_type, dw::DW_TAG_typedef].contains(&tag)
}

pub fn name_of<'a>(unit: Unit<'a>, die: &Die<'a>) -> Option<&'a str> {
    unit.attr_string(die.attr_value(dw::DW_AT_name)?).ok()?.to_string().ok()
}

pub fn reference(die: &Die, attribute: gimli::DwAt) -> Option<UnitOffset> {
    if let AttributeValue::UnitRef(offset) = die.attr_value(attribute)? { Some(offset) } else { None }
}

pub fn declaring_file<'a>(unit: Unit<'a>, die: &Die<'a>) -> Option<String> {
    let AttributeValue::FileIndex(index) = die.attr_value(dw::DW_AT_decl_file)? else { return None };
    let file = unit.line_program.as_ref()?.header().file(index)?;
    Some(file_name(&*unit.attr_string(file.path_name()).ok()?.to_string_lossy()))
}
