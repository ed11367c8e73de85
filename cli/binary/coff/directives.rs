//! The options for the linker that an object carries.

use goblin::pe::section_table::{IMAGE_SCN_LNK_INFO, IMAGE_SCN_LNK_REMOVE};

use super::file::{Coff, Section};

const NAME: &str = ".drectve";
const FLAGS: u32 = IMAGE_SCN_LNK_INFO | IMAGE_SCN_LNK_REMOVE;
/// These sections list symbols or sections by their numbers, which an edit changes.
const NUMBERING: &[&str] = &[".llvm_addrsig", ".chks64", ".voltbl", ".gfids", ".giats", ".gljmp", ".gehcont"];

/// Only the options that name libraries.
pub fn libraries(coff: &Coff) -> String {
    let sections = coff.sections.iter().filter(|section| section.name == NAME);
    let text = String::from_iter(sections.map(|it| format!(" {}", String::from_utf8_lossy(&it.contents))));
    let text = text.replace(" /", " -");
    let kept = text.split(" -").filter(|it| it.to_lowercase().starts_with("defaultlib:"));
    kept.flat_map(|it| [" -", it]).collect()
}

/// Leaves `options` as all that the object tells the linker. GNU ld would read only the first of several sections.
pub fn replace(coff: &mut Coff, options: &str) {
    for section in &mut coff.sections {
        if section.name == NAME || NUMBERING.iter().any(|it| section.name.starts_with(it)) {
            *section = Section { name: ".lcgone".to_owned(), flags: FLAGS, ..Section::default() };
        }
    }
    let section = coff.add_section(NAME, FLAGS);
    coff.sections[section].contents = options.into();
}
