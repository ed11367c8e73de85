//! `cargo xtask demo`: the prompt inside host-example.

use crate::setup::{self, tools};
use crate::workspace;
use anyhow::{Context, Result};
use std::os::unix::process::CommandExt;
use std::process::Command;

pub fn run() -> Result<()> {
    setup::require([&tools::GXX, &tools::CMAKE, &tools::NINJA])?;
    let livecpp = workspace::build_livecpp()?;
    let host = workspace::build_cmake_project("host-example", "host-example", &[])?.join("host-example");
    // Replacing this process leaves Ctrl-C and the exit status to livecpp alone.
    let error = Command::new(&livecpp).arg("repl").arg(host).exec();
    Err(error).with_context(|| format!("cannot start {}", livecpp.display()))
}
