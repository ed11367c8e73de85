//! One token, and the classes of keyword that reading a submission depends on.

use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum TokenKind {
    /// An identifier or a keyword.
    Word,
    Literal,
    Punctuation,
    /// A whole preprocessor line.
    Directive,
    /// Text of ours, never looked into.
    Scaffolding,
    /// The mangled name of the variable being declared, in an `asm` label.
    Label,
}

/// Where a token was typed. Lines and byte columns count from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

impl Position {
    pub fn advance(&mut self, over: &str) {
        for byte in over.bytes() {
            *self = match byte {
                b'\n' => Self { line: self.line + 1, column: 1 },
                _ => Self { column: self.column + 1, ..*self },
            };
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Token {
    pub kind: TokenKind,
    pub text: Arc<str>,
    /// None for what the user did not type.
    pub at: Option<Position>,
    /// White space came before it.
    pub spaced: bool,
}

const TYPE_WORDS: &[&str] = &[
    "void",
    "bool",
    "char",
    "wchar_t",
    "char8_t",
    "char16_t",
    "char32_t",
    "short",
    "int",
    "long",
    "signed",
    "unsigned",
    "float",
    "double",
    "auto",
    "__int64",
    "__int128",
    "_Complex",
    "__auto_type",
];
const SPECIFIER_WORDS: &[&str] = &[
    "const",
    "volatile",
    "static",
    "extern",
    "inline",
    "constexpr",
    "consteval",
    "constinit",
    "thread_local",
    "__thread",
    "typedef",
    "mutable",
    "virtual",
    "explicit",
    "friend",
    "register",
    "typename",
    "__inline",
    "__inline__",
    "__forceinline",
    "__extension__",
];
const CLASS_WORDS: &[&str] = &["struct", "class", "union", "enum"];
const TYPE_OF_WORDS: &[&str] = &["decltype", "typeof", "__typeof", "__typeof__"];
const ATTRIBUTE_WORDS: &[&str] = &["__attribute__", "__attribute", "alignas", "__declspec", "_Pragma"];
const OTHER_KEYWORDS: &[&str] = &[
    "alignof",
    "and",
    "and_eq",
    "asm",
    "bitand",
    "bitor",
    "break",
    "case",
    "catch",
    "co_await",
    "co_return",
    "co_yield",
    "compl",
    "const_cast",
    "continue",
    "default",
    "delete",
    "do",
    "dynamic_cast",
    "else",
    "false",
    "for",
    "goto",
    "if",
    "namespace",
    "new",
    "noexcept",
    "not",
    "not_eq",
    "nullptr",
    "operator",
    "or",
    "or_eq",
    "private",
    "protected",
    "public",
    "reinterpret_cast",
    "requires",
    "return",
    "sizeof",
    "static_assert",
    "static_cast",
    "switch",
    "template",
    "this",
    "throw",
    "true",
    "try",
    "typeid",
    "using",
    "while",
    "xor",
    "xor_eq",
    "__asm__",
];

impl Token {
    /// A token that the user did not type.
    pub fn made(kind: TokenKind, text: &str) -> Self {
        Self { kind, text: text.into(), at: None, spaced: true }
    }

    pub fn is(&self, text: &str) -> bool {
        &*self.text == text
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&&*self.text)
    }

    /// A built-in type, or `auto`.
    pub fn is_type_word(&self) -> bool {
        self.is_any(TYPE_WORDS)
    }

    pub fn is_specifier_word(&self) -> bool {
        self.is_any(SPECIFIER_WORDS)
    }

    pub fn is_class_word(&self) -> bool {
        self.is_any(CLASS_WORDS)
    }

    pub fn is_type_of_word(&self) -> bool {
        self.is_any(TYPE_OF_WORDS)
    }

    pub fn is_attribute_word(&self) -> bool {
        self.is_any(ATTRIBUTE_WORDS)
    }

    pub fn is_identifier(&self) -> bool {
        self.kind == TokenKind::Word
            && ![TYPE_WORDS, SPECIFIER_WORDS, CLASS_WORDS, TYPE_OF_WORDS, ATTRIBUTE_WORDS, OTHER_KEYWORDS]
                .iter()
                .any(|words| self.is_any(words))
    }

    /// Spelled as macros are by convention.
    pub fn is_capitals(&self) -> bool {
        self.kind == TokenKind::Word && self.text.len() > 1 && !self.text.contains(|c: char| c.is_lowercase())
    }

    /// For a directive, its name and the word after it: `("define", "MAX")`.
    pub fn directive(&self) -> Option<(&str, &str)> {
        let mut words = words(&self.text);
        (self.kind == TokenKind::Directive).then(|| (words.next().unwrap_or(""), words.next().unwrap_or("")))
    }

    /// For an `#include`, the header's name and whether it stands in quotes.
    pub fn included(&self) -> Option<(&str, bool)> {
        let start = self.text.find(['"', '<']).filter(|_| self.is_directive(&["include"]))?;
        Some((self.text[start + 1..].split_once(['"', '>'])?.0, self.text[start..].starts_with('"')))
    }

    pub fn is_directive(&self, names: &[&str]) -> bool {
        self.directive().is_some_and(|(name, _)| names.contains(&name))
    }
}

pub fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$' || (!c.is_ascii() && !c.is_whitespace())
}

/// The runs of identifier characters in a text.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word_character(c)).filter(|word| !word.is_empty())
}
