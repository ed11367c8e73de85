//! Evaluates a submission: builds it, runs it in the host, and keeps the session in step with what ran.

use super::ahead::Ahead;
use super::batches::Batches;
use super::complete::Completer;
use super::connection::Connection;
use super::interrupts::Interrupts;
use super::prepare::{Prepared, Shared};
use super::reply::{Failure, FailureKind, Reply, Sink, Value};
use super::settings::Settings;
use super::start::{Options, Target};
use super::startup::Startup;
use super::{backtrace, commands};
use crate::binary::Plugin;
use crate::build::{Cancel, Workspace};
use crate::host::{Outcome, PluginId};
use crate::session::syntax::normalise;
use crate::session::{Plan, Submission, readable};
use anyhow::Result;
use std::time::Duration;

const DEEPEST_SCRIPT: u32 = 16;

pub struct Evaluator {
    pub(super) engine: Shared,
    pub(super) connection: Connection,
    pub(super) settings: Settings,
    /// The session of the host before the last `.restart`.
    pub(super) replayable: Vec<Submission>,
    pub(super) has_quit: bool,
    pub(super) interrupts: Interrupts,
    pub(super) completer: Completer,
    /// The last submission that was no command, even if it failed.
    pub(super) last_code: String,
    pub(super) startup: Startup,
    pub(super) batches: Batches,
    ahead: Ahead,
    script_depth: u32,
    // Last, since the fields above have files in it.
    pub(super) workspace: Workspace,
}

/// A submission that succeeded.
#[derive(Default)]
pub struct Ran {
    pub value: Option<Value>,
    pub took: Duration,
}

impl Evaluator {
    pub fn start(options: &Options, sink: &mut dyn Sink) -> Result<Self> {
        let interrupts = Interrupts::install()?;
        let workspace = Workspace::create()?;
        let cancel = interrupts.watch_build(Cancel::default());
        let (mut connection, mut engine) = Connection::open(options, &workspace, &cancel)?;
        let (session, settings) = connection.stashed(sink)?.unwrap_or_default();
        engine.session = session;
        let engine = Shared::new(engine);
        let mut this = Self {
            ahead: Ahead::new(engine.clone()),
            engine,
            connection,
            settings: Settings::default(),
            replayable: Vec::new(),
            has_quit: false,
            completer: Completer::default(),
            last_code: String::new(),
            startup: Startup::default(),
            batches: Batches::default(),
            script_depth: 0,
            interrupts,
            workspace,
        };
        this.begin_with(settings, sink).map_err(Failure::into_error)?;
        this.run_startup_file(sink);
        this.get_ready();
        Ok(this)
    }

    /// The first steps with a new connection.
    pub(super) fn begin_with(&mut self, settings: Settings, sink: &mut dyn Sink) -> Result<(), Failure> {
        let host = &self.connection.host;
        self.interrupts.watch_host(host.interrupter(), self.connection.is_launched.then(|| host.pid()));
        self.engine.write().session.skip_to(host.first_free_id());
        self.change_settings(settings)?;
        if let Some(files) = self.connection.again.run.watch.clone() {
            self.watch(files, sink)?;
        }
        self.open_option_libraries(sink)
    }

    pub(super) fn banner(&self) -> String {
        let host = &self.connection.host;
        let name = host.executable().file_name().unwrap_or_default().to_string_lossy();
        let inside = match self.connection.again.target {
            Target::Empty => String::new(),
            _ => format!(" in {name} (process {})", host.pid()),
        };
        let paused = if self.connection.again.run.paused { " .continue enters main;" } else { "" };
        format!("livecpp{inside}: {}.{paused} Try .help", self.engine.read().builder.toolchain().describe())
    }

    /// A dot command or code.
    pub fn evaluate(&mut self, text: &str, sink: &mut dyn Sink) -> Reply {
        self.interrupts.begin();
        let text = normalise(text);
        // Only a compile error leads to an exposed local, so a first one can wait for `exposes_more`.
        let has_changed = !self.engine.read().reach.exposed().is_empty()
            && self.connection.list_exposed(&self.engine.read().reach);
        let built_ahead = self.ahead.take(if has_changed { "" } else { &text });
        if commands::is_command(&text) {
            return commands::run(self, &text, sink);
        }
        if !text.trim().is_empty() {
            self.last_code.clone_from(&text);
        }
        let built_ahead = built_ahead.and_then(|build| {
            self.interrupts.watch_build(build.cancel.clone());
            build.finish()
        });
        let prepared = match built_ahead.unwrap_or_else(|| self.prepare(&text, None)) {
            Err(failure) if failure.kind == FailureKind::Compile && self.exposes_more(sink)? => {
                self.prepare(&text, None)
            }
            prepared => prepared,
        }?;
        Ok(self.run(prepared, sink)?.value)
    }

    /// A host that has just started may not have reached its calls of `livecpp::expose` yet.
    fn exposes_more(&mut self, sink: &mut dyn Sink) -> Result<bool, Failure> {
        if self.connection.is_starting() {
            self.connection.load_support(&mut self.engine.write().session, sink)?;
        }
        Ok(self.connection.list_exposed(&self.engine.read().reach))
    }

    /// Builds and runs code. `file` names where it came from, when it was not typed.
    pub(super) fn submit(
        &mut self,
        code: &str,
        file: Option<&str>,
        sink: &mut dyn Sink,
    ) -> Result<Ran, Failure> {
        let prepared = self.prepare(code, file)?;
        self.run(prepared, sink)
    }

    pub(super) fn prepare(&self, code: &str, file: Option<&str>) -> Result<Option<Prepared>, Failure> {
        self.engine.read().prepare(code, file, &self.cancel())
    }

    /// `prepared` must have been built for the session as it is now.
    pub(super) fn run(&mut self, prepared: Option<Prepared>, sink: &mut dyn Sink) -> Result<Ran, Failure> {
        let Some(Prepared { mut plan, mut plugin, warnings, is_plain, .. }) = prepared else {
            return Ok(Ran::default());
        };
        let is_optimised = self.engine.read().optimises(plan.is_hot());
        let missing = self.bind(&mut plugin, is_optimised, sink);
        let is_suspect = missing.as_ref().map_or_else(|it| it.kind == FailureKind::Link, |it| !it.is_empty());
        if is_suspect && !is_plain {
            let plain = self.engine.read().prepare_plainly(plan.text(), plan.file(), &self.cancel())?;
            // A function that is yet to be defined is missing either way, and is no reason to give up the optimiser.
            let lacks =
                |name: &String| plain.iter().flat_map(|it| &it.plugin.imports).any(|it| it.name == *name);
            if !missing.as_ref().is_ok_and(|missing| is_optimised && missing.iter().all(lacks)) {
                return self.run(plain, sink);
            }
        }
        warnings.iter().for_each(|warnings| sink.notice(warnings));
        let missing = missing?;
        self.plan_replacements(&mut plan, &plugin, sink)?;
        let again = (!is_plain).then(|| (plan.text().to_owned(), plan.file().map(String::from)));
        let replacing =
            (!plan.host_jumps.is_empty()).then(|| PluginId(self.engine.read().session.revision()));
        let ran = self.load(plan, &plugin, &missing, sink);
        if let (Err(_), Some(id)) = (&ran, replacing) {
            // The first failure is the one to tell of.
            let _ = self.restore_host_functions(&[id], sink);
        }
        match (ran, again) {
            // Nothing of it has run.
            (Err(failure), Some((text, file))) if failure.kind == FailureKind::Link => {
                let plain = self.engine.read().prepare_plainly(&text, file.as_deref(), &self.cancel())?;
                self.run(plain.map(Prepared::without_warnings), sink)
            }
            (ran, _) => ran,
        }
    }

    /// Ties a plugin to the host. Returns the symbols that nothing defines.
    pub(super) fn bind(
        &mut self,
        plugin: &mut Plugin,
        is_optimised: bool,
        sink: &mut dyn Sink,
    ) -> Result<Vec<String>, Failure> {
        let mut engine = self.engine.write();
        self.connection.host.forget_interrupts();
        self.connection.load_support(&mut engine.session, sink)?;
        let cancel = self.cancel();
        self.connection.load_borrowed(plugin, &mut engine, &cancel, sink)?;
        engine.reach.bind::<Failure>(plugin, &engine.session)?;
        // Only without the optimiser does each use of a variable leave a reference to count.
        self.connection
            .bind(plugin, |plugin, data| Ok(!is_optimised && engine.is_idle(plugin, data, &cancel)?))?;
        let mut missing = self.connection.missing(engine.session.foreign_imports(plugin))?;
        self.connection.bind_to_local_modules(plugin, &mut missing)?;
        Ok(missing)
    }

    /// Runs a bound plugin, and takes the submission back if it fails.
    pub(super) fn load(
        &mut self,
        mut plan: Plan,
        plugin: &Plugin,
        missing: &[String],
        sink: &mut dyn Sink,
    ) -> Result<Ran, Failure> {
        let mut engine = self.engine.write();
        let session = &mut engine.session;
        // Before `arrived` is asked, so that no Ctrl-C falls between the two.
        self.connection.host.forget_interrupts();
        if self.interrupts.arrived() {
            return Err(Failure::not_started());
        }
        let (shown_type, notes) = (plan.shown_type.take(), std::mem::take(&mut plan.notes));
        let (called, jumps) =
            (std::mem::take(&mut plan.called_by_host), std::mem::take(&mut plan.host_jumps));
        let mut admission =
            session.admit(plan, plugin, missing).map_err(|needed| undefined(&needed, &self.connection))?;
        // The host may call these at any moment.
        let needed = session.needs_to_call(&called);
        if !needed.is_empty() {
            session.forget_last();
            return Err(undefined(&needed, &self.connection));
        }
        admission.redirects.extend(jumps);
        if self.settings.is_for_debugging() {
            self.connection.show_to_debugger(session, true);
        }
        let outcome = self.connection.load(&admission, plugin, missing, sink);
        let was_loaded = match &outcome {
            Ok(Outcome::Done { value, took }) => {
                notes.iter().for_each(|note| sink.notice(&format!("note: {note}")));
                let value = value.clone().zip(shown_type).map(|(text, type_name)| Value {
                    type_name: readable::text(&type_name),
                    text: readable::value(text),
                });
                return Ok(Ran { value, took: *took });
            }
            Ok(Outcome::Exception { .. } | Outcome::Fault { .. } | Outcome::Interrupted { .. }) => true,
            Ok(Outcome::NotLoaded(_) | Outcome::Withdrawn | Outcome::HostExited(_)) | Err(_) => false,
        };
        let failure = outcome.map_or_else(Failure::from, |outcome| backtrace::failure_of(&outcome, session));
        if !was_loaded {
            session.forget_last();
            return Err(failure);
        }
        drop(engine);
        if let Err(second) = self.take_back_within(1, self.connection.patience_after_failure(), sink) {
            sink.notice(&second.report);
        }
        Err(failure)
    }

    /// Takes back the last submissions, and destroys their variables.
    pub(super) fn take_back(&mut self, count: usize, sink: &mut dyn Sink) -> Result<(), Failure> {
        self.take_back_within(count, None, sink)
    }

    fn take_back_within(
        &mut self,
        count: usize,
        patience: Option<Duration>,
        sink: &mut dyn Sink,
    ) -> Result<(), Failure> {
        self.connection.ensure_alive()?;
        let retraction = self.engine.write().session.undo(count);
        // First, so that the host stops using the variables that are about to go.
        self.restore_host_functions(&retraction.plugins, sink)?;
        let engine = self.engine.read();
        match self.connection.retract(&retraction, patience, sink)? {
            Outcome::Done { .. } => Ok(()),
            outcome => Err(backtrace::failure_of(&outcome, &engine.session)),
        }
    }

    /// The work that can wait until the user has seen the result.
    pub fn get_ready(&mut self) {
        if !self.has_quit {
            let engine = self.engine.read();
            if !self.batches.is_running() {
                engine.warm(&self.cancel());
                self.connection.list_exposed(&engine.reach);
            }
            self.connection.show_to_debugger(&engine.session, false);
            self.connection.stash_unless_hurried(&engine.session, &self.settings);
        }
    }

    /// Ends a launched host. An attached one runs on, and keeps the session.
    pub fn leave(mut self, sink: &mut dyn Sink) -> Result<()> {
        self.ahead.take("");
        self.interrupts.begin();
        if !self.connection.is_launched {
            self.connection.stash(&self.engine.read().session, &self.settings);
        }
        self.end_host(sink)
    }

    /// A launched host runs the destructors of the session's variables first.
    pub(super) fn end_host(&mut self, sink: &mut dyn Sink) -> Result<()> {
        self.connection.watch = None;
        let has_submissions = !self.engine.read().session.submissions().is_empty();
        if self.connection.is_launched && self.connection.host.exited().is_none() {
            self.connection.is_ending = true;
            self.connection.finish_retracting(sink)?;
            if has_submissions {
                self.take_back(usize::MAX, sink).unwrap_or_else(|failure| sink.notice(&failure.report));
            }
        }
        self.connection.host.leave()
    }

    /// Runs a script's submissions, unless scripts are loading one another without end.
    pub(super) fn in_script(&mut self, run: impl FnOnce(&mut Self) -> Reply) -> Reply {
        if self.script_depth == DEEPEST_SCRIPT {
            return Err(Failure::request(format_args!(
                "scripts load one another more than {DEEPEST_SCRIPT} deep"
            )));
        }
        self.script_depth += 1;
        let reply = run(self);
        self.script_depth -= 1;
        reply
    }

    pub fn has_quit(&self) -> bool {
        self.has_quit
    }

    pub(super) fn ahead(&self) -> Ahead {
        self.ahead.clone()
    }

    /// For a build that Ctrl-C stops.
    pub(super) fn cancel(&self) -> Cancel {
        self.interrupts.watch_build(Cancel::default())
    }
}

fn undefined(symbols: &[String], connection: &Connection) -> Failure {
    let mut names: Vec<_> = symbols.iter().map(|symbol| format!("`{}`", readable::symbol(symbol))).collect();
    let causes = names.iter().zip(connection.explain(symbols));
    let mut notes = Vec::from_iter(
        causes.map(|(name, (reason, cure))| format!("\nnote: {name}: {reason}\n  fix: {cure}")),
    );
    names.dedup();
    notes.dedup();
    Failure::new(
        FailureKind::Link,
        format_args!("undefined symbol {}; nothing ran{}", names.join(", "), notes.concat()),
    )
}
