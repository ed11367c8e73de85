//! Time that a hot loop runs for at each prompt, with default settings, beside the same code built at -O2.

use super::contender::Contender;
use super::pipes::{answers, pipe};
use super::report::{self, median, verdict};
use anyhow::{Context, Result, ensure};
use duct::cmd;

const TARGET_RATIO: f64 = 1.1;

const HEADERS: &str = "#include <algorithm>\n#include <cstdio>\n#include <ctime>\n#include <vector>\n";
const VARIABLES: &str = "std::vector<unsigned> v;\nlong spent = 0;\n";
/// Each line times itself, so that compiling is left out.
const WORK: &str = "\
spent -= std::clock(); for (unsigned i = 0, x = 1; i < 2000000; ++i) v.push_back(x = x * 1664525 + 1013904223); spent += std::clock();
spent -= std::clock(); std::sort(v.begin(), v.end()); spent += std::clock();
std::printf(\"@%ld@ @%d@\\n\", spent, int(std::is_sorted(v.begin(), v.end())));
";

/// `compilers` are those of the first contenders.
pub fn run(contenders: &[Contender], compilers: &[&str], rounds: u32) -> Result<()> {
    let mut rows = vec![["Prompt", "At the prompt", "Built at -O2", "Ratio"].map(String::from)];
    for (index, contender) in contenders.iter().enumerate() {
        let scratch = tempfile::tempdir()?;
        let typed =
            time(rounds, || pipe(contender, scratch.path(), &[], &[HEADERS, VARIABLES, WORK].concat()))?;
        let mut row = [contender.name.clone(), format!("{typed:.0}"), String::new(), String::new()];
        if let Some(compiler) = compilers.get(index) {
            let (source, program) =
                (format!("{HEADERS}{VARIABLES}int main() {{\n{WORK}}}"), scratch.path().join("sort"));
            cmd!(*compiler, "-O2", "-xc++", "-", "-o", &program).stdin_bytes(source).run()?;
            let built = time(rounds, || Ok(cmd!(&program).read()?))?;
            row[2] = format!("{built:.0}");
            row[3] = format!("{:.2}, {}", typed / built, verdict(typed / built <= TARGET_RATIO));
        }
        rows.push(row);
    }
    println!("## A hot loop\n");
    println!("Milliseconds to fill a vector with 2 million numbers and sort it: the median of {rounds}.");
    println!("The target is a ratio of {TARGET_RATIO}.\n");
    report::print_table(&rows);
    Ok(())
}

fn time(rounds: u32, run: impl Fn() -> Result<String>) -> Result<f64> {
    let round = |_| {
        let output = run()?;
        let answers: Vec<_> = answers(&output).collect();
        ensure!(matches!(answers[..], [_, 1]), "the loop gave {output:?}");
        Ok(f64::from(answers[0]) / 1e3)
    };
    median((0..rounds).map(round).collect::<Result<_>>()?).context("no round was timed")
}
