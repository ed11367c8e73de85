//! Text in, and out comes a file that the host can load: from the cache, or else from the compiler.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use super::host_flags::{self, HostFlags};
use super::unit::{Built, Origins, Unit};
use super::{Settings, circumstances, functions};
use crate::binary::elf_script::{self, Binder};
use crate::binary::image::{Detail, Format, Image};
use crate::build::cache::{Cache, Key};
use crate::build::{Cancel, Workspace, is_installed};
use crate::host::modules::{ModuleAnswer, ModuleOrder};
use crate::toolchain::{Product, parse_diagnostics};

pub struct Modules {
    pub cancel: Cancel,
    cache: Cache,
    workspace: Workspace,
    /// These two are read when a module first joins the host.
    host: Mutex<Option<Arc<HostFlags>>>,
    binder: Mutex<Option<Binder>>,
    delivered: AtomicU64,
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
        let (cancel, host, binder, delivered) = Default::default();
        Ok(Modules { cancel, cache, workspace, host, binder, delivered })
    }

    /// Adds to `read` the headers in which an edit could change the answer.
    pub fn build(
        &self,
        order: &ModuleOrder,
        text: &[u8],
        read: &mut BTreeSet<PathBuf>,
    ) -> Result<ModuleAnswer> {
        let mut settings = Settings::default();
        settings
            .take_all(shell_words::split(&order.flags).context("cannot read the flags")?, &order.folder)?;
        let settings = settings.with_comments(&order.name, text)?;
        let host = order.joins_host.then(|| self.host(order)).transpose()?;
        let (unit, is_redirected) = self.unit(order, &settings, host.as_deref())?;

        let recipe =
            Key::of("module", &(circumstances(&order.name, text, &settings), &unit.driver, &unit.flags));
        let key = Key::of("module", &(&recipe, &order.functions));
        let (record, module, messages) = match self
            .cache
            .get::<Record>(&key)
            .filter(|it| it.0.origins.unchanged())
        {
            Some((record, module)) => (record, module, String::new()),
            None => {
                let (name, source) = (order.name.to_string_lossy(), unit.located(text));
                let checks = functions::checks(&order.functions, &unit, &source)?;
                let built = unit.build(&[&source, checks.as_bytes()].concat(), Product::Module)?;
                read.extend(built.own_headers.iter().map(|(path, _)| path.clone()));
                let Some(output) = &built.output else {
                    read.extend(suspects(&built, &order.name, text));
                    let messages = functions::explained(&built.messages, &order.functions, &name);
                    return Ok(ModuleAnswer { messages, ..ModuleAnswer::default() });
                };
                let module = fs_err::read(output)?;
                let image = Image::parse(&module, Detail::Exports)?;
                let symbols = functions::symbols(&order.functions, &image, &name)?;
                let module =
                    if image.format == Format::Elf { elf_script::make_loadable(&module)? } else { module };
                let record = Record { version: version(text, &built), origins: built.origins, symbols };
                self.cache.put(&key, &record, &module);
                (record, module, built.messages)
            }
        };
        read.extend(record.origins.headers.files().filter(|it| !is_installed(it)).map(Path::to_owned));
        let module = match host {
            Some(host) => {
                host.check_headers(record.origins.headers.files(), is_redirected)?;
                self.bind(module, order, &host)?
            }
            None => module,
        };
        // A loader takes a file that it has seen, under any name, for the module that it has already.
        let number = self.delivered.fetch_add(1, Ordering::Relaxed);
        let path = self.workspace.path().join(format!("module-{number}.so"));
        fs_err::write(&path, module)?;
        Ok(ModuleAnswer { messages, path, version: record.version, symbols: record.symbols })
    }

    /// Also tells whether it reads the kept copies of the host's headers.
    fn unit<'a>(
        &'a self,
        order: &'a ModuleOrder,
        settings: &Settings,
        host: Option<&HostFlags>,
    ) -> Result<(Unit<'a>, bool)> {
        let language = settings.language_of(&order.name);
        let driver = match (settings.driver(language)?, host) {
            (Some(driver), _) => driver,
            (None, Some(host)) => host.driver(language),
            (None, None) => host_flags::own_driver(order, language)?,
        };
        let flags = host.map(|host| host.flags(language)).unwrap_or_default();
        let mut unit = Unit::new(driver, &order.name, flags, settings, &self.workspace, &self.cancel)?;
        // Another compiler may not know the flags that redirect the host's.
        let Some(host) = host.filter(|_| settings.compiler.is_none()) else { return Ok((unit, false)) };
        unit.flags = host.with_kept_headers(unit.flags)?;
        Ok((unit, true))
    }

    fn host(&self, order: &ModuleOrder) -> Result<Arc<HostFlags>> {
        let mut known = self.host.lock().unwrap_or_else(PoisonError::into_inner);
        let host = known.take().map_or_else(|| HostFlags::of(order).map(Arc::new), Ok)?;
        Ok(known.insert(host).clone())
    }

    fn bind(&self, module: Vec<u8>, order: &ModuleOrder, host: &HostFlags) -> Result<Vec<u8>> {
        if !host.0.platform().is_native() || !module.starts_with(b"\x7fELF") {
            return Ok(module);
        }
        let mut known = self.binder.lock().unwrap_or_else(PoisonError::into_inner);
        let binder = known.take().map_or_else(|| Binder::new(order.host_pid), Ok)?;
        known.insert(binder).bind(&module)
    }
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
    files.retain(|file| file.is_absolute() && !is_installed(file));
    files
}
