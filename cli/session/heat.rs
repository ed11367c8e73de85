//! Tells the submissions that may run for long, and so are optimised, from those where only the time to compile counts.

use super::Session;
use super::history::History;
use super::history::part::Kind;
use super::loops;
use super::macros::Macros;
use super::syntax::token::{Token, words};
use super::translate::Translation;
use crate::binary::{Object, names};
use regex_lite::Regex;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

const LOOPS: &[&str] = &["for", "while", "goto"];

/// How the system and the standard library take a lock.
const LOCKING_SYMBOLS: &[&str] = &[
    "pthread_mutex_lock",
    "pthread_mutex_trylock",
    "pthread_rwlock_rdlock",
    "pthread_rwlock_wrlock",
    "sem_wait",
    "EnterCriticalSection",
    "AcquireSRWLockExclusive",
    "AcquireSRWLockShared",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Heat {
    Brief,
    Hot,
    /// It may run for long, but an optimiser could change what it does.
    Delicate,
}

impl Session {
    /// `history` ends in the parts that `tokens` were translated to.
    pub(super) fn heat(&self, tokens: &[Token], translation: &Translation, history: &History) -> Heat {
        let (reached, recurses) = reached_by(tokens, history);
        let may_run_long = !translation.function_names.is_empty()
            || self.walks_long_range(tokens, history)
            || recurses
            || reached.iter().any(|code| code_words(code).any(|word| LOOPS.contains(&word)));
        if !may_run_long {
            return Heat::Brief;
        }
        let macros = Macros::of(history, &[]);
        match names_lock(tokens) || reached.iter().any(|code| loops::lacks_barrier(code, &macros)) {
            true => Heat::Delicate,
            false => Heat::Hot,
        }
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
    let imports = object.symbols.iter().filter(|symbol| symbol.section.is_none());
    let imports = imports.map(|symbol| symbol.name.trim_start_matches("__imp_"));
    if imports.clone().any(|name| LOCKING_SYMBOLS.contains(&name)) {
        return true;
    }
    // Any other lock shows as a pair of functions, such as `SDL_LockMutex` and `SDL_UnlockMutex`.
    static UNLOCK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[Uu]n[Ll]ock($|[^a-z])").expect("a valid pattern"));
    let candidates = imports.filter(|name| name.contains("ock"));
    let names: Vec<_> =
        candidates.map(|name| names::entity(name).map_or(name.into(), |it| it.path.join("::"))).collect();
    let mut unlocks = names.iter().filter(|name| UNLOCK.is_match(name));
    unlocks
        .any(|unlock| names.iter().any(|lock| lock.eq_ignore_ascii_case(&UNLOCK.replace(unlock, "lock$1"))))
}

/// Uses the standard's interface for locks. A spin lock that is all inline leaves no symbol to tell it by.
fn names_lock(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| token.is_any(&["lock_guard", "unique_lock", "scoped_lock", "shared_lock"]))
        || tokens
            .windows(3)
            .any(|near| near[0].is_any(&[".", "->"]) && near[1].is("unlock") && near[2].is("("))
}

fn is_begin(token: &Token) -> bool {
    token.is_any(&["begin", "cbegin", "rbegin", "crbegin"])
}

/// The tokens and the parts that they name, and whether one of those is a function that calls itself. Inline code is
/// compiled where it is used, so a loop in a class or template counts for whoever names it.
fn reached_by<'a>(tokens: &'a [Token], history: &'a History) -> (Vec<&'a [Token]>, bool) {
    let mut parts: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, declared) in history.declarations() {
        parts.entry(&declared.name).or_default().push(index);
    }
    let mut waiting: Vec<_> = code_words(tokens).collect();
    let (mut reached, mut recurses, mut seen) = (vec![tokens], false, HashSet::new());
    while let Some(word) = waiting.pop() {
        for index in parts.remove(word).into_iter().flatten().filter(|&index| seen.insert(index)) {
            let part = &history.parts[index];
            let is_function = part.declares.iter().any(|declared| declared.kind.function().is_some());
            recurses |= is_function && code_words(&part.code.0).filter(|it| *it == word).nth(1).is_some();
            reached.push(&part.code.0);
            waiting.extend(code_words(&part.code.0));
        }
    }
    (reached, recurses)
}

/// Those of macros too, but none from a string or the name of a header.
fn code_words(tokens: &[Token]) -> impl Iterator<Item = &str> {
    let is_code = |token: &&Token| token.is_directive(&["define"]) || !token.text.contains(['"', '\'', '#']);
    tokens.iter().filter(is_code).flat_map(|token| words(&token.text))
}
