//! Asks a compiler which folders are the system's. Their headers are not the project's to edit.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{find, microsoft, probe};
use crate::build::Inputs;
use crate::build::cache::{Cache, Key};
use crate::build::process::tool;
use crate::os::files::NULL;
use crate::project::normalised;

/// The flags that move a compiler's own folders, and whether a value follows in a word of its own.
const CHOOSING: &[(&str, bool)] = &[
    ("--sysroot", true),
    ("-isysroot", true),
    ("-target", true),
    ("--target=", false),
    ("-stdlib=", false),
    ("--gcc-", false),
    ("--config=", false),
];
/// With these a user adds folders, which may be a project's.
const ADDING: [&str; 4] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"];

/// Where it looks for headers unasked, and for libraries, below which packages keep headers too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SystemFolders(Vec<PathBuf>);

impl SystemFolders {
    /// `command` is a compiler, perhaps after a launcher, and any of its flags.
    pub fn of(command: &[String]) -> Result<SystemFolders> {
        let mut words = command.iter().skip_while(|word| find::is_launcher(word));
        let Some(compiler) = words.next().and_then(|name| which::which(name).ok()) else {
            return Ok(Self::default());
        };
        if microsoft::is_driver(&[compiler.display().to_string()]) {
            return Self::of_microsoft(&compiler);
        }
        let mut flags = Vec::new();
        while let Some(word) = words.next() {
            if let Some((option, has_value)) = CHOOSING.iter().find(|(option, _)| word.starts_with(option)) {
                flags.push(word);
                flags.extend((*has_value && word == option).then(|| words.next()).flatten());
            }
        }
        let key = Key::of("system-folders", &(&compiler, &flags, probe::environment()));
        let ask = || Ok((Self::ask(&compiler, &flags)?, Inputs::as_of_now([compiler.clone()])));
        Ok(Cache::open()?.remember(&key, |(_, inputs): &(Self, Inputs)| inputs.unchanged(), ask)?.0)
    }

    pub fn hold(&self, file: &Path) -> bool {
        let file = normalised(file);
        self.0.iter().any(|folder| file.starts_with(folder))
    }

    /// Whether it is one of them, and not one below them.
    pub fn include(&self, folder: &Path) -> bool {
        self.0.contains(&normalised(folder))
    }

    pub fn into_list(self) -> Vec<PathBuf> {
        self.0
    }

    /// A C compiler may lack C++, and tcc answers only the last question.
    fn ask(compiler: &Path, flags: &[&String]) -> Result<SystemFolders> {
        let questions: [&[&str]; 3] = [
            &["-x", "c++", "-E", "-Wp,-v", NULL],
            &["-x", "c", "-E", "-Wp,-v", NULL],
            &["-print-search-dirs"],
        ];
        let mut folders = Vec::new();
        for question in questions {
            let mut command = tool(compiler);
            ADDING.iter().for_each(|name| _ = command.env_remove(name));
            let output = command.args(flags).args(question).output()?;
            let listing = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            let libraries = listing.lines().filter_map(|line| line.strip_prefix("libraries: ="));
            folders.extend(probe::listed_folders(&listing).chain(libraries.flat_map(std::env::split_paths)));
        }
        Ok(Self::with_real_names(folders))
    }

    fn of_microsoft(compiler: &Path) -> Result<SystemFolders> {
        let of_installation =
            microsoft::environment_of(compiler)?.into_iter().find(|(name, _)| name == "INCLUDE");
        let list = of_installation.map(|(_, list)| list).or_else(|| std::env::var("INCLUDE").ok());
        Ok(Self::with_real_names(list.unwrap_or_default().split(';').map(PathBuf::from).collect()))
    }

    /// GCC lists a header under its real name where that is shorter.
    fn with_real_names(mut folders: Vec<PathBuf>) -> SystemFolders {
        folders.retain(|folder| folder.is_absolute() && folder.is_dir());
        let real = folders.iter().filter_map(|folder| dunce::canonicalize(folder).ok());
        let mut all = Vec::from_iter(folders.iter().map(|folder| normalised(folder)).chain(real));
        all.retain(|folder| folder.parent().is_some());
        all.sort();
        all.dedup();
        SystemFolders(all)
    }
}
