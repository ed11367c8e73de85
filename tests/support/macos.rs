//! A stand-in for the macOS SDK, with which clang and ld64.lld build programs that can be inspected here.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{SCRATCH, on_path, succeed, zig_folder};

/// The C library's headers and exports are zig's copies, and the C++ library's are those of this machine.
pub fn macos_sdk() -> PathBuf {
    let sdk = Path::new(SCRATCH).join("MacOSX12.0.sdk");
    if sdk.exists() {
        return sdk;
    }
    let libc = zig_folder().join("lib/libc");
    let staging = tempfile::tempdir_in(SCRATCH).unwrap();
    let (include, lib) = (staging.path().join("usr/include"), staging.path().join("usr/lib"));
    fs_err::create_dir_all(include.join("c++")).unwrap();
    fs_err::create_dir_all(&lib).unwrap();
    for header in fs_err::read_dir(libc.join("include/any-darwin-any")).unwrap().flatten() {
        symlink(header.path(), include.join(header.file_name())).unwrap();
    }
    let llvm = fs_err::canonicalize(on_path("clang++")).unwrap().ancestors().nth(2).unwrap().to_owned();
    symlink(llvm.join("include/c++/v1"), include.join("c++/v1")).unwrap();

    // This lld does not know the newest architecture.
    let system = fs_err::read_to_string(libc.join("darwin/libSystem.tbd")).unwrap();
    fs_err::write(lib.join("libSystem.tbd"), system.replace("arm64e.x1", "arm64")).unwrap();
    let libraries = ["lib/libc++.so.1", "lib/libc++abi.so.1"].map(|name| llvm.join(name));
    let names = succeed(Command::new(on_path("llvm-nm")).args(["-Dj", "--defined-only"]).args(libraries));
    let names: Vec<_> =
        names.lines().filter(|name| name.starts_with('_')).map(|name| format!("_{name}")).collect();
    let exports = format!(
        "--- !tapi-tbd\ntbd-version: 4\ntargets: [arm64-macos]\ninstall-name: /usr/lib/libc++.1.dylib\n\
         exports:\n  - targets: [arm64-macos]\n    symbols: [{}]\n...\n",
        names.join(", ")
    );
    fs_err::write(lib.join("libc++.tbd"), exports).unwrap();
    // Another test may have been quicker.
    let _ = std::fs::rename(staging.path(), &sdk);
    sdk
}
