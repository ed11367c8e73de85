//! What a lambda, static or local type is and where it stands, in terms that comments and line numbers do not change.

use super::sighting::{Kind, Sighting};
use super::spelling::without_digits;
use crate::replace::outline::Outline;
use crate::replace::texts::digest;
use crate::session::syntax::Span;
use std::sync::Arc;

pub struct Standing {
    /// Two things of different names are never one.
    pub name: String,
    /// The user has written that name, and no macro.
    pub is_named: bool,
    /// Its statement, without the lambdas and blocks in that. For a named thing, the head of its block.
    pub near: Vec<Arc<str>>,
    /// Of all the blocks around it.
    pub heads: u64,
    /// A lambda's text, the block of a named thing, or else the whole statement.
    pub own: u64,
    pub before: Option<u64>,
    pub after: Option<u64>,
}

impl Standing {
    pub fn of(sighting: &Sighting, outline: &Outline) -> Self {
        let (tokens, place) = (&outline.tokens, &sighting.place);
        let (line, at) = (outline.on_line(place.line), outline.first_from(place.line, place.column.max(1)));
        let choose = |all: Vec<Span>| (all.len() == place.count).then(|| all[place.rank].clone());
        let single = |index: usize| index..index + 1;
        let lambda = (sighting.kind == Kind::Lambda).then(|| {
            // GCC points at the end of the captures.
            let start = outline.statements[outline.holder(at)].span.start;
            let pointed_at = (start..=at).rfind(|&it| tokens[it].is("[") && tokens.skip(it) > at);
            pointed_at.filter(|_| place.column > 0).and_then(|it| outline.lambda_at(it)).or_else(|| {
                let all = outline.lambdas_in(at..line.end.max(at));
                choose(if all.is_empty() {
                    outline.lambdas_in(outline.statements[outline.holder(at)].span.clone())
                } else {
                    all
                })
            })
        });
        let named = match place.column {
            _ if sighting.name.is_empty() || sighting.kind == Kind::Pasted => None,
            0 => {
                let uses = Vec::from_iter(line.clone().filter(|&it| tokens[it].is(&sighting.name)));
                let declares = |&it: &usize| {
                    outline
                        .words(&(outline.statements[outline.holder(it)].span.start..it))
                        .any(|it| it == "static")
                };
                choose(uses.iter().copied().filter(declares).map(single).collect())
                    .or(uses.first().copied().map(single))
            }
            _ => tokens[at].is(&sighting.name).then(|| single(at)),
        };
        let by_macro = || {
            let macros = Vec::from_iter(
                line.clone().filter(|&it| tokens[it].is_capitals() && tokens[it + 1].is("(")).map(single),
            );
            let first = macros.first().cloned();
            (place.column == 0)
                .then(|| choose(macros).map(|it| (it, 0)).or(first.map(|it| (it, place.rank))))
                .flatten()
        };
        let (lambda, is_named) = (lambda.flatten(), named.is_some());
        let found = lambda.clone().or(named).map(|it| (it, 0)).or_else(by_macro);
        let (anchor, rank) = found.unwrap_or((single(at), place.rank));

        let index = outline.holder(anchor.start);
        let statement = &outline.statements[index];
        let text = |span: &Span| digest(Vec::from_iter(outline.words(span)));
        let bare = |span: &Span| {
            Vec::from_iter(outline.bare(span).into_iter().filter(|it| !it.is(",")).map(|it| it.text.clone()))
        };
        let neighbour = |index: Option<usize>| {
            outline.statements.get(index?).filter(|it| it.block == statement.block).map(|it| text(&it.span))
        };
        let block = statement.block.map_or(statement.span.clone(), |open| tokens.inside(open));
        let name = if is_named { sighting.name.clone() } else { without_digits(&sighting.name) };
        Self {
            name: format!("{:?} {name} {rank}", sighting.kind),
            is_named,
            near: bare(&if is_named { outline.head_of(statement) } else { statement.span.clone() }),
            heads: digest(Vec::from_iter(outline.enclosing(index).map(|it| bare(&outline.head_of(it))))),
            own: text(&lambda.unwrap_or(if is_named { block } else { statement.span.clone() })),
            before: neighbour(index.checked_sub(1)),
            after: neighbour(Some(index + 1)),
        }
    }

    /// The strings near it, after what the first is passed to, as in `on("save", …)`.
    pub fn label(&self) -> Option<Vec<&str>> {
        let string = self.near.iter().position(|it| is_string(it)).filter(|_| !self.is_named)?;
        let callee = self.near[..string].iter().rposition(|it| &**it == "(").and_then(|it| it.checked_sub(1));
        let strings = self.near.iter().filter(|it| is_string(it));
        Some(callee.map(|it| &self.near[it]).into_iter().chain(strings).map(|it| &**it).collect())
    }

    /// For two that stand between the same neighbours: whether an edit has made one into the other.
    pub fn is_akin(&self, other: &Self, kind: Kind) -> bool {
        let differences = self.near.iter().zip(&other.near).filter(|(one, other)| one != other).count();
        // A macro's first argument tells one use from another, as a label does.
        let has_same_start =
            self.near.get(..3) == other.near.get(..3) && self.near.get(1).is_some_and(|it| &**it == "(");
        let has_one_other_number = self.near.len() == other.near.len()
            && differences == 1
            && self
                .near
                .iter()
                .zip(&other.near)
                .all(|(one, other)| one == other || is_number(one) && is_number(other));
        let is_use_of_macro = kind != Kind::Lambda && !self.is_named && self.label() == other.label();
        self.name == other.name
            && (self.near == other.near
                || self.own == other.own
                || self.label().is_some() && self.label() == other.label()
                || is_use_of_macro && (has_same_start || has_one_other_number))
    }
}

fn is_string(token: &str) -> bool {
    token.ends_with('"') || token.starts_with('"')
}

fn is_number(token: &str) -> bool {
    token.starts_with(|it: char| it.is_ascii_digit())
}
