//! What reaching private state costs, and that it costs other lines nothing, in a host with much debug information.

use super::json_prompt::JsonPrompt;
use super::report::{self, median, verdict};
use crate::workspace;
use anyhow::{Context, Result, ensure};
use duct::cmd;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const DEBUG_BYTES: u64 = 100_000_000;
const TARGET_LOOK_UP_MILLISECONDS: f64 = 1000.0;
/// Two medians of the same line differ by about this much.
const NOISE: f64 = 1.15;
/// Lets the next compiler warm up, as it does while one types.
const PAUSE: Duration = Duration::from_millis(300);

pub fn run(livecpp: &Path, compilers: &[&str], rounds: u32) -> Result<()> {
    let labels = [
        "Milliseconds",
        "debug information, MB",
        "public member, small host",
        "public member, before any look-up",
        "first look-up of a file static",
        "public member, after it",
        "file static",
        "private member",
        "exposed local",
    ];
    let mut rows = labels.map(|label| vec![label.to_owned()]);
    for compiler in compilers {
        let column = measure(livecpp, compiler, rounds)?;
        rows.iter_mut().zip(column).for_each(|(row, cell)| row.push(cell));
    }
    println!("## Private state\n");
    println!(
        "Each line is new, and is compiled after Enter. Medians of {rounds}, but for the first look-up."
    );
    println!(
        "Its target is {TARGET_LOOK_UP_MILLISECONDS} ms. A public member must be as fast as in the small host.\n"
    );
    report::print_table(&rows);
    Ok(())
}

fn measure(livecpp: &Path, compiler: &str, rounds: u32) -> Result<[String; 9]> {
    let start = |host: &Path| -> Result<JsonPrompt> {
        let mut prompt = JsonPrompt::start(livecpp, &[host.as_os_str()])?;
        prompt.run("account.open")?;
        Ok(prompt)
    };
    let small_host = build(compiler, "small", 1)?;
    let small = time(&mut start(&small_host)?, "account.open", 1, rounds)?;
    // Strings are stored once, so only the units grow with the copies.
    let filler = small_host.with_file_name("CMakeFiles/filler.dir/filler.cpp.o");
    let host = build(compiler, "large", DEBUG_BYTES.div_ceil(size_of_units(&filler)?))?;
    let prompt = &mut start(&host)?;
    let public = |time: f64| format!("{time:.0} ({})", verdict(time <= small * NOISE));
    let before = time(prompt, "account.open", 1, rounds)?;
    let first = time(prompt, "file_static", 0, 1)?;
    Ok([
        compiler.to_owned(),
        format!("{}", size_of_units(&host)? / 1_000_000),
        format!("{small:.0}"),
        public(before),
        format!("{first:.0} ({})", verdict(first < TARGET_LOOK_UP_MILLISECONDS)),
        public(time(prompt, "account.open", 1 + rounds, rounds)?),
        format!("{:.0}", time(prompt, "file_static", 1, rounds)?),
        format!("{:.0}", time(prompt, "account.secret", 1, rounds)?),
        format!("{:.0}", time(prompt, "local", 1, rounds)?),
    ])
}

/// `thousand` is an expression with that value. Each round adds another number to it, starting with `first`.
fn time(prompt: &mut JsonPrompt, thousand: &str, first: u32, rounds: u32) -> Result<f64> {
    let times = (first..first + rounds).map(|number| {
        std::thread::sleep(PAUSE);
        let start = Instant::now();
        let reply = prompt.run(&format!("{thousand} + {number}"))?;
        ensure!(reply["value"] == format!("{}", 1000 + number), "`{thousand} + {number}` gave {reply}");
        Ok(start.elapsed().as_secs_f64() * 1e3)
    });
    median(times.collect::<Result<_>>()?).context("no round was timed")
}

fn build(compiler: &str, size: &str, copies: u64) -> Result<PathBuf> {
    let options =
        ["-DLIVECPP=ON", &format!("-DCMAKE_CXX_COMPILER={compiler}"), &format!("-DCOPIES={copies}")];
    let name = format!("{size}-host-{compiler}");
    Ok(workspace::build_cmake_project("xtask/fixtures/large-host", &name, &options)?.join("large-host"))
}

/// The bytes of `.debug_info`, which is what a look-up reads through.
fn size_of_units(binary: &Path) -> Result<u64> {
    let sections = cmd!("size", "-A", binary).read()?;
    let size = sections.lines().find_map(|line| line.strip_prefix(".debug_info ")?.split_whitespace().next());
    Ok(size.with_context(|| format!("{} has no debug information", binary.display()))?.parse()?)
}
