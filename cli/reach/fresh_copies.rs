//! Refuses a plugin that would use its own copy of a header's static.

use super::binding::Wanted;
use super::source_files::{Local, SourceFile, SourceFiles};
use super::{Context, spelling};
use crate::binary::abi::{self, Role};
use crate::binary::readable::{is_generated, is_standard};
use crate::binary::{Linkage, Object, SymbolKind, names};
use crate::session::readable;
use crate::session::syntax::token::is_word_character;
use anyhow::Result;

impl Context<'_> {
    /// The error for an object that uses its own copy of a header's static which the host has too. That happens
    /// when a macro makes the static, or the header is not one that livecpp keeps.
    pub(super) fn fresh_copy(&self, object: &Object, text: &str) -> Result<Option<String>> {
        let has_microsoft_abi = self.builder.toolchain().has_microsoft_abi();
        let is_static = |name: &str| {
            let is_internal = match has_microsoft_abi {
                true => is_of_its_file(object, name),
                false => names::is_file_local(&name.replacen("_ZZ", "_Z", 1)),
            };
            is_internal && !name.contains("livecpp") && !is_standard(name)
        };
        let is_initialiser = |section: usize| {
            let mut functions =
                object.symbols.iter().filter(|it| it.section == Some(section) && it.kind == SymbolKind::Code);
            functions.any(|it| readable::is_top_level(&it.name) && !it.name.contains("livecpp_"))
        };
        let copies = object
            .symbols
            .iter()
            .filter(|it| it.linkage == Linkage::Private && object.is_variable(it) && is_static(&it.name));
        for copy in copies.filter(|_| self.reach.has_own_code) {
            let wanted = Wanted::of(&copy.name);
            let refers =
                |symbols: &[usize]| symbols.iter().any(|&it| object.symbols[it].section == copy.section);
            let mut users =
                object.references.iter().enumerate().filter(|(_, symbols)| refers(symbols)).peekable();
            let is_named = users.peek().is_some()
                && text.split(|c| !is_word_character(c)).any(|it| it == wanted.own_name);
            if !is_named && users.all(|(section, _)| is_initialiser(section) || Some(section) == copy.section)
            {
                continue;
            }
            let program = self.reach.program()?;
            let is_mutable = |module: &SourceFiles, file: &SourceFile, local: &Local| {
                let entry = file.entries().iter().find(|entry| entry.address == Some(local.value));
                entry
                    .zip(file.unit.as_ref())
                    .and_then(|(entry, unit)| spelling::is_const(&module.debug_info, unit, entry))
                    != Some(true)
            };
            let holds = |&(module, file): &(&SourceFiles, &SourceFile)| {
                // Microsoft's ABI gives the unnamed namespace of each file another name.
                let is_it = |name: &str| name == copy.name || has_microsoft_abi && wanted.is(name);
                file.symbols.iter().any(|local| is_it(&local.name) && is_mutable(module, file, local))
            };
            if let Some((_, file)) = program.files().find(holds) {
                return Ok(Some(format!(
                    "`{}` is private to each file that includes its header, and the prompt cannot bind to the copy in {}; make it `inline` in place of `static`, or reach it through a function of that file",
                    wanted.text, file.name
                )));
            }
        }
        Ok(None)
    }
}

/// For a private variable of Microsoft's ABI, whose names do not tell what is `static`.
fn is_of_its_file(object: &Object, variable: &str) -> bool {
    if abi::role(variable) != Role::LocalStatic {
        return !is_generated(variable) && !variable.starts_with(['.', '$']);
    }
    let name = names::signature(variable).unwrap_or_default();
    let function = name.rsplit_once("::").map(|(function, _)| function.to_owned());
    let mut functions =
        object.symbols.iter().filter(|it| it.kind == SymbolKind::Code && it.linkage != Linkage::Private);
    !functions.any(|it| names::signature(it.name.split('.').next().unwrap_or_default()) == function)
}
