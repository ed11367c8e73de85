//! The symbols of a Mach-O executable, library or bundle, thin or fat.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use goblin::container::Ctx;
use goblin::mach::constants::{S_ATTR_PURE_INSTRUCTIONS, S_ATTR_SOME_INSTRUCTIONS, cputype};
use goblin::mach::load_command::{CommandVariant, LoadCommand, SymtabCommand};
use goblin::mach::segment::{Section, Segment};
use goblin::mach::symbols::{self, Nlist};
use goblin::mach::{exports, header};
use scroll::{BE, Pread, Uleb128};

use super::{Detail, Format, Image, Scope, Symbol, part, text_at};
use crate::binary::names;

/// A fat file exports what all its architectures do.
pub fn parse_fat(bytes: &[u8], detail: Detail) -> Result<Option<Image>> {
    let mut slices = Vec::new();
    for index in 0..usize::from(bytes[7]) {
        let (start, size) = if bytes[3] == 0xbf {
            (bytes.pread_with(16 + index * 32, BE)?, bytes.pread_with(24 + index * 32, BE)?)
        } else {
            let field = |offset| bytes.pread_with::<u32>(offset + index * 20, BE).map(u64::from);
            (field(16)?, field(20)?)
        };
        let slice = part(bytes, start, size)?;
        let is_archive = slice.starts_with(b"!<");
        let Some(slice) = (if is_archive { None } else { parse(slice, detail)? }) else { return Ok(None) };
        slices.push(slice);
    }
    let exported: Vec<HashSet<_>> =
        slices.iter().map(|slice| slice.exports.iter().map(|it| &*it.name).collect()).collect();
    let mut seen = HashSet::new();
    let all = slices.iter().flat_map(|slice| &slice.exports).filter(|symbol| seen.insert(&symbol.name));
    let exports = Vec::from_iter(all.map(|symbol| {
        let lacking = exported.iter().position(|names| !names.contains(&*symbol.name));
        let scope = lacking.map_or(Scope::Exported, |index| Scope::NotFor(slices[index].architecture));
        Symbol { scope, ..symbol.clone() }
    }));
    Ok(slices.into_iter().next().map(|first| Image { exports, ..first }))
}

/// goblin's `MachO` trusts the counts and the export tree of a damaged file, so this reads the commands.
pub fn parse(bytes: &[u8], detail: Detail) -> Result<Option<Image>> {
    let context = goblin::mach::parse_magic_and_ctx(bytes, 0)?.1.context("a slice is not Mach-O")?;
    let mut offset = 0;
    let header: header::Header = bytes.gread_with(&mut offset, context)?;
    if ![header::MH_EXECUTE, header::MH_DYLIB, header::MH_BUNDLE].contains(&header.filetype) {
        return Ok(None);
    }
    let (mut segments, mut tree, mut table) = (Vec::new(), None, None);
    for _ in 0..header.ncmds {
        let start = offset;
        match LoadCommand::parse(bytes, &mut offset, context.le)?.command {
            CommandVariant::Segment32(it) => segments.push(Segment::from_32(bytes, &it, start, context)?),
            CommandVariant::Segment64(it) => segments.push(Segment::from_64(bytes, &it, start, context)?),
            CommandVariant::DyldInfo(it) | CommandVariant::DyldInfoOnly(it) => {
                tree = Some(part(bytes, it.export_off.into(), it.export_size.into())?);
            }
            CommandVariant::DyldExportsTrie(it) => {
                tree = Some(part(bytes, it.dataoff.into(), it.datasize.into())?);
            }
            CommandVariant::Symtab(it) => table = Some(it),
            _ => {}
        }
        ensure!(offset > start, "a load command is empty");
    }
    let mut sections = Vec::new();
    for section in segments.iter().flatten() {
        sections.push(section?.0);
    }
    let base = segments.iter().find(|it| it.fileoff == 0 && it.filesize > 0).map_or(0, |it| it.vmaddr);
    let table = match table.filter(|_| detail == Detail::Everything || tree.is_none()) {
        Some(table) => definitions(bytes, &table, context, &sections)?,
        None => Vec::new(),
    };
    let exports = match tree {
        Some(tree) => walk(tree, base, &sections)?,
        // Before macOS 10.6 the loader searched the symbol table.
        None => (table.iter().filter(|symbol| symbol.scope == Scope::Global))
            .map(|symbol| Symbol { scope: Scope::Exported, ..symbol.clone() })
            .collect(),
    };
    let architecture = match header.cputype {
        cputype::CPU_TYPE_ARM64 => "arm64",
        cputype::CPU_TYPE_X86_64 => "x86_64",
        cputype::CPU_TYPE_X86 => "i386",
        _ => "unknown",
    };
    let image = Image {
        format: Format::MachO,
        architecture,
        is_executable: header.filetype == header::MH_EXECUTE,
        exports,
        unnamed_exports: 0,
        unexported: Vec::new(),
        is_stripped: table.iter().all(|symbol| symbol.scope == Scope::Global),
    };
    Ok(Some(image.with_table(table)))
}

/// The loader's prefix tree of exports.
fn walk(tree: &[u8], base: u64, sections: &[Section]) -> Result<Vec<Symbol>> {
    let mut found = Vec::new();
    let mut is_visited = vec![false; tree.len()];
    let mut pending = Vec::from_iter((!tree.is_empty()).then_some((0, String::new())));
    while let Some((mut offset, name)) = pending.pop() {
        let is_visited = is_visited.get_mut(offset).context("the export tree leads outside itself")?;
        ensure!(!std::mem::replace(is_visited, true), "the export tree has a loop");
        let size = Uleb128::read(tree, &mut offset)?;
        let export = part(tree, offset as u64, size)?;
        if !export.is_empty() {
            let field = &mut 0;
            let (flags, address) = (Uleb128::read(export, field)?, Uleb128::read(export, field)?);
            let is_here = flags & exports::EXPORT_SYMBOL_FLAGS_REEXPORT == 0;
            let holds = |it: &&Section| is_here && base.wrapping_add(address).wrapping_sub(it.addr) < it.size;
            let is_weak = flags & exports::EXPORT_SYMBOL_FLAGS_WEAK_DEFINITION != 0;
            found.push(Symbol { is_weak, ..symbol(&name, sections.iter().find(holds), Scope::Exported) });
        }
        offset += export.len();
        for _ in 0..tree.gread::<u8>(&mut offset)? {
            let edge = text_at(tree, offset)?;
            offset += edge.len() + 1;
            pending.push((Uleb128::read(tree, &mut offset)?.try_into()?, format!("{name}{edge}")));
        }
    }
    Ok(found)
}

fn definitions(
    bytes: &[u8],
    table: &SymtabCommand,
    context: Ctx,
    sections: &[Section],
) -> Result<Vec<Symbol>> {
    let strings = part(bytes, table.stroff.into(), table.strsize.into())?;
    let (mut found, mut offset) = (Vec::new(), table.symoff as usize);
    for _ in 0..table.nsyms {
        let raw: Nlist = bytes.gread_with(&mut offset, context)?;
        if raw.is_stab() || raw.get_type() != symbols::N_SECT {
            continue;
        }
        let name = text_at(strings, raw.n_strx)?;
        let scope = match raw.n_type & (symbols::N_PEXT | symbols::N_EXT) {
            symbols::N_EXT => Scope::Global,
            0 if !name.starts_with("__Z") || names::is_file_local(&name[1..]) => Scope::FileLocal,
            _ => Scope::Hidden,
        };
        let is_weak = raw.n_desc & symbols::N_WEAK_DEF != 0;
        found.push(Symbol { is_weak, ..symbol(name, sections.get(raw.n_sect.wrapping_sub(1)), scope) });
    }
    Ok(found)
}

fn symbol(name: &str, section: Option<&Section>, scope: Scope) -> Symbol {
    let data = section.filter(|it| it.flags & (S_ATTR_PURE_INSTRUCTIONS | S_ATTR_SOME_INSTRUCTIONS) == 0);
    Symbol {
        name: name.strip_prefix('_').unwrap_or(name).to_owned(),
        scope,
        is_data: data.is_some(),
        is_writable: data
            .is_some_and(|it| it.segname.starts_with(b"__DATA\0") && !it.sectname.starts_with(b"__const\0")),
        ..Symbol::default()
    }
}
