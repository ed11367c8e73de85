//! A glob over readable names.

use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use regex_lite::Regex;

use crate::binary::{names, readable};

const LONGEST: usize = 4096;

pub struct Pattern {
    pub text: String,
    globs: GlobSet,
}

/// The spellings of one symbol that a pattern may match.
pub struct Spellings([String; 4]);

impl Pattern {
    pub fn new(text: &str) -> Result<Pattern> {
        let text = text.trim();
        ensure!(!text.is_empty(), "a pattern is empty; write a name such as 'Scene::*'");
        ensure!(text.len() <= LONGEST, "a pattern is longer than {LONGEST} bytes; shorten it with *");
        let mut glob = key(&names::tidy(&with_const_after(text)).replace("(void)", "()"));
        // To globset, two stars may mean folders.
        while let Some((start, _)) =
            glob.match_indices("**").find(|(start, _)| !glob[..*start].ends_with('\\'))
        {
            glob.remove(start);
        }
        let build = |glob: &str| GlobBuilder::new(glob).backslash_escape(true).build();
        // Brackets and braces occur in names, so they are tried both as text and as a glob's.
        let mut literal = String::new();
        for letter in glob.chars() {
            literal.extend(("[]{}".contains(letter) && !literal.ends_with('\\')).then_some('\\'));
            literal.push(letter);
        }
        let mut globs = GlobSetBuilder::new();
        globs.add(build(&literal).with_context(|| format!("`{text}` is not a pattern"))?);
        if let Ok(glob) = build(&glob) {
            globs.add(glob);
        }
        Ok(Pattern { text: text.to_owned(), globs: globs.build()? })
    }

    pub fn matches(&self, spellings: &Spellings) -> bool {
        spellings.0.iter().any(|spelling| self.globs.is_match(spelling))
    }

    /// From 0 to 1. A name in another scope or letter case is as near as a slip.
    pub fn likeness(&self, name: &str) -> f64 {
        let plain = |text: &str| readable::shortened(text).0.replace(['*', '\\'], "").to_lowercase();
        let (wanted, name) = (plain(&self.text), plain(name));
        let start: String = name.chars().take(wanted.chars().count()).collect();
        let compared = if self.text.ends_with('*') { &start } else { &name };
        let last = |text: &'_ str| text.rsplit("::").next().map(str::to_owned);
        let floor = if last(&wanted) == last(&name) { 0.75 } else { 0.0 };
        strsim::normalized_damerau_levenshtein(&wanted, compared).max(floor)
    }
}

impl Spellings {
    pub fn of(symbol: &str, name: &str) -> Spellings {
        let (without_parameters, without_qualifiers) = readable::shortened(name);
        Spellings([key(name), key(without_parameters), key(without_qualifiers), symbol.to_owned()])
    }
}

/// Spaces do not count, and `const` follows its type.
fn key(text: &str) -> String {
    text.replace("const char", "charconst")
        .replace("const unsigned char", "unsignedcharconst")
        .replace(' ', "")
}

fn with_const_after(text: &str) -> String {
    static CONST_FIRST: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\bconst\s+(\w[\w: ]*?(?:<[^()]*?>)?)\s*(\\?[*&])").expect("a valid pattern")
    });
    CONST_FIRST.replace_all(text, "$1 const$2").into_owned()
}

#[test]
fn patterns_match_names_as_people_write_them() {
    for (pattern, name, expected) in [
        ("Scene::*", "Scene::draw(int) const", true),
        ("Scene::draw", "Scene::draw(int) const", true),
        ("Scene::draw( int )", "Scene::draw(int) const", true),
        ("Scene::draw", "Scene::draw_all()", false),
        ("Scene::draw(void)", "Scene::draw()", true),
        ("Scene::draw()", "Scene::draw(int)", false),
        ("V::operator[]", "V::operator[](int)", true),
        ("V::operator()", "V::operator()(int)", true),
        ("V::operator/", "V::operator/(int)", true),
        (r"V::operator\*", "V::operator*(V)", true),
        (r"V::operator\*", "V::operator+(V)", false),
        ("V::operator[*]", "V::operator*(V)", true),
        ("main(int, char**)", "main(int, char**)", true),
        (r"f(char\*)", "f(char, int)", false),
        (r"f(const char\*, const std::vector<int>&)", "f(const char*, std::vector<int> const&)", true),
        ("f(int (&) [3])", "f(int (&) [3])", true),
        ("{get,set}_[xy]", "set_y(int)", true),
        ("f()::{lambda()#1}*", "f()::{lambda()#1}::operator()() const", true),
    ] {
        assert_eq!(Pattern::new(pattern).unwrap().matches(&Spellings::of("_Z", name)), expected, "{pattern}");
    }
}
