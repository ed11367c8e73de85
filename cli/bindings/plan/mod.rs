//! Decides what the headers' declarations become in C#, and why the others are left out.

mod classes;
mod constructors;
mod family;
mod fields;
mod mapping;
mod methods;
mod model;
pub mod names;
mod overrides;
mod parameters;
mod types;
mod value;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use family::Family;
pub use model::*;
pub use value::{Holding, Kind, Number, Value};

use super::choice::Choice;
use super::library::Libraries;
use crate::headers::{Access, Api, Declaration};

pub struct Inputs<'a> {
    pub api: &'a Api,
    pub libraries: &'a Libraries,
    pub choice: &'a Choice,
    pub namespace: Option<&'a str>,
    /// By key, the parts of the shim that cannot be built, and why.
    pub refused: &'a BTreeMap<String, String>,
}

pub fn plan(inputs: &Inputs) -> Plan {
    let api = inputs.api;
    let mut planner = Planner {
        inputs,
        api,
        family: Family::of(api),
        plan: Plan::default(),
        class_of: vec![None; api.classes.len()],
        enum_of: HashMap::new(),
        globals_of: BTreeMap::new(),
        virtuals: HashMap::new(),
        virtual_ids: HashMap::new(),
        entry_names: BTreeSet::new(),
    };
    planner.name_types();
    for source in 0..api.classes.len() {
        planner.fill_class(source);
    }
    planner.fill_globals();
    for template in api.templates.iter().filter(|it| it.access != Access::Private) {
        planner.leave_out(template, "it is a template");
    }
    planner.plan
}

/// A `source` is a place in [`Api::classes`], and a `class` one in [`Plan::classes`].
struct Planner<'a> {
    inputs: &'a Inputs<'a>,
    api: &'a Api,
    family: Family<'a>,
    plan: Plan,
    /// For each source, the class if it is bound.
    class_of: Vec<Option<usize>>,
    /// By qualified name.
    enum_of: HashMap<String, usize>,
    /// By C++ namespace.
    globals_of: BTreeMap<Vec<String>, usize>,
    /// For each class, the C# method of each virtual one that it has, by [`family::override_key`].
    virtuals: HashMap<usize, BTreeMap<String, Method>>,
    /// By C# signature.
    virtual_ids: HashMap<String, usize>,
    entry_names: BTreeSet<String>,
}

impl Planner<'_> {
    /// Adds it under a name of its own, unless it was refused.
    fn add(&mut self, class: usize, mut entry: Entry) -> Result<usize, String> {
        let class = &self.plan.classes[class];
        entry.key = format!("{} {}", class.spelling, entry.key);
        if let Some(reason) = self.inputs.refused.get(&entry.key) {
            return Err(reason.clone());
        }
        let stem =
            format!("{}_{}", class.name.id, entry.name).replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let mut numbered = (1..).map(|n| if n == 1 { stem.clone() } else { format!("{stem}_{n}") });
        entry.name = numbered.find(|name| !self.entry_names.contains(name)).expect("numbers do not end");
        self.entry_names.insert(entry.name.clone());
        self.plan.entries.push(entry);
        Ok(self.plan.entries.len() - 1)
    }

    fn leave_out(&mut self, declaration: &Declaration, reason: &str) {
        self.leave_out_as(declaration, declaration.qualified_name(), reason);
    }

    fn leave_out_as(&mut self, declaration: &Declaration, name: String, reason: &str) {
        let name = if declaration.name.is_empty() { name + "(unnamed)" } else { name };
        let (file, line, reason) = (declaration.file.clone(), declaration.line, reason.to_owned());
        self.plan.left_out.insert(LeftOut { file, line, name, reason });
    }
}

impl Entry {
    fn new(name: &str, key: String, action: Action, parameters: Vec<Parameter>, result: Value) -> Entry {
        Entry {
            key,
            name: name.to_owned(),
            receiver: None,
            opens: None,
            parameters,
            result,
            action,
            virtual_id: None,
        }
    }
}
