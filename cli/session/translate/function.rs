//! Functions. An ordinary one is defined once and leaves only its prototype; the others keep their bodies.

use super::specifiers::Specifiers;
use super::{Translator, UNNAMED_NAMESPACE, texts, word};
use crate::session::code::{Code, code};
use crate::session::history::part::{Declared, Function, FunctionForm, Kind};
use crate::session::syntax::Span;
use crate::session::syntax::declaration::{self, Declaration, Declarator, Name};
use crate::session::syntax::token::{Token, TokenKind};
use std::sync::Arc;

impl Translator<'_> {
    pub(super) fn function(
        &mut self,
        declaration: &Declaration,
        specifiers: &Specifiers,
        declarator: &Declarator,
        name: &Name,
    ) {
        let tokens = self.tokens;
        let open = declarator.parentheses.unwrap_or(name.span.end);
        let suffix = tokens.skip(open)..declarator.span.end;
        let form = self.form(declaration, specifiers, declarator, &suffix);
        let template_head = tokens.slice(&declaration.template_head);
        let is_instantiation = template_head.len() == 1;
        let is_member = name.is_qualified(tokens);
        let is_attached = is_member || name.has_template_arguments(tokens) || self.specialises(declaration);
        let defined = declaration.body.is_some() || !declarator.initialiser.is_empty();

        // An operator's name is made one word, so that it can be retired as other names are.
        let own_name = self.own_name(name, open);
        let declarator_code = match is_attached {
            true => code![tokens.slice(&declarator.span)],
            false => code![
                tokens.slice(&(declarator.span.start..name.last())),
                own_name,
                tokens.slice(&(name.span.end..declarator.span.end))
            ],
        };
        let head = |extra: &str| code![template_head, specifiers.with(extra), declarator_code];
        let ending = match &declaration.body {
            Some(body)
                if own_name.is("main")
                    && !is_member
                    && self.scope.path.is_empty()
                    && tokens[body.start].is("{") =>
            {
                code![tokens.slice(&(body.start..body.end - 1)), "return 0;", tokens[body.end - 1]]
            }
            Some(body) => code![tokens.slice(body)],
            None => code![tokens.slice(&declarator.initialiser), ";"],
        };
        let typed_inline = if specifiers.has("inline") { "inline" } else { "" };
        let is_version = specifiers.names_target()
            && (is_member
                || self.kind_of(name).is_some()
                || tokens.slice(&(0..tokens.len())).iter().any(|token| token.is("\"default\"")));
        let interposable = if is_version { "LIVECPP_MULTIVERSIONED" } else { "LIVECPP_INTERPOSABLE" };
        let (definition, kept) = match form {
            _ if is_instantiation => (code![head(""), ending], code![head(""), ending]),
            FunctionForm::Template | FunctionForm::Inlined => {
                (code![head(typed_inline), ending], code![head(typed_inline), ending])
            }
            // Inline, so that its local types are the same in every plugin.
            FunctionForm::Deduced if defined => (
                code![head("inline LIVECPP_REPLACEABLE LIVECPP_EMITTED"), ending],
                code![head("inline LIVECPP_REPLACEABLE"), ending],
            ),
            // Its class may have declared it inline.
            _ if defined && is_member && template_head.is_empty() => {
                (code![head(&format!("LIVECPP_USED {interposable}")), ending], Code::default())
            }
            _ if defined => (code![head(interposable), ending], code![head(""), ";"]),
            // Were it a variable after all, the second would be an error.
            _ if self.is_unconfirmed(declaration) => {
                (code![head(""), "; ", head(""), ";"], code![head(""), ";"])
            }
            _ => (code![head(""), ";"], code![head(""), ";"]),
        };
        let replaceable = matches!(form, FunctionForm::Ordinary | FunctionForm::Deduced);
        if defined && replaceable {
            self.out.function_names.push(self.last_names(name));
        }
        if defined && form == FunctionForm::Ordinary {
            self.out.function_parts.push(self.out.parts.len());
        }

        let (mut signature, has_defaults) = self.parameter_types(open);
        let (qualifiers, result) = self.split_suffix(suffix);
        let mut type_words = [
            specifiers.type_words.clone(),
            texts(tokens.slice(&(declarator.span.start..name.span.start))),
            result,
        ]
        .concat();
        type_words.extend(
            self.scope
                .opening
                .0
                .iter()
                .filter(|token| token.is(UNNAMED_NAMESPACE))
                .map(|token| token.text.clone()),
        );
        let selects = |word: &Arc<str>| {
            word.ends_with("enable_if_t") || matches!(&**word, "enable_if" | "decltype" | "typename")
        };
        if form == FunctionForm::Template && type_words.iter().any(selects) {
            signature.extend(type_words.iter().cloned());
        }
        signature.extend(qualifiers);
        let declared = if is_attached {
            let mut attached = self.attached(declaration, name, name.span.clone());
            attached.signature.extend(self.with_numbered_parameters(declaration, signature));
            Declared { defined: defined && form != FunctionForm::Ordinary, ..attached }
        } else {
            let signature = self.with_numbered_parameters(declaration, signature);
            let kind = Kind::Function(Function { form, has_defaults });
            Declared { defined, signature, type_words, ..self.declared(&own_name.text, kind) }
        };
        let members = self.inherited(tokens.slice(&(name.span.start..name.last())));
        self.add_with_members(
            definition,
            kept,
            if is_instantiation { Vec::new() } else { vec![declared] },
            members,
        );
    }

    fn form(
        &self,
        declaration: &Declaration,
        specifiers: &Specifiers,
        declarator: &Declarator,
        suffix: &Span,
    ) -> FunctionForm {
        let tokens = self.tokens;
        let has_auto = |span: Span| tokens.slice(&span).iter().any(|token| token.is("auto"));
        let is_template = !declaration.template_head.is_empty() && !self.specialises(declaration);
        let always_inlined =
            tokens.slice(&declaration.specifiers).iter().any(|token| token.text.contains("always_inline"));
        let arrow = tokens.outermost(suffix.clone()).find(|&index| tokens[index].is("->"));
        if is_template || declarator.parentheses.is_some_and(|open| has_auto(tokens.inside(open))) {
            FunctionForm::Template
        } else if specifiers.has("constexpr")
            || specifiers.has("consteval")
            || always_inlined
            || tokens[declarator.initialiser.start + 1].is("delete") && !declarator.initialiser.is_empty()
        {
            FunctionForm::Inlined
        } else if arrow.map_or(specifiers.deduces(), |arrow| has_auto(arrow..suffix.end)) {
            FunctionForm::Deduced
        } else {
            FunctionForm::Ordinary
        }
    }

    /// Whether every template head is `template <>`.
    pub(super) fn specialises(&self, declaration: &Declaration) -> bool {
        let head = self.tokens.slice(&declaration.template_head);
        head.len() > 1 && head.iter().all(|token| token.is_any(&["template", "<", ">"]))
    }

    fn own_name(&self, name: &Name, open: usize) -> Token {
        let last = &self.tokens[name.last()];
        if !last.is("operator") {
            return last.clone();
        }
        let symbol = self.tokens.slice(&(name.last() + 1..open.min(name.span.end)));
        let space = |token: &Token| {
            if token.kind == TokenKind::Word && !token.text.starts_with('_') { " " } else { "" }
        };
        let symbol: String = symbol.iter().map(|token| format!("{}{}", space(token), token.text)).collect();
        Token { at: last.at, ..word(&format!("operator{symbol}")) }
    }

    /// The namespaces and classes that `name` is declared in.
    pub(super) fn path_of(&self, name: &Name) -> Vec<Arc<str>> {
        let qualifiers = name.components[..name.components.len() - 1].iter();
        self.scope
            .path
            .iter()
            .cloned()
            .chain(qualifiers.map(|&index| self.tokens[index].text.clone()))
            .collect()
    }

    pub(super) fn last_names(&self, name: &Name) -> Vec<Arc<str>> {
        self.path_of(name).pop().into_iter().chain([self.tokens[name.last()].text.clone()]).collect()
    }

    /// A specialisation or member, told from others of its name by the text of `identity`.
    pub(super) fn attached(&self, declaration: &Declaration, name: &Name, identity: Span) -> Declared {
        let signature = self.with_numbered_parameters(declaration, texts(self.tokens.slice(&identity)));
        Declared {
            signature,
            ..Declared::new(&self.path_of(name), &self.tokens[name.last()].text, Kind::Attached)
        }
    }

    /// The parameter list without names or default arguments, and whether it had any of the latter.
    fn parameter_types(&self, open: usize) -> (Vec<Arc<str>>, bool) {
        let tokens = self.tokens;
        let (mut types, mut has_defaults) = (Vec::new(), false);
        for element in tokens
            .elements(tokens.inside(open))
            .into_iter()
            .filter(|span| !(span.len() == 1 && tokens[span.start].is("void")))
        {
            let default = tokens.outside_angles(element.clone()).find(|&index| tokens[index].is("="));
            has_defaults |= default.is_some();
            let name = self.parameter_name(&element);
            let start = tokens.skip_attributes(element.start);
            types.extend((!types.is_empty()).then(|| Arc::from(",")));
            let kept = (start..default.unwrap_or(element.end)).filter(|&index| Some(index) != name);
            types.extend(kept.map(|index| tokens[index].text.clone()));
        }
        (types, has_defaults)
    }

    fn head_word(&self, index: usize) -> Arc<str> {
        if self.tokens[index].is("class") { "typename".into() } else { self.tokens[index].text.clone() }
    }

    fn parameter_name(&self, element: &Span) -> Option<usize> {
        let parsed = declaration::parse(self.tokens, element.start)?;
        let name = parsed.declarators.first()?.name.as_ref()?.last();
        element.contains(&name).then_some(name)
    }

    /// What follows the parameters: the words that tell overloads apart, and those that belong to the result.
    fn split_suffix(&self, suffix: Span) -> (Vec<Arc<str>>, Vec<Arc<str>>) {
        let find = |words: &[&str]| {
            self.tokens.outermost(suffix.clone()).find(|&index| self.tokens[index].is_any(words))
        };
        let constraint = find(&["requires"]).unwrap_or(suffix.end);
        let result = find(&["noexcept", "throw", "->", ")"]).unwrap_or(constraint).min(constraint);
        let words = |span: Span| texts(self.tokens.slice(&span));
        ([words(suffix.start..result), words(constraint..suffix.end)].concat(), words(result..constraint))
    }

    /// Puts the template head before `words`, and numbers its parameters so that their names do not matter.
    fn with_numbered_parameters(&self, declaration: &Declaration, words: Vec<Arc<str>>) -> Vec<Arc<str>> {
        let tokens = self.tokens;
        let head = declaration.template_head.clone();
        let lists =
            head.clone().filter(|&index| tokens.before(index).is("template") && tokens.opens_angles(index));
        let parameters = lists.flat_map(|open| tokens.elements(tokens.inside(open)));
        let names: Vec<_> = (parameters.map(|parameter| {
            let default = tokens.outside_angles(parameter.clone()).find(|&index| tokens[index].is("="));
            tokens.before(default.unwrap_or(parameter.end))
        }))
        .filter(|name| name.is_identifier())
        .collect();
        let number = |word: Arc<str>| {
            names.iter().position(|name| name.text == word).map_or(word, |n| format!("${n}").into())
        };
        head.map(|index| self.head_word(index)).chain(words).map(number).collect()
    }
}
