//! Turns functions, methods and operators into C# methods.

use std::collections::{BTreeSet, HashMap};

use super::family::{call_key, is_offered, override_key};
use super::mapping::Place;
use super::parameters::{Form, moves, signature};
use super::{Action, Entry, Kind, Method, Parameter, Planner, Receiver, Value, names};
use crate::headers::{Access, Declaration, Definition, Dispatch, Function, Role, Shape};

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub function: &'a Function,
    /// The source that declares it.
    pub owner: Option<usize>,
}

/// By C# signature, the function that has it and its method's place in the class.
type Overloads<'a> = HashMap<String, (&'a Function, usize)>;

impl<'a> Planner<'a> {
    pub(super) fn add_methods(&mut self, class: usize, mut members: Vec<Member<'a>>) {
        // A subclass must override a pure method, even a private one.
        members.retain(|it| is_offered(it.function) || it.function.dispatch != Dispatch::Direct);
        let mut calls = Vec::new();
        for (order, &member) in members.iter().enumerate() {
            let is_inherited = member.owner.is_some_and(|it| self.class_of[it] != Some(class));
            let rank =
                |form| (is_inherited, form != Form::Whole, moves(member.function), member.function.is_const);
            calls.extend(self.forms(member.function).into_iter().map(|form| (rank(form), order, form)));
        }
        calls.sort();
        let (mut overloads, mut added) = (Overloads::new(), Vec::new());
        for (_, order, form) in calls {
            let Member { function, owner } = members[order];
            // A bound base has listed its own.
            let is_listed = owner.and_then(|it| self.class_of[it]).is_some_and(|it| it != class);
            match self.method(class, &members, order, form, (&mut overloads, &added)) {
                Ok(method) => added.extend(method.map(|it| (order, it))),
                Err(reason) if form == Form::Whole && !is_listed => {
                    self.leave_out_function(function, &reason)
                }
                Err(_) => {}
            }
        }
        added.sort_by_key(|(order, _)| *order);
        let class = &mut self.plan.classes[class];
        class.names.extend(added.iter().map(|(_, method)| method.name.clone()));
        class.methods.extend(added.into_iter().map(|(_, method)| method));
    }

    /// None if a method that the class has already stands for it.
    fn method(
        &mut self,
        class: usize,
        members: &[Member<'a>],
        order: usize,
        form: Form,
        (overloads, added): (&mut Overloads<'a>, &[(usize, Method)]),
    ) -> Result<Option<Method>, String> {
        let Member { function, owner } = members[order];
        let (declaration, key) = (&function.declaration, override_key(function));
        let is_virtual = function.dispatch != Dispatch::Direct && form == Form::Whole;
        if is_virtual && let Some(inherited) = self.virtuals[&class].get(&key) {
            return match inherited.access != Access::Public && declaration.access == Access::Public {
                true => Err("it is not public in the base, and C# keeps an override's access".to_owned()),
                false => Ok(None),
            };
        }
        self.check_callable(class, function, is_virtual)?;
        let parameters = self.parameters(function, owner, form, &mut BTreeSet::new())?;
        let result = self.value(&function.result, Place::Result)?;
        let (mut name, operator) = self.method_name(class, function, &result, members)?;
        // As with `get_x` and `getX`.
        while overloads
            .get(&signature(&name, &parameters))
            .is_some_and(|(it, _)| it.declaration.name != declaration.name)
        {
            name.push('_');
        }
        let signature = signature(&name, &parameters);
        if let Some(&(first, position)) = overloads.get(&signature) {
            let twin = &added[position].1;
            let entry = &self.plan.entries[twin.entry];
            if call_key(first) != call_key(function)
                || entry.result.name != result.name
                || entry.virtual_id.is_some() != is_virtual
            {
                return Err(format!("in C# it would be the same as `{}`", override_key(first)));
            }
            if is_virtual {
                self.virtuals.entry(class).or_default().insert(key, twin.clone());
            }
            return Ok(None);
        }

        let callee = match function.role {
            Role::Conversion => format!("operator livecpp_cs::Id<{}>", function.result.spelling),
            // A friend is found only through its arguments.
            Role::Free if names::operator_symbol(&declaration.name).is_some() => declaration.name.clone(),
            _ => self.member_name(declaration, owner, function.role == Role::Method),
        };
        let entry_key = format!("{}::{key} {form:?}", declaration.scope.join("::"));
        let mut entry = Entry::new(&name, entry_key, Action::Call(callee), parameters, result);
        let is_static = matches!(function.role, Role::Free | Role::StaticMethod);
        self.reach(&mut entry, class, owner, declaration, (!is_static).then_some(function.is_const));
        if declaration.access == Access::Private {
            entry.action = Action::Pure(declaration.qualified_name());
            entry.opens = None;
        }
        if is_virtual {
            let next = self.virtual_ids.len();
            entry.virtual_id = Some(*self.virtual_ids.entry(signature.clone()).or_insert(next));
        }
        let assign = self.assignment(function, &entry).filter(|_| operator == Some("[]"));
        let entry = self.add(class, entry)?;
        let assign = assign.and_then(|it| self.add(class, it).ok());
        let method = Method {
            name,
            comment: declaration.comment.clone(),
            access: declaration.access,
            entry,
            operator,
            assign,
        };
        overloads.insert(signature, (function, added.len()));
        if is_virtual {
            self.virtuals.entry(class).or_default().insert(key, method.clone());
        }
        Ok(Some(method))
    }

    fn check_callable(&self, class: usize, function: &Function, is_virtual: bool) -> Result<(), String> {
        self.inputs.choice.allows(&function.declaration, function.symbols.first())?;
        let must_override = is_virtual && function.dispatch == Dispatch::PureVirtual;
        if !is_offered(function) && !must_override {
            return Err(
                "it is private, so a subclass that did not override it could not fall back on it".to_owned()
            );
        }
        self.check_access(class, &function.declaration)?;
        // The vtable leads to a virtual method, exported or not.
        let needs_symbol =
            function.definition == Definition::Elsewhere && function.dispatch == Dispatch::Direct;
        if needs_symbol { self.inputs.libraries.check(&function.symbols) } else { Ok(()) }
    }

    pub(super) fn check_access(&self, class: usize, declaration: &Declaration) -> Result<(), String> {
        match declaration.access != Access::Public && self.plan.classes[class].is_sealed {
            true => Err("it is protected, and its class is final".to_owned()),
            false => Ok(()),
        }
    }

    /// Gives the entry its way to a member. `is_const` is None for a static one.
    pub(super) fn reach(
        &self,
        entry: &mut Entry,
        class: usize,
        owner: Option<usize>,
        declaration: &Declaration,
        is_const: Option<bool>,
    ) {
        let Some(owner) = owner.map(|it| self.spelling(it)) else { return };
        entry.opens = (declaration.access != Access::Public).then(|| owner.clone());
        entry.receiver = is_const.map(|is_const| Receiver {
            class: self.plan.classes[class].spelling.clone(),
            owner,
            is_const,
        });
    }

    /// As an [`Action`] holds it.
    pub(super) fn member_name(
        &self,
        declaration: &Declaration,
        owner: Option<usize>,
        has_receiver: bool,
    ) -> String {
        match owner {
            _ if has_receiver => declaration.name.clone(),
            Some(owner) => format!("{}::{}", self.spelling(owner), declaration.name),
            None => format!("::{}", declaration.qualified_name()),
        }
    }

    fn method_name(
        &self,
        class: usize,
        function: &Function,
        result: &Value,
        members: &[Member],
    ) -> Result<(String, Option<&'static str>), String> {
        let declared = &function.declaration.name;
        let (name, operator) = match names::operator_symbol(declared) {
            _ if function.role == Role::Conversion => (
                format!("To{}", names::capitalised(result.name.rsplit('.').next().unwrap_or_default())),
                Some("cast"),
            ),
            Some(symbol) => {
                let operands = function.parameters.len() + usize::from(function.role == Role::Method);
                names::operator(symbol, operands).ok_or("C# has no such operator")?
            }
            None if self.is_bare_getter(function, result, members) => {
                (format!("Get{}", names::capitalised(declared)), None)
            }
            None => (names::capitalised(declared), None),
        };
        Ok((names::avoiding(&name, &self.plan.classes[class].names), operator))
    }

    /// Whether it is a `size()` beside a `set_size(...)`, and so gives up its name to the property.
    fn is_bare_getter(&self, function: &Function, result: &Value, members: &[Member]) -> bool {
        if !function.parameters.is_empty() {
            return false;
        }
        let name = names::capitalised(&function.declaration.name);
        let named = |wanted: String| {
            members
                .iter()
                .map(|it| it.function)
                .filter(move |it| names::capitalised(&it.declaration.name) == wanted)
        };
        let sets_it = |setter: &Function| {
            setter.role == function.role
                && setter.declaration.access == function.declaration.access
                && matches!(&setter.parameters[..], [only]
                    if self.value(&only.value_type, Place::Parameter).is_ok_and(|it| it.name == result.name && it.modifier().is_empty()))
        };
        named(format!("Set{name}")).any(sets_it)
            && named(format!("Get{name}")).next().is_none()
            && named(name).all(|it| it.parameters.is_empty())
    }

    /// `object[index] = value`, for a function that returns a reference.
    fn assignment(&self, function: &Function, read: &Entry) -> Option<Entry> {
        let Shape::Reference(target) = &function.result.shape else { return None };
        let value = self
            .assigned(target)
            .filter(|_| read.opens.is_none() && !matches!(read.result.kind, Kind::Void))?;
        let mut parameters = read.parameters.clone();
        parameters.iter_mut().for_each(|it| it.name = "index".to_owned());
        parameters.push(Parameter { name: "value".to_owned(), ..value });
        let (key, action) = (format!("{} =", read.key), Action::Write(String::new()));
        Some(Entry {
            receiver: read.receiver.clone(),
            ..Entry::new("set_item", key, action, parameters, Value::void())
        })
    }

    pub(super) fn leave_out_function(&mut self, function: &Function, reason: &str) {
        let scope: String = function.declaration.scope.iter().flat_map(|it| [it, "::"]).collect();
        self.leave_out_as(&function.declaration, scope + &override_key(function), reason);
    }
}
