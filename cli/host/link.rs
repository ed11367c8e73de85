//! The connection to the host. A job may be left to end by itself, and its news then arrives among the answers to
//! later requests.

use std::collections::VecDeque;
use std::io;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use super::output::is_readable;
use super::wire::{Reader, Reply};
use crate::os::connection::Connection;

pub struct Link {
    connection: Connection,
    /// What the host has said so far of a job that was left, for whoever follows it to its end.
    pub left_job: Option<VecDeque<Reader>>,
}

impl Link {
    pub fn new(connection: Connection) -> Link {
        Link { connection, left_job: None }
    }

    pub fn answer(&mut self) -> io::Result<Reader> {
        loop {
            let message = Reader::receive(&self.connection)?;
            match &mut self.left_job {
                Some(news) if !message.is_of(Reply::Answer) => news.push_back(message),
                _ => return Ok(message),
            }
        }
    }

    /// Between requests the host sends only news of a job that was left.
    pub fn has_closed(&mut self) -> bool {
        while is_readable(&self.connection, Duration::ZERO) {
            let Some(news) = &mut self.left_job else { return true };
            let Ok(message) = Reader::receive(&self.connection) else { return true };
            news.push_back(message);
        }
        false
    }

    /// The host takes one job at a time.
    pub fn is_busy(&mut self) -> bool {
        !self.has_closed()
            && self.left_job.as_ref().is_some_and(|news| !news.iter().any(|it| it.is_of(Reply::Outcome)))
    }
}

impl Deref for Link {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

impl DerefMut for Link {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.connection
    }
}
