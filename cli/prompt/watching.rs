//! Applies saved files to the host: beside a prompt, or as a front end of its own that reads no input.

use super::reply::{Failure, Reply, Sink, StandardStreams};
use super::{Evaluator, Options, files};
use crate::host::Stream;
use crate::replace::{Event, Watch};
use crate::watcher::Watcher;
use anyhow::{Result, ensure};
use std::path::PathBuf;
use std::sync::mpsc::channel;
use std::time::Duration;

const EXIT_CHECK: Duration = Duration::from_millis(50);

/// Until Ctrl-C or the end of the host. A file that is no part of the host is loaded as by `.L` at each save.
pub fn run(options: &Options, files: &[PathBuf]) -> Result<()> {
    let mut streams = StandardStreams::default();
    let mut evaluator = Evaluator::start(options, &mut streams)?;
    let followed = follow(&mut evaluator, options, files, &mut streams);
    let left = evaluator.leave(&mut streams);
    if options.terminal {
        anstream::eprint!("{}", super::terminal::RESET_SCROLL_REGION);
    }
    followed.and(left)
}

fn follow(
    evaluator: &mut Evaluator,
    options: &Options,
    files: &[PathBuf],
    streams: &mut StandardStreams,
) -> Result<()> {
    ensure!(
        options.run.paused == evaluator.connection.again.run.paused,
        "the host does not run long enough to be watched; pass it arguments after `--`"
    );
    let (mut own, mut loaded) = (Vec::new(), Vec::new());
    for file in files {
        let is_own = evaluator.connection.replacer.as_ref().map(|it| it.has_input(file)).transpose();
        let is_own = is_own.map_err(|refused| Failure::from(refused).into_error())?;
        (if is_own == Some(true) { &mut own } else { &mut loaded }).push(file.clone());
    }
    if !own.is_empty() || loaded.is_empty() {
        evaluator.watch(own, streams).map_err(Failure::into_error)?;
    }
    let (sender, saves) = channel();
    loaded.iter().for_each(|file| drop(sender.send(file.clone())));
    let watcher = Watcher::new(move |file| drop(sender.send(file)))?;
    loaded.iter().try_for_each(|file| watcher.add(file))?;
    while !evaluator.interrupts.arrived() {
        if let Some(how) = evaluator.connection.host.exited() {
            streams.notice(&format!("the host {how}"));
            break;
        }
        let Ok(file) = saves.recv_timeout(EXIT_CHECK) else { continue };
        let reply = files::load_source(evaluator, &file, streams);
        if streams.reply(&reply) {
            streams.notice(&format!("loaded {}", crate::reach::file_name(&file)));
        }
        evaluator.get_ready();
    }
    Ok(())
}

/// `.watch`
pub fn command(evaluator: &mut Evaluator, argument: &str, sink: &mut dyn Sink) -> Reply {
    match argument {
        "off" => (evaluator.connection.watch, evaluator.connection.again.run.watch) = (None, None),
        "" => evaluator.watch(Vec::new(), sink)?,
        file => {
            let earlier = evaluator.connection.again.run.watch.clone().unwrap_or_default();
            evaluator.watch([earlier, vec![files::existing(&files::path_in(file))?]].concat(), sink)?;
        }
    }
    Ok(None)
}

impl Evaluator {
    /// With no files, all of the host's.
    pub(super) fn watch(&mut self, files: Vec<PathBuf>, sink: &mut dyn Sink) -> Result<(), Failure> {
        self.connection.ensure_alive()?;
        let Some(replacer) = self.connection.replacer.clone() else {
            return Err(Failure::request(
                "the built-in host has no sources to watch; name a program or a CMake target",
            ));
        };
        let log = self.connection.again.log.clone();
        let watch = Watch::start(replacer, &files, move |event| {
            let line = match event {
                Event::Diagnostics(text) | Event::Applied(text) => text,
                Event::Note(text) => format!("note: {text}"),
                Event::Warning(text) => format!("warning: {text}"),
                Event::Error(text) => format!("error: {text}"),
            };
            log(Stream::Stderr, format!("{}\n", line.trim_end()).as_bytes());
        })?;
        let count = watch.file_count;
        sink.notice(&format!(
            "watching {count} file{}; a save replaces what it changes",
            if count == 1 { "" } else { "s" }
        ));
        (self.connection.watch, self.connection.again.run.watch) = (Some(watch), Some(files));
        Ok(())
    }
}
