//! Libraries for Microsoft's ABI, with none of Microsoft's: libc++ over Wine's C library, and start-up code of ours.

use super::{ROOT, SCRATCH, on_path, succeed};
use std::path::{Path, PathBuf};
use std::process::Command;

const WINE_HEADERS: &str = "/usr/include/wine/wine";
const WINE_LIBRARIES: &str = "/usr/lib/x86_64-linux-gnu/wine/x86_64-windows";
/// Those that CMake links by default, and the C library.
const SYSTEM_LIBRARIES: &str =
    "kernel32 user32 gdi32 winspool shell32 ole32 oleaut32 uuid comdlg32 advapi32 ucrtbase";

/// Sets what a developer prompt would.
pub fn with_microsoft_libraries(command: &mut Command) -> &mut Command {
    let (own, built) = (fixtures().join("include"), folder());
    let headers = format!(
        "{};{}/libcxx/include;{WINE_HEADERS}/msvcrt;{WINE_HEADERS}/windows",
        own.display(),
        built.display()
    );
    command.env("INCLUDE", headers).env("LIB", &built).env("WINEPATH", &built)
}

/// Does nothing unless a source has changed.
pub fn build_microsoft_libraries() {
    let folder = folder();
    fs_err::create_dir_all(&folder).unwrap();
    let turn = livecpp::os::files::lock_of(&folder).unwrap();
    turn.lock().unwrap();
    let run = |program: &Path, arguments: &[&str]| {
        succeed(with_microsoft_libraries(Command::new(program).args(arguments).current_dir(&folder)))
    };
    if !folder.join("oldnames.lib").exists() {
        let link = |target: &str, name: &str| run(Path::new("ln"), &["-sfn", target, name]);
        link(&zig_folder().join("lib/libcxx").to_string_lossy(), "libcxx");
        link(&fixtures().to_string_lossy(), "sources");
        for name in SYSTEM_LIBRARIES.split(' ') {
            link(&format!("{WINE_LIBRARIES}/lib{name}.a"), &format!("{name}.lib"));
        }
        fs_err::write(folder.join("oldnames.lib"), "!<arch>\n").unwrap();
    }
    let tools =
        ["clang-cl", "llvm-lib", "lld-link"].map(|name| format!("{name} = {}\n", on_path(name).display()));
    fs_err::write(folder.join("build.ninja"), tools.concat() + "include sources/libraries.ninja\n").unwrap();
    run(Path::new("ninja"), &[]);
}

/// zig's package carries libc++ with its sources, and the headers of macOS.
pub fn zig_folder() -> PathBuf {
    succeed(Command::new("python3").args(["-c", "import ziglang; print(ziglang.__path__[0])"])).trim().into()
}

fn folder() -> PathBuf {
    Path::new(SCRATCH).join("microsoft")
}

fn fixtures() -> PathBuf {
    Path::new(ROOT).join("tests/fixtures/microsoft")
}
