//! Turns a compiled unit into one plan for each of its members.

use super::{Member, Unit};
use crate::binary::{Object, Symbol};
use crate::host::PluginId;
use crate::session::history::History;
use crate::session::history::part::{Kind, Part};
use crate::session::symbols::headers::{Circumstances, Obstacle, Sharing};
use crate::session::symbols::{Change, Typed};
use crate::session::{Plan, Session, Submission, facts};
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

/// One member of a batch.
pub struct Turn {
    pub plan: Plan,
    /// The symbols of the functions to call, in order.
    pub steps: Vec<String>,
}

impl Unit {
    /// Comes before `turns`.
    pub fn share_headers(
        &self,
        session: &Session,
        object: &mut Object,
        circumstances: Circumstances,
    ) -> Result<Sharing, Obstacle> {
        let (mut history, mut functions) = (session.history.clone(), Vec::new());
        for member in &self.members {
            let declares = member.parts.iter().any(|part| part.is_kept());
            history.parts.extend(member.parts.iter().filter(|_| declares).cloned());
            functions.extend_from_slice(&member.translation.function_names);
        }
        // Its variables and their lambdas lie in steps.
        let typed = Typed { functions: &functions, variables: &[] };
        session.symbols.share_headers(object, &history, typed, &circumstances)
    }

    /// The units before it must have run in `session`. Stops before a member whose variable turned out other than
    /// the later ones were told.
    pub fn turns(
        self,
        session: &Session,
        object: &mut Object,
        sharing: &mut Sharing,
        compares_type_names: bool,
    ) -> Vec<Turn> {
        let answers = facts::answers(object);
        let indices: HashMap<_, _> = object.symbols.iter().map(|it| it.name.clone()).zip(0..).collect();
        let (mut history, mut turns, mut is_as_expected) = (session.history.clone(), Vec::new(), true);
        let (mut functions, mut variables) = (Vec::new(), Vec::new());
        for mut member in self.members {
            for variable in &member.translation.variables {
                let fact = answers.get(&member.number(variable.part)).cloned().unwrap_or_default();
                let part = Arc::make_mut(&mut member.parts[variable.part]);
                let was_array = is_array(part);
                variable.settle(part, &fact);
                let is_named = member.name_storage(variable.part, &variable.name().text, object);
                is_as_expected &= is_named
                    && !fact.may_be_constant()
                    && is_array(&member.parts[variable.part]) == was_array;
            }
            functions.append(&mut member.translation.function_names);
            variables.append(&mut member.translation.variable_names);
            let submission = member.submission(&history);
            let declares = member.parts.iter().any(|part| part.is_kept());
            history.parts.extend(member.parts.iter().filter(|_| declares).cloned());
            let last_step = submission.steps.last().and_then(|step| indices.get(step));
            let shown_type = last_step.and_then(|&step| facts::shown_type(reached_from(object, step)));
            let (steps, history) = (submission.steps.clone(), declares.then(|| history.clone()));
            let plan = Plan {
                submission,
                history,
                naming: Default::default(),
                shown_type,
                notes: Vec::new(),
                called_by_host: Vec::new(),
                host_jumps: Vec::new(),
            };
            turns.extend(is_as_expected.then_some(Turn { plan, steps }));
        }
        let change = Change {
            serial: history.next_serial(),
            typed: Typed { functions: &functions, variables: &variables },
            has_inline_variables: true,
            ended: Vec::new(),
            redefines: false,
            compares_type_names,
        };
        let mut naming = session.symbols.name(object, &history, change);
        naming.date_definitions(&history);
        sharing.add_to(&mut naming);
        for (position, Turn { plan, .. }) in turns.iter_mut().enumerate() {
            let serial = plan.submission.serial;
            plan.naming = naming.deal(serial, serial + u32::from(plan.history.is_some()), position > 0);
        }
        turns
    }
}

impl Member {
    /// `history` is what comes before it.
    pub(super) fn submission(&self, history: &History) -> Submission {
        Submission {
            text: self.text.clone(),
            origin: self.origin.clone(),
            plugin: PluginId(0),
            serial: history.next_serial(),
            redefines: false,
            is_hot: self.is_hot,
            steps: self.steps(),
            program: self.translation.program.clone(),
        }
    }

    /// Gives the static in a step the symbol of the global that it stands for. Returns whether it was found.
    fn name_storage(&self, part: usize, name: &str, object: &mut Object) -> bool {
        let step = self.step(part);
        let local = format!("_ZZ{}{step}E{}{name}", step.len(), name.len());
        let found = object.symbols.iter().position(|symbol| symbol.name.starts_with(&local));
        found.map(|symbol| object.rename(symbol, name)).is_some()
    }
}

fn is_array(part: &Part) -> bool {
    matches!(&part.declares[0].kind, Kind::Variable(variable) if variable.array)
}

/// The symbols that one refers to, and those that they do, nearest first.
fn reached_from(object: &Object, symbol: usize) -> impl Iterator<Item = &Symbol> {
    let (mut waiting, mut seen) = (VecDeque::from([symbol]), HashSet::new());
    std::iter::from_fn(move || {
        let symbol = &object.symbols[waiting.pop_front()?];
        let section = symbol.section.filter(|&section| seen.insert(section));
        waiting.extend(section.iter().flat_map(|&section| &object.references[section]));
        Some(symbol)
    })
}
