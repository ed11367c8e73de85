//! The types in one unit of debug information, as text that two compiles can be compared by.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use gimli::constants as dw;
use gimli::{
    AttributeValue, DebuggingInformationEntry, DwAt, DwTag, EndianSlice, LittleEndian, UnitOffset, UnitRef,
};

pub type Reader<'a> = EndianSlice<'a, LittleEndian>;
pub type Entry<'a> = DebuggingInformationEntry<Reader<'a>>;

pub const CLASSES: [DwTag; 3] = [dw::DW_TAG_structure_type, dw::DW_TAG_class_type, dw::DW_TAG_union_type];
pub const POINTERS: [DwTag; 3] =
    [dw::DW_TAG_pointer_type, dw::DW_TAG_reference_type, dw::DW_TAG_rvalue_reference_type];

pub struct Types<'u, 'a> {
    pub unit: UnitRef<'u, Reader<'a>>,
    /// Every entry, in order.
    nodes: Vec<Node>,
    files: RefCell<HashMap<u64, Arc<Path>>>,
}

struct Node {
    offset: UnitOffset,
    tag: DwTag,
    parent: Option<UnitOffset>,
    lies_in_standard_library: bool,
}

/// Where the source has an entry. A column of 0 is unknown.
#[derive(Clone, PartialEq)]
pub struct Origin {
    pub file: Arc<Path>,
    pub line: u32,
    pub column: u32,
}

/// The name of each member that takes a place in an object or its virtual table, and its type and place.
pub type Members = Vec<(String, String)>;

impl<'u, 'a> Types<'u, 'a> {
    pub fn of(unit: UnitRef<'u, Reader<'a>>) -> Result<Self> {
        let mut types = Self { unit, nodes: Vec::new(), files: RefCell::default() };
        let (mut entries, mut path) = (unit.entries_raw(None)?, Vec::<(UnitOffset, bool)>::new());
        while !entries.is_empty() {
            let (offset, depth) = (entries.next_offset(), entries.next_depth());
            let Some(abbreviation) = entries.read_abbreviation()? else { continue };
            entries.skip_attributes(abbreviation.attributes())?;
            path.truncate(depth.max(0).cast_unsigned());
            let (tag, parent) = (abbreviation.tag(), path.last().copied());
            let is_standard = parent.is_some_and(|it| it.1)
                || depth == 1 && abbreviation.has_children() && types.is_standard_root(&unit.entry(offset)?);
            types.nodes.push(Node {
                offset,
                tag,
                parent: parent.filter(|_| depth > 1).map(|it| it.0),
                lies_in_standard_library: is_standard,
            });
            path.push((offset, is_standard));
        }
        Ok(types)
    }

    pub fn entries<'s>(&'s self, tags: &'s [DwTag]) -> impl Iterator<Item = Entry<'a>> + 's {
        let nodes = self.nodes.iter().filter(|it| tags.contains(&it.tag));
        nodes.filter_map(|it| self.unit.entry(it.offset).ok())
    }

    /// Leaves out the standard library's.
    pub fn own_entries<'s>(&'s self, tags: &'s [DwTag]) -> impl Iterator<Item = Entry<'a>> + 's {
        let nodes = self.nodes.iter().filter(|it| !it.lies_in_standard_library && tags.contains(&it.tag));
        nodes.filter_map(|it| self.unit.entry(it.offset).ok()).filter(|it| !self.is_standard(it))
    }

    pub fn is_standard(&self, entry: &Entry<'a>) -> bool {
        self.scopes(entry).last().is_some_and(|root| self.is_standard_root(&root))
    }

    fn is_standard_root(&self, entry: &Entry<'a>) -> bool {
        let is_scope = entry.tag() == dw::DW_TAG_namespace || CLASSES.contains(&entry.tag());
        is_scope && matches!(&*self.name(entry), name if name == "std" || name.starts_with("__"))
    }

    /// The function, class or namespace that declares it.
    pub fn scope(&self, entry: &Entry<'a>) -> Option<Entry<'a>> {
        let parent = |offset: &UnitOffset| {
            self.nodes[self.nodes.binary_search_by_key(offset, |it| it.offset).ok()?].parent
        };
        let parents = std::iter::successors(parent(&self.declarations(entry).last()?.offset()), parent);
        parents.filter_map(|it| self.unit.entry(it).ok()).find(|it| it.tag() != dw::DW_TAG_lexical_block)
    }

    /// The innermost first.
    pub fn scopes(&self, entry: &Entry<'a>) -> impl Iterator<Item = Entry<'a>> {
        std::iter::successors(self.scope(entry), |it| self.scope(it))
    }

    /// The innermost function that holds it.
    pub fn function_around(&self, entry: &Entry<'a>) -> Option<Entry<'a>> {
        self.scopes(entry).find(|it| it.tag() == dw::DW_TAG_subprogram)
    }

    /// The entry, and those that it takes its other attributes from.
    pub fn declarations(&self, entry: &Entry<'a>) -> impl Iterator<Item = Entry<'a>> {
        let earlier = |entry: &Entry<'a>| {
            self.referred(entry, dw::DW_AT_abstract_origin)
                .or_else(|| self.referred(entry, dw::DW_AT_specification))
        };
        std::iter::successors(Some(entry.clone()), earlier).take(4)
    }

    pub fn inherited(&self, entry: &Entry<'a>, attribute: DwAt) -> Option<AttributeValue<Reader<'a>>> {
        self.declarations(entry).find_map(|it| it.attr_value(attribute))
    }

    pub fn referred(&self, entry: &Entry<'a>, attribute: DwAt) -> Option<Entry<'a>> {
        let AttributeValue::UnitRef(offset) = entry.attr_value(attribute)? else { return None };
        self.unit.entry(offset).ok()
    }

    pub fn type_entry(&self, entry: &Entry<'a>) -> Option<Entry<'a>> {
        self.declarations(entry).find_map(|it| self.referred(&it, dw::DW_AT_type))
    }

    pub fn children(&self, parent: &Entry<'a>) -> Vec<Entry<'a>> {
        let first = self.nodes.partition_point(|it| it.offset <= parent.offset());
        let inside = self.nodes[first..].iter().take_while(|it| it.parent >= Some(parent.offset()));
        let children = inside.filter(|it| it.parent == Some(parent.offset()));
        children.filter_map(|it| self.unit.entry(it.offset).ok()).collect()
    }

    /// Empty if it has none.
    pub fn text(&self, entry: &Entry<'a>, attribute: DwAt) -> String {
        let text = self.inherited(entry, attribute).and_then(|it| self.unit.attr_string(it).ok());
        text.map(|it| it.to_string_lossy().into_owned()).unwrap_or_default()
    }

    pub fn name(&self, entry: &Entry<'a>) -> String {
        self.text(entry, dw::DW_AT_name)
    }

    /// With its classes and namespaces, up to a function.
    pub fn qualified_name(&self, entry: &Entry<'a>) -> String {
        let scopes = self.scopes(entry).take_while(|it| it.tag() != dw::DW_TAG_subprogram);
        let scopes = scopes.map(|it| self.name(&it)).filter(|it| !it.is_empty());
        scopes.fold(self.name(entry), |name, scope| format!("{scope}::{name}"))
    }

    pub fn origin(&self, entry: &Entry<'a>) -> Option<Origin> {
        let number = |attribute| match self.inherited(entry, attribute)? {
            AttributeValue::FileIndex(index) => Some(index),
            other => other.udata_value(),
        };
        let (index, line) = (number(dw::DW_AT_decl_file)?, number(dw::DW_AT_decl_line)? as u32);
        let known = self.files.borrow().get(&index).cloned();
        let file = known.or_else(|| Some(self.file(index)?.into()))?;
        self.files.borrow_mut().insert(index, file.clone());
        Some(Origin { file, line, column: number(dw::DW_AT_decl_column).unwrap_or(0) as u32 })
    }

    fn file(&self, index: u64) -> Option<PathBuf> {
        let header = self.unit.line_program.as_ref()?.header();
        let file = header.file(index)?;
        let parts = file.directory(header).into_iter().chain([file.path_name()]);
        let parts =
            self.unit.comp_dir.into_iter().chain(parts.filter_map(|it| self.unit.attr_string(it).ok()));
        Some(parts.map(|it| it.to_string_lossy().into_owned()).collect())
    }

    pub fn members(&self, class: &Entry<'a>) -> Members {
        let members = self.children(class).into_iter().filter_map(|entry| {
            let number = |attribute| entry.attr(attribute).and_then(gimli::Attribute::udata_value);
            let text = match entry.tag() {
                _ if entry.has_attr(dw::DW_AT_vtable_elem_location) => {
                    format!(
                        "in slot {:?}",
                        entry.attr(dw::DW_AT_vtable_elem_location)?.exprloc_value()?.0.slice()
                    )
                }
                dw::DW_TAG_enumerator => {
                    let value = entry.attr_value(dw::DW_AT_const_value)?;
                    value.udata_value().map(i128::from).or(value.sdata_value().map(i128::from))?.to_string()
                }
                dw::DW_TAG_inheritance | dw::DW_TAG_member if !entry.has_attr(dw::DW_AT_declaration) => {
                    let places = [
                        dw::DW_AT_data_member_location,
                        dw::DW_AT_data_bit_offset,
                        dw::DW_AT_bit_offset,
                        dw::DW_AT_bit_size,
                    ];
                    format!("{} at {:?}", self.type_of(&entry), places.map(number))
                }
                _ => return None,
            };
            let named = self.type_entry(&entry).filter(|_| entry.tag() == dw::DW_TAG_inheritance);
            Some((self.name(named.as_ref().unwrap_or(&entry)), text))
        });
        members.collect()
    }

    /// A class's size and members.
    pub fn layout(&self, class: &Entry<'a>) -> String {
        format!("{:?} {:?}", size_of(class), self.members(class))
    }

    /// The type of a variable, member or result. Aliases and qualifiers do not show.
    pub fn type_of(&self, entry: &Entry<'a>) -> String {
        self.spell(entry, true)
    }

    /// Behind a pointer a class has only its name, which ends the circle of one that points to its own kind.
    fn spell(&self, entry: &Entry<'a>, is_held: bool) -> String {
        let Some(type_) = self.type_entry(entry) else { return "void".to_owned() };
        let bound = |range: &Entry| {
            [dw::DW_AT_count, dw::DW_AT_upper_bound].into_iter().find_map(|it| range.attr(it)?.udata_value())
        };
        match type_.tag() {
            // C names a struct or an enumeration in this way.
            dw::DW_TAG_typedef if self.type_entry(&type_).is_some_and(|it| self.is_unnamed(&it)) => {
                self.qualified_name(&type_)
            }
            dw::DW_TAG_typedef | dw::DW_TAG_const_type | dw::DW_TAG_volatile_type => {
                self.spell(&type_, is_held)
            }
            tag if POINTERS.contains(&tag) => self.spell(&type_, false) + "*",
            dw::DW_TAG_array_type => {
                format!(
                    "{}{:?}",
                    self.spell(&type_, is_held),
                    Vec::from_iter(self.children(&type_).iter().map(bound))
                )
            }
            dw::DW_TAG_subroutine_type => {
                let parameters = Vec::from_iter(self.children(&type_).iter().map(|it| self.spell(it, false)));
                format!("{}{parameters:?}", self.spell(&type_, false))
            }
            tag => match self.qualified_name(&type_) {
                name if !self.is_unnamed(&type_) && !mentions_unnamed(&name) => name,
                _ if is_held && CLASSES.contains(&tag) => self.layout(&type_),
                name => name.split('<').next().unwrap_or_default().to_owned(),
            },
        }
    }

    /// A class or an enumeration with no name of its own.
    pub fn is_unnamed(&self, entry: &Entry<'a>) -> bool {
        (CLASSES.contains(&entry.tag()) || entry.tag() == dw::DW_TAG_enumeration_type)
            && self.inherited(entry, dw::DW_AT_name).is_none()
    }
}

pub fn size_of(type_: &Entry) -> Option<u64> {
    type_.attr(dw::DW_AT_byte_size)?.udata_value()
}

/// GCC spells all such template arguments alike, and clang by their lines, so the name tells nothing.
pub fn mentions_unnamed(name: &str) -> bool {
    ["<lambda(", "(lambda at ", "<unnamed ", "(unnamed ", "(anonymous struct at "]
        .iter()
        .any(|it| name.contains(it))
}
