//! The two questions that shape leaves open: declaration or expression, and function or variable.
//! Where the session's names do not settle one, the likelier reading is tried first and the compiler decides.

use super::{Ambiguity, Translator};
use crate::session::history::part::Kind;
use crate::session::syntax::Span;
use crate::session::syntax::declaration::{self, Declaration, Declarator, Name};
use crate::session::syntax::split::{self, Ending, Piece, Shape};
use crate::session::syntax::token::Token;
use crate::session::syntax::tokens::Tokens;

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Sure(bool),
    Likely(bool),
}
use Answer::{Likely, Sure};

/// Whether these tokens are statements by their shape alone.
pub fn are_statements(tokens: Vec<Token>) -> bool {
    let Ok(tokens) = Tokens::new(tokens) else { return false };
    let is_statement = |piece: &Piece| match &piece.shape {
        Shape::Statement | Shape::Expression => true,
        Shape::Declaration(declaration) => {
            matches!(by_shape(&tokens, piece, declaration), Sure(false) | Likely(false))
        }
        _ => false,
    };
    split::split(&tokens, 0..tokens.len())
        .is_ok_and(|pieces| !pieces.is_empty() && pieces.iter().all(is_statement))
}

fn by_shape(tokens: &Tokens, piece: &Piece, declaration: &Declaration) -> Answer {
    let first = declaration.declarators.first();
    if declaration.body.is_some() || !declaration.template_head.is_empty() {
        return Sure(true);
    }
    if declaration.specifiers.is_empty() {
        return Sure(
            first.is_some_and(|it| it.parentheses.is_some() && tokens[it.initialiser.end - 1].is("default")),
        );
    }
    let only_a_type = declaration.type_name.as_ref().is_some_and(|name| name.span == declaration.specifiers)
        || declaration.specifiers.len() == 1 && !tokens[declaration.specifiers.start].is("auto");
    let Some(first) = first else { return Sure(declaration.class.is_some() || !only_a_type) };
    let start = &tokens[first.span.start];
    if first.name.is_none() {
        return Sure(first.bindings.is_some() && !only_a_type);
    }
    let is_value = piece.ending == Ending::NoSemicolon && first.initialiser.is_empty();
    if start.is("(") {
        // `f(x)` and `int(x)` are expressions; `T (*f)(int)` and `T (&a)[3]` have something after the parentheses.
        let suffixed = tokens.skip(first.span.start) < first.span.end;
        let points = !tokens[first.span.start + 1].is_identifier() || tokens[first.span.start + 2].is("::");
        return match declaration.type_name {
            Some(_) if only_a_type => Likely(suffixed && points && !is_value),
            _ => Sure(!only_a_type || !is_value),
        };
    }
    match declaration.type_name {
        Some(_) if only_a_type && start.is_any(&["*", "&", "&&"]) => Likely(!is_value),
        _ => Sure(true),
    }
}

impl Translator<'_> {
    /// Whether a piece shaped like a declaration is one.
    pub(super) fn declares(&mut self, piece: &Piece, declaration: &Declaration) -> bool {
        let kind = declaration.type_name.as_ref().and_then(|name| self.kind_of(name));
        let answer = match (by_shape(self.tokens, piece, declaration), kind) {
            (Sure(true), Some(Kind::Variable(_)))
                if self.tokens.before(declaration.specifiers.end).is(">") =>
            {
                Sure(false)
            }
            (Likely(_), Some(kind)) if !kind.is_type() => Sure(false),
            (Likely(true), Some(_)) => Sure(true),
            (Likely(false), _) if self.tokens[declaration.specifiers.end].is("(") => Sure(false),
            (Likely(false), _) if piece.ending == Ending::NoSemicolon => Sure(false),
            (answer, _) => answer,
        };
        self.settle(piece, answer)
    }

    /// Whether `name(…)` holds parameters rather than arguments.
    pub(super) fn is_function(
        &mut self,
        piece: &Piece,
        declaration: &Declaration,
        declarator: &Declarator,
    ) -> bool {
        let Some(open) = declarator.parentheses else { return false };
        let suffixed = self.tokens.skip(open) < declarator.span.end;
        if declaration.body.is_some() || suffixed || !declarator.initialiser.is_empty() {
            return true;
        }
        let specifiers = self.tokens.slice(&declaration.specifiers);
        let is_void = specifiers.last().is_none_or(|last| last.is("void"))
            && self.tokens[declarator.span.start].is_identifier();
        let elements = self.tokens.elements(self.tokens.inside(open));
        let answers: Vec<_> = elements.into_iter().map(|element| self.is_parameter(element)).collect();
        let answer = if is_void || !declaration.template_head.is_empty() && !answers.contains(&Sure(false)) {
            Sure(true)
        } else if answers.contains(&Sure(false)) {
            Sure(false)
        } else if answers.is_empty() || answers.contains(&Sure(true)) {
            Sure(true)
        } else {
            Likely(!answers.contains(&Likely(false)))
        };
        self.settle(piece, answer)
    }

    fn is_parameter(&self, element: Span) -> Answer {
        let tokens = self.tokens;
        let parsed = declaration::parse(tokens, element.start).filter(|parsed| parsed.end >= element.end);
        let Some(parsed) = parsed.filter(|parsed| !parsed.specifiers.is_empty()) else {
            return Sure(tokens[element.start].is("..."));
        };
        let declarator = parsed.declarators.first().filter(|declarator| declarator.span.start < element.end);
        let type_name = parsed.type_name.as_ref().filter(|name| name.span == parsed.specifiers);
        let kind = type_name.and_then(|name| self.kind_of(name));
        let start = declarator.map(|declarator| &tokens[declarator.span.start]);
        let is_called = start.is_some_and(|start| start.is_any(&["(", "["]));
        match (type_name, kind) {
            (_, Some(kind)) if !kind.is_type() => Sure(false),
            _ if is_called => {
                Likely(type_name.is_none() && tokens[parsed.specifiers.end + 1].is_any(&["*", "&", "]"]))
            }
            (None, _) | (_, Some(_)) => Sure(true),
            _ if start.is_some_and(Token::is_identifier)
                || tokens.before(element.end).is_any(&["*", "&", "&&"]) =>
            {
                Sure(true)
            }
            (Some(name), None) => {
                let last = &tokens[name.last()];
                let capitalised = last.text.starts_with(char::is_uppercase) && !last.is_capitals();
                Likely(
                    capitalised
                        || last.text.ends_with("_t")
                        || last.is("string")
                        || name.has_template_arguments(tokens),
                )
            }
        }
    }

    pub(super) fn kind_of(&self, name: &Name) -> Option<&Kind> {
        let qualifier = name.components.iter().rev().nth(1).map(|&index| &*self.tokens[index].text);
        self.names.find(&self.tokens[name.last()].text, qualifier, &self.scope.path)
    }

    fn settle(&mut self, piece: &Piece, answer: Answer) -> bool {
        let likely = match answer {
            Sure(answer) => return answer,
            Likely(answer) => answer,
        };
        let first_token = piece.span.start;
        let positions = || self.tokens.slice(&piece.span).iter().filter_map(|token| token.at);
        if let (Some(first), Some(last)) = (positions().next(), positions().next_back()) {
            // Our own checks follow the piece on its last line, and an error in them is the piece's too.
            let last = crate::session::syntax::token::Position { column: u32::MAX, ..last };
            self.out.ambiguities.push(Ambiguity { first_token, extent: first..=last });
        }
        likely != self.input.flipped.contains(&first_token)
    }

    /// Whether the compiler has yet to confirm the reading of the piece being translated.
    pub(super) fn is_unconfirmed(&self, declaration: &Declaration) -> bool {
        self.out.ambiguities.last().is_some_and(|last| last.first_token == declaration.template_head.start)
    }
}
