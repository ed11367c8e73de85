//! `livecpp check-exports` and `livecpp implib`, on real binaries of each format.
#![cfg(target_os = "linux")]

mod baseline;
mod causes;
mod formats;
mod implib;
mod model;
use crate::support::{Project, finish, on_path};
use serde_json::Value;

/// Runs a command line whose words hold no spaces. LLVM's tools may have a version in their names.
#[track_caller]
fn run(project: &Project, line: &str) -> String {
    let words: Vec<_> = line.split_whitespace().collect();
    let program = if words[0] == "livecpp" { words[0].into() } else { on_path(words[0]) };
    project.run(program.to_str().unwrap(), &words[1..])
}

/// The findings of a check, whose exit status must agree with them.
#[track_caller]
fn findings(project: &Project, arguments: &[&str]) -> Vec<Value> {
    let finished = finish(project.livecpp(&["check-exports", "--format=json"]).args(arguments), "");
    let report: Value = serde_json::from_str(&finished.stdout).unwrap_or_else(|_| panic!("{finished:?}"));
    let findings = report["findings"].as_array().unwrap().clone();
    let has_error = findings.iter().any(|finding| finding["severity"] == "error");
    assert_eq!((finished.status, &report["ok"]), (i32::from(has_error), &Value::from(!has_error)));
    findings
}

/// Each finding as `NAME: CAUSE`, or with its rule where it has no cause.
#[track_caller]
fn summary(project: &Project, arguments: &[&str]) -> Vec<String> {
    let line = |it: &Value| {
        let kind = it["cause"].as_str().or(it["rule"].as_str()).unwrap();
        format!("{}: {kind}", it["name"].as_str().unwrap_or("-"))
    };
    findings(project, arguments).iter().map(line).collect()
}

const FREESTANDING: &str = "-c -O1 -fno-rtti -fno-exceptions -fno-threadsafe-statics -fno-stack-protector";

/// Links the host of `portable.txt` for Windows.
fn windows_host(project: &Project, target: &str, flags: &str, output: &str) {
    run(project, &format!("clang++ --target={target} {FREESTANDING} host.cpp -o host.obj"));
    let mingw = if target.ends_with("gnu") { "-lldmingw" } else { "" };
    run(
        project,
        &format!("lld-link {mingw} host.obj /nodefaultlib /noimplib /entry:main {flags} /out:{output}"),
    );
}

/// Links the host of `portable.txt` for macOS.
fn mac_host(project: &Project, architecture: &str, flags: &str, output: &str) {
    let target = format!("--target={architecture}-apple-macos13 -fvisibility=hidden");
    run(project, &format!("clang++ {target} {FREESTANDING} host.cpp -o host.o"));
    let platform = format!("-arch {architecture} -platform_version macos 13.0 13.0");
    run(project, &format!("ld64.lld {platform} host.o {flags} -o {output}"));
}
