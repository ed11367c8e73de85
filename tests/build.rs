//! Builds plugins and hosts with the real compilers, and tries to get a stale result from the cache.
#![cfg_attr(not(target_os = "linux"), allow(unused))]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;
use std::time::Duration;

use livecpp::build::{Builder, Cancel, Compiled, Source, Workspace, empty_host};
use livecpp::project::HostBuild;
use livecpp::toolchain::{Location, Request, Severity, Toolchain};
use tempfile::TempDir;

const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

/// Runs `check` for each compiler, with a new folder inside the working directory.
fn each_compiler(check: impl Fn(&str, &Path)) {
    let clang = if which::which("clang++-19").is_ok() { "clang++-19" } else { "clang++" };
    for compiler in ["g++", clang] {
        check(compiler, folder().path());
    }
}

fn folder() -> TempDir {
    static SET_UP: Once = Once::new();
    SET_UP.call_once(|| {
        // SAFETY: the other tests read the environment only through `std`, which takes its lock.
        unsafe { std::env::set_var("LIVECPP_CACHE_DIR", Path::new(SCRATCH).join("build cache $é")) };
        std::env::set_current_dir(SCRATCH).unwrap();
    });
    tempfile::Builder::new().prefix("it's $odd é ").tempdir_in(SCRATCH).unwrap()
}

fn toolchain(compiler: &str) -> Toolchain {
    Toolchain::detect(&Request { compiler: Some(compiler.to_owned()), ..Request::default() }).unwrap()
}

fn builder(toolchain: Toolchain, prelude: &[PathBuf]) -> Builder {
    Builder::new(toolchain, prelude, &Workspace::create().unwrap(), &Cancel::default()).unwrap()
}

fn compile(builder: &Builder, prefix: &str, body: &str) -> Compiled {
    let source = Source { prefix: prefix.to_owned(), body: format!("#line 1 \"<typed>\"\n{body}") };
    builder.compile(&source, &Cancel::default()).unwrap()
}

fn object(compiled: Compiled) -> Vec<u8> {
    compiled.object.unwrap_or_else(|| panic!("{:#?}", compiled.diagnostics))
}

/// What the macro `WORD`, a string, expands to after `prefix`.
fn word(builder: &Builder, prefix: &str) -> String {
    let object = object(compile(builder, prefix, r#"const char* word = "<<" WORD ">>";"#));
    let text = String::from_utf8_lossy(&object);
    text.split_once("<<").and_then(|(_, rest)| rest.split_once(">>")).unwrap().0.to_owned()
}

/// Returns once the file system's clock has moved on, since a file as new as a compile is never cached.
fn write(path: &Path, text: &str) {
    fs_err::create_dir_all(path.parent().unwrap()).unwrap();
    fs_err::write(path, text).unwrap();
    std::thread::sleep(Duration::from_millis(15));
}

fn define_word(header: &Path, word: &str) {
    write(header, &format!("#define WORD \"{word}\"\n"));
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn error_of<T>(outcome: anyhow::Result<T>) -> String {
    format!("{:#}", outcome.err().expect("an error"))
}

#[test]
fn a_plugin_runs_with_the_templates_that_its_prelude_uses() {
    each_compiler(|compiler, folder| {
        let header = folder.join("api.h");
        let api =
            "template <class T> struct Box { static std::string label; virtual T get() { return 42; } };
            template <class T> std::string Box<T>::label = \"box \";
            inline std::string describe() { return Box<int>::label + std::to_string(Box<int>().get()); }";
        write(&header, api);
        let builder = builder(toolchain(compiler), &[header]);
        let object = object(compile(&builder, "", "int main() { std::cout << describe(); }"));
        let (plugin, program) = (folder.join("plugin.so"), folder.join("program"));
        fs_err::write(&plugin, builder.link(&object, &Cancel::default()).unwrap()).unwrap();
        run(Command::new(compiler).arg(&plugin).arg("-o").arg(&program));
        assert_eq!(run(&mut Command::new(program)), "box 42");
    });
}

#[test]
fn the_support_plugin_and_the_empty_host_build() {
    each_compiler(|compiler, _| {
        let builder = builder(toolchain(compiler), &[]);
        let compiled = builder.compile(&Builder::support_source(), &Cancel::default()).unwrap();
        assert_eq!(compiled.diagnostics, []);
        assert!(builder.link(&object(compiled), &Cancel::default()).unwrap().starts_with(b"\x7fELF"));
        assert!(which::which(empty_host(builder.toolchain()).unwrap()).is_ok());
    });
}

#[test]
fn errors_point_at_the_typed_bytes_and_say_how_they_were_reached() {
    each_compiler(|compiler, _| {
        let builder = builder(toolchain(compiler), &[]);
        let compiled = compile(&builder, "", "\tauto s = \"é\"; int n = nope;");
        assert!(compiled.object.is_none());
        let error = &compiled.diagnostics[0];
        assert_eq!(error.location, Some(Location { file: "<typed>".into(), line: 1, column: Some(25) }));
        assert!(error.message.contains("'nope'"), "{error:?}");

        let compiled = compile(&builder, "", "struct A {};\nvoid f(A* a) {\n std::sort(a, a + 1); }");
        let places = compiled.diagnostics[0].notes.iter().filter_map(|note| note.location.as_ref());
        assert!(places.into_iter().any(|place| place.file == "<typed>" && place.line == 3), "{compiled:?}");
    });
}

#[test]
#[cfg(unix)]
fn a_repeat_runs_no_compiler_and_keeps_its_warnings() {
    use std::os::unix::fs::PermissionsExt;
    each_compiler(|compiler, folder| {
        let wrapper = folder.join("logging compiler");
        write(&wrapper, &format!("#!/bin/sh\necho run >> \"$0.log\"\nexec {compiler} \"$@\"\n"));
        fs_err::set_permissions(&wrapper, PermissionsExt::from_mode(0o755)).unwrap();
        let session = || {
            let builder = builder(toolchain(wrapper.to_str().unwrap()), &[]);
            let warnings = compile(&builder, "", "int f() { int unused; 1 + 1; }").diagnostics;
            (warnings, fs_err::read_to_string(wrapper.with_extension("log")).unwrap())
        };
        let (warnings, runs) = session();
        assert!(
            matches!(&warnings[..], [one] if one.severity == Severity::Warning && one.message.contains("return"))
        );
        assert_eq!(session(), (warnings, runs));
    });
}

#[test]
fn warm_and_cold_compilers_of_any_prompt_give_the_same_bytes() {
    each_compiler(|compiler, folder| {
        let (cold, warm) = (builder(toolchain(compiler), &[]), builder(toolchain(compiler), &[]));
        let prefix = format!("extern int n; // {}", folder.display());
        warm.warm(&prefix);
        let code = "static std::vector<int> v{n};";
        assert!(
            object(compile(&cold, &prefix, code)) == object(compile(&warm, &prefix, &format!("{code} ")))
        );
    });
}

#[test]
fn an_edited_header_is_seen_by_the_cache_and_by_a_waiting_compiler() {
    each_compiler(|compiler, folder| {
        let builder = builder(toolchain(compiler), &[]);
        let header = folder.join("word #1.h");
        let prefix = format!("#include \"{}\"", header.strip_prefix(SCRATCH).unwrap().display());
        define_word(&header, "one");
        assert_eq!(word(&builder, &prefix), "one");
        let inputs = compile(&builder, &prefix, "").inputs;
        assert!(inputs.unchanged());
        assert_eq!(inputs.files().collect::<Vec<_>>(), [&header]);

        builder.warm(&prefix);
        std::thread::sleep(Duration::from_millis(200));
        let modified = header.metadata().unwrap().modified().unwrap();
        define_word(&header, "two");
        std::fs::File::open(&header).unwrap().set_modified(modified).unwrap();
        assert!(!inputs.unchanged());
        assert_eq!(word(&builder, &prefix), "two");
    });
}

#[test]
fn a_header_that_appears_is_seen() {
    each_compiler(|compiler, folder| {
        let (first, second) = (folder.join("first"), folder.join("second"));
        let builder = builder(toolchain(compiler).with_include_dir(&first).with_include_dir(&second), &[]);
        let optional =
            "#if __has_include(<a/word.h>)\n#define WORD \"yes\"\n#else\n#define WORD \"no\"\n#endif";
        assert_eq!(word(&builder, optional), "no");
        let missing = compile(&builder, "#include <a/word.h>", "");
        assert!(missing.object.is_none());

        define_word(&second.join("a/word.h"), "second");
        assert!(!missing.inputs.unchanged());
        assert_eq!(word(&builder, optional), "yes");
        assert_eq!(word(&builder, "#include <a/word.h>"), "second");
        define_word(&first.join("a/word.h"), "first");
        assert_eq!(word(&builder, "#include <a/word.h>"), "first");
    });
}

#[test]
fn a_header_that_another_asks_about_is_seen_when_it_comes_or_goes() {
    each_compiler(|compiler, folder| {
        let system = folder.join("system");
        let with_system = shell_words::join([compiler, "-isystem", system.to_str().unwrap()]);
        let toolchain = || toolchain(&with_system).with_include_dir(folder.join("include"));
        let asking = folder.join("asking.h");
        let text = "#define HAS(name) __has_include(name)\r\n#define NAMED \"beside.h\"\r\n\
            # if __has_include(<a/plain.h>) || \\\r\n HAS(<wrapped>) || __has_include(NAMED)\r\n\
            #define WORD \"yes\"\r\n#else\r\n#define WORD \"no\"\r\n#endif\r\n";
        write(&asking, text);
        let (plain, prefix) = (builder(toolchain(), &[]), format!("#include \"{}\"", asking.display()));
        for asked in ["include/a/plain.h", "system/wrapped", "beside.h"].map(|name| folder.join(name)) {
            assert_eq!(word(&plain, &prefix), "no");
            write(&asked, "");
            assert_eq!(word(&plain, &prefix), "yes", "{asked:?}");
            fs_err::remove_file(asked).unwrap();
        }
        let prelude = [asking];
        assert_eq!(word(&builder(toolchain(), &prelude), ""), "no");
        write(&system.join("wrapped"), "");
        assert_eq!(word(&builder(toolchain(), &prelude), ""), "yes");
    });
}

#[test]
fn the_time_of_day_is_never_cached() {
    each_compiler(|compiler, _| {
        let builder = builder(toolchain(compiler), &[]);
        let prefix = "#define GLUE(a, b) a##b\n#define WORD GLUE(__TI, ME__)";
        let first = word(&builder, prefix);
        std::thread::sleep(Duration::from_secs(1));
        assert_ne!(word(&builder, prefix), first);
    });
}

#[test]
fn a_session_keeps_its_prelude_and_the_next_one_gets_the_edit() {
    each_compiler(|compiler, folder| {
        let prelude = [folder.join("prelude.h")];
        write(&prelude[0], "#define WORD \"old\"\ntemplate <class T> int old() { return sizeof(T); }");
        let earlier = builder(toolchain(compiler), &prelude);
        define_word(&prelude[0], "new");
        assert_eq!(word(&builder(toolchain(compiler), &prelude), ""), "new");
        assert_eq!(word(&earlier, "int n = old<int>();"), "old");
    });
}

#[test]
#[cfg(unix)]
fn cancelling_stops_an_endless_compile_and_leaves_nothing() {
    each_compiler(|compiler, folder| {
        let workspace = Workspace::create().unwrap();
        let builder = Builder::new(toolchain(compiler), &[], &workspace, &Cancel::default()).unwrap();
        let never_ends = folder.join("pipe.h");
        nix::unistd::mkfifo(&never_ends, nix::sys::stat::Mode::S_IRWXU).unwrap();
        let source = Source { body: format!("#include \"{}\"", never_ends.display()), ..Source::default() };
        let files_before = workspace.path().read_dir().unwrap().count();
        let cancel = Cancel::default();
        std::thread::scope(|scope| {
            let compiling = scope.spawn(|| builder.compile(&source, &cancel));
            // Opening returns once the compiler has opened the other end.
            let mut pipe = std::fs::File::create(&never_ends).unwrap();
            cancel.cancel();
            assert!(compiling.join().unwrap().unwrap_err().is::<livecpp::build::Cancelled>());
            // Writing fails once the compiler is dead.
            while std::io::Write::write_all(&mut pipe, b" ").is_ok() {}
        });
        assert_eq!(workspace.path().read_dir().unwrap().count(), files_before);
    });
}

#[test]
#[cfg(unix)]
fn a_new_workspace_sweeps_only_those_of_dead_prompts() {
    use std::os::unix::fs::PermissionsExt;
    let _folder = folder();
    let living = Workspace::create().unwrap();
    let dead = living.path().with_extension("dead");
    fs_err::create_dir(&dead).unwrap();
    let dropped = Workspace::create().unwrap().path().to_owned();
    assert!(!dead.exists() && !dropped.exists());
    assert_eq!(living.path().metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn bad_requests_name_the_remedy() {
    let folder = folder();
    let detect = |compiler: &str, standard: &str| {
        let (compiler, standard) = (Some(compiler.to_owned()), Some(standard.to_owned()));
        Toolchain::detect(&Request { compiler, standard, ..Request::default() })
    };
    assert!(detect("g++", "20").unwrap().describe().ends_with(", C++20"));
    assert!(error_of(detect("no-such-compiler", "c++17")).contains("--compiler"));
    assert!(error_of(detect("true", "c++17")).contains("neither g++ nor clang++"));
    assert!(error_of(detect("g++", "c++18")).contains("--std"));
    assert!(error_of(toolchain("g++").with_optimisation("9")).contains("0, 1, 2"));
    assert!(error_of(HostBuild::of(&folder.path().join("absent"))).contains("there is no host"));
    assert!(error_of(HostBuild::of(folder.path())).contains("not an executable"));
    assert!(error_of(HostBuild::of(Path::new("/bin/sh"))).contains("-DLIVECPP=ON"));
}

/// Writes a project with `lists` as the end of its CMakeLists.txt, and returns the command to configure it.
fn project(folder: &Path, languages: &str, lists: &str) -> Command {
    let module = concat!(env!("CARGO_MANIFEST_DIR"), "/cmake/LiveCpp.cmake");
    let start =
        format!("cmake_minimum_required(VERSION 3.10)\nproject(app {languages})\ninclude([[{module}]])");
    write(&folder.join("CMakeLists.txt"), &format!("{start}\n{lists}"));
    let mut configure = Command::new("cmake");
    configure.arg("-S").arg(folder).arg("-B").arg(folder.join("build"));
    configure
}

fn build_project(folder: &Path, arguments: &[&str]) {
    run(Command::new("cmake").arg("--build").arg(folder.join("build")).args(arguments));
}

fn builder_for(executable: &Path) -> Builder {
    let host = HostBuild::of(executable).unwrap();
    builder(Toolchain::for_host(&host, &Request::default()).unwrap(), &host.prelude)
}

#[test]
fn plugins_get_the_settings_of_a_demanding_host() {
    let lists = r#"
        add_executable(app main.cpp)
        target_link_libraries(app m)
        set_target_properties(app PROPERTIES CXX_STANDARD 14 UNITY_BUILD ON CXX_VISIBILITY_PRESET hidden)
        target_precompile_headers(app PRIVATE <deque>)
        target_include_directories(app PRIVATE include)
        target_compile_definitions(app PRIVATE [[DEFINED="a $b"]] "CONFIG=\"$<CONFIG>\"")
        target_compile_options(app PRIVATE -Wall -Werror -fno-exceptions [[-DOPTION="$c d"]] -include forced.h)
        target_link_options(app PRIVATE LINKER:--gc-sections)
        livecpp_enable(app PRELUDE include/api.h <list>)"#;
    each_compiler(|compiler, folder| {
        write(&folder.join("main.cpp"), "#include <livecpp/livecpp.h>\nint main() { livecpp::poll(); }");
        write(&folder.join("include/forced.h"), "#define FORCED \" forced \"");
        write(
            &folder.join("include/api.h"),
            "#define WORD DEFINED FORCED OPTION CONFIG\nusing Q = std::deque<int>;",
        );
        let options = ["-GNinja Multi-Config", "-DLIVECPP=ON", &format!("-DCMAKE_CXX_COMPILER={compiler}")];
        run(project(folder, "CXX", lists).args(options));
        build_project(folder, &["--config", "Release"]);
        let copy = folder.join("copy");
        fs_err::rename(folder.join("build/Release/app"), &copy).unwrap();

        let builder = builder_for(&copy);
        assert!(builder.toolchain().describe().ends_with("C++17"));
        let prefix =
            "#if __OPTIMIZE__ || app_EXPORTS\n#error\n#endif\nstd::list<Q> queues; void f() { throw 1; }";
        assert_eq!(word(&builder, prefix), "a $b forced $c dRelease");
        fs_err::remove_dir_all(folder.join("build")).unwrap();
        assert!(error_of(HostBuild::of(&copy)).contains("is gone"));
    });
}

#[test]
fn a_c_program_is_a_host_only_when_the_option_is_on() {
    let folder = folder();
    let (folder, app) = (folder.path(), folder.path().join("build/app"));
    write(&folder.join("main.c"), "int main(void) { return 0; }");
    let lists =
        "add_executable(app main.c)\nlivecpp_enable(app)\ntarget_compile_definitions(app PRIVATE WORD=\"c\")";
    run(project(folder, "C", lists).arg("-GNinja"));
    build_project(folder, &[]);
    assert!(error_of(HostBuild::of(&app)).contains("without the livecpp runtime"));

    run(project(folder, "C", lists).arg("-DLIVECPP=ON"));
    build_project(folder, &[]);
    run(&mut Command::new(&app));
    assert_eq!(word(&builder_for(&app), ""), "c");

    let stray =
        project(folder, "C", "add_executable(app main.c)\nlivecpp_enable(app api.h)").output().unwrap();
    assert!(String::from_utf8_lossy(&stray.stderr).contains("expected <target> [PRELUDE header...]"));
}
