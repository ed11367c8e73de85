//! Toolchains on which a short cut fails, at its proof or later, and caches that are damaged.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{COMPILERS, Project, Prompt, VerboseLog, finish, livecpp, on_path, succeed};

/// A program in the project's `bin`: a shell script, in which `real` runs the true `compiler`.
fn stand_in(project: &Project, name: &str, compiler: &str, script: &str) -> String {
    let (path, real) = (project.root.join("bin").join(name), on_path(compiler));
    project.write(
        &format!("bin/{name}"),
        format!("#!/bin/sh\nreal() {{ {} \"$@\"; }}\n{script}\n", real.display()),
    );
    fs_err::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
    path.display().to_string()
}

/// With a cache of its own, since a proof is kept.
fn apart(project: &Project, arguments: &[&str]) -> Command {
    let mut command = project.livecpp(arguments);
    command.env("LIVECPP_CACHE_DIR", cache_of(project));
    command
}

fn cache_of(project: &Project) -> PathBuf {
    project.root.with_file_name("cache")
}

#[test]
fn plain_turns_each_off_and_uses_none() {
    let report = succeed(livecpp(&["doctor"]).env("LIVECPP_PLAIN", "1"));
    assert_eq!(report.matches("LIVECPP_PLAIN turns it off").count(), 7, "{report}");
    let input = format!("int a = {};\nint b = a;\nb - a\n", fastrand::u16(..));
    let ran = finish(&mut livecpp(&["repl", "--plain", "-v"]), input);
    assert_eq!(ran.stdout, "(int) 0\n");
    for sign in ["-fplugin", "ld.gold", "no linker is needed", "batch", "borrows"] {
        assert!(!ran.stderr.contains(sign), "{sign}\n{}", ran.stderr);
    }
}

#[test]
fn those_that_fail_their_proof_are_off_and_are_proven_once() {
    let project = Project::empty("g++");
    // As a caching wrapper does, it preprocesses first, which empties a pipe. It has no plugins either.
    let script =
        r#"case "$*" in *-fplugin*) exit 1;; *plugin.cpp*) real "$@" -E >/dev/null 2>&1;; esac; real "$@""#;
    let compiler = stand_in(&project, "g++", "g++", script);
    // It succeeds, and leaves out the initialisers.
    stand_in(&project, "ld.gold", "ld.gold", r#"objcopy -R .init_array plugin.o 2>/dev/null; real "$@""#);
    let path = format!("{}:{}", project.root.join("bin").display(), std::env::var("PATH").unwrap());
    let run = |arguments: &[&str]| {
        finish(apart(&project, arguments).args(["--compiler", &compiler]).env("PATH", &path), "")
    };

    let lines = ["repl", "-v", "-e", "thread_local int t; int a = rand() * 0 + 7;", "-e", "a"];
    let (first, second) = (run(&lines), run(&lines));
    assert_eq!([&*first.stdout, &second.stdout], ["(int) 7\n"; 2], "{}", first.stderr);
    assert!(
        first.stderr.contains("proving the") && !second.stderr.contains("proving the"),
        "{}",
        second.stderr
    );

    let report = run(&["doctor"]).stdout;
    for line in [
        "off     short cut   GCC extension: its proof failed",
        "off     short cut   waiting compiler: its proof failed: the compiler did not read all of the sample",
        "on      short cut   own linker",
    ] {
        assert!(report.contains(line), "{report}");
    }
    assert!(
        report.contains("on      short cut   choice of linker") && !report.contains("ld.gold"),
        "{report}"
    );
}

#[test]
fn one_that_fails_later_is_never_seen_and_a_crash_is_not_the_users_mistake() {
    for compiler in COMPILERS {
        let project = Project::empty(compiler);
        // Only a waiting compiler includes its stdin.
        let script = r#"real "$@" || exit
            [ -f plugin.o ] || exit 0
            if grep -q /dev/fd/0 plugin.cpp; then
                grep -q false_error plugin.o && { echo "input-1:1:1: error: imagined" >&2; exit 1; }
                grep -q quick_crash plugin.o && kill -SEGV $$
            fi
            grep -q any_crash plugin.o && { echo "input-1:1:1: internal compiler error: in f" >&2; exit 4; }
            exit 0"#;
        // With that flag, livecpp waits for the end of clang and not for its object.
        let mut wrapper = shell_words::quote(&stand_in(&project, "c++", compiler, script)).into_owned();
        wrapper += if compiler == "g++" { "" } else { " -fno-temp-file" };
        let mut command = project.livecpp(&["repl", "--json", "--compiler", &wrapper]);
        let log = VerboseLog::of(&mut command);
        let mut prompt = Prompt::of(&mut command);
        prompt.ok("int kept = 1;");
        for (count, word) in (1..).zip(["false_error", "quick_crash"]) {
            let reply = prompt.ok(&format!("puts(\"{word}\");"));
            assert_eq!((reply.stdout, &*reply.stderr), (format!("{word}\n"), ""));
            assert_eq!(log.text().matches("building the plain way").count(), count, "{}", log.text());
        }
        let error = prompt.fails("puts(\"any_crash\");", "request").error;
        assert!(error.message.starts_with("the compiler crashed") && error.line.is_none(), "{error:?}");
        assert_eq!(prompt.fails("#error internal compiler error: typed", "compile").error.line, Some(1));
        assert_eq!(prompt.value("kept"), "1");
    }
}

#[test]
fn a_link_error_or_a_coloured_one_is_no_crash() {
    let project = Project::empty("g++");
    for (text, words) in
        [("int lost(); int main() { return lost(); }", "lost()"), ("int main() { nope; }", "nope")]
    {
        project.write("script.cpp", text);
        for compiler in COMPILERS {
            let run = ["run", "--compiler", compiler, "-fdiagnostics-color=always", "script.cpp"];
            let ran = finish(&mut project.livecpp(&run), "");
            assert!(
                ran.status == 1 && ran.stderr.contains(words) && !ran.stderr.contains("crashed"),
                "{ran:?}"
            );
        }
    }
}

#[test]
fn options_for_the_linker_and_the_assembler_change_no_answer() {
    let packing = ["repl", "--compiler", "g++ -fuse-ld=bfd -Wl,-z,pack-relative-relocs -lm"];
    for way in [&[][..], &["--plain"]] {
        let ran = finish(livecpp(&packing).args(way), "thread_local int t; int a = rand() * 0 + 7;\na\n");
        assert_eq!((&*ran.stdout, &*ran.stderr), ("(int) 7\n", ""));
    }
    for flags in ["-lm -Wa,--compress-debug-sections=zlib-gnu", "-gz"] {
        let project = Project::unpack("whole_job", "g++");
        let mut prompt = project.prompt(&["app", &format!("--cmake-arg=-DCMAKE_CXX_FLAGS={flags}")]);
        prompt.ok("int price() { return 21; }");
        assert_eq!(prompt.print(&["total()", "rounds > 0"]), "42 1", "{flags}");
    }
}

#[test]
fn whatever_is_damaged_in_the_cache_is_rebuilt() {
    let project = Project::unpack("whole_job", "clang++");
    project.write("script.cpp", "#include <cstdio>\nint main() { std::puts(\"script\"); }");
    let check = || {
        let ran =
            finish(&mut apart(&project, &["repl", "app", "-e", "std::map<int, int>{{1, total()}}[1]"]), "");
        assert_eq!(ran.stdout, "(int) 10\n", "{}", ran.stderr);
        assert_eq!(succeed(&mut apart(&project, &["repl", "-e", "6 * 7"])), "(int) 42\n");
        assert_eq!(succeed(&mut apart(&project, &["run", "script.cpp"])), "script\n");
    };
    check();
    damage(&cache_of(&project), |file, size| file.set_len(size / 2));
    check();
    // As a failing disk does, which leaves the size and the date.
    damage(&cache_of(&project).join("livecpp-entries"), |file, size| {
        let modified = file.metadata()?.modified()?;
        file.write_all_at(&[0x55; 64][..64.min(size as usize)], 0)?;
        file.set_modified(modified)
    });
    check();
}

fn damage(folder: &Path, harm: impl Fn(&std::fs::File, u64) -> std::io::Result<()>) {
    for entry in walkdir::WalkDir::new(folder).into_iter().flatten().filter(|it| it.file_type().is_file()) {
        let file = std::fs::File::options().write(true).open(entry.path()).unwrap();
        harm(&file, entry.metadata().unwrap().len()).unwrap();
    }
}
