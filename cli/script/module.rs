//! Text in, and out comes a file that the host can load: from the cache, or else from the compiler.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use super::bare::BareModules;
use super::head::Head;
use super::host_flags::{self, HostFlags};
use super::pe::WindowsHost;
use super::unit::{Built, Origins, Unit};
use super::{Settings, circumstances, functions};
use crate::binary::elf_script::{self, Binder};
use crate::binary::image::{Detail, Format, Image};
use crate::build::cache::{Cache, Key};
use crate::build::{Cancel, Workspace, shortcuts};
use crate::host::modules::{ModuleAnswer, ModuleOrder};
use crate::toolchain::{Language, Product, parse_diagnostics};

pub struct Modules {
    pub cancel: Cancel,
    cache: Cache,
    // Before `workspace`, in which it has files.
    bare: BareModules,
    workspace: Workspace,
    /// These two are read when a module first joins the host.
    host: Mutex<Option<Arc<HostFlags>>>,
    binder: Mutex<Option<Binder>>,
    delivered: AtomicU64,
}

/// What the builds of one script have left for the next.
#[derive(Default)]
pub struct Past {
    /// The headers in which an edit could change the answer.
    pub read: BTreeSet<PathBuf>,
    head: Option<Arc<Head>>,
}

struct Job<'a> {
    unit: Unit<'a>,
    host: Option<Arc<HostFlags>>,
    /// It reads the kept copies of the host's headers, if there are any.
    is_redirected: bool,
    key: Key,
}

#[derive(Serialize, Deserialize)]
struct Record {
    origins: Origins,
    version: String,
    symbols: Vec<String>,
}

impl Modules {
    pub fn new() -> Result<Modules> {
        let (cache, workspace) = (Cache::open()?, Workspace::create()?);
        let (cancel, bare, host, binder, delivered) = Default::default();
        Ok(Modules { cancel, cache, bare, workspace, host, binder, delivered })
    }

    pub fn build(&self, order: &ModuleOrder, past: &mut Past) -> Result<ModuleAnswer> {
        let (Job { mut unit, host, is_redirected, key }, text) = (self.job(order)?, &order.text);
        let cached = self.cache.get::<Record>(&key).filter(|(record, _)| record.origins.unchanged());
        let mut messages = String::new();
        let (record, mut module) = match cached {
            Some(cached) => cached,
            None => {
                unit.head = past.head.clone().filter(|head| head.suits(&unit, text));
                let mut outcome = self.compile(&unit, order);
                // An error is the script's own only if it stays when nothing is precompiled.
                if !matches!(outcome, Ok((_, Some(_)))) && unit.head.take().is_some() {
                    outcome = self.compile(&unit, order);
                }
                let (built, module) = outcome?;
                past.read.extend(built.own_headers.iter().map(|(path, _)| path.clone()));
                let Some(module) = module else {
                    past.read
                        .extend(unit.own_among(suspects(&built, &order.name, text).iter().map(|it| &**it))?);
                    let name = order.name.to_string_lossy();
                    let messages = functions::explained(&built.messages, &order.functions, &name);
                    return Ok(ModuleAnswer { messages, ..ModuleAnswer::default() });
                };
                let is_cpp = unit.driver.language == Language::Cpp;
                let windows = host.as_ref().and_then(|host| host.windows.as_ref()).filter(|_| is_cpp);
                let (module, symbols) = finish(module, order, windows)?;
                let record = Record { version: version(text, &built), origins: built.origins, symbols };
                self.cache.put(&key, &record, &module);
                messages = built.messages;
                (record, module)
            }
        };
        past.read.extend(unit.own_among(record.origins.headers())?);
        if let Some(host) = host {
            host.check_headers(record.origins.headers(), is_redirected)?;
            module = self.bind(module, order)?;
        }
        // A loader takes a file that it has seen, under any name, for the module that it has already.
        let number = self.delivered.fetch_add(1, Ordering::Relaxed);
        let path = self.workspace.path().join(format!("module-{number}.so"));
        fs_err::write(&path, module)?;
        Ok(ModuleAnswer { messages, path, version: record.version, symbols: record.symbols })
    }

    /// Also returns the module, unless the compiler refused.
    fn compile(&self, unit: &Unit, order: &ModuleOrder) -> Result<(Built, Option<Vec<u8>>)> {
        let source = unit.located(&order.text);
        let source = &[&source, functions::checks(&order.functions, unit, &source)?.as_bytes()].concat();
        if let Some((built, module)) = self.bare.build(unit, source)? {
            return Ok((built, Some(module)));
        }
        let built = unit.build(source, Product::Module)?;
        let module = built.output.as_ref().map(fs_err::read).transpose()?;
        Ok((built, module))
    }

    /// Makes the next build of a text like this one quicker.
    pub fn get_ready(&self, order: &ModuleOrder, past: &mut Past) -> Result<()> {
        let (unit, text) = (self.job(order)?.unit, &order.text);
        if !shortcuts::are_forbidden() && !past.head.as_ref().is_some_and(|head| head.suits(&unit, text)) {
            past.head = Head::precompile(&unit, text, &self.workspace)?;
        }
        Ok(())
    }

    fn job<'a>(&'a self, order: &'a ModuleOrder) -> Result<Job<'a>> {
        let mut settings = Settings::default();
        settings
            .take_all(shell_words::split(&order.flags).context("cannot read the flags")?, &order.folder)?;
        let settings = settings.with_comments(&order.name, &order.text)?;
        let host = order.joins_host.then(|| self.host(order)).transpose()?;
        let language = settings.language_of(&order.name);
        let driver = match (settings.driver(language)?, &host) {
            (Some(driver), _) => driver,
            (None, Some(host)) => host.driver(language),
            (None, None) => host_flags::own_driver(order, language)?,
        };
        let flags =
            host.as_ref().map(|host| host.flags(language, &self.cache)).transpose()?.unwrap_or_default();
        let mut unit = Unit::new(driver, &order.name, flags, &settings, &self.workspace, &self.cancel)?;
        // Another compiler may not know the flags that redirect the host's.
        let is_redirected = settings.compiler.is_none();
        if let Some(host) = host.as_ref().filter(|_| is_redirected) {
            unit.flags = host.with_kept_headers(unit.flags)?;
        }
        let recipe = (circumstances(&order.name, &order.text, &settings), &unit.driver, &unit.flags);
        let key = Key::of("module", &(recipe, &order.functions));
        Ok(Job { unit, host, is_redirected, key })
    }

    fn host(&self, order: &ModuleOrder) -> Result<Arc<HostFlags>> {
        let mut known = self.host.lock().unwrap_or_else(PoisonError::into_inner);
        let host = known.take().map_or_else(|| HostFlags::of(order).map(Arc::new), Ok)?;
        Ok(known.insert(host).clone())
    }

    fn bind(&self, module: Vec<u8>, order: &ModuleOrder) -> Result<Vec<u8>> {
        if !module.starts_with(b"\x7fELF") {
            return Ok(module);
        }
        let mut known = self.binder.lock().unwrap_or_else(PoisonError::into_inner);
        let binder = known.take().map_or_else(|| Binder::new(order.host_pid), Ok)?;
        known.insert(binder).bind(&module)
    }
}

/// The module as it is cached, and the symbol of each function.
fn finish(
    module: Vec<u8>,
    order: &ModuleOrder,
    host: Option<&WindowsHost>,
) -> Result<(Vec<u8>, Vec<String>)> {
    let image = Image::parse(&module, Detail::Exports)?;
    let symbols = functions::symbols(&order.functions, &image, &order.name.to_string_lossy())?;
    host.map_or(Ok(()), |host| host.refuse_copies(&image))?;
    Ok((if image.format == Format::Elf { elf_script::make_loadable(&module)? } else { module }, symbols))
}

/// By the texts alone, since a header's place changes when the kept copies come into use.
fn version(text: &[u8], built: &Built) -> String {
    let headers: BTreeSet<_> =
        built.own_headers.iter().map(|(_, text)| blake3::hash(text).to_string()).collect();
    Key::of("version", &(blake3::hash(text).to_string(), headers)).to_string()
}

/// A compiler that stops early lists nothing. The cure may lie where it stopped, or in a header that it missed.
fn suspects(built: &Built, script: &Path, text: &[u8]) -> Vec<PathBuf> {
    let diagnostics = parse_diagnostics(&built.messages, true);
    let places = diagnostics
        .iter()
        .flat_map(|it| it.location.iter().chain(it.notes.iter().flat_map(|it| &it.location)));
    let mut files: Vec<_> = places.map(|place| PathBuf::from(&place.file)).collect();
    let (include, text) =
        (Regex::new(r#"#\s*include\s*"([^"\n]+)""#).expect("is valid"), String::from_utf8_lossy(text));
    files.extend(include.captures_iter(&text).map(|found| script.with_file_name(&found[1])));
    files.retain(|file| file.is_absolute());
    files
}
