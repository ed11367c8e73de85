//! `<livecpp/reactor.h>`: in a host with no prompt, in the example, and at the prompt.
#![cfg(target_os = "linux")]

use std::path::Path;
use std::process::Command;

use crate::support::{ROOT, build_project, finish, folder, livecpp, on_path, succeed};

/// A host that finds livecpp and the tests' cache.
fn host(program: &Path) -> Command {
    let (mut command, like) = (Command::new(program), livecpp(&[]));
    command.envs(like.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.env("LIVECPP_PROGRAM", like.get_program());
    command
}

fn fixture(arguments: &[&str]) -> Command {
    let mut command = host(&build_project("tests/fixtures/reactor", "clang++", &[]).join("reacting"));
    command.args(arguments);
    command
}

/// `LIVECPP_REACTOR_SEEDS=N` tries N random programs with each.
#[test]
fn random_programs_give_what_plain_cpp_does() {
    // The host's own compiler is clang.
    for (compiler, first, count) in [("tcc", "0", "40"), ("g++", "100000", "5"), ("own", "200000", "5")] {
        let count = std::env::var("LIVECPP_REACTOR_SEEDS").unwrap_or(count.to_owned());
        succeed(&mut fixture(&["random", compiler, first, &count]));
    }
    // It raises a signalling NaN to the power 0.
    succeed(&mut fixture(&["random", "tcc", "1089", "1"]));
}

#[test]
fn pointers_lanes_calls_threads_and_the_cache_work_with_each_compiler() {
    for compiler in ["tcc", "gcc", "own"] {
        succeed(&mut fixture(&["behaviour", compiler]));
    }
}

#[test]
fn mistakes_and_missing_tools_are_explained() {
    succeed(&mut fixture(&["mistakes", "own"]));
    for (command, reason) in [
        (fixture(&["answer", "tcc"]).env("PATH", folder().path()), "`tcc` from --compiler was not found"),
        (fixture(&["answer", "own"]).env("LIVECPP_PROGRAM", "no-such"), "cannot start `no-such`"),
    ] {
        let finished = finish(command, "");
        assert!(finished.stdout == "-1\n" && finished.stderr.contains(reason), "{finished:?}");
    }
}

#[test]
fn a_second_start_runs_no_compiler_though_addresses_have_moved() {
    use std::os::unix::fs::PermissionsExt;
    let folder = folder();
    let compiler = folder.path().join("counting-cc");
    fs_err::write(&compiler, "#!/bin/sh\ngcc \"$@\" && echo >> \"$0.runs\"\n").unwrap();
    fs_err::set_permissions(&compiler, std::fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap());
    for runs_compiler in [true, false] {
        assert_eq!(succeed(fixture(&["answer", "counting-cc"]).env("PATH", &path)), "42\n");
        assert_eq!(fs_err::remove_file(compiler.with_extension("runs")).is_ok(), runs_compiler);
    }
}

#[test]
fn wrong_types_do_not_compile() {
    let mistakes = [
        "Int a = Float(1);",
        "Int(1) + Float(1);",
        "Int(1) + UInt(1);",
        "Int(1) * 1.5;",
        "Float(1) << 1;",
        "if (Int(1) < 2) {}",
        "If(Int4(1) < 2) {}",
        "Int(Int4(1));",
        "Float4(1, 2, 3);",
        "Float4 v; v.wzyx = v;",
        "const Int a; a += 1;",
        "As<Long>(Int(1));",
        "Function<Int(Int)> f; f.Arg<1>();",
        "Function<Int(Float)> f; Pointer<Int> p = f.Arg<0>();",
        "Function<Int(Float4)> f;",
        "Call(abs_of, Float(1));",
        "Call(abs_of);",
    ];
    let head = "#include <livecpp/reactor.h>\nusing namespace livecpp::reactor; int abs_of(int);\n";
    let functions = mistakes.iter().enumerate().map(|(index, it)| format!("void f{index}() {{ {it} }}\n"));
    let mut compiler = Command::new(on_path("clang++"));
    compiler.args(["-std=c++11", "-fsyntax-only", "-w", "-ferror-limit=0", "-xc++", "-"]);
    let text = head.to_owned() + &String::from_iter(functions);
    let errors = finish(compiler.arg(format!("-I{ROOT}/runtime/include")), text).stderr;
    assert!(!errors.contains("<stdin>:2:"), "{errors}");
    for (line, mistake) in (3..).zip(mistakes) {
        assert!(errors.contains(&format!("<stdin>:{line}:")), "{mistake} compiles");
    }
}

#[test]
fn the_header_suits_every_host() {
    let strict =
        "-std=c++11 -fsyntax-only -fno-exceptions -fno-rtti -Wall -Wextra -Wpedantic -Wconversion -Werror";
    for (compiler, mode) in [
        ("g++", "-DLIVECPP_OFF"),
        ("clang++", "-DLIVECPP_ENABLED"),
        (crate::support::AARCH64.compiler, "-DLIVECPP_ENABLED"),
        (crate::support::WINDOWS.compiler, "-DLIVECPP_LINKED"),
    ] {
        let mut command = Command::new(on_path(compiler));
        command.args(strict.split(' ')).args([mode, "-Iruntime/include", "reactor-example/specialised.cpp"]);
        succeed(command.args(["-include", "livecpp/reactor/cache.h"]).current_dir(ROOT));
    }
}

#[test]
fn the_example_gives_one_image_in_every_way() {
    let (program, folder) = (build_project("reactor-example", "g++", &[]).join("reactor-example"), folder());
    let pixels = (0..3 * 64 * 64_u32).map(|index| (index.wrapping_mul(2_654_435_761) >> 24) as u8);
    let original: Vec<_> = b"P6\n64 64\n255\n".iter().copied().chain(pixels).collect();
    fs_err::write(folder.path().join("in.ppm"), &original).unwrap();
    let filter = |words: &str| {
        succeed(
            host(&program).args(["in.ppm", "out.ppm"]).args(words.split_whitespace()).current_dir(&folder),
        );
        fs_err::read(folder.path().join("out.ppm")).unwrap()
    };
    assert_eq!(filter(""), original);
    for stages in ["swap contrast=1.7 invert", "exposure=1.3 saturation=2.5 levels=7"] {
        let [generic, quick, optimised] =
            ["generic", "quick", ""].map(|way| filter(&format!("{stages} {way}")));
        assert!(generic != original && quick == generic && optimised == generic, "{stages}");
    }
}

#[test]
fn a_function_spans_submissions() {
    let lines = "#include <livecpp/reactor.h>\nusing namespace livecpp::reactor;\n\
        Function<Int(Pointer<Int>, Int)> function;\nInt total = 0;\n\
        For(Int i = 0, i < function.Arg<1>(), i++)\n{\n  total += function.Arg<0>()[i];\n}\n\
        If(total > 50)\n{\n  Return(50);\n}\nElse If(total < 0)\n  total = 0;\nElse\n{\n  total *= 2;\n}\n\
        Do\n{\n  total++;\n}\nUntil(total > 8)\n\
        Return(total);\nauto sum = function(\"sum\");\nint a[] = {1, 2, 3, -9, 99};\n\
        sum(a, 3) * 10000 + sum(a, 4) * 100 + sum(a, 5)\n\
        total++;\nsum(a, 1)\n";
    let finished = finish(&mut livecpp(&["repl", "--compiler", "g++"]), lines);
    assert_eq!(finished.stdout, "(int) 130950\n(int) 9\n", "{finished:?}");
    assert!(finished.stderr.contains("no Function is recording on this thread"), "{finished:?}");
}
