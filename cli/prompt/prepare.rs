//! From text to a linked plugin. Changes neither the session nor the host, so it may run before Enter.

use super::compiling::KnownHeaders;
use super::diagnostics::Reporter;
use super::reply::{Failure, FailureKind};
use crate::binary::import_library::Flavor;
use crate::binary::{LinkedFile, Linking, Object, Plugin};
use crate::build::{Builder, Cancel, Compiled, Inputs, Libraries, Optimiser, Source};
use crate::reach::{Attempt, Context, Lesson, Reach};
use crate::session::syntax::Refusal;
use crate::session::{self, Borrowed, Draft, LAST_STATEMENTS, Plan, Session, takes_lock};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

pub const SCOPE_COMMAND: &str = ".scope ";

/// What a build reads.
pub struct Engine {
    pub session: Session,
    pub builder: Builder,
    /// Unless `.O` has set one level for all submissions.
    pub optimiser: Option<Optimiser>,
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
    /// The headers that it was built from, beyond the precompiled ones.
    inputs: Vec<Inputs>,
}

impl Prepared {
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
        if let Some(name) = text.strip_prefix(SCOPE_COMMAND) {
            let scope = self.context(cancel).scope(&super::files::path_in(name).to_string_lossy())?;
            let mut draft = Draft::of_command(&self.session, text);
            draft.borrow(vec![Borrowed::marker(0)], vec![scope]);
            return self.build(draft, Vec::new(), cancel);
        }
        self.prepare_draft(self.draft(text, file)?, file, cancel)
    }

    /// The same submission again, however long it may run.
    pub fn prepare_unoptimised(&self, plan: &Plan, cancel: &Cancel) -> Result<Option<Prepared>, Failure> {
        self.prepare_draft(self.draft(plan.text(), plan.file())?.kept_cold(), plan.file(), cancel)
    }

    fn prepare_draft(
        &self,
        mut draft: Draft,
        file: Option<&str>,
        cancel: &Cancel,
    ) -> Result<Option<Prepared>, Failure> {
        let text = &draft.text().clone();
        if !draft.splice_includes(&self.builder) {
            return self.build(draft, Vec::new(), cancel);
        }
        match self.build(draft, vec![Inputs::unknown()], cancel) {
            // Only the compiler's own reading of the file can say where in it the error lies.
            Err(mut failure) if failure.kind == FailureKind::Compile => {
                failure.report += "\nnote: livecpp could not take over the variables that an included file defines; \
                                   make them inline, or precompile the file in the host's prelude";
                self.build(self.draft(text, file)?, Vec::new(), cancel).and(Err(failure))
            }
            built => built,
        }
    }

    fn build(
        &self,
        mut draft: Draft,
        mut inputs: Vec<Inputs>,
        cancel: &Cancel,
    ) -> Result<Option<Prepared>, Failure> {
        while let Some((probe, source)) = draft.probe().map_err(|refusal| self.refused(&draft, &refusal))? {
            let (object, compiled) = self.compile(&draft, &source, cancel)?;
            inputs.push(compiled.inputs);
            draft.answer(&probe, &object).map_err(|refusal| self.refused(&draft, &refusal))?;
        }
        if draft.is_empty() {
            return Ok(None);
        }
        // The errors of the likelier reading of the piece that is now being read the other way.
        let mut likelier: Option<(std::ops::RangeInclusive<_>, Failure)> = None;
        let mut attempt = Attempt::new(self.context(cancel), false);
        let (reading, mut object, compiled) = loop {
            let reading = draft.read().map_err(|refusal| self.refused(&draft, &refusal))?;
            let mut compiled = self.compile_reading(&reading, attempt.flags(), cancel)?;
            if let Some(object) = compiled.object.take() {
                let object = Object::parse(object)?;
                if self.optimises(reading.is_hot) && takes_lock(&object) {
                    draft = draft.kept_cold();
                    continue;
                }
                if draft.learn_members(&reading, &object) || attempt.describe(&mut draft, &object)? {
                    continue;
                }
                break (reading, object, compiled);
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
                    return self.build(draft, inputs, cancel).and(Err(failure));
                }
                None => return Err(failure),
            }
        };
        let plan = draft.plan(reading, &mut object, self.builder.toolchain().uses_libstdcxx());
        self.check(&attempt, &draft, &object, Some(&plan))?;
        let plugin = self.link(object, cancel)?;
        inputs.push(compiled.inputs);
        let warnings = self.reporter(&draft).warnings(&compiled.diagnostics);
        Ok(Some(Prepared { plan, plugin, warnings, inputs }))
    }

    /// The type of an expression, which is compiled and never run.
    pub fn type_of(&self, expression: &str, cancel: &Cancel) -> Result<String, Failure> {
        let (mut draft, mut attempt) =
            (self.draft(expression, None)?, Attempt::new(self.context(cancel), true));
        let object = loop {
            let mut compiled = self.builder.compile_with(&draft.type_question(), attempt.flags(), cancel)?;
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
        attempt.check(draft, object, plan)?.map_or(Ok(()), |refusal| Err(self.refused(draft, &refusal)))
    }

    fn context<'a>(&'a self, cancel: &'a Cancel) -> Context<'a> {
        Context { reach: &self.reach, session: &self.session, builder: &self.builder, cancel }
    }

    /// The plugin that all others rely on.
    pub fn support(&self, cancel: &Cancel) -> anyhow::Result<Plugin> {
        let compiled = self.builder.compile(&Builder::support_source(), cancel)?;
        let Some(object) = compiled.object else {
            let messages: Vec<_> =
                compiled.diagnostics.into_iter().map(|diagnostic| diagnostic.message).collect();
            anyhow::bail!(
                "livecpp's own support code does not compile with these flags:\n{}",
                messages.join("\n")
            );
        };
        self.link_with(Object::parse(object)?, Libraries::All, cancel)
    }

    pub(super) fn link(&self, object: Object, cancel: &Cancel) -> anyhow::Result<Plugin> {
        self.link_with(object, Libraries::Needed, cancel)
    }

    fn link_with(&self, object: Object, libraries: Libraries, cancel: &Cancel) -> anyhow::Result<Plugin> {
        let run =
            |object: &[u8], others: &[LinkedFile]| self.builder.link_with(object, others, libraries, cancel);
        let module_of = |name: &str| {
            let plugin = self.session.plugin_defining(name).map(|plugin| plugin.file_name("dll"));
            plugin.or_else(|| self.importable.get(name).cloned())
        };
        let flavor = if self.builder.toolchain().has_microsoft_abi() { Flavor::Msvc } else { Flavor::Gnu };
        object.link(&Linking { run: &run, last: LAST_STATEMENTS, module_of: &module_of, flavor })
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

    fn compile(
        &self,
        draft: &Draft,
        source: &Source,
        cancel: &Cancel,
    ) -> Result<(Object, Compiled), Failure> {
        let mut compiled = self.builder.compile(source, cancel)?;
        match compiled.object.take() {
            Some(object) => Ok((Object::parse(object)?, compiled)),
            None => Err(self.reporter(draft).errors(&compiled.diagnostics)),
        }
    }

    fn refused(&self, draft: &Draft, refusal: &Refusal) -> Failure {
        self.reporter(draft).refusal(refusal)
    }

    fn reporter<'a>(&'a self, draft: &'a Draft) -> Reporter<'a> {
        Reporter { session: &self.session, origin: draft.origin(), text: draft.text() }
    }
}
