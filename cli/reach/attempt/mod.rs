//! Learns from a submission's errors what it needs from the host, and gives the draft that to try again.

mod loans;

use super::members::{self, Opening};
use super::operands::nearest;
use super::{Context, exposed, fields, tokens_of};
use crate::binary::Object;
use crate::host::Exposed;
use crate::session::syntax::Refusal;
use crate::session::syntax::split::{self, Shape};
use crate::session::syntax::token::{Position, Token};
use crate::session::syntax::tokens::Tokens;
use crate::session::{Borrowed, Draft, Plan};
use crate::toolchain::{Diagnostic, Severity};
use anyhow::Result;
use loans::{Loan, spelled};
use regex_lite::Regex;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

/// How g++ and clang report a name that they do not know.
static UNKNOWN_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let gcc = r"^'(?:::)?(\w+)' (?:was not declared|has not been declared|does not name a|is not a member of|in namespace)";
    let clang = r"^(?:use of undeclared identifier|unknown type name|no template named|there are no arguments to) '(\w+)'";
    Regex::new(&format!(r"{gcc}|{clang}|^no \w+ named '(\w+)' in (?:the global )?namespace"))
        .expect("a valid pattern")
});

/// Each level of classes within classes costs a compile.
const DEEPEST_DESCRIPTION: usize = 4;

pub enum Lesson {
    /// The draft has changed.
    TryAgain,
    Refused(Refusal),
    /// The errors stand, with this note if there is one.
    Nothing(Option<String>),
}

pub struct Attempt<'a> {
    context: Context<'a>,
    /// The submission before any change. Read at the first error.
    typed: Option<Tokens>,
    /// Only its type is wanted.
    is_question: bool,
    looked_up: HashSet<String>,
    loans: Vec<Loan>,
    /// The tokens that name an exposed local.
    exposed: BTreeMap<usize, Exposed>,
    openings: Vec<Opening>,
    /// The token at which the compiler's access checks had to be turned off.
    unchecked_at: Option<usize>,
    /// For each round of `describe`, the fields of the classes that it met.
    descriptions: Vec<Vec<Borrowed>>,
    /// False once a description has failed to compile.
    may_describe: bool,
}

impl<'a> Attempt<'a> {
    pub fn new(context: Context<'a>, is_question: bool) -> Self {
        let (looked_up, loans, exposed, openings) = Default::default();
        Self {
            context,
            typed: None,
            is_question,
            looked_up,
            loans,
            exposed,
            openings,
            unchecked_at: None,
            descriptions: Vec::new(),
            may_describe: context.reach.has_own_code,
        }
    }

    /// What the compiler needs besides a plugin's flags.
    pub fn flags(&self) -> &'static [&'static str] {
        if self.unchecked_at.is_some() { &["-fno-access-control"] } else { &[] }
    }

    pub fn learn(&mut self, draft: &mut Draft, diagnostics: &[Diagnostic]) -> Result<Lesson> {
        let Some(typed) = self.typed(draft) else {
            return Ok(Lesson::Nothing(None));
        };
        let errors: Vec<_> = diagnostics.iter().filter(|it| it.severity == Severity::Error).collect();
        let lesson = self.study(&typed, draft.origin(), &errors);
        if let Ok(Lesson::TryAgain) = lesson {
            self.rewrite(&typed, draft);
        }
        self.typed = Some(typed);
        lesson
    }

    /// Returns whether the object prints some class as its address, and the draft now has its fields.
    pub fn describe(&mut self, draft: &mut Draft, object: &Object) -> Result<bool> {
        let Context { reach, session, .. } = self.context;
        let types = fields::unprinted(object, session);
        if types.is_empty() || !self.may_describe || self.descriptions.len() == DEEPEST_DESCRIPTION {
            return Ok(false);
        }
        let program = reach.program()?;
        let types = BTreeSet::from_iter(types);
        let round: Vec<_> = types.iter().filter_map(|it| fields::describe(&program, session, it)).collect();
        let Some(typed) = self.typed(draft).filter(|_| !round.is_empty()) else { return Ok(false) };
        self.descriptions.push(round);
        self.rewrite(&typed, draft);
        self.typed = Some(typed);
        Ok(true)
    }

    fn typed(&self, draft: &Draft) -> Option<Tokens> {
        Tokens::new(self.typed.as_ref().map_or(draft.tokens(), |it| it.slice(&(0..it.len()))).to_vec()).ok()
    }

    /// Refuses a compiled submission whose result could differ from the host's.
    pub fn check(&self, object: &Object, plan: Option<&Plan>) -> Result<Option<Refusal>> {
        if let (Some(index), Some(typed)) = (self.unchecked_at, &self.typed)
            && let Some(objection) = self.context.objection_to_unchecked(typed, object, plan)?
        {
            return Ok(Some(Refusal::new(objection, typed[index].at)));
        }
        Ok(None)
    }

    fn study(&mut self, typed: &Tokens, origin: &str, errors: &[&Diagnostic]) -> Result<Lesson> {
        // It compiled without the last of these.
        if self.may_describe && self.descriptions.pop().is_some() {
            self.may_describe = false;
            return Ok(Lesson::TryAgain);
        }
        let fails_in =
            |file: &str| errors.iter().any(|it| it.location.as_ref().is_some_and(|it| it.file == file));
        if let Some(index) = self.loans.iter().position(|loan| fails_in(&loan.borrowed.origin)) {
            return self.mend(index, typed);
        }
        let own = errors.iter().filter_map(|error| {
            let location = error.location.as_ref().filter(|it| it.file == origin)?;
            Some((&*error.message, Position { line: location.line, column: location.column.unwrap_or(1) }))
        });
        let (mut learnt, mut note, mut barred) = (false, None, None);
        for opening in self.openings.iter_mut().filter(|opening| fails_in(&opening.origin())) {
            learnt = true;
            barred = barred.or((!opening.try_next_form()).then_some(opening.name));
        }
        let was_mended = learnt;
        for (message, at) in own.filter(|_| !was_mended) {
            let unknown = UNKNOWN_NAME.captures(message).and_then(|it| it.iter().skip(1).flatten().next());
            if let Some(index) = unknown.and_then(|name| nearest(typed, at, name.as_str())) {
                match self.look_up(typed, index)? {
                    Lesson::TryAgain => learnt = true,
                    Lesson::Nothing(hint) => note = note.or(hint),
                    // What has been found so far may declare it.
                    Lesson::Refused(_) if learnt => drop(self.looked_up.remove(&spelled(typed, index))),
                    refused => return Ok(refused),
                }
            } else if members::is_about_access(message) && self.unchecked_at.is_none() {
                let is_new = |new: &Opening| self.openings.iter().all(|old| old.name != new.name);
                match Opening::of(typed, message, at).filter(is_new) {
                    Some(opening) => {
                        self.openings.push(opening);
                        learnt = true;
                    }
                    None => barred = barred.or((0..typed.len()).rfind(|&index| typed[index].at <= Some(at))),
                }
            }
        }
        // Whatever is left may come from the rewriting: a pointer to a member has no default arguments.
        let barred = barred.or(self.openings.first().map(|opening| opening.name).filter(|_| !learnt));
        if barred.is_some() && (!learnt || was_mended) {
            (self.unchecked_at, self.openings, learnt) = (barred, Vec::new(), true);
        }
        Ok(if learnt { Lesson::TryAgain } else { Lesson::Nothing(note) })
    }

    fn rewrite(&self, typed: &Tokens, draft: &mut Draft) {
        let mut written: Vec<Vec<Token>> = (0..typed.len()).map(|index| vec![typed[index].clone()]).collect();
        for (&index, local) in &self.exposed {
            written[index] = tokens_of(&exposed::expression(local), typed[index].at);
        }
        let mut openings: Vec<_> = self.openings.iter().collect();
        openings.sort_by_key(|opening| opening.name);
        let mut needs: Vec<_> = self.loans.iter().map(|loan| (loan.used_at, loan.borrowed.clone())).collect();
        for opening in openings {
            let borrowed =
                opening.rewrite(typed, &mut written, self.context.session.prefix(), self.is_question);
            needs.push((opening.name, borrowed));
        }
        needs.extend(self.descriptions.iter().flatten().map(|it| (typed.len() - 1, it.clone())));
        for (number, (used_at, _)) in needs.iter().enumerate().rev() {
            written[place_to_declare(typed, *used_at)].insert(0, Borrowed::marker(number));
        }
        draft.borrow(written.concat(), needs.into_iter().map(|(_, borrowed)| borrowed).collect());
    }
}

/// After the includes and types that come before the use, and so not between statements that share locals.
fn place_to_declare(typed: &Tokens, used_at: usize) -> usize {
    let pieces = split::split(typed, 0..typed.len()).unwrap_or_default();
    let may_give_types = |piece: &&split::Piece| match &piece.shape {
        Shape::Declaration(declaration) => declaration.class.is_some(),
        shape => matches!(shape, Shape::Directive | Shape::Block(_)),
    };
    pieces
        .iter()
        .filter(|piece| piece.span.end <= used_at)
        .rfind(may_give_types)
        .map_or(0, |piece| piece.span.end)
}
