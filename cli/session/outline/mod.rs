//! Rewrites the host's own text so that it declares what the host has, and defines and runs nothing.
//!
//! What is private to a file moves into an inline namespace with a tag in its name. That gives it a symbol,
//! which `reach` binds to the file's own.

mod source;

pub use source::of_source;

use super::Borrowed;
use super::code::{Code, code};
use super::syntax::Span;
use super::syntax::declaration::Declaration;
use super::syntax::split::Piece;
use super::syntax::tokens::Tokens;
use std::collections::HashSet;
use std::sync::Arc;

pub const FILE_NAMESPACE: &str = "livecpp_file_";

struct Outline<'a> {
    tokens: &'a Tokens,
    namespace: String,
    /// Tells the marks around its includes from all others in the session.
    mark: String,
    path: Vec<Arc<str>>,
    variables: HashSet<Arc<str>>,
    /// A later declaration of one of these need not say `static` again.
    static_functions: HashSet<Arc<str>>,
    out: Borrowed,
}

impl Outline<'_> {
    fn tagged(&self, code: Code, is_tagged_already: bool) -> Code {
        match is_tagged_already {
            true => code,
            false => code![format!("extern \"C++\" {{ inline namespace {} {{", self.namespace), code, "} }"],
        }
    }

    /// The function with its body, and with statics that have symbols.
    fn inlined(&self, piece: &Piece, declaration: &Declaration) -> Code {
        let start = self.tokens.skip_attributes(declaration.specifiers.start);
        let rest =
            self.without(start..piece.span.end, declaration, &["static", "inline", "__inline", "__inline__"]);
        code![self.tokens.slice(&(piece.span.start..start)), "inline", rest]
    }

    fn variables(&mut self, declaration: &Declaration) -> Code {
        let tokens = self.tokens;
        let specifiers = |span| self.without(span, declaration, &["static", "extern", "inline", "constinit"]);
        let (mut out, mut type_) = (
            Code::default(),
            specifiers(tokens.skip_attributes(declaration.specifiers.start)..declaration.specifiers.end),
        );
        if let Some(class) = declaration.class.as_ref().filter(|class| class.body.is_some()) {
            let made = code![format!("livecpp_class_0_{}", class.name_index)];
            let name = class.name.as_ref().map_or(made.clone(), |name| code![tokens.slice(&name.span)]);
            let (head, body) = (class.span.start..class.name_index, class.name_index..class.span.end);
            out = code![
                tokens.slice(&head),
                if class.name.is_some() { Code::default() } else { made },
                tokens.slice(&body),
                ";"
            ];
            let (before, after) =
                (declaration.specifiers.start..class.span.start, class.span.end..declaration.specifiers.end);
            type_ = code![specifiers(before), name, specifiers(after)];
        }
        for declarator in &declaration.declarators {
            let Some(name) = declarator.name.as_ref().map(|name| &tokens[name.last()]) else { continue };
            let shape =
                tokens.slice(&(declarator.span.start..declarator.parentheses.unwrap_or(declarator.span.end)));
            let has_no_bound = shape.windows(2).any(|pair| pair[0].is("[") && pair[1].is("]"));
            let whole = tokens.slice(&(declarator.span.start..declarator.initialiser.end));
            out.push(&match self.specifier(declaration, "auto").is_some()
                || has_no_bound && !declarator.initialiser.is_empty()
            {
                // Only its initialiser tells its type, so that stands in a function which nothing calls.
                true => {
                    let like = format!("livecpp_like_{}_{}", self.namespace, declarator.span.start);
                    let result =
                        code!["struct Like { typedef decltype(", name, ") type; }; return Like(); };"];
                    let function =
                        code![format!("static const auto {like} = [] {{ static"), type_, whole, ";", result];
                    code![function, format!("extern decltype({like}())::type"), name, ";"]
                }
                false => code!["extern", type_, shape, ";"],
            });
        }
        let names = declaration.declarators.iter().filter_map(|it| it.name.as_ref());
        self.variables.extend(names.map(|name| tokens[name.last()].text.clone()));
        out
    }

    fn specifier(&self, declaration: &Declaration, word: &str) -> Option<usize> {
        self.tokens.outside_angles(declaration.specifiers.clone()).find(|&index| self.tokens[index].is(word))
    }

    fn without(&self, span: Span, declaration: &Declaration, words: &[&str]) -> Code {
        let dropped: Vec<_> = words.iter().filter_map(|word| self.specifier(declaration, word)).collect();
        Code(span.filter(|index| !dropped.contains(index)).map(|index| self.tokens[index].clone()).collect())
    }
}
