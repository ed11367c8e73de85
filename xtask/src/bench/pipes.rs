//! Time for a whole piped session, from start to exit: livecpp beside the JITs.

use super::contender::Contender;
use super::lines;
use super::report::{self, median, verdict};
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::path::Path;
use std::time::Instant;

const LINES: usize = 200;
const TARGET_WHEN_NEW: f64 = 1.0;
const TARGET_AGAIN: f64 = 10.0;

/// Lines, each with the number that it prints between two `@`, if any.
type Script = Vec<(String, Option<u32>)>;

pub fn run(contenders: &[Contender], rounds: u32) -> Result<()> {
    let scripts: [(_, fn() -> _); 3] = [
        ("calls and variables", simple),
        ("the seven kinds", seven_kinds),
        ("classes and functions", program),
    ];
    let (jits, ours): (Vec<_>, Vec<_>) = contenders.iter().partition(|contender| contender.is_jit);
    let mut rows =
        vec![["Script", "Prompt", "Empty cache", "New lines", "Again", "New, --json"].map(String::from)];
    for (name, script) in scripts {
        eprintln!("Piping {name}");
        let mut fastest = f64::INFINITY;
        for jit in &jits {
            let scratch = tempfile::tempdir()?;
            let time = repeat(rounds, || play(jit, scratch.path(), &script(), false));
            let cell = time.as_ref().map_or("wrong answer".to_owned(), |time| format!("{time:.0}"));
            fastest = fastest.min(time.unwrap_or(f64::INFINITY));
            rows.push([name, &jit.name, "", &cell, "", ""].map(String::from));
        }
        let cell = |time: f64, target: f64| {
            format!("{time:.0} ({:.1}x, {})", fastest / time, verdict(fastest / time >= target))
        };
        for livecpp in &ours {
            let (scratch, first) = (tempfile::tempdir()?, script());
            let play = |script: &Script, as_json| play(livecpp, scratch.path(), script, as_json);
            rows.push([
                name.to_owned(),
                livecpp.name.clone(),
                cell(play(&first, false)?, TARGET_WHEN_NEW),
                cell(repeat(rounds, || play(&script(), false))?, TARGET_WHEN_NEW),
                cell(repeat(rounds, || play(&first, false))?, TARGET_AGAIN),
                cell(repeat(rounds, || play(&script(), true))?, TARGET_WHEN_NEW),
            ]);
        }
    }
    println!("## {LINES} piped lines\n");
    println!("Milliseconds from start to exit: the median of {rounds}, and one run with an empty cache.");
    println!("The targets are {TARGET_WHEN_NEW}x the faster JIT's speed, and {TARGET_AGAIN}x again.\n");
    report::print_table(&rows);
    Ok(())
}

fn repeat(rounds: u32, play: impl Fn() -> Result<f64>) -> Result<f64> {
    median((0..rounds).map(|_| play()).collect::<Result<_>>()?).context("no round was timed")
}

fn play(contender: &Contender, scratch: &Path, script: &Script, as_json: bool) -> Result<f64> {
    let includes = lines::HEADERS.map(|header| format!("#include <{header}>"));
    let codes = includes.iter().chain(script.iter().map(|(code, _)| code));
    let line =
        |code: &String| if as_json { format!("{}\n", json!({"code": code})) } else { format!("{code}\n") };
    let input: String = codes.map(line).collect();
    let start = Instant::now();
    let output = pipe(contender, scratch, if as_json { &["--json"] } else { &[] }, &input)?;
    let time = start.elapsed().as_secs_f64() * 1e3;
    let expected = script.iter().filter_map(|(_, answer)| *answer);
    ensure!(answers(&output).eq(expected), "{} gave wrong answers:\n{output}", contender.name);
    Ok(time)
}

/// What the prompt writes to stdout when `input` is its stdin.
pub fn pipe(contender: &Contender, scratch: &Path, arguments: &[&str], input: &str) -> Result<String> {
    let command = contender.command_in(scratch);
    let words = command.get_argv()[1..].iter().cloned().chain(arguments.iter().map(Into::into));
    let prompt = duct::cmd(&command.get_argv()[0], words).dir(command.get_cwd().map_or(scratch, Path::new));
    let prompt =
        command.iter_extra_env_as_str().fold(prompt, |prompt, (name, value)| prompt.env(name, value));
    Ok(prompt.stdin_bytes(input).stderr_null().unchecked().read()?)
}

pub fn answers(output: &str) -> impl Iterator<Item = u32> {
    output.split('@').skip(1).step_by(2).filter_map(|between| between.parse().ok())
}

fn print(expression: &str) -> String {
    format!(r#"std::printf("@%d@\n", int({expression}));"#)
}

fn of_sets(set: impl Fn(u32) -> Script) -> Script {
    (0..).flat_map(set).take(LINES).collect()
}

fn simple() -> Script {
    of_sets(|id| {
        let [a, b] = std::array::from_fn(|_| fastrand::u32(1..100_000));
        vec![(format!("int n{id} = {a};"), None), (print(&format!("n{id} + {b}")), Some(a + b))]
    })
}

fn seven_kinds() -> Script {
    of_sets(|id| lines::tuned(id).into_iter().map(|line| (line.code(), Some(line.answer))).collect())
}

fn program() -> Script {
    of_sets(|id| {
        let [a, b] = std::array::from_fn(|_| fastrand::u32(1..100_000));
        vec![
            (
                format!(
                    "struct Item{id} {{ std::string name; long price; long twice() const {{ return 2 * price; }} }};"
                ),
                None,
            ),
            (format!("std::vector<Item{id}> items{id};"), None),
            (
                format!(r#"items{id}.push_back({{"first", {a}}}); items{id}.push_back({{"second", {b}}});"#),
                None,
            ),
            (
                format!(
                    "long total{id}() {{ long sum = 0; for (auto& item : items{id}) sum += item.twice(); return sum; }}"
                ),
                None,
            ),
            (print(&format!("total{id}()")), Some(2 * (a + b))),
            (format!("std::string text{id} = items{id}[1].name + std::to_string({a} % 10);"), None),
            (print(&format!("text{id}.size()")), Some(7)),
        ]
    })
}
