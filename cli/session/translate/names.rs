//! What the session knows of each name, for the decisions that shape alone cannot make.

use crate::session::history::History;
use crate::session::history::part::{Declared, Kind, Part, Variable};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

#[derive(Default)]
pub struct Names {
    /// For each name, its latest declaration in each scope.
    declared: HashMap<Arc<str>, Vec<Declared>>,
    /// The variables that earlier submissions defined, by qualified name.
    earlier_variables: HashSet<String>,
    members: HashMap<Arc<str>, Vec<Arc<str>>>,
    macros: HashSet<Arc<str>>,
}

impl Names {
    pub fn of(history: &History) -> Self {
        let mut names = Self::default();
        for (index, declared) in history.live() {
            names.learn_one(&history.parts[index], declared);
            if declared.defined && matches!(declared.kind, Kind::Variable(_)) {
                names.earlier_variables.insert(declared.qualified_name());
            }
        }
        names
    }

    pub fn learn(&mut self, part: &Part) {
        part.declares.iter().for_each(|declared| self.learn_one(part, declared));
    }

    fn learn_one(&mut self, part: &Part, declared: &Declared) {
        match declared.kind {
            Kind::Macro => drop(self.macros.insert(declared.name.clone())),
            Kind::Attached => {}
            _ => {
                if declared.kind.is_type() && declared.defined {
                    self.members.insert(declared.name.clone(), part.members.clone());
                }
                let scopes = self.declared.entry(declared.name.clone()).or_default();
                scopes.retain(|other| other.path != declared.path);
                scopes.push(declared.clone());
            }
        }
    }

    /// What `name` means inside the namespaces `from`, or after `qualifier::`. None when it is not the session's.
    pub fn find(&self, name: &str, qualifier: Option<&str>, from: &[Arc<str>]) -> Option<&Kind> {
        let visible = self.declared.get(name)?.iter().filter(|declared| match qualifier {
            Some(qualifier) => declared.path.last().is_some_and(|last| &**last == qualifier),
            None => from.starts_with(&declared.path),
        });
        visible.max_by_key(|declared| declared.path.len()).map(|declared| &declared.kind)
    }

    pub fn variable(&self, name: &str, from: &[Arc<str>]) -> Option<&Variable> {
        if let Kind::Variable(variable) = self.find(name, None, from)? { Some(variable) } else { None }
    }

    pub fn is_earlier_variable(&self, declared: &Declared) -> bool {
        self.earlier_variables.contains(&declared.qualified_name())
    }

    pub fn members_of(&self, class: &str) -> &[Arc<str>] {
        self.members.get(class).map_or(&[], Vec::as_slice)
    }

    pub fn is_macro(&self, name: &str) -> bool {
        self.macros.contains(name)
    }
}
