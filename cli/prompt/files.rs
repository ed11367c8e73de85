//! The dot commands that read and write files: `.L`, `.x` and `.save`.

use super::commands;
use super::evaluator::Evaluator;
use super::reply::{Failure, Reply, Sink};
use crate::session::syntax::{SIZE_LIMIT, normalise};
use crate::session::{SAVED_HEADING, SUBMISSION_MARKER, string_literal};
use anyhow::{Context, Result, ensure};
use regex_lite::{Captures, Regex};
use std::io::Read;
use std::path::{Path, PathBuf};

const PRELUDE: &str = include_str!("../../pch/prelude.h");

pub fn load(evaluator: &mut Evaluator, argument: &str, sink: &mut dyn Sink) -> Reply {
    let path = path_in(argument);
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    if ![".so", ".dll", ".dylib"].iter().any(|ending| name.ends_with(ending)) && !name.contains(".so.") {
        return load_source(evaluator, &path, sink);
    }
    // A bare name that is not here is the loader's to find.
    let library =
        if path.exists() || argument.contains(std::path::is_separator) { existing(&path)? } else { path };
    evaluator.open_library(&library, sink)?;
    if !evaluator.settings.libraries.contains(&library) {
        evaluator.settings.libraries.push(library);
    }
    Ok(None)
}

/// Calls the function that is named after the file, or else the file's `main`.
pub fn execute(evaluator: &mut Evaluator, argument: &str, sink: &mut dyn Sink) -> Reply {
    let call = argument
        .strip_suffix(')')
        .and_then(|call| call.split_once('('))
        .filter(|_| !path_in(argument).exists());
    let (path, arguments) =
        call.map_or((path_in(argument), None), |(file, arguments)| (path_in(file), Some(arguments)));
    let before = evaluator.engine.read().session.submissions().len();
    let loaded = load_source(evaluator, &path, sink)?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let call = {
        let session = &evaluator.engine.read().session;
        let is_source = session.submissions().last().is_some_and(|last| last.file().is_some());
        let declared =
            session.declared_by_last(usize::from(is_source && session.submissions().len() == before + 1));
        let parameters =
            |name: &str| session.parameters_of(name).filter(|_| declared.iter().any(|it| it == name));
        match (parameters(&stem), parameters("main"), arguments) {
            (Some(_), ..) if stem != "main" => format!("{stem}({})", arguments.unwrap_or_default()),
            (_, Some([]), None | Some("")) => "::main();".to_owned(),
            (_, Some(_), _) => call_main(&path, arguments.unwrap_or_default()),
            (.., None) => return Ok(loaded),
            _ => {
                return Err(Failure::request(format_args!(
                    "{} is loaded, but has no function `{stem}` or `main` to call",
                    path.display()
                )));
            }
        }
    };
    Ok(evaluator.submit(&call, None, sink)?.value)
}

/// `arguments` are C++ strings with commas between them.
fn call_main(path: &Path, arguments: &str) -> String {
    let name = string_literal(&path.to_string_lossy());
    format!(
        "{{ std::vector<std::string> words{{std::string({name}), {arguments}}}; std::vector<char*> argv; \
         for (auto& word : words) argv.push_back(&word[0]); \
         argv.push_back(nullptr); ::main(int(words.size()), argv.data()); }}"
    )
}

/// A script's submissions run one by one until one fails. Any other file is one submission.
pub fn load_source(evaluator: &mut Evaluator, path: &Path, sink: &mut dyn Sink) -> Reply {
    let text = with_includes_beside(&read(path)?, &existing(path)?);
    let mut scripted = text.split(&format!("\n{SUBMISSION_MARKER}\n")).collect::<Vec<_>>();
    if scripted.len() == 1 {
        let ran = evaluator.submit(&text, Some(&path.to_string_lossy()), sink);
        return ran.map(|ran| ran.value).map_err(|failure| Failure { at: None, ..failure });
    }
    scripted.retain(|submission| !submission.trim().is_empty());
    evaluator.in_script(|evaluator| {
        for submission in scripted {
            let value = match commands::is_command(submission) {
                true => commands::run(evaluator, submission, sink),
                false => evaluator.submit(submission, None, sink).map(|ran| ran.value),
            };
            value
                .map_err(|failure| Failure { at: None, ..failure })?
                .iter()
                .for_each(|value| sink.value(value));
        }
        Ok(None)
    })
}

pub fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    fs_err::File::open(path)?.take(SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() <= SIZE_LIMIT,
        "{} is over the limit of {} MiB; #include it instead",
        path.display(),
        SIZE_LIMIT >> 20
    );
    let text = String::from_utf8(bytes)
        .with_context(|| format!("{} is not UTF-8 text; save it as UTF-8", path.display()))?;
    Ok(normalise(&text))
}

/// A compiler looks for `#include "name"` beside the file first, but it never sees this file.
pub fn with_includes_beside(text: &str, file: &Path) -> String {
    let include = Regex::new(r#"(?m)^([ \t]*#[ \t]*include[ \t]*)"([^"\n]+)""#).expect("a valid pattern");
    let absolute = |found: &Captures| match file.with_file_name(&found[2]).to_str() {
        Some(beside) if Path::new(beside).is_file() && !beside.contains(['"', '\n']) => {
            format!("{}\"{beside}\"", &found[1])
        }
        _ => found[0].to_owned(),
    };
    include.replace_all(text, absolute).into_owned()
}

pub fn save(evaluator: &mut Evaluator, argument: &str, sink: &mut dyn Sink) -> Reply {
    let path = path_in(argument);
    let engine = evaluator.engine.read();
    let standard = PRELUDE
        .lines()
        .skip_while(|line| !line.starts_with("#include <"))
        .take_while(|line| !line.is_empty());
    let hosts = engine.prelude.iter().map(|header| format!("#include \"{}\"", header.display()));
    let includes: String = standard.map(String::from).chain(hosts).map(|line| line + "\n").collect();
    let (text, what) = match engine.session.as_program(&includes) {
        Some(program) => (program, "a program"),
        None => (
            engine.session.as_script(&evaluator.settings.commands()),
            "a script for .x, since no ordinary program means the same",
        ),
    };
    write(&path, &text)?;
    sink.notice(&format!("saved {} as {what}", path.display()));
    Ok(None)
}

/// Replaces only an earlier save, and only with a whole file.
fn write(path: &Path, text: &str) -> Result<()> {
    let path = dunce::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let is_ours = |old: String| old.is_empty() || old.starts_with(SAVED_HEADING);
    ensure!(
        !path.exists() || path.is_file() && read(&path).is_ok_and(is_ours),
        "{} exists and is not a saved session; choose another name, or remove it first",
        path.display()
    );
    crate::whole_file::write(&path, text.as_bytes())
        .with_context(|| format!("cannot write {}", path.display()))
}

/// The argument may stand in quotes, and start with `~/`.
pub fn path_in(argument: &str) -> PathBuf {
    let argument = argument.trim();
    let bare = argument.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(argument);
    bare.strip_prefix("~/").zip(dirs::home_dir()).map_or_else(|| bare.into(), |(rest, home)| home.join(rest))
}

pub fn existing(path: &Path) -> Result<PathBuf> {
    fs_err::metadata(path)?;
    Ok(std::path::absolute(path)?)
}
