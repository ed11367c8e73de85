//! In a pause, livecpp builds the standard functions that lines instantiated, and precompiles the headers that
//! they included. No result may show it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::support::{COMPILERS, Prompt};
use tempfile::TempDir;

/// Each has a `#` for a number that keeps it out of the cache. With `begin()` it would be optimised.
const LAST: &str = "(--std::set<std::pair<short, short>>{{1, 0}, {2, 0}}.end())->first + 0 * #";
const REVERSED: &str = "[] { std::vector<std::string> v{\"a\", \"b\"}; std::reverse(v.data(), v.data() + 2); return v.at(0 * #); }()";

struct Session {
    prompt: Prompt,
    log: PathBuf,
    folder: TempDir,
}

impl Session {
    fn start(compiler: &str) -> Session {
        Session::with(&["--compiler", compiler])
    }

    fn with(arguments: &[&str]) -> Session {
        let folder = crate::support::folder();
        let log = folder.path().join("log");
        let mut command = crate::support::livecpp(&[&["repl", "--json", "-v"], arguments].concat());
        let prompt = Prompt::of(command.current_dir(&folder).stderr(std::fs::File::create(&log).unwrap()));
        Session { prompt, log, folder }
    }

    /// Returns once each of `lines` borrows.
    fn after_learning(compiler: &str, lines: &[&str]) -> Session {
        let mut session = Session::start(compiler);
        let deadline = Instant::now() + Duration::from_secs(90);
        while lines.iter().filter(|line| !session.borrows(line)).count() > 0 {
            assert!(
                Instant::now() < deadline,
                "nothing was borrowed\n{}",
                session.log().lines().filter(|it| it.len() < 300).collect::<Vec<_>>().join("\n")
            );
            let made = session.log().matches("are ready-made").count();
            let patience = Instant::now() + Duration::from_secs(5);
            while session.log().matches("are ready-made").count() == made && Instant::now() < patience {
                std::thread::sleep(Duration::from_millis(20));
            }
        }
        session
    }

    fn value(&mut self, line: &str) -> String {
        self.prompt.value(&line.replace('#', &fastrand::u16(..).to_string()))
    }

    /// Whether it borrows a good part of what it needs.
    fn borrows(&mut self, line: &str) -> bool {
        let start = self.log().len();
        self.value(line);
        let log = self.log();
        let counts = log[start..].split("compile: borrows ").skip(1);
        counts.filter_map(|rest| rest.split(' ').next()?.parse::<u32>().ok()).any(|count| count >= 4)
    }

    /// Includes a header that is worth precompiling, and returns whether it was.
    fn include_large(&mut self, name: &str, code: &str) -> bool {
        self.write_large(name, code);
        let (start, deadline) = (self.log().len(), Instant::now() + Duration::from_secs(90));
        self.prompt.ok(&format!("#include \"{name}\""));
        loop {
            if let Some((_, verdict)) = self.log()[start..].split_once("the session's headers are ") {
                return verdict.starts_with("precompiled");
            }
            assert!(Instant::now() < deadline, "{}", &self.log()[start..]);
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    fn write_large(&self, name: &str, code: &str) {
        let filler = format!("static_assert(true, \"{}\");\n", "filler ".repeat(100)).repeat(500);
        fs_err::write(self.folder.path().join(name), format!("{code}\n{filler}")).unwrap();
    }

    fn log(&self) -> String {
        fs_err::read_to_string(&self.log).unwrap()
    }
}

#[test]
fn borrowed_functions_behave_as_a_lines_own() {
    COMPILERS.into_iter().for_each(behave_as_own);
}

fn behave_as_own(compiler: &str) {
    let front = "[] { std::vector<std::string> v{\"a\"}; v.push_back(\"b\"); return v.at(0 * #).size(); }()";
    // The prelude has instantiated some of this one's functions, and never emits them.
    let wide = "[] { std::u16string u = u\"xy\"; u.append(3, u'z'); \
                return std::set<std::u16string>{u}.count(u) * u.size() + 0 * #; }()";
    let mut session = Session::after_learning(compiler, &[LAST, front, wide]);
    assert_eq!(session.value(wide), "5");
    // The session's own types have these names too.
    session.prompt.ok("struct pair {}; struct vector {}; struct set {};");
    assert!(session.borrows(LAST));
    assert_eq!(session.value(LAST), "2");

    session.prompt.ok("std::vector<std::string> words{\"a\"};");
    let thrown = session.prompt.fails("words.at(9);", "exception").error.message;
    assert!(thrown.contains("in std::vector<std::string>::at(unsigned long) at "), "{thrown}");
    let fault = session.prompt.fails("((std::vector<std::string>*)8)->push_back(\"b\");", "signal").error;
    assert!(
        fault.message.contains("in the submission") && !fault.message.contains("unfinished"),
        "{fault:?}"
    );
    assert_eq!(fault.line, Some(1));
    assert_eq!(session.prompt.value("words.at(0)"), "\"a\"");

    // A new host has none of them, and the cache has the line.
    session.prompt.ok(".restart");
    session.prompt.ok("struct pair {}; struct vector {}; struct set {};");
    session.prompt.ok("std::vector<std::string> words{\"a\"};");
    assert_eq!(session.prompt.value("words.at(0)"), "\"a\"");
}

#[test]
fn what_is_typed_later_still_changes_the_templates() {
    COMPILERS.into_iter().for_each(still_change);
}

fn still_change(compiler: &str) {
    let backwards = "{ template <class P> bool operator()(const P& a, const P& b) const { return b < a; } };";
    let partial = format!("template <class T> struct std::less<std::pair<T, T>> {backwards}");
    let mut session = Session::after_learning(compiler, &[LAST, REVERSED]);
    let mut changes = |declaration: &str, line: &str, expected: &str| {
        session.prompt.ok(declaration);
        assert_eq!(session.value(line), expected, "{declaration}");
        session.prompt.ok(".undo 2");
        assert!(session.borrows(LAST), "{declaration}");
    };
    changes(&partial, LAST, "1");
    changes("namespace std { inline void swap(string&, string&) {} }", REVERSED, "\"a\"");

    session.prompt.ok(&format!("template <> struct std::less<std::pair<short, short>> {backwards}"));
    assert_eq!(session.value(LAST), "1");

    let mut session = Session::after_learning(compiler, &[LAST]);
    fs_err::write(session.folder.path().join("order.h"), partial).unwrap();
    session.prompt.ok("#include \"order.h\"");
    assert_eq!(session.value(LAST), "1");
}

#[test]
fn a_precompiled_include_follows_edits_and_the_session() {
    for compiler in COMPILERS {
        let mut session = Session::start(compiler);
        session.prompt.ok("struct Before { int n = 1; }; int early = 5;");
        let header = |n| format!("#pragma once\ninline int answer() {{ return {n} + Before().n; }}");
        assert!(session.include_large("large.h", &header(1)), "{}", session.log());
        let start = session.log().len();
        assert_eq!(session.value("answer() + early + 0 * #"), "7");
        assert!(session.log()[start..].contains("livecpp-head.h"));
        session.prompt.ok("#include \"large.h\"\nint late = answer();");
        assert_eq!(session.prompt.fails("late;\nanswer(late);", "compile").error.line, Some(2));

        assert_eq!(session.prompt.value("answer()"), "2");
        session.write_large("large.h", &header(2));
        assert_eq!(session.prompt.value("answer()"), "3");

        assert!(session.include_large("second.h", "inline int second() { return early; }"));
        session.prompt.ok(".undo");
        session.prompt.fails("second()", "compile");
    }
}

#[test]
fn an_include_that_leaves_packing_on_keeps_it() {
    let mut session = Session::start("g++");
    assert!(!session.include_large("packing.h", "#pragma pack(1)"));
    assert_eq!(session.prompt.value("struct Packed { char c; int n; }; sizeof(Packed)"), "5");
}

#[test]
fn a_specialisation_in_the_prelude_does_not_stop_the_borrowing() {
    let host = crate::support::build_project("tests/fixtures/reach", "g++", &[]).join("reach");
    let mut session = Session::with(&[host.to_str().unwrap()]);
    assert!(session.include_large("large.h", ""), "{}", session.log());
    let start = session.log().len();
    assert_eq!(session.value("1 + 0 * #"), "1");
    assert!(session.log()[start..].contains("compile: borrows "), "{}", &session.log()[start..]);
}
