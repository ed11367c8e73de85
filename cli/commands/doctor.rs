//! `livecpp doctor`: lists the tools found and the short cuts that hold, tries a real round trip, and gives the fix for what fails.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::host::HostArguments;
use crate::build::cache::Cache;
use crate::build::progress::with_spinner;
use crate::build::shortcuts::{Shortcut, Shortcuts, Verdict};
use crate::build::{Builder, Cancel, Workspace, find_ninja};
use crate::project::find_cmake;
use crate::project::settings::RunOptions;
use crate::prompt::{Target, proofs};
use crate::toolchain::{Linker, System, Toolchain};

const NO_LINKER: &str = "no linker found; install one (Debian, Ubuntu: `sudo apt install binutils`)";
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
    let linker = compiler.as_ref().ok().map_or_else(|| Ok("the compiler's".to_owned()), linker);
    let checks = [
        ("cache", Workspace::create().and_then(|_| Ok(Cache::open()?.root().display().to_string()))),
        ("compiler", compiler.map(|it| format!("{} ({})", it.compiler(), it.describe()))),
        ("linker", linker),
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
    // A host that does not build is the round trip's to report.
    if let Some(Ok(verdicts)) = is_healthy.then(|| shortcuts(arguments)) {
        for (name, verdict) in verdicts {
            let (mark, text) = verdict.map_or_else(|reason| ("off", reason), |program| ("on", program));
            print(mark, "short cut", format!("{name}: {text}").trim_end_matches([':', ' ']))?;
        }
    }
    Ok(is_healthy && report("round trip", round_trip())?)
}

/// Proves each again, so that one which failed for want of a tool comes back.
fn shortcuts(arguments: &HostArguments) -> Result<[(&'static str, Verdict); Shortcut::ALL.len()]> {
    let (toolchain, prelude) = arguments.built()?;
    Shortcuts::of(&toolchain).forget()?;
    let builder = Builder::new(toolchain, &prelude, &Workspace::create()?, &Cancel::default())?;
    let prove =
        || Shortcut::ALL.map(|shortcut| (shortcut.name(), proofs::verdict(&builder, shortcut).clone()));
    Ok(with_spinner("Proving the short cuts", prove))
}

/// The one of the plain way. Those of Apple and Microsoft have no --version.
fn linker(toolchain: &Toolchain) -> Result<String> {
    let program = match toolchain.platform().system {
        System::Linux => Linker::candidates(toolchain).pop().context(NO_LINKER)?,
        _ => Linker::of(toolchain, None, &Cache::open()?)?.command.remove(0).into(),
    };
    Ok(version(&program).unwrap_or_else(|_| program.display().to_string()))
}

fn report(name: &str, outcome: Result<String>) -> Result<bool> {
    match &outcome {
        Ok(text) => print("ok", name, text)?,
        Err(error) => print("FAILED", name, &format!("{error:#}"))?,
    }
    Ok(outcome.is_ok())
}

fn print(mark: &str, name: &str, text: &str) -> std::io::Result<()> {
    let text = text.trim_end().replace('\n', &format!("\n{:20}", ""));
    writeln!(std::io::stdout(), "{mark:7} {name:11} {text}")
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
    let output = with_spinner("Trying a round trip", || repl.unchecked().read())?;
    ensure!(output.contains("<42>"), "{output}");
    Ok(format!("compiled, loaded and ran two lines in {:.1?}", start.elapsed()))
}
