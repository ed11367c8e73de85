//! The sections of an ELF or PE file that hold DWARF. Some toolchains compress them unasked.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use gimli::{Dwarf, EndianSlice, LittleEndian};
use object::{CompressionFormat, Object, ObjectSection};

pub struct DebugSections(HashMap<String, Place>);

enum Place {
    InFile(Range<usize>),
    Inflated(Vec<u8>),
}

impl DebugSections {
    pub fn of(file: &[u8]) -> Result<DebugSections> {
        let mut sections = HashMap::new();
        for section in object::File::parse(file)?.sections() {
            let Some(name) = Self::plain_name(section.name()?) else { continue };
            let range = section.compressed_file_range()?;
            let place = match range.format {
                CompressionFormat::None => {
                    Place::InFile(range.offset as usize..(range.offset + range.uncompressed_size) as usize)
                }
                _ => Place::Inflated(section.uncompressed_data()?.into_owned()),
            };
            sections.entry(name).or_insert(place);
        }
        Ok(DebugSections(sections))
    }

    /// As DWARF names a section, if it is one of its. The older way to compress one changes its name.
    pub fn plain_name(name: &str) -> Option<String> {
        Some(format!(".debug_{}", name.strip_prefix(".debug_").or(name.strip_prefix(".zdebug_"))?))
    }

    /// `file` is the one that they were found in. A section that it lacks is empty.
    pub fn get<'a>(&'a self, name: &str, file: &'a [u8]) -> &'a [u8] {
        match self.0.get(name) {
            Some(Place::InFile(range)) => file.get(range.clone()).unwrap_or_default(),
            Some(Place::Inflated(bytes)) => bytes,
            None => &[],
        }
    }

    pub fn dwarf<'a>(&'a self, file: &'a [u8]) -> Dwarf<EndianSlice<'a, LittleEndian>> {
        let section = |id: gimli::SectionId| Ok(EndianSlice::new(self.get(id.name(), file), LittleEndian));
        Dwarf::load(section).unwrap_or_else(|never: std::convert::Infallible| match never {})
    }
}
