//! The dot commands, and files that a session includes.

use crate::support::{COMPILERS, Prompt, finish, folder, livecpp, on_path, succeed};
use std::path::Path;
use std::process::Command;

/// Runs `check` with a prompt for each compiler, in a folder that holds `files`.
fn with_files(files: &[(&str, &str)], check: impl Fn(&mut Prompt, &Path, &str)) {
    for compiler in COMPILERS {
        let folder = folder();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs_err::create_dir_all(path.parent().unwrap()).unwrap();
            fs_err::write(path, text).unwrap();
        }
        let mut prompt =
            Prompt::of(livecpp(&["repl", "--json", "--compiler", compiler]).current_dir(&folder));
        check(&mut prompt, folder.path(), compiler);
    }
}

#[test]
fn the_session_can_be_inspected() {
    with_files(&[], |prompt, _, _| {
        let declarations =
            "int count = 3; namespace n { std::string name = \"a\"; } auto [x, y] = std::pair(1, 2.5);";
        prompt.ok(declarations);
        let listed = prompt.ok(".vars").stdout;
        assert_eq!(listed, "(int) count = 3\n(std::string) n::name = \"a\"\n(int) x = 1\n(double) y = 2.5\n");
        assert_eq!(prompt.ok(".type ++count * 0.5").stdout, "double\n");
        let timed = prompt.ok(".time count + 1");
        assert!(timed.value.unwrap() == "4" && timed.stderr.starts_with("ran in "));
        assert_eq!(prompt.ok(".source").stdout, format!("{declarations}\ncount + 1\n"));
        assert!(prompt.ok(".undo 2").stderr.contains("effects on other data stay"));
        assert_eq!(prompt.ok(".vars").stdout, "");
        assert!(prompt.ok(".help").stdout.contains(".undo [N]"));
        for wrong in [
            ".nothing",
            ".undo",
            ".undo x",
            ".type",
            ".vars 1",
            ".O 9",
            ".I none",
            ".L none.cpp",
            ".continue",
        ] {
            prompt.fails(wrong, "request");
        }
    });
}

#[test]
fn source_files_are_loaded_and_run() {
    let files = [
        ("sub dir/scale.h", "#pragma once\ninline int scale() { return 10; }\n"),
        (
            "sub dir/area.cpp",
            "\u{feff}#include \"scale.h\"\r\nint runs;\r\nint area(int side) {\r\n return ++runs + side * scale();\r\n}\r\n",
        ),
        (
            "tool.cpp",
            "int main(int count, char** words) { printf(\"%d %s\\n\", count, words[count - 1]); }\n",
        ),
        ("plain.cpp", "int main() { puts(\"plain\"); }\n"),
        ("broken.cpp", "int fine;\nint broken = nope;\n"),
        ("endless.cpp", "\n//--- submit\n.x endless.cpp\n"),
        ("inc/far.h", "#define FAR 7\n"),
    ];
    with_files(&files, |prompt, folder, _| {
        assert_eq!(prompt.value(".x sub dir/area.cpp(2)"), "21");
        assert_eq!(prompt.value("int twice() { return area(1) * 2; } twice()"), "24");
        fs_err::write(folder.join("sub dir/area.cpp"), "int area(int) { return 1; }").unwrap();
        prompt.ok(".L \"sub dir/area.cpp\"");
        assert_eq!(prompt.value("twice()"), "2");
        assert_eq!(prompt.ok(".x plain.cpp").stdout, "plain\n");
        assert_eq!(prompt.ok(".x tool.cpp(\"a\", \"b\")").stdout, "3 b\n");
        assert!(prompt.fails(".L broken.cpp", "compile").error.message.contains("broken.cpp:2:14"));
        assert!(prompt.fails(".x endless.cpp", "request").error.message.contains("deep"));
        prompt.fails("#include <far.h>", "compile");
        prompt.ok(".I inc");
        assert_eq!(prompt.value("#include <far.h>\nFAR"), "7");
    });
}

#[test]
fn an_included_file_defines_its_variables_once() {
    let files = [
        ("all.h", "#include \"lib/counter.h\"\n#include \"lib/kept.h\"\n"),
        (
            "lib/counter.h",
            "#pragma once\n#include \"types.h\"\nstatic int counter;\nstatic inline int next() { static int own; return ++own + ++counter; }\n",
        ),
        (
            "lib/types.h",
            "#pragma once\n#define API\nstruct API Loud;\nstruct API Loud { Loud() { puts(\"made\"); } ~Loud() { puts(\"gone\"); } };\n",
        ),
        (
            "lib/kept.h",
            "#ifndef KEPT\n#define KEPT\nnamespace kept { std::vector<int> list{1}; Loud loud; }\n#endif\n",
        ),
        ("wrong.h", "int right;\nint wrong = nope;\n"),
    ];
    with_files(&files, |prompt, _, _| {
        assert_eq!(prompt.ok("#include \"all.h\"").stdout, "made\n");
        assert_eq!(prompt.ok("kept::list.push_back(next());").stdout, "");
        assert_eq!(
            prompt.ok("#include \"all.h\"\n#include \"lib/counter.h\"\n#include \"lib/types.h\"").stdout,
            ""
        );
        assert_eq!(prompt.value("kept::list.size() * 100 + next()"), "204");
        assert!(prompt.fails("#include \"wrong.h\"", "compile").error.message.contains("wrong.h:2"));
        assert_eq!(prompt.ok(".reset").stdout, "gone\n");
    });
}

#[test]
fn libraries_are_loaded() {
    with_files(&[("answer.cpp", "int answer() { return 42; }")], |prompt, folder, compiler| {
        succeed(
            Command::new(on_path(compiler))
                .args(["-shared", "-fPIC", "answer.cpp", "-olibanswer.so"])
                .current_dir(folder),
        );
        prompt.ok("int answer(); int twice() { return answer() * 2; }");
        prompt.fails("answer()", "link");
        prompt.ok(".L libanswer.so");
        assert_eq!(prompt.value("answer()"), "42");
        assert_eq!(prompt.value("twice()"), "84");
        prompt.fails(".L libnone.so", "link");

        let arguments = [
            "repl",
            "--compiler",
            compiler,
            "-L.",
            "-lm",
            "-lanswer",
            "-DTIMES=2",
            "-e",
            "int answer(); answer() * TIMES",
        ];
        assert_eq!(succeed(livecpp(&arguments).current_dir(folder)), "(int) 84\n");
        let missing = finish(&mut livecpp(&["repl", "--compiler", compiler, "-lnone"]), "");
        assert!(missing.status == 2 && missing.stderr.contains("-lnone"), "{missing:?}");
    });
}

#[test]
fn a_saved_session_prints_the_same() {
    with_files(&[("mine.cpp", "int mine;")], |prompt, folder, compiler| {
        let session = [
            "#include <cmath>\nint rate = 2; int sizes[] = {1, 2};",
            "printf(\"%d\\n\", rate++);",
            "auto scale = [rate, sizes](int n) { return n * rate + sizes[1]; };",
            "rate = 100; for (int n : sizes) printf(\"%d\\n\", scale(n));",
            "struct Last { ~Last() { puts(\"end\"); } } last;",
        ];
        let printed: String = session.iter().map(|code| prompt.ok(code).stdout).collect();
        prompt.fails("nope;", "compile");
        prompt.ok(".save saved.cpp");
        succeed(
            Command::new(on_path(compiler)).args(["-std=c++17", "saved.cpp", "-osaved"]).current_dir(folder),
        );
        assert_eq!(succeed(&mut Command::new(folder.join("saved"))), format!("{printed}end\n"));

        prompt.ok("double rate = 0.5; printf(\"%g\\n\", rate);");
        assert!(prompt.ok(".save saved.cpp").stderr.contains("script"));
        let replayed =
            succeed(livecpp(&["repl", "--compiler", compiler, "-e", ".x saved.cpp"]).current_dir(folder));
        assert_eq!(replayed, format!("{printed}0.5\nend\n"));

        prompt.fails(".save mine.cpp", "request");
        assert_eq!(fs_err::read_to_string(folder.join("mine.cpp")).unwrap(), "int mine;");
    });
}
