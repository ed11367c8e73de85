//! Takes our scaffolding out of the names that a user is shown.

use crate::binary::{abi, names};
use regex_lite::Regex;
use std::sync::LazyLock;

static REWRITES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let rewrites = [
        (r"; did you mean '\w*livecpp\w*'\?", ""),
        (r"livecpp_(unnamed|(file|header)_\w+)::", ""),
        (r"livecpp_(file|header)_\w+'", "'"),
        (
            r"livecpp_(last_statements|(statements|lambda|type)_\d+_\d+)(\(\))?(::\{lambda(\(\))?#\d+\}::operator\(\)\(\) const)?::",
            "",
        ),
        (r"livecpp_(class|union|bound)_\d+_\d+", "(unnamed)"),
        (r"livecpp_copy_", ""),
        (r"\(\(void\)livecpp::detail::each_round\(\), ([^']*)\)'", "$1'"),
        (r#"\*\(livecpp_exposed_\w+\*\)livecpp::detail::exposed\([^"]*"(\w+)"[^"]*"[^"]*"\)\)"#, "$1"),
        (r"__livecpp4294967295", ""),
        (r"__livecpp\d+::", "::"),
        (r"__livecpp\d+", " (replaced)"),
        (r"\{lambda(\([^{}]*\))?#\d+\}", "lambda$1"),
    ];
    rewrites
        .into_iter()
        .map(|(pattern, with)| (Regex::new(pattern).expect("a valid pattern"), with))
        .collect()
});

/// A compiler's message, a demangled name or a type.
pub fn text(text: &str) -> String {
    let mut text = names::tidy(text);
    if text.contains("livecpp") || text.contains("{lambda") {
        for (pattern, with) in REWRITES.iter() {
            text = pattern.replace_all(&text, *with).into_owned();
        }
    }
    text
}

/// A printed value, in which an enumerator of a replaced type has its retired name.
pub fn value(value: String) -> String {
    static OURS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"__livecpp\d+|livecpp_(unnamed|file_\w+)::|livecpp_class_\d+_\d+::")
            .expect("a valid pattern")
    });
    if value.contains("livecpp") { OURS.replace_all(&value, "").into_owned() } else { value }
}

/// A symbol of the session, or any other.
pub fn symbol(symbol: &str) -> String {
    let name = symbol.split('.').next().unwrap_or_default();
    // Microsoft's names hold the return type of every function, and not of templates alone.
    let read = if abi::is_microsoft(name) { names::signature } else { names::demangle };
    text(&read(name).unwrap_or_else(|| name.to_owned()))
}

/// Whether this function is the top level of a submission, and no function of the user's.
pub fn is_top_level(function: &str) -> bool {
    let ours = ["livecpp_last_statements", "livecpp_statements_", "livecpp_lambda_"];
    let compilers = ["_GLOBAL__sub_I", "__static_initialization_and_destruction", "__cxx_global_var_init"];
    if abi::is_microsoft(function) {
        return function.starts_with("??__E") || ours.iter().any(|name| function[1..].starts_with(name));
    }
    compilers.iter().any(|name| function.contains(name))
        || ours.iter().any(|name| function.contains(name))
            && !function.starts_with("_ZZ")
            && !function.starts_with("_ZN")
}
