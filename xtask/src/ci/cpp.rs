//! Formatting and lint checks on all the C++ in the repository.

use crate::workspace::{root, run_quietly};
use anyhow::{Context, Result, ensure};
use duct::cmd;
use rayon::prelude::*;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

const MACOS: &str = "runtime/src/macos";

pub fn check_format(clang_format: &str) -> Result<()> {
    let files = find_files(&["cpp", "h", "hpp"])?;
    eprintln!("Running {clang_format} on {} files", files.len());
    let mut args: Vec<OsString> = vec!["--dry-run".into(), "--Werror".into()];
    args.extend(files.into_iter().map(OsString::from));
    run_quietly(cmd(clang_format, args))
        .with_context(|| format!("C++ is not formatted. Run `{clang_format} -i` on the files below"))
}

/// Headers are checked through the sources that include them.
pub fn lint(clang_tidy: &str) -> Result<()> {
    let mut sources = find_files(&["cpp"])?;
    // It stands in for a C library, and compiles only with the headers that the tests gather.
    sources.retain(|source| !source.starts_with("tests/fixtures/microsoft"));
    eprintln!("Running {clang_tidy} on {} files", sources.len());
    let zig = cmd!("python3", "-c", "import ziglang; print(ziglang.__path__[0])").read()?;
    let macos_headers = format!("-isystem{zig}/lib/libc/include/any-darwin-any");
    let check = |source: &PathBuf| {
        let mut args: Vec<OsString> = vec!["-n19".into(), clang_tidy.into(), "--quiet".into(), source.into()];
        // With MinGW's headers, that check takes one file's includes for another's.
        args.extend(is_for_windows(source).then(|| "--checks=-readability-duplicate-include".into()));
        args.push("--".into());
        args.extend(compiler_flags(source).into_iter().map(OsString::from));
        args.extend(source.starts_with(MACOS).then(|| (&macos_headers).into()));
        run_quietly(cmd("nice", args)).err().map(|error| format!("{}: {error:#}", source.display()))
    };
    let findings: Vec<String> = sources.par_iter().filter_map(check).collect();
    ensure!(findings.is_empty(), "clang-tidy found problems\n{}", findings.join("\n"));
    Ok(())
}

fn compiler_flags(source: &Path) -> Vec<&'static str> {
    let particular: &[&str] = if source.parent().is_some_and(|it| it.to_string_lossy().ends_with("aarch64")) {
        &["-std=c++11", "--target=aarch64-linux-gnu"]
    } else if source.starts_with(MACOS) {
        &["-std=c++11", "--target=arm64-apple-macos12", "-nostdlibinc", "-isystem/usr/include/c++/v1"]
    } else if is_for_windows(source) {
        &["-std=c++11", "--target=x86_64-w64-mingw32", "-fms-extensions"]
    } else if source.starts_with("runtime") {
        &["-std=c++11"]
    } else if source.starts_with("pch") {
        &["-std=c++17", "-include", "pch/prelude.h"]
    } else {
        &["-std=c++17"]
    };
    [particular, &["-Wall", "-Wextra", "-DLIVECPP_ENABLED", "-Iruntime/include"]].concat()
}

fn is_for_windows(source: &Path) -> bool {
    ["windows", "mingw", "msvc"].iter().any(|it| source.parent().is_some_and(|folder| folder.ends_with(it)))
}

/// Our files with one of these extensions, relative to the repository.
fn find_files(extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(root()).min_depth(1).sort_by_file_name().into_iter().filter_entry(is_ours) {
        let path = entry?.into_path();
        if extensions.iter().any(|extension| path.extension() == Some(extension.as_ref())) {
            files.push(path.strip_prefix(root())?.to_owned());
        }
    }
    Ok(files)
}

/// False for hidden entries and for the build folders of cargo and CMake.
fn is_ours(entry: &DirEntry) -> bool {
    let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
    let is_build_folder = entry.path() == root().join("target")
        || ["CACHEDIR.TAG", "CMakeCache.txt"].iter().any(|marker| entry.path().join(marker).exists());
    !is_hidden && !is_build_folder
}
