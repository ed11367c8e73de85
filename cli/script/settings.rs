//! How a script is to be compiled: from the command line, from the host, and from its own comment lines.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use crate::build::process::tool;
use crate::session::syntax::{lexer, normalise};
use crate::toolchain::{Driver, Language, is_tcc};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Settings {
    pub compiler: Option<String>,
    pub language: Option<Language>,
    /// For pkg-config.
    pub packages: Vec<String>,
    /// For the compiler. Every path in them is absolute.
    pub flags: Vec<String>,
}

const MARKER: &str = "livecpp:";
const TAKES_A_PATH: &[&str] = &["-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-I", "-L"];
/// The value of one of the first kind may follow it in the same word.
const TAKES_A_NAME: &[&str] = &["-D", "-U", "-l", "-x"];
const TAKES_A_WORD: &[&str] = &["-Xlinker", "-Xclang", "-Xpreprocessor", "-framework", "--param"];
const OUR_OPTIONS: &[&str] = &["--compiler", "--std", "--pkg"];
const LIBRARY_ENDINGS: &[&str] = &["a", "so", "o", "dylib", "lib"];

impl Settings {
    /// Takes the option `word`, and its value from `rest`. A relative path starts at `folder`.
    pub fn take(&mut self, word: &str, rest: &mut dyn Iterator<Item = String>, folder: &Path) -> Result<()> {
        let joined = [TAKES_A_PATH, TAKES_A_NAME].concat().into_iter().find(|it| word.starts_with(it));
        let (option, value) = match joined {
            Some(option) => (option, &word[option.len()..]),
            None => word.split_once('=').filter(|(it, _)| OUR_OPTIONS.contains(it)).unwrap_or((word, "")),
        };
        if joined.is_none() && !OUR_OPTIONS.contains(&option) && !TAKES_A_WORD.contains(&option) {
            return self.take_lone(word, folder);
        }
        let value = Some(value.to_owned()).filter(|it| !it.is_empty()).or_else(|| rest.next());
        let value = value.filter(|it| !it.is_empty()).with_context(|| format!("{option} needs a value"))?;
        match option {
            "--compiler" if value.starts_with('.') => self.compiler = Some(absolute(&value, folder)?),
            "--compiler" => self.compiler = Some(value),
            "--pkg" => self.packages.push(value),
            "--std" => self.flags.push(format!("-std={value}")),
            "-x" if value == "c" => self.language = Some(Language::C),
            "-x" if value == "c++" => self.language = Some(Language::Cpp),
            "-x" => bail!("-x takes c or c++, not `{value}`"),
            "-I" | "-L" => self.flags.push(format!("{option}{}", absolute(&value, folder)?)),
            "-include" | "-imacros" if !folder.join(&value).exists() => {
                self.flags.extend([option.into(), value])
            }
            _ if TAKES_A_PATH.contains(&option) => {
                self.flags.extend([option.into(), absolute(&value, folder)?])
            }
            _ if TAKES_A_NAME.contains(&option) => self.flags.push(format!("{option}{value}")),
            _ => self.flags.extend([option.to_owned(), value]),
        }
        Ok(())
    }

    fn take_lone(&mut self, word: &str, folder: &Path) -> Result<()> {
        let is_library =
            Path::new(word).extension().is_some_and(|end| LIBRARY_ENDINGS.iter().any(|it| end == *it));
        ensure!(
            !["-c", "-S", "-E", "-shared"].contains(&word)
                && !word.starts_with("-o")
                && !word.starts_with("-M"),
            "livecpp chooses what the compiler writes, so leave out {word}"
        );
        ensure!(
            word.starts_with('-') || is_library,
            "`{word}` is neither a flag nor a library; #include another source file, and name a package with --pkg"
        );
        match word.starts_with('-') {
            true => self.flags.push(word.to_owned()),
            false => self.flags.extend(Driver::library(absolute(word, folder)?)),
        }
        Ok(())
    }

    pub fn take_all(&mut self, words: Vec<String>, folder: &Path) -> Result<()> {
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            self.take(&word, &mut words, folder)?;
        }
        Ok(())
    }

    /// Adds what the script's `// livecpp:` lines say. Where they disagree, `self` wins.
    pub fn with_comments(&self, file: &Path, text: &[u8]) -> Result<Settings> {
        let mut own = Settings::default();
        for (number, line) in comment_lines(&String::from_utf8_lossy(text)) {
            let mut take = || {
                let is_changed = line.contains(char::REPLACEMENT_CHARACTER) && str::from_utf8(text).is_err();
                ensure!(!is_changed, "they are not UTF-8; save the file as UTF-8");
                own.take_all(shell_words::split(&line)?, file.parent().unwrap_or(file))
            };
            take().with_context(|| format!("cannot use the flags at {}:{number}", file.display()))?;
        }
        Ok(Settings {
            compiler: self.compiler.clone().or(own.compiler),
            language: self.language.or(own.language),
            packages: [own.packages, self.packages.clone()].concat(),
            flags: [own.flags, self.flags.clone()].concat(),
        })
    }

    pub fn language_of(&self, file: &Path) -> Language {
        let is_c = match file.extension() {
            Some(end) => end == "c",
            None => self.compiler.as_deref().is_some_and(is_tcc),
        };
        self.language.unwrap_or(if is_c { Language::C } else { Language::Cpp })
    }

    /// The compiler that was asked for, if any was.
    pub fn driver(&self, language: Language) -> Result<Option<Driver>> {
        self.compiler.as_ref().map(|name| Driver::named(name, "--compiler", language)).transpose()
    }

    /// With the packages' flags. Also returns the files that those came from.
    pub fn all_flags(&self) -> Result<(Vec<String>, Vec<PathBuf>)> {
        let (mut all, mut files) =
            (Settings { flags: self.flags.clone(), ..Settings::default() }, Vec::new());
        for package in &self.packages {
            all.take_all(shell_words::split(&pkg_config(&["--cflags", "--libs"], package)?)?, Path::new(""))?;
            let folder = shell_words::split(&pkg_config(&["--variable=pcfiledir"], package)?)?.join(" ");
            let name = package.split_whitespace().next().unwrap_or_default();
            files.push(Path::new(&folder).join(format!("{name}.pc")));
        }
        Ok((all.flags, files))
    }
}

fn absolute(path: &str, folder: &Path) -> Result<String> {
    let path = std::path::absolute(folder.join(path))?;
    Ok(path.to_str().with_context(|| format!("the name of {} is not UTF-8", path.display()))?.to_owned())
}

/// The number and the words of each line that is only a `livecpp:` comment.
fn comment_lines(text: &str) -> Vec<(usize, String)> {
    let words_of = |line: &str| {
        let line = line.trim();
        let comment = line.strip_prefix("//").or_else(|| line.strip_prefix("/*")?.strip_suffix("*/"))?;
        let (marker, words) = comment.trim_start().split_at_checked(MARKER.len())?;
        // `// livecpp::poll() swaps this in` is prose.
        (marker.eq_ignore_ascii_case(MARKER) && !words.starts_with(':')).then(|| words.to_owned())
    };
    let text = normalise(text);
    let mut lines: Vec<_> =
        (1..).zip(text.lines()).filter_map(|(at, line)| Some((at, words_of(line)?))).collect();
    if !lines.is_empty() {
        // A line inside a raw string is no comment.
        for token in lexer::lex(&text).unwrap_or_default().tokens {
            let first = token.at.map_or(0, |at| at.line as usize);
            lines.retain(|(at, _)| !(first + 1..first + token.text.lines().count()).contains(at));
        }
    }
    lines
}

fn pkg_config(questions: &[&str], package: &str) -> Result<String> {
    ensure!(!package.starts_with('-'), "--pkg needs the name of a package, not {package}");
    let output =
        tool("pkg-config").args(questions).arg(package).output().context(
            "--pkg needs pkg-config on PATH; install it (Debian, Ubuntu: `sudo apt install pkgconf`)",
        )?;
    ensure!(
        output.status.success(),
        "pkg-config cannot give the flags of `{package}`; install its development package\n{}",
        String::from_utf8_lossy(&output.stderr).trim_end()
    );
    Ok(String::from_utf8(output.stdout)?)
}
