//! Cuts a COFF object of MinGW's into pieces: one for each section, and one for each use of a literal.

use super::machine::Machine;
use super::pieces::{Contents, Kind, Name, Piece, Reference, Role, Scope, Target};
use super::shapes;
use crate::binary::coff::file::{Coff, Place, Relocation, Section};
use crate::binary::ends_in_branch;
use anyhow::{Context, Result};
use goblin::pe::relocation::{IMAGE_REL_AMD64_ADDR64, IMAGE_REL_AMD64_REL32};
use goblin::pe::section_table::{IMAGE_SCN_ALIGN_MASK, IMAGE_SCN_MEM_EXECUTE, IMAGE_SCN_MEM_WRITE};
use std::collections::{BTreeSet, HashMap};

/// Holds all of a file's strings, numbers and jump tables.
const LITERALS: &str = ".rdata";
/// A function's start, its end, and how to unwind it.
pub const UNWINDING_ENTRY: usize = 12;

pub fn read(bytes: &[u8]) -> Result<Contents> {
    let coff = Coff::read(bytes)?;
    let mut pieces: Vec<_> = coff.sections.iter().map(whole).collect();
    for symbol in coff.symbols.iter().filter(|it| !it.is_section) {
        let Place::In(index) = symbol.place else { continue };
        let is_inline = coff.sections[index].is_repeatable || symbol.is_weak;
        let scope = match (symbol.is_external, is_inline) {
            (false, _) => Scope::File,
            (true, true) => Scope::Inline,
            (true, false) => Scope::Program,
        };
        let (offset, text) = (u64::from(symbol.offset), symbol.name.clone());
        let size = pieces[index].size.saturating_sub(offset);
        // Each module has its own copy of what is inline.
        pieces[index].add_name(Name { text, offset, size, scope, is_hidden: is_inline });
    }
    let mut debug = HashMap::new();
    for (index, section) in coff.sections.iter().enumerate() {
        let mut references = Vec::new();
        for relocation in &section.relocations {
            references.push(
                take_reference(&coff, &mut pieces, index, relocation)
                    .context("a relocation is out of range")?,
            );
        }
        if section.name.starts_with(".debug_") {
            let mut contents = std::mem::take(&mut pieces[index].bytes);
            references.iter().for_each(|it| _ = relocate_debug(&mut contents, it));
            debug.insert(&*section.name, contents);
            continue;
        }
        if pieces[index].kind == Kind::Unwinding {
            let starts = references.iter().filter(|it| (it.offset as usize).is_multiple_of(UNWINDING_ENTRY));
            starts
                .filter_map(Reference::piece)
                .for_each(|it| pieces[it].references.push(Reference::companion(index)));
        }
        pieces[index].references.splice(..0, references);
    }
    if let Some(section) = coff.sections.iter().position(|it| it.name == LITERALS) {
        cut_literals(&mut pieces, section);
    }
    let start_up = (0..coff.sections.len()).filter(|&it| coff.sections[it].name.starts_with(".ctors"));
    let mut contents = Contents::new(Machine::CoffX86_64, pieces, start_up.collect());
    shapes::describe(&mut contents, &debug)?;
    Ok(contents)
}

/// Whether the object has a function of this name that is neither inline nor private.
pub fn defines(bytes: &[u8], name: &str) -> bool {
    Coff::read(bytes).is_ok_and(|coff| {
        let mut named = coff.symbols.iter().filter(|it| it.is_external && it.name == name);
        named.any(|it| matches!(it.place, Place::In(index) if !coff.sections[index].is_repeatable))
    })
}

fn whole(section: &Section) -> Piece {
    let kind = match () {
        () if section.flags & IMAGE_SCN_MEM_EXECUTE != 0 => Kind::Code,
        () if section.name.starts_with(".pdata") => Kind::Unwinding,
        () if section.flags & IMAGE_SCN_MEM_WRITE != 0 && !section.name.starts_with(".ctors") => {
            Kind::Variable
        }
        () => Kind::Constant,
    };
    let alignment = 1
        << ((section.flags & IMAGE_SCN_ALIGN_MASK) >> IMAGE_SCN_ALIGN_MASK.trailing_zeros())
            .saturating_sub(1);
    let size = section.contents.len() as u64 + u64::from(section.size_of_zeros);
    Piece { kind, bytes: section.contents.clone(), size, alignment, ..Piece::default() }
}

/// Moves the addend out of the section's bytes.
fn take_reference(
    coff: &Coff,
    pieces: &mut [Piece],
    from: usize,
    relocation: &Relocation,
) -> Option<Reference> {
    let (offset, is_pointer) = (relocation.offset as usize, relocation.kind == IMAGE_REL_AMD64_ADDR64);
    let (before, field) = pieces[from].bytes.split_at_mut_checked(offset)?;
    let is_jump = ends_in_branch(before);
    let addend = match is_pointer {
        true => i64::from_le_bytes(std::mem::take(field.first_chunk_mut()?)),
        false => i32::from_le_bytes(std::mem::take(field.first_chunk_mut()?)).into(),
    };
    let is_from_code = pieces[from].kind == Kind::Code;
    let mut role = if is_from_code && is_jump && relocation.kind == IMAGE_REL_AMD64_REL32 {
        Role::Call
    } else {
        Role::Address
    };
    let symbol = &coff.symbols[relocation.symbol];
    let (target, at) = match symbol.place {
        Place::In(index) => {
            let place = u64::from(symbol.offset).wrapping_add_signed(addend);
            let is_entry = pieces[index].names.iter().any(|it| it.offset == place)
                && (is_from_code || is_pointer || !symbol.is_section && pieces[from].kind != Kind::Unwinding);
            if pieces[index].kind == Kind::Code && !is_entry {
                role = Role::Inside;
            }
            (Target::Piece(index), symbol.offset.into())
        }
        _ => (Target::Import(symbol.name.clone()), 0),
    };
    Some(Reference { offset: offset as u64, kind: relocation.kind.into(), role, target, at, addend })
}

/// Gives each use a piece that stands for the literal there, so that an edit of one does not change all users.
/// Only the uses tell where literals start, so the section is still placed whole.
fn cut_literals(pieces: &mut Vec<Piece>, section: usize) {
    let place = |it: &Reference| it.at.wrapping_add_signed(it.addend);
    let uses = pieces.iter().flat_map(|it| &it.references).filter(|it| it.piece() == Some(section));
    let starts: BTreeSet<_> = uses.map(place).filter(|&it| it < pieces[section].size).collect();
    let (first, mut views) = (pieces.len(), HashMap::new());
    for &start in &starts {
        let all = &pieces[section];
        // An instruction that ends in a constant points a byte short, and a use may point into a string.
        let next = starts.range(start + 2..).next().map_or(all.bytes.len(), |&it| it as usize);
        let end =
            all.bytes[next - 1..].iter().position(|&it| it == 0).map_or(all.bytes.len(), |it| next + it);
        let mut bytes = all.bytes[start as usize..end].to_vec();
        bytes.truncate(bytes.iter().rposition(|&it| it != 0).map_or(0, |last| last + 1));
        let inside = all.references.iter().filter(|it| (start..next as u64).contains(&it.offset));
        let references = inside.map(|it| Reference { offset: it.offset - start, ..it.clone() }).collect();
        views.insert(start, pieces.len());
        pieces.push(Piece {
            size: bytes.len() as u64,
            bytes,
            references,
            view_of: Some((section, start)),
            ..Piece::default()
        });
    }
    for reference in
        pieces[..first].iter_mut().flat_map(|it| &mut it.references).filter(|it| it.piece() == Some(section))
    {
        if let Some(&view) = views.get(&place(reference)) {
            (reference.target, reference.at, reference.addend) = (Target::Piece(view), 0, 0);
        }
    }
}

fn relocate_debug(contents: &mut [u8], reference: &Reference) -> Option<()> {
    let is_pointer = Machine::CoffX86_64.is_pointer(reference.kind);
    let base = if is_pointer { shapes::address_of(reference.piece()?) } else { 0 };
    let value = (base + reference.at).wrapping_add_signed(reference.addend).to_le_bytes();
    let width = if is_pointer { 8 } else { 4 };
    contents.get_mut(reference.offset as usize..)?.get_mut(..width)?.copy_from_slice(&value[..width]);
    Some(())
}
