//! Finds the specifiers and declarators in tokens that are shaped like a declaration.
//! Shape is all it knows: `a * b;` and `T v(n);` parse, and the translator decides what they are.

use super::token::TokenKind;
use super::tokens::Tokens;
use super::{NESTING_LIMIT, Span};

#[derive(Debug, Clone)]
pub struct Declaration {
    /// Every `template <…>` with its constraint; empty when there is none.
    pub template_head: Span,
    pub specifiers: Span,
    /// The type among the specifiers, when it is given by a name.
    pub type_name: Option<Name>,
    pub class: Option<Class>,
    pub declarators: Vec<Declarator>,
    /// A function's body, from its `:`, `try` or `{`.
    pub body: Option<Span>,
    /// After the last declarator or the body; the semicolon is not included.
    pub end: usize,
}

/// A class or enumeration named or defined among the specifiers.
#[derive(Debug, Clone)]
pub struct Class {
    pub span: Span,
    pub name: Option<Name>,
    /// Where the name stands, or would stand.
    pub name_index: usize,
    /// The opening brace.
    pub body: Option<usize>,
}

/// A name such as `x`, `a::B<int>::~B` or `operator<<`.
#[derive(Debug, Clone)]
pub struct Name {
    pub span: Span,
    /// The identifier or `operator` keyword of each component.
    pub components: Vec<usize>,
}

impl Name {
    pub fn last(&self) -> usize {
        self.components[self.components.len() - 1]
    }

    pub fn is_qualified(&self, tokens: &Tokens) -> bool {
        self.components.len() > 1 || tokens[self.span.start].is("::")
    }

    pub fn has_template_arguments(&self, tokens: &Tokens) -> bool {
        tokens.opens_angles(self.last() + 1)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Declarator {
    /// Without the initialiser, unless that is `parentheses`.
    pub span: Span,
    /// None for an abstract declarator or a structured binding.
    pub name: Option<Name>,
    /// The `[` of a structured binding.
    pub bindings: Option<usize>,
    /// The `(` right after the name: parameters, or a variable's arguments.
    pub parentheses: Option<usize>,
    /// From its `=`, `{` or `(`; empty when there is none.
    pub initialiser: Span,
}

/// Parses as much as is shaped like a declaration at `start`. None when nothing is.
pub fn parse(tokens: &Tokens, start: usize) -> Option<Declaration> {
    let mut parser = Parser { tokens, index: start };
    let template_head = parser.template_head();
    let mut declaration = parser.specifiers(template_head)?;
    while let Some(declarator) = parser.declarator(!declaration.declarators.is_empty()) {
        if declarator.parentheses.is_some() && declaration.declarators.is_empty() {
            declaration.body = parser.body();
        }
        declaration.declarators.push(declarator);
        if declaration.body.is_some() || !tokens[parser.index].is(",") {
            break;
        }
        parser.index += 1;
    }
    declaration.end = parser.index;
    (declaration.end > start).then_some(declaration)
}

/// Parses the name at `start`.
pub fn name(tokens: &Tokens, start: usize) -> Option<Name> {
    Parser { tokens, index: start }.name()
}

/// Parses the class or enumeration whose keyword is at `start`.
pub fn class(tokens: &Tokens, start: usize) -> Class {
    Parser { tokens, index: start }.class()
}

struct Parser<'a> {
    tokens: &'a Tokens,
    index: usize,
}

impl Parser<'_> {
    fn at(&self, texts: &[&str]) -> bool {
        self.tokens[self.index].is_any(texts)
    }

    /// Steps over one of `texts`, or over the group that it opens.
    fn eat(&mut self, texts: &[&str]) -> bool {
        let found = self.at(texts);
        if found {
            self.index = self.tokens.skip_with_angles(self.index);
        }
        found
    }

    fn attributes(&mut self) {
        self.index = self.tokens.skip_attributes(self.index);
    }

    fn angles(&mut self) {
        if self.tokens.opens_angles(self.index) {
            self.eat(&["<"]);
        }
    }

    fn template_head(&mut self) -> Span {
        let start = self.index;
        while self.eat(&["template"]) {
            self.angles();
            self.constraint();
        }
        start..self.index
    }

    fn constraint(&mut self) {
        if !self.eat(&["requires"]) {
            return;
        }
        loop {
            if self.eat(&["requires"]) {
                self.eat(&["("]);
                self.eat(&["{"]);
            } else if !self.eat(&["(", "true", "false"]) {
                self.name();
            }
            if !self.eat(&["&&", "||", "and", "or"]) {
                return;
            }
        }
    }

    fn specifiers(&mut self, template_head: Span) -> Option<Declaration> {
        let start = self.index;
        let (mut typed, mut type_name, mut class) = (false, None::<Name>, None);
        loop {
            self.attributes();
            let token = &self.tokens[self.index];
            if typed && (Parser { tokens: self.tokens, index: self.index }).member_pointer_class() {
                break;
            } else if token.is_specifier_word() || token.is_type_word() {
                typed |= token.is_type_word();
                self.index += 1;
                let linkage = token.is("extern") && self.tokens[self.index].kind == TokenKind::Literal;
                self.index += usize::from(linkage);
                if token.is("explicit") {
                    self.eat(&["("]);
                }
            } else if token.is_class_word() {
                class = Some(self.class());
                typed = true;
            } else if token.is_type_of_word() {
                self.index += 1;
                self.eat(&["("]).then_some(())?;
                if self.at(&["::"]) {
                    self.name();
                }
                typed = true;
            } else {
                // A type stands before its declarator; with two names in a row, the first was a macro.
                let before = self.index;
                let name = self.name().filter(|name| match typed {
                    false => !self.names_special_member(name),
                    true => self.tokens[self.index].is_identifier() && !self.tokens[self.index].is_capitals(),
                });
                if name.is_none() {
                    self.index = before;
                    break;
                }
                (typed, type_name) = (true, name);
            }
        }
        let specifiers = start..self.index;
        let end = self.index;
        Some(Declaration {
            template_head,
            specifiers,
            type_name,
            class,
            declarators: Vec::new(),
            body: None,
            end,
        })
    }

    /// A constructor, destructor or conversion, which has no type before it.
    fn names_special_member(&self, name: &Name) -> bool {
        let last = &self.tokens[name.last()];
        let repeats =
            name.components.iter().rev().nth(1).is_some_and(|&outer| self.tokens[outer].text == last.text);
        self.at(&["("]) && (repeats || last.is("operator") || self.tokens.before(name.last()).is("~"))
    }

    fn class(&mut self) -> Class {
        let start = self.index;
        self.index += 1;
        self.eat(&["class", "struct"]);
        self.attributes();
        let mut name_index = self.index;
        let mut name = self.name();
        // In `class API Thing {` and `class API Thing;` the last name is the class's.
        let (second_index, second) = (self.index, if self.at(&["final"]) { None } else { self.name() });
        let is_macro = name.as_ref().is_some_and(|name| self.tokens[name.last()].is_capitals());
        let is_announced = self.at(&[";"]) && self.tokens[second_index].text.starts_with(char::is_uppercase);
        if second.is_some() && (self.at(&[":", "final"]) || is_macro && (self.at(&["{"]) || is_announced)) {
            (name_index, name) = (second_index, second);
        } else {
            self.index = second_index;
        }
        self.eat(&["final"]);
        if self.at(&[":"]) {
            while self.index < self.tokens.len() && !self.at(&["{", ";", ")", "]", "}"]) {
                self.index = self.tokens.skip_with_angles(self.index);
            }
        }
        let body = self.at(&["{"]).then_some(self.index);
        if self.eat(&["{"]) {
            self.attributes();
        }
        Class { span: start..self.index, name, name_index, body }
    }

    fn name(&mut self) -> Option<Name> {
        let start = self.index;
        let mut components = Vec::new();
        let mut end = start;
        self.eat(&["::"]);
        loop {
            if !components.is_empty() {
                self.eat(&["template"]);
            }
            self.eat(&["~"]);
            if self.at(&["operator"]) {
                components.push(self.index);
                self.operator();
                end = self.index;
                break;
            }
            if !self.tokens[self.index].is_identifier() {
                break;
            }
            components.push(self.index);
            self.index += 1;
            self.angles();
            end = self.index;
            if !self.eat(&["::"]) {
                break;
            }
        }
        self.index = end;
        (!components.is_empty()).then_some(Name { span: start..end, components })
    }

    fn operator(&mut self) {
        self.index += 1;
        self.eat(&["("]);
        while self.index < self.tokens.len() && !self.at(&["(", ";", ")", "]", "}"]) {
            self.index = self.tokens.skip_with_angles(self.index);
        }
    }

    fn declarator(&mut self, needs_name: bool) -> Option<Declarator> {
        let start = self.index;
        let mut declarator = Declarator::default();
        self.nested_declarator(&mut declarator, 0);
        if self.index == start || needs_name && declarator.name.is_none() {
            self.index = start;
            return None;
        }
        declarator.span = start..self.index;
        let initialiser = self.index;
        if self.eat(&["="]) {
            while self.index < self.tokens.len() && !self.at(&[",", ";", ")", "]", "}"]) {
                self.index = self.tokens.skip_with_angles(self.index);
            }
        } else if declarator.parentheses.is_none() {
            self.eat(&["{", "("]);
        }
        declarator.initialiser = initialiser..self.index;
        Some(declarator)
    }

    /// Returns whether this level of parentheses holds nothing but the name.
    fn nested_declarator(&mut self, declarator: &mut Declarator, depth: usize) -> bool {
        let start = self.index;
        self.pointer_operators();
        let plain = self.index == start;
        let mut follows_name = true;
        if self.at(&["("]) && depth < NESTING_LIMIT {
            let (open, after) = (self.index, self.tokens.skip(self.index));
            self.index += 1;
            follows_name = self.nested_declarator(declarator, depth + 1);
            if self.index + 1 != after {
                *declarator = Declarator::default();
                self.index = open;
                return false;
            }
            self.index = after;
        } else if self.at(&["["]) && self.tokens[self.index + 1].is_identifier() {
            declarator.bindings = Some(self.index);
            self.eat(&["["]);
            return false;
        } else {
            declarator.name = self.name();
        }
        let name_end = self.index;
        self.attributes();
        if self.at(&["("]) {
            if follows_name {
                declarator.parentheses = Some(self.index);
            }
            self.eat(&["("]);
            self.function_suffix();
        }
        while self.eat(&["["]) {}
        self.attributes();
        if self.eat(&["asm", "__asm__"]) {
            self.eat(&["("]);
        }
        plain && follows_name && self.index == name_end
    }

    fn pointer_operators(&mut self) {
        loop {
            self.attributes();
            if self.eat(&[
                "*",
                "&",
                "&&",
                "...",
                "const",
                "volatile",
                "__restrict",
                "__restrict__",
                "__cdecl",
                "__stdcall",
            ]) {
                continue;
            }
            let start = self.index;
            if !self.member_pointer_class() {
                self.index = start;
                return;
            }
        }
    }

    /// Steps over the `Class::` of `Class::*`.
    fn member_pointer_class(&mut self) -> bool {
        let has_decltype = self.eat(&["decltype"]) && self.eat(&["("]);
        (self.name().is_some() || has_decltype) && self.eat(&["::"]) && self.at(&["*"])
    }

    fn function_suffix(&mut self) {
        loop {
            self.attributes();
            if self.tokens[self.index].is_capitals() || self.at(&["noexcept", "throw"]) {
                self.index += 1;
                self.eat(&["("]);
            } else if self.eat(&["->"]) {
                self.trailing_type();
            } else if self.at(&["requires"]) {
                self.constraint();
            } else if !self.eat(&["const", "volatile", "&", "&&", "override", "final"]) {
                return;
            }
        }
    }

    fn trailing_type(&mut self) {
        loop {
            let token = &self.tokens[self.index];
            let continues = token.kind == TokenKind::Word && !token.is_any(&["requires", "try"])
                || token.is_any(&["::", "*", "&", "&&", "(", "["])
                || self.tokens.opens_angles(self.index);
            if !continues {
                return;
            }
            self.index = self.tokens.skip_with_angles(self.index);
        }
    }

    fn body(&mut self) -> Option<Span> {
        let start = self.index;
        let tries = self.eat(&["try"]);
        while self.eat(&[":", ","]) && self.name().is_some() && self.eat(&["(", "{"]) {
            self.eat(&["..."]);
        }
        let whole =
            (tries || !self.tokens[start].is(",")) && self.eat(&["{"]) && (!tries || self.at(&["catch"]));
        if !whole {
            self.index = start;
            return None;
        }
        while tries && self.eat(&["catch"]) {
            self.eat(&["("]);
            self.eat(&["{"]);
        }
        Some(start..self.index)
    }
}
