//! Decides whether the lines typed so far are a whole submission.

use super::lexer::{self, Section};
use super::split::{self, Ending, Piece, Shape};
use super::token::{Token, TokenKind};
use super::tokens::Tokens;
use super::{Refusal, lambda};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Completeness {
    /// Nothing could be added to it. Also text that no further line can mend.
    Whole,
    /// Whole as it stands, though a next line may carry it on, as a file's would: `total` and then `  + 1;`.
    Extensible,
    /// Whole, but it waits for `else`, `catch` or a blank line.
    AwaitsClause,
    /// It waits for more, or for a blank line.
    Unfinished,
    /// A bracket, comment, raw string or `#if` is open: not even a blank line ends it.
    Open,
}

/// Expects normalised text.
pub fn completeness(text: &str) -> Completeness {
    match read(text) {
        Ok(completeness) => completeness,
        Err(refusal) if refusal.unfinished => Completeness::Open,
        Err(_) => Completeness::Whole,
    }
}

fn read(text: &str) -> Result<Completeness, Refusal> {
    let lexed = lexer::lex(text)?;
    let Some(tokens) = one_branch_each(lexed.tokens) else { return Ok(Completeness::Open) };
    let tokens = Tokens::new(tokens)?;
    let pieces = split::split(&tokens, 0..tokens.len())?;
    let last_line = tokens.before(tokens.len()).at.map_or(0, |at| at.line);
    if lexed.sections.last().is_some_and(|&(line, section)| line > last_line || section == Section::Once) {
        return Ok(Completeness::Unfinished);
    }
    let Some(piece) = pieces.last() else { return Ok(Completeness::Whole) };
    Ok(match piece.ending {
        Ending::Closed => Completeness::Whole,
        Ending::MayElse => Completeness::AwaitsClause,
        // One who gives `catch` lines of its own would start the next handler on a new line too.
        Ending::MayCatch(catch) => {
            let line = |index: usize| tokens[index].at.map_or(0, |at| at.line);
            let stands_apart = line(catch - 1) < line(catch) && line(catch) < last_line;
            if stands_apart { Completeness::AwaitsClause } else { Completeness::Extensible }
        }
        Ending::NoBody => Completeness::Unfinished,
        Ending::NoSemicolon if needs_more(&tokens, piece) => Completeness::Unfinished,
        Ending::NoSemicolon => Completeness::Extensible,
    })
}

/// Keeps one branch of each conditional, since each may open the same bracket. None while one is open.
pub fn one_branch_each(mut tokens: Vec<Token>) -> Option<Vec<Token>> {
    let (mut depth, mut skipping_from) = (0_usize, None);
    tokens.retain(|token| {
        match token.directive() {
            Some((name @ ("if" | "ifdef" | "ifndef"), condition)) => {
                depth += 1;
                if (name, condition) == ("if", "0") {
                    skipping_from.get_or_insert(depth);
                }
            }
            Some(("else" | "elif" | "elifdef" | "elifndef", _)) => drop(skipping_from.get_or_insert(depth)),
            Some(("endif", _)) => {
                skipping_from.take_if(|from| *from == depth);
                depth = depth.saturating_sub(1);
            }
            _ => return skipping_from.is_none(),
        }
        false
    });
    (depth == 0).then_some(tokens)
}

fn needs_more(tokens: &Tokens, piece: &Piece) -> bool {
    let last = tokens.before(piece.span.end);
    let dangles = match last.kind {
        TokenKind::Punctuation => !last.is_any(&[")", "]", "}", "++", "--", ">"]),
        TokenKind::Word => !last.is_identifier() && !last.is_any(&["true", "false", "nullptr", "this"]),
        _ => false,
    };
    let mut lambdas = tokens.outermost(piece.span.clone()).filter_map(|index| lambda::at(tokens, index));
    let is_head = split::after_reactor_head(tokens, piece.span.start) == Some(piece.span.end);
    if dangles || is_head || lambdas.any(|lambda| lambda.body.is_none()) {
        return true;
    }
    let Shape::Declaration(declaration) = &piece.shape else {
        let closes_arguments = tokens.outside_angles(piece.span.clone()).last() != Some(piece.span.end - 1);
        return matches!(piece.shape, Shape::Expression) && last.is(">") && !closes_arguments;
    };
    if !declaration.template_head.is_empty() {
        return true;
    }
    let only_a_name = declaration.type_name.as_ref().filter(|name| name.span == declaration.specifiers);
    let Some(declarator) = declaration.declarators.last() else {
        // `std::vector<int>` is a return type on a line of its own; `is_same_v<A, B>` is a value.
        return only_a_name.is_none_or(|name| {
            last.is(">") && tokens[name.components[0]].is("std") && !is_trait(&tokens[name.last()])
        });
    };
    let start = &tokens[declarator.span.start];
    if !declarator.initialiser.is_empty() || start.is_any(&["(", "["]) && only_a_name.is_some() {
        return false;
    }
    match declarator.parentheses {
        // `a * f(x)` is a value and `A* f(X x)` a function's head: people space the two differently.
        _ if only_a_name.is_some() && start.kind == TokenKind::Punctuation => {
            let next = &tokens[declarator.span.start + 1];
            declarator.parentheses.is_some() && start.spaced != next.spaced
        }
        Some(open) => tokens[open + 1].kind != TokenKind::Literal,
        None => true,
    }
}

fn is_trait(name: &Token) -> bool {
    name.text.ends_with("_v")
}
