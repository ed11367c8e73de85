//! Reaches what no header offers: private members, file statics and exposed locals.
//!
//! A submission is compiled as typed first. Only errors about such a name start any of this.

mod attempt;
mod binding;
mod dwarf;
mod exposed;
mod fields;
mod header_objects;
mod members;
mod operands;
mod pe_files;
mod scope;
mod source_files;
mod spelling;
mod statics;
mod unchecked;

pub use attempt::{Attempt, Lesson};
pub use header_objects::HeaderObjects;
pub use source_files::{file_name, tag};

use crate::binary::Module;
use crate::build::{Builder, Cancel};
use crate::host::Exposed;
use crate::project::{Description, Exports};
use crate::session::Session;
use crate::session::syntax::lexer;
use crate::session::syntax::token::{Position, Token};
use anyhow::Result;
use pe_files::WindowsModule;
use source_files::{SourceFile, SourceFiles};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

pub struct Reach {
    pid: u32,
    /// False for the built-in host.
    has_own_code: bool,
    /// As the host last listed them, the latest first.
    exposed: Mutex<Vec<Exposed>>,
    /// Empty unless the host is for Windows.
    windows: Vec<WindowsModule>,
    read: Mutex<Read>,
}

#[derive(Default)]
struct Read {
    modules: Vec<Module>,
    files: HashMap<(PathBuf, u64, SystemTime), Arc<SourceFiles>>,
    of_windows: Vec<Arc<SourceFiles>>,
}

/// What a look-up reads.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub reach: &'a Reach,
    pub session: &'a Session,
    pub builder: &'a Builder,
    pub cancel: &'a Cancel,
}

/// The executable first, then the libraries that it has open and that are not the system's.
struct Program(Vec<Arc<SourceFiles>>);

impl Reach {
    pub fn new(pid: u32, has_own_code: bool) -> Self {
        Self { pid, has_own_code, exposed: Mutex::default(), windows: Vec::new(), read: Mutex::default() }
    }

    /// For a Windows host with these modules, each with its address.
    pub fn in_windows_modules(self, modules: Vec<(PathBuf, u64)>) -> Self {
        Self {
            windows: modules.into_iter().map(|(path, start)| WindowsModule::new(path, start)).collect(),
            ..self
        }
    }

    /// Returns whether the list has changed.
    pub fn note_exposed(&self, exposed: Vec<Exposed>) -> bool {
        let mut known = lock(&self.exposed);
        std::mem::replace(&mut *known, exposed) != *known
    }

    pub fn exposed(&self) -> Vec<Exposed> {
        lock(&self.exposed).clone()
    }

    fn program(&self) -> Result<Program> {
        let Read { modules, files, of_windows } = &mut *lock(&self.read);
        if !self.windows.is_empty() {
            if of_windows.is_empty() {
                *of_windows =
                    self.windows.iter().map(|it| Ok(Arc::new(it.read()?))).collect::<Result<_>>()?;
            }
            return Ok(Program(of_windows.clone()));
        }
        *modules = Module::loaded_in(self.pid, std::mem::take(modules))?;
        let mut program = Vec::new();
        for (index, module) in modules.iter().enumerate() {
            let is_systems = ["/usr/lib", "/lib", "/lib64"].iter().any(|it| module.path.starts_with(it));
            let key = (module.path.clone(), module.base, module.linked_at);
            if index == 0 && !files.contains_key(&key) {
                files.insert(key.clone(), Arc::new(SourceFiles::read(module, &self.executable())?));
            } else if !is_systems && !files.contains_key(&key) && module.is_on_disk(self.pid) {
                files.insert(key.clone(), Arc::new(SourceFiles::read(module, &module.path)?));
            }
            program.extend(files.get(&key).cloned());
        }
        Ok(Program(program))
    }

    /// The address and size of a variable with external linkage, in a module that `program` has read.
    fn global(&self, name: &str) -> Option<(u64, usize)> {
        let Read { modules, files, .. } = &*lock(&self.read);
        let mut own =
            modules.iter().filter(|it| files.contains_key(&(it.path.clone(), it.base, it.linked_at)));
        own.find_map(|module| module.definition(name).map(|it| (module.base + it.value, it.size as usize)))
    }

    fn exports_all(&self) -> bool {
        Description::of(&self.executable()).is_ok_and(|it| it.exports() == Exports::All)
    }

    fn executable(&self) -> PathBuf {
        self.windows.first().map_or_else(|| crate::os::process::image(self.pid), |it| it.path.clone())
    }
}

impl Program {
    fn files(&self) -> impl Iterator<Item = (&SourceFiles, &SourceFile)> {
        self.0.iter().flat_map(|module| module.files.iter().map(move |file| (&**module, file)))
    }

    /// The shortest end of its path that `.scope` takes for this file alone.
    fn short_name(&self, file: &SourceFile) -> String {
        let path = file.path();
        let parts: Vec<_> = path.iter().collect();
        let mut ends = (0..parts.len()).rev().map(|start| PathBuf::from_iter(&parts[start..]));
        let is_unique = |end: &PathBuf| self.files().filter(|(_, it)| it.path().ends_with(end)).count() == 1;
        ends.find(is_unique).map_or_else(
            || {
                let owner = self.files().find(|(_, it)| it.tag == file.tag);
                format!("{}:{}", owner.map_or("", |(module, _)| &module.module_name), file.name)
            },
            |end| end.display().to_string(),
        )
    }

    /// The end of a message that asks which file is meant.
    fn choice(&self, files: &[&SourceFile]) -> String {
        const MOST: usize = 8;
        let names: Vec<_> = files.iter().take(MOST).map(|file| self.short_name(file)).collect();
        let more =
            if files.len() > MOST { format!(" and {} more", files.len() - MOST) } else { String::new() };
        format!("{}{more}; say which, as in `.scope {}`", names.join(", "), names[0])
    }

    fn stripped(&self) -> Option<&str> {
        self.0.first().filter(|module| module.is_stripped).map(|module| &*module.module_name)
    }
}

/// Of several files that have a name, the one that `.scope` named last; else all of them.
fn chosen<T>(mut found: Vec<T>, session: &Session, file: impl Fn(&T) -> &SourceFile) -> Vec<T> {
    let scoped = session.scopes().into_iter().find_map(|tag| found.iter().position(|it| file(it).tag == tag));
    scoped.map(|index| vec![found.swap_remove(index)]).unwrap_or(found)
}

/// Text of ours as tokens, all at one place.
fn tokens_of(text: &str, at: Option<Position>) -> Vec<Token> {
    let tokens = lexer::lex(text).map(|lexed| lexed.tokens).unwrap_or_default();
    tokens
        .into_iter()
        .enumerate()
        .map(|(index, token)| Token { at: at.filter(|_| index == 0), ..token })
        .collect()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
