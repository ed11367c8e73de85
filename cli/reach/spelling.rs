//! Writes a type from the debug information as C++.

use super::dwarf::{self, DebugInfo, Die, Entry, Unit, UnitIndex};
use super::source_files::file_name;
use gimli::{UnitOffset, constants as dw};

/// Deeper than any real type, so that a damaged file cannot loop.
const DEEPEST: u32 = 64;

/// The type of a variable or function. None when only its own source file could name that.
pub fn type_of(debug_info: &DebugInfo, index: &UnitIndex, entry: &Entry) -> Option<String> {
    let dwarf = debug_info.dwarf();
    let unit = dwarf.unit(dwarf.debug_info.header_from_offset(index.offset).ok()?).ok()?;
    let speller = Speller { unit: unit.unit_ref(&dwarf), source: file_name(&index.path) };
    speller.spell(&speller.unit.entry(entry.offset).ok()?, 0)
}

/// Whether the variable cannot change.
pub fn is_const(debug_info: &DebugInfo, index: &UnitIndex, entry: &Entry) -> Option<bool> {
    let dwarf = debug_info.dwarf();
    let unit = dwarf.unit(dwarf.debug_info.header_from_offset(index.offset).ok()?).ok()?;
    let mut die = unit.entry(entry.offset).ok()?;
    for _ in 0..DEEPEST {
        if [dw::DW_TAG_variable, dw::DW_TAG_typedef, dw::DW_TAG_array_type].contains(&die.tag()) {
            die = unit.entry(dwarf::reference(&die, dw::DW_AT_type)?).ok()?;
        }
    }
    Some([dw::DW_TAG_const_type, dw::DW_TAG_reference_type].contains(&die.tag()))
}

struct Speller<'a> {
    unit: Unit<'a>,
    source: String,
}

impl<'a> Speller<'a> {
    fn spell(&self, die: &Die<'a>, depth: u32) -> Option<String> {
        let at = |offset| self.spell(&self.unit.entry(offset).ok().filter(|_| depth < DEEPEST)?, depth + 1);
        let inner_of = |die: &Die| match die.has_attr(dw::DW_AT_type) {
            true => at(dwarf::reference(die, dw::DW_AT_type)?),
            false => Some("void".to_owned()),
        };
        // The alias spares us the inside-out syntax of declarators.
        let with = |suffix: &str| Some(format!("::livecpp::detail::Same<{}{suffix}>", inner_of(die)?));
        match die.tag() {
            dw::DW_TAG_base_type | dw::DW_TAG_unspecified_type => {
                dwarf::name_of(self.unit, die).map(|it| it.replace("_Bool", "bool"))
            }
            dw::DW_TAG_variable | dw::DW_TAG_restrict_type => inner_of(die),
            dw::DW_TAG_const_type => with(" const"),
            dw::DW_TAG_volatile_type => with(" volatile"),
            dw::DW_TAG_pointer_type => with("*"),
            dw::DW_TAG_reference_type => with("&"),
            dw::DW_TAG_rvalue_reference_type => with("&&"),
            // A vector type would pass for an array.
            dw::DW_TAG_array_type if !die.has_attr(dw::DW_AT_GNU_vector) => {
                let bound = |range: &Die| {
                    let number = |name| range.attr(name)?.udata_value();
                    let count = number(dw::DW_AT_count)
                        .or(number(dw::DW_AT_upper_bound).map(|last| last.wrapping_add(1)));
                    format!("[{}]", count.map(|it| it.to_string()).unwrap_or_default())
                };
                with(&children(self.unit, die.offset())?.iter().map(bound).collect::<String>())
            }
            dw::DW_TAG_subprogram | dw::DW_TAG_subroutine_type => {
                let children = children(self.unit, die.offset())?;
                let parameters = children.iter().filter_map(|child| match child.tag() {
                    dw::DW_TAG_formal_parameter => Some(inner_of(child)),
                    dw::DW_TAG_unspecified_parameters => Some(Some("...".to_owned())),
                    _ => None,
                });
                with(&format!("({})", parameters.collect::<Option<Vec<_>>>()?.join(", ")))
            }
            // What it stands for needs fewer headers, but may have no name.
            dw::DW_TAG_typedef => inner_of(die).or_else(|| self.qualified_name(die)),
            tag if dwarf::is_type(tag) => self.qualified_name(die),
            _ => None,
        }
    }

    fn qualified_name(&self, die: &Die<'a>) -> Option<String> {
        let (mut name, mut outer) = (String::new(), self.unit.header.root_offset());
        while outer != die.offset() {
            let next = children(self.unit, outer)?
                .into_iter()
                .take_while(|it| it.offset() <= die.offset())
                .last()?;
            let is_scope = next.tag() == dw::DW_TAG_namespace;
            if !is_scope
                && (!dwarf::is_type(next.tag())
                    || dwarf::declaring_file(self.unit, &next).as_ref() == Some(&self.source))
            {
                return None;
            }
            name += &format!("::{}", dwarf::name_of(self.unit, &next)?);
            outer = next.offset();
        }
        (!["anonymous", "lambda", "unnamed"].iter().any(|word| name.contains(word))).then_some(name)
    }
}

pub fn children<'a>(unit: Unit<'a>, offset: UnitOffset) -> Option<Vec<Die<'a>>> {
    let mut tree = unit.entries_tree(Some(offset)).ok()?;
    let (mut children, mut found) = (tree.root().ok()?.children(), Vec::new());
    while let Some(child) = children.next().ok()? {
        found.push(child.entry().clone());
    }
    Some(found)
}
