//! Lays the chosen pieces out beside their modules, and relocates them.

use super::coff::UNWINDING_ENTRY;
use super::identity::shown;
use super::link::{Change, Link};
use super::machine::{Machine, Misfit, STORED_SIZE, Site};
use super::pieces::{Kind, Piece, Role, Target};
use super::{Refused, refuse};
use crate::host::{Image, Installer};
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

/// No system has larger pages.
const PAGE: u64 = 64 << 10;

/// The index of a change, and of a piece in its contents.
pub type PieceId = (usize, usize);

pub enum Binding {
    Address(u64),
    /// A word that holds this address.
    Slot(u64),
    /// An offset in a piece that is being placed.
    Piece(PieceId, u64),
}

impl Binding {
    pub fn piece(&self) -> Option<PieceId> {
        if let Self::Piece(id, _) = self { Some(*id) } else { None }
    }
}

/// One module's pieces.
struct Layout {
    image: Image,
    pieces: Vec<PieceId>,
    /// Room for the addresses and jumps that relocations ask for.
    spare: Range<u64>,
}

/// Also returns the address of each piece.
pub fn build(
    changes: &[Change],
    link: &Link,
    host: &Installer,
) -> Result<(Vec<Image>, HashMap<PieceId, u64>), Refused> {
    let module_of = |id: &PieceId| changes[id.0].addresses.home.module;
    let (mut layouts, mut placed) = (Vec::new(), HashMap::new());
    for module in link.pieces.keys().map(module_of).collect::<BTreeSet<_>>() {
        let pieces = link.pieces.keys().copied().filter(|id| module_of(id) == module).collect();
        let near = changes[0].addresses.program.0[module].start;
        layouts.push(lay_out(changes, pieces, &mut placed, |size| host.reserve(near, size))?);
    }
    let images = layouts.into_iter().map(|layout| relocate(changes, link, layout, &placed));
    Ok((images.collect::<Result<_, _>>()?, placed))
}

fn piece_of<'a>(changes: &[Change<'a>], (file, index): PieceId) -> &'a Piece {
    &changes[file].contents.pieces[index]
}

fn lay_out(
    changes: &[Change],
    pieces: Vec<PieceId>,
    placed: &mut HashMap<PieceId, u64>,
    reserve: impl FnOnce(u64) -> anyhow::Result<u64>,
) -> Result<Layout, Refused> {
    let mut offsets = Vec::new();
    let mut add = |kind: Kind, start: u64| {
        let mut end = start;
        for &id in pieces.iter().filter(|&&id| piece_of(changes, id).kind == kind) {
            let offset = end.next_multiple_of(piece_of(changes, id).alignment);
            end = offset + piece_of(changes, id).size;
            offsets.push((id, offset));
        }
        start..end
    };
    let code = add(Kind::Code, 0);
    let constants = add(Kind::Constant, code.end);
    let unwinding = add(Kind::Unwinding, constants.end.next_multiple_of(8));
    let references: usize = pieces.iter().map(|&id| piece_of(changes, id).references.len()).sum();
    // A zero ends the unwinding table.
    let spare = (unwinding.end + 4).next_multiple_of(STORED_SIZE);
    let spare = spare..spare + references as u64 * STORED_SIZE;
    let variables = add(Kind::Variable, spare.end.next_multiple_of(PAGE));
    let start = reserve(variables.end)?;

    let mut bytes = vec![0; spare.end as usize];
    for (id, offset) in offsets {
        let contents = &piece_of(changes, id).bytes;
        let end = offset as usize + contents.len();
        if !contents.is_empty() {
            bytes.resize(bytes.len().max(end), 0);
            bytes[offset as usize..end].copy_from_slice(contents);
        }
        placed.insert(id, start + offset);
    }
    let unwinding = start + unwinding.start..start + unwinding.end;
    Ok(Layout { image: Image { start, bytes, code_size: variables.start, unwinding }, pieces, spare })
}

fn relocate(
    changes: &[Change],
    link: &Link,
    layout: Layout,
    placed: &HashMap<PieceId, u64>,
) -> Result<Image, Refused> {
    let Layout { mut image, pieces, spare } = layout;
    let (start, mut stored) = (image.start, HashMap::<Vec<u8>, u64>::new());
    let mut store = |bytes: &[u8]| {
        let next = spare.start + stored.len() as u64 * STORED_SIZE;
        start + *stored.entry(bytes.to_vec()).or_insert(next)
    };
    for id in pieces {
        let (contents, piece) = (changes[id.0].contents, piece_of(changes, id));
        for (reference, binding) in
            piece.references.iter().zip(&link.pieces[&id]).filter(|(it, _)| it.role != Role::Companion)
        {
            let place = placed[&id] + reference.offset;
            let site = Site {
                kind: reference.kind,
                bytes: image.bytes.get_mut((place - start) as usize..).unwrap_or_default(),
                place,
                symbol: match *binding {
                    Binding::Address(address) => address,
                    Binding::Slot(address) => store(&address.to_le_bytes()),
                    Binding::Piece(target, offset) => placed[&target].wrapping_add(offset),
                },
                addend: reference.addend,
                is_call: reference.role == Role::Call,
                image: start..start + spare.end,
                thread_block: changes[0].addresses.program.0[0].thread_block,
                store: &mut store,
            };
            let Err(misfit) = contents.machine.relocate(site) else { continue };
            let target = shown(match &reference.target {
                Target::Import(name) => name,
                Target::Piece(index) => {
                    contents.pieces[*index].names.first().map_or("a constant", |it| &it.text)
                }
            });
            match misfit {
                Misfit::TooFar => {
                    refuse!("changed code cannot reach `{target}`; compile the host with -fPIC")
                }
                Misfit::Unknown => refuse!(
                    "changed code uses `{target}` through relocation {}, which livecpp does not know",
                    reference.kind
                ),
            }
        }
    }
    if changes[0].contents.machine == Machine::CoffX86_64 {
        // Windows searches the table by halves.
        let table = &mut image.bytes
            [(image.unwinding.start - start) as usize..(image.unwinding.end - start) as usize];
        table
            .as_chunks_mut::<UNWINDING_ENTRY>()
            .0
            .sort_by_key(|entry| entry.first_chunk().copied().map(u32::from_le_bytes));
    }
    for (bytes, offset) in stored {
        image.bytes[offset as usize..][..bytes.len()].copy_from_slice(&bytes);
    }
    Ok(image)
}
