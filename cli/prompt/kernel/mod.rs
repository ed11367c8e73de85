//! The front end for Jupyter.

mod install;
mod output;
mod questions;
mod sockets;
mod wire;

pub use install::install;

use super::reply::{Failure, Reply, Sink, Value};
use super::{Evaluator, Options};
use crate::os::{background, signals};
use anyhow::{Context, Result};
use jupyter_protocol::{Channel, ExecuteRequest, JupyterMessage, JupyterMessageContent as Content};
use output::{Output, Publisher};
use serde_json::json;
use sockets::{Outbox, Sockets};
use std::collections::VecDeque;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};

/// Tells `<livecpp/display.h>` how to mark what it prints.
const DISPLAY_VARIABLE: &str = "LIVECPP_DISPLAY";

struct Kernel {
    options: Options,
    /// Started by the first request that needs it, so that a host that does not build is a cell's error.
    evaluator: Option<Evaluator>,
    outbox: Outbox,
    publisher: Publisher,
    /// None asks the kernel to end.
    requests: Receiver<Option<JupyterMessage>>,
    /// Those that were waiting when a cell failed.
    abandoned: VecDeque<Option<JupyterMessage>>,
    count: usize,
}

pub fn run(connection_file: &Path, mut options: Options) -> Result<()> {
    let text = fs_err::read_to_string(connection_file)?;
    let connection = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .with_context(|| format!("{} is not one of Jupyter's connection files", connection_file.display()))?;
    // Ctrl-C must not end the kernel, even before there is an evaluator to take it.
    signals::watch(|| (), || None)?;
    let (sender, requests) = channel();
    let queue = Queue { sender, is_ending: Arc::default() };
    let is_ending = queue.is_ending.clone();
    end_with_parent(queue.clone());
    let sockets = Sockets::bind(&connection, move |request, outbox| receive(request, outbox, &queue))?;
    let publisher = Publisher::new(sockets.outbox());
    options.run.env.push((DISPLAY_VARIABLE.to_owned(), publisher.marker().to_owned()));
    let log = Mutex::new(Output::new(publisher.clone()));
    options.log = Arc::new(move |stream, bytes| {
        log.lock().unwrap_or_else(PoisonError::into_inner).output(stream, bytes)
    });
    let (outbox, abandoned) = (sockets.outbox(), VecDeque::new());
    let mut kernel = Kernel { options, evaluator: None, outbox, publisher, requests, abandoned, count: 0 };
    kernel.serve(&is_ending);
    let left =
        kernel.evaluator.map_or(Ok(()), |evaluator| evaluator.leave(&mut Output::new(kernel.publisher)));
    sockets.close();
    left
}

/// On the sockets' thread, which answers at once what must not wait for a cell.
fn receive(request: JupyterMessage, outbox: &Outbox, queue: &Queue) {
    let answer = |content| outbox.while_busy(&request, || outbox.reply(&request, content));
    match &request.content {
        Content::InterruptRequest(_) => {
            let _ = signals::interrupt_self();
            answer(json!({"status": "ok"}));
        }
        Content::ShutdownRequest(shutdown) => {
            answer(json!({"status": "ok", "restart": shutdown.restart}));
            queue.end();
        }
        Content::KernelInfoRequest(_) if matches!(request.channel, Some(Channel::Control)) => {
            answer(questions::kernel_info())
        }
        _ => drop(queue.sender.send(Some(request))),
    }
}

/// Jupyter names itself, so that a kernel need not outlive a server that was killed.
fn end_with_parent(queue: Queue) {
    let parent = std::env::var("JPY_PARENT_PID").ok().and_then(|pid| pid.parse().ok());
    // On Windows the variable holds a handle.
    if let Some(pid) = parent.filter(|_| std::env::consts::FAMILY == "unix") {
        std::thread::spawn(move || background::wait_for_end(pid).map(|()| queue.end()));
    }
}

/// The way from other threads to the kernel's.
#[derive(Clone)]
struct Queue {
    sender: Sender<Option<JupyterMessage>>,
    is_ending: Arc<AtomicBool>,
}

impl Queue {
    /// Stops the running cell, and skips those that wait.
    fn end(&self) {
        self.is_ending.store(true, Ordering::Relaxed);
        let _ = signals::interrupt_self();
        let _ = self.sender.send(None);
    }
}

impl Kernel {
    fn serve(&mut self, is_ending: &AtomicBool) {
        while !is_ending.load(Ordering::Relaxed) && !self.evaluator.as_ref().is_some_and(Evaluator::has_quit)
        {
            let is_abandoned = !self.abandoned.is_empty();
            let Some(request) = self.abandoned.pop_front().or_else(|| self.requests.recv().ok()).flatten()
            else {
                return;
            };
            let outbox = self.outbox.clone();
            outbox.while_busy(&request, || {
                let answer = match &request.content {
                    Content::ExecuteRequest(_) if is_abandoned => {
                        Some(json!({"status": "aborted", "execution_count": self.count}))
                    }
                    Content::ExecuteRequest(cell) => Some(self.execute(cell, &request)),
                    question => questions::answer(question, || self.evaluator().ok()),
                };
                answer.into_iter().for_each(|answer| outbox.reply(&request, answer));
            });
            self.evaluator.iter_mut().for_each(Evaluator::get_ready);
        }
    }

    fn execute(&mut self, cell: &ExecuteRequest, request: &JupyterMessage) -> serde_json::Value {
        self.count += usize::from(cell.store_history && !cell.silent);
        let publisher = self.publisher.clone();
        publisher.belong_to((!cell.silent).then_some(request));
        publisher.publish("execute_input", json!({"code": cell.code, "execution_count": self.count}));
        let mut answer = match self.evaluate(&cell.code) {
            Ok(value) => {
                if let Some(value) = value {
                    let result = json!({"execution_count": self.count, "data": data(&value), "metadata": {}, "transient": {}});
                    publisher.publish("execute_result", result);
                }
                let expressions = cell.user_expressions.iter().flatten().map(|(name, code)| {
                    let shown = |value: Option<Value>| value.as_ref().map_or(json!({}), data);
                    let found = |value| json!({"status": "ok", "data": shown(value), "metadata": {}});
                    (name.clone(), self.evaluate(code).map_or_else(|failure| error(&failure), found))
                });
                json!({"status": "ok", "user_expressions": serde_json::Map::from_iter(expressions)})
            }
            Err(failure) => {
                if cell.stop_on_error && !cell.silent {
                    self.abandoned.extend(self.requests.try_iter());
                }
                publisher.publish("error", error(&failure));
                error(&failure)
            }
        };
        answer["execution_count"] = self.count.into();
        answer
    }

    fn evaluate(&mut self, code: &str) -> Reply {
        let mut output = Output::new(self.publisher.clone());
        self.evaluator()?.evaluate_all(code, &mut output)
    }

    fn evaluator(&mut self) -> Result<&mut Evaluator> {
        let start = || Evaluator::start(&self.options, &mut Output::new(self.publisher.clone()));
        let evaluator = self.evaluator.take().map_or_else(start, Ok)?;
        Ok(self.evaluator.insert(evaluator))
    }
}

fn data(value: &Value) -> serde_json::Value {
    json!({"text/plain": format!("({}) {}", value.type_name, value.text)})
}

fn error(failure: &Failure) -> serde_json::Value {
    let (message, lines) = (failure.message(), Vec::from_iter(failure.report.lines()));
    json!({"status": "error", "ename": failure.kind, "evalue": message.lines().next(), "traceback": lines})
}
