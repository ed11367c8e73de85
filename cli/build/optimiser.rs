//! A second builder, for the submissions that are worth optimising. It needs a precompiled header of its own:
//! with one made at -O0, GCC crashes and clang inlines nothing.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::progress::{explain, without_spinners};
use super::{Builder, Cancel, Cancelled, Workspace};
use crate::toolchain::Toolchain;

const CANCEL_CHECK: Duration = Duration::from_millis(1);

pub struct Optimiser {
    toolchain: Toolchain,
    prelude: Vec<PathBuf>,
    workspace: Workspace,
    /// Made on a thread of its own, so that the next key, which cancels the line's build, does not start it over.
    maker: OnceLock<JoinHandle<()>>,
    builder: Arc<OnceLock<Option<Builder>>>,
    cancel: Cancel,
}

impl Optimiser {
    pub const LEVEL: &str = "2";

    /// Does no work until it is started or used.
    pub fn beside(builder: &Builder, prelude: &[PathBuf], workspace: &Workspace) -> Result<Self> {
        Ok(Self {
            toolchain: builder.toolchain().with_optimisation(Self::LEVEL)?,
            prelude: prelude.to_vec(),
            workspace: workspace.clone(),
            maker: OnceLock::new(),
            builder: Arc::default(),
            cancel: Cancel::in_background(),
        })
    }

    /// Precompiles its headers in the background, unless the cache has them.
    pub fn start(&self) {
        self.maker.get_or_init(|| {
            let (toolchain, prelude) = (self.toolchain.clone(), self.prelude.clone());
            let (workspace, cancel) = (self.workspace.clone(), self.cancel.clone());
            let builder = self.builder.clone();
            thread::spawn(move || {
                let made = without_spinners(|| Builder::new(toolchain, &prelude, &workspace, &cancel));
                let made = made.inspect_err(|error| explain(format_args!("cannot optimise: {error:#}")));
                builder.get_or_init(|| made.ok());
            })
        });
    }

    /// Waits for the builder. None if the headers do not compile with optimisation.
    pub fn builder(&self, cancel: &Cancel) -> Result<Option<&Builder>> {
        self.start();
        while self.maker.get().is_some_and(|maker| !maker.is_finished()) {
            ensure!(!cancel.is_cancelled(), Cancelled);
            thread::sleep(CANCEL_CHECK);
        }
        Ok(self.ready())
    }

    pub fn ready(&self) -> Option<&Builder> {
        self.builder.get()?.as_ref()
    }
}

impl Drop for Optimiser {
    fn drop(&mut self) {
        self.cancel.cancel();
        let _ = self.maker.take().map(JoinHandle::join);
    }
}
