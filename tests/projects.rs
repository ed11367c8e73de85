//! Opens prompts in small projects that do what real ones do.

use crate::support::{COMPILERS, Project, Prompt, ROOT, finish};

#[test]
fn a_demanding_project_with_makefiles() {
    check_demanding("g++", &["--preset", "make", "--config", "Release"]);
}

#[test]
fn a_demanding_project_with_several_configurations_and_libcxx() {
    check_demanding("clang++", &["--preset", "multi", "--config", "Release", "--cmake-arg=-DLEVEL=3"]);
}

fn check_demanding(compiler: &str, options: &[&str]) {
    let project = Project::unpack("demanding", compiler);
    project.ok(&[&["init", "--yes"], options].concat());
    let prelude = project.read("livecpp_prelude.h");
    assert!(prelude.contains("// #include \"engine/include/once.h\" is left out: it defines"), "{prelude}");
    assert!(prelude.contains("// #include \"engine/include/rival.h\" is left out"), "{prelude}");
    assert!(!prelude.contains("windows_only"), "{prelude}");

    let first = finish(&mut project.livecpp(&["pch"]), "");
    assert!(first.stderr.contains("libagain.a is linked normally"), "{first:?}");
    let mut prompt = project.prompt(&[]);
    let answers = ["unused()", "twice()", "part()", "bonus()", "level", "platform", "scores().at(0)"];
    assert_eq!(prompt.print(&answers), "11 12 13 300 3 5 5");
    prompt.ok("struct Triangle : Shape { int sides() const override { return Shape::sides() - 1; } };");
    prompt.ok("auto [shape, maybe] = std::pair(Triangle(), std::optional<int>(9));");
    assert_eq!(prompt.print(&["shape.sides()", "*maybe"]), "3 9");
    prompt.fails("throw 1;", "exception");
    assert!(!project.root.join("bin").exists(), "the host must not replace the project's own program");
}

fn sharing_prompt(project: &Project, options: &[&str]) -> Prompt {
    let module = format!("--cmake-arg=-DMODULE={ROOT}/cmake/LiveCpp.cmake");
    project.prompt(&[&["app", &module], options].concat())
}

#[track_caller]
fn check_refusal(prompt: &mut Prompt, code: &str, words: &[&str]) {
    let message = prompt.fails(code, "link").error.message;
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[track_caller]
fn check_shared_data(prompt: &mut Prompt) {
    assert_eq!(prompt.print(&["variable", "per_thread", "in_function()", "Box<char>::count"]), "7 7 7 7");
    prompt.ok("variable = 1000; per_thread = 200; in_function() = 30; Box<char>::count = 4;");
    assert_eq!(prompt.print(&["marked()", "marked_spare()", "in_one<left>", "in_one<right>"]), "1234 21 4 5");
    assert_eq!(prompt.print(&["declared_hidden"]), "7");
    assert_eq!(prompt.print(&["hidden_per_thread"]), "7");
    check_refusal(prompt, "int n = in_both;", &["`in_both`", "libleft.so", "libright.so"]);
    // Every plugin holds these two, since they have initialisers.
    assert_eq!(prompt.print(&["starter", "started"]), "1 1");
    check_refusal(prompt, "made_in_both.clear();", &["`made_in_both`"]);
}

#[test]
#[cfg(target_os = "linux")]
fn hidden_symbols_are_reached_and_the_host_calls_what_it_did() {
    for (compiler, linker) in COMPILERS.into_iter().zip(["mold", "gold"]) {
        let project = Project::unpack("sharing", compiler);
        let linker = format!("--cmake-arg=-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld={linker}");
        let mut prompt = sharing_prompt(&project, &["--cmake-arg=-DVISIBILITY=hidden", &linker]);
        assert_eq!(prompt.print(&["plain", "unmarked()", "hidden_function()"]), "45 45 7");
        check_shared_data(&mut prompt);
        prompt.ok("int tally() { static int calls = 0; return ++calls; }");
        assert_eq!(prompt.print(&["tally()", "label"]), "1 host!");
        check_refusal(&mut prompt, "init();", &["`init()`", "libleft.so", "libright.so"]);
    }
}

#[test]
fn annotated_exports_keep_only_what_is_marked_and_still_share_data() {
    let project = Project::unpack("sharing", "g++");
    project.write("livecpp.toml", "\u{feff}exports = 'annotated'\r\n");
    let mut prompt = sharing_prompt(&project, &["--build-dir", "../build"]);
    check_refusal(&mut prompt, "unmarked();", &["undefined symbol `unmarked()`"]);
    check_shared_data(&mut prompt);

    // A library that polls also serves a program that is no host.
    project.run("cmake", &["--build", "../build", "--target", "no_host"]);
    project.run("../build/no_host", &[]);

    project.run("strip", &["-x", "../build/app", "-o", "../build/stripped"]);
    let mut prompt = project.prompt(&["../build/stripped"]);
    assert_eq!(prompt.print(&["marked()"]), "28");
    check_refusal(&mut prompt, "int n = variable;", &["`variable`"]);
    check_refusal(&mut prompt, "int n = Box<char>::count;", &["`Box<char>::count`", "stripped"]);
}

#[test]
fn a_plugin_never_gets_another_layout_than_its_host() {
    for compiler in COMPILERS {
        let project = Project::unpack("layouts", compiler);
        project.write("livecpp_prelude.h", "#include \"include/first.h\"\n");
        project.ok(&["init", "--yes", "--build-dir", "../build"]);
        let mut prompt = project.prompt(&[]);
        assert_eq!(prompt.print(&["first.a", "first.last", "__cplusplus"]), "1 3 201103");

        project.edit("include/first.h", "struct First {", "struct First { long added = 0;");
        project.edit("include/second.h", "struct Second {", "struct Second { long added = 0;");
        let check_old = |prompt: &mut Prompt| {
            prompt.ok("#include \"first.h\"\n#include \"include/second.h\"");
            assert_eq!(prompt.print(&["first.last", "second.value", "sizeof(Second)"]), "3 4 4");
        };
        check_old(&mut project.prompt(&["../build/app"]));
        project.run("cp", &["-p", "../build/app", "../build/unseen"]);
        project.refuses(&["repl", "../build/unseen"], "first.h was edited after the host was built");

        project.run("cmake", &["--build", "../build"]);
        check_old(&mut prompt);
        prompt.ok(".O 1");
        assert_eq!(prompt.print(&["first.last", "sizeof(First)"]), "3 12");
        prompt.ok(".restart");
        assert_eq!(prompt.print(&["first.last", "sizeof(First)"]), "3 24");
    }
}

#[test]
fn any_target_gets_a_prompt_with_no_edit_to_the_project() {
    let project = Project::unpack("libraries", "clang++");
    let before = project.contents();
    assert_eq!(project.prompt(&["sum"]).print(&["add(2, 3)"]), "5");
    assert_eq!(project.prompt(&["tiny"]).print(&["square(3)", "cube(2)"]), "9 8");
    // It would exit at once, so it is held before main.
    assert_eq!(project.prompt(&["tool"]).print(&["runs"]), "8");
    project.refuses(&["repl", "toll"], "did you mean `tool`?");
    assert_eq!(project.contents(), before);
}

#[test]
fn the_users_build_directory_lends_its_options_or_is_used_itself() {
    let project = Project::unpack("plain", "g++");
    project.edit("CMakeLists.txt", "GLOB_RECURSE", "GLOB");
    project.run("cmake", &["-S.", "-Bbuild", "-DANSWER=5"]);
    project.ok(&["init", "--yes", "--cwd", "build", "--env", "MOOD=a $b", "--", "one", "two words"]);
    let mut prompt = project.prompt(&[]);
    assert_eq!(prompt.print(&["answer()", "arguments[2]", "getenv(\"MOOD\")"]), "5 two words a $b");
    assert_eq!(prompt.print(&["fopen(\"CMakeCache.txt\", \"r\") != nullptr"]), "1");
    assert!(!project.root.join("build/app").exists());

    project.run("cmake", &["-Bbuild", "-DLIVECPP=ON"]);
    project.edit("main.cpp", "return ANSWER;", "return ANSWER + 1;");
    assert_eq!(project.prompt(&["--", "other"]).print(&["built_answer()", "arguments[1]"]), "6 other");
    assert!(project.root.join("build/app").exists());

    assert!(project.ok(&["pch"]).contains("up to date"));
    assert!(project.ok(&["pch", "-DMORE"]).contains("the flags changed: added -DMORE"));
    project.edit("livecpp_prelude.h", "#include", "#include <list>\n#include");
    assert!(project.ok(&["pch"]).contains("livecpp_prelude.h changed"));
    project.edit("main.cpp", "ANSWER + 1", "nope");
    project.refuses(&["repl"], "nope");
}

#[test]
#[cfg(target_os = "linux")]
fn the_recipe_for_make_and_meson_works() {
    let project = Project::unpack("plain", "g++");
    project.write("livecpp_prelude.h", "#include \"app.h\"\n");
    project.run("meson", &["setup", "build"]);
    project.run("meson", &["compile", "-C", "build"]);
    assert_eq!(project.prompt(&["build/app"]).print(&["answer()", "built_answer()"]), "3 3");

    project.run("make", &[]);
    project.refuses(&["repl", "./app"], "compile_commands.json");
    project.run("bear", &["--", "make", "-B"]);
    project.write("livecpp.toml", "target = './app'");
    let mut prompt = project.prompt(&[]);
    prompt.ok("1;");
    project.edit("app.h", "ANSWER", "0");
    prompt.ok(".O 1");
    assert_eq!(prompt.print(&["answer()", "built_answer()"]), "2 2");
}
