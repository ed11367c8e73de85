//! The layout of each class in a set of headers, as the compiler's debug information gives it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use gimli::{DebuggingInformationEntry, Dwarf, EndianSlice, LittleEndian, UnitRef, constants as dw};

use super::embedded::Embedded;
use super::step::Step;
use super::{Cancel, Workspace, include_line};
use crate::binary::DebugSections;
use crate::toolchain::Toolchain;

/// For each class, its size, the place and type of each field, and the slot of each virtual function.
#[derive(Default)]
pub struct Layouts(BTreeMap<String, BTreeSet<String>>);

pub type Reader<'a> = EndianSlice<'a, LittleEndian>;
pub type Entry<'a> = DebuggingInformationEntry<Reader<'a>>;

impl Layouts {
    /// `None` if the headers do not compile.
    pub fn of(toolchain: &Toolchain, headers: &[PathBuf]) -> Result<Option<Layouts>> {
        let workspace = Workspace::create()?;
        let mut command = toolchain.compile_command();
        command.extend(Embedded::in_cache()?.include_flags());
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
        Self::of_dwarf(&DebugSections::of(library)?.dwarf(library))
    }

    pub fn of_dwarf(dwarf: &Dwarf<Reader>) -> Result<Layouts> {
        let mut layouts = Layouts::default();
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            let unit = dwarf.unit(header)?;
            layouts.visit(unit.unit_ref(dwarf), unit.entries_tree(None)?.root()?, "")?;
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
                // C names a struct in this way.
                dw::DW_TAG_typedef => {
                    if let Some(class) = type_entry(unit, entry).filter(is_unnamed_class) {
                        self.0.entry(format!("{scope}::{name}")).or_default().insert(layout_of(unit, &class));
                    }
                }
                // A new enumerator changes no object, and a new value does.
                dw::DW_TAG_enumerator if !scope.ends_with("::") => {
                    let value = format!(
                        "{:?}",
                        entry
                            .attr_value(dw::DW_AT_const_value)
                            .map(|it| (it.udata_value(), it.sdata_value()))
                    );
                    self.0.entry(format!("{scope}::{name}")).or_default().insert(value);
                }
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
    let is_in_object = entry.tag() == dw::DW_TAG_inheritance
        || entry.tag() == dw::DW_TAG_member && !entry.has_attr(dw::DW_AT_declaration);
    is_in_object.then(|| format!("{} {name} at {place:?}", type_of(unit, entry)))
}

/// A class's size and members, as text to compare.
pub fn layout_of<'a>(unit: UnitRef<Reader<'a>>, class: &Entry<'a>) -> String {
    let size = class.attr(dw::DW_AT_byte_size).and_then(gimli::Attribute::udata_value);
    format!("{size:?} {:?}", of_children(unit, class, |it| member(unit, it, &name_of(unit, it))))
}

/// The type of a variable, member or result, as text to compare. Aliases and qualifiers do not show.
pub fn type_of<'a>(unit: UnitRef<Reader<'a>>, entry: &Entry<'a>) -> String {
    let Some(type_) = type_entry(unit, entry) else { return "void".to_owned() };
    let bound = |range: &Entry| {
        [dw::DW_AT_count, dw::DW_AT_upper_bound].into_iter().find_map(|it| range.attr(it)?.udata_value())
    };
    match type_.tag() {
        // Its layout is under the alias, which also ends the circle of a struct that points to its own kind.
        dw::DW_TAG_typedef if type_entry(unit, &type_).is_some_and(|it| is_unnamed_class(&it)) => {
            name_of(unit, &type_)
        }
        dw::DW_TAG_typedef | dw::DW_TAG_const_type | dw::DW_TAG_volatile_type => type_of(unit, &type_),
        dw::DW_TAG_pointer_type | dw::DW_TAG_reference_type | dw::DW_TAG_rvalue_reference_type => {
            type_of(unit, &type_) + "*"
        }
        dw::DW_TAG_array_type => format!("{}{:?}", type_of(unit, &type_), of_children(unit, &type_, bound)),
        _ if is_unnamed_class(&type_) => layout_of(unit, &type_),
        _ => name_of(unit, &type_),
    }
}

fn type_entry<'a>(unit: UnitRef<Reader<'a>>, entry: &Entry<'a>) -> Option<Entry<'a>> {
    let gimli::AttributeValue::UnitRef(offset) = entry.attr_value(dw::DW_AT_type)? else { return None };
    unit.entry(offset).ok()
}

fn is_unnamed_class(entry: &Entry) -> bool {
    let classes = [dw::DW_TAG_structure_type, dw::DW_TAG_class_type, dw::DW_TAG_union_type];
    classes.contains(&entry.tag()) && !entry.has_attr(dw::DW_AT_name)
}

pub fn of_children<'a, T>(
    unit: UnitRef<Reader<'a>>,
    parent: &Entry<'a>,
    read: impl Fn(&Entry<'a>) -> Option<T>,
) -> Vec<T> {
    let (mut found, Ok(mut tree)) = (Vec::new(), unit.entries_tree(Some(parent.offset()))) else {
        return Vec::new();
    };
    let Ok(mut children) = tree.root().map(gimli::EntriesTreeNode::children) else { return found };
    while let Ok(Some(child)) = children.next() {
        found.extend(read(child.entry()));
    }
    found
}

pub fn name_of<'a>(unit: UnitRef<Reader<'a>>, entry: &Entry<'a>) -> String {
    let name = entry.attr_value(dw::DW_AT_name).and_then(|name| unit.attr_string(name).ok());
    name.map(|name| name.to_string_lossy().into_owned()).unwrap_or_default()
}
