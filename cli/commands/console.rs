//! `livecpp console`, which only `livecpp::Console` runs.

use crate::host::console::Console;
use crate::prompt::{Options, Target, console, pipe};
use anyhow::Result;
use std::sync::Arc;

pub fn run() -> Result<bool> {
    let parent = Console::of_parent()?;
    let options = Options {
        target: Target::Console,
        run: Default::default(),
        toolchain: Default::default(),
        libraries: Vec::new(),
        library_dirs: Vec::new(),
        terminal: false,
        merge_streams: true,
        log: Arc::new(pipe::write),
    };
    console::run(parent, &options).map(|()| true)
}
