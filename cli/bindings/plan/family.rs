//! Which of the headers' classes derives from which. A class is its place in [`Api::classes`].

use std::collections::{BTreeSet, HashMap};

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

    /// Whether an object has more than one of this ancestor in it.
    pub fn is_repeated(&self, class: usize, ancestor: usize) -> bool {
        fn direct(family: &Family, class: usize, ancestor: usize) -> usize {
            let bases = family.bases(class).filter(|(_, how)| !how.is_virtual);
            usize::from(class == ancestor)
                + bases.map(|(base, _)| direct(family, base, ancestor)).sum::<usize>()
        }
        let bases = self.line(class).into_iter().flat_map(|it| self.bases(it));
        let shared = BTreeSet::from_iter(bases.filter(|(_, how)| how.is_virtual).map(|(base, _)| base));
        shared.into_iter().chain([class]).map(|it| direct(self, it, ancestor)).sum::<usize>() > 1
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

    /// Whether it holds a `unique_ptr`. Inside a vector, that is not known to C++ until the copy fails.
    pub fn cannot_be_copied(&self, of: &Type, outer: &[usize]) -> bool {
        let Some(class) = self.find(of).filter(|it| !outer.contains(it)) else {
            return matches!(&of.shape, Shape::Class { name, arguments }
                if name == "std::unique_ptr" || name != "std::shared_ptr" && arguments.iter().any(|it| self.cannot_be_copied(it, outer)));
        };
        self.classes[class].methods.iter().all(|it| it.declaration.name != "operator=")
            && self.has_field(class, |field| self.cannot_be_copied(field, &[outer, &[class]].concat()))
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
