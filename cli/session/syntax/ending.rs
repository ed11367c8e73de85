//! Decides whether the lines typed so far are a whole submission.

use super::declaration::{self, Declaration, Declarator};
use super::lexer::{self, Section};
use super::split::{self, Ending, Piece, Shape};
use super::token::{Token, TokenKind};
use super::tokens::Tokens;
use super::{Refusal, Span, lambda};

/// The keywords that can end an expression or a statement.
const FINAL_WORDS: &[&str] = &["true", "false", "nullptr", "this", "throw", "break", "continue"];
const CASTS: &[&str] = &["static_cast", "const_cast", "dynamic_cast", "reinterpret_cast"];
/// The common ones of the standard library.
const CONCEPTS: &str = "same_as derived_from convertible_to integral signed_integral unsigned_integral floating_point \
                        constructible_from destructible movable copyable regular invocable predicate \
                        equality_comparable totally_ordered range";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Completeness {
    /// Nothing could be added to it. Also text that no further line can mend.
    Whole,
    /// Whole as it stands, though a next line may carry it on, as a file's would: `total` and then `  + 1;`.
    Extensible,
    /// The same, and a brace on the next line is its initialiser or its body: `std::vector<int> v`.
    Declared,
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
        Ending::NoSemicolon if breaks_off(&tokens, piece) => Completeness::Unfinished,
        Ending::NoSemicolon => match &piece.shape {
            Shape::Declaration(declaration) => of_declaration(&tokens, declaration),
            _ => Completeness::Extensible,
        },
    })
}

/// Those of a whole file: with every branch of its conditionals if their brackets pair up, and else with one of each.
pub fn tokens_of_file(text: &str) -> Option<Tokens> {
    let all = lexer::lex(text).ok()?.tokens;
    Tokens::new(all.clone()).ok().or_else(|| Tokens::new(one_branch_each(all)?).ok())
}

/// Keeps one branch of each conditional, since each may open the same bracket. None while one is open.
fn one_branch_each(mut tokens: Vec<Token>) -> Option<Vec<Token>> {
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

/// Whether the piece stops where neither an expression nor a declaration can.
fn breaks_off(tokens: &Tokens, piece: &Piece) -> bool {
    let (span, last) = (piece.span.clone(), tokens.before(piece.span.end));
    let final_group = tokens.outside_angles(span.clone()).last().unwrap_or(span.start);
    let dangles = match last.kind {
        TokenKind::Punctuation if last.is(">") => {
            !tokens.opens_angles(final_group) || tokens.before(final_group).is_any(CASTS)
        }
        TokenKind::Punctuation if last.is_any(&["++", "--"]) => !follows_operand(tokens, final_group),
        TokenKind::Punctuation => !last.is_any(&[")", "]", "}"]),
        TokenKind::Word if last.is_any(&["default", "delete"]) => {
            !(tokens.before(final_group).is("=") && is_function(piece))
        }
        TokenKind::Word => !last.is_identifier() && !last.is_any(FINAL_WORDS),
        _ => false,
    };
    let count = |text: &str| tokens.outermost(span.clone()).filter(|&index| tokens[index].is(text)).count();
    let is_bare_lambda = |index: usize| {
        lambda::at(tokens, index).is_some_and(|it| it.body.is_none()) && !follows_operand(tokens, index)
    };
    dangles && !ends_in_type_or_operator(tokens, &span)
        || count("?") > count(":")
        || split::after_reactor_head(tokens, span.start) == Some(span.end)
        || tokens.outermost(span.clone()).any(is_bare_lambda)
}

fn is_function(piece: &Piece) -> bool {
    matches!(&piece.shape, Shape::Declaration(it) if it.declarators.iter().any(|it| it.parentheses.is_some()))
}

fn follows_operand(tokens: &Tokens, index: usize) -> bool {
    let steps = (0..index).rev().take_while(|&it| tokens[it].is_any(&["++", "--"])).count();
    let (end, last) = (index - steps, tokens.before(index - steps));
    let closes_arguments =
        || (0..end).any(|it| tokens.opens_angles(it) && tokens.skip_with_angles(it) == end);
    last.is_identifier()
        || last.kind == TokenKind::Literal
        || last.is_any(&[")", "]", "}", "this", "const"])
        || last.is(">") && closes_arguments()
}

/// As do `new int*`, `&Point::operator+` and `using Ref = int&`.
fn ends_in_type_or_operator(tokens: &Tokens, span: &Span) -> bool {
    let parts = Vec::from_iter(tokens.outside_angles(span.clone()));
    let is_alias = parts.iter().any(|&index| tokens[index].is("using"));
    let leads =
        |&index: &usize| tokens[index].is_any(&["new", "operator"]) || is_alias && tokens[index].is("=");
    let Some(lead) = parts.iter().rposition(leads) else { return false };
    let (leader, mut rest) = (&tokens[parts[lead]], &parts[lead + 1..]);
    if leader.is("operator")
        && !rest.is_empty()
        && (rest.len() == 1 || rest.iter().all(|&it| tokens[it].is(">")))
    {
        return true;
    }
    // The arguments of a placement.
    if let [first, others @ ..] = rest
        && tokens[*first].is("(")
    {
        rest = others;
    }
    let is_name = |&index: &usize| tokens[index].is_type_word() || tokens[index].is_identifier();
    let is_of_type = |index: &usize| {
        is_name(index)
            || tokens.opens_angles(*index)
            || tokens[*index].is_any(&["::", "*", "const", "volatile", "typename"])
            || !leader.is("new") && tokens[*index].is_any(&["&", "&&"])
    };
    rest.iter().any(is_name) && rest.iter().all(is_of_type) && !tokens.before(span.end).is("::")
}

/// Much that is shaped like a declaration is an expression. Only what cannot be a whole one of either waits.
fn of_declaration(tokens: &Tokens, declaration: &Declaration) -> Completeness {
    use Completeness::{Declared, Extensible, Unfinished};
    let has =
        |word: &str| tokens.outside_angles(declaration.specifiers.clone()).any(|it| tokens[it].is(word));
    let only_a_name = declaration.type_name.as_ref().filter(|name| name.span == declaration.specifiers);
    let is_template = !declaration.template_head.is_empty();
    let (Some(first), Some(last)) = (declaration.declarators.first(), declaration.declarators.last()) else {
        let is_whole = match (&declaration.class, only_a_name) {
            (Some(class), _) => {
                class.body.is_some() && (class.name.is_some() || has("enum")) && !has("typedef")
            }
            // `std::vector<int>` is a return type on a line of its own; `is_same_v<A, B>` is a value.
            (_, Some(name)) => {
                let (word, is_standard) = (&tokens[name.last()], tokens[name.components[0]].is("std"));
                let is_value = word.text.ends_with("_v") || CONCEPTS.split(' ').any(|it| word.is(it));
                !is_template && (is_value || !is_standard || !name.has_template_arguments(tokens))
            }
            _ => false,
        };
        return if is_whole { Extensible } else { Unfinished };
    };
    if !last.initialiser.is_empty() {
        return Extensible;
    }
    let (start, next) = (&tokens[first.span.start], &tokens[first.span.start + 1]);
    let parameters = last.parentheses.map(|open| tokens.elements(tokens.inside(open)));
    let is_alone = declaration.declarators.len() == 1 && !has("typedef");
    if is_template || is_alone && parameters.iter().flatten().any(|it| is_parameter(tokens, it)) {
        return Unfinished;
    }
    let is_value = match () {
        // Only a constructor and its kin are declared with no type, and their names are qualified.
        () if declaration.specifiers.is_empty() => {
            !start.is_identifier() || first.name.as_ref().is_none_or(|name| name.components.len() == 1)
        }
        () if start.is_any(&["(", "["]) => !has("auto"),
        // `a * f()` is a value and `A* f()` a function's head: people space the two differently.
        () => only_a_name.is_some() && start.kind == TokenKind::Punctuation && start.spaced == next.spaced,
    };
    let is_head = |parameters: Vec<Span>| {
        let has_suffix = last.parentheses.is_some_and(|open| tokens.skip(open) < last.span.end);
        is_alone && (parameters.is_empty() || has_suffix)
    };
    let needs_initialiser = |last: &Declarator| {
        let is_reference = only_a_name.is_none() && tokens[last.span.start].is_any(&["&", "&&"]);
        let lacks_bound = |it: usize| tokens[it].is("[") && tokens[it + 1].is("]");
        !has("extern")
            && !has("typedef")
            && (has("auto")
                || has("constexpr")
                || is_reference
                || tokens.outermost(last.span.clone()).any(lacks_bound))
    };
    match () {
        () if is_value => Extensible,
        () if last.name.is_none() || parameters.map_or_else(|| needs_initialiser(last), is_head) => {
            Unfinished
        }
        () => Declared,
    }
}

/// Whether it could not be an argument. A name alone could be either.
fn is_parameter(tokens: &Tokens, element: &Span) -> bool {
    let parsed = declaration::parse(tokens, element.start).filter(|it| it.end >= element.end);
    let Some(parsed) = parsed.filter(|it| !it.specifiers.is_empty()) else {
        return tokens[element.start].is("...");
    };
    let only_a_name = parsed.type_name.is_some_and(|name| name.span == parsed.specifiers);
    let (start, next) = (&tokens[parsed.specifiers.end], &tokens[parsed.specifiers.end + 1]);
    match () {
        () if parsed.specifiers.end >= element.end => !only_a_name,
        // `int(x)` and `int(*p)` are values, and `int (*f)(int)` is none.
        () if start.is("(") => !only_a_name && tokens.skip(parsed.specifiers.end) < element.end,
        () if !only_a_name || start.kind == TokenKind::Word => true,
        () => {
            tokens.before(element.end).is_any(&["*", "&", "&&"])
                || !start.is("[") && !start.spaced && next.spaced
        }
    }
}
