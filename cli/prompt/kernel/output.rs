//! Turns what the host prints into Jupyter's streams and pictures.
//!
//! `<livecpp/display.h>` prints a marker, a media type, a line break, the data and the marker again. The marker
//! is new for each kernel, so text that merely passes through the program cannot become a page's HTML.

use super::sockets::Outbox;
use crate::host::Stream;
use crate::prompt::reply::Sink;
use jupyter_protocol::JupyterMessage;
use serde_json::{Value, json};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A flood waits this long between messages, and so gathers in its pipe into fewer of them.
const PAUSE: Duration = Duration::from_millis(2);

/// Publishes under the latest cell.
#[derive(Clone)]
pub struct Publisher {
    outbox: Outbox,
    cell: Arc<Mutex<Option<JupyterMessage>>>,
    marker: String,
}

impl Publisher {
    pub fn new(outbox: Outbox) -> Self {
        Self { outbox, cell: Arc::default(), marker: format!("\x1e{}", unguessable()) }
    }

    pub fn marker(&self) -> &str {
        &self.marker
    }

    /// With None, nothing is published.
    pub fn belong_to(&self, cell: Option<&JupyterMessage>) {
        *self.cell() = cell.cloned();
    }

    pub fn publish(&self, kind: &str, content: Value) {
        if let Some(cell) = &*self.cell() {
            self.outbox.publish(kind, content, cell);
        }
    }

    fn cell(&self) -> MutexGuard<'_, Option<JupyterMessage>> {
        self.cell.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A message's id is a random UUID.
pub fn unguessable() -> String {
    JupyterMessage::new(jupyter_protocol::Status::idle(), None).header.msg_id
}

/// Dropping it publishes the text that it held back.
pub struct Output {
    publisher: Publisher,
    /// Of stdout and stderr: part of a character or a marker, or a picture that is not whole yet.
    held: [Vec<u8>; 2],
    is_in_picture: bool,
    next_message: Instant,
}

impl Output {
    pub fn new(publisher: Publisher) -> Self {
        Self { publisher, held: Default::default(), is_in_picture: false, next_message: Instant::now() }
    }

    fn text(&mut self, stream: Stream, bytes: &[u8]) {
        if !bytes.is_empty() {
            let name = if stream == Stream::Stdout { "stdout" } else { "stderr" };
            self.publisher.publish("stream", json!({"name": name, "text": String::from_utf8_lossy(bytes)}));
        }
    }

    fn picture(&mut self, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        let (media_type, data) = text.split_once('\n').unwrap_or_default();
        let (media_type, plain) = (media_type.trim(), format!("[{}]", media_type.trim()));
        let data =
            if media_type.ends_with("json") { serde_json::from_str(data).ok() } else { Some(json!(data)) };
        let mut content = json!({"data": {"text/plain": plain}, "metadata": {}});
        content["data"][media_type] = data.unwrap_or_default();
        match serde_json::from_value::<jupyter_protocol::DisplayData>(content.clone()) {
            Ok(_) if !content["data"][media_type].is_null() => {
                self.publisher.publish("display_data", content)
            }
            _ => self.notice(&format!("note: what was given to livecpp::display is not {media_type}")),
        }
    }
}

impl Sink for Output {
    fn output(&mut self, stream: Stream, bytes: &[u8]) {
        let (marker, is_stdout) = (self.publisher.marker.clone().into_bytes(), stream == Stream::Stdout);
        let mut held = std::mem::take(&mut self.held[stream as usize]);
        let mut searched = held.len().saturating_sub(marker.len());
        held.extend(bytes);
        while let Some(at) = memchr::memmem::find(&held[searched..], &marker).filter(|_| is_stdout) {
            let before = &held[..searched + at];
            if self.is_in_picture {
                self.picture(before)
            } else {
                self.text(stream, before)
            }
            self.is_in_picture ^= true;
            held.drain(..searched + at + marker.len());
            searched = 0;
        }
        if !(self.is_in_picture && is_stdout) {
            let of_marker = (1..marker.len()).rfind(|&length| held.ends_with(&marker[..length]));
            let of_character = held.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
            let rest = held.split_off(held.len() - of_marker.unwrap_or(of_character));
            std::thread::sleep(self.next_message.saturating_duration_since(Instant::now()));
            self.text(stream, &std::mem::replace(&mut held, rest));
            self.next_message = Instant::now() + PAUSE;
        }
        self.held[stream as usize] = held;
    }

    fn notice(&mut self, text: &str) {
        self.text(Stream::Stderr, format!("{text}\n").as_bytes());
    }

    fn line(&mut self, text: &str) {
        self.text(Stream::Stdout, format!("{text}\n").as_bytes());
    }

    fn styled(&mut self, text: &str) {
        self.line(text);
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        let [stdout, stderr] = std::mem::take(&mut self.held);
        self.text(Stream::Stdout, if self.is_in_picture { &[] } else { &stdout });
        self.text(Stream::Stderr, &stderr);
    }
}
