//! `livecpp::Script` and `livecpp::Module`, in a host that works them by the orders on its stdin.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::Scripts;
use crate::support::{COMPILERS, Prompt, ROOT, build_project, on_path, succeed};

const FIXTURE: &str = "tests/fixtures/scripts";
const LIVECPP: &str = env!("CARGO_BIN_EXE_livecpp");

struct App {
    scripts: Scripts,
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl App {
    fn start(compiler: &str, program: &str) -> App {
        Self::of(&build_project(FIXTURE, compiler, &[]), program, Scripts::new())
    }

    /// From a copy of its sources, which lie among the scripts.
    fn start_editable(compiler: &str) -> App {
        let scripts = Scripts::new();
        for name in ["CMakeLists.txt", "api.h", "main.cpp"] {
            let text = fs_err::read_to_string(format!("{ROOT}/{FIXTURE}/{name}")).unwrap();
            scripts.write(name, text.replace("../../../cmake/LiveCpp.cmake", "${ROOT}/cmake/LiveCpp.cmake"));
        }
        let mut configure = Command::new("cmake");
        configure.args(["-GNinja", "-DLIVECPP=ON", &format!("-DROOT={ROOT}"), "-Bbuild"]);
        succeed(configure.current_dir(scripts.path("")).env("CXX", on_path(compiler)));
        succeed(Command::new("ninja").current_dir(scripts.path("build")));
        Self::of(&scripts.path("build"), LIVECPP, scripts)
    }

    fn of(build: &Path, program: &str, scripts: Scripts) -> App {
        let mut command = Command::new(build.join("scripted"));
        command.envs(scripts.command(&[]).get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.env("LIVECPP_PROGRAM", program).current_dir(scripts.path("")).stderr(Stdio::null());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        App { scripts, answers: BufReader::new(child.stdout.take().unwrap()), child }
    }

    fn order(&mut self, words: &[&str]) -> String {
        writeln!(self.child.stdin.as_ref().unwrap(), "{}", words.join("\t")).unwrap();
        let mut answer = String::new();
        self.answers.read_line(&mut answer).unwrap();
        answer.trim_end().to_owned()
    }

    fn call(&mut self, name: &str, argument: i32) -> String {
        self.order(&["call", name, &argument.to_string()])
    }

    /// Saves by a rename, and returns the version and the error once the host has polled the change.
    fn save(&mut self, name: &str, text: &str) -> String {
        self.scripts.write("saving", text);
        fs_err::rename(self.scripts.path("saving"), self.scripts.path(name)).unwrap();
        self.order(&["await"])
    }

    #[track_caller]
    fn refuses(&mut self, name: &str, text: &str, reason: &str) {
        let state = self.save(name, text);
        assert!(state.contains(reason), "{text}: {state}");
    }

    fn maps(&self) -> String {
        fs_err::read_to_string(format!("/proc/{}/maps", self.child.id())).unwrap()
    }

    fn compiler_process(&self) -> Pid {
        let threads = fs_err::read_dir(format!("/proc/{}/task", self.child.id())).unwrap();
        let lists = threads.filter_map(|it| std::fs::read_to_string(it.ok()?.path().join("children")).ok());
        Pid::from_raw(lists.collect::<String>().trim().parse().unwrap())
    }
}

impl Drop for App {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        assert!(self.child.wait().unwrap().success() || std::thread::panicking());
    }
}

#[test]
fn functions_follow_the_file_and_a_bad_version_changes_nothing() {
    for mut app in [App::start_editable(COMPILERS[0]), App::start(COMPILERS[1], LIVECPP)] {
        let first = "#include \"api.h\"\nint score = host_twice(5);\n\
                     int step(int n) { shared_count += n; return score += n; }\n\
                     namespace game { int peek(int) { return score + host_hidden(); } }";
        app.scripts.write("s.cpp", first);
        app.order(&["open", "s.cpp"]);
        assert_eq!([app.call("step", 1), app.call("step", 2), app.order(&["count"])], ["11", "13", "3"]);
        // Asking for another function does not start the script again.
        assert_eq!([app.call("game::peek", 0), app.order(&["load"])], ["1013", "1"]);

        let peek = "namespace game { int peek(int) { return 0; } }";
        app.refuses("s.cpp", "\nint step(int n) { return nope; }", "s.cpp:2:26: error");
        app.refuses("s.cpp", "int step(int n) { return 0; }", "no function `game::peek`");
        app.refuses(
            "s.cpp",
            &format!("float step(int) {{ return 0; }} {peek}"),
            "no function `step` of the type",
        );
        app.refuses("s.cpp", &format!("static int step(int) {{ return 0; }} {peek}"), "makes it static");
        app.refuses(
            "s.cpp",
            &format!("int gone(); int step(int) {{ return gone(); }} {peek}"),
            "undefined symbol",
        );
        app.refuses("s.cpp", &format!("#include \"new.h\"\nint step(int) {{ return NEW; }} {peek}"), "new.h");
        assert_eq!(app.call("step", 1), "14");

        assert_eq!([app.save("new.h", "#define NEW 5"), app.call("step", 0)], ["2", "5"]);
        app.scripts.write("new.h", "#define NEW 6");
        assert_eq!(app.order(&["arrival"]), "arrived");
        assert_eq!(app.call("step", 0), "5", "only poll() swaps");
        assert_eq!([app.order(&["await"]), app.call("step", 0)], ["3", "6"]);
        assert_eq!([app.save("s.cpp", first), app.call("step", 1)], ["4", "11"]);

        // By now the opening lines are precompiled, which must not hide an edit or shift a line.
        let headed =
            |value: &str| format!("/* it */\n#include \"new.h\"\nint step(int) {{ return {value}; }} {peek}");
        app.save("s.cpp", &headed("NEW"));
        app.refuses("s.cpp", &headed("nope"), "s.cpp:3:24: error");
        assert_eq!([app.save("s.cpp", &headed("NEW + 1")), app.call("step", 0)], ["6", "7"]);
        assert_eq!([app.save("new.h", "#define NEW 8"), app.call("step", 0)], ["7", "9"]);

        // A header of the host's stays as the host saw it.
        if let Ok(api) = fs_err::read_to_string(app.scripts.path("api.h")) {
            app.scripts.write("api.h", api.replace("int x, y;", "int x, y, z;"));
            let sized = format!("#include \"api.h\"\nint step(int) {{ return sizeof(Point); }} {peek}");
            assert_eq!([app.save("s.cpp", &sized), app.call("step", 0)], ["8", "8"]);
        }

        assert!(app.maps().contains("/module-"));
        app.order(&["close"]);
        assert!(!app.maps().contains("/module-"));
    }
}

#[test]
fn c_scripts_are_checked_too_and_outlive_the_compiler_process() {
    for flags in ["", "--compiler tcc"] {
        let mut app = App::start(COMPILERS[0], LIVECPP);
        app.order(&["open", "s.c", flags]);
        assert_eq!(app.order(&["point", "area"]), "none");
        assert!(app.order(&["state"]).contains("s.c"));
        let script = |parameter: &str, factor: i32| {
            format!(
                "#include \"api.h\"\nint score = {factor};\n\
                 int area(const struct Point* p, {parameter} b) {{ return host_twice(p->x * p->y) * score * b; }}"
            )
        };
        assert_eq!([app.save("s.c", &script("_Bool", 1)), app.order(&["point", "area"])], ["1", "24"]);
        app.refuses("s.c", &script("float", 2), "no function `area` of the type");

        kill(app.compiler_process(), Signal::SIGKILL).unwrap();
        assert_eq!([app.save("s.c", &script("_Bool", 3)), app.order(&["point", "area"])], ["2", "72"]);
        assert!(app.maps().lines().all(|line| !line.contains("[stack]") || line.contains(" rw-p ")));
    }
}

#[test]
fn modules_are_built_from_any_thread_and_unloaded_one_by_one() {
    let mut app = App::start(COMPILERS[0], LIVECPP);
    for flags in ["-O2 -march=native", "--compiler tcc"] {
        // Two threads build each text, and each gets its own variable.
        assert_eq!(app.order(&["threads", flags]), "11223344");
        assert_eq!(app.order(&["module", &format!("{flags} -DN=7"), "int entry(void) { return N; }"]), "7");
        assert!(app.maps().contains("/module-"));
        app.order(&["unload"]);
        assert!(!app.maps().contains("/module-"));
        assert!(app.order(&["module", flags, "int entry(void) { return nope; }"]).contains("made.c:1"));
    }
    assert!(
        app.order(&["module", "--compiler no-such", ""]).contains("`no-such` from --compiler was not found")
    );
    let mut alone = App::start(COMPILERS[0], "no-such");
    assert!(alone.order(&["module", "", ""]).contains("cannot start `no-such`"));
}

#[test]
fn both_work_at_a_prompt_with_no_project() {
    let scripts = Scripts::new();
    scripts.write("s.cpp", "int next(int n) { return n + 1; }");
    let mut prompt = Prompt::of(&mut scripts.command(&["repl", "--json"]));
    prompt.ok("#include <livecpp/livecpp.h>\n#include <livecpp/module.h>");
    let script = r#"livecpp::Script("s.cpp").function<int(int)>("next")(1)"#;
    let module = r#"*(int*)livecpp::Module::compile({"int n = 3;", "n.c"}).find("n")"#;
    assert_eq!(prompt.print(&[script, module]), "2 3");
}
