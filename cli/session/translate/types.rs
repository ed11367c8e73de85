//! Classes, enumerations and typedefs. They stay as typed; the work is to learn the names that they bring.

use super::specifiers::Specifiers;
use super::{Translator, texts};
use crate::session::code::{Code, code};
use crate::session::history::part::{Declared, Kind};
use crate::session::syntax::declaration::{Class, Declaration};
use crate::session::syntax::split::Piece;
use std::sync::Arc;

impl Translator<'_> {
    /// A declaration with no declarator of ours to rewrite.
    pub(super) fn class_alone(&mut self, piece: &Piece, declaration: &Declaration) {
        let is_anonymous_union =
            |class: &&Class| class.name.is_none() && self.tokens[class.span.start].is("union");
        if let Some(class) = declaration.class.as_ref().filter(is_anonymous_union) {
            return self.anonymous_union(class);
        }
        let is_instantiation = declaration.template_head.len() == 1;
        let class = declaration.class.as_ref().filter(|_| !is_instantiation);
        let declares = class.map(|class| self.class_names(declaration, class)).unwrap_or_default();
        self.add_class(self.typed(piece), class, declares);
    }

    pub(super) fn typedef(&mut self, piece: &Piece, declaration: &Declaration) {
        let class = declaration.class.as_ref().filter(|class| class.body.is_some());
        let mut declares = class.map(|class| self.class_names(declaration, class)).unwrap_or_default();
        let tag = declaration
            .class
            .as_ref()
            .and_then(|class| class.name.as_ref())
            .map(|name| &self.tokens[name.last()]);
        for name in declaration.declarators.iter().filter_map(|declarator| declarator.name.as_ref()) {
            let name = &self.tokens[name.last()].text;
            if class.is_some() && tag.is_none() {
                // The typedef is the only name that this class has, in symbols too.
                declares.push(self.declared(name, Kind::Class));
            } else if tag.is_none_or(|tag| tag.text != *name) {
                let type_words =
                    if class.is_some() { Vec::new() } else { texts(self.tokens.slice(&piece.span)) };
                declares.push(Declared { type_words, ..self.declared(name, Kind::Alias) });
            }
        }
        self.add_class(self.typed(piece), class, declares);
    }

    /// `struct P {…} p;` becomes `struct P {…};` and `P p;`. A class with no name is given one.
    pub(super) fn split_off_class(
        &mut self,
        declaration: &Declaration,
        specifiers: Specifiers,
    ) -> Specifiers {
        let Some(class) = declaration.class.as_ref().filter(|class| class.body.is_some()) else {
            return specifiers;
        };
        let mut declares = self.class_names(declaration, class);
        let (definition, name) = match &class.name {
            Some(name) => (code![self.tokens.slice(&class.span)], code![self.tokens.slice(&name.span)]),
            None => self.name_class(class, &mut declares),
        };
        self.add_class(code![definition, ";"], Some(class), declares);
        self.specifiers_around(declaration, Some((&class.span, &name)))
    }

    fn name_class(&self, class: &Class, declares: &mut Vec<Declared>) -> (Code, Code) {
        let name = self.fresh_name("class");
        declares.push(self.declared(&name.text, Kind::Class));
        let (before, after) = (class.span.start..class.name_index, class.name_index..class.span.end);
        (code![self.tokens.slice(&before), name, self.tokens.slice(&after)], code![name])
    }

    /// `static union {…};` becomes one named object, and a reference to each member.
    fn anonymous_union(&mut self, class: &Class) {
        let mut declares = Vec::new();
        let (definition, name) = self.name_class(class, &mut declares);
        let object = self.fresh_name("union");
        let declaration = code![definition, "; extern", name, object, ";"];
        declares.push(self.declared(&object.text, Kind::Maker));
        self.add_with_members(
            code![declaration, name, object, ";"],
            declaration,
            declares,
            self.members(class),
        );
        for member in self.members(class) {
            let declared = self.declared(&member, Kind::Variable(Default::default()));
            let member = super::word(&member);
            self.verbatim(
                code!["static auto&", member, "=", object, super::word("."), member, ";"],
                vec![declared],
            );
        }
    }

    fn add_class(&mut self, code: Code, class: Option<&Class>, declares: Vec<Declared>) {
        if code.0.iter().any(|token| token.is("inline")) {
            // It may have a static member to initialise.
            self.ends_in_statements = false;
        }
        for member in code.0.split(|token| token.is("inline")).skip(1) {
            self.record_unordered(member.split(|token| token.is(";")).next().unwrap_or_default());
        }
        let mut members = class.map(|class| self.members(class)).unwrap_or_default();
        members.retain(|member| declares.iter().all(|declared| declared.name != *member));
        self.add_with_members(code.clone(), code, declares, members);
    }

    fn class_names(&self, declaration: &Declaration, class: &Class) -> Vec<Declared> {
        let tokens = self.tokens;
        let mut declares = Vec::new();
        if let Some(name) = &class.name {
            let is_template = !declaration.template_head.is_empty();
            let mut declared =
                if name.has_template_arguments(tokens) || is_template && name.is_qualified(tokens) {
                    self.attached(declaration, name, name.span.clone())
                } else {
                    let kind = if is_template { Kind::ClassTemplate } else { Kind::Class };
                    Declared::new(&self.path_of(name), &tokens[name.last()].text, kind)
                };
            declared.defined = class.body.is_some();
            declares.push(declared);
        }
        let is_unscoped =
            tokens[class.span.start].is("enum") && !tokens[class.span.start + 1].is_class_word();
        if let Some(body) = class.body.filter(|_| is_unscoped) {
            let enumeration: Arc<str> = declares.first().map_or("".into(), |declared| declared.name.clone());
            let enumerators = self.enumerators(body).into_iter();
            declares
                .extend(enumerators.map(|name| self.declared(&name, Kind::Enumerator(enumeration.clone()))));
        }
        declares
    }

    pub(super) fn enumerators(&self, body: usize) -> Vec<Arc<str>> {
        let elements = self.tokens.elements(self.tokens.inside(body));
        let first_words =
            elements.iter().filter_map(|span| self.tokens.slice(span).iter().find(|it| it.is_identifier()));
        first_words.map(|token| token.text.clone()).collect()
    }
}
