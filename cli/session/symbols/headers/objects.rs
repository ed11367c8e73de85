//! Tells which of an object's definitions come from headers, and are of a kind that the loader would not unite.

use crate::binary::abi::{self, Role};
use crate::binary::readable::{is_generated, is_standard};
use crate::binary::{Linkage, Object, Share, Symbol, SymbolKind, names};
use crate::session::history::part::Kind;
use crate::session::history::{History, RETIRED};
use crate::session::symbols::naming::Typed;
use crate::session::translate::UNNAMED_NAMESPACE;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// A variable that only its file sees.
    Static,
    /// The same, in memory that nothing writes to.
    Constant,
    /// A static function whose address is taken, or the function through which a thread-local is reached.
    Function,
    /// A variable that one program may define only once.
    Global,
    /// An inline variable with hidden visibility.
    Hidden,
}

pub struct Sorter<'a> {
    pub object: &'a Object,
    pub history: &'a History,
    pub typed: Typed<'a>,
    pub has_lambda: bool,
}

impl Sorter<'_> {
    pub fn form(&self, symbol: &Symbol) -> Option<Form> {
        let is_writable = self.object.is_variable(symbol);
        let form = match (symbol.section?, symbol.kind, symbol.linkage) {
            _ if !symbol.is_named() || is_ours(&symbol.name) => return None,
            (_, SymbolKind::Code, _) if is_way_to_thread_local(symbol) => self
                .variable_behind(symbol)
                .filter(|it| self.form(it) == Some(Form::Static))
                .map(|_| Form::Function)?,
            (_, SymbolKind::Code, Linkage::Private) if is_static_function(&symbol.name) => Form::Function,
            (_, SymbolKind::Code, _) | (_, _, Linkage::Weak) => return None,
            (_, _, Linkage::Strong) if is_writable => Form::Global,
            (_, _, Linkage::Strong) => return None,
            _ if symbol.is_hidden_copy && (is_writable || !is_generated(&symbol.name)) => Form::Hidden,
            _ if symbol.is_hidden_copy => return None,
            // Microsoft's other tables refer to one another by their offsets in one module.
            _ if symbol.name.starts_with("??") && abi::role(&symbol.name) != Role::TypeName => return None,
            _ if is_writable => Form::Static,
            _ => Form::Constant,
        };
        // The library's own have no state, and are in every line.
        let is_headers = || form == Form::Hidden || !self.is_typed(symbol) && !self.is_numbered(symbol, form);
        (!is_standard(&symbol.name) && is_headers()).then_some(form)
    }

    /// The typed definitions that the compiler has kept from other modules, each under the name that later lines use.
    pub fn typed_yet_private(&self) -> Vec<Share> {
        let symbols = self.object.symbols.iter().enumerate().filter(|_| self.object.can_share());
        let shares = symbols.filter_map(|(symbol, it)| {
            let is_hidden = it.linkage == Linkage::Private
                && (it.is_defined_once() || it.is_hidden_copy && it.kind == SymbolKind::Code);
            let name = match is_hidden {
                true => self.typed.holds(it).then(|| it.name.clone())?,
                false => self.is_typed_yet_private(it).then(|| name_with_c_linkage(&it.name))??,
            };
            // A function that is defined again keeps the address of its first body.
            let sites =
                self.object.sites.iter().filter(|site| it.kind == SymbolKind::Code && site.symbol == symbol);
            Some(Share { symbol, name, linkage: Linkage::Strong, sites: sites.copied().collect() })
        });
        shares.collect()
    }

    /// So is a variable whose type lies in a header's unnamed namespace.
    fn is_typed_yet_private(&self, symbol: &Symbol) -> bool {
        let hides_headers =
            || names::identifiers(&symbol.name).any(|name| self.history.clash_of(name).is_some());
        symbol.linkage == Linkage::Private
            && symbol.kind == SymbolKind::Data
            && symbol.section.is_some()
            && !symbol.is_defined_once()
            && !is_generated(&symbol.name)
            && self.typed.holds(symbol)
            && !symbol.name.contains("_GLOBAL__N")
            && !hides_headers()
    }

    fn is_typed(&self, symbol: &Symbol) -> bool {
        let text = names::demangle(&symbol.name).unwrap_or_else(|| symbol.name.clone());
        let lies_in = |function: &str| match function {
            "operator" => text.split_once("operator").is_some_and(|(_, rest)| rest.contains("::")),
            _ => names::identifiers(&symbol.name).any(|it| it == function) && is_local(symbol, &text),
        };
        // Each plugin has its own reference for a structured binding, or for the member of an anonymous union.
        let references = self.history.declarations().map(|(_, it)| it);
        let mut references =
            references.filter(|it| matches!(it.kind, Kind::Variable(_)) && it.type_words.is_empty());
        let is_named = |name: &str| {
            names::identifiers(&symbol.name).any(|it| it.split(RETIRED).next() == Some(name))
                && !is_local(symbol, &text)
        };
        self.typed.holds(symbol) && symbol.is_defined_once()
            || self.is_typed_yet_private(symbol)
            || self.typed.functions.iter().filter_map(|names| names.last()).any(|function| lies_in(function))
            || symbol.linkage == Linkage::Private && references.any(|it| is_named(&it.name))
    }

    /// A lambda or a class with no name has a number, which may mean another one in the next object. The statics in
    /// one are worth that risk, unless it could be a lambda of the submission's.
    fn is_numbered(&self, symbol: &Symbol, form: Form) -> bool {
        let text = names::demangle(&symbol.name).unwrap_or_default();
        let has_number = symbol.name.contains("$_")
            || ["{lambda", "{unnamed", "<lambda"].iter().any(|it| text.contains(it));
        has_number && (form != Form::Static || self.has_lambda)
    }

    fn variable_behind(&self, way: &Symbol) -> Option<&Symbol> {
        let name = way.name.strip_prefix("_ZTW")?;
        let is_it = |it: &&Symbol| it.name.strip_prefix("_Z") == Some(name);
        self.object.symbols.iter().filter(|it| it.is_thread_local).find(is_it)
    }
}

/// As `translate/variable.rs` declares a variable whose type has no linkage.
fn name_with_c_linkage(symbol: &str) -> Option<String> {
    Some(match &names::entity(symbol)?.path[..] {
        [name] => name.clone(),
        path => format!("_ZN{}E", abi::of("").spell(&Vec::from_iter(path.iter().map(|it| &**it)))),
    })
}

/// Tells one among the private functions of an object from those that the compiler wrote.
fn is_static_function(symbol: &str) -> bool {
    match abi::is_mangled(symbol) {
        true if abi::is_microsoft(symbol) => !symbol.starts_with("??") && !symbol.contains('$'),
        true => names::is_file_local(symbol),
        // GCC does not mangle one in an `extern "C"` block.
        false => !symbol.starts_with('_') && !symbol.contains('.'),
    }
}

/// It constructs the variable at a thread's first use.
pub fn is_way_to_thread_local(symbol: &Symbol) -> bool {
    symbol.name.starts_with("_ZTW")
}

fn is_local(symbol: &Symbol, demangled: &str) -> bool {
    abi::role(&symbol.name) == Role::LocalStatic || [")::", "const::"].iter().any(|it| demangled.contains(it))
}

/// Whether it belongs to the code that livecpp writes around a submission.
fn is_ours(symbol: &str) -> bool {
    symbol.contains("livecpp")
        && symbol.replace(RETIRED, "").replace(UNNAMED_NAMESPACE, "").contains("livecpp")
}
