//! `cargo xtask libraries`: uses packaged libraries over several submissions, and compares the output with that of the
//! same program compiled whole.

use crate::setup::{self, tools};
use crate::workspace::{self, run_quietly};
use anyhow::{Context, Result, ensure};
use clap::Args;
use duct::{Expression, cmd};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::time::Instant;

const LIBRARIES: &str = include_str!("../fixtures/libraries.txt");
/// Of each process, in KiB.
const MEMORY_CAP: u32 = 4_000_000;
/// What the prompt has without being asked.
const PRELUDE: [&str; 7] = ["algorithm", "cstdio", "functional", "iostream", "memory", "string", "vector"];

#[derive(Args)]
pub struct Options {
    /// The libraries to try. Default: all
    libraries: Vec<String>,
    /// The livecpp to try. Default: a release build of this one
    #[arg(long, value_name = "PATH")]
    livecpp: Option<PathBuf>,
}

struct Library {
    name: &'static str,
    package: &'static str,
    /// Under /usr/include. One that ends in a slash is an include folder.
    headers: &'static str,
    flags: Vec<&'static str>,
    lines: Vec<&'static str>,
}

pub fn run(options: &Options) -> Result<()> {
    let [gxx, clang, _] = setup::require([&tools::GXX, &tools::CLANG, &tools::NINJA])?;
    let libraries = LIBRARIES.split("\n=== ").skip(1).map(Library::parse).collect::<Option<Vec<_>>>();
    let mut libraries = libraries.context("a library lacks its package or its headers")?;
    libraries
        .retain(|it| options.libraries.is_empty() || options.libraries.iter().any(|name| name == it.name));
    ensure!(!libraries.is_empty(), "xtask/fixtures/libraries.txt has no such library");
    setup::require_packages(&Vec::from_iter(libraries.iter().map(|it| it.package)))?;
    let livecpp =
        options.livecpp.as_ref().map_or_else(workspace::build_livecpp, |it| Ok(std::path::absolute(it)?))?;
    let cache = tempfile::tempdir()?;
    let trials = Vec::from_iter(libraries.iter().flat_map(|library| [(library, gxx), (library, clang)]));
    let failures = trials.into_par_iter().with_max_len(1).filter(|&(library, compiler)| {
        let outcome = library.compare(compiler, &livecpp, cache.path());
        match &outcome {
            Ok(times) => println!("{} with {compiler}: right. {times}", library.name),
            Err(error) => println!("{} with {compiler}: WRONG. {error:#}", library.name),
        }
        outcome.is_err()
    });
    let failures = failures.count();
    ensure!(failures == 0, "{failures} of {} trials failed", 2 * libraries.len());
    Ok(())
}

impl Library {
    fn parse(text: &'static str) -> Option<Self> {
        let mut lines = text.lines();
        let mut words = lines.next()?.split(' ');
        let (name, package, headers) = (words.next()?, words.next()?, words.next()?);
        Some(Self { name, package, headers, flags: words.collect(), lines: lines.collect() })
    }

    /// Returns the times that each way took.
    fn compare(&self, compiler: &str, livecpp: &Path, cache: &Path) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        let include = self.copy_headers(&scratch.path().join("include"))?;
        let (source, program) = (scratch.path().join("whole.cpp"), scratch.path().join("whole"));
        fs_err::write(&source, self.as_program())?;
        let (source, program) = (source.to_string_lossy(), program.to_string_lossy());
        let words = ["-std=c++17", "-w", "-fPIC", "-pthread", "-I", &include, &source, "-o", &program];
        let start = Instant::now();
        run_quietly(cmd(compiler, words.iter().chain(&self.flags)))
            .context("the whole program does not build")?;
        let mut times =
            format!("One compile {:.1} s; {} submissions", start.elapsed().as_secs_f64(), self.lines.len());
        let expected = cmd!(&*program).stderr_null().read()?;

        let submissions = self.lines.iter().flat_map(|line| ["-e", line.trim_start_matches("> ")]);
        let words = Vec::from_iter(
            ["repl", "--compiler", compiler].into_iter().chain(self.flags.clone()).chain(submissions),
        );
        // Compilers take the folders in this variable as they take those after -isystem.
        let as_system = capped(livecpp, &words).env("CPLUS_INCLUDE_PATH", &include);
        for (way, repl) in
            [("-I", capped(livecpp, &[&words[..], &["-I", &include]].concat())), ("-isystem", as_system)]
        {
            let (start, repl) = (Instant::now(), repl.dir(scratch.path()).env("LIVECPP_CACHE_DIR", cache));
            let output = repl.stdin_null().stdout_capture().stderr_capture().unchecked().run()?;
            let [printed, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
            ensure!(
                output.status.success() && printed.trim_end() == expected,
                "through {way}, expected {expected:?}, but the prompt printed {printed:?}\n{errors}"
            );
            times += &format!(", {:.1} s through {way}", start.elapsed().as_secs_f64());
        }
        Ok(times)
    }

    /// A compiler takes /usr/include for the system's, whatever the flags say. Returns the folder.
    fn copy_headers(&self, folder: &Path) -> Result<String> {
        let architecture = cmd!("g++", "-print-multiarch").read()?;
        fs_err::create_dir(folder)?;
        for name in self.headers.split(',') {
            let dot = if name.ends_with('/') { "." } else { "" };
            run_quietly(cmd!(
                "cp",
                "-RL",
                format!("/usr/include/{}{dot}", name.replace("ARCH", &architecture)),
                folder
            ))?;
        }
        Ok(folder.display().to_string())
    }

    fn as_program(&self) -> String {
        let pieces = self.lines.iter().enumerate().map(|(number, line)| match line.strip_prefix("> ") {
            Some(statements) => format!("static void step{number}() {{ {statements} }}\n"),
            None => format!("{line}\n"),
        });
        let steps = self.lines.iter().enumerate().filter(|(_, line)| line.starts_with("> "));
        let calls = String::from_iter(steps.map(|(number, _)| format!("step{number}(); ")));
        let includes = PRELUDE.map(|header| format!("#include <{header}>\n")).concat();
        format!("{includes}{}int main() {{ {calls}}}\n", String::from_iter(pieces))
    }
}

fn capped(program: &Path, words: &[&str]) -> Expression {
    let (script, program) =
        (format!("ulimit -v {MEMORY_CAP} && exec \"$0\" \"$@\""), program.to_string_lossy());
    cmd("sh", [&["-c", &script, &program], words].concat())
}
