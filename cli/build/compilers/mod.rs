//! Runs the compiler on a plugin's source, and keeps one waiting for the next.

mod head;
mod layer;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::delayed::Delayed;
use super::embedded::Embedded;
use super::pch::Pch;
use super::progress::explain;
use super::ready_made::Stock;
use super::shortcuts::{Shortcut, Shortcuts};
use super::snapshot::Mirror;
use super::step::{LIST_INPUTS, LastInputs, Spent, Step};
use super::{Cancel, Cancelled, Compiled, Inputs, Source, Workspace};
use crate::os::group::INPUT_PATH;
use crate::toolchain::{System, Toolchain, check_for_crash, parse_diagnostics};
use head::Head;
pub use head::HeadMaker;
pub use layer::Layer;

const SOURCE_FILE: &str = "plugin.cpp";
/// In a folder of its own, where an `#include` finds none of the step's files.
const BODY_FILE: &str = "livecpp-input/0";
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
    pub shortcuts: Arc<Shortcuts>,
    /// Read when a header is first chained to the prelude.
    prelude_macros: OnceLock<Vec<String>>,
    waiting: Mutex<Option<Waiting>>,
    head: Mutex<Option<Arc<Head>>>,
    /// Whether the last one had no time to get ready.
    is_hurried: AtomicBool,
    last_inputs: LastInputs,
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
    head: Option<Arc<Head>>,
    awaits_body: bool,
    since: Instant,
}

#[derive(Clone, Copy)]
enum Body<'a> {
    Given(&'a str),
    /// The compiler blocks where it includes its own stdin. If livecpp dies, the pipe closes and it ends.
    Awaited {
        warm_up: &'a str,
    },
}

impl Compilers {
    pub fn new(
        toolchain: Toolchain,
        shortcuts: Arc<Shortcuts>,
        pch: Pch,
        workspace: &Workspace,
    ) -> Result<Self> {
        let (prelude_macros, waiting, head, last_inputs, spent) = Default::default();
        Ok(Self {
            toolchain,
            embedded: Embedded::in_cache()?,
            shortcuts,
            prelude_macros,
            waiting,
            head,
            is_hurried: AtomicBool::new(true),
            last_inputs,
            spent,
            pch,
            workspace: workspace.clone(),
        })
    }

    /// Runs `meanwhile` once the compiler has its input, with the job that replaces a waiting compiler.
    /// `flags` must not change what the source means.
    pub fn run(
        self: &Arc<Self>,
        source: &Source,
        flags: &[&str],
        stock: Option<&Arc<Stock>>,
        cancel: &Cancel,
        meanwhile: impl Fn(Option<Delayed>),
    ) -> Result<Compiled> {
        cancel.wait_for_free_core();
        ensure!(!cancel.is_cancelled(), Cancelled);
        let suits = |it: &mut Waiting| {
            flags.is_empty() && it.prefix == source.prefix && it.stock.is_some() == stock.is_some()
        };
        let (warm, stock) = (self.waiting().take_if(suits), stock.cloned());
        if let Some(warm) = warm {
            let is_hurried = warm.since.elapsed() < HURRY;
            self.is_hurried.store(is_hurried, Ordering::Relaxed);
            let (this, prefix, stock, own_cancel) =
                (self.clone(), warm.prefix.clone(), stock.clone(), cancel.clone());
            let pause = if is_hurried { Duration::ZERO } else { SHORT_BUILD };
            let replace = move || {
                own_cancel.wait_for_free_core();
                this.replace(&prefix, stock);
            };
            let compiled =
                self.feed(warm, source, cancel, || meanwhile(Some(Delayed::start(pause, replace))))?;
            let may_be_stale = compiled.inputs.is_doubtful() && source.prefix.contains("include");
            if !may_be_stale {
                return Ok(compiled);
            }
            explain("compile: a header may have changed while the compiler waited");
        }
        let head = self.head_for(&source.prefix, &stock).filter(|head| head.inputs.unchanged());
        self.feed(
            self.start(&source.prefix, Body::Given(&source.body), flags, stock, head)?,
            source,
            cancel,
            || meanwhile(None),
        )
    }

    /// With `flags` added, and nothing but the prelude precompiled.
    pub fn run_alone(&self, source: &Source, flags: &[&str], cancel: &Cancel) -> Result<Compiled> {
        self.feed(
            self.start(&source.prefix, Body::Given(&source.body), flags, None, None)?,
            source,
            cancel,
            || (),
        )
    }

    /// Keeps one compiler waiting for a source with this prefix.
    pub fn warm(&self, prefix: &str, stock: Option<Arc<Stock>>) {
        if self.shortcuts.allows(Shortcut::WaitingCompiler) {
            self.keep_waiting(&mut self.waiting(), prefix, stock);
        }
        self.spent.clear();
    }

    /// Gives the waiting compiler the latest head, and the stock that `stock_for` has for its prefix.
    pub fn renew(&self, stock_for: impl FnOnce(&str, Option<Arc<Stock>>) -> Option<Arc<Stock>>) {
        let mut waiting = self.waiting();
        if let Some((prefix, stock)) = waiting.as_ref().map(|it| (it.prefix.clone(), it.stock.clone())) {
            self.keep_waiting(&mut waiting, &prefix, stock_for(&prefix, stock));
        }
    }

    pub fn stop_waiting(&self) {
        *self.waiting() = None;
    }

    /// The start of a command that compiles in a folder with the precompiled header, then `words`.
    pub fn command<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> Result<Vec<String>> {
        self.toolchain.plugin_side(self.toolchain.plugin_command(), words)
    }

    /// Compiles each later source whose prefix starts with `text` after a precompiled form of that.
    pub fn precompile_head(&self, text: &str, cancel: &Cancel) -> Result<()> {
        self.use_head(Head::of(text, None, Inputs::default(), self, cancel)?);
        Ok(())
    }

    pub fn mirror(&self) -> Result<Option<&Mirror>> {
        self.toolchain.snapshot().mirror(self.toolchain.is_clang())
    }

    /// The prefix that a compiler waits with, and its stock.
    fn awaited(&self) -> Option<(String, Option<Arc<Stock>>)> {
        self.waiting().as_ref().map(|it| (it.prefix.clone(), it.stock.clone()))
    }

    fn use_head(&self, head: Head) {
        *self.head() = Some(Arc::new(head));
        self.renew(|_, stock| stock);
    }

    fn head_for(&self, prefix: &str, stock: &Option<Arc<Stock>>) -> Option<Arc<Head>> {
        let head = self.head().clone()?;
        head.suits(prefix, stock.is_some(), self.mirror().ok()?.is_some()).then_some(head)
    }

    /// Leaves alone a compiler that `warm` has started since, for a newer prefix.
    fn replace(&self, prefix: &str, stock: Option<Arc<Stock>>) {
        let mut waiting = self.waiting();
        if waiting.is_none() {
            self.keep_waiting(&mut waiting, prefix, stock);
        }
    }

    /// A failure to start shows again, as an error, in `run`.
    fn keep_waiting(&self, waiting: &mut Option<Waiting>, prefix: &str, stock: Option<Arc<Stock>>) {
        let head = self.head_for(prefix, &stock);
        if waiting
            .as_ref()
            .is_some_and(|it| it.prefix == prefix && is_same(&it.stock, &stock) && is_same(&it.head, &head))
        {
            return;
        }
        // g++ would parse it after Enter, and after a head the session's macros would be in force.
        let warms_up =
            self.toolchain.is_clang() && head.is_none() && !self.is_hurried.load(Ordering::Relaxed);
        let warm_up = stock.as_ref().filter(|_| warms_up).map_or("", |it| it.warm_up());
        *waiting = self.start(prefix, Body::Awaited { warm_up }, &[], stock.clone(), head).ok();
    }

    fn start(
        &self,
        prefix: &str,
        body: Body,
        flags: &[&str],
        stock: Option<Arc<Stock>>,
        head: Option<Arc<Head>>,
    ) -> Result<Waiting> {
        let working_folder = working_folder()?;
        let files = ["-iquote", &working_folder, CLOCK_WARNING, "-c", SOURCE_FILE, "-o", OBJECT_FILE];
        let mut command = self.command(files.into_iter().chain(LIST_INPUTS).chain(flags.iter().copied()))?;
        let layer = head.as_ref().map(|it| &it.layer).or(stock.as_ref().map(|it| &it.layer));
        layer.inspect(|layer| layer.use_in(&mut command));
        let rest = head.as_ref().map_or(prefix, |head| head.rest_of(prefix));
        let step = Step::compile(&self.toolchain, "compile", self.workspace.path(), &command, |folder| {
            self.pch.link_into(folder)?;
            layer.map_or(Ok(()), |layer| layer.link_into(folder))?;
            let (warm_up, input) = match body {
                Body::Awaited { warm_up } => (warm_up, INPUT_PATH),
                Body::Given(text) => {
                    fs_err::create_dir(folder.join(BODY_FILE).parent().expect("it has a folder"))?;
                    fs_err::write(folder.join(BODY_FILE), text).map(|()| ("", BODY_FILE))?
                }
            };
            fs_err::write(
                folder.join(SOURCE_FILE),
                format!("{warm_up}{rest}\n#line 1 \"{SOURCE_FILE}\"\n#include \"{input}\"\n"),
            )
        })?;
        let awaits_body = matches!(body, Body::Awaited { .. });
        Ok(Waiting { prefix: prefix.to_owned(), step, stock, head, awaits_body, since: Instant::now() })
    }

    fn feed(
        &self,
        Waiting { mut step, head, awaits_body, .. }: Waiting,
        source: &Source,
        cancel: &Cancel,
        meanwhile: impl FnOnce(),
    ) -> Result<Compiled> {
        let mut of_head = Inputs::default();
        let last_file = (awaits_body && self.renames_object()).then_some(OBJECT_FILE);
        let input = if awaits_body { source.body.as_bytes() } else { &[] };
        let succeeded = step.finish_at(last_file, input, cancel, || {
            meanwhile();
            of_head = head.as_ref().map(|head| self.inputs_of(head)).unwrap_or_default();
            self.spent.clear();
        })?;
        let object = succeeded.then(|| fs_err::read(step.file(OBJECT_FILE))).transpose()?;
        let mut messages = step.messages()?;
        if !succeeded {
            check_for_crash(&messages)?;
        }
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
        let inputs = step.inputs_as(&self.last_inputs, || step.inputs(&search_dirs, is_extra));
        let inputs = inputs.unwrap_or_else(unlisted).and(of_head);
        self.spent.push(step);
        Ok(Compiled { object, diagnostics, inputs })
    }

    /// A head with an edited header is given up, and what was compiled with it is doubtful.
    fn inputs_of(&self, head: &Arc<Head>) -> Inputs {
        if head.inputs.unchanged() {
            return head.inputs.clone();
        }
        self.head().take_if(|latest| Arc::ptr_eq(latest, head));
        Inputs::unknown()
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

    fn head(&self) -> MutexGuard<'_, Option<Arc<Head>>> {
        self.head.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_same<T>(one: &Option<Arc<T>>, other: &Option<Arc<T>>) -> bool {
    one.as_ref().map(Arc::as_ptr) == other.as_ref().map(Arc::as_ptr)
}

fn working_folder() -> Result<String> {
    Ok(std::env::current_dir().context("the working directory is gone")?.to_string_lossy().into_owned())
}
