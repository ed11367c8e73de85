//! `livecpp man`: writes a manual page for livecpp, and one for each subcommand.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, CommandFactory};

#[derive(Args)]
pub struct Arguments {
    /// Where to write them, such as ~/.local/share/man/man1
    folder: PathBuf,
}

pub fn run(Arguments { folder }: &Arguments) -> Result<bool> {
    fs_err::create_dir_all(folder)?;
    clap_mangen::generate_to(super::Cli::command(), folder)
        .with_context(|| format!("cannot write the manual pages in {}", folder.display()))?;
    Ok(true)
}
