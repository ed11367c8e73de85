//! What the runtime costs its host: memory, an idle `poll()`, and the stall of one submission.
//!
//! The host times itself: see `fixtures/bench-host/main.cpp`.

use super::json_prompt::JsonPrompt;
use super::report::{self, median, verdict};
use crate::workspace;
use anyhow::{Context, Result, ensure};
use duct::cmd;
use procfs::process::Process;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};
use tempfile::NamedTempFile;

const TARGET_KILOBYTES: f64 = 1000.0;
const TARGET_POLL_NANOSECONDS: f64 = 10.0;
const TARGET_STALL_MICROSECONDS: f64 = 1000.0;

/// Resident memory varies from start to start, with where the libraries happen to be mapped.
const STARTS: usize = 9;
const STALLS: usize = 50;

struct Idle {
    kilobytes: f64,
    poll_nanoseconds: f64,
}

pub fn run(livecpp: &Path) -> Result<()> {
    let plain = measure_alone(&build_host("OFF")?)?;
    let host = build_host("ON")?;
    let alone = measure_alone(&host)?;
    let (attached, stalls) = measure_with_prompt(livecpp, &host)?;
    let longest_stall = stalls.iter().copied().fold(0.0, f64::max);
    let median_stall = median(stalls).context("no stall was measured")?;

    let row = |name: &str, value: f64, target: f64, unit: &str| {
        [
            name.to_owned(),
            format!("{value:.1} {unit}"),
            format!("under {target} {unit}: {}", verdict(value < target)),
        ]
    };
    println!("## Cost to the host\n");
    println!(
        "Memory is resident size, less the {} kB of the same host built without LIVECPP.",
        plain.kilobytes
    );
    println!("A stall is the `poll()` that runs `counter += N;`. The longest took {longest_stall:.0} us.\n");
    report::print_table(&[
        ["Measure", "Result", "Target"].map(String::from),
        row("added memory, no prompt", alone.kilobytes - plain.kilobytes, TARGET_KILOBYTES, "kB"),
        row("added memory, idle prompt", attached.kilobytes - plain.kilobytes, TARGET_KILOBYTES, "kB"),
        row("idle `poll()`, no prompt", alone.poll_nanoseconds, TARGET_POLL_NANOSECONDS, "ns"),
        row("idle `poll()`, idle prompt", attached.poll_nanoseconds, TARGET_POLL_NANOSECONDS, "ns"),
        row(&format!("stall, median of {STALLS}"), median_stall, TARGET_STALL_MICROSECONDS, "us"),
    ]);
    Ok(())
}

fn build_host(livecpp_option: &str) -> Result<PathBuf> {
    let build_dir = workspace::build_cmake_project(
        "xtask/fixtures/bench-host",
        &format!("bench-host-{}", livecpp_option.to_lowercase()),
        &["-DCMAKE_BUILD_TYPE=Release", &format!("-DLIVECPP={livecpp_option}")],
    )?;
    Ok(build_dir.join("bench-host"))
}

fn measure_alone(host: &Path) -> Result<Idle> {
    let mut starts = Vec::new();
    for _ in 0..STARTS {
        let log = NamedTempFile::new()?;
        let running = cmd!(host, log.path()).env_remove("LIVECPP_LISTEN").unchecked().start()?;
        let idle = measure_idle(log.path());
        running.kill()?;
        running.wait()?;
        starts.push(idle?);
    }
    starts.sort_by(|a, b| a.kilobytes.total_cmp(&b.kilobytes));
    Ok(starts.swap_remove(STARTS / 2))
}

/// Returns the idle figures, and each submission's stall in microseconds.
fn measure_with_prompt(livecpp: &Path, host: &Path) -> Result<(Idle, Vec<f64>)> {
    let log = NamedTempFile::new()?;
    let mut prompt = JsonPrompt::start(livecpp, &[host.as_ref(), "--".as_ref(), log.path().as_ref()])?;
    prompt.run("extern int counter;")?;
    let idle = measure_idle(log.path())?;
    for step in 1..=STALLS {
        prompt.run(&format!("counter += {step};"))?;
        wait_for_figures(log.path(), "stall", step)?;
    }
    Ok((idle, wait_for_figures(log.path(), "stall", STALLS)?))
}

fn measure_idle(log: &Path) -> Result<Idle> {
    let poll_nanoseconds = wait_for_figures(log, "poll", 1)?[0];
    let pid = wait_for_figures(log, "pid", 1)?[0] as i32;
    let kilobytes = Process::new(pid)?.status()?.vmrss.context("the host has exited")? as f64;
    Ok(Idle { kilobytes, poll_nanoseconds })
}

/// The figures that the host has logged under `name`, once there are `count` of them.
fn wait_for_figures(log: &Path, name: &str, count: usize) -> Result<Vec<f64>> {
    let deadline = Instant::now() + Duration::from_secs(30);
    loop {
        let text = fs_err::read_to_string(log)?;
        let figures: Vec<f64> =
            text.lines().filter_map(|line| line.strip_prefix(name)?.trim().parse().ok()).collect();
        if figures.len() >= count {
            return Ok(figures);
        }
        ensure!(Instant::now() < deadline, "the host did not log {name} number {count}");
        thread::sleep(Duration::from_millis(5));
    }
}
