//! `livecpp::Console`, in a host that works it by the orders on its stdin.

use crate::support::{COMPILERS, build_project, finish, livecpp};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

const LIVECPP: &str = env!("CARGO_BIN_EXE_livecpp");

struct App {
    child: Child,
    answers: BufReader<ChildStdout>,
}

/// With the environment that the tests give livecpp, which it passes on.
fn host(program: std::path::PathBuf) -> Command {
    let mut command = Command::new(program);
    command.envs(livecpp(&[]).get_envs().filter_map(|(name, value)| Some((name, value?))));
    command
}

impl App {
    fn start(compiler: &str, cmake_arguments: &[&str], program: &str) -> App {
        let mut command =
            host(build_project("tests/fixtures/console", compiler, cmake_arguments).join("console"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut app = App { answers: BufReader::new(child.stdout.take().unwrap()), child };
        app.order(&format!("open {program}"));
        app
    }

    fn order(&mut self, order: &str) -> String {
        writeln!(self.child.stdin.as_ref().unwrap(), "{order}").unwrap();
        let mut answer = String::new();
        self.answers.read_line(&mut answer).unwrap();
        answer.trim_end().to_owned()
    }

    #[track_caller]
    fn compile(&mut self, code: &str, status: i32) {
        assert_eq!(self.order(&format!("submit {code}")), "taken");
        assert_eq!(self.order("finish"), format!("status {status}"), "{}", self.order("await"));
    }

    #[track_caller]
    fn run(&mut self, code: &str) -> String {
        self.compile(code, 0);
        self.order("load captured")
    }

    #[track_caller]
    fn expect_message(&mut self, wanted: &str) {
        let messages = self.order(&format!("await {wanted}"));
        assert!(messages.contains(wanted), "no `{wanted}` in: {messages}");
    }

    #[cfg(target_os = "linux")]
    fn children(&self) -> Vec<i32> {
        let id = self.child.id();
        let list = fs_err::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap();
        list.split_whitespace().map(|pid| pid.parse().unwrap()).collect()
    }

    #[cfg(target_os = "linux")]
    fn signal_child(&self, signal: nix::sys::signal::Signal) {
        nix::sys::signal::kill(nix::unistd::Pid::from_raw(self.children()[0]), signal).unwrap();
    }
}

impl Drop for App {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

const NOISY: &str = r#"struct Noisy { int id; ~Noisy() { std::printf("~%d", id); } };"#;

#[test]
fn code_compiles_in_the_background_and_runs_in_load() {
    for compiler in COMPILERS {
        let mut app = App::start(compiler, &[], LIVECPP);
        assert_eq!(app.order("clean"), "ok []");
        app.compile(&format!("{NOISY} Noisy a{{1}}, b{{2}}; extern int score; score = 4;"), 0);
        assert_eq!(app.order("finish"), "status -1", "a status is given once");
        assert_eq!(app.order("score"), "0");
        assert_eq!(app.order("load"), "ok []");
        assert_eq!(app.order("score"), "4");
        assert_eq!(app.order("load"), "failed []");
        app.expect_message("nothing compiled");

        assert_eq!(app.run(r#"std::cout << "hi"; std::cerr << "!"; score + a.id"#), "ok [hi!] (int) 5");
        app.compile(r#"std::printf("plain ");"#, 0);
        assert_eq!(app.order("load"), "plain ok []");
        app.run("#include <unistd.h>");
        assert_eq!(app.run("gettid() == getpid()"), "ok [] (bool) true");

        app.order("once Noisy local{3};");
        app.order("finish");
        assert_eq!(app.order("load captured"), "ok [~3]");
        app.compile(".vars", 0);
        app.expect_message("(Noisy) b = ");
        assert_eq!(app.order("clean"), "ok [~2~1]");
        app.compile("a.id", 1);
    }
}

#[test]
fn failures_are_reported_and_lose_nothing() {
    let mut app = App::start("g++", &[], LIVECPP);
    app.run(&format!("{NOISY} extern int score; int kept = 42;"));
    app.compile("nope();", 1);
    app.expect_message("nope");
    assert_eq!(app.order("load"), "failed []");
    app.compile("int careless() {}", 0);
    app.expect_message("warning");

    assert_eq!(app.run(r#"Noisy a{1}; std::printf("before"); *(volatile int*)8 = 0;"#), "failed [before]");
    app.expect_message("segmentation fault");
    app.compile("for (;;) score = -1;", 0);
    assert_eq!(app.order("load interrupted"), "failed []");
    app.expect_message("interrupted");
    assert_eq!(app.run("kept"), "ok [] (int) 42");
}

#[test]
#[cfg(target_os = "linux")]
fn no_call_waits_for_the_child_and_the_session_outlives_it() {
    use nix::sys::signal::Signal::{SIGKILL, SIGSTOP};
    let mut app = App::start("g++", &[], LIVECPP);
    app.run("int kept = 42;");
    app.order(&format!("open {LIVECPP}"));
    assert_eq!(app.run("kept"), "ok [] (int) 42");
    app.compile("1", 0);
    assert_eq!(app.children().len(), 1, "the first child is reaped");

    app.signal_child(SIGSTOP);
    assert_eq!(app.order(&format!("submit /* {} */", "more than a socket holds ".repeat(30_000))), "taken");
    assert_eq!(app.order("submit 2"), "refused");
    assert_eq!(app.order("load"), "failed []");
    assert_eq!(app.order("clean"), "failed []");
    app.expect_message("still compiling");

    app.signal_child(SIGKILL);
    assert_eq!(app.order("finish"), "status 2");
    app.expect_message("livecpp has ended");
    assert_eq!(app.run("kept"), "ok [] (int) 42");
}

#[test]
fn a_missing_livecpp_is_named() {
    let mut app = App::start("g++", &[], "/nowhere/livecpp");
    app.compile("1", 2);
    app.expect_message("cannot start `/nowhere/livecpp`");
}

#[test]
fn it_does_nothing_when_livecpp_is_off() {
    let mut app = App::start("g++", &["-DLIVECPP=OFF"], LIVECPP);
    assert_eq!(app.order("submit 1"), "refused");
    assert_eq!(app.order("finish"), "status -1");
    assert_eq!(app.order("load"), "failed []");
    #[cfg(target_os = "linux")]
    assert!(app.children().is_empty());
}

#[test]
fn host_example_has_a_console() {
    let mut example = host(build_project("host-example", "g++", &[]).join("host-example"));
    let input = "auto& first = addObject(1, 2);\nnope();\nthrow 1;\nputs(\"hi\"); getObjects().size()";
    let shown = finish(example.args(["--console", LIVECPP]), input);
    assert_eq!(shown.status, 0);
    assert!(shown.stdout.contains("nope") && shown.stdout.contains("uncaught exception"), "{shown:?}");
    assert!(shown.stdout.ends_with("hi\n(unsigned long) 1\n"), "{shown:?}");
}
