//! The GNU import library: a head, an object for each export, and a tail.
//!
//! The linker sorts their `.idata$N` sections by section name, then by member name, which makes the
//! import tables. GNU ld also accepts short imports from an .exe, but the DLL then crashes.

use std::io::{Result, Seek, Write};

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, MachineTypes, NewArchiveMember};
use goblin::pe::header::SIZEOF_COFF_HEADER;
use goblin::pe::relocation::*;
use goblin::pe::section_table::*;
use goblin::pe::symbol::{IMAGE_SYM_ABSOLUTE, IMAGE_SYM_CLASS_EXTERNAL, IMAGE_SYM_CLASS_STATIC};
use rayon::prelude::*;

use super::ImportLibrary;

struct Machine {
    number: MachineTypes,
    /// An empty entry of the lookup and address tables, and its alignment.
    slot: (&'static [u8], u32),
    image_relative: u16,
    /// Jumps to the address in a slot.
    thunk: &'static [u8],
    thunk_relocations: &'static [(u32, u16)],
}

const X86_64: Machine = Machine {
    number: MachineTypes::AMD64,
    slot: (&[0; 8], IMAGE_SCN_ALIGN_8BYTES),
    image_relative: IMAGE_REL_AMD64_ADDR32NB,
    // jmp *slot
    thunk: &[0xff, 0x25, 0, 0, 0, 0, 0x90, 0x90],
    thunk_relocations: &[(2, IMAGE_REL_AMD64_REL32)],
};

const I386: Machine = Machine {
    number: MachineTypes::I386,
    slot: (&[0; 4], IMAGE_SCN_ALIGN_4BYTES),
    image_relative: IMAGE_REL_I386_DIR32NB,
    thunk_relocations: &[(2, IMAGE_REL_I386_DIR32)],
    ..X86_64
};

const ARM64: Machine = Machine {
    number: MachineTypes::ARM64,
    image_relative: IMAGE_REL_ARM64_ADDR32NB,
    // adrp x16, slot; ldr x16, [x16, :lo12:slot]; br x16
    thunk: &[0x10, 0, 0, 0x90, 0x10, 0x02, 0x40, 0xf9, 0, 0x02, 0x1f, 0xd6],
    thunk_relocations: &[(0, IMAGE_REL_ARM64_PAGEBASE_REL21), (4, IMAGE_REL_ARM64_PAGEOFFSET_12L)],
    ..X86_64
};

const IMAGE_REL_ARM64_ADDR32NB: u16 = 2;
const IMAGE_REL_ARM64_PAGEBASE_REL21: u16 = 4;
const IMAGE_REL_ARM64_PAGEOFFSET_12L: u16 = 7;

const CODE: u32 = IMAGE_SCN_CNT_CODE | IMAGE_SCN_MEM_EXECUTE | IMAGE_SCN_MEM_READ | IMAGE_SCN_ALIGN_4BYTES;
const DATA: u32 = IMAGE_SCN_CNT_INITIALIZED_DATA | IMAGE_SCN_MEM_READ | IMAGE_SCN_MEM_WRITE;
const WORDS: u32 = DATA | IMAGE_SCN_ALIGN_4BYTES;

pub fn write(library: &ImportLibrary, archive: &mut (impl Write + Seek)) -> Result<()> {
    let machine = match library.machine {
        MachineTypes::I386 => &I386,
        MachineTypes::ARM64 => &ARM64,
        _ => &X86_64,
    };
    let member = |name, bytes: Vec<u8>| NewArchiveMember::new(bytes, &DEFAULT_OBJECT_READER, name);
    // GNU ld finds the module of an automatic data import by this prefix.
    let head = library.symbol(&format!("_head_{}", library.module.replace('@', "_")));
    let module_name = format!("{head}_iname");
    let imports: Vec<_> = (library.exports.par_iter().enumerate())
        .map(|(hint, export)| {
            let entry = [&(hint as u16).to_le_bytes(), export.name.as_bytes(), &[0]].concat();
            machine.import(&library.symbol(&export.name), &entry, export.is_data, &head)
        })
        .collect();
    let mut members = vec![member("h.o".to_owned(), machine.head(&head, &module_name))];
    members.extend(imports.into_iter().enumerate().map(|(index, it)| member(format!("s{index:05}.o"), it)));
    members.push(member("t.o".to_owned(), machine.tail(library.module, &module_name)));
    ar_archive_writer::write_archive_to_stream(archive, &members, ArchiveKind::Gnu, false, None)
}

/// Its name, flags and contents, then the offset, symbol and type of each relocation.
type Section<'a> = (&'a [u8; 8], u32, &'a [u8], &'a [(u32, u32, u16)]);
/// Its name, section (from 1, with 0 for undefined) and storage class.
type Symbol<'a> = (&'a str, i16, u8);

const GLOBAL: u8 = IMAGE_SYM_CLASS_EXTERNAL;
const LOCAL: u8 = IMAGE_SYM_CLASS_STATIC;

impl Machine {
    /// The module's entry in the import directory, which points to the start of both tables.
    fn head(&self, head: &str, module_name: &str) -> Vec<u8> {
        let (relative, slots) = (self.image_relative, DATA | self.slot.1);
        self.object(
            &[
                (b".idata$2", WORDS, &[0; 20], &[(0, 0, relative), (12, 2, relative), (16, 1, relative)]),
                (b".idata$4", slots, &[], &[]),
                (b".idata$5", slots, &[], &[]),
            ],
            &[(".idata$4", 2, LOCAL), (".idata$5", 3, LOCAL), (module_name, 0, GLOBAL), (head, 1, GLOBAL)],
        )
    }

    /// `entry` is the hint and the name that the loader looks up. Data gets no thunk.
    fn import(&self, symbol: &str, entry: &[u8], is_data: bool, head: &str) -> Vec<u8> {
        let (slot, slots) = (self.slot.0, DATA | self.slot.1);
        let to_entry = [(0, 0, self.image_relative)];
        let to_slot = Vec::from_iter(self.thunk_relocations.iter().map(|&(offset, kind)| (offset, 1, kind)));
        let sections: [Section; _] = [
            (b".idata$4", slots, slot, &to_entry),
            (b".idata$5", slots, slot, &to_entry),
            (b".idata$6", DATA | IMAGE_SCN_ALIGN_2BYTES, entry, &[]),
            (b".idata$7", WORDS, &[0; 4], &[(0, 2, self.image_relative)]),
            (b".text\0\0\0", CODE, self.thunk, &to_slot),
        ];
        let pointer = ["__imp_", symbol].concat();
        let symbols =
            [(".idata$6", 3, LOCAL), (&*pointer, 2, GLOBAL), (head, 0, GLOBAL), (symbol, 5, GLOBAL)];
        let thunk = usize::from(!is_data);
        self.object(&sections[..4 + thunk], &symbols[..3 + thunk])
    }

    /// Ends both tables, and names the module.
    fn tail(&self, module: &str, module_name: &str) -> Vec<u8> {
        let (slot, slots) = (self.slot.0, DATA | self.slot.1);
        let name = [module.as_bytes(), &[0]].concat();
        self.object(
            &[
                (b".idata$4", slots, slot, &[]),
                (b".idata$5", slots, slot, &[]),
                (b".idata$7", WORDS, &name, &[]),
            ],
            &[(module_name, 3, GLOBAL)],
        )
    }

    fn object(&self, sections: &[Section], symbols: &[Symbol]) -> Vec<u8> {
        let word = |number: usize| (number as u32).to_le_bytes();
        let size =
            |(.., contents, relocations): &Section| contents.len() + relocations.len() * COFF_RELOCATION_SIZE;
        let mut start = SIZEOF_COFF_HEADER + sections.len() * SIZEOF_SECTION_TABLE;
        let table = start + sections.iter().map(size).sum::<usize>();
        // Its value of 1 says that the object is safe under /SAFESEH.
        let features = ("@feat.00", IMAGE_SYM_ABSOLUTE, LOCAL);
        let symbols = || symbols.iter().chain([&features]);

        let mut bytes = Vec::with_capacity(table + symbols().map(|it| it.0.len() + 24).sum::<usize>());
        let mut put = |fields: &[&[u8]]| fields.iter().for_each(|field| bytes.extend_from_slice(field));
        let machine = u16::from(self.number).to_le_bytes();
        put(&[
            &machine,
            &word(sections.len())[..2],
            &[0; 4],
            &word(table),
            &word(symbols().count()),
            &[0; 4],
        ]);
        for section @ (name, flags, contents, relocations) in sections {
            put(&[*name, &[0; 8], &word(contents.len()), &word(start), &word(start + contents.len())]);
            put(&[&[0; 4], &word(relocations.len()), &flags.to_le_bytes()]);
            start += size(section);
        }
        for (.., contents, relocations) in sections {
            put(&[contents]);
            for (offset, symbol, kind) in *relocations {
                put(&[&offset.to_le_bytes(), &symbol.to_le_bytes(), &kind.to_le_bytes()]);
            }
        }
        let mut name_offset = 4;
        for symbol @ (name, section, class) in symbols() {
            let value = word(usize::from(*symbol == features));
            put(&[&[0; 4], &word(name_offset), &value, &section.to_le_bytes(), &[0, 0, *class, 0]]);
            name_offset += name.len() + 1;
        }
        put(&[&word(name_offset)]);
        symbols().for_each(|(name, ..)| put(&[name.as_bytes(), &[0]]));
        bytes
    }
}
