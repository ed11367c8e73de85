//! Compiles a source file with the host's own command, so that what has not changed gives the same code.

use crate::build::process::{self, tool};
use crate::build::progress::explain;
use crate::build::{Cancel, depfile, include_line};
use crate::os::group::{Group, INPUT_PATH};
use crate::project::Unit;
use crate::session::string_literal;
use crate::session::syntax::token::Token;
use crate::session::syntax::{lexer, normalise};
use crate::toolchain::check_for_crash;
use anyhow::{Context, Result};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Instant;
use tempfile::TempDir;

const OBJECT: &str = "saved.o";
const PREAMBLE: &str = "preamble.h";
const DEPFILE: &str = "saved.d";
const MESSAGES: &str = "messages.txt";

/// A compiler at work, or one that has read a file's headers and waits for the file.
pub struct Compiler {
    // Before `folder`, so that the processes end before their files go.
    group: Group,
    folder: TempDir,
    /// The line that includes the source, for one that waits.
    awaited: Option<String>,
}

pub struct Compiled {
    /// None when there are errors.
    pub object: Option<Vec<u8>>,
    pub messages: String,
    pub inputs: Vec<PathBuf>,
}

impl Compiler {
    pub fn start(unit: &Unit, workspace: &Path) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("saved").tempdir_in(workspace)?;
        Self::spawn(unit, &unit.spelled, folder)
    }

    /// For clang: reads `preamble`, then waits. The file includes the same headers again, which their guards make free.
    pub fn waiting(unit: &Unit, preamble: &str, workspace: &Path) -> Result<Self> {
        let waiting =
            Self::wrapping(unit, &format!("{preamble}#include \"{INPUT_PATH}\"\n"), workspace, true)?;
        Ok(Self { awaited: Some(include_line(&unit.source)?), ..waiting })
    }

    /// Reads `epilogue` after the file's last line.
    pub fn with_epilogue(unit: &Unit, epilogue: &str, workspace: &Path, is_clang: bool) -> Result<Self> {
        Self::wrapping(unit, &(include_line(&unit.source)? + epilogue), workspace, is_clang)
    }

    /// Compiles an earlier text of the file.
    pub fn with_text(unit: &Unit, text: &str, workspace: &Path) -> Result<Self> {
        let (mut unit, name) = (unit.clone(), string_literal(&unit.spelled.to_string_lossy()));
        unit.command.extend(["-iquote".to_owned(), unit.source.with_file_name("").display().to_string()]);
        Self::wrapping(&unit, &format!("#line 1 {name}\n{}", normalise(text)), workspace, true)
    }

    /// Compiles `text` in the place of the file.
    fn wrapping(unit: &Unit, text: &str, workspace: &Path, is_clang: bool) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("saved").tempdir_in(workspace)?;
        let wrapper = folder.path().join(unit.source.file_name().unwrap_or_default());
        fs_err::write(&wrapper, super::texts::encode(text))?;
        // GCC warns of a class with a member from an unnamed namespace in any file but the main one.
        let mut unit = unit.clone();
        unit.command.extend(
            (!is_clang && unit.source.extension().is_some_and(|it| it != "c"))
                .then(|| "-Wno-subobject-linkage".to_owned()),
        );
        Self::spawn(&unit, &wrapper, folder)
    }

    /// For GCC, which parses nothing until it has read all of its input, and so gains nothing by waiting.
    pub fn precompiling(unit: &Unit, preamble: &str, workspace: &Path) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("saved").tempdir_in(workspace)?;
        let (header, mut unit) = (folder.path().join(PREAMBLE), unit.clone());
        fs_err::write(&header, preamble)?;
        let is_c = unit.source.extension().is_some_and(|it| it == "c");
        unit.command.extend(["-x", if is_c { "c-header" } else { "c++-header" }].map(String::from));
        Self::spawn(&unit, &header, folder)
    }

    /// Waits for a precompiling one. The folder holds the header, which is the path to include.
    pub fn precompiled(mut self, cancel: &Cancel) -> Result<Option<(TempDir, PathBuf)>> {
        let succeeded = process::finish(&mut self.group, &[], cancel, || ())?;
        let header = self.folder.path().join(PREAMBLE);
        let place = || std::fs::rename(self.folder.path().join(OBJECT), header.with_extension("h.gch"));
        Ok((succeeded && place().is_ok()).then_some((self.folder, header)))
    }

    pub fn finish(mut self, cancel: &Cancel) -> Result<Compiled> {
        let input = self.awaited.take().unwrap_or_default();
        let started = Instant::now();
        let succeeded = process::finish(&mut self.group, input.as_bytes(), cancel, || ())?;
        explain(format_args!("replace: the compiler took {:.1?}", started.elapsed()));
        let read = |name| fs_err::read(self.folder.path().join(name));
        let text = |name| String::from_utf8_lossy(&read(name).unwrap_or_default()).into_owned();
        let mut inputs = depfile::parse(&text(DEPFILE));
        inputs.retain(|file| !file.starts_with(self.folder.path()) && file != Path::new(INPUT_PATH));
        let is_ours =
            |line: &str| line.contains(INPUT_PATH) || line.contains(&*self.folder.path().to_string_lossy());
        if !succeeded {
            check_for_crash(&text(MESSAGES))?;
        }
        let messages = text(MESSAGES).split_inclusive('\n').filter(|line| !is_ours(line)).collect();
        Ok(Compiled { object: succeeded.then(|| read(OBJECT)).transpose()?, messages, inputs })
    }

    fn spawn(unit: &Unit, source: &Path, folder: TempDir) -> Result<Self> {
        explain(format_args!("replace: {} -c {}", shell_words::join(&unit.command), source.display()));
        let mut command = tool(&unit.command[0]);
        command.args(&unit.command[1..]).args(["-pipe", "-MD", "-MF"]).arg(folder.path().join(DEPFILE));
        command.arg("-o").arg(folder.path().join(OBJECT)).arg("-c").arg(source);
        command.current_dir(&unit.directory).env("PWD", &unit.directory).env("TMPDIR", folder.path());
        command.stderr(File::create(folder.path().join(MESSAGES))?);
        let group =
            Group::spawn(&mut command).with_context(|| format!("cannot start {}", unit.command[0]))?;
        Ok(Self { group, folder, awaited: None })
    }
}

/// The `#include` lines that open a source file, as they must read from another folder.
pub fn preamble(source: &Path) -> String {
    let text = std::fs::read(source).unwrap_or_default();
    let tokens = lexer::lex(&normalise(&String::from_utf8_lossy(&text)));
    let tokens = tokens.map(|lexed| lexed.tokens).unwrap_or_default();
    let line = |token: &Token| {
        let rest =
            token.text.split_once("include").filter(|_| token.is_directive(&["include"]))?.1.trim_start();
        let (name, _) = rest.get(1..)?.split_once(['"', '>'])?;
        let beside = Some(source.with_file_name(name)).filter(|it| rest.starts_with('"') && it.is_file());
        // A header with no guard must be read only once.
        match beside {
            Some(header) => is_guarded(&header).then(|| include_line(&header).ok())?,
            None => (![".inc", ".def", ".inl"].iter().any(|it| name.ends_with(it)))
                .then(|| format!("#include {}\n", &rest[..name.len() + 2])),
        }
    };
    tokens.iter().map_while(line).collect()
}

fn is_guarded(header: &Path) -> bool {
    let text = std::fs::read(header).unwrap_or_default();
    ["pragma once", "#ifndef", "#if !defined"]
        .iter()
        .any(|it| memchr::memmem::find(&text, it.as_bytes()).is_some())
}
