//! Mangled names, taken apart or made readable.

use super::abi;

/// What a symbol names.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Entity {
    /// Its namespaces, classes and own name, without template arguments.
    pub path: Vec<String>,
    /// A function's, in their parentheses; empty for data and for C.
    pub parameters: String,
    pub is_instantiation: bool,
}

/// In full. None for a mangling that the demangler does not know.
pub fn demangle(symbol: &str) -> Option<String> {
    abi::of(symbol).demangle(symbol)
}

/// With no return type.
pub fn signature(symbol: &str) -> Option<String> {
    super::common_names::demangle(symbol).or_else(|| abi::of(symbol).signature(symbol))
}

/// The readable form of a mangled type, as `typeid` gives it.
pub fn type_name(mangled: &str) -> String {
    let function = match mangled.strip_prefix('.') {
        // Microsoft's, after which the session may have put a version.
        Some(rest) => {
            format!("?f@@YAX{}@Z", rest.split('.').next().unwrap_or_default().trim_start_matches("?A"))
        }
        None => format!("_Z1f{}", mangled.trim_start_matches('*')),
    };
    let name = abi::of(&function).signature(&function);
    name.as_deref()
        .and_then(|name| name.strip_prefix("f(")?.strip_suffix(')'))
        .map_or(mangled.to_owned(), tidy)
}

pub fn entity(symbol: &str) -> Option<Entity> {
    let (name, whole) = (abi::of(symbol).name(symbol)?, abi::of(symbol).signature(symbol)?);
    let parameters = whole.strip_prefix(&name).unwrap_or_default().to_owned();
    // "guard variable for x" and its kin belong to x.
    let name = name.rsplit(" for ").next().unwrap_or_default();
    let operator = name.match_indices("operator").map(|(start, _)| start).find(|&start| {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        !name[..start].ends_with(is_word) && !name[start + "operator".len()..].starts_with(is_word)
    });
    let (named, operator) = name.split_at(operator.unwrap_or(name.len()));
    let mut depth = 0;
    let outside_arguments = named.chars().filter(|c| {
        depth += i32::from(*c == '<');
        let outside = depth == 0;
        depth -= i32::from(*c == '>');
        outside
    });
    let plain = outside_arguments.collect::<String>() + &operator.replace(' ', "");
    let has_arguments = operator.ends_with('>') && operator.contains('<') && !operator.ends_with("<=>");
    Some(Entity {
        path: plain.split("::").map(|part| part.trim_start_matches('~').to_owned()).collect(),
        parameters,
        is_instantiation: named.contains('<') || has_arguments,
    })
}

/// How source at global scope names a variable. None for one in a function or a template, or one of the compiler's.
pub fn source_name(symbol: &str) -> Option<String> {
    let name = abi::of(symbol).name(symbol)?.replace("(anonymous namespace)::", "");
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "_:".contains(c));
    (is_plain && abi::role(symbol) != abi::Role::LocalStatic).then(|| format!("::{name}"))
}

/// Whether a C++ symbol is `static` or in an unnamed namespace.
pub fn is_file_local(symbol: &str) -> bool {
    let mut rest = symbol.strip_prefix("_Z").unwrap_or_default();
    if let Some(nested) = rest.strip_prefix('N') {
        rest = nested;
        // An `L` follows the namespaces, each of which starts with its length.
        while let Some(digits) = rest.find(|c: char| !c.is_ascii_digit()).filter(|&digits| digits > 0) {
            rest = rest[..digits].parse().ok().and_then(|length| rest[digits..].get(length..)).unwrap_or("");
        }
    }
    rest.starts_with('L') || symbol.contains("_GLOBAL__N")
}

/// The identifiers that a mangled name may hold, found without parsing it: some are chance.
pub fn identifiers(symbol: &str) -> impl Iterator<Item = &str> {
    abi::of(symbol).identifiers(symbol).into_iter()
}

/// Template arguments that the standard library supplies when they are left out.
const DEFAULT_ARGUMENTS: &[&str] = &[
    "std::allocator<",
    "std::char_traits<",
    "std::less<",
    "std::hash<",
    "std::equal_to<",
    "std::default_delete<",
];

const ALIASES: &[(&str, &str)] = &[
    ("std::basic_string<char>", "std::string"),
    ("std::basic_string<wchar_t>", "std::wstring"),
    ("std::basic_string<char16_t>", "std::u16string"),
    ("std::basic_string<char32_t>", "std::u32string"),
    ("std::basic_string_view<char>", "std::string_view"),
    ("std::basic_ostream<char>", "std::ostream"),
    ("std::basic_istream<char>", "std::istream"),
    ("std::chrono::duration<long, std::ratio<1, 1000000000>>", "std::chrono::nanoseconds"),
    ("std::chrono::duration<long, std::ratio<1, 1000000>>", "std::chrono::microseconds"),
    ("std::chrono::duration<long, std::ratio<1, 1000>>", "std::chrono::milliseconds"),
    ("std::chrono::duration<long, std::ratio<1, 1>>", "std::chrono::seconds"),
    ("decltype(nullptr)", "std::nullptr_t"),
];

/// Spells the types in a demangled name or a compiler's message as a person would.
pub fn tidy(text: &str) -> String {
    tidied(text.to_owned())
}

/// Each step is skipped where it cannot apply, since a list of exports has thousands of names.
pub fn tidied(mut text: String) -> String {
    let is_standard = text.contains("std::");
    if text.contains('<') {
        if text.contains(", (") || text.contains("<(") {
            for cast in ["(unsigned long)", "(long)", "(unsigned int)", "(int)"] {
                text = replaced(text, &[(&format!(", {cast}"), ", "), (&format!("<{cast}"), "<")]);
            }
        }
        // The demangler writes a comma before an empty pack.
        while text.contains("> >") || text.contains(", >") {
            text = replaced(text, &[(", >", ">"), ("> >", ">>")]);
        }
    }
    if is_standard {
        text = without_default_arguments(replaced(text, &[("__cxx11::", ""), ("__1::", ""), ("_V2::", "")]));
    }
    if is_standard && (text.contains("std::basic_") || text.contains("std::chrono"))
        || text.contains("decltype")
    {
        text = replaced(text, ALIASES);
    }
    if text.contains("char") {
        text =
            replaced(text, &[("char const*", "const char*"), ("unsigned const char", "const unsigned char")]);
    }
    text
}

fn without_default_arguments(mut text: String) -> String {
    // Right to left, so that each is the last argument by the time it is looked at.
    let mut end = if text.contains(", std::") { text.len() } else { 0 };
    while let Some(comma) = memchr::memrchr(b',', &text.as_bytes()[..end]) {
        end = comma;
        let Some(argument) = text[comma..].strip_prefix(", ") else { continue };
        let length =
            DEFAULT_ARGUMENTS.iter().any(|it| argument.starts_with(it)).then(|| through_arguments(argument));
        if let Some(length) = length.flatten().filter(|&length| argument[length..].starts_with('>')) {
            text.replace_range(comma..comma + 2 + length, "");
        }
    }
    text
}

fn replaced(text: String, pairs: &[(&str, &str)]) -> String {
    pairs.iter().fold(text, |text, (old, new)| if text.contains(old) { text.replace(old, new) } else { text })
}

/// The length of `text` up to the `>` that closes its first `<`.
fn through_arguments(text: &str) -> Option<usize> {
    let mut depth = 0;
    let close = text.bytes().position(|byte| {
        depth += i32::from(byte == b'<') - i32::from(byte == b'>');
        byte == b'>' && depth == 0
    });
    close.map(|close| close + 1)
}
