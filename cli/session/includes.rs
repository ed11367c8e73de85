//! Puts the text of an included file in the submission when the file defines variables.
//!
//! Every later plugin repeats an `#include`, which would initialise such a file's variables again, or give
//! each line its own. Read as part of the submission, they are defined once.

use super::syntax::declaration::Declaration;
use super::syntax::split::{self, Shape};
use super::syntax::token::{Token, TokenKind};
use super::syntax::tokens::Tokens;
use super::syntax::{Span, ending, lexer, normalise};
use super::translate::defines_state;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// These stand around a file's text. The first is followed by its name.
pub const ENTER: &str = "#pragma livecpp enter";
pub const LEAVE: &str = "#pragma livecpp leave";

/// The user's own headers: neither the system's nor precompiled.
pub trait Headers {
    /// The file that `#include` means. `quoted_in` is the folder of the file that has the name in quotes.
    fn find(&self, name: &str, quoted_in: Option<&Path>) -> Option<PathBuf>;

    fn read(&self, path: &Path) -> Option<String>;
}

/// None when no included file defines a variable.
pub fn splice(tokens: &[Token], headers: &dyn Headers) -> Option<Vec<Token>> {
    let mut splicer = Splicer { headers, spliced: HashMap::new() };
    let (tokens, changed) = splicer.splice(tokens, Path::new(""));
    changed.then_some(tokens)
}

/// Whether the token includes a header that is not one of the user's own.
pub fn is_of_system(token: &Token, headers: &dyn Headers) -> bool {
    let splicer = Splicer { headers, spliced: HashMap::new() };
    token.is_directive(&["include"]) && splicer.included_by(token, Path::new("")).is_none()
}

struct Splicer<'a> {
    headers: &'a dyn Headers,
    /// Each file seen, with its tokens if they must be spliced.
    spliced: HashMap<PathBuf, Option<Vec<Token>>>,
}

impl Splicer<'_> {
    /// The tokens as they would stand outside `folder`, and whether any file was put in.
    fn splice(&mut self, tokens: &[Token], folder: &Path) -> (Vec<Token>, bool) {
        let (mut out, mut changed, mut depth) = (Vec::new(), false, 0);
        for token in tokens {
            depth += i32::from(token.is("{")) - i32::from(token.is("}"));
            let Some(path) = self.included_by(token, folder) else {
                out.push(token.clone());
                continue;
            };
            match self.file(&path).filter(|_| depth == 0) {
                Some(text) => {
                    out.push(Token {
                        text: format!("{ENTER} \"{}\"", path.display()).into(),
                        ..token.clone()
                    });
                    out.extend(text.iter().cloned());
                    out.push(directive(LEAVE));
                    changed = true;
                }
                None => out
                    .push(Token { text: format!("#include \"{}\"", path.display()).into(), ..token.clone() }),
            }
        }
        (out, changed)
    }

    fn included_by(&self, token: &Token, folder: &Path) -> Option<PathBuf> {
        let start = token.text.find(['"', '<']).filter(|_| token.is_directive(&["include"]))?;
        let (name, _) = token.text[start + 1..].split_once(['"', '>'])?;
        self.headers.find(name, token.text[start..].starts_with('"').then_some(folder))
    }

    fn file(&mut self, path: &Path) -> Option<&Vec<Token>> {
        if !self.spliced.contains_key(path) {
            // A file that includes itself does so in the ordinary way.
            self.spliced.insert(path.to_owned(), None);
            let tokens = self.read(path);
            self.spliced.insert(path.to_owned(), tokens);
        }
        self.spliced[path].as_ref()
    }

    fn read(&mut self, path: &Path) -> Option<Vec<Token>> {
        let mut own = lexer::lex(&normalise(&self.headers.read(path)?)).ok()?.tokens;
        // Errors and backtraces point at the `#include`.
        own.iter_mut().for_each(|token| token.at = None);
        let is_once = own.extract_if(.., |token| token.directive() == Some(("pragma", "once"))).count() > 0;
        let (tokens, changed) = self.splice(&own, path.parent()?);
        let has_state = |tokens: Tokens| any_declaration(&tokens, 0..tokens.len(), defines_state);
        if !changed
            && !ending::one_branch_each(own).and_then(|own| Tokens::new(own).ok()).is_some_and(has_state)
        {
            return None;
        }
        let guard = format!("livecpp_once_{}", blake3::hash(path.as_os_str().as_encoded_bytes()));
        let guarded = |tokens: &[Token]| {
            let head = [directive(&format!("#ifndef {guard}")), directive(&format!("#define {guard}"))];
            [&head, tokens, &[directive("#endif")]].concat()
        };
        Some(if is_once { guarded(&tokens) } else { tokens })
    }
}

fn any_declaration(tokens: &Tokens, span: Span, holds: fn(&Tokens, &Declaration) -> bool) -> bool {
    split::split(tokens, span).unwrap_or_default().iter().any(|piece| match &piece.shape {
        Shape::Block(open) => any_declaration(tokens, tokens.inside(*open), holds),
        Shape::Declaration(declaration) => holds(tokens, declaration),
        _ => false,
    })
}

fn directive(text: &str) -> Token {
    Token::made(TokenKind::Directive, text)
}
