//! A plugin never gets other flags or headers than its host, whatever the build keeps of them.
#![cfg(target_os = "linux")]

use crate::support::{Project, Prompt, ROOT, finish};

const UNKNOWN_FLAGS: &str = "cannot tell which flags the host was built with";

fn swap_fields(project: &Project) {
    project.edit("late.h", "first = 1, second = 2", "second = 2, first = 1");
}

fn second_of_late(prompt: &mut Prompt) -> String {
    prompt.value("#include \"late.h\"\nlate.second")
}

#[test]
fn a_host_is_refused_once_its_build_has_other_flags() {
    let project = Project::unpack("whole_job", "g++");
    let enable = format!("include([[{ROOT}/cmake/LiveCpp.cmake]])\nlivecpp_enable(app PRELUDE game.h)\n");
    let lists = project.read("CMakeLists.txt") + "target_link_libraries(rules PRIVATE m)\n" + &enable;
    // The top directory cannot see this target.
    let imported = "add_executable(Kit::tool IMPORTED)\nset_property(TARGET Kit::tool PROPERTY IMPORTED_LOCATION /bin/sh)\n\
                    target_compile_definitions(rules PRIVATE TOOL=$<TARGET_FILE:Kit::tool>)\n";
    project.write("rules/CMakeLists.txt", project.read("rules/CMakeLists.txt") + imported);
    project.write("CMakeLists.txt", &lists);
    project.run("cmake", &["-GNinja", "-Bbuild", "-DLIVECPP=ON"]);
    project.run("cmake", &["--build", "build"]);
    for change in [
        "target_compile_definitions(app PRIVATE WIDE)",
        "target_compile_options(rules PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-fpack-struct>)",
        "add_definitions(-DWIDE)",
        "add_definitions(-fpack-struct)",
        "set(CMAKE_CXX_FLAGS -DWIDE)",
        "set_property(TARGET app PROPERTY CXX_STANDARD 20)",
    ] {
        project.write("CMakeLists.txt", format!("{lists}{change}\n"));
        project.run("cmake", &["build"]);
        project.refuses(&["repl", "build/app", "-e", "1"], UNKNOWN_FLAGS);
    }
    project.write("CMakeLists.txt", format!("# Other lines, and the same flags.\n{lists}"));
    project.run("cmake", &["build"]);
    assert_eq!(project.prompt(&["build/app"]).value("price()"), "5");
}

/// The released module writes no record.
#[test]
fn a_host_with_no_record_is_refused_only_once_its_build_is_configured_again() {
    let project = Project::unpack("whole_job", "clang++");
    project.ok(&["init", "--yes"]);
    project.edit("cmake/livecpp/LiveCppHost.cmake", "_livecpp_describe(records", "# (");
    project.run("cmake", &["-GNinja", "-Bbuild", "-DLIVECPP=ON"]);
    project.run("cmake", &["--build", "build"]);
    project.run("cp", &["-p", "build/app", "unseen"]);
    project.run("cp", &["-p", "build/app", "seen"]);
    assert_eq!(project.prompt(&["./seen"]).value("price()"), "5");
    project.run("cmake", &["build"]);
    project.refuses(&["repl", "./unseen"], "run `livecpp init`");
    assert_eq!(project.prompt(&[]).value("price()"), "5");
}

#[test]
fn a_makefile_host_is_refused_unless_its_database_is_of_that_build() {
    let project = Project::unpack("plain", "g++");
    project.edit("Makefile", " -MMD -MP", "");
    project.run("bear", &["--", "make"]);
    project.run("cp", &["-p", "app", "older"]);

    // The build lists no headers, so the compiler is asked.
    let mut prompt = project.prompt(&["./app"]);
    prompt.ok("1;");
    project.edit("app.h", "ANSWER", "0");
    assert_eq!(prompt.value("#include \"app.h\"\nanswer()"), "2");
    drop(prompt);

    // It is too late to ask: the source no longer includes what it did.
    project.run("cp", &["-p", "app", "unseen"]);
    project.edit("main.cpp", "#include \"app.h\"", "");
    let message = project.prompt(&["./unseen"]).fails("#include \"app.h\"", "compile").error.message;
    assert!(message.contains("cannot tell whether the host was built with it"), "{message}");

    project.edit("Makefile", "ANSWER=2", "ANSWER=4");
    project.run("make", &["-B"]);
    project.refuses(&["repl", "./app"], "bear -- make -B");
    project.refuses(&["repl", "./older"], UNKNOWN_FLAGS);
}

#[test]
fn a_meson_host_is_refused_once_its_build_has_other_flags() {
    let project = Project::unpack("plain", "g++");
    project.run("meson", &["setup", "build"]);
    project.run("meson", &["compile", "-C", "build"]);
    project.edit("meson.build", "ANSWER=3", "ANSWER=4");
    project.run("ninja", &["-C", "build", "build.ninja"]);
    project.refuses(&["repl", "build/app"], UNKNOWN_FLAGS);
}

/// ninja cuts such paths in two in its own lists of headers.
#[test]
fn quotes_and_semicolons_in_the_projects_path_lose_nothing() {
    for (name, compiler) in [("a \"b\" c", "g++"), ("a;b", "clang++")] {
        let project = Project::unpack("whole_job", compiler).moved_to(name);
        project.ok(&["init", "--yes"]);
        project.edit("livecpp_prelude.h", "#include \"late.h\"", "");
        let prompt = &mut project.prompt(&[]);
        prompt.ok("int price() { return 21; }");
        swap_fields(&project);
        assert_eq!(
            [second_of_late(prompt), prompt.print(&["total()", "player.lives"])],
            ["2", "42 9"],
            "{name}"
        );
    }
}

#[test]
fn a_projects_policies_stay_as_they_were() {
    let project = Project::unpack("whole_job", "clang++");
    project.edit("CMakeLists.txt", "3.10...3.28", "3.10");
    // Since CMake 3.20, a policy forbids this.
    project.edit("CMakeLists.txt", "app main.cpp", "app main");
    let ran = finish(&mut project.livecpp(&["repl", "app", "-e", "price()"]), "");
    assert_eq!(ran.stdout, "(int) 5\n", "{}", ran.stderr);
}

#[test]
fn the_compiler_tells_which_folders_are_the_systems() {
    let project = Project::empty("g++");
    project.write("sdk/usr/include/sdk.h", "");
    project.write("own/own.h", "");
    let path = |name: &str| project.root.join(name);
    let sysroot = format!("--sysroot={}", path("sdk").display());
    for compiler in crate::support::COMPILERS.map(|it| crate::support::on_path(it).display().to_string()) {
        let command = [compiler, sysroot.clone(), "-isystem".to_owned(), path("own").display().to_string()];
        let folders = livecpp::toolchain::SystemFolders::of(&command).unwrap();
        assert!(
            folders.hold(&path("sdk/usr/include/sdk.h")) && !folders.hold(&path("own/own.h")),
            "{folders:?}"
        );
    }
}
