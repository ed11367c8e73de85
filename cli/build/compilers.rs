//! Runs the compiler on a plugin's source, and keeps one waiting for the next.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::delayed::Delayed;
use super::embedded::Embedded;
use super::pch::Pch;
use super::progress::explain;
use super::ready_made::Stock;
use super::snapshot::Mirror;
use super::step::{LIST_INPUTS, Spent, Step};
use super::{Cancel, Cancelled, Compiled, Inputs, Source, Workspace};
use crate::os::group::INPUT_PATH;
use crate::toolchain::{System, Toolchain, parse_diagnostics};

const SOURCE_FILE: &str = "plugin.cpp";
const OBJECT_FILE: &str = "plugin.o";

/// Lines that come sooner than this after one another are not from a person.
const HURRY: Duration = Duration::from_millis(50);
/// A person's line gets both cores for this long, before the next compiler starts to warm up.
const SHORT_BUILD: Duration = Duration::from_millis(25);

/// Reports each use of `__DATE__`, `__TIME__` and `__TIMESTAMP__`, even through a macro.
pub const CLOCK_WARNING: &str = "-Wdate-time";

pub struct Compilers {
    pub toolchain: Toolchain,
    pub embedded: Embedded,
    waiting: Mutex<Option<Waiting>>,
    /// Whether the last one had no time to get ready.
    is_hurried: AtomicBool,
    spent: Spent,
    pub pch: Pch,
    // Last, since the fields above have files in it.
    pub workspace: Workspace,
}

/// A compiler that has loaded the precompiled headers and a prefix, and waits for a body.
struct Waiting {
    prefix: String,
    step: Step,
    stock: Option<Arc<Stock>>,
    since: Instant,
}

impl Compilers {
    pub fn new(toolchain: Toolchain, embedded: Embedded, pch: Pch, workspace: Workspace) -> Self {
        Self {
            toolchain,
            embedded,
            waiting: Mutex::default(),
            is_hurried: AtomicBool::new(true),
            spent: Spent::default(),
            pch,
            workspace,
        }
    }

    /// Runs `meanwhile` once the compiler has its input, with the job that replaces a waiting compiler.
    pub fn run(
        self: &Arc<Self>,
        source: &Source,
        flags: &[&str],
        stock: Option<&Arc<Stock>>,
        cancel: &Cancel,
        meanwhile: impl Fn(Option<Delayed>),
    ) -> Result<Compiled> {
        let suits = |it: &mut Waiting| {
            it.prefix == source.prefix && flags.is_empty() && it.stock.is_some() == stock.is_some()
        };
        cancel.wait_for_free_core();
        ensure!(!cancel.is_cancelled(), Cancelled);
        let warm = self.waiting().take_if(suits);
        if let Some(warm) = warm {
            let is_hurried = warm.since.elapsed() < HURRY;
            self.is_hurried.store(is_hurried, Ordering::Relaxed);
            let (this, prefix, stock) = (self.clone(), warm.prefix, stock.cloned());
            let pause = if is_hurried { Duration::ZERO } else { SHORT_BUILD };
            let own_cancel = cancel.clone();
            let replace = move || {
                own_cancel.wait_for_free_core();
                this.replace(&prefix, stock.as_ref());
            };
            let compiled =
                self.feed(warm.step, source, cancel, || meanwhile(Some(Delayed::start(pause, replace))))?;
            let may_be_stale = compiled.inputs.is_doubtful() && source.prefix.contains("include");
            if !may_be_stale {
                return Ok(compiled);
            }
            explain("compile: a header may have changed while the compiler waited");
        }
        self.feed(self.start(&source.prefix, flags, stock)?, source, cancel, || meanwhile(None))
    }

    /// Keeps one compiler waiting for a source with this prefix.
    pub fn warm(&self, prefix: &str, stock: Option<&Arc<Stock>>) {
        let is_same = |it: &Waiting| it.stock.as_ref().map(Arc::as_ptr) == stock.map(Arc::as_ptr);
        let mut waiting = self.waiting();
        if !waiting.as_ref().is_some_and(|it| it.prefix == prefix && is_same(it)) {
            *waiting = self.start_waiting(prefix, stock);
        }
        drop(waiting);
        self.spent.clear();
    }

    pub fn waiting_prefix(&self) -> Option<String> {
        self.waiting().as_ref().map(|it| it.prefix.clone())
    }

    pub fn stop_waiting(&self) {
        *self.waiting() = None;
    }

    /// The start of a command that compiles in a folder with the precompiled header, then `words`.
    pub fn command<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> Result<Vec<String>> {
        let mut command = self.toolchain.plugin_command();
        command.extend(self.embedded.include_flags());
        command.extend(words.into_iter().map(String::from));
        Ok(match self.mirror()? {
            Some(mirror) => mirror.redirect(command),
            None => command,
        })
    }

    pub fn mirror(&self) -> Result<Option<&Mirror>> {
        self.toolchain.snapshot().mirror(self.toolchain.is_clang())
    }

    /// Leaves alone a compiler that `warm` has started since, for a newer prefix.
    fn replace(&self, prefix: &str, stock: Option<&Arc<Stock>>) {
        let mut waiting = self.waiting();
        if waiting.is_none() {
            *waiting = self.start_waiting(prefix, stock);
        }
    }

    /// A failure to start shows again, as an error, in `run`.
    fn start_waiting(&self, prefix: &str, stock: Option<&Arc<Stock>>) -> Option<Waiting> {
        let warm_up =
            stock.filter(|_| !self.is_hurried.load(Ordering::Relaxed)).map_or("", |it| it.warm_up());
        let step = self.start(&format!("{warm_up}{prefix}"), &[], stock).ok()?;
        Some(Waiting { prefix: prefix.to_owned(), step, stock: stock.cloned(), since: Instant::now() })
    }

    /// The compiler blocks where it includes its own stdin. If livecpp dies, the pipe closes and it ends.
    fn start(&self, prefix: &str, flags: &[&str], stock: Option<&Arc<Stock>>) -> Result<Step> {
        let working_dir = std::env::current_dir().context("the working directory is gone")?;
        let working_dir = working_dir.to_string_lossy();
        let files = ["-iquote", &working_dir, CLOCK_WARNING, "-c", SOURCE_FILE, "-o", OBJECT_FILE];
        let mut command = self.command(files.into_iter().chain(LIST_INPUTS).chain(flags.iter().copied()))?;
        stock.inspect(|_| Stock::use_in(&mut command));
        Step::compile(&self.toolchain, "compile", self.workspace.path(), &command, |folder| {
            self.pch.link_into(folder)?;
            stock.map_or(Ok(()), |stock| stock.link_into(folder))?;
            fs_err::write(
                folder.join(SOURCE_FILE),
                format!("{prefix}\n#line 1 \"{SOURCE_FILE}\"\n#include \"{INPUT_PATH}\"\n"),
            )
        })
    }

    fn feed(
        &self,
        mut step: Step,
        source: &Source,
        cancel: &Cancel,
        meanwhile: impl FnOnce(),
    ) -> Result<Compiled> {
        let succeeded = step.finish_at(
            self.renames_object().then_some(OBJECT_FILE),
            source.body.as_bytes(),
            cancel,
            || {
                meanwhile();
                self.spent.clear();
            },
        )?;
        let object = succeeded.then(|| fs_err::read(step.file(OBJECT_FILE))).transpose()?;
        let mut messages = step.messages()?;
        if let Some(mirror) = self.mirror()? {
            messages = messages.replace(&*mirror.root().to_string_lossy(), "");
        }
        let mut diagnostics = parse_diagnostics(&messages, !succeeded);
        for diagnostic in &mut diagnostics {
            // Every body is included from the end of the prefix, which tells the user nothing.
            diagnostic
                .notes
                .retain(|note| note.location.as_ref().is_none_or(|place| place.file != SOURCE_FILE));
        }

        let search_dirs = [&[PathBuf::from(".")], self.toolchain.include_dirs()].concat();
        let is_extra = |header: &Path| {
            header != Path::new(INPUT_PATH)
                && !self.pch.freezes(header, &self.toolchain)
                && !self.embedded.holds(header)
        };
        let unlisted = || if source.mentions("include") { Inputs::unknown() } else { Inputs::default() };
        let inputs = step.inputs(&search_dirs, is_extra).unwrap_or_else(unlisted);
        self.spent.push(step);
        Ok(Compiled { object, diagnostics, inputs })
    }

    /// clang writes the object under another name, and renames it once the list of inputs is written too.
    fn renames_object(&self) -> bool {
        let writes_in_place =
            |flag: &String| ["integrated-as", "temp-file"].iter().any(|it| flag.contains(it));
        self.toolchain.is_clang()
            && self.toolchain.platform().system == System::Linux
            && !self.toolchain.program_command().iter().any(writes_in_place)
    }

    fn waiting(&self) -> MutexGuard<'_, Option<Waiting>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
