//! The libraries that a shim calls: what they export, and what in the shim they cannot serve.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::binary::image::{Detail, Format, Image};
use crate::binary::{Object, Symbol, readable};
use crate::headers::Api;

pub struct Libraries {
    /// The one that the headers describe comes first.
    pub all: Vec<Library>,
    pub has_rtti: bool,
    exports: HashSet<String>,
}

pub struct Library {
    pub path: PathBuf,
    pub image: Image,
}

impl Libraries {
    pub fn read(paths: &[PathBuf]) -> Result<Libraries> {
        let read = |path: &PathBuf| {
            Ok(Library { image: Image::read(path, Detail::Everything)?, path: std::path::absolute(path)? })
        };
        let all: Vec<_> = paths.iter().map(read).collect::<Result<_>>()?;
        let exports =
            HashSet::from_iter(all.iter().flat_map(|it| &it.image.exports).map(|it| it.name.clone()));
        let has_own = |prefix| {
            all[0]
                .image
                .exports
                .iter()
                .any(|it| it.name.starts_with(prefix) && !readable::is_standard(&it.name))
        };
        // A DLL exports no type info, since each module makes its own.
        let has_rtti = all[0].image.format == Format::Pe || has_own("_ZTI") || !has_own("_ZTV");
        Ok(Libraries { all, has_rtti, exports })
    }

    pub fn main(&self) -> &Library {
        &self.all[0]
    }

    /// `box2d` for libbox2d.so.2.
    pub fn name(&self) -> String {
        let file = self.main().file_name();
        let stem = file.split('.').next().unwrap_or_default();
        stem.strip_prefix("lib").filter(|it| !it.is_empty()).unwrap_or(stem).to_owned()
    }

    /// Whether one of the symbols is exported. The error is the reason to leave their declaration out.
    pub fn check(&self, symbols: &[String]) -> Result<(), String> {
        let is_exported = |symbol: &String| self.exports.contains(self.main().image.undecorated(symbol));
        if symbols.iter().any(is_exported) {
            Ok(())
        } else {
            Err(format!("{} does not export it", self.main().file_name()))
        }
    }

    /// By symbol, why each function of the shim's object would not work. Inline code can need what a
    /// declaration does not show.
    pub fn obstacles<'a>(&self, object: &'a Object, api: &Api) -> HashMap<&'a str, String> {
        let of_functions = api.all_functions().flat_map(|it| &it.symbols);
        let declared: HashSet<_> = of_functions
            .chain(api.all_variables().map(|it| &it.symbol))
            .map(|it| self.main().image.undecorated(it))
            .collect();
        let hidden: HashSet<_> = self.main().image.unexported.iter().map(|it| &*it.name).collect();
        let file = self.main().file_name();
        let obstacle = |symbol: &Symbol| {
            let (is_declared, name) = (declared.contains(&*symbol.name), || readable::name(&symbol.name));
            if self.exports.contains(&symbol.name) {
                None
            } else if symbol.section.is_none() {
                (is_declared || is_foreign_cpp(&symbol.name))
                    .then(|| format!("it needs `{}`, which {file} does not export", name()))
            } else {
                (is_declared
                    && object.is_variable(symbol)
                    && hidden.contains(&*symbol.name)
                    && is_changeable(api, symbol))
                .then(|| format!("it would have its own copy of `{}`, which {file} does not export", name()))
            }
        };
        let own: Vec<_> = object.symbols.iter().map(obstacle).collect();

        // Spreads from each section to those that refer to it.
        let mut of_section = vec![None; object.references.len()];
        loop {
            let of_symbol = |&symbol: &usize| {
                own[symbol].as_ref().or_else(|| *of_section.get(object.symbols[symbol].section?)?)
            };
            let clean = (0..of_section.len()).filter(|&section| of_section[section].is_none());
            let found: Vec<_> = clean
                .filter_map(|section| Some((section, object.references[section].iter().find_map(of_symbol)?)))
                .collect();
            if found.is_empty() {
                break;
            }
            found.into_iter().for_each(|(section, reason)| of_section[section] = Some(reason));
        }
        object
            .symbols
            .iter()
            .filter_map(|it| Some((&*it.name, (*of_section.get(it.section?)?)?.clone())))
            .collect()
    }
}

impl Library {
    pub fn file_name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

fn is_changeable(api: &Api, symbol: &Symbol) -> bool {
    api.all_variables().any(|it| it.symbol.ends_with(&symbol.name) && !it.value_type.is_const)
}

/// Whether it is C++ that the compiler's own libraries do not have.
fn is_foreign_cpp(symbol: &str) -> bool {
    // The operators new and delete, and the type info of built-in types.
    let is_built_in = ["_Znw", "_Zna", "_Zdl", "_Zda"].iter().any(|it| symbol.starts_with(it))
        || symbol.strip_prefix("_ZTI").is_some_and(|rest| !rest.contains(char::is_numeric));
    // A demangled function template starts with its result.
    let is_in_std = ["_ZSt", "_ZNSt", "_ZNKSt"].iter().any(|it| symbol.starts_with(it));
    symbol.starts_with("_Z") && !is_built_in && !is_in_std && !readable::is_standard(symbol)
}
