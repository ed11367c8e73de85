//! Spots the text that could make the standard library's templates mean something else for its own types.

use crate::session::syntax::token::is_word_character;

/// A compiler that refuses a late explicit specialisation need not `count_specialisations`.
pub fn meddles(source: &str, count_specialisations: bool) -> bool {
    let tokens = tokens(source);
    (0..tokens.len()).any(|at| match (&tokens[..at], &tokens[at..]) {
        ([.., "using"], ["namespace", ..]) => false,
        (_, ["namespace", "std" | "__gnu_cxx", ..] | ["operator", "new" | "delete", ..]) => true,
        (_, ["template", "<", ">", ..]) => count_specialisations,
        // An explicit instantiation must define every member in this plugin.
        ([.., "." | ">" | ":"], ["template", ..]) | (_, ["template", "<", ..]) => false,
        (_, ["template", ..]) => true,
        // A partial specialisation that comes too late is ignored.
        ([.., "<", ">"], _) => false,
        ([.., ">"], ["struct" | "class", ":", ..] | ["struct" | "class", _, ":", ":", ..]) => true,
        _ => false,
    })
}

/// Words and single signs. Comments and strings count too, which errs on the safe side.
fn tokens(source: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    for line in source.lines().filter(|line| !line.starts_with("#line ")) {
        let mut rest = line.trim_start();
        while let Some(first) = rest.chars().next() {
            let word = rest.find(|c| !is_word_character(c)).unwrap_or(rest.len());
            let (token, after) = rest.split_at(word.max(first.len_utf8()));
            tokens.push(token);
            rest = after.trim_start();
        }
    }
    tokens
}

#[test]
fn ordinary_code_does_not_meddle() {
    let ordinary =
        "using namespace std; template <class T> struct A : B { int f() { return t.template g<1>(); } };
        template <> struct std::hash<A<int>> {}; int* p = new int;";
    assert!(!meddles(ordinary, false) && meddles(ordinary, true));
    for text in [
        "namespace\n#line 1\n std { void swap(int&, int&); }",
        "void* operator new(std::size_t);",
        "template class std::vector<int>;",
        "template <class T> struct std::less<std::vector<T>> {};",
    ] {
        assert!(meddles(text, false), "{text}");
    }
}
