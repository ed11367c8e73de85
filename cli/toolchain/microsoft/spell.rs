//! Turns the flags of g++ into those of MSVC or clang-cl.

use crate::toolchain::Compiler;

/// Each takes its value in the same word, where it cannot pass for a flag or a source.
const WITH_VALUE: &[(&str, &str)] = &[
    ("-D", "/D"),
    ("-U", "/U"),
    ("-I", "/I"),
    ("-iquote", "/I"),
    ("-isystem", "/external:I"),
    ("-include", "/FI"),
    ("-o", "/Fo"),
];
/// Only clang has these, and their value is the next word.
const CLANG_WITH_VALUE: &[&str] = &["-Xclang", "-ivfsoverlay", "-idirafter", "-MF"];

const PLAIN: &[(&str, &str)] = &[
    ("-c", "/c"),
    ("-w", "/w"),
    ("-MD", "/showIncludes"),
    ("-O0", "/Od"),
    ("-Og", "/Od"),
    ("-O1", "/O1"),
    ("-Os", "/O1"),
    ("-O2", "/O2"),
    ("-O3", "/O2"),
];

/// A word that starts with no dash is in their spelling already, or names a source.
pub fn spell(compiler: Compiler, flags: &[String]) -> Vec<String> {
    let is_clang = compiler == Compiler::ClangCl;
    let (mut spelled, mut last) = (vec!["/nologo".to_owned()], Vec::new());
    let preprocesses = flags.iter().any(|flag| flag == "-E");
    let mut words = flags.iter().map(String::as_str);
    while let Some(word) = words.next() {
        let value = if takes_value(word) { words.next().unwrap_or_default() } else { "" };
        let joined =
            |(option, _): &&(&str, &str)| word == *option || option.len() == 2 && word.starts_with(option);
        if word == "-o" && preprocesses {
            // A precompiled header would leave its text out.
            spelled.extend(["/P".to_owned(), "/Y-".to_owned(), format!("/Fi{value}")]);
        } else if let Some((option, theirs)) = WITH_VALUE.iter().find(joined) {
            spelled.push(format!("{theirs}{}{value}", &word[option.len()..]));
        } else if let Some((_, theirs)) = PLAIN.iter().find(|(ours, _)| word == *ours) {
            spelled.push((*theirs).to_owned());
        } else if let Some(standard) = word.strip_prefix("-std=") {
            spelled.push(format!("/std:{}", standard_of(standard)));
        } else {
            match word {
                _ if !word.starts_with('-') => spelled.push(word.to_owned()),
                // The list goes to stdout, and `-o` has taken care of the other.
                "-MF" | "-E" => {}
                "-P" => spelled.push("/EP".to_owned()),
                "-dD" if is_clang => spelled.push("/d1PP".to_owned()),
                "-dD" => spelled.extend(["/Zc:preprocessor", "/PD"].map(String::from)),
                "-idirafter" if !is_clang => last.push(format!("/I{value}")),
                // What is left tunes g++ or clang.
                _ if !is_clang => {}
                "-Xclang" => spelled.extend([word, value].map(String::from)),
                _ if word.starts_with("--target=") || word.starts_with("-m") => spelled.push(word.to_owned()),
                _ => spelled.extend(
                    [word, value].iter().filter(|it| !it.is_empty()).map(|it| format!("/clang:{it}")),
                ),
            }
        }
    }
    [spelled, last].concat()
}

pub fn takes_value(word: &str) -> bool {
    WITH_VALUE.iter().any(|(option, _)| word == *option) || CLANG_WITH_VALUE.contains(&word)
}

/// They have no mode before C++14, and no number for a draft.
fn standard_of(standard: &str) -> String {
    match standard.trim_start_matches("gnu++").trim_start_matches("c++") {
        "11" => "c++14".to_owned(),
        "23" | "2b" | "26" | "2c" => "c++latest".to_owned(),
        other => format!("c++{other}"),
    }
}
