//! Gives each loop that may be waiting a compiler barrier. An optimiser would read the flag in `while (!ready) ++n;`
//! just once, and never store `n`. A loop that only counts is left to run at full speed.

use super::code::Code;
use super::macros::Macros;
use super::syntax::token::{Token, TokenKind};
use super::syntax::tokens::Tokens;
use super::syntax::{Span, declaration, lexer, split};

/// Where a barrier goes: before the token at this index, and as this text.
type Barrier = (usize, &'static str);

const BEFORE_EXPRESSION: &str = "LIVECPP_ROUND";
const BEFORE_BODY: &str = "if (LIVECPP_ROUND false) {} else";
const BEFORE_JUMP: &str = "for (LIVECPP_ROUND void();;)";

pub fn with_barriers(code: Code, macros: &Macros) -> Code {
    let Some(typed) = typed_tokens(&code.0) else { return code };
    let mut barriers = find(&typed, macros).0.into_iter().peekable();
    let (mut out, mut index) = (Code::default(), 0);
    for token in code.0 {
        if token.kind != TokenKind::Scaffolding {
            while let Some((_, text)) = barriers.next_if(|(before, _)| *before == index) {
                out.push(text);
            }
            index += 1;
        }
        out.0.push(token);
    }
    out
}

/// Whether a loop needs a barrier and cannot have one: it is in a macro's definition, or in arguments that a macro
/// may turn into a string.
pub fn lacks_barrier(code: &[Token], macros: &Macros) -> bool {
    let definitions = code.iter().filter(|token| token.is_directive(&["define"]));
    let mut definitions = definitions.filter_map(|it| typed_tokens(&lexer::lex(&it.text[1..]).ok()?.tokens));
    typed_tokens(code).is_some_and(|typed| find(&typed, macros).1)
        || definitions.any(|tokens| (0..tokens.len()).any(|index| barrier_for(&tokens, index).is_some()))
}

/// None if they have no loop.
fn typed_tokens(code: &[Token]) -> Option<Tokens> {
    let typed = code.iter().filter(|token| token.kind != TokenKind::Scaffolding);
    let has_loop = typed.clone().any(|token| token.is_any(&["for", "while", "goto"]));
    has_loop.then(|| Tokens::new(typed.cloned().collect()).ok())?
}

/// The barriers in order, and whether any was left out because it lay in a macro's arguments.
fn find(tokens: &Tokens, macros: &Macros) -> (Vec<Barrier>, bool) {
    let (mut barriers, mut arguments_end, mut is_left_out) = (Vec::new(), 0, false);
    for index in 0..tokens.len() {
        if index < arguments_end {
            is_left_out |= barrier_for(tokens, index).is_some();
        } else if tokens[index + 1].is("(") && macros.may_have(&tokens[index]) {
            arguments_end = tokens.skip(index + 1);
        } else {
            barriers.extend(barrier_for(tokens, index));
        }
    }
    barriers.sort_by_key(|(before, _)| *before);
    (barriers, is_left_out)
}

/// What the statement with its keyword at `index` needs.
fn barrier_for(tokens: &Tokens, index: usize) -> Option<Barrier> {
    let (has_head, body) = (tokens[index + 1].is("("), tokens.skip(index + 1));
    let is_always =
        |open: usize, values: &[&str]| tokens[open + 1].is_any(values) && tokens[open + 2].is(")");
    match &*tokens[index].text {
        "goto" if !has_head => Some((index, BEFORE_JUMP)),
        "for" if has_head && may_wait(tokens, index) => Some((body, BEFORE_BODY)),
        "while" if !has_head || is_always(index + 1, &["0", "false"]) => None,
        "while" if !tokens[body].is(";") || declares(tokens, &tokens.inside(index + 1)) => {
            Some((body, BEFORE_BODY))
        }
        // This may end a `do`. With more in its condition, GCC would no longer see that an endless one is endless.
        "while" if !is_always(index + 1, &["1", "true"]) => Some((index + 2, BEFORE_EXPRESSION)),
        "do" if is_always(split::end_of_statement(tokens, index + 1) + 1, &["1", "true"]) => {
            Some((index + 1, BEFORE_BODY))
        }
        _ => None,
    }
}

/// For the `for` at `index`.
fn may_wait(tokens: &Tokens, index: usize) -> bool {
    let (head, body) = (tokens.inside(index + 1), tokens.skip(index + 1));
    let may_leave = || {
        let body = tokens.slice(&(body..split::end_of_statement(tokens, body).clamp(body, tokens.len())));
        body.iter().any(|token| token.is_any(&["break", "return", "goto", "throw"]))
    };
    let semicolons: Vec<_> = tokens.outermost(head.clone()).filter(|&it| tokens[it].is(";")).collect();
    match semicolons[..] {
        // OpenMP takes only loops that count, and in their plain form.
        _ if tokens.before(index).directive() == Some(("pragma", "omp")) => false,
        [first, second] if !counts(tokens, first + 1..second, second + 1..head.end) => true,
        _ => may_leave(),
    }
}

fn declares(tokens: &Tokens, condition: &Span) -> bool {
    let first = declaration::parse(tokens, condition.start).and_then(|it| it.declarators.into_iter().next());
    first.is_some_and(|it| {
        tokens[it.initialiser.start].is_any(&["=", "{"]) && it.initialiser.start < condition.end
    })
}

/// Whether the condition is one comparison, of a variable that the step moves.
fn counts(tokens: &Tokens, condition: Span, step: Span) -> bool {
    let is_stepped = |name: &Token| {
        let steps = |index: usize| {
            tokens[index + 1].is_any(&["++", "--", "+=", "-="]) || tokens.before(index).is_any(&["++", "--"])
        };
        name.is_identifier() && step.clone().any(|index| tokens[index].text == name.text && steps(index))
    };
    let outermost = || tokens.outermost(condition.clone()).map(|index| &tokens[index]);
    outermost().any(is_stepped)
        && !outermost().any(|it| it.is_any(&["&&", "||", "and", "or", "&", "|", ",", "?"]))
}
