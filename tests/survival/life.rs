//! Where submissions run, what they print, and how the host starts and ends.

use super::*;

#[test]
fn submissions_run_in_poll_or_else_on_one_thread_of_their_own() {
    each_compiler(THREADED, |prompt| {
        assert_eq!(prompt.value("auto first = gettid(); on_main_thread()"), "false");
        prompt.fails("std::abort();", "signal");
        assert_eq!(prompt.value("gettid() == first"), "true");
    });
    each_compiler(POLLING, |prompt| assert_eq!(prompt.value("on_main_thread()"), "true"));
}

#[test]
fn the_session_and_the_host_each_keep_their_errno() {
    each_compiler(POLLING, |prompt| {
        prompt.ok("errno = 71;");
        // Finding its shortest spelling makes strtod report an underflow.
        prompt.value("5e-324");
        assert_eq!(prompt.value("+errno"), "71");
        prompt.fails("errno = 72; throw 1;", "exception");
        assert_eq!(prompt.value("+errno"), "72");
        assert_eq!(prompt.value("lost_errno.load()"), "false");
    });
}

#[test]
fn the_prompt_says_when_the_host_does_not_poll() {
    let prompt = &mut Prompt::of(&mut repl("g++", POLLING));
    prompt.ok("std::puts(\"ran\");");
    prompt.ok("Noisy stranded(\"\"); keeps_polling = false;");
    prompt.send("std::puts(\"ran\");");
    assert!(prompt.reply_within(Duration::from_secs(4)).is_none());
    let reply = interrupts::interrupt(prompt);
    assert_eq!((reply.error.kind.as_str(), reply.stdout.as_str()), ("interrupted", ""));
    assert_has(&reply.stderr, "waiting for the host to call livecpp::poll()");
    assert_eq!(prompt.leave(), Some(0));
}

#[test]
fn a_paused_host_waits_between_its_initialisers_and_main() {
    for (compiler, flags) in COMPILERS.into_iter().zip([THREADED, POLLING]) {
        let prompt = &mut Prompt::of(repl(compiler, flags).args(["--paused", "--", "brief"]));
        assert_eq!(prompt.value("initialised"), "7");
        prompt.fails("std::abort();", "signal");
        assert_eq!(prompt.value("on_main_thread() && !entered_main"), "true");
        prompt.ok(".continue");
        assert_has(&prompt.fails("pause();", "host-exited").error.message, "exited with status 5");
        prompt.ok(".restart");
        assert_eq!(prompt.value("entered_main.load()"), "false");
    }
}

#[test]
fn a_dead_host_is_restarted_and_its_session_replayed() {
    let prompt = &mut Prompt::of(&mut repl("g++", THREADED));
    prompt.ok("int answer = 41;");
    prompt.ok("++answer;");
    let message = prompt.fails("kill(getpid(), SIGKILL); pause();", "host-exited").error.message;
    assert_has(&message, "killed by SIGKILL");
    assert_has(&message, ".restart");
    prompt.fails("answer", "host-exited");
    assert_has(&prompt.ok(".restart").stderr, ".replay runs the earlier 2 submissions");
    prompt.fails("answer", "compile");
    prompt.ok(".replay");
    assert_eq!(prompt.value("answer"), "42");
}

#[test]
fn output_arrives_in_order_before_the_result() {
    const MIXED: &str = r#"std::printf("a"); std::cout << "b"; write(1, "c", 1); std::cout << "d"; std::printf("e");
        std::cerr << "f"; std::clog << "g"; std::fputs("h", stderr); 1"#;
    each_compiler(POLLING, |prompt| {
        for _ in ["synchronised with stdio", "not"] {
            let reply = prompt.ok(MIXED);
            assert_eq!((reply.stdout.as_str(), reply.stderr.as_str()), ("abcde", "fgh"));
            prompt.ok("std::ios::sync_with_stdio(false);");
        }
        let reply = prompt.ok(
            r#"for (int n = 0; n < 20000; ++n) { std::printf("%499d\n", n); std::fprintf(stderr, "%99d\n", n); }"#,
        );
        assert!(reply.stdout == (0..20000).map(|n| format!("{n:499}\n")).collect::<String>());
        assert_eq!(reply.stderr.len(), 2_000_000);
        assert_eq!(prompt.fails("std::printf(\"last words\"); std::abort();", "signal").stdout, "last words");
    });
}

#[test]
fn the_host_does_not_take_the_prompts_input() {
    let prompt = &mut Prompt::of(&mut repl("g++", THREADED));
    prompt.send("std::getchar()");
    prompt.send("2");
    assert_eq!([prompt.reply().value.unwrap(), prompt.reply().value.unwrap()], ["-1", "2"]);
}

#[test]
fn two_prompts_on_one_project_keep_apart() {
    let mut prompts = [1, 2].map(|_| Prompt::of(&mut repl("g++", THREADED)));
    for code in ["int mine = getpid();", "int twice() { return 2 * mine; }", "std::abort();"] {
        prompts.iter_mut().for_each(|prompt| prompt.send(code));
        prompts.iter_mut().for_each(|prompt| assert_eq!(prompt.reply().ok, code.starts_with("int")));
    }
    let [mut first, mut second] = prompts;
    assert_ne!(first.value("twice()"), second.value("twice()"));
    first.ok(".reset");
    assert_eq!(first.leave(), Some(0));
    assert_eq!(second.value("twice() == 2 * getpid()"), "true");
}

#[test]
fn in_a_terminal_the_hosts_log_spares_the_line_and_ctrl_c_spares_the_host() {
    let mut terminal = crate::support::Terminal::of(livecpp(&["repl"]).arg(survivor("g++", POLLING)), 24);
    terminal
        .enter("int ticks = 0; void tick() { if (frames % 20 == 0) std::printf(\"tick %d\\n\", ++ticks); }");
    terminal.press("on_frame = tick;\r");
    terminal.wait_for("tick 2");
    terminal.press("on_frame = nul");
    terminal.wait_for("tick 40");
    // The history of an earlier run may suggest the rest.
    terminal.wait_until(|terminal| terminal.current_line().contains("> on_frame = nul"));
    assert_eq!(terminal.screen.screen().contents().matches("on_frame = nul").count(), 1);
    terminal.press("lptr;\r");
    terminal.wait_until(|terminal| terminal.is_at_prompt());

    terminal.press("std::printf(\"%s\\n\", \"spin\" \"ning\"); for (;;) update_ledger();\r");
    terminal.wait_for("spinning");
    terminal.press("\x03");
    terminal.wait_for("interrupted");
    terminal.wait_until(|terminal| terminal.is_at_prompt());
    terminal.press("ticks >= 40\r");
    terminal.wait_for("(bool) true");
    terminal.wait_until(|terminal| terminal.is_at_prompt());
    assert_eq!(terminal.leave(), 0);
}
