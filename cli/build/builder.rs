//! Compiles and links plugins: from the cache, else with a compiler that is already waiting.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};

use super::cache::{Cache, Key};
use super::embedded::{self, Embedded};
use super::pch::Pch;
use super::progress::explain;
use super::snapshot::Mirror;
use super::step::{LIST_INPUTS, Step, find_ninja};
use super::{Cancel, Cancelled, Inputs, Workspace};
use crate::binary::LinkedFile;
use crate::os::group::INPUT_PATH;
use crate::toolchain::{Diagnostic, Linker, Severity, Toolchain, parse_diagnostics};

const SOURCE_FILE: &str = "plugin.cpp";
const OBJECT_FILE: &str = "plugin.o";

/// Reports each use of `__DATE__`, `__TIME__` and `__TIMESTAMP__`, even through a macro.
const CLOCK_WARNING: &str = "-Wdate-time";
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
    toolchain: Toolchain,
    linker: Linker,
    cache: Cache,
    embedded: Embedded,
    /// A compiler that has loaded the precompiled header and this prefix, and waits for a body.
    waiting: Mutex<Option<(String, Step)>>,
    /// Whether that compiler reads the snapshot's mirror.
    is_mirrored: AtomicBool,
    pch: Pch,
    // Last, since the fields above have files in it.
    workspace: Workspace,
}

impl Builder {
    /// Builds or reuses the precompiled header: livecpp's prelude, then the headers in `prelude`.
    pub fn new(
        toolchain: Toolchain,
        prelude: &[PathBuf],
        workspace: &Workspace,
        cancel: &Cancel,
    ) -> Result<Builder> {
        find_ninja()?;
        let cache = Cache::open()?;
        let linker = Linker::of(&toolchain, &cache)?;
        let embedded = Embedded::unpack(&cache, workspace)?;
        let pch = Pch::get(&toolchain, prelude, &embedded, &cache, workspace, cancel)?;
        Ok(Builder {
            toolchain,
            linker,
            cache,
            embedded,
            waiting: Mutex::default(),
            is_mirrored: AtomicBool::new(false),
            pch,
            workspace: workspace.clone(),
        })
    }

    pub fn toolchain(&self) -> &Toolchain {
        &self.toolchain
    }

    /// The flags that find livecpp's own headers.
    pub fn include_flags(&self) -> impl Iterator<Item = String> {
        self.embedded.include_flags().into_iter()
    }

    /// Why the prelude had to be precompiled, unless the cache had it.
    pub fn precompiled_because(&self) -> Option<&str> {
        self.pch.reason.as_deref()
    }

    pub fn has_precompiled(&self, header: &Path) -> bool {
        self.pch.holds(header)
    }

    /// The path by which a plugin must include one of the host's headers, where its own would give another text.
    pub fn entrance(&self, header: PathBuf) -> PathBuf {
        let mirror = self.mirror().ok().flatten().filter(|_| self.toolchain.snapshot().rewrites_any());
        mirror.map_or(header.clone(), |mirror| mirror.entrance(&header))
    }

    /// The source of the support plugin, which holds what need not be compiled for each line.
    pub fn support_source() -> Source {
        Source { prefix: String::new(), body: embedded::support_includes() }
    }

    /// Keeps one compiler waiting for a source with this prefix. It does not wait for the compiler.
    pub fn warm(&self, prefix: &str) {
        let mut waiting = self.waiting();
        if waiting.as_ref().is_none_or(|(held, _)| held != prefix) {
            // A failure to start shows again, as an error, in `compile`.
            *waiting = self.start_compiler(prefix, &[]).ok().map(|step| (prefix.to_owned(), step));
        }
    }

    /// An error in the source is part of the result; `Err` means that the tools failed.
    pub fn compile(&self, source: &Source, cancel: &Cancel) -> Result<Compiled> {
        self.compile_with(source, &[], cancel)
    }

    /// With `flags` added to the plugin's own. No compiler waits for such a source.
    pub fn compile_with(&self, source: &Source, flags: &[&str], cancel: &Cancel) -> Result<Compiled> {
        let mirror = self.mirror()?;
        if mirror.is_some() && !self.is_mirrored.swap(true, Ordering::Relaxed) {
            *self.waiting() = None;
        }
        let mut compiled = self.reuse_or_compile(source, flags, mirror, cancel)?;
        let unprecompiled = compiled.inputs.files().filter(|header| !self.pch.holds(header));
        if let Some(message) = self.toolchain.snapshot().objection(unprecompiled, mirror) {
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
        let settings = (&self.pch.key, self.toolchain.plugin_command(), flags, mirror.map(Mirror::root));
        let key = Key::of("object", &(settings, &source.prefix, &source.body));
        if let Some(((diagnostics, inputs), object)) = self.cache.get::<(_, Inputs)>(&key)
            && inputs.unchanged()
        {
            explain("compile: cached");
            return Ok(Compiled { object: Some(object), diagnostics, inputs });
        }

        let mut compiled = self.run_compiler(source, flags, cancel)?;
        let reads_clock =
            compiled.diagnostics.extract_if(.., |found| found.message.contains(CLOCK_WARNING)).count() > 0;
        let is_repeatable = !reads_clock && !UNLISTED_READS.iter().any(|word| source.mentions(word));
        if let Some(object) = &compiled.object
            && is_repeatable
            && !compiled.inputs.is_doubtful()
        {
            self.cache.put(&key, &(&compiled.diagnostics, &compiled.inputs), object);
        }
        Ok(compiled)
    }

    /// Links a shared library, whose undefined symbols are left for the loader.
    pub fn link(&self, object: &[u8], cancel: &Cancel) -> Result<Vec<u8>> {
        self.link_with(object, &[], cancel)
    }

    /// `others` are further files that the linker's command names.
    pub fn link_with(&self, object: &[u8], others: &[LinkedFile], cancel: &Cancel) -> Result<Vec<u8>> {
        ensure!(!cancel.is_cancelled(), Cancelled);
        let files =
            || others.iter().map(|(name, bytes)| (&**name, &bytes[..])).chain([(Linker::INPUT, object)]);
        let hashes: Vec<_> = files().map(|(_, bytes)| *blake3::hash(bytes).as_bytes()).collect();
        let key = Key::of("plugin", &(&self.linker, hashes));
        if let Some(((), plugin)) = self.cache.get(&key) {
            explain("link: cached");
            return Ok(plugin);
        }
        let write_files =
            |folder: &Path| files().try_for_each(|(name, bytes)| fs_err::write(folder.join(name), bytes));
        let mut step = Step::start("link", self.workspace.path(), &self.linker.command, write_files)?;
        step.succeed(cancel, "cannot link the plugin")?;
        let plugin = fs_err::read(step.file(Linker::OUTPUT))?;
        self.cache.put(&key, &(), &plugin);
        Ok(plugin)
    }

    fn run_compiler(&self, source: &Source, flags: &[&str], cancel: &Cancel) -> Result<Compiled> {
        let warm = self.waiting().take_if(|(prefix, _)| *prefix == source.prefix && flags.is_empty());
        if let Some((_, step)) = warm {
            // The replacement warms up on another core, in time for the next key.
            let compiled = self.feed(step, source, cancel, || self.replace_waiting(&source.prefix))?;
            let may_be_stale = compiled.inputs.is_doubtful() && source.prefix.contains("include");
            if !may_be_stale {
                return Ok(compiled);
            }
            explain("compile: a header may have changed while the compiler waited");
        }
        self.feed(self.start_compiler(&source.prefix, flags)?, source, cancel, || ())
    }

    /// Leaves alone a compiler that `warm` has started since, for a newer prefix.
    fn replace_waiting(&self, prefix: &str) {
        let mut waiting = self.waiting();
        if waiting.is_none() {
            *waiting = self.start_compiler(prefix, &[]).ok().map(|step| (prefix.to_owned(), step));
        }
    }

    /// The compiler blocks where it includes its own stdin. If livecpp dies, the pipe closes and it ends.
    fn start_compiler(&self, prefix: &str, flags: &[&str]) -> Result<Step> {
        let working_dir = std::env::current_dir().context("the working directory is gone")?;
        let working_dir = working_dir.to_string_lossy();
        let mut command = self.toolchain.plugin_command();
        command.extend(self.embedded.include_flags());
        let files = ["-iquote", &working_dir, CLOCK_WARNING, "-c", SOURCE_FILE, "-o", OBJECT_FILE];
        command.extend(files.into_iter().chain(LIST_INPUTS).chain(flags.iter().copied()).map(String::from));
        if let Some(mirror) = self.mirror()? {
            command = mirror.redirect(command);
        }
        Step::start("compile", self.workspace.path(), &command, |folder| {
            self.pch.link_into(folder)?;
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
        let succeeded = step.finish(source.body.as_bytes(), cancel, meanwhile)?;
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
        Ok(Compiled { object, diagnostics, inputs })
    }

    fn mirror(&self) -> Result<Option<&Mirror>> {
        self.toolchain.snapshot().mirror(self.toolchain.is_clang())
    }

    fn waiting(&self) -> MutexGuard<'_, Option<(String, Step)>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Source {
    fn mentions(&self, word: &str) -> bool {
        self.prefix.contains(word) || self.body.contains(word)
    }
}
