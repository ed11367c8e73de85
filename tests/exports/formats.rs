//! ELF, PE and Mach-O files read as LLVM's tools read them, and damaged ones are refused.

use std::collections::BTreeSet;

use livecpp::binary::image::{Detail, Image};
use livecpp::binary::{common_names, names, readable};
use serde_json::Value;

use super::{mac_host, run, summary, windows_host};
use crate::support::{Project, finish, on_path};

/// The files are named after their platforms.
fn hosts() -> Project {
    let project = Project::unpack("portable", "g++");
    run(&project, "g++ -shared -fPIC -fvisibility=hidden host.cpp -o elf");
    run(
        &project,
        "x86_64-w64-mingw32-g++ -shared -nostdlib -fno-rtti -fno-threadsafe-statics host.cpp -o mingw.dll",
    );
    windows_host(&project, "x86_64-pc-windows-msvc", "", "msvc.exe");
    windows_host(&project, "i686-pc-windows-msvc", "", "i386.exe");
    mac_host(&project, "arm64", "-fixup_chains", "arm64");
    mac_host(&project, "x86_64", "-no_fixup_chains", "x86_64");
    run(&project, "llvm-lipo -create arm64 x86_64 -output fat");
    project
}

fn listed(project: &Project, file: &str) -> BTreeSet<String> {
    let list: Value =
        serde_json::from_str(&project.ok(&["check-exports", file, "--list", "--format=json"])).unwrap();
    list["exports"].as_array().unwrap().iter().map(|it| it["symbol"].as_str().unwrap().to_owned()).collect()
}

/// Those that name a version, whose kind is `A`, are no exports.
fn by_nm(project: &Project, arguments: &[&str]) -> BTreeSet<String> {
    let table =
        project.run(on_path("llvm-nm").to_str().unwrap(), &[&["-P", "--defined-only"], arguments].concat());
    let symbols =
        table.lines().filter(|line| line.contains(' ') && !line.contains(" A ") && !line.ends_with(':'));
    symbols.map(|line| line.split([' ', '@']).next().unwrap().to_owned()).collect()
}

fn library_of(compiler: &str, project: &Project, name: &str) -> String {
    run(project, &format!("{compiler} -print-file-name={name}")).trim().to_owned()
}

#[test]
fn lists_agree_with_llvm() {
    let project = hosts();
    for file in
        ["elf", &library_of("g++", &project, "libstdc++.so"), &library_of("g++", &project, "libc.so.6")]
    {
        assert_eq!(listed(&project, file), by_nm(&project, &["-D", file]), "{file}");
    }
    let large = library_of("x86_64-w64-mingw32-g++", &project, "libstdc++-6.dll");
    for file in ["mingw.dll", "msvc.exe", "i386.exe", &large] {
        let table = run(&project, &format!("llvm-readobj --coff-exports {file}"));
        let names = table.lines().filter_map(|line| Some(line.trim().strip_prefix("Name: ")?.to_owned()));
        assert_eq!(listed(&project, file), names.collect(), "{file}");
    }
    for file in ["arm64", "x86_64", "fat"] {
        let names = by_nm(&project, &["--extern-only", "--arch=all", file]);
        assert_eq!(listed(&project, file), names.iter().map(|name| name[1..].to_owned()).collect(), "{file}");
    }

    for (file, cause) in [
        ("elf", "hidden"),
        ("mingw.dll", "no-enable-exports"),
        ("msvc.exe", "stripped"),
        ("i386.exe", "stripped"),
        ("fat", "hidden"),
    ] {
        let rules =
            [file, "--header=api.h", "--flag=-fno-rtti", "--require=Shape::sides() const", "--require=twice"];
        assert_eq!(summary(&project, &rules), [format!("unmarked(): {cause}")], "{file}");
        assert!(summary(&project, &[&rules[..], &["--annotated"]].concat()).is_empty(), "{file}");
    }
    assert_eq!(
        summary(&project, &["arm64", "--header=api.h", "--annotated"]),
        ["typeinfo for Shape: no-rtti"]
    );
    assert_eq!(summary(&project, &["fat", "--require=only_on_arm"]), ["only_on_arm(): missing-architecture"]);
}

#[test]
fn common_names_read_as_binutils_reads_them() {
    let project = Project::empty("g++");
    let tool = fs_err::canonicalize(on_path("llvm-nm")).unwrap();
    let libraries = project.run("ldd", &[tool.to_str().unwrap()]);
    let paths = libraries.split_whitespace().filter(|word| word.starts_with('/'));
    let symbols = paths.flat_map(|path| Image::read(path.as_ref(), Detail::Exports).unwrap().exports);
    let (symbols, ours): (Vec<_>, Vec<_>) =
        symbols.filter_map(|it| common_names::demangle(&it.name).map(|text| (it.name, text))).unzip();
    assert!(ours.len() > 20_000, "{}", ours.len());
    let theirs = finish(&mut std::process::Command::new("c++filt"), symbols.join("\n")).stdout;
    // c++filt spells ABI tags, return types and the suffixes of numbers.
    let extras = regex_lite::Regex::new(r"\[abi:\w+\]|\b(\d+)[ul]+\b").unwrap();
    for ((symbol, ours), theirs) in symbols.iter().zip(&ours).zip(theirs.lines()) {
        let is_alike = |theirs: &str| names::tidy(theirs).ends_with(&names::tidy(ours));
        assert!(
            is_alike(theirs) || is_alike(&extras.replace_all(theirs, "$1")),
            "{symbol}\n{ours}\n{theirs}"
        );
    }
}

#[test]
fn a_damaged_file_is_an_error_and_never_a_panic() {
    let project = hosts();
    run(&project, "ar rc static.a host.o");
    project.write("empty", "");
    for (file, message) in [
        ("empty", "it is empty"),
        ("api.h", "format is unknown"),
        ("host.o", "not linked"),
        ("static.a", "static"),
    ] {
        project.refuses(&["check-exports", file, "--list"], message);
        project.refuses(&["implib", file, "-o", "out.a"], message);
    }
    let mut random = fastrand::Rng::with_seed(7);
    for file in ["elf", "mingw.dll", "msvc.exe", "i386.exe", "arm64", "x86_64", "fat"] {
        let whole = fs_err::read(project.root.join(file)).unwrap();
        for length in (0..whole.len()).step_by(61) {
            assert!(Image::parse(&whole[..length], Detail::Everything).is_err(), "{file} cut to {length}");
        }
        let busy = Vec::from_iter((0..whole.len()).filter(|&at| whole[at.saturating_sub(7)..=at] != [0; 8]));
        for _ in 0..3000 {
            let mut bytes = whole.clone();
            for _ in 0..random.usize(1..6) {
                let start = busy[random.usize(..busy.len())];
                let value = [0, 0xff, random.u8(..)][random.usize(..3)];
                bytes[start..whole.len().min(start + random.usize(1..9))].fill(value);
            }
            let Ok(image) = Image::parse(&bytes, Detail::Everything) else { continue };
            image.exports.iter().for_each(|symbol| drop(readable::name(&symbol.name)));
        }
    }
}

#[test]
fn a_pe_file_near_its_limit_is_reported() {
    let project = Project::unpack("portable", "g++");
    let names: String = (0..60_000).map(|number| format!("f{number}=twice\n")).collect();
    project.write("many.def", format!("EXPORTS\n{names}"));
    windows_host(&project, "x86_64-pc-windows-msvc", "/def:many.def", "many.exe");
    assert_eq!(summary(&project, &["many.exe", "--require=f59999"]), ["-: export-limit"]);
    let denied = super::findings(&project, &["many.exe", "--require=f0", "--deny-warnings"]);
    assert_eq!(denied[0]["severity"], "error");
}
