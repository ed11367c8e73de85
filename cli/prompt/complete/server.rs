//! One clangd process, and the Language Server Protocol with it.

use super::document::{self, Document};
use anyhow::{Context, Result};
use lsp_server::{Message, Notification, Request, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

const OPTIONS: &[&str] = &[
    // One thread, so an answer always follows from the text sent before its question.
    "--sync",
    "--background-index=false",
    "--clang-tidy=false",
    "--all-scopes-completion=false",
    "--header-insertion=never",
    "--completion-style=detailed",
    "--limit-results=0",
    "--pch-storage=memory",
    "--log=error",
];

/// Past these, clangd counts as hung.
const PATIENCE: Duration = Duration::from_secs(10);
const PATIENCE_WITH_HEADERS: Duration = Duration::from_secs(90);

/// Lets another thread end the process while one waits for its answer.
#[derive(Default)]
pub struct Process(Mutex<Option<Child>>);

impl Process {
    pub fn replace(&self, child: Option<Child>) {
        let old = std::mem::replace(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner), child);
        if let Some(mut old) = old {
            let _ = old.kill();
            let _ = old.wait();
        }
    }
}

pub struct Server {
    command: Vec<String>,
    head: String,
    has_read_headers: bool,
    messages: Sender<Message>,
    responses: Receiver<Response>,
    uri: String,
    process: Arc<Process>,
}

impl Server {
    pub fn start(program: &Path, document: &Document, process: Arc<Process>) -> Result<Self> {
        document.configure()?;
        let mut command = Command::new(program);
        command.args(OPTIONS).arg(format!("--query-driver={}", document.command[0]));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = crate::os::background::spawn(&mut command)?;
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
        process.replace(Some(child));
        let ((messages, unsent), (received, responses)) = (channel::<Message>(), channel());
        thread::spawn(move || unsent.iter().try_for_each(|message| message.write(&mut stdin)));
        thread::spawn(move || {
            let mut stdout = BufReader::new(stdout);
            while let Ok(Some(message)) = Message::read(&mut stdout) {
                if let Message::Response(response) = message {
                    let _ = received.send(response);
                }
            }
        });
        let (command, uri) = (document.command.clone(), uri_of(&document.folder.join(document::FILE)));
        let head = document.head.clone();
        let server = Self { command, head, has_read_headers: false, messages, responses, uri, process };
        server.request("initialize", json!({"capabilities": {}}), PATIENCE)?;
        server.notify("initialized", json!({}));
        let file = json!({"uri": server.uri, "languageId": "cpp", "version": 0, "text": ""});
        server.notify("textDocument/didOpen", json!({"textDocument": file}));
        Ok(server)
    }

    /// clangd never forgets a header's names, so other headers need another process.
    pub fn suits(&self, document: &Document) -> bool {
        self.command == document.command && self.head == document.head
    }

    /// Asks about the place between `before` and `after`, which follow the document.
    pub fn ask(&mut self, method: &str, document: &Document, before: &str, after: &str) -> Result<Value> {
        let before = document.start() + before;
        let column = before.rsplit('\n').next().unwrap_or_default().encode_utf16().count();
        let position = json!({"line": before.matches('\n').count(), "character": column});
        let (file, changes) = (json!({"uri": self.uri}), json!([{"text": before + after}]));
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": file, "contentChanges": changes, "wantDiagnostics": false}),
        );
        let patience = if std::mem::replace(&mut self.has_read_headers, true) {
            PATIENCE
        } else {
            PATIENCE_WITH_HEADERS
        };
        let question = json!({"textDocument": file, "position": position});
        self.request(&format!("textDocument/{method}"), question, patience)
    }

    /// Null if clangd declines. One request is open at a time, and a server that misses one is dropped.
    fn request(&self, method: &str, parameters: Value, patience: Duration) -> Result<Value> {
        let _ = self.messages.send(Request::new(1.into(), method.to_owned(), parameters).into());
        Ok(self.responses.recv_timeout(patience)?.response_result.unwrap_or_default())
    }

    fn notify(&self, method: &str, parameters: Value) {
        let _ = self.messages.send(Notification::new(method.to_owned(), parameters).into());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.replace(None);
    }
}

fn uri_of(path: &Path) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/');
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED))
}

pub fn path_of(uri: &str) -> Option<PathBuf> {
    let path = percent_decode_str(uri.strip_prefix("file://")?).decode_utf8().ok()?;
    // A path with a drive letter has a slash before it.
    [&path, path.get(1..)?].into_iter().map(PathBuf::from).find(|path| path.is_absolute())
}
