//! Runs the checks of value printing in `printing.cpp` with each compiler and language standard.

use std::path::Path;

use duct::cmd;

#[test]
fn gcc_prints_values() {
    check("g++");
}

#[test]
fn clang_prints_values() {
    check(if which::which("clang++-19").is_ok() { "clang++-19" } else { "clang++" });
}

fn check(compiler: &str) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = folder.path().join("printing");
    let support = fs_err::read_dir(root.join("pch/show")).unwrap().map(|entry| entry.unwrap().path());
    let support = support.filter(|path| path.extension().is_some_and(|end| end == "cpp"));
    let sources = [root.join("tests/printing.cpp")].into_iter().chain(support);
    let whole: String = sources.map(|path| format!("#include \"{}\"\n", path.display())).collect();

    for flags in [
        "-std=c++11",
        "-std=c++14 -fno-rtti",
        "-std=c++17",
        "-std=c++20 -fno-rtti",
        "-std=gnu++2b -fno-exceptions",
    ] {
        let mut arguments: Vec<_> = flags.split(' ').collect();
        arguments.extend(["-Wall", "-Wextra", "-Werror", "-xc++", "-", "-o", program.to_str().unwrap()]);
        cmd(compiler, arguments).stdin_bytes(whole.as_str()).run().unwrap();
        let printed = cmd!(&program).read().unwrap();
        assert_eq!(printed, "primes = { 2, 3 }", "{compiler} {flags}");
    }
}
