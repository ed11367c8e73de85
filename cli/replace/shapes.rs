//! Adds to a file's pieces what only its debug information tells: layouts, types, and where the source has things.

use super::identity::Clues;
use super::pieces::{Contents, Declaration, Kind};
use crate::binary::debug_types::{CLASSES, Entry, POINTERS, Types};
use anyhow::Result;
use gimli::{AttributeValue, Dwarf, EndianSlice, LittleEndian, Operation, constants as dw};
use std::collections::HashMap;

/// Where the debug information must say that a piece lies.
pub fn address_of(piece: usize) -> u64 {
    (piece as u64) << 32
}

/// `sections` are relocated already.
pub fn describe(contents: &mut Contents, sections: &HashMap<&str, Vec<u8>>) -> Result<()> {
    let dwarf = Dwarf::load(|id| {
        gimli::Result::Ok(EndianSlice::new(sections.get(id.name()).map_or(&[][..], |it| it), LittleEndian))
    })?;
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        let types = Types::of(unit.unit_ref(&dwarf))?;
        contents.layouts.add(&types);
        let mut described = Vec::new();
        for entry in types.entries(&[dw::DW_TAG_subprogram]).filter(|it| !it.has_attr(dw::DW_AT_declaration))
        {
            described.push((describe_function(contents, &types, &entry), entry));
        }
        for entry in types.own_entries(&[dw::DW_TAG_variable]) {
            let is_declared = entry.has_attr(dw::DW_AT_name) && !entry.has_attr(dw::DW_AT_const_value);
            if is_declared && types.scopes(&entry).all(|it| it.tag() == dw::DW_TAG_namespace) {
                contents.declared.insert(types.qualified_name(&entry));
            }
            described.extend(describe_variable(contents, &types, &entry).map(|piece| (Some(piece), entry)));
        }
        let mut clues = Clues::default();
        clues.gather(&types, &described, &contents.pieces);
        contents.clues = clues;
    }
    Ok(())
}

/// Returns its piece.
fn describe_variable<'a>(contents: &mut Contents, types: &Types<'_, 'a>, entry: &Entry<'a>) -> Option<usize> {
    let mut operations = entry.attr(dw::DW_AT_location)?.exprloc_value()?.operations(types.unit.encoding());
    let address = match operations.next().ok()?? {
        Operation::Address { address } => address,
        Operation::AddressIndex { index } => types.unit.address(index).ok()?,
        Operation::UnsignedConstant { value } if operations.next() == Ok(Some(Operation::TLS)) => value,
        _ => return None,
    };
    let index = (address >> 32) as usize;
    let piece = contents.pieces.get_mut(index).filter(|it| it.kind != Kind::Code && !it.names.is_empty())?;
    let (element, is_const) = peeled(types, entry)?;
    let class = types.scope(entry).filter(|it| CLASSES.contains(&it.tag()));
    let is_plain = CLASSES.contains(&element.tag())
        && !types.name(&element).contains('<')
        && !element.has_attr(dw::DW_AT_containing_type)
        && !element.has_attr(dw::DW_AT_declaration);
    piece.declaration = Some(Declaration {
        name: types.name(entry),
        class: class.map(|it| types.name(&it)),
        function: types.function_around(entry).map(|it| types.name(&it)),
        origin: types.origin(entry),
        is_const: is_constant(types, &element, is_const),
        holds_text: element.tag() == dw::DW_TAG_pointer_type
            && peeled(types, &element)
                .is_some_and(|(it, is_const)| is_const && types.name(&it).contains("char")),
        structure: is_plain.then(|| types.layout(&element)),
    });
    if piece.is_variable() {
        let shape = piece.shape.get_or_insert_default();
        *shape += &types.type_of(entry);
        // An optimiser may keep a variable that has one of two values as a flag.
        while let Ok(Some(operation)) = operations.next() {
            *shape += &format!(" {operation:?}");
            piece.declaration.iter_mut().for_each(|it| it.structure = None);
        }
    }
    Some(index)
}

/// Its type without aliases, qualifiers and array bounds, and whether one of those was `const`.
fn peeled<'a>(types: &Types<'_, 'a>, entry: &Entry<'a>) -> Option<(Entry<'a>, bool)> {
    let type_ = types.type_entry(entry)?;
    match type_.tag() {
        tag @ (dw::DW_TAG_const_type
        | dw::DW_TAG_volatile_type
        | dw::DW_TAG_typedef
        | dw::DW_TAG_array_type) => {
            peeled(types, &type_).map(|(inner, is_const)| (inner, is_const || tag == dw::DW_TAG_const_type))
        }
        _ => Some((type_, false)),
    }
}

/// A pointer that cannot move still leads to state, unless what it points to is constant too.
fn is_constant<'a>(types: &Types<'_, 'a>, type_: &Entry<'a>, is_const: bool) -> bool {
    let leads_to_constant = |pointer: &Entry<'a>| {
        peeled(types, pointer)
            .is_some_and(|(it, is_const)| is_const || it.tag() == dw::DW_TAG_subroutine_type)
    };
    match type_.tag() {
        dw::DW_TAG_pointer_type => is_const && leads_to_constant(type_),
        tag if POINTERS.contains(&tag) => leads_to_constant(type_),
        _ => {
            let name = types.name(type_);
            is_const
                && name
                    .split_once('<')
                    .is_none_or(|(it, held)| !it.ends_with("_ptr") || held.starts_with("const "))
        }
    }
}

/// Returns its piece.
fn describe_function<'a>(contents: &mut Contents, types: &Types<'_, 'a>, entry: &Entry<'a>) -> Option<usize> {
    let index = (types.unit.die_ranges(entry).ok()?.next().ok()??.begin >> 32) as usize;
    let piece = contents.pieces.get_mut(index).filter(|it| it.kind == Kind::Code)?;
    let Some(name) = piece.names.first().filter(|_| !types.is_standard(entry)) else { return Some(index) };
    let mut shape = types.type_of(entry);
    if !name.text.starts_with("_Z") {
        let declared = types.referred(entry, dw::DW_AT_abstract_origin).unwrap_or(entry.clone());
        let parameters =
            types.children(&declared).into_iter().filter(|it| it.tag() == dw::DW_TAG_formal_parameter);
        shape += &format!("{:?}", Vec::from_iter(parameters.map(|it| types.type_of(&it))));
    }
    piece.shape = Some(shape);
    let inlining = types.inherited(entry, dw::DW_AT_inline);
    piece.is_inlined =
        matches!(inlining, Some(AttributeValue::Inline(dw::DW_INL_inlined | dw::DW_INL_declared_inlined)));
    Some(index)
}
