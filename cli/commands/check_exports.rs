//! `livecpp check-exports`: checks that plugins can reach a host, and says why not.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::host::HostArguments;
use crate::binary::image::Detail;
use crate::exports::report::Format;
use crate::exports::{self, Declared, Pattern, Rules, Subject};
use crate::project::Project;
use crate::project::settings::{RunOptions, Settings};
use crate::prompt::Target;

const NAME_A_RULE: &str =
    "give --require, --forbid, --header, --baseline or --list, or put rules in livecpp.toml";

#[derive(clap::Args)]
#[command(mut_arg("host", |it| it.value_name("BINARY").help(
    "An executable, a shared library or a CMake target. Left out: the host in livecpp.toml"
)))]
#[command(mut_arg("compiler", |it| it.hide(true)))]
#[command(mut_arg("standard", |it| it.help("The standard to read headers with, such as c++20 or c17")))]
pub struct Arguments {
    #[command(flatten)]
    rules: RuleArguments,

    /// Drop the findings about names that match (repeatable)
    #[arg(long, value_name = "GLOB")]
    ignore: Vec<String>,

    /// Rewrite the baseline
    #[arg(long)]
    update: bool,

    /// Print the exports, and check nothing
    #[arg(long, conflicts_with_all = ["RuleArguments", "update"])]
    list: bool,

    #[arg(long, value_enum, default_value_t = Format::Text, ignore_case = true)]
    format: Format,

    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,

    /// Check only the declarations that an export macro marks
    #[arg(long)]
    annotated: bool,

    /// A compiler flag to read headers with (repeatable)
    #[arg(long = "flag", value_name = "FLAG", allow_hyphen_values = true)]
    flags: Vec<String>,

    #[command(flatten)]
    host: HostArguments,
}

/// Any of these replaces all the rules in livecpp.toml.
#[derive(Clone, Default, PartialEq, clap::Args)]
struct RuleArguments {
    /// Fail unless an export matches, such as 'Scene::*' (repeatable)
    #[arg(long, value_name = "GLOB")]
    require: Vec<String>,

    /// Fail if an export matches (repeatable)
    #[arg(long, value_name = "GLOB")]
    forbid: Vec<String>,

    /// Fail unless all that this header, or folder of headers, declares is exported (repeatable)
    #[arg(long = "header", value_name = "FILE")]
    headers: Vec<PathBuf>,

    /// Fail if a name in this file is no longer exported
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<bool> {
    if arguments.list {
        let subject = subject(arguments, Detail::Exports)?;
        unless_unread(exports::list(&subject, arguments.format, std::io::stdout().lock()))?;
        return Ok(true);
    }
    let folder = Project::settings_folder()?.unwrap_or_default();
    let settings = Settings::read(&folder)?;
    let given = if arguments.rules == RuleArguments::default() {
        kept_rules(&settings, &folder)
    } else {
        arguments.rules.clone()
    };
    ensure!(
        given.baseline.is_some() || !arguments.update,
        "--update needs --baseline, or `baseline` in livecpp.toml"
    );
    let patterns = |globs: &[String]| globs.iter().map(|glob| Pattern::new(glob)).collect::<Result<_>>();
    let (require, forbid) = (patterns(&given.require)?, patterns(&given.forbid)?);
    let ignore = patterns(&[&settings.ignore[..], &arguments.ignore].concat())?;

    let subject = subject(arguments, Detail::Everything)?;
    ensure!(subject.is_host || given != RuleArguments::default(), "there is nothing to check; {NAME_A_RULE}");
    let flags = [arguments.host.toolchain().flags(), arguments.flags.clone()].concat();
    let declared = (!given.headers.is_empty())
        .then(|| Declared::read(&subject, &given.headers, &flags, arguments.annotated));
    let rules = Rules {
        require,
        forbid,
        ignore,
        declared: declared.transpose()?,
        baseline: given.baseline,
        update: arguments.update,
    };
    let mut report = exports::check(&subject, &rules)?;
    if arguments.deny_warnings {
        report.deny_warnings();
    }
    unless_unread(anstream::stdout().write_all(report.render(arguments.format)?.as_bytes()))?;
    Ok(report.is_ok())
}

/// A named file stands for itself. A target, or the configured host, stands for what its prompt reaches.
fn subject(arguments: &Arguments, detail: Detail) -> Result<Subject> {
    let named = arguments.host.named();
    if let Some(file) = named.filter(|it| it.is_file() || it.components().count() > 1 || is_binary_name(it)) {
        return Subject::binary(file, detail);
    }
    match arguments.host.resolve(&RunOptions::default())?.0 {
        Target::Project(project) => Subject::host(&project.build()?),
        Target::Program(program) => Subject::host(&program),
        Target::Empty | Target::Attach(_) | Target::Console => {
            bail!("there is nothing to check; name a binary, or run `livecpp init` to set up a host")
        }
    }
}

fn is_binary_name(path: &Path) -> bool {
    path.extension()
        .is_some_and(|end| ["so", "dll", "exe", "dylib"].iter().any(|it| end.eq_ignore_ascii_case(it)))
}

fn kept_rules(settings: &Settings, folder: &Path) -> RuleArguments {
    RuleArguments {
        require: settings.require.clone(),
        forbid: settings.forbid.clone(),
        headers: settings.headers.iter().map(|header| folder.join(header)).collect(),
        baseline: settings.baseline.as_ref().map(|file| folder.join(file)),
    }
}

/// A reader such as `head` may leave early.
fn unless_unread(written: std::io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
