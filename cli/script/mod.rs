//! Builds one C or C++ file on its own: as a program for `livecpp run`, or as a module for a host.

mod bare;
mod c_main;
mod functions;
mod head;
mod host_flags;
mod module;
mod pe;
mod program;
mod service;
mod settings;
mod statements;
mod submission;
mod unit;

use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Serialize;

pub use program::program;
pub use service::serve;
pub use settings::Settings;

const SIZE_LIMIT: u64 = 32 << 20;

/// Variables that change which compiler, headers or libraries a script gets.
const ENVIRONMENT: &[&str] = &[
    "PATH",
    "CC",
    "CXX",
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
    "PKG_CONFIG_PATH",
    "PKG_CONFIG_LIBDIR",
    "PKG_CONFIG_SYSROOT_DIR",
];

/// The bytes of a script, in whatever encoding it has.
pub fn read(source: impl Read, name: &Path) -> Result<Vec<u8>> {
    let (mut text, name) = (Vec::new(), name.display());
    source.take(SIZE_LIMIT + 1).read_to_end(&mut text)?;
    ensure!(text.len() as u64 <= SIZE_LIMIT, "{name} is over the limit of {} MiB", SIZE_LIMIT >> 20);
    ensure!(!matches!(text[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]), "{name} is UTF-16; save it as UTF-8");
    ensure!(memchr::memchr(0, &text).is_none(), "{name} is not text; give a C or C++ source file");
    Ok(text)
}

/// Also without a byte-order mark. The lines keep their numbers.
fn without_shebang(text: &[u8]) -> &[u8] {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    if text.starts_with(b"#!") { &text[memchr::memchr(b'\n', text).unwrap_or(text.len())..] } else { text }
}

/// What decides a build's result besides the files that it reads, for a cache key.
fn circumstances(file: &Path, text: &[u8], settings: &Settings) -> impl Serialize {
    let variables = ENVIRONMENT.iter().map(std::env::var_os);
    let environment: Vec<_> = variables.map(|it| it.map(|it| it.to_string_lossy().into_owned())).collect();
    // Machines with different processors may share a home folder.
    let is_native = |text: &[u8]| memchr::memmem::find(text, b"=native").is_some();
    let is_for_this_processor = is_native(text) || settings.flags.iter().any(|it| is_native(it.as_bytes()));
    let processor = is_for_this_processor.then(crate::os::program::processor);
    (file.to_string_lossy(), blake3::hash(text).to_string(), settings, environment, processor)
}
