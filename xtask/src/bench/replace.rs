//! Replacing a host's functions: the time from a save to the new code, and what being replaceable costs.

use super::report::{self, median, verdict};
use crate::real_projects;
use crate::workspace::{self, run_quietly};
use anyhow::{Context, Result, bail};
use duct::cmd;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const TARGET_SHARE: f64 = 0.5;
const TARGET_SLOWDOWN_PERCENT: f64 = 2.0;
/// A person takes longer than this over an edit.
const EDITING: Duration = Duration::from_secs(3);
const STEPS: &str = "1000";
const RUNS_IN_A_ROUND: u32 = 6;

struct Subject {
    name: &'static str,
    source: PathBuf,
    program: &'static str,
    /// Each edit adds a statement after `anchor` in this file.
    file: PathBuf,
    anchor: &'static str,
}

pub fn run(livecpp: &Path, compilers: &[&str], rounds: u32) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let box2d = real_projects::unpacked("box2d", scratch.path())?;
    run_quietly(cmd!("cp", "-r", "host-example", "cmake", "runtime", scratch.path()))?;
    let example = scratch.path().join("host-example");
    let subjects = [
        Subject {
            name: "host-example",
            file: example.join("scene.cpp"),
            source: example,
            program: "host-example",
            anchor: "void Object::advance(float seconds) {",
        },
        Subject {
            name: "Box2D",
            source: workspace::root().join("xtask/fixtures/pyramid"),
            program: "pyramid",
            file: box2d.join("src/dynamics/b2_world.cpp"),
            anchor: "b2Timer stepTimer;",
        },
    ];
    let build = |subject: &Subject, compiler: &str, config: &str, option: &str| -> Result<PathBuf> {
        let folder = scratch.path().join([subject.program, compiler, config, option].join("-"));
        let settings = [
            ("CMAKE_CXX_COMPILER", compiler),
            ("CMAKE_BUILD_TYPE", config),
            ("LIVECPP", option),
            ("BOX2D", &box2d.to_string_lossy()),
        ]
        .map(|(name, value)| format!("-D{name}={value}"));
        let [compiler, config, option, box2d] = settings;
        run_quietly(cmd!(
            "cmake",
            "-GNinja",
            "-S",
            &subject.source,
            "-B",
            &folder,
            compiler,
            config,
            option,
            box2d
        ))?;
        run_quietly(cmd!("ninja", "-C", &folder))?;
        Ok(folder.join(subject.program))
    };

    let mut saves = vec![
        [
            "Program",
            "Compiler",
            "Build",
            "First save",
            "Later saves",
            "ninja",
            "ninja, LIVECPP off",
            "Target",
        ]
        .map(String::from),
    ];
    let mut runs = vec![["Compiler", "Ordinary", "Replaceable", "Slower by", "Target"].map(String::from)];
    for &compiler in compilers {
        let hosts = |subject, config| {
            anyhow::Ok([build(subject, compiler, config, "OFF")?, build(subject, compiler, config, "ON")?])
        };
        runs.push(time_runs(compiler, &hosts(&subjects[1], "RelWithDebInfo")?, rounds)?);
        for (subject, config) in
            [(&subjects[0], "Debug"), (&subjects[1], "Debug"), (&subjects[1], "RelWithDebInfo")]
        {
            let [ordinary, host] = hosts(subject, config)?;
            let (first, later) = time_saves(livecpp, subject, &host, scratch.path(), rounds)?;
            let (rebuilt, plainly) =
                (time_ninja(subject, &host, rounds)?, time_ninja(subject, &ordinary, rounds)?);
            let [first, shown, ninja, plainly] =
                [first, later, rebuilt, plainly].map(|it| format!("{it:.0} ms"));
            let target = format!(
                "{:.2} of ninja's; at most {TARGET_SHARE}: {}",
                later / rebuilt,
                verdict(later <= TARGET_SHARE * rebuilt)
            );
            saves.push([
                subject.name.into(),
                compiler.into(),
                config.into(),
                first,
                shown,
                ninja,
                plainly,
                target,
            ]);
        }
    }
    println!("## Replacing functions\n");
    println!(
        "From a save to `livecpp watch` saying that the new code is in, beside ninja's rebuild and relink.\n"
    );
    report::print_table(&saves);
    println!(
        "Processor time for {STEPS} steps of a Box2D pyramid at -O2, the best of {} runs.\n",
        rounds * RUNS_IN_A_ROUND
    );
    report::print_table(&runs);
    Ok(())
}

impl Subject {
    fn edit(&self) -> Result<()> {
        let text = fs_err::read_to_string(&self.file)?;
        let statement = format!("{} {{ volatile int mark = {}; (void)mark; }}", self.anchor, text.len());
        Ok(fs_err::write(&self.file, text.replacen(self.anchor, &statement, 1))?)
    }
}

/// The first, and the median of the others.
fn time_saves(
    livecpp: &Path,
    subject: &Subject,
    host: &Path,
    scratch: &Path,
    rounds: u32,
) -> Result<(f64, f64)> {
    let watch = cmd!(livecpp, "watch", "--host", host).env("LIVECPP_CACHE_DIR", scratch.join("cache"));
    let watch = watch.dir(scratch).stdin_null().stderr_to_stdout().reader()?;
    let mut lines = BufReader::new(&watch).lines();
    let mut wait_for = |text: &str| loop {
        match lines.next().context("livecpp watch has ended")?? {
            line if line.contains(text) => return Ok(()),
            line if line.starts_with("error") => bail!(line),
            _ => {}
        }
    };
    let mut time_all = || {
        wait_for("watching")?;
        let time = |_| {
            std::thread::sleep(EDITING);
            milliseconds(|| subject.edit().and_then(|()| wait_for(": replaced")))
        };
        (0..=rounds).map(time).collect::<Result<Vec<_>>>()
    };
    let times = time_all();
    watch.kill()?;
    let mut times = times?;
    Ok((times.remove(0), median(times).context("no save was timed")?))
}

fn time_ninja(subject: &Subject, program: &Path, rounds: u32) -> Result<f64> {
    let folder = program.parent().context("the program has no folder")?;
    let time = |_| subject.edit().and_then(|()| milliseconds(|| run_quietly(cmd!("ninja", "-C", folder))));
    median((0..rounds).map(time).collect::<Result<_>>()?).context("no build was timed")
}

/// The two take turns, so that a busy spell slows both.
fn time_runs(compiler: &str, programs: &[PathBuf; 2], rounds: u32) -> Result<[String; 5]> {
    let mut best = [f64::MAX; 2];
    for _ in 0..rounds * RUNS_IN_A_ROUND {
        for (program, best) in programs.iter().zip(&mut best) {
            *best = best.min(cmd!(program, STEPS).read()?.parse()?);
        }
    }
    let slowdown = 100.0 * (best[1] / best[0] - 1.0);
    let target = format!("under {TARGET_SLOWDOWN_PERCENT}%: {}", verdict(slowdown < TARGET_SLOWDOWN_PERCENT));
    let [ordinary, replaceable] = best.map(|it| format!("{it:.1} ms"));
    Ok([compiler.into(), ordinary, replaceable, format!("{slowdown:.1}%"), target])
}

fn milliseconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64() * 1000.0)
}
