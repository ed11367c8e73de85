//! A submission on its way to being source, and then a plan. Nothing here changes the session.

use super::code::Code;
use super::facts::{self, Fact};
use super::history::History;
use super::history::hide::Clash;
use super::history::part::{Declared, FunctionForm, Kind, Part};
use super::history::redefine::Replacement;
use super::history::render::Renderer;
use super::includes::{self, Headers};
use super::preprocess::Probe;
use super::symbols::{self, Ended, Naming};
use super::syntax::lexer::{self, Section};
use super::syntax::token::{Position, Token, TokenKind};
use super::syntax::tokens::Tokens;
use super::syntax::{Refusal, normalise};
use super::translate::{self, Input, MemberQuestion, Translation};
use super::{Session, Submission};
use crate::binary::Object;
use crate::build::Source;
use std::collections::HashSet;
use std::sync::Arc;

pub struct Draft<'a> {
    session: &'a Session,
    text: Arc<str>,
    origin: Arc<str>,
    tokens: Vec<Token>,
    sections: Vec<(u32, Section)>,
    macros_expanded: bool,
    flipped: Vec<usize>,
    inherited: Vec<MemberQuestion>,
    /// The names that it takes over from headers.
    hiding: Vec<(Arc<str>, Clash)>,
}

impl Plan {
    pub fn submission(&self) -> &Submission {
        &self.submission
    }
}

/// One way to read the submission.
pub struct Reading {
    pub source: Source,
    history: History,
    translation: Translation,
    replacements: Vec<Replacement>,
}

/// All that loading the submission would change in the session.
pub struct Plan {
    pub(super) submission: Submission,
    /// None when the submission declares nothing.
    pub(super) history: Option<History>,
    pub(super) naming: Naming,
    /// The type of the value that it prints.
    pub shown_type: Option<String>,
    /// What the user should know of its redefinitions.
    pub notes: Vec<String>,
}

impl<'a> Draft<'a> {
    /// `file` names where the text came from, when it was not typed.
    pub fn new(session: &'a Session, text: &str, file: Option<&str>) -> Result<Self, Refusal> {
        let text = normalise(text);
        let lexed = lexer::lex(&text)?;
        let origin = file.map_or_else(|| session.next_origin(), Arc::from);
        let (tokens, sections) = (lexed.tokens, lexed.sections);
        Ok(Self {
            session,
            text: text.into(),
            origin,
            tokens,
            sections,
            macros_expanded: false,
            flipped: Vec::new(),
            inherited: Vec::new(),
            hiding: Vec::new(),
        })
    }

    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    pub fn origin(&self) -> &Arc<str> {
        &self.origin
    }

    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    /// Puts in the text of each included file that defines variables. Returns whether there was one.
    pub fn splice_includes(&mut self, headers: &dyn Headers) -> bool {
        includes::splice(&self.tokens, headers).map(|tokens| self.tokens = tokens).is_some()
    }

    /// What must be compiled, and given to `answer`, before the submission can be read.
    pub fn probe(&self) -> Result<Option<(Probe, Source)>, Refusal> {
        let mut probe = Probe::for_conditionals(&self.tokens);
        if probe.is_none() && !self.macros_expanded {
            let earlier =
                self.session.history.declarations().filter(|(_, declared)| declared.kind == Kind::Macro);
            let own = self.tokens.iter().filter_map(Token::directive).filter(|(name, _)| *name == "define");
            let macros: HashSet<&str> =
                earlier.map(|(_, it)| &*it.name).chain(own.map(|(_, name)| name)).collect();
            probe = Probe::for_macros(&Tokens::new(self.tokens.clone())?, &|name| macros.contains(name));
        }
        Ok(probe.map(|probe| {
            let source = self.beside_session(&probe.code(&self.tokens));
            (probe, source)
        }))
    }

    pub fn answer(&mut self, probe: &Probe, object: &Object) -> Result<(), Refusal> {
        self.tokens = probe.apply(&self.tokens, object)?;
        self.macros_expanded = matches!(probe, Probe::Macros(_));
        Ok(())
    }

    /// Source whose object tells the type of the expression that the draft holds.
    pub fn type_question(&self) -> Source {
        let expression = &self.tokens
            [..self.tokens.len() - usize::from(self.tokens.last().is_some_and(|last| last.is(";")))];
        let mut history = self.session.history.clone();
        history.parts.push(Arc::new(Part { origin: self.origin.clone(), ..Part::default() }));
        let mut body = String::new();
        Renderer::new(&history).write(
            history.parts.len() - 1,
            &facts::about_expression(expression),
            &mut body,
        );
        Source { prefix: self.session.prefix().to_owned(), body }
    }

    fn beside_session(&self, code: &Code) -> Source {
        let mut body = String::new();
        code.write(&self.origin, &mut body);
        Source { prefix: self.session.prefix().to_owned(), body }
    }

    pub fn read(&self) -> Result<Reading, Refusal> {
        let tokens = Tokens::new(self.tokens.clone())?;
        let input = Input {
            tokens: &tokens,
            sections: &self.sections,
            origin: &self.origin,
            flipped: &self.flipped,
            inherited: &self.inherited,
        };
        let mut history = self.session.history.clone();
        let mut translation = translate::translate(&history, &input)?;
        let (first, serial) = (history.parts.len(), history.next_serial());
        history.parts.extend(std::mem::take(&mut translation.parts).into_iter().map(Arc::new));
        let replacements = history.redefine(first);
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
        if defines_template && self.session.symbols.awaited_instantiations().next().is_some() {
            renderer.write_parts_with_bodies(0..first, &mut source.prefix);
        } else if history.rewrites(serial) || !self.hiding.is_empty() {
            renderer.write_parts(0..first, &mut source.prefix);
        } else {
            source.prefix += self.session.prefix();
        }
        for (offset, definition) in translation.definitions.iter().enumerate() {
            renderer.write(first + offset, definition, &mut source.body);
        }
        Ok(Reading { source, history, translation, replacements })
    }

    /// After errors about these names: lets the session's definitions hide the headers'. Returns whether
    /// there is anything new to try.
    pub fn hide(&mut self, reading: &Reading, clashes: Vec<(Arc<str>, Clash)>) -> bool {
        let (mut history, count) = (reading.history.clone(), self.hiding.len());
        let first = self.session.history.parts.len();
        self.hiding.extend(clashes.into_iter().filter(|(name, clash)| history.hide(name, *clash, first)));
        self.hiding.len() > count
    }

    /// Takes the compiler's answers about inherited members. Returns whether they call for a new reading.
    pub fn learn_members(&mut self, reading: &Reading, object: &Object) -> bool {
        let mut questions =
            reading.translation.member_questions.iter().filter(|it| !self.inherited.contains(it)).peekable();
        let facts = questions.peek().map(|_| facts::answers(object)).unwrap_or_default();
        let found: Vec<_> =
            questions.filter(|it| facts.get(&it.id).is_some_and(|fact| fact.number > 0)).cloned().collect();
        self.inherited.extend_from_slice(&found);
        !found.is_empty()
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

    /// Takes the compiler's answers from the object, and gives its symbols the session's names.
    pub fn plan(&self, reading: Reading, object: &mut Object, compares_type_names: bool) -> Plan {
        let Reading { mut history, translation, replacements, .. } = reading;
        let (first, serial) = (self.session.history.parts.len(), self.session.history.next_serial());
        let facts = facts::answers(object);
        let fact = |id: usize| facts.get(&id).cloned().unwrap_or_default();
        for variable in &translation.variables {
            variable.settle(Arc::make_mut(&mut history.parts[first + variable.part]), &fact(variable.part));
        }
        let (mut ended, mut notes) = (Vec::new(), Vec::new());
        for replacement in &replacements {
            let (fact, compare) = (fact(replacement.part - first), compares_results(replacement));
            if compare == Some(true) && fact.number == 0 && replacement.old.defined {
                let name = replacement.old.qualified_name();
                notes.push(format!(
                    "{name} now returns another type, so earlier code keeps calling the old one"
                ));
            }
            ended.extend(ending(replacement, compare.map(|_| &fact)));
        }
        notes.extend(
            (self.hiding.iter().filter(|(_, clash)| *clash == Clash::Redeclared))
                .map(|(name, _)| format!("{name} now hides the {name} that a header declares")),
        );
        let shown_type = facts::shown_type(object);
        let redefines = history.rewrites(serial);
        let change = symbols::Change {
            serial,
            functions: &translation.function_names,
            variables: &translation.variable_names,
            has_inline_variables: translation.has_inline_variables,
            ended,
            redefines,
            compares_type_names,
        };
        let naming = self.session.symbols.name(object, &history, change);
        let is_sessions = |name: &str| history.declarations().any(|(_, declared)| &*declared.name == name);
        if !translation.function_parts.is_empty() && naming.imports_instantiation(is_sessions) {
            for &part in &translation.function_parts {
                Arc::make_mut(&mut history.parts[first + part]).definition =
                    Some(translation.definitions[part].clone());
            }
        }
        let new_parts = &history.parts[first..];
        let declares = new_parts
            .iter()
            .any(|it| !it.code.is_empty() || !it.declares.is_empty() || !it.scope.opening.is_empty());
        let submission = Submission {
            text: self.text.clone(),
            origin: self.origin.clone(),
            serial,
            plugin: crate::host::PluginId(self.session.next_plugin),
            redefines: redefines || naming.redirects_something(),
            program: translation.program,
        };
        Plan { submission, history: declares.then_some(history), naming, shown_type, notes }
    }
}

/// For a replaced ordinary function, whether earlier callers could reach its successor. None for anything else.
fn compares_results(replacement: &Replacement) -> Option<bool> {
    let (old, new) = (replacement.old.kind.function()?, replacement.new.kind.function()?);
    let has_result = |form: FunctionForm, defined: bool| {
        form == FunctionForm::Ordinary || form == FunctionForm::Deduced && defined
    };
    has_result(old.form, replacement.old.defined).then(|| has_result(new.form, replacement.new.defined))
}

/// The symbols that later input must no longer reach.
fn ending(replacement: &Replacement, function: Option<&Fact>) -> Option<Ended> {
    let old = &replacement.old;
    let path = || old.path.iter().chain([&old.name]).map(|name| name.replace(' ', "")).collect();
    match (&old.kind, function) {
        (_, Some(fact)) if fact.number == 1 => None,
        (_, Some(fact)) => {
            Some(Ended::Overload(path(), fact.type_name.trim_start_matches("void ").to_owned()))
        }
        (Kind::Function(_), None) if replacement.new.kind.function().is_some() => None,
        (Kind::Variable(_) | Kind::Function(_), None) => Some(Ended::Name(path())),
        (Kind::Attached, None) => {
            Some(Ended::Member(old.path.last().into_iter().chain([&old.name]).cloned().collect()))
        }
        _ => None,
    }
}
