//! What dot commands set for the rest of a session: include folders, optimisation and libraries.

use super::reply::{Failure, FailureKind, Sink};
use super::{Evaluator, backtrace};
use crate::build::{Builder, link_libraries};
use crate::host::Outcome;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Settings {
    pub include_dirs: Vec<PathBuf>,
    /// None leaves it to each submission's text.
    pub optimisation: Option<String>,
    pub libraries: Vec<PathBuf>,
}

impl Settings {
    pub fn is_for_debugging(&self) -> bool {
        matches!(self.optimisation.as_deref(), Some("0" | "g"))
    }

    /// The dot commands that give these settings.
    pub fn commands(&self) -> Vec<String> {
        let dirs = self.include_dirs.iter().map(|dir| format!(".I {}", dir.display()));
        let level = self.optimisation.iter().map(|level| format!(".O {level}"));
        let libraries = self.libraries.iter().map(|library| format!(".L {}", library.display()));
        dirs.chain(level).chain(libraries).collect()
    }
}

impl Evaluator {
    /// Builds with these settings from now on. Opens no library.
    pub(super) fn change_settings(&mut self, settings: Settings) -> Result<()> {
        let (cancel, mut engine) = (self.cancel(), self.engine.write());
        let added: Vec<_> =
            settings.include_dirs.iter().filter(|dir| !self.settings.include_dirs.contains(dir)).collect();
        if !added.is_empty() || settings.optimisation != self.settings.optimisation {
            let toolchain = added
                .iter()
                .fold(engine.builder.toolchain().clone(), |so_far, dir| so_far.with_include_dir(dir));
            let toolchain = toolchain.with_optimisation(settings.optimisation.as_deref().unwrap_or("0"))?;
            let toolchain = toolchain.describing_locals(settings.is_for_debugging());
            engine.builder = Builder::new(toolchain, &engine.prelude, &self.workspace, &cancel)?;
            engine.plain = engine.builder.plain(&engine.prelude);
            let optimiser = engine.builder.optimising(&engine.prelude)?;
            engine.optimiser = settings.optimisation.is_none().then_some(optimiser);
        }
        self.settings = settings;
        Ok(())
    }

    /// Opens those that `-l` named.
    pub(super) fn open_option_libraries(&mut self, sink: &mut dyn Sink) -> Result<(), Failure> {
        let options = &self.connection.again;
        if options.libraries.is_empty() {
            return Ok(());
        }
        let toolchain = self.engine.read().builder.toolchain().clone();
        let bundle = link_libraries(
            &toolchain,
            &options.libraries,
            &options.library_dirs,
            &self.workspace,
            &self.cancel(),
        )?;
        self.open_library(&bundle, sink)
    }

    pub(super) fn open_library(&mut self, path: &Path, sink: &mut dyn Sink) -> Result<(), Failure> {
        self.connection.ensure_alive()?;
        match self.connection.open_library(path, sink)? {
            Outcome::Done { .. } => {
                let host = &mut self.connection.host;
                Ok(self.engine.write().session.find_awaited(|symbols| host.find(symbols))?)
            }
            Outcome::NotLoaded(cause) => {
                Err(Failure::new(FailureKind::Link, format_args!("cannot load the library: {cause}")))
            }
            outcome => Err(backtrace::failure_of(&outcome, &self.engine.read().session)),
        }
    }
}
