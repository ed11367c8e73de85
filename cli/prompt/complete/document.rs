//! The source file that clangd is shown: the prelude, the session's declarations, then what is typed.

use crate::build::embedded;
use crate::build::{Workspace, include_line};
use crate::prompt::prepare::Engine;
use anyhow::Result;
use std::path::{Path, PathBuf};

pub const FILE: &str = "prompt.cpp";
const HEAD_FILE: &str = "livecpp-session.h";

/// Without this clangd would offer names whose headers are not included, after seconds of indexing.
const CONFIGURATION: &str = "Index:\n  StandardLibrary: No\n";

pub struct Document {
    /// Where clangd's files go.
    pub folder: PathBuf,
    /// The compiler and its flags.
    pub command: Vec<String>,
    /// All up to the session's last `#include`. It becomes a header, since clangd precompiles those.
    pub head: String,
    /// The declarations after that, which clangd reads for each question.
    tail: String,
}

impl Document {
    pub fn of(engine: &Engine, workspace: &Workspace) -> Self {
        let toolchain = engine.builder.toolchain();
        let here = std::env::current_dir().unwrap_or_default().display().to_string();
        // clangd reads any driver's flags as GCC's, and asks it where its headers are.
        let compiler = if toolchain.is_microsoft() { "clang++" } else { toolchain.compiler() };
        let ours = ["-DLIVECPP_ENABLED", "-DLIVECPP_PLUGIN", "-w", "-iquote", &here].map(String::from);
        let mut command = [&[compiler.to_owned()], &toolchain.header_flags()[..], &ours].concat();
        command.extend(engine.builder.include_flags());
        let headers = [Path::new(embedded::PRELUDE)].into_iter().chain(engine.prelude.iter().map(|it| &**it));
        let includes: String = headers.filter_map(|header| include_line(header).ok()).collect();
        let session = engine.session.prefix();
        let (head, tail) = session.split_at(end_of_includes(session));
        let exposed = engine.reach.exposed().into_iter().map(|local| {
            format!("\nextern ::livecpp::detail::Type<{}>::type {};", local.type_name, local.name)
        });
        Self {
            folder: workspace.path().join("clangd"),
            command,
            head: includes + head,
            tail: format!("{tail}#line 1 \"{FILE}\"{}\n", String::from_iter(exposed)),
        }
    }

    /// Writes what clangd reads when it starts.
    pub fn configure(&self) -> Result<()> {
        let arguments = [&self.command[..], &[FILE.to_owned()]].concat();
        let commands = serde_json::json!([{"directory": self.folder, "file": FILE, "arguments": arguments}]);
        fs_err::create_dir_all(&self.folder)?;
        fs_err::write(self.folder.join("compile_commands.json"), commands.to_string())?;
        fs_err::write(self.folder.join(HEAD_FILE), &self.head)?;
        Ok(fs_err::write(self.folder.join(".clangd"), CONFIGURATION)?)
    }

    /// The file's text, up to where typed code goes. The `namespace` keeps a typed `#include` from being
    /// precompiled.
    pub fn start(&self) -> String {
        format!("#include \"{HEAD_FILE}\"\nnamespace livecpp {{}}\n{}", self.tail)
    }
}

/// Where the first declaration after the last `#include` starts. Each opens with a `#line` that names a file.
fn end_of_includes(session: &str) -> usize {
    let (mut end, mut offset, mut is_pending) = (0, 0, false);
    for line in session.split_inclusive('\n') {
        if is_pending && line.starts_with("#line ") && line.contains('"') {
            (end, is_pending) = (offset, false);
        }
        let directive = line.trim_start().strip_prefix('#');
        is_pending |= directive.is_some_and(|rest| rest.trim_start().starts_with("include"));
        offset += line.len();
    }
    if is_pending { session.len() } else { end }
}

/// The file name and line that the `#line` directives in `source` give to the line with this index.
pub fn presumed(source: &str, index: usize) -> Option<(String, u32)> {
    let (mut file, mut number) = (None, 1);
    for line in source.lines().take(index) {
        number += 1;
        if let Some(directive) = line.strip_prefix("#line ") {
            let (digits, name) = directive.split_once(' ').unwrap_or((directive, ""));
            number = digits.parse().ok()?;
            file = serde_json::from_str(name).ok().or(file);
        }
    }
    Some((file?, number))
}
