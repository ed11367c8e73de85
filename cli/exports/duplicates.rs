//! Finds writable data of which a plugin would get its own copy, or which the prompt must refuse.

use std::collections::{BTreeMap, HashSet};

use super::cause::{MARK_IT, not_asked_for};
use super::report::{Finding, Rule};
use super::subject::{Module, is_plumbing};
use super::{Check, Declared};
use crate::binary::image::{Format, Scope, Symbol};
use crate::binary::{names, readable};
use crate::headers::{Definition, Variable, Visibility};

/// Why, and the cure.
type Hazard = (String, String);

impl Check<'_> {
    pub(super) fn duplicates(&mut self, declared: Option<&Declared>) {
        let subject = self.subject;
        let variables = declared.into_iter().flat_map(|it| it.api.all_variables());
        let variables =
            variables.filter(|it| !it.value_type.is_const && it.definition != Definition::Elsewhere);
        let by_symbol: BTreeMap<_, _> =
            variables.map(|it| (subject.main().image.undecorated(&it.symbol), it)).collect();

        let mut hazards = match subject.is_host {
            true => self.in_host(&by_symbol),
            false => in_binary(subject.main(), &by_symbol),
        };
        for (symbol, _) in by_symbol.iter().filter(|(_, it)| it.definition == Definition::FileLocal) {
            let reason =
                "it is `static` in a header, so each source file has its own, and the prompt must borrow one";
            hazards.insert(
                symbol,
                (reason.to_owned(), "make it `inline`, or `extern` with one definition".to_owned()),
            );
        }
        for (symbol, (reason, cure)) in hazards {
            let name = readable::name(symbol);
            let message = format!("a plugin cannot share `{name}` with its host: {reason}");
            let finding = Finding::warning(Rule::DuplicatedData, message).name(&name).cure(cure);
            self.add(match by_symbol.get(symbol) {
                Some(variable) => finding.at(&variable.declaration.file, variable.declaration.line),
                None => finding,
            });
        }
        for module in subject.own_modules().filter(|it| subject.is_host && it.image.is_stripped) {
            let message =
                format!("{} is stripped, so the prompt cannot share its hidden data", module.name());
            self.add(
                Finding::warning(Rule::DuplicatedData, message)
                    .cure("build it without stripping its symbol table"),
            );
        }
    }
}

impl<'a> Check<'a> {
    /// The prompt shares hidden data too, in either mode, unless it cannot choose one address.
    fn in_host(&self, declared: &BTreeMap<&str, &Variable>) -> BTreeMap<&'a str, Hazard> {
        let hazards = self.subject.hidden().into_iter().filter_map(|(symbol, owners)| {
            let files = Vec::from_iter(owners.iter().map(|(module, _)| module.name()));
            let reason = match declared.get(symbol) {
                _ if !is_own_data(owners[0].1) || owners.iter().all(|(module, _)| module.is_system) => {
                    return None;
                }
                Some(it) if it.declaration.visibility == Visibility::Hidden => {
                    "its declaration makes it hidden".to_owned()
                }
                _ if self.subject.pinned(&owners).is_some() => return None,
                _ if owners.len() > 1 => format!("{} each have their own", files.join(" and ")),
                Some(_) => format!("it is thread-local and hidden in {}", files[0]),
                None => return None,
            };
            Some((symbol, (reason, MARK_IT.to_owned())))
        });
        hazards.collect()
    }
}

/// Without headers, only an executable is judged: a library's hidden data may well be private.
fn in_binary<'a>(module: &'a Module, declared: &BTreeMap<&'a str, &Variable>) -> BTreeMap<&'a str, Hazard> {
    let image = &module.image;
    let is_inline = |symbol: &Symbol| {
        let is_instantiated = || names::entity(&symbol.name).is_some_and(|it| it.is_instantiation);
        declared.contains_key(&*symbol.name)
            || image.is_executable && is_own_data(symbol) && (symbol.is_weak || is_instantiated())
    };
    let mut hazards = BTreeMap::new();
    if image.format == Format::Pe {
        let inline =
            image.exports.iter().chain(&image.unexported).filter(|it| is_inline(it)).map(|it| &*it.name);
        for symbol in inline.chain(declared.keys().copied()) {
            if declared.get(symbol).is_none_or(|it| it.declaration.visibility != Visibility::Marked) {
                let reason = "on Windows each module keeps its own inline data".to_owned();
                hazards.insert(symbol, (reason, "define it in a source file, and export it".to_owned()));
            }
        }
        return hazards;
    }
    for symbol in image.unexported.iter().filter(|it| it.scope != Scope::FileLocal && is_inline(it)) {
        let hazard = match symbol.scope {
            Scope::Global => (not_asked_for(module).reason, not_asked_for(module).cure),
            _ => (format!("it has hidden visibility in {}", module.name()), MARK_IT.to_owned()),
        };
        hazards.insert(&*symbol.name, hazard);
    }
    if image.is_stripped {
        let exported: HashSet<_> = image.exports.iter().map(|symbol| &*symbol.name).collect();
        for symbol in declared.keys().filter(|symbol| !exported.contains(*symbol)) {
            let reason = format!("{} does not export it, and may have its own", module.name());
            hazards.insert(symbol, (reason, MARK_IT.to_owned()));
        }
    }
    hazards
}

fn is_own_data(symbol: &Symbol) -> bool {
    let name = &symbol.name;
    symbol.is_writable && !is_plumbing(name) && !readable::is_generated(name) && !readable::is_standard(name)
}
