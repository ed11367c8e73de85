//! The child process that builds a host's modules. Each order gets a thread, so a slow one holds up no other.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Result, anyhow};

use super::module::{Modules, Past};
use crate::host::console::Console;
use crate::host::modules::{Action, ModuleAnswer, ModuleOrder};
use crate::watcher::Watcher;

enum Wake {
    Order(Box<ModuleOrder>),
    Saved(PathBuf),
}

/// Each followed script's thread, by the id of its orders.
type Followers = Arc<Mutex<HashMap<u64, Sender<Wake>>>>;

struct Service<'a> {
    host: &'a Console,
    modules: Modules,
    followers: Followers,
    watcher: OnceLock<Result<Watcher>>,
}

/// Returns once the host is gone.
pub fn serve(host: &Console) -> Result<()> {
    let service =
        &Service { host, modules: Modules::new()?, followers: Arc::default(), watcher: OnceLock::new() };
    let followers = || service.followers.lock().unwrap_or_else(PoisonError::into_inner);
    std::thread::scope(|scope| {
        let served = std::iter::from_fn(|| host.next_module_order().transpose()).try_for_each(|order| {
            let order = order?;
            match order.action {
                Action::Build => drop(scope.spawn(move || service.build(&order))),
                Action::Forget => drop(followers().remove(&order.id)),
                Action::Follow => {
                    let start = || {
                        let (sender, wakes) = mpsc::channel();
                        scope.spawn(move || service.follow(&wakes));
                        sender
                    };
                    let _ = followers().entry(order.id).or_insert_with(start).send(Wake::Order(order.into()));
                }
            }
            Ok(())
        });
        followers().clear();
        service.modules.cancel.cancel();
        served
    })
}

impl Service<'_> {
    fn build(&self, order: &ModuleOrder) {
        let answer = self.modules.build(order, &mut Past::default());
        self.host.answer_module(order, &answer.unwrap_or_else(failure));
    }

    fn follow(&self, wakes: &Receiver<Wake>) {
        let (mut order, mut watched, mut past, mut last) = (None, BTreeSet::new(), Past::default(), None);
        while let Ok(first) = wakes.recv() {
            let mut is_edited = false;
            for wake in [first].into_iter().chain(wakes.try_iter()) {
                match wake {
                    Wake::Order(new) => (order, last) = (Some(new), None),
                    Wake::Saved(file) => is_edited |= watched.contains(&file),
                }
            }
            let Some(order) = order.as_deref().filter(|_| is_edited || last.is_none()) else { continue };
            loop {
                let script = self.read(order, &mut watched);
                let answer = script.and_then(|it| self.modules.build(&it, &mut past));
                let new: Vec<_> = past.read.difference(&watched).cloned().collect();
                let answer = self.watch(&new, &mut watched).and(answer).unwrap_or_else(failure);
                let result = if answer.version.is_empty() { &answer.messages } else { &answer.version };
                if last.replace(result.clone()).as_ref() != Some(result) {
                    self.host.answer_module(order, &answer);
                } else {
                    let _ = std::fs::remove_file(answer.path);
                }
                // A header that is new to the list may have been saved before its watch began.
                if new.is_empty() {
                    break;
                }
            }
            // Only now is it likely that there will be more saves. A failure would show in the next build.
            if is_edited && let Ok(script) = self.read(order, &mut watched) {
                let _ = self.modules.get_ready(&script, &mut past);
            }
        }
    }

    /// The order with the file's real name and its text.
    fn read(&self, order: &ModuleOrder, watched: &mut BTreeSet<PathBuf>) -> Result<ModuleOrder> {
        let name = std::path::absolute(order.folder.join(&order.name))?;
        self.watch(std::slice::from_ref(&name), watched)?;
        let text = super::read(fs_err::File::open(&name)?, &name)?;
        Ok(ModuleOrder { name: dunce::canonicalize(name)?, text, ..order.clone() })
    }

    fn watch(&self, files: &[PathBuf], watched: &mut BTreeSet<PathBuf>) -> Result<()> {
        watched.extend(files.iter().cloned());
        let watcher = self.watcher.get_or_init(|| {
            let followers = self.followers.clone();
            Watcher::new(move |file| {
                for follower in followers.lock().unwrap_or_else(PoisonError::into_inner).values() {
                    let _ = follower.send(Wake::Saved(file.clone()));
                }
            })
        });
        let watcher = watcher.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        files.iter().try_for_each(|file| watcher.add(file))
    }
}

fn failure(error: anyhow::Error) -> ModuleAnswer {
    ModuleAnswer { messages: format!("error: {error:#}\n"), ..ModuleAnswer::default() }
}
