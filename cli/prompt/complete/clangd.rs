//! The questions that clangd answers. Each gives None when there is no clangd, or it has failed.

use super::Candidate;
use super::document::{self, Document};
use super::server::{Process, Server, path_of};
use crate::build::progress::explain;
use crate::session::syntax::token::words;
use crate::session::{readable, sketch};
use crate::toolchain::Toolchain;
use anyhow::{Context, Result};
use serde_json::Value;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::RecvTimeoutError;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// After this many in a row, clangd is left alone.
const MOST_FAILURES: u32 = 3;

#[derive(Default)]
pub struct Clangd {
    state: Mutex<State>,
    process: Arc<Process>,
    is_stopped: AtomicBool,
}

#[derive(Default)]
struct State {
    server: Option<Server>,
    failures: u32,
}

/// A line of a file, or of a submission.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

impl Clangd {
    pub fn complete(&self, document: &Document, typed: &str) -> Option<Vec<Candidate>> {
        let (before, after) = sketch(typed);
        let answer = self.ask("completion", document, &before, &after)?;
        Some(answer["items"].as_array()?.iter().filter_map(candidate).collect())
    }

    pub fn calls(&self, document: &Document, typed: &str) -> Option<Vec<String>> {
        let (before, after) = sketch(typed);
        let answer = self.ask("signatureHelp", document, &before, &after)?;
        let labels = answer["signatures"].as_array()?.iter().filter_map(|it| it["label"].as_str());
        Some(labels.map(readable::text).collect())
    }

    /// What kind of thing the name is decides where it may stand, so it is tried in each kind of place.
    pub fn declarations(&self, document: &Document, name: &str) -> Option<Vec<Place>> {
        let word = words(name).last()?;
        let (scope, rest) = name.split_at(name.rfind(word)?);
        // For a member of something unknown, clangd would offer anything of that name.
        if words(scope).next().is_some() && self.complete(document, scope)?.is_empty() {
            return Some(Vec::new());
        }
        let class = scope.strip_suffix("::").filter(|class| !class.is_empty());
        let object = class.map_or(scope.to_owned(), |class| format!("::livecpp::detail::any<{class}>()."));
        // No overload takes so many arguments, so each is a candidate.
        let call = format!("({}0)", "0, ".repeat(24));
        let uses = [
            (scope.to_owned(), &*call),
            (object, &call),
            (format!("using {scope}"), ""),
            (format!("(void)&{scope}"), ""),
            (format!("using livecpp_alias = {scope}"), ""),
            (format!("using ::{scope}"), ""),
            (format!("using namespace {scope}"), ""),
        ];
        for (before, after) in uses {
            let (before, after) = (format!("void livecpp_use() {{ {before}"), format!("{rest}{after}; }}"));
            let answer = self.ask("declaration", document, &before, &after)?;
            let found = answer.as_array().into_iter().flatten().filter_map(|it| place(document, it, word));
            let mut places: Vec<_> = found.collect();
            if !places.is_empty() {
                places.sort();
                places.dedup();
                return Some(places);
            }
        }
        Some(Vec::new())
    }

    /// Returns whether there is a clangd to ask.
    pub fn warm(&self, document: &Document) -> bool {
        let is_warm = self.state().server.as_ref().is_some_and(|server| server.suits(document));
        is_warm || self.ask("signatureHelp", document, "", "").is_some()
    }

    /// A question that is open gets no answer.
    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
        self.process.replace(None);
        self.state().server = None;
    }

    fn ask(&self, method: &str, document: &Document, before: &str, after: &str) -> Option<Value> {
        let mut state = self.state();
        while state.failures < MOST_FAILURES && !self.is_stopped.load(Ordering::Relaxed) {
            let running = state.server.take().filter(|server| server.suits(document));
            let answered = running.map_or_else(|| self.start(document), Ok).and_then(|mut server| {
                server.ask(method, document, before, after).map(|answer| (server, answer))
            });
            match answered {
                Ok((server, answer)) => {
                    *state = State { server: Some(server), failures: 0 };
                    return Some(answer);
                }
                Err(error) => {
                    explain(format_args!("clangd: {error:#}"));
                    let has_died = error.downcast_ref() == Some(&RecvTimeoutError::Disconnected);
                    state.failures += if has_died { 1 } else { MOST_FAILURES };
                }
            }
        }
        None
    }

    fn start(&self, document: &Document) -> Result<Server> {
        Server::start(&Toolchain::find_clangd().context("none was found")?, document, self.process.clone())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn candidate(item: &Value) -> Option<Candidate> {
    let inserted = item["insertText"].as_str()?;
    let is_header = item["kind"] == 17;
    let closer = inserted.chars().last().filter(|_| is_header);
    let text = closer.and_then(|closer| inserted.strip_suffix(closer)).unwrap_or(inserted);
    let parameters = item["label"].as_str()?.split_once(inserted).map_or("", |(_, rest)| rest);
    let signature = match item["detail"].as_str() {
        Some(result) if parameters.contains('(') => format!("{parameters} -> {result}"),
        Some(type_name) => format!("{parameters}: {type_name}"),
        None => parameters.to_owned(),
    };
    let documentation = &item["documentation"];
    let comment = documentation.as_str().or(documentation["value"].as_str()).unwrap_or_default();
    let is_origin = |line: &&str| line.starts_with("From <") || line.starts_with("From \"");
    Some(Candidate {
        text: text.to_owned(),
        signatures: Vec::from_iter((!signature.is_empty()).then(|| readable::text(&signature))),
        comment: Vec::from_iter(comment.lines().skip_while(is_origin)).join("\n"),
        closer,
    })
}

/// None if what is declared there has another name, as when clang has guessed at a misspelling.
fn place(document: &Document, location: &Value, word: &str) -> Option<Place> {
    let path = path_of(location["uri"].as_str()?)?;
    let index = location["range"]["start"]["line"].as_u64()? as usize;
    let is_ours =
        path.starts_with(&document.folder) || path.starts_with(document.folder.canonicalize().ok()?);
    let source = match is_ours && path.ends_with(document::FILE) {
        true => document.start(),
        false => String::from_utf8_lossy(&std::fs::read(&path).ok()?).into_owned(),
    };
    words(source.lines().nth(index)?).find(|it| *it == word)?;
    let (file, line) = match is_ours {
        true => document::presumed(&source, index)?,
        false => (path.display().to_string(), index as u32 + 1),
    };
    Some(Place { file, line })
}
