//! What makes the prompt quick must not change its answers: batches, narrowed sources and optimisation.

use crate::support::{COMPILERS, Prompt, finish, folder, livecpp, padding};
use serde_json::json;

/// Plays the lines one at a time and all at once. Returns the replies, which must be the same, and how many lines
/// were put in batches.
fn same_when_piped(compiler: &str, header: &str, lines: &[String]) -> (Vec<serde_json::Value>, usize) {
    let prompt = |folder: &std::path::Path| {
        fs_err::write(folder.join("host.h"), header).unwrap();
        let mut command = livecpp(&["repl", "--json", "--compiler", compiler]);
        command.current_dir(folder);
        command
    };
    let (apart, together) = (folder(), folder());
    let mut one_by_one = Prompt::of(&mut prompt(apart.path()));
    let expected: Vec<_> = lines.iter().map(|line| one_by_one.submit(line)).collect();
    let input: String = lines.iter().map(|line| format!("{}\n", json!({"code": line}))).collect();
    // From a file, so that all of it has arrived at the first read.
    fs_err::write(together.path().join("input"), input).unwrap();
    let input = std::fs::File::open(together.path().join("input")).unwrap();
    let piped = prompt(together.path()).arg("-v").stdin(input).output().unwrap();
    let replies = String::from_utf8(piped.stdout).unwrap();
    assert_eq!(replies.lines().count(), lines.len());
    for ((line, expected), reply) in lines.iter().zip(expected).zip(replies.lines()) {
        let reply: crate::support::Reply = serde_json::from_str(reply).unwrap();
        assert_eq!(format!("{reply:?}"), format!("{expected:?}"), "{compiler}: {line}");
    }
    let batched = String::from_utf8_lossy(&piped.stderr).matches("livecpp: from a batch").count();
    (replies.lines().map(|reply| serde_json::from_str(reply).unwrap()).collect(), batched)
}

fn random_line(random: &mut fastrand::Rng, id: usize) -> String {
    let (n, old) = (random.u32(1..100), random.usize(id.saturating_sub(3)..=id));
    match random.u32(0..24) {
        0..3 => format!("int n{id} = total += {n};"),
        3..5 => format!("Noisy loud{id}{{{n}}}, pair{id}[2]{{{{total}}, {{{id}}}}};"),
        5 => format!("const Noisy& kept{id} = Noisy{{{n}}};"),
        6 => format!("auto text{id} = std::to_string(total); text{id}"),
        7 => format!("auto call{id} = [=](int x) {{ return x + total; }}; call{id}({n})"),
        8 => format!("int f{id}(int x) {{ return x * {n} + total; }} f{id}(2)"),
        9 => format!("struct S{id} {{ virtual int get() {{ return {n}; }} }} s{id}; s{id}.get()"),
        10 => format!("for (int i = 0; i < {n}; ++i) total += i; total * 0.5"),
        11..14 => format!("printf(\"%d\\n\", total += {n});"),
        14..16 => format!("total + {n}u"),
        16 => format!("std::vector v{id}{{total, {n}}}"),
        17 => format!("n{old}"),
        18 => format!("Noisy lost{id}{{{n}}}; throw {n};"),
        19 => "*(volatile int*)nowhere = 1;".to_owned(),
        20 => format!("char c{id} = 1000;"),
        21 => format!("int n{old} = {n};"),
        22 => format!(".undo {}", random.u32(1..3)),
        _ => "// nothing".to_owned(),
    }
}

#[test]
fn piped_lines_give_the_replies_of_single_ones() {
    for (seed, compiler) in (1..).zip(COMPILERS) {
        let seed = std::env::var("LIVECPP_SEED").map_or(seed, |text| text.parse().unwrap());
        let mut random = fastrand::Rng::with_seed(seed);
        let start = [
            "struct Noisy { int n; ~Noisy() { printf(\"~%d\\n\", n); } };",
            "int total = 0; void* nowhere;",
            "1",
            "2",
            "3",
        ];
        let lines = start.map(String::from).into_iter().chain((0..70).map(|id| random_line(&mut random, id)));
        let lines: Vec<_> = lines.chain([".reset".to_owned()]).collect();
        let (_, batched) = same_when_piped(compiler, "", &lines);
        assert!(batched > 25, "{batched}");
    }
}

#[test]
fn a_piped_line_sees_nothing_of_those_after_it() {
    let header = "#pragma once\nstruct Late; extern int opterr;\ninline int options() { return opterr; }\n\
                  template <class T> auto size_of(int) -> decltype(sizeof(T)) { return sizeof(T); }\n\
                  template <class T> int size_of(...) { return 0; }\n\
                  template <class T> int describe(T, ...) { return 1; }\n\
                  template <class T> int described(T value) { return describe(value, 0); }\n\
                  template <class T> int announced = puts(\"announced\");\n";
    let lines = [
        "#include <deque>",
        "#include <no_such_header>",
        "#include <list>",
        "#include <stack>",
        "#include \"host.h\"",
        "struct Key {};",
        "described(Key{})",
        "int describe(Key, int) { return 2; }",
        "options()",
        "int opterr = 7;",
        "size_of<Late>(0)",
        "struct Late { char text[3]; };",
        ".vars",
        "puts(\"first\");",
        "announced<int> > 0",
        "std::function<void()> later;",
        "later = [] { throw 1; };",
        "puts(\"between\");",
        "later();",
        "using Fixed = const int;",
        "Fixed bound = 3;",
        "std::array<int, bound>().size()",
    ];
    for compiler in COMPILERS {
        let (replies, batched) = same_when_piped(compiler, header, &lines.map(String::from));
        assert_eq!([6, 8, 10].map(|line| replies[line]["value"].as_str()), ["1", "1", "0"].map(Some));
        assert!(batched > 0);
    }
}

#[test]
fn a_batch_is_dropped_when_one_of_its_lines_edits_a_header() {
    let edit = r#"FILE* file = fopen("host.h", "w"); fputs("inline int answer() { return 2; }", file); fclose(file);"#;
    let lines = ["#include \"host.h\"", "answer()", edit, "answer()"].map(String::from);
    let (replies, _) = same_when_piped("g++", "inline int answer() { return 1; }", &lines);
    assert_eq!([1, 3].map(|line| replies[line]["value"].as_str()), ["1", "2"].map(Some));
}

#[test]
fn a_long_pipe_runs_in_order_across_several_plugins() {
    let lines = (1..=60).map(|n| format!("auto n{n} = n{} + 1; printf(\"%d\\n\", n{n});\n", n - 1));
    let input = format!("int n0 = 0;\n{}", String::from_iter(lines));
    let piped = finish(&mut livecpp(&["repl", "--compiler", "clang++"]), input);
    assert_eq!(piped.stdout, String::from_iter((1..=60).map(|n| format!("{n}\n"))), "{}", piped.stderr);
}

#[test]
fn a_long_session_keeps_what_a_line_reaches_without_naming_it() {
    let header = "#pragma once\nstruct Opaque; inline int pick(double) { return 0; }\n\
                  #define PICK() pick_one(1)\ninline int pick_one(double) { return 0; }\n\
                  #define JOIN(a, b) a##b\n\
                  template <class T> int tagged(T, ...) { return 0; }\n\
                  template <class T> int tag(T value) { return tagged(value, 0); }\n\
                  template <class T = Opaque> auto whole(int) -> decltype(sizeof(T), 1) { return 1; }\n\
                  template <class T = Opaque> int whole(...) { return 0; }\n";
    for compiler in COMPILERS {
        let folder = folder();
        fs_err::write(folder.path().join("host.h"), header).unwrap();
        let mut prompt =
            Prompt::of(livecpp(&["repl", "--json", "--compiler", compiler]).current_dir(folder.path()));
        prompt.ok("#include \"host.h\"");
        prompt.ok(&padding());
        prompt.ok("struct Key {}; int tagged(Key, int) { return 1; } struct Opaque {};");
        prompt.ok("int pick_one(int) { return 1; } inline int unrelated(double) { return 0; }");
        prompt.ok("int operator-(Key) { return 1; } namespace inner { int unused; }");
        prompt.ok("int befriended(); struct Friendly { friend int befriended() { return 1; } };");
        prompt.ok(
            "template <class T> struct Box { int get(); }; template <> int Box<int>::get() { return 1; }",
        );
        prompt
            .ok("struct Holder { struct Mentioned* it; }; template <int> struct Seen { static int calls; };");
        for line in [
            "tag(Key{})",
            "whole(0)",
            "PICK()",
            "JOIN(pick, _one)(1)",
            "-Key{}",
            "befriended()",
            "Box<int>().get()",
            "[] { using namespace inner; return 1; }()",
            "int(sizeof(Mentioned*) == sizeof(void*))",
        ] {
            assert_eq!(prompt.value(line), "1", "{compiler}: {line}");
        }
        assert!(prompt.fails("unrelate(1)", "compile").error.message.contains("unrelated"));
    }
}

#[test]
fn a_long_session_is_not_compiled_again_for_each_line() {
    let folder = folder();
    let input = format!(
        "struct Witness {{ int n() {{ return __TIME__[0]; }} }};\n{}\n.vars\n6 * 7\n.vars\n6 * 7\n",
        padding()
    );
    let piped = finish(livecpp(&["repl", "-v"]).current_dir(folder.path()), input);
    // A source that read the clock is never cached, so the witness was left out.
    let after_the_first = piped.stderr.rsplit("compile took").next().unwrap();
    assert!(after_the_first.contains("compile: cached"), "{}", piped.stderr);
}

#[test]
fn one_class_that_uses_templates_is_not_compiled_again_for_each_line() {
    let class = "struct Witness { std::vector<int> all; void add() { all.push_back(__TIME__[0]); } };";
    let piped = finish(&mut livecpp(&["repl", "-v"]), format!("{class}\n.vars\n6 * 7\n.vars\n6 * 7\n"));
    assert!(
        piped.stderr.rsplit("compile took").next().unwrap().contains("compile: cached"),
        "{}",
        piped.stderr
    );
}

#[test]
fn only_what_may_run_long_is_optimised() {
    let mut prompt = Prompt::start(&[]);
    let mut level = |code: &str| {
        let report = prompt.ok(&format!(".time {code}")).stderr;
        report.split("at -O").nth(1).expect(&report).trim().to_owned()
    };
    let cases = [
        ("std::vector<int> few{3, 1, 2}, many(1000);", "0"),
        ("puts(\"for a while\");", "0"),
        ("std::sort(few.begin(), few.end());", "0"),
        ("std::sort(many.begin(), many.end());", "2"),
        ("for (int i = 0; i < 1000; ++i) few.push_back(i);", "2"),
        ("std::sort(std::begin(few), std::end(few));", "2"),
        ("int twice(int n) { return 2 * n; }", "2"),
        ("twice(2);", "0"),
        ("struct Grid { int sum(int n) { int all = 0; while (n) all += n--; return all; } } grid;", "2"),
        ("grid.sum(3);", "2"),
        ("bool is_set; void wait_for_it() { while (!is_set) {} }", "2"),
        ("#define AWAIT(flag) while (!flag) {}\nvoid wait_in_macro() { AWAIT(is_set) }", "0"),
        ("int warlocks, locked, unlocked; void door_lock() {} void door_unlock() {}", "2"),
        ("for (int lock = 0; lock < 3; ++lock) warlocks += locked + unlocked, door_lock();", "2"),
        ("for (int i = 0; i < 3; ++i) door_lock(), door_unlock();", "0"),
        (
            "#include <mutex>\nstd::mutex mutex; struct Log { void add() { std::scoped_lock all(mutex); } };",
            "0",
        ),
        ("for (int i = 0; i < 3; ++i) Log().add();", "0"),
    ];
    for (code, expected) in cases {
        assert_eq!(level(code), expected, "{code}");
    }
    // An argument is a constant only once the template has been inlined.
    let inlines = "template <class T> int is_known(T n) { return __builtin_constant_p(n); }\n\
                   int ask() { return is_known(1); } ask()";
    for compiler in COMPILERS {
        assert_eq!(Prompt::start(&["--compiler", compiler]).value(inlines), "1", "{compiler}");
    }
    let is_optimised = "[] { int one = 1; for (;;) return __builtin_constant_p(one); }()";
    assert_eq!(prompt.value(is_optimised), "1");
    prompt.ok(".O 0");
    assert_eq!(prompt.value(is_optimised), "0");
    prompt.ok(".O auto");
    assert_eq!(prompt.value(is_optimised), "1");
}

#[test]
fn an_optimised_loop_sees_another_thread() {
    let definitions = "#include <thread>
        bool ready; long rounds;
        template <class Wait> void wait(Wait wait_for_it) {
            ready = false, rounds = 0;
            std::thread other([] { while (*(volatile long*)&rounds < 9) {} *(volatile bool*)&ready = true; });
            wait_for_it();
            other.join();
        }
        void in_function() { while (!ready) ++rounds; }
        struct Inline { void operator()() { for (;;) if (++rounds, ready) break; } };
        constexpr int digits(int n) { int count = 0; while (n) n /= 10, ++count; return count; }
        int endless() { while (true) if (ready) return 1; }
        int also_endless() { do if (ready) return 1; while (true); }
        #define TEXT_OF(...) #__VA_ARGS__";
    let waits = "wait(in_function); wait(Inline());
        wait([] { do ++rounds; while (!ready); });
        wait([] { for (rounds = 0; !ready; ++rounds); });
        wait([] { for (rounds = 0; rounds < 1e18; ++rounds) if (ready) break; });
        wait([] { if (!ready) while (bool waits = !ready) rounds += waits; else abort(); });
        wait([] { again: ++rounds; if (!ready) goto again; else return; });
        std::array<int, digits(123)>().size()";
    for compiler in COMPILERS {
        let mut prompt = Prompt::start(&["--compiler", compiler]);
        assert_eq!(prompt.ok(definitions).stderr, "");
        let reply = prompt.ok(&format!(".time {waits}"));
        assert!(reply.value.as_deref() == Some("3") && reply.stderr.contains("-O2"), "{reply:?}");
        assert_eq!(prompt.value("TEXT_OF(while (a) b;)"), "\"while (a) b;\"");
    }
}

#[test]
fn the_optimiser_changes_no_result() {
    let functions =
        "int doublings(int n) { int count = 0; for (; n > 0 && count < 99; n *= 2) ++count; return count; }
        int punned(int* whole, float* real) { *whole = 1; *real = 0; return *whole; }
        bool gets(std::size_t size) { void* block = malloc(size); bool got = block; free(block); return got; }
        int cell;";
    for compiler in COMPILERS {
        let mut prompt = Prompt::start(&["--compiler", compiler]);
        prompt.ok(functions);
        let printed =
            prompt.ok(r#"printf("%d %d %d", doublings(1), punned(&cell, (float*)&cell), gets(-1));"#);
        assert_eq!(printed.stdout, "31 0 0", "{compiler}");
    }
}

#[test]
fn a_long_session_keeps_the_friends_that_templates_define() {
    let mut prompt = Prompt::start(&[]);
    prompt.ok(&padding());
    prompt.ok("template <class T> struct Giver { friend auto tagged(T) { return 7; } };
        struct Tag { friend auto tagged(Tag); };
        template <class T> auto ask(T tag, int) -> decltype(tagged(tag)) { return tagged(tag); }
        int ask(Tag, ...) { return 0; }
        Giver<Tag> giver;");
    assert_eq!(prompt.value("ask(Tag{}, 0)"), "7");
}
