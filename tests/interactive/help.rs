//! `?name`, `.symbols`, `.edit`, header suggestions and the start-up file.

use super::{example, script};
use crate::support::{COMPILERS, Prompt, ROOT, finish, folder, livecpp};
use std::collections::HashSet;
use std::path::Path;

#[test]
fn the_sessions_names_and_the_hosts_api_can_be_looked_up() {
    let mut prompt = Prompt::of(livecpp(&["repl", "--json"]).arg(example()).env("LIVECPP_CLANGD", ""));
    prompt.ok("int half(int n) { return 0; }");
    prompt.ok("int other;\n/// Rounds down.\nint half(int n) {\n  return n / 2;\n}\nauto ratio = 0.5;");
    assert_eq!(
        prompt.ok("?half").stdout,
        "input-2:3\n/// Rounds down.\nint half(int n) {\n  return n / 2;\n}\n"
    );
    assert!(prompt.ok("? ratio").stdout.ends_with("auto ratio = 0.5;\ntype: double\n"));
    assert!(prompt.fails("?nope", "request").error.message.contains("install clangd"));
    assert!(prompt.ok("?").stdout.contains(".symbols"));

    assert_eq!(
        prompt.ok(".symbols Object::set_s*").stdout,
        "Object::set_sides(int)\nObject::set_speed(float)\n"
    );
    assert_eq!(prompt.ok(".symbols getObj").stdout, "getObjects()\n");
    let all = prompt.ok(".symbols").stdout;
    assert!(all.contains("addObject(") && !all.contains("std::vector<Object>::"), "{all}");
    assert!(prompt.ok(".symbols nope*").stderr.contains("nothing"));
    assert_eq!(finish(&mut livecpp(&["repl"]), "1\n  ? 2\n  : 3\n").stdout, "(int) 2\n");
}

#[test]
fn edit_runs_what_is_saved_and_loses_nothing() {
    let folder = folder();
    let editor = script(folder.path(), "editor", "sed -i -f edits \"$2\" && test \"$1\" = --wait");
    let editor = format!("{} --wait", shell_words::quote(&editor.to_string_lossy()));
    let mut prompt = Prompt::of(
        livecpp(&["repl", "--json"]).current_dir(&folder).env_remove("VISUAL").env("EDITOR", editor),
    );
    let will = |edits: &str| fs_err::write(folder.path().join("edits"), edits).unwrap();
    prompt.fails("int f() { return one; }", "compile");
    will("s/one/two/");
    assert!(prompt.fails(".edit", "compile").error.message.contains("two"));
    will("s/two/2/");
    prompt.ok(".edit");
    assert_eq!(prompt.value("f()"), "2");
    assert!(prompt.ok(".edit").stderr.contains("unchanged"));
    will("s/2/3/");
    prompt.ok(".edit f");
    assert_eq!(prompt.value("f()"), "3");
    fs_err::write(folder.path().join("g.cpp"), "int g() { return 2; }").unwrap();
    prompt.ok(".edit g.cpp");
    assert_eq!(prompt.value("g()"), "3");
    will("{");
    assert!(prompt.fails(".edit", "request").error.message.contains("nothing ran"));
    prompt.fails(".edit nope", "request");
}

#[test]
fn an_unknown_standard_name_gets_its_header() {
    for compiler in COMPILERS {
        let mut prompt = Prompt::start(&["--compiler", compiler]);
        for (code, header) in [
            ("std::regex pattern(\"a\");", "<regex>"),
            ("std::ofstream file(\"x\");", "<fstream>"),
            ("std::filesystem::current_path()", "<filesystem>"),
            ("cbrt(8.0)", "<cmath>"),
            ("std::span<int> view;", "<span>`, from C++20"),
        ] {
            let message = prompt.fails(code, "compile").error.message;
            assert!(message.contains(&format!("needs `#include {header}")), "{compiler}\n{message}");
        }
        prompt.ok("namespace mine {} struct Own {};");
        for code in ["mine::list<int> a;", "Own().list", "list + 1"] {
            let message = prompt.fails(code, "compile").error.message;
            assert!(!message.contains("needs `#include"), "{compiler}\n{message}");
        }
    }
}

#[test]
fn the_standard_library_has_each_name_that_gets_a_header() {
    let table = fs_err::read_to_string(Path::new(ROOT).join("cli/prompt/standard_headers.txt")).unwrap();
    let entries: Vec<_> = table.lines().map(|line| line.split_once(": ").unwrap()).collect();
    let include = |(header, _): &(&str, &str)| {
        format!("#if __has_include(<{header}>)\n#include <{header}>\n#else\nabsent_{header}\n#endif\n")
    };
    let mut preprocess = std::process::Command::new("g++");
    preprocess.args(["-std=c++2b", "-E", "-P", "-dD", "-xc++", "-"]);
    let text = finish(&mut preprocess, String::from_iter(entries.iter().map(include))).stdout;
    let words: HashSet<_> = text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    for (header, names) in entries.iter().filter(|(header, _)| !words.contains(&*format!("absent_{header}")))
    {
        names.split(' ').for_each(|name| assert!(words.contains(name), "<{header}> has no {name}"));
    }
}

#[test]
fn the_startup_file_runs_first_and_once_for_each_host() {
    let folder = folder();
    let write = |name: &str, text: &str| fs_err::write(folder.path().join(name), text).unwrap();
    let below = folder.path().join("below");
    fs_err::create_dir(&below).unwrap();
    let run = |arguments: &[&str], input: &str| {
        finish(livecpp(&["repl"]).args(arguments).current_dir(&below), input)
    };
    write("livecpp.toml", "startup = 'first.cpp'");
    write("beside.h", "const int base = 40;");
    write(
        "first.cpp",
        "\u{feff}#include \"beside.h\"\r\n.type 1\r\nint answer = base + 2;\r\nputs(\"started\");\r\n",
    );
    let finished = run(&[], "++answer\n.restart\n.replay\n");
    assert_eq!((finished.status, &*finished.stdout), (0, "int\nstarted\n(int) 43\nint\nstarted\n(int) 43\n"));
    assert_eq!(run(&["--no-startup"], "1").stdout, "(int) 1\n");

    write("first.cpp", "int fine;\nnope();\n");
    let finished = run(&[], "1");
    assert_eq!((finished.status, &*finished.stdout), (1, "(int) 1\n"));
    assert!(
        finished.stderr.contains("first.cpp:2") && finished.stderr.contains("--no-startup"),
        "{finished:?}"
    );
    write("livecpp.toml", "startup = 'gone.cpp'");
    assert!(run(&[], "").stderr.contains("gone.cpp"));
}
