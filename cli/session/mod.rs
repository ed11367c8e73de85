//! What the submissions have declared so far, and the source that each new one becomes. No I/O.

mod allocator;
mod batch;
mod borrowed;
mod code;
mod draft;
mod facts;
mod friends;
mod header_words;
mod heat;
mod history;
mod loops;
mod macros;
mod narrow;
pub mod outline;
mod plan;
mod preprocess;
pub mod readable;
mod save;
mod sketch;
pub mod symbols;
pub mod syntax;
mod translate;

pub use batch::{Batch, Turn, Unit};
pub use borrowed::Borrowed;
pub use code::string_literal;
pub use draft::{Draft, Reading};
pub use facts::{SCAFFOLDING_FILE, asked_type};
pub use header_words::HeaderWords;
pub use heat::takes_lock;
pub use history::hide::Clash;
pub use plan::Plan;
pub use preprocess::Answers;
pub use save::{SAVED_HEADING, SUBMISSION_MARKER};
pub use sketch::sketch;
pub use translate::LAST_STATEMENTS;

use crate::binary::Plugin;
use crate::host::{Binding, Place, PluginId, Redirect};
use history::History;
use history::part::{Declared, Kind};
use history::render::Renderer;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};
use symbols::Symbols;

#[derive(Default, Serialize, Deserialize)]
pub struct Session {
    history: History,
    symbols: Symbols,
    /// Those that succeeded and have not been taken back.
    submissions: Vec<Submission>,
    /// Plugins that were taken back, but hold data that other plugins may still share.
    lingering: Vec<PluginId>,
    next_plugin: u32,
    /// Something ran that is no longer among the submissions.
    #[serde(default)]
    has_lost_effects: bool,
    /// The latest plugin that had a file of its own.
    #[serde(skip)]
    latest_file: Option<PluginId>,
    #[serde(skip)]
    rendered: Rendered,
}

/// The history as source, written when first needed.
#[derive(Default)]
struct Rendered {
    prefix: OnceLock<String>,
    excerpts: OnceLock<narrow::Excerpts>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Submission {
    pub text: Arc<str>,
    /// The file name that diagnostics and backtraces give for its text.
    pub origin: Arc<str>,
    pub plugin: PluginId,
    serial: u32,
    redefines: bool,
    #[serde(default)]
    is_hot: bool,
    /// The functions that ran it, if it was in a batch.
    #[serde(default)]
    steps: Vec<String>,
    program: Vec<save::Passage>,
}

impl Submission {
    pub fn has_step_in(&self, symbol: &str) -> bool {
        self.steps.iter().any(|step| symbol.contains(step))
    }

    /// Where its text came from, when it was not typed.
    pub fn file(&self) -> Option<&str> {
        (*self.origin != typed_origin(self.serial)).then_some(&self.origin)
    }
}

/// What the host must do along with loading a plugin.
pub struct Admission {
    pub id: PluginId,
    /// Whose file holds its code. In a batch, that is the first member.
    pub file: PluginId,
    pub bindings: Vec<Binding>,
    pub redirects: Vec<Redirect>,
}

/// What the host must do when submissions are taken back.
pub struct Retraction {
    /// Whose destructors to run, except for the data in `keep`.
    pub plugins: Vec<PluginId>,
    pub keep: Vec<(Place, u64)>,
    pub redirects: Vec<Redirect>,
}

impl Session {
    /// Takes over in a host whose plugins, with any that this session never heard of, all have lower ids.
    pub fn skip_to(&mut self, first_free: PluginId) {
        self.next_plugin = self.next_plugin.max(first_free.0);
        self.symbols.skip_to(self.next_plugin);
    }

    /// An id for a plugin that is no submission's.
    pub fn take_plugin_id(&mut self) -> PluginId {
        self.next_plugin += 1;
        PluginId(self.next_plugin - 1)
    }

    /// Changes with each plugin.
    pub fn revision(&self) -> u32 {
        self.next_plugin
    }

    pub fn submissions(&self) -> &[Submission] {
        &self.submissions
    }

    /// The declarations that every new submission is compiled after.
    pub fn prefix(&self) -> &str {
        self.rendered.prefix.get_or_init(|| {
            let mut prefix = String::new();
            Renderer::new(&self.history).write_parts(0..self.history.parts.len(), &mut prefix);
            prefix
        })
    }

    /// The text of the submission whose declarations carry this file name.
    pub fn text_of(&self, origin: &str) -> Option<&Arc<str>> {
        let found = self.submissions.iter().rfind(|submission| &*submission.origin == origin);
        found.map(|submission| &submission.text)
    }

    /// The plugin that first defined a symbol of the session's.
    pub fn plugin_defining(&self, symbol: &str) -> Option<PluginId> {
        self.symbols.plugin_defining(symbol)
    }

    /// The imports that only the host could define.
    pub fn foreign_imports<'a>(&self, plugin: &'a Plugin) -> Vec<&'a str> {
        self.symbols.foreign(plugin)
    }

    /// After a library has been loaded: asks `find` for the symbols that earlier definitions wait for.
    pub fn find_awaited<E>(
        &mut self,
        find: impl FnOnce(&[&str]) -> Result<Vec<Option<Place>>, E>,
    ) -> Result<(), E> {
        self.symbols.find_awaited(find)
    }

    /// Records a submission that is about to run; one that then fails is taken back with `undo`.
    /// Refuses it, with their names, if it could run into symbols that nothing defines.
    pub fn admit(
        &mut self,
        plan: Plan,
        plugin: &Plugin,
        missing: &[String],
    ) -> Result<Admission, Vec<String>> {
        let id = self.take_plugin_id();
        let file = *self.latest_file.insert(self.latest_file.filter(|_| plan.is_sequel()).unwrap_or(id));
        self.symbols.add(id, &plan.naming, plugin, missing);
        self.submissions.push(Submission { plugin: id, ..plan.submission });
        if let Some(history) = plan.history {
            self.history = history;
            self.rendered = Rendered::default();
        }
        let mut needed = self.symbols.needs_to_run(id);
        // Where a thread's variable lies cannot be filled in later.
        let unbindable =
            plugin.imports.iter().filter(|import| import.thread_local && missing.contains(&import.name));
        needed.extend(unbindable.map(|import| import.name.clone()));
        if !needed.is_empty() {
            self.forget_last();
            return Err(needed.into_iter().collect());
        }
        Ok(Admission {
            id,
            file,
            bindings: self.symbols.take_bindings(),
            redirects: self.symbols.take_redirects(),
        })
    }

    /// Takes back the last submission, whose plugin was never loaded.
    pub fn forget_last(&mut self) {
        if let Some(submission) = self.submissions.pop() {
            self.cut_back(submission.serial);
            self.symbols.forget(submission.plugin);
        }
    }

    /// Takes back the last `count` submissions.
    pub fn undo(&mut self, count: usize) -> Retraction {
        let submissions = self.submissions.split_off(self.submissions.len().saturating_sub(count));
        self.has_lost_effects |= submissions.iter().any(|submission| self.had_effects(submission));
        if let Some(first) = submissions.first() {
            self.cut_back(first.serial);
        }
        self.lingering.extend(submissions.iter().map(|submission| submission.plugin));
        let plugins = std::mem::take(&mut self.lingering);
        let keep: Vec<_> = plugins.iter().flat_map(|&plugin| self.symbols.shared_data(plugin)).collect();
        self.lingering.extend(keep.iter().map(|(place, _)| place.plugin));
        self.lingering.dedup();
        Retraction { plugins, keep, redirects: self.symbols.take_redirects() }
    }

    fn cut_back(&mut self, serial: u32) {
        if serial < self.history.next_serial() {
            self.history.cut_back(serial);
            self.symbols.cut_back(serial);
            self.rendered = Rendered::default();
        }
    }

    /// The names that the last `count` submissions declared.
    pub fn declared_by_last(&self, count: usize) -> Vec<String> {
        let first = self.submissions.get(self.submissions.len().saturating_sub(count));
        let is_theirs =
            |index: usize| first.is_some_and(|first| self.history.parts[index].serial >= first.serial);
        let declared =
            self.history.declarations().filter(|&(index, declared)| is_theirs(index) && is_users(declared));
        let mut names: Vec<_> = declared.map(|(_, declared)| declared.qualified_name()).collect();
        names.dedup();
        names
    }

    /// The variables that later input can name, each with its type where that is known.
    pub fn variables(&self) -> Vec<(String, &str)> {
        let defined = self.history.live().filter(|(_, declared)| declared.defined && is_users(declared));
        let variables = defined.filter_map(|(_, declared)| match &declared.kind {
            Kind::Variable(variable) => Some((declared.qualified_name(), variable.type_name.as_str())),
            _ => None,
        });
        variables.collect()
    }

    /// The names that later input can use.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let live =
            self.history.live().filter(|(_, declared)| is_users(declared) && declared.kind != Kind::Attached);
        live.map(|(_, declared)| &*declared.name)
    }

    /// The parameter words of the function with this name in the global namespace.
    pub fn parameters_of(&self, name: &str) -> Option<&[Arc<str>]> {
        let is_it = |declared: &&Declared| {
            declared.path.is_empty() && &*declared.name == name && declared.kind.function().is_some()
        };
        self.history
            .live()
            .map(|(_, declared)| declared)
            .filter(is_it)
            .last()
            .map(|declared| &declared.signature[..])
    }

    /// Stays the same until something is declared, so that a repeated line has the same source.
    fn next_origin(&self) -> Arc<str> {
        typed_origin(self.history.next_serial()).into()
    }
}

fn typed_origin(serial: u32) -> String {
    format!("input-{serial}")
}

fn is_users(declared: &Declared) -> bool {
    !declared.name.starts_with("livecpp_")
}
