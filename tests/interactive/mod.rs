//! What makes the prompt a place to work: completion, editing, help, a debugger and a notebook.

mod completion;
mod debugger;
mod editing;
mod help;
#[cfg(feature = "jupyter")]
mod jupyter;

use std::path::{Path, PathBuf};

fn example() -> PathBuf {
    crate::support::build_project("host-example", "g++", &[]).join("host-example")
}

/// An executable shell script.
fn script(folder: &Path, name: &str, text: &str) -> PathBuf {
    let (source, script) = (folder.join(format!("{name}.sh")), folder.join(name));
    fs_err::write(&source, format!("#!/bin/sh\n{text}\n")).unwrap();
    // A file that this process wrote could still be open in another test's child, and so refuse to run.
    crate::support::succeed(std::process::Command::new("install").arg(source).arg(&script));
    script
}
