//! A project that is built with MinGW, and whose host runs under Wine.

use crate::support::foreign_host::*;
use crate::support::{Project, Prompt, WINDOWS, finish, keep_wine_running};
use std::path::PathBuf;

const START: [&str; 4] = ["app", "--cmake-arg=-DCMAKE_TOOLCHAIN_FILE=mingw.cmake", "--", "a word"];

/// One host for all, since building it takes most of the time.
#[test]
fn a_project_for_windows_has_the_whole_prompt() {
    keep_wine_running();
    let project = Project::unpack("windows", "g++");
    let prompt = &mut project.prompt(&START);
    prompt.ok("#include <cassert>\n#include <csignal>\n#include <thread>\nstd::map<int, long> kept{{0, 0}, {1, 42}};");
    it_shares_the_hosts_state(prompt);
    it_reaches_what_is_private(prompt);
    plugins_import_from_the_host_and_each_other(prompt);
    the_host_calls_the_latest_body(prompt);
    faults_end_only_the_submission(prompt);
    interrupts_leave_no_lock_held(prompt);
    assert_eq!(prompt.value("kept[1]"), "42");
    a_dead_host_is_restarted(prompt);
    assert_eq!(prompt.leave(), Some(0));
}

fn it_shares_the_hosts_state(prompt: &mut Prompt) {
    assert_eq!(prompt.value("shared = 7; ++tickets(); read_shared() + unused_by_the_program()"), "13");
    // The DLL polls, on the main thread.
    assert_eq!(prompt.value("depth * engine_speed"), "12");
    let caught =
        "int sides = 0; try { throw_shape(); } catch (const Shape& shape) { sides = shape.sides(); }";
    let derived = "struct Square : Shape {}; sides + (dynamic_cast<Square*>(make_shape()) ? 10 : 0)";
    assert_eq!(prompt.value(&format!("{caught}\n{derived}")), "3");
    assert!(prompt.value("(const char*)0x7000").starts_with("0x7000"));
    let reply = prompt.ok(r#"std::cout << "é\n"; std::fputs("and\n", stderr);"#);
    assert_eq!((&*reply.stdout, &*reply.stderr), ("é\n", "and\n"));

    let message = prompt.fails("engine_turns", "link").error.message;
    assert!(
        message.contains("`engine_turns`") && message.contains("inline data of libengine.dll"),
        "{message}"
    );
}

fn it_reaches_what_is_private(prompt: &mut Prompt) {
    assert_eq!(prompt.value("argument"), "\"a word\"");
    assert_eq!(prompt.value("make_shape()->secret + fuel"), "79");
    assert_eq!(prompt.value("*make_shape()"), "{ .secret = 9 }");
}

fn plugins_import_from_the_host_and_each_other(prompt: &mut Prompt) {
    let before = plugins(prompt);
    prompt.ok("kept[0] += read_shared();");
    let after = plugins(prompt);
    assert_eq!(after[..before.len()], before, "a DLL in use has been written to");
    let dll = goblin::pe::PE::parse(&after.last().unwrap().1).unwrap();
    let source = |name: &str| dll.imports.iter().find(|import| import.name.contains(name)).unwrap().dll;
    assert_eq!((source("read_shared"), source("kept")), ("app.exe", "plugin-1.dll"));
}

/// Each that the host has loaded, oldest first.
fn plugins(prompt: &mut Prompt) -> Vec<(PathBuf, Vec<u8>)> {
    let children = format!("/proc/{0}/task/{0}/children", prompt.child.id());
    let children = fs_err::read_to_string(children).unwrap();
    let maps: String = children
        .split_whitespace()
        .flat_map(|it| std::fs::read_to_string(format!("/proc/{it}/maps")))
        .collect();
    let mut paths: Vec<PathBuf> = maps
        .lines()
        .filter(|it| it.contains("/plugin-"))
        .map(|it| it[it.find('/').unwrap()..].into())
        .collect();
    paths.dedup();
    paths.into_iter().map(|path| (path.clone(), fs_err::read(path).unwrap())).collect()
}

fn faults_end_only_the_submission(prompt: &mut Prompt) {
    prompt.ok("int* volatile nowhere = nullptr;\n\
               int descend(int depth) { std::string name(100, 'x'); return descend(depth + 1) + name.size(); }\n\
               int& lazy() { static int value = *nowhere; return value; }");
    for (code, kind, cause) in [
        ("read_through(nowhere);", "signal", "as they were: read_through(int const*)"),
        ("((void (*)())nowhere)();", "signal", "segmentation fault"),
        ("descend(0);", "signal", "stack overflow"),
        ("descend(1);", "signal", "stack overflow"),
        ("lazy();", "signal", "in lazy()"),
        ("lazy() = 1;", "signal", "segmentation fault at address 0x0"),
        ("shared = 1 / (shared - 7) + shared / (shared - 7);", "signal", "division by zero"),
        ("printf(\"%s\", (char*)nowhere + 8);", "signal", "segmentation fault"),
        ("__builtin_trap();", "signal", "illegal instruction"),
        ("assert(nowhere);", "signal", "assertion `nowhere` failed"),
        ("give_up();", "signal", "exit(4) was called"),
        ("[]() noexcept { std::stoi(\"x\"); }();", "signal", "std::terminate() was called"),
        ("std::stoi(\"x\");", "exception", "std::invalid_argument"),
        ("throw_shape();", "exception", "in throw_shape() at "),
    ] {
        let error = prompt.fails(&format!("++kept[0];\n{code}"), kind).error;
        assert!(error.message.contains(cause) && error.line == Some(2), "{code}\n{error:?}");
    }
    assert_eq!(prompt.ok("std::thread([] { printf(\"unlocked\"); }).join();").stdout, "unlocked");
    assert_host_runs(prompt);
}

fn interrupts_leave_no_lock_held(prompt: &mut Prompt) {
    let loops = [
        ("for (;;) update_ledger();", 25),
        ("for (;;) { std::lock_guard<std::mutex> lock(ledger_mutex); ++kept[0]; }", 25),
        ("for (;;) { std::vector<std::string> names(9, std::string(3000, 'x')); }", 10),
        ("for (;;) try { std::stoi(\"x\"); } catch (...) {}", 10),
        ("for (;;) {}", 1),
        ("std::this_thread::sleep_for(std::chrono::hours(1));", 1),
    ];
    each_stops_at_one_interrupt(prompt, &loops);
    the_host_is_abandoned_at_the_second(prompt);

    start_running(prompt, "{ std::mutex own; std::thread([&] { own.lock(); }).join(); own.lock(); }");
    std::thread::sleep(std::time::Duration::from_millis(500));
    let reply = interrupt(prompt, std::time::Duration::from_millis(500));
    let reply = reply.or_else(|| interrupt(prompt, std::time::Duration::from_secs(60)));
    assert_eq!(reply.unwrap().error.kind, "interrupted");
}

fn a_dead_host_is_restarted(prompt: &mut Prompt) {
    let reply = prompt.submit("std::thread([] { exit(9); }).join();");
    assert!(reply.error.message.contains("exited with status 9"), "{:?}", reply.error);
    prompt.ok(".restart");
    assert_eq!(prompt.value("read_shared()"), "0");
}

/// The macro says `dllexport` in the host and `dllimport` in plugins.
#[test]
fn an_annotated_host_offers_what_its_macro_marks() {
    keep_wine_running();
    let project = Project::unpack("windows", "g++");
    project.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(app CXX)\nset(CMAKE_CXX_STANDARD 17)\nadd_executable(app main.cpp)\n");
    project.write("api.h", "#pragma once\n");
    project.write("main.cpp", "#include \"api.h\"\nint main() {}\n");
    project.ok(&["init", "--yes", START[1]]);
    project.write(
        "api.h",
        "#pragma once\n#include <app_api.h>\nAPP_API extern int level;\n\
                            struct APP_API Scene { virtual int size() const; static int count; };\n\
                            inline int shared = 0;\nAPP_API int read_shared();\nint unmarked();\n",
    );
    project.write("main.cpp", "#include \"api.h\"\nint level = 3, Scene::count = 4;\nint Scene::size() const { return 5; }\n\
                               int read_shared() { return shared; }\nint unmarked() { return 6; }\nint main() {}\n");
    project.write("livecpp.toml", "exports = \"annotated\"\n");

    // It returns from main at once, so it is held before.
    let prompt = &mut project.prompt(&START[..2]);
    assert_eq!(prompt.value("shared = 7; level + Scene::count + Scene().size() + read_shared()"), "19");
    prompt.ok("__declspec(dllexport) int bump() { return ++shared; }");
    assert_eq!(prompt.value("bump(); read_shared()"), "8");
    assert!(prompt.fails("unmarked()", "link").error.message.contains("undefined symbol `unmarked()`"));
    assert_eq!(prompt.leave(), Some(0));
}

#[test]
fn the_option_for_libraries_is_refused() {
    let finished = finish(crate::support::livecpp(&["repl", "-lm"]).args(WINDOWS.arguments()), "1");
    assert!(finished.status == 2 && finished.stderr.contains("load the DLL with .L"), "{finished:?}");
}
