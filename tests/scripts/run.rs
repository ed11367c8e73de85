//! `livecpp run`.
#![cfg_attr(not(target_os = "linux"), allow(unused))]

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use super::Scripts;
use crate::support::{COMPILERS, finish, succeed};

const ECHO: &str = r#"#!/usr/bin/env -S livecpp run
#include <cstdio>
int main(int argc, char** argv) {
    for (int i = 0; i < argc; ++i) std::printf("[%s]", argv[i]);
    for (int c; (c = std::getchar()) != EOF;) std::putchar(c);
    std::printf("%d", __LINE__);
    return 7;
}
"#;

fn printing(value: &str) -> String {
    format!("\n#include <stdio.h>\nint main(void) {{ printf(\"%d\", {value}); }}\n")
}

#[test]
#[cfg(unix)]
fn a_shebang_script_gets_its_arguments_and_stdin_and_gives_its_status() {
    use std::os::unix::fs::PermissionsExt;
    let scripts = Scripts::new();
    scripts.write("echo", ECHO);
    fs_err::set_permissions(scripts.path("echo"), PermissionsExt::from_mode(0o755)).unwrap();
    let like = scripts.command(&[]);
    let folder = std::path::Path::new(like.get_program()).parent().unwrap().display().to_string();
    // Cold, then from the cache. The shell retries no exec of a file that another test's fork holds open.
    for _ in 0..2 {
        let mut command = Command::new("sh");
        command.args(["-c", r#"cp echo copy && exec ./copy "$@""#, "sh", "-v", "--", "a b", "--help", ""]);
        command.envs(like.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.env("PATH", format!("{folder}:{}", std::env::var("PATH").unwrap()));
        let finished = finish(command.current_dir(scripts.path("")), "input");
        assert_eq!((finished.status, &*finished.stdout), (7, "[./copy][-v][--][a b][--help][]input6"));
        assert_eq!(finished.stderr, "");
    }
    scripts.write("windows.cpp", format!("\u{feff}{}", ECHO.replace('\n', "\r\n")));
    assert_eq!(scripts.run(&["windows.cpp", "--", "x"]).stdout, "[windows.cpp][--][x]6");
    assert_eq!(finish(&mut scripts.command(&["run", "-xc", "-"]), printing("5")).stdout, "5");
}

#[test]
#[cfg(unix)]
fn signals_reach_the_script_and_end_it() {
    use nix::sys::signal::{Signal, kill};
    use nix::unistd::Pid;
    use std::os::unix::process::ExitStatusExt;
    let scripts = Scripts::new();
    scripts.write("yes.c", "#include <stdio.h>\nint main(void) { for (;;) puts(\"y\"); }");
    for signal in [Signal::SIGTERM, Signal::SIGPIPE] {
        let mut child = scripts.command(&["run", "yes.c"]).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        output.read_line(&mut String::new()).unwrap();
        match signal {
            Signal::SIGPIPE => drop(output),
            _ => kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap(),
        }
        assert_eq!(child.wait().unwrap().signal(), Some(signal as i32));
    }
}

#[test]
fn the_cache_follows_headers_and_flags() {
    for compiler in ["gcc", "clang", "tcc"] {
        let scripts = Scripts::new();
        let run = ["--compiler", compiler, "-I", "include", "-DMORE=0", "src/a.c"];
        scripts
            .write("include/value.h", "#include \"deep.h\"\n")
            .write("include/deep.h", "#define VALUE 1\n");
        scripts.write("src/a.c", format!("#include \"value.h\"{}", printing("VALUE + MORE")));
        let first = scripts.run(&run);
        assert_eq!((&*first.stdout, &*first.stderr), ("1", ""));
        // The first run may have begun in the clock tick of the last write.
        assert!((0..2).any(|_| scripts.log(&run) == "livecpp: script: cached\n"), "{compiler}");
        assert_eq!(scripts.write("include/deep.h", "#define VALUE 2\n").output(&run), "2");
        assert_eq!(scripts.write("src/value.h", "#define VALUE 3\n").output(&run), "3");
        assert_eq!(scripts.output(&run.map(|it| if it == "-DMORE=0" { "-DMORE=1" } else { it })), "4");
    }
    let scripts = Scripts::new();
    scripts.write(
        "has.c",
        format!(
            "#if __has_include(\"it.h\")\n#define HAS 1\n#else\n#define HAS 0\n#endif{}",
            printing("HAS")
        ),
    );
    assert_eq!(scripts.output(&["has.c"]), "0");
    assert_eq!(scripts.write("it.h", "").output(&["has.c"]), "1");
    scripts.write("time.c", printing("__TIME__[0]")).output(&["time.c"]);
    assert!(!scripts.log(&["time.c"]).contains("cached"));
}

#[test]
fn libraries_come_from_flags_comments_and_packages() {
    let scripts = Scripts::new();
    let build = |value: i32, command: &str| {
        scripts.write("my lib/it.c", format!("int it(void) {{ return {value}; }}"));
        succeed(Command::new("sh").args(["-c", command]).current_dir(scripts.path("my lib")));
    };
    build(1, "cc -shared -fPIC it.c -o libshared.so");
    scripts.write("a.c", format!("int it(void);{}", printing("it()")));
    for compiler in ["gcc", "tcc"] {
        assert_eq!(scripts.output(&["--compiler", compiler, "-L", "my lib", "-lshared", "a.c"]), "1");
    }

    scripts.write(
        "sub/b.c",
        format!("/* livecpp: -L'../my lib' -l fixed */\nint it(void);{}", printing("it()")),
    );
    for value in [2, 3] {
        build(value, "cc -c it.c && ar rcs libfixed.a it.o");
        assert_eq!(scripts.output(&["sub/b.c"]), value.to_string());
        for compiler in ["clang", "tcc"] {
            let named = format!("// livecpp: 'my lib/libfixed.a'\nint it(void);{}", printing("it()"));
            assert_eq!(
                scripts.write("d.c", named).output(&["--compiler", compiler, "d.c"]),
                value.to_string()
            );
        }
    }

    let text = "const char* text = R\"(\n// livecpp: nonsense\n)\";";
    scripts.write(
        "c.cpp",
        format!("// livecpp: --pkg thing --std=c++20\n{text}{}", printing("THING + (__cplusplus > 202000)")),
    );
    for value in [10, 20] {
        scripts
            .write("thing.pc", format!("Name: thing\nDescription: d\nVersion: 1\nCflags: -DTHING={value}\n"));
        let output = succeed(scripts.command(&["run", "c.cpp"]).env("PKG_CONFIG_PATH", scripts.path("")));
        assert_eq!(output, (value + 1).to_string());
    }
    scripts.fails(&["c.cpp"], 2, "cannot give the flags of `thing`");
}

#[test]
fn top_level_statements_run_as_at_the_prompt() {
    let scripts = Scripts::new();
    scripts.write(
        "a.cpp",
        r#"#!/usr/bin/env -S livecpp run
std::vector<std::string> words(argv + 1, argv + argc);
int total = 0;
for (auto& word : words) total += word.size();
int twice() { return 2 * total; }
auto plus = [total](int more) { return total + more; };
total = 100;
std::cout << twice() << ' ' << plus(1) << ' ' << __LINE__;
{ struct Local { int get() { return 1; } }; total = [] { return Local().get(); }(); }
if (argc == 3) return total + 2; else return;
int never = puts("never");
"#,
    );
    for compiler in COMPILERS {
        let finished = scripts.run(&["--compiler", compiler, "a.cpp", "ab", "c"]);
        assert_eq!((finished.status, &*finished.stdout, &*finished.stderr), (3, "200 4 8", ""));
    }
    assert_eq!(scripts.write("value.cpp", "int a = 20;\na++;\na * 2\n").output(&["value.cpp"]), "(int) 42\n");
    scripts.write("wrong.cpp", "puts(\"ran\");\n  nope();\n").fails(&["wrong.cpp"], 1, "wrong.cpp:2:3");

    let c = "#include <stdio.h>\nint base = 1;\nint f(int n) { return n + base; }\nint n = f(argc);\nprintf(\"%d\", n);";
    assert_eq!(scripts.write("a.c", c).output(&["a.c", "one"]), "3");
    scripts.write("macro.cpp", "#define TEST(name) int main()\nTEST(it) { return 4; }\n");
    assert_eq!(scripts.run(&["macro.cpp"]).status, 4);
}

#[test]
fn every_statement_of_a_c_script_runs_in_its_turn() {
    let scripts = Scripts::new();
    scripts.write(
        "a.c",
        r#"#include <stdio.h>
#define DEFINE(name) int name = 7
#define SHOW() printf("%d ", n)
typedef int Number;
Number n, *p = &n;
Number (*hook)(void);
void one(void) { printf("%d ", ++n); }
one(); n = 10; *p = 20; SHOW();
DEFINE(seven);
#if 0
one();
#else
for (int i = 0; i < 2; ++i) one();
#endif
#include <stdlib.h>
if (argc > 1) return 3;
int two(void) { return seven + __LINE__; }
hook = two;
printf("%d", hook());
void unused(void) {}
"#,
    );
    for compiler in ["gcc", "clang", "tcc"] {
        let finished = scripts.run(&["--compiler", compiler, "a.c"]);
        assert_eq!((&*finished.stdout, &*finished.stderr), ("1 20 21 22 24", ""), "{compiler}");
    }
    assert_eq!(scripts.run(&["a.c", "leave"]).status, 3);
    scripts.write("b.c", "int n;\n  n = nope;\nvoid f(void) {}\n").fails(&["b.c"], 1, "b.c:2:7");
}

#[test]
fn latin1_bytes_are_kept_or_named() {
    let scripts = Scripts::new();
    scripts.write("a.c", b"/* \xe9 */ int f(void) { return 0; } return (unsigned char)\"\xe9\"[f()];");
    assert_eq!(scripts.run(&["a.c"]).status, 0xe9);
    assert_eq!(scripts.write("comment.cpp", b"// caf\xe9\nprintf(\"hi\");").output(&["comment.cpp"]), "hi");
    scripts.write("text.cpp", b"\nputs(\"caf\xe9\");").fails(
        &["text.cpp"],
        1,
        "text.cpp:2: error: this is not UTF-8",
    );
    scripts.write("flag.c", b"// livecpp: -DIT=\xe9\nint main(void) {}").fails(&["flag.c"], 2, "not UTF-8");
}

#[test]
fn bad_input_gets_its_cause() {
    let scripts = Scripts::new();
    scripts.write("a.cpp", "#!x\nint main() {\n  nope();\n}").fails(&["a.cpp"], 1, "a.cpp:3:3: error");
    scripts.write("b.c", "int gone(void);\nint main(void) { return gone(); }").fails(&["b.c"], 1, "gone");
    scripts.fails(&["absent.c"], 2, "absent.c");
    scripts.fails(&["."], 2, "directory");
    scripts.fails(&["/dev/zero"], 2, "over the limit");
    scripts.fails(&["-O2"], 2, "there is no script");
    scripts.fails(&["-o", "out", "b.c"], 2, "leave out -o");
    scripts.fails(&["--compiler", "no-such", "b.c"], 2, "was not found");
    scripts.write("wide.c", b"\xff\xfei\0").fails(&["wide.c"], 2, "UTF-16");
    scripts.write("flags.c", "\n// livecpp: -O2; touch made\n").fails(&["flags.c"], 2, "flags.c:2");
    scripts.write("latin.c", b"int main(void) { return (unsigned char)\"\xe9\"[0]; }");
    assert_eq!(scripts.run(&["latin.c"]).status, 0xe9);

    let name = "$(touch made) \"q\" ??=.c";
    scripts.write(name, "#include <stdio.h>\nint main(void) { puts(__FILE__); }");
    assert!(scripts.output(&["--compiler", "gcc", name]).ends_with(&format!("/{name}\n")));
}
