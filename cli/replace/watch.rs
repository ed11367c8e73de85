//! Follows the host's source files on a thread of its own, and applies each save.

use super::files::{File, modified};
use super::saves::{Patience, State};
use super::{Refused, Replacer, refuse};
use crate::build::shortcuts::Shortcut;
use crate::build::{Cancel, Cancelled};
use crate::reach::file_name;
use crate::watcher::Watcher;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Instant;

/// Each holds the memory of a compiler.
const MOST_WAITING: usize = 6;

pub enum Event {
    /// What the compiler printed.
    Diagnostics(String),
    Applied(String),
    Note(String),
    Warning(String),
    Error(String),
}

/// Watches until it is dropped.
pub struct Watch {
    pub file_count: usize,
    stop: Cancel,
    saves: Saves,
    thread: Option<JoinHandle<()>>,
}

#[derive(Clone)]
struct Saves {
    /// None ends the thread.
    sender: Sender<Option<PathBuf>>,
    /// The build that a further save makes stale.
    build: Arc<Mutex<Cancel>>,
}

struct Follower {
    replacer: Arc<Replacer>,
    watcher: Watcher,
    /// Empty for all of the host's.
    only: Vec<PathBuf>,
    watched: BTreeSet<PathBuf>,
    /// The text that each had when it was last tried.
    texts: HashMap<PathBuf, Option<blake3::Hash>>,
    /// The files that compilers wait for, the latest saved first.
    warm: Vec<usize>,
    stop: Cancel,
    tell: Box<dyn Fn(Event) + Send>,
}

impl Replacer {
    /// Whether it is a source or header of the host.
    pub fn has_input(&self, file: &Path) -> Result<bool, Refused> {
        let has = |state: &mut State| {
            Ok(state.files.iter().flat_map(|it| &it.unit.inputs).any(|it| is_same_file(it, file)))
        };
        self.with_state(&Cancel::default(), has)
    }
}

impl Watch {
    /// `only` are absolute paths; with none, every source and header of the host is watched.
    pub fn start(
        replacer: Arc<Replacer>,
        only: &[PathBuf],
        tell: impl Fn(Event) + Send + 'static,
    ) -> Result<Watch, Refused> {
        let (sender, received) = channel();
        let (saves, stop) = (Saves { sender, build: Arc::default() }, Cancel::default());
        let watcher = Watcher::new({
            let saves = saves.clone();
            move |file| saves.send(Some(file))
        })?;
        let (only, tell) = (only.to_vec(), Box::new(tell));
        let (watched, texts, warm) = Default::default();
        let mut follower = Follower {
            replacer: replacer.clone(),
            watcher,
            only,
            watched,
            texts,
            warm,
            stop: stop.clone(),
            tell,
        };
        replacer.with_state(&stop, |state| follower.begin(state, &saves))?;
        let (file_count, build) = (follower.watched.len(), saves.build.clone());
        let thread = std::thread::spawn(move || follower.follow(&received, &build));
        Ok(Watch { file_count, stop, saves, thread: Some(thread) })
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.stop.cancel();
        self.saves.send(None);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Saves {
    fn send(&self, file: Option<PathBuf>) {
        let build = self.build.lock().unwrap_or_else(PoisonError::into_inner);
        build.cancel();
        let _ = self.sender.send(file);
    }
}

impl Follower {
    fn begin(&mut self, state: &mut State, saves: &Saves) -> Result<(), Refused> {
        self.watch_inputs(state)?;
        state.files.iter().for_each(|file| state.texts.learn(&file.unit, file.history.as_of));
        if let Some(file) =
            self.only.iter().find(|it| !self.watched.iter().any(|input| is_same_file(input, it)))
        {
            refuse!("{} is no source or header of the host", file.display());
        }
        let edited =
            state.files.iter().filter_map(|file| file.edited_input()).filter(|it| self.watched.contains(*it));
        edited.collect::<BTreeSet<_>>().into_iter().for_each(|file| saves.send(Some(file.to_owned())));
        // The file that was edited last is the likeliest to be edited next.
        self.warm = (0..state.files.len())
            .filter(|&it| self.watched.contains(&state.files[it].unit.source))
            .collect();
        self.warm.sort_by_cached_key(|&it| std::cmp::Reverse(modified(&state.files[it].unit.source)));
        Ok(())
    }

    fn follow(mut self, saves: &Receiver<Option<PathBuf>>, build: &Mutex<Cancel>) {
        let (replacer, stop, mut pending) = (self.replacer.clone(), self.stop.clone(), BTreeSet::new());
        // A refused save is tried again with each later one.
        let mut refused = BTreeSet::new();
        let _ = replacer.with_state(&stop, |state| self.get_ready(state));
        while let Ok(first) = saves.recv() {
            let (started, stale) = (Instant::now(), Cancel::default());
            // Under the lock, so that a save which cancels this build is left in the channel.
            let mut current = build.lock().unwrap_or_else(PoisonError::into_inner);
            let Some(mut saved) = [first].into_iter().chain(saves.try_iter()).collect::<Option<Vec<_>>>()
            else {
                break;
            };
            *current = stale.clone();
            drop(current);
            saved.retain(|file| {
                let text = std::fs::read(file).ok().map(|text| blake3::hash(&text));
                self.texts.insert(file.clone(), text) != Some(text)
            });
            pending.extend(saved.iter().map(file_name));
            if pending.is_empty() {
                continue;
            }
            let outcome = replacer.with_state(&stop, |state| {
                self.mark(state, &saved);
                if self.apply(
                    state,
                    &Vec::from_iter(pending.union(&refused).cloned()).join(", "),
                    &stale,
                    started,
                ) {
                    refused.append(&mut pending);
                    refused.retain(|_| state.files.iter().any(|file| file.is_edited));
                    self.get_ready(state)?;
                }
                Ok(())
            });
            if let Err(Refused::Failed(error)) = outcome {
                (self.tell)(Event::Error(format!("{error:#}")));
            }
        }
        if let Ok(mut state) = replacer.lock(&Cancel::default()) {
            state.iter_mut().flat_map(|state| &mut state.files).for_each(File::cool);
        }
    }

    fn mark(&mut self, state: &mut State, saved: &[PathBuf]) {
        for (index, file) in state.files.iter_mut().enumerate() {
            for input in saved.iter().filter(|it| file.unit.inputs.contains(it)).collect::<Vec<_>>() {
                file.is_edited = true;
                if *input == file.unit.source {
                    self.warm.retain(|&it| it != index);
                    self.warm.insert(0, index);
                } else {
                    file.cool();
                }
            }
        }
    }

    /// False if a further save came first.
    fn apply(&self, state: &mut State, names: &str, stale: &Cancel, started: Instant) -> bool {
        let waiting =
            &mut || (self.tell)(Event::Note("waiting for the host to call livecpp::poll()".to_owned()));
        let unchanged = "the host runs on as it was";
        let events =
            match self.replacer.apply_edits(state, stale, &mut Patience { cancel: &self.stop, waiting }) {
                Ok(report) => {
                    let warnings =
                        (!report.warnings.is_empty()).then(|| Event::Diagnostics(report.warnings.concat()));
                    let applied = Event::Applied(format!(
                        "{names}: {} ({} ms)",
                        report.summary(),
                        started.elapsed().as_millis()
                    ));
                    let events =
                        warnings.into_iter().chain([applied]).chain(report.warning().map(Event::Warning));
                    events.chain(report.notes.into_iter().map(Event::Note)).collect()
                }
                Err(Refused::Failed(error)) if error.is::<Cancelled>() => return false,
                Err(Refused::Failed(error)) => vec![Event::Error(format!("{error:#}; {unchanged}"))],
                Err(Refused::Errors(messages)) => vec![
                    Event::Diagnostics(messages),
                    Event::Error(format!("{names}: the compiler failed; {unchanged}")),
                ],
                Err(Refused::Because(reason)) => {
                    let cure = if reason.contains("; ") {
                        ""
                    } else {
                        "; take the edit back, or rebuild and restart the host"
                    };
                    let saved = if reason.starts_with(&format!("{names}: ")) {
                        String::new()
                    } else {
                        format!("{names}: ")
                    };
                    vec![Event::Error(format!("{saved}{reason}{cure}; {unchanged}"))]
                }
            };
        self.replacer.remember(state);
        events.into_iter().for_each(&self.tell);
        true
    }

    /// The work that can be done before the next save.
    fn get_ready(&mut self, state: &mut State) -> Result<(), Refused> {
        self.watch_inputs(state)?;
        self.warm.truncate(MOST_WAITING);
        let replacer = &self.replacer;
        for index in 0..state.files.len() {
            let is_due = self.warm.contains(&index) && replacer.shortcuts.allows(Shortcut::WaitingCompiler);
            // What is wrong with it is told when it is saved.
            if is_due && state.files[index].load(replacer.program()?, replacer.is_clang).is_ok() {
                state.files[index].warm(replacer.workspace.path(), replacer.is_clang);
                state.enrol(index);
            } else {
                state.files[index].cool();
            }
        }
        Ok(())
    }

    /// A named source file brings its headers: it must never be compiled with an edit that its neighbours lack.
    fn watch_inputs(&mut self, state: &State) -> anyhow::Result<()> {
        let is_named =
            |input: &PathBuf| self.only.is_empty() || self.only.iter().any(|it| is_same_file(input, it));
        let units = state.files.iter().map(|file| &file.unit).filter(|unit| unit.inputs.iter().any(is_named));
        for input in units.flat_map(|unit| &unit.inputs) {
            if self.watched.insert(input.clone()) {
                self.watcher.add(input)?;
            }
        }
        Ok(())
    }
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    one == other
        || one.file_name() == other.file_name()
            && one.canonicalize().is_ok_and(|it| other.canonicalize().is_ok_and(|other| other == it))
}
