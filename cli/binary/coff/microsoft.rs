//! Mends what an object of Microsoft's ABI leaves to the linker, which sees one module and no session.

use anyhow::{Result, bail, ensure};
use goblin::pe::relocation::IMAGE_REL_AMD64_REL32;

use super::directives;
use super::file::{Coff, Entry, Place, Section};
use super::links::CODE;

/// The functions that initialise and destroy one variable.
const INITIALISER: &str = "??__E";
const DESTROYER: &str = "??__F";
/// Nothing compares the addresses of these, and tables refer to them by offsets in their own module.
const OWN_PREFIXES: &[&str] = &[INITIALISER, DESTROYER, "??_R1", "??_R2", "??_R3", "??_R4"];

/// Each with the function of `runtime/src/msvc/statics.cpp` that stands in for it. A module's own would
/// wait on a lock that no other module knows.
const STAND_INS: &[(&str, &str)] = &[
    ("_Init_thread_header", "livecpp_begin_static"),
    ("_Init_thread_footer", "livecpp_finish_static"),
    ("_Init_thread_abort", "livecpp_abort_static"),
];
const INITIALISE_ONCE: &str = "livecpp_initialise_once";

/// Changes nothing in an object of MinGW's.
pub fn adapt(coff: &mut Coff) -> Result<()> {
    for entry in &mut coff.symbols {
        let stand_in = STAND_INS.iter().find(|(name, _)| entry.name == *name);
        match entry.place {
            Place::Undefined => entry.name = stand_in.map_or(&*entry.name, |(_, ours)| ours).to_owned(),
            Place::In(section) => {
                let describes_exception = coff.sections[section].name.starts_with(".xdata");
                entry.is_external &=
                    !describes_exception && !OWN_PREFIXES.iter().any(|it| entry.name.starts_with(it));
            }
            Place::Absolute => {}
        }
    }
    for list in 0..coff.sections.len() {
        let name = &coff.sections[list].name;
        if name.starts_with(".CRT$XC") {
            initialise_once(coff, list)?;
        } else if name.starts_with(".CRT$XD") {
            drop_thread_initialisers(coff, list)?;
        }
    }
    keep_hashed_apart(coff)
}

/// The inline or instantiated variable that the linker would keep or drop this list with.
fn owner(coff: &Coff, list: usize) -> Option<usize> {
    let section = coff.sections[list].kept_with.filter(|&it| coff.sections[it].is_repeatable)?;
    coff.symbols.iter().position(|it| it.is_external && it.place == Place::In(section))
}

/// Such a variable has no guard, so its initialiser would run again on the host's or an earlier plugin's.
fn initialise_once(coff: &mut Coff, list: usize) -> Result<()> {
    let Some(variable) = owner(coff, list) else {
        let Section { is_repeatable, kept_with, .. } = coff.sections[list];
        ensure!(
            kept_with.is_some() || !is_repeatable,
            "livecpp cannot tell which inline variable an initialiser belongs to, so it might run twice"
        );
        return Ok(());
    };
    let once =
        coff.add_symbol(Entry { name: INITIALISE_ONCE.to_owned(), is_external: true, ..Entry::default() });
    for index in 0..coff.sections[list].relocations.len() {
        let initialiser = coff.sections[list].relocations[index].symbol;
        let stub = coff.add_section(".text", CODE);
        // lea rcx, lea rdx, jmp
        for (opcode, target) in
            [(&[0x48, 0x8d, 0x0d][..], variable), (&[0x48, 0x8d, 0x15], initialiser), (&[0xe9], once)]
        {
            coff.sections[stub].contents.extend(opcode);
            coff.sections[stub].push_relocated(target, 0, IMAGE_REL_AMD64_REL32);
        }
        coff.sections[list].relocations[index].symbol = coff.add_start_of(stub);
    }
    Ok(())
}

/// The loader would run them before the plugin is bound. Every use of an inline thread-local is refused, so a
/// header may define one.
fn drop_thread_initialisers(coff: &mut Coff, list: usize) -> Result<()> {
    if owner(coff, list).is_none() {
        bail!(
            "a thread_local outside a function needs a constant initialiser and no destructor with this compiler; \
             make it a static thread_local in a function that is not inline"
        );
    }
    coff.sections[list].name = ".data".to_owned();
    let mut waiting = std::mem::take(&mut coff.sections[list].relocations);
    while let Some(relocation) = waiting.pop() {
        let Entry { name, place: Place::In(section), .. } = &coff.symbols[relocation.symbol] else {
            continue;
        };
        if name.starts_with(INITIALISER) || name.starts_with(DESTROYER) {
            waiting.append(&mut coff.sections[*section].relocations);
        }
    }
    Ok(())
}

/// A name of over 4,096 characters is a hash, which tells nothing of the definitions that the symbol depends on.
fn keep_hashed_apart(coff: &mut Coff) -> Result<()> {
    for entry in coff.symbols.iter_mut().filter(|it| it.is_external && it.name.starts_with("??@")) {
        let Place::In(section) = entry.place else { continue };
        let section = &coff.sections[section];
        // A type descriptor's text is that of a type.
        if !section.is_repeatable || section.is_writable() && section.contents.get(16..18) != Some(b".?") {
            bail!(
                "this defines something whose full name is over 4,096 characters long, which the prompt cannot follow; wrap its longest type in a struct"
            );
        }
        entry.is_external = false;
    }
    Ok(())
}

/// Keeps of the precompiled header's object only the libraries that it names. Its variables would be a second
/// copy of the host's, and its initialisers would run in every plugin.
pub fn only_libraries(object: &[u8]) -> Result<Vec<u8>> {
    let mut reduced = Coff::default();
    directives::replace(&mut reduced, &directives::libraries(&Coff::read(object)?));
    reduced.write()
}
