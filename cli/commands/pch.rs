//! `livecpp pch`: builds or refreshes the precompiled headers, and says why.

use std::io::Write;

use anyhow::Result;

use super::host::HostArguments;
use crate::build::{Builder, Cancel, Workspace};
use crate::project::HostBuild;
use crate::project::settings::RunOptions;
use crate::prompt::Target;
use crate::toolchain::Toolchain;

pub fn run(arguments: &HostArguments) -> Result<bool> {
    let request = arguments.toolchain();
    let program = match arguments.resolve(&RunOptions::default())?.0 {
        Target::Project(project) => Some(project.build()?),
        Target::Program(program) => Some(program),
        Target::Empty | Target::Attach(_) | Target::Console => None,
    };
    let (toolchain, prelude) = match program {
        Some(program) => {
            let build = HostBuild::of(&program)?;
            (Toolchain::for_host(&build, &request)?, build.prelude)
        }
        None => (Toolchain::detect(&request)?, Vec::new()),
    };
    let compiler = toolchain.describe();
    let builder = Builder::new(toolchain, &prelude, &Workspace::create()?, &Cancel::default())?;
    let report = match builder.precompiled_because() {
        Some(reason) => format!("Precompiled the headers ({compiler}): {reason}."),
        None => format!("The precompiled headers are up to date ({compiler})."),
    };
    writeln!(std::io::stdout(), "{report}")?;
    Ok(true)
}
