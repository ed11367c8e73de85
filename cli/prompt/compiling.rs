//! Chooses how a submission is compiled: optimised or not, after the whole session or only what it reaches.

use super::prepare::Engine;
use crate::binary::Object;
use crate::build::{Builder, Cancel, Compiled, Inputs, Source};
use crate::session::{HeaderWords, Reading};
use anyhow::Result;
use std::sync::{Arc, Mutex, PoisonError};

#[derive(Default)]
pub struct KnownHeaders(Mutex<Option<Known>>);

/// The words of the headers that some directives bring in.
struct Known {
    directives: String,
    inputs: Inputs,
    words: Option<Arc<HeaderWords>>,
}

impl Engine {
    /// Whether a submission gets the optimiser for its own sake, and not from `.O`.
    pub(super) fn optimises(&self, is_hot: bool) -> bool {
        is_hot && self.optimiser.is_some()
    }

    pub(super) fn compile_reading(
        &self,
        reading: &Reading,
        flags: &[&str],
        cancel: &Cancel,
    ) -> Result<Compiled> {
        let builder = self.builder_for(reading.is_hot, cancel)?;
        let headers = self.headers_if_long(cancel)?;
        if let Some(source) = headers.and_then(|headers| self.session.narrowed(reading, &headers)) {
            let compiled = builder.compile_with(&source, flags, cancel)?;
            if compiled.object.is_some() {
                return Ok(compiled);
            }
        }
        builder.compile_with(&reading.source, flags, cancel)
    }

    /// What every plugin has, with no code of its own.
    pub(super) fn empty_object(&self, cancel: &Cancel) -> Result<Option<Object>> {
        self.builder.compile(&Source::default(), cancel)?.object.map(Object::parse).transpose()
    }

    /// Has compilers wait for the next submission.
    pub(super) fn warm(&self, cancel: &Cancel) {
        self.builder.use_ready_made();
        let headers = self.headers_if_long(cancel).ok().flatten();
        let prefix = self.session.likely_prefix(headers.as_deref());
        let optimising = self.optimiser.as_ref().and_then(|optimiser| optimiser.ready());
        [&self.builder].into_iter().chain(optimising).for_each(|builder| builder.warm(prefix));
    }

    pub(super) fn builder_for(&self, is_hot: bool, cancel: &Cancel) -> Result<&Builder> {
        let optimising =
            self.optimiser.as_ref().filter(|_| is_hot).map(|optimiser| optimiser.builder(cancel));
        Ok(optimising.transpose()?.flatten().unwrap_or(&self.builder))
    }

    pub(super) fn headers_if_long(&self, cancel: &Cancel) -> Result<Option<Arc<HeaderWords>>> {
        if self.session.is_long() { self.headers(cancel) } else { Ok(None) }
    }

    /// None if the compiler cannot list them.
    pub(super) fn headers(&self, cancel: &Cancel) -> Result<Option<Arc<HeaderWords>>> {
        let directives = self.session.directives();
        let mut known = self.known_headers.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.as_ref().is_some_and(|known| known.directives == directives && known.inputs.unchanged()) {
            let source = Source { prefix: directives.to_owned(), body: String::new() };
            let Compiled { object, inputs, .. } =
                self.builder.compile_with(&source, &["-E", "-P", "-dD"], cancel)?;
            let words = object.map(|text| Arc::new(HeaderWords::of(&String::from_utf8_lossy(&text))));
            *known = Some(Known { directives: source.prefix, inputs, words });
        }
        Ok(known.as_ref().and_then(|known| known.words.clone()))
    }
}
