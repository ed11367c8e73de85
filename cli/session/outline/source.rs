//! A source file keeps its types, templates and constants. Its variables and functions are only declared.

use super::{FILE_NAMESPACE, Outline};
use crate::binary::OF_THE_HOST;
use crate::session::code::{Code, code};
use crate::session::syntax::declaration::{Declaration, Declarator};
use crate::session::syntax::split::{self, Piece, Shape};
use crate::session::syntax::token::{Token, TokenKind};
use crate::session::syntax::tokens::Tokens;
use crate::session::syntax::{Refusal, Span};
use crate::session::{Borrowed, Session};
use std::collections::HashMap;

/// A source file with no conditionals left. A declaration that holds one of the `rejected` lines is read
/// the other way, and one that holds two is left out. `sizes` has the bytes of the host's variables.
pub fn of_source(
    session: &Session,
    tokens: Vec<Token>,
    origin: &str,
    tag: &str,
    rejected: &[u32],
    sizes: &HashMap<String, u64>,
) -> Result<Borrowed, Refusal> {
    let tokens = Tokens::new(tokens)?;
    let mut outline = Outline {
        tokens: &tokens,
        namespace: format!("{FILE_NAMESPACE}{tag}"),
        mark: format!("{tag}_{}", session.history.next_serial()),
        path: Vec::new(),
        variables: Default::default(),
        static_functions: Default::default(),
        out: Borrowed::new(origin, Vec::new()),
    };
    let code = outline.source(0..tokens.len(), false, rejected, sizes)?;
    Ok(Borrowed { tokens: code.0, ..outline.out })
}

impl Outline<'_> {
    fn source(
        &mut self,
        span: Span,
        is_unnamed: bool,
        rejected: &[u32],
        sizes: &HashMap<String, u64>,
    ) -> Result<Code, Refusal> {
        let (tokens, mut out) = (self.tokens, Code::default());
        for piece in split::split(tokens, span)? {
            let text = tokens.slice(&piece.span);
            let lines = || text.iter().filter_map(|token| Some(token.at?.line));
            let extent = lines().next().unwrap_or(0)..=lines().next_back().unwrap_or(0);
            let strikes = rejected.iter().filter(|line| extent.contains(line)).count();
            match &piece.shape {
                Shape::Block(open) => {
                    let (head, depth) = (tokens.slice(&(piece.span.start..*open)), self.path.len());
                    let names = tokens.outermost(piece.span.start..*open).map(|index| &tokens[index]);
                    self.path.extend(names.filter(|it| it.is_identifier()).map(|it| it.text.clone()));
                    let opens_unnamed = tokens.before(*open).is("namespace");
                    let inside =
                        self.source(tokens.inside(*open), is_unnamed || opens_unnamed, rejected, sizes)?;
                    self.path.truncate(depth);
                    out.push(&match opens_unnamed {
                        true => self.tagged(inside, is_unnamed),
                        false => code![head, "{", inside, "}"],
                    });
                    continue;
                }
                Shape::Declaration(declaration) if strikes < 2 => {
                    out.push(&self.declaration(&piece, declaration, is_unnamed, strikes == 1, sizes));
                }
                Shape::KeywordDeclaration if strikes == 0 => {
                    if text[0].is("using") && tokens[piece.span.start + 2].is("=") {
                        self.out.declare(&self.path, &text[1].text, true);
                    }
                    out.push(text);
                }
                Shape::Directive if strikes == 0 && text[0].is_directive(&["include"]) => {
                    let name = format!("{OF_THE_HOST}_{}_{}", self.mark, piece.span.start);
                    let [begin, end] =
                        [format!("LIVECPP_MARK(begin_{name})"), format!("LIVECPP_END_OF_HEADERS({name})")];
                    out.push(&code![begin, "LIVECPP_HEADERS", text, end]);
                }
                Shape::Directive if strikes == 0 => out.push(text),
                _ => {}
            }
            // A macro outlives the body that it was defined in.
            text.iter()
                .skip(1)
                .filter(|it| it.is_directive(&["define", "undef"]))
                .for_each(|it| out.push(it));
        }
        Ok(out)
    }

    fn declaration(
        &mut self,
        piece: &Piece,
        declaration: &Declaration,
        is_unnamed: bool,
        other_way: bool,
        sizes: &HashMap<String, u64>,
    ) -> Code {
        let tokens = self.tokens;
        let has = |word: &str| self.specifier(declaration, word).is_some();
        let (is_static, is_typedef, is_inline) = (has("static"), has("typedef"), has("inline"));
        let is_whole =
            is_typedef || has("constexpr") || has("consteval") || !declaration.template_head.is_empty();
        let (is_deduced, is_const, is_extern) = (has("auto"), has("const"), has("extern"));
        let class = declaration.class.as_ref().filter(|class| class.body.is_some());
        if let Some(name) = class.and_then(|it| it.name.as_ref()).filter(|it| !it.is_qualified(tokens))
            && !name.has_template_arguments(tokens)
        {
            self.out.declare(&self.path, &tokens[name.last()].text, true);
        }
        let as_written = code![tokens.slice(&piece.span)];
        let Some((first, name)) =
            declaration.declarators.first().and_then(|it| Some((it, it.name.as_ref()?)))
        else {
            return if declaration.class.is_some() || is_whole { as_written } else { Code::default() };
        };
        if name.is_qualified(tokens) {
            return if is_whole || is_inline { as_written } else { Code::default() };
        }
        let own_name = tokens[name.last()].text.clone();
        let is_function = declaration.body.is_some()
            || self.is_function(first) != (other_way && first.parentheses.is_some());
        // With no type before it, this is a macro's work.
        if declaration.specifiers.is_empty() || &*own_name == "main" {
            return Code::default();
        }
        if is_function && is_static {
            self.static_functions.insert(own_name.clone());
        }
        let is_private = is_static
            || is_unnamed
            || if is_function {
                self.static_functions.contains(&own_name)
            } else {
                is_const && !is_extern && self.is_constant(declaration)
            };
        for name in declaration.declarators.iter().filter_map(|it| it.name.as_ref()) {
            if (is_private || is_typedef) && tokens[name.last()].is_identifier() {
                self.out.declare(&self.path, &tokens[name.last()].text, is_typedef);
            }
        }
        let code = if is_whole && !is_function {
            as_written
        } else if is_whole || declaration.body.is_some() && (is_inline || is_deduced) {
            self.inlined(piece, declaration)
        } else if is_function {
            let end = declaration.body.as_ref().map_or(declaration.end, |body| body.start);
            code![self.without(piece.span.start..end, declaration, &["static"]), ";"]
        } else if is_private
            && !other_way
            && self.is_constant(declaration)
            && self.has_plain_value(declaration)
        {
            code!["constexpr", as_written]
        } else {
            let mut code = self.variables(declaration);
            // An optimiser may keep an `int` that is only ever 0 or 1 in a byte.
            if let Some(size) = sizes.get(&*own_name).filter(|_| is_private) {
                let name = &tokens[name.last()];
                let size = format!(")>) == {size}, \"the host keeps it in another size\");");
                code.push(&code!["static_assert(sizeof(::livecpp::detail::Holder<decltype(", name, size]);
            }
            code
        };
        if is_private { self.tagged(code, is_unnamed) } else { code }
    }

    fn is_function(&self, declarator: &Declarator) -> bool {
        declarator.parentheses.is_some_and(|open| {
            let first = &self.tokens[open + 1];
            let is_value =
                first.is_any(&["&", "*", "-", "{", "(", "new", "true", "false", "nullptr", "NULL"]);
            !(is_value || first.kind == TokenKind::Literal || self.variables.contains(&first.text))
        })
    }

    /// Whether each variable is itself `const`, and so private with no `static`.
    fn is_constant(&self, declaration: &Declaration) -> bool {
        declaration.declarators.iter().all(|declarator| {
            let start = declarator.name.as_ref().map_or(0, |name| name.span.start);
            self.tokens.before(start).is("const")
                || start == declarator.span.start && self.specifier(declaration, "const").is_some()
        })
    }

    /// Likely to be a constant expression, which array bounds and templates may need.
    fn has_plain_value(&self, declaration: &Declaration) -> bool {
        let is_library_class =
            self.tokens.slice(&declaration.specifiers).iter().any(|it| it.is_any(&["string", "<"]));
        !is_library_class && declaration.declarators.iter().all(|it| !it.initialiser.is_empty())
    }
}
