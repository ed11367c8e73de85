//! The map that link.exe and lld-link write for `/MAP`. Their programs have no symbol table, and this stands in for it.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use goblin::pe::PE;
use goblin::pe::options::ParseOptions;

use crate::binary::image;

pub struct Map {
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub name: String,
    /// From the start of the loaded module.
    pub offset: u64,
    pub is_static: bool,
    pub is_thread_local: bool,
    /// `main.cpp.obj`, or `library:member`.
    pub object: String,
}

impl Map {
    /// An error unless the map beside `module` is from the same link.
    pub fn of(module: &Path) -> Result<Map> {
        let path = module.with_extension("map");
        let text = String::from_utf8_lossy(&fs_err::read(&path)?).into_owned();
        let number = |label: &str| {
            let rest = text.lines().find_map(|line| line.trim_start().strip_prefix(label))?;
            u64::from_str_radix(rest.split_whitespace().next()?, 16).ok()
        };
        let (stamp, base) = (number("Timestamp is").zip(number("Preferred load address is")))
            .with_context(|| format!("{} is not a linker's map", path.display()))?;
        let (publics, statics) = text.split_once(" Static symbols").unwrap_or((&text, ""));
        let entries = [(publics, false), (statics, true)]
            .into_iter()
            .flat_map(|(part, is_static)| part.lines().filter_map(move |line| entry(line, base, is_static)));
        let mut map = Map { entries: entries.collect() };
        let bytes = image::map(module)?;
        let mut options = ParseOptions::default();
        (options.parse_attribute_certificates, options.parse_resources) = (false, false);
        let image = PE::parse_with_opts(&bytes, &options)?;
        ensure!(map.is_of(&image, stamp), "{} is from another build", path.display());
        if let Some(block) = image.tls_data.map(|it| it.image_tls_directory) {
            let block = block.start_address_of_raw_data..block.end_address_of_raw_data;
            map.entries.iter_mut().for_each(|it| it.is_thread_local = block.contains(&(base + it.offset)));
        }
        Ok(map)
    }

    /// The name and offset of all that is not static.
    pub fn publics(self) -> impl Iterator<Item = (String, u64)> {
        self.entries.into_iter().filter(|it| !it.is_static).map(|it| (it.name, it.offset))
    }

    /// The function or variable that an offset lies in.
    pub fn name_at(&self, offset: u64) -> Option<&str> {
        let before = self.entries.iter().filter(|it| it.offset <= offset);
        Some(&before.max_by_key(|it| it.offset)?.name)
    }

    /// With `/Brepro` lld-link leaves the stamp out, and only the addresses can tell.
    fn is_of(&self, image: &PE, stamp: u64) -> bool {
        if stamp != 0 {
            return stamp == u64::from(image.header.coff_header.time_date_stamp);
        }
        let offsets: HashMap<_, _> =
            image.exports.iter().filter_map(|it| Some((it.name?, it.rva as u64))).collect();
        let mut publics = self.entries.iter().filter(|it| !it.is_static);
        publics.all(|it| offsets.get(&*it.name).is_none_or(|offset| *offset == it.offset))
    }
}

/// A line has a section and an offset, the name, the address, up to two marks and the object.
fn entry(line: &str, base: u64, is_static: bool) -> Option<Entry> {
    let mut words = line.split_whitespace();
    // Section 0 holds absolute symbols.
    words.next()?.split_once(':').filter(|(section, _)| *section != "0000")?;
    let (name, address) = (words.next()?, words.next().filter(|it| it.len() == 16)?);
    let offset = u64::from_str_radix(address, 16).ok()?.checked_sub(base)?;
    let object = Vec::from_iter(words.skip_while(|word| ["f", "i"].contains(word))).join(" ");
    Some(Entry { name: name.to_owned(), offset, is_static, is_thread_local: false, object })
}
