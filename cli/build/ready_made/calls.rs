//! Finds the standard library's functions in an object, and writes C++ that instantiates them again.

use std::collections::BTreeSet;

use crate::binary::{Linkage, Object, Symbol, SymbolKind, names};
use crate::session::syntax::token::is_word_character;

/// Fewer functions than this compile in a millisecond or two.
const WORTH_MAKING: usize = 8;

const NAMESPACES: &[&str] = &["std", "__gnu_cxx"];
const KEYWORDS: &str = "bool char char8_t char16_t char32_t const double false float int long nullptr_t short \
                        signed true unsigned void volatile wchar_t";

/// What the texts of [`use_of`] rely on.
pub const HELPERS: &str = "\
template <class T> inline __attribute__((always_inline)) T&& given() { __builtin_trap(); }
template <class T> inline __attribute__((always_inline)) void destroy() { given<T&>().~T(); }
";

/// The mangled names of the `is_eligible` functions that the line's own code reaches first. The rest follow from these.
pub fn entry_points(object: &Object, is_eligible: impl Fn(&str) -> bool) -> BTreeSet<String> {
    let is_copy = |symbol: &&Symbol| symbol.kind == SymbolKind::Code && symbol.linkage == Linkage::Weak;
    let copies =
        || object.symbols.iter().filter(is_copy).filter_map(|it| Some((it.section?, it.name.as_str())));
    let wanted =
        BTreeSet::from_iter(copies().filter(|(_, name)| is_eligible(name) && use_of(name).is_some()));
    if wanted.len() < WORTH_MAKING {
        return BTreeSet::new();
    }
    let mut unreached = BTreeSet::from_iter(copies().map(|(section, _)| section));
    let mut waiting = Vec::from_iter((0..object.references.len()).filter(|it| !unreached.contains(it)));
    let mut found = BTreeSet::new();
    while let Some(section) = waiting.pop() {
        for symbol in object.references[section].iter().map(|&index| &object.symbols[index]).filter(is_copy) {
            match symbol.section {
                Some(own) if wanted.contains(&(own, &symbol.name)) => _ = found.insert(symbol.name.clone()),
                own => waiting.extend(own.filter(|own| unreached.remove(own))),
            }
        }
    }
    found
}

/// C++ for one function.
pub struct Use {
    /// Statements that call it.
    pub call: String,
    /// What follows `template` in its explicit instantiation.
    pub declaration: String,
}

/// None unless all its names are the standard library's, which is what
/// keeps argument-dependent lookup away from whatever a session declares.
///
/// Either text may fail to compile or choose another overload, and that only costs the gain.
pub fn use_of(symbol: &str) -> Option<Use> {
    let signature = names::signature(symbol)?;
    let (call, qualifiers) = signature.rsplit_once(')')?;
    let (name, parameters) = call.split_at(last_outside_brackets(call, "(")?);
    let before_operator = name.find("::operator").map_or(name, |start| &name[..start + 2]);
    let (scope, own) = name.split_at(last_outside_brackets(before_operator, "::")?);
    let (own, parameters) = (&own[2..], &parameters[1..]);
    let is_member = scope.contains('<');
    let own_arguments = own.find('<').map_or("", |start| &own[start..]);
    let is_instantiation = is_member || own.ends_with('>') && !own_arguments.is_empty();
    if !is_instantiation || ![scope, own_arguments, parameters].into_iter().all(has_only_standard_names) {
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
    let declaration = match is_member && before_arguments(own).trim_start_matches('~') == class_name {
        true => format!("{scope}::{}({parameters});", before_arguments(own)),
        false => format!("auto {name}({parameters}){qualifiers} -> decltype({call});"),
    };
    // Traits of a class that only a later header completes would be fixed with the wrong answer.
    let texts = [if is_member { scope } else { "" }, own_arguments, parameters];
    let classes: BTreeSet<_> = texts.into_iter().flat_map(classes_in).collect();
    let sizes: String = classes.iter().map(|class| format!("(void)sizeof({class}); ")).collect();
    Some(Use { call: format!("{sizes}{call};"), declaration })
}

fn has_only_standard_names(text: &str) -> bool {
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
    let call = |symbol| use_of(symbol).map(|it| it.call.rsplit("); ").next().unwrap().replace(vector, "V"));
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
