//! Finds the parts of a shim that cannot be built, by their keys and with the reasons.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::compiler::Compiler;
use super::library::Libraries;
use super::plan::Plan;
use super::shim::{self, Part, Source};
use crate::binary::Object;
use crate::headers::{self, Api};

/// Those that are not valid C++.
pub fn mistakes(source: &Source, compiler: &Compiler) -> Result<BTreeMap<String, String>> {
    let flags = compiler.parser_flags();
    let mistakes = headers::mistakes(&source.text, &flags)?;
    let mut found = Vec::from_iter(mistakes.iter().filter_map(|mistake| {
        // A note may point to a part that the faulty entry only uses.
        let parts = mistake.lines.iter().filter_map(|&line| source.part_at(line));
        Some((parts.min_by_key(|part| !part.is_entry)?, &*mistake.message))
    }));
    if let (Some(first), []) = (mistakes.first(), &found[..]) {
        let failure = || format!("the headers do not compile beside the shim's own code: {}", first.message);
        found.push((
            first_faulty(source, &flags)?.with_context(failure)?,
            "a template that it uses does not compile for it",
        ));
    }
    let only_entries = found.iter().all(|(part, _)| part.is_entry);
    let causes = found.into_iter().rev().filter(|(part, _)| only_entries || !part.is_entry);
    Ok(causes.map(|(part, message)| (part.key.clone(), reason(message))).collect())
}

/// The entries that need what the libraries lack. In an object that livecpp cannot read, the linker finds them.
pub fn unreachable(plan: &Plan, object: &[u8], libraries: &Libraries, api: &Api) -> BTreeMap<String, String> {
    let Ok(object) = Object::parse(object.to_vec()) else { return BTreeMap::new() };
    let obstacles = libraries.obstacles(&object, api);
    plan.entries
        .iter()
        .filter_map(|it| Some((it.key.clone(), obstacles.get(&*shim::symbol(it))?.clone())))
        .collect()
}

/// By bisection, since an error inside an implicit copy constructor does not say who wanted the copy.
fn first_faulty<'a>(source: &'a Source, flags: &[String]) -> Result<Option<&'a Part>> {
    let (mut low, mut high) = (0, source.stops.len() - 1);
    while low < high {
        let middle = low.midpoint(high);
        match headers::mistakes(&source.text[..source.stops[middle].0], flags)?.is_empty() {
            true => low = middle + 1,
            false => high = middle,
        }
    }
    Ok(source.stops[low].1.as_ref())
}

fn reason(message: &str) -> String {
    let message =
        message.replace("(anonymous namespace)::", "").replace("livecpp_cs_subclass_", "subclass of ");
    format!("C++ refuses it ({message})")
}
