//! What a Windows host defines, and the binding of what no import library could name.
//!
//! That is a plugin's copy of something that the host or an earlier plugin has too, a function of a DLL
//! that was loaded while the host ran, and what the executable does not export.

use std::cell::{LazyCell, OnceCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use goblin::pe::header::Header;
use goblin::pe::symbol::IMAGE_SYM_CLASS_EXTERNAL;

use super::map::Map;
use super::object::session_name;
use crate::binary::abi::{self, Role};
use crate::binary::image::{self, Detail, Image, pe};
use crate::binary::readable::is_standard;
use crate::binary::{Pin, Plugin, Unshareable, Use};
use crate::host::{Host, Installer};
use crate::project::{Description, Exports};

/// Plugins lie this near the executable's start, since code reaches its own data by a 32-bit distance.
const NEARBY: u64 = 1 << 31;

const CPP_LIBRARIES: &[&str] = &["libstdc++", "libc++", "msvcp"];

pub struct HostSymbols {
    host: Installer,
    /// Each with its address. The executable comes first, and Windows' own are left out.
    modules: Vec<(PathBuf, u64)>,
    exports: Exports,
    /// As it was when the host started, though a rebuild may replace it.
    executable: memmap2::Mmap,
    /// The offsets in the executable's symbol table, or in its map.
    table: OnceCell<HashMap<String, u64>>,
    /// The addresses in the maps of the DLLs that have one.
    of_dlls: HashMap<String, u64>,
}

impl HostSymbols {
    pub fn of(host: &mut Host) -> Result<HostSymbols> {
        let description = Description::of(host.executable()).ok();
        let exports = description.as_ref().map_or(Exports::All, Description::exports);
        let executable = image::map(host.executable())?;
        // A host that has ended is reported by whoever talks to it next.
        let mut modules = host.installer().modules().unwrap_or_default();
        if let Some((path, _)) = modules.first_mut() {
            *path = host.executable().to_owned();
        }
        let (table, of_dlls) = Default::default();
        let mut symbols =
            HostSymbols { host: host.installer(), modules, exports, executable, table, of_dlls };
        // The built-in host has no description, and no data to share.
        if description.is_some() && Image::read(host.executable(), Detail::Exports)?.has_msvc_names() {
            symbols.read_maps(host.executable())?;
        }
        Ok(symbols)
    }

    /// At once, since the next build writes over them.
    fn read_maps(&mut self, executable: &Path) -> Result<()> {
        let map = Map::of(executable).context(
            "without the linker's map, the prompt would get its own copy of the host's inline data; \
             link the host with /MAP",
        )?;
        self.table = HashMap::from_iter(map.publics()).into();
        self.of_dlls = mapped_in(self.modules.iter().skip(1));
        Ok(())
    }

    pub fn paths(&self) -> Vec<&Path> {
        self.modules.iter().map(|(path, _)| &**path).collect()
    }

    /// Those that are not the compiler's.
    pub fn own_modules(&self) -> Vec<(PathBuf, u64)> {
        let is_own = |(path, _): &&(PathBuf, u64)| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            !CPP_LIBRARIES.iter().chain(&["libgcc_s", "libwinpthread"]).any(|it| name.starts_with(it))
        };
        self.modules.iter().filter(is_own).cloned().collect()
    }

    pub fn defines(&self, data: &str) -> bool {
        self.table().contains_key(data)
    }

    pub fn is_stripped(&self) -> bool {
        self.table().is_empty()
    }

    /// For each export, the file name to import it from. A DLL that the host loaded by itself is left
    /// out, since a plugin that imported from it would keep the host from unloading it.
    pub fn importable(&self) -> Result<HashMap<String, String>> {
        let mut options = goblin::pe::options::ParseOptions::default();
        (options.parse_attribute_certificates, options.parse_resources) = (false, false);
        let needed = goblin::pe::PE::parse_with_opts(&self.executable, &options)?.libraries;
        let is_cpp_library = |name: &&str| CPP_LIBRARIES.iter().any(|it| name.to_lowercase().starts_with(it));
        ensure!(
            needed.iter().any(is_cpp_library),
            "the host holds its own copy of the C++ library, which a DLL cannot share; link it without \
             -static and -static-libstdc++, or with /MD"
        );
        let mut importable = HashMap::new();
        for (index, path) in self.paths().into_iter().enumerate().rev() {
            let module = path.file_name().unwrap_or_default().to_string_lossy();
            // The loader would add `.dll` to a name with no dot.
            if index == 0 && module.contains('.') || needed.iter().any(|it| it.eq_ignore_ascii_case(&module))
            {
                let exports = Image::read(path, Detail::Exports)?.exports;
                importable.extend(exports.into_iter().map(|export| (export.name, module.to_string())));
            }
        }
        Ok(importable)
    }

    pub fn bind<E: From<anyhow::Error> + From<Unshareable>>(
        &self,
        plugin: &mut Plugin,
        is_idle: impl Fn(&Plugin, &str) -> Result<bool>,
    ) -> Result<(), E> {
        let uses = plugin.uses()?;
        let exported = self.host.find(&Vec::from_iter(uses.iter().map(|it| &*it.name)))?;
        let base = self.modules.first().context("the host lists no executable")?.1;
        let is_near = |address: &u64| address.wrapping_sub(base) < NEARBY;
        let loaded = LazyCell::new(|| self.host.modules().unwrap_or_default());
        let of_later_dlls =
            LazyCell::new(|| mapped_in(loaded.iter().skip(1).filter(|it| !self.modules.contains(it))));
        let mut pins = Vec::new();
        for (symbol, exported) in uses.iter().zip(exported) {
            let is_session_own = session_name(&symbol.name).contains('.');
            // Only MinGW exports every constant and inline function, whose addresses may be compared.
            let is_wanted = !symbol.is_copy || abi::is_microsoft(&symbol.name);
            let may_be_hidden =
                symbol.is_writable_copy() || symbol.is_hidden || is_wanted && self.exports == Exports::All;
            let hidden = || {
                (may_be_hidden && !is_session_own).then(|| Some(base + self.table().get(&symbol.name)?))?
            };
            // The executable comes first: an earlier plugin exports its copy even if it has never used it.
            let of_dll = || {
                let name = &symbol.name;
                let may_be_mapped = symbol.is_writable_copy() && !is_session_own && abi::is_microsoft(name);
                may_be_mapped.then(|| self.of_dlls.get(name).or_else(|| of_later_dlls.get(name)).copied())?
            };
            let address = match hidden().or_else(of_dll).or(exported) {
                Some(address) if symbol.is_hidden && !is_near(&address) => continue,
                Some(address) if is_near(&address) || !symbol.is_copy || is_session_own => address,
                // An own copy of a constant does no harm, and the C++ library is built to live with copies.
                Some(address)
                    if symbol.is_writable
                        && !is_standard(&symbol.name)
                        && abi::role(&symbol.name) != Role::TypeName
                        && !is_idle(plugin, session_name(&symbol.name))? =>
                {
                    return Err(too_far(symbol, address, &loaded).into());
                }
                _ => continue,
            };
            pins.push((symbol, Pin::Address { address, kind: 0 }));
        }
        // Unlike `Plugin::pin`, this leaves them for the session to redefine.
        plugin.file.pin(&pins)?;
        for import in &mut plugin.imports {
            import.optional |= pins.iter().any(|(symbol, _)| session_name(&symbol.name) == import.name);
        }
        Ok(())
    }

    fn table(&self) -> &HashMap<String, u64> {
        self.table.get_or_init(|| read_table(&self.executable).unwrap_or_default())
    }
}

fn too_far(symbol: &Use, address: u64, modules: &[(PathBuf, u64)]) -> Unshareable {
    let owner = modules.iter().filter(|(_, base)| *base <= address).max_by_key(|(_, base)| base);
    let owner = owner.and_then(|(path, _)| path.file_name()).unwrap_or("a DLL".as_ref()).display();
    let cause = format!("it is inline data of {owner}, and Windows gives each module its own");
    Unshareable::new(symbol, &cause, "reach it through a function of that DLL that is not inline")
}

/// The addresses in the maps of those modules that have one.
fn mapped_in<'a>(modules: impl Iterator<Item = &'a (PathBuf, u64)>) -> HashMap<String, u64> {
    let of_module = |(path, base): &'a (PathBuf, u64)| {
        Map::of(path).into_iter().flat_map(Map::publics).map(move |(name, offset)| (name, base + offset))
    };
    modules.flat_map(of_module).collect()
}

fn read_table(bytes: &[u8]) -> Result<HashMap<String, u64>> {
    let header = Header::parse(bytes)?;
    let (sections, records) = (pe::sections(&header, bytes)?, pe::records(&header, bytes)?);
    let external = records.iter().filter(|record| record.class == IMAGE_SYM_CLASS_EXTERNAL);
    Ok(external.filter_map(|it| Some((it.name.to_owned(), it.offset_in(&sections)?))).collect())
}
