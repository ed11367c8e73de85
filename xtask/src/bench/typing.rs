//! How soon the prompt answers a key: the echo while a compile runs, and Tab in a real project.

use super::contender::Contender;
use super::report::{median, print_table, verdict};
use super::terminal::Terminal;
use crate::real_projects;
use crate::setup::{self, tools};
use anyhow::Result;
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

const ECHO_TARGET_MS: f64 = 5.0;
const COMPLETION_TARGET_MS: f64 = 100.0;

/// Each further semicolon starts its compile anew, which takes longer than the gap between keys.
const SLOW_LINE: &str = "std::map<long, std::vector<short>> m; std::stable_sort(m[1].begin(), m[1].end());";
const KEY_GAP: Duration = Duration::from_millis(40);
const KEYS_A_ROUND: usize = 20;
const CLEAR_LINE: &str = "\x15";

/// Each with a part of what only its completion shows.
const COMPLETIONS: [(&str, &str); 5] = [
    ("world.CreateB", "CreateBody("),
    ("world.GetBodyList()->GetLinearV", "GetLinearVelocity("),
    ("b2PolygonSh", "b2PolygonShape"),
    ("b2Body::SetT", "SetTransform"),
    ("std::stable_s", "stable_sort("),
];

pub fn run(livecpp: &Path, compiler: &str, rounds: u32) -> Result<()> {
    setup::require([&tools::CLANGD])?;
    let scratch = tempfile::tempdir()?;
    let project = real_projects::initialised("box2d", livecpp, compiler, scratch.path())?;
    let mut terminal = Terminal::open(&Contender::livecpp_in(livecpp, compiler, &project))?;
    terminal.declare("b2World world(b2Vec2(0, -10));")?;
    let first = complete(&mut terminal, COMPLETIONS[0])?;
    let (mut echoes, mut completions) = (Vec::new(), Vec::new());
    for _ in 0..rounds {
        for case in COMPLETIONS {
            completions.push(complete(&mut terminal, case)?);
        }
        terminal.press(SLOW_LINE)?;
        for _ in 0..KEYS_A_ROUND {
            sleep(KEY_GAP);
            echoes.push(terminal.time_key(";", ";;")?.as_secs_f64() * 1e3);
        }
        terminal.press(CLEAR_LINE)?;
    }
    let row = |name: &str, times: Vec<f64>, target: f64| {
        let slowest = times.iter().copied().fold(0.0, f64::max);
        let (middle, judged) = (median(times).unwrap_or_default(), verdict(slowest <= target));
        [name.to_owned(), format!("{middle:.2}"), format!("{slowest:.2}"), format!("{target}: {judged}")]
    };
    println!("## Typing\n\nIn box2d with {compiler}, from the key to the screen, in milliseconds.\n");
    print_table(&[
        ["Key", "Median", "Slowest", "Target"].map(String::from),
        row("A character, while a compile runs", echoes, ECHO_TARGET_MS),
        row("Tab, with clangd warm", completions, COMPLETION_TARGET_MS),
    ]);
    println!("The first Tab, while clangd still read the headers, took {first:.0} ms.\n");
    Ok(())
}

fn complete(terminal: &mut Terminal, (typed, shown): (&str, &str)) -> Result<f64> {
    terminal.press(typed)?;
    sleep(KEY_GAP * 3);
    let took = terminal.time_key("\t", shown)?;
    terminal.press(CLEAR_LINE)?;
    Ok(took.as_secs_f64() * 1e3)
}
