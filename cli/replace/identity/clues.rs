//! What the debug information tells of the types and names that a compiler or a macro numbers.

use super::spelling::may_mention_local_type;
use crate::binary::debug_types::{CLASSES, Entry, Origin, Types};
use crate::replace::pieces::Piece;
use gimli::{UnitOffset, constants as dw};
use std::collections::{HashMap, HashSet};

/// Template arguments are not followed deeper.
const DEPTH_LIMIT: usize = 64;

#[derive(Clone, Default)]
pub struct Clues {
    /// Each has no name, or lies in a function.
    pub types: Vec<LocalType>,
    /// Symbols, each with those of the types that its name must mention.
    pub mentions: Vec<(String, Vec<usize>)>,
    /// The names with a digit that a macro may have pasted together.
    pub names: Vec<NameWithDigit>,
}

#[derive(Clone)]
pub struct LocalType {
    /// Empty if it has none.
    pub name: String,
    pub origin: Option<Origin>,
    pub layout: String,
    pub is_closure: bool,
    pub is_in_function: bool,
    /// The types that the name of its scope mentions.
    pub around: Vec<usize>,
}

#[derive(Clone)]
pub struct NameWithDigit {
    pub name: String,
    pub origin: Origin,
    pub is_type: bool,
    pub is_external: bool,
    /// It lies in no function and no class.
    pub is_outermost: bool,
}

struct Gatherer<'t, 'u, 'a> {
    types: &'t Types<'u, 'a>,
    /// A `typedef` gives these the name that their symbols have.
    aliased: HashSet<UnitOffset>,
    mentioned: HashMap<UnitOffset, Vec<usize>>,
    found: Vec<LocalType>,
}

impl Clues {
    /// `described` are the entries of functions and variables, each with its piece if it has one.
    pub fn gather<'a>(
        &mut self,
        types: &Types<'_, 'a>,
        described: &[(Option<usize>, Entry<'a>)],
        pieces: &[Piece],
    ) {
        let aliases = types.own_entries(&[dw::DW_TAG_typedef]);
        let aliased = aliases.filter(|it| !types.name(it).is_empty()).filter_map(|alias| {
            let type_ =
                types.type_entry(&alias).filter(|it| types.is_unnamed(it) && !is_closure(types, it))?;
            let scope = |entry| types.scope(entry).map(|it| it.offset());
            (scope(&alias) == scope(&type_) && types.function_around(&type_).is_none())
                .then(|| type_.offset())
        });
        let mut gatherer =
            Gatherer { types, aliased: aliased.collect(), mentioned: HashMap::new(), found: Vec::new() };
        for (piece, entry) in described {
            let piece = piece.map(|it| &pieces[it]);
            let symbol = piece.and_then(|it| it.names.first().map(|name| &name.text).or(it.origin.as_ref()));
            let symbol = symbol.cloned().unwrap_or_else(|| types.text(entry, dw::DW_AT_linkage_name));
            if may_mention_local_type(&symbol) {
                self.mentions.push((symbol, gatherer.in_name(entry, 0)));
            }
        }
        self.types = gatherer.found;
        let tags = [
            &CLASSES[..],
            &[dw::DW_TAG_variable, dw::DW_TAG_subprogram, dw::DW_TAG_namespace, dw::DW_TAG_member],
        ]
        .concat();
        for entry in types.own_entries(&tags).filter(|it| it.has_attr(dw::DW_AT_name)) {
            let (name, is_type) = (types.name(&entry), CLASSES.contains(&entry.tag()));
            if !name.contains(|it: char| it.is_ascii_digit()) || name.contains('<') {
                continue;
            }
            let scope = types.scope(&entry).map_or(dw::DW_TAG_namespace, |it| it.tag());
            let is_outermost = scope == dw::DW_TAG_namespace;
            let origin =
                types.origin(&entry).filter(|_| is_outermost || is_type || entry.tag() == dw::DW_TAG_member);
            let is_external = entry.has_attr(dw::DW_AT_external);
            self.names.extend(origin.map(|origin| NameWithDigit {
                name,
                origin,
                is_type,
                is_external,
                is_outermost,
            }));
        }
    }
}

impl<'a> Gatherer<'_, '_, 'a> {
    /// The local types in the scopes and template arguments of a function, variable or class.
    fn in_name(&mut self, entry: &Entry<'a>, depth: usize) -> Vec<usize> {
        let types = self.types;
        let mut found = types.scope(entry).map(|it| self.in_type(&it, depth + 1)).unwrap_or_default();
        let mut waiting = Vec::from_iter(types.declarations(entry).flat_map(|it| types.children(&it)));
        while let Some(child) = waiting.pop() {
            match child.tag() {
                dw::DW_TAG_GNU_template_parameter_pack => waiting.extend(types.children(&child)),
                dw::DW_TAG_template_type_parameter => {
                    found.extend(
                        types.type_entry(&child).into_iter().flat_map(|it| self.in_type(&it, depth + 1)),
                    );
                }
                _ => {}
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Also takes a function or a namespace, as a scope.
    fn in_type(&mut self, entry: &Entry<'a>, depth: usize) -> Vec<usize> {
        let types = self.types;
        if entry.tag() == dw::DW_TAG_namespace || depth > DEPTH_LIMIT {
            return Vec::new();
        } else if let Some(known) = self.mentioned.get(&entry.offset()) {
            return known.clone();
        }
        let is_class = CLASSES.contains(&entry.tag()) || entry.tag() == dw::DW_TAG_enumeration_type;
        let is_in_function = || types.scope(entry).is_some_and(|it| it.tag() == dw::DW_TAG_subprogram);
        let is_local = is_class
            && (types.is_unnamed(entry) && !self.aliased.contains(&entry.offset()) || is_in_function())
            && !types.is_standard(entry);
        let found = if is_local {
            let around = self.in_name(entry, depth);
            self.found.push(LocalType {
                name: types.name(entry),
                origin: types.origin(entry),
                // `Layouts` watches over the others.
                layout: if types.is_unnamed(entry) && CLASSES.contains(&entry.tag()) {
                    types.layout(entry)
                } else {
                    String::new()
                },
                is_closure: is_closure(types, entry),
                is_in_function: types.function_around(entry).is_some(),
                around,
            });
            vec![self.found.len() - 1]
        } else if is_class || entry.tag() == dw::DW_TAG_subprogram {
            self.in_name(entry, depth)
        } else {
            let parameters =
                if entry.tag() == dw::DW_TAG_subroutine_type { types.children(entry) } else { Vec::new() };
            let parts = parameters.iter().chain([entry]).filter_map(|it| types.type_entry(it));
            parts.flat_map(|it| self.in_type(&it, depth + 1)).collect()
        };
        self.mentioned.insert(entry.offset(), found.clone());
        found
    }
}

/// clang writes a closure as a class, where people write an unnamed struct. GCC names its constructors, or makes up
/// its call operator.
fn is_closure<'a>(types: &Types<'_, 'a>, entry: &Entry<'a>) -> bool {
    let is_closures = |member: &Entry<'a>| {
        let name = types.name(member);
        name.contains("<lambda>") || name.starts_with("operator()") && member.has_attr(dw::DW_AT_artificial)
    };
    types.is_unnamed(entry)
        && (entry.tag() == dw::DW_TAG_class_type || types.children(entry).iter().any(is_closures))
}
