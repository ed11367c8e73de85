//! Has MSVC or clang-cl preprocess a file that shows its macros, since MSVC cannot list them.

use std::path::Path;

use anyhow::Result;

use super::{environment_of, included, spell};
use crate::build::Workspace;
use crate::build::process::tool;
use crate::toolchain::Compiler;
use crate::toolchain::probe::{Answer, run_compiler};

const SOURCE: &str = "probe.cpp";
/// The line that lists it shows how the compiler words such lines.
const MARKER: &str = "livecpp-marker.h";

pub fn ask(driver: &[String], flags: &[String], macros: &[&str]) -> Result<Answer> {
    let workspace = Workspace::create()?;
    let shown: String =
        macros.iter().map(|name| format!("#ifdef {name}\n\"{name}\" {name}\n#endif\n")).collect();
    let library = "#if __has_include(<cstddef>)\n#include <cstddef>\n#endif\n";
    fs_err::write(workspace.path().join(SOURCE), format!("#include \"{MARKER}\"\n{library}{shown}"))?;
    fs_err::write(workspace.path().join(MARKER), "")?;

    let environment = environment_of(Path::new(&driver[0]))?;
    let is_cl = Path::new(&driver[0]).file_stem().is_some_and(|name| name.eq_ignore_ascii_case("cl"));
    let spelled = spell(if is_cl { Compiler::Msvc } else { Compiler::ClangCl }, flags);
    let mut command = tool(&driver[0]);
    command.args(&driver[1..]).args(&spelled).args(["/EP", "/showIncludes", SOURCE]);
    let output = run_compiler(command.current_dir(workspace.path()).envs(environment.clone()), &spelled)?;

    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let macros = text.lines().filter_map(|line| {
        let (name, value) = line.trim().strip_prefix('"')?.split_once('"')?;
        Some((name.to_owned(), value.trim().to_owned()))
    });
    // No path holds a colon with a space after it.
    let marked = text.lines().find(|line| line.trim_end().ends_with(MARKER));
    let note = marked.and_then(|line| line.rsplit_once(": ")).map(|(note, _)| format!("{note}:"));
    let mut headers = note.as_ref().map(|note| included(&text, note)).unwrap_or_default();
    headers.retain(|header| !header.ends_with(MARKER));
    Ok(Answer { macros: macros.collect(), headers, environment, include_note: note })
}
