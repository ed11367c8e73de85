//! Compiles the standard library's templates once, for all the lines that use them with its own types.
//!
//! Instantiating `std::map<std::string, int>::operator[]` and all that it calls is five sixths of the compile
//! of a line that uses it. So in a pause, the functions that recent lines instantiated are built into a
//! [`Stock`], and later lines *borrow* them from its plugin.

mod calls;
mod goods;
mod meddling;
mod stock;

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::cache::Cache;
use super::compilers::Compilers;
use super::linker::PluginLinker;
use super::progress::explain;
use super::shortcuts::Shortcut;
use super::{Cancel, Compiled, Source};
use crate::binary::{Object, Plugin, Symbol};
use goods::Goods;
use meddling::meddles;
pub use stock::Stock;

/// Marks the name of a borrowed function.
pub const SUFFIX: &str = ".livecpp.ready_";

/// How long no line must have been compiled. Piped lines leave no such pause, and need the processor.
const PAUSE_FOR_CLANG: Duration = Duration::from_millis(150);
/// Longer, since GCC has to precompile the whole prelude again.
const PAUSE_FOR_GCC: Duration = Duration::from_secs(1);
/// How many objects before a pause are learned from.
const RECENT: usize = 16;
/// A stock with this many calls grows no more, and the next prompt starts a new one.
const FULL: usize = 400;

pub struct ReadyMade {
    shelf: Arc<Shelf>,
    /// None ends the learner.
    objects: Sender<Option<Vec<u8>>>,
    learner: Option<JoinHandle<()>>,
}

/// Each stock on it lends all that the one before did, so the latest serves any object of this prompt.
struct Shelf {
    stock: Mutex<Option<Arc<Stock>>>,
    /// A header or a specialisation has shown that this session cannot borrow.
    is_closed: AtomicBool,
    compilers: Arc<Compilers>,
    linker: Arc<PluginLinker>,
    cache: Cache,
    cancel: Cancel,
}

impl ReadyMade {
    /// None where borrowing would keep code from being inlined or checked, or is not possible.
    pub fn start(compilers: &Arc<Compilers>, linker: &Arc<PluginLinker>, cache: &Cache) -> Option<ReadyMade> {
        if !can_borrow(compilers) {
            return None;
        }
        let stored = Stock::stored(compilers, cache).filter(|stock| stock.contents.calls.len() < FULL);
        let shelf = Arc::new(Shelf {
            stock: Mutex::new(stored.map(Arc::new)),
            is_closed: AtomicBool::new(false),
            compilers: compilers.clone(),
            linker: linker.clone(),
            cache: cache.clone(),
            cancel: Cancel::never_awaited(),
        });
        let (objects, received) = mpsc::channel();
        let own_shelf = shelf.clone();
        let learner = thread::spawn(move || {
            if let Err(error) = own_shelf.learn(&received) {
                explain(format_args!("no more ready-made functions: {error:#}"));
            }
        });
        Some(ReadyMade { shelf, objects, learner: Some(learner) })
    }

    /// What a source with this prefix may borrow from.
    pub fn stock_for(&self, prefix: &str) -> Option<Arc<Stock>> {
        self.shelf.stock_for(prefix)
    }

    /// `run` compiles the source, with a stock or without. Also returns the names that the object borrows.
    pub fn compile(
        &self,
        source: &Source,
        run: impl Fn(Option<&Arc<Stock>>) -> Result<Compiled>,
    ) -> Result<(Compiled, Vec<String>)> {
        if self.shelf.is_closed.load(Ordering::Relaxed)
            || self.shelf.is_meddled_by(&source.prefix)
            || self.shelf.is_meddled_by(&source.body)
        {
            return Ok((run(None)?, Vec::new()));
        }
        let had_stock = self.shelf.stock().is_some();
        let mut compiled = run(self.shelf.stock().as_ref())?;
        // The stock was built after the prelude, so nothing in that can come too late.
        let Compilers { toolchain, pch, .. } = &*self.shelf.compilers;
        let is_late = |header: &&Path| !toolchain.system_folders().hold(header) && !pch.holds(header);
        let headers = compiled.inputs.files().filter(is_late);
        let mut texts = headers.map(|header| std::fs::read(header).unwrap_or_default());
        let comes_late = |message: &str| message.contains("specialization") && message.contains("instantiat");
        let is_spoilt = texts.any(|text| self.shelf.is_meddled_by(&String::from_utf8_lossy(&text)))
            || compiled.diagnostics.iter().any(|it| comes_late(&it.message));
        drop(texts);
        if is_spoilt {
            self.shelf.is_closed.store(true, Ordering::Relaxed);
        } else if let Some(object) = compiled.object.take() {
            let _ = self.objects.send(Some(object.clone()));
            if let Some((object, borrowed)) = self.borrow(object)? {
                explain(format_args!("compile: borrows {} functions", borrowed.len()));
                return Ok((Compiled { object: Some(object), ..compiled }, borrowed));
            }
        } else {
            return Ok((compiled, Vec::new()));
        }
        Ok((if had_stock || !is_spoilt { run(None)? } else { compiled }, Vec::new()))
    }

    /// Whether an object from the cache can have these functions.
    pub fn lends(&self, borrowed: &[String]) -> bool {
        self.shelf.stock().is_some_and(|stock| borrowed.iter().all(|name| stock.contents.lent.contains(name)))
    }

    /// The plugin that defines all that objects have borrowed.
    pub fn plugin(&self, cancel: &Cancel) -> Result<Plugin> {
        self.shelf.stock().context("no functions are ready-made")?.plugin(&self.shelf.linker, cancel)
    }

    /// Gives the object's imports the stock's names. None if it needs a copy of its own of one.
    fn borrow(&self, object: Vec<u8>) -> Result<Option<(Vec<u8>, Vec<String>)>> {
        let Some(stock) = self.shelf.stock() else { return Ok(Some((object, Vec::new()))) };
        let (contents, mut borrowed, mut is_fit) = (&stock.contents, Vec::new(), true);
        let object = Object::renamed_elf(object, |symbol: &Symbol| {
            let name = symbol.section.is_none().then_some(&symbol.name)?;
            is_fit &= !contents.kept.contains(name);
            let name = contents.lent.get(name)?;
            is_fit &= !goods::has_identity(symbol);
            borrowed.push(name.clone());
            Some(format!("{name}{}", contents.suffix))
        })?;
        Ok(is_fit.then_some((object, borrowed)))
    }
}

impl Drop for ReadyMade {
    fn drop(&mut self) {
        self.shelf.cancel.cancel();
        let _ = self.objects.send(None);
        let _ = self.learner.take().map(JoinHandle::join);
    }
}

/// libc++ hides nearly every function from other modules, and GCC needs its extension to precompile instantiations.
fn can_borrow(Compilers { toolchain, shortcuts, pch, .. }: &Compilers) -> bool {
    let command = toolchain.plugin_command();
    toolchain.uses_libstdcxx()
        && (toolchain.is_clang() || pch.is_extended)
        && shortcuts.may_allow(Shortcut::ChainedHeaders)
        && command.iter().any(|flag| flag == "-O0")
        && !command.iter().any(|flag| flag.starts_with("-fsanitize"))
}

impl Shelf {
    fn stock(&self) -> Option<Arc<Stock>> {
        self.stock.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn stock_for(&self, prefix: &str) -> Option<Arc<Stock>> {
        self.stock().filter(|_| !self.is_closed.load(Ordering::Relaxed) && !self.is_meddled_by(prefix))
    }

    /// GCC has not seen the bodies of the functions that it borrows, so it cannot refuse a late specialisation.
    fn is_meddled_by(&self, source: &str) -> bool {
        meddles(source, !self.compilers.toolchain.is_clang())
    }

    fn learn(&self, objects: &Receiver<Option<Vec<u8>>>) -> Result<()> {
        let mut recent = VecDeque::new();
        let pause = if self.compilers.toolchain.is_clang() { PAUSE_FOR_CLANG } else { PAUSE_FOR_GCC };
        loop {
            match objects.recv_timeout(if recent.is_empty() { Duration::MAX } else { pause }) {
                Ok(Some(object)) => {
                    recent.push_front(object);
                    recent.truncate(RECENT);
                }
                Err(RecvTimeoutError::Timeout) => self.restock(recent.drain(..))?,
                Ok(None) | Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    }

    fn restock(&self, objects: impl Iterator<Item = Vec<u8>>) -> Result<()> {
        let _turn = self.cancel.background_turn()?;
        ensure!(self.compilers.shortcuts.allows(Shortcut::ChainedHeaders), "headers cannot be chained");
        let (earlier, nothing) = (self.stock(), Default::default());
        let had = earlier.as_ref().map_or(&nothing, |stock| &stock.contents);
        ensure!(had.calls.len() < FULL, "the stock is full");
        let objects = objects.map(Object::parse).collect::<Result<Vec<_>>>()?;
        let (mut calls, mut refused) = (had.calls.clone(), had.refused.clone());
        let mut latest: Option<Goods> = None;
        // Where a call is refused, the functions that it would have reached get calls of their own.
        loop {
            let made = latest.as_ref().map_or(had, |goods| &goods.contents);
            // GCC borrows only what is called by name, and clang all that those functions call in turn.
            let is_there = |name: &str| made.lent.contains(name) && self.compilers.toolchain.is_clang();
            let is_eligible =
                |name: &str| !is_there(name) && !made.kept.contains(name) && !refused.contains(name);
            let mut new =
                BTreeSet::from_iter(objects.iter().flat_map(|it| calls::entry_points(it, is_eligible)));
            new.retain(|name| !calls.contains(name));
            if new.is_empty() || calls.len() >= FULL {
                break;
            }
            calls.extend(new.into_iter().take(FULL - calls.len()));
            let goods = latest.insert(Goods::make(calls, refused, &self.compilers, &self.cancel)?);
            (calls, refused) = (goods.contents.calls.clone(), goods.contents.refused.clone());
        }
        let Some(goods) = latest else { return Ok(()) };
        // An object that was compiled already may borrow anything that the earlier stock lent.
        ensure!(goods.contents.lent.is_superset(&had.lent), "a new stock would lend less");
        let stock = Stock::of(goods, &self.compilers, &self.cancel)?;
        stock.link_ahead(&self.linker, &self.cancel)?;
        if let Err(error) = stock.store(&self.compilers, &self.cache) {
            explain(format_args!("cannot cache the ready-made functions: {error:#}"));
        }
        let count = stock.contents.lent.len();
        *self.stock.lock().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(stock));
        self.compilers.renew(|prefix, _| self.stock_for(prefix));
        explain(format_args!("{count} functions are ready-made"));
        Ok(())
    }
}
