//! Refuses a plugin that would get its own copy of a variable that the host has, since nothing can pin it here.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::binary::image::{Detail, Image, Scope};
use crate::binary::readable::is_standard;
use crate::binary::{Plugin, Unshareable};
use crate::os::process;

pub struct HostSymbols {
    /// The executable, then the libraries that are not the system's.
    paths: Vec<PathBuf>,
    /// The variables in them, and whether any copy is hidden.
    variables: HashMap<String, bool>,
    is_stripped: bool,
}

const EXPORT_IT: &str = "give it default visibility, as the export macro does, and build the host again";

impl HostSymbols {
    pub fn of(executable: &Path) -> Result<HostSymbols> {
        // The running host has found its libraries, perhaps by means that are unknown here.
        let paths =
            [vec![executable.to_owned()], process::libraries(executable).unwrap_or_default()].concat();
        let (mut variables, mut is_stripped) = (HashMap::new(), false);
        for (index, path) in paths.iter().enumerate() {
            let image = Image::read(path, Detail::Everything)?;
            is_stripped |= index == 0 && image.is_stripped;
            for symbol in image.exports.into_iter().chain(image.unexported) {
                if symbol.is_data && symbol.scope != Scope::FileLocal {
                    *variables.entry(symbol.name).or_default() |= symbol.scope != Scope::Exported;
                }
            }
        }
        Ok(HostSymbols { paths, variables, is_stripped })
    }

    pub fn paths(&self) -> Vec<&Path> {
        self.paths.iter().map(PathBuf::as_path).collect()
    }

    pub fn defines(&self, data: &str) -> bool {
        self.variables.contains_key(data)
    }

    pub fn is_stripped(&self) -> bool {
        self.is_stripped
    }

    pub fn bind<E: From<anyhow::Error> + From<Unshareable>>(
        &self,
        plugin: &Plugin,
        missing: impl FnOnce(Vec<&str>) -> Result<Vec<String>, E>,
        is_idle: impl Fn(&Plugin, &str) -> Result<bool>,
    ) -> Result<(), E> {
        let mut uses = plugin.uses()?;
        // The C++ library is built to live with copies.
        uses.retain(|it| it.is_writable && !is_standard(&it.name));
        let missing = missing(uses.iter().filter(|it| it.is_hidden).map(|it| &*it.name).collect())?;
        for symbol in &uses {
            let in_host = self.variables.get(&symbol.name);
            let (cause, cure) = match symbol.is_hidden {
                true if in_host.is_some() => ("its declaration makes it hidden", EXPORT_IT),
                true if !missing.contains(&symbol.name) => ("it is defined already", "make it inline"),
                false if in_host == Some(&true) => ("the host hides it", EXPORT_IT),
                // The session puts a dot in the names that it makes up.
                _ if self.is_stripped && in_host.is_none() && !symbol.name.contains('.') => (
                    "the host is stripped, so livecpp cannot tell if it has a hidden copy",
                    "build it without stripping its symbol table",
                ),
                _ => continue,
            };
            if !is_idle(plugin, &symbol.name)? {
                return Err(Unshareable::new(symbol, cause, cure).into());
            }
        }
        Ok(())
    }
}
