//! Each missing symbol gets its cause, in a binary, in a configured host and at the prompt.

use super::{findings, run, summary};
use crate::support::{COMPILERS, Project, finish};

fn built(compiler: &str) -> Project {
    let project = Project::unpack("causes", compiler);
    run(&project, "cmake -GNinja -Bbuild");
    run(&project, "cmake --build build");
    project
}

#[test]
fn headers_name_each_cause_with_its_place() {
    for compiler in COMPILERS {
        let project = built(compiler);
        let arguments = ["build/app", "--header", "api.h"];
        let expected = [
            "vtable for Unmarked: hidden",
            "typeinfo for Unmarked: hidden",
            "Unmarked::sides(): hidden",
            "ns::never_defined(int): never-defined",
            "ns::file_local(): file-local",
            "spare(): not-linked",
            "greet(std::string const&): never-defined",
            "each_file: duplicated-data",
            "counter()::calls: duplicated-data",
            "shared: duplicated-data",
        ];
        assert_eq!(summary(&project, &arguments), expected, "{compiler}");
        let found = findings(&project, &arguments);
        assert_eq!((found[3]["file"].as_str(), found[3]["line"].as_u64()), (Some("api.h"), Some(21)));
        assert!(found[3]["message"].as_str().unwrap().contains("app has `ns::never_defined(long)`"));
        assert!(found[5]["message"].as_str().unwrap().contains("libparts.a(spare.cpp.o)"));

        let library = summary(&project, &["build/libold.so", "--header=.", "--annotated"]);
        assert!(library.contains(&"greet(std::string const&): string-abi".to_owned()), "{library:?}");
        assert!(library.contains(&"Shown::helper(): never-defined".to_owned()), "{library:?}");
        assert!(!library.iter().any(|line| line.contains("Unmarked")), "{library:?}");
    }
}

#[test]
fn patterns_give_a_cause_or_the_nearest_names() {
    let project = built("g++");
    let rules = ["--require=Shown::operator[]", "--require=Shown::~Shown()", "--forbid=Unmarked::*"];
    assert!(findings(&project, &[&["build/app"], &rules[..]].concat()).is_empty());
    assert_eq!(summary(&project, &["build/app", "--forbid", "*::count"]), ["Shown::count: forbid"]);
    assert_eq!(summary(&project, &["build/app", "--require", "Unmarked::*"]), ["Unmarked::sides(): hidden"]);
    assert_eq!(
        findings(&project, &["build/app", "--require", "Shown::cuont"])[0]["nearest"][0],
        "Shown::count"
    );

    run(&project, "g++ main.cpp build/libold.so -o closed");
    assert_eq!(summary(&project, &["closed", "--require=extra"])[0], "extra(): no-enable-exports");
    run(&project, "strip closed build/app");
    assert_eq!(summary(&project, &["closed", "--require=extra"]), ["-: no-enable-exports"]);
    assert_eq!(summary(&project, &["build/app", "--require=extra"]), ["-: stripped"]);

    project.write("a,b.h", "\u{feff}\r\nint absent();\r\n");
    let mut check = project.livecpp(&["check-exports", "build/app", "--header=a,b.h", "--format=github"]);
    let output = finish(check.env("GITHUB_WORKSPACE", project.root.parent().unwrap()), "").stdout;
    assert!(
        output.starts_with("::error file=my $project/a%2Cb.h,line=2,title=check-exports::`absent()`"),
        "{output}"
    );
    assert!(output.contains("%0A  fix: "), "{output}");
}

#[test]
fn nothing_passes_in_silence() {
    let project = Project::unpack("portable", "g++");
    run(&project, "g++ -shared -fPIC host.cpp -o lib.so");
    project.write("empty.h", "#include \"api.h\"\n");
    project.write("broken.h", "\nint f(Unknown);\n");
    for (arguments, message) in [
        ("", "nothing to check"),
        ("lib.so", "nothing to check"),
        ("lib.so --header empty.h", "nothing to check"),
        ("lib.so --header broken.h", "broken.h:2: unknown type name"),
        ("lib.so --header absent.h", "no header at absent.h"),
        ("lib.so --require=", "pattern is empty"),
        ("lib.so --update", "needs --baseline"),
        ("lib.so --list --require=x", "cannot be used with"),
        ("absent.so --list", "absent.so"),
    ] {
        project.refuses(
            &Vec::from_iter(["check-exports"].into_iter().chain(arguments.split_whitespace())),
            message,
        );
    }
    let mut check = project.livecpp(&["check-exports", "lib.so", "--header=api.h"]);
    assert_eq!(finish(&mut check, "").status, 0);
    let finished = finish(check.env("LIBCLANG_PATH", &project.root), "");
    assert!(finished.status == 2 && finished.stderr.contains("apt install libclang-dev"), "{finished:?}");

    run(&project, "g++ host.cpp -o plain");
    project.write("livecpp.toml", "target = './plain'");
    assert_eq!(summary(&project, &[])[0], "-: runtime");
}

#[test]
fn a_configured_host_is_judged_as_its_prompt_finds_it() {
    let project = Project::unpack("causes", "clang++");
    project.write("livecpp_prelude.h", "#include \"api.h\"\n");
    project.ok(&["init", "--yes", "--target=app", "--paused"]);
    assert!(project.ok(&["check-exports"]).contains("0 errors"));
    let rules = "headers = ['api.h']\nrequire = ['Unmarked::sides', 'spare', 'touch_old']\n";
    project.write("livecpp.toml", project.read("livecpp.toml") + rules);
    let expected = [
        "ns::never_defined(int): never-defined",
        "ns::file_local(): file-local",
        "greet(std::string const&): string-abi",
        "each_file: duplicated-data",
    ];
    assert_eq!(summary(&project, &[]), expected);
    let list = project.ok(&["check-exports", "--list"]);
    assert!(
        list.contains("\nextra()\n") && !list.contains("livecpp") && !list.contains("file_local"),
        "{list}"
    );

    project.ok(&["check-exports", "--ignore=ns::*", "--ignore=greet"]);
    project.ok(&["check-exports", "--baseline=exports.txt", "--update"]);
    let baseline = project.read("exports.txt");
    assert!(baseline.contains("\nextra()\n") && baseline.contains("\nspare()\n"), "{baseline}");
    assert!(["counter", "shared", "exit"].iter().all(|name| !baseline.contains(name)), "{baseline}");

    let mut prompt = project.prompt(&[]);
    assert_eq!(prompt.print(&["Unmarked().sides()", "spare()", "extra()"]), "4 7 6");
    for (code, words) in [
        ("ns::file_local();", "it is file-local in app"),
        ("greet(\"\");", "libold.so has it for libstdc++ with -D_GLIBCXX_USE_CXX11_ABI=0"),
        ("ns::never_defined(1);", "never defined; app has `ns::never_defined(long)`"),
    ] {
        let message = prompt.fails(code, "link").error.message;
        assert!(message.contains(words), "{message}");
    }
    drop(prompt);

    project.write("livecpp.toml", project.read("livecpp.toml") + "exports = 'annotated'\n");
    assert_eq!(summary(&project, &[]), ["Unmarked::sides(): hidden", expected[0], expected[2], expected[3]]);
    let message = project.prompt(&[]).fails("extra();", "link").error.message;
    assert!(message.contains("hidden visibility in app") && message.contains("export macro"), "{message}");

    let report: serde_json::Value =
        serde_json::from_str(&finish(&mut project.livecpp(&["check-exports", "--format=json"]), "").stdout)
            .unwrap();
    let host = report["binary"].as_str().unwrap();
    fs_err::remove_file(std::path::Path::new(host).with_file_name("libold.so")).unwrap();
    project.write("livecpp.toml", format!("target = '{host}'"));
    project.refuses(&["check-exports"], "needs libold.so");
}
