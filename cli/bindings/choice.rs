//! Which declarations the user's globs choose.

use anyhow::{Result, ensure};

use crate::binary::readable;
use crate::exports::{Pattern, Spellings};
use crate::headers::{Api, Declaration};

pub struct Choice {
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
}

impl Choice {
    /// Each glob must match something in `api`.
    pub fn new(api: &Api, include: &[String], exclude: &[String]) -> Result<Choice> {
        let parse = |glob: &String| {
            let pattern = Pattern::new(glob)?;
            let mut all = everything(api);
            ensure!(
                all.any(|(declaration, symbol)| matches(std::slice::from_ref(&pattern), declaration, symbol)),
                "`{glob}` matches nothing in the headers; write a name with its namespace, as in 'geo::Shape' or 'geo::*'"
            );
            Ok(pattern)
        };
        Ok(Choice {
            include: include.iter().map(parse).collect::<Result<_>>()?,
            exclude: exclude.iter().map(parse).collect::<Result<_>>()?,
        })
    }

    /// The error is the reason to leave it out.
    pub fn allows(&self, declaration: &Declaration, symbol: Option<&String>) -> Result<(), String> {
        if matches(&self.exclude, declaration, symbol) {
            return Err("--exclude matches it".to_owned());
        }
        let is_included = self.include.is_empty() || matches(&self.include, declaration, symbol);
        if is_included { Ok(()) } else { Err("no --include matches it".to_owned()) }
    }

    /// A member that is chosen brings its class.
    pub fn allows_class(&self, api: &Api, class: &Declaration) -> Result<(), String> {
        let inside = [&class.scope[..], std::slice::from_ref(&class.name)].concat();
        self.allows(class, None).or_else(|reason| {
            let mut members = everything(api).filter(|(it, _)| it.scope.starts_with(&inside));
            let is_needed = !matches(&self.exclude, class, None)
                && members.any(|(it, symbol)| self.allows(it, symbol).is_ok());
            if is_needed { Ok(()) } else { Err(reason) }
        })
    }
}

/// By its name, its name with parameters, or the name of what encloses it.
fn matches(patterns: &[Pattern], declaration: &Declaration, symbol: Option<&String>) -> bool {
    if patterns.is_empty() {
        return false;
    }
    let scopes = (1..=declaration.scope.len()).map(|depth| declaration.scope[..depth].join("::"));
    let names = scopes.chain([declaration.qualified_name()]).chain(symbol.map(|it| readable::name(it)));
    names
        .map(|name| Spellings::of(&name, &name))
        .any(|it| patterns.iter().any(|pattern| pattern.matches(&it)))
}

fn everything(api: &Api) -> impl Iterator<Item = (&Declaration, Option<&String>)> {
    let classes =
        api.classes.iter().flat_map(|it| it.fields.iter().map(|it| &it.declaration).chain([&it.declaration]));
    let others = classes
        .chain(api.enums.iter().map(|it| &it.declaration))
        .chain(api.all_variables().map(|it| &it.declaration));
    api.all_functions()
        .map(|it| (&it.declaration, it.symbols.first()))
        .chain(others.chain(&api.templates).map(|it| (it, None)))
}
