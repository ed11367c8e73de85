//! The friend functions that the session's classes declare.

use super::history::part::{Kind, Part};
use super::syntax::declaration;
use super::syntax::tokens::Tokens;
use std::collections::HashSet;
use std::sync::Arc;

pub struct Friend {
    /// `operator` for any operator.
    pub name: Arc<str>,
    has_body: bool,
    /// A call has then instantiated the class anyway.
    takes_own_class: bool,
}

pub fn of(part: &Part) -> Vec<Friend> {
    let has_friend = part.code.0.iter().any(|token| token.is("friend"));
    let Some(Ok(tokens)) = has_friend.then(|| Tokens::new(part.code.0.clone())) else { return Vec::new() };
    let friend = |index: usize| {
        let declaration = declaration::parse(&tokens, index)?;
        let declarator = declaration.declarators.first()?;
        let parameters = tokens.slice(&tokens.inside(declarator.parentheses?));
        Some(Friend {
            name: tokens[declarator.name.as_ref()?.last()].text.clone(),
            has_body: declaration.body.is_some() || !declarator.initialiser.is_empty(),
            takes_own_class: parameters.iter().any(|it| part.declares.iter().any(|own| own.name == it.text)),
        })
    };
    (0..tokens.len()).filter(|&index| tokens[index].is("friend")).filter_map(friend).collect()
}

/// Whether a function may get its body from the instantiation of a class, which any part could cause without naming
/// the function. The template is the session's, or a header's if the session only declares the friend.
pub fn injects_friends(parts: &[Arc<Part>]) -> bool {
    let declared = parts.iter().flat_map(|part| &part.declares);
    let functions = declared.filter(|it| it.kind == Kind::Attached || it.kind.function().is_some());
    let functions: HashSet<_> =
        functions.map(|it| if it.name.starts_with("operator") { "operator" } else { &it.name }).collect();
    parts.iter().any(|part| {
        let is_template = part.code.0.iter().any(|token| token.is("template"));
        of(part).iter().any(|friend| match friend.has_body {
            true => is_template && !friend.takes_own_class,
            false => !functions.contains(&*friend.name),
        })
    })
}
