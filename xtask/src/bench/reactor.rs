//! Reactor's image filter beside two forms in C++, and the time to a routine's first call beside libgccjit.

use super::report::{self, median, verdict};
use crate::setup::{self, tools};
use crate::workspace;
use anyhow::{Context, Result, ensure};
use duct::{Expression, cmd};
use std::path::Path;

const TARGET_OVER_GENERIC: f64 = 2.0;
const TARGET_OVER_BY_HAND: f64 = 1.0 / 1.05;
/// A cached start takes about as long as the noise in timing it.
const STARTS_PER_ROUND: u32 = 4;

pub fn run(livecpp: &Path, rounds: u32) -> Result<()> {
    let [gxx] = setup::require([&tools::GXX])?;
    let version = cmd!(gxx, "-dumpversion").read()?;
    let header = cmd!(gxx, "-print-file-name=include/libgccjit.h").read()?;
    ensure!(
        Path::new(&header).is_absolute(),
        "this section needs libgccjit; install libgccjit-{version}-dev"
    );
    setup::require([&tools::debian("tcc", "tcc")])?;
    let definitions = ["-DLIVECPP=ON", &format!("-DCMAKE_CXX_COMPILER={gxx}")];
    let build =
        workspace::build_cmake_project("xtask/fixtures/reactor-bench", "reactor-bench", &definitions)?;
    let scratch = tempfile::tempdir()?;
    let ours_with = |program: Expression, cache: &str| {
        program.env("LIVECPP_PROGRAM", livecpp).env("LIVECPP_CACHE_DIR", scratch.path().join(cache))
    };
    let ours = |what: &str, cache: &str| ours_with(cmd!(build.join("reactor-bench"), what), cache);

    let [generic, by_hand, reactor] = medians(rounds, |_| ours("pixels", "kept"))?;
    let mut rows = vec![["Peer", "Peer's time", "Reactor", "Target"].map(String::from)];
    for (peer, theirs, target) in [
        ("Generic C++, -O2", generic, TARGET_OVER_GENERIC),
        ("SSE by hand, -O2 -march=native", by_hand, TARGET_OVER_BY_HAND),
    ] {
        rows.push([
            peer.to_owned(),
            format!("{theirs:.2}"),
            beside(reactor, theirs, target),
            format!("{target:.2}x"),
        ]);
    }
    println!("## Reactor\n");
    println!("Milliseconds to filter 1920 x 1080 pixels, with three of `reactor-example`'s six stages on.\n");
    report::print_table(&rows);

    let starts = rounds * STARTS_PER_ROUND;
    let theirs: [f64; 2] = medians(starts, |_| cmd!(build.join("gccjit-bench")))?;
    let mut rows = vec![
        ["Compiler", "A program's first routine", "Its second", "Target"].map(String::from),
        [
            "libgccjit, -O2".to_owned(),
            format!("{:.1}", theirs[0]),
            format!("{:.1}", theirs[1]),
            String::new(),
        ],
    ];
    ours_with(cmd!(livecpp, "doctor", "--compiler", gxx), "proven").read()?;
    for (name, level, cache, target) in [
        ("Reactor, optimised", "optimised", "proven", 1.0),
        ("Reactor, optimised, with a wholly empty cache", "optimised", "empty", 1.0),
        ("Reactor, quick", "quick", "empty", 5.0),
        ("Reactor, from the disk cache", "optimised", "kept", 10.0),
    ] {
        let program = |start| match cache {
            "empty" => ours(level, &format!("{level}-{start}")),
            "proven" => {
                forget_routines(&scratch.path().join(cache));
                ours(level, cache)
            }
            _ => ours(level, cache),
        };
        let own: [f64; 2] = medians(starts, program)?;
        let [first, second] = [0, 1].map(|which| beside(own[which], theirs[which], target));
        rows.push([name.to_owned(), first, second, format!("{target}x")]);
    }
    println!("Milliseconds from the start of recording a sum to the end of its first call.\n");
    report::print_table(&rows);
    Ok(())
}

/// Leaves in the cache what livecpp knows of the toolchain, as after any earlier use.
fn forget_routines(cache: &Path) {
    let entries = walkdir::WalkDir::new(cache).into_iter().flatten();
    let routines = entries.filter(|it| it.file_name().as_encoded_bytes().starts_with(b"module-"));
    routines.for_each(|routine| _ = std::fs::remove_file(routine.path()));
}

fn beside(own: f64, theirs: f64, target: f64) -> String {
    format!("{own:.2} ({:.2}x, {})", theirs / own, verdict(theirs / own >= target))
}

/// Of each figure that the program prints, after one untimed round.
fn medians<const N: usize>(rounds: u32, program: impl Fn(u32) -> Expression) -> Result<[f64; N]> {
    let mut columns = [const { Vec::new() }; N];
    program(0).read()?;
    for round in 1..=rounds {
        for (column, figure) in columns.iter_mut().zip(program(round).read()?.split_whitespace()) {
            column.push(figure.parse()?);
        }
    }
    let found: Option<Vec<_>> = columns.into_iter().map(median).collect();
    found.and_then(|it| it.try_into().ok()).context("the program printed too few figures")
}
