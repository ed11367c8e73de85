//! The front end for `livecpp::Console`, which compiles and loads in separate steps. All that it has to say
//! goes to stderr, which the console shows as compiler output.

use super::json::Unrequested;
use super::prepare::Prepared;
use super::reply::{Failure, FailureKind, Sink};
use super::{Evaluator, Options, commands};
use crate::host::console::{Console, Order};
use crate::os::signals::interrupt_self;
use crate::session::syntax::normalise;
use anyhow::Result;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

pub fn run(console: Console, options: &Options) -> Result<()> {
    let console = Arc::new(console);
    let orders = receive_orders(console.clone());
    let mut evaluator = Evaluator::start(options, &mut Unrequested)?;
    let mut compiled = None;
    for order in orders {
        let waiting = compiled.take();
        let done = match order? {
            Order::Compile { section, code } => compile(&mut evaluator, section, &code).map(|prepared| {
                compiled = prepared;
                None
            }),
            Order::Load => {
                evaluator.interrupts.begin();
                evaluator.run(waiting, &mut Unrequested).map(|ran| ran.value)
            }
            Order::CleanUp => evaluator.evaluate(".reset", &mut Unrequested),
        };
        match done {
            Ok(None) => console.answer(0, "")?,
            Ok(Some(value)) => console.answer(0, &format!("({}) {}", value.type_name, value.text))?,
            Err(failure) => {
                Unrequested.notice(&failure.report);
                console.answer(if failure.kind == FailureKind::Request { 2 } else { 1 }, "")?;
            }
        }
        // A load is about to follow, and the host's frame waits for that.
        if compiled.is_none() {
            evaluator.get_ready();
        }
    }
    evaluator.leave(&mut Unrequested)
}

/// A dot command may compile as it goes, so all of it happens in this step, which no frame waits for.
fn compile(
    evaluator: &mut Evaluator,
    section: Option<&str>,
    code: &[u8],
) -> Result<Option<Prepared>, Failure> {
    let not_text = |_| Failure::new(FailureKind::Compile, "the code is not UTF-8 text; convert it first");
    let code = normalise(str::from_utf8(code).map_err(not_text)?);
    if commands::is_command(&code) {
        evaluator.evaluate(&code, &mut Unrequested)?.iter().for_each(|value| Unrequested.value(value));
        return match std::mem::take(&mut evaluator.has_quit) {
            true => Err(Failure::request("only the program can close its console")),
            false => Ok(None),
        };
    }
    evaluator.interrupts.begin();
    let text = section.map(|comment| format!("{comment}\n")).unwrap_or_default() + &code;
    let mut prepared = evaluator.prepare(&text, None)?;
    if let Some(warnings) = prepared.as_mut().and_then(|prepared| prepared.warnings.take()) {
        Unrequested.notice(&warnings);
    }
    Ok(prepared)
}

/// Once the console is gone, nobody wants a build or will run a job, so whatever begins is interrupted.
fn receive_orders(console: Arc<Console>) -> mpsc::Receiver<Result<Order>> {
    let (sender, orders) = mpsc::channel();
    thread::spawn(move || {
        while let Some(order) = console.next_order().transpose() {
            let _ = sender.send(order);
        }
        drop(sender);
        while interrupt_self().is_ok() {
            thread::sleep(Duration::from_millis(20));
        }
    });
    orders
}
