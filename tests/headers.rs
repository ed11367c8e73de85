//! Each object that a header defines exists once and is initialised once, and one that the host has is the host's.

use crate::support::{COMPILERS, Project, Prompt, finish, on_path, succeed};
use rstest::rstest;
use std::process::Command;

/// Each line of the file is a submission.
fn submissions(project: &Project, file: &str) -> Vec<String> {
    project.read(file).lines().map(|line| line.replace("\\n#", "\n#").replace("\\n}", "\n}")).collect()
}

/// What the submissions print as one ordinary program.
fn as_program(project: &Project, file: &str, compiler: &str) -> String {
    let piece = |(number, text): (usize, &String)| match ["#", "extern", "const", "thread_local"]
        .iter()
        .any(|start| text.starts_with(start))
    {
        true => format!("{text}\n"),
        false => format!("static int step{number} = ([] {{ {text} }}(), 0);\n"),
    };
    let pieces = String::from_iter(submissions(project, file).iter().enumerate().map(piece));
    project.write("whole.cpp", format!("#include <cstdio>\n{pieces}int main() {{}}\n"));
    succeed(
        Command::new(on_path(compiler))
            .args(["-std=c++17", "-w", "-pthread", "whole.cpp"])
            .current_dir(&project.root),
    );
    succeed(&mut Command::new(project.root.join("a.out")))
}

fn check(file: &str, arguments: &[&str], first: &[&str]) {
    let project = Project::unpack("headers", COMPILERS[0]);
    let mut prompt = project.prompt(arguments);
    first.iter().for_each(|command| _ = prompt.ok(command));
    let session = submissions(&project, file).into_iter().chain([".reset".to_owned()]);
    let printed = String::from_iter(session.map(|text| prompt.ok(&text).stdout));
    assert_eq!(printed.replace('\r', ""), as_program(&project, file, COMPILERS[0]));
}

#[rstest]
fn a_session_prints_what_the_whole_program_does(
    #[values(COMPILERS[0], COMPILERS[1])] compiler: &str,
    #[values(".O auto", ".O 2")] level: &str,
) {
    check("session.txt", &["--compiler", compiler], &[level]);
}

#[rstest]
fn so_does_a_pipe(#[values(COMPILERS[0], COMPILERS[1])] compiler: &str) {
    let project = Project::unpack("headers", compiler);
    let piped = finish(&mut project.livecpp(&["repl"]), submissions(&project, "session.txt").join("\n"));
    assert_eq!(piped.stdout, as_program(&project, "session.txt", compiler), "{}", piped.stderr);
}

#[rstest]
fn thread_locals_constructors_and_literals_count_too(#[values(COMPILERS[0], COMPILERS[1])] compiler: &str) {
    check("threads.txt", &["--compiler", compiler], &[]);
}

#[cfg(target_os = "linux")]
mod everywhere {
    use super::*;
    use crate::support::{AARCH64, CrossTarget, MICROSOFT, WINDOWS};

    #[rstest]
    fn a_session_prints_what_the_whole_program_does(
        #[values(AARCH64, WINDOWS, MICROSOFT)] target: CrossTarget,
    ) {
        check("session.txt", &target.arguments(), &[]);
    }

    #[test]
    fn thread_locals_constructors_and_literals_count_on_aarch64() {
        check("threads.txt", &AARCH64.arguments(), &[]);
    }
}

#[rstest]
fn an_object_lasts_until_its_include_is_taken_back(#[values(COMPILERS[0], COMPILERS[1])] compiler: &str) {
    let project = Project::unpack("headers", compiler);
    let mut prompt = project.prompt(&[]);
    prompt.ok("#include \"forms.h\"");
    prompt.fails("grid[0] = FLAGS_level = 5; throw 1;", "exception");
    assert_eq!(prompt.ok("#include \"later.h\"").stdout, "+second\n");
    assert_eq!(prompt.ok(".undo").stdout.lines().next(), Some("-second"));
    assert_eq!(prompt.print(&["grid[0]", "FLAGS_level"]), "5 10");
    prompt.ok(".reset");
    assert_eq!(prompt.ok("#include \"forms.h\"").stdout, "+first\n+one\n+two\n");
    assert_eq!(prompt.print(&["grid[0]", "FLAGS_level"]), "0 3");
}

#[rstest]
fn an_edit_adds_objects_and_keeps_the_others(#[values(COMPILERS[0], COMPILERS[1])] compiler: &str) {
    let project = Project::empty(compiler);
    let header = |more: &str| {
        project.write("h.h", [b"static std::string word = \"caf\xe9\";\n", more.as_bytes()].concat())
    };
    header("static const char* const names[] = {\"a\", \"b\"};");
    let mut prompt = project.prompt(&[]);
    prompt.ok("#include \"h.h\"\nint at = 1;");
    assert_eq!(prompt.print(&["(word += '!').size()", "names[at]"]), "5 b");
    header("static const char* const names[] = {\"a\", \"c\"}; static std::string added(3, 'x');");
    assert_eq!(prompt.print(&["word.size()", "names[at]", "added += 'y'"]), "5 c xxxy");
    assert_eq!(prompt.print(&["word.size()", "added"]), "5 xxxy");
}

fn host(compiler: &str, configuration: &str) -> (Project, Prompt) {
    let project = Project::unpack("header_host", compiler);
    project.ok(&["init", "--yes", "--config", configuration]);
    project.write("livecpp_prelude.h", project.read("livecpp_prelude.h") + "#include \"extra.inc\"\n");
    let prompt = project.prompt(&[]);
    (project, prompt)
}

#[rstest]
fn the_hosts_objects_are_the_hosts(
    #[values(COMPILERS[0], COMPILERS[1])] compiler: &str,
    #[values("Debug", "Release")] configuration: &str,
) {
    let (_project, mut prompt) = host(compiler, configuration);
    // The host lacks one header of the prelude.
    let first = prompt.ok("for (int i = 0; i < 3; ++i) { level += i; names.push_back(title); ++extra; }");
    assert_eq!((&*first.stdout, &*prompt.print(&["extra"])), ("extra\n", "9"));
    assert_eq!(prompt.print(&["registry().size()", "host_level()", "host_names()", "ticket()"]), "2 10 4 2");
    // Neither is in the prelude. The host has the first, and a namesake of the second's variable.
    prompt.ok("#include \"once.inc\"\n#include \"mine.inc\"");
    prompt.ok("scores.push_back(2); ++lives; ++secret;");
    assert_eq!(
        prompt.print(&["registry().size()", "host_scores()", "secret", "host_secret()", "copy"]),
        "2 8 2 40 10"
    );
    let message = prompt.fails("++each;", "link").error.message;
    assert!(message.contains("`each` has a copy in each of"), "{message}");
    // The optimiser has removed it from the host.
    assert_eq!(prompt.print(&["unused.value", "unused.value"]), "8 8");
}

#[rstest]
fn a_destructor_function_runs_once(#[values(COMPILERS[0], COMPILERS[1])] compiler: &str) {
    let project = Project::empty(compiler);
    project
        .write("h.h", "static int n; [[gnu::destructor]] static void leave() { printf(\"left %d\\n\", n); }");
    let ended =
        finish(&mut project.livecpp(&["repl", "-e", "#include \"h.h\"", "-e", "++n;", "-e", "n *= 3;"]), "");
    assert_eq!(ended.stdout + &ended.stderr, "left 3\n");
}

#[rstest]
fn a_header_may_need_the_submission_and_cannot_bring_an_allocator(
    #[values(COMPILERS[0], COMPILERS[1])] compiler: &str,
) {
    let project = Project::empty(compiler);
    project.write(
        "shape.h",
        "struct Shape { Shape(); virtual ~Shape(); Size size; };\n#define DEFINE(name) Shape name",
    );
    project.write("new.h", "void* operator new(std::size_t size) { return malloc(size); }");
    let mut prompt = project.prompt(&[]);
    prompt.ok("using Size = int;\n#include \"shape.h\"\nShape::Shape() : size(sizeof \"\\\"\") {}\nextern DEFINE(shape);");
    prompt.ok("Shape::~Shape() {}");
    prompt.ok("DEFINE(shape);");
    assert_eq!(prompt.value("shape.size"), "2");
    assert!(prompt.fails("#include \"new.h\"", "compile").error.message.contains("cannot be replaced"));
}
