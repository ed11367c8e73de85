//! The import libraries that a plugin is linked with, which hold just what it uses.

use std::collections::BTreeMap;
use std::io::Cursor;

use anyhow::Result;
use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember};

use super::directives;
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
            // The plugin has thunks of its own, so functions are imported as data too. Microsoft's start-up code
            // may call one, and would then bring in a second import of it.
            Origin::Module(module) => modules.entry(module).or_default().push(Symbol {
                name: link.exported_name.clone(),
                is_data: flavor == Flavor::Gnu,
                ..Symbol::default()
            }),
            Origin::Unknown => fallbacks.push(&*link.source),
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
    let fallbacks = match flavor {
        Flavor::Gnu => archive_of(&fallbacks)?,
        Flavor::Msvc => alternate_names(&fallbacks)?,
    };
    files.extend([(IMPORT_LIST.to_owned(), list.into()), (FALLBACKS.to_owned(), fallbacks)]);
    Ok(files)
}

fn archive_of(names: &[&str]) -> Result<Vec<u8>> {
    let member = |(index, name): (usize, &&str)| {
        Ok(NewArchiveMember::new(fallback(name).write()?, &DEFAULT_OBJECT_READER, format!("{index}.o")))
    };
    let members = names.iter().enumerate().map(member).collect::<Result<Vec<_>>>()?;
    let mut archive = Cursor::new(Vec::new());
    ar_archive_writer::write_archive_to_stream(&mut archive, &members, ArchiveKind::Gnu, false, None)?;
    Ok(archive.into_inner())
}

/// link.exe and lld-link would search an archive before the libraries that objects name.
fn alternate_names(names: &[&str]) -> Result<Vec<u8>> {
    const TARGET: &str = "livecpp_nowhere";
    let mut coff = fallback(TARGET);
    let text = names.iter().map(|name| format!(" \"/alternatename:{name}={TARGET}\""));
    directives::replace(&mut coff, &String::from_iter(text));
    coff.write()
}

fn fallback(name: &str) -> Coff {
    let mut coff = Coff::default();
    let section = coff.add_section(NOWHERE, READ_ONLY);
    coff.sections[section].contents = vec![0; 8];
    coff.add_symbol(Entry {
        name: name.to_owned(),
        place: Place::In(section),
        is_external: true,
        ..Entry::default()
    });
    coff
}
