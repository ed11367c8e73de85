//! Completion through `--json`, with clangd and without.

use super::{example, script};
use crate::support::{Prompt, finish, folder, livecpp, on_path, succeed};
use serde_json::{Value, json};
use std::process::Command;

fn complete(prompt: &mut Prompt, text: &str) -> Vec<String> {
    prompt.send_line(&json!({"complete": text}).to_string());
    prompt.reply().completions
}

#[test]
fn clangd_knows_the_types_and_its_death_costs_nothing() {
    let folder = folder();
    let starts = format!("echo $$ > clangd.pid; exec {} \"$@\"", on_path("clangd").display());
    let mut command = livecpp(&["repl", "--json"]);
    command
        .arg(example())
        .current_dir(&folder)
        .env("LIVECPP_CLANGD", script(folder.path(), "clangd", &starts));
    let mut prompt = Prompt::of(&mut command);
    fs_err::write(folder.path().join("mine.h"), "struct Mine { int own_part; };").unwrap();
    prompt.ok("struct Crate { int old_part; }; Crate before; auto crates = std::map<int, Crate>{};");
    prompt.ok("struct Crate { int new_part; }; Crate* after; namespace zone { int inner; }");
    assert!(!folder.path().join("clangd.pid").exists(), "clangd starts only when it is needed");
    for (text, expected) in [
        ("addO", &["addObject"][..]),
        ("getObjects()[0].tr", &["translate"]),
        ("puts(\"é😀\"); addObject(0, 0).push(1, 1).set_s", &["set_sides", "set_speed"]),
        ("Object::col", &["colorize"]),
        ("crates.begin()->second.ol", &["old_part"]),
        ("before.ol", &["old_part"]),
        ("after->ne", &["new_part"]),
        ("zone::", &["inner"]),
        ("Cra", &["Crate"]),
        ("std::stable_so", &["stable_sort"]),
        ("for (auto& it : getObjects()) {\n  if (it.adv", &["advance"]),
        ("std::string before; before.subs", &["substr"]),
        ("puts(\"\");\nint count;\nint f(Object& it) {\n  return count + it.adv", &["advance"]),
        ("template <class T> T twice(T);\ntwice(addObject(0, 0)).adv", &["advance"]),
        ("#include <unordered_s", &["unordered_set"]),
        ("#include \"mine", &["mine.h"]),
        ("#include \"mine.h\"\nMine().ow", &["own_part"]),
        (".type after->ne", &["new_part"]),
        ("?getO", &["getObjects"]),
        (".und", &[".undo"]),
        (".L min", &["mine.h"]),
        ("puts(\"addO", &[]),
        ("// addO", &[]),
        ("livecpp_", &[]),
    ] {
        assert_eq!(complete(&mut prompt, text), expected, "{text}");
    }
    prompt.ok("frames");
    assert_eq!(complete(&mut prompt, "1 + frame"), ["frames"]);

    prompt.ok("#include \"mine.h\"");
    let pid = fs_err::read_to_string(folder.path().join("clangd.pid")).unwrap();
    succeed(Command::new("sh").args(["-c", "kill -9 $0", pid.trim()]));
    assert_eq!(complete(&mut prompt, "Mine().ow"), ["own_part"]);
    prompt.ok(".reset");
    assert!(complete(&mut prompt, "crate").is_empty());

    let described = prompt.ok("?Object::set_speed").stdout;
    let declaration = "/// How fast it spins, in radians a second.\nObject& set_speed(float speed);\n";
    assert!(described.contains("scene.h:") && described.ends_with(declaration), "{described}");
    prompt.ok("struct Pair {\n  // The larger.\n  int high;\n} pair;");
    for (name, shown) in [
        ("?pair.high", "input-1:3\n// The larger.\nint high;\n"),
        ("?getObjects()[0].x", "float x() const;"),
        ("?std::string::find", "basic_string.h:"),
        ("?std::vector", "class vector"),
        ("?EXIT_FAILURE", "#define"),
    ] {
        let described = prompt.ok(name).stdout;
        assert!(described.contains(shown), "{name}\n{described}");
    }
    for name in ["?addObjec", "?nope.set_speed", "?nope::set_speed"] {
        assert!(prompt.fails(name, "request").error.message.contains("not declared"));
    }
}

#[test]
fn details_give_signatures_and_comments() {
    let requests = [
        json!({"complete": "1; addO", "details": true}),
        json!({"complete": "addObject(1, ", "details": true}),
    ];
    let finished =
        finish(livecpp(&["repl", "--json"]).arg(example()), requests.map(|it| it.to_string()).join("\n"));
    let replies: Vec<Value> =
        finished.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(replies[0]["start"], 3);
    assert_eq!(replies[0]["details"][0]["signatures"], json!(["(float x, float y) -> Object &"]));
    assert!(replies[0]["details"][0]["comment"].as_str().unwrap().starts_with("References to objects"));
    assert_eq!(replies[1]["calls"], json!(["addObject(float x, float y) -> Object &"]));
}

#[test]
fn without_clangd_the_session_and_the_exports_complete() {
    for clangd in ["", "no-such-clangd", "false"] {
        let mut prompt =
            Prompt::of(livecpp(&["repl", "--json"]).arg(example()).env("LIVECPP_CLANGD", clangd));
        prompt.ok("int addition; namespace zone { int inner; }");
        for (text, expected) in [
            ("add", &["addObject", "addition"][..]),
            ("zone::in", &["inner"]),
            ("Object::col", &["colorize"]),
            ("getObjects()[0].tra", &["translate"]),
            ("#include <rege", &["regex"]),
        ] {
            assert_eq!(complete(&mut prompt, text), expected, "{text}");
        }
        assert!(prompt.ok("?addObject").stdout.contains("addObject(float, float)"));
    }
}
