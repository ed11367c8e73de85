//! Which of the headers' classes derives from which. A class is its place in [`Api::classes`].

use std::collections::HashMap;

use crate::headers::{Access, Api, Base, Class, Definition, Dispatch, Function, Role, Shape, Type};

pub struct Family<'a> {
    classes: &'a [Class],
    by_spelling: HashMap<&'a str, usize>,
}

impl<'a> Family<'a> {
    pub fn of(api: &'a Api) -> Self {
        let spellings =
            api.classes.iter().enumerate().map(|(index, class)| (&*class.own_type.spelling, index));
        Family { classes: &api.classes, by_spelling: spellings.collect() }
    }

    pub fn find(&self, of: &Type) -> Option<usize> {
        let spelling = of.spelling.trim_start_matches("const ");
        self.by_spelling.get(spelling).copied().filter(|_| matches!(of.shape, Shape::Class { .. }))
    }

    /// The public ones that the headers define.
    pub fn bases(&self, class: usize) -> impl Iterator<Item = (usize, &'a Base)> {
        let public = self.classes[class].bases.iter().filter(|base| base.access == Access::Public);
        public.filter_map(|base| Some((self.find(&base.class)?, base)))
    }

    /// The class and its public ancestors, each before its own bases.
    pub fn line(&self, class: usize) -> Vec<usize> {
        let mut line = vec![class];
        for ancestor in self.bases(class).flat_map(|(base, _)| self.line(base)) {
            line.retain(|&earlier| earlier != ancestor);
            line.push(ancestor);
        }
        line
    }

    /// Those of its whole line, each with the class that declares it.
    pub fn methods(&self, class: usize) -> Vec<(usize, &'a Function)> {
        let classes = self.classes;
        self.line(class)
            .into_iter()
            .flat_map(|owner| classes[owner].methods.iter().map(move |it| (owner, it)))
            .collect()
    }

    pub fn is_polymorphic(&self, class: usize) -> bool {
        self.methods(class).iter().any(|(_, method)| method.dispatch != Dispatch::Direct)
    }

    pub fn has_virtual_destructor(&self, class: usize) -> bool {
        self.methods(class)
            .iter()
            .any(|(_, it)| it.role == Role::Destructor && it.dispatch != Dispatch::Direct)
    }

    pub fn has_field(&self, class: usize, is_wanted: impl Fn(&Type) -> bool) -> bool {
        self.line(class)
            .iter()
            .flat_map(|&it| &self.classes[it].fields)
            .any(|field| is_wanted(&field.value_type))
    }

    /// Those that a subclass can call.
    pub fn constructors(&self, class: usize) -> impl Iterator<Item = &'a Function> + use<'a> {
        self.classes[class].methods.iter().filter(|it| it.role == Role::Constructor && is_offered(it))
    }

    pub fn copies_or_moves(&self, class: usize, function: &Function) -> bool {
        matches!(&function.parameters[..], [only] if match &only.value_type.shape {
            Shape::Reference(target) | Shape::RvalueReference(target) => self.find(target) == Some(class),
            _ => false,
        })
    }
}

pub fn is_offered(function: &Function) -> bool {
    function.declaration.access != Access::Private && function.definition != Definition::Deleted
}

/// What a method shares with those that it overrides.
pub fn override_key(function: &Function) -> String {
    format!("{}{}", call_key(function), if function.is_const { " const" } else { "" })
}

/// Its name and parameters.
pub fn call_key(function: &Function) -> String {
    let mut types = Vec::from_iter(function.parameters.iter().map(|it| &*it.value_type.spelling));
    types.extend(function.is_variadic.then_some("..."));
    format!("{}({})", function.declaration.name, types.join(", "))
}
