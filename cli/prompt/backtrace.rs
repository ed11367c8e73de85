//! Describes where a submission failed: from the fault back to the line that was typed.

use super::reply::{Failure, FailureKind};
use crate::binary::coff::map::Map;
use crate::binary::{abi, names};
use crate::build::Mirror;
use crate::host::{Frame, Outcome, PluginId};
use crate::session::syntax::token::Position;
use crate::session::{Session, readable};
use addr2line::{Loader, Location};
use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;

const MOST_CALLS: usize = 16;

#[derive(PartialEq)]
struct Call {
    /// Mangled.
    function: Option<String>,
    file: Option<String>,
    line: u32,
    module: String,
    plugin: Option<PluginId>,
}

pub fn failure_of(outcome: &Outcome, session: &Session) -> Failure {
    match outcome {
        Outcome::Exception { type_name, what, frames } => {
            let type_name = readable::text(&names::type_name(type_name));
            let what = what.iter().map(|what| format!(": {what}")).collect::<String>();
            traced(
                FailureKind::Exception,
                &format!("uncaught exception of type {type_name}{what}"),
                frames,
                true,
                session,
            )
        }
        Outcome::Fault { cause, frames } => traced(FailureKind::Signal, cause, frames, false, session),
        Outcome::Withdrawn => Failure::not_started(),
        Outcome::Interrupted { frames } => {
            traced(FailureKind::Interrupted, "interrupted", frames, false, session)
        }
        Outcome::NotLoaded(cause) => {
            Failure::new(FailureKind::Link, format_args!("the host cannot load it: {cause}"))
        }
        Outcome::HostExited(how) => Failure::host_exited(how),
        Outcome::Done { .. } => unreachable!("a run that is done has not failed"),
    }
}

/// `unwound` says that the frames ran their destructors, so none was abandoned.
fn traced(kind: FailureKind, cause: &str, frames: &[Frame], unwound: bool, session: &Session) -> Failure {
    let mut calls = resolve(frames);
    let top = calls.iter().position(|call| call.function.as_deref().is_some_and(readable::is_top_level));
    calls.truncate(top.map_or(calls.len(), |top| top + 1));
    // What the C library does to raise a signal or to throw says nothing; the function that was called does.
    let machinery = calls.iter().take_while(|call| call.is_in_runtime_library()).count();
    calls.drain(..machinery.saturating_sub(usize::from(!unwound)));

    let mut failure = Failure::new(kind, cause);
    let runs: Vec<_> = calls.chunk_by(|a, b| a == b).collect();
    for (count, run) in runs.iter().enumerate() {
        let skipped = runs.len().saturating_sub(MOST_CALLS);
        if (MOST_CALLS / 2..MOST_CALLS / 2 + skipped).contains(&count) {
            if count == MOST_CALLS / 2 {
                let _ = write!(failure.report, "\n  … {skipped} more calls");
            }
            continue;
        }
        let repeats = if run.len() > 1 { format!(" ({} times or more)", run.len()) } else { String::new() };
        let _ = write!(failure.report, "\n  {}{repeats}", run[0].describe(session));
    }
    let mut abandoned: Vec<_> = calls
        .iter()
        .filter(|call| call.plugin.is_none() && !call.is_in_runtime_library())
        .map(Call::name)
        .collect();
    abandoned.dedup();
    if !unwound && !abandoned.is_empty() {
        abandoned.truncate(MOST_CALLS);
        let _ = write!(
            failure.report,
            "\nnote: left unfinished in the host, with their locks and flags as they were: {}",
            abandoned.join(", ")
        );
    }
    let current = session.submissions().last();
    let own = calls
        .iter()
        .rfind(|call| current.is_some_and(|it| call.plugin == Some(it.plugin) && call.is_in(&it.origin)));
    failure.at = own.map(|call| Position { line: call.line, column: 1 });
    failure
}

fn resolve(frames: &[Frame]) -> Vec<Call> {
    let mut loaders: HashMap<&Path, Option<Loader>> = HashMap::new();
    let mut maps: HashMap<&Path, Option<Map>> = HashMap::new();
    let mut calls = Vec::new();
    for frame in frames {
        let loader = loaders.entry(&frame.module).or_insert_with(|| Loader::new(&frame.module).ok()).as_ref();
        let module = frame.module.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let symbol = loader
            .and_then(|loader| loader.find_symbol(frame.offset + loader.relative_address_base()))
            .map(|symbol| abi::function_around(symbol).to_owned())
            .or_else(|| {
                let map = maps.entry(&frame.module).or_insert_with(|| Map::of(&frame.module).ok());
                Some(abi::function_around(map.as_ref()?.name_at(frame.offset)?).to_owned())
            });
        let call = |function, location: Option<&Location>| {
            let file = location.and_then(|location| location.file).map(Mirror::original).map(String::from);
            let line = location.and_then(|location| location.line).unwrap_or(0);
            Call { function, file, line, module: module.clone(), plugin: frame.plugin }
        };
        // The calls that were inlined into the frame's function come first, and that function last.
        let mut inlined =
            loader.and_then(|loader| loader.find_frames(frame.offset + loader.relative_address_base()).ok());
        let mut inlined: Vec<_> = std::iter::from_fn(|| inlined.as_mut()?.next().ok()?).collect();
        let own = inlined.pop().and_then(|own| own.location);
        calls.extend(inlined.iter().map(|it| {
            let name = it.function.as_ref().and_then(|function| function.raw_name().ok());
            call(name.map(String::from), it.location.as_ref())
        }));
        calls.push(call(symbol, own.as_ref()));
    }
    calls
}

impl Call {
    fn is_in_runtime_library(&self) -> bool {
        let libraries = ["libc.so", "libc-", "libstdc++", "libc++", "libgcc_s", "libpthread", "libasan"];
        let of_windows = [
            "ntdll.",
            "kernel32.",
            "kernelbase.",
            "msvcrt.",
            "ucrtbase",
            "vcruntime",
            "msvcp",
            "libwinpthread",
        ];
        libraries.iter().chain(&of_windows).any(|library| self.module.to_lowercase().starts_with(library))
            || self
                .function
                .as_deref()
                .is_some_and(|function| self.plugin.is_none() && function.contains("livecpp"))
    }

    fn is_in(&self, origin: &str) -> bool {
        self.file.as_deref().is_some_and(|file| Path::new(file).ends_with(origin))
    }

    fn name(&self) -> String {
        self.function.as_deref().map_or_else(|| format!("a function of {}", self.module), readable::symbol)
    }

    fn describe(&self, session: &Session) -> String {
        let is_top = self.function.as_deref().is_some_and(readable::is_top_level);
        let name = if is_top { "the submission".to_owned() } else { self.name() };
        // Submissions that declare nothing share a file name, so the plugin's own text comes first.
        let submissions = session.submissions().iter().rev();
        // Those of a batch share their plugin too.
        let in_batch =
            self.function.as_ref().and_then(|name| submissions.clone().find(|it| it.has_step_in(name)));
        let own = in_batch.filter(|it| self.is_in(&it.origin)).or_else(|| {
            submissions.clone().find(|it| Some(it.plugin) == self.plugin && self.is_in(&it.origin))
        });
        let typed =
            own.or_else(|| submissions.clone().find(|it| self.plugin.is_some() && self.is_in(&it.origin)));
        match (typed, &self.file) {
            (Some(submission), _) => {
                let text = submission
                    .text
                    .lines()
                    .nth(self.line.saturating_sub(1) as usize)
                    .unwrap_or_default()
                    .trim();
                format!(
                    "in {name} at {}:{}: {}",
                    submission.origin,
                    self.line,
                    &text[..text.floor_char_boundary(100)]
                )
            }
            (None, Some(file)) => format!("in {name} at {file}:{}", self.line),
            (None, None) if self.function.is_none() || self.plugin.is_some() => format!("in {name}"),
            (None, None) => format!("in {name} ({})", self.module),
        }
    }
}
