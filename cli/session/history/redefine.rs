//! Decides which of a submission's declarations replace earlier ones, and which complete or overload them.

use super::part::{Declared, FunctionForm, Kind};
use super::{History, Retirement};
use std::collections::HashMap;
use std::sync::Arc;

/// An earlier definition that its name no longer means.
#[derive(Debug, Clone)]
pub struct Replacement {
    /// The index of the part that replaces it.
    pub part: usize,
    pub old: Declared,
    pub new: Declared,
}

type Key = (Vec<Arc<str>>, Arc<str>);

impl History {
    /// Retires or displaces what the parts from `first_new` on define again.
    pub fn redefine(&mut self, first_new: usize) -> Vec<Replacement> {
        let new: Vec<_> = self.declarations().filter(|(index, _)| *index >= first_new).collect();
        let mut earlier: HashMap<Key, Vec<(usize, Declared)>> = HashMap::new();
        let mut first_declared = HashMap::new();
        for &(index, declared) in new.iter().filter(|(_, declared)| declared.kind != Kind::Macro) {
            first_declared.entry(key(declared)).or_insert(index);
        }
        for (index, old) in self.live().filter(|(index, old)| *index < first_new && old.kind != Kind::Macro) {
            if first_declared.contains_key(&key(old)) {
                earlier.entry(key(old)).or_default().push((index, old.clone()));
            }
        }
        let new: Vec<_> = new.into_iter().map(|(index, declared)| (index, declared.clone())).collect();
        let mut replacements = Vec::new();
        for (index, new) in new.into_iter().filter(|(_, declared)| declared.kind != Kind::Macro) {
            let Some(olds) = earlier.get(&key(&new)) else { continue };
            let serial = self.parts[index].serial;
            let replaced = self.replaced_by(olds, index, &new);
            if new.kind == Kind::Attached {
                self.displaced.extend(replaced.iter().map(|(old_index, _)| (*old_index, serial)));
            } else if !replaced.is_empty() {
                self.retire(olds, &replaced, first_declared[&key(&new)]);
            }
            let old = replaced.iter().max_by_key(|(_, old)| old.defined);
            replacements.extend(old.map(|(_, old)| Replacement { part: index, old: old.clone(), new }));
        }
        replacements
    }

    fn replaced_by<'a>(
        &self,
        olds: &'a [(usize, Declared)],
        index: usize,
        new: &Declared,
    ) -> Vec<&'a (usize, Declared)> {
        let same = |old_index: usize, old: &[Arc<str>], new: &[Arc<str>]| {
            old == new && !old.iter().any(|word| self.type_retired_between(word, old_index, index))
        };
        let rivals: Vec<_> = (olds.iter())
            .filter(|(old_index, old)| match (&old.kind, &new.kind) {
                (Kind::Attached, Kind::Attached) | (Kind::Function(_), Kind::Function(_)) => {
                    same(*old_index, &old.signature, &new.signature)
                }
                (old, new) => *old != Kind::Attached && *new != Kind::Attached,
            })
            .collect();
        let conflicts = |(old_index, old): &&(usize, Declared)| {
            let same_type = same(*old_index, &old.type_words, &new.type_words);
            let defined_twice = old.defined && new.defined;
            match (&old.kind, &new.kind) {
                // A prototype is all that stays of an ordinary function, so a new body can stand beside it.
                (Kind::Function(old), Kind::Function(new)) => {
                    !same_type
                        || old.form != new.form
                        || old.has_defaults && new.has_defaults
                        || defined_twice && old.form != FunctionForm::Ordinary
                }
                (Kind::Variable(_), Kind::Variable(_)) => defined_twice || !same_type,
                (Kind::Alias, Kind::Alias) => !same_type || old.type_words.is_empty(),
                (Kind::Class, Kind::Class) | (Kind::ClassTemplate, Kind::ClassTemplate) => defined_twice,
                (Kind::Attached, _) | (Kind::ValueTemplate, Kind::ValueTemplate) => defined_twice,
                _ => true,
            }
        };
        if rivals.iter().any(conflicts) { rivals } else { Vec::new() }
    }

    fn type_retired_between(&self, name: &str, earlier: usize, later: usize) -> bool {
        let mut retirements = self.retirements.get(name).into_iter().flatten();
        retirements.any(|retirement| retirement.was_type && (earlier + 1..=later).contains(&retirement.end))
    }

    fn retire(&mut self, olds: &[(usize, Declared)], replaced: &[&(usize, Declared)], end: usize) {
        let (first, old) = &olds[0];
        let serial = self.parts[end].serial;
        // A specialisation cannot outlive its template.
        let template_goes = replaced.iter().any(|(_, old)| {
            old.kind == Kind::ClassTemplate
                || old.kind.function().is_some_and(|old| old.form == FunctionForm::Template)
        });
        let overloads = olds.iter().filter(|(_, old)| match old.kind {
            Kind::Attached => !template_goes && replaced[0].1.kind.function().is_some(),
            _ => old.kind.function().is_some(),
        });
        let retirements = self.retirements.entry(old.name.clone()).or_default();
        let begun = retirements.iter().position(|begun| begun.serial == serial && begun.path == old.path);
        let position = begun.unwrap_or(retirements.len());
        if begun.is_none() {
            retirements.push(Retirement {
                path: old.path.clone(),
                serial,
                first: *first,
                end,
                spared: overloads.map(|(index, _)| *index).collect(),
                was_type: old.kind.is_type(),
                enumeration: if let Kind::Enumerator(name) = &old.kind { Some(name.clone()) } else { None },
            });
        }
        retirements[position].spared.retain(|index| replaced.iter().all(|(replaced, _)| replaced != index));
    }
}

fn key(declared: &Declared) -> Key {
    (declared.path.clone(), declared.name.clone())
}
