//! Time from Enter to output: livecpp beside the JITs, taking turns on each line.

use super::contender::Contender;
use super::lines::{self, Line};
use super::report::{self, median, verdict};
use super::terminal::{ENTER_GAP, Entry, KEY_GAP, SLOW_KEYS, Terminal};
use anyhow::{Context, Result, ensure};
use std::thread;
use std::time::Duration;

const TARGET_SPEED_UP: f64 = 2.0;

/// Before every line, so that no contender is timed against the background work of the one before.
const IDLE: Duration = Duration::from_millis(250);

/// What one contender did over the run.
struct Record<'a> {
    contender: &'a Contender,
    samples: Vec<Sample>,
    /// Lines that it once got wrong, on which it is not timed.
    wrong_lines: Vec<&'static str>,
}

struct Sample {
    line: &'static str,
    entry: Entry,
    milliseconds: f64,
}

pub fn run(contenders: &[Contender], rounds: u32) -> Result<()> {
    let records = measure(contenders, rounds)?;
    println!("## Enter to output\n");
    println!("Milliseconds through a pseudo-terminal: the median of {rounds} after one untimed round.");
    println!("In brackets: the faster JIT's time on that line, divided by livecpp's.\n");
    for jit in contenders.iter().filter(|contender| contender.is_jit) {
        println!("- {}: {}", jit.name, report::version(&jit.program)?);
    }
    println!("\n### Typed: the last {SLOW_KEYS} keys {KEY_GAP:?} apart, Enter {ENTER_GAP:?} later\n");
    print_table(&records, Entry::Typed);
    println!("### Pasted: the line and Enter at once, so its echo is timed too\n");
    print_table(&records, Entry::Pasted);
    Ok(())
}

fn measure(contenders: &[Contender], rounds: u32) -> Result<Vec<Record<'_>>> {
    let mut players = Vec::new();
    for contender in contenders {
        eprintln!("Starting {}", contender.name);
        let terminal = start(contender).with_context(|| format!("{} did not start", contender.name))?;
        players.push((Record { contender, samples: Vec::new(), wrong_lines: Vec::new() }, terminal));
    }
    eprintln!("Warming up");
    play_set(&mut players, 0, Entry::Pasted)?;
    players.iter_mut().for_each(|(record, _)| record.samples.clear());
    for round in 1..=rounds {
        eprintln!("Round {round} of {rounds}");
        play_set(&mut players, 2 * round - 1, Entry::Typed)?;
        play_set(&mut players, 2 * round, Entry::Pasted)?;
    }
    Ok(players.into_iter().map(|(record, _)| record).collect())
}

fn start(contender: &Contender) -> Result<Terminal> {
    let mut terminal = Terminal::open(contender)?;
    for header in lines::HEADERS {
        terminal.declare(&format!("#include <{header}>"))?;
    }
    Ok(terminal)
}

/// Gives each line of a fresh set to every contender, in an order that changes from set to set.
fn play_set(players: &mut [(Record, Terminal)], id: u32, entry: Entry) -> Result<()> {
    let mut turns = Vec::from_iter(players);
    fastrand::shuffle(&mut turns);
    for line in lines::fresh_set(id) {
        for (record, terminal) in &mut turns {
            record.time(terminal, &line, entry).with_context(|| record.contender.name.clone())?;
        }
    }
    Ok(())
}

impl Record<'_> {
    fn time(&mut self, terminal: &mut Terminal, line: &Line, entry: Entry) -> Result<()> {
        if self.wrong_lines.contains(&line.name) {
            return Ok(());
        }
        thread::sleep(IDLE);
        match terminal.ask(&line.code, entry)? {
            Some(answer) if answer.value == line.answer => {
                let milliseconds = answer.delay.as_secs_f64() * 1e3;
                self.samples.push(Sample { line: line.name, entry, milliseconds });
            }
            _ => {
                let mistake = format!("expected {}, but the output was {:?}", line.answer, terminal.reply());
                ensure!(self.contender.is_jit, "`{}`: {mistake}", line.code);
                eprintln!("{} is not timed on {}: {mistake}", self.contender.name, line.name);
                self.wrong_lines.push(line.name);
                self.samples.retain(|sample| sample.line != line.name);
            }
        }
        Ok(())
    }

    fn median(&self, line: &str, entry: Entry) -> Option<f64> {
        let samples = self.samples.iter().filter(|sample| sample.line == line && sample.entry == entry);
        median(samples.map(|sample| sample.milliseconds).collect())
    }
}

fn print_table(records: &[Record], entry: Entry) {
    let names: Vec<&str> = lines::fresh_set(0).iter().map(|line| line.name).collect();
    let row = |title: &str, cell: &dyn Fn(&Record) -> String| {
        Vec::from_iter([title.to_owned()].into_iter().chain(records.iter().map(cell)))
    };
    let speed_up = |record: &Record, line: &str| {
        let jits = records.iter().filter(|other| other.contender.is_jit);
        let faster_jit = jits.filter_map(|jit| jit.median(line, entry)).reduce(f64::min)?;
        (!record.contender.is_jit).then_some(faster_jit / record.median(line, entry)?)
    };

    let mut rows = vec![row("Line", &|record| record.contender.name.clone())];
    for line in &names {
        rows.push(row(line, &|record| match (record.median(line, entry), speed_up(record, line)) {
            (Some(time), Some(speed_up)) => format!("{time:.2} ({speed_up:.2}x)"),
            (Some(time), None) => format!("{time:.2}"),
            (None, _) => "wrong answer, not timed".to_owned(),
        }));
    }
    rows.push(row("geometric mean", &|record| match geometric_mean(
        names.iter().filter_map(|line| speed_up(record, line)).collect(),
    ) {
        Some(mean) if entry == Entry::Typed => {
            format!("{mean:.2}x, target {TARGET_SPEED_UP}x {}", verdict(mean >= TARGET_SPEED_UP))
        }
        Some(mean) => format!("{mean:.2}x"),
        None => String::new(),
    }));
    report::print_table(&rows);
}

fn geometric_mean(values: Vec<f64>) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().product::<f64>().powf(1.0 / values.len() as f64))
}
