//! Gives a class its C# base, its conversions to the others, and its members.

use super::methods::Member;
use super::{Action, Entry, OtherBase, Parameter, Planner, Upkeep, Value};
use crate::headers::{Access, Role, Shape, Type};

impl Planner<'_> {
    pub(super) fn fill_class(&mut self, source: usize) {
        let Some(class) = self.class_of[source] else { return };
        let model = &self.api.classes[source];
        // Only RTTI leads from a virtual base back to the object.
        let can_return = |base| self.inputs.libraries.has_rtti && self.family.is_polymorphic(base);
        let parent = self.family.bases(source).find(|&(base, how)| {
            self.class_of[base].is_some_and(|it| !self.plan.classes[it].is_sealed)
                && (!how.is_virtual || can_return(base))
        });
        let parent = parent.map(|(base, _)| base);
        let inherited = parent.map(|it| self.family.line(it)).unwrap_or_default();
        // C# has one base, so the members of the others become this class's own.
        let mut owners = self.family.line(source);
        owners.retain(|it| !inherited.contains(it));

        let upkeep = self.upkeep(class, source, parent);
        let other_bases =
            owners[1..].iter().filter_map(|&base| self.other_base(class, source, base)).collect();
        let planned = &mut self.plan.classes[class];
        planned.parent = parent.and_then(|it| self.class_of[it]);
        planned.is_sealed = model.is_final || model.is_union;
        planned.has_virtual_destructor = self.family.has_virtual_destructor(source);
        (planned.upkeep, planned.other_bases) = (upkeep, other_bases);
        let virtuals = planned.parent.map(|it| self.virtuals[&it].clone());
        self.virtuals.insert(class, virtuals.unwrap_or_default());

        let api = self.api;
        let methods = owners.iter().flat_map(|&owner| {
            let own = api.classes[owner]
                .methods
                .iter()
                .filter(|it| ![Role::Constructor, Role::Destructor].contains(&it.role));
            own.map(move |function| Member { function, owner: Some(owner) })
        });
        self.add_methods(class, methods.collect());
        owners.iter().for_each(|&owner| self.add_fields(class, owner));
        let obstacle = self.add_slots(class, source);
        self.add_constructors(class, source, obstacle);
        self.list_what_is_not_inherited(source);
    }

    pub(super) fn fill_globals(&mut self) {
        let api = self.api;
        for (scope, class) in self.globals_of.clone() {
            let functions = api.functions.iter().filter(|it| it.declaration.scope == scope);
            self.add_methods(class, functions.map(|function| Member { function, owner: None }).collect());
            for variable in api.variables.iter().filter(|it| it.declaration.scope == scope) {
                self.add_variable(class, None, variable);
            }
        }
    }

    fn upkeep(&mut self, class: usize, source: usize, parent: Option<usize>) -> Upkeep {
        let own = self.spelling(source);
        let destructor = self.api.classes[source].methods.iter().find(|it| it.role == Role::Destructor);
        let delete = match destructor.is_none_or(|it| it.declaration.access == Access::Public) {
            true => self.helper(class, "delete", &format!("destroy<{own}>"), 1, Value::void()),
            false => Err(String::new()),
        };
        if let (Some(destructor), Err(reason)) =
            (destructor.filter(|it| it.declaration.access == Access::Public), &delete)
        {
            self.leave_out(&destructor.declaration, reason);
        }
        let is_shared = self.is_ever_shared(source);
        let from_parent =
            parent.filter(|&it| self.inputs.libraries.has_rtti && self.family.is_polymorphic(it));
        let from_parent = from_parent.map(|it| format!("from_base<{own}, {}>", self.spelling(it)));
        let mut helper = |name, function: Option<String>, count| {
            self.helper(class, name, &function?, count, Value::address()).ok()
        };
        Upkeep {
            delete: delete.ok(),
            share: helper("share", is_shared.then(|| format!("share<{own}>")), 2),
            to_handle: helper("to_handle", parent.map(|_| format!("to_handle<{own}>")), 1),
            to_pointer: helper("to_pointer", parent.map(|_| format!("to_pointer<{own}>")), 1),
            from_parent: helper("from_parent", from_parent, 1),
        }
    }

    fn other_base(&mut self, class: usize, source: usize, base: usize) -> Option<OtherBase> {
        let (bound, own, other) = (self.class_of[base]?, self.spelling(source), self.spelling(base));
        let id = self.plan.classes[bound].name.id.clone();
        let up =
            self.helper(class, &format!("to_{id}"), &format!("to_base<{other}, {own}>"), 1, Value::address());
        let declaration = &self.api.classes[source].declaration;
        let up = up
            .map_err(|why| self.leave_out(declaration, &format!("no conversion to `{}`: {why}", &other[2..])))
            .ok()?;
        let down = (self.inputs.libraries.has_rtti && self.family.is_polymorphic(base)).then(|| {
            self.helper(
                class,
                &format!("from_{id}"),
                &format!("from_base<{own}, {other}>"),
                1,
                Value::address(),
            )
        });
        Some(OtherBase { class: bound, up, down: down.and_then(Result::ok) })
    }

    /// An entry for one of the shim's own templates, which take handles.
    fn helper(
        &mut self,
        class: usize,
        name: &str,
        function: &str,
        count: usize,
        result: Value,
    ) -> Result<usize, String> {
        let parameters =
            ["handle", "director"][..count].iter().map(|name| Parameter::new(name, Value::address()));
        let action = Action::Call(format!("livecpp_cs::{function}"));
        self.add(class, Entry::new(name, function.to_owned(), action, parameters.collect(), result))
    }

    /// Whether the API has a `shared_ptr` that could hold one.
    fn is_ever_shared(&self, source: usize) -> bool {
        fn shares(of: &Type, is_wanted: &dyn Fn(&Type) -> bool) -> bool {
            match &of.shape {
                Shape::Pointer(it) | Shape::Reference(it) | Shape::RvalueReference(it) => {
                    shares(it, is_wanted)
                }
                Shape::Array { element, .. } => shares(element, is_wanted),
                Shape::Class { name, arguments } if name == "std::shared_ptr" => {
                    arguments.iter().any(is_wanted)
                }
                Shape::Class { arguments, .. } => arguments.first().is_some_and(|it| shares(it, is_wanted)),
                _ => false,
            }
        }
        let line = self.family.line(source);
        let of_functions = self
            .api
            .all_functions()
            .flat_map(|it| it.parameters.iter().map(|it| &it.value_type).chain([&it.result]));
        let of_fields = self.api.classes.iter().flat_map(|it| &it.fields).map(|it| &it.value_type);
        let mut types =
            of_functions.chain(of_fields).chain(self.api.all_variables().map(|it| &it.value_type));
        types.any(|of| shares(of, &|target| self.family.find(target).is_some_and(|it| line.contains(&it))))
    }

    fn list_what_is_not_inherited(&mut self, source: usize) {
        let model = &self.api.classes[source];
        for base in model.bases.iter().filter(|it| it.access == Access::Public) {
            let name = &base.class.spelling;
            if self.family.find(&base.class).is_none() && !name.starts_with("std::enable_shared_from_this") {
                let member = format!("what {} inherits from {name}", model.declaration.qualified_name());
                self.leave_out_as(
                    &model.declaration,
                    member,
                    "that base is a template, or in a header that was not named",
                );
            }
        }
        let inherited = self.family.methods(source);
        for using in
            model.usings.iter().filter(|it| it.access != Access::Private && it.name != model.declaration.name)
        {
            let is_same =
                |it: &crate::headers::Declaration| it.name == using.name && it.access == using.access;
            if !inherited.iter().any(|(owner, method)| *owner != source && is_same(&method.declaration)) {
                self.leave_out(using, "a using-declaration does not change what C# inherits");
            }
        }
    }

    pub(super) fn spelling(&self, source: usize) -> String {
        format!("::{}", self.api.classes[source].own_type.spelling)
    }
}
