//! Finds the host's variable for each one of a file's new version, so that it keeps its value.

use super::pieces::{Contents, Kind, Piece, Scope};
use super::{Refused, refuse};
use crate::binary::readable;
use std::collections::HashMap;

/// The name that each had before. One that is left out is new.
pub fn match_up(
    versions: &[Contents],
    new: &Contents,
    notes: &mut Vec<String>,
) -> Result<HashMap<usize, String>, Refused> {
    let mut matched = HashMap::new();
    for (index, piece, name) in new.named().filter(|(_, piece, _)| piece.is_variable()) {
        let shown = || readable::name(stem(&name.text));
        let mut found = None;
        for version in versions.iter().rev() {
            found = found.or(counterpart(version, new, index)?.map(|it| (version, &version.pieces[it])));
        }
        let Some((version, before)) = found else {
            if piece.kind == Kind::ThreadLocal && name.scope != Scope::Inline {
                refuse!(
                    "`{}` is a new thread-local variable, for which running threads have no room",
                    shown()
                );
            }
            continue;
        };
        let places = |piece: &Piece| Vec::from_iter(piece.names.iter().map(|it| (it.offset, it.size)));
        let has_other_type = before.shape.is_some() && piece.shape.is_some() && before.shape != piece.shape;
        if before.kind != piece.kind || places(before) != places(piece) || has_other_type {
            refuse!(
                "the type or size of `{}` has changed, so it cannot keep its value; give it a new name",
                shown()
            );
        }
        let guard = name.text.replacen("_ZZ", "_ZGVZ", 1);
        if guard != name.text && version.find(&guard).is_some() != new.find(&guard).is_some() {
            refuse!(
                "`{}` is now initialised in another way, which would lose its value; give it a new name",
                shown()
            );
        }
        let significant =
            |piece: &Piece| piece.bytes.iter().rposition(|&it| it != 0).map_or(0, |last| last + 1);
        if before.bytes[..significant(before)] != piece.bytes[..significant(piece)] {
            notes.push(format!("`{}` keeps its value; the new initial value is for the next start", shown()));
        }
        matched.insert(index, before.names[0].text.clone());
    }
    let latest = &versions[versions.len() - 1];
    let is_dropped = |name: &str| new.find(name).is_none() && new.declared.contains(&qualified(name));
    for (.., name) in latest.named().filter(|(_, piece, name)| piece.is_variable() && is_dropped(&name.text))
    {
        notes.push(format!("the new code does not use the stored value of `{}`", qualified(&name.text)));
    }
    Ok(matched)
}

fn counterpart(old: &Contents, new: &Contents, index: usize) -> Result<Option<usize>, Refused> {
    let name = &new.pieces[index].names[0].text;
    let namesakes = |contents: &Contents| -> Vec<usize> {
        let found =
            contents.named().filter(|(_, piece, it)| piece.is_variable() && stem(&it.text) == stem(name));
        found.map(|(index, ..)| index).collect()
    };
    let same = old.find(name).filter(|&it| old.pieces[it].is_variable());
    if name.starts_with("_Z") {
        // The optimiser numbers the parts of a variable that it takes apart.
        if same.is_none()
            && !namesakes(old).is_empty()
            && !namesakes(old).iter().all(|&it| new.find(&old.pieces[it].names[0].text).is_some())
        {
            refuse!(
                "the optimiser now stores `{}` in another form, so it cannot keep its value",
                readable::name(stem(name))
            );
        }
        return Ok(same);
    }
    if stem(name) == name {
        return Ok(same);
    }
    // GCC numbers the statics of C functions anew each time.
    let mut candidates = namesakes(old);
    candidates.retain(|&it| {
        old.pieces[it].names[0].text != stem(name) && old.pieces[it].owner == new.pieces[index].owner
    });
    match candidates[..] {
        [] => Ok(None),
        [one] => Ok(Some(one)),
        _ => refuse!(
            "several statics are named `{}`, and cannot be told apart; give each its own name",
            stem(name)
        ),
    }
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
