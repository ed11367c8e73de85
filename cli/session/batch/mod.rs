//! Submissions that have arrived together, compiled as one source and still run one at a time.
//!
//! Each run of statements and each variable becomes a *step*: a function that is called in its submission's turn.
//! A variable is a static of its step, and all else sees the `extern` that later submissions would. A submission
//! joins only if no earlier one could tell that it is there.

mod plans;
mod source;

pub use plans::Turn;
pub use source::Unit;

use super::Session;
use super::draft::Draft;
use super::facts::Fact;
use super::header_words::HeaderWords;
use super::heat::Heat;
use super::history::part::{Declared, Kind, Part};
use super::syntax::token::{Token, words};
use super::translate::Translation;
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

/// Starts the name of a step. No submission has the serial 0.
pub const STEP: &str = "livecpp_statements_0";

/// What ties a submission to a plugin of its own: storage that the plugin's loading or its address accounts for, a
/// definition that an earlier submission may be waiting for, or a meaning that changes inside a function.
const APART: &[&str] = &[
    "static",
    "extern",
    "thread_local",
    "__thread",
    "friend",
    "main",
    "asm",
    "__asm__",
    "__attribute__",
    "_Pragma",
    "__func__",
    "__FUNCTION__",
    "__PRETTY_FUNCTION__",
];

pub struct Batch {
    /// The session as it will be once the members have run.
    expected: Session,
    members: Vec<Member>,
    /// Every word of the session and of the members.
    words: HashSet<Box<str>>,
    has_includes: Option<bool>,
}

struct Member {
    text: Arc<str>,
    origin: Arc<str>,
    is_hot: bool,
    /// Its parts, with each variable declared as well as can be before the compiler has told its type.
    parts: Vec<Arc<Part>>,
    translation: Translation,
    /// Tell its steps from those of every other submission in the session.
    batch: u32,
    parts_before: usize,
    written: source::Written,
}

impl Batch {
    /// None while a definition is awaited, since any submission might then be unable to run.
    pub fn after(session: &Session) -> Option<Self> {
        let hot = session.submissions.iter().filter(|submission| submission.is_hot);
        (!session.symbols.awaits_something()).then(|| Self {
            expected: Session {
                history: session.history.clone(),
                submissions: hot.cloned().collect(),
                next_plugin: session.next_plugin,
                ..Session::default()
            },
            members: Vec::new(),
            has_includes: None,
            words: words(session.prefix()).collect::<HashSet<_>>().into_iter().map(Box::from).collect(),
        })
    }

    pub fn count(&self) -> usize {
        self.members.len()
    }

    /// Returns false if the submission must be built apart. `is_of_system` takes what [`Token::included`] gives.
    /// `headers` is asked only about a function.
    pub fn add(
        &mut self,
        text: &str,
        is_of_system: impl Fn(&str, bool) -> bool,
        headers: impl Fn() -> Option<Arc<HeaderWords>>,
    ) -> bool {
        let Ok(draft) = Draft::new(&self.expected, text, None) else { return false };
        let tokens = draft.tokens();
        // Code would see the headers that come after it, so includes form batches of their own.
        let includes = tokens
            .iter()
            .all(|token| token.included().is_some_and(|(name, is_quoted)| is_of_system(name, is_quoted)));
        if *self.has_includes.get_or_insert(includes) != includes
            || !includes && is_apart(tokens)
            || !matches!(draft.probe(), Ok(None))
        {
            return false;
        }
        let Ok((mut history, translation, replacements)) = draft.translate() else { return false };
        let first = self.expected.history.parts.len();
        let fits = |(offset, part): (usize, &Arc<Part>)| self.fits(part, offset, &translation, &headers);
        if !replacements.is_empty()
            || !translation.member_questions.is_empty()
            || !includes && !history.parts[first..].iter().enumerate().all(fits)
        {
            return false;
        }
        let is_hot = match self.expected.heat(tokens, &translation, &history) {
            // The inline code that it calls would be optimised along with another member.
            Heat::Delicate => return false,
            heat => heat == Heat::Hot,
        };
        for variable in &translation.variables {
            variable.settle(Arc::make_mut(&mut history.parts[first + variable.part]), &Fact::default());
        }
        self.words.extend(words(draft.text()).map(Box::from));
        let mut member = Member {
            text: draft.text().clone(),
            origin: draft.origin().clone(),
            is_hot,
            parts: history.parts[first..].to_vec(),
            translation,
            batch: self.expected.next_plugin,
            parts_before: self.members.last().map_or(0, |last| last.number(last.parts.len())),
            written: Default::default(),
        };
        member.written = member.write(&history);
        if is_hot {
            self.expected.submissions.push(member.submission(&self.expected.history));
        }
        if history.parts[first..].iter().any(|part| part.is_kept()) {
            self.expected.history = history;
            self.expected.rendered = Default::default();
        }
        self.members.push(member);
        true
    }

    fn fits(
        &self,
        part: &Part,
        offset: usize,
        translation: &Translation,
        headers: impl Fn() -> Option<Arc<HeaderWords>>,
    ) -> bool {
        let is_new = |declared: &Declared| !self.words.contains(&*declared.name);
        let fits = |declared: &Declared| match &declared.kind {
            Kind::Variable(variable) => {
                !variable.constant
                    && translation.variables.iter().any(|it| it.part == offset && it.has_bounds())
            }
            // A template is instantiated at the end of the source, where it could find this by its arguments.
            Kind::Function(_) => {
                is_new(declared)
                    && !declared.name.starts_with("operator")
                    && headers().is_some_and(|headers| !headers.has(&declared.name))
            }
            Kind::Class | Kind::ClassTemplate | Kind::Alias | Kind::Enumerator(_) => is_new(declared),
            Kind::Maker => true,
            Kind::ValueTemplate | Kind::Attached | Kind::Macro | Kind::Borrowed => false,
        };
        part.scope.opening.is_empty()
            && (part.code.is_empty() || !part.declares.is_empty())
            && part.declares.iter().all(|it| it.defined && it.path.is_empty() && fits(it))
    }
}

impl Member {
    /// Of the part at `offset`, among all the parts of the batch.
    fn number(&self, offset: usize) -> usize {
        self.parts_before + offset
    }

    fn step(&self, offset: usize) -> String {
        format!("{STEP}{}_{:06}", self.batch, self.number(offset))
    }

    fn steps(&self) -> Vec<String> {
        let variables = self.translation.variables.iter().map(|variable| variable.part);
        let statements = self.translation.statements.iter().map(|(part, _)| *part);
        BTreeSet::from_iter(variables.chain(statements)).into_iter().map(|part| self.step(part)).collect()
    }
}

fn is_apart(tokens: &[Token]) -> bool {
    let is_call = |before: &Token| before.is_identifier() || before.is_any(&[">", ")", "]"]);
    let is_statement_expression = |near: &[Token]| near[1].is("(") && near[2].is("{") && !is_call(&near[0]);
    tokens.iter().any(|token| token.is_any(APART) || token.directive().is_some())
        || tokens.windows(3).any(is_statement_expression)
}
