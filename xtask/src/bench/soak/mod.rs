//! A long session with faults in it, checked for lost values and for leaked descriptors and processes.

mod script;

use super::json_prompt::JsonPrompt;
use super::report::{self, verdict};
use anyhow::{Context, Result, ensure};
use procfs::process::{Process, all_processes};
use script::Script;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

/// By this submission every kind has run, so whatever is opened once and kept is open.
pub const WARM_UP: u32 = 100;

/// For background builds to finish before anything is counted.
const SETTLE: Duration = Duration::from_secs(2);

/// Named counts of what could leak.
type Census = [(&'static str, usize); 3];

pub fn run(livecpp: &Path, compiler: &str, submissions: u32) -> Result<()> {
    // A process whose parent dies then stays our descendant, and is still counted.
    nix::sys::prctl::set_child_subreaper(true)?;
    let mut prompt = JsonPrompt::start(livecpp, &["--compiler".as_ref(), compiler.as_ref()])?;
    prompt.run(script::PREAMBLE)?;
    let host = host_pid(&mut prompt)?;

    let started = Instant::now();
    let mut script = Script::default();
    play(&mut prompt, &mut script, 1..=WARM_UP)?;
    let before = take_census(prompt.pid(), host)?;
    play(&mut prompt, &mut script, WARM_UP + 1..=submissions)?;
    let after = take_census(prompt.pid(), host)?;
    let seconds = (started.elapsed() - 2 * SETTLE).as_secs_f64();

    script.final_check().check(&mut prompt)?;
    ensure!(host_pid(&mut prompt)? == host, "the host was restarted during the soak");
    drop(prompt);
    thread::sleep(SETTLE);
    let survivors = count_descendants()?;

    println!("## Soak\n");
    println!("{submissions} submissions with {compiler} in {seconds:.0} s, one in ten a fault.");
    println!("Every reply was right and no value was lost. {survivors} processes outlived the session.\n");
    let leaked = print_censuses(before, after);
    ensure!(!leaked && survivors == 0, "the soak leaked descriptors or processes");
    Ok(())
}

fn play(prompt: &mut JsonPrompt, script: &mut Script, numbers: impl Iterator<Item = u32>) -> Result<()> {
    for number in numbers {
        script.submission(number).check(prompt).with_context(|| format!("submission {number}"))?;
        if number.is_multiple_of(200) {
            eprintln!("Soaked {number} submissions");
        }
    }
    Ok(())
}

fn host_pid(prompt: &mut JsonPrompt) -> Result<i32> {
    let reply = prompt.run("getpid()")?;
    reply["value"].as_str().and_then(|pid| pid.parse().ok()).with_context(|| format!("no pid in {reply}"))
}

fn take_census(livecpp: i32, host: i32) -> Result<Census> {
    thread::sleep(SETTLE);
    Ok([
        ("descriptors in the host", Process::new(host)?.fd_count()?),
        ("descriptors in livecpp", Process::new(livecpp)?.fd_count()?),
        ("processes", count_descendants()?),
    ])
}

/// Zombies count, except the orphans that came to us: init would have reaped those.
fn count_descendants() -> Result<usize> {
    let own_pid = Process::myself()?.pid;
    let processes: Vec<_> = all_processes()?
        .filter_map(|process| process.ok()?.stat().ok())
        .filter(|process| !(process.ppid == own_pid && process.state == 'Z'))
        .collect();
    let mut parents = vec![own_pid];
    let mut count = 0;
    while let Some(parent) = parents.pop() {
        for child in processes.iter().filter(|process| process.ppid == parent) {
            parents.push(child.pid);
            count += 1;
        }
    }
    Ok(count)
}

/// Returns whether any count grew.
fn print_censuses(before: Census, after: Census) -> bool {
    let mut rows = vec![["Count", &format!("After {WARM_UP}"), "At the end", "No growth"].map(String::from)];
    let mut grew = false;
    for ((name, before), (_, after)) in before.into_iter().zip(after) {
        rows.push([
            name.to_owned(),
            before.to_string(),
            after.to_string(),
            verdict(after <= before).to_owned(),
        ]);
        grew |= after > before;
    }
    report::print_table(&rows);
    grew
}
