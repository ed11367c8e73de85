//! What an editor's tools need of a session: unfinished text as source, and where names were declared.

use super::history::part::Kind;
use super::syntax::lexer::{self, spans};
use super::syntax::split::{Piece, Shape, split};
use super::syntax::token::Position;
use super::syntax::tokens::Tokens;
use super::{Session, is_users};
use std::sync::Arc;

const FUNCTION_HEAD: &str = "\nvoid livecpp_sketch() {\n";

/// The start of a submission as source that a parser can read up to its end, and what closes that source.
pub fn sketch(typed: &str) -> (String, String) {
    let closers = spans::closers(typed);
    let (outside, rest) = outside_functions(typed, &closers).unwrap_or((String::new(), Some(typed)));
    match rest {
        Some(rest) => (format!("{outside}{FUNCTION_HEAD}{rest}"), format!("\n{closers};}}\n")),
        None => (outside, format!("\n{closers};\n")),
    }
}

/// The declarations up to the last one that no function may hold, and the text after it if that one is whole.
fn outside_functions<'a>(typed: &'a str, closers: &str) -> Option<(String, Option<&'a str>)> {
    let tokens = Tokens::new(lexer::lex(&format!("{typed}\n{closers}")).ok()?.tokens).ok()?;
    let pieces = split(&tokens, 0..tokens.len()).ok()?;
    let lines: Vec<_> = [0].into_iter().chain(typed.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let start = |index: usize| {
        let at = pieces.get(index).and_then(|piece| tokens[piece.span.start].at);
        let offset = |at: Position| Some(lines.get(at.line as usize - 1)? + at.column as usize - 1);
        at.and_then(offset).unwrap_or(typed.len())
    };
    let last = pieces.iter().rposition(needs_namespace)?;
    let declarations =
        (0..=last).filter(|&index| !matches!(pieces[index].shape, Shape::Statement | Shape::Expression));
    let outside = declarations.map(|index| &typed[start(index)..start(index + 1)]).collect();
    Some((outside, (last + 1 < pieces.len()).then(|| &typed[start(last + 1)..])))
}

fn needs_namespace(piece: &Piece) -> bool {
    match &piece.shape {
        Shape::Directive | Shape::Block(_) => true,
        Shape::Declaration(it) => {
            let defines_class = it.class.as_ref().is_some_and(|class| class.body.is_some());
            it.body.is_some() || !it.template_head.is_empty() || defines_class
        }
        Shape::KeywordDeclaration | Shape::Statement | Shape::Expression => false,
    }
}

impl Session {
    /// The names that later input can use, each with its namespaces and classes.
    pub fn qualified_names(&self) -> Vec<String> {
        let live = self.history.live().map(|(_, declared)| declared);
        live.filter(|it| is_users(it) && it.kind != Kind::Attached).map(|it| it.qualified_name()).collect()
    }

    /// Whether it or a later submission declared something.
    pub fn has_declared_since(&self, submission: &super::Submission) -> bool {
        submission.serial < self.history.next_serial()
    }

    /// The file name and line of each overload's latest declaration.
    pub fn places_of(&self, qualified_name: &str) -> Vec<(Arc<str>, u32)> {
        let mut places: Vec<(&[Arc<str>], _)> = Vec::new();
        for (index, declared) in self.history.live().filter(|(_, it)| it.qualified_name() == qualified_name) {
            let part = &self.history.parts[index];
            let typed = || part.code.0.iter().filter(|token| token.at.is_some());
            let token = typed().find(|token| token.text == declared.name).or_else(|| typed().next());
            let line = token.and_then(|token| token.at).map_or(1, |at| at.line);
            places.retain(|(signature, _)| *signature != declared.signature);
            places.push((&declared.signature, (part.origin.clone(), line)));
        }
        places.into_iter().map(|(_, place)| place).collect()
    }
}
