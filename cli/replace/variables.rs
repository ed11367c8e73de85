//! Decides which variables of a file's new version are the host's, and so keep their values.

use super::compare::{Facts, Fate};
use super::identity::{as_companion, shown};
use super::initial_values::Edit;
use super::initialise::INITIALISER;
use super::pieces::{Contents, Kind, Piece, Reference, Scope};
use super::{Refused, refuse};
use crate::binary::readable;
use std::collections::HashMap;

/// A constant that has been edited is [`Fate::Moved`]: it is built again, and the old one stays for those who point to it.
pub fn fates(
    versions: &[Contents],
    new: &Contents,
    facts: &Facts,
    notes: &mut Vec<String>,
) -> Result<HashMap<usize, Fate>, Refused> {
    let (mut fates, users) = (HashMap::new(), std::cell::LazyCell::new(|| new.users()));
    let mut variables = Vec::from_iter(new.named().filter(|(_, piece, _)| piece.is_variable()));
    variables.sort_by_key(|(.., name)| name.text.starts_with("_ZG"));
    for (index, piece, name) in variables {
        let symbol = &name.text;
        let owner = as_companion(symbol, |it| new.find(it).is_some()).filter(|[before, ..]| *before != "_Z");
        let owner = owner.and_then(|[_, rest, _]| new.find(&format!("_Z{rest}")));
        let earlier = versions.iter().rev().find_map(|it| Some((it, &it.pieces[it.find(symbol)?])));
        let Some((version, before)) = earlier else {
            check_new(versions, new, piece)?;
            fates.insert(index, Fate::Added);
            continue;
        };
        let is_retyped = !has_same_type(before, piece);
        let starts_otherwise = !has_same_start((version, before), (new, piece));
        let edit = facts.edits.get(symbol);
        let is_edited = is_retyped || starts_otherwise || matches!(edit, Some(Edit::Initialiser { .. }));
        // One that nothing reads is there for its constructor's sake, which must not run twice.
        let is_reader = |(user, _): &(usize, _)| {
            new.pieces[*user].names.first().is_some_and(|it| !it.text.contains(INITIALISER))
        };
        let is_read = || {
            name.scope != Scope::File
                || edit == Some(&Edit::Initialiser { feeds_constant: true })
                || users.get(&index).is_some_and(|it| it.iter().any(is_reader))
        };
        let is_constant =
            piece.kind == Kind::Variable && piece.declaration.as_ref().is_some_and(|it| it.is_const);
        let is_rebuilt = !before.is_variable()
            || owner.is_some_and(|it| fates.get(&it) == Some(&Fate::Moved))
            || is_edited && (is_constant && is_read() || facts.untouched.contains(symbol));
        fates.insert(index, if is_rebuilt { Fate::Moved } else { Fate::Kept });
        let guard = symbol.replacen("_ZZ", "_ZGVZ", 1);
        match edit {
            _ if is_rebuilt => {}
            _ if is_retyped => refuse!(
                "the type or size of `{}` has changed, so it cannot keep its value; give it a new name",
                shown(symbol)
            ),
            _ if guard != *symbol && version.find(&guard).is_some() != new.find(&guard).is_some() => refuse!(
                "`{}` is now initialised in another way, which would lose its value; give it a new name",
                shown(symbol)
            ),
            _ if is_edited && is_constant => {
                notes.push(format!("nothing reads `{}`, so its new initialiser runs only at the next start", shown(symbol)));
            }
            _ if is_edited => {
                notes.push(format!("`{}` keeps its value; the new initial value is for the next start", shown(symbol)));
            }
            Some(Edit::Arguments) => {
                notes.push(format!("`{}` keeps its value, and is not initialised from the macro's new arguments", shown(symbol)));
            }
            Some(Edit::Function(function)) if is_read() => notes.push(format!(
                "`{}` keeps the value that the old `{function}` gave it; edit its own declaration to build it again",
                shown(symbol)
            )),
            _ => {}
        }
    }
    let latest = &versions[versions.len() - 1];
    let is_dropped = |piece: &Piece, name: &str| match new.find(name) {
        Some(index) => {
            !new.pieces[index].is_variable() && !piece.declaration.as_ref().is_some_and(|it| it.is_const)
        }
        None => new.declared.contains(&qualified(name)),
    };
    for (.., name) in
        latest.named().filter(|(_, piece, name)| piece.is_variable() && is_dropped(piece, &name.text))
    {
        notes.push(format!("the new code does not use the stored value of `{}`", shown(&name.text)));
    }
    Ok(fates)
}

fn check_new(versions: &[Contents], new: &Contents, piece: &Piece) -> Result<(), Refused> {
    let name = &piece.names[0];
    if piece.kind == Kind::ThreadLocal && name.scope != Scope::Inline {
        refuse!(
            "`{}` is a new thread-local variable, for which running threads have no room",
            shown(&name.text)
        );
    }
    // The optimiser numbers the parts of a variable that it takes apart. In C a function's statics are numbered too.
    let is_of_c =
        !name.text.starts_with("_Z") && piece.declaration.as_ref().is_none_or(|it| it.function.is_some());
    let mut parts = versions
        .iter()
        .flat_map(Contents::named)
        .filter(|(_, piece, it)| piece.is_variable() && stem(&it.text) == stem(&name.text));
    if !is_of_c && parts.any(|(.., it)| new.find(&it.text).is_none()) {
        refuse!(
            "the optimiser now stores `{}` in another form, so it cannot keep its value; give it a new name",
            shown(&name.text)
        );
    }
    Ok(())
}

/// A class of another name will do, if it has the same members in the same places.
fn has_same_type(old: &Piece, new: &Piece) -> bool {
    let places = |piece: &Piece| Vec::from_iter(piece.names.iter().map(|it| (it.offset, it.size)));
    let structure = |piece: &Piece| piece.declaration.as_ref().and_then(|it| it.structure.clone());
    let is_unknown = old.shape.is_none() || new.shape.is_none();
    old.kind == new.kind
        && places(old) == places(new)
        && (is_unknown
            || old.shape == new.shape
            || structure(old).is_some() && structure(old) == structure(new))
}

/// Whether two variables hold the same before any code has run.
pub fn has_same_start(old: (&Contents, &Piece), new: (&Contents, &Piece)) -> bool {
    fn start<'a>((contents, piece): (&'a Contents, &'a Piece)) -> impl PartialEq + 'a {
        let target = |it: &'a Reference| {
            let literal = it.piece().map(|it| &contents.pieces[it]).filter(|it| it.names.is_empty());
            (it.offset, contents.label(it), literal.map(|it| &it.bytes))
        };
        let used = piece.bytes.iter().rposition(|&it| it != 0).map_or(0, |last| last + 1);
        (&piece.bytes[..used], Vec::from_iter(piece.references.iter().map(target)))
    }
    old.1.is_adopted || new.1.is_adopted || start(old) == start(new)
}

/// Whether a table of strings at this address in the host still holds what it started with.
pub fn is_untouched(contents: &Contents, table: &Piece, pid: u32, address: u64) -> bool {
    let read = |address: u64, size: usize| {
        let mut bytes = vec![0; size];
        crate::os::process::read_memory(pid, address, &mut bytes).ok().map(|()| bytes)
    };
    let Some(mut live) = read(address, table.size as usize) else { return false };
    let mut holds = |reference: &Reference| {
        let text = &contents.pieces[reference.piece()?].bytes;
        let text = text.get(usize::try_from(reference.at.cast_signed() + reference.addend).ok()?..)?;
        let pointer = std::mem::take(live.get_mut(reference.offset as usize..)?.first_chunk_mut()?);
        Some(read(u64::from_le_bytes(pointer), text.len())? == text)
    };
    table.references.iter().all(|it| holds(it) == Some(true)) && live.iter().all(|&byte| byte == 0)
}

/// As in [`Contents::declared`].
pub fn qualified(symbol: &str) -> String {
    readable::name(stem(symbol)).replace("(anonymous namespace)::", "")
}

/// Without the number that the compiler has added.
pub fn stem(name: &str) -> &str {
    let numbered = name.rsplit_once('.').filter(|(_, end)| end.bytes().all(|it| it.is_ascii_digit()));
    numbered.map_or(name, |(stem, _)| stem)
}
