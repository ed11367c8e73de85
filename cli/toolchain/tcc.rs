//! What is particular to tcc. It compiles C in a few milliseconds, and passes over some of what it lacks
//! without a word.

use std::path::Path;

use anyhow::{Result, ensure};
use regex_lite::Regex;

const NAME: &str = "tcc";
pub const ONLY_C: &str = "tcc compiles only C, and this is C++; name g++ or clang++ with --compiler";

const SHIMS: &str = "livecpp-shims";

/// For a compiler that it does not know, glibc defines `__attribute__` as nothing. Every `packed` struct
/// after the first `#include` would silently get another layout, and so would glibc's own `epoll_event`.
const CDEFS: &str = "#include_next <sys/cdefs.h>\n#undef __attribute__\n";

/// tcc ignores these, though they change layouts or promise checks.
const IGNORED_FLAGS: &[&str] = &["-fshort-enums", "-fshort-wchar", "-fpack-struct", "-fsanitize="];
const IGNORED_ATTRIBUTES: &[&str] = &["vector_size", "ext_vector_type", "scalar_storage_order"];

pub fn is_named(compiler: &str) -> bool {
    let stem = Path::new(compiler).file_stem().unwrap_or_default().to_string_lossy();
    stem.rsplit('-').next().is_some_and(|last| last.eq_ignore_ascii_case(NAME))
}

/// Respells GCC's arguments.
pub fn arguments(for_gcc: Vec<String>) -> Result<Vec<String>> {
    let (mut arguments, mut last, mut for_linker) = (vec![format!("-I{SHIMS}")], Vec::new(), Vec::new());
    let mut words = for_gcc.into_iter();
    while let Some(word) = words.next() {
        ensure!(
            !IGNORED_FLAGS.iter().any(|flag| word.starts_with(flag)),
            "tcc would ignore {word}; name gcc or clang with --compiler"
        );
        // tcc has one list of folders. It knows -isystem, but leaves those headers out of its list of inputs.
        match &*word {
            "-iquote" => arguments.extend(words.next().map(|folder| format!("-I{folder}"))),
            "-isystem" | "-idirafter" => last.extend(words.next().map(|folder| format!("-I{folder}"))),
            "-Xlinker" => for_linker.extend(words.next()),
            _ => arguments.push(word),
        }
    }
    last.extend((!for_linker.is_empty()).then(|| format!("-Wl,{}", for_linker.join(","))));
    Ok([arguments, last].concat())
}

pub fn prepare(folder: &Path) -> std::io::Result<()> {
    let folder = folder.join(SHIMS).join("sys");
    fs_err::create_dir_all(&folder)?;
    fs_err::write(folder.join("cdefs.h"), CDEFS)
}

/// tcc puts each input on a line of its own, and escapes nothing.
pub fn escape_inputs(depfile: &Path) -> std::io::Result<()> {
    let Ok(rule) = std::fs::read_to_string(depfile) else { return Ok(()) };
    let files = rule.lines().skip(1).map(|line| line.trim_start().trim_end_matches(" \\"));
    let escaped = files.map(|file| format!(" {}", file.replace(' ', "\\ ").replace('$', "$$")));
    fs_err::write(depfile, format!("output:{}\n", String::from_iter(escaped)))
}

pub fn may_object(source: &[u8]) -> bool {
    IGNORED_ATTRIBUTES.iter().any(|name| memchr::memmem::find(source, name.as_bytes()).is_some())
}

pub fn objection(preprocessed: &[u8]) -> Option<String> {
    let names = IGNORED_ATTRIBUTES.join("|");
    let attribute = Regex::new(&format!(r#"\b__attribute(?:__)?\s*\(\s*\((?:[^;{{"]*\W)?_*({names})"#));
    let text = String::from_utf8_lossy(preprocessed);
    let found = attribute.expect("a valid pattern").captures(&text)?;
    Some(format!("tcc would ignore the attribute {}; name gcc or clang with --compiler", &found[1]))
}
