//! Runs the checks of value printing in `printing.cpp` with each compiler and language standard.

use std::path::Path;

use crate::support::{COMPILERS, Prompt, ROOT, folder, on_path};
use duct::cmd;

#[test]
fn gcc_prints_values() {
    check("g++");
}

#[test]
fn clang_prints_values() {
    check("clang++");
}

#[test]
fn a_hook_applies_to_a_type_that_was_printed_before() {
    for compiler in COMPILERS {
        let mut prompt = Prompt::start(&["--compiler", compiler]);
        prompt.ok("enum class Coin { Heads }; std::map<int, std::vector<Coin>> coins{{1, {Coin::Heads}}};");
        assert_eq!(prompt.value("coins"), "{ 1 => { Coin::Heads } }");
        prompt.ok(r#"std::ostream& operator<<(std::ostream& out, Coin) { return out << "streamed"; }"#);
        assert_eq!(prompt.value("coins"), "{ 1 => { streamed } }");
        prompt.ok(r#"std::string livecpp_show(Coin) { return "hooked"; }"#);
        assert_eq!(prompt.value("coins"), "{ 1 => { hooked } }");
        assert_eq!(prompt.value("(const char*)8"), "0x8 <unreadable>");
    }
}

fn check(compiler: &str) {
    let root = Path::new(ROOT);
    let folder = folder();
    let program = folder.path().join("printing");
    let files = fs_err::read_dir(root.join("pch/show")).unwrap().map(|entry| entry.unwrap().path());
    let support = files.filter(|path| path.extension().is_some_and(|end| end == "cpp"));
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
        cmd(on_path(compiler), arguments).stdin_bytes(whole.as_str()).run().unwrap();
        let printed = cmd!(&program).read().unwrap();
        assert_eq!(printed, "primes = { 2, 3 }", "{compiler} {flags}");
    }
}
