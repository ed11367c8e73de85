//! A declaration's specifiers, without the words that would give it a copy in every plugin.

use super::Translator;
use crate::session::code::{Code, code};
use crate::session::syntax::Span;
use crate::session::syntax::declaration::Declaration;
use crate::session::syntax::token::{Token, TokenKind};
use std::sync::Arc;

const LINKAGE_WORDS: &[&str] = &["static", "inline", "__inline", "__inline__", "__forceinline", "extern"];

#[derive(Clone, Default)]
pub struct Specifiers {
    /// Those that lead, since nothing may be put before them.
    pub attributes: Code,
    /// The rest, less `static`, `inline` and `extern`.
    pub rest: Code,
    /// The `"C"` of `extern "C"`.
    pub language: Option<Token>,
    /// The specifiers that spell the type.
    pub type_words: Vec<Arc<str>>,
    /// Every word outside brackets and template arguments.
    words: Vec<Arc<str>>,
}

impl Specifiers {
    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|other| &**other == word)
    }

    /// The specifiers with `word` added where a specifier may stand.
    pub fn with(&self, word: &str) -> Code {
        code![self.attributes, word, self.rest]
    }

    /// Whether an attribute names the processors that the function is for.
    pub fn names_target(&self) -> bool {
        let names = ["target", "__target__", "target_version"];
        self.with("").0.windows(2).any(|pair| pair[0].is_any(&names) && pair[1].is("("))
    }

    /// `auto` or `decltype(auto)`.
    pub fn deduces(&self) -> bool {
        self.type_words.iter().any(|word| matches!(&**word, "auto" | "__auto_type"))
    }

    /// The type alone, as a local variable could have it.
    pub fn without_storage(&self) -> Code {
        let is_storage = |token: &&Token| token.is_any(&["thread_local", "__thread", "constinit"]);
        Code(self.rest.0.iter().filter(|token| !is_storage(token)).cloned().collect())
    }
}

impl Translator<'_> {
    pub(super) fn specifiers(&self, declaration: &Declaration) -> Specifiers {
        self.specifiers_around(declaration, None)
    }

    /// The clones of a function all do the same, and their symbol is no code that a redefinition could patch.
    fn without_clones(&self, attributes: Span) -> Code {
        let tokens = self.tokens;
        match attributes.clone().find(|&index| tokens[index].is_any(&["target_clones", "__target_clones__"]))
        {
            Some(name) => code![
                tokens.slice(&(attributes.start..name)),
                "unused",
                tokens.slice(&(tokens.skip(name + 1).min(attributes.end)..attributes.end))
            ],
            None => code![tokens.slice(&attributes)],
        }
    }

    /// `class` gives a span of the specifiers and the name to put in its place.
    pub(super) fn specifiers_around(
        &self,
        declaration: &Declaration,
        class: Option<(&Span, &Code)>,
    ) -> Specifiers {
        let tokens = self.tokens;
        let mut specifiers = Specifiers::default();
        let mut index = declaration.specifiers.start;
        while index < declaration.specifiers.end {
            let token = &tokens[index];
            let after_attributes = tokens.skip_attributes(index);
            let mut next = tokens.skip_with_angles(index);
            if let Some((span, name)) = class.filter(|(span, _)| span.start == index) {
                specifiers.rest.push(name);
                specifiers.type_words.extend(super::texts(&name.0));
                next = span.end;
            } else if after_attributes > index {
                next = after_attributes;
                let place = if specifiers.rest.is_empty() {
                    &mut specifiers.attributes
                } else {
                    &mut specifiers.rest
                };
                place.push(&self.without_clones(index..next));
            } else if token.kind == TokenKind::Literal {
                specifiers.language = Some(token.clone());
            } else {
                specifiers.words.push(token.text.clone());
                if !token.is_any(LINKAGE_WORDS) {
                    specifiers.rest.0.extend_from_slice(tokens.slice(&(index..next)));
                    specifiers.type_words.extend(super::texts(tokens.slice(&(index..next))));
                }
            }
            index = next;
        }
        specifiers
    }
}
