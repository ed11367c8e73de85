//! Finds the standard library's functions in an object, and writes C++ that instantiates them again.

use std::collections::BTreeSet;

use crate::binary::{Linkage, Object, Symbol, SymbolKind, names};
use crate::session::syntax::token::is_word_character;

/// Fewer functions than this compile in a millisecond or two.
const WORTH_MAKING: usize = 8;

const NAMESPACES: &[&str] = &["std", "__gnu_cxx"];
const KEYWORDS: &str = "bool char char8_t char16_t char32_t const double false float int long nullptr_t short \
                        signed true unsigned void volatile wchar_t";

/// What the statements of [`statement`] rely on.
pub const HELPERS: &str = "\
template <class T> inline __attribute__((always_inline)) T&& given() { __builtin_trap(); }
template <class T> inline __attribute__((always_inline)) void destroy() { given<T&>().~T(); }
";

/// The mangled names of the `is_new` functions that other code in `object` uses. The rest follow from these.
pub fn entry_points(object: &Object, is_new: impl Fn(&str) -> bool) -> Vec<String> {
    let is_wanted = |symbol: &&Symbol| {
        let is_copy = symbol.kind == SymbolKind::Code && symbol.linkage == Linkage::Weak;
        is_copy && symbol.section.is_some() && is_new(&symbol.name) && statement(&symbol.name).is_some()
    };
    let wanted: Vec<_> = object.symbols.iter().filter(is_wanted).collect();
    if wanted.len() < WORTH_MAKING {
        return Vec::new();
    }
    let sections: BTreeSet<_> = wanted.iter().filter_map(|symbol| symbol.section).collect();
    let from_outside = object.references.iter().enumerate().filter(|(from, _)| !sections.contains(from));
    let used: BTreeSet<_> =
        from_outside.flat_map(|(_, used)| used).map(|&index| &object.symbols[index].name).collect();
    wanted.iter().filter(|it| used.contains(&it.name)).map(|it| it.name.clone()).collect()
}

/// Statements that call the function. None unless all its names are the standard library's, which is what
/// keeps argument-dependent lookup away from whatever a session declares.
///
/// They may fail to compile or choose another overload, and that only costs the gain.
pub fn statement(symbol: &str) -> Option<String> {
    let signature = names::signature(symbol)?;
    let (call, qualifiers) = signature.rsplit_once(')')?;
    let (name, parameters) = call.split_at(last_outside_brackets(call, "(")?);
    let before_operator = name.find("::operator").map_or(name, |start| &name[..start + 2]);
    let (scope, own) = name.split_at(last_outside_brackets(before_operator, "::")?);
    let (own, parameters) = (&own[2..], &parameters[1..]);
    let is_member = scope.contains('<');
    let own_arguments = own.find('<').map_or("", |start| &own[start..]);
    let is_instantiation = is_member || own.ends_with('>') && !own_arguments.is_empty();
    if !is_instantiation || ![scope, own_arguments, parameters].into_iter().all(is_standard) {
        return None;
    }

    let arguments =
        Vec::from_iter(split_list(parameters).iter().map(|it| format!("given<{it}>()"))).join(", ");
    let class_name = before_arguments(&scope[last_outside_brackets(scope, "::").map_or(0, |at| at + 2)..]);
    let call = match own {
        _ if !is_member => format!("{name}({arguments})"),
        _ if own.starts_with('~') => format!("destroy<{scope}>()"),
        _ if before_arguments(own) == class_name => format!("::new {scope}({arguments})"),
        _ if qualifiers.contains('&') => format!("given<{scope}{qualifiers}>().{own}({arguments})"),
        _ => format!("given<{scope}{qualifiers}&>().{own}({arguments})"),
    };
    // Traits of a class that only a later header completes would be fixed with the wrong answer.
    let texts = [if is_member { scope } else { "" }, own_arguments, parameters];
    let classes: BTreeSet<_> = texts.into_iter().flat_map(classes_in).collect();
    Some(classes.iter().map(|class| format!("(void)sizeof({class}); ")).collect::<String>() + &call + ";")
}

fn is_standard(text: &str) -> bool {
    let is_known = |(start, word): (usize, &str)| {
        text[..start].ends_with("::")
            || word.starts_with(|first: char| first.is_ascii_digit())
            || NAMESPACES.contains(&word)
            || KEYWORDS.split(' ').any(|keyword| keyword == word)
    };
    !text.contains(['{', '$', '.']) && words_at(text).all(is_known)
}

/// Each qualified name with its template arguments, at any depth.
fn classes_in(text: &str) -> impl Iterator<Item = &str> {
    words_at(text).filter(|(_, word)| NAMESPACES.contains(word)).map(move |(start, _)| {
        let mut depth = 0;
        let ends = |c: char| {
            let is_end = depth == 0 && !(is_word_character(c) || c == ':' || c == '<');
            depth += i32::from(c == '<') - i32::from(c == '>');
            is_end
        };
        text[start..].split(ends).next().unwrap_or_default()
    })
}

fn words_at(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split(|c| !is_word_character(c)).filter(|word| !word.is_empty());
    words.map(move |word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

fn before_arguments(name: &str) -> &str {
    name.split('<').next().unwrap_or(name)
}

fn split_list(mut list: &str) -> Vec<&str> {
    let mut items = Vec::new();
    while let Some(comma) = last_outside_brackets(list, ",") {
        items.insert(0, list[comma + 1..].trim());
        list = &list[..comma];
    }
    items.splice(..0, (!list.is_empty()).then_some(list));
    items
}

/// Searches from the end, since an operator's name may hold a bracket with no partner.
fn last_outside_brackets(text: &str, wanted: &str) -> Option<usize> {
    let mut depth = 0;
    text.char_indices().rev().find_map(|(at, c)| {
        let is_found = depth == 0 && text[at..].starts_with(wanted);
        depth += i32::from(c == '>' || c == ')') - i32::from(c == '<' || c == '(');
        is_found.then_some(at)
    })
}

#[test]
fn only_the_standard_librarys_instantiations_are_called() {
    let vector = "std::vector<int, std::allocator<int>>";
    let call = |symbol| statement(symbol).map(|text| text.rsplit("); ").next().unwrap().replace(vector, "V"));
    assert_eq!(
        call("_ZNKSt6vectorIiSaIiEEixEm").unwrap(),
        "given<V const&>().operator[](given<unsigned long>());"
    );
    assert_eq!(call("_ZNSt6vectorIiSaIiEEC2Ev").unwrap(), "::new V();");
    assert_eq!(call("_ZNSt6vectorIiSaIiEED2Ev").unwrap(), "destroy<V>();");
    assert_eq!(call("_ZSt4sortIPiEvT_S1_").unwrap(), "std::sort<int*>(given<int*>(), given<int*>());");
    for foreign in
        ["_ZNSt6vectorI5CrateSaIS0_EED2Ev", "_ZN3BoxIiE3getEv", "_Z5twiceIiEvT_", "_ZSt3hexRSt8ios_base"]
    {
        assert_eq!(call(foreign), None, "{foreign}");
    }
}
