//! What a mangled name means in this session: `vector<Crate>` is another symbol for each definition of `Crate`.

use super::VERSIONED;
use crate::binary::abi;
use crate::binary::names::{self, Entity};
use crate::build::Builder;
use crate::session::history::hide::{Clash, HIDING};
use crate::session::history::part::{FunctionForm, Kind};
use crate::session::history::{History, RETIRED};
use crate::session::syntax::token::is_word_character;
use crate::session::translate::UNNAMED_NAMESPACE;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

#[derive(Default)]
pub struct Meaning {
    /// With retired names spelled as typed.
    pub name: String,
    /// The same for every symbol that means the same: the name, and the serial of each definition it mentions.
    pub key: String,
    /// The latest of those serials.
    pub born: Option<u32>,
    pub mentions_type: bool,
    /// When the symbol's own name is a retired one, the serial that retired it.
    pub before: Option<u32>,
}

/// How a definition can show in another symbol's name.
#[derive(Clone, Copy, PartialEq)]
enum Mention {
    Type,
    /// Only with arguments after it: an ordinary function may share the name.
    Template,
    /// Only in weak symbols: as the scope of a static or a lambda, or as a template argument.
    Other,
}

/// One definition of a name: the serials of the submissions that made it and retired it.
struct Definition {
    mention: Mention,
    born: u32,
    retired: u32,
}

pub struct Vocabulary<'a> {
    /// By qualified name, oldest first.
    definitions: HashMap<String, Vec<Definition>>,
    /// The same names, unqualified: most symbols have none of them and need no demangling.
    identifiers: HashSet<&'a str>,
    history: &'a History,
}

impl<'a> Vocabulary<'a> {
    pub fn of(history: &'a History) -> Self {
        let mut this = Self { definitions: HashMap::new(), identifiers: HashSet::new(), history };
        for (index, declared) in history.declarations().filter(|(_, declared)| declared.defined) {
            let mention = match &declared.kind {
                Kind::Class | Kind::ClassTemplate => Mention::Type,
                Kind::ValueTemplate => Mention::Template,
                Kind::Function(function) if function.form == FunctionForm::Template => Mention::Template,
                Kind::Function(function) if function.form != FunctionForm::Ordinary => Mention::Other,
                Kind::Variable(_) | Kind::Maker => Mention::Other,
                _ => continue,
            };
            let definitions = this.definitions.entry(declared.qualified_name()).or_default();
            let mut born = history.parts[index].serial;
            for retired in history.lifetimes(index, declared) {
                definitions.push(Definition { mention, born, retired });
                born = retired;
            }
            this.identifiers.insert(&declared.name);
        }
        this
    }

    /// `is_copy`: the symbol is one that each plugin that uses it defines.
    pub fn meaning(&self, name: &str, is_copy: bool) -> Meaning {
        if Builder::is_ready_made(name) {
            return Meaning { name: name.to_owned(), key: name.to_owned(), ..Meaning::default() };
        }
        let is_retired = |identifier: &&str| unretire(identifier).1.is_some();
        let abi = abi::of(name);
        let known: Vec<_> =
            names::identifiers(name).filter(|it| self.identifiers.contains(it) || is_retired(it)).collect();
        let mut meaning = Meaning { name: name.to_owned(), ..Meaning::default() };
        for spelled in known.iter().copied().filter(is_retired) {
            let typed = unretire(spelled).0;
            meaning.name = match spelled == name {
                true => typed.to_owned(),
                false => meaning.name.replace(&abi.spell(&[spelled]), &abi.spell(&[typed])),
            };
            let own = entity_as_spelled(name).path.pop().unwrap_or_default();
            meaning.before = unretire(&own).1.filter(|&serial| serial != HIDING);
        }
        meaning.key = abi.variable_key(&meaning.name).unwrap_or_else(|| meaning.name.clone());
        // The header's symbol of the same name stays within reach, as `std::time` does after `double time`.
        if known
            .iter()
            .copied()
            .filter(is_retired)
            .any(|spelled| self.history.clash_of(unretire(spelled).0) == Some(Clash::Redeclared))
        {
            meaning.key += " hiding";
        }
        if known.is_empty() {
            return meaning;
        }
        // With no demangling, each identifier is taken for a mention: a needless version is the lesser harm.
        let text = names::demangle(name).unwrap_or_else(|| known.join("<") + "<");
        for definition in self.mentions(&text.replace(&format!("{UNNAMED_NAMESPACE}::"), ""), is_copy) {
            meaning.key += &format!(" {}", definition.born);
            meaning.born = meaning.born.max(Some(definition.born));
            meaning.mentions_type |= definition.mention == Mention::Type;
        }
        meaning
    }

    fn mentions(&self, text: &str, is_copy: bool) -> Vec<&Definition> {
        let mut found = Vec::new();
        let mut rest = text;
        while let Some(start) = rest.find(|c| is_word_character(c) || c == ':') {
            let length =
                rest[start..].find(|c| !is_word_character(c) && c != ':').unwrap_or(rest.len() - start);
            let chain = &rest[start..start + length];
            // A destructor repeats its class's name, without the namespace.
            let chain = if &rest[..start] == "~" { "" } else { chain };
            rest = &rest[start + length..];
            let mut qualified = String::new();
            for component in chain.split("::").take_while(|component| !component.is_empty()) {
                let (typed, retired) = unretire(component);
                qualified += typed;
                let counts = |definition: &&Definition| {
                    definition.retired == retired.unwrap_or(u32::MAX)
                        && match definition.mention {
                            Mention::Type => true,
                            Mention::Template => rest.starts_with('<'),
                            Mention::Other => is_copy,
                        }
                };
                found.extend(
                    self.definitions.get(&qualified).and_then(|definitions| definitions.iter().find(counts)),
                );
                qualified += "::";
            }
        }
        found
    }
}

/// An identifier as it was typed, and the serial that retired it.
fn unretire(identifier: &str) -> (&str, Option<u32>) {
    let split =
        identifier.rsplit_once(RETIRED).and_then(|(typed, serial)| Some((typed, Some(serial.parse().ok()?))));
    split.unwrap_or((identifier, None))
}

fn entity_as_spelled(symbol: &str) -> Entity {
    let mut entity = names::entity(symbol.split(VERSIONED).next().unwrap_or_default()).unwrap_or_default();
    entity.path.retain(|name| name != UNNAMED_NAMESPACE);
    entity
}

/// What a symbol names, as the user would write it.
pub fn entity(symbol: &str) -> Entity {
    let mut entity = entity_as_spelled(symbol);
    entity.path.iter_mut().for_each(|name| name.truncate(unretire(name).0.len()));
    entity
}

/// Whether `path` ends in `names`, where the name `operator` stands for any operator.
pub fn ends_with(path: &[String], names: &[Arc<str>]) -> bool {
    let matches = |(component, name): (&String, &Arc<str>)| {
        **component == **name || &**name == "operator" && component.starts_with("operator")
    };
    path.len() >= names.len() && path.iter().rev().zip(names.iter().rev()).all(matches)
}
