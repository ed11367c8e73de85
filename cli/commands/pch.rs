//! `livecpp pch`: builds or refreshes the precompiled headers, and says why.

use std::io::Write;

use anyhow::Result;

use super::host::HostArguments;
use crate::build::{Builder, Cancel, Workspace};

pub fn run(arguments: &HostArguments) -> Result<bool> {
    let (toolchain, prelude) = arguments.built()?;
    let compiler = toolchain.describe();
    let builder = Builder::new(toolchain, &prelude, &Workspace::create()?, &Cancel::default())?;
    let report = match builder.precompiled_because() {
        Some(reason) => format!("Precompiled the headers ({compiler}): {reason}."),
        None => format!("The precompiled headers are up to date ({compiler})."),
    };
    writeln!(std::io::stdout(), "{report}")?;
    Ok(true)
}
