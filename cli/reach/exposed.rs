//! Locals that the host has named with `livecpp::expose`. Each use asks the host for the address again, so code
//! that outlives the guard gets an error.

use super::{Program, tag, tokens_of};
use crate::binary::names;
use crate::host::Exposed;
use crate::session::outline::FILE_NAMESPACE;
use crate::session::syntax::token::words;
use crate::session::syntax::tokens::Tokens;
use crate::session::{Borrowed, Session, string_literal};
use goblin::elf::Elf;
use regex_lite::Regex;

/// Declares its type. `file` is the tag of the file that exposed it.
pub fn declare(local: &Exposed, file: Option<&str>, session: &Session) -> Result<Borrowed, String> {
    let Exposed { name, type_name, size, .. } = local;
    let own = format!("{FILE_NAMESPACE}{}::", file.unwrap_or_default());
    let type_ = type_name.replace("{anonymous}::", &own).replace("(anonymous namespace)::", &own);
    if [")::", "<lambda", "(lambda", "<unnamed", "(unnamed"].iter().any(|mark| type_.contains(mark)) {
        return Err(has_no_name(local));
    }
    if let Some(rival) = session.type_named_in(&type_) {
        return Err(format!(
            "`{name}` has the host's `{rival}`, and the session has defined its own; .undo that"
        ));
    }
    let alias = alias(local);
    let text = format!(r#"using {alias} = {type_}; static_assert(sizeof({alias}) == {size}, "");"#);
    Ok(Borrowed::new(&format!("livecpp-exposed-{alias}"), tokens_of(&text, None)))
}

/// clang spells a function's own type as if it were global, so only a mangled name tells whether the spelling
/// leads to the right type.
pub(super) fn check_spelling(local: &Exposed, program: &Program) -> Result<(), String> {
    let Exposed { name, type_name, .. } = local;
    let is_own = match local.mangled.as_deref() {
        Some("") | None => {
            let signatures = signatures(program);
            // An older runtime leaves no symbol behind when it is optimised, and its hosts must work on.
            let is_unknown = signatures.is_empty() || program.stripped().is_some();
            if is_unknown && local.mangled.is_some() && may_name_own_type(type_name) {
                return Err(format!(
                    "`{name}` has the type `{type_name}`, and nothing tells whether that is a function's own; \
                     build the host with RTTI"
                ));
            }
            // No symbol says which local it is for, so any own type of that name counts.
            let ends_scope = |symbol: &str, word: &str| {
                ["E", "EN"].iter().any(|end| symbol.contains(&format!("{end}{}{word}", word.len())))
            };
            let mut of_own_types = signatures.iter().filter(|symbol| holds_own_type(symbol));
            of_own_types.any(|symbol| words(type_name).any(|word| ends_scope(symbol, word)))
        }
        Some(symbol) if symbol.starts_with('?') => holds_own_type(symbol),
        Some(type_) => holds_own_type(&format!("_Z1f{}", type_.trim_start_matches('*'))),
    };
    if is_own { Err(has_no_name(local)) } else { Ok(()) }
}

fn has_no_name(Exposed { name, type_name, .. }: &Exposed) -> String {
    format!("`{name}` has the type `{type_name}`, which has no name outside its function")
}

/// The symbols of `signature_of`, one for each type that the host exposes.
fn signatures(program: &Program) -> Vec<&str> {
    let mut found = Vec::new();
    for elf in program.0.iter().filter_map(|module| Elf::parse(&module.debug_info.bytes).ok()) {
        let names = elf.syms.iter().filter_map(|symbol| elf.strtab.get_at(symbol.st_name));
        found.extend(names.filter(|name| name.starts_with("_ZN7livecpp6detail12signature_ofI")));
    }
    found
}

/// A function's own type is spelled with no namespace.
fn may_name_own_type(type_name: &str) -> bool {
    let tokens = tokens_of(type_name, None);
    let is_qualified = |index: usize| index > 0 && tokens[index - 1].is("::");
    tokens.iter().enumerate().any(|(index, it)| it.is_identifier() && !it.is("std") && !is_qualified(index))
}

/// Whether some name in the symbol has a function for its scope.
fn holds_own_type(symbol: &str) -> bool {
    let Some(mangled) = symbol.strip_prefix("_Z") else {
        // Microsoft's mangling numbers the scope, and then gives the function's symbol.
        return Regex::new(r"@\?(?:\d|[A-P]+@)\?\?").expect("a valid pattern").is_match(symbol);
    };
    // Such a scope opens with a Z. So may an identifier, a symbol as an argument, and a back-reference.
    let readable = names::demangle(symbol).unwrap_or_default();
    let mut identifiers = Vec::from_iter(words(&readable));
    identifiers.sort_by_key(|word| std::cmp::Reverse(word.len()));
    let without = |rest: String, word: &&str| rest.replace(&format!("{}{word}", word.len()), " ");
    identifiers.iter().fold(mangled.to_owned(), without).replace("L_Z", "").replace("Z_", "").contains('Z')
}

pub fn expression(local: &Exposed) -> String {
    let (name, type_name) = (string_literal(&local.name), string_literal(identity(local)));
    format!("(*static_cast<{}*>(::livecpp::detail::exposed({name}, {type_name})))", alias(local))
}

/// The token at `index`, and the others like it unless one of them may declare a variable of that name.
/// g++ reports only the first use in each function.
pub fn uses(typed: &Tokens, index: usize) -> Vec<usize> {
    let same = (0..typed.len()).filter(|&it| typed[it].text == typed[index].text);
    let same: Vec<_> = same.filter(|&it| !typed.before(it).is_any(&[".", "->", "::"])).collect();
    let may_declare = |&it: &usize| {
        let before = typed.before(it);
        it != index
            && (before.is_identifier()
                || before.is_type_word()
                || before.is_any(&["&", "&&", "*", ">", "[", ",", "const"]))
    };
    if same.iter().any(may_declare) { vec![index] } else { same }
}

/// By which the runtime tells the local from a later one of its name and another type.
fn identity(local: &Exposed) -> &str {
    local.mangled.as_ref().filter(|mangled| !mangled.is_empty()).unwrap_or(&local.type_name)
}

fn alias(local: &Exposed) -> String {
    format!("livecpp_exposed_{}", tag(&format!("{} {}", local.type_name, local.file)))
}
