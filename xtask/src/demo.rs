//! `cargo xtask demo`: the prompt inside host-example.

use crate::setup::{self, tools};
use crate::workspace;
use anyhow::{Context, Result};
use std::process::Command;

pub fn run() -> Result<()> {
    setup::require([&tools::GXX, &tools::CMAKE, &tools::NINJA])?;
    let livecpp = workspace::build_livecpp()?;
    let host = workspace::build_cmake_project("host-example", "host-example", &[])?.join("host-example");
    let host = host.with_extension(std::env::consts::EXE_EXTENSION);
    // Ctrl-C and the exit status are livecpp's alone.
    ctrlc::set_handler(|| ())?;
    let status = Command::new(&livecpp).arg("repl").arg(host).status();
    std::process::exit(
        status.with_context(|| format!("cannot start {}", livecpp.display()))?.code().unwrap_or(1),
    )
}
