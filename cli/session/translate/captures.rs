//! Lets a lambda at the prompt capture the session's variables as if they were locals: `[n]` becomes `[n = n]`.

use super::{Translator, word};
use crate::session::code::{Code, code};
use crate::session::history::part::{Kind, Variable};
use crate::session::syntax::Span;
use crate::session::syntax::lambda::{self, Lambda};
use crate::session::syntax::token::{Token, TokenKind};
use std::collections::HashSet;

impl Translator<'_> {
    /// A variable's initialiser. With `hoist`, each lambda moves into a function that all plugins share.
    pub(super) fn initialiser(&mut self, span: Span, hoist: bool, own_names: &[&Token]) -> Code {
        let tokens = self.tokens;
        let mut code = Code::default();
        let mut index = span.start;
        while index < span.end {
            let Some((lambda, end)) = self.lambda_at(index) else {
                code.0.push(self.refer_to_replaced(&tokens[index], tokens.before(index), own_names));
                index += 1;
                continue;
            };
            let recurses = tokens
                .slice(&(index..end))
                .iter()
                .any(|token| own_names.iter().any(|own| own.text == token.text));
            let rewritten = self.lambda(lambda, end, true, own_names);
            if hoist && !(recurses && self.may_name_itself(lambda, end, own_names)) {
                let maker = self.fresh_name("lambda");
                let declared = self.declared(&maker.text, Kind::Maker);
                self.verbatim(
                    code!["LIVECPP_FUNCTION(", maker, ") { return", rewritten, "; };"],
                    vec![declared],
                );
                code.push(&code![maker, "()"]);
            } else {
                code.push(&rewritten);
            }
            index = end;
        }
        code
    }

    /// Whether the lambda's body uses the variable being defined, which a function before it could not.
    fn may_name_itself(&self, lambda: Lambda, end: usize, own_names: &[&Token]) -> bool {
        let own = self.own_declarations(lambda);
        let mut used = self.unqualified_words(lambda.body.unwrap_or(end)..end);
        used.any(|token| !own.contains(&*token.text) && own_names.iter().any(|name| name.text == token.text))
    }

    /// The tokens of `span`, with every lambda's captures rewritten. `at_top` for a span at namespace scope.
    pub(super) fn with_captures(&self, span: Span, at_top: bool) -> Code {
        let mut code = Code::default();
        let mut index = span.start;
        while index < span.end {
            if let Some((lambda, end)) = self.lambda_at(index) {
                code.0.extend(self.lambda(lambda, end, at_top, &[]).0);
                index = end;
            } else {
                code.0.push(self.tokens[index].clone());
                index += 1;
            }
        }
        code
    }

    fn lambda_at(&self, index: usize) -> Option<(Lambda, usize)> {
        let lambda = lambda::at(self.tokens, index)?;
        Some((lambda, self.tokens.skip(lambda.body?)))
    }

    fn lambda(&self, lambda: Lambda, end: usize, at_top: bool, own_names: &[&Token]) -> Code {
        let tokens = self.tokens;
        let body = lambda.body.unwrap_or(end);
        let variable = |name: &Token| self.names.variable(&name.text, &self.scope.path);
        let is_own = |name: &Token| own_names.iter().any(|own| own.text == name.text);
        let (mut captures, mut preamble) = (Vec::new(), Code::default());
        let mut copy = |name: &Token, variable: &Variable| match variable.array {
            true => {
                let copy = word(&format!("livecpp_copy_{}", name.text));
                preamble.push(&code!["auto&", word(&name.text), "=", copy, ".elements;"]);
                code![copy, "= ::livecpp::detail::whole(", word(&name.text), ")"]
            }
            false => code![name, "=", self.refer_to_replaced(&word(&name.text), name, own_names)],
        };
        let elements = tokens.elements(tokens.inside(lambda.captures));
        let (mut changed, mut copies_by_default) = (false, false);
        for element in &elements {
            let rewritten = match tokens.slice(element) {
                [default] if default.is_any(&["=", "&"]) => {
                    copies_by_default = default.is("=");
                    // No default is allowed at namespace scope, where there is nothing local to capture.
                    at_top.then(Code::default)
                }
                [name] => variable(name).map(|variable| match variable.constant && at_top {
                    true => Code::default(),
                    false => copy(name, variable),
                }),
                [ampersand, name] if ampersand.is("&") && (variable(name).is_some() || is_own(name)) => {
                    Some(if at_top { Code::default() } else { code![ampersand, name, "=", word(&name.text)] })
                }
                _ => None,
            };
            changed |= rewritten.is_some();
            captures.push(rewritten.unwrap_or_else(|| self.with_captures(element.clone(), at_top)));
        }
        if copies_by_default {
            let mut taken = self.own_declarations(lambda);
            for name in
                self.unqualified_words(body..end).filter(|name| !is_own(name) && taken.insert(&name.text))
            {
                if let Some(variable) = variable(name).filter(|variable| variable.copied) {
                    captures.push(copy(&word(&name.text), variable));
                    changed = true;
                }
            }
        }
        let close = tokens.skip(lambda.captures) - 1;
        let mut code = Code(vec![tokens[lambda.captures].clone()]);
        if changed {
            for (count, capture) in captures.iter().filter(|capture| !capture.is_empty()).enumerate() {
                code.push(&code![if count == 0 { "" } else { "," }, capture]);
            }
        } else {
            code.0.extend(self.with_captures(lambda.captures + 1..close, at_top).0);
        }
        code.0.extend_from_slice(tokens.slice(&(close..body + 1)));
        code.push(&preamble);
        code.0.extend(self.with_captures(body + 1..end, false).0);
        code
    }

    pub(super) fn unqualified_words(&self, span: Span) -> impl Iterator<Item = &Token> {
        let tokens = self.tokens;
        let unqualified = span.filter(|&index| !tokens.before(index).is_any(&[".", "->", "::"]));
        unqualified.map(|index| &tokens[index]).filter(|token| token.kind == TokenKind::Word)
    }

    /// The names that a capture would clash with: other captures, parameters, and the body's outermost locals.
    fn own_declarations(&self, lambda: Lambda) -> HashSet<&str> {
        let tokens = self.tokens;
        let captures = tokens.elements(tokens.inside(lambda.captures));
        let mut names: HashSet<&str> = (captures.iter())
            .filter_map(|capture| tokens.slice(capture).iter().find(|token| token.is_identifier()))
            .map(|name| &*name.text)
            .collect();
        let Some(body) = lambda.body else { return names };
        let parameters =
            tokens.outermost(tokens.skip(lambda.captures)..body).find(|&index| tokens[index].is("("));
        let parameters = parameters.map(|open| tokens.elements(tokens.inside(open))).unwrap_or_default();
        let pieces = crate::session::syntax::split::split(tokens, tokens.inside(body)).unwrap_or_default();
        for start in
            parameters.iter().map(|span| span.start).chain(pieces.iter().map(|piece| piece.span.start))
        {
            let Some(declaration) = crate::session::syntax::declaration::parse(tokens, start) else {
                continue;
            };
            let is_value = declaration
                .type_name
                .as_ref()
                .and_then(|name| self.kind_of(name))
                .is_some_and(|kind| !kind.is_type());
            let is_call =
                tokens[declaration.specifiers.end].is_any(&["(", "["]) && declaration.type_name.is_some();
            for declarator in declaration
                .declarators
                .iter()
                .filter(|_| !declaration.specifiers.is_empty() && !is_value && !is_call)
            {
                let bindings = declarator.bindings.map(|open| tokens.inside(open)).unwrap_or_default();
                let declared = bindings.chain(declarator.name.as_ref().map(|name| name.last()));
                names.extend(declared.map(|index| &*tokens[index].text));
            }
        }
        names
    }
}
