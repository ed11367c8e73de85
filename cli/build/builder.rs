//! Compiles and links plugins: from the cache, else with a compiler that is already waiting.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, ensure};

use super::cache::{Cache, Key};
use super::compilers::{CLOCK_WARNING, Compilers, HeadMaker};
use super::delayed::Delayed;
use super::embedded;
use super::linker::{Libraries, PluginLinker};
use super::pch::Pch;
use super::progress::explain;
use super::ready_made::{self, ReadyMade};
use super::shortcuts::{Shortcut, Shortcuts};
use super::snapshot::Mirror;
use super::step::find_ninja;
use super::{Cancel, Cancelled, Inputs, LateBuilder, Workspace};
use crate::binary::{LinkedFile, Plugin};
use crate::toolchain::{Diagnostic, Severity, Toolchain};

/// These look at files that the compiler does not list.
const UNLISTED_READS: &[&str] = &["__has_include", "__has_embed", ".incbin"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Source {
    /// The session's declarations, which are known before the user types.
    pub prefix: String,
    /// This submission.
    pub body: String,
}

#[derive(Clone, Debug)]
pub struct Compiled {
    /// `None` when there are compile errors.
    pub object: Option<Vec<u8>>,
    pub diagnostics: Vec<Diagnostic>,
    /// The headers read beyond the precompiled one.
    pub inputs: Inputs,
}

pub struct Builder {
    /// Unset until [`Builder::use_ready_made`], and None where the toolchain cannot.
    ready_made: OnceLock<Option<ReadyMade>>,
    head_maker: OnceLock<HeadMaker>,
    /// Starts the next waiting compiler.
    replacing: Mutex<Option<Delayed>>,
    compilers: Arc<Compilers>,
    linker: Arc<PluginLinker>,
    cache: Cache,
    /// Whether the waiting compiler reads the snapshot's mirror.
    is_mirrored: AtomicBool,
}

impl Builder {
    pub const OPTIMISING_LEVEL: &str = "2";

    /// Builds or reuses the precompiled header: livecpp's prelude, then the headers in `prelude`.
    pub fn new(
        toolchain: Toolchain,
        prelude: &[PathBuf],
        workspace: &Workspace,
        cancel: &Cancel,
    ) -> Result<Builder> {
        find_ninja()?;
        let shortcuts = Arc::new(Shortcuts::of(&toolchain));
        let pch = Pch::get(&toolchain, prelude, &shortcuts, workspace, cancel)?;
        Self::with(toolchain, shortcuts, pch, workspace)
    }

    fn with(
        toolchain: Toolchain,
        shortcuts: Arc<Shortcuts>,
        pch: Pch,
        workspace: &Workspace,
    ) -> Result<Builder> {
        let cache = Cache::open()?;
        let linker = Arc::new(PluginLinker::new(&toolchain, shortcuts.clone(), &cache, workspace)?);
        let compilers = Arc::new(Compilers::new(toolchain, shortcuts, pch, workspace)?);
        Ok(Builder {
            ready_made: OnceLock::new(),
            head_maker: OnceLock::new(),
            replacing: Mutex::default(),
            compilers,
            linker,
            cache,
            is_mirrored: AtomicBool::new(false),
        })
    }

    /// For the submissions that are worth optimising. With a header that was precompiled at -O0, GCC crashes and
    /// clang inlines nothing.
    pub fn optimising(&self, prelude: &[PathBuf]) -> Result<LateBuilder> {
        let toolchain = self.toolchain().with_optimisation(Self::OPTIMISING_LEVEL)?;
        let (prelude, workspace) = (prelude.to_vec(), self.compilers.workspace.clone());
        Ok(LateBuilder::new(move |cancel| Builder::new(toolchain, &prelude, &workspace, cancel)))
    }

    /// The same builder with no short cuts.
    pub fn plain(&self, prelude: &[PathBuf]) -> LateBuilder {
        let (toolchain, pch) = (self.toolchain().clone(), self.compilers.pch.clone());
        let (prelude, workspace) = (prelude.to_vec(), self.compilers.workspace.clone());
        LateBuilder::new(move |cancel| {
            let shortcuts = Arc::new(Shortcuts::none(&toolchain));
            pch.audit()?;
            // A session keeps the prelude that it began with.
            let pch = match pch.can_be_repeated(&toolchain) {
                true => Pch::get(&toolchain, &prelude, &shortcuts, &workspace, cancel)?,
                false => pch,
            };
            Self::with(toolchain, shortcuts, pch, &workspace)
        })
    }

    pub fn shortcuts(&self) -> &Shortcuts {
        &self.compilers.shortcuts
    }

    pub fn toolchain(&self) -> &Toolchain {
        &self.compilers.toolchain
    }

    /// The flags that find livecpp's own headers.
    pub fn include_flags(&self) -> impl Iterator<Item = String> {
        self.compilers.embedded.include_flags().into_iter()
    }

    /// Why the prelude had to be precompiled, unless the cache had it.
    pub fn precompiled_because(&self) -> Option<&str> {
        self.compilers.pch.reason.as_deref()
    }

    pub fn precompiled_headers(&self) -> impl Iterator<Item = &Path> {
        self.compilers.pch.headers()
    }

    /// The source of the support plugin, which holds what need not be compiled for each line.
    pub fn support_source() -> Source {
        Source { prefix: String::new(), body: embedded::support_includes() }
    }

    /// Keeps one compiler waiting for a source with this prefix. It does not wait for the compiler.
    pub fn warm(&self, prefix: &str) {
        self.compilers.warm(prefix, self.ready_made().and_then(|it| it.stock_for(prefix)));
        let may_chain = || self.shortcuts().may_allow(Shortcut::ChainedHeaders);
        if prefix.contains("include") && (self.head_maker.get().is_some() || may_chain()) {
            self.head_maker.get_or_init(|| HeadMaker::start(&self.compilers)).note_result();
        }
    }

    /// From now on an object may borrow functions, and then needs [`Builder::ready_made_plugin`] in the host.
    pub fn use_ready_made(&self) {
        self.ready_made.get_or_init(|| ReadyMade::start(&self.compilers, &self.linker, &self.cache));
    }

    pub fn is_ready_made(symbol: &str) -> bool {
        symbol.contains(ready_made::SUFFIX)
    }

    /// Defines every function that an object has borrowed so far.
    pub fn ready_made_plugin(&self, cancel: &Cancel) -> Result<Plugin> {
        self.ready_made().context("no functions are ready-made")?.plugin(cancel)
    }

    /// An error in the source is part of the result; `Err` means that the tools failed.
    pub fn compile(&self, source: &Source, cancel: &Cancel) -> Result<Compiled> {
        self.compile_with(source, &[], cancel)
    }

    /// With `flags` added to the plugin's own. No compiler waits for such a source.
    pub fn compile_with(&self, source: &Source, flags: &[&str], cancel: &Cancel) -> Result<Compiled> {
        let mirror = self.compilers.mirror()?;
        if mirror.is_some() && !self.is_mirrored.swap(true, Ordering::Relaxed) {
            self.compilers.stop_waiting();
        }
        let mut compiled = self.reuse_or_compile(source, flags, mirror, cancel)?;
        let unprecompiled = compiled.inputs.files().filter(|header| !self.compilers.pch.holds(header));
        if let Some(message) = self.toolchain().snapshot().objection(unprecompiled, mirror) {
            let error = Diagnostic { severity: Severity::Error, location: None, message, notes: Vec::new() };
            (compiled.object, compiled.diagnostics) = (None, vec![error]);
        }
        Ok(compiled)
    }

    fn reuse_or_compile(
        &self,
        source: &Source,
        flags: &[&str],
        mirror: Option<&Mirror>,
        cancel: &Cancel,
    ) -> Result<Compiled> {
        ensure!(!cancel.is_cancelled(), Cancelled);
        let settings =
            (&self.compilers.pch.key, self.toolchain().plugin_command(), flags, mirror.map(Mirror::root));
        let key = Key::of("object", &(settings, self.shortcuts().is_plain(), &source.prefix, &source.body));
        if let Some(((diagnostics, inputs, borrowed), object)) = self.cache.get::<(_, Inputs, Vec<_>)>(&key)
            && inputs.unchanged()
            && (borrowed.is_empty() || self.ready_made().is_some_and(|it| it.lends(&borrowed)))
        {
            explain("compile: cached");
            return Ok(Compiled { object: Some(object), diagnostics, inputs });
        }

        let meanwhile = |replacing: Option<Delayed>| {
            self.linker.warm();
            if replacing.is_some() {
                *self.replacing.lock().unwrap_or_else(PoisonError::into_inner) = replacing;
            }
        };
        let run = |stock: Option<&_>| self.compilers.run(source, flags, stock, cancel, meanwhile);
        let (mut compiled, borrowed) = match self.ready_made() {
            _ if !flags.is_empty() && flags != self.toolchain().keep_statics_flags() => {
                (self.compilers.run_alone(source, flags, cancel)?, Vec::new())
            }
            Some(ready_made) => ready_made.compile(source, run)?,
            None => (run(None)?, Vec::new()),
        };
        let reads_clock =
            compiled.diagnostics.extract_if(.., |found| found.message.contains(CLOCK_WARNING)).count() > 0;
        let is_repeatable = !reads_clock && !UNLISTED_READS.iter().any(|word| source.mentions(word));
        if let Some(object) = &compiled.object
            && is_repeatable
            && !compiled.inputs.is_doubtful()
        {
            self.cache.put(&key, &(&compiled.diagnostics, &compiled.inputs, borrowed), object);
        }
        Ok(compiled)
    }

    /// Links a shared library, whose undefined symbols are left for the loader.
    pub fn link(&self, object: &[u8], cancel: &Cancel) -> Result<Vec<u8>> {
        self.link_with(object, &[], Libraries::All, cancel)
    }

    /// `others` are further files that the linker's command names.
    pub fn link_with(
        &self,
        object: &[u8],
        others: &[LinkedFile],
        libraries: Libraries,
        cancel: &Cancel,
    ) -> Result<Vec<u8>> {
        let others = [others, self.compilers.pch.object()?.as_slice()].concat();
        self.linker.link(object, &others, libraries, cancel)
    }

    fn ready_made(&self) -> Option<&ReadyMade> {
        self.ready_made.get()?.as_ref()
    }
}

impl Compiled {
    /// For a source of livecpp's own, in which an error is a failure of the tools.
    pub fn object_or_error(self) -> Result<Vec<u8>> {
        let errors = self.diagnostics.iter().filter(|it| it.severity == Severity::Error);
        let errors = Vec::from_iter(errors.map(|error| &*error.message)).join("\n");
        self.object.context(errors)
    }
}

impl Source {
    /// With no body.
    pub fn after(prefix: &str) -> Self {
        Self { prefix: prefix.to_owned(), body: String::new() }
    }

    /// What follows each `#include` of the body.
    pub fn includes(&self) -> impl Iterator<Item = &str> {
        self.body
            .lines()
            .filter_map(|line| line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include"))
    }

    pub(super) fn mentions(&self, word: &str) -> bool {
        self.prefix.contains(word) || self.body.contains(word)
    }
}
