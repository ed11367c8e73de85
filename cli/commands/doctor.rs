//! `livecpp doctor`: lists the tools found, tries a real round trip, and gives the fix for what fails.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::host::HostArguments;
use crate::build::cache::Cache;
use crate::build::{Workspace, find_ninja};
use crate::project::find_cmake;
use crate::project::settings::RunOptions;
use crate::prompt::Target;
use crate::toolchain::{Linker, Toolchain};

const NO_CLANGD: &str = "none; install it so that Tab knows types";

/// A definition in one plugin, used by the next.
const ROUND_TRIP: [&str; 4] =
    ["-e", "int livecpp_doctor = 6;", "-e", r#"std::printf("<%d>", livecpp_doctor * 7);"#];

pub fn run(arguments: &HostArguments) -> Result<bool> {
    let target = arguments.resolve(&RunOptions::default()).map(|(target, _)| target);
    let cmake = find_cmake(None).and_then(|program| version(&program));
    let needs_cmake = matches!(target, Ok(Target::Project(_)));
    let compiler = Toolchain::detect(&arguments.toolchain());
    let clangd = Toolchain::find_clangd().and_then(|program| version(&program).ok());
    let linker =
        compiler.as_ref().ok().map(|it| Ok(Linker::of(it, &Cache::open()?)?.command.remove(0).into()));
    let linker = linker.unwrap_or_else(Linker::program);
    let checks = [
        ("cache", Workspace::create().and_then(|_| Ok(Cache::open()?.root().display().to_string()))),
        ("compiler", compiler.map(|it| format!("{} ({})", it.compiler(), it.describe()))),
        // Those of Apple and Microsoft have no --version.
        ("linker", linker.map(|program| version(&program).unwrap_or_else(|_| program.display().to_string()))),
        ("ninja", find_ninja().and_then(|program| version(&program))),
        (
            "cmake",
            cmake.or_else(
                |error| if needs_cmake { Err(error) } else { Ok(format!("only for projects: {error}")) },
            ),
        ),
        ("clangd", Ok(clangd.unwrap_or(NO_CLANGD.to_owned()))),
        ("host", target.map(|target| describe(&target))),
    ];
    let mut is_healthy = true;
    for (name, outcome) in checks {
        is_healthy &= report(name, outcome)?;
    }
    Ok(is_healthy && report("round trip", round_trip())?)
}

fn report(name: &str, outcome: Result<String>) -> Result<bool> {
    let (mark, text) = match &outcome {
        Ok(text) => ("ok", text.clone()),
        Err(error) => ("FAILED", format!("{error:#}")),
    };
    writeln!(
        std::io::stdout(),
        "{mark:7} {name:11} {}",
        text.trim_end().replace('\n', &format!("\n{:20}", ""))
    )?;
    Ok(outcome.is_ok())
}

fn version(program: &Path) -> Result<String> {
    let text = duct::cmd!(program.as_os_str(), "--version").stderr_null().read()?;
    Ok(format!("{} ({})", program.display(), text.lines().next().unwrap_or_default()))
}

fn describe(target: &Target) -> String {
    match target {
        Target::Project(project) => {
            format!("the target {} of {}", project.target, project.source_dir.display())
        }
        Target::Program(program) => program.display().to_string(),
        _ => "the built-in empty host".to_owned(),
    }
}

/// Runs `livecpp repl` with this command's own arguments. Paused, the host runs none of its `main`.
fn round_trip() -> Result<String> {
    let mut arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    arguments.iter_mut().filter(|word| *word == "doctor").take(1).for_each(|word| *word = "repl".into());
    arguments.extend(["--paused"].into_iter().chain(ROUND_TRIP).map(OsString::from));
    let start = Instant::now();
    let repl = duct::cmd(std::env::current_exe()?, arguments).stdin_null().stderr_to_stdout();
    let output = crate::build::progress::with_spinner("Trying a round trip", || repl.unchecked().read())?;
    ensure!(output.contains("<42>"), "{output}");
    Ok(format!("compiled, loaded and ran two lines in {:.1?}", start.elapsed()))
}
