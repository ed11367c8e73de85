//! Initialises a file's new variables and edited constants, and no others.
//!
//! A compiler puts all of a file's initialisers in one function. So each of those is declared once more, as a
//! static in a function of its own, and that static then takes the variable's place.

use super::compare::{Comparison, Fate};
use super::identity::shown;
use super::pieces::{Contents, Kind, Name, Target};
use super::texts::input_for;
use super::variables::{qualified, stem};
use super::{Refused, refuse};
use crate::binary::{names, readable};
use crate::project::Unit;
use crate::reach::tag;
use crate::session::syntax::declaration::{Declaration, Declarator};
use crate::session::syntax::split::{self, Shape};
use crate::session::syntax::tokens::Tokens;
use crate::session::syntax::{Span, lexer};
use std::collections::HashMap;
use std::sync::Arc;

pub const INITIALISER: &str = "livecpp_initialise_";

/// The preprocessor's output for the project's own files.
#[derive(Default)]
pub struct Expanded {
    text: String,
    /// For each of its lines, the line that it came from and the name of that file as a literal.
    origins: Vec<(u32, Arc<str>)>,
}

impl Expanded {
    pub fn of(output: &str, unit: &Unit) -> Self {
        let (mut expanded, mut is_own, mut at) = (Self::default(), HashMap::new(), None::<(u32, Arc<str>)>);
        for line in output.lines() {
            let marker = line.strip_prefix("# ").and_then(|it| it.split_once(' '));
            if let Some((number, file)) =
                marker.and_then(|(number, rest)| Some((number.parse().ok()?, &rest[..=rest.rfind('"')?])))
            {
                let is_input = || {
                    input_for(unit, &unit.directory.join(file.trim_matches('"').replace("\\\\", "\\")))
                        .is_some()
                };
                at = is_own.entry(file).or_insert_with(is_input).then(|| (number, file.into()));
            } else if let Some(at) = &mut at {
                expanded.text.extend([line, "\n"]);
                expanded.origins.push(at.clone());
                at.0 += 1;
            }
        }
        expanded
    }

    /// With the labels of classes left out, so that each member is a piece of its own.
    fn tokens(&self) -> Option<Tokens> {
        let mut tokens = lexer::lex(&self.text).ok()?.tokens;
        let is_label = |pair: &[_]| matches!(pair, [word, colon] if crate::session::syntax::token::Token::is_any(word, &["public", "protected", "private"]) && colon.is(":"));
        let labels =
            Vec::from_iter((0..tokens.len().saturating_sub(1)).filter(|&it| is_label(&tokens[it..it + 2])));
        labels
            .into_iter()
            .for_each(|it| tokens[it..it + 2].iter_mut().for_each(|token| token.text = ";".into()));
        Tokens::new(tokens).ok()
    }

    /// Each token keeps its line, by which a lambda is known.
    fn text(&self, tokens: &Tokens, indices: impl Iterator<Item = usize>) -> String {
        let mut latest = None;
        String::from_iter(indices.map(|index| {
            let token = &tokens[index];
            let origin = token.at.and_then(|at| self.origins.get(at.line as usize - 1));
            match origin.filter(|_| std::mem::replace(&mut latest, origin) != origin) {
                _ if token.directive().is_some() => format!("\n{}\n", token.text),
                Some((line, file)) => format!("\n#line {line} {file}\n{}", token.text),
                None => format!("{}{}", if token.spaced { " " } else { "" }, token.text),
            }
        }))
    }
}

/// The variables with a new address that the code before `main` touches.
pub fn needed<'a>(contents: &'a Contents, comparison: &Comparison) -> Vec<(&'a Name, Fate)> {
    let used = contents.start_up.iter().flat_map(|&list| contents.uses(list)).filter_map(|it| it.piece());
    let is_new = |it: &usize| comparison.fates.get(it).is_some_and(|it| *it != Fate::Kept);
    let mut new = Vec::from_iter(used.filter(|it| is_new(it) && contents.pieces[*it].is_variable()));
    new.sort_unstable();
    new.dedup();
    // Guards, temporaries and the statics of functions come with their owners.
    let is_declared = |(name, _): &(&Name, _)| {
        !name.text.starts_with("_ZG") && !name.text.starts_with("_ZZ") && !readable::is_standard(&name.text)
    };
    new.into_iter()
        .map(|it| (&contents.pieces[it].names[0], comparison.fates[&it]))
        .filter(is_declared)
        .collect()
}

/// The new variables that the optimiser has dropped, whose initialisers may still do something.
pub fn dropped(contents: &Contents, comparison: &Comparison, earlier: &[Contents]) -> Vec<String> {
    let is_new =
        |name: &&String| comparison.start_up_differs && earlier.iter().all(|it| !it.declared.contains(*name));
    let mut new =
        Vec::from_iter(contents.declared.iter().filter(is_new).map(|it| contents.spelled(it).to_owned()));
    let stored = contents.named().filter(|(_, piece, _)| piece.kind != Kind::Code && !new.is_empty());
    let stored = Vec::from_iter(stored.map(|(.., name)| qualified(contents.spelled(&name.text))));
    new.retain(|name| !stored.contains(name));
    new
}

/// The source that initialises the `needed` and `dropped` ones, and their symbols in the order of their definitions.
/// `version` counts the file's versions: the guard of an earlier epilogue's static is set already.
pub fn epilogue(
    symbols: &[String],
    dropped: &[String],
    expanded: &Expanded,
    version: usize,
) -> Result<(String, Vec<String>), Refused> {
    let path = |symbol: &String| names::entity(stem(symbol)).unwrap_or_default().path;
    let wanted = symbols.iter().chain(dropped).map(|it| (it.clone(), path(it))).collect();
    let (path, classes, found, source) = Default::default();
    let mut search = Search { expanded, version, wanted, path, classes, found, source };
    expanded.tokens().inspect(|tokens| search.scope(tokens, 0..tokens.len()));
    if let Some(symbol) =
        symbols.iter().find(|symbol| search.found.iter().filter(|it| it == symbol).count() != 1)
    {
        refuse!(
            "`{}` needs initialising, and livecpp finds no single definition of it outside templates; make it a static in a function",
            shown(symbol)
        );
    }
    Ok((search.source, search.found))
}

/// The file itself compiled, so the errors are those of the epilogue.
pub fn explain_failure(failure: Refused, symbols: &[String]) -> Refused {
    let Refused::Errors(_) = failure else { return failure };
    let names = Vec::from_iter(symbols.iter().map(|it| format!("`{}`", shown(it)))).join(", ");
    Refused::Because(format!(
        "{names} cannot be initialised apart from the rest of the file; make it a static in a function"
    ))
}

struct Search<'a> {
    expanded: &'a Expanded,
    version: usize,
    /// Each symbol, with its namespaces and name.
    wanted: Vec<(String, Vec<String>)>,
    path: Vec<String>,
    /// The end of the path, as far as it is one of classes.
    classes: Vec<String>,
    found: Vec<String>,
    source: String,
}

impl Search<'_> {
    fn scope(&mut self, tokens: &Tokens, span: Span) {
        for piece in split::split(tokens, span).unwrap_or_default() {
            match &piece.shape {
                Shape::Block(open) => {
                    let (head, depth) = (piece.span.start..*open, self.path.len());
                    let names = tokens
                        .outermost(head.clone())
                        .map(|index| &tokens[index])
                        .filter(|it| it.is_identifier());
                    self.path.extend(names.map(|it| it.text.to_string()));
                    self.source += &format!("{} {{\n", self.expanded.text(tokens, head));
                    self.scope(tokens, tokens.inside(*open));
                    self.source += "}\n";
                    self.path.truncate(depth);
                }
                Shape::Declaration(declaration)
                    if declaration.body.is_none() && declaration.template_head.is_empty() =>
                {
                    if let Some((name, open)) =
                        declaration.class.as_ref().and_then(|it| it.name.as_ref().zip(it.body))
                    {
                        let (name, depth) = (tokens[name.last()].text.to_string(), self.path.len());
                        self.path.push(name.clone());
                        self.classes.push(name);
                        self.scope(tokens, tokens.inside(open));
                        self.classes.pop();
                        self.path.truncate(depth);
                    }
                    declaration
                        .declarators
                        .iter()
                        .for_each(|it| _ = self.declarator(tokens, declaration, it));
                }
                _ => {}
            }
        }
    }

    fn declarator(
        &mut self,
        tokens: &Tokens,
        declaration: &Declaration,
        declarator: &Declarator,
    ) -> Option<()> {
        let name = declarator.name.as_ref()?;
        let path =
            self.path.iter().map(String::as_str).chain(name.components.iter().map(|&it| &*tokens[it].text));
        let is_it = |(_, wanted): &&(String, Vec<String>)| {
            wanted.iter().filter(|it| !it.starts_with('(')).eq(path.clone())
        };
        let symbol = self.wanted.iter().find(is_it)?.0.clone();
        let has = |word: &str| tokens.slice(&declaration.specifiers).iter().any(|it| it.is(word));
        let is_defined_elsewhere = has("extern") || !self.classes.is_empty() && !has("inline");
        if is_defined_elsewhere && declarator.initialiser.is_empty() && declarator.parentheses.is_none() {
            return None;
        }
        let text = |indices: &mut dyn Iterator<Item = usize>| self.expanded.text(tokens, indices);
        let storage: Vec<_> = (tokens.outside_angles(declaration.specifiers.clone()))
            .filter(|&it| tokens[it].is_any(&["static", "extern", "inline", "\"C\""]))
            .collect();
        let type_ = text(
            &mut (tokens.skip_attributes(declaration.specifiers.start)..declaration.specifiers.end)
                .filter(|it| !storage.contains(it)),
        );
        let end = declarator.initialiser.end.max(declarator.span.end);
        let rest = text(&mut (declarator.span.start..name.span.start).chain(name.last()..end));
        let own = format!("{INITIALISER}{}_{}_", tag(&symbol), self.version);
        let function = format!(
            "__attribute__((used)) static void {own}() {{ __attribute__((used)) static {type_} {rest}; }}"
        );
        let class = match name.is_qualified(tokens) {
            true => text(&mut (name.span.start..name.last() - 1)),
            false => self.classes.join("::"),
        };
        self.source += &match class.is_empty() {
            true => function + "\n",
            // A member's initialiser sees the names in its class.
            false => format!("namespace {{ struct {own}scope : {class} {{ {function} }}; }}\n"),
        };
        self.found.push(symbol);
        Some(())
    }
}

/// The function in the epilogue that initialises the variable.
pub fn initialiser_of(contents: &Contents, symbol: &str) -> Option<usize> {
    made_for(contents, symbol, |kind, _| kind == Kind::Code)
}

/// Gives each static of the epilogue the names and the users of its variable.
pub fn adopt(mut contents: Contents) -> Contents {
    if !contents.named().any(|(.., name)| name.text.contains(INITIALISER)) {
        return contents;
    }
    let is_static = |kind, name: &str| kind != Kind::Code && name.starts_with("_ZZ");
    let variables = contents.named().filter(|(_, piece, _)| piece.is_variable());
    let pairs: Vec<_> = variables
        .filter_map(|(index, _, name)| Some((index, made_for(&contents, &name.text, is_static)?)))
        .collect();
    for (variable, adopted) in pairs {
        let piece = std::mem::take(&mut contents.pieces[variable]);
        let own = &mut contents.pieces[adopted];
        (own.kind, own.names, own.shape) = (piece.kind, piece.names, piece.shape);
        (own.declaration, own.is_adopted) = (piece.declaration, true);
        let references = contents.pieces.iter_mut().flat_map(|it| &mut it.references);
        references
            .filter(|it| it.piece() == Some(variable))
            .for_each(|it| it.target = Target::Piece(adopted));
    }
    contents.indexed()
}

/// Longer names are those of lambdas in the initialiser.
fn made_for(contents: &Contents, symbol: &str, is_wanted: impl Fn(Kind, &str) -> bool) -> Option<usize> {
    let own = format!("{INITIALISER}{}", tag(symbol));
    let made = contents.named().filter(|(_, piece, name)| {
        contents.spelled(&name.text).contains(&own) && is_wanted(piece.kind, contents.spelled(&name.text))
    });
    made.min_by_key(|(.., name)| contents.spelled(&name.text).len()).map(|(index, ..)| index)
}
