//! Finds the virtual methods that a class has, and how C++ reaches a C# override of each.

use super::family::override_key;
use super::{Method, Override, Planner, Slot};
use crate::headers::{Access, Definition, Dispatch, Function, Role};

impl Planner<'_> {
    /// Returns what keeps C# from deriving from the class, if anything does.
    pub(super) fn add_slots(&mut self, class: usize, source: usize) -> Option<String> {
        let mut virtuals = self.family.methods(source);
        virtuals.retain(|(_, it)| it.dispatch != Dispatch::Direct && it.role != Role::Destructor);
        let mut obstacle =
            self.inputs.refused.get(&format!("subclass of {}", self.spelling(source))).cloned();
        for (position, &(owner, function)) in virtuals.iter().enumerate() {
            let key = override_key(function);
            let is_same = |(_, other): &&(usize, &Function)| override_key(other) == key;
            // The first is the one that overrides the others.
            if virtuals[..position].iter().any(|it| is_same(&it)) {
                continue;
            }
            let is_pure = function.dispatch == Dispatch::PureVirtual;
            let Some(method) = self.virtuals[&class].get(&key).cloned() else {
                obstacle = obstacle.or(is_pure.then(|| format!("the pure virtual `{key}` is left out")));
                continue;
            };
            let line = self.family.line(owner);
            let mut others = virtuals[position + 1..].iter().filter(is_same);
            // One override would replace both bodies.
            let is_apart = |other: usize| {
                !line.contains(&other) || owner != source && self.family.is_repeated(source, other)
            };
            let route = match others.any(|&(other, it)| is_apart(other) && it.dispatch == Dispatch::Virtual) {
                true if !is_pure => Err("two of its bases have their own".to_owned()),
                _ => self.route(source, owner, function, &method),
            };
            if let Err(reason) = &route {
                obstacle = obstacle
                    .or(is_pure.then(|| format!("the pure virtual `{key}` cannot be overridden: {reason}")));
                if owner == source && !function.is_final && !self.plan.classes[class].is_sealed {
                    let name = format!("overriding {}", function.declaration.qualified_name());
                    self.leave_out_as(&function.declaration, name, reason);
                }
            }
            self.plan.classes[class].slots.push(Slot { method, is_pure, route });
        }
        obstacle
    }

    fn route(
        &self,
        source: usize,
        owner: usize,
        function: &Function,
        method: &Method,
    ) -> Result<Override, String> {
        let key = format!("override in {} {}", self.spelling(source), override_key(function));
        let result = &self.plan.entries[method.entry].result;
        let has_body = function.dispatch == Dispatch::Virtual;
        if function.is_final {
            return Err("it is final".to_owned());
        }
        if has_body && function.declaration.access == Access::Private {
            return Err("it is private".to_owned());
        }
        if has_body && function.definition == Definition::Elsewhere {
            self.inputs.libraries.check(&function.symbols)?;
        }
        if !result.can_enter() || result.is_view() {
            return Err(format!("C# cannot return a `{}`", result.spelling));
        }
        if let Some(reason) = self.inputs.refused.get(&key) {
            return Err(reason.clone());
        }
        Ok(Override {
            key,
            owner: self.spelling(owner),
            name: function.declaration.name.clone(),
            result: function.result.spelling.clone(),
            is_conversion: function.role == Role::Conversion,
            is_const: function.is_const,
            is_noexcept: function.is_noexcept,
        })
    }
}
