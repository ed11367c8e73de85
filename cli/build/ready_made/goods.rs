//! Compiles a list of calls into the functions that a stock lends.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{SUFFIX, calls};
use crate::binary::{Linkage, Object, Symbol, SymbolKind};
use crate::build::Cancel;
use crate::build::compilers::{Compilers, Layer};
use crate::build::step::Step;
use crate::toolchain::{Diagnostic, Severity, parse_diagnostics};

pub const HEADER: &str = "livecpp-ready.h";
const SOURCE: &str = "livecpp-ready.cpp";
const OBJECT: &str = "livecpp-ready.o";
/// Starts the file name that `#line` gives each call, by which an error is traced to it.
const CALL: &str = "call ";

pub const STREAM_WRITE: &str = "(void)sizeof(std::cout << 1 << 'c' << \"text\" << 1.0 << std::endl);";

pub struct Goods {
    pub contents: Contents,
    /// With its functions renamed.
    pub object: Vec<u8>,
    /// clang makes the object from this.
    pub layer: Option<Layer>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Contents {
    /// The mangled names that the header calls.
    pub calls: Vec<String>,
    /// Those whose call did not compile.
    pub refused: BTreeSet<String>,
    /// The functions that a plugin may borrow.
    pub lent: BTreeSet<String>,
    /// The other functions, which keep their names.
    pub kept: BTreeSet<String>,
    /// Follows the name of each lent function. The host's own copy may have been built with other flags.
    pub suffix: String,
}

/// The object, or else the compiler's errors.
type Attempt = Result<(Vec<u8>, Option<Layer>), String>;

impl Goods {
    /// Leaves out the calls that do not compile.
    pub fn make(
        mut calls: Vec<String>,
        mut refused: BTreeSet<String>,
        compilers: &Compilers,
        cancel: &Cancel,
    ) -> Result<Goods> {
        let attempt = if compilers.toolchain.is_clang() { with_clang } else { with_gcc };
        let (object, layer) = loop {
            let messages = match attempt(&calls, compilers, cancel)? {
                Ok(made) => break made,
                Err(messages) => messages,
            };
            let failed = failed_calls(&messages);
            ensure!(
                calls.iter().any(|call| failed.contains(call)),
                "its header does not compile\n{messages}"
            );
            refused.extend(calls.extract_if(.., |call| failed.contains(call)));
        };
        let suffix = format!("{SUFFIX}{}", compilers.pch.key).replace('-', "_");
        let mut contents = Contents { calls, refused, suffix, ..Contents::default() };
        let object = Object::renamed_elf(object, |symbol| contents.add(symbol))?;
        Ok(Goods { contents, object, layer })
    }
}

/// With `-fpch-codegen`, a header's users leave its functions to the object that is made from it.
fn with_clang(calls: &[String], compilers: &Compilers, cancel: &Cancel) -> Result<Attempt> {
    let layer = Layer::empty(HEADER, &source(calls, |_| None), None, compilers)?;
    let flags = ["-w", "-ferror-limit=0", "-ftemplate-backtrace-limit=0", "-fpch-codegen"];
    if let Err(messages) = layer.precompile(&flags, compilers, cancel)? {
        return Ok(Err(messages));
    }
    let object = compile(&[&layer.file_name()], compilers, cancel, |folder| layer.link_into(folder))?;
    Ok(object.map(|object| (object, Some(layer))))
}

/// The header declares each function `extern template`, and this defines it.
fn with_gcc(calls: &[String], compilers: &Compilers, cancel: &Cancel) -> Result<Attempt> {
    let (text, flags) = (source(calls, |_| Some("template")), ["-w", "-ftemplate-backtrace-limit=0", SOURCE]);
    let object = compile(&flags, compilers, cancel, |folder| fs_err::write(folder.join(SOURCE), text))?;
    Ok(object.map(|object| (object, None)))
}

fn compile(
    words: &[&str],
    compilers: &Compilers,
    cancel: &Cancel,
    prepare: impl FnOnce(&std::path::Path) -> std::io::Result<()>,
) -> Result<Result<Vec<u8>, String>> {
    let command = compilers.command([words, &["-c", "-o", OBJECT]].concat())?;
    let mut step = Step::start("ready-made", compilers.workspace.path(), &command, |folder| {
        compilers.pch.link_into(folder).and_then(|()| prepare(folder))
    })?;
    Ok(if step.finish(&[], cancel, || ())? {
        Ok(fs_err::read(step.file(OBJECT))?)
    } else {
        Err(step.messages()?)
    })
}

impl Contents {
    /// Returns the symbol's new name, if it is lent.
    fn add(&mut self, symbol: &Symbol) -> Option<String> {
        if symbol.kind != SymbolKind::Code || symbol.section.is_none() || symbol.linkage == Linkage::Private {
            return None;
        }
        let is_lent = !has_identity(symbol);
        if is_lent { &mut self.lent } else { &mut self.kept }.insert(symbol.name.clone());
        is_lent.then(|| format!("{}{}", symbol.name, self.suffix))
    }
}

/// Whether the function's address may be compared with the host's. No code can name a destructor's.
pub fn has_identity(symbol: &Symbol) -> bool {
    symbol.address_taken && !["D1Ev", "D2Ev"].iter().any(|end| symbol.name.ends_with(end))
}

/// What tells the compiler of a line that the functions exist.
pub fn header(contents: &Contents, compilers: &Compilers) -> String {
    // GCC may take an explicit instantiation and emit nothing, if the prelude has used the function.
    let is_declared = |name: &str| !compilers.toolchain.is_clang() && contents.lent.contains(name);
    source(&contents.calls, |name| is_declared(name).then_some("extern template"))
}

/// The calls have the compiler instantiate every class that choosing among the overloads needs.
fn source(calls: &[String], instantiation: impl Fn(&str) -> Option<&'static str>) -> String {
    let mut text = in_namespace(calls::HELPERS);
    // Whatever the warm-up holds has compiled here.
    let mut functions = format!("inline void livecpp_write() {{ {STREAM_WRITE} }}\n");
    for (number, name) in calls.iter().enumerate() {
        let Some(calls::Use { call, declaration }) = calls::use_of(name) else { continue };
        let place = format!("#line 1 \"{CALL}{name}\"\n");
        let declaration = declaration.replace("given<", "::livecpp::ready_made::given<");
        // GCC reports some errors at the template alone. The message then comes as a note to them.
        text.extend(
            instantiation(name).map(|it| format!("{place}{it} {declaration}\n#pragma message \"done\"\n")),
        );
        let emitted = if instantiation(name) == Some("template") { "__attribute__((used)) " } else { "" };
        functions += &format!("{place}{emitted}inline void call_{number}() {{ {call} }}\n");
    }
    text + &in_namespace(&functions)
}

pub fn in_namespace(text: &str) -> String {
    format!("namespace livecpp {{ namespace ready_made {{\n{text}}} }}\n")
}

fn failed_calls(messages: &str) -> BTreeSet<String> {
    let errors = parse_diagnostics(messages, true).into_iter().filter(|it| it.severity == Severity::Error);
    let first_call = |error: Diagnostic| {
        let mut places = error.location.into_iter().chain(error.notes.into_iter().flat_map(|it| it.location));
        places.find_map(|place| Some(place.file.strip_prefix(CALL)?.to_owned()))
    };
    errors.filter_map(first_call).collect()
}
