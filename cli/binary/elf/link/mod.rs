//! Makes a shared library of one x86-64 object, in a fiftieth of the time that a linker's process takes.
//!
//! It knows only what compilers emit for ordinary position-independent code. Anything else, such as a thread-local
//! or a section with a name of the user's, is an error here, and the caller runs the system's linker.

mod dynamic;
mod file;
mod frames;
mod input;

use anyhow::{Context, Result, bail, ensure};
use object::elf::{self, RelocationType};

pub use dynamic::Version;
use dynamic::{DynamicTables, Pointer};
use file::{File, Part, Place};
use input::{Input, Relocation, Symbol};

const JUMP_THROUGH_SLOT: [u8; 8] = [0xff, 0x25, 0, 0, 0, 0, 0xcc, 0xcc];

/// `version_of` names the version to import a symbol with, if the loader would not find the right one unaided.
pub fn link<'a>(object: &[u8], version_of: impl Fn(&[u8]) -> Option<&'a Version>) -> Result<Vec<u8>> {
    let mut file = File::new();
    let Input { symbols, names, relocations } = Input::read(object, &mut file)?;
    let mut links = Links::new(file, &symbols);
    relocations.iter().try_for_each(|relocation| links.add(relocation))?;
    let Links { mut file, mut fields, pointers, .. } = links;
    fields.extend(frames::finish(&mut file));
    let tables = DynamicTables::new(&symbols, &pointers, version_of);

    // The tables are written twice: for their sizes, then with the addresses that follow from those.
    let write_tables = |file: &mut File| {
        tables.write(file);
        file.write_symbols(&symbols, names);
        frames::write_index(file)
    };
    write_tables(&mut file)?;
    file.lay_out();
    fields.iter().try_for_each(|field| field.fill(&mut file))?;
    write_tables(&mut file)?;
    file.into_bytes()
}

/// Sorts the object's relocations into those that are settled here and those that the loader settles.
struct Links<'a> {
    file: File,
    symbols: &'a [Symbol<'a>],
    /// For each symbol, the word that holds its address, and the code that jumps there.
    slots: Vec<Option<Place>>,
    stubs: Vec<Option<Place>>,
    fields: Vec<Field>,
    pointers: Vec<Pointer>,
}

/// A number that follows from the layout alone.
struct Field {
    at: Place,
    kind: RelocationType,
    target: Place,
    addend: i64,
}

impl<'a> Links<'a> {
    fn new(file: File, symbols: &'a [Symbol]) -> Self {
        let none = vec![None; symbols.len()];
        Self { file, symbols, slots: none.clone(), stubs: none, fields: Vec::new(), pointers: Vec::new() }
    }

    fn add(&mut self, &Relocation { at, kind, symbol: index, addend }: &Relocation) -> Result<()> {
        let symbol = self.symbols.get(index).context("a relocation has no symbol")?;
        if !self.file.is_loaded(at.section) {
            ensure!([elf::R_X86_64_32, elf::R_X86_64_64].contains(&kind), "it has relocation {}", kind.0);
            self.fields.extend(symbol.place.map(|target| Field { at, kind, target, addend }));
            return Ok(());
        }
        ensure!(symbol.is_dynamic() || symbol.place.is_some(), "it needs a hidden symbol from elsewhere");
        let target = match (kind, symbol.place.filter(|_| !symbol.is_dynamic())) {
            (elf::R_X86_64_PC32 | elf::R_X86_64_PLT32, Some(own)) => own,
            (elf::R_X86_64_PLT32, None) => self.stub(index),
            (elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX, _) => {
                self.slot(index)
            }
            (elf::R_X86_64_64, _) if self.file.is_writable(at.section) => {
                self.pointers.push(Pointer { at, symbol: index, addend });
                return Ok(());
            }
            _ => bail!("it has relocation {}", kind.0),
        };
        self.fields.push(Field::distance(at, target, addend));
        Ok(())
    }

    fn slot(&mut self, symbol: usize) -> Place {
        *self.slots[symbol].get_or_insert_with(|| {
            let at = self.file.append(Part::Slots, &[0; 8], 8);
            self.pointers.push(Pointer { at, symbol, addend: 0 });
            at
        })
    }

    fn stub(&mut self, symbol: usize) -> Place {
        let slot = self.slot(symbol);
        *self.stubs[symbol].get_or_insert_with(|| {
            let stub = self.file.append(Part::Stubs, &JUMP_THROUGH_SLOT, 8);
            // The processor counts from the end of the instruction.
            self.fields.push(Field::distance(stub.plus(2), slot, -4));
            stub
        })
    }
}

impl Field {
    fn distance(at: Place, target: Place, addend: i64) -> Field {
        Field { at, kind: elf::R_X86_64_PC32, target, addend }
    }

    fn fill(&self, file: &mut File) -> Result<()> {
        let value = file.address(self.target).wrapping_add_signed(self.addend);
        match self.kind {
            elf::R_X86_64_64 => file.set(self.at, &value.to_le_bytes()),
            elf::R_X86_64_32 => file.set(self.at, &u32::try_from(value)?.to_le_bytes()),
            _ => file.set(self.at, &distance(file.address(self.at), value)?),
        }
    }
}

fn distance(from: u64, to: u64) -> Result<[u8; 4]> {
    Ok(i32::try_from(to.wrapping_sub(from).cast_signed()).context("it spans over 2 GB")?.to_le_bytes())
}
