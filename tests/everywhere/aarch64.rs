//! A project that is cross-built for AArch64 Linux, and whose host runs under qemu.

use crate::support::foreign_host::*;
use crate::support::{AARCH64, Project, Prompt, finish, livecpp};

/// One host for all, since building it takes most of the time.
#[test]
fn a_cross_built_project_has_the_whole_prompt() {
    let project = Project::unpack("crossing", "g++");
    let prompt =
        &mut project.prompt(&["app", "--cmake-arg=-DCMAKE_TOOLCHAIN_FILE=aarch64.cmake", "--", "a word"]);
    prompt.ok("#ifndef __aarch64__\n#error\n#endif\n#include <unistd.h>\nstd::map<int, long> kept{{0, 0}, {1, 42}};");
    it_shares_the_hosts_state(prompt);
    the_host_calls_the_latest_body(prompt);
    faults_end_only_the_submission(prompt);
    interrupts_leave_no_lock_held(prompt);
    assert_eq!(prompt.value("kept[1]"), "42");
    assert_eq!(prompt.leave(), Some(0));
}

fn it_shares_the_hosts_state(prompt: &mut Prompt) {
    assert_eq!(prompt.value("shared = 7; read_shared() + unused_by_the_program()"), "12");
    assert_eq!(prompt.value("argument"), "\"a word\"");
    assert!(prompt.value("(const char*)0x7000").starts_with("0x7000"));
}

fn faults_end_only_the_submission(prompt: &mut Prompt) {
    prompt.ok("int* volatile nowhere = nullptr;\n\
               int descend(int depth) { std::string name(100, 'x'); return descend(depth + 1) + name.size(); }");
    for (code, kind, cause) in [
        ("read_through(nowhere);", "signal", "as they were: read_through(int const*)"),
        ("((void (*)())nowhere)();", "signal", "segmentation fault"),
        ("descend(0);", "signal", "stack overflow"),
        ("__builtin_trap();", "signal", "trap"),
        ("{ void *big = malloc(9000), *next = malloc(9000); free(big); free(big); }", "signal", "abort()"),
        ("std::stoi(\"x\");", "exception", "std::invalid_argument"),
    ] {
        let error = prompt.fails(&format!("++kept[0];\n{code}"), kind).error;
        assert!(error.message.contains(cause) && error.line == Some(2), "{code}\n{error:?}");
    }
    assert_host_runs(prompt);
}

fn interrupts_leave_no_lock_held(prompt: &mut Prompt) {
    prompt.ok("int ends[2]; pipe(ends); char byte;");
    prompt.ok("long branchy(long n) { static volatile long sum; sum = 0;\n\
               if (n < -2) sum += 1; if ((unsigned long)n > 2) sum += 2; if (!n) sum += 4; if ((int)n) sum += 8;\n\
               if (n & 2) sum += 16; if (!(n & 1L << 40)) sum += 32; if (n * 0.5 >= 1) sum += 64; return sum; }");
    prompt.ok("long expected[9]; for (int n = 0; n < 9; ++n) expected[n] = branchy(n - 4);");
    let loops = [
        ("for (;;) update_ledger();", 25),
        ("for (;;) { std::lock_guard<std::mutex> lock(ledger_mutex); ++kept[0]; }", 25),
        ("for (;;) { std::vector<std::string> names(9, std::string(3000, 'x')); }", 10),
        ("for (;;) try { std::stoi(\"x\"); } catch (...) {}", 10),
        // It keeps its return address in a register.
        ("for (;;) spin(20000000);", 3),
        // Each kind of branch that a step simulates.
        ("for (long n = 0;; ++n) if (branchy(n % 9 - 4) != expected[n % 9]) std::abort();", 15),
        ("for (;;) {}", 1),
        ("sleep(1000);", 1),
        ("read(ends[0], &byte, 1);", 1),
    ];
    each_stops_at_one_interrupt(prompt, &loops);
    the_host_is_abandoned_at_the_second(prompt);
}

#[test]
fn a_missing_emulator_is_named_before_anything_is_built() {
    for (emulator, message) in [
        (&[][..], "built for aarch64 Linux, which needs an emulator"),
        (&["--emulator", "no-such-qemu -L /"], "the emulator `no-such-qemu` was not found"),
    ] {
        let finished = finish(livecpp(&["repl", "--compiler", AARCH64.compiler]).args(emulator), "1");
        assert!(finished.status == 2 && finished.stderr.contains(message), "{finished:?}");
    }
}
