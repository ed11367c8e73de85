//! Gives whatever a compiler or a macro numbers an identity that survives edits: lambdas, local statics, local and
//! unnamed types, and names pasted from `__LINE__` or `__COUNTER__`.
//!
//! Each such thing is followed by what it is and where it stands. Every symbol that mentions it then gets the name
//! that the host knows that symbol by, or else one that the host has never had. So the rest of `replace` may go by names.

mod clues;
mod matching;
mod sighting;
mod spelling;
mod standing;

pub use clues::Clues;
pub use spelling::{as_companion, shown, without_digits};

use super::pieces::Contents;
use super::texts::{Edition, Texts, digest};
use crate::binary::names;
use crate::binary::readable::{is_standard, shortened};
use crate::project::Unit;
use crate::reach::file_name;
use matching::Candidate;
use serde::{Deserialize, Serialize};
use sighting::{Form, Kind, Place, Sighting, Spelling, Survey};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

/// For the whole host, since a thing in a header is one thing for all its includers.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Identities {
    /// A thing's index is its identity.
    things: Vec<Thing>,
    /// The things of each function, or of each file outside its functions.
    scopes: HashMap<String, Vec<usize>>,
    /// For what each symbol means, the name that the host knows it by.
    names: HashMap<String, String>,
    taken: HashSet<String>,
    /// Counts the saves.
    save: usize,
}

#[derive(Clone, Serialize, Deserialize)]
struct Thing {
    first: Place,
    latest: Sighting,
    /// The saves that first and last had it.
    born_in: usize,
    seen_in: usize,
    is_gone: bool,
    is_variable: bool,
    /// The symbols through which objects that exist may call it.
    handles: BTreeSet<String>,
}

/// What an object was compiled from.
pub struct Setting<'a> {
    pub file: usize,
    pub unit: &'a Unit,
    pub texts: &'a Texts,
    pub edition: &'a Edition,
    /// The host was linked with it, so its symbols keep their names.
    pub is_linked: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Renaming {
    pub names: HashMap<String, String>,
    /// The names that macros have numbered.
    pub pasted: HashSet<String>,
    /// By new name, what the report calls the code of each lambda.
    #[serde(skip)]
    pub titles: HashMap<String, String>,
    /// The lambdas that outlive the code that makes them, each by its file and line.
    #[serde(skip)]
    pub stored_lambdas: Vec<(PathBuf, u32)>,
}

impl Identities {
    /// A copy, which the save can change and then drop if it fails.
    pub fn for_next_save(&self) -> Self {
        Self { save: self.save + 1, ..self.clone() }
    }

    pub fn follow(&mut self, contents: &Contents, setting: &Setting) -> Renaming {
        let survey = Survey::of(contents, setting);
        let identities = self.recognise(&survey, setting);
        let mut renaming =
            Renaming { pasted: survey.pasted.keys().cloned().collect(), ..Renaming::default() };
        let mut claims = HashMap::new();
        for (symbol, is_private, form) in &survey.symbols {
            let Some(meaning) = meaning(symbol, form, &survey, &identities) else { continue };
            let owner = if *is_private { setting.file.to_string() } else { String::new() };
            let mut meaning = format!("{owner} {meaning}");
            if *claims.entry(meaning.clone()).or_insert(symbol) != symbol {
                meaning += symbol;
            }
            let name = self.name_for(meaning, &owner, symbol, setting.is_linked);
            if let Form::Mentioning(spelling, _) = form {
                let is_its_own = spelling.mentions[0].whole.start == 0 || is_standard(symbol);
                let lambda = spelling
                    .things
                    .iter()
                    .map(|&it| &survey.things[it].sighting)
                    .find(|it| it.kind == Kind::Lambda);
                renaming.titles.extend(lambda.filter(|_| is_its_own).map(|it| (name.clone(), it.title())));
            }
            renaming.names.insert(symbol.clone(), name);
        }
        for (symbol, _, form) in &survey.symbols {
            if let Form::Companion(before, owner, after) = form {
                let owner = renaming.names.get(owner).unwrap_or(owner);
                renaming.names.insert(symbol.clone(), format!("{before}{}{after}", &owner[2..]));
            }
        }
        for (seen, &identity) in survey.things.iter().zip(&identities) {
            let Sighting { kind, place, .. } = &seen.sighting;
            self.things[identity].handles.extend(seen.handles.iter().map(|it| renaming.names[it].clone()));
            let is_stored = *kind == Kind::Lambda && !seen.handles.is_empty();
            renaming.stored_lambdas.extend(is_stored.then(|| (place.file.clone(), place.line)));
        }
        renaming.names.retain(|symbol, name| symbol != name);
        renaming
    }

    /// Ends a save. Returns what must be said of the things that it could not carry over.
    pub fn conclude(&mut self, before: &Identities, saved: &Edition) -> Vec<String> {
        let mut notes = Vec::new();
        for members in self.scopes.values() {
            for &index in members {
                let Some(old) = before.things.get(index).filter(|it| !it.is_gone) else { continue };
                let Place { file, text, line, .. } = &old.latest.place;
                if !saved.get(file).is_some_and(|now| *line == 0 || Some(*now) != *text) {
                    continue;
                }
                self.things[index].is_gone = self.things[index].seen_in != self.save;
                let is_successor = |it: &&Thing| {
                    it.born_in == self.save
                        && it.latest.kind == old.latest.kind
                        && without_digits(&it.latest.name) == without_digits(&old.latest.name)
                };
                let successor = members.iter().map(|&it| &self.things[it]).find(is_successor);
                notes.extend(self.things[index].loss_since(old, successor));
            }
        }
        notes
    }

    /// Returns the identity of each thing in the survey.
    fn recognise(&mut self, survey: &Survey, setting: &Setting) -> Vec<usize> {
        // A scope's name is longer than those of the things that it mentions.
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (index, seen) in survey.things.iter().enumerate() {
            groups
                .entry((seen.scope.text.len(), &seen.scope.text, &seen.sighting.place.file))
                .or_default()
                .push(index);
        }
        let mut identities = vec![0; survey.things.len()];
        for ((.., file), mut members) in groups {
            members.sort_by_key(|&it| survey.things[it].sighting.place.order());
            let scope = survey.things[members[0]].scope.with(|it| format!("@{}", identities[it]));
            let sightings = Vec::from_iter(members.iter().map(|&it| &survey.things[it].sighting));
            let scope = format!("{} {scope}", file.display());
            if !setting.is_linked && !self.scopes.contains_key(&scope) {
                self.follow_new_parameters(&scope, survey);
            }
            let known = self
                .scopes
                .get(&scope)
                .map_or_else(|| vec![None; members.len()], |it| self.find(it, &sightings, setting));
            for (index, known) in members.into_iter().zip(known) {
                let seen = &survey.things[index];
                let identity = known.unwrap_or(self.things.len());
                let thing = Thing {
                    first: seen.sighting.place.clone(),
                    latest: seen.sighting.clone(),
                    born_in: self.save,
                    seen_in: self.save,
                    is_gone: false,
                    is_variable: seen.is_variable,
                    handles: BTreeSet::new(),
                };
                match self.things.get_mut(identity) {
                    Some(old) if setting.is_linked || old.seen_in == self.save => {}
                    Some(old) => *old = Thing { first: old.first.clone(), born_in: old.born_in, ..thing },
                    None => {
                        self.things.push(thing);
                        self.scopes.entry(scope.clone()).or_default().push(identity);
                    }
                }
                identities[index] = identity;
            }
        }
        identities
    }

    /// A function whose parameters have changed has another name, and the same things in it.
    fn follow_new_parameters(&mut self, scope: &str, survey: &Survey) {
        let name = |scope: &str| {
            Some(shortened(scope.trim_end_matches("::")).0.to_owned())
                .filter(|it| !it.contains('@') && it.len() + 2 < scope.len())
        };
        let Some(function) = name(scope) else { return };
        let present =
            survey.things.iter().map(|it| format!("{} {}", it.sighting.place.file.display(), it.scope.text));
        let present = HashSet::<_>::from_iter(present.filter(|it| it.starts_with(&function)));
        let is_namesake = |it: &&String| it.starts_with(&function) && name(it).as_ref() == Some(&function);
        let is_left = |it: &&String| {
            self.scopes[*it]
                .iter()
                .any(|&it| !self.things[it].is_gone && self.things[it].seen_in != self.save)
        };
        let gone = Vec::from_iter(
            self.scopes
                .keys()
                .filter(is_namesake)
                .filter(|it| !present.contains(*it))
                .filter(is_left)
                .cloned(),
        );
        let new = present.iter().filter(is_namesake).filter(|it| !self.scopes.contains_key(*it));
        if let ([gone], 1) = (&gone[..], new.count()) {
            let things = self.scopes.remove(gone).unwrap_or_default();
            self.scopes.insert(scope.to_owned(), things);
        }
    }

    /// For each sighting, which of the scope's things it is.
    fn find(&self, scope: &[usize], sightings: &[&Sighting], setting: &Setting) -> Vec<Option<usize>> {
        let unmoved = |it: &Sighting, place: &Place| {
            let by_code = (place.line == 0).then(|| (it.spelled.clone(), it.code));
            (it.kind, without_digits(&it.name), by_code.is_none().then(|| place.clone()), by_code)
        };
        let present = scope.iter().copied().filter(|&it| setting.is_linked || !self.things[it].is_gone);
        let by_place = HashMap::<_, _>::from_iter(present.clone().map(|it| {
            let Thing { first, latest, .. } = &self.things[it];
            (unmoved(latest, if setting.is_linked { first } else { &latest.place }), it)
        }));
        let mut found =
            Vec::from_iter(sightings.iter().map(|it| by_place.get(&unmoved(it, &it.place)).copied()));
        if setting.is_linked || found.iter().all(Option::is_some) {
            return found;
        }
        // Another file of this save may have found some already.
        let mut present = Vec::from_iter(
            present.filter(|it| self.things[*it].seen_in != self.save || found.contains(&Some(*it))),
        );
        present.sort_by_key(|&it| self.things[it].latest.place.order());
        let known = found
            .iter()
            .enumerate()
            .filter_map(|(new, it)| Some((present.iter().position(|old| Some(*old) == *it)?, new)));
        let new = Vec::from_iter(sightings.iter().map(|it| Candidate::of(it, setting.texts)));
        let old =
            Vec::from_iter(present.iter().map(|&it| Candidate::of(&self.things[it].latest, setting.texts)));
        for (old, new) in matching::pair_up(&old, &new, known.collect()) {
            found[new] = Some(present[old]);
        }
        for index in 0..found.len() {
            let mut gone = Vec::from_iter(scope.iter().copied().filter(|it| {
                found[index].is_none() && self.things[*it].is_gone && !found.contains(&Some(*it))
            }));
            gone.sort_by_key(|&it| {
                std::cmp::Reverse((
                    self.things[it].latest.place == sightings[index].place,
                    self.things[it].seen_in,
                ))
            });
            found[index] = found[index].or(gone
                .into_iter()
                .find(|&it| new[index].is_again(&Candidate::of(&self.things[it].latest, setting.texts))));
        }
        found
    }

    fn name_for(&mut self, meaning: String, owner: &str, symbol: &str, is_linked: bool) -> String {
        let (count, taken) = (self.names.len(), &mut self.taken);
        let name = self.names.entry(meaning).or_insert_with(|| {
            match taken.insert(format!("{owner} {symbol}")) || is_linked {
                true => symbol.to_owned(),
                false => format!("{symbol}{}{count}", spelling::ANEW),
            }
        });
        if is_linked { symbol.to_owned() } else { name.clone() }
    }
}

/// The same in every compile for the same function or variable. None for one that goes by another's name.
fn meaning(symbol: &str, form: &Form, survey: &Survey, identities: &[usize]) -> Option<String> {
    // Code for a closure with other captures must not meet the old closures.
    fn shape(survey: &Survey, thing: usize) -> u64 {
        let Spelling { mentions, things, .. } = &survey.things[thing].scope;
        let arguments = things.iter().zip(mentions).filter(|(_, mention)| mention.whole.start > 0);
        digest((
            survey.things[thing].sighting.shape,
            Vec::from_iter(arguments.map(|(&it, _)| shape(survey, it))),
        ))
    }
    let exact = |thing: usize| format!("@{}:{:x}", identities[thing], shape(survey, thing));
    Some(match form {
        Form::Mentioning(spelling, variant) => format!("{} {variant}", spelling.with(exact)),
        Form::Static(thing) => format!("static @{}", identities[*thing]),
        Form::Companion(..) => return None,
        // It is the same for as long as all that it could mention keeps its number.
        Form::Unreadable => {
            let suspects = survey.things.iter().enumerate().filter(|(_, it)| {
                it.scope.text.is_empty()
                    || names::identifiers(symbol).any(|word| it.scope.text.contains(word))
            });
            format!(
                "{symbol} {:?}",
                BTreeSet::from_iter(suspects.map(|(index, it)| (exact(index), &it.sighting.spelled)))
            )
        }
    })
}

impl Thing {
    /// `successor` is a new thing of its kind in its scope.
    fn loss_since(&self, old: &Thing, successor: Option<&Thing>) -> Option<String> {
        const UNCERTAIN: &str = "cannot be followed through the edit with certainty";
        let has_lost_handle =
            !old.handles.is_empty() && (self.is_gone || !old.handles.is_subset(&self.handles));
        if let Some(new) = successor.filter(|it| self.is_gone && it.is_variable && !has_lost_handle) {
            return Some(format!(
                "{} {UNCERTAIN}, so it is a new one, with none of the old one's state",
                new.latest.title()
            ));
        }
        let (title, cause) = match () {
            () if !has_lost_handle => return None,
            () if self.is_gone => (
                old.latest.title().replace(" at ", " that was at "),
                successor.map_or("is gone", |_| UNCERTAIN),
            ),
            () if self.latest.shape != old.latest.shape => {
                (self.latest.title(), "now captures or holds something else")
            }
            () => (self.latest.title(), "is now stored in another way"),
        };
        Some(format!("{title} {cause}; the objects that were made from it keep their old code"))
    }
}

impl Sighting {
    fn title(&self) -> String {
        let what = match self.kind {
            _ if !self.name.is_empty() => format!("`{}`", self.name),
            Kind::Lambda => "the lambda".to_owned(),
            _ => "the unnamed type".to_owned(),
        };
        match self.place.line {
            0 => format!("{what} in {}", file_name(&self.place.file)),
            line => format!("{what} at {}:{line}", file_name(&self.place.file)),
        }
    }
}

impl Place {
    fn order(&self) -> (u32, u32, usize) {
        (self.line, self.column, self.rank)
    }
}

impl Spelling {
    /// Its text with something else for each thing.
    fn with(&self, spell: impl Fn(usize) -> String) -> String {
        let mut things = self.things.iter();
        spelling::replaced(&self.text, &self.mentions, |_| {
            things.next().map(|&it| spell(it)).unwrap_or_default()
        })
    }
}
