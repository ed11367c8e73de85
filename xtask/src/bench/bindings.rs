//! Calls through `bind csharp`, beside SWIG and hand-written P/Invoke, on Mono and on .NET.

use super::report::{self, median, verdict};
use crate::setup::{Needs, for_tests, tools};
use crate::workspace::{root, run_quietly};
use anyhow::{Context, Result};
use duct::{Expression, cmd};
use std::path::Path;

const MOST_OVER_HAND: f64 = 1.1;
const LEAST_SPEED_UP: f64 = 2.0;
/// Each as the program names it, and as the table does.
const JOBS: [(&str, &str); 4] = [
    ("call", "A plain call"),
    ("number", "A callback with a number"),
    ("object", "A callback with an object"),
    ("create", "Create, call and dispose a subclass"),
];
const NO_PACKAGE_SOURCES: &str = "<configuration><packageSources><clear /></packageSources></configuration>";

pub fn run(livecpp: &Path, rounds: u32) -> Result<()> {
    const SWIG: tools::Tool = tools::debian("swig", "swig");
    Needs::system(&[&tools::MONO, &tools::MONO_COMPILER, &SWIG]).conda(&[for_tests::DOTNET]).install()?;
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    build(livecpp, folder)?;

    let mut rows = vec![["Job", "Runtime", "By hand", "SWIG", "livecpp", "Target"].map(String::from)];
    let count = rounds.to_string();
    let mono = cmd!("mono", "out/program.exe", &count).dir(folder);
    for (runtime, program) in [("Mono", mono), (".NET", dotnet(folder, &["out/Ours.dll", &count]))] {
        let printed = program.read()?;
        for (job, title) in JOBS {
            let time = |binding: &str| {
                let times = printed
                    .lines()
                    .filter_map(|line| line.strip_prefix(&format!("{job} {binding} "))?.parse().ok());
                median(times.skip(1).collect())
            };
            let (swig, ours) =
                time("swig").zip(time("ours")).with_context(|| format!("no times in\n{printed}"))?;
            let hand = time("hand");
            let target = match hand.filter(|_| job == "call") {
                Some(hand) => format!(
                    "{:.2} of by hand, {}; SWIG {}",
                    ours / hand,
                    verdict(ours <= hand * MOST_OVER_HAND),
                    verdict(ours <= swig)
                ),
                None => format!("{:.1}x SWIG, {}", swig / ours, verdict(swig / ours >= LEAST_SPEED_UP)),
            };
            let [hand, swig, ours] =
                [hand, Some(swig), Some(ours)].map(|it| it.map(|it| format!("{it:.1}")).unwrap_or_default());
            rows.push([title.to_owned(), runtime.to_owned(), hand, swig, ours, target]);
        }
    }
    println!("## C# bindings\n");
    println!(
        "Nanoseconds: the median of {rounds} after one untimed round. A plain call may take {MOST_OVER_HAND} times as long as"
    );
    println!(
        "by hand, and no longer than with SWIG. The rest should be {LEAST_SPEED_UP}x as fast as SWIG's directors."
    );
    println!(
        "The hand-written code checks nothing and catches nothing, so it shows what the runtime alone costs.\n"
    );
    report::print_table(&rows);
    Ok(())
}

/// All three bindings go into one program, and their shims get the same flags.
fn build(livecpp: &Path, folder: &Path) -> Result<()> {
    let fixture = root().join("xtask/fixtures/bindings");
    let out = folder.join("out");
    let shared = |source: &Path, library: &Path, more: &[&str]| {
        let paths = [source, "-I".as_ref(), &fixture, "-L".as_ref(), folder, "-o".as_ref(), library];
        let flags = ["-O2", "-shared", "-fPIC", "-fno-plt", "-Wl,-rpath,$ORIGIN/.."]
            .iter()
            .chain(more)
            .map(Path::new);
        run_quietly(cmd("g++", paths.into_iter().chain(flags)))
    };
    let library = folder.join("libcounter.so");
    shared(&fixture.join("counter.cpp"), &library, &[])?;
    let header = fixture.join("counter.h");
    run_quietly(cmd!(
        livecpp,
        "bind",
        "csharp",
        header,
        "--library",
        library,
        "--out",
        &out,
        "--namespace",
        "Ours",
        "--compiler",
        "g++"
    ))?;
    let wrapper = folder.join("swig.cpp");
    run_quietly(cmd!(
        "swig",
        "-c++",
        "-csharp",
        "-namespace",
        "Swig",
        "-outdir",
        &out,
        "-o",
        &wrapper,
        fixture.join("counter.i")
    ))?;
    shared(&wrapper, &out.join("libswigged.so"), &["-lcounter"])?;
    shared(&fixture.join("by_hand.cpp"), &out.join("libby_hand.so"), &["-lcounter"])?;

    fs_err::copy(fixture.join("Program.cs"), out.join("Program.cs"))?;
    run_quietly(cmd!("mcs", "-optimize", "-out:program.exe", "*.cs").dir(&out))?;
    fs_err::write(folder.join("nuget.config"), NO_PACKAGE_SOURCES)?;
    let options = [
        "build",
        "out/Ours.csproj",
        "-c",
        "Release",
        "-p:OutputType=Exe",
        "--output",
        "net",
        "--disable-build-servers",
    ];
    run_quietly(dotnet(folder, &options))?;
    for file in ["Ours.dll", "Ours.runtimeconfig.json"] {
        fs_err::copy(folder.join("net").join(file), out.join(file))?;
    }
    Ok(())
}

fn dotnet(folder: &Path, arguments: &[&str]) -> Expression {
    let switches = [
        "CLI_TELEMETRY_OPTOUT",
        "CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE",
        "SKIP_WORKLOAD_INTEGRITY_CHECK",
        "SYSTEM_GLOBALIZATION_INVARIANT",
    ];
    let command = cmd("dotnet", arguments).dir(folder).env("DOTNET_CLI_HOME", folder);
    let command = command
        .env("DOTNET_GENERATE_ASPNET_CERTIFICATE", "false")
        .env("DOTNET_ADD_GLOBAL_TOOLS_TO_PATH", "false");
    switches.iter().fold(command, |command, name| command.env(format!("DOTNET_{name}"), "true"))
}
