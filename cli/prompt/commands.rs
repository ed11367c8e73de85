//! The dot commands.

use super::evaluator::Evaluator;
use super::prepare::{Engine, SCOPE_COMMAND};
use super::reply::{Failure, Reply, Sink};
use super::settings::Settings;
use super::{debugger, edit, files, help, restart};
use crate::build::Builder;
use crate::session::syntax::lexer::spans::{Class, spans};
use crate::session::{readable, string_literal};
use std::ops::Range;
use std::path::Path;
use std::time::Instant;

type Run = fn(&mut Evaluator, &str, &mut dyn Sink) -> Reply;

pub struct Command {
    pub name: &'static str,
    /// Brackets mark an argument that may be left out.
    pub argument: &'static str,
    pub help: &'static str,
    run: Run,
}

const fn command(name: &'static str, argument: &'static str, help: &'static str, run: Run) -> Command {
    Command { name, argument, help, run }
}

pub const COMMANDS: &[Command] = &[
    command(".help", "", "show this list", list),
    command("?", "NAME", "show a declaration, its comment and its place", help::describe),
    command(".symbols", "[GLOB]", "list the host's functions and variables", help::symbols),
    command(".edit", "[NAME|FILE]", "open the last code, a definition or a file in $EDITOR", edit::edit),
    command(".q", "", "leave; so does Ctrl-D", quit),
    command(".vars", "", "list the variables, with types and values", variables),
    command(".type", "EXPR", "show an expression's type without running it", type_of),
    command(".time", "CODE", "run code and show how long it took", time),
    command(".undo", "[N]", "take back the last N submissions", undo),
    command(".reset", "", "take back every submission", reset),
    command(".source", "", "show the submissions so far", source),
    command(".save", "FILE", "write the session as a program, or as a script for .x", files::save),
    command(".L", "FILE", "load a source file or a shared library", files::load),
    command(".x", "FILE[(ARGS)]", "load a file and call its function, or replay a script", files::execute),
    command(".I", "[DIR]", "add an include folder, or list those added", include_dir),
    command(".O", "[LEVEL]", "optimise later submissions: auto, 0, 1, 2, 3, s or g", optimisation),
    command(".debug", "", "keep the locals of later code, and tell how to attach gdb", debugger::debug),
    command(".scope", "FILE", "show the private names of a source file of the host", scope),
    command(
        ".watch",
        "[FILE|off]",
        "replace the host's functions as their files are saved",
        super::watching::command,
    ),
    command(".continue", "", "let a host started with --paused enter main", resume),
    command(".restart", "", "start the host again, with an empty session", restart::restart),
    command(".replay", "", "run the session from before .restart again", restart::replay),
];

/// `.5 + 1` is code, and so is an indented `? a : b`.
pub fn is_command(text: &str) -> bool {
    text.starts_with('?')
        || text
            .trim_start()
            .strip_prefix('.')
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_alphabetic() || c == '?'))
}

/// The C++ in a submission, which decides where the submission ends.
pub fn code_in(text: &str) -> Option<&str> {
    match is_command(text).then(|| split(text)) {
        None => Some(text),
        Some((name, code)) if takes_code(name) => Some(code),
        Some(_) => None,
    }
}

pub fn run(evaluator: &mut Evaluator, text: &str, sink: &mut dyn Sink) -> Reply {
    let (name, argument) = split(text);
    let name = match name {
        ".quit" | ".exit" => ".q",
        ".?" => ".help",
        "?" if argument.is_empty() => ".help",
        name => name,
    };
    let Some(command) = COMMANDS.iter().find(|command| command.name == name) else {
        let similar = COMMANDS.iter().find(|command| command.name.eq_ignore_ascii_case(name));
        let remedy = similar
            .map_or(".help lists them".to_owned(), |command| format!("it is spelled {}", command.name));
        return Err(Failure::request(format_args!("there is no command {name}; {remedy}")));
    };
    if argument.is_empty() != command.argument.is_empty() && !command.argument.starts_with('[') {
        return Err(Failure::request(format_args!(
            "usage: {}",
            format!("{name} {}", command.argument).trim_end()
        )));
    }
    (command.run)(evaluator, argument, sink)
}

/// How `.help` names the argument of the command with this name.
pub fn argument_of(name: &str) -> &'static str {
    COMMANDS.iter().find(|command| command.name == name).map_or("", |command| command.argument)
}

/// The command's name and its argument, without a comment at the end unless the argument is code.
pub fn split(text: &str) -> (&str, &str) {
    let text = text.trim();
    let (name, rest) = match text.strip_prefix('?') {
        Some(rest) => ("?", rest.trim_start_matches('?')),
        None => {
            let ends_name = |&(at, c): &(usize, char)| c.is_whitespace() || starts_comment(&text[at..]);
            text.split_at(text.char_indices().find(ends_name).map_or(text.len(), |(at, _)| at))
        }
    };
    let end = comment_in(rest, argument_of(name)).filter(|_| !takes_code(name));
    (name, rest[..end.unwrap_or(rest.len())].trim())
}

fn takes_code(name: &str) -> bool {
    matches!(argument_of(name), "CODE" | "EXPR")
}

/// Where the comments start that end the text after a command's name.
fn comment_in(text: &str, argument: &str) -> Option<usize> {
    // Without the slashes, so that those of a path hide no string.
    let is_string = |span: &Range<usize>| text[span.clone()].ends_with('"');
    let strings = Vec::from_iter(
        spans(&text.replace('/', " ")).into_iter().filter(|it| it.0 == Class::Text && is_string(&it.1)),
    );
    // A path may hold `//`, and start with it.
    let is_in_path = |at: usize| match text[..at].trim().is_empty() {
        true => {
            at > 0
                && text[at..]
                    .strip_prefix("//")
                    .is_some_and(|it| it.starts_with(|c: char| !c.is_whitespace()))
        }
        false => !text[..at].ends_with(|c: char| c.is_whitespace() || c == '"' || c == ')'),
    };
    let takes_path = argument.contains("FILE") || argument.contains("DIR");
    text.match_indices('/').map(|(at, _)| at).find(|&at| {
        starts_comment(&text[at..])
            && !(takes_path && is_in_path(at))
            && !strings.iter().any(|(_, span)| span.contains(&at))
            && spans(&text[at..]).iter().all(|(class, _)| *class == Class::Comment)
    })
}

fn starts_comment(text: &str) -> bool {
    text.starts_with("//") || text.starts_with("/*")
}

fn list(_: &mut Evaluator, _: &str, sink: &mut dyn Sink) -> Reply {
    sink.line("Type any C++. An expression with no closing semicolon prints its value.");
    for Command { name, argument, help, .. } in COMMANDS {
        sink.line(&format!("  {:<17} {help}", format!("{name} {argument}").replace("? ", "?")));
    }
    sink.line("Tab completes, Ctrl-R searches history, Alt-Enter breaks the line, F2 edits it.");
    Ok(None)
}

fn quit(evaluator: &mut Evaluator, _: &str, _: &mut dyn Sink) -> Reply {
    evaluator.has_quit = true;
    Ok(None)
}

fn variables(evaluator: &mut Evaluator, _: &str, sink: &mut dyn Sink) -> Reply {
    let print = |(name, type_name): (String, &str), engine: &Engine| {
        let type_name = match type_name {
            "" => engine.type_of(&name, &evaluator.cancel())?,
            known => readable::text(known),
        };
        let label = string_literal(&format!("({type_name}) {name} = "));
        Ok(format!("::livecpp::detail::print_variable({label}, ::{name});\n"))
    };
    let prints = {
        let engine = evaluator.engine.read();
        engine
            .session
            .variables()
            .into_iter()
            .map(|it| print(it, &engine))
            .collect::<Result<String, Failure>>()?
    };
    if !prints.is_empty() {
        let mut listing = Listing { sink, text: Vec::new() };
        let ran = evaluator.submit(&format!("{{\n{prints}}}"), None, &mut listing);
        let text = readable::value(String::from_utf8_lossy(&listing.text).into_owned());
        text.lines().for_each(|line| sink.line(line));
        ran?;
        evaluator.take_back(1, sink)?;
    }
    Ok(None)
}

/// Gathers output so that our names can be taken out of it.
struct Listing<'a> {
    sink: &'a mut dyn Sink,
    text: Vec<u8>,
}

impl Sink for Listing<'_> {
    fn output(&mut self, _: crate::host::Stream, bytes: &[u8]) {
        self.text.extend(bytes);
    }

    fn notice(&mut self, text: &str) {
        self.sink.notice(text);
    }
}

fn type_of(evaluator: &mut Evaluator, expression: &str, sink: &mut dyn Sink) -> Reply {
    sink.line(&evaluator.engine.read().type_of(expression, &evaluator.cancel())?);
    Ok(None)
}

fn time(evaluator: &mut Evaluator, code: &str, sink: &mut dyn Sink) -> Reply {
    let started = Instant::now();
    let prepared = evaluator.prepare(code, None)?;
    let built = started.elapsed();
    let is_hot = prepared.as_ref().is_some_and(|prepared| prepared.plan.is_hot());
    let ran = evaluator.run(prepared, sink)?;
    let level = evaluator.settings.optimisation.as_deref().unwrap_or(if is_hot {
        Builder::OPTIMISING_LEVEL
    } else {
        "0"
    });
    sink.notice(&format!("ran in {:.2?}; built in {built:.0?} at -O{level}", ran.took));
    Ok(ran.value)
}

fn undo(evaluator: &mut Evaluator, count: &str, sink: &mut dyn Sink) -> Reply {
    let count: usize =
        (if count.is_empty() { Some(1) } else { count.parse().ok().filter(|&count| count > 0) })
            .ok_or_else(|| Failure::request("usage: .undo [N], where N is a number from 1 up"))?;
    let (made, names) = {
        let session = &evaluator.engine.read().session;
        (session.submissions().len(), session.declared_by_last(count))
    };
    if count > made {
        return Err(Failure::request(match made {
            0 => "there is nothing to undo".to_owned(),
            _ => format!("the session has only {}; nothing was undone", submissions(made)),
        }));
    }
    evaluator.take_back(count, sink)?;
    let names = if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) };
    sink.notice(&format!("took back {}{names}; effects on other data stay", submissions(count)));
    Ok(None)
}

pub fn submissions(count: usize) -> String {
    format!("{count} submission{}", if count == 1 { "" } else { "s" })
}

fn reset(evaluator: &mut Evaluator, _: &str, sink: &mut dyn Sink) -> Reply {
    evaluator.take_back(usize::MAX, sink)?;
    evaluator.connection.remove_files()?;
    Ok(None)
}

fn source(evaluator: &mut Evaluator, _: &str, sink: &mut dyn Sink) -> Reply {
    evaluator
        .engine
        .read()
        .session
        .submissions()
        .iter()
        .for_each(|submission| sink.line(submission.text.trim_end()));
    Ok(None)
}

fn include_dir(evaluator: &mut Evaluator, argument: &str, sink: &mut dyn Sink) -> Reply {
    let mut settings = evaluator.settings.clone();
    if argument.is_empty() {
        settings.include_dirs.iter().for_each(|dir| sink.line(&dir.to_string_lossy()));
        return Ok(None);
    }
    let dir = files::existing(&files::path_in(argument))?;
    if !Path::is_dir(&dir) {
        return Err(Failure::request(format_args!(
            "{argument} is not a folder; .I takes the folder that holds the headers"
        )));
    }
    if !settings.include_dirs.contains(&dir) {
        settings.include_dirs.push(dir);
    }
    evaluator.change_settings(settings)?;
    Ok(None)
}

fn optimisation(evaluator: &mut Evaluator, level: &str, sink: &mut dyn Sink) -> Reply {
    match level {
        "" => sink.line(evaluator.settings.optimisation.as_deref().unwrap_or("auto")),
        _ => evaluator.change_settings(Settings {
            optimisation: (level != "auto").then(|| level.to_owned()),
            ..evaluator.settings.clone()
        })?,
    }
    Ok(None)
}

/// It is a submission, so that `.undo`, `.save` and `.replay` treat it as one.
fn scope(evaluator: &mut Evaluator, file: &str, sink: &mut dyn Sink) -> Reply {
    evaluator.submit(&format!("{SCOPE_COMMAND}{file}"), None, sink)?;
    Ok(None)
}

fn resume(evaluator: &mut Evaluator, _: &str, _: &mut dyn Sink) -> Reply {
    evaluator.connection.ensure_alive()?;
    match evaluator.connection.host.resume()? {
        true => Ok(None),
        false => Err(Failure::request("the host is not paused; --paused holds it before main")),
    }
}
