//! Lets a class of the host's print field by field where it would print as its address.
//!
//! The debug information gives only the names. The compiler finds each field, as for any private member.

use super::dwarf::{self, Die, Unit};
use super::source_files::{SourceFile, SourceFiles};
use super::spelling::children;
use super::{Program, tag, tokens_of};
use crate::binary::{Object, names};
use crate::session::outline::FILE_NAMESPACE;
use crate::session::syntax::token::words;
use crate::session::{Borrowed, Session, readable};
use gimli::constants as dw;
use std::fmt::Write;

const DEEPEST_BASE: u32 = 16;

struct Field {
    name: String,
    /// False for a bit-field or a reference, to which no member pointer leads.
    is_shown: bool,
}

/// The types, other than the library's and the session's, that the object prints as addresses.
pub fn unprinted(object: &Object, session: &Session) -> Vec<String> {
    let writers = object.symbols.iter().filter(|it| it.name.contains("11AddressForm5write"));
    let types = writers.filter_map(|symbol| {
        let text = names::demangle(&symbol.name)?.replace("(unsigned long)", "").replace("(long)", "");
        let type_ = text.split_once("AddressForm::write<")?.1.rsplit_once(">(")?.0.trim_end();
        Some(type_.strip_suffix(" const").unwrap_or(type_).to_owned())
    });
    let is_hosts = |type_: &String| {
        !type_.starts_with("std::")
            && !type_.starts_with("__")
            && !type_.contains("__livecpp")
            && session.type_named_in(type_).is_none()
    };
    types.filter(is_hosts).collect()
}

/// None for a type that is no class, or that the debug information lacks.
pub fn describe(program: &Program, session: &Session, type_: &str) -> Option<Borrowed> {
    let own_file = words(type_.split('<').next()?).find_map(|word| word.strip_prefix(FILE_NAMESPACE));
    let files: Vec<_> =
        program.files().filter(|(_, file)| own_file.is_none_or(|tag| file.tag == tag)).collect();
    let path = names::entity(&readable::text(type_))?.path;
    let fields = fields_of(&files, &path.iter().map(String::as_str).collect::<Vec<_>>(), 0)?;
    let (mut openers, mut lines) = (String::new(), String::new());
    for (index, Field { name, is_shown }) in fields.iter().enumerate() {
        // Of two with one name, that of the derived class is the one that the name finds.
        if *is_shown && fields[index + 1..].iter().all(|later| later.name != *name) {
            let (key, member) =
                (tag(&format!("{} {type_} {name}", session.prefix())), format!("&{type_}::{name}"));
            let _ = write!(
                openers,
                "template struct ::livecpp::detail::Opener<0x{key}, decltype({member}), {member}>;"
            );
            let field = format!("livecpp_member(::livecpp::detail::Key<0x{key}>())");
            let _ =
                write!(lines, r#"::livecpp::values::write_field(printer, list, "{name}", object, {field});"#);
        } else {
            let _ =
                write!(lines, r#"if (begin_field(printer, list, "{name}")) values::write(printer, "?");"#);
        }
    }
    let text = format!(
        "{openers} template <> struct livecpp::values::Described<::{type_}> {{ template <class T> static void write(Printer& printer, const T& object) {{ List list(printer, {}); {lines} list.close(); }} }};",
        fields.len()
    );
    (!fields.is_empty()).then(|| Borrowed::new("livecpp-fields", tokens_of(&text, None)))
}

/// Those of its bases first.
fn fields_of(files: &[(&SourceFiles, &SourceFile)], path: &[&str], depth: u32) -> Option<Vec<Field>> {
    // Only a class that lies directly in a namespace is indexed.
    (1..=path.len()).rev().find_map(|outer| {
        let key = dwarf::class_key(path[..outer].iter().copied());
        files.iter().find_map(|(module, file)| {
            let index = file.unit.as_ref()?;
            let (_, offset) = index.classes.iter().find(|(it, _)| *it == key)?;
            let dwarf = module.debug_info.dwarf();
            let unit = dwarf.unit(dwarf.debug_info.header_from_offset(index.offset).ok()?).ok()?;
            let (unit, mut class) = (unit.unit_ref(&dwarf), unit.entry(*offset).ok()?);
            for inner in &path[outer..] {
                let is_it = |it: &Die| dwarf::is_class(it.tag()) && it.has_children();
                let classes = children(unit, class.offset())?.into_iter().filter(|it| is_it(it));
                class = classes.into_iter().find(|it| plain_name(unit, it) == Some(inner))?;
            }
            read_class(files, unit, &class, &path[..path.len() - 1], depth)
        })
    })
}

fn read_class<'a>(
    files: &[(&SourceFiles, &SourceFile)],
    unit: Unit<'a>,
    class: &Die<'a>,
    scope: &[&str],
    depth: u32,
) -> Option<Vec<Field>> {
    let mut fields = Vec::new();
    for child in children(unit, class.offset()).filter(|_| depth < DEEPEST_BASE)? {
        let Some(type_) = dwarf::reference(&child, dw::DW_AT_type).and_then(|it| unit.entry(it).ok()) else {
            continue;
        };
        let is_field = ![dw::DW_AT_artificial, dw::DW_AT_declaration].iter().any(|&it| child.has_attr(it));
        if child.tag() == dw::DW_TAG_member && is_field {
            let is_reference =
                [dw::DW_TAG_reference_type, dw::DW_TAG_rvalue_reference_type].contains(&type_.tag());
            let name = dwarf::name_of(unit, &child);
            let is_shown = name.is_some() && !is_reference && !child.has_attr(dw::DW_AT_bit_size);
            fields.push(Field { name: name.unwrap_or("(unnamed)").to_owned(), is_shown });
        } else if child.tag() == dw::DW_TAG_inheritance {
            let name = plain_name(unit, &type_).unwrap_or_default();
            // A unit may only declare a base that another defines.
            let elsewhere = |outer| fields_of(files, &[&scope[..outer], &[name]].concat(), depth + 1);
            let inherited = match type_.has_attr(dw::DW_AT_declaration) {
                true => (0..=scope.len()).rev().find_map(elsewhere),
                false => read_class(files, unit, &type_, scope, depth + 1),
            };
            // The library's own fields mean nothing to its users.
            let inherited = inherited.filter(|fields| {
                !fields.iter().any(|it| it.name.starts_with("_M_") || it.name.starts_with("__"))
            });
            fields
                .extend(inherited.unwrap_or_else(|| vec![Field { name: name.to_owned(), is_shown: false }]));
        }
    }
    Some(fields)
}

fn plain_name<'a>(unit: Unit<'a>, die: &Die<'a>) -> Option<&'a str> {
    dwarf::name_of(unit, die)?.split('<').next()
}
