//! Leaves out of a long or costly session what a submission cannot reach, since compilers instantiate the templates in every
//! inline body that they have read. What stays keeps its order, and so its meaning.
//!
//! A part is reached when its name is a word of the submission, of a part or macro that is reached, or of a header.
//! What lookup can find with no name, such as an operator, always stays.

use super::Session;
use super::draft::Reading;
use super::friends::{self, injects_friends};
use super::header_words::HeaderWords;
use super::history::part::{Kind, Part};
use super::history::render::Renderer;
use super::history::{History, RETIRED};
use super::syntax::token::{Token, words};
use crate::build::Source;
use std::collections::{BTreeSet, HashMap, HashSet};

/// Below this many bytes of declarations, it is quicker to read them all before Enter than some after it.
const SHORT: usize = 3000;

/// With one of these, the words of a text no longer tell what it means.
const UNPREDICTABLE: &[&str] = &["##", "%:%:", "__COUNTER__"];

const PRELUDE: &str = include_str!("../../pch/prelude.h");

/// The first parts of a history, as source.
pub struct Excerpts {
    /// Everything up to the last `#include`, which is too slow to read after Enter.
    head: String,
    /// The directives in the head.
    directives: String,
    tail: Vec<Excerpt>,
    /// Indices in `tail`, under each name as it is spelled there.
    by_name: HashMap<String, Vec<usize>>,
    injects_friends: bool,
}

struct Excerpt {
    text: String,
    /// What it costs a compiler, as a length of plain declarations.
    size: usize,
    /// Its namespaces with nothing in them, unless the part before it has the same.
    namespaces: String,
    is_unnamed: bool,
    /// A header may call these through argument-dependent lookup, or have declared them incomplete.
    open_names: Vec<String>,
}

impl Session {
    /// Whether narrowing may pay.
    pub fn is_long(&self) -> bool {
        self.excerpts().size(0..self.excerpts().tail.len()) > SHORT
    }

    /// Those that decide the session's [`HeaderWords`].
    pub fn directives(&self) -> &str {
        &self.excerpts().directives
    }

    /// What the next submission will probably be compiled after.
    pub fn likely_prefix(&self, headers: Option<&HeaderWords>) -> &str {
        // Rendered now in any case, since reading the next submission needs it.
        let whole = self.prefix();
        match headers {
            Some(headers) if self.excerpts().is_worth_narrowing(headers) => &self.excerpts().head,
            _ => whole,
        }
    }

    /// The same program as the reading's source. Errors must come from the whole: they suggest other names.
    pub fn narrowed(&self, reading: &Reading, headers: &HeaderWords) -> Option<Source> {
        let first = self.history.parts.len();
        // Only with all before it can the compiler tell that a specialisation or directive comes too late.
        let is_plain = |part: &Part| (!is_unnamed(part) || is_operator(part)) && !is_attached_template(part);
        if reading.shows_bodies || !reading.history.parts[first..].iter().all(|part| is_plain(part)) {
            return None;
        }
        match reading.respells_session {
            true => Excerpts::of(&reading.history, first).narrowed(&reading.source.body, headers),
            false => self.narrowed_before(&reading.source.body, headers),
        }
    }

    pub(super) fn narrowed_before(&self, body: &str, headers: &HeaderWords) -> Option<Source> {
        self.excerpts().narrowed(body, headers)
    }

    fn excerpts(&self) -> &Excerpts {
        self.rendered.excerpts.get_or_init(|| Excerpts::of(&self.history, self.history.parts.len()))
    }
}

impl Excerpts {
    fn of(history: &History, count: usize) -> Self {
        let (renderer, parts) = (Renderer::new(history), &history.parts[..count]);
        let is_new = |include: &Token| !PRELUDE.lines().any(|line| include.is(line));
        let includes = |part: &Part| part.code.0.iter().any(|it| it.is_directive(&["include"]) && is_new(it));
        let head_end = parts.iter().rposition(|part| includes(part)).map_or(0, |last| last + 1);
        let mut head = String::new();
        renderer.write_parts(0..head_end, &mut head);
        let tokens = parts[..head_end].iter().flat_map(|part| &part.code.0);
        let directives = tokens.filter(|token| token.directive().is_some());
        let directives = directives.map(|token| format!("{}\n", token.text)).collect();

        let (mut tail, mut by_name) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for (index, part) in parts.iter().enumerate().skip(head_end) {
            let (mut text, mut namespaces) = (String::new(), String::new());
            renderer.write_parts(index..index + 1, &mut text);
            if !part.scope.path.is_empty()
                && (index == head_end || parts[index - 1].scope.path != part.scope.path)
            {
                renderer.write(index, &Default::default(), &mut namespaces);
            }
            let names = names_in(part, &text);
            let is_open =
                part.declares.iter().any(|it| it.kind.function().is_some() || it.kind == Kind::Attached);
            let classes =
                part.declares.iter().filter(|it| matches!(it.kind, Kind::Class | Kind::ClassTemplate));
            let classes: Vec<_> = classes.map(|class| &*class.name).collect();
            let open_names = names.iter().filter(|name| is_open || classes.contains(name));
            let open_names = open_names.map(|name| (*name).to_owned()).collect();
            names.iter().for_each(|name| by_name.entry((*name).to_owned()).or_default().push(tail.len()));
            let size = text.len() + if may_instantiate(part) { SHORT } else { 0 };
            tail.push(Excerpt { text, size, namespaces, is_unnamed: is_unnamed(part), open_names });
        }
        Self { head, directives, tail, by_name, injects_friends: injects_friends(parts) }
    }

    fn narrowed(&self, body: &str, headers: &HeaderWords) -> Option<Source> {
        let reached = self.is_worth_narrowing(headers).then(|| self.reached(body, headers))??;
        let texts = self.tail.iter().enumerate().map(|(index, excerpt)| match reached.contains(&index) {
            true => &*excerpt.text,
            false => &*excerpt.namespaces,
        });
        Some(Source { prefix: self.head.clone(), body: texts.chain([body]).collect() })
    }

    fn is_worth_narrowing(&self, headers: &HeaderWords) -> bool {
        !self.injects_friends
            && self.reached("", headers).is_some_and(|always| {
                let always = self.size(always);
                self.size(0..self.tail.len()) - always > always.max(SHORT)
            })
    }

    fn reached(&self, body: &str, headers: &HeaderWords) -> Option<BTreeSet<usize>> {
        let stays = |it: &Excerpt| it.is_unnamed || it.open_names.iter().any(|name| headers.has(name));
        let mut reached: BTreeSet<_> =
            (0..self.tail.len()).filter(|&index| stays(&self.tail[index])).collect();
        let mut texts: Vec<&str> = reached.iter().map(|&index| &*self.tail[index].text).collect();
        texts.extend([body, &self.head]);
        let mut seen = HashSet::new();
        while let Some(text) = texts.pop() {
            if UNPREDICTABLE.iter().any(|sign| text.contains(sign)) {
                return None;
            }
            for word in words(text).filter(|word| seen.insert(*word)) {
                texts.extend(headers.macro_text(word));
                let named = self.by_name.get(word).into_iter().flatten();
                texts.extend(named.filter(|&&it| reached.insert(it)).map(|&it| &*self.tail[it].text));
            }
        }
        Some(reached)
    }

    fn size(&self, indices: impl IntoIterator<Item = usize>) -> usize {
        indices.into_iter().map(|index| self.tail[index].size).sum()
    }
}

/// The words in a part's text by which other code can come to need it.
fn names_in<'a>(part: &Part, text: &'a str) -> HashSet<&'a str> {
    let mut names = HashSet::new();
    for declared in &part.declares {
        names.insert(&*declared.name);
        // A class calls its own constructors, and needs its nested classes.
        names.extend(declared.path.iter().skip(part.scope.path.len()).map(|class| &**class));
    }
    // A friend may be the definition of a function that was declared outside the class.
    let friends = friends::of(part);
    names.extend(friends.iter().map(|friend| &*friend.name));
    words(text).filter(|word| names.contains(word.split(RETIRED).next().unwrap_or(word))).collect()
}

/// Whether it has a function body that is no template's, and that may use one. A single call into a container can
/// take longer than the rest of a line.
fn may_instantiate(part: &Part) -> bool {
    let tokens = &part.code.0;
    let opens_body =
        |pair: &[Token]| pair[0].is_any(&[")", "const", "noexcept", "override"]) && pair[1].is("{");
    tokens.first().is_some_and(|first| !first.is("template"))
        && tokens.windows(2).any(opens_body)
        && tokens.iter().any(|token| token.is_any(&["::", "<"]))
}

/// Whether the part can matter to code that never names it.
fn is_unnamed(part: &Part) -> bool {
    part.declares.is_empty() && part.is_kept()
        || part.declares.iter().any(|it| it.kind == Kind::Borrowed)
        || part.code.0.iter().any(|token| token.directive().is_some())
        || is_operator(part)
}

fn is_attached_template(part: &Part) -> bool {
    !part.code.is_empty() && part.declares.iter().any(|it| it.kind == Kind::Attached)
}

fn is_operator(part: &Part) -> bool {
    part.declares.iter().any(|it| it.kind.function().is_some() && it.name.starts_with("operator"))
}
