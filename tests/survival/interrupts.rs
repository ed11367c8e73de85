//! Ctrl-C stops a compile or a submission, and keeps the host and the variables.

use super::*;
use crate::support::Reply;

pub fn interrupt(prompt: &mut Prompt) -> Reply {
    signal(prompt.child.id(), Signal::SIGINT);
    prompt.reply_within(Duration::from_secs(30)).expect("one Ctrl-C does not stop it")
}

#[test]
fn a_thousand_interrupts_leave_no_lock_held() {
    const LOOPS: [&str; 5] = [
        "for (;;) { std::vector<std::string> names(9, std::string(3000, 'x')); free(malloc(90000)); }",
        "for (int n = 0;; ++n) { std::printf(\"%d\\n\", n); std::cout << n << std::endl; }",
        "for (;;) update_ledger();",
        "for (;;) { std::lock_guard<std::mutex> lock(ledger_mutex); ++kept[0]; }",
        "for (;;) try { std::stoi(\"x\"); } catch (...) {}",
    ];
    for (compiler, flags) in COMPILERS.into_iter().zip([THREADED, POLLING]) {
        let prompt = &mut Prompt::of(&mut repl(compiler, flags));
        prompt.ok("std::map<int, long> kept{{0, 0}, {1, 42}};");
        for code in LOOPS.iter().cycle().take(1000) {
            start_running(prompt, code);
            std::thread::sleep(Duration::from_micros(fastrand::u64(..1000)));
            let error = interrupt(prompt).error;
            assert!(
                error.kind == "interrupted" && !error.message.contains("unfinished"),
                "{code}\n{error:?}"
            );
        }
        assert_eq!(prompt.value("kept[1]"), "42");
        assert_host_runs(prompt);
    }
}

#[test]
fn a_loop_that_is_held_up_still_stops_outside_its_lock() {
    each_compiler(THREADED, |prompt| {
        prompt.ok("#include <condition_variable>\nstd::condition_variable never;");
        let wait = "never.wait_for(lock, std::chrono::milliseconds(100));";
        start_running(
            prompt,
            &format!("for (;;) {{ std::unique_lock<std::mutex> lock(ledger_mutex); {wait} }}"),
        );
        std::thread::sleep(Duration::from_millis(20));
        assert_eq!(interrupt(prompt).error.kind, "interrupted");
        assert_host_runs(prompt);
    });
}

#[test]
fn a_blocked_submission_is_interrupted() {
    each_compiler(POLLING, |prompt| {
        prompt.ok(
            "#include <thread>\nint ends[2]; pipe(ends); FILE* silent = fdopen(ends[0], \"r\"); char byte;",
        );
        for blocked in [
            "sleep(1000);",
            "std::this_thread::sleep_for(std::chrono::hours(1));",
            "read(ends[0], &byte, 1);",
            "std::fgetc(silent);",
            "for (;;) {}",
        ] {
            start_running(prompt, &format!("Noisy made(\"made\"); {blocked} std::puts(\"too far\");"));
            std::thread::sleep(Duration::from_millis(100));
            let reply = interrupt(prompt);
            assert_eq!(
                (reply.error.kind.as_str(), reply.stdout.as_str()),
                ("interrupted", "~made "),
                "{blocked}"
            );
        }
        assert_host_runs(prompt);
    });
}

#[test]
fn only_a_second_interrupt_abandons_the_hosts_frames() {
    each_compiler(THREADED, |prompt| {
        crate::support::foreign_host::enter_never_return(prompt);
        signal(prompt.child.id(), Signal::SIGINT);
        assert!(prompt.reply_within(Duration::from_secs(1)).is_none());
        let reply = interrupt(prompt);
        assert_has(&reply.stderr, "Ctrl-C again");
        assert_has(&reply.error.message, "as they were: never_return(");
        assert_host_runs(prompt);
    });
}

#[test]
fn a_compile_is_interrupted() {
    each_compiler(THREADED, |prompt| {
        prompt.ok("int kept = 1;");
        let endless = leftovers::EndlessCompile::start(prompt);
        assert_eq!(interrupt(prompt).error.kind, "interrupted");
        endless.assert_ends();
        assert_eq!(prompt.value("kept"), "1");
    });
}
