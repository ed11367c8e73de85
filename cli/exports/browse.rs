//! The API of a running host, for people to look through.

use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;

use super::Subject;
use super::pattern::{Pattern, Spellings};
use crate::binary::readable;

#[derive(Clone, Default, PartialEq)]
pub struct Api {
    pub pid: u32,
    /// The executable, then the libraries.
    pub modules: Vec<PathBuf>,
}

impl Api {
    /// The readable names of the project's own functions and variables that `glob` matches, sorted.
    pub fn matching(&self, glob: &str) -> Result<Vec<String>> {
        let pattern = Pattern::new(glob)?;
        let subject = Subject::running(self.pid, &Vec::from_iter(self.modules.iter().map(|it| &**it)))?;
        let written =
            subject.offered().into_par_iter().filter(|symbol| !readable::is_generated(&symbol.name));
        let mut names: Vec<_> = written
            .map(|symbol| (symbol, readable::name(&symbol.name)))
            .filter(|(symbol, name)| pattern.matches(&Spellings::of(&symbol.name, name)))
            .map(|(_, name)| name)
            // Nothing outside a function can name its statics.
            .filter(|name| !name.contains(")::") && !name.contains(" const::"))
            .collect();
        names.par_sort_unstable();
        names.dedup();
        Ok(names)
    }
}
