//! Chooses how a submission is compiled: with short cuts or plainly, optimised or not, and after the whole session
//! or only what it reaches.

use super::prepare::Engine;
use super::proofs;
use super::reply::{Failure, FailureKind};
use crate::binary::import_library::Flavor;
use crate::binary::{LinkedFile, Linking, Object, Plugin};
use crate::build::progress::explain;
use crate::build::shortcuts::Shortcut;
use crate::build::{Builder, Cancel, Compiled, FirstReadings, Inputs, Libraries, Source};
use crate::session::{HeaderWords, LAST_STATEMENTS, Reading};
use anyhow::Result;
use std::sync::{Arc, Mutex, PoisonError};

#[derive(Default)]
pub struct KnownHeaders {
    words: Mutex<Option<Known>>,
    pub(super) first_readings: FirstReadings,
}

/// The words of the headers that some directives bring in.
struct Known {
    directives: String,
    inputs: Inputs,
    words: Option<Arc<HeaderWords>>,
}

/// One attempt at a build.
#[derive(Clone, Copy)]
pub struct Way<'a> {
    pub builder: &'a Builder,
    pub cancel: &'a Cancel,
    /// It follows one that went wrong.
    pub is_last_resort: bool,
}

impl<'a> Way<'a> {
    pub fn first(builder: &'a Builder, cancel: &'a Cancel) -> Self {
        Way { builder, cancel, is_last_resort: false }
    }

    /// `module_of` names the module that a Windows plugin imports a symbol from.
    pub fn link(
        self,
        object: Object,
        libraries: Libraries,
        module_of: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Plugin> {
        let run = |object: &[u8], others: &[LinkedFile]| {
            self.builder.link_with(object, others, libraries, self.cancel)
        };
        let flavor = if self.builder.toolchain().has_microsoft_abi() { Flavor::Msvc } else { Flavor::Gnu };
        object.link(&Linking { run: &run, last: LAST_STATEMENTS, module_of, flavor })
    }
}

impl Engine {
    /// Only the plain way may report an error, since any other may be a short cut's doing.
    pub(super) fn or_plainly<T>(
        &self,
        cancel: &Cancel,
        build: impl Fn(Way) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        match build(Way::first(&self.builder, cancel)) {
            Err(failure)
                if failure.kind != FailureKind::Interrupted && !self.builder.shortcuts().is_plain() =>
            {
                explain(format_args!(
                    "building the plain way, after: {}",
                    failure.message().lines().next().unwrap_or_default()
                ));
                build(self.plain_way(cancel)?)
            }
            outcome => outcome,
        }
    }

    pub(super) fn plain_way<'a>(&'a self, cancel: &'a Cancel) -> Result<Way<'a>> {
        let plain = if self.builder.shortcuts().is_plain() { None } else { self.plain.builder(cancel)? };
        Ok(Way { builder: plain.unwrap_or(&self.builder), cancel, is_last_resort: true })
    }

    /// Whether a submission gets the optimiser for its own sake, and not from `.O`.
    pub(super) fn optimises(&self, is_hot: bool) -> bool {
        is_hot && self.optimiser.is_some()
    }

    pub(super) fn compile_reading(
        &self,
        reading: &Reading,
        flags: &[&str],
        Way { builder, cancel, is_last_resort }: Way,
    ) -> Result<Compiled> {
        let flags = &[flags, self.flags_for(&reading.source)].concat();
        if is_last_resort {
            return builder.compile_with(&reading.source, flags, cancel);
        }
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
        let narrows = self.session.is_long() && proofs::verdict(&self.builder, Shortcut::Narrowing).is_ok();
        if narrows { self.headers(cancel) } else { Ok(None) }
    }

    /// None if the compiler cannot list them.
    pub(super) fn headers(&self, cancel: &Cancel) -> Result<Option<Arc<HeaderWords>>> {
        let directives = self.session.directives();
        let mut known = self.known_headers.words.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.as_ref().is_some_and(|known| known.directives == directives && known.inputs.unchanged()) {
            let source = Source::after(directives);
            let Compiled { object, inputs, .. } =
                self.builder.compile_with(&source, &["-E", "-P", "-dD"], cancel)?;
            let words = object.map(|text| Arc::new(HeaderWords::of(&String::from_utf8_lossy(&text))));
            *known = Some(Known { directives: source.prefix, inputs, words });
        }
        Ok(known.as_ref().and_then(|known| known.words.clone()))
    }
}
