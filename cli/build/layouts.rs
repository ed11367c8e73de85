//! The layout of each class in a set of headers, as the compiler's debug information gives it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use gimli::{DebuggingInformationEntry, Dwarf, EndianSlice, LittleEndian, UnitRef, constants as dw};
use goblin::elf::Elf;

use super::cache::Cache;
use super::embedded::Embedded;
use super::step::Step;
use super::{Cancel, Workspace, include_line};
use crate::toolchain::Toolchain;

/// For each class, its size, the place and type of each field, and the slot of each virtual function.
pub struct Layouts(BTreeMap<String, BTreeSet<String>>);

type Reader<'a> = EndianSlice<'a, LittleEndian>;
type Entry<'a> = DebuggingInformationEntry<Reader<'a>>;

impl Layouts {
    /// `None` if the headers do not compile.
    pub fn of(toolchain: &Toolchain, headers: &[PathBuf]) -> Result<Option<Layouts>> {
        let workspace = Workspace::create()?;
        let mut command = toolchain.compile_command();
        command.extend(Embedded::unpack(&Cache::open()?, &workspace)?.include_flags());
        let every_class =
            if toolchain.is_clang() { "-fstandalone-debug" } else { "-femit-class-debug-always" };
        let debug = ["-g2", "-gdwarf-4", "-fno-eliminate-unused-debug-types", every_class];
        // Linking fills in the offsets of the names.
        let files = ["-w", "-Wfatal-errors", "-shared", "layouts.cpp", "-o", "layouts.so"];
        command.extend(debug.into_iter().chain(files).map(String::from));
        let headers = toolchain.forced_includes().iter().chain(headers);
        let source: String = headers.map(|header| include_line(header)).collect::<Result<_>>()?;

        let write = |folder: &Path| fs_err::write(folder.join("layouts.cpp"), source);
        let mut step = Step::start("layouts", workspace.path(), &command, write)?;
        let compiled = step.finish(&[], &Cancel::default(), || ())?;
        compiled.then(|| Self::read(&fs_err::read(step.file("layouts.so"))?)).transpose()
    }

    /// A class that both have, and lay out differently.
    pub fn first_difference(&self, other: &Layouts) -> Option<&str> {
        let differs =
            |(name, layout): &(&String, &_)| other.0.get(*name).is_some_and(|theirs| theirs != *layout);
        self.0.iter().find(differs).map(|(name, _)| name.trim_start_matches("::"))
    }

    fn read(library: &[u8]) -> Result<Layouts> {
        let elf = Elf::parse(library)?;
        let section = |id: gimli::SectionId| {
            let found =
                elf.section_headers.iter().find(|it| elf.shdr_strtab.get_at(it.sh_name) == Some(id.name()));
            let bytes = found.and_then(|section| library.get(section.file_range()?));
            gimli::Result::Ok(EndianSlice::new(bytes.unwrap_or_default(), LittleEndian))
        };
        let dwarf = Dwarf::load(section)?;
        let mut layouts = Layouts(BTreeMap::new());
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            let unit = dwarf.unit(header)?;
            layouts.visit(unit.unit_ref(&dwarf), unit.entries_tree(None)?.root()?, "")?;
        }
        Ok(layouts)
    }

    fn visit<'a>(
        &mut self,
        unit: UnitRef<Reader<'a>>,
        node: gimli::EntriesTreeNode<Reader<'a>>,
        scope: &str,
    ) -> Result<()> {
        let mut children = node.children();
        while let Some(child) = children.next()? {
            let entry = child.entry();
            let name = name_of(unit, entry);
            let number = |attribute| entry.attr(attribute).and_then(gimli::Attribute::udata_value);
            match entry.tag() {
                // The standard library keeps its layouts across standards, but not its private names.
                _ if scope.is_empty() && (name == "std" || name.starts_with("__")) => {}
                dw::DW_TAG_namespace => self.visit(unit, child, &format!("{scope}::{name}"))?,
                dw::DW_TAG_structure_type
                | dw::DW_TAG_class_type
                | dw::DW_TAG_union_type
                | dw::DW_TAG_enumeration_type
                    if !name.is_empty() || self.0.contains_key(scope) =>
                {
                    let class = format!("{scope}::{name}");
                    if let Some(size) = number(dw::DW_AT_byte_size) {
                        self.0.entry(class.clone()).or_default().insert(format!("size {size}"));
                        self.visit(unit, child, &class)?;
                    }
                }
                _ => self
                    .0
                    .get_mut(scope)
                    .into_iter()
                    .for_each(|class| class.extend(member(unit, entry, &name))),
            }
        }
        Ok(())
    }
}

/// `None` for a member that takes no place in an object or its virtual table.
fn member<'a>(unit: UnitRef<Reader<'a>>, entry: &Entry<'a>, name: &str) -> Option<String> {
    if let Some(slot) = entry.attr(dw::DW_AT_vtable_elem_location) {
        return Some(format!("{name} in slot {:?}", slot.exprloc_value()?.0.slice()));
    }
    let places =
        [dw::DW_AT_data_member_location, dw::DW_AT_data_bit_offset, dw::DW_AT_bit_offset, dw::DW_AT_bit_size];
    let place = places.map(|attribute| entry.attr(attribute).and_then(gimli::Attribute::udata_value));
    let gimli::AttributeValue::UnitRef(offset) = entry.attr_value(dw::DW_AT_type)? else { return None };
    let type_name = name_of(unit, &unit.entry(offset).ok()?);
    place.iter().any(Option::is_some).then(|| format!("{type_name} {name} at {place:?}"))
}

fn name_of<'a>(unit: UnitRef<Reader<'a>>, entry: &Entry<'a>) -> String {
    let name = entry.attr_value(dw::DW_AT_name).and_then(|name| unit.attr_string(name).ok());
    name.map(|name| name.to_string_lossy().into_owned()).unwrap_or_default()
}
