//! The import libraries that a plugin is linked with, which hold just what it uses.

use std::collections::BTreeMap;
use std::io::Cursor;

use anyhow::Result;
use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember};

use super::file::{Coff, Entry, Place};
use super::links::{Link, Origin, READ_ONLY};
use crate::binary::LinkedFile;
use crate::binary::image::Symbol;
use crate::binary::import_library::{Flavor, ImportLibrary};

/// Names the import libraries. It goes before the compiler's own libraries.
pub const IMPORT_LIST: &str = "imports.txt";
/// Goes last, so that the linker takes from it only what nothing else defines.
pub const FALLBACKS: &str = "fallbacks.lib";
/// Holds whatever was taken from there.
pub const NOWHERE: &str = ".lcnone";

pub fn for_links(links: &[Link], flavor: Flavor) -> Result<Vec<LinkedFile>> {
    let (mut modules, mut fallbacks) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for link in links {
        match &link.origin {
            // The plugin has thunks of its own, so functions are imported as data too.
            Origin::Module(module) => modules.entry(module).or_default().push(Symbol {
                name: link.exported_name.clone(),
                is_data: true,
                ..Symbol::default()
            }),
            Origin::Unknown => {
                let name = format!("{}.o", fallbacks.len());
                fallbacks.push(NewArchiveMember::new(fallback(&link.source)?, &DEFAULT_OBJECT_READER, name));
            }
            Origin::Own { .. } => {}
        }
    }
    let mut files = Vec::new();
    for (module, exports) in modules {
        let mut library = Cursor::new(Vec::new());
        ImportLibrary::for_x86_64(module, &exports).write(flavor, &mut library)?;
        files.push((format!("imports-{}.lib", files.len()), library.into_inner()));
    }
    let list: String = files.iter().map(|(name, _)| format!("{name}\n")).collect();
    let mut archive = Cursor::new(Vec::new());
    ar_archive_writer::write_archive_to_stream(&mut archive, &fallbacks, ArchiveKind::Gnu, false, None)?;
    files.extend([(IMPORT_LIST.to_owned(), list.into()), (FALLBACKS.to_owned(), archive.into_inner())]);
    Ok(files)
}

fn fallback(name: &str) -> Result<Vec<u8>> {
    let mut coff = Coff::default();
    let section = coff.add_section(NOWHERE, READ_ONLY);
    coff.sections[section].contents = vec![0; 8];
    coff.add_symbol(Entry {
        name: name.to_owned(),
        place: Place::In(section),
        is_external: true,
        ..Entry::default()
    });
    coff.write()
}
