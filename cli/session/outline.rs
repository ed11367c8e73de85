//! Rewrites the host's own text so that it declares what the host has, and defines and runs nothing.
//!
//! What is private to a file moves into an inline namespace with a tag in its name. That gives it a symbol,
//! which `reach` binds to the file's own.

use super::Borrowed;
use super::code::{Code, code};
use super::syntax::declaration::{Declaration, Declarator};
use super::syntax::split::{self, Piece, Shape};
use super::syntax::token::{Token, TokenKind};
use super::syntax::tokens::Tokens;
use super::syntax::{Refusal, Span, lexer, normalise};
use super::translate::defines_state;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub const FILE_NAMESPACE: &str = "livecpp_file_";
pub const HEADER_NAMESPACE: &str = "livecpp_header_";

/// A source file with no conditionals left. A declaration that holds one of the `rejected` lines is read
/// the other way, and one that holds two is left out. `sizes` has the bytes of the host's variables.
pub fn of_source(
    tokens: Vec<Token>,
    origin: &str,
    tag: &str,
    rejected: &[u32],
    sizes: &HashMap<String, u64>,
) -> Result<Borrowed, Refusal> {
    let tokens = Tokens::new(tokens)?;
    let mut outline =
        Outline::new(&tokens, format!("{FILE_NAMESPACE}{tag}"), Borrowed::new(origin, Vec::new()));
    let code = outline.source(0..tokens.len(), false, rejected, sizes)?;
    Ok(Borrowed { tokens: code.0, ..outline.out })
}

/// None for a header with no variable that each file has its own copy of.
pub fn of_header(text: &str, path: &str, tag: &str) -> Option<String> {
    let tokens = Tokens::new(lexer::lex(&normalise(text)).ok()?.tokens).ok()?;
    let mut outline = Outline::new(&tokens, format!("{HEADER_NAMESPACE}{tag}"), Borrowed::default());
    let mut edits = Vec::new();
    outline.header(0..tokens.len(), false, &mut edits);
    edits.first()?;
    let (mut code, mut done, mut text) = (Code::default(), 0, String::new());
    for (span, replacement) in edits {
        code.push(&code![tokens.slice(&(done..span.start)), replacement]);
        done = span.end;
    }
    code![code, tokens.slice(&(done..tokens.len()))].write(path, &mut text);
    Some(text)
}

struct Outline<'a> {
    tokens: &'a Tokens,
    namespace: String,
    path: Vec<Arc<str>>,
    variables: HashSet<Arc<str>>,
    /// A later declaration of one of these need not say `static` again.
    static_functions: HashSet<Arc<str>>,
    out: Borrowed,
}

impl<'a> Outline<'a> {
    fn new(tokens: &'a Tokens, namespace: String, out: Borrowed) -> Self {
        let (variables, static_functions) = Default::default();
        Self { tokens, namespace, path: Vec::new(), variables, static_functions, out }
    }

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

    fn header(&mut self, span: Span, is_unnamed: bool, edits: &mut Vec<(Span, Code)>) {
        let tokens = self.tokens;
        let pieces = split::split(tokens, span).unwrap_or_default();
        let name_of = |it: &Declaration| Some(&tokens[it.declarators.first()?.name.as_ref()?.last()].text);
        // A function's prototypes must move with it.
        let moved: Vec<_> = (pieces.iter())
            .filter_map(|piece| match &piece.shape {
                Shape::Declaration(it) if it.body.is_some() && defines_state(tokens, it) => name_of(it),
                _ => None,
            })
            .collect();
        let is_moved = |it: &Declaration| name_of(it).is_some_and(|name| moved.contains(&name));
        for piece in &pieces {
            match &piece.shape {
                Shape::Block(open) if !is_unnamed => {
                    self.header(tokens.inside(*open), tokens.before(*open).is("namespace"), edits);
                }
                Shape::Declaration(declaration)
                    if defines_state(tokens, declaration) || is_moved(declaration) =>
                {
                    let mut names = declaration.declarators.iter().filter_map(|it| it.name.as_ref());
                    let has_directive = tokens
                        .outermost(piece.span.clone())
                        .any(|it| tokens[it].kind == TokenKind::Directive);
                    if has_directive
                        || names.any(|name| name.is_qualified(tokens))
                        || !is_unnamed && self.specifier(declaration, "static").is_none()
                    {
                        continue;
                    }
                    let code = match is_moved(declaration) {
                        true => self.inlined(piece, declaration),
                        false => self.variables(declaration),
                    };
                    let code = self.tagged(code, false);
                    edits.push((
                        piece.span.clone(),
                        if is_unnamed { code!["}", code, "namespace {"] } else { code },
                    ));
                }
                _ => {}
            }
        }
    }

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

    fn specifier(&self, declaration: &Declaration, word: &str) -> Option<usize> {
        self.tokens.outside_angles(declaration.specifiers.clone()).find(|&index| self.tokens[index].is(word))
    }

    fn without(&self, span: Span, declaration: &Declaration, words: &[&str]) -> Code {
        let dropped: Vec<_> = words.iter().filter_map(|word| self.specifier(declaration, word)).collect();
        Code(span.filter(|index| !dropped.contains(index)).map(|index| self.tokens[index].clone()).collect())
    }
}
