//! Precompiles a session's *head*: its declarations up to the last `#include`.
//!
//! Without that, each later line would read the headers again. g++ would do so after Enter, since it parses
//! nothing until it has read all its input.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};

use super::{CLOCK_WARNING, Compilers, Layer, is_same};
use crate::build::progress::explain;
use crate::build::ready_made::Stock;
use crate::build::shortcuts::Shortcut;
use crate::build::{Cancel, Compiled, Inputs, Source};

/// How long after a result it starts. Includes tend to come several in a row.
const PAUSE: Duration = Duration::from_millis(1100);
/// Fewer preprocessed bytes than this cost g++ a few milliseconds, and clang reads them while it waits.
const WORTH_IT_FOR_GCC: usize = 30_000;
const WORTH_IT_FOR_CLANG: usize = 300_000;
/// GCC does not keep `#pragma pack` in a precompiled header.
const IS_NOT_PACKED: &str = "struct livecpp_unpacked { long double livecpp_widest; };\n\
                             static_assert(alignof(livecpp_unpacked) == alignof(long double), \"#pragma pack is in force\");\n";

pub struct Head {
    text: String,
    stock: Option<Arc<Stock>>,
    is_mirrored: bool,
    pub layer: Arc<Layer>,
    /// The headers in it, beyond the prelude's.
    pub inputs: Inputs,
}

/// The thread that makes heads.
pub struct HeadMaker {
    /// False ends the thread.
    results: Sender<bool>,
    thread: Option<JoinHandle<()>>,
    cancel: Cancel,
}

impl Head {
    /// One with an earlier stock will do, since each stock lends all that the one before did.
    pub fn suits(&self, prefix: &str, has_stock: bool, is_mirrored: bool) -> bool {
        prefix.starts_with(&self.text)
            && (has_stock || self.stock.is_none())
            && is_mirrored == self.is_mirrored
    }

    /// What a compiler with this head has yet to read.
    pub fn rest_of<'a>(&self, prefix: &'a str) -> &'a str {
        &prefix[self.text.len()..]
    }

    fn make(text: &str, stock: Option<Arc<Stock>>, compilers: &Compilers, cancel: &Cancel) -> Result<Head> {
        let is_clang = compilers.toolchain.is_clang();
        ensure!(is_clang || !text.contains("pragma"), "GCC would forget a pragma");
        let preprocess = |prefix: &str| compilers.run_alone(&Source::after(prefix), &["-E", "-P"], cancel);
        let Compiled { object, diagnostics, inputs } = preprocess(text)?;
        ensure!(inputs.unchanged(), "its headers are being edited");
        ensure!(!diagnostics.iter().any(|it| it.message.contains(CLOCK_WARNING)), "it reads the clock");
        let length = |text: Option<Vec<u8>>| text.map_or(0, |text| text.len());
        let size = length(object).saturating_sub(length(preprocess("")?.object));
        ensure!(
            size >= if is_clang { WORTH_IT_FOR_CLANG } else { WORTH_IT_FOR_GCC },
            "its headers are short"
        );
        compilers
            .shortcuts
            .verdict(Shortcut::ChainedHeaders)
            .as_ref()
            .map_err(|reason| anyhow!("{reason}"))?;
        Self::of(text, stock, inputs, compilers, cancel)
    }

    pub(super) fn of(
        text: &str,
        stock: Option<Arc<Stock>>,
        inputs: Inputs,
        compilers: &Compilers,
        cancel: &Cancel,
    ) -> Result<Head> {
        let is_mirrored = compilers.mirror()?.is_some();
        let below = stock.as_ref().map(|stock| stock.layer.clone());
        let layer = Layer::empty("livecpp-head.h", &format!("{text}\n{IS_NOT_PACKED}"), below, compilers)?;
        let folder = super::working_folder()?;
        layer.precompile(&["-iquote", &folder], compilers, cancel)?.map_err(|messages| anyhow!(messages))?;
        Ok(Head { text: text.to_owned(), stock, is_mirrored, layer: Arc::new(layer), inputs })
    }
}

impl HeadMaker {
    pub fn start(compilers: &Arc<Compilers>) -> HeadMaker {
        let ((results, received), cancel) = (mpsc::channel(), Cancel::never_awaited());
        let (compilers, own_cancel) = (compilers.clone(), cancel.clone());
        let thread = thread::spawn(move || make_in_pauses(&received, &compilers, &own_cancel));
        HeadMaker { results, thread: Some(thread), cancel }
    }

    /// Tells it that the waiting compiler may have a new prefix.
    pub fn note_result(&self) {
        let _ = self.results.send(true);
    }
}

impl Drop for HeadMaker {
    fn drop(&mut self) {
        self.cancel.cancel();
        let _ = self.results.send(false);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn make_in_pauses(results: &Receiver<bool>, compilers: &Compilers, cancel: &Cancel) {
    let (mut is_due, mut refused) = (false, String::new());
    loop {
        match results.recv_timeout(if is_due { PAUSE } else { Duration::MAX }) {
            Ok(true) => is_due = true,
            Ok(false) | Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {
                let Ok(_turn) = cancel.background_turn() else { return };
                let Some((prefix, stock)) = compilers.awaited() else { continue };
                is_due = false;
                let text = head_of(&prefix);
                let is_made = |head: Arc<Head>| head.text == text && is_same(&head.stock, &stock);
                if text.is_empty()
                    || text == refused
                    || compilers.head_for(&prefix, &stock).is_some_and(is_made)
                {
                    continue;
                }
                match Head::make(text, stock, compilers, cancel) {
                    Ok(head) => {
                        compilers.use_head(head);
                        explain("the session's headers are precompiled");
                    }
                    Err(error) => {
                        explain(format_args!("the session's headers are not precompiled: {error:#}"));
                        text.clone_into(&mut refused);
                    }
                }
            }
        }
    }
}

/// It ends where a part of the session does. Each part starts by naming its own line and file.
fn head_of(prefix: &str) -> &str {
    let (mut end, mut read, mut has_include) = (0, 0, false);
    for line in prefix.split_inclusive('\n') {
        if line.starts_with("#line ") && line.contains('"') && std::mem::take(&mut has_include) {
            end = read;
        }
        let directive = line.trim_start().strip_prefix('#').map_or("", str::trim_start);
        has_include |= directive.starts_with("include");
        read += line.len();
    }
    if has_include { prefix } else { &prefix[..end] }
}

#[test]
fn a_head_ends_with_the_part_that_has_the_last_include() {
    let head = "#line 1 \"a\"\n#include <a>\n#line 1 \"b\"\nnamespace n {\n  # include <b>\n#line 7\n}\n";
    assert_eq!(head_of(head), head);
    assert_eq!(head_of(&format!("{head}#line 1 \"c\"\nextern int included;\n")), head);
    assert_eq!(head_of("#line 1 \"c\"\nextern int included;\n"), "");
}
