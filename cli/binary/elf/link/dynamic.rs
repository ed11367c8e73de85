//! The tables that the loader reads: what the library offers and needs, and where addresses go.

use std::collections::BTreeSet;

use object::elf::{self, VersionFlags, VersionIndex};
use object::write::elf::{GnuHashTable, Rel, Sym, Vernaux, Verneed};
use serde::{Deserialize, Serialize};

use super::file::{File, Part, Place, add_name, encoder};
use super::input::Symbol;

/// The numbers below it mean a local symbol, and one with no version.
const FIRST_VERSION: usize = 2;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version {
    /// As it names itself, such as `libc.so.6`.
    pub library: String,
    pub name: String,
}

/// A word in which the loader stores a symbol's address, plus the addend.
pub struct Pointer {
    pub at: Place,
    pub symbol: usize,
    pub addend: i64,
}

pub struct DynamicTables<'a> {
    symbols: &'a [Symbol<'a>],
    pointers: &'a [Pointer],
    /// For each of `symbols`, its number in the loader's table, or 0.
    numbers: Vec<u32>,
    /// That table: each entry's place in `symbols`, and its name's offset in `names`.
    entries: Vec<(usize, u32)>,
    /// The offsets of the names of the libraries that `needed_versions` asks for.
    libraries: Vec<u32>,
    names: Vec<u8>,
    hash: Vec<u8>,
    versions: Vec<u8>,
    needed_versions: Vec<u8>,
}

impl<'a> DynamicTables<'a> {
    pub fn new<'v>(
        symbols: &'a [Symbol],
        pointers: &'a [Pointer],
        version_of: impl Fn(&[u8]) -> Option<&'v Version>,
    ) -> Self {
        let used = pointers.iter().map(|pointer| pointer.symbol);
        let imports = BTreeSet::from_iter(used.filter(|&index| symbols[index].place.is_none()));
        let (exports, hash) = hashed_exports(symbols, 1 + imports.len());
        let (mut names, mut numbers, mut entries) = (Vec::new(), vec![0; symbols.len()], Vec::new());
        for (number, index) in [0].into_iter().chain(imports).chain(exports).enumerate() {
            numbers[index] = number as u32;
            entries.push((index, add_name(&mut names, symbols[index].name)));
        }
        let (libraries, versions, needed_versions) = Default::default();
        let mut tables =
            Self { symbols, pointers, numbers, entries, libraries, names, hash, versions, needed_versions };
        tables.ask_for_versions(version_of);
        tables
    }

    fn ask_for_versions<'v>(&mut self, version_of: impl Fn(&[u8]) -> Option<&'v Version>) {
        let of_import = |symbol: &Symbol| symbol.place.is_none().then(|| version_of(symbol.name)).flatten();
        let wanted = Vec::from_iter(self.entries.iter().map(|&(index, _)| of_import(&self.symbols[index])));
        let distinct = Vec::from_iter(BTreeSet::from_iter(wanted.iter().flatten().copied()));
        let number = |version: &Version| {
            VersionIndex((FIRST_VERSION + distinct.partition_point(|it| *it < version)) as u16)
        };
        for (entry, version) in wanted.iter().enumerate() {
            let plain = if entry == 0 { elf::VER_NDX_LOCAL } else { elf::VER_NDX_GLOBAL };
            encoder().gnu_versym(&mut self.versions, version.map_or(plain, number).versym(false));
        }
        let mut libraries = distinct.chunk_by(|one, other| one.library == other.library).peekable();
        while let Some(versions) = libraries.next() {
            let file = add_name(&mut self.names, versions[0].library.as_bytes());
            self.libraries.push(file);
            let library = Verneed { version: elf::VER_NEED_CURRENT, aux_count: versions.len() as u16, file };
            encoder().gnu_verneed(&mut self.needed_versions, libraries.peek().is_some(), &library);
            for (position, version) in versions.iter().enumerate() {
                let text = version.name.as_bytes();
                let (name, hash) = (add_name(&mut self.names, text), elf::hash(text));
                let need = Vernaux { flags: VersionFlags(0), index: number(version), name, hash };
                encoder().gnu_vernaux(&mut self.needed_versions, position + 1 < versions.len(), &need);
            }
        }
    }

    pub fn write(&self, file: &mut File) {
        let (mut symbols, mut relocations, mut dynamic) = (Vec::new(), Vec::new(), Vec::new());
        for &(index, st_name) in &self.entries {
            encoder().symbol(&mut symbols, &Sym { st_name, ..file.entry(&self.symbols[index]) });
        }
        for &Pointer { at, symbol, addend } in self.pointers {
            let (r_offset, r_sym) = (file.address(at), self.numbers[symbol]);
            let (r_type, r_addend) = match self.symbols[symbol].place.filter(|_| r_sym == 0) {
                Some(own) => (elf::R_X86_64_RELATIVE, file.address(own).cast_signed() + addend),
                None => (elf::R_X86_64_64, addend),
            };
            encoder().relocation(&mut relocations, true, &Rel { r_offset, r_sym, r_type, r_addend });
        }
        file[Part::DynamicSymbols].bytes = symbols;
        file[Part::Relocations].bytes = relocations;
        file[Part::DynamicNames].bytes.clone_from(&self.names);
        file[Part::Hash].bytes.clone_from(&self.hash);
        file[Part::Versions].bytes.clone_from(&self.versions);
        file[Part::NeededVersions].bytes.clone_from(&self.needed_versions);
        file[Part::NeededVersions].header.sh_info = self.libraries.len() as u32;
        for (tag, value) in self.directory(file) {
            encoder().dynamic(&mut dynamic, tag, value).expect("only a 32-bit file has limits");
        }
        file[Part::Dynamic].bytes = dynamic;
    }

    fn directory(&self, file: &File) -> Vec<(elf::DynamicTag, u64)> {
        let address = |part: Part| file.address(part.start());
        let size = |part: Part| file[part].bytes.len() as u64;
        let mut entries = Vec::from_iter(self.libraries.iter().map(|&name| (elf::DT_NEEDED, name.into())));
        if !self.libraries.is_empty() {
            entries.extend([
                (elf::DT_VERSYM, address(Part::Versions)),
                (elf::DT_VERNEED, address(Part::NeededVersions)),
                (elf::DT_VERNEEDNUM, self.libraries.len() as u64),
            ]);
        }
        entries.extend([
            (elf::DT_SYMTAB, address(Part::DynamicSymbols)),
            (elf::DT_SYMENT, encoder().sym_size()),
            (elf::DT_STRTAB, address(Part::DynamicNames)),
            (elf::DT_STRSZ, size(Part::DynamicNames)),
            (elf::DT_GNU_HASH, address(Part::Hash)),
            (elf::DT_RELA, address(Part::Relocations)),
            (elf::DT_RELASZ, size(Part::Relocations)),
            (elf::DT_RELAENT, encoder().rel_size(true)),
            (elf::DT_INIT_ARRAY, address(Part::Initialisers)),
            (elf::DT_INIT_ARRAYSZ, size(Part::Initialisers)),
            (elf::DT_NULL, 0),
        ]);
        entries
    }
}

/// The exported symbols in the order that the hash table needs, and that table. They are numbered from `first`.
fn hashed_exports(symbols: &[Symbol], first: usize) -> (Vec<usize>, Vec<u8>) {
    let exported = symbols.iter().enumerate().filter(|(_, it)| it.is_dynamic() && it.place.is_some());
    let mut exports = Vec::from_iter(exported.map(|(index, it)| (index, elf::gnu_hash(it.name))));
    let symbol_count = exports.len() as u32;
    let bucket_count = (symbol_count / 2) | 1;
    exports.sort_by_key(|(_, hash)| hash % bucket_count);
    // Each later look-up passes every plugin, so the filter is given 16 bits or more for each name.
    let bloom_count = symbol_count.div_ceil(4).next_power_of_two();
    let table =
        GnuHashTable { bucket_count, bloom_count, bloom_shift: 26, symbol_base: first as u32, symbol_count };
    let mut bytes = Vec::new();
    encoder().gnu_hash_table(&mut bytes, &table, |number| exports[number as usize].1);
    (exports.into_iter().map(|(index, _)| index).collect(), bytes)
}
