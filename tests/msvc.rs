//! clang-cl and lld-link, with no SDK: the code uses no library, and livecpp's own prelude is left empty.
#![cfg(target_os = "linux")]

mod support;

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use livecpp::binary::{FALLBACKS, IMPORT_LIST};
use livecpp::build::{Builder, Cancel, Compiled, Libraries, Source, Workspace};
use livecpp::project::HostBuild;
use livecpp::toolchain::{Location, Request, Severity, Toolchain, parse_diagnostics};
use support::{Project, SCRATCH, finish, on_path, with_own_wine};

const LISTS: &str = r#"
cmake_minimum_required(VERSION 3.21)
project(app CXX)
set(CMAKE_CXX_STANDARD 20)
add_executable(app host.cpp)
target_include_directories(app PRIVATE no-library)
target_compile_definitions(app PRIVATE RUNS "WORD=\"a b\"")
target_compile_options(app PRIVATE /Zl /GS- /GR- /Zc:threadSafeInit- /Zp2 /W4)
target_link_options(app PRIVATE /nodefaultlib /entry:main /manifest:no)
"#;

/// Holds only if a plugin has the host's flags, and the precompiled header.
const CHECKS: &str = "static_assert(sizeof(Packed) == 6 && sizeof WORD == 4 && _MSVC_LANG > 201703L);\n";

#[test]
fn a_project_builds_and_a_plugin_for_it_runs_under_wine() {
    // SAFETY: no other test reads the environment.
    unsafe { std::env::set_var("LIVECPP_CACHE_DIR", Path::new(SCRATCH).join("cache")) };
    let project = cmake_project();
    assert!(project.ok(&["pch"]).starts_with("Precompiled the headers (clang-cl "));
    assert!(project.ok(&["pch"]).contains("up to date"));
    let prelude = project.read("out/livecpp/app-livecpp_prelude.h");
    assert!(prelude.contains("#include \"api.h\""), "{prelude}");
    project.ok(&["check-exports", "--require=unmarked", "--require=Shape::sides*"]);
    project.refuses(&["repl", "-e", "1"], "there is no prompt for a program built with clang-cl");
    project.ok(&["implib", "out/app.exe", "-o", "host.lib"]);

    let host = HostBuild::of(&project.root.join("out/app.exe")).unwrap();
    assert!(host.headers.contains(&project.root.join("api.h")), "{:?}", host.headers);
    // Under this name it gets MSVC's flags, and rejects any that it does not know as MSVC's.
    let as_msvc = "-U__clang_major__ -Werror=unknown-argument -Xclang -fno-validate-pch";
    project.write("bin/cl", format!("#!/bin/sh\nexec {} {as_msvc} \"$@\"\n", on_path("clang-cl").display()));
    fs_err::set_permissions(project.root.join("bin/cl"), PermissionsExt::from_mode(0o755)).unwrap();
    for (compiler, name) in
        [(None, "clang-cl"), (Some(project.root.join("bin/cl").display().to_string()), "MSVC 19")]
    {
        let toolchain = Toolchain::for_host(&host, &Request { compiler, ..Request::default() }).unwrap();
        assert!(toolchain.describe().starts_with(name) && toolchain.describe().ends_with("Windows, C++20"));
        let prelude = [project.root.join("packed.h")];
        let builder =
            Builder::new(toolchain, &prelude, &Workspace::create().unwrap(), &Cancel::default()).unwrap();
        a_plugin_runs(&project, &builder);
        errors_and_inputs_are_read(&project, &builder);
    }
}

fn cmake_project() -> Project {
    let project = Project::unpack("portable", "clang-cl");
    project.write("CMakeLists.txt", LISTS);
    project.write("no-library/livecpp-pch/prelude.h", "");
    project.write("packed.h", "#pragma once\nstruct Packed { char first; int second; };\n");
    let kernel = project.run("x86_64-w64-mingw32-g++", &["-print-file-name=libkernel32.a"]);
    let tools = [("LINKER", "lld-link"), ("AR", "llvm-lib"), ("RC_COMPILER", "llvm-rc"), ("MT", "llvm-mt")];
    let mut options: Vec<_> =
        tools.iter().map(|(name, tool)| format!("-DCMAKE_{name}={}", on_path(tool).display())).collect();
    options.push(format!("-DCMAKE_CXX_STANDARD_LIBRARIES={}", kernel.trim()));
    options.extend(
        ["-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY"].map(String::from),
    );
    project.write(
        "livecpp.toml",
        format!("target = 'app'\nbuild_dir = 'out'\nconfig = 'Release'\ncmake_args = {options:?}\n"),
    );
    project
}

fn compile(builder: &Builder, body: &str) -> Compiled {
    let source = Source { prefix: CHECKS.to_owned(), body: format!("#line 1 \"<typed>\"\n{body}") };
    builder.compile(&source, &Cancel::default()).unwrap()
}

/// The host exits with 42 if the plugin called its function and its virtual, and shares its data.
fn a_plugin_runs(project: &Project, builder: &Builder) {
    let compiled = compile(builder, &project.read("plugin.cpp"));
    let object = compiled.object.unwrap_or_else(|| panic!("{:#?}", compiled.diagnostics));
    let library = fs_err::read(project.root.join("host.lib")).unwrap();
    let others = [("host.lib", library), (IMPORT_LIST, "host.lib".into()), (FALLBACKS, "!<arch>\n".into())];
    let others = others.map(|(name, bytes)| (name.to_owned(), bytes));
    project.write(
        "out/plugin.dll",
        builder.link_with(&object, &others, Libraries::All, &Cancel::default()).unwrap(),
    );
    let finished = finish(with_own_wine(Command::new("wine").arg(project.root.join("out/app.exe"))), "");
    assert_eq!(finished.status, 42, "{finished:?}");
}

fn errors_and_inputs_are_read(project: &Project, builder: &Builder) {
    let error = compile(builder, "int first;\nint second = nope;").diagnostics.remove(0);
    assert_eq!(error.location, Some(Location { file: "<typed>".into(), line: 2, column: Some(14) }));
    assert_eq!(error.message, "use of undeclared identifier 'nope'");

    project.write("limit é.h", "const int most = 1;");
    // A file as new as the compile is never trusted.
    std::thread::sleep(std::time::Duration::from_millis(20));
    let include = "#include \"limit é.h\"\nstatic_assert(most == 1);";
    let compiled = compile(builder, include);
    assert!(compiled.object.is_some() && compiled.inputs.unchanged(), "{:?}", compiled.diagnostics);
    project.write("limit é.h", "const int most = 22;");
    assert!(!compiled.inputs.unchanged() && compile(builder, include).object.is_none());
}

/// The forms are those in Microsoft's documentation of its diagnostics.
#[test]
fn the_messages_of_msvc_and_its_linker_are_read() {
    let printed = "plugin.cpp\r\n\
        C:\\Program Files (x86)\\a.h(7,3): error C2039: 'y': is not a member of 'A'\r\n\
        input(2): note: see declaration of 'A'\r\n\
        input(4,1): warning C4715: 'f': not all control paths return a value\r\n\
        cl : Command line error D8016 : '/RTC1' and '/O2' command-line options are incompatible\r\n\
        plugin.o : fatal error LNK1120: 1 unresolved externals\r\n";
    let found = parse_diagnostics(printed, true);
    let place = |file: &str, line, column| Some(Location { file: file.into(), line, column });
    let summary: Vec<_> =
        found.iter().map(|it| (it.severity, it.location.clone(), &it.message[..6])).collect();
    let expected = [
        (Severity::Error, place("C:\\Program Files (x86)\\a.h", 7, Some(3)), "'y': i"),
        (Severity::Warning, place("input", 4, Some(1)), "'f': n"),
        (Severity::Error, None, "'/RTC1"),
        (Severity::Error, None, "1 unre"),
    ];
    assert_eq!(summary, expected);
    assert_eq!(found[0].notes[0].location, place("input", 2, None));
}
