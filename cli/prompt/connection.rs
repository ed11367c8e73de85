//! The evaluator's dealings with one host process: placing plugins, relaying output, and keeping the stash.

use super::prepare::Engine;
use super::reply::{Failure, FailureKind, Sink};
use super::settings::Settings;
use super::start::{self, Options, Started, Target};
use super::{backtrace, debugger};
use crate::binary::image::is_for_windows;
use crate::binary::{HostSymbols, Plugin, Unshareable};
use crate::build::{Builder, Cancel, Workspace};
use crate::host::{Event, Host, Load, Outcome, Stream};
use crate::reach::Reach;
use crate::replace::{Replacer, Watch};
use crate::session::{Admission, Retraction, Session};
use anyhow::{Context, Result};
use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tempfile::TempDir;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const SHORT_LIFE: Duration = Duration::from_millis(250);

pub struct Connection {
    // Before `host`, which must outlive a save that is under way.
    pub watch: Option<Watch>,
    /// None for the built-in host.
    pub replacer: Option<Arc<Replacer>>,
    pub host: Host,
    pub is_launched: bool,
    /// Nothing waits long for a host that is about to be ended and has stopped polling.
    pub is_ending: bool,
    /// What starts this program again.
    pub again: Options,
    /// Until the first submission: a host may not be ready to load anything sooner.
    support: Option<Plugin>,
    /// Symbols that the host is known to have.
    present: HashSet<String>,
    /// Read when first needed, and for Windows at the start.
    symbols: Option<HostSymbols>,
    /// None when no other prompt could ever attach.
    next_stash: Option<Instant>,
    shown_to_debugger: Option<crate::host::PluginId>,
    plugins: TempDir,
}

impl Connection {
    /// Also returns an engine for the host, with an empty session.
    pub fn open(options: &Options, workspace: &Workspace, cancel: &Cancel) -> Result<(Self, Engine)> {
        let Started { mut host, builder, prelude, again } = start::start(options, workspace, cancel)?;
        let reach = Reach::new(host.pid(), !matches!(options.target, Target::Empty));
        let (optimiser, plain) = (Some(builder.optimising(&prelude)?), builder.plain(&prelude));
        let (session, known_headers) = Default::default();
        let symbols = is_for_windows(host.executable()).then(|| HostSymbols::of(&mut host)).transpose()?;
        let windows = symbols.as_ref().and_then(HostSymbols::of_windows);
        let importable = windows.map(|it| it.importable()).transpose()?.unwrap_or_default();
        let reach = reach.in_windows_modules(windows.map(|it| it.own_modules()).unwrap_or_default());
        let engine = Engine { session, builder, optimiser, plain, known_headers, prelude, reach, importable };
        let is_launched = !matches!(options.target, Target::Attach(_) | Target::Console);
        let replacer = || Arc::new(Replacer::new(&host, is_launched, engine.builder.toolchain(), workspace));
        let mut connection = Self {
            watch: None,
            replacer: (!matches!(options.target, Target::Empty)).then(replacer),
            host,
            is_launched,
            is_ending: false,
            again,
            support: Some(engine.support(cancel)?),
            present: HashSet::new(),
            symbols,
            next_stash: (!matches!(options.target, Target::Empty)).then(Instant::now),
            shown_to_debugger: None,
            plugins: tempfile::Builder::new().prefix("plugins").tempdir_in(workspace.path())?,
        };
        if let Some(how) = connection.ends_at_once()? {
            let note = format!("note: the host {how} at once, so it starts again and waits before main\n");
            (options.log)(Stream::Stderr, note.as_bytes());
            connection.again.run.paused = true;
            return Self::open(&connection.again, workspace, cancel);
        }
        Ok((connection, engine))
    }

    /// How a project's host ended, if it is a command-line tool that leaves no time for a prompt.
    fn ends_at_once(&mut self) -> Result<Option<String>> {
        if !matches!(self.again.target, Target::Project(_))
            || self.again.run.paused
            || self.symbols.insert(HostSymbols::of(&mut self.host)?).polls()
        {
            return Ok(None);
        }
        let deadline = Instant::now() + SHORT_LIFE;
        while self.host.exited().is_none() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(self.host.exited())
    }

    /// Whether the host exposes locals somewhere, and has run no submission yet.
    pub fn is_starting(&mut self) -> bool {
        let exposes = |symbols: HostSymbols| symbols.exposes();
        self.is_launched && self.support.is_some() && HostSymbols::of(&mut self.host).is_ok_and(exposes)
    }

    pub fn ensure_alive(&mut self) -> Result<(), Failure> {
        self.host.exited().map_or(Ok(()), |how| Err(Failure::host_exited(&how)))
    }

    pub fn load_support(&mut self, session: &mut Session, sink: &mut dyn Sink) -> Result<(), Failure> {
        self.ensure_alive()?;
        let Some(mut support) = self.support.take() else { return Ok(()) };
        self.load_own(&mut support, session, sink).inspect_err(|_| self.support = Some(support))
    }

    /// Loads the ready-made functions, if the plugin borrows one that the host lacks.
    pub fn load_borrowed(
        &mut self,
        plugin: &Plugin,
        engine: &mut Engine,
        cancel: &Cancel,
        sink: &mut dyn Sink,
    ) -> Result<(), Failure> {
        let imports = plugin.imports.iter().map(|import| import.name.as_str());
        if self.missing(imports.filter(|name| Builder::is_ready_made(name)).collect())?.is_empty() {
            return Ok(());
        }
        self.load_own(&mut engine.builder.ready_made_plugin(cancel)?, &mut engine.session, sink)
    }

    /// Loads a plugin that belongs to no submission.
    fn load_own(
        &mut self,
        plugin: &mut Plugin,
        session: &mut Session,
        sink: &mut dyn Sink,
    ) -> Result<(), Failure> {
        let id = session.take_plugin_id();
        let admission = Admission { id, file: id, bindings: Vec::new(), redirects: Vec::new() };
        self.bind(plugin, |_, _| Ok(true))?;
        match self.load(&admission, plugin, &[], sink)? {
            Outcome::Done { .. } => Ok(()),
            outcome => Err(backtrace::failure_of(&outcome, session)),
        }
    }

    /// Lets the plugin reach what the host hides, or refuses one that would get its own copy of the host's data.
    pub fn bind(
        &mut self,
        plugin: &mut Plugin,
        is_idle: impl Fn(&Plugin, &str) -> Result<bool>,
    ) -> Result<(), Failure> {
        let mut symbols = self.symbols.take().map_or_else(|| HostSymbols::of(&mut self.host), Ok)?;
        let outcome = symbols.bind(plugin, |names| self.missing(names), is_idle);
        self.symbols = Some(symbols);
        outcome
    }

    /// It has no modules if the host has ended.
    pub fn api(&mut self) -> crate::exports::Api {
        self.symbols = self.symbols.take().or_else(|| HostSymbols::of(&mut self.host).ok());
        let modules = self.symbols.iter().flat_map(HostSymbols::paths).map(Path::to_owned).collect();
        crate::exports::Api { pid: self.host.pid(), modules }
    }

    /// Why the host lacks each symbol, with the cure. Empty if the host has ended.
    pub fn explain(&self, symbols: &[String]) -> Vec<(String, String)> {
        let modules = self.symbols.as_ref().map(HostSymbols::paths).unwrap_or_default();
        crate::exports::explain(self.host.pid(), &modules, symbols).unwrap_or_default()
    }

    /// Takes out of `missing` what a module that the loader does not search has, and binds the plugin to that.
    pub fn bind_to_local_modules(
        &mut self,
        plugin: &mut Plugin,
        missing: &mut Vec<String>,
    ) -> Result<(), Failure> {
        let symbols = self.symbols.as_mut().filter(|_| !missing.is_empty());
        symbols.map_or(Ok(()), |symbols| symbols.bind_to_local_modules(plugin, missing))
    }

    /// Returns whether the host's exposed locals have changed since `reach` last heard of them.
    pub fn list_exposed(&mut self, reach: &Reach) -> bool {
        // A host that has ended is reported by whoever needs it next.
        self.host.exited().is_none() && self.host.exposed().is_ok_and(|exposed| reach.note_exposed(exposed))
    }

    /// Those of the symbols that nothing in the host defines.
    pub fn missing(&mut self, mut symbols: Vec<&str>) -> Result<Vec<String>, Failure> {
        symbols.retain(|symbol| !self.present.contains(*symbol));
        if symbols.is_empty() {
            return Ok(Vec::new());
        }
        let places =
            self.host.find(&symbols).map_err(|error| self.ensure_alive().err().unwrap_or(error.into()))?;
        let (present, missing): (Vec<_>, _) =
            symbols.into_iter().zip(places).partition(|(_, place)| place.is_some());
        self.present.extend(present.into_iter().map(|(symbol, _)| symbol.to_owned()));
        Ok(missing.into_iter().map(|(symbol, _)| symbol.to_owned()).collect())
    }

    pub fn load(
        &mut self,
        admission: &Admission,
        plugin: &Plugin,
        missing: &[String],
        sink: &mut dyn Sink,
    ) -> Result<Outcome> {
        let Admission { id, file, bindings, redirects } = admission;
        let path = self.plugins.path().join(file.file_name(plugin.extension()));
        if file == id {
            fs_err::write(&path, debugger::with_source_folder(plugin.image(missing), self.plugins.path()))?;
        }
        let load = Load { id: *id, path: &path, initialisers: &plugin.initialisers, redirects, bindings };
        self.host.run(&load, &mut |event| relay(event, sink))
    }

    pub fn show_to_debugger(&mut self, session: &Session, statements: bool) {
        debugger::write_texts(session, statements, &mut self.shown_to_debugger, self.plugins.path());
    }

    pub fn open_library(&mut self, path: &Path, sink: &mut dyn Sink) -> Result<Outcome> {
        self.host.open_library(path, &mut |event| relay(event, sink))
    }

    /// After `patience`, the host finishes it alone.
    pub fn retract(
        &mut self,
        retraction: &Retraction,
        patience: Option<Duration>,
        sink: &mut dyn Sink,
    ) -> Result<Outcome> {
        let Retraction { plugins, keep, redirects } = retraction;
        let mut relay = self.relay_unless_ending(sink);
        self.host.retract(plugins, keep, redirects, patience, &mut relay)
    }

    /// How long the report of a failure waits for the submission's destructors. The host may never run them, as
    /// when a fault has left one of its locks held. A console's own calls both run them and fetch the report.
    pub fn patience_after_failure(&self) -> Option<Duration> {
        (!matches!(self.again.target, Target::Console)).then_some(Duration::from_millis(500))
    }

    pub fn finish_retracting(&mut self, sink: &mut dyn Sink) -> Result<()> {
        let mut relay = self.relay_unless_ending(sink);
        self.host.finish_left_job(&mut relay).map(drop)
    }

    fn relay_unless_ending<'a>(&self, sink: &'a mut dyn Sink) -> impl FnMut(Event) + use<'a> {
        let (interrupter, is_ending) = (self.host.interrupter(), self.is_ending);
        move |event| match event {
            Event::Waiting if is_ending => interrupter.interrupt(),
            event => relay(event, sink),
        }
    }

    /// The code stays mapped in the host.
    pub fn remove_files(&self) -> Result<()> {
        // Windows keeps a DLL that is in use.
        fs_err::read_dir(self.plugins.path())?
            .try_for_each(|file| file.map(|it| _ = fs_err::remove_file(it.path())))?;
        Ok(())
    }

    /// What the last prompt left in the host.
    pub fn stashed(&mut self, sink: &mut dyn Sink) -> Result<Option<(Session, Settings)>> {
        let stash = if self.is_launched { Vec::new() } else { self.host.stashed()? };
        if stash.is_empty() {
            return Ok(None);
        }
        let Some(stash) = stash.strip_prefix(format!("{VERSION}\n").as_bytes()) else {
            sink.notice(
                "note: another version of livecpp made this host's last session, so a new one starts",
            );
            return Ok(None);
        };
        serde_json::from_slice(stash).context("cannot read the session that the host keeps")
    }

    /// Keeps the session in the host, where the next prompt finds it even if this one is killed.
    pub fn stash(&mut self, session: &Session, settings: &Settings) {
        let started = Instant::now();
        let mut stash = format!("{VERSION}\n").into_bytes();
        // A host that is gone has no use for it.
        let _ = serde_json::to_writer(&mut stash, &(session, settings)).map(|()| self.host.stash(&stash));
        self.next_stash = Some(Instant::now() + started.elapsed() * 10);
    }

    /// Spends at most a tenth of the time on stashing, however long the session and fast the input.
    pub fn stash_unless_hurried(&mut self, session: &Session, settings: &Settings) {
        if self.next_stash.is_some_and(|next| next <= Instant::now()) {
            self.stash(session, settings);
        }
    }
}

impl From<Unshareable> for Failure {
    fn from(Unshareable(message): Unshareable) -> Self {
        Self::new(FailureKind::Link, message)
    }
}

fn relay(event: Event, sink: &mut dyn Sink) {
    match event {
        Event::Output(stream, bytes) => sink.output(stream, bytes),
        Event::Waiting => sink.notice("waiting for the host to call livecpp::poll(); Ctrl-C gives up"),
        Event::LeftJobFailed => {
            sink.notice("note: a destructor of the submission that failed has failed too")
        }
        Event::InterruptPending => {
            sink.notice("waiting for a call into the host or a library to return; Ctrl-C again abandons it")
        }
    }
}
