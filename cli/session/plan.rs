//! What a compiled submission would change in the session, worked out from its object.

use super::Submission;
use super::draft::{Draft, Reading};
use super::facts::{self, Fact};
use super::history::History;
use super::history::hide::Clash;
use super::history::part::{FunctionForm, Kind};
use super::history::redefine::Replacement;
use super::history::render::Renderer;
use super::symbols::headers::{Circumstances, Obstacle, Sharing};
use super::symbols::{self, Ended, Naming, Typed};
use super::syntax::lambda;
use super::syntax::tokens::Tokens;
use crate::binary::Object;
use std::sync::Arc;

pub struct Plan {
    pub(super) submission: Submission,
    /// None when the submission declares nothing.
    pub(super) history: Option<History>,
    pub(super) naming: Naming,
    /// The type of the value that it prints.
    pub shown_type: Option<String>,
    /// What the user should know of its redefinitions.
    pub notes: Vec<String>,
    /// The versioned names of the functions that stand in for the host's, and the jumps that lead to new ones.
    pub called_by_host: Vec<String>,
    pub host_jumps: Vec<crate::host::Redirect>,
}

/// A body that a submission gives to a symbol which the host may have too.
pub struct Defined {
    pub symbol: String,
    /// As the plugin exports it.
    pub versioned: String,
    /// False when it replaces an earlier body of the session's.
    pub is_first: bool,
}

impl super::Session {
    /// The missing symbols that calls of these functions, by their versioned names, could run into.
    pub fn needs_to_call(&self, functions: &[String]) -> Vec<String> {
        functions.iter().flat_map(|name| self.symbols.needs_to_call(name)).collect()
    }
}

impl Plan {
    pub fn with(mut self, sharing: &mut Sharing) -> Self {
        sharing.add_to(&mut self.naming);
        self
    }

    pub fn definitions(&self) -> Vec<Defined> {
        self.naming.definitions()
    }

    pub fn text(&self) -> &str {
        &self.submission.text
    }

    pub fn file(&self) -> Option<&str> {
        self.submission.file()
    }

    pub fn declares(&self) -> bool {
        self.history.is_some()
    }

    /// Whether it runs from the plugin of the submission before it.
    pub fn is_sequel(&self) -> bool {
        self.naming.is_sequel
    }

    pub fn is_hot(&self) -> bool {
        self.submission.is_hot
    }

    /// What later submissions would be compiled after, unless that stays as it is.
    pub fn prefix(&self) -> Option<String> {
        let (history, mut prefix) = (self.history.as_ref()?, String::new());
        Renderer::new(history).write_parts(0..history.parts.len(), &mut prefix);
        Some(prefix)
    }
}

impl Draft<'_> {
    /// Comes before `plan`, whose result must be given what this returns.
    pub fn share_headers(
        &self,
        Reading { history, translation, .. }: &Reading,
        object: &mut Object,
        circumstances: Circumstances,
    ) -> Result<Sharing, Obstacle> {
        let typed = Typed { functions: &translation.function_names, variables: &translation.variable_names };
        let has_lambda = Tokens::new(self.tokens().to_vec())
            .is_ok_and(|tokens| (0..tokens.len()).any(|index| lambda::at(&tokens, index).is_some()));
        let has_priority = self.tokens().iter().any(|token| token.text.contains("init_priority"));
        let circumstances = Circumstances { has_lambda, has_priority, ..circumstances };
        self.session.symbols.share_headers(object, history, typed, &circumstances)
    }

    /// Takes the compiler's answers from the object, and gives its symbols the session's names.
    pub fn plan(&self, reading: Reading, object: &mut Object, compares_type_names: bool) -> Plan {
        let Reading { mut history, translation, replacements, is_hot, .. } = reading;
        let (first, serial) = (self.session.history.parts.len(), self.session.history.next_serial());
        let facts = facts::answers(object);
        let fact = |id: usize| facts.get(&id).cloned().unwrap_or_default();
        for variable in &translation.variables {
            variable.settle(Arc::make_mut(&mut history.parts[first + variable.part]), &fact(variable.part));
        }
        let (mut ended, mut notes) = (Vec::new(), Vec::new());
        for replacement in &replacements {
            let (fact, compare) = (fact(replacement.part - first), compares_results(replacement));
            if compare == Some(true) && fact.number == 0 && replacement.old.defined {
                let name = replacement.old.qualified_name();
                notes.push(format!(
                    "{name} now returns another type, so earlier code keeps calling the old one"
                ));
            }
            ended.extend(ending(replacement, compare.map(|_| &fact)));
        }
        notes.extend(
            (self.hiding.iter().filter(|(_, clash)| *clash == Clash::Redeclared))
                .map(|(name, _)| format!("{name} now hides the {name} that a header declares")),
        );
        let shown_type = facts::shown_type(&object.symbols);
        let redefines = history.rewrites(serial);
        let change = symbols::Change {
            serial,
            typed: Typed { functions: &translation.function_names, variables: &translation.variable_names },
            has_inline_variables: translation.has_inline_variables,
            ended,
            redefines,
            compares_type_names,
        };
        let naming = self.session.symbols.name(object, &history, change);
        let is_sessions = |name: &str| history.declarations().any(|(_, declared)| &*declared.name == name);
        if !translation.function_parts.is_empty() && naming.imports_instantiation(is_sessions) {
            for &part in &translation.function_parts {
                Arc::make_mut(&mut history.parts[first + part]).definition =
                    Some(translation.definitions[part].clone());
            }
        }
        let declares = history.parts[first..].iter().any(|part| part.is_kept());
        let submission = Submission {
            text: self.text.clone(),
            origin: self.origin.clone(),
            serial,
            plugin: crate::host::PluginId(self.session.next_plugin),
            redefines: redefines || naming.redirects_something() || !self.borrowed.is_empty(),
            is_hot,
            steps: Vec::new(),
            program: translation.program,
        };
        Plan {
            submission,
            history: declares.then_some(history),
            naming,
            shown_type,
            notes,
            called_by_host: Vec::new(),
            host_jumps: Vec::new(),
        }
    }
}

/// For a replaced ordinary function, whether earlier callers could reach its successor. None for anything else.
pub fn compares_results(replacement: &Replacement) -> Option<bool> {
    let (old, new) = (replacement.old.kind.function()?, replacement.new.kind.function()?);
    let has_result = |form: FunctionForm, defined: bool| {
        form == FunctionForm::Ordinary || form == FunctionForm::Deduced && defined
    };
    has_result(old.form, replacement.old.defined).then(|| has_result(new.form, replacement.new.defined))
}

/// The symbols that later input must no longer reach.
fn ending(replacement: &Replacement, function: Option<&Fact>) -> Option<Ended> {
    let old = &replacement.old;
    let path = || old.path.iter().chain([&old.name]).map(|name| name.replace(' ', "")).collect();
    match (&old.kind, function) {
        (_, Some(fact)) if fact.number == 1 => None,
        (_, Some(fact)) => {
            Some(Ended::Overload(path(), fact.type_name.trim_start_matches("void ").to_owned()))
        }
        (Kind::Function(_), None) if replacement.new.kind.function().is_some() => None,
        (Kind::Variable(_) | Kind::Function(_), None) => Some(Ended::Name(path())),
        (Kind::Attached, None) => {
            Some(Ended::Member(old.path.last().into_iter().chain([&old.name]).cloned().collect()))
        }
        _ => None,
    }
}
