//! A submission on its way to being source. Nothing here changes the session.

use super::Session;
use super::allocator;
use super::borrowed::{self, Borrowed};
use super::code::Code;
use super::facts;
use super::heat::Heat;
use super::history::History;
use super::history::hide::Clash;
use super::history::part::{Declared, Part};
use super::history::redefine::Replacement;
use super::history::render::Renderer;
use super::macros::Macros;
use super::plan::compares_results;
use super::preprocess::{Answers, Probe};
use super::syntax::lexer::{self, Section};
use super::syntax::token::{Position, Token, TokenKind};
use super::syntax::tokens::Tokens;
use super::syntax::{Refusal, normalise};
use super::translate::{self, Input, MemberQuestion, Translation};
use crate::binary::Object;
use crate::build::Source;
use std::sync::Arc;

pub struct Draft<'a> {
    pub(super) session: &'a Session,
    pub(super) text: Arc<str>,
    pub(super) origin: Arc<str>,
    tokens: Vec<Token>,
    sections: Vec<(u32, Section)>,
    macros_expanded: bool,
    /// The macros that the last probe could not yet expand.
    next_probe: Option<Probe>,
    may_be_hot: bool,
    flipped: Vec<usize>,
    inherited: Vec<MemberQuestion>,
    /// What its object showed to be wrong with it.
    refusal: Option<Refusal>,
    /// The names that it takes over from headers.
    pub(super) hiding: Vec<(Arc<str>, Clash)>,
    pub(super) borrowed: Vec<Borrowed>,
}

/// One way to read the submission.
pub struct Reading {
    pub source: Source,
    /// Whether it may run for long.
    pub is_hot: bool,
    /// The two ways in which the source's prefix can differ from the session's.
    pub(super) shows_bodies: bool,
    pub(super) respells_session: bool,
    pub(super) history: History,
    pub(super) translation: Translation,
    pub(super) replacements: Vec<Replacement>,
}

impl<'a> Draft<'a> {
    /// `file` names where the text came from, when it was not typed.
    pub fn new(session: &'a Session, text: &str, file: Option<&str>) -> Result<Self, Refusal> {
        let text = normalise(text);
        let lexed = lexer::lex(&text)?;
        let origin = file.map_or_else(|| session.next_origin(), Arc::from);
        Ok(Self {
            origin,
            tokens: lexed.tokens,
            sections: lexed.sections,
            ..Self::of_command(session, &text)
        })
    }

    /// A submission whose text is no C++, and so has no tokens.
    pub fn of_command(session: &'a Session, text: &str) -> Self {
        Self {
            session,
            text: text.into(),
            origin: session.next_origin(),
            tokens: Vec::new(),
            sections: Vec::new(),
            macros_expanded: false,
            next_probe: None,
            may_be_hot: true,
            flipped: Vec::new(),
            inherited: Vec::new(),
            refusal: None,
            hiding: Vec::new(),
            borrowed: Vec::new(),
        }
    }

    pub fn kept_cold(self) -> Self {
        Self { may_be_hot: false, ..self }
    }

    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    pub fn origin(&self) -> &Arc<str> {
        &self.origin
    }

    pub fn tokens(&self) -> &[Token] {
        &self.tokens
    }

    /// Starts again with other tokens, which hold a marker for each of the host's declarations.
    pub fn borrow(&mut self, tokens: Vec<Token>, borrowed: Vec<Borrowed>) {
        (self.tokens, self.borrowed) = (tokens, borrowed);
        (self.flipped, self.inherited) = Default::default();
    }

    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    /// What the compiler must be asked before the submission can be read. Its output goes to `answer`.
    pub fn probe(&self) -> Result<Option<(Probe, Source)>, Refusal> {
        let mut probe = self.next_probe.clone().or_else(|| Probe::for_conditionals(&self.tokens));
        if probe.is_none() && !self.macros_expanded {
            let macros = Macros::of(&self.session.history, &self.tokens);
            probe = Probe::for_macros(&Tokens::new(self.tokens.clone())?, &macros);
        }
        Ok(probe.map(|probe| {
            let body = probe.source(&self.tokens, &self.origin);
            (probe, Source { prefix: self.session.prefix().to_owned(), body })
        }))
    }

    pub fn answer(&mut self, probe: &Probe, answers: &Answers) -> Result<(), Refusal> {
        self.next_probe = probe.follow_up(answers);
        if self.next_probe.is_none() {
            self.tokens = probe.apply(&self.tokens, answers, &self.session.history, &self.origin)?;
            self.macros_expanded = !matches!(probe, Probe::Conditionals);
        }
        Ok(())
    }

    /// Source whose object tells the type of the expression that the draft holds.
    pub fn type_question(&self) -> Source {
        let end = self.tokens.len() - usize::from(self.tokens.last().is_some_and(|last| last.is(";")));
        let expression = &self.tokens[self.borrowed.len()..end];
        let mut history = self.session.history.clone();
        history.parts.push(Arc::new(Part { origin: self.origin.clone(), ..Part::default() }));
        let mut body = String::new();
        self.borrowed.iter().for_each(|it| Code(it.tokens.clone()).write(&it.origin, &mut body));
        Renderer::new(&history).write(
            history.parts.len() - 1,
            &facts::about_expression(expression),
            &mut body,
        );
        Source { prefix: self.session.prefix().to_owned(), body }
    }

    /// Returns the session's history with the submission's parts at its end.
    pub(super) fn translate(&self) -> Result<(History, Translation, Vec<Replacement>), Refusal> {
        let tokens = Tokens::new(self.tokens.clone())?;
        let input = Input {
            tokens: &tokens,
            sections: &self.sections,
            origin: &self.origin,
            flipped: &self.flipped,
            inherited: &self.inherited,
            borrowed: &self.borrowed,
        };
        let mut history = self.session.history.clone();
        let mut translation = translate::translate(&history, &input)?;
        borrowed::return_unneeded(&mut translation, &self.origin);
        let first = history.parts.len();
        history.parts.extend(std::mem::take(&mut translation.parts).into_iter().map(Arc::new));
        let replacements = history.redefine(first);
        Ok((history, translation, replacements))
    }

    pub fn read(&self) -> Result<Reading, Refusal> {
        self.refusal.clone().map_or(Ok(()), Err)?;
        let (mut history, mut translation, replacements) = self.translate()?;
        let (first, serial) = (self.session.history.parts.len(), self.session.history.next_serial());
        // The session's `main` is an ordinary function, which can be called and overloaded.
        for (name, clash) in self.hiding.iter().chain([&("main".into(), Clash::Redeclared)]) {
            history.hide(name, *clash, first);
        }
        for replacement in &replacements {
            if let Some(compare) = compares_results(replacement) {
                let id = replacement.part - first;
                translation.definitions[id].push(&facts::about_replacement(id, serial, replacement, compare));
            }
        }
        let renderer = Renderer::new(&history);
        let mut source = Source { prefix: String::new(), body: String::new() };
        let defines_template =
            history.parts[first..].iter().flat_map(|part| &part.declares).any(Declared::defines_template);
        let shows_bodies = defines_template && self.session.symbols.awaited_instantiations().next().is_some();
        let respells_session = history.rewrites(serial) || !self.hiding.is_empty();
        if shows_bodies {
            renderer.write_parts_with_bodies(0..first, &mut source.prefix);
        } else if respells_session {
            renderer.write_parts(0..first, &mut source.prefix);
        } else {
            source.prefix += self.session.prefix();
        }
        for (offset, definition) in translation.definitions.iter().enumerate() {
            renderer.write(first + offset, definition, &mut source.body);
        }
        let is_hot = self.may_be_hot && self.session.heat(&self.tokens, &translation, &history) == Heat::Hot;
        Ok(Reading { source, is_hot, shows_bodies, respells_session, history, translation, replacements })
    }

    /// After errors about these names: lets the session's definitions hide the headers'. Returns whether
    /// there is anything new to try.
    pub fn hide(&mut self, reading: &Reading, clashes: Vec<(Arc<str>, Clash)>) -> bool {
        let (mut history, count) = (reading.history.clone(), self.hiding.len());
        let first = self.session.history.parts.len();
        self.hiding.extend(clashes.into_iter().filter(|(name, clash)| history.hide(name, *clash, first)));
        self.hiding.len() > count
    }

    /// Takes the compiler's answers about inherited members and allocators. Returns whether they call for a new
    /// reading, which may be a refusal.
    pub fn learn_members(&mut self, reading: &Reading, object: &Object) -> bool {
        self.refusal = allocator::refusal(&self.tokens, &reading.translation, object);
        let mut questions =
            reading.translation.member_questions.iter().filter(|it| !self.inherited.contains(it)).peekable();
        let facts = questions.peek().map(|_| facts::answers(object)).unwrap_or_default();
        let found: Vec<_> =
            questions.filter(|it| facts.get(&it.id).is_some_and(|fact| fact.number > 0)).cloned().collect();
        self.inherited.extend_from_slice(&found);
        !found.is_empty() || self.refusal.is_some()
    }

    /// Adds the semicolon that the text lacks, so that no value is printed. Returns whether it lacked one.
    pub fn add_semicolon(&mut self) -> bool {
        let lacks = self.tokens.last().is_some_and(|last| !last.is(";") && last.kind != TokenKind::Directive);
        self.tokens.extend(lacks.then(|| Token::made(TokenKind::Punctuation, ";")));
        lacks
    }

    /// After an error at `at`: turns to the other reading of the piece there. Returns that piece's extent,
    /// or None when it has no reading left to try.
    pub fn reconsider(
        &mut self,
        reading: &Reading,
        at: Position,
    ) -> Option<std::ops::RangeInclusive<Position>> {
        let mut untried =
            reading.translation.ambiguities.iter().filter(|it| !self.flipped.contains(&it.first_token));
        let ambiguity = untried.rfind(|ambiguity| ambiguity.extent.contains(&at))?;
        self.flipped.push(ambiguity.first_token);
        Some(ambiguity.extent.clone())
    }
}
