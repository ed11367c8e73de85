//! What is written for a small library, and how bad input is refused.

use std::collections::BTreeMap;

use livecpp::binary::image::{Detail, Image};

use super::on_mono;
use crate::support::{Project, on_path};

const HEADER: &str = "\u{feff}#pragma once\r
namespace geo {\r
enum Side { left, right };\r
/// Counts.\r
struct Counter { virtual ~Counter(); virtual long step(); long run(Side side); void skip(int); void skip(float); };\r
struct Other { int x; };\r
}\r\n";
const SOURCE: &str = "#include \"geo.h\"
geo::Counter::~Counter() {}
long geo::Counter::step() { return 1; }
long geo::Counter::run(Side side) { return step() + side; }
void geo::Counter::skip(int) {}
void geo::Counter::skip(float) {}
";
const PROGRAM: &str = "class Fast : Studio.Shapes.Counter {
    public override long Step() { return 40 + base.Step(); }
    static void Main() { System.Console.Write(new Fast().Run((int)1)); }
}";

fn library(flags: &[&str]) -> Project {
    let project = Project::empty("g++");
    project.write("geo.h", HEADER);
    project.write("geo.cpp", SOURCE);
    project.run("g++", &[&["-shared", "-fPIC", "geo.cpp", "-o", "libgeo.so"], flags].concat());
    project
}

fn bind<'a>(more: &[&'a str]) -> Vec<&'a str> {
    [&["bind", "csharp", "geo.h", "--library", "libgeo.so", "--out", "out"], more].concat()
}

fn files(project: &Project, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let entries = fs_err::read_dir(project.root.join(folder)).unwrap().map(Result::unwrap);
    entries.map(|it| (it.file_name().into_string().unwrap(), fs_err::read(it.path()).unwrap())).collect()
}

#[test]
fn the_output_is_the_same_each_time_and_for_windows() {
    let project = library(&[]);
    project.ok(&bind(&[]));
    project.ok(&["bind", "csharp", "geo.h", "--library", "libgeo.so", "--out", "again"]);
    let mut linux = files(&project, "out");
    assert!(linux == files(&project, "again"));

    let mingw = on_path("x86_64-w64-mingw32-g++").display().to_string();
    project.run(&mingw, &["-shared", "geo.cpp", "-o", "geo.dll"]);
    let for_windows = ["bind", "csharp", "geo.h", "--library", "geo.dll", "--out", "windows"];
    project.refuses(&for_windows, "name the library's compiler with --compiler");
    project.ok(&[&for_windows[..], &["--compiler", &mingw]].concat());
    let mut windows = files(&project, "windows");
    let shim = Image::parse(&windows.remove("geo_shim.dll").unwrap(), Detail::Exports).unwrap();
    assert!(shim.exports.iter().any(|it| it.name == "livecpp_cs_Counter_Run"));
    linux.remove("libgeo_shim.so").unwrap();
    assert!(linux == windows);
}

#[test]
fn globs_choose_and_only_generated_files_are_replaced() {
    let project = library(&["-fno-rtti"]);
    project.ok(&bind(&[]));
    let stale_shim = files(&project, "out").remove("libgeo_shim.so").unwrap();
    project.write("out/Mine.g.cs", PROGRAM);
    let chosen = bind(&[
        "--namespace",
        "Studio.Shapes",
        "--include",
        "geo::Counter::*",
        "--exclude",
        "*::skip(float)",
    ]);
    let expected = "geo.h:3: geo::Side: no --include matches it\n\
                    geo.h:5: geo::Counter::skip(float): --exclude matches it\n\
                    geo.h:6: geo::Other: no --include matches it\n";
    assert_eq!(project.ok(&chosen), expected);
    let names = files(&project, "out");
    assert!(!names.contains_key("Geo.csproj") && !names.contains_key("libgeo_shim.so"));
    assert_eq!(on_mono(&project), "42");

    project.write("out/libstudio_shapes_shim.so", stale_shim);
    let run = crate::support::finish(
        std::process::Command::new("mono").arg(project.root.join("out/program.exe")),
        "",
    );
    assert!(run.stderr.contains("was generated with other C# files"), "{run:?}");

    project.write("out/geo.g.cs", "// Mine now.");
    let before = project.contents();
    project.refuses(&chosen, "livecpp did not write out/geo.g.cs");
    assert!(project.contents() == before);
}

#[test]
fn a_copy_that_fails_deep_in_a_template_is_left_out() {
    let project = library(&[]);
    project.write(
        "geo.h",
        "#include <memory>\n#include <vector>\nstruct Tree { std::vector<std::unique_ptr<Tree>> twigs; };\n\
         struct Wood { Tree first; };\ninline void burn(Tree) {}\ninline Tree plant() { return {}; }",
    );
    let expected = "geo.h:5: burn(Tree): C++ refuses it (a template that it uses does not compile for it)\n";
    assert_eq!(project.ok(&bind(&[])), expected);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let project = library(&[]);
    project.write("empty.h", "#include <stddef.h>");
    project.write("broken.h", "int f(Missing);");
    project.write("other.h", "int elsewhere();");
    let with = |header, library| vec!["bind", "csharp", header, "--library", library, "--out", "out"];
    let before = project.contents();
    for (arguments, message) in [
        (with("nope.h", "libgeo.so"), "there is no header at nope.h"),
        (with("geo.h", "geo.cpp"), "its format is unknown"),
        (with("empty.h", "libgeo.so"), "declare nothing to bind"),
        (with("broken.h", "libgeo.so"), "broken.h:1: unknown type name 'Missing'"),
        (with("other.h", "libgeo.so"), "exports none of the headers' functions, such as `elsewhere`"),
        (bind(&["--namespace", "A { } namespace B"]), "cannot be the C# namespace"),
        (bind(&["--include", "Counter"]), "`Counter` matches nothing"),
        (bind(&["--std", "c++14"]), "needs C++17"),
        (vec!["bind", "csharp", "geo.h", "--library", "libgeo.so", "--out", "geo.h"], "give --out a folder"),
    ] {
        project.refuses(&arguments, message);
    }
    assert!(project.contents() == before);
}
