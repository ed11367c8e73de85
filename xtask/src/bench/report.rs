//! What the sections share in reporting: the machine, medians and Markdown tables.

use crate::setup::tools::is_on_path;
use anyhow::{Context, Result};
use duct::cmd;
use procfs::{CpuInfo, Current, LoadAverage, Meminfo};
use std::path::Path;

pub fn print_machine(compilers: &[&str]) -> Result<()> {
    let processor = CpuInfo::current()?;
    println!("## Machine\n");
    println!(
        "- {}, {} cores, {:.0} GiB, {}",
        processor.model_name(0).unwrap_or("unnamed processor"),
        std::thread::available_parallelism()?,
        Meminfo::current()?.mem_total as f64 / f64::from(1 << 30),
        cmd!("uname", "-srm").read()?,
    );
    println!("- Load average at the start: {}", LoadAverage::current()?.one);
    // livecpp links with the fastest linker that it finds, so the figures depend on which are there.
    let linkers = ["ld.gold", "ld.lld"].into_iter().filter(|linker| is_on_path(linker));
    for program in compilers.iter().copied().chain(linkers) {
        println!("- {program}: {}", version(program.as_ref())?);
    }
    println!();
    Ok(())
}

pub fn version(program: &Path) -> Result<String> {
    let output = cmd!(program.as_os_str(), "--version").stderr_to_stdout().read()?;
    let line = output.lines().find(|line| line.contains(char::is_numeric));
    Ok(line.with_context(|| format!("{} did not tell its version", program.display()))?.trim().to_owned())
}

/// The first row holds the headings.
pub fn print_table(rows: &[impl AsRef<[String]>]) {
    let rows: Vec<&[String]> = rows.iter().map(AsRef::as_ref).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let rule: Vec<String> = (0..rows[0].len()).map(|column| "-".repeat(width(column))).collect();
    for row in [rows[0], &rule].iter().chain(&rows[1..]) {
        for (cell, dashes) in row.iter().zip(&rule) {
            print!("| {cell:0$} ", dashes.len());
        }
        println!("|");
    }
    println!();
}

pub fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "**missed**" }
}

pub fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let last = values.len().checked_sub(1)?;
    Some(values[last / 2].midpoint(values[last.div_ceil(2)]))
}

#[test]
fn the_median_of_an_even_count_lies_between_the_middle_two() {
    assert_eq!(median(vec![]), None);
    assert_eq!(median(vec![9.0, 1.0, 2.0]), Some(2.0));
    assert_eq!(median(vec![9.0, 1.0, 4.0, 2.0]), Some(3.0));
}
