//! livecpp.toml, and the command-line options that override it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::Deserialize;

use super::Exports;

pub const FILE: &str = "livecpp.toml";

/// Each key, with an example of its value.
const KEYS: &[(&str, &str)] = &[
    ("target", r#""my_app""#),
    ("exports", r#""annotated""#),
    ("build_dir", r#""build""#),
    ("preset", r#""debug""#),
    ("config", r#""Debug""#),
    ("cmake_args", r#"["-DNAME=VALUE"]"#),
    ("args", r#"["--level", "2"]"#),
    ("cwd", r#""assets""#),
    ("env", r#"{ NAME = "value" }"#),
    ("paused", "true"),
    ("startup", r#""startup.cpp""#),
    ("require", r#"["Scene::*"]"#),
    ("forbid", r#"["*::detail::*"]"#),
    ("headers", r#"["include"]"#),
    ("baseline", r#""exports.txt""#),
    ("ignore", r#"["Scene::unused"]"#),
];

/// In the file, paths are relative to it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub target: Option<String>,
    /// The CMake module reads this one from the file.
    pub exports: Exports,
    pub build_dir: Option<PathBuf>,
    pub preset: Option<String>,
    pub config: Option<String>,
    pub cmake_args: Vec<String>,
    pub args: Vec<String>,
    pub cwd: Option<PathBuf>,
    pub env: BTreeMap<String, String>,
    pub paused: bool,
    pub startup: Option<PathBuf>,
    pub require: Vec<String>,
    pub forbid: Vec<String>,
    pub headers: Vec<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub ignore: Vec<String>,
}

/// How a CMake target is built.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Building a CMake target")]
pub struct BuildOptions {
    /// Your build directory. If LIVECPP is off there, livecpp builds elsewhere with its options
    #[arg(long, value_name = "DIR")]
    pub build_dir: Option<PathBuf>,
    /// A configure preset
    #[arg(long, value_name = "NAME")]
    pub preset: Option<String>,
    /// A configuration, such as Debug
    #[arg(long, value_name = "NAME")]
    pub config: Option<String>,
    /// An argument for CMake, such as -DNAME=VALUE (repeatable)
    #[arg(long = "cmake-arg", value_name = "ARG", allow_hyphen_values = true)]
    pub cmake_args: Vec<String>,
}

/// How a host is started.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Starting the host")]
pub struct RunOptions {
    /// Hold the host before main until .continue
    #[arg(long)]
    pub paused: bool,
    /// Do not run the start-up file that livecpp.toml names
    #[arg(long)]
    pub no_startup: bool,
    #[arg(skip)]
    pub startup: Option<PathBuf>,
    /// The files whose saves replace the host's functions; all of its own if this is empty.
    #[arg(skip)]
    pub watch: Option<Vec<PathBuf>>,
    /// The host's working folder
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// An environment variable for the host (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_variable)]
    pub env: Vec<(String, String)>,
    /// The host's arguments
    #[arg(last = true, value_name = "HOST_ARGS")]
    pub args: Vec<OsString>,
}

fn parse_variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl Settings {
    /// The defaults, if `folder` has no settings file.
    pub fn read(folder: &Path) -> Result<Settings> {
        let file = folder.join(FILE);
        if !file.exists() {
            return Ok(Settings::default());
        }
        let text = String::from_utf8(fs_err::read(&file)?)
            .map_err(|_| anyhow!("{} is not UTF-8 text; save it as UTF-8", file.display()))?;
        Self::parse(text.trim_start_matches('\u{feff}'))
            .map_err(|fault| anyhow!("{}:{fault}", file.display()))
    }

    /// An error starts with its line number.
    fn parse(text: &str) -> Result<Settings, String> {
        toml::from_str(text).map_err(|error| {
            let span = error.span().unwrap_or_default();
            let number = text[..span.start].matches('\n').count();
            let line = text.lines().nth(number).unwrap_or_default();
            let culprit = text[span.clone()].trim_matches(['"', '\'']);
            let message = error.message();
            let problem = if message.starts_with("unknown field") {
                let keys: Vec<_> = KEYS.iter().map(|(key, _)| key).collect();
                format!("there is no key `{culprit}`; {}", suggestion(culprit, &keys))
            } else if message.starts_with("unknown variant") {
                format!(
                    "`{culprit}` is not a value of `exports`; {}",
                    suggestion(culprit, &["all", "annotated"])
                )
            } else {
                // The value may begin on an earlier line than the fault.
                let mut starts = Vec::from_iter(text.lines().take(number + 1)).into_iter().rev();
                let key = starts.find_map(|line| {
                    KEYS.iter().find(|(key, _)| line.trim_start_matches([' ', '\t', '[']).starts_with(key))
                });
                let example = key.map(|(key, example)| format!("; write it like this: {key} = {example}"));
                format!("{message}{}", example.unwrap_or_default())
            };
            format!("{}: {problem}\n    {line}", number + 1)
        })
    }

    /// These settings, which lie in `folder`, under what the command line gives.
    pub fn build_options(&self, folder: &Path, given: &BuildOptions) -> Result<BuildOptions> {
        // A directory and a preset are two ways to name one build.
        let is_named = given.build_dir.is_some() || given.preset.is_some();
        let kept_dir = self.build_dir.as_ref().filter(|_| !is_named).map(|dir| folder.join(dir));
        Ok(BuildOptions {
            build_dir: given.build_dir.as_ref().map(std::path::absolute).transpose()?.or(kept_dir),
            preset: if is_named { &given.preset } else { &self.preset }.clone(),
            config: given.config.clone().or(self.config.clone()),
            cmake_args: [&self.cmake_args[..], &given.cmake_args].concat(),
        })
    }

    pub fn run_options(&self, folder: &Path, given: &RunOptions) -> RunOptions {
        RunOptions {
            paused: given.paused || self.paused,
            no_startup: given.no_startup,
            watch: given.watch.clone(),
            startup: self.startup.as_ref().map(|file| folder.join(file)),
            cwd: given.cwd.clone().or(self.cwd.as_ref().map(|dir| folder.join(dir))),
            env: self.env.clone().into_iter().chain(given.env.clone()).collect(),
            args: if given.args.is_empty() {
                self.args.iter().map(OsString::from).collect()
            } else {
                given.args.clone()
            },
        }
    }
}

/// Names the choice that `word` is probably a slip for, or else all of them.
pub fn suggestion(word: &str, choices: &[impl AsRef<str>]) -> String {
    let choices: Vec<_> = choices.iter().map(AsRef::as_ref).collect();
    let likeness = |choice: &str| strsim::jaro(&word.to_lowercase(), &choice.to_lowercase());
    match choices.iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other))) {
        Some(closest) if likeness(closest) > 0.8 => format!("did you mean `{closest}`?"),
        Some(_) => format!("choose from: {}", choices.join(", ")),
        None => "there is none to choose".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_gets_its_line_and_a_suggestion() {
        for (text, expected) in [
            (
                "target = 'a'\r\ncmake-args = []",
                "2: there is no key `cmake-args`; did you mean `cmake_args`?",
            ),
            ("[host]", "1: there is no key `host`; choose from: target, exports"),
            (
                "\nexports = 'Anotated'",
                "2: `Anotated` is not a value of `exports`; did you mean `annotated`?",
            ),
            (
                "args = [\n'a',\n2]",
                "3: invalid type: integer `2`, expected a string; write it like this: args = [",
            ),
            (
                "[env]\nLEVEL = 2",
                "2: invalid type: integer `2`, expected a string; write it like this: env = {",
            ),
            ("target = app", "write it like this: target = \"my_app\"\n    target = app"),
        ] {
            let error = Settings::parse(text).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn every_key_is_documented_with_an_example_that_parses() {
        for (key, example) in KEYS {
            Settings::parse(&format!("{key} = {example}")).unwrap();
            assert!(include_str!("../../templates/livecpp.toml").contains(&format!("{key} = ")), "{key}");
        }
    }
}
