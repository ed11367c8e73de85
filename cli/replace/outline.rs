//! A source file cut into nested statements, so that two versions can be compared whatever their comments and layout.

use crate::session::syntax::ending::tokens_of_file;
use crate::session::syntax::token::{Position, Token, TokenKind};
use crate::session::syntax::tokens::Tokens;
use crate::session::syntax::{Span, lambda, normalise};

pub struct Outline {
    pub tokens: Tokens,
    /// Those of one block are neighbours here too.
    pub statements: Vec<Statement>,
    /// For each token, the innermost statement that holds it.
    holders: Vec<usize>,
}

/// Also a declaration, a directive, or all that lies in an initialiser's braces.
pub struct Statement {
    pub span: Span,
    /// The brace that opens its block.
    pub block: Option<usize>,
}

impl Outline {
    pub fn of(text: &str) -> Option<Self> {
        let tokens = tokens_of_file(&normalise(text))?;
        let (mut statements, mut holders) = (Vec::new(), vec![0; tokens.len()]);
        for block in [None].into_iter().chain((0..tokens.len()).filter(|&it| tokens[it].is("{")).map(Some)) {
            let mut rest = block.map_or(0..tokens.len(), |open| tokens.inside(open));
            while !rest.is_empty() {
                let span = rest.start..end_of_first(&tokens, rest.clone());
                holders[span.clone()].fill(statements.len());
                rest.start = span.end;
                statements.push(Statement { span, block });
            }
        }
        (!statements.is_empty()).then_some(Self { tokens, statements, holders })
    }

    pub fn holder(&self, token: usize) -> usize {
        self.holders[token.min(self.holders.len() - 1)]
    }

    /// The statement at this index, and those around it.
    pub fn enclosing(&self, statement: usize) -> impl Iterator<Item = &Statement> {
        let outer = |it: &&Statement| Some(&self.statements[self.holder(it.block?)]);
        std::iter::successors(Some(&self.statements[statement]), outer)
    }

    /// What stands before the block that holds the statement, such as `if (ready)`.
    pub fn head_of(&self, statement: &Statement) -> Span {
        statement.block.map_or(0..0, |open| self.statements[self.holder(open)].span.start..open)
    }

    pub fn on_line(&self, line: u32) -> Span {
        self.first_from(line, 0)..self.first_from(line + 1, 0)
    }

    pub fn first_from(&self, line: u32, column: u32) -> usize {
        self.tokens
            .slice(&(0..self.tokens.len()))
            .partition_point(|it| it.at < Some(Position { line, column }))
    }

    pub fn words(&self, span: &Span) -> impl Iterator<Item = &str> {
        self.tokens.slice(span).iter().map(|it| &*it.text)
    }

    /// The tokens of the lambda that starts here.
    pub fn lambda_at(&self, index: usize) -> Option<Span> {
        Some(index..self.tokens.skip(lambda::at(&self.tokens, index)?.body?))
    }

    /// Those that start in `span`, less those inside another of them.
    pub fn lambdas_in(&self, span: Span) -> Vec<Span> {
        let mut lambdas = Vec::from_iter(span.filter_map(|it| self.lambda_at(it)));
        lambdas.dedup_by(|inner, outer| inner.start < outer.end);
        lambdas
    }

    /// With no lambdas, and with nothing between braces.
    pub fn bare(&self, span: &Span) -> Vec<&Token> {
        let (mut tokens, mut index) = (Vec::new(), span.start);
        while index < span.end {
            let (token, lambda) = (&self.tokens[index], self.lambda_at(index));
            tokens.extend(lambda.is_none().then_some(token));
            index = match lambda {
                Some(lambda) => lambda.end,
                None if token.is("{") => self.tokens.skip(index),
                None => index + 1,
            };
        }
        tokens
    }
}

fn end_of_first(tokens: &Tokens, span: Span) -> usize {
    let (first, mut is_declarator_due) = (&tokens[span.start], false);
    if first.kind == TokenKind::Directive {
        return span.start + 1;
    }
    for index in tokens.outermost(span.clone()) {
        let (token, end) = (&tokens[index], tokens.skip(index));
        let next = &tokens[end];
        is_declarator_due = match () {
            () if token.is("(") => is_declarator_due && tokens.before(index).is_attribute_word(),
            () => is_declarator_due || token.is_class_word() || token.is("enum"),
        };
        let goes_on = || {
            next.is_any(&["else", "catch"])
                || next.is("while") && first.is("do")
                || is_declarator_due
                || next.kind == TokenKind::Punctuation
                    && !next.is_any(&["{", "*", "++", "--", "::", "[", "(", "~"])
                || next.is("(") && tokens.slice(&(span.start..index)).iter().any(|it| it.is("]"))
        };
        let is_on_later_line = || next.at.map(|at| at.line) > tokens.before(end).at.map(|at| at.line);
        // A macro may bring its own semicolon.
        let ends_macro = index == span.start + 1
            && token.is("(")
            && first.is_identifier()
            && next.kind != TokenKind::Punctuation
            && is_on_later_line();
        if token.is(";") || token.is("{") && !goes_on() || ends_macro {
            return end.min(span.end);
        }
    }
    span.end
}
