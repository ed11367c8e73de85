//! Writes the session's parts as source, with retired names under their other spelling.

use super::part::{Declared, Kind, Part};
use super::{History, Retirement, retired_name};
use crate::session::code::{Code, code};
use crate::session::loops;
use crate::session::macros::Macros;
use crate::session::syntax::token::{Token, TokenKind, words};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

pub struct Renderer<'a> {
    history: &'a History,
    macros: Macros<'a>,
    /// For each retired name, every scope that has declared it.
    scopes: HashMap<&'a str, HashSet<&'a [Arc<str>]>>,
    /// Words of `using` declarations and inline namespaces: those namespaces' names are seen from outside.
    opened: HashSet<&'a str>,
}

impl<'a> Renderer<'a> {
    pub fn new(history: &'a History) -> Self {
        let mut this = Self {
            history,
            macros: Macros::of(history, &[]),
            scopes: HashMap::new(),
            opened: HashSet::new(),
        };
        if !history.respells() {
            return this;
        }
        for (_, declared) in history.declarations().filter(|(_, declared)| declared.kind != Kind::Macro) {
            if history.retirements.contains_key(&declared.name) || history.clash_of(&declared.name).is_some()
            {
                this.scopes.entry(&declared.name).or_default().insert(&declared.path);
            }
        }
        for part in &history.parts {
            let after_using = part.code.0.iter().skip_while(|token| !token.is("using"));
            let after_inline = part.scope.opening.0.iter().skip_while(|token| !token.is("inline"));
            this.opened.extend(after_using.chain(after_inline).map(|token| &*token.text));
        }
        this
    }

    /// Appends what later submissions see of these parts.
    pub fn write_parts(&self, indices: Range<usize>, out: &mut String) {
        for index in indices.filter(|index| !self.history.displaced.contains_key(index)) {
            let part = &self.history.parts[index];
            self.write(index, &part.code, out);
            for name in self.further_names(index, part) {
                self.write_spelled(index, &part.code, Some(&name), out);
            }
        }
    }

    /// As `write_parts`, with the bodies of the functions that wait for a template's definition.
    pub fn write_parts_with_bodies(&self, indices: Range<usize>, out: &mut String) {
        // GCC emits no instantiation that it has inlined or cloned for every call.
        *out += "#pragma GCC optimize(\"no-ipa-sra\", \"no-ipa-cp\")\n";
        let name = |declared: &'a Declared| (&declared.path, &declared.name, &declared.signature);
        let latest: HashMap<_, _> =
            self.history.declarations().map(|(index, declared)| (name(declared), index)).collect();
        for index in indices {
            let part = &self.history.parts[index];
            let is_latest = part.declares.iter().all(|declared| latest[&name(declared)] == index);
            match part.definition.as_ref().filter(|_| is_latest && self.further_names(index, part).is_empty())
            {
                Some(definition) => {
                    *out += "#pragma GCC push_options\n#pragma GCC optimize(\"O0\")\n#pragma clang optimize off\n";
                    self.write(index, definition, out);
                    *out += "#pragma clang optimize on\n#pragma GCC pop_options\n";
                }
                None => self.write_parts(index..index + 1, out),
            }
        }
    }

    /// Appends `code` as it reads at the place of part `index`.
    pub fn write(&self, index: usize, code: &Code, out: &mut String) {
        self.write_spelled(index, code, None, out);
    }

    /// An overload that a retirement spared is declared again, under each name that its set has had since.
    fn further_names(&self, index: usize, part: &Part) -> Vec<String> {
        let Some(declared) = part.declares.first() else { return Vec::new() };
        let spelling = |serial| {
            if serial == u32::MAX { declared.name.to_string() } else { retired_name(&declared.name, serial) }
        };
        self.history.lifetimes(index, declared).into_iter().skip(1).map(spelling).collect()
    }

    fn write_spelled(&self, index: usize, code: &Code, mut own_name: Option<&str>, out: &mut String) {
        let part = &self.history.parts[index];
        if code.is_empty() && part.scope.opening.is_empty() {
            return;
        }
        let mut spelled = code.clone();
        let mut behind_macros = BTreeMap::new();
        for (position, token) in code.0.iter().enumerate().filter(|_| self.history.respells()) {
            let is_own = |name: &str| part.declares.first().is_some_and(|declared| &*declared.name == name);
            let text = match token.kind {
                TokenKind::Label => self.label(index, &token.text),
                TokenKind::Word if is_own(&token.text) && own_name.is_some() => {
                    own_name.take().map(String::from)
                }
                TokenKind::Word => {
                    self.retired_behind_macro(index, &token.text, &mut behind_macros);
                    self.retired_use(index, &code.0, position).map(|serial| retired_name(&token.text, serial))
                }
                _ => None,
            };
            if let Some(text) = text {
                spelled.0[position].text = text.into();
            }
        }
        for (name, serial) in &behind_macros {
            let _ = writeln!(out, "#define {name} {}", retired_name(name, *serial));
        }
        self.marked(index, part.scope.wrap(&loops::with_barriers(spelled, &self.macros)))
            .write(&part.origin, out);
        for name in behind_macros.keys() {
            let _ = writeln!(out, "#undef {name}");
        }
    }

    /// Puts the marks of `pch/marks.h` around an `#include`. Of two in a row, the first ends where the second begins.
    fn marked(&self, index: usize, code: Code) -> Code {
        if self.history.parts[index].include().is_none() {
            return code;
        }
        let follows_include = index > 0 && self.history.parts[index - 1].include().is_some();
        let begin = if follows_include { String::new() } else { format!("LIVECPP_MARK(begin_{index})") };
        code![begin, "LIVECPP_HEADERS", code, format!("LIVECPP_END_OF_HEADERS({index})")]
    }

    /// The retirements that give `name` an old meaning at part `index`, soonest first.
    fn pending(&self, index: usize, name: &str) -> impl Iterator<Item = &'a Retirement> {
        let retirements = self
            .history
            .retirements
            .get(name)
            .into_iter()
            .flatten()
            .chain(self.history.hidings.get(name).map(|(hiding, _)| hiding));
        retirements.filter(move |retirement| (retirement.first..retirement.end).contains(&index))
    }

    /// The serial that retired what the token at `position` names, if one did.
    fn retired_use(&self, index: usize, tokens: &[Token], position: usize) -> Option<u32> {
        let name = &tokens[position].text;
        let back = |steps: usize| position.checked_sub(steps).map(|position| &tokens[position]);
        let after = |texts: &[&str]| back(1).is_some_and(|token| token.is_any(texts));
        let found = self.pending(index, name).find(|retirement| {
            if after(&["."]) || after(&["->"]) && !retirement.was_type {
                return false;
            }
            match back(2).filter(|_| after(&["::"])) {
                Some(qualifier) if qualifier.is_identifier() || qualifier.is(">") => {
                    let outers = [retirement.path.last(), retirement.enumeration.as_ref(), Some(name)];
                    outers.contains(&Some(&qualifier.text))
                        || retirement.path.iter().any(|outer| self.opened.contains(&**outer))
                            && retirement.path.contains(&qualifier.text)
                }
                _ if after(&["::"]) => retirement.path.is_empty(),
                _ => self.finds_unqualified(index, name, retirement),
            }
        });
        found.map(|retirement| retirement.serial)
    }

    fn finds_unqualified(&self, index: usize, name: &str, retirement: &Retirement) -> bool {
        let part = &self.history.parts[index];
        if part.members.iter().any(|member| &**member == name) {
            return false;
        }
        let path = &part.scope.path;
        let scopes = self.scopes.get(name);
        let mut enclosing = (0..=path.len()).rev().map(|depth| &path[..depth]);
        match enclosing.find(|scope| scopes.is_some_and(|scopes| scopes.contains(scope))) {
            Some(nearest) => nearest == retirement.path,
            None => retirement.path.last().is_some_and(|namespace| self.opened.contains(&**namespace)),
        }
    }

    /// Collects the retired names that using the macro `name` at part `index` would bring in.
    fn retired_behind_macro(&self, index: usize, name: &str, found: &mut BTreeMap<&'a str, u32>) {
        for word in self.macros.definitions_behind([name]).into_iter().flat_map(words) {
            let retirement = self.pending(index, word).find(|old| self.finds_unqualified(index, word, old));
            found.extend(retirement.map(|retirement| (word, retirement.serial)));
        }
    }

    /// The `asm` label of a variable in a namespace, which must follow the variable's spelling.
    fn label(&self, index: usize, label: &str) -> Option<String> {
        let declared = self.history.parts[index].declares.first()?;
        let retirement = self.history.retirements_after(index, declared).next()?;
        let (old, new) = (&declared.name, retired_name(&declared.name, retirement.serial));
        Some(label.replace(&format!("{}{old}E\"", old.len()), &format!("{}{new}E\"", new.len())))
    }
}
