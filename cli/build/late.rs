//! A further builder, which is made only when it is needed, since it may take a precompiled header of its own.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::progress::{explain, without_spinners};
use super::{Builder, Cancel, Cancelled};

const CANCEL_CHECK: Duration = Duration::from_millis(1);

type Recipe = Box<dyn FnOnce(&Cancel) -> Result<Builder> + Send>;

pub struct LateBuilder {
    recipe: Mutex<Option<Recipe>>,
    /// Made on a thread of its own, so that the next key, which cancels the line's build, does not start it over.
    maker: OnceLock<JoinHandle<()>>,
    builder: Arc<OnceLock<Option<Builder>>>,
    cancel: Cancel,
}

impl LateBuilder {
    pub(super) fn new(recipe: impl FnOnce(&Cancel) -> Result<Builder> + Send + 'static) -> Self {
        let (maker, builder) = Default::default();
        Self { recipe: Mutex::new(Some(Box::new(recipe))), maker, builder, cancel: Cancel::in_background() }
    }

    /// Precompiles its headers in the background, unless the cache has them.
    pub fn start(&self) {
        self.maker.get_or_init(|| {
            let recipe = self.recipe.lock().unwrap_or_else(PoisonError::into_inner).take();
            let (cancel, builder) = (self.cancel.clone(), self.builder.clone());
            thread::spawn(move || {
                let made = without_spinners(|| recipe.expect("it is started once")(&cancel));
                let made = made.inspect_err(|error| explain(format_args!("no further builder: {error:#}")));
                builder.get_or_init(|| made.ok());
            })
        });
    }

    /// Waits for the builder. None if the headers do not compile in its way.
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

impl Drop for LateBuilder {
    fn drop(&mut self) {
        self.cancel.cancel();
        let _ = self.maker.take().map(JoinHandle::join);
    }
}
