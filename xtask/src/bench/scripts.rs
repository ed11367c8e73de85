//! Starting a script beside cling and `tcc -run`, and the time from a save to a host's running it.

use super::contender::Contender;
use super::report::{self, median, verdict};
use crate::setup::{self, tools};
use crate::workspace;
use anyhow::{Context, Result, ensure};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const TARGET_OVER_CLING: f64 = 20.0;
const TARGET_OVER_TCC: f64 = 0.5;
/// A start takes about as long as the noise in timing it.
const STARTS_PER_ROUND: u32 = 20;

const CPP_HEADERS: &str = "#include <iostream>\n#include <numeric>\n#include <vector>\n";
const CPP_BODY: &str =
    "std::vector<int> v{20, 22}; std::cout << std::accumulate(v.begin(), v.end(), 0) << std::endl;";
const C: &str = "#include <stdio.h>\nint main(void) { printf(\"%d\\n\", 20 + 22); return 0; }\n";

pub fn run(livecpp: &Path, rounds: u32) -> Result<()> {
    let [tcc] = setup::require([&tools::debian("tcc", "tcc")])?;
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    let command = |program: &Path, arguments: &[&str]| {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(folder).env("LIVECPP_CACHE_DIR", folder.join("cache"));
        command.env("LIVECPP_PROGRAM", livecpp).env_remove("CC").stdin(Stdio::null());
        command
    };
    // cling calls the function that is named after the file.
    fs_err::write(folder.join("sum.cpp"), format!("{CPP_HEADERS}void sum() {{ {CPP_BODY} }}\n"))?;
    fs_err::write(folder.join("main.cpp"), format!("{CPP_HEADERS}int main() {{ {CPP_BODY} }}\n"))?;
    fs_err::write(folder.join("statements.cpp"), CPP_BODY)?;
    fs_err::write(folder.join("main.c"), C)?;
    let contender = Contender::cling()?;
    let mut cling = command(&contender.program, &["--nologo", "-std=c++17", "sum.cpp"]);
    cling.envs(contender.command_in(folder).iter_extra_env_as_str());
    let cling = ("cling", time(&mut cling, rounds)?, TARGET_OVER_CLING);
    let starts = rounds * STARTS_PER_ROUND;
    let tcc = ("`tcc -run`", time(&mut command(tcc.as_ref(), &["-run", "main.c"]), starts)?, TARGET_OVER_TCC);

    let mut rows =
        vec![["Script", "Peer", "Peer's time", "livecpp, cached", "After an edit"].map(String::from)];
    for (script, file, (peer, theirs, target)) in [
        ("C++ with `main`", "main.cpp", cling),
        ("C++ statements", "statements.cpp", cling),
        ("C", "main.c", tcc),
    ] {
        let mut ours = command(livecpp, &["run", file]);
        let own = time(&mut ours, starts)?;
        let edited = measure(rounds, || {
            writeln!(fs_err::OpenOptions::new().append(true).open(folder.join(file))?)?;
            start(&mut ours)
        })?;
        let result = format!("{own:.1} ({:.1}x, {})", theirs / own, verdict(theirs / own >= target));
        rows.push([
            script.to_owned(),
            peer.to_owned(),
            format!("{theirs:.1}"),
            result,
            format!("{edited:.0}"),
        ]);
    }
    println!("## Scripts\n");
    println!(
        "Milliseconds from start to exit, as medians. The targets are {TARGET_OVER_CLING}x the speed of cling, \
         and {TARGET_OVER_TCC}x that of tcc.\n"
    );
    report::print_table(&rows);

    let host = workspace::build_cmake_project("tests/fixtures/scripts", "scripted", &["-DLIVECPP=ON"])?;
    let mut rows = vec![["`livecpp::Script`", "From save to swap"].map(String::from)];
    for (script, file, flags, headers) in [
        ("C, tcc", "quick.c", "--compiler tcc", ""),
        ("C", "plain.c", "", ""),
        ("C++ with three standard headers", "step.cpp", "", CPP_HEADERS),
    ] {
        let time = reload(command(&host.join("scripted"), &[]), &folder.join(file), flags, headers, rounds)?;
        rows.push([script.to_owned(), format!("{time:.0}")]);
    }
    report::print_table(&rows);
    Ok(())
}

fn reload(mut host: Command, file: &Path, flags: &str, headers: &str, rounds: u32) -> Result<f64> {
    let mut host = host.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut orders = host.stdin.take().context("the host has no stdin")?;
    let mut answers = BufReader::new(host.stdout.take().context("the host has no stdout")?).lines();
    let mut ask = move |order: &str| -> Result<String> {
        writeln!(orders, "{order}")?;
        Ok(answers.next().context("the host ended")??)
    };
    let save =
        |value: u32| fs_err::write(file, format!("{headers}int step(int n) {{ return n + {value}; }}\n"));
    let mut value = 0;
    save(value)?;
    ask(&format!("open\t{}\t{flags}", file.display()))?;
    ask("call\tstep\t0")?;
    let time = measure(rounds, move || {
        value += 1;
        save(value)?;
        let (state, result) = (ask("await")?, ask("call\tstep\t0")?);
        ensure!(result == value.to_string(), "the script gave {result}, not {value}: {state}");
        Ok(())
    });
    host.wait()?;
    time
}

fn time(command: &mut Command, rounds: u32) -> Result<f64> {
    measure(rounds, || start(command))
}

fn start(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    ensure!(output.stdout == b"42\n", "{command:?} gave {output:?}");
    Ok(())
}

/// After one untimed round.
fn measure(rounds: u32, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    work()?;
    let timed = (0..rounds).map(|_| {
        let start = Instant::now();
        work().map(|()| start.elapsed().as_secs_f64() * 1e3)
    });
    median(timed.collect::<Result<_>>()?).context("no round was timed")
}
