//! One set of ready-made functions: a precompiled header that tells clang they exist, and their code.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::{SUFFIX, calls};
use crate::binary::import_library::Flavor;
use crate::binary::{Linkage, LinkedFile, Linking, Object, Plugin, Symbol, SymbolKind};
use crate::build::Cancel;
use crate::build::cache::{Cache, Key};
use crate::build::compilers::Compilers;
use crate::build::linker::{Libraries, PluginLinker};
use crate::build::step::Step;
use crate::toolchain::{PCH_FILE, Severity, parse_diagnostics};

const HEADER: &str = "livecpp-ready.h";
const PRECOMPILED: &str = "livecpp-ready.pch";
const OBJECT: &str = "livecpp-ready.o";
/// Starts the file name that `#line` gives each call, by which an error is traced to it.
const CALL: &str = "call ";

const WARM_UP_CALLS: usize = 40;
const STREAM_WRITE: &str = "(void)sizeof(std::cout << 1 << 'c' << \"text\" << 1.0 << std::endl);";

pub struct Stock {
    pub contents: Contents,
    /// With its functions renamed.
    object: Vec<u8>,
    /// Linked ahead of the Enter that needs it.
    plugin: Mutex<Option<Plugin>>,
    warm_up: OnceLock<String>,
    folder: TempDir,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Contents {
    /// The mangled names that the header calls.
    pub calls: Vec<String>,
    /// Those whose call did not compile.
    pub refused: BTreeSet<String>,
    /// The functions that a plugin may borrow.
    pub lent: BTreeSet<String>,
    /// The other functions, which keep their names.
    pub kept: BTreeSet<String>,
    /// Follows the name of each lent function. The host's own copy may have been built with other flags.
    pub suffix: String,
    /// Names the precompiled header in the cache.
    file: String,
}

impl Stock {
    /// Leaves out the calls that do not compile.
    pub fn make(
        mut calls: Vec<String>,
        mut refused: BTreeSet<String>,
        compilers: &Compilers,
        cancel: &Cancel,
    ) -> Result<Stock> {
        let folder = tempfile::Builder::new().prefix("ready").tempdir_in(compilers.workspace.path())?;
        let run = |words: &[&str], text: &str| {
            let command = compilers.command(words.iter().copied())?;
            Step::start("ready-made", compilers.workspace.path(), &command, |own| {
                compilers.pch.link_into(own)?;
                if words.contains(&OBJECT) {
                    fs_err::hard_link(folder.path().join(PRECOMPILED), own.join(PRECOMPILED))?;
                }
                fs_err::write(own.join(HEADER), text)
            })
        };
        let precompile = "-w -ferror-limit=0 -ftemplate-backtrace-limit=0 -fpch-instantiate-templates \
                          -fpch-codegen -Xclang -fno-pch-timestamp -x c++-header";
        let precompile = Vec::from_iter(precompile.split(' ').chain([HEADER, "-o", PRECOMPILED]));
        let text = loop {
            let text = header(&calls);
            let mut step = run(&precompile, &text)?;
            if step.finish(&[], cancel, || ())? {
                fs_err::rename(step.file(PRECOMPILED), folder.path().join(PRECOMPILED))?;
                break text;
            }
            let messages = step.messages()?;
            let failed = failed_calls(&messages);
            ensure!(
                calls.iter().any(|call| failed.contains(call)),
                "its header does not compile\n{messages}"
            );
            refused.extend(calls.extract_if(.., |call| failed.contains(call)));
        };
        fs_err::write(folder.path().join(HEADER), &text)?;
        let mut step = run(&["-c", PRECOMPILED, "-o", OBJECT], &text)?;
        step.succeed(cancel, "its functions do not compile")?;

        let suffix = format!("{SUFFIX}{}", compilers.pch.key).replace('-', "_");
        let file = Key::of("ready-made-file", &folder.path()).to_string();
        let mut contents = Contents { calls, refused, suffix, file, ..Contents::default() };
        let object = Object::renamed_elf(fs_err::read(step.file(OBJECT))?, |symbol| contents.add(symbol))?;
        Ok(Stock { contents, object, plugin: Mutex::default(), warm_up: OnceLock::new(), folder })
    }

    /// What an earlier prompt left for the very same precompiled header.
    pub fn stored(compilers: &Compilers, cache: &Cache) -> Option<Stock> {
        let (contents, object) = cache.get::<Contents>(&index_key(compilers)?)?;
        let folder = tempfile::Builder::new().prefix("ready").tempdir_in(compilers.workspace.path()).ok()?;
        std::fs::hard_link(cache.file(&contents.file_key())?, folder.path().join(PRECOMPILED)).ok()?;
        std::fs::write(folder.path().join(HEADER), header(&contents.calls)).ok()?;
        Some(Stock { contents, object, plugin: Mutex::default(), warm_up: OnceLock::new(), folder })
    }

    /// Takes the place of what the cache had.
    pub fn store(&self, compilers: &Compilers, cache: &Cache) -> Result<()> {
        let index = index_key(compilers).context("the file system does not tell when a file was made")?;
        let earlier = cache.get::<Contents>(&index).and_then(|(it, _)| cache.file(&it.file_key()));
        let link = self.folder.path().join("stored");
        fs_err::hard_link(self.folder.path().join(PRECOMPILED), &link)?;
        cache.put_file(&self.contents.file_key(), &link)?;
        cache.put(&index, &self.contents, &self.object);
        Ok(earlier.map_or(Ok(()), fs_err::remove_file)?)
    }

    /// Has a plugin's command read this header, which in turn reads the prelude's.
    pub fn use_in(command: &mut [String]) {
        command.iter_mut().filter(|word| *word == PCH_FILE).for_each(|word| *word = PRECOMPILED.to_owned());
    }

    /// Source that has a waiting compiler load, from the headers, what the next line is likely to use.
    pub fn warm_up(&self) -> &str {
        self.warm_up.get_or_init(|| {
            let latest = self.contents.calls.iter().rev().take(WARM_UP_CALLS);
            let calls: String = latest.filter_map(|call| calls::statement(call)).collect();
            let quiet = "#pragma clang diagnostic push\n#pragma clang diagnostic ignored \"-Weverything\"";
            let function = format!("inline void livecpp_warm_up() {{ {STREAM_WRITE} {calls} }}");
            format!("{quiet}\n{}#pragma clang diagnostic pop\n", in_namespace(&function))
        })
    }

    pub fn link_into(&self, folder: &Path) -> std::io::Result<()> {
        let link = |name| fs_err::hard_link(self.folder.path().join(name), folder.join(name));
        link(HEADER).and_then(|()| link(PRECOMPILED))
    }

    pub fn link_ahead(&self, linker: &PluginLinker, cancel: &Cancel) -> Result<()> {
        let plugin = self.plugin(linker, cancel)?;
        *self.plugin.lock().unwrap_or_else(PoisonError::into_inner) = Some(plugin);
        Ok(())
    }

    pub fn plugin(&self, linker: &PluginLinker, cancel: &Cancel) -> Result<Plugin> {
        if let Some(plugin) = self.plugin.lock().unwrap_or_else(PoisonError::into_inner).take() {
            return Ok(plugin);
        }
        let run = |object: &[u8], others: &[LinkedFile]| linker.link(object, others, Libraries::All, cancel);
        let linking = Linking { run: &run, last: SUFFIX, module_of: &|_| None, flavor: Flavor::Gnu };
        let mut plugin = Object::parse(self.object.clone())?.link(&linking)?;
        // They are the prelude's, which the support plugin has run.
        plugin.initialisers.clear();
        Ok(plugin)
    }
}

impl Contents {
    /// Returns the symbol's new name, if it is lent.
    fn add(&mut self, symbol: &Symbol) -> Option<String> {
        if symbol.kind != SymbolKind::Code || symbol.section.is_none() || symbol.linkage == Linkage::Private {
            return None;
        }
        let is_lent = !has_identity(symbol);
        if is_lent { &mut self.lent } else { &mut self.kept }.insert(symbol.name.clone());
        is_lent.then(|| format!("{}{}", symbol.name, self.suffix))
    }

    fn file_key(&self) -> Key {
        Key::of("ready-made", &self.file)
    }
}

/// Whether the function's address may be compared with the host's. No code can name a destructor's.
pub fn has_identity(symbol: &Symbol) -> bool {
    symbol.address_taken && !["D1Ev", "D2Ev"].iter().any(|end| symbol.name.ends_with(end))
}

fn header(calls: &[String]) -> String {
    let function = |(number, call): (usize, &String)| {
        Some(format!(
            "#line 1 \"{CALL}{call}\"\ninline void call_{number}() {{ {} }}\n",
            calls::statement(call)?
        ))
    };
    let functions: String = calls.iter().enumerate().filter_map(function).collect();
    // Whatever the warm-up holds has compiled here.
    in_namespace(&format!("{}inline void livecpp_write() {{ {STREAM_WRITE} }}\n{functions}", calls::HELPERS))
}

fn in_namespace(text: &str) -> String {
    format!("namespace livecpp {{ namespace ready_made {{\n{text}}} }}\n")
}

fn failed_calls(messages: &str) -> BTreeSet<String> {
    let errors = parse_diagnostics(messages, true).into_iter().filter(|it| it.severity == Severity::Error);
    let places =
        errors.flat_map(|it| it.location.into_iter().chain(it.notes.into_iter().flat_map(|it| it.location)));
    places.filter_map(|place| Some(place.file.strip_prefix(CALL)?.to_owned())).collect()
}

/// A header that is chained to another fits that very file, and no other build of the same source.
fn index_key(compilers: &Compilers) -> Option<Key> {
    Some(Key::of("ready-made-index", &(&compilers.pch.key, compilers.pch.birth()?, header(&[]))))
}
