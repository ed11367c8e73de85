//! Turns a submission's pieces into parts: for each, what this plugin defines and what later ones see.

mod captures;
mod classify;
mod function;
mod members;
mod names;
mod record;
mod specifiers;
mod statements;
mod types;
pub mod variable;

use super::borrowed::{BORROW, Borrowed};
use super::code::{Code, code};
use super::history::History;
use super::history::part::{Declared, Kind, Part, Scope};
use super::syntax::declaration::{self, Declaration};
use super::syntax::lexer::Section;
use super::syntax::split::{self, Ending, Piece, Shape};
use super::syntax::token::{Position, Token, TokenKind};
use super::syntax::tokens::Tokens;
use super::syntax::{Refusal, Span};
use names::Names;
use std::ops::RangeInclusive;
use std::sync::Arc;

pub use classify::are_statements;
pub use members::MemberQuestion;
pub use statements::LAST_STATEMENTS;

/// The name that an unnamed namespace gets, so that all plugins share what it holds.
pub const UNNAMED_NAMESPACE: &str = "livecpp_unnamed";

pub struct Input<'a> {
    pub tokens: &'a Tokens,
    pub sections: &'a [(u32, Section)],
    pub origin: &'a Arc<str>,
    /// The ambiguous pieces, by first token, that are to be read the less likely way.
    pub flipped: &'a [usize],
    /// The questions that the compiler has answered with yes.
    pub inherited: &'a [MemberQuestion],
    pub borrowed: &'a [Borrowed],
}

#[derive(Default)]
pub struct Translation {
    pub parts: Vec<Part>,
    /// For each part, the code that this plugin compiles.
    pub definitions: Vec<Code>,
    pub variables: Vec<variable::Unsettled>,
    /// Each run of statements, with the index of its part.
    pub statements: Vec<(usize, Code)>,
    pub ambiguities: Vec<Ambiguity>,
    pub member_questions: Vec<MemberQuestion>,
    /// Each function and each variable that the submission defines: its last two names at most.
    pub function_names: Vec<Vec<Arc<str>>>,
    pub variable_names: Vec<Vec<Arc<str>>>,
    /// The parts that define an ordinary function.
    pub function_parts: Vec<usize>,
    /// It has an inline static member. clang initialises those first, so all its variables must be inline.
    pub has_inline_variables: bool,
    /// The submission as it would stand in an ordinary program.
    pub program: Vec<super::save::Passage>,
}

/// A piece that has a second reading.
pub struct Ambiguity {
    pub first_token: usize,
    pub extent: RangeInclusive<Position>,
}

pub fn translate(history: &History, input: &Input) -> Result<Translation, Refusal> {
    let mut translator = Translator {
        input,
        tokens: input.tokens,
        serial: history.next_serial(),
        names: Names::of(history),
        scope: Arc::default(),
        statements: Code::default(),
        ends_in_statements: false,
        out: Translation { has_inline_variables: has_inline_member(input.tokens), ..Translation::default() },
    };
    let mut section = None;
    let mut markers = input.sections.iter().peekable();
    for piece in split::split(input.tokens, 0..input.tokens.len())? {
        let line = input.tokens[piece.span.start].at.map_or(0, |at| at.line);
        while let Some(&(_, next)) = markers.next_if(|(marker, _)| *marker < line) {
            translator.end_statements();
            section = Some(next);
        }
        translator.piece(&piece, section)?;
    }
    translator.finish_statements();
    Ok(translator.out)
}

struct Translator<'a> {
    input: &'a Input<'a>,
    tokens: &'a Tokens,
    serial: u32,
    names: Names,
    scope: Arc<Scope>,
    /// Statements in a row, which share one function.
    statements: Code,
    /// No initialiser has followed the latest such function.
    ends_in_statements: bool,
    out: Translation,
}

fn has_inline_member(tokens: &Tokens) -> bool {
    let has = |tokens: &[Token], word: &str| tokens.iter().any(|token| token.is(word));
    let bodies = tokens.outermost(0..tokens.len()).filter(|&index| tokens[index].is("{"));
    let mut neighbours = bodies.flat_map(|open| tokens.slice(&tokens.inside(open)).windows(3));
    neighbours.any(|words| has(words, "static") && has(words, "inline"))
}

impl Translator<'_> {
    fn piece(&mut self, piece: &Piece, section: Option<Section>) -> Result<(), Refusal> {
        let first = &self.tokens[piece.span.start];
        if piece.ending == Ending::NoBody {
            return Err(Refusal::new("this needs a body", first.at));
        }
        let outside = section != Some(Section::Declarations);
        match &piece.shape {
            Shape::Directive => self.directive(piece.span.start, section == Some(Section::Once)),
            _ if section == Some(Section::Once) => self.statement(piece),
            Shape::Statement | Shape::Expression if outside => self.statement(piece),
            Shape::Declaration(declaration) if outside && !self.declares(piece, declaration) => {
                self.statement(piece)
            }
            shape => {
                self.end_statements();
                if self.is_outermost() {
                    self.record(piece);
                }
                let first_part = self.out.parts.len();
                match shape {
                    Shape::Block(open) => return self.block(piece.span.start..*open),
                    Shape::Declaration(declaration) => self.declaration(piece, declaration),
                    _ => self.keyword_declaration(piece),
                }
                self.find_members(piece, first_part);
            }
        }
        self.keep_macros_inside(piece);
        Ok(())
    }

    fn declaration(&mut self, piece: &Piece, declaration: &Declaration) {
        let specifiers = self.specifiers(declaration);
        if specifiers.has("typedef") {
            return self.typedef(piece, declaration);
        }
        let understood = declaration.body.is_some() || declaration.end >= self.without_semicolon(piece).end;
        if declaration.declarators.is_empty() || !understood {
            return self.class_alone(piece, declaration);
        }
        let specifiers = self.split_off_class(declaration, specifiers);
        let outer = self.scope.clone();
        if let Some(language) = &specifiers.language {
            self.enter(&[], code!["extern", language, "{"]);
        }
        for declarator in &declaration.declarators {
            match (&declarator.name, declarator.bindings) {
                (Some(name), _) if self.is_function(piece, declaration, declarator) => {
                    self.function(declaration, &specifiers, declarator, name);
                }
                (Some(name), _) => self.variable(declaration, &specifiers, declarator, name),
                (None, Some(open)) => self.structured_binding(&specifiers, declarator, open),
                (None, None) => self.verbatim(self.typed(piece), Vec::new()),
            }
        }
        self.scope = outer;
        if piece.ending == Ending::NoSemicolon {
            self.show_variable(declaration);
        }
    }

    /// A namespace or linkage block: each piece inside becomes a part with the block's head around it.
    fn block(&mut self, head: Span) -> Result<(), Refusal> {
        let tokens = self.tokens;
        let outer = self.scope.clone();
        let names = tokens.outermost(head.clone()).filter(|&index| tokens[index].is_identifier());
        let names: Vec<_> = names.map(|index| tokens[index].text.clone()).collect();
        if names.is_empty() && !tokens[head.start].is("extern") {
            self.enter(&[], code!["inline namespace", word(UNNAMED_NAMESPACE), "{"]);
        } else {
            self.enter(&names, code![tokens.slice(&head), "{"]);
        }
        let pieces = split::split(tokens, tokens.inside(head.end))?;
        if pieces.is_empty() {
            self.verbatim(Code::default(), Vec::new());
        }
        for piece in &pieces {
            self.piece(piece, Some(Section::Declarations))?;
        }
        self.scope = outer;
        Ok(())
    }

    fn enter(&mut self, names: &[Arc<str>], head: Code) {
        self.scope = Arc::new(Scope {
            path: [&self.scope.path, names].concat(),
            opening: code![self.scope.opening, head],
            closing: format!("{}}}", self.scope.closing),
        });
    }

    fn directive(&mut self, index: usize, among_statements: bool) {
        let pragma = split::pragma_operator(self.tokens, index);
        let token = pragma.as_ref().unwrap_or(&self.tokens[index]);
        let number = token.text.strip_prefix(BORROW).and_then(|number| number.parse::<usize>().ok());
        if let Some(borrowed) = number.and_then(|number| self.input.borrowed.get(number)) {
            self.end_statements();
            let part = borrowed.part(self.serial);
            self.names.learn(&part);
            self.out.definitions.push(part.code.clone());
            return self.out.parts.push(part);
        } else if among_statements && !token.is_directive(&["include", "define", "undef"]) {
            self.record_statement(&code![token]);
            return self.statements.push(token);
        } else if among_statements && !token.is_directive(&["include"]) {
            self.record_statement(&code![token]);
            self.statements.push(token);
            return self.keep_macro(token);
        }
        self.end_statements();
        self.record_directive(token.text.to_string());
        if token.is_directive(&["define", "undef"]) {
            return self.keep_macro(token);
        }
        let says_something =
            token.is_directive(&["warning"]) || token.directive() == Some(("pragma", "message"));
        if token.directive() != Some(("pragma", "once")) {
            let kept = if says_something { Code::default() } else { code![token] };
            self.ends_in_statements = false;
            self.add(code![token], kept, Vec::new());
        }
    }

    /// A macro outlives the function body that it was defined in.
    fn keep_macros_inside(&mut self, piece: &Piece) {
        for token in self.tokens.slice(&piece.span).iter().skip(1) {
            if token.is_directive(&["define", "undef"]) {
                self.end_statements();
                self.keep_macro(token);
            }
        }
    }

    fn keep_macro(&mut self, directive: &Token) {
        let (_, name) = directive.directive().unwrap_or_default();
        let declared = Declared::new(&[], &name.into(), Kind::Macro);
        // Defining it again replaces it, with no warning.
        let again =
            self.names.is_macro(name).then(|| Token::made(TokenKind::Directive, &format!("#undef {name}")));
        self.verbatim(code![again.as_slice(), directive], vec![declared]);
    }

    /// `using`, `static_assert`, a concept, a deduction guide, a namespace alias, or text that only the compiler can judge.
    fn keyword_declaration(&mut self, piece: &Piece) {
        let tokens = self.tokens;
        let start =
            declaration::parse(tokens, piece.span.start).map_or(piece.span.start, |it| it.template_head.end);
        let name = &tokens[start + 1];
        let mut declares = Vec::new();
        if name.is_identifier() && tokens[tokens.skip_attributes(start + 2)].is("=") {
            let kind = if tokens[start].is("concept") { Kind::ValueTemplate } else { Kind::Alias };
            let type_words = texts(tokens.slice(&self.without_semicolon(piece)));
            declares.push(Declared { type_words, ..self.declared(&name.text, kind) });
        }
        self.verbatim(self.typed(piece), declares);
    }

    fn is_outermost(&self) -> bool {
        self.scope.opening.is_empty()
    }

    /// What makes a variable's initialiser run in its turn.
    fn in_order(&self) -> &'static str {
        if self.out.has_inline_variables { "LIVECPP_IN_ORDER" } else { "" }
    }

    fn without_semicolon(&self, piece: &Piece) -> Span {
        piece.span.start..piece.span.end - usize::from(self.tokens.before(piece.span.end).is(";"))
    }

    /// The piece as typed, with the semicolon that it may lack.
    fn typed(&self, piece: &Piece) -> Code {
        code![self.tokens.slice(&piece.span), if piece.ending == Ending::NoSemicolon { ";" } else { "" }]
    }

    fn declared(&self, name: &Arc<str>, kind: Kind) -> Declared {
        Declared::new(&self.scope.path, name, kind)
    }

    /// A name of ours that no other part has.
    fn fresh_name(&self, what: &str) -> Token {
        word(&format!("livecpp_{what}_{}_{}", self.serial, self.out.parts.len()))
    }

    fn verbatim(&mut self, code: Code, declares: Vec<Declared>) {
        self.add(code.clone(), code, declares);
    }

    fn add(&mut self, definition: Code, kept: Code, declares: Vec<Declared>) {
        self.add_with_members(definition, kept, declares, Vec::new());
    }

    fn add_with_members(
        &mut self,
        definition: Code,
        code: Code,
        declares: Vec<Declared>,
        members: Vec<Arc<str>>,
    ) {
        let (serial, origin, scope) = (self.serial, self.input.origin.clone(), self.scope.clone());
        let part = Part { serial, origin, scope, code, definition: None, declares, members };
        self.names.learn(&part);
        self.out.parts.push(part);
        self.out.definitions.push(definition);
    }
}

fn word(text: &str) -> Token {
    Token::made(TokenKind::Word, text)
}

fn texts(tokens: &[Token]) -> Vec<Arc<str>> {
    tokens.iter().map(|token| token.text.clone()).collect()
}
