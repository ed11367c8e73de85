//! `livecpp init` and `livecpp doctor`, as a new user meets them.

use crate::support::{Project, finish};

#[test]
fn an_empty_folder_becomes_a_running_host() {
    let project = Project::empty("clang++");
    project.ok(&["init", "--yes"]);
    let mut prompt = project.prompt(&[]);
    prompt.ok("world.name = \"Mars\";");
    assert_eq!(prompt.print(&["greet()", "world.frame > 0"]), "Hello, Mars! 1");

    let report = project.ok(&["doctor"]);
    assert!(report.contains("the target app") && report.contains("ok      round trip"), "{report}");
    project.write("livecpp.toml", "\u{feff}target = 'app'\r\ncmake_arg = []\r\n");
    project.refuses(&["repl"], "livecpp.toml:2: there is no key `cmake_arg`; did you mean `cmake_args`?");
    let sick = finish(project.livecpp(&["doctor"]).env("PATH", ""), "");
    assert_eq!(sick.status, 1);
    assert!(
        sick.stdout.contains("apt install ninja-build") && sick.stdout.contains("cmake_args"),
        "{sick:?}"
    );
}

#[test]
fn init_shows_its_change_makes_it_once_and_takes_it_back() {
    let project = Project::unpack("plain", "g++");
    let lists = project.read("CMakeLists.txt").trim_end().replace('\n', "\r\n");
    project.write("CMakeLists.txt", [b"\xef\xbb\xbf# caf\xe9\r\n", lists.as_bytes()].concat());
    let before = project.contents();

    let diff = project.ok(&["init", "--dry-run"]);
    project.ok(&["init", "--dry-run", "--build-dir", "new"]);
    assert!(diff.contains("+  livecpp_enable(app PRELUDE") && diff.contains("+#include \"app.h\""), "{diff}");
    project.refuses(&["init"], "--yes");
    assert_eq!(project.contents(), before);

    assert_eq!(project.ok(&["init", "--yes"]), diff);
    let after = project.contents();
    let lists = fs_err::read(project.root.join("CMakeLists.txt")).unwrap();
    assert!(lists.starts_with(b"\xef\xbb\xbf# caf\xe9\r\n"));
    assert!(lists.windows(2).all(|pair| pair[1] != b'\n' || pair[0] == b'\r'));
    assert_eq!(project.ok(&["init", "--yes"]), "");

    // As an older livecpp left them.
    project.write("cmake/livecpp/LiveCpp.cmake", "# old");
    project.write("cmake/livecpp/src/gone.h", "");
    project.write("cmake/livecpp/manifest.txt", project.read("cmake/livecpp/manifest.txt") + "src/gone.h\n");
    assert!(project.ok(&["init", "--yes"]).contains("Refresh cmake/livecpp/LiveCpp.cmake"));
    assert_eq!(project.contents(), after);

    project.ok(&["init", "--remove", "--yes"]);
    assert_eq!(project.contents(), before);
}

#[test]
fn lines_that_the_user_added_to_the_block_stay() {
    let project = Project::unpack("plain", "g++");
    let original = project.read("CMakeLists.txt");
    for (old, new, kept) in [
        ("# livecpp: end", "set(MINE 1)\n# livecpp: end", "set(MINE 1)\n"),
        (
            "livecpp_prelude.h)",
            "\n  livecpp_prelude.h)\n  set(MINE 1)",
            "if(TARGET app)\n  set(MINE 1)\nendif()\n",
        ),
        ("LiveCpp.cmake)", "LiveCpp.cmake)# why\nif(A)\nendif()", "# why\nif(A)\nendif()\n"),
    ] {
        project.write("CMakeLists.txt", &original);
        project.ok(&["init", "--yes"]);
        let edited = project.read("CMakeLists.txt").replace(old, new);
        project.write("CMakeLists.txt", &edited);
        project.ok(&["init", "--yes"]);
        assert_eq!(project.read("CMakeLists.txt"), edited);
        project.ok(&["init", "--remove", "--yes"]);
        assert_eq!(project.read("CMakeLists.txt"), format!("{original}\n{kept}"));
    }
}

#[test]
fn the_users_files_are_never_overwritten_or_removed() {
    let project = Project::unpack("plain", "g++");
    project.write("cmake/livecpp/LiveCpp.cmake", "# mine");
    let before = project.contents();
    project.refuses(&["init", "--yes"], "LiveCpp.cmake is in the way");
    assert_eq!(project.contents(), before);
    fs_err::remove_file(project.root.join("cmake/livecpp/LiveCpp.cmake")).unwrap();

    // This one fails after several files have been written.
    project.write("cmake/livecpp/src", "a file where a folder must go");
    let before = project.contents();
    project.refuses(&["init", "--yes"], "nothing was changed");
    assert_eq!(project.contents(), before);
    fs_err::remove_file(project.root.join("cmake/livecpp/src")).unwrap();

    let lists = project.root.join("CMakeLists.txt");
    #[cfg(unix)]
    fs_err::set_permissions(&lists, std::os::unix::fs::PermissionsExt::from_mode(0o640)).unwrap();
    let permissions = lists.metadata().unwrap().permissions();
    project.write("livecpp.toml", "# mine\r\nconfig = 'Debug' # for now\r\n");
    project.write("cmake/livecpp/notes.txt", "mine");
    project.ok(&["init", "--yes"]);
    assert_eq!(project.read("livecpp.toml"), "# mine\r\nconfig = 'Debug' # for now\r\ntarget = \"app\"\r\n");
    assert_eq!(lists.metadata().unwrap().permissions(), permissions);
    project.write("livecpp_prelude.h", "// mine");
    project.ok(&["init", "--yes"]);
    project.ok(&["init", "--remove", "--yes"]);
    for file in ["livecpp.toml", "livecpp_prelude.h", "cmake/livecpp/notes.txt"] {
        assert!(project.read(file).contains("mine"));
    }
}

#[test]
fn with_the_option_off_the_program_is_what_it_was() {
    let project = Project::unpack("plain", "g++");
    let build = || {
        project.run("cmake", &["-S.", "-B../build", "-GNinja", "-DCMAKE_BUILD_TYPE=Release"]);
        project.run("cmake", &["--build", "../build", "--clean-first"]);
        fs_err::read(project.root.join("../build/app")).unwrap()
    };
    let original = build();
    project.ok(&["init", "--yes"]);
    project.edit("app.h", "int built_answer();", "#include <app_api.h>\nAPP_API int built_answer();");
    assert!(build() == original);
}

#[test]
fn a_library_may_include_the_runtimes_header_before_init() {
    let project = Project::unpack("libraries", "g++");
    project.write("loop.cpp", "#include <livecpp/livecpp.h>\nvoid tick() { livecpp::poll(); }\n");
    project.edit("CMakeLists.txt", "add_sub", "enable_language(CXX)\nadd_library(loop loop.cpp)\nadd_sub");
    project.ok(&["init", "--yes", "--target", "loop"]);
    assert!(project.read("livecpp.toml").contains("target = \"loop\""));
}

#[test]
fn a_doubtful_target_is_asked_for_and_cmakes_errors_are_shown() {
    let project = Project::unpack("libraries", "g++");
    project.edit("tool/CMakeLists.txt", "add_exec", "add_executable(other main.c)\nadd_exec");
    project.edit(
        "CMakeLists.txt",
        "add_sub",
        "if(NOT READY)\nmessage(FATAL_ERROR \"Not ready\")\nendif()\nadd_sub",
    );
    let before = project.contents();
    project.refuses(&["init", "--yes"], "Not ready");
    project.refuses(&["init", "--yes", "--cmake-arg", "-DREADY=1"], "--target from: other, sum, tiny, tool");
    project
        .refuses(&["init", "--yes", "--cmake-arg", "-DREADY=1", "--target", "tol"], "did you mean `tool`?");
    assert_eq!(project.contents(), before);

    let mut terminal =
        crate::support::Terminal::open(&project.livecpp(&["init", "--cmake-arg=-DREADY=1", "--paused"]), 200);
    terminal.wait_for("Which target");
    terminal.press("4\r");
    terminal.wait_for("[Y/n]");
    terminal.press("\r");
    terminal.wait_for("Set up `tool`");

    // The project enables only C, and this build is the user's own.
    project.run("cmake", &["-S.", "-Bbuild", "-DLIVECPP=ON", "-DREADY=1"]);
    assert_eq!(project.prompt(&[]).print(&["runs"]), "8");
    assert!(project.root.join("build/tool/tool").exists());
}
