//! Runs the Windows program from Linux, which has the compilers.

use crate::support::{Finished, Project, finish, succeed};
use std::process::Command;

const MINGW: &str = "x86_64-w64-mingw32-g++";
const SMALL: [&str; 3] = ["-static", "-fno-rtti", "-fno-threadsafe-statics"];

fn wine(project: &Project, program: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new("wine");
    command.arg(program).args(arguments).current_dir(&project.root);
    command
}

fn livecpp(project: &Project, arguments: &[&str]) -> Command {
    let program = std::env::var("LIVECPP_FOR_WINDOWS").expect("run this with `cargo xtask ci foreign`");
    wine(project, &program, arguments)
}

/// `host.exe` exits with 42 if `plugin.dll` works in it.
fn project_with_host() -> Project {
    let project = Project::unpack("portable", "g++");
    project.edit("host.cpp", "extern \"C\" void __main() {}", "");
    project.run(MINGW, &[&SMALL[..], &["-DRUNS", "host.cpp", "-o", "host.exe"]].concat());
    project
}

#[test]
fn its_import_library_binds_a_plugin_to_the_host() {
    let project = project_with_host();
    succeed(&mut livecpp(&project, &["implib", "host.exe", "-o", r".\libhost.a"]));
    project
        .run(MINGW, &[&SMALL[..], &["-shared", "plugin.cpp", "-L.", "-lhost", "-o", "plugin.dll"]].concat());
    assert_eq!(finish(&mut wine(&project, "host.exe", &[]), "").status, 42);
}

#[test]
fn it_checks_exports_as_on_linux() {
    let project = project_with_host();
    let cases: [(&[&str], i32); 5] = [
        (&["--list"], 0),
        (&["--require", "twice", "--require", "Shape::*"], 0),
        (&["--require", "unmarked"], 1),
        (&["--require", "unmarked", "--format=json"], 1),
        (&["--forbid", "level"], 1),
    ];
    for (options, expected) in cases {
        let arguments = [&["check-exports", "host.exe"], options].concat();
        let Finished { status, stdout, stderr } = finish(&mut livecpp(&project, &arguments), "");
        assert_eq!(status, expected, "{options:?}: {stdout}{stderr}");
        assert_eq!(stdout, finish(&mut project.livecpp(&arguments), "").stdout);
    }
}

#[test]
fn init_writes_the_same_project_as_on_linux() {
    let [on_windows, on_linux] = [(); 2].map(|()| Project::empty("g++"));
    succeed(&mut livecpp(&on_windows, &["init", "--yes"]));
    on_linux.ok(&["init", "--yes"]);
    let files = |project: &Project| {
        let relative = |(path, text): (std::path::PathBuf, Option<Vec<u8>>)| {
            (path.strip_prefix(&project.root).unwrap().to_owned(), text.map(String::from_utf8))
        };
        project.contents().into_iter().map(relative).collect::<Vec<_>>()
    };
    let (on_windows, on_linux) = (files(&on_windows), files(&on_linux));
    assert_eq!(on_windows.len(), on_linux.len());
    on_windows.iter().zip(&on_linux).for_each(|(windows, linux)| assert_eq!(windows, linux));
}

/// There is no compiler in Wine, so each gets as far as asking how the host that it joined was built.
#[test]
fn it_joins_a_host_by_its_pipe_and_as_a_consoles_child() {
    let project = Project::unpack("windows", "g++");
    project.ok(&["flags", "--copy-to", "runtime"]);
    let link = project.ok(&["flags", "--link", "--compiler", MINGW]);
    let build =
        ["-DLIVECPP_ENABLED", "-Iruntime/include", "-static", "runtime/livecpp_runtime.cpp", "joined.cpp"];
    project.run(MINGW, &[&build[..], &Vec::from_iter(link.split_whitespace())].concat());
    let program = std::env::var("LIVECPP_FOR_WINDOWS").unwrap();
    let Finished { stdout, stderr, .. } = finish(&mut wine(&project, "a.exe", &[&program]), "");
    let asks = |text: &str| text.contains("a.exe from compile_commands.json");
    assert!(stdout.contains("attach: 2") && asks(&stderr), "{stdout}{stderr}");
    assert!(stdout.contains("console: 2") && asks(&stdout), "{stdout}{stderr}");
}
