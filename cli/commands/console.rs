//! `livecpp console`, which only a host runs: for a `livecpp::Console`, or to have its modules built.

use crate::host::console::Console;
use crate::prompt::{Options, Target, console, pipe};
use anyhow::Result;
use std::sync::Arc;

pub fn run() -> Result<bool> {
    let parent = Console::of_parent()?;
    if parent.wants_modules() {
        return crate::script::serve(&parent).map(|()| true);
    }
    let options = Options {
        target: Target::Console,
        run: Default::default(),
        toolchain: Default::default(),
        libraries: Vec::new(),
        library_dirs: Vec::new(),
        terminal: false,
        merge_streams: true,
        log: Arc::new(pipe::streams::write),
    };
    console::run(parent, &options).map(|()| true)
}
