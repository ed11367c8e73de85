//! Lists the numbered things that one version of a file has, and what each of its symbols mentions of them.

use super::Setting;
use super::spelling::{self, Mention, Sort, may_mention_local_type, without_digits};
use crate::binary::debug_types::Origin;
use crate::binary::names;
use crate::replace::initialise::INITIALISER;
use crate::replace::pieces::{self, Contents, Piece, Role, Scope};
use crate::replace::texts::{digest, input_for};
use crate::session::syntax::token::words;
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    Lambda,
    Type,
    Static,
    /// Anything outside a function whose name a macro has numbered.
    Pasted,
}

/// A thing as one compile shows it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sighting {
    pub kind: Kind,
    /// Empty if it has none.
    pub name: String,
    /// With the number that this compile gave it.
    pub spelled: String,
    pub place: Place,
    /// Of a type's layout.
    pub shape: u64,
    /// Of the code that is made for it, or for a static of the code that uses it.
    pub code: u64,
}

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    /// The compiled file, for a thing that the debug information leaves out. Its line is then 0.
    pub file: PathBuf,
    /// None if it is unknown, and for a header of the system's.
    pub text: Option<u64>,
    pub line: u32,
    pub column: u32,
    /// Its turn among those of its kind that have the same line and column, and how many those are.
    pub rank: usize,
    pub count: usize,
}

pub struct Seen {
    pub sighting: Sighting,
    pub scope: Spelling,
    /// The symbols through which objects that exist may call it.
    pub handles: Vec<String>,
    pub is_variable: bool,
    origin: Option<Origin>,
}

/// A demangled name, and the index of the thing that each of its mentions means.
#[derive(Clone, Default)]
pub struct Spelling {
    pub text: String,
    pub mentions: Vec<Mention>,
    pub things: Vec<usize>,
}

pub enum Form {
    /// With what tells it from other symbols that demangle alike.
    Mentioning(Spelling, String),
    Static(usize),
    /// What goes before the name of this static, its symbol, and what goes after.
    Companion(String, String, String),
    Unreadable,
}

pub struct Survey<'a> {
    contents: &'a Contents,
    pub things: Vec<Seen>,
    /// Each symbol that has a number in it, and whether it is private to the file.
    pub symbols: Vec<(String, bool, Form)>,
    /// The names that macros have numbered.
    pub pasted: HashMap<String, Option<Origin>>,
    local_classes: HashSet<&'a str>,
    by_text: HashMap<String, usize>,
}

impl<'a> Survey<'a> {
    pub fn of(contents: &'a Contents, setting: &Setting) -> Self {
        let named = contents.clues.types.iter().filter(|it| !it.name.is_empty());
        let mut survey = Survey {
            contents,
            things: Vec::new(),
            symbols: Vec::new(),
            pasted: pasted_names(contents, setting),
            local_classes: named.map(|it| &*it.name).collect(),
            by_text: HashMap::new(),
        };
        let leaves = survey.read_symbols();
        survey.find_types(leaves);
        survey.stand_in_for_originals();
        survey.place(setting);
        survey
    }

    /// Returns the things that each symbol mentions.
    fn read_symbols(&mut self) -> HashMap<&'a str, Vec<usize>> {
        let contents = self.contents;
        let (users, mut leaves) = (std::cell::LazyCell::new(|| contents.users()), HashMap::new());
        let code_of = |index: usize| {
            let carried = contents.uses(index).into_iter().filter_map(|it| it.piece());
            let carried = carried.map(|it| &contents.pieces[it]).filter(|it| it.names.is_empty());
            digest((&contents.pieces[index].bytes, Vec::from_iter(carried.map(|it| &it.bytes))))
        };
        for (index, piece) in contents.pieces.iter().enumerate() {
            let symbols = piece.names.iter().map(|it| (&it.text, it.scope == Scope::File));
            for (symbol, is_private) in symbols
                .chain(piece.origin.iter().filter(|it| contents.find(it).is_none()).map(|it| (it, true)))
            {
                let Some(form) = self.form_of(symbol, piece) else { continue };
                let users = users.get(&index).map_or(&[][..], |it| it);
                let is_handle = symbol.starts_with("_ZTV")
                    || piece.kind == pieces::Kind::Code
                        && users.iter().any(|(_, role)| *role == Role::Address);
                match &form {
                    Form::Mentioning(spelling, _) => {
                        for &thing in spelling.things.iter().filter(|_| !symbol.starts_with("_ZTS")) {
                            self.things[thing].sighting.code ^= code_of(index);
                            self.things[thing].handles.extend(is_handle.then(|| symbol.clone()));
                        }
                        leaves.insert(&**symbol, spelling.things.clone());
                    }
                    &Form::Static(thing) => {
                        let users = HashSet::<_>::from_iter(users.iter().map(|(user, _)| *user));
                        self.things[thing].sighting.code =
                            users.into_iter().map(code_of).fold(0, u64::wrapping_add);
                        leaves.insert(&**symbol, self.things[thing].scope.things.clone());
                    }
                    _ => {}
                }
                self.symbols.push((symbol.clone(), is_private, form));
            }
        }
        for name in contents.declared.iter().filter(|it| contents.find(it).is_none()) {
            let form = self.mentioning(name);
            self.symbols.extend(form.map(|form| (name.clone(), true, form)));
        }
        leaves
    }

    fn form_of(&mut self, symbol: &str, piece: &Piece) -> Option<Form> {
        let contents = self.contents;
        let is_static = |symbol: &str| {
            symbol.starts_with("_ZZ")
                && !["_ZZNSt", "_ZZNKSt", "_ZZSt"].iter().any(|it| symbol.starts_with(it))
        };
        if piece.kind == pieces::Kind::Code {
            return self.mentioning(symbol);
        } else if let Some([before, rest, after]) =
            spelling::as_companion(symbol, |it| is_static(it) && contents.find(it).is_some())
            && (before, after) != ("_Z", "")
        {
            return Some(Form::Companion(before.to_owned(), format!("_Z{rest}"), after.to_owned()));
        }
        let (declaration, stem) = (piece.declaration.as_ref(), symbol.split('.').next()?);
        let (scope, name) =
            match declaration.and_then(|it| it.function.as_ref().map(|function| (function, &it.name))) {
                _ if is_static(symbol) => {
                    let Some(text) = names::signature(stem) else { return Some(Form::Unreadable) };
                    let (scope, name) = text.rsplit_once("::")?;
                    (self.spell(&format!("{scope}::"), ""), name.to_owned())
                }
                Some((function, name)) if !symbol.starts_with("_Z") => {
                    (self.spell(&format!("{function}::"), ""), name.clone())
                }
                None if symbol.starts_with("__compound_literal.") => (Spelling::default(), stem.to_owned()),
                _ => return self.mentioning(symbol),
            };
        let thing =
            self.add(Kind::Static, &name, symbol, scope, declaration.and_then(|it| it.origin.clone()));
        self.things[thing].is_variable = piece.is_variable() && !declaration.is_some_and(|it| it.is_const);
        Some(Form::Static(thing))
    }

    fn mentioning(&mut self, symbol: &str) -> Option<Form> {
        let is_pasted = |word: &str| self.pasted.contains_key(word);
        let has_pasted =
            !self.pasted.is_empty() && names::identifiers(symbol).chain(words(symbol)).any(is_pasted);
        if !has_pasted && !may_mention_local_type(symbol) {
            return None;
        }
        let Some(text) = names::signature(symbol) else {
            return (has_pasted || ["Ul", "Ut", "$_"].iter().any(|it| symbol.contains(it)))
                .then_some(Form::Unreadable);
        };
        let has_class = words(&text).any(|it| self.local_classes.contains(it));
        let mut numbers =
            if has_class { spelling::discriminators(symbol, &text).concat() } else { String::new() };
        let spelling = self.spell(&text, &numbers);
        if spelling.things.iter().any(|&it| self.things[it].sighting.spelled.ends_with(&numbers)) {
            numbers.clear();
        }
        // A class has several constructors and destructors for each that is written.
        let variants = symbol
            .as_bytes()
            .windows(3)
            .filter(|it| matches!(it, [b'C' | b'D', b'0'..=b'5', b'E' | b'I' | b'B']));
        let variant = numbers + &String::from_iter(variants.map(|it| char::from(it[1])));
        (!spelling.things.is_empty()).then_some(Form::Mentioning(spelling, variant))
    }

    /// `number` tells a local class from its namesakes, if the text mentions just one.
    fn spell(&mut self, text: &str, number: &str) -> Spelling {
        let is_function = |scope: &str| {
            let scope = scope.trim_end_matches("::");
            scope.ends_with([')', '&']) && !scope.ends_with("namespace)")
                || scope.ends_with(" const")
                || self.contents.find(scope).is_some()
        };
        let mentions = spelling::mentions(text, &|scope, word| match () {
            () if self.local_classes.contains(word) && scope.ends_with("::") && is_function(scope) => {
                Some(Sort::LocalClass)
            }
            () => self.pasted.get(word)?.as_ref().map(|_| Sort::Pasted),
        });
        let classes =
            mentions.iter().filter(|it| it.sort == Sort::LocalClass).map(|it| &text[it.whole.clone()]);
        let has_one_class = HashSet::<_>::from_iter(classes).len() == 1;
        let things = mentions.iter().map(|mention| {
            let (own, number) = (
                &text[mention.own.clone()],
                if has_one_class && mention.sort == Sort::LocalClass { number } else { "" },
            );
            let key = format!("{}{number}", &text[mention.whole.clone()]);
            if let Some(&known) = self.by_text.get(&key) {
                return known;
            }
            let scope = self.spell(&text[mention.whole.start..mention.own.start], "");
            let (kind, name, origin) = match mention.sort {
                Sort::Unnamed => {
                    (if own.starts_with("{unnamed") { Kind::Type } else { Kind::Lambda }, "", None)
                }
                Sort::LocalClass => (Kind::Type, own, None),
                Sort::Pasted => (Kind::Pasted, own, self.pasted[own].clone()),
            };
            let thing = self.add(kind, name, &format!("{own}{number}"), scope, origin);
            *self.by_text.entry(key).or_insert(thing)
        });
        Spelling { text: text.to_owned(), things: things.collect(), mentions }
    }

    fn add(
        &mut self,
        kind: Kind,
        name: &str,
        spelled: &str,
        scope: Spelling,
        origin: Option<Origin>,
    ) -> usize {
        let (name, spelled) = (name.to_owned(), spelled.to_owned());
        let sighting = Sighting { kind, name, spelled, place: Place::default(), shape: 0, code: 0 };
        self.things.push(Seen {
            sighting,
            scope,
            handles: Vec::new(),
            is_variable: kind == Kind::Pasted,
            origin,
        });
        self.things.len() - 1
    }

    /// Nothing says which type a part of a name means. It follows wherever a symbol leaves one part and one type.
    fn find_types(&mut self, leaves: HashMap<&str, Vec<usize>>) {
        let clues = &self.contents.clues;
        let mut waiting = Vec::new();
        for (symbol, types) in clues.mentions.iter().filter(|(_, types)| !types.is_empty()) {
            let things = leaves.get(&**symbol).cloned().or_else(|| match self.mentioning(symbol)? {
                Form::Mentioning(spelling, _) => Some(spelling.things),
                _ => None,
            });
            waiting.push((things.unwrap_or_default(), types.clone()));
        }
        let (mut found, mut in_doubt, mut goes_on) = (HashMap::<usize, usize>::new(), Vec::new(), true);
        while std::mem::take(&mut goes_on) {
            for (mut things, mut types) in std::mem::take(&mut waiting) {
                things.retain(|&it| self.things[it].sighting.kind != Kind::Pasted);
                things.sort_unstable();
                things.dedup();
                if things.len() > 1 {
                    types.retain(|type_| things.iter().all(|it| found.get(it) != Some(type_)));
                    things.retain(|it| !found.contains_key(it));
                }
                match (&things[..], &types[..]) {
                    (&[thing], &[type_]) if self.things[thing].sighting.name == clues.types[type_].name => {
                        match found.insert(thing, type_) {
                            Some(other) if clues.types[other].origin == clues.types[type_].origin => {}
                            Some(_) => in_doubt.push(thing),
                            None => {
                                waiting.push((
                                    self.things[thing].scope.things.clone(),
                                    clues.types[type_].around.clone(),
                                ));
                                goes_on = true;
                            }
                        }
                    }
                    ([_, _, ..], _) => waiting.push((things, types)),
                    _ => {}
                }
            }
        }
        for (thing, type_) in found.into_iter().filter(|(thing, _)| !in_doubt.contains(thing)) {
            let (seen, type_) = (&mut self.things[thing], &clues.types[type_]);
            (seen.origin, seen.sighting.shape) = (type_.origin.clone(), digest(&type_.layout));
            if !type_.is_closure && !seen.sighting.spelled.starts_with("{lambda") {
                seen.sighting.kind = Kind::Type;
            }
            // GCC names the variable that a lambda initialises, and clang does not.
            if !type_.is_in_function && !seen.scope.text.contains('<') {
                seen.scope = Spelling::default();
            }
        }
    }

    /// The lambdas that a new variable gets are those of the epilogue. They must be known by the source's from now on.
    fn stand_in_for_originals(&mut self) {
        let line = |it: &Seen| it.origin.as_ref().map(|it| (it.file.file_name().map(PathBuf::from), it.line));
        let mut order = Vec::from_iter(
            (0..self.things.len()).filter(|&it| self.things[it].sighting.kind == Kind::Lambda),
        );
        order.sort_by_key(|&it| turn(&self.things[it]));
        let (copies, mut originals): (Vec<_>, Vec<_>) = order.into_iter().partition(|&it| {
            self.things[it].scope.things.is_empty() && self.things[it].scope.text.contains(INITIALISER)
        });
        for copy in copies {
            let is_it = |&it: &usize| {
                self.things[it].scope.text.is_empty() && line(&self.things[it]) == line(&self.things[copy])
            };
            if let Some(original) = originals.iter().position(is_it).map(|it| originals.remove(it)) {
                self.things[copy].origin = self.things[original].origin.clone();
                self.things[original].scope = std::mem::take(&mut self.things[copy].scope);
                self.things[original].handles.clear();
            }
        }
    }

    fn place(&mut self, setting: &Setting) {
        let mut order = Vec::from_iter(0..self.things.len());
        order.sort_by_key(|&it| turn(&self.things[it]));
        let (mut files, mut together) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for index in order {
            let Seen { sighting, origin, scope, .. } = &mut self.things[index];
            let file = origin.as_ref().map_or(&*setting.unit.source, |origin| {
                files
                    .entry(origin.file.clone())
                    .or_insert_with(|| input_for(setting.unit, &origin.file))
                    .unwrap_or(&origin.file)
            });
            let (line, column) = origin.as_ref().map_or((0, 0), |it| (it.line, it.column));
            sighting.place = Place {
                file: file.to_owned(),
                text: setting.edition.get(file).copied(),
                line,
                column,
                rank: 0,
                count: 0,
            };
            let key =
                (scope.text.clone(), sighting.kind, without_digits(&sighting.name), sighting.place.clone());
            together.entry(key).or_default().push(index);
        }
        for indices in together.values() {
            for (rank, &index) in indices.iter().enumerate() {
                let place = &mut self.things[index].sighting.place;
                (place.rank, place.count) = (rank, indices.len());
            }
        }
    }
}

/// Compilers and macros count upwards.
fn turn(seen: &Seen) -> (Option<(u32, u32)>, Option<u64>, usize) {
    let spelled = &seen.sighting.spelled;
    let number = spelled.rsplit(|it: char| !it.is_ascii_digit()).find(|it| !it.is_empty());
    (
        seen.origin.as_ref().map(|it| (it.line, it.column)),
        number.and_then(|it| it.parse().ok()),
        spelled.len(),
    )
}

/// Each with its origin, unless it lies in a function or a class.
fn pasted_names(contents: &Contents, setting: &Setting) -> HashMap<String, Option<Origin>> {
    let (mut pasted, mut files) = (HashMap::new(), HashMap::new());
    for candidate in contents.clues.names.iter().filter(|it| !it.name.contains(INITIALISER)) {
        let (name, origin) = (&candidate.name, &candidate.origin);
        let Some(file) = *files.entry(&origin.file).or_insert_with(|| input_for(setting.unit, &origin.file))
        else {
            continue;
        };
        let has_line = name.contains(&origin.line.to_string());
        let is_pasted = match setting.edition.get(file).and_then(|&it| setting.texts.get(it)) {
            Some(text) if memchr::memmem::find(text.as_bytes(), name.as_bytes()).is_some() => false,
            Some(text) => {
                // Its digits may be those of an argument.
                let line = text.lines().nth((origin.line as usize).saturating_sub(1)).unwrap_or_default();
                let is_part = |word: &str| {
                    without_digits(word) != word && !without_digits(word).is_empty() && name.contains(word)
                };
                has_line || !candidate.is_external && !words(line).any(is_part)
            }
            None => has_line && !candidate.is_type && candidate.is_outermost,
        };
        if is_pasted {
            pasted.entry(name.clone()).or_insert(candidate.is_outermost.then(|| origin.clone()));
        }
    }
    pasted
}
