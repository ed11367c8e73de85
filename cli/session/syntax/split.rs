//! Cuts tokens into top-level pieces: one directive, declaration or statement each.

use super::declaration::{self, Declaration};
use super::token::{Token, TokenKind};
use super::tokens::Tokens;
use super::{NESTING_LIMIT, Refusal, Span};

#[derive(Debug, Clone)]
pub struct Piece {
    /// With its semicolon, if it has one.
    pub span: Span,
    pub shape: Shape,
    pub ending: Ending,
}

#[derive(Debug, Clone)]
pub enum Shape {
    /// Also a `_Pragma`.
    Directive,
    /// A namespace or `extern "C"` block, with the index of its brace.
    Block(usize),
    /// `using`, `static_assert`, a concept, a deduction guide or a namespace alias.
    KeywordDeclaration,
    /// Shaped like a declaration, which an expression may be too.
    Declaration(Box<Declaration>),
    /// Starts with a keyword, a label or a brace.
    Statement,
    Expression,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Closed,
    /// The tokens ran out before a semicolon.
    NoSemicolon,
    /// The tokens ran out before a body.
    NoBody,
    /// Whole, but `else` may follow.
    MayElse,
    /// Whole, but another `catch` may follow; holds the index of the last one.
    MayCatch(usize),
}

pub fn split(tokens: &Tokens, span: Span) -> Result<Vec<Piece>, Refusal> {
    let splitter = Splitter { tokens, end: span.end };
    let mut pieces = Vec::new();
    let mut start = span.start;
    while start < span.end {
        if tokens[start].is(";") {
            start += 1;
            continue;
        }
        let (shape, (end, ending)) = splitter.piece(start)?;
        let end = end.clamp(start + 1, span.end);
        pieces.push(Piece { span: start..end, shape, ending });
        start = end;
    }
    Ok(pieces)
}

/// The index after the statement at `start`.
pub fn end_of_statement(tokens: &Tokens, start: usize) -> usize {
    Splitter { tokens, end: tokens.len() }.statement(start, 0).map_or(tokens.len(), |(end, _)| end)
}

const STATEMENT_WORDS: &[&str] = &[
    "{", "if", "for", "while", "do", "switch", "try", "return", "goto", "break", "continue", "asm",
    "__asm__", "__try",
];

struct Splitter<'a> {
    tokens: &'a Tokens,
    end: usize,
}

impl Splitter<'_> {
    fn piece(&self, start: usize) -> Result<(Shape, (usize, Ending)), Refusal> {
        let tokens = self.tokens;
        if let Some(pragma) = pragma_operator(tokens, start) {
            return Ok(match governs_statement(&pragma) {
                true => (Shape::Statement, self.statement(start, 0)?),
                false => (Shape::Directive, (tokens.skip(start + 1), Ending::Closed)),
            });
        }
        let first = &tokens[tokens.skip_attributes(start)];
        let is_recorded = after_reactor_head(tokens, start)
            .is_some_and(|body| body < self.end && (tokens[body].is("{") || tokens[body].is_identifier()));
        if first.is_any(STATEMENT_WORDS) || governs_statement(first) || self.is_label(start) || is_recorded {
            return Ok((Shape::Statement, self.statement(start, 0)?));
        }
        if tokens[start].kind == TokenKind::Directive {
            return Ok((Shape::Directive, (start + 1, Ending::Closed)));
        }
        if tokens[start + usize::from(first.is("inline"))].is("namespace") {
            let mut rest = tokens.outermost(start..self.end);
            return Ok(match rest.find(|&index| tokens[index].is_any(&["{", "=", ";"])) {
                Some(open) if tokens[open].is("{") => {
                    (Shape::Block(open), (tokens.skip(open), Ending::Closed))
                }
                Some(_) => (Shape::KeywordDeclaration, self.to_semicolon(start)),
                None => (Shape::KeywordDeclaration, (self.end, Ending::NoBody)),
            });
        }
        if first.is("extern") && tokens[start + 2].is("{") {
            return Ok((Shape::Block(start + 2), (tokens.skip(start + 2), Ending::Closed)));
        }
        if first.is_any(&["using", "static_assert"]) || first.is("extern") && tokens[start + 1].is("template")
        {
            return Ok((Shape::KeywordDeclaration, self.to_semicolon(start)));
        }
        let Some(declaration) = declaration::parse(tokens, start) else {
            return Ok((Shape::Expression, self.to_semicolon(start)));
        };
        if declaration.body.is_some() {
            let end = declaration.end;
            return Ok((Shape::Declaration(Box::new(declaration)), (end, Ending::Closed)));
        }
        if self.is_deduction_guide(&declaration) {
            return Ok((Shape::KeywordDeclaration, self.to_semicolon(start)));
        }
        let is_function = declaration.declarators.first().is_some_and(|first| first.parentheses.is_some());
        if is_function
            && tokens[declaration.end].is_any(&[":", "try"])
            && self.to_semicolon(start).1 != Ending::Closed
        {
            return Ok((Shape::Declaration(Box::new(declaration)), (self.end, Ending::NoBody)));
        }
        let whole = declaration.end >= self.end || tokens[declaration.end].is(";");
        let templated = !declaration.template_head.is_empty();
        let shape = if templated && tokens[declaration.specifiers.start].is_any(&["using", "concept"]) {
            Shape::KeywordDeclaration
        } else if whole || templated {
            Shape::Declaration(Box::new(declaration))
        } else {
            Shape::Expression
        };
        Ok((shape, self.to_semicolon(start)))
    }

    /// `Box(…) -> Box<…>`, which no expression ends in.
    fn is_deduction_guide(&self, declaration: &Declaration) -> bool {
        let (tokens, open) = (self.tokens, declaration.specifiers.end);
        let arrow = tokens.skip(open);
        let end = tokens.skip_with_angles(arrow + 2);
        tokens[open].is("(")
            && tokens[arrow].is("->")
            && tokens[arrow + 1].text == tokens.before(open).text
            && tokens.opens_angles(arrow + 2)
            && (end >= self.end || tokens[end].is_any(&[";", "requires"]))
    }

    fn is_label(&self, index: usize) -> bool {
        self.tokens[index].is_identifier() && self.tokens[index + 1].is(":")
    }

    fn to_semicolon(&self, start: usize) -> (usize, Ending) {
        match self.tokens.outermost(start..self.end).find(|&index| self.tokens[index].is(";")) {
            Some(semicolon) => (semicolon + 1, Ending::Closed),
            None => (self.end, Ending::NoSemicolon),
        }
    }

    fn statement(&self, mut index: usize, depth: usize) -> Result<(usize, Ending), Refusal> {
        let tokens = self.tokens;
        if depth > NESTING_LIMIT {
            return Err(Refusal::too_deep(tokens[index].at));
        }
        // Heads and `else` go round this loop, so that a long `else if` chain does not count as nesting.
        loop {
            index = tokens.skip_attributes(index);
            if index >= self.end {
                return Ok((self.end, Ending::NoBody));
            }
            let is_recorded = after_reactor_head(tokens, index).is_some();
            let keyword = is_recorded.then(|| tokens[index].text.to_lowercase());
            match keyword.as_deref().unwrap_or(&tokens[index].text) {
                "{" => return Ok((tokens.skip(index), Ending::Closed)),
                "for" | "while" | "switch" => index = tokens.skip(index + 1),
                "if" => {
                    index += 1;
                    index += usize::from(tokens[index].is_any(&["constexpr", "!"]));
                    let (end, ending) = self.statement(tokens.skip(index), depth + 1)?;
                    if matches!(ending, Ending::NoBody | Ending::NoSemicolon) {
                        return Ok((end, ending));
                    } else if !tokens[end].is_any(&["else", "Else"]) {
                        return Ok((end, Ending::MayElse));
                    }
                    index = end + 1;
                }
                "do" => {
                    let (end, _) = self.statement(index + 1, depth + 1)?;
                    if is_recorded && tokens[end].is("Until") && tokens[end + 1].is("(") {
                        return Ok((tokens.skip(end + 1), Ending::Closed));
                    }
                    return Ok(if end < self.end { self.to_semicolon(end) } else { (end, Ending::NoBody) });
                }
                "try" => return Ok(self.handlers(tokens.skip(index + 1))),
                // Its one handler is `__except (filter) {}` or `__finally {}`.
                "__try" => {
                    let handler = tokens.skip(index + 1);
                    let block =
                        if tokens[handler].is("__except") { tokens.skip(handler + 1) } else { handler + 1 };
                    let ending = if block < self.end { Ending::Closed } else { Ending::NoBody };
                    return Ok((tokens.skip(block), ending));
                }
                _ if self.is_label(index) => index += 2,
                _ if tokens[index].kind == TokenKind::Directive => index += 1,
                _ => return Ok(self.to_semicolon(index)),
            }
        }
    }

    fn handlers(&self, mut index: usize) -> (usize, Ending) {
        let mut ending = Ending::NoBody;
        while self.tokens[index].is("catch") {
            let body = self.tokens.skip(index + 1);
            ending = match () {
                () if body >= self.end => Ending::NoBody,
                () if self.tokens[index + 2].is("...") => Ending::Closed,
                () => Ending::MayCatch(index),
            };
            index = self.tokens.skip(body);
        }
        (index, ending)
    }
}

/// Where the body starts, if this could be one of the macros in `<livecpp/reactor.h>` that act as keywords.
pub fn after_reactor_head(tokens: &Tokens, index: usize) -> Option<usize> {
    if tokens[index].is("Do") {
        return (index + 1 >= tokens.len() || tokens[index + 1].is("{")).then_some(index + 1);
    }
    (tokens[index].is_any(&["If", "For", "While"]) && tokens[index + 1].is("("))
        .then(|| tokens.skip(index + 1))
}

/// The directive that a `_Pragma("…")` at `index` stands for.
pub fn pragma_operator(tokens: &Tokens, index: usize) -> Option<Token> {
    let is_operator = tokens[index].is("_Pragma") && tokens[index + 1].is("(") && tokens[index + 3].is(")");
    let literal = is_operator.then(|| tokens[index + 2].text.trim_start_matches('L'))?;
    let pieces = literal.strip_prefix('"')?.strip_suffix('"')?.split(r"\\");
    let text = Vec::from_iter(pieces.map(|piece| piece.replace("\\\"", "\""))).join("\\");
    Some(Token { at: tokens[index].at, ..Token::made(TokenKind::Directive, &format!("#pragma {text}")) })
}

/// A pragma that belongs to the loop or block after it.
fn governs_statement(token: &Token) -> bool {
    let words: Vec<_> = super::token::words(&token.text).take(3).collect();
    token.kind == TokenKind::Directive
        && match words[..] {
            ["pragma", "omp", what] => !matches!(what, "declare" | "threadprivate"),
            ["pragma", "unroll" | "nounroll", ..] | ["pragma", "GCC", "unroll" | "ivdep"] => true,
            _ => words == ["pragma", "clang", "loop"],
        }
}
