//! Picks from an MSVC or clang-cl host's flags those that its plugins must share.
//!
//! Those that g++ has too get its spelling, which the rest of livecpp reads. All others start with a slash.

/// The first that fits counts. Each may have its value in the next word.
const WITH_VALUE: &[(&str, &str)] = &[
    ("external:I", "-isystem"),
    ("imsvc", "-isystem"),
    ("FI", "-include"),
    ("I", "-I"),
    ("D", "-D"),
    ("U", "-U"),
];
/// clang-cl's places for Microsoft's headers and libraries.
pub const SDK_OPTIONS: &[&str] =
    &["winsysroot", "vctoolsdir", "vctoolsversion", "winsdkdir", "winsdkversion"];

/// Flags that start with one of these decide what code means, or how it is laid out and called.
const SHARED_PREFIXES: &[&[&str]] = &[
    &["MD", "MT", "EH", "GR", "GS", "Gd", "Gr", "Gv", "Gz", "guard:", "Zl"],
    &["Zc:", "Zp", "Za", "permissive", "J", "vm", "vd", "volatile:", "await", "constexpr:"],
    &["arch:", "fp:", "openmp", "fsanitize=", "utf-8", "source-charset:", "execution-charset:"],
];
/// The same for what clang-cl takes from clang. These have no spelling with a slash.
const CLANG_PREFIXES: &[&str] = &["--target=", "-m", "-fms-", "-fno-ms-", "-fdelayed-", "-fno-delayed-"];

pub fn normalise(flags: &[String]) -> Vec<String> {
    let mut kept = Vec::new();
    let mut words = flags.iter();
    while let Some(word) = words.next() {
        let Some(flag) = word.strip_prefix(['/', '-']) else { continue };
        let mut value = |option: &str| match &flag[option.len()..] {
            "" => words.next().cloned().unwrap_or_default(),
            joined => joined.to_owned(),
        };
        if let Some(standard) = flag.strip_prefix("std:").or(flag.strip_prefix("std=")) {
            kept.push(format!("-std={standard}"));
        } else if let Some((option, portable)) = WITH_VALUE.iter().find(|(it, _)| flag.starts_with(it)) {
            kept.extend([(*portable).to_owned(), value(option)]);
        } else if let Some(option) = SDK_OPTIONS.iter().find(|it| flag.starts_with(**it)) {
            kept.push(format!("/{option}{}", value(option)));
        } else if ["isystem", "Xclang"].contains(&flag) {
            kept.extend([format!("-{flag}"), value(flag)]);
        } else if let Some(passed_on) = flag.strip_prefix("clang:") {
            kept.push(passed_on.to_owned());
        } else if CLANG_PREFIXES.iter().any(|prefix| word.starts_with(prefix)) {
            kept.push(word.clone());
        } else if flag == "X" || SHARED_PREFIXES.concat().iter().any(|prefix| flag.starts_with(prefix)) {
            kept.push(format!("/{flag}"));
        }
    }
    // Typed text is UTF-8, and MSVC refuses to be told twice.
    if !kept.iter().any(|flag| flag == "/utf-8" || flag.contains("-charset:")) {
        kept.push("/utf-8".to_owned());
    }
    kept
}

/// Those of the normalised `flags` that clang takes without `--driver-mode=cl`.
pub fn only_portable(flags: &[String]) -> Vec<String> {
    let is_value = |index: usize| index > 0 && super::spell::takes_value(&flags[index - 1]);
    let portable = flags.iter().enumerate().filter(|&(index, flag)| is_value(index) || flag.starts_with('-'));
    portable.map(|(_, flag)| flag.replace("c++latest", "c++2b").replace("preview", "")).collect()
}
