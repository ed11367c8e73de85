//! Time from start to the first result with a set of headers: livecpp in a project, beside clang-repl.

use super::report::{self, median, verdict};
use crate::setup::{self, tools};
use anyhow::{Context, Result, ensure};
use duct::{Expression, cmd};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::time::Instant;

const TARGET_SPEED_UP: f64 = 5.0;
const EIGEN_FOLDER: &str = "/usr/include/eigen3";
const STANDARD_HEADERS: &[&str] = &[
    "algorithm",
    "array",
    "chrono",
    "cstdio",
    "functional",
    "iostream",
    "map",
    "memory",
    "sstream",
    "string",
    "unordered_map",
    "vector",
];

pub fn run(livecpp: &Path, compilers: &[&str], rounds: u32) -> Result<()> {
    let [clang_repl, ..] = setup::require([&tools::CLANG_REPL, &tools::EIGEN, &tools::NLOHMANN_JSON])?;
    let sets: [(&str, &[&str], &str); 2] = [
        ("a dozen standard ones", STANDARD_HEADERS, "sizeof(std::array<char, 7>)"),
        (
            "Eigen, nlohmann/json",
            &["cstdio", "Eigen/Dense", "nlohmann/json.hpp"],
            "Eigen::Dynamic + 7 + sizeof(nlohmann::json::value_t)",
        ),
    ];
    let headings = ["Headers", clang_repl].map(String::from).into_iter();
    let mut rows = vec![Vec::from_iter(headings.chain(compilers.iter().map(|it| format!("livecpp, {it}"))))];
    for (name, headers, seven) in sets {
        eprintln!("Starting with {name}");
        let includes: String = headers.iter().map(|header| format!("#include <{header}>\n")).collect();
        let jit = cmd!(clang_repl, "--Xcc=-std=c++17", format!("--Xcc=-I{EIGEN_FOLDER}"));
        let jit_time = measure(rounds, seven, |line| jit.stdin_bytes(format!("{includes}{line}\n")))?;
        let mut row = vec![name.to_owned(), format!("{jit_time:.0}")];
        for compiler in compilers {
            let scratch = tempfile::tempdir()?;
            let project = scratch.path().join("project");
            fs_err::create_dir(&project)?;
            let in_project = |arguments: &[&str]| {
                let command = cmd(livecpp, arguments).dir(&project).env("CXX", compiler);
                command.env("LIVECPP_CACHE_DIR", scratch.path().join("cache")).stdin_null()
            };
            in_project(&["init", "--yes"]).stderr_null().read()?;
            fs_err::write(project.join("livecpp_prelude.h"), &includes)?;
            let time = measure(rounds, seven, |line| in_project(&["repl", "-I", EIGEN_FOLDER, "-e", line]))?;
            let speed_up = jit_time / time;
            row.push(format!("{time:.0} ({speed_up:.1}x, {})", verdict(speed_up >= TARGET_SPEED_UP)));
        }
        rows.push(row);
    }
    println!("## Start to first result\n");
    println!(
        "Milliseconds: the median of {rounds} after one untimed start. The target is {TARGET_SPEED_UP}x."
    );
    println!(
        "livecpp checks that its CMake project is up to date, and compiles a line that it has never seen.\n"
    );
    report::print_table(&rows);
    Ok(())
}

/// `seven` is an expression with that value, which needs the headers.
fn measure(rounds: u32, seven: &str, command: impl Fn(&str) -> Expression) -> Result<f64> {
    let mut times = Vec::new();
    for round in 0..=rounds {
        let line = format!(r#"std::printf("answer %d\n", int({seven}) + {round}); std::fflush(stdout);"#);
        let start = Instant::now();
        let mut output = BufReader::new(command(&line).reader()?).lines();
        let answer = output.by_ref().map_while(Result::ok).find(|line| line.contains("answer "));
        times.extend((round > 0).then(|| start.elapsed().as_secs_f64() * 1e3));
        ensure!(
            answer.as_ref().is_some_and(|it| it.ends_with(&format!("answer {}", 7 + round))),
            "`{line}` gave {answer:?}"
        );
        output.try_for_each(|line| line.map(drop))?;
    }
    median(times).context("no round was timed")
}
