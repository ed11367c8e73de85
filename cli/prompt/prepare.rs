//! From text to a linked plugin. Changes neither the session nor the host, so it may run before Enter.

use super::compiling::{KnownHeaders, Way};
use super::diagnostics::Reporter;
use super::reply::{Failure, FailureKind};
use super::sharing;
use crate::binary::{Object, Plugin};
use crate::build::{Builder, Cancel, Compiled, Inputs, LateBuilder, Libraries};
use crate::reach::{Attempt, Context, Lesson, Reach};
use crate::session::symbols::headers::{Circumstances, Obstacle};
use crate::session::syntax::Refusal;
use crate::session::{self, Answers, Borrowed, Draft, Plan, Session, takes_lock};
use anyhow::Context as _;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

pub const SCOPE_COMMAND: &str = ".scope ";

/// What a build reads.
pub struct Engine {
    pub session: Session,
    pub builder: Builder,
    /// Unless `.O` has set one level for all submissions.
    pub optimiser: Option<LateBuilder>,
    /// Has the last word on whatever fails with a short cut.
    pub plain: LateBuilder,
    pub known_headers: KnownHeaders,
    /// The host's headers that every submission sees.
    pub prelude: Vec<PathBuf>,
    pub reach: Reach,
    /// For a Windows host: the module that exports each symbol.
    pub importable: HashMap<String, String>,
}

/// Builds read the engine on threads of their own, so a change waits for the cancelled ones to end.
#[derive(Clone)]
pub struct Shared(Arc<RwLock<Engine>>);

impl Shared {
    pub fn new(engine: Engine) -> Self {
        Self(Arc::new(RwLock::new(engine)))
    }

    pub fn read(&self) -> RwLockReadGuard<'_, Engine> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, Engine> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Prepared {
    pub plan: Plan,
    pub plugin: Plugin,
    pub warnings: Option<String>,
    /// Whether there is no plainer way to build it.
    pub is_plain: bool,
    /// The headers that it was built from, beyond the precompiled ones.
    inputs: Vec<Inputs>,
}

impl Prepared {
    /// For a second build of a submission whose warnings the user has seen.
    pub fn without_warnings(self) -> Prepared {
        Prepared { warnings: None, ..self }
    }

    pub fn is_current(&self) -> bool {
        self.inputs.iter().all(Inputs::unchanged)
    }
}

impl Engine {
    /// None for a text with no code in it. `file` names where it came from, when it was not typed.
    pub fn prepare(
        &self,
        text: &str,
        file: Option<&str>,
        cancel: &Cancel,
    ) -> Result<Option<Prepared>, Failure> {
        self.or_plainly(cancel, |way| self.prepare_in(way, text, file))
    }

    /// The same submission again, with no short cut and no optimiser.
    pub fn prepare_plainly(
        &self,
        text: &str,
        file: Option<&str>,
        cancel: &Cancel,
    ) -> Result<Option<Prepared>, Failure> {
        self.prepare_in(self.plain_way(cancel)?, text, file)
    }

    fn prepare_in(&self, way: Way, text: &str, file: Option<&str>) -> Result<Option<Prepared>, Failure> {
        if let Some(name) = text.strip_prefix(SCOPE_COMMAND) {
            let scope = self.context(way).scope(&super::files::path_in(name).to_string_lossy())?;
            let mut draft = Draft::of_command(&self.session, text);
            draft.borrow(vec![Borrowed::marker(0)], vec![scope]);
            return self.build(draft, Vec::new(), way);
        }
        let mut draft = self.draft(text, file)?;
        if way.is_last_resort {
            draft = draft.kept_cold();
        }
        self.build(draft, Vec::new(), way)
    }

    fn build(
        &self,
        mut draft: Draft,
        mut inputs: Vec<Inputs>,
        way: Way,
    ) -> Result<Option<Prepared>, Failure> {
        while let Some((probe, source)) = draft.probe().map_err(|refusal| self.refused(&draft, &refusal))? {
            let compiled = way.builder.compile_with(&source, Answers::flags(&source), way.cancel)?;
            let output =
                compiled.object.ok_or_else(|| self.reporter(&draft).errors(&compiled.diagnostics))?;
            inputs.push(compiled.inputs);
            draft
                .answer(&probe, &Answers::read(&source, output)?)
                .map_err(|refusal| self.refused(&draft, &refusal))?;
        }
        if draft.is_empty() {
            return Ok(None);
        }
        // The errors of the likelier reading of the piece that is now being read the other way.
        let mut likelier: Option<(std::ops::RangeInclusive<_>, Failure)> = None;
        let mut attempt = Attempt::new(self.context(way), false);
        let mut addresses: Option<String> = None;
        let (reading, mut object, compiled, mut sharing) = loop {
            let mut reading = draft.read().map_err(|refusal| self.refused(&draft, &refusal))?;
            reading.source.body.extend(addresses.as_deref());
            let mut compiled = self.compile_reading(&reading, attempt.flags(), way)?;
            if let Some(object) = compiled.object.take() {
                let mut object = Object::parse(object)?;
                if self.optimises(reading.is_hot) && takes_lock(&object) {
                    draft = draft.kept_cold();
                    continue;
                }
                if draft.learn_members(&reading, &object) || attempt.describe(&mut draft, &object)? {
                    continue;
                }
                let share =
                    |circumstances: Circumstances| draft.share_headers(&reading, &mut object, circumstances);
                match self.share_headers((&reading.source, &compiled.inputs), reading.is_hot, way, share) {
                    Ok(sharing) => {
                        match self.addresses_to_take(&sharing, reading.is_hot).filter(|_| addresses.is_none())
                        {
                            None => break (reading, object, compiled, sharing),
                            some => addresses = some,
                        }
                    }
                    Err(Obstacle::Optimised) => draft = draft.kept_cold(),
                    Err(Obstacle::Refused(reason)) => return Err(Failure::new(FailureKind::Link, reason)),
                    Err(Obstacle::Failed(error)) => return Err(error.into()),
                }
                continue;
            }
            let reporter = self.reporter(&draft);
            let (mut failure, clashes) = (
                reporter.errors(&compiled.diagnostics),
                reporter.clashes_with_headers(&compiled.diagnostics),
            );
            if draft.hide(&reading, clashes) {
                continue;
            }
            if self.learn(&mut attempt, &mut draft, &compiled, &mut failure)? {
                likelier = None;
                continue;
            }
            if let Some((_, first)) =
                likelier.take().filter(|(piece, _)| failure.at.is_some_and(|at| piece.contains(&at)))
            {
                return Err(first);
            }
            match failure.at.and_then(|at| draft.reconsider(&reading, at)) {
                Some(piece) => likelier = Some((piece, failure)),
                // Without the code that prints a value, a syntax error speaks only of what was typed.
                None if failure.message().contains("expected") && draft.add_semicolon() => {
                    return self.build(draft, inputs, way).and(Err(failure));
                }
                None => return Err(failure),
            }
        };
        let plan =
            draft.plan(reading, &mut object, self.builder.toolchain().uses_libstdcxx()).with(&mut sharing);
        self.check(&attempt, &draft, &object, Some(&plan))?;
        let mut plugin = self.link(object, way)?;
        sharing::pin(&mut plugin, &sharing.pins)?;
        inputs.push(compiled.inputs);
        let warnings = self.reporter(&draft).warnings(&compiled.diagnostics);
        let is_plain =
            way.is_last_resort || way.builder.shortcuts().is_plain() && !self.optimises(plan.is_hot());
        Ok(Some(Prepared { plan, plugin, warnings, is_plain, inputs }))
    }

    /// The type of an expression, which is compiled and never run.
    pub fn type_of(&self, expression: &str, cancel: &Cancel) -> Result<String, Failure> {
        self.or_plainly(cancel, |way| self.type_in(way, expression))
    }

    fn type_in(&self, way: Way, expression: &str) -> Result<String, Failure> {
        let (mut draft, mut attempt) = (self.draft(expression, None)?, Attempt::new(self.context(way), true));
        let object = loop {
            let mut compiled =
                way.builder.compile_with(&draft.type_question(), attempt.flags(), way.cancel)?;
            if let Some(object) = compiled.object.take() {
                break Object::parse(object)?;
            }
            let mut failure = self.reporter(&draft).errors(&compiled.diagnostics);
            if !self.learn(&mut attempt, &mut draft, &compiled, &mut failure)? {
                return Err(failure);
            }
        };
        self.check(&attempt, &draft, &object, None)?;
        Ok(session::readable::text(&session::asked_type(&object).unwrap_or_default()))
    }

    /// Returns whether the errors were about something of the host's that the draft now reaches.
    fn learn(
        &self,
        attempt: &mut Attempt,
        draft: &mut Draft,
        compiled: &Compiled,
        failure: &mut Failure,
    ) -> Result<bool, Failure> {
        match attempt.learn(draft, &compiled.diagnostics)? {
            Lesson::TryAgain => return Ok(true),
            Lesson::Refused(refusal) => return Err(self.refused(draft, &refusal)),
            Lesson::Nothing(note) => failure.report.extend(note.map(|note| format!("\nnote: {note}"))),
        }
        Ok(false)
    }

    fn check(
        &self,
        attempt: &Attempt,
        draft: &Draft,
        object: &Object,
        plan: Option<&Plan>,
    ) -> Result<(), Failure> {
        attempt.check(object, plan)?.map_or(Ok(()), |refusal| Err(self.refused(draft, &refusal)))
    }

    pub(super) fn context<'a>(&'a self, Way { builder, cancel, .. }: Way<'a>) -> Context<'a> {
        Context { reach: &self.reach, session: &self.session, builder, cancel }
    }

    /// The plugin that all others rely on.
    pub fn support(&self, cancel: &Cancel) -> anyhow::Result<Plugin> {
        let build = |way: Way| {
            let object = way.builder.compile(&Builder::support_source(), cancel)?.object_or_error();
            let object = object.context("livecpp's own support code does not compile with these flags")?;
            Ok(self.link_with(Object::parse(object)?.without_prelude()?, Libraries::All, way)?)
        };
        self.or_plainly(cancel, build).map_err(Failure::into_error)
    }

    pub(super) fn link(&self, object: Object, way: Way) -> anyhow::Result<Plugin> {
        self.link_with(object, Libraries::Needed, way)
    }

    fn link_with(&self, object: Object, libraries: Libraries, way: Way) -> anyhow::Result<Plugin> {
        let module_of = |name: &str| {
            let plugin = self.session.plugin_defining(name).map(|plugin| plugin.file_name("dll"));
            plugin.or_else(|| self.importable.get(name).cloned())
        };
        way.link(object, libraries, &module_of)
    }

    /// Whether a plugin with no code of its own would refer to this data just as often.
    pub fn is_idle(&self, plugin: &Plugin, data: &str, cancel: &Cancel) -> anyhow::Result<bool> {
        let empty = self.empty_object(cancel)?;
        Ok(empty.is_some_and(|empty| empty.data().references.get(data) == plugin.data.references.get(data)))
    }

    fn draft(&self, text: &str, file: Option<&str>) -> Result<Draft<'_>, Failure> {
        Draft::new(&self.session, text, file).map_err(|refusal| {
            let text = session::syntax::normalise(text);
            Reporter { session: &self.session, origin: file.unwrap_or("input"), text: &text }
                .refusal(&refusal)
        })
    }

    fn refused(&self, draft: &Draft, refusal: &Refusal) -> Failure {
        self.reporter(draft).refusal(refusal)
    }

    fn reporter<'a>(&'a self, draft: &'a Draft) -> Reporter<'a> {
        Reporter { session: &self.session, origin: draft.origin(), text: draft.text() }
    }
}
