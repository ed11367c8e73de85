//! Tells which standard header declares a name that the compiler does not know.

/// Each line is a header, then its better-known names. Most that the prelude has are left out.
const TABLE: &str = include_str!("standard_headers.txt");

/// How compilers say that a name is unknown, or only declared.
const COMPLAINTS: &[&str] = &[
    "not declared",
    "not been declared",
    "not a member of 'std",
    "does not name a",
    "is not a namespace-name",
    "incomplete type",
    "undeclared identifier",
    "in namespace 'std",
    "unknown type name",
    "no template named",
    "undefined template",
];

const C_HEADERS: &str = "cassert cctype cfloat cinttypes climits cmath csignal cstdarg cstring ctime";

/// Headers that are empty or absent before some standard.
const LATER: &[(u32, &str)] = &[
    (2017, "any charconv execution filesystem memory_resource optional string_view variant"),
    (2020, "barrier bit compare concepts coroutine format latch numbers ranges semaphore source_location"),
    (2020, "span stop_token syncstream"),
    (2023, "expected print"),
];

/// The cure, if the error is about a standard name.
pub fn suggest(message: &str) -> Option<String> {
    let complaint = message.split("; did you mean").next()?;
    COMPLAINTS.iter().find(|words| complaint.contains(*words))?;
    // clang names the namespace last; both compilers quote a variable's type or declaration.
    let is_elsewhere = complaint.contains("in namespace '") && !complaint.contains("in namespace 'std");
    let quoted =
        complaint.split('\'').skip(1).step_by(2).find(|text| *text != "struct" && *text != "class")?;
    let path = quoted.split(['<', ' ']).find(|word| !["const", "struct", "class"].contains(word))?;
    let mut parts = path.split("::").filter(|part| *part != "std" && !part.starts_with("__"));
    let name = parts.next().filter(|_| !is_elsewhere)?.trim_start_matches("basic_");
    let (header, _) = entries().find(|(_, names)| names.split(' ').any(|it| it == name))?;
    // Without `std::`, a name such as `list` is more likely a variable that the user has yet to declare.
    let is_from_c = C_HEADERS.split(' ').any(|it| it == header);
    let is_used_as_type = ["template", "type"].iter().any(|word| complaint.contains(word));
    (is_from_c || is_used_as_type || complaint.contains("std")).then_some(())?;
    let year = LATER.iter().find(|(_, headers)| headers.split(' ').any(|it| it == header));
    let standard = year.map(|(year, _)| format!(", from C++{} on", year % 100)).unwrap_or_default();
    Some(format!("the standard `{name}` needs `#include <{header}>`{standard}"))
}

pub fn all() -> impl Iterator<Item = &'static str> {
    let prelude = include_str!("../../pch/prelude.h").lines();
    let included = prelude.filter_map(|line| line.strip_prefix("#include <")?.strip_suffix('>'));
    entries().map(|(header, _)| header).chain(included)
}

fn entries() -> impl Iterator<Item = (&'static str, &'static str)> {
    TABLE.lines().filter_map(|line| line.split_once(": "))
}
