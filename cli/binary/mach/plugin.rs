//! A linked bundle: where its definitions lie, and what it still needs.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, bail};
use goblin::mach::relocation::ARM64_RELOC_TLVP_LOAD_PAGE21;
use goblin::mach::symbols::N_WEAK_REF;
use object::read::macho::MachOFile64;
use object::{LittleEndian, Object as _, ObjectSection, ObjectSegment, ObjectSymbol};

use super::object::{File as ObjectFile, undecorated};
use super::rewrite::INITIALISERS;
use crate::binary::object::{Data, Format as _, Linkage, Symbol, SymbolKind};
use crate::binary::plugin::{Export, Format, Import, Pin, Plugin, Use};

type Bundle<'a> = MachOFile64<'a, LittleEndian>;

pub struct File {
    bytes: Vec<u8>,
    /// The data that another module may define too: its name, size, and whether it is writable and bound already.
    copies: Vec<(String, u64, bool, bool)>,
}

/// `symbols` are those of the `object` that it was linked from.
pub fn parse(bytes: Vec<u8>, object: &ObjectFile, symbols: &[Symbol], last: &str) -> Result<Plugin> {
    let bundle = Bundle::parse(&*bytes).context("the linker's output is not a Mach-O file")?;
    let defined = bundle.symbols().filter(|symbol| symbol.section_index().is_some());
    let addresses: HashMap<_, _> =
        defined.filter_map(|it| Some((undecorated(it.name().ok()?), it.address()))).collect();

    let (mut exports, mut copies) = (HashMap::new(), Vec::new());
    for (symbol, atom) in symbols.iter().filter_map(|symbol| Some((symbol, symbol.section?))) {
        let (name, size, is_data) = (&symbol.name, object.size(atom), symbol.kind == SymbolKind::Data);
        let is_shared = symbol.linkage != Linkage::Private;
        if is_shared {
            let offset =
                *addresses.get(name.as_str()).with_context(|| format!("the linker has dropped {name}"))?;
            exports.insert(
                name.clone(),
                Export { offset, size, is_weak_data: is_data && symbol.linkage == Linkage::Weak },
            );
        }
        if is_data && (is_shared || symbol.is_hidden_copy) {
            copies.push((name.clone(), size, object.is_writable(atom), symbol.linkage != Linkage::Weak));
        }
    }

    let is_listing = |section: &object::read::macho::MachOSection64<LittleEndian>| {
        section.macho_section().sectname == *INITIALISERS
    };
    let listed =
        bundle.sections().find(is_listing).map(|section| section.data()).transpose()?.unwrap_or_default();
    let listed = listed.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    let initialisers = listed.chain(addresses.get(last).copied()).collect();

    let import = |(name, slots): (&str, _)| {
        let index = symbols.iter().position(|symbol| symbol.name == name);
        let mut uses = object.references.iter().filter(|it| Some(it.info.r_symbolnum()) == index);
        Import {
            name: name.to_owned(),
            optional: index.is_some_and(|index| object.entries[index].1.n_desc & N_WEAK_REF != 0),
            thread_local: uses.any(|it| it.info.r_type() == ARM64_RELOC_TLVP_LOAD_PAGE21),
            slots,
        }
    };
    let imports = slots(&bundle)?.into_iter().map(import).collect();
    Ok(Plugin {
        exports,
        imports,
        initialisers,
        data: Data::default(),
        file: Box::new(File { bytes, copies }),
    })
}

/// For each symbol that no library on the link line defined, the places where dyld stores its address.
fn slots<'a>(bundle: &Bundle<'a>) -> Result<BTreeMap<&'a str, Vec<(u64, i64)>>> {
    let mut commands = bundle.macho_load_commands()?;
    let info = loop {
        let Some(command) = commands.next()? else { bail!("the linker has not heeded -no_fixup_chains") };
        if let Some(info) = command.dyld_info()? {
            break info;
        }
    };
    let segments: Vec<_> = bundle.segments().map(|segment| segment.address()).collect();
    let mut slots = BTreeMap::<_, Vec<_>>::new();
    for mut binds in
        [info.binds(LittleEndian, bundle.data(), 8)?, info.lazy_binds(LittleEndian, bundle.data(), 8)?]
    {
        while let Some(bind) = binds.next()? {
            // The host, and a search of everything, have negative numbers.
            if bind.dylib.0 < 0 {
                let slot = (segments[usize::from(bind.segment_index)] + bind.segment_offset, bind.addend);
                slots.entry(undecorated(str::from_utf8(bind.symbol)?)).or_default().push(slot);
            }
        }
    }
    Ok(slots)
}

impl Format for File {
    fn extension(&self) -> &'static str {
        "so"
    }

    fn image(&self, _: &[String]) -> Vec<u8> {
        self.bytes.clone()
    }

    fn uses(&self, _: &Data) -> Result<Vec<Use>> {
        let copies = self.copies.iter().cloned().enumerate();
        let used = |(index, (name, size, is_writable, is_hidden))| Use {
            name,
            is_copy: true,
            is_writable,
            is_hidden,
            size,
            has_general_tls_model: false,
            index,
        };
        Ok(copies.map(used).collect())
    }

    fn pin(&mut self, _: &[(&Use, Pin)]) -> Result<()> {
        bail!("a bundle is signed, so its symbols cannot be pinned")
    }
}
