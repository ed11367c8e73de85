//! With clang, lines borrow the standard functions that earlier ones instantiated. No result may show it.

mod support;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use support::Prompt;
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
    /// Returns once each of `lines` borrows.
    fn after_learning(lines: &[&str]) -> Session {
        let folder = support::folder();
        let log = folder.path().join("log");
        let mut command = support::livecpp(&["repl", "--json", "-v", "--compiler", "clang++"]);
        let prompt = Prompt::of(command.current_dir(&folder).stderr(std::fs::File::create(&log).unwrap()));
        let mut session = Session { prompt, log, folder };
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

    fn log(&self) -> String {
        fs_err::read_to_string(&self.log).unwrap()
    }
}

#[test]
fn borrowed_functions_behave_as_a_lines_own() {
    let front = "[] { std::vector<std::string> v{\"a\"}; v.push_back(\"b\"); return v.at(0 * #).size(); }()";
    let mut session = Session::after_learning(&[LAST, front]);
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
    let backwards = "{ template <class P> bool operator()(const P& a, const P& b) const { return b < a; } };";
    let partial = format!("template <class T> struct std::less<std::pair<T, T>> {backwards}");
    let mut session = Session::after_learning(&[LAST, REVERSED]);
    let mut changes = |declaration: &str, line: &str, expected: &str| {
        session.prompt.ok(declaration);
        assert_eq!(session.value(line), expected, "{declaration}");
        session.prompt.ok(".undo 2");
        assert!(session.borrows(LAST), "{declaration}");
    };
    changes(&partial, LAST, "1");
    changes("namespace std { inline void swap(string&, string&) {} }", REVERSED, "\"a\"");
    let counting = "int news; void* operator new(std::size_t size) { ++news; return std::malloc(size); }";
    changes(counting, &format!("(void)({LAST}), news"), "2");

    session.prompt.ok(&format!("template <> struct std::less<std::pair<short, short>> {backwards}"));
    assert_eq!(session.value(LAST), "1");

    let mut session = Session::after_learning(&[LAST]);
    fs_err::write(session.folder.path().join("order.h"), partial).unwrap();
    session.prompt.ok("#include \"order.h\"");
    assert_eq!(session.value(LAST), "1");
}
