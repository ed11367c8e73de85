//! Initialises a file's new variables, and no others.
//!
//! A compiler puts all of a file's initialisers in one function. So each new variable is declared once more, as a
//! static in a function of its own, and that static then takes the variable's place.

use super::compare::{Comparison, Fate};
use super::pieces::{Contents, Kind, Name, Target};
use super::variables::{qualified, stem};
use super::{Refused, refuse};
use crate::binary::{names, readable};
use crate::reach::tag;
use crate::session::syntax::declaration::{Declaration, Declarator};
use crate::session::syntax::split::{self, Shape};
use crate::session::syntax::tokens::Tokens;
use crate::session::syntax::{Span, lexer, normalise};
use std::path::PathBuf;

pub const INITIALISER: &str = "livecpp_initialise_";

/// The new variables that the code before `main` touches.
pub fn needed<'a>(contents: &'a Contents, comparison: &Comparison) -> Vec<&'a Name> {
    let used = contents.start_up.iter().flat_map(|&list| contents.uses(list)).filter_map(|it| it.piece());
    let mut new =
        Vec::from_iter(used.filter(|it| {
            comparison.fates.get(it) == Some(&Fate::Added) && contents.pieces[*it].is_variable()
        }));
    new.sort_unstable();
    new.dedup();
    // Guards, temporaries and the statics of functions come with their owners.
    let is_declared = |name: &&Name| {
        !name.text.starts_with("_ZG") && !name.text.starts_with("_ZZ") && !readable::is_standard(&name.text)
    };
    new.into_iter().map(|index| &contents.pieces[index].names[0]).filter(is_declared).collect()
}

/// The new variables that the optimiser has dropped, whose initialisers may still do something.
pub fn dropped(contents: &Contents, comparison: &Comparison, earlier: &[Contents]) -> Vec<String> {
    let is_new =
        |name: &&String| comparison.start_up_differs && earlier.iter().all(|it| !it.declared.contains(*name));
    let mut new = Vec::from_iter(contents.declared.iter().filter(is_new).cloned());
    let stored = contents.named().filter(|(_, piece, _)| piece.kind != Kind::Code && !new.is_empty());
    let stored = Vec::from_iter(stored.map(|(.., name)| qualified(&name.text)));
    new.retain(|name| !stored.contains(name));
    new
}

/// The source that initialises the `needed` and `dropped` ones, and their symbols in the order of their definitions. `inputs` start with
/// the source file.
pub fn epilogue(
    symbols: &[String],
    dropped: &[String],
    inputs: &[PathBuf],
) -> Result<(String, Vec<String>), Refused> {
    let path = |symbol: &String| names::entity(stem(symbol)).unwrap_or_default().path;
    let mut search = Search {
        wanted: symbols.iter().chain(dropped).map(|it| (it.clone(), path(it))).collect(),
        ..Search::default()
    };
    for input in inputs.iter().skip(1).chain(inputs.first()).filter(|_| symbols.len() + dropped.len() > 0) {
        let text = normalise(&String::from_utf8_lossy(&std::fs::read(input).unwrap_or_default()));
        let is_mentioned =
            search.wanted.iter().any(|(_, path)| path.last().is_some_and(|name| text.contains(name)));
        if let Some(tokens) = is_mentioned.then(|| Tokens::new(lexer::lex(&text).ok()?.tokens).ok()).flatten()
        {
            search.scope(&tokens, 0..tokens.len());
        }
    }
    if let Some(symbol) =
        symbols.iter().find(|symbol| search.found.iter().filter(|it| it == symbol).count() != 1)
    {
        refuse!(
            "the new variable `{}` needs initialising, and livecpp finds no single definition of it outside macros and classes; make it a static in a function",
            readable::name(symbol)
        );
    }
    Ok((search.source, search.found))
}

#[derive(Default)]
struct Search {
    /// Each symbol, with its namespaces and name.
    wanted: Vec<(String, Vec<String>)>,
    path: Vec<String>,
    found: Vec<String>,
    source: String,
}

impl Search {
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
                    self.source += &format!("{} {{\n", text(tokens, head));
                    self.scope(tokens, tokens.inside(*open));
                    self.source += "}\n";
                    self.path.truncate(depth);
                }
                Shape::Declaration(declaration)
                    if declaration.body.is_none() && declaration.template_head.is_empty() =>
                {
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
        let is_extern = tokens.slice(&declaration.specifiers).iter().any(|it| it.is("extern"));
        if is_extern && declarator.initialiser.is_empty() && declarator.parentheses.is_none() {
            return None;
        }
        let storage: Vec<_> = (tokens.outside_angles(declaration.specifiers.clone()))
            .filter(|&it| tokens[it].is_any(&["static", "extern", "inline", "\"C\""]))
            .collect();
        let type_ = text(
            tokens,
            (tokens.skip_attributes(declaration.specifiers.start)..declaration.specifiers.end)
                .filter(|it| !storage.contains(it)),
        );
        let end = declarator.initialiser.end.max(declarator.span.end);
        let rest = text(tokens, (declarator.span.start..name.span.start).chain(name.last()..end));
        let own = format!("{INITIALISER}{}", tag(&symbol));
        let function = format!(
            "__attribute__((used)) static void {own}() {{ __attribute__((used)) static {type_} {rest}; }}"
        );
        self.source += &match name.is_qualified(tokens) {
            // A member's initialiser sees the names in its class.
            true => format!(
                "struct {own}_scope : {} {{ {function} }};\n",
                text(tokens, name.span.start..name.last() - 1)
            ),
            false => function + "\n",
        };
        self.found.push(symbol);
        Some(())
    }
}

fn text(tokens: &Tokens, indices: impl Iterator<Item = usize>) -> String {
    let spelled = indices.map(|index| match &tokens[index] {
        token if token.directive().is_some() => format!("\n{}\n", token.text),
        token => format!("{}{}", if token.spaced { " " } else { "" }, token.text),
    });
    spelled.collect()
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
    let made = contents
        .named()
        .filter(|(_, piece, name)| name.text.contains(&own) && is_wanted(piece.kind, &name.text));
    made.min_by_key(|(.., name)| name.text.len()).map(|(index, ..)| index)
}
