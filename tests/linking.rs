//! livecpp links an ordinary x86-64 plugin by itself, and leaves any other to the system's linker.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use crate::support::{COMPILERS, Prompt, folder, livecpp};

/// Each line, its value, and whether it takes the system's linker.
const LINES: &[(&str, &str, bool)] = &[
    ("std::map<std::string, int> ages{{\"Ada\", 36}}; ages[\"Ada\"]", "36", false),
    (
        "[] { try { return ages.at(\"nobody\"); } catch (const std::out_of_range&) { return 1; } }()",
        "1",
        false,
    ),
    // The oldest version of this function refuses a null buffer.
    ("std::string(realpath(\"/\", nullptr))", "\"/\"", false),
    ("alignas(4096) char page[1 << 24]; page[sizeof page - 1] + std::uintptr_t(page) % 4096", "0", false),
    (
        "const char* const words[] = {\"one\", \"two\"}; int (*put)(const char*) = puts; put == puts",
        "true",
        false,
    ),
    ("extern \"C\" __attribute__((weak)) int nowhere(); nowhere == nullptr", "true", false),
    ("alignas(8192) char wide[8] = {7}; wide[0] + 0", "7", true),
    ("thread_local int own = 3; own", "3", true),
    (
        "__attribute__((section(\"marks\"))) int mark = 4; extern \"C\" int __start_marks[]; __start_marks[0]",
        "4",
        true,
    ),
    ("atexit([] {})", "0", true),
];

#[test]
fn only_an_unusual_plugin_starts_a_linker() {
    for compiler in COMPILERS {
        let folder = folder();
        let log = folder.path().join("log");
        let mut command = livecpp(&["repl", "--json", "-v", "--compiler", compiler]);
        let mut prompt = Prompt::of(command.stderr(std::fs::File::create(&log).unwrap()));
        let own_links = || fs_err::read_to_string(&log).unwrap().matches("link: no linker is needed").count();
        for &(line, value, takes_linker) in LINES {
            let before = own_links();
            assert_eq!(prompt.value(line), value, "{compiler}: {line}");
            assert_eq!(own_links() == before, takes_linker, "{compiler}: {line}");
        }
    }
}
