//! Finds in a symbol's name the parts that hold a number, which the next compile may give to something else.

use crate::binary::{names, readable};
use crate::session::syntax::token::is_word_character;
use std::ops::Range;

/// Between a symbol and the number that tells it from an earlier one of the same spelling.
pub const ANEW: char = '#';

const OPERATORS: &[&str] = &["()", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">", ","];

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    /// A closure, or another type with no name.
    Unnamed,
    /// A class in a function, which may have namesakes there.
    LocalClass,
    /// A name that a macro has pasted from `__LINE__` or `__COUNTER__`.
    Pasted,
}

/// For `f()::{lambda()#2}`, `whole` is all of that and `own` the part in braces.
#[derive(Clone)]
pub struct Mention {
    pub sort: Sort,
    pub whole: Range<usize>,
    pub own: Range<usize>,
}

/// Errs on the side of yes.
pub fn may_mention_local_type(symbol: &str) -> bool {
    symbol
        .strip_prefix("_Z")
        .is_some_and(|rest| ["Z", "Ul", "Ut", "$_", "._"].iter().any(|it| rest.contains(it)))
}

/// Those in a demangled name that lie in no other, in order. `sort_of` is asked about each word, with its scope.
pub fn mentions(text: &str, sort_of: &dyn Fn(&str, &str) -> Option<Sort>) -> Vec<Mention> {
    // Each open bracket, with its index and the start of the name that it belongs to.
    let (mut open, mut start, mut index) = (Vec::<(char, usize, usize)>::new(), 0, 0);
    let mut found = Vec::<Mention>::new();
    while let Some(character) = text[index..].chars().next() {
        let rest = &text[index..];
        let word = &rest[..rest.find(|it| !is_word_character(it) && it != '.').unwrap_or(rest.len())];
        let (mut end, mut mention) = (index + word.len().max(character.len_utf8()), None);
        match character {
            _ if word == "operator" => {
                end += OPERATORS.iter().find(|it| text[end..].starts_with(**it)).map_or(0, |it| it.len())
            }
            _ if word.starts_with("$_") || word.starts_with("._") => mention = Some((Sort::Unnamed, index)),
            _ if !word.is_empty() => mention = sort_of(&text[start..index], word).map(|sort| (sort, index)),
            '-' if rest.starts_with("->") => end += 1,
            '(' | '<' | '{' | '[' => {
                open.push((character, index, start));
                start = end;
            }
            '>' if open.last().is_none_or(|it| it.0 != '<') => {}
            ')' | '>' | '}' | ']' => {
                // An expression may have left a `<` open.
                let depth = open.iter().rposition(|it| character == '>' || it.0 != '<').unwrap_or(0);
                let (_, opener, outer) = open.drain(depth..).next().unwrap_or(('(', index, start));
                let is_unnamed = ["{lambda", "{unnamed"].iter().any(|it| text[opener..].starts_with(it));
                (start, mention) = (outer, is_unnamed.then_some((Sort::Unnamed, opener)));
            }
            ' ' if ["<", "const", "volatile", "&"].iter().any(|it| rest[1..].starts_with(it))
                && !text[..index].ends_with(',') => {}
            ' ' | ',' => start = end,
            '&' if start == index => start = end,
            _ => {}
        }
        // The standard library's own keep their numbers.
        let is_standard = ["std::", "__gnu_cxx::"].iter().any(|it| text[start..].starts_with(it));
        if let Some((sort, own)) = mention.filter(|_| !is_standard) {
            let whole = if sort == Sort::Pasted { own } else { start }..end;
            found.truncate(found.partition_point(|it| it.whole.start < whole.start));
            // A constructor repeats the name of its class.
            let echo = ["::", "::~"]
                .iter()
                .map(|it| format!("{it}{}", &text[own..end]))
                .find(|it| text[end..].strip_prefix(&**it).is_some_and(|rest| rest.starts_with(['(', '<'])));
            found.push(Mention { sort, whole, own: own..end });
            end += echo.map_or(0, |it| it.len());
        }
        index = end;
    }
    found
}

/// The text with something else for each mention.
pub fn replaced(text: &str, mentions: &[Mention], mut replacement: impl FnMut(&Mention) -> String) -> String {
    let (mut out, mut done) = (String::new(), 0);
    for mention in mentions {
        out = out + &text[done..mention.whole.start] + &replacement(mention);
        let (own, rest) = (&text[mention.own.clone()], &text[mention.whole.end..]);
        let echo = ["::", "::~"].iter().find(|it| {
            rest.strip_prefix(**it)
                .and_then(|it| it.strip_prefix(own))
                .is_some_and(|it| it.starts_with(['(', '<']))
        });
        out += echo.unwrap_or(&"");
        done = mention.whole.end + echo.map_or(0, |it| it.len() + own.len());
    }
    out + &text[done..]
}

/// The numbers that tell namesakes in one function apart. They are what a demangler reads and leaves out.
pub fn discriminators(symbol: &str, demangled: &str) -> Vec<String> {
    let candidates = symbol.match_indices('_').filter_map(|(at, _)| {
        let digits =
            symbol[at + 1..].strip_prefix('_').map(|it| it.bytes().take_while(u8::is_ascii_digit).count());
        let end = at + digits.filter(|&it| it > 1).map_or(2, |it| it + 3);
        symbol.get(at..end).filter(|it| it.contains(|c: char| c.is_ascii_digit())).map(|it| (at, it))
    });
    let is_unseen = |(at, text): &(usize, &str)| {
        names::signature(&[&symbol[..*at], &symbol[at + text.len()..]].concat())
            .is_some_and(|it| it == demangled)
    };
    candidates.filter(is_unseen).map(|(_, text)| text.to_owned()).collect()
}

/// For a guard, a temporary or a part that the optimiser has split off: what goes before and after its variable's
/// symbol, and that symbol without its `_Z`.
pub fn as_companion(symbol: &str, is_variable: impl Fn(&str) -> bool) -> Option<[&str; 3]> {
    let (before, rest) = symbol.split_at_checked(if symbol.starts_with("_ZG") { 4 } else { 2 })?;
    let whole = rest.split('.').next()?.len();
    let mut ends = (whole.saturating_sub(if before == "_ZGR" { 3 } else { 0 })..=whole).rev();
    let end = ends.find(|&end| rest.get(..end).is_some_and(|it| is_variable(&format!("_Z{it}"))))?;
    ["_Z", "_ZGV", "_ZGR"].contains(&before).then(|| [before, &rest[..end], &rest[end..]])
}

pub fn without_digits(name: &str) -> String {
    name.replace(|it: char| it.is_ascii_digit(), "")
}

/// How messages name a symbol.
pub fn shown(symbol: &str) -> String {
    let symbol = symbol.split([ANEW, '.']).next().unwrap_or_default();
    let name = readable::name(symbol).replace("(anonymous namespace)::", "");
    if name.starts_with("_Z") {
        let is_word = |it: &&str| it.starts_with(|c: char| c.is_alphabetic());
        return names::identifiers(symbol).find(is_word).unwrap_or("a function").to_owned();
    }
    let unnamed = mentions(&name, &|_, _| None);
    replaced(&name, &unnamed, |it| {
        if name[it.own.clone()].starts_with("{unnamed") { "(unnamed)" } else { "(lambda)" }.to_owned()
    })
}

#[test]
fn a_mention_starts_with_its_scope() {
    let sort_of = |scope: &str, word: &str| match word {
        "Node" if scope.ends_with(")::") => Some(Sort::LocalClass),
        "test_12" => Some(Sort::Pasted),
        _ => None,
    };
    for (name, expected) in [
        (
            "H<char const* (), f(int)::{lambda()#2}>::run(X const&)",
            "H<char const* (), [f(int)::{lambda()#2}]>::run(X const&)",
        ),
        ("A::operator<(A) const::$_0::~$_0()", "[A::operator<(A) const::$_0]::~()"),
        (
            "g<void f<int>(int)::$_1::operator()() const::{lambda(int)#1}>()",
            "g<void [f<int>(int)::$_1::operator()() const::{lambda(int)#1}]>()",
        ),
        (
            "std::sort<f()::$_0>()::{lambda()#1}::operator()()",
            "std::sort<[f()::$_0]>()::{lambda()#1}::operator()()",
        ),
        ("{vtable(f()::Node)}", "{vtable([f()::Node])}"),
        ("ns::Node::use(ns::test_12)", "ns::Node::use(ns::[test_12])"),
    ] {
        assert_eq!(
            replaced(name, &mentions(name, &sort_of), |it| format!("[{}]", &name[it.whole.clone()])),
            expected
        );
    }
}

#[test]
fn only_a_namesakes_number_is_a_discriminator() {
    let of = |symbol| discriminators(symbol, &names::signature(symbol).unwrap());
    assert_eq!((of("_ZZ3f_1vEN4Node3getE_0v"), of("_ZZ1fvENUlvE_4_FUNEv")), (vec!["_0".to_owned()], vec![]));
}
