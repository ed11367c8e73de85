//! A project that is built with clang-cl and lld-link, and whose host runs under Wine.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Project, Prompt, build_microsoft_libraries, keep_wine_running, on_path};
use livecpp::toolchain::{Location, Severity, parse_diagnostics};

const SETTINGS: &str =
    "target = 'app'\nbuild_dir = 'out'\ncmake_args = ['-DCMAKE_TOOLCHAIN_FILE=clang-cl.cmake']\n";

/// One host for all, since building it takes most of the time.
#[test]
fn a_project_for_microsofts_abi_has_a_prompt() {
    keep_wine_running();
    build_microsoft_libraries();
    let project = Project::unpack("microsoft", "clang-cl");
    project.write("livecpp.toml", SETTINGS);
    let prompt = &mut project.prompt(&[]);
    it_shares_the_hosts_data(prompt);
    it_refuses_what_it_cannot_share(prompt);
    types_and_functions_are_redefined(prompt);
    faults_end_only_the_submission(prompt);
    errors_and_inputs_are_read(&project, prompt);
    assert_eq!(prompt.leave(), Some(0));

    project.ok(&["check-exports", "--require=read_shared", "--require=Shape::*"]);
    it_takes_the_flags_of_msvc(&project);
    project.edit("out/app.map", "Timestamp is ", "Timestamp is 1");
    project.refuses(&["repl", "out/app.exe", "--paused", "-e", "1"], "app.map is from another build");
}

fn it_shares_the_hosts_data(prompt: &mut Prompt) {
    // The host exports none of these. Each plugin carries an initialiser for some, which must not run.
    prompt
        .ok("shared.value = 10; tickets().value = 20; Pool<int>::counted.value = 30; of_each_file = from_a_macro = 50;\n\
               stock() = 4; engine_speed = 8; int before = constructions; Pool<long>::counted.value++;");
    let values = "read_shared(), ++stock(), read_stock(), run_engine(), unused_by_the_program(), \
                  Pool<long>::counted.value, constructions - before, &tag == hosts_tag(), sizeof GREETING";
    assert_eq!(prompt.print(&Vec::from_iter(values.split(", "))), "160 5 5 8 5 2 1 1 4");
    // MSVC indexes an array in this way.
    let indexed = r#"int third; __asm__("leaq __ImageBase(%%rip), %%rax; movl \"?table@@3PAHA\"@IMGREL+8(%%rax), %0"
                     : "=r"(third) : : "rax");"#;
    assert_eq!(prompt.value(&format!("{indexed}\nthird + fuel + make_shape()->secret")), "82");
    prompt.ok(".scope main.cpp");
    assert_eq!(prompt.value("laps"), "1");
    prompt.ok(".undo 2");
}

fn it_refuses_what_it_cannot_share(prompt: &mut Prompt) {
    prompt.ok(".L out/late.dll");
    for (code, cause) in [
        ("depth", "`depth` is thread-local"),
        ("of_each_thread.value", "`of_each_thread` is thread-local"),
        ("thread_local Counted own;", "needs a constant initialiser"),
        ("engine_turns()", "inline data of engine.dll"),
        ("#include \"late.h\"\nlate_turns()", "inline data of late.dll"),
        ("int read_stock() { return 1; }", "cannot be replaced"),
    ] {
        let message = prompt.submit(code).error.message;
        assert!(message.contains(cause), "{code}\n{message}");
    }
}

fn types_and_functions_are_redefined(prompt: &mut Prompt) {
    prompt.ok("struct Square : Shape { int sides() const override; }; int Square::sides() const { return 4; }\n\
               Shape* square = new Square; template <class T> int& slot() { static int n; return n; }\n\
               void throw_square() { ++slot<Square>(); throw Square(); } auto twice = [](int n) { return 2 * n; };");
    prompt.ok("int Square::sides() const { return 5; }");
    let catches = "{ int n = 0; try { throw_square(); } catch (Square&) { n = 1; } catch (Shape&) { n = 2; }\n\
                   printf(\"%d %d %d %d\", n, slot<Square>(), !!dynamic_cast<Square*>(square), twice(square->sides())); }";
    assert_eq!(prompt.ok(catches).stdout, "1 1 1 10");
    prompt.ok("struct Square : Shape { char other[99]; };");
    assert_eq!(prompt.ok(catches).stdout, "2 0 0 10");
    let reply = prompt.ok("enum class Colour { red, green }; struct Dot { int x; Colour colour; };\nstd::vector<Dot>{{1, Colour::green}}");
    assert_eq!(reply.type_name.unwrap(), "std::vector<Dot>");
    assert_eq!(reply.value.unwrap(), "{ { .x = 1, .colour = Colour::green } }");
}

fn faults_end_only_the_submission(prompt: &mut Prompt) {
    prompt.ok("int* volatile nowhere = nullptr; int& lazy() { static int value = *nowhere; return value; }");
    for (code, kind, cause) in [
        ("read_through(nowhere);", "signal", "as they were: read_through(int const*)"),
        ("lazy();", "signal", "in lazy() at "),
        ("lazy() = 1;", "signal", "segmentation fault at address 0x0"),
        ("try { throw 1; } catch (int) { *nowhere = 1; }", "signal", "segmentation fault at address 0x0"),
        ("[]() noexcept { throw_shape(); }();", "signal", "std::terminate() was called"),
        ("throw_shape();", "exception", "of type Shape\n  in throw_shape()"),
        ("std::stoi(\"x\");", "exception", "std::invalid_argument: stoi"),
    ] {
        let error = prompt.fails(&format!("++level;\n{code}"), kind).error;
        assert!(error.message.contains(cause) && error.line == Some(2), "{code}\n{error:?}");
    }
    prompt.ok(
        "__int64 (__cdecl *none)() = nullptr; __try { read_through(nowhere); } __except (1) { ++level; }",
    );
    assert_eq!(prompt.value("level + !none"), "12");
}

fn errors_and_inputs_are_read(project: &Project, prompt: &mut Prompt) {
    let error = prompt.fails("int first;\nint second = nope;", "compile").error;
    assert!(error.message.starts_with("use of undeclared identifier 'nope'"), "{error:?}");
    assert_eq!((error.line, error.column), (Some(2), Some(14)));
    for number in ["1", "22"] {
        project.write("limit é.h", format!("{number}\n"));
        // A file as new as the compile is never trusted.
        std::thread::sleep(std::time::Duration::from_millis(20));
        assert_eq!(prompt.ok("printf(\"%d\",\n#include \"limit é.h\"\n);").stdout, number);
    }
}

/// Under the name `cl`, clang-cl gets MSVC's flags and the source for it, and rejects a flag that MSVC lacks.
fn it_takes_the_flags_of_msvc(project: &Project) {
    let as_msvc = "-U__clang_major__ -DLIVECPP_BY_MSVC -Werror=unknown-argument -Xclang -fno-validate-pch";
    project.write("bin/cl", format!("#!/bin/sh\nexec {} {as_msvc} \"$@\"\n", on_path("clang-cl").display()));
    fs_err::set_permissions(project.root.join("bin/cl"), PermissionsExt::from_mode(0o755)).unwrap();
    let prompt = &mut project.prompt(&["out/app.exe", "--compiler", "bin/cl"]);
    prompt.ok("auto get() { return 1; } auto numbers = std::vector{get()}; int call() { return get(); }");
    prompt.ok("auto get() { return 2; }");
    assert_eq!(prompt.value("shared.value = numbers[0] + call(); read_shared()"), "5");
    assert_eq!(prompt.leave(), Some(0));
}

/// The forms are those in Microsoft's documentation of its diagnostics.
#[test]
fn the_messages_of_msvc_and_its_linker_are_read() {
    let printed = "plugin.cpp\r\n\
        C:\\Program Files (x86)\\a.h(7,3): error C2039: 'y': is not a member of 'A'\r\n\
        input(2): note: see declaration of 'A'\r\n\
        input(4,1): warning C4715: 'f': not all control paths return a value\r\n\
        cl : Command line error D8016 : '/RTC1' and '/O2' command-line options are incompatible\r\n\
        plugin.o : fatal error LNK1120: 1 unresolved externals\r\n";
    let found = parse_diagnostics(printed, true);
    let place = |file: &str, line, column| Some(Location { file: file.into(), line, column });
    let summary: Vec<_> =
        found.iter().map(|it| (it.severity, it.location.clone(), &it.message[..6])).collect();
    let expected = [
        (Severity::Error, place("C:\\Program Files (x86)\\a.h", 7, Some(3)), "'y': i"),
        (Severity::Warning, place("input", 4, Some(1)), "'f': n"),
        (Severity::Error, None, "'/RTC1"),
        (Severity::Error, None, "1 unre"),
    ];
    assert_eq!(summary, expected);
    assert_eq!(found[0].notes[0].location, place("input", 2, None));
}
