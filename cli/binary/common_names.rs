//! Demangles the common shapes of Itanium names in one pass.
//!
//! `cpp_demangle` builds a tree first, and alone takes longer over libLLVM than all of `nm -DC`. It also
//! misplaces the star in some `Outer::Inner*`. It gets the other shapes, such as arrays and expressions.

use std::ops::Range;

const DEEPEST: u32 = 64;
/// Back-references could otherwise double the text at each step.
const LONGEST: usize = 1 << 16;

/// By letter, from `a`.
#[rustfmt::skip]
const BUILTINS: [&str; 26] = [
    "signed char", "bool", "char", "double", "long double", "float", "", "unsigned char", "int", "unsigned int",
    "", "long", "unsigned long", "", "", "", "", "", "short", "unsigned short", "", "void", "wchar_t",
    "long long", "unsigned long long", "...",
];

#[rustfmt::skip]
const OPERATORS: &[(&str, &str)] = &[
    ("aS", "="), ("cl", "()"), ("ix", "[]"), ("pt", "->"), ("de", "*"), ("nt", "!"), ("pp", "++"), ("mm", "--"),
    ("eq", "=="), ("ne", "!="), ("lt", "<"), ("gt", ">"), ("le", "<="), ("ge", ">="), ("ls", "<<"), ("rs", ">>"),
    ("pl", "+"), ("mi", "-"), ("ml", "*"), ("dv", "/"), ("pL", "+="), ("mI", "-="), ("mL", "*="), ("dV", "/="),
];

const ABBREVIATIONS: &[(&str, &str)] =
    &[("Sa", "std::allocator"), ("Ss", "std::string"), ("So", "std::ostream"), ("Si", "std::istream")];

/// With no return type. None for another shape.
pub fn demangle(symbol: &str) -> Option<String> {
    let mut reader = Reader {
        rest: symbol.strip_prefix("_Z")?,
        text: String::with_capacity(symbol.len() * 2),
        earlier: Vec::with_capacity(16),
        arguments: Vec::new(),
        pack: Vec::new(),
        depth: 0,
    };
    let tables = [("TV", "vtable for "), ("TI", "typeinfo for "), ("TS", "typeinfo name for ")];
    match tables.iter().find(|(code, _)| reader.take(code)) {
        Some((_, label)) => {
            reader.text.push_str(label);
            reader.any_type()?;
        }
        None => reader.function_or_variable()?,
    }
    reader.rest.is_empty().then_some(reader.text)
}

/// Ranges are in `text`.
struct Reader<'a> {
    rest: &'a str,
    text: String,
    /// What `S_`, `S0_` and so on stand for.
    earlier: Vec<Range<usize>>,
    /// What `T_`, `T0_` and so on stand for.
    arguments: Vec<Range<usize>>,
    /// The elements of the pack that follows those.
    pack: Vec<Range<usize>>,
    depth: u32,
}

impl Reader<'_> {
    fn function_or_variable(&mut self) -> Option<()> {
        let is_const = self.rest.starts_with("NK");
        let has_return_type = self.name()?;
        if self.rest.is_empty() {
            return (!is_const).then_some(());
        }
        let name_end = self.text.len();
        if has_return_type {
            self.any_type()?;
        }
        let return_type = name_end..self.text.len();
        self.parameters()?;
        self.text.push_str(if is_const { " const" } else { "" });
        self.text.drain(return_type);
        Some(())
    }

    /// Tells whether a function of that name spells its return type. The whole name is not remembered.
    fn name(&mut self) -> Option<bool> {
        let is_nested = self.depth == 0 && self.take("NK") || self.take("N");
        let start = self.text.len();
        let (mut class, mut is_constructor, mut is_new) = (None, false, false);
        if self.take("St") {
            self.text.push_str("std");
        } else if self.rest.starts_with('S') {
            self.back_reference()?;
            if !is_nested && !self.rest.starts_with('I') {
                return None;
            }
        }
        loop {
            if std::mem::replace(&mut is_new, true) {
                self.earlier.push(start..self.text.len());
            }
            let has_arguments = self.text.len() > start && self.take("I");
            if has_arguments {
                self.template_arguments()?;
            } else {
                self.text.push_str(if self.text.len() > start { "::" } else { "" });
                is_constructor = self.rest.starts_with(['C', 'D']);
                class = self.unqualified_name(class)?;
                while self.take("B") {
                    let tag = self.number(10)?;
                    self.rest = self.rest.get(tag..)?;
                }
            }
            if if is_nested { self.take("E") } else { has_arguments || !self.rest.starts_with('I') } {
                return Some(has_arguments && !is_constructor);
            }
        }
    }

    /// Gives the identifier, if it is one. `class` is the one before.
    fn unqualified_name(&mut self, class: Option<Range<usize>>) -> Option<Option<Range<usize>>> {
        if self.rest.starts_with(|first: char| first.is_ascii_digit()) {
            let (length, start) = (self.number(10)?, self.text.len());
            let (identifier, rest) = self.rest.split_at_checked(length)?;
            self.text.push_str(identifier);
            self.rest = rest;
            return (!identifier.starts_with("_GLOBAL_")).then_some(Some(start..self.text.len()));
        }
        let (code, rest) = self.rest.split_at_checked(2)?;
        self.rest = rest;
        match code {
            "C1" | "C2" => self.repeat(class?)?,
            "D0" | "D1" | "D2" => {
                self.text.push('~');
                self.repeat(class?)?;
            }
            _ => self.text.extend(["operator", OPERATORS.iter().find(|(known, _)| *known == code)?.1]),
        }
        Some(None)
    }

    /// Up to the end of a symbol or of a function type.
    fn parameters(&mut self) -> Option<()> {
        self.text.push('(');
        let mut separator = "";
        let is_void = (self.rest == "v" || self.rest.starts_with("vE")) && self.take("v");
        while !is_void && !self.rest.is_empty() && !self.rest.starts_with('E') {
            if self.take("Dp") {
                self.expansion(&mut separator)?;
            } else {
                self.text.push_str(std::mem::replace(&mut separator, ", "));
                self.any_type()?;
            }
        }
        self.text.push(')');
        Some(())
    }

    /// Only `Args&&...`, which is nearly every expansion.
    fn expansion(&mut self, separator: &mut &str) -> Option<()> {
        (self.depth == 0 && self.take("OT") && self.index(10)? == self.arguments.len()).then_some(())?;
        for element in self.pack.clone() {
            self.text.push_str(std::mem::replace(separator, ", "));
            self.repeat(element).filter(|()| !self.text.ends_with(')'))?;
            self.text.push_str(if self.text.ends_with('&') { "" } else { "&&" });
        }
        // `Args`, `Args&&` and the expansion count too, but have no text of their own.
        self.earlier.extend([0..0, 0..0, 0..0]);
        Some(())
    }

    fn template_arguments(&mut self) -> Option<()> {
        let (mut arguments, mut pack) = (Vec::new(), Vec::new());
        self.text.push_str(if self.text.ends_with('<') { " <" } else { "<" });
        let mut separator = "";
        // A pack comes last, and only an expansion can refer to it.
        let mut is_pack = false;
        loop {
            is_pack = is_pack || self.take("J");
            if self.take(if is_pack { "EE" } else { "E" }) {
                break;
            }
            self.text.push_str(std::mem::replace(&mut separator, ", "));
            let start = self.text.len();
            if self.take("L") {
                self.literal()?
            } else {
                self.any_type()?
            }
            let list = if is_pack { &mut pack } else { &mut arguments };
            list.extend((self.depth == 0).then_some(start..self.text.len()));
        }
        self.text.push('>');
        if self.depth == 0 {
            (self.arguments, self.pack) = (arguments, pack);
        }
        Some(())
    }

    fn literal(&mut self) -> Option<()> {
        if let Some((_, word)) = [("b0E", "false"), ("b1E", "true")].iter().find(|(code, _)| self.take(code))
        {
            self.text.push_str(word);
            return Some(());
        }
        if self.rest.starts_with('N') {
            self.text.push('(');
            self.any_type()?;
            self.text.push(')');
        } else if !["i", "j", "l", "m"].iter().any(|code| self.take(code)) {
            return None;
        }
        let (digits, rest) = self.rest.split_once('E')?;
        self.text.push_str(digits);
        self.rest = rest;
        digits.bytes().all(|digit| digit.is_ascii_digit()).then_some(())
    }

    fn any_type(&mut self) -> Option<()> {
        let (start, first) = (self.text.len(), *self.rest.as_bytes().first()?);
        if first.is_ascii_lowercase() {
            self.rest = &self.rest[1..];
            self.text.push_str(BUILTINS[usize::from(first - b'a')]);
            return (self.text.len() > start).then_some(());
        }
        self.depth = Some(self.depth + 1).filter(|&depth| depth < DEEPEST)?;
        match first {
            b'F' | b'P'
                if self.rest.trim_start_matches('P').starts_with('F') && !self.rest.starts_with("PP") =>
            {
                self.rest = self.rest.split_once('F')?.1;
                self.any_type().filter(|()| !self.text.ends_with(')'))?;
                self.text.push_str(if first == b'P' { " (*)" } else { " " });
                self.parameters().filter(|()| self.take("E"))?;
                // The function type behind a pointer counts too, but has no text of its own.
                self.earlier.extend((first == b'P').then_some(0..0));
            }
            b'P' | b'R' | b'O' | b'K' => {
                self.rest = &self.rest[1..];
                self.any_type()?;
                // These may collapse through a template argument, or belong inside a function type.
                if self.text.ends_with(['&', ')']) || first == b'K' && self.text.ends_with(" const") {
                    return None;
                }
                let suffixes = [(b'P', "*"), (b'R', "&"), (b'O', "&&"), (b'K', " const")];
                self.text.push_str(suffixes.iter().find(|(code, _)| *code == first)?.1);
            }
            b'T' => {
                self.rest = &self.rest[1..];
                let index = self.index(10)?;
                self.repeat(self.arguments.get(index)?.clone())?;
            }
            b'S' if !self.rest.starts_with("St") => {
                self.back_reference()?;
                if !self.take("I") {
                    self.depth -= 1;
                    return Some(());
                }
                self.template_arguments()?;
            }
            b'N' | b'S' | b'1'..=b'9' => drop(self.name()?),
            _ => return None,
        }
        self.depth -= 1;
        self.earlier.push(start..self.text.len());
        Some(())
    }

    fn back_reference(&mut self) -> Option<()> {
        if let Some((_, name)) = ABBREVIATIONS.iter().find(|(code, _)| self.take(code)) {
            self.text.push_str(name);
            return Some(());
        }
        self.rest = self.rest.strip_prefix('S').filter(|it| !it.starts_with(char::is_lowercase))?;
        let index = self.index(36)?;
        self.repeat(self.earlier.get(index)?.clone())
    }

    /// `_` is the first and `0_` the second.
    fn index(&mut self, radix: u32) -> Option<usize> {
        let index = if self.rest.starts_with('_') { 0 } else { self.number(radix)?.checked_add(1)? };
        self.take("_").then_some(index)
    }

    fn number(&mut self, radix: u32) -> Option<usize> {
        let (mut value, mut length) = (0_usize, 0);
        for digit in self.rest.bytes().map_while(|byte| char::from(byte).to_digit(radix)) {
            value = value.checked_mul(radix as usize)?.checked_add(digit as usize)?;
            length += 1;
        }
        self.rest = &self.rest[length..];
        (length > 0).then_some(value)
    }

    fn repeat(&mut self, range: Range<usize>) -> Option<()> {
        self.text.extend_from_within(range.clone());
        (!range.is_empty() && self.text.len() < LONGEST).then_some(())
    }

    /// Inlined, each comparison is one instruction rather than a call.
    #[inline(always)]
    fn take(&mut self, code: &str) -> bool {
        self.rest.strip_prefix(code).map(|rest| self.rest = rest).is_some()
    }
}
