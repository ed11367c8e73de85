//! Faults end the submission and nothing else.

use super::*;

const HELPERS: &str = r#"
#include <stdexcept>
#include <sys/mman.h>
#include <thread>
int kept = 1;
int* volatile nowhere = nullptr;
volatile int zero = 0;
int descend(int depth) { std::string name(100, 'x'); return descend(depth + 1) + name.size(); }
void promise() noexcept { std::vector<int>().at(3); }
int flaky() { static int once = *nowhere; return once; }
"#;

/// Code, the kind of its failure, and its cause.
const FAULTS: &[(&str, &str, &str)] = &[
    ("throw std::runtime_error(\"no luck\");", "exception", "std::runtime_error: no luck"),
    ("throw 3;", "exception", "of type int"),
    ("*nowhere = 1;", "signal", "segmentation fault at address 0x0"),
    ("((void (*)())nowhere)();", "signal", "segmentation fault"),
    ("std::printf(\"%s!\", (char*)nowhere + 8);", "signal", "segmentation fault"),
    ("kept = *(char*)mmap(0, 9, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0);", "signal", "bus error"),
    ("kept = kept / zero;", "signal", "division by zero"),
    ("__builtin_trap();", "signal", "illegal instruction"),
    ("assert(kept == 99);", "signal", "assertion `kept == 99` failed"),
    ("check_positive(-1);", "signal", "assertion `number > 0` failed"),
    ("std::abort();", "signal", "abort() was called"),
    ("descend(0);", "signal", "stack overflow"),
    ("std::exit(3);", "signal", "exit(3) was called"),
    ("give_up(4);", "signal", "exit(4) was called"),
    ("_exit(5);", "signal", "_exit(5) was called"),
    ("std::quick_exit(6);", "signal", "quick_exit(6) was called"),
    ("promise();", "signal", "std::terminate() was called because of std::out_of_range"),
    ("{ std::thread unjoined(usleep, 1); }", "signal", "std::terminate() was called"),
    ("flaky();", "signal", "segmentation fault"),
    ("{ void *big = malloc(9000), *next = malloc(9000); free(big); free(big); }", "signal", "abort()"),
    ("{ int ends[2]; pipe(ends); close(ends[0]); write(ends[1], \"x\", 1); }", "signal", "broken pipe"),
];

fn every_fault_twice(prompt: &mut Prompt) {
    prompt.ok(HELPERS);
    for (code, kind, cause) in FAULTS.iter().chain(FAULTS) {
        let error = prompt.fails(&format!("++zero; --zero;\n{code}"), kind).error;
        assert_has(&error.message, cause);
        assert_eq!(error.line, Some(2), "{}", error.message);
    }
    assert_eq!(prompt.value("nowhere = &kept; flaky() + std::vector<int>(9000).size()"), "9001");
    assert_host_runs(prompt);
}

#[test]
fn every_fault_is_reported_on_a_thread_of_its_own() {
    each_compiler(THREADED, every_fault_twice);
}

#[test]
fn every_fault_is_reported_on_the_polling_thread() {
    each_compiler(POLLING, every_fault_twice);
}

#[test]
fn a_failed_submission_destroys_what_it_finished_and_declares_nothing() {
    each_compiler(THREADED, |prompt| {
        prompt.ok("Noisy old(\"old\");");
        for (fault, kind) in [("read_through(nullptr)", "signal"), ("std::stoi(\"x\")", "exception")] {
            let code =
                format!("Noisy a(\"a\"); Noisy b(\"b\"); Noisy c({fault} ? \"c\" : \"\"); Noisy d(\"d\");");
            assert_eq!(prompt.fails(&code, kind).stdout, "~b ~a ");
            prompt.fails("a.name", "compile");
        }
        prompt.ok("struct Bomb { ~Bomb() { std::abort(); } } bomb; Noisy last(\"last\");");
        assert_eq!(prompt.fails(".reset", "signal").stdout, "~last ~old ");
    });
}

#[test]
fn abandoned_frames_of_the_host_are_named() {
    each_compiler(THREADED, |prompt| {
        let unwound = prompt.fails("with_ledger([] { throw 1; });", "exception").error.message;
        assert!(unwound.contains("with_ledger") && !unwound.contains("unfinished"), "{unwound}");
        assert_host_runs(prompt);

        let message = prompt.fails("with_ledger([] { read_through(nullptr); });", "signal").error.message;
        assert_has(&message, "survivor/main.cpp:");
        assert_has(&message, "as they were: read_through(int const*), with_ledger(void (*)())");
        prompt.ok("ledger_mutex.unlock();");
        assert_host_runs(prompt);
    });
}

#[test]
fn a_fault_is_reported_though_its_destructors_must_wait() {
    const FAULT: &str = "with_ledger([] { read_through(nullptr); });";
    const LOCKER: &str = "struct Locker { ~Locker() { update_ledger(); std::printf(\"late \"); } } locker;";
    let unlock_on_signal = "std::signal(SIGUSR2, [](int) { ledger_mutex.unlock(); }); getpid()";
    // The one host never polls again, and in the other the destructor waits for the lock.
    for (compiler, flags) in COMPILERS.into_iter().zip([POLLING, THREADED]) {
        let prompt = &mut Prompt::of(&mut repl(compiler, flags));
        prompt.ok("#include <csignal>\n#include <unistd.h>");
        let host = prompt.value(unlock_on_signal).parse().unwrap();
        assert_has(&prompt.fails(&format!("{LOCKER} {FAULT}"), "signal").error.message, "segmentation fault");
        prompt.fails("locker", "compile");
        signal(host, Signal::SIGUSR2);
        assert_eq!(prompt.ok("std::printf(\"next\");").stdout, "late next");
    }
    let mut command = livecpp(&["repl", "-e", &format!("Noisy stranded(\"\"); {FAULT}")]);
    let finished = crate::support::finish(command.arg(survivor("g++", POLLING)), "");
    assert!(finished.status == 1 && finished.stderr.contains("segmentation fault"), "{finished:?}");
}

#[test]
fn the_hosts_handlers_and_other_threads_behave_as_without_livecpp() {
    each_compiler(THREADED, |prompt| {
        assert_host_runs(prompt);
        assert_eq!(prompt.value("std::raise(SIGUSR1); signals_handled.load()"), "1");
        let blocked = prompt.ok("std::system(\"grep SigBlk /proc/self/status\");").stdout;
        assert_eq!(blocked, "SigBlk:\t0000000000000000\n");

        for (has_handlers, code, ending) in [
            (false, "crash_on_another_thread();", "killed by SIGSEGV"),
            (false, "terminate_on_another_thread();", "killed by SIGABRT"),
            (true, "crash_on_another_thread();", "status 42"),
            (true, "terminate_on_another_thread();", "status 43"),
        ] {
            if has_handlers {
                prompt.ok("install_crash_handlers();");
                prompt.fails("read_through(nullptr);", "signal");
                prompt.fails("std::terminate();", "signal");
            }
            assert_has(&prompt.fails(code, "host-exited").error.message, ending);
            prompt.ok(".restart");
        }

        // Between submissions.
        prompt.ok("install_crash_handlers();");
        let host: u32 = prompt.value("getpid()").parse().unwrap();
        signal(host, Signal::SIGSEGV);
        assert_has(&prompt.fails("pause();", "host-exited").error.message, "status 42");
    });
}

#[test]
fn a_sanitized_host_survives_what_its_sanitizer_finds() {
    each_compiler(SANITIZED, |prompt| {
        prompt.ok("std::vector<int> numbers{1, 2, 3}; int* freed = new int; delete freed;");
        for _ in 0..2 {
            let overflow = prompt.fails("numbers.data()[3] = 1;", "signal");
            assert_has(&overflow.error.message, "AddressSanitizer stopped a bad write");
            assert_has(&overflow.stderr, "12-byte region");
            assert_has(&prompt.fails("*freed + 1", "signal").stderr, "freed by thread");
            prompt.fails("read_through(nullptr);", "signal");
            prompt.fails("numbers.at(9);", "exception");
            prompt.fails("int deep(int n) { char a[99] = {}; return deep(n) + a[n]; } deep(0);", "signal");
            start_running(prompt, "for (;;) std::string(99, 'x');");
            assert_eq!(interrupts::interrupt(prompt).error.kind, "interrupted");
        }
        prompt.ok("std::vector<int> numbers{4, 5};");
        assert_eq!(prompt.value("numbers[1]"), "5");
        prompt.ok(".reset");
        assert_host_runs(prompt);
    });
}
