//! What the prompt takes from others: processor time when idle, and a busy host's frames while a line is typed.

use super::super::contender::Contender;
use super::super::report::{print_table, verdict};
use super::super::terminal::{Entry, Terminal};
use anyhow::{Context, Result};
use procfs::process::{Process, all_processes};
use std::thread;
use std::time::{Duration, Instant};

const WATCH: Duration = Duration::from_secs(2);
/// Longer than livecpp waits before any work in the background.
const LONG_PAUSE: Duration = Duration::from_millis(1300);
const KEY_GAP: Duration = Duration::from_millis(100);
const TARGET_IDLE_MILLISECONDS: f64 = 1.0;
const TARGET_FRAME_SHARE: f64 = 0.9;

/// A host whose threads draw frames as fast as they can.
const FRAMES: [&str; 4] = [
    "#include <atomic>",
    "#include <thread>",
    "std::atomic<int> frames;",
    "void draw() { std::thread([] { for (;; ++frames) for (volatile int i = 0; i < 100000; ++i); }).detach(); }",
];

pub fn run(contenders: &[Contender]) -> Result<()> {
    let cores = thread::available_parallelism()?.get();
    let headings =
        ["Prompt", "Idle, ms of CPU", "Frames kept, one busy thread", "The same, one on each core"];
    let mut rows = vec![headings.map(String::from)];
    for contender in contenders {
        let mut terminal = Terminal::open(contender)?;
        FRAMES.iter().try_for_each(|line| terminal.declare(line))?;
        wait_for_quiet()?;
        let idle = processor_time_in(WATCH)?.as_secs_f64() * 1e3;
        terminal.declare("draw();")?;
        let with_one = frames_kept(&mut terminal)?;
        (1..cores).try_for_each(|_| terminal.declare("draw();"))?;
        let with_all = frames_kept(&mut terminal)?;
        let share = |kept: f64| format!("{:.0}%: {}", kept * 100.0, verdict(kept >= TARGET_FRAME_SHARE));
        let idle = format!("{idle:.2}: {}", verdict(idle < TARGET_IDLE_MILLISECONDS));
        rows.push([contender.name.clone(), idle, share(with_one), share(with_all)]);
    }
    println!("### Idle, and typing beside a busy host\n");
    println!("Each is watched for {WATCH:?}. A key comes every {KEY_GAP:?}, and each starts a build.");
    println!("The targets are {TARGET_IDLE_MILLISECONDS} ms and {}%.\n", TARGET_FRAME_SHARE * 100.0);
    print_table(&rows);
    Ok(())
}

/// Returns once nothing that the benchmark started is at work, or after a minute.
pub fn wait_for_quiet() -> Result<()> {
    let deadline = Instant::now() + Duration::from_secs(60);
    while processor_time_in(LONG_PAUSE)? > LONG_PAUSE / 100 && Instant::now() < deadline {}
    Ok(())
}

/// The frame rate while typing, as a share of the rate at rest.
fn frames_kept(terminal: &mut Terminal) -> Result<f64> {
    let mut rate = |is_typing: bool| -> Result<f64> {
        let count = |terminal: &mut Terminal| {
            let answer = terminal.ask(r#"std::printf("@%d@\n", frames.load());"#, Entry::Pasted)?;
            answer
                .map(|it| (f64::from(it.value), Instant::now()))
                .context("the host did not count its frames")
        };
        let (before, start) = count(terminal)?;
        // The cursor goes back into a finished statement, and each digit makes another.
        let line = format!("std::vector<long>(3).push_back({}.);\x02\x02", fastrand::u32(..));
        terminal.press(if is_typing { &line } else { "" })?;
        while start.elapsed() < WATCH {
            terminal.press(if is_typing { "1" } else { "" })?;
            thread::sleep(KEY_GAP);
        }
        terminal.declare("")?;
        let (after, end) = count(terminal)?;
        Ok((after - before) / (end - start).as_secs_f64())
    };
    let at_rest = rate(false)?;
    Ok(rate(true)? / at_rest)
}

/// What all the processes under this one use while it sleeps. One that starts or ends counts in full.
fn processor_time_in(span: Duration) -> Result<Duration> {
    let before = processor_time()?;
    thread::sleep(span);
    Ok(processor_time()?.abs_diff(before))
}

fn processor_time() -> Result<Duration> {
    let parent_of = |pid: &i32| Some(Process::new(*pid).ok()?.stat().ok()?.ppid);
    let own = std::process::id().cast_signed();
    let is_below =
        |process: &Process| std::iter::successors(parent_of(&process.pid), parent_of).any(|it| it == own);
    let below = all_processes()?.flatten().filter(is_below);
    let threads = below.flat_map(|process| process.tasks().into_iter().flatten().flatten());
    Ok(Duration::from_nanos(
        threads.filter_map(|thread| Some(thread.schedstat().ok()?.sum_exec_runtime)).sum(),
    ))
}
