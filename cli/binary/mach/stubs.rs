//! A second object, with the entry of each function that a plugin shares:
//!
//! ```text
//! f:      adrp x16, slot ; add x16, x16, slot ; ldr x16, [x16] ; br x16
//! slot:   .quad f.body, f.body
//! ```
//!
//! To redefine `f`, `runtime/src/macos/patch.cpp` changes the first word. The second keeps the original.

use anyhow::Result;
use object::write::{MachOBuildVersion, Object, Relocation, StandardSection, Symbol as Entry, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, RelocationFlags, SymbolFlags, SymbolScope, macho};

use crate::binary::{Linkage, Symbol, SymbolKind};

pub const FILE: &str = "stubs.o";

const CODE: [u32; 4] = [0x9000_0010, 0x9100_0210, 0xf940_0210, 0xd61f_0200];

pub fn has_one(symbol: &Symbol) -> bool {
    symbol.kind == SymbolKind::Code && symbol.linkage != Linkage::Private
}

pub fn body(function: &str) -> String {
    format!("{function}.body")
}

pub fn object(symbols: &[Symbol]) -> Result<Vec<u8>> {
    let mut file = Object::new(BinaryFormat::MachO, Architecture::Aarch64, Endianness::Little);
    // The first macOS for arm64. The linker objects only to an object for a later one than the plugin's.
    let mut version = MachOBuildVersion::default();
    (version.platform, version.minos) = (macho::PLATFORM_MACOS, macho::Version(11 << 16));
    file.set_macho_build_version(version);
    file.set_subsections_via_symbols();
    let [text, data] = [StandardSection::Text, StandardSection::Data].map(|it| file.section_id(it));

    for name in symbols.iter().filter(|symbol| has_one(symbol)).map(|symbol| &symbol.name) {
        let mut add = |name: String, kind, scope, weak| {
            let (section, flags) = (SymbolSection::Undefined, SymbolFlags::None);
            file.add_symbol(Entry {
                name: name.into_bytes(),
                value: 0,
                size: 0,
                kind,
                scope,
                weak,
                section,
                flags,
            })
        };
        let stub = add(name.clone(), object::SymbolKind::Text, SymbolScope::Dynamic, true);
        let slot = add(format!("{name}.slot"), object::SymbolKind::Data, SymbolScope::Compilation, false);
        let body = add(body(name), object::SymbolKind::Text, SymbolScope::Dynamic, false);
        let code = file.add_symbol_data(stub, text, CODE.map(u32::to_le_bytes).as_flattened(), 4);
        let words = file.add_symbol_data(slot, data, &[0; 16], 8);
        for (section, offset, symbol, r_type, r_length) in [
            (text, code, slot, macho::ARM64_RELOC_PAGE21, 2),
            (text, code + 4, slot, macho::ARM64_RELOC_PAGEOFF12, 2),
            (data, words, body, macho::ARM64_RELOC_UNSIGNED, 3),
            (data, words + 8, body, macho::ARM64_RELOC_UNSIGNED, 3),
        ] {
            let flags =
                RelocationFlags::MachO { r_type, r_pcrel: r_type == macho::ARM64_RELOC_PAGE21, r_length };
            file.add_relocation(section, Relocation { offset, symbol, addend: 0, flags })?;
        }
    }
    Ok(file.write()?)
}
