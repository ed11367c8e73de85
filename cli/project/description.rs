//! Reads the description that `cmake/LiveCppHost.cmake` puts in a host's executable.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use goblin::container::Ctx;
use goblin::elf::{Elf, SectionHeader};
use goblin::mach::{Mach, MachO};
use goblin::pe;
use memmap2::Mmap;
use serde::Deserialize;

const SECTION: &[u8] = b".livecpp\0";
const MACH_SECTION: &[u8] = b"__livecpp\0";

/// `key=value` fields, each ended by a zero byte. A key may repeat.
pub struct Description(String);

/// How much of a host its plugins can reach.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Exports {
    #[default]
    All,
    /// Only what the export macro marks.
    Annotated,
}

impl Description {
    pub fn of(executable: &Path) -> Result<Description> {
        let name = executable.display();
        ensure!(
            executable.exists(),
            "there is no host at {name}; build it, then give the path of its executable"
        );
        let not_executable = || format!("{name} is not an executable; give the path of the built program");
        ensure!(crate::os::files::is_executable(executable), not_executable());
        let file = fs_err::File::open(executable)?;
        // SAFETY: linkers replace an executable rather than rewrite it, so the mapping stays whole.
        let bytes = unsafe { Mmap::map(file.file()) }?;
        let section = find_section(&bytes).with_context(not_executable)?.with_context(|| {
            format!(
                "{name} was built without the livecpp runtime; give livecpp the name of its CMake target, \
                 or call livecpp_enable on that, configure with -DLIVECPP=ON and build it again"
            )
        })?;
        Ok(Description(String::from_utf8_lossy(section).into_owned()))
    }

    pub fn exports(&self) -> Exports {
        if self.value("exports") == "annotated" { Exports::Annotated } else { Exports::All }
    }

    /// The folder that `cmake/LiveCppRecord.cmake` writes to. An older copy of the module has none.
    pub fn records(&self) -> Option<&Path> {
        self.values("records").last().map(Path::new)
    }

    /// The last value of `key`, or nothing.
    pub fn value(&self, key: &str) -> &str {
        self.values(key).last().unwrap_or_default()
    }

    pub fn values(&self, key: &str) -> impl Iterator<Item = &str> {
        self.0.split('\0').filter_map(move |field| field.strip_prefix(key)?.strip_prefix('='))
    }
}

/// Parses only the section table, since a host's symbol tables can be huge.
fn find_section(bytes: &[u8]) -> Result<Option<&[u8]>> {
    match bytes {
        [b'M', b'Z', ..] => pe_section(bytes),
        [0x7f, b'E', b'L', b'F', ..] => elf_section(bytes),
        _ => mach_section(bytes),
    }
}

fn elf_section(bytes: &[u8]) -> Result<Option<&[u8]>> {
    let header = Elf::parse_header(bytes)?;
    let context = Ctx::new(header.container()?, header.endianness()?);
    let sections = SectionHeader::parse(bytes, header.e_shoff.try_into()?, header.e_shnum.into(), context)?;
    let content = |section: &SectionHeader| bytes.get(section.file_range()?);
    let names = sections.get(usize::from(header.e_shstrndx)).and_then(content).unwrap_or_default();
    let is_ours =
        |section: &&SectionHeader| names.get(section.sh_name..).is_some_and(|name| name.starts_with(SECTION));
    Ok(sections.iter().find(is_ours).and_then(content))
}

fn pe_section(bytes: &[u8]) -> Result<Option<&[u8]>> {
    let header = pe::header::Header::parse(bytes)?;
    let mut offset = header.dos_header.pe_pointer as usize
        + pe::header::SIZEOF_PE_MAGIC
        + pe::header::SIZEOF_COFF_HEADER
        + usize::from(header.coff_header.size_of_optional_header);
    let sections = header.coff_header.sections(bytes, &mut offset)?;
    let ours = sections.iter().find(|section| SECTION.starts_with(&section.name));
    Ok(ours.and_then(|it| bytes.get(it.pointer_to_raw_data as usize..)?.get(..it.size_of_raw_data as usize)))
}

fn mach_section(bytes: &[u8]) -> Result<Option<&[u8]>> {
    let start = match Mach::parse(bytes)? {
        Mach::Fat(fat) => fat.arches()?.first().map_or(0, |first| first.offset as usize),
        Mach::Binary(_) => 0,
    };
    let file = MachO::parse(bytes.get(start..).unwrap_or_default(), 0)?;
    let mut sections = file.segments.iter().flat_map(|segment| segment.sections()).flatten();
    Ok(sections.find(|(section, _)| section.sectname.starts_with(MACH_SECTION)).map(|(_, content)| content))
}
