//! The executable and libraries of a running host, with the definitions in their full symbol tables.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use goblin::elf::{Elf, Sym, Symtab, program_header, sym};

use crate::binary::image::{self, Scope};
use crate::binary::names;
use crate::os::{Mapping, process};

pub struct Module {
    pub path: PathBuf,
    /// What the loader added to each address.
    pub base: u64,
    pub is_stripped: bool,
    /// A module that is closed, built again and opened may come back at the same place.
    pub linked_at: SystemTime,
    /// Where its first byte is mapped.
    start: u64,
    /// Exported functions, which need no help, are left out.
    definitions: HashMap<Box<str>, Definition>,
}

pub struct Definition {
    pub value: u64,
    pub size: u64,
    pub kind: u8,
    pub is_hidden: bool,
}

impl Module {
    /// The executable, then each library that is no plugin. Those in `known` are not read again.
    pub fn loaded_in(pid: u32, mut known: Vec<Module>) -> Result<Vec<Module>> {
        let link = process::image(pid);
        // A host that has ended is reported by whoever talks to it next.
        let (Ok(executable), Ok(maps)) = (process::executable(pid), process::mappings(pid)) else {
            return Ok(known);
        };
        let mut modules = Vec::new();
        let guest_machine = process::is_emulated(pid).then(|| machine_of(&link));
        for (path, start) in mapped_code(&maps, guest_machine.is_some()) {
            // The emulator and its own libraries lie among the host's.
            if guest_machine
                .is_some_and(|machine| path != executable && path.exists() && machine_of(path) != machine)
            {
                continue;
            }
            let is_executable = path == executable;
            // A rebuild replaces the file, and the mapping is then named "... (deleted)".
            let linked_at = path.metadata().and_then(|file| file.modified()).ok();
            let is_same = |it: &Module| {
                it.start == start
                    && linked_at.is_none_or(|time| time == it.linked_at)
                    && path.to_string_lossy().starts_with(&*it.path.to_string_lossy())
            };
            let module = match known.iter().position(is_same) {
                Some(index) => known.swap_remove(index),
                None if is_executable => Self::read(&link, path, start)?,
                // Code may also be mapped from a file that is not ELF, or is gone.
                None => match Self::read(path, path, start) {
                    Ok(module) => module,
                    Err(_) => continue,
                },
            };
            modules.insert(if is_executable { 0 } else { modules.len() }, module);
        }
        Ok(modules)
    }

    /// One of another format, whose symbols the caller has read.
    pub fn described(path: PathBuf, base: u64, is_stripped: bool, linked_at: SystemTime) -> Module {
        Module { path, base, is_stripped, linked_at, start: base, definitions: HashMap::new() }
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// False once a rebuild has replaced the file that the host mapped.
    pub fn is_on_disk(&self, pid: u32) -> bool {
        let maps = process::mappings(pid).unwrap_or_default();
        mapped_code(&maps, process::is_emulated(pid)).contains(&(&self.path, self.start))
    }

    /// Those of the `wanted` names that it offers the loader.
    pub fn exports(&self, wanted: &[String]) -> Result<HashMap<String, Definition>> {
        let bytes = image::map(&self.path)?;
        let elf = Elf::parse(&bytes)?;
        // glibc keeps `step` and `advance` only for old programs.
        let is_obsolete =
            |index| elf.versym.as_ref().and_then(|it| it.get_at(index)).is_some_and(|it| it.is_hidden());
        let defined = (elf.dynsyms.iter().enumerate())
            .filter(|&(index, it)| it.st_shndx != 0 && it.st_bind() != sym::STB_LOCAL && !is_obsolete(index));
        let named = defined.filter_map(|(_, it)| {
            let name = wanted.iter().find(|name| elf.dynstrtab.get_at(it.st_name) == Some(name))?;
            let definition =
                Definition { value: it.st_value, size: it.st_size, kind: it.st_type(), is_hidden: false };
            Some((name.clone(), definition))
        });
        Ok(named.collect())
    }

    pub fn definition(&self, name: &str) -> Option<&Definition> {
        self.definitions.get(name)
    }

    fn read(file: &Path, path: &Path, start: u64) -> Result<Module> {
        let bytes = image::map(file)?;
        let elf = image::elf::outline(&bytes)?;
        let first = elf.program_headers.iter().find(|segment| segment.p_type == program_header::PT_LOAD);
        let base = start.wrapping_sub(first.map_or(0, |segment| segment.p_vaddr - segment.p_offset));

        let (mut definitions, is_stripped) = (HashMap::new(), is_stripped(&elf.syms));
        for (name, symbol, scope) in self::definitions(&elf.syms, image::elf::table_names(&elf, &bytes)) {
            let is_hidden = scope == Scope::Hidden;
            if is_hidden || scope == Scope::Global && !symbol.is_function() {
                let definition = Definition {
                    value: symbol.st_value,
                    size: symbol.st_size,
                    kind: symbol.st_type(),
                    is_hidden,
                };
                definitions.insert(name.into(), definition);
            }
        }
        let linked_at = fs_err::metadata(file)?.modified()?;
        Ok(Module { path: path.to_owned(), base, is_stripped, linked_at, start, definitions })
    }
}

impl Definition {
    pub fn is_thread_local(&self) -> bool {
        self.kind == sym::STT_TLS
    }
}

/// `strip -x` leaves a table with no local symbols, though every module starts with some.
pub fn is_stripped(symbols: &Symtab) -> bool {
    !symbols.iter().any(|symbol| symbol.is_function() && symbol.st_bind() == sym::STB_LOCAL)
}

/// The functions and data in the symbol table of a linked file.
///
/// Linking makes a hidden symbol local, as a static is. Some linkers keep its visibility, GNU ld lists
/// it under a file with no name, and others leave no trace. But C++ mangles the name of a static, so
/// that it can match no other, and only the statics of C need to be told apart.
pub fn definitions<'a>(symbols: &Symtab<'a>, names: &'a [u8]) -> impl Iterator<Item = (&'a str, Sym, Scope)> {
    let mut file = "";
    symbols.iter().filter_map(move |symbol| {
        let name = std::ffi::CStr::from_bytes_until_nul(names.get(symbol.st_name..)?).ok()?.to_str().ok()?;
        if symbol.st_type() == sym::STT_FILE {
            file = name;
        }
        let is_local = symbol.st_bind() == sym::STB_LOCAL;
        let is_marked = [sym::STV_HIDDEN, sym::STV_INTERNAL].contains(&symbol.st_visibility());
        // GCC does not mangle a static function in an `extern "C"` block either.
        let may_be_c =
            !name.starts_with("_Z") && (file.ends_with(".c") || symbol.is_function() && !file.is_empty());
        let scope = match is_local || is_marked {
            true if !is_marked && (may_be_c || names::is_file_local(name)) => Scope::FileLocal,
            true => Scope::Hidden,
            false => Scope::Global,
        };
        let kinds = [sym::STT_FUNC, sym::STT_GNU_IFUNC, sym::STT_OBJECT, sym::STT_TLS];
        let is_wanted = kinds.contains(&symbol.st_type()) && symbol.st_shndx != 0;
        is_wanted.then_some((name, symbol, scope))
    })
}

fn machine_of(file: &Path) -> Option<u16> {
    Some(Elf::parse_header(&image::map(file).ok()?).ok()?.e_machine)
}

/// Each file that has code mapped, with the address of its first byte. An emulator maps code as data.
fn mapped_code(maps: &[Mapping], is_emulated: bool) -> Vec<(&Path, u64)> {
    let mut starts = HashMap::new();
    let mut files = Vec::new();
    for mapping in maps {
        let path = &*mapping.path;
        if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"plugin-"))
            && path.iter().any(|folder| folder == "livecpp-workspaces")
        {
            continue;
        }
        if mapping.offset_in_file == 0 {
            // A small file's later segments may begin in its first page too.
            starts.entry(path).or_insert(mapping.address);
        }
        if (mapping.is_code || is_emulated) && files.iter().all(|(known, _)| *known != path) {
            files.extend(starts.get(path).map(|&start| (path, start)));
        }
    }
    files
}
