//! Gives a class its constructors, for itself and for C# subclasses.

use std::collections::{BTreeSet, HashMap};

use super::family::call_key;
use super::parameters::{Form, moves, signature};
use super::{Action, Constructor, Entry, Parameter, Planner, Value};
use crate::headers::{Access, Definition, Function, Role};

/// One way to construct.
struct Way<'a> {
    /// None for the constructor that C++ supplies.
    function: Option<&'a Function>,
    form: Form,
    /// The virtual base, and its constructor that a subclass calls first.
    base: Option<(usize, &'a Function)>,
}

impl<'a> Planner<'a> {
    /// `obstacle` is what keeps C# from deriving from it.
    pub(super) fn add_constructors(&mut self, class: usize, source: usize, obstacle: Option<String>) {
        let model = &self.api.classes[source];
        let is_protected =
            |it: &Function| it.declaration.access == Access::Protected && it.role != Role::Method;
        let needs_subclass = !self.plan.classes[class].is_sealed
            && (self.family.is_polymorphic(source) || model.methods.iter().any(is_protected));
        let obstacle =
            obstacle.or((!needs_subclass).then(|| "it is final, or has nothing to override".to_owned()));
        let mut overloads = HashMap::new();
        for way in self.ways(source) {
            let added = self.constructor(class, source, &way, obstacle.as_deref(), &mut overloads);
            match (added, way.function) {
                (Ok(constructor), _) => self.plan.classes[class].constructors.push(constructor),
                (Err(reason), Some(function)) if way.form == Form::Whole && way.base.is_none() => {
                    self.leave_out_function(function, &reason)
                }
                (Err(reason), None) if model.is_abstract && way.base.is_none() => {
                    self.leave_out_subclass(source, &reason)
                }
                (Err(_), _) => {}
            }
        }
        let planned = &self.plan.classes[class];
        let first = planned.constructors.first().filter(|_| needs_subclass && !planned.has_subclass());
        if let Some(reason) = first.and_then(|it| it.derived.clone().err()) {
            self.leave_out_subclass(source, &reason);
        }
    }

    fn leave_out_subclass(&mut self, source: usize, reason: &str) {
        let declaration = &self.api.classes[source].declaration;
        self.leave_out_as(declaration, format!("subclasses of {}", declaration.qualified_name()), reason);
    }

    fn ways(&self, source: usize) -> Vec<Way<'a>> {
        let mut functions = Vec::from_iter(self.declared_constructors(source).into_iter().map(Some));
        if self.api.classes[source].methods.iter().all(|it| it.role != Role::Constructor) {
            functions.push(None);
        }
        let mut ways = Vec::new();
        for function in functions {
            let forms = function.map_or(vec![Form::Whole], |it| self.forms(it));
            ways.extend(forms.into_iter().map(|form| Way { function, form, base: None }));
        }
        ways.sort_by_key(|way| (way.form != Form::Whole, way.function.is_some_and(moves)));

        // The most derived class constructs a virtual base, so a subclass has to be able to.
        let takes_arguments = |base: usize| {
            let own = self.family.constructors(base).filter(move |it| !it.parameters.is_empty());
            own.filter(move |it| !self.family.copies_or_moves(base, it)).map(move |it| (base, it))
        };
        let bases = self.family.line(source).into_iter().flat_map(|it| self.family.bases(it));
        let base = bases
            .filter(|(_, how)| how.is_virtual)
            .map(|(base, _)| base)
            .find(|&it| takes_arguments(it).next().is_some());
        let with_base = base
            .into_iter()
            .flat_map(takes_arguments)
            .flat_map(|base| ways.iter().map(move |way| Way { base: Some(base), ..*way }));
        let with_base = Vec::from_iter(with_base);
        ways.extend(with_base);
        ways
    }

    /// With those that `using Base::Base` brings.
    fn declared_constructors(&self, source: usize) -> Vec<&'a Function> {
        let model = &self.api.classes[source];
        let mut found = Vec::from_iter(self.family.constructors(source));
        if model.usings.iter().any(|it| it.name == model.declaration.name) {
            for (base, _) in self.family.bases(source) {
                found.extend(
                    self.declared_constructors(base)
                        .into_iter()
                        .filter(|it| !self.family.copies_or_moves(base, it)),
                );
            }
        }
        found
    }

    fn constructor(
        &mut self,
        class: usize,
        source: usize,
        way: &Way<'a>,
        obstacle: Option<&str>,
        overloads: &mut HashMap<String, String>,
    ) -> Result<Constructor, String> {
        let mut taken = BTreeSet::new();
        let of_base =
            way.base.map(|(base, it)| self.constructor_parameters(base, it, Form::Whole, &mut taken));
        let own = way.function.map(|it| self.constructor_parameters(source, it, way.form, &mut taken));
        let of_base = of_base.transpose()?.unwrap_or_default();
        let for_base = of_base.len();
        let parameters = [of_base, own.transpose()?.unwrap_or_default()].concat();
        let (signature, called) =
            (signature("", &parameters), way.function.map(call_key).unwrap_or_default());
        if let Some(first) = overloads.get(&signature) {
            return Err(format!("in C# it would be the same as `{first}`"));
        }

        let key = format!("{called} {:?} {:?}", way.form, way.base.map(|(_, it)| call_key(it)));
        let entry = |name, action| {
            Entry::new(name, format!("{name} {key}"), action, parameters.clone(), Value::address())
        };
        let derived = match obstacle {
            Some(obstacle) => Err(obstacle.to_owned()),
            None => self.add(class, entry("derive", Action::Derive { class, for_base })),
        };
        let is_public = way.function.is_none_or(|it| it.declaration.access == Access::Public);
        let plain = if self.api.classes[source].is_abstract || !is_public || way.base.is_some() {
            Err(derived.clone().err().unwrap_or_default())
        } else if self.plan.classes[class].upkeep.delete.is_none() {
            Err("C# could not delete the object".to_owned())
        } else {
            self.add(class, entry("new", Action::New(self.spelling(source))))
        };
        if let (Err(reason), Err(_)) = (&plain, &derived) {
            return Err(reason.clone());
        }
        if let (Some((base, _)), Ok(_)) = (way.base, &derived) {
            let base = self.spelling(base);
            self.plan.classes[class].virtual_base.get_or_insert((base, BTreeSet::new())).1.insert(for_base);
        }
        overloads.insert(signature, called);
        let comment = match way.base {
            Some((_, it)) => Some(format!(
                "/// For a subclass, which first gives the arguments of the virtual base {}.",
                it.declaration.name
            )),
            None => way.function.and_then(|it| it.declaration.comment.clone()),
        };
        Ok(Constructor { comment, parameters, plain: plain.ok(), derived })
    }

    fn constructor_parameters(
        &self,
        source: usize,
        function: &Function,
        form: Form,
        taken: &mut BTreeSet<String>,
    ) -> Result<Vec<Parameter>, String> {
        self.inputs.choice.allows(&function.declaration, function.symbols.first())?;
        if function.definition == Definition::Elsewhere {
            self.inputs.libraries.check(&function.symbols)?;
        }
        self.parameters(function, Some(source), form, taken)
    }
}
