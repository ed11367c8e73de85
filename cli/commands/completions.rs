//! `livecpp completions`: the script that completes livecpp's arguments in a shell.

use std::io::Write;

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

#[derive(Args)]
pub struct Arguments {
    shell: Shell,
}

pub fn run(arguments: &Arguments) -> Result<bool> {
    // The generator would panic on a closed stdout.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut super::Cli::command(), "livecpp", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(true)
}
