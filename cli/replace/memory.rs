//! Opens the state of a host, and keeps it in the cache for the next livecpp that attaches.

use super::addresses::{Installed, Key};
use super::files::{File, History};
use super::identity::Identities;
use super::saves::State;
use super::texts::Texts;
use super::{Refused, Replacer, Typed, refuse};
use crate::build::cache::{self, Cache};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::path::PathBuf;

#[derive(Serialize, Deserialize)]
struct Memory {
    /// Each with the sizes of its saved objects, which follow one another in the entry's bytes.
    files: Vec<(PathBuf, History, Vec<usize>)>,
    places: Vec<(Key, Vec<Range<u64>>)>,
    neglected: Vec<String>,
    typed: Vec<Typed>,
    identities: Identities,
    texts: Texts,
}

impl Replacer {
    pub(super) fn open(&self) -> Result<State, Refused> {
        const CURE: &str = "run `livecpp init` again if the project has its own copy of the runtime, and build the host again";
        if !self.host.is_understood()? {
            refuse!("the host's runtime is too old to replace functions; {CURE}");
        }
        let files: Vec<_> =
            crate::project::units(&self.image(), &self.executable)?.into_iter().map(File::new).collect();
        if files.is_empty() {
            refuse!(
                "the host's build lists no compile commands; configure it with LIVECPP_REPLACEABLE=ON, for Ninja or Make"
            );
        }
        let mut state = State { files, ..State::default() };
        let count = self.host.install_count()?;
        if count == 0 {
            return Ok(state);
        }
        let is_same_build = |memory: &Memory| {
            memory.files.iter().map(|it| &it.0).eq(state.files.iter().map(|it| &it.unit.object))
        };
        let Some((memory, objects)) =
            Cache::open()?.get::<Memory>(&self.key(count)).filter(|(it, _)| is_same_build(it))
        else {
            refuse!("an earlier livecpp changed this host's code, and its record is lost; restart the host");
        };
        let mut objects = objects.into_iter();
        for (index, (file, (_, history, sizes))) in state.files.iter_mut().zip(memory.files).enumerate() {
            (file.history, file.saved) =
                (history, sizes.iter().map(|&size| objects.by_ref().take(size).collect()).collect());
            if memory.typed.iter().any(|typed| typed.file == index) {
                file.locate(self.program()?)?;
            }
        }
        state.installed.places.extend(memory.places);
        state.installed.neglected.extend(memory.neglected);
        Ok(State { typed: memory.typed, identities: memory.identities, texts: memory.texts, ..state })
    }

    /// Whether an earlier livecpp has replaced something in this host.
    pub(super) fn is_remembered(&self) -> bool {
        self.launched_at.is_none()
            && self.host.is_understood().unwrap_or(false)
            && self.host.install_count().is_ok_and(|it| it > 0)
    }

    /// A host that we launched ends with us. If this fails, the next livecpp refuses to replace more.
    pub(super) fn remember(&self, state: &State) {
        let (None, Ok(count), Ok(cache)) = (self.launched_at, self.host.install_count(), Cache::open())
        else {
            return;
        };
        let describe =
            |it: &File| (it.unit.object.clone(), it.history.clone(), it.saved.iter().map(Vec::len).collect());
        let Installed { places, neglected } = state.installed.clone();
        let memory = Memory {
            files: state.files.iter().map(describe).collect(),
            places: places.into_iter().collect(),
            neglected: neglected.into_iter().collect(),
            typed: state.typed.clone(),
            identities: state.identities.clone(),
            texts: state.texts.of_edited_files(),
        };
        cache.put(
            &self.key(count),
            &memory,
            &state.files.iter().flat_map(|it| it.saved.concat()).collect::<Vec<_>>(),
        );
    }

    fn key(&self, installs: u64) -> cache::Key {
        cache::Key::of("replaced", &(self.pid, installs))
    }
}
