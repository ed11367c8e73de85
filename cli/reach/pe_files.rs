//! The source files of a Windows host, from the symbol table and DWARF that MinGW leaves in it, or from
//! the map of Microsoft's linker.

use super::dwarf::DebugInfo;
use super::source_files::{Local, SourceFile, SourceFiles, file_name};
use crate::binary::Module;
use crate::binary::coff::map::Map;
use crate::binary::image::{self, pe};
use anyhow::{Context, Result, ensure};
use goblin::elf::sym::{STT_OBJECT, STT_TLS};
use goblin::pe::header::Header;
use goblin::pe::symbol::{IMAGE_SYM_CLASS_FILE, IMAGE_SYM_CLASS_STATIC};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

/// As it was when the prompt joined the host.
pub struct WindowsModule {
    pub path: PathBuf,
    start: u64,
    linked_at: Option<SystemTime>,
}

impl WindowsModule {
    pub fn new(path: PathBuf, start: u64) -> Self {
        Self { linked_at: path.metadata().and_then(|file| file.modified()).ok(), path, start }
    }

    pub fn read(&self) -> Result<SourceFiles> {
        let linked_at = fs_err::metadata(&self.path)?.modified()?;
        ensure!(
            Some(linked_at) == self.linked_at,
            "{} has been built again, so its private names are out of reach; use .restart",
            self.path.display()
        );
        let bytes = image::map(&self.path)?;
        let header = Header::parse(&bytes)?;
        let preferred = header.optional_header.context("it is not linked")?.windows_fields.image_base;
        let sections = pe::sections(&header, &bytes)?;
        let mut files = vec![SourceFile { name: file_name(&self.path), ..SourceFile::default() }];
        for record in pe::records(&header, &bytes)? {
            match (record.class, record.offset_in(&sections), files.last_mut()) {
                (IMAGE_SYM_CLASS_FILE, ..) => {
                    files.push(SourceFile { name: file_name(record.name), ..SourceFile::default() });
                }
                (IMAGE_SYM_CLASS_STATIC, Some(offset), Some(file)) if !record.name.starts_with('.') => {
                    let thread_local = record.name.strip_prefix("__emutls_v.");
                    file.symbols.push(Local {
                        name: thread_local.unwrap_or(record.name).to_owned(),
                        value: preferred + offset,
                        // The table does not say.
                        size: u64::MAX,
                        kind: if thread_local.is_some() { STT_TLS } else { STT_OBJECT },
                    });
                }
                _ => {}
            }
        }
        if files.len() == 1
            && let Ok(map) = Map::of(&self.path)
        {
            files.extend(files_in(map, preferred));
        }
        let module = Module::described(
            self.path.clone(),
            self.start.wrapping_sub(preferred),
            files.len() == 1,
            linked_at,
        );
        Ok(SourceFiles::of(
            &module,
            files,
            DebugInfo { sections: crate::binary::DebugSections::of(&bytes)?, bytes },
        ))
    }
}

/// CMake names an object for its source, as in `main.cpp.obj`.
fn files_in(map: Map, base: u64) -> impl Iterator<Item = SourceFile> {
    let mut objects = BTreeMap::<_, Vec<_>>::new();
    for entry in map.entries.into_iter().filter(|it| it.is_static) {
        let kind = if entry.is_thread_local { STT_TLS } else { STT_OBJECT };
        let local = Local { name: entry.name, value: base + entry.offset, size: u64::MAX, kind };
        objects.entry(entry.object).or_default().push(local);
    }
    objects.into_iter().map(|(object, symbols)| {
        let name = file_name(object.rsplit(':').next().unwrap_or_default().trim_end_matches(".obj"));
        SourceFile { name, symbols, ..SourceFile::default() }
    })
}
