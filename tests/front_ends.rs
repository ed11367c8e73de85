//! What the terminal, the pipe, `-e` and `--json` each promise, and what happens when livecpp cannot start.
#![cfg_attr(not(target_os = "linux"), allow(unused))]

use crate::support::{COMPILERS, Finished, Prompt, Terminal, VerboseLog, finish, folder, livecpp, on_path};

fn piped(input: impl AsRef<[u8]>) -> Finished {
    finish(&mut livecpp(&["repl"]), input)
}

#[test]
fn piped_lines_are_read_as_if_typed() {
    let input = "int sum = 0;\nfor (int n : {1, 2})\n    sum += n;\nif (sum > 5)\n{\n  puts(\"big\");\n}\nelse\n  puts(\"small\");\n\
                 template <class T>\nT twice(T n)\n{\n\n  return n * 2;\n}\ntwice(sum)\nif (sum) puts(\"if\");\nsum + std::is_void_v<void>\n\
                 struct Point\n{\n  int x;\n};\n/* a\n\ncomment */ Point{4}.x\n.q\nputs(\"too late\");\n";
    for input in [input.to_owned(), format!("\u{feff}{}", input.replace('\n', "\r\n"))] {
        let finished = piped(input);
        assert_eq!((finished.status, &*finished.stderr), (0, ""));
        assert_eq!(finished.stdout, "small\n(int) 6\nif\n(int) 4\n(int) 4\n");
    }
}

#[test]
fn a_complete_line_does_not_swallow_the_next() {
    let input = "int i = 4, *p = &i;\n*p\n(i)\n(*p)\nint(i)\n*&i\nunsigned a = 45, b\nlong zero\nstd::vector<int> v(i, i)\n\
                 struct S { int n; }\nstd::vector<int> w\n{\n  1\n};\nint twice(S)\n{\n  return 2;\n}\nw[0] + twice({})\n";
    for compiler in COMPILERS {
        let finished = finish(&mut livecpp(&["repl", "--compiler", compiler]), input);
        let last = "(unsigned int) 0\n(long) 0\n(std::vector<int>) { 4, 4, 4, 4 }\n(int) 3\n";
        assert_eq!(finished.stdout, "(int) 4\n".repeat(5) + last, "{}", finished.stderr);
    }
}

#[test]
fn a_command_may_end_in_a_comment() {
    let folder = folder();
    fs_err::create_dir(folder.path().join("sub")).unwrap();
    fs_err::write(folder.path().join("sub/say.cpp"), "void say(const char* text) { puts(text); }").unwrap();
    let input = "int a;\n.undo // it's a slip\nint b;\n.undo 1/* one */ // more\n.O 1 /* a */\n.O//which\n\
                 .x sub//say.cpp(\"a // b\" /* c */) // d\n.L \"sub//say.cpp\"// e\n.I sub /* f */\n.type 6 /* g */ / 2. // h\n\
                 .time \"//\"[0] // i\n.reset /**/\n.vars // j\n.q // k\nputs(\"too late\");\n";
    let finished = finish(livecpp(&["repl"]).current_dir(&folder), input);
    assert_eq!(
        (finished.status, &*finished.stdout),
        (0, "1\na // b\ndouble\n(char) '/'\n"),
        "{}",
        finished.stderr
    );
}

#[test]
fn errno_lasts_from_line_to_line_in_a_batch() {
    let finished =
        piped("#include <cerrno>\nerrno = 71;\nint kept = errno;\nkept\n+errno\nerrno = 0;\n+errno\n");
    assert_eq!(finished.stdout, "(int) 71\n(int) 71\n(int) 0\n");
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_ends_the_session_with_2() {
    use std::io::Write;
    use std::process::Stdio;
    let endless = "for (;;) puts(\"y\");";
    let cases = [
        (vec!["-e", "1"], String::new()),
        (vec!["-e", endless, "-e", "for (;;);"], String::new()),
        (vec![], format!("{endless}\nfor (;;);\n")),
        (vec!["--json"], "{\"code\": \"1\"}\n".to_owned()),
        (vec!["--json"], "{\"code\": \"for (;;) std::cin.clear();\"}\n".to_owned()),
    ];
    for (number, (arguments, input)) in cases.into_iter().enumerate() {
        let full = || std::fs::File::create("/dev/full").unwrap().into();
        let stdout = if number % 2 == 0 { std::io::pipe().unwrap().1.into() } else { full() };
        let mut command = livecpp(&["repl"]);
        command.args(arguments).stdin(Stdio::piped()).stdout::<Stdio>(stdout).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // The input stays open.
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && stderr.contains("cannot write to stdout"),
            "{number}: {stderr}"
        );
    }
    let full = || std::fs::File::create("/dev/full").unwrap();
    assert_eq!(livecpp(&["repl", "-e", "1"]).stdout(full()).stderr(full()).status().unwrap().code(), Some(2));
}

#[test]
fn text_that_is_not_utf8_is_refused_by_name() {
    let (folder, latin) = (folder(), b"puts(\"caf\xe9\");\n");
    fs_err::write(folder.path().join("latin.cpp"), latin).unwrap();
    let loaded = finish(livecpp(&["repl"]).current_dir(&folder), ".L latin.cpp\n.x latin.cpp\n");
    assert_eq!((&*loaded.stdout, loaded.stderr.matches("is not UTF-8").count()), ("", 2));
    let finished = piped(latin);
    assert!(finished.status == 2 && finished.stdout.is_empty() && finished.stderr.contains("UTF-8"));
    assert!(
        finish(&mut livecpp(&["repl", "--json"]), b"{\"code\": \"'\xe9'\"}\n").stdout.contains("not UTF-8")
    );
}

#[test]
fn a_pipe_carries_on_after_a_failure_and_exits_1() {
    let finished =
        piped("int n = 1;\nnope();\nfputs(\"aside\\n\", stderr);\nprintf(\"%d\", n)\nint open() {\n");
    assert_eq!((finished.status, &*finished.stdout), (1, "1\n(int) 1\n"));
    assert!(
        ["nope", "aside\n", "never closed"].iter().all(|words| finished.stderr.contains(words)),
        "{finished:?}"
    );
    assert!(!finished.stderr.contains('\x1b'));
}

#[test]
fn leaving_destroys_the_variables_in_reverse() {
    let noisy = "struct Noisy { int n; ~Noisy() { printf(\"%d\", n); } };";
    let finished =
        finish(&mut livecpp(&["repl", "-e", noisy, "-e", "Noisy a{1}, b{2};", "-e", "Noisy c{3};"]), "");
    assert_eq!((finished.status, &*finished.stdout), (0, "321"));
}

#[test]
fn json_answers_every_line_once() {
    let mut prompt = Prompt::start(&[]);
    let reply = prompt.ok("int amount = 20;\nputs(\"hi\"); fputs(\"no\", stderr);\namount + 1");
    assert_eq!((&*reply.stdout, &*reply.stderr), ("hi\n", "no"));
    assert_eq!((reply.type_name.unwrap(), reply.value.unwrap()), ("int".into(), "21".into()));
    for line in ["not json", "{}", "[1]", r#"{"code": 1}"#] {
        prompt.send_line(line);
        assert_eq!(prompt.reply().error.kind, "request");
    }
    prompt.send_line(r#"{"complete": "1 + amo"}"#);
    assert_eq!(prompt.reply().completions, ["amount"]);
    assert!(prompt.ok("").value.is_none());
    assert_eq!(prompt.leave(), Some(0));
}

#[test]
fn errors_point_at_what_was_typed() {
    for compiler in COMPILERS {
        let mut prompt = Prompt::start(&["--compiler", compiler]);
        prompt.ok("int n = 1;");
        let cases = [
            ("nope();", (1, 1), "nope"),
            ("int a = 1;\n\tauto b = [n] { return  nope; };", (2, 25), "nope"),
            ("int f() {\n  return 1 +\n    nope;\n}", (3, 5), "nope"),
            ("std::vector<int> v(nope);", (1, 20), "nope"),
            ("Nope* p = nullptr;", (1, 1), "Nope"),
            ("n +  nope", (1, 6), "nope"),
            ("puts(\"x\"));", (1, 10), "closes nothing"),
        ];
        for (code, (line, column), words) in cases {
            let error = prompt.fails(code, "compile").error;
            assert_eq!((error.line, error.column), (Some(line), Some(column)), "{code}\n{}", error.message);
            assert!(error.message.contains(words) && !error.message.contains("livecpp"), "{}", error.message);
        }
        let message = prompt.fails("std::string text\ntext.size()", "compile").error.message;
        assert!(message.contains("expected") && !message.contains("')'"), "{message}");
        let error = prompt
            .fails("struct P {};\nstd::vector<P> ps(2);\nstd::sort(ps.begin(), ps.end());", "compile")
            .error;
        assert!(error.line == Some(3) && error.message.lines().count() < 20, "{}", error.message);
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let mut prompt = Prompt::start(&[]);
    assert!(prompt.fails(&"1;".repeat(3 << 20), "compile").error.message.contains("4 MiB"));
    let nested = format!("{}1{}", "(".repeat(300), ")".repeat(300));
    assert!(prompt.fails(&nested, "compile").error.message.contains("256"));
    assert_eq!(prompt.value("1"), "1");
}

#[test]
fn a_terminal_waits_for_the_end_of_a_submission() {
    let mut terminal = Terminal::of(&livecpp(&["repl"]), 100);
    assert_eq!(terminal.enter("int total = 0;"), "");
    assert_eq!(terminal.enter("for (int n : {1, 2})\ntotal += n;"), "");
    assert_eq!(terminal.enter("if (total == 1) { puts(\"one\"); }\nelse { puts(\"more\"); }"), "more\n");
    assert_eq!(terminal.enter("if (total) { puts(\"some\"); }\n"), "some\n");
    assert_eq!(terminal.enter("*&total"), "(int) 3\n");
    assert_eq!(terminal.enter("printf(\"open\");"), "open\n");
    assert_eq!(terminal.enter("tot\t"), "(int) 3\n");
    terminal.press("half a line\x03");
    terminal.wait_until(|terminal| {
        terminal.is_at_prompt() && terminal.screen.screen().contents().contains("half a line")
    });
    assert_eq!(terminal.enter("\x1b[A + 1"), "(int) 4\n");
    terminal.press("puts(\"looping\"); for (;;) fflush(stdout);\r");
    terminal.wait_for("\nlooping");
    terminal.press("\x03");
    terminal.wait_until(Terminal::is_at_prompt);
    assert_eq!(terminal.enter("total"), "(int) 3\n");
    assert_eq!(terminal.leave(), 0);
}

#[test]
#[cfg(unix)]
fn nothing_runs_before_enter_and_no_stale_build_after_it() {
    let (folder, log) = (folder(), VerboseLog::new());
    let header = folder.path().join("number.h");
    let (like, mut command) = (livecpp(&[]), std::process::Command::new("sh"));
    command.args(["-c", r#"exec "$0" repl -v 2>"$1""#]).arg(like.get_program()).arg(log.path());
    command.envs(like.get_envs().filter_map(|(name, value)| Some((name, value?)))).current_dir(&folder);
    let mut terminal = Terminal::of(&command, 100);
    terminal.enter("int runs = 0;");
    terminal.press("runs += 100;");
    log.wait_for("built ahead: runs += 100;");
    assert_eq!(terminal.enter("\x7f\x7f\x7f"), "(int) 1\n");

    fs_err::write(&header, "const int number = 1;").unwrap();
    terminal.press("#include \"number.h\"");
    log.wait_for("built ahead: #include \"number.h\"");
    fs_err::write(&header, "#error the header has changed").unwrap();
    terminal.enter("");
    assert!(log.text().contains("the header has changed"));
}

#[test]
#[cfg(target_os = "linux")]
fn history_outlasts_the_prompt_and_is_private() {
    use std::os::unix::fs::MetadataExt;
    let folder = folder();
    let mut command = livecpp(&["repl"]);
    command.env("XDG_STATE_HOME", folder.path());
    let mut first = Terminal::of(&command, 100);
    first.enter("6 * 7");
    first.leave();
    assert_eq!(Terminal::of(&command, 100).enter("\x1b[A"), "(int) 42\n");
    assert_eq!(fs_err::metadata(folder.path().join("livecpp/history")).unwrap().mode() & 0o077, 0);
}

#[test]
#[cfg(target_os = "linux")]
fn what_is_missing_is_named_with_its_remedy() {
    let only_compiler = folder();
    for tool in [on_path("g++"), on_path("as"), on_path("ld")] {
        std::os::unix::fs::symlink(&tool, only_compiler.path().join(tool.file_name().unwrap())).unwrap();
    }
    let cases = [
        (finish(livecpp(&["repl"]).env("PATH", "/nowhere"), ""), "install"),
        (finish(livecpp(&["repl"]).env("PATH", only_compiler.path()), ""), "ninja-build"),
        (finish(&mut livecpp(&["repl", "--compiler", "no-such++"]), ""), "no-such++"),
        (finish(&mut livecpp(&["repl", "./no-such-host"]), ""), "build"),
        (finish(&mut livecpp(&["repl", "/bin/true"]), ""), "livecpp_enable"),
    ];
    for (finished, words) in cases {
        assert!(
            finished.status == 2 && finished.stdout.is_empty() && finished.stderr.contains(words),
            "{finished:?}"
        );
        assert_eq!(finished.stderr.matches("error: ").count(), 1, "{finished:?}");
    }
}
