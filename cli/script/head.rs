//! The `#include` lines that a script opens with, precompiled. They are most of the time that a reload takes,
//! and are seldom what was edited.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use regex_lite::Regex;
use tempfile::TempDir;

use super::unit::{Built, Unit};
use super::without_shebang;
use crate::build::Workspace;
use crate::build::cache::Key;
use crate::toolchain::{Language, Product};

pub struct Head {
    key: String,
    /// Holds the header and its precompiled form, which the compiler finds beside it.
    folder: TempDir,
    /// Of the text that it stands for.
    pub length: usize,
    pub built: Built,
}

impl Head {
    /// None if there is nothing to gain, or the lines do not compile alone.
    pub fn precompile(unit: &Unit, text: &[u8], workspace: &Workspace) -> Result<Option<Arc<Head>>> {
        let opening = opening(text);
        // A precompiled header must come before any other.
        let has_forced_include = unit.flags.iter().any(|flag| ["-include", "-imacros"].contains(&&**flag));
        if unit.driver.language == Language::C || !opening.contains("include") || has_forced_include {
            return Ok(None);
        }
        let folder = tempfile::tempdir_in(workspace.path())?;
        let (header, source) = (folder.path().join("head.h"), unit.located(opening.as_bytes()));
        fs_err::write(&header, &source)?;
        let built = unit.build(&source, Product::Precompiled(&header))?;
        let Some(output) = &built.output else { return Ok(None) };
        fs_err::rename(output, header.with_extension("h.gch"))?;
        Ok(Some(Arc::new(Head { key: key(unit, opening), folder, length: opening.len(), built })))
    }

    pub fn suits(&self, unit: &Unit, text: &[u8]) -> bool {
        self.key == key(unit, opening(text)) && self.built.origins.unchanged()
    }

    pub fn header(&self) -> PathBuf {
        self.folder.path().join("head.h")
    }
}

/// Up to the end of the last `#include` that only comments and other such lines come before.
fn opening(text: &[u8]) -> &str {
    let text = without_shebang(text).utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let filler = r"(?:\s|//[^\n\\]*\n|/\*(?:[^*]|\*+[^*/])*\*+/)*";
    let include = r#"#[ \t]*include[ \t]*[<"][^\n>"]+[>"][ \t\r]*(?://[^\n\\]*)?\n"#;
    Regex::new(&format!("^(?:{filler}{include})*")).expect("is valid").find(text).map_or("", |it| it.as_str())
}

fn key(unit: &Unit, opening: &str) -> String {
    Key::of("head", &(&unit.driver, &unit.flags, opening)).to_string()
}
