//! Tells the submissions that may run for long, and so are optimised, from those where only the time to compile counts.

use super::Session;
use super::history::History;
use super::history::part::Kind;
use super::syntax::token::{Token, words};
use super::syntax::tokens::Tokens;
use super::translate::Translation;
use crate::binary::Object;
use regex_lite::Regex;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

const LOOPS: &[&str] = &["for", "while", "goto"];

impl Session {
    /// `history` ends in the parts that `tokens` were translated to.
    pub(super) fn is_hot(&self, tokens: &[Token], translation: &Translation, history: &History) -> bool {
        let may_run_long = !translation.function_names.is_empty()
            || self.walks_long_range(tokens, history)
            || reaches_loop(tokens, history);
        may_run_long && !code_words(tokens).any(is_lock) && !spins(tokens)
    }

    /// A container whose elements were typed out is short, until a hot submission has had it.
    fn walks_long_range(&self, tokens: &[Token], history: &History) -> bool {
        let is_short = |range: &Token| {
            let latest = history.declarations().filter(|(_, it)| it.name == range.text).last();
            let mut hot = self.submissions.iter().filter(|submission| submission.is_hot);
            latest.is_some_and(|(_, it)| matches!(&it.kind, Kind::Variable(variable) if variable.listed))
                && !hot.any(|submission| words(&submission.text).any(|word| range.is(word)))
        };
        tokens.windows(5).any(|near| match near {
            [range, dot, begin, ..] if dot.is_any(&[".", "->"]) => is_begin(begin) && !is_short(range),
            [begin, open, range, ..] if is_begin(begin) && open.is("(") => !range.is(")") && !is_short(range),
            [ranges, _, _, open, range] => ranges.is("ranges") && open.is("(") && !is_short(range),
            _ => false,
        })
    }
}

/// Such code is not optimised. Ctrl-C stops a loop at its top, which an optimiser may move to inside the lock.
pub fn takes_lock(object: &Object) -> bool {
    object.symbols.iter().any(|symbol| symbol.section.is_none() && is_lock(&symbol.name))
}

/// A loop that only Ctrl-C or another thread ends. An optimiser would drop its stores, or read its flag just once.
fn spins(tokens: &[Token]) -> bool {
    let has = |pattern: &[&str]| {
        tokens.windows(pattern.len()).any(|near| near.iter().zip(pattern).all(|(token, text)| token.is(text)))
    };
    let is_endless =
        has(&[";", ";", ")"]) || ["true", "1"].iter().any(|always| has(&["while", "(", always, ")"]));
    let Ok(paired) = Tokens::new(tokens.to_vec()) else { return false };
    let has_no_body = |at: usize| {
        let body = paired.skip(at + 1);
        paired[body].is(";") && !paired.before(at).is("}") || paired[body].is("{") && paired[body + 1].is("}")
    };
    is_endless && !["break", "return", "goto", "throw"].iter().any(|exit| has(&[exit]))
        || (0..tokens.len()).any(|at| tokens[at].is("while") && has_no_body(at))
}

fn is_lock(name: &str) -> bool {
    // Not in `clock`, `block` or `flock`.
    static LOCK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(^|[^bcfBCF])lock|Lock|EnterCriticalSection|^sem_wait").expect("a valid pattern")
    });
    LOCK.is_match(name)
}

fn is_begin(token: &Token) -> bool {
    token.is_any(&["begin", "cbegin", "rbegin", "crbegin"])
}

/// Inline code is compiled where it is used, so a loop in a class or template counts for whoever names it.
fn reaches_loop(tokens: &[Token], history: &History) -> bool {
    let mut parts: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, declared) in history.declarations() {
        parts.entry(&declared.name).or_default().push(index);
    }
    let mut waiting: Vec<_> = code_words(tokens).collect();
    let mut seen = HashSet::new();
    while let Some(word) = waiting.pop() {
        if LOOPS.contains(&word) {
            return true;
        }
        for index in parts.remove(word).into_iter().flatten().filter(|&index| seen.insert(index)) {
            let part = &history.parts[index];
            let is_function = part.declares.iter().any(|declared| declared.kind.function().is_some());
            if is_function && code_words(&part.code.0).filter(|it| *it == word).nth(1).is_some() {
                return true;
            }
            waiting.extend(code_words(&part.code.0));
        }
    }
    false
}

/// Those of macros too, but none from a string or the name of a header.
fn code_words(tokens: &[Token]) -> impl Iterator<Item = &str> {
    let is_code = |token: &&Token| token.is_directive(&["define"]) || !token.text.contains(['"', '\'', '#']);
    tokens.iter().filter(is_code).flat_map(|token| words(&token.text))
}
