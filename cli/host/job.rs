//! The requests that run code in the host: each streams output, can be interrupted, and has an outcome.

use std::collections::VecDeque;
use std::io::{self, PipeWriter, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::link::Link;
use super::wire::{MALFORMED, Reader, Reply, Request, Writer};
use super::{Event, Frame, Host, Load, Outcome, Place, PluginId, Redirect, take_turn};
use crate::os::pipe;

/// A host that has ignored a forced interrupt this long is stuck, and one more interrupt gives it up.
const FORCE_PATIENCE: Duration = Duration::from_secs(3);

impl Host {
    /// Loads a plugin, applies its bindings and redirects, and calls its initialisers until one fails.
    pub fn run(&mut self, load: &Load, events: &mut dyn FnMut(Event)) -> Result<Outcome> {
        let mut request = Writer::new(Request::Run);
        request
            .bytes(std::path::absolute(load.path)?.as_os_str().as_encoded_bytes())
            .number(load.id.0)
            .list(load.initialisers, |request, &offset| request.number(offset))
            .list(load.bindings, |request, binding| request.place(binding.slot).place(binding.value))
            .list(load.redirects, write_redirect);
        self.perform(&request, None, events)
    }

    /// Opens a shared library for later plugins to use. A bare file name is searched for, as by `dlopen`.
    pub fn open_library(&mut self, path: &Path, events: &mut dyn FnMut(Event)) -> Result<Outcome> {
        self.forget_interrupts();
        // The host may have changed its working folder.
        let path = if path.components().count() > 1 { std::path::absolute(path)? } else { path.to_owned() };
        self.perform(
            Writer::new(Request::OpenLibrary).bytes(path.as_os_str().as_encoded_bytes()),
            None,
            events,
        )
    }

    /// Runs the plugins' destructors, latest first, then applies the redirects. Objects inside `keep`
    /// (start and size) stay alive and registered. The outcome is the first failure, which stops no other.
    /// After `patience` the job is left to end by itself and counts as done. The next job waits for it.
    pub fn retract(
        &mut self,
        plugins: &[PluginId],
        keep: &[(Place, u64)],
        redirects: &[Redirect],
        patience: Option<Duration>,
        events: &mut dyn FnMut(Event),
    ) -> Result<Outcome> {
        self.forget_interrupts();
        let mut request = Writer::new(Request::Retract);
        request
            .list(plugins, |request, plugin| request.number(plugin.0))
            .list(keep, |request, &(start, size)| request.place(start).number(size))
            .list(redirects, write_redirect);
        self.perform(&request, patience, events)
    }

    pub fn interrupter(&self) -> Interrupter {
        self.interrupts.sender.clone()
    }

    /// An interrupt that came while no job was under way stops the next [`Host::run`], unless this is called.
    pub fn forget_interrupts(&mut self) {
        self.interrupts.take();
    }

    /// Waits for the job that [`Host::retract`] left, if there is one.
    pub fn finish_left_job(&mut self, events: &mut dyn FnMut(Event)) -> Result<Option<Outcome>> {
        let shared = self.socket.clone();
        let mut socket = take_turn(&shared);
        let Some(news) = socket.left_job.take() else { return Ok(None) };
        let outcome = self.follow(&mut socket, news, None, events)?;
        drop(socket);
        if let Some(Outcome::Exception { .. } | Outcome::Fault { .. }) = outcome {
            events(Event::LeftJobFailed);
        }
        Ok(Some(self.conclude(outcome, events)))
    }

    fn perform(
        &mut self,
        request: &Writer,
        patience: Option<Duration>,
        events: &mut dyn FnMut(Event),
    ) -> Result<Outcome> {
        if let Some(Outcome::Withdrawn | Outcome::Interrupted { .. }) = self.finish_left_job(events)? {
            return Ok(Outcome::Withdrawn);
        }
        let shared = self.socket.clone();
        let mut socket = take_turn(&shared);
        let outcome = match socket.send(&request.framed()?, &[]) {
            Ok(()) => self.follow(&mut socket, VecDeque::new(), patience, events)?,
            Err(_) => None,
        };
        drop(socket);
        Ok(self.conclude(outcome, events))
    }

    fn conclude(&mut self, outcome: Option<Outcome>, events: &mut dyn FnMut(Event)) -> Outcome {
        self.output.deliver(|stream, bytes| events(Event::Output(stream, bytes)));
        outcome.unwrap_or_else(|| Outcome::HostExited(self.note_ending()))
    }

    /// `news` is what the host has said of the job already. None when the host is lost.
    fn follow(
        &mut self,
        socket: &mut Link,
        mut news: VecDeque<Reader>,
        patience: Option<Duration>,
        events: &mut dyn FnMut(Event),
    ) -> Result<Option<Outcome>> {
        let (started, mut interrupts, mut forced_at) = (Instant::now(), 0, None);
        // That the job was waiting is no news once it has ended.
        news.drain(..news.len().saturating_sub(1));
        loop {
            let left = patience.map(|patience| patience.saturating_sub(started.elapsed()));
            let [replied, interrupted] = match news.is_empty() {
                true => self.output.wait([socket.end(), self.interrupts.receiver.end()], left)?,
                false => [true, false],
            };
            if replied {
                let Ok(mut reply) = news.pop_front().map_or_else(|| Reader::receive(socket), Ok) else {
                    return Ok(None);
                };
                match reply.kind()? {
                    Reply::Waiting => events(Event::Waiting),
                    Reply::InterruptPending => events(Event::InterruptPending),
                    Reply::Outcome => return read_outcome(&mut reply, &self.executable).map(Some),
                    _ => bail!(MALFORMED),
                }
            } else if interrupted {
                interrupts += self.interrupts.take();
                let force = interrupts > 1;
                if force && forced_at.get_or_insert_with(Instant::now).elapsed() > FORCE_PATIENCE {
                    socket.hang_up();
                    self.ending = Some("is stuck and cannot be interrupted".to_owned());
                    return Ok(None);
                }
                // If the host is gone, the next read says so.
                let _ = socket.send(&Writer::new(Request::Interrupt).number(force).framed()?, &[]);
            } else if left.is_some_and(|left| left.is_zero()) {
                socket.left_job = Some(VecDeque::new());
                return Ok(Some(Outcome::Done { value: None, took: started.elapsed() }));
            } else {
                self.output.deliver(|stream, bytes| events(Event::Output(stream, bytes)));
            }
        }
    }
}

pub(super) fn write_redirect<'a>(request: &'a mut Writer, redirect: &Redirect) -> &'a mut Writer {
    request
        .place(redirect.function)
        .number(redirect.body.is_some())
        .place(redirect.body.unwrap_or(redirect.function))
}

pub(super) fn read_outcome(reply: &mut Reader, executable: &Path) -> Result<Outcome> {
    let (ending, cause) = (reply.number()?, reply.text()?);
    let text = reply.flag()?.then_some(reply.text()?);
    let took = Duration::from_nanos(reply.number()?);
    let frames = (0..reply.number()?).map(|_| read_frame(reply, executable)).collect::<Result<_>>()?;
    Ok(match ending {
        0 => Outcome::Done { value: text, took },
        1 => Outcome::NotLoaded(cause),
        2 => Outcome::Exception { type_name: cause, what: text, frames },
        3 => Outcome::Fault { cause, frames },
        4 => Outcome::Interrupted { frames },
        5 => Outcome::Withdrawn,
        _ => bail!(MALFORMED),
    })
}

fn read_frame(reply: &mut Reader, executable: &Path) -> Result<Frame> {
    let module = reply.path()?;
    Ok(Frame {
        module: if module.as_os_str().is_empty() { executable.to_owned() } else { module },
        offset: reply.number()?,
        plugin: reply.flag()?.then_some(PluginId(reply.number()?.try_into()?)),
    })
}

/// Stops the host's current job from any thread.
#[derive(Clone, Debug)]
pub struct Interrupter(Arc<PipeWriter>);

impl Interrupter {
    /// The first call for a job waits for a safe point, or withdraws the job if it has not started.
    /// The second forces.
    pub fn interrupt(&self) {
        let _ = (&*self.0).write(&[0]);
    }
}

pub struct Interrupts {
    sender: Interrupter,
    receiver: pipe::Reader,
}

impl Interrupts {
    pub fn new() -> io::Result<Interrupts> {
        let (receiver, sender) = pipe::new()?;
        Ok(Interrupts { sender: Interrupter(Arc::new(sender)), receiver })
    }

    /// How many have come since the last call.
    fn take(&mut self) -> usize {
        self.receiver.take().map_or(0, <[u8]>::len)
    }
}
