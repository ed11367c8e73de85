//! Picks from a host's compile flags those that its plugins must share.

use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Kept {
    pub flags: Vec<String>,
    pub include_dirs: Vec<PathBuf>,
    pub forced_includes: Vec<PathBuf>,
}

/// Flags that start with one of these suit the host's build but would break or slow a plugin's.
const DROPPED_PREFIXES: &[&[&str]] = &[
    // Plugins have their own warnings, optimisation level and debug information.
    &["-W", "-w", "-pedantic", "-O", "-g", "-fdiagnostics-", "-fcolor-diagnostics", "-fmessage-length"],
    // A hidden or directly bound symbol would give a plugin its own copy of the host's data.
    &["-fvisibility", "-fpie", "-fPIE", "-fpic", "-fno-pie", "-fno-PIE", "-fno-pic", "-fno-PIC"],
    &["-fno-semantic-interposition", "-static", "-pie", "-no-pie"],
    // A plugin's object must hold machine code.
    &["-flto", "-ffat-lto", "-fno-fat-lto", "-fwhole-program", "-fvirtual-function-elimination"],
    // These read or write files beside the object.
    &["-M", "-fpch-", "-save-temps", "-ftime-", "-fprofile-", "-fcoverage-", "--coverage", "-ftest-coverage"],
    // These make the host's own functions replaceable.
    &["-fpatchable-function-entry", "-fno-ipa-", "-fmerge-constants", "-ftls-model"],
    // The prompt reports what a submission throws.
    &["-fno-exceptions", "-fno-unwind-tables", "-fno-asynchronous-unwind-tables"],
];

const TAKES_A_PATH: &[&str] =
    &["-include-pch", "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot", "-I"];
const TAKES_A_WORD: &[&str] = &["-D", "-U", "-Xclang", "-Xpreprocessor", "-mllvm", "-target", "--param"];

/// Relative paths in `flags` start at `build_dir`.
pub fn filter(flags: &[String], build_dir: &Path) -> Kept {
    let mut kept = Kept::default();
    let mut words = flags.iter().map(String::as_str);
    while let Some(flag) = words.next() {
        if let Some(&option) = TAKES_A_PATH.iter().find(|option| flag.starts_with(**option)) {
            let joined = &flag[option.len()..];
            let path = if joined.is_empty() { words.next().unwrap_or_default() } else { joined };
            kept.add_path(option, Path::new(path), build_dir);
        } else if crate::replace::flags::is_our_specs(flag) {
            continue;
        } else if TAKES_A_WORD.contains(&flag) {
            kept.flags.extend([flag, words.next().unwrap_or_default()].map(String::from));
        } else if flag.starts_with("-Wp,")
            || !DROPPED_PREFIXES.concat().iter().any(|prefix| flag.starts_with(prefix))
        {
            kept.flags.push(flag.to_owned());
        }
    }
    kept
}

impl Kept {
    fn add_path(&mut self, option: &str, path: &Path, build_dir: &Path) {
        let absolute = build_dir.join(path);
        match option {
            "-include-pch" => {}
            "-include" if absolute.exists() => self.forced_includes.push(absolute),
            "-include" => self.forced_includes.push(path.to_owned()),
            "-I" => self.include_dirs.push(absolute),
            _ => self.flags.extend([option.to_owned(), absolute.display().to_string()]),
        }
    }
}
