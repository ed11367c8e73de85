//! `livecpp bind csharp`: C# programs built on its output and run on Mono, and what it refuses.

mod everywhere;
mod generating;
use crate::support::{Project, ROOT};

/// Builds and runs all the C# in `out`, whose namespace it is given. Returns what that prints.
type Runtime = fn(&Project, &str) -> String;

#[test]
fn a_library_is_used_subclassed_and_cleaned_up() {
    zoo(|project, _| on_mono(project));
}

#[test]
fn box2d_calls_a_contact_listener() {
    box2d(|project, _| on_mono(project));
}

#[test]
fn tinyxml2_calls_a_visitor() {
    tinyxml2(|project, _| on_mono(project));
}

fn zoo(runtime: Runtime) {
    let project = Project::unpack("zoo", "clang++");
    let compiler = crate::support::on_path("clang++");
    project.run(
        compiler.to_str().unwrap(),
        &["-std=c++17", "-shared", "-fPIC", "-fvisibility=hidden", "zoo.cpp", "-o", "libzoo.so"],
    );
    let listed = project.ok(&["bind", "csharp", "zoo.h", "--library", "libzoo.so", "--out", "out"]);
    let without_places = Vec::from_iter(listed.lines().map(|line| line.split_once(": ").unwrap().1));
    let expected = [
        "zoo::Dog::chew(int): it is not public in the base, and C# keeps an override's access",
        "overriding zoo::Dog::secret: it is private",
        "zoo::which(zoo::Point &&): in C# it would be the same as `which(const zoo::Point &)`",
        "zoo::reversed: it is a template",
        "zoo::not_exported(): libzoo.so does not export it",
        "zoo::calls_hidden(): it needs `zoo::not_exported()`, which libzoo.so does not export",
        "zoo::tally(): it would have its own copy of `zoo::tally()::count`, which libzoo.so does not export",
        "zoo::log(const char *, ...): it takes `...`",
        "zoo::each(std::function<void (int)>): `std::function<void (int)>` has no C# form",
        "zoo::pin(zoo::Pinned): C++ refuses it (call to deleted constructor of 'Pinned')",
    ];
    assert_eq!(without_places, expected);
    assert!(project.read("out/left-out.txt").ends_with(&listed));
    let code = project.read("out/zoo.g.cs");
    assert!(code.contains("/// <summary>A place &lt;in&gt; the zoo &amp; beyond.</summary>"));
    assert!(code.contains("/// <param name=\"times\">How often.</param>"));
    passes(&project, runtime, "Zoo", &["Calls", "Overrides", "Lifetimes"]);
}

fn box2d(runtime: Runtime) {
    passes(&bind_installed("/usr/include/box2d/box2d.h", "libbox2d.so"), runtime, "Box2d", &["Box2d"]);
}

fn tinyxml2(runtime: Runtime) {
    passes(&bind_installed("/usr/include/tinyxml2.h", "libtinyxml2.so"), runtime, "Tinyxml2", &["Tinyxml2"]);
}

fn bind_installed(header: &str, library: &str) -> Project {
    let project = Project::empty("g++");
    let library = project.run("g++", &[&format!("-print-file-name={library}")]);
    project.ok(&["bind", "csharp", header, "--library", library.trim(), "--out", "out"]);
    project
}

/// `programs` are files of this folder.
fn passes(project: &Project, runtime: Runtime, namespace: &str, programs: &[&str]) {
    let mut tests = 0;
    for name in programs.iter().chain(&["Check"]) {
        let source = fs_err::read_to_string(format!("{ROOT}/tests/csharp/{name}.cs")).unwrap();
        tests += if *name == "Check" { 0 } else { source.matches("\n    public static void ").count() };
        project.write(&format!("out/{name}.cs"), source);
    }
    assert_eq!(runtime(project, namespace), format!("{tests} passed\n"));
}

fn on_mono(project: &Project) -> String {
    project.run("mcs", &["-warnaserror", "-out:out/program.exe", "out/*.cs"]);
    project.run("mono", &["out/program.exe"])
}
