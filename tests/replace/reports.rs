//! Each edit is applied and named, or else the report says why it is not in effect.

use super::watched::Watched;
use crate::support::{COMPILERS, Project};
use rstest::rstest;

#[rstest]
fn each_edit_is_applied_or_explained(
    #[values((COMPILERS[0], "Debug"), (COMPILERS[1], "Release"))] build: (&str, &str),
) {
    let host = Watched::start(Project::unpack("edited", build.0), build.0, build.1);
    constants_get_their_new_values(&host);
    lambdas_keep_their_code_when_in_doubt(&host);
    changed_types_are_refused(&host);
    only_new_warnings_show(&host);
}

#[track_caller]
fn edit(host: &Watched, file: &str, old: &str, new: &str, told: &str, notes: &[&str]) {
    let text = host.project.read(file);
    assert!(text.contains(old), "{file} lacks {old}");
    let printed = host.save(file, text.replace(old, new));
    assert!(
        printed.lines().count() == 1 && printed.contains(&format!("{file}: ")) && printed.contains(told),
        "{printed}"
    );
    notes.iter().for_each(|note| host.expect_note(note));
}

#[track_caller]
fn check(host: &Watched, expected: &str) {
    let answers = host.ask();
    assert!(expected.split(' ').all(|it| answers.iter().any(|answer| answer == it)), "{answers:?}");
}

fn constants_get_their_new_values(host: &Watched) {
    check(host, "registered=1 limit=2 motto=2 sizes=8515 tables=511 kept=640144");
    edit(host, "game.cpp", "{1, 2}", "{1, 3, 4}", "`limits`", &[]);
    edit(host, "game.cpp", "\"go\"", "\"stop\"", "`motto`, `say_elsewhere()`", &[]);
    edit(host, "game.h", "{4, 5}", "{4, 6}", "`speeds`", &[]);
    edit(host, "game.h", "\"C\"", "\"F#\"", "`Tune::key`", &[]);
    edit(host, "game.cpp", "\"major\"", "\"lydian\"", "`Tune::mode`", &[]);
    edit(host, "game.cpp", "names[] = {\"a\", \"b\"", "names[] = {\"a\", \"c\", \"d\"", "`names`", &[]);
    edit(
        host,
        "game.cpp",
        "used[] = {\"a\", \"b\"",
        "used[] = {\"a\", \"c\"",
        "nothing",
        &["`used` keeps its value"],
    );
    edit(host, "game.cpp", "\"live\"", "\"later\"", "nothing", &["`state` keeps its value"]);
    edit(
        host,
        "game.cpp",
        "say(\"registered\", 1)",
        "say(\"registered\", 2)",
        "replaced the lambda at game.cpp:19 (",
        &[],
    );
    check(host, "registered=2 limit=3 motto=4 sizes=8526 tables=621 kept=640144");
    // The two share a statement, and `first_word` still points to the old word.
    edit(host, "game.cpp", "\"built\"", "\"rebuilt\"", "`made`", &[]);
    edit(host, "game.cpp", "\"four\"", "\"two\"", "`twice`, `word`", &[]);
    check(host, "sizes=6726 kept=640344");
    assert_eq!(host.ask().iter().filter(|it| it.starts_with("registered")).count(), 1);

    check(host, "parts=13226");
    for (old, new, expected) in [
        ("base = \"a\"", "base = \"ab\"", "parts=23226"),
        ("HEIGHT = 3", "HEIGHT = 4", "parts=24226"),
        ("return 2 * n;", "return 3 * n;", "parts=24326"),
        ("font = \"ab\"", "font = \"abc\"", "parts=24336"),
        ("[six = 6]", "[six = 7]", "parts=24337"),
    ] {
        edit(host, "game.cpp", old, new, "replaced", &[]);
        check(host, expected);
    }

    let text = host.project.read("game.cpp");
    let (start, end) = text.split_once("void tick() {").unwrap();
    let added = b"static std::string accent = \"caf\xe9\";\nstatic bool late = on_pointer(\"\", [] { say(\"late\", accent.size()); });\nvoid tick() {";
    let mut text = [start.as_bytes(), added, end.as_bytes()].concat();
    assert!(host.save("game.cpp", &text).contains("`accent`"));
    check(host, "late=4");
    let at = text.windows(13).position(|it| it == b"accent.size()").unwrap() + 13;
    text.splice(at..at, *b" + 1");
    assert!(host.save("game.cpp", &text).contains("replaced the lambda"));
    check(host, "late=5");
    host.save("game.cpp", String::from_utf8_lossy(&text).as_bytes());
    host.expect_note("`accent` keeps its value");
}

fn lambdas_keep_their_code_when_in_doubt(host: &Watched) {
    let (save, load) = ("on(\"save\", [] { say(\"save\", 1); });", "on(\"load\", [] { say(\"load\", 2); });");
    edit(
        host,
        "game.cpp",
        save,
        load,
        "`set_up(int)`",
        &["the lambda that was at game.cpp:29 cannot be followed"],
    );
    edit(host, "game.cpp", "say(\"load\", 2)", "say(\"load\", 3)", "the lambda at game.cpp:29", &[]);
    check(host, "save=1");
    let calls: u32 = host.ask().iter().find_map(|it| it.strip_prefix("quit=")?.parse().ok()).unwrap();
    let captures = "[zero, more = 100] { static int calls; say(\"quit\", more + zero";
    let note = "the lambda at game.cpp:30 now captures";
    edit(
        host,
        "game.cpp",
        "[zero] { static int calls; say(\"quit\", zero",
        captures,
        "`set_up(int)`",
        &[note],
    );
    host.project.write("set up", "");
    check(host, &format!("save=1 load=3 quit={} quit={}", calls + 1, calls + 102));
    edit(
        host,
        "game.h",
        "COUNT(\"a\", 1)",
        "COUNT(\"b\", 1)",
        "replaced",
        &["`total` at game.h:5 cannot be followed"],
    );
    check(host, "b=1");
    edit(host, "game.h", "tick_in_header()", "tick_in_header(int = 0)", " ms)", &[]);
    check(host, "b=2");
}

fn changed_types_are_refused(host: &Watched) {
    for (file, old, new, reason) in [
        ("game.cpp", "v1::Cfg cfg", "v2::Cfg cfg", "the type or size of `cfg` has changed"),
        ("game.cpp", "LOW, HIGH", "LOW, MIDDLE, HIGH", "the value of `HIGH` has changed"),
        (
            "world.h",
            "int total = 0;",
            "int total = 0, depth = 0;",
            "`Zone` has changed at `depth`, and existing objects have the old one; take the edit back",
        ),
    ] {
        let text = host.project.read(file);
        edit(host, file, old, new, reason, &[]);
        assert!(host.save(file, text).contains("no function has changed"));
    }
    edit(host, "game.cpp", "v1::Cfg cfg", "v3::Cfg cfg", "no function has changed", &[]);
    edit(host, "game.cpp", "LONGEST = 3", "LONGEST = 4", "`set_up(int)`", &[]);
}

/// The file has had a warning about `spare` all along.
fn only_new_warnings_show(host: &Watched) {
    let told = host.save(
        "game.cpp",
        host.project.read("game.cpp").replace("void tick() {", "\nvoid tick() { int idle;"),
    );
    assert!(told.contains("idle") && !told.contains("spare"), "{told}");
    edit(host, "game.cpp", "int idle;", "int idle; say(\"more\", 0);", "`tick()`", &[]);
}
