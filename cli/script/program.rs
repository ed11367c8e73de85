//! The program that a script becomes. For a cached one, this reads one record and compares files' stamps.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::unit::{Built, Origins, Unit};
use super::{Settings, circumstances, statements};
use crate::build::cache::{Cache, Key};
use crate::build::progress::{explain, with_spinner};
use crate::build::{Cancel, Workspace};
use crate::toolchain::Driver;

pub struct Program {
    /// None if the script does not compile.
    pub path: Option<PathBuf>,
    /// The compiler's errors and warnings. A cached program has none.
    pub messages: String,
}

#[derive(Serialize, Deserialize)]
struct Record {
    origins: Origins,
    /// Of the program's bytes. It names the file, so a rebuild never replaces one that is about to run.
    hash: String,
}

pub fn program(file: &Path, text: &[u8], settings: &Settings) -> Result<Program> {
    let cache = Cache::open()?;
    let key = Key::of("script", &circumstances(file, text, settings));
    let program_key = |hash: &str| Key::of("script-program", &hash);
    if let Some((record, _)) = cache.get::<Record>(&key)
        && record.origins.unchanged()
        && let Some(path) = cache.file(&program_key(&record.hash))
    {
        explain("script: cached");
        return Ok(Program { path: Some(path), messages: String::new() });
    }

    let (settings, workspace) = (settings.with_comments(file, text)?, Workspace::create()?);
    let built = with_spinner("Compiling", || build(file, text, &settings, &workspace))?;
    let Some(output) = &built.output else { return Ok(Program { path: None, messages: built.messages }) };
    let hash = blake3::hash(&fs_err::read(output)?).to_string();
    let path = cache.put_file(&program_key(&hash), output)?;
    cache.put(&key, &Record { origins: built.origins, hash }, &[]);
    Ok(Program { path: Some(path), messages: built.messages })
}

fn build(file: &Path, text: &[u8], settings: &Settings, workspace: &Workspace) -> Result<Built> {
    let (language, cancel) = (settings.language_of(file), Cancel::default());
    let driver = settings.driver(language)?.map_or_else(|| Driver::default(language), Ok)?;
    statements::build(&Unit::new(driver, file, Vec::new(), settings, workspace, &cancel)?, text)
}
