//! Chooses the classes and enums to bind, and names them, before any member is looked at.

use std::collections::{BTreeMap, BTreeSet};

use super::mapping::integer;
use super::{Class, Constant, Enum, Name, Planner, names};
use crate::headers::{self, Access, Declaration, Shape};

/// Where a declaration goes in C#.
struct Home {
    namespace: Vec<String>,
    outer: Option<usize>,
}

impl Planner<'_> {
    pub(super) fn name_types(&mut self) {
        let api = self.api;
        let mut naming = Naming::new(self);
        self.plan.root = naming.root.clone();
        for (source, model) in api.classes.iter().enumerate() {
            let (declaration, spelling) = (&model.declaration, format!("::{}", model.own_type.spelling));
            let home = naming.home(declaration).and_then(|home| match &spelling {
                _ if declaration.name.is_empty() || spelling.contains('(') => {
                    Err("the shim cannot name it".to_owned())
                }
                _ if spelling.contains('<') => Err("it is a template's specialisation".to_owned()),
                _ => self.inputs.refused.get(&spelling).cloned().map_or(Ok(home), Err),
            });
            let home = home.and_then(|home| self.inputs.choice.allows_class(api, declaration).map(|()| home));
            naming
                .classes
                .insert(declaration.qualified_name(), home.is_ok().then_some(self.plan.classes.len()));
            match home {
                Ok(home) => {
                    self.class_of[source] = Some(self.plan.classes.len());
                    let name = self.name(&mut naming, home, &declaration.name);
                    self.add_class(name, Some(declaration.clone()), spelling);
                }
                Err(_) if naming.is_out_of_sight(declaration) => {}
                Err(reason) => self.leave_out(declaration, &reason),
            }
        }
        api.enums.iter().for_each(|model| self.add_enum(&mut naming, model));
        for declaration in globals(api) {
            self.globals(&naming, declaration);
        }
        self.qualify_hidden_names();
    }

    fn add_enum(&mut self, naming: &mut Naming, model: &headers::Enum) {
        let declaration = &model.declaration;
        // The compilers differ on the sign of an enum that names no type.
        let fits_int = model.values.iter().all(|(_, value)| i32::try_from(*value).is_ok());
        let size = model.underlying.size.unwrap_or_default();
        let is_signed = model.underlying.shape == Shape::Integer { is_signed: true }
            || size == 4 && fits_int
            || model.values.iter().any(|(_, value)| *value < 0);
        let home = naming.home(declaration).and_then(|home| {
            self.inputs.choice.allows(declaration, None)?;
            Ok((home, integer(size, is_signed).ok_or("C# has no enum of its size")?))
        });
        let (home, underlying) = match home {
            Ok(found) => found,
            Err(_) if naming.is_out_of_sight(declaration) => return,
            Err(reason) => return self.leave_out(declaration, &reason),
        };
        let constants = |taken: &mut BTreeSet<String>| {
            Vec::from_iter(model.values.iter().map(|(value, number)| Constant {
                name: names::escaped(&names::claim(&names::word(&value.name), taken)),
                comment: value.comment.clone(),
                underlying,
                value: *number,
            }))
        };
        if declaration.name.is_empty() {
            let class = home.outer.unwrap_or_else(|| self.globals(naming, declaration));
            let class = &mut self.plan.classes[class];
            return class.constants.extend(constants(&mut class.names));
        }
        let name = self.name(naming, home, &declaration.name);
        let values = constants(&mut BTreeSet::from(["value__".to_owned()]));
        self.enum_of.insert(declaration.qualified_name(), self.plan.enums.len());
        self.plan.enums.push(Enum { name, declaration: declaration.clone(), underlying, values });
    }

    /// The class for the functions and variables of this declaration's namespace.
    fn globals(&mut self, naming: &Naming, declaration: &Declaration) -> usize {
        let namespace = naming.namespace(&declaration.scope);
        let is_it = |class: &Class| class.declaration.is_none() && class.name.namespace == namespace;
        let class = self.plan.classes.iter().position(is_it).unwrap_or_else(|| {
            let name = self.spelled(Home { namespace: namespace.clone(), outer: None }, "Globals");
            self.add_class(name, None, String::new());
            self.plan.classes.len() - 1
        });
        self.globals_of.insert(declaration.scope.clone(), class);
        class
    }

    fn add_class(&mut self, name: Name, declaration: Option<Declaration>, spelling: String) {
        let mut names = names::reserved();
        names.insert(name.own.trim_start_matches('@').to_owned());
        self.plan.classes.push(Class { name, declaration, spelling, names, ..Class::default() });
    }

    fn name(&mut self, naming: &mut Naming, home: Home, wanted: &str) -> Name {
        let taken = match home.outer {
            Some(outer) => &mut self.plan.classes[outer].names,
            None => naming.taken.entry(home.namespace.clone()).or_insert_with(names::reserved),
        };
        let own = names::claim(&names::word(wanted), taken);
        self.spelled(home, &names::escaped(&own))
    }

    fn spelled(&mut self, Home { namespace, outer }: Home, own: &str) -> Name {
        let mut path =
            outer.map_or(namespace.clone(), |it| vec![self.plan.classes[it].name.reference.clone()]);
        path.push(own.to_owned());
        let reference = path.join(".");
        let id = names::claim(&names::capitalised(&reference), &mut self.entry_names);
        let full = format!("global::{}.{reference}", self.plan.root);
        Name { namespace, outer, own: own.to_owned(), reference, full, id }
    }

    /// A path from the root is safe unless a nearer type or namespace has the name that it starts with.
    fn qualify_hidden_names(&mut self) {
        let classes = self.plan.classes.iter_mut().map(|it| &mut it.name);
        let all = Vec::from_iter(classes.chain(self.plan.enums.iter_mut().map(|it| &mut it.name)));
        let inner: BTreeSet<_> =
            all.iter().flat_map(|it| it.reference.split('.').skip(1)).map(String::from).collect();
        for name in
            all.into_iter().filter(|it| it.reference.split('.').next().is_some_and(|it| inner.contains(it)))
        {
            name.reference = name.full.clone();
        }
    }
}

struct Naming {
    root: String,
    /// The C++ namespace that the root stands for.
    merged: Option<String>,
    /// By qualified name; None if it is not bound.
    classes: BTreeMap<String, Option<usize>>,
    /// In each C# namespace.
    taken: BTreeMap<Vec<String>, BTreeSet<String>>,
}

impl Naming {
    fn new(planner: &Planner) -> Naming {
        let api = planner.api;
        let classes: BTreeSet<_> = api.classes.iter().map(|it| it.declaration.qualified_name()).collect();
        let types =
            api.classes.iter().map(|it| &it.declaration).chain(api.enums.iter().map(|it| &it.declaration));
        // Those in std are specialisations, such as of std::hash.
        let all = types.chain(globals(api)).filter(|it| it.scope.first().is_none_or(|it| it != "std"));
        let namespaces: BTreeSet<_> = all
            .map(|it| {
                (1..=it.scope.len())
                    .take_while(|&n| !classes.contains(&it.scope[..n].join("::")))
                    .last()
                    .map_or(&[][..], |n| &it.scope[..n])
            })
            .collect();
        let outermost: BTreeSet<_> = namespaces.iter().map(|it| it.first()).collect();
        let shared = outermost.first().copied().flatten().filter(|_| outermost.len() == 1);
        let default = || names::capitalised(shared.unwrap_or(&planner.inputs.libraries.name()));
        let root = planner.inputs.namespace.map_or_else(default, String::from);
        let like_root = outermost.iter().copied().flatten().find(|it| it.eq_ignore_ascii_case(&root));
        let merged = shared.or(like_root).cloned();
        let mut naming = Naming { root, merged, classes: BTreeMap::new(), taken: BTreeMap::new() };
        for namespace in namespaces.iter().map(|it| naming.namespace(it)).collect::<Vec<_>>() {
            for (depth, name) in namespace.iter().enumerate() {
                naming
                    .taken
                    .entry(namespace[..depth].to_vec())
                    .or_insert_with(names::reserved)
                    .insert(name.clone());
            }
        }
        naming
    }

    fn namespace(&self, scope: &[String]) -> Vec<String> {
        let skipped = usize::from(self.merged.is_some() && scope.first() == self.merged.as_ref());
        scope[skipped..]
            .iter()
            .map(|it| names::avoiding(&names::capitalised(it), &names::reserved()))
            .collect()
    }

    /// Whether it is no part of the API, or its class is listed in its place.
    fn is_out_of_sight(&self, declaration: &Declaration) -> bool {
        declaration.access == Access::Private
            || self.classes.get(&declaration.scope.join("::")) == Some(&None)
    }

    fn home(&self, declaration: &Declaration) -> Result<Home, String> {
        match self.classes.get(&declaration.scope.join("::")) {
            _ if declaration.access != Access::Public => Err("it is not public".to_owned()),
            Some(None) => Err("its class is left out".to_owned()),
            Some(&outer) => Ok(Home { namespace: Vec::new(), outer }),
            None => Ok(Home { namespace: self.namespace(&declaration.scope), outer: None }),
        }
    }
}

fn globals(api: &headers::Api) -> impl Iterator<Item = &Declaration> {
    api.functions.iter().map(|it| &it.declaration).chain(api.variables.iter().map(|it| &it.declaration))
}
