//! Finds the host's instance of an object that a header defines.

use super::binding::{Holder, Wanted, choose, outer_path};
use super::source_files::{SourceFile, file_name, symbol_key};
use super::{Context, Program, spelling};
use crate::binary::abi;
use crate::binary::{Linkage, Symbol, names};
use crate::build::{Compiled, Inputs, Source};
use crate::session::readable;
use crate::session::symbols::headers::{HostObjects, Instance};
use anyhow::Result;
use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::Path;

/// For one compiled submission.
pub struct HeaderObjects<'a> {
    context: Context<'a>,
    source: &'a Source,
    /// What the compiler read beyond the prelude.
    inputs: &'a Inputs,
    program: OnceCell<Program>,
    header_names: OnceCell<HashSet<String>>,
}

impl<'a> HeaderObjects<'a> {
    pub fn new(context: Context<'a>, source: &'a Source, inputs: &'a Inputs) -> Self {
        Self { context, source, inputs, program: OnceCell::new(), header_names: OnceCell::new() }
    }

    fn program(&self) -> Result<&Program> {
        if self.program.get().is_none() {
            let _ = self.program.set(self.context.reach.program()?);
        }
        Ok(self.program.get().expect("it was just set"))
    }

    fn has_read(&self, header: &str) -> bool {
        let headers = || self.context.builder.precompiled_headers().chain(self.inputs.files());
        self.header_names.get_or_init(|| headers().map(file_name).collect()).contains(header)
    }

    /// With no debug information, a static of the host's may be a namesake from another file.
    fn comes_from_hosts_header(&self, symbol: &Symbol) -> Result<bool> {
        let toolchain = self.context.builder.toolchain();
        let is_foreign =
            |header: &Path| !toolchain.snapshot().keeps(header) && !toolchain.system_folders().hold(header);
        if !self.inputs.files().any(is_foreign) {
            return Ok(true);
        }
        // The compiler refuses a namespace of the same name, and tells where the other declaration is.
        let path = names::signature(&symbol.name).unwrap_or_default().replace("(anonymous namespace)", "");
        let path = Vec::from_iter(outer_path(&path).split("::").map(|name| format!("namespace {name} {{")));
        let compiled = self.ask(&(path.concat() + &"}".repeat(path.len())))?;
        let notes =
            compiled.diagnostics.iter().flat_map(|it| &it.notes).filter(|it| it.message.contains("previous"));
        let mut files = notes.filter_map(|note| Some(Path::new(&note.location.as_ref()?.file)));
        Ok(files.next().is_some_and(|file| !is_foreign(file) && file.is_file()))
    }

    /// Compiles a question after the same headers.
    fn ask(&self, question: &str) -> Result<Compiled> {
        let Source { prefix, body } = self.source;
        let includes = if body.contains("#include") { body } else { "" };
        let source = Source { prefix: prefix.clone(), body: format!("{includes}\n{question}") };
        self.context.builder.compile(&source, self.context.cancel)
    }

    fn global(&self, symbol: &Symbol) -> Result<Instance> {
        self.program()?;
        let found = self.context.reach.global(&symbol.name).filter(|(_, size)| Some(*size) == symbol.size);
        Ok(match found {
            Some((address, _)) if !symbol.is_thread_local && self.comes_from_hosts_header(symbol)? => {
                Instance::At { address, header: None }
            }
            _ => Instance::None,
        })
    }
}

impl HostObjects for HeaderObjects<'_> {
    fn instance(&self, symbol: &Symbol, is_writable: bool) -> Result<Instance> {
        if !self.context.reach.has_own_code {
            return Ok(Instance::None);
        } else if symbol.linkage == Linkage::Strong || symbol.is_defined_once() {
            return self.global(symbol);
        }
        let (program, wanted, key) = (self.program()?, Wanted::of(&symbol.name), symbol_key(&symbol.name));
        let (mut holders, mut described, mut is_split) = (Vec::<Holder>::new(), Vec::new(), false);
        for (module, file) in program.files() {
            let mut namesakes =
                file.entries_named(&wanted.outer_name).filter(|it| wanted.lies_in(&it.path)).peekable();
            let is_named = namesakes.peek().is_some();
            let entry = namesakes.find(|entry| self.has_read(&entry.declared_in));
            let locals = file.symbols_like(&key).filter(|_| entry.is_some() || !is_named);
            let (whole, parts): (Vec<_>, Vec<_>) = locals.partition(|local| !local.name.contains('.'));
            is_split |= !parts.is_empty();
            holders.extend(whole.into_iter().map(|local| (module, file, local)));
            described.extend(entry.map(|entry| (module, file, entry)));
        }
        let is_stripped = program.0.iter().any(|module| module.is_stripped);
        let is_variable = abi::role(&symbol.name) != abi::Role::LocalStatic;
        let is_known = !holders.is_empty() || is_split || is_variable && !described.is_empty();
        if !(is_known || is_stripped && is_writable)
            || described.is_empty() && !self.comes_from_hosts_header(symbol)?
        {
            return Ok(Instance::None);
        }
        let is_const = || match described.first().filter(|_| is_variable) {
            _ if !is_writable => Ok(true),
            Some((module, SourceFile { unit: Some(unit), .. }, entry)) => {
                Ok(spelling::is_const(&module.debug_info, unit, entry) == Some(true))
            }
            _ => self.is_const(symbol),
        };
        // Any copy of a constant will do.
        if holders.len() > 1 && is_const()? {
            holders.truncate(1);
        }
        Ok(match choose(program, self.context.session, holders, symbol.size.unwrap_or(0) as u64) {
            Ok((address, _)) => {
                Instance::At { address, header: described.first().map(|(.., it)| it.declared_in.clone()) }
            }
            Err(_) if is_const()? => Instance::Gone,
            Err(objection) => Instance::Barred(objection.about(&readable::symbol(&symbol.name))),
        })
    }

    fn was_included_before(&self, header: &str) -> Result<bool> {
        let Context { builder, session, cancel, .. } = self.context;
        let is_it = |file: &Path| file_name(file) == header;
        let earlier = Source::after(session.prefix());
        Ok(builder.precompiled_headers().any(is_it)
            || builder.compile(&earlier, cancel)?.inputs.files().any(is_it))
    }

    fn is_const(&self, symbol: &Symbol) -> Result<bool> {
        let Some(name) = names::source_name(&symbol.name) else { return Ok(false) };
        let type_ = format!("decltype({name})");
        let question = format!(
            "static_assert(::std::is_const<{type_}>::value || ::std::is_reference<{type_}>::value, \"\");"
        );
        Ok(self.ask(&question)?.object.is_some())
    }
}
