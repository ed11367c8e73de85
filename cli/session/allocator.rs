//! Refuses a typed or included replacement of the program's allocator. The host and its libraries are bound to the one that they
//! started with, so only part of the allocations would reach it, and memory could pass from one to the other.

use super::readable;
use super::syntax::Refusal;
use super::syntax::token::Token;
use super::translate::Translation;
use crate::binary::{Object, SymbolKind};
use regex_lite::Regex;
use std::sync::LazyLock;

const OF_C: &[&str] = &["malloc", "calloc", "realloc", "free", "aligned_alloc", "posix_memalign", "memalign"];

/// The replaceable forms. Any other is a placement form, which only its own callers use.
static OPERATOR: LazyLock<Regex> = LazyLock::new(|| {
    let size = "unsigned (long|long long|__int64)";
    let rest = r"(, ?(enum )?std::align_val_t)?(, ?(struct )?std::nothrow_t const ?&)?";
    let pattern = format!(r"^operator (new ?(\[\])?\({size}|delete ?(\[\])?\(void ?\*(, ?{size})?){rest}\)$");
    Regex::new(&pattern).expect("a valid pattern")
});

/// `object` is what `tokens` compiled to.
pub fn refusal(tokens: &[Token], translation: &Translation, object: &Object) -> Option<Refusal> {
    let include = tokens.iter().find(|token| token.is_directive(&["include"]));
    let typed = translation.function_names.iter().filter_map(|names| names.last().map(|it| &**it));
    typed.chain(include.map(|_| "operator")).find_map(|word| {
        let mut defined =
            object.symbols.iter().filter(|it| it.kind == SymbolKind::Code && it.is_defined_once());
        let name = match word {
            "operator" => {
                defined.map(|it| readable::symbol(&it.name)).find(|name| OPERATOR.is_match(name))?
            }
            word if OF_C.contains(&word) => defined.find(|symbol| symbol.name == word)?.name.clone(),
            _ => return None,
        };
        let message = format!(
            "`{name}` cannot be replaced in a running program, whose libraries would keep the old one; \
             define it in the host's source, or make it a member of a class"
        );
        let is_name = |pair: &&[Token]| pair[0].is(word) && pair[1].is_any(&["new", "delete", "("]);
        Some(Refusal::new(
            message,
            tokens.windows(2).find(is_name).map(|pair| &pair[0]).or(include).and_then(|it| it.at),
        ))
    })
}
