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
    // The host has loaded its libraries, and mold 1.10 never finishes on some plugins.
    &["-l", "-fuse-ld=mold"],
    // The prompt reports what a submission throws.
    &["-fno-exceptions", "-fno-unwind-tables", "-fno-asynchronous-unwind-tables"],
];

const TAKES_A_PATH: &[&str] =
    &["-include-pch", "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot", "-I"];
const TAKES_A_WORD: &[&str] = &["-D", "-U", "-Xclang", "-Xpreprocessor", "-mllvm", "-target", "--param"];
const LINKER_INPUTS: &[&str] = &["a", "o", "so", "dylib"];

/// Relative paths in `flags` start at `build_dir`.
pub fn filter(flags: &[String], build_dir: &Path) -> Kept {
    let mut kept = Kept::default();
    let mut words = flags.iter().map(String::as_str);
    while let Some(flag) = words.next() {
        if let Some(&option) = TAKES_A_PATH.iter().find(|option| flag.starts_with(**option)) {
            let joined = &flag[option.len()..];
            let path = if joined.is_empty() { words.next().unwrap_or_default() } else { joined };
            kept.add_path(option, Path::new(path), build_dir);
        } else if flag == "-Xlinker" {
            words.next();
        } else if crate::replace::flags::is_our_specs(flag) || is_linker_input(flag) {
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

/// The kept `flags`, less those that only define macros or name include folders.
pub fn without_preprocessor(flags: &[String]) -> Vec<&String> {
    const OPTIONS: [&str; 5] = ["-D", "-U", "-isystem", "-iquote", "-idirafter"];
    let (mut others, mut words) = (Vec::new(), flags.iter());
    while let Some(flag) = words.next() {
        match OPTIONS.iter().find(|option| flag.starts_with(**option)) {
            Some(option) if flag == option => _ = words.next(),
            Some(_) => {}
            None => others.push(flag),
        }
    }
    others
}

fn is_linker_input(word: &str) -> bool {
    !word.starts_with('-')
        && Path::new(word).extension().is_some_and(|end| LINKER_INPUTS.iter().any(|it| end == *it))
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
