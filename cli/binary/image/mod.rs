//! A linked executable or shared library of any platform, as a list of what it defines.

pub(crate) mod elf;
mod mach;
pub mod pe;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use memmap2::Mmap;

pub struct Image {
    pub format: Format,
    /// As in a target triple. A fat file has its first.
    pub architecture: &'static str,
    pub is_executable: bool,
    pub exports: Vec<Symbol>,
    /// PE exports that have only an ordinal.
    pub unnamed_exports: usize,
    /// The rest of its symbol table. Empty unless [`Detail::Everything`] was asked for.
    pub unexported: Vec<Symbol>,
    pub is_stripped: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Elf,
    Pe,
    MachO,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Exports,
    Everything,
}

#[derive(Clone, Debug, Default)]
pub struct Symbol {
    /// Without the underscore that Mach-O and i386 objects put before each.
    pub name: String,
    pub scope: Scope,
    pub is_data: bool,
    pub is_writable: bool,
    pub is_thread_local: bool,
    /// Inline or instantiated. Linking erases this from a hidden symbol.
    pub is_weak: bool,
    /// A library's variable that a copy relocation moves into the executable.
    pub is_copy: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scope {
    #[default]
    Exported,
    /// Exported by some architectures of a fat file, but not by this one.
    NotFor(&'static str),
    /// Visible to the linker, which was not asked to export it.
    Global,
    Hidden,
    FileLocal,
}

impl Image {
    pub fn read(path: &Path, detail: Detail) -> Result<Image> {
        Self::parse(&map(path)?, detail).with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn parse(bytes: &[u8], detail: Detail) -> Result<Image> {
        const WANTED: &str = "give a linked executable or shared library: ELF, PE or Mach-O";
        let (format, image) = match bytes {
            [] => bail!("it is empty; build it again"),
            [0x7f, b'E', b'L', b'F', ..] => ("ELF", elf::parse(bytes, detail)),
            [b'M', b'Z', ..] => ("PE", pe::parse(bytes, detail)),
            [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] | [0xfe, 0xed, 0xfa, 0xce | 0xcf, ..] => {
                ("Mach-O", mach::parse(bytes, detail))
            }
            // A Java class has the same magic, then a version of 45 or more.
            [0xca, 0xfe, 0xba, 0xbe | 0xbf, 0, 0, 0, 1..45, ..] => {
                ("fat Mach-O", mach::parse_fat(bytes, detail))
            }
            [b'!', b'<', ..] => bail!("it is a static or import library, which exports nothing; {WANTED}"),
            _ => bail!("its format is unknown; {WANTED}"),
        };
        match image {
            Ok(image) => image.with_context(|| format!("it is {format}, but not linked; {WANTED}")),
            Err(cause) => bail!("the {format} file is cut off or damaged ({cause}); build or copy it again"),
        }
    }

    /// A name from one of its objects, as [`Symbol::name`] spells it.
    pub fn undecorated<'a>(&self, name: &'a str) -> &'a str {
        let has_prefix =
            self.format == Format::MachO || self.format == Format::Pe && self.architecture == "i386";
        name.strip_prefix('_').filter(|_| has_prefix).unwrap_or(name)
    }

    pub fn has_msvc_names(&self) -> bool {
        self.format == Format::Pe && self.exports.iter().any(|symbol| symbol.name.starts_with('?'))
    }

    /// Takes the symbol table, which repeats the exports.
    fn with_table(mut self, mut table: Vec<Symbol>) -> Image {
        let exported: HashSet<_> = self.exports.iter().map(|symbol| &*symbol.name).collect();
        // A dot marks a part or a clone that the optimiser made.
        table.retain(|it| !exported.contains(&*it.name) && !it.name.contains('.') && !it.name.is_empty());
        self.unexported = table;
        self
    }
}

/// Whether the file starts as a Windows executable or DLL does.
pub fn is_for_windows(path: &Path) -> bool {
    map(path).is_ok_and(|bytes| bytes.starts_with(b"MZ"))
}

/// Whether the file starts as a 64-bit or universal Mach-O file does.
pub fn is_for_macos(path: &Path) -> bool {
    map(path).is_ok_and(|bytes| matches!(*bytes, [0xcf, 0xfa, 0xed, 0xfe, ..] | [0xca, 0xfe, 0xba, ..]))
}

pub fn map(path: &Path) -> Result<Mmap> {
    // Asked first, since opening a FIFO would block.
    ensure!(fs_err::metadata(path)?.is_file(), "{} is not a file; name the built binary", path.display());
    // SAFETY: linkers replace a file rather than rewrite it, so the mapping stays whole.
    Ok(unsafe { Mmap::map(fs_err::File::open(path)?.file()) }?)
}

pub(super) fn part(bytes: &[u8], start: u64, size: u64) -> Result<&[u8]> {
    let range = || Some(start.try_into().ok()?..start.checked_add(size)?.try_into().ok()?);
    range().and_then(|range| bytes.get(range)).context("a part lies past its end")
}

pub(super) fn text_at(bytes: &[u8], start: usize) -> Result<&str> {
    let rest = bytes.get(start..).context("a name lies past its end")?;
    Ok(std::str::from_utf8(&rest[..memchr::memchr(0, rest).context("a name has no end")?])?)
}
