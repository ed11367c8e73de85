//! A project and its plugins, built for macOS. `tests/fixtures/macos/emulate.py` binds and runs them.

use crate::support::{Project, Prompt, ROOT, finish, livecpp, on_path};

#[test]
fn a_project_builds_and_its_plugins_bind_as_on_linux() {
    let project = Project::unpack("elsewhere", "clang++");
    let tools = [
        ("NM", "llvm-nm"),
        ("AR", "llvm-ar"),
        ("RANLIB", "llvm-ranlib"),
        ("INSTALL_NAME_TOOL", "llvm-install-name-tool"),
    ];
    let mut options: Vec<_> =
        tools.iter().map(|(name, tool)| format!("-DCMAKE_{name}={}", on_path(tool).display())).collect();
    options.push(format!("-DCMAKE_OSX_SYSROOT={}", crate::support::macos_sdk().display()));
    options.push("-DCMAKE_TOOLCHAIN_FILE=macos.cmake".to_owned());
    project.write("livecpp.toml", format!("target = 'app'\nbuild_dir = 'out'\ncmake_args = {options:?}\n"));

    let (script, objdump) = (format!("{ROOT}/tests/fixtures/macos/emulate.py"), on_path("llvm-objdump"));
    let prompt = &mut project
        .prompt(&["--emulator", &shell_words::join(["python3", &script, objdump.to_str().unwrap()])]);
    prompt.ok("void say(int number) { if (number > 9) say(number / 10); putchar('0' + number % 10); }");
    it_shares_the_hosts_state(prompt);
    a_redefined_function_keeps_its_address(prompt);
    definitions_may_come_later(prompt);
    types_and_statics_are_shared_until_redefined(prompt);
    let refusal = prompt.fails(".O 2", "request").error.message;
    assert!(refusal.contains("on macOS, plugins are not optimised"), "{refusal}");
    assert_eq!(prompt.leave(), Some(0));

    let objdump = |option: &str| project.run(objdump.to_str().unwrap(), &["--macho", option, "out/app"]);
    let entry = objdump("--private-headers")
        .lines()
        .find_map(|line| line.trim().strip_prefix("entryoff ")?.parse::<u64>().ok());
    let main = format!("{:#X}  _livecpp_main", (1 << 32) + entry.unwrap());
    assert!(objdump("--exports-trie").contains(&main), "{main}");
    // The host's libraries refer to the runtime, which this program lacks.
    project.run("cmake", &["--build", "out", "--target", "no_host"]);
}

#[track_caller]
fn says(prompt: &mut Prompt, expression: &str) -> String {
    prompt.ok(&format!("say({expression});")).stdout
}

fn it_shares_the_hosts_state(prompt: &mut Prompt) {
    // The project hides its symbols, strips dead code, and never calls the second function.
    assert_eq!(says(prompt, "(shared = 100, twice(4) + unused_by_the_program())"), "113");
    let refusal = prompt.fails("++declared_hidden;", "link").error.message;
    assert!(refusal.contains("cannot share `declared_hidden`"), "{refusal}");
}

fn a_redefined_function_keeps_its_address(prompt: &mut Prompt) {
    prompt.ok("int answer() { return 1; } int (*first)() = answer; int early() { return answer(); }");
    prompt.ok("int answer() { return 2; } int (*second)() = answer; int late() { return answer(); }\n\
               bool is_same() { return first == &answer && first == second; }");
    prompt.ok("int answer() { return 3; }");
    let all = "first() * 10000 + second() * 1000 + early() * 100 + late() * 10 + is_same()";
    assert_eq!(says(prompt, all), "33331");
    prompt.ok(".undo 2");
    assert_eq!(says(prompt, all), "22221");
}

fn definitions_may_come_later(prompt: &mut Prompt) {
    prompt.ok("int base(); extern int extra[2];");
    prompt.ok("int total() { return base() + extra[1]; }");
    assert!(prompt.fails("say(total());", "link").error.message.contains("base()"));
    prompt.ok("int base() { return 40; } int extra[2] = {0, twice(1) - shared};");
    assert_eq!(says(prompt, "total()"), "42");
}

fn types_and_statics_are_shared_until_redefined(prompt: &mut Prompt) {
    prompt.ok("template <class T> int count() { static int calls; return ++calls; }");
    prompt.ok("#include <typeinfo>\nstruct Crate { virtual int size() { return 1; } }; Crate old; const std::type_info* type = &typeid(Crate);");
    assert_eq!([(); 2].map(|()| says(prompt, "count<Crate>()")), ["1", "2"]);
    assert_eq!(says(prompt, "*type == typeid(Crate)"), "1");
    prompt.ok("struct Crate { virtual int size() { return 2; } }; Crate crate; Crate* pointer = &crate;");
    assert_eq!(says(prompt, "count<Crate>() * 100 + pointer->size() * 10 + (*type == typeid(Crate))"), "120");
}

#[test]
fn an_intel_mac_is_refused() {
    let sdk = crate::support::macos_sdk();
    let compiler = ["clang++", "--target=x86_64-apple-macos12", "-isysroot", sdk.to_str().unwrap()];
    let finished = finish(&mut livecpp(&["repl", "--compiler", &shell_words::join(compiler)]), "1");
    assert!(finished.status == 2 && finished.stderr.contains("arm64 hosts only"), "{finished:?}");
}

#[test]
fn apple_clang_is_known_by_its_own_version() {
    let sdk = crate::support::macos_sdk();
    let compiler = [
        "clang++",
        "--target=arm64-apple-macos12",
        "-isysroot",
        sdk.to_str().unwrap(),
        "-D__apple_build_version__=1",
    ];
    let report = finish(&mut livecpp(&["doctor", "--compiler", &shell_words::join(compiler)]), "").stdout;
    assert!(report.contains("(Apple clang ") && report.contains("for aarch64 macOS, C++17)"), "{report}");
}
