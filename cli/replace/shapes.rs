//! Adds to a file's pieces what only its debug information tells: the layouts of classes, and types.

use super::pieces::{Contents, Kind};
use crate::build::layouts::{Entry, Layouts, Reader, layout_of, name_of, of_children, type_of};
use anyhow::Result;
use gimli::{AttributeValue, Dwarf, EndianSlice, EntriesTreeNode, LittleEndian, UnitRef, constants as dw};
use std::collections::HashMap;

/// Stands for the lambdas outside every function, among the names in [`Contents::local_types`].
pub const NO_FUNCTION: &str = "";

/// Where the debug information must say that a piece lies.
pub fn address_of(piece: usize) -> u64 {
    (piece as u64) << 32
}

/// `sections` are relocated already.
pub fn describe(contents: &mut Contents, sections: &HashMap<&str, Vec<u8>>) -> Result<()> {
    let dwarf = Dwarf::load(|id| {
        gimli::Result::Ok(EndianSlice::new(sections.get(id.name()).map_or(&[][..], |it| it), LittleEndian))
    })?;
    contents.layouts = Layouts::of_dwarf(&dwarf)?;
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        visit(contents, unit.unit_ref(&dwarf), unit.entries_tree(None)?.root()?, "", NO_FUNCTION)?;
    }
    Ok(())
}

/// `function` is the outermost that holds the node.
fn visit<'a>(
    contents: &mut Contents,
    unit: UnitRef<Reader<'a>>,
    node: EntriesTreeNode<Reader<'a>>,
    namespace: &str,
    function: &str,
) -> Result<()> {
    let mut children = node.children();
    while let Some(child) = children.next()? {
        let entry = child.entry().clone();
        match entry.tag() {
            dw::DW_TAG_namespace if name_of(unit, &entry) == "std" => {}
            dw::DW_TAG_namespace if entry.has_attr(dw::DW_AT_name) => {
                visit(contents, unit, child, &format!("{namespace}{}::", name_of(unit, &entry)), function)?;
            }
            dw::DW_TAG_namespace | dw::DW_TAG_lexical_block => {
                visit(contents, unit, child, namespace, function)?
            }
            dw::DW_TAG_variable => {
                if function == NO_FUNCTION
                    && entry.has_attr(dw::DW_AT_name)
                    && !entry.has_attr(dw::DW_AT_const_value)
                {
                    contents.declared.insert(namespace.to_owned() + &name_of(unit, &entry));
                }
                describe_variable(contents, unit, &entry, function);
            }
            dw::DW_TAG_subprogram if !entry.has_attr(dw::DW_AT_declaration) || entry.has_children() => {
                describe_function(contents, unit, &entry);
                let own = || inherited(unit, &entry, dw::DW_AT_name).map(|it| name_of(unit, &it));
                let outermost =
                    if function == NO_FUNCTION { own().unwrap_or_default() } else { function.to_owned() };
                visit(contents, unit, child, namespace, &outermost)?;
            }
            dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_union_type => {
                if function != NO_FUNCTION || !entry.has_attr(dw::DW_AT_name) {
                    contents
                        .local_types
                        .entry(function.to_owned())
                        .or_default()
                        .push(layout_of(unit, &entry));
                }
                visit(contents, unit, child, namespace, function)?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn describe_variable<'a>(
    contents: &mut Contents,
    unit: UnitRef<Reader<'a>>,
    entry: &Entry<'a>,
    function: &str,
) -> Option<()> {
    let mut operations = entry.attr(dw::DW_AT_location)?.exprloc_value()?.operations(unit.encoding());
    let address = match operations.next().ok()?? {
        gimli::Operation::Address { address } => address,
        gimli::Operation::AddressIndex { index } => unit.address(index).ok()?,
        _ => return None,
    };
    let piece = contents.pieces.get_mut((address >> 32) as usize).filter(|it| it.is_variable())?;
    function.clone_into(&mut piece.owner);
    let shape = piece.shape.get_or_insert_default();
    *shape += &type_of(unit, &inherited(unit, entry, dw::DW_AT_type)?);
    // An optimiser may keep a variable that has one of two values as a flag.
    while let Ok(Some(operation)) = operations.next() {
        *shape += &format!(" {operation:?}");
    }
    Some(())
}

fn describe_function<'a>(
    contents: &mut Contents,
    unit: UnitRef<Reader<'a>>,
    entry: &Entry<'a>,
) -> Option<()> {
    let address = unit.die_ranges(entry).ok()?.next().ok()??.begin;
    let piece = contents.pieces.get_mut((address >> 32) as usize).filter(|it| it.kind == Kind::Code)?;
    let mut shape = type_of(unit, &inherited(unit, entry, dw::DW_AT_type).unwrap_or(entry.clone()));
    if !piece.names.first()?.text.starts_with("_Z") {
        let declared = referred(unit, entry, dw::DW_AT_abstract_origin).unwrap_or(entry.clone());
        let parameter = |it: &Entry<'a>| (it.tag() == dw::DW_TAG_formal_parameter).then(|| type_of(unit, it));
        shape += &format!("{:?}", of_children(unit, &declared, parameter));
    }
    piece.shape = Some(shape);
    let inlining = inherited(unit, entry, dw::DW_AT_inline).and_then(|it| it.attr_value(dw::DW_AT_inline));
    piece.is_inlined =
        matches!(inlining, Some(AttributeValue::Inline(dw::DW_INL_inlined | dw::DW_INL_declared_inlined)));
    Some(())
}

/// The entry itself, or the declaration from which it takes this attribute.
fn inherited<'a>(unit: UnitRef<Reader<'a>>, entry: &Entry<'a>, attribute: gimli::DwAt) -> Option<Entry<'a>> {
    let earlier = |entry: &Entry<'a>| {
        referred(unit, entry, dw::DW_AT_abstract_origin)
            .or_else(|| referred(unit, entry, dw::DW_AT_specification))
    };
    std::iter::successors(Some(entry.clone()), earlier).take(4).find(|it| it.has_attr(attribute))
}

fn referred<'a>(unit: UnitRef<Reader<'a>>, entry: &Entry<'a>, attribute: gimli::DwAt) -> Option<Entry<'a>> {
    let AttributeValue::UnitRef(offset) = entry.attr_value(attribute)? else { return None };
    unit.entry(offset).ok()
}
