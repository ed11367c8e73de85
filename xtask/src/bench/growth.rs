//! Time for a new line late in a long session, beside the same line early in it.

use super::json_prompt::JsonPrompt;
use super::report::{self, median, verdict};
use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

const TARGET_RATIO: f64 = 1.5;
const SUBMISSIONS: u32 = 1000;
const VARIABLES_AND_FUNCTIONS: u32 = 300;
const CLASSES: u32 = 30;
/// As between two pastes.
const IDLE: Duration = Duration::from_millis(400);

pub fn run(livecpp: &Path, compilers: &[&str], rounds: u32) -> Result<()> {
    let mut rows = vec![["Compiler", "Line", "Submission 10", "Submission 1,000", "Ratio"].map(String::from)];
    for compiler in compilers {
        eprintln!("Growing a session with {compiler}");
        let mut prompt = JsonPrompt::start(livecpp, &["--compiler".as_ref(), compiler.as_ref()])?;
        let mut history = history();
        history.by_ref().take(9).try_for_each(|code| prompt.run(&code).map(drop))?;
        let early = time_lines(&mut prompt, rounds)?;
        history.try_for_each(|code| prompt.run(&code).map(drop))?;
        for ((line, early), (_, late)) in early.into_iter().zip(time_lines(&mut prompt, rounds)?) {
            let ratio = format!("{:.2}, {}", late / early, verdict(late / early <= TARGET_RATIO));
            rows.push([
                compiler.to_string(),
                line.into(),
                format!("{early:.1}"),
                format!("{late:.1}"),
                ratio,
            ]);
        }
    }
    println!("## A long session\n");
    println!(
        "Milliseconds for a new line: the median of {rounds}, after {VARIABLES_AND_FUNCTIONS} variables, \
         {VARIABLES_AND_FUNCTIONS} functions and {CLASSES} classes. The target is a ratio of {TARGET_RATIO}.\n"
    );
    report::print_table(&rows);
    Ok(())
}

fn history() -> impl Iterator<Item = String> {
    let definitions = (0..VARIABLES_AND_FUNCTIONS).flat_map(|id| {
        let class = format!(
            "struct Shelf{id} {{ std::vector<int> sizes; std::map<std::string, Shelf{id}*> others; \
             void add(const std::string& name) {{ others[name] = this; sizes.push_back(int(name.size())); }} \
             int count() const {{ return int(sizes.size()) + {id}; }} }};"
        );
        let variable = match id % 3 {
            0 => format!("int value{id} = {id};"),
            1 => format!("auto value{id} = std::to_string({id});"),
            _ => format!("std::vector<double> value{id}({id});"),
        };
        let function = format!("int scale{id}(int n) {{ return n * {id} + 1; }}");
        (id % (VARIABLES_AND_FUNCTIONS / CLASSES) == 0)
            .then_some(class)
            .into_iter()
            .chain([variable, function])
    });
    definitions
        .chain((0..).map(|step| format!("value0 += scale{}({step}) & 0;", step % 7)))
        .take(SUBMISSIONS as usize)
}

fn time_lines(prompt: &mut JsonPrompt, rounds: u32) -> Result<Vec<(&'static str, f64)>> {
    let lines = [
        ("a function and a variable", "scale1(value0) - 1"),
        ("a class", "Shelf0().count()"),
        ("a new variable", "int fresh# = value0; fresh#"),
    ];
    let time = |(name, code): (&'static str, &str)| {
        let mut times = Vec::new();
        for _ in 0..rounds {
            let number = fastrand::u32(1..1_000_000_000).to_string();
            thread::sleep(IDLE);
            let start = Instant::now();
            let reply = prompt.run(&format!("{} + {number}", code.replace('#', &number)))?;
            times.push(start.elapsed().as_secs_f64() * 1e3);
            ensure!(reply["value"] == number, "`{code}` gave {reply}");
        }
        Ok((name, median(times).context("no round was timed")?))
    };
    lines.into_iter().map(time).collect()
}
