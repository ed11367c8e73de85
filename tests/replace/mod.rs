//! Replacing a running host's functions, by saving their files and from the prompt.

mod generated;
mod reports;
mod watched;

use crate::support::{Project, Prompt, ROOT};
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

const HOST: &str = "build/living";
const PATIENCE: Duration = Duration::from_secs(180);

#[test]
fn gcc_without_optimisation() {
    let project = built("g++", &["-DPART_TYPE=SHARED"]);
    let mut live = Live::start(&project, &[HOST]);
    live.saves_keep_state();
    live.typed_functions_replace();
    live.unsafe_saves_are_refused();
    live.prompt.ok("int in_main() { return 2; }");
    drop(live);
    a_later_livecpp_goes_on(&project);
}

#[test]
fn gcc_optimised() {
    optimised(&built("g++", &["-DCMAKE_BUILD_TYPE=Release"]), &[HOST]);
}

#[test]
fn clang_optimised() {
    optimised(&built("clang++", &["-DCMAKE_BUILD_TYPE=Release", "-DPART_TYPE=SHARED"]), &[HOST]);
}

mod everywhere {
    use super::*;
    use crate::support::{AARCH64, WINDOWS};

    #[test]
    fn aarch64() {
        let compilers = [
            format!("-DCMAKE_CXX_COMPILER={}", AARCH64.compiler),
            "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc".to_owned(),
        ];
        let project = built(
            "g++",
            &[&compilers[0], &compilers[1], "-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_CXX_FLAGS=-O1"],
        );
        let mut live = Live::start(&project, &[HOST, "--emulator", AARCH64.emulator]);
        live.saves_keep_state();
        live.typed_functions_replace();
    }

    #[test]
    fn mingw() {
        let compilers = [
            format!("-DCMAKE_CXX_COMPILER={}", WINDOWS.compiler),
            "-DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc".to_owned(),
        ];
        let flags = [
            "-DCMAKE_SYSTEM_NAME=Windows",
            "-DCMAKE_BUILD_TYPE=Release",
            "-DCMAKE_EXE_LINKER_FLAGS=-pthread",
        ];
        let project = built("g++", &[&[&*compilers[0], &compilers[1]], &flags[..]].concat());
        crate::support::keep_wine_running();
        optimised(&project, &["build/living.exe", "--emulator", WINDOWS.emulator]);
    }
}

fn optimised(project: &Project, arguments: &[&str]) {
    let mut live = Live::start(project, arguments);
    live.saves_keep_state();
    live.typed_functions_replace();
    live.unsafe_saves_are_refused();
    // `main` has inlined it, and never returns.
    let message = live.prompt.fails("int in_main() { return 2; }", "link").error.message;
    assert!(message.contains("`main` is running, and may have inlined it"), "{message}");
    live.save(
        "main.cpp",
        "in_main() { return 1; }",
        "in_main() { return int(beats); }",
        "replaced `in_main()`",
    );
    live.log.expect("warning: `main` changed while running");
}

/// `watch` alone, then a prompt, on one running host.
fn a_later_livecpp_goes_on(project: &Project) {
    let mut host = Running(Command::new(project.root.join(HOST)).env("LIVECPP_LISTEN", "1").spawn().unwrap());
    let pid = host.0.id().to_string();
    while !livecpp::host::Host::listening().unwrap().iter().any(|(it, _)| *it == host.0.id()) {
        assert!(host.0.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    // The sources are ahead of the executable by all the saves so far.
    let mut watch =
        Running(project.livecpp(&["watch", "--attach", &pid]).stderr(Stdio::piped()).spawn().unwrap());
    let log = Log::of(watch.0.stderr.take().unwrap());
    log.expect("replaced");
    project.edit("game.cpp", "value * 3", "value * 4");
    log.expect("game.cpp: replaced `scale(int)`");
    drop(watch);
    let mut prompt = project.prompt(&["--attach", &pid]);
    assert_eq!(prompt.value("stored(1)"), "4");
    prompt.ok("int scale(int value) { return value * 5; }");
    prompt.leave();
    let mut prompt = project.prompt(&["--attach", &pid]);
    assert_eq!(prompt.value("scale_twice(1)"), "25");
    prompt.ok(".reset");
    assert_eq!(prompt.value("scale_twice(1)"), "16");
}

fn built(compiler: &str, arguments: &[&str]) -> Project {
    let project = Project::unpack("living", compiler);
    build(&project, compiler, arguments);
    project
}

fn build(project: &Project, compiler: &str, arguments: &[&str]) {
    let root = format!("-DLIVECPP_ROOT={ROOT}");
    let c_compiler = format!(
        "-DCMAKE_C_COMPILER={}",
        crate::support::on_path(if compiler == "g++" { "gcc" } else { "clang" }).display()
    );
    project.run("cmake", &[&["-GNinja", "-Bbuild", "-DLIVECPP=ON", &root, &c_compiler], arguments].concat());
    project.run("cmake", &["--build", "build"]);
}

struct Live<'a> {
    project: &'a Project,
    prompt: Prompt,
    log: Log,
}

impl<'a> Live<'a> {
    fn start(project: &'a Project, arguments: &[&str]) -> Self {
        let mut prompt = Prompt::of(
            project.livecpp(&["repl", "--json", "--watch"]).args(arguments).stderr(Stdio::piped()),
        );
        let log = Log::of(prompt.child.stderr.take().unwrap());
        log.expect("watching");
        Self { project, prompt, log }
    }

    fn saves_keep_state(&mut self) {
        self.check("count(), in_c(), constructions", "1114 1 2");
        self.save("game.cpp", "value * 2", "value * 3", "game.cpp: replaced `scale(int)`");
        self.save("game.cpp", "return 3;", "return 4;", "`Shape::sides() const`");
        self.save(
            "game.cpp",
            "return ++calls +",
            "return 10000 + ++calls +",
            "game.cpp: replaced `count()` (",
        );
        self.save("game.cpp", "\"green\"", "\"blue\"", "game.cpp: replaced `colour(int)`");
        self.save(
            "game.cpp",
            "int constructions",
            "// More lines.\n\nint constructions",
            "no function has changed",
        );
        self.check(
            "stored(1), scale_twice(1), shape->sides(), count(), constructions, colour(1)",
            "3 9 4 11118 2 blue",
        );

        // As an editor does that saves by renaming.
        let added = "#include <cstdio>\nnamespace more { Counted added(calls + 40), other(0); }\n\
                     static int helper() { std::fputs(\"\", stderr); throw more::added.value++; }\n\
                     int risky() { return helper(); }";
        self.project.write("new", self.project.read("game.cpp").replace("int risky() { return 0; }", added));
        fs_err::rename(self.project.root.join("new"), self.project.root.join("game.cpp")).unwrap();
        self.log.expect("`more::added`");
        self.save(
            "game.cpp",
            "[one] { return one * 0 + 1; }",
            "[one, two] { return one * 0 + two; }",
            "`with_closure()`",
        );
        self.check("guarded(), constructions, with_closure()", "42 4 4");
        self.save("game.cpp", "return thrown;", "return -thrown;", "`guarded()`");
        self.save("game.h", "return 10;", "return 20;", "`in_part()`|`bonus()`");
        self.save(
            "plain.c",
            "int in_c(void) {",
            "int new_in_c(void) { static int total = 7; return ++total; }\nint in_c(void) {",
            "added",
        );
        self.save(
            "plain.c",
            "total = 0;\n    return ",
            "total = 0;\n    return 100 * new_in_c() + ",
            "replaced `in_c`",
        );
        self.check("guarded(), constructions, spare(), in_part(), in_c()", "-43 4 21 220 802");

        for step in 1..4 {
            self.save(
                "game.cpp",
                &format!("value + {step};"),
                &format!("value + {};", step + 1),
                "`beat(int)`",
            );
        }
        self.prompt.ok("for (long start = beats; beats < start + 3;) {}");
        self.check("last_beat, wrong_beats", "1004 0");
    }

    fn typed_functions_replace(&mut self) {
        let reply = self
            .prompt
            .ok("int scale(int value) { return value * 7; }\nint Shape::sides() const { return 8; }");
        assert!(reply.stderr.contains("replaced the host's `scale(int)`"), "{}", reply.stderr);
        self.check("stored(1), scale_twice(1), corners(*shape)", "7 49 8");
        self.prompt.ok("int scale(int value) { return value * 10; }");
        self.check("scale_twice(1)", "100");
        self.prompt.ok(".undo 2");
        self.check("scale_twice(1)", "49");
        self.save("game.cpp", "return 4;", "return 5;", "the prompt's `Shape::sides() const` stays in force");
        self.check("corners(*shape)", "8");
        self.prompt.ok(".reset");
        self.check("stored(1), scale_twice(1), corners(*shape)", "3 9 5");

        let reply =
            self.prompt.ok("int undeclared() { return 500; }\nint corners(const Shape&) { return -1; }");
        assert!(
            reply.stderr.contains("`corners(") && !reply.stderr.contains("undeclared"),
            "{}",
            reply.stderr
        );
        self.prompt.fails("int absent(); int spare() { return absent(); }", "link");
        self.prompt.fails("int spare() { return 0; }\nthrow 1;", "exception");
        self.prompt
            .ok("int beat(int value) { return value + 9; }\nfor (long start = beats; beats < start + 3;) {}");
        self.check("spare(), undeclared(), last_beat, wrong_beats", "21 500 1009 0");
        self.prompt.ok(".reset");
    }

    fn unsafe_saves_are_refused(&mut self) {
        for (file, old, new, reason) in [
            (
                "game.h",
                "int size = 1;",
                "int size = 1, weight = 2;",
                "the layout or virtual table of `Shape` has changed",
            ),
            (
                "game.h",
                "virtual int sides",
                "virtual void grow() {}\nvirtual int sides",
                "virtual table of `Shape`",
            ),
            ("game.cpp", "static int calls", "static float calls", "the type or size of `calls` has changed"),
            ("game.cpp", "value * 3", "value * nothing", "the compiler failed"),
            (
                "game.cpp",
                "value * 3;",
                "value * 3 + corners(*shape) + []{ int absent(); return absent(); }();",
                "undefined symbol `absent()`",
            ),
            (
                "game.cpp",
                "int undeclared()",
                "Counted bad(risky());\nint undeclared()",
                "new variable threw int",
            ),
        ] {
            let text = self.project.read(file);
            self.save(file, old, new, reason);
            self.project.write(file, text);
            self.log.expect(" ms)");
        }
        self.check("scale_twice(1), corners(*shape), constructions", "9 5 4");
    }

    #[track_caller]
    fn save(&self, file: &str, old: &str, new: &str, told: &str) {
        self.project.edit(file, old, new);
        self.log.expect(told);
    }

    /// Each expression is evaluated in turn.
    #[track_caller]
    fn check(&mut self, expressions: &str, printed: &str) {
        assert_eq!(self.prompt.print(&Vec::from_iter(expressions.split(", "))), printed, "{expressions}");
    }
}

/// What livecpp prints by itself.
struct Log(Receiver<String>);

impl Log {
    fn of(stderr: impl Read + Send + 'static) -> Self {
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            BufReader::new(stderr).lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Self(lines)
    }

    /// Waits for a line with one of the texts between the bars.
    #[track_caller]
    fn expect(&self, texts: &str) {
        loop {
            let line = self.0.recv_timeout(PATIENCE).expect(texts);
            eprintln!("{line}");
            if texts.split('|').any(|text| line.contains(text)) {
                return;
            }
            assert!(!line.starts_with("error: "), "expected {texts}");
        }
    }
}

struct Running(std::process::Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
