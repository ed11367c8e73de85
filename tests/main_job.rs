//! livecpp's main job, on its fast path, with the compiler and the CMake on PATH. `cargo xtask ci matrix` runs this
//! on each of its toolchains, and tells what is particular to one:
//!
//! - `LIVECPP_TEST_MODULES` is set if it can build C++20 modules.
//! - `LIVECPP_TEST_OFF` names a short cut that must fail its proof there.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use crate::support::{Project, Prompt, VerboseLog, eventually};

#[test]
fn gcc() {
    check("g++", &[]);
}

#[test]
fn clang() {
    check("clang++", &["GCC extension"]);
}

fn check(compiler: &str, off: &[&str]) {
    // g++ cannot build modules in a path that is not ASCII.
    let project = Project::unpack("whole_job", compiler).moved_to("my game");
    let has_modules = std::env::var_os("LIVECPP_TEST_MODULES").is_some();
    let modules = format!("--cmake-arg=-DWITH_MODULES={has_modules}");
    // Since CMake 4.2, this moves the objects.
    project.ok(&["init", "--yes", &modules, "--cmake-arg=-DCMAKE_INTERMEDIATE_DIR_STRATEGY=SHORT"]);
    project.edit("livecpp_prelude.h", "#include \"late.h\"", "");
    only_these_short_cuts_are_off(&project, off);

    let mut command = project.livecpp(&["repl", "--json", "--watch"]);
    let log = VerboseLog::of(&mut command);
    let prompt = &mut Prompt::of(&mut command);
    assert_eq!(prompt.print(&["player.name", "total()", "score()"]), "Ada 10 31");
    assert!(log.text().contains("link: no linker is needed"), "{}", log.text());
    assert!(
        !log.text().contains("without the extension") && !log.text().contains("the plain way"),
        "{}",
        log.text()
    );

    assert_eq!(prompt.value("player.lives = 4; player.secret() + rounds"), "16");
    let fault = prompt.fails("player.level = 8;\nread_through(nullptr);", "signal").error;
    assert!(fault.message.contains("read_through") && fault.message.contains("rules.cpp:5"), "{fault:?}");
    assert_eq!((fault.line, &*prompt.value("player.level")), (Some(2), "8"));
    // The C library aborts while it holds the heap's lock.
    prompt.fails("{ void *big = malloc(9000), *next = malloc(9000); free(big); free(big); }", "signal");

    prompt.ok("int score() { return 2; }");
    project.edit("rules/rules.cpp", "return 5;", "return 21;");
    log.wait_for("rules.cpp: replaced `price()`");
    eventually(|| prompt.print(&["total()", "score()"]) == "42 2");

    project.edit("late.h", "first = 1, second = 2", "second = 2, first = 1");
    assert_eq!(prompt.value("#include \"late.h\"\nlate.second"), "2");
    if has_modules {
        assert!(prompt.fails("import bonus;", "compile").error.message.contains("cannot import a module"));
    }
    assert_eq!(prompt.leave(), Some(0));
}

fn only_these_short_cuts_are_off(project: &Project, off: &[&str]) {
    let (report, particular) = (project.ok(&["doctor"]), std::env::var("LIVECPP_TEST_OFF").ok());
    let found =
        report.lines().filter_map(|line| line.strip_prefix("off     short cut   ")?.split(':').next());
    assert_eq!(
        Vec::from_iter(found),
        Vec::from_iter(off.iter().copied().chain(particular.as_deref())),
        "{report}"
    );
    assert_eq!(report.matches("short cut").count(), 7, "{report}");
}
