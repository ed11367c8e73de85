//! A precompiled header that holds more text after the prelude, or after another layer.
//!
//! clang chains it to the one below. GCC cannot, so it compiles all the text again.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use tempfile::TempDir;

use super::Compilers;
use crate::build::Cancel;
use crate::build::step::Step;
use crate::toolchain::{PCH_FILE, PCH_HEADER};

const OUTPUT: &str = "layer.pch";
const CHAIN_FLAGS: [&str; 5] =
    ["-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp", "-x", "c++-header"];

pub struct Layer {
    /// The name of its source in a step's folder.
    header: &'static str,
    /// All that follows the prelude, that of `below` included.
    text: String,
    below: Option<Arc<Layer>>,
    folder: TempDir,
}

impl Layer {
    /// A layer whose precompiled file the caller must put at [`Layer::file`].
    pub fn empty(
        header: &'static str,
        own_text: &str,
        below: Option<Arc<Layer>>,
        compilers: &Compilers,
    ) -> Result<Layer> {
        let folder = tempfile::Builder::new().prefix("layer").tempdir_in(compilers.workspace.path())?;
        let text = format!("{}{own_text}\n", below.as_ref().map_or("", |it| &it.text));
        let is_chained = compilers.toolchain.is_clang();
        let source = if is_chained { own_text.to_owned() } else { compilers.pch.text()? + &text };
        fs_err::write(folder.path().join(header), source)?;
        Ok(Layer { header, text, below: below.filter(|_| is_chained), folder })
    }

    /// Returns the compiler's messages if the text has errors. `flags` must not change what it means.
    pub fn precompile(
        &self,
        flags: &[&str],
        compilers: &Compilers,
        cancel: &Cancel,
    ) -> Result<Result<(), String>> {
        let Compilers { toolchain, embedded, pch, workspace, .. } = compilers;
        let (step, output) = if toolchain.is_clang() {
            let words = [flags, &CHAIN_FLAGS, &[self.header, "-o", OUTPUT]].concat();
            let mut command = compilers.command(words)?;
            self.below.iter().for_each(|below| below.use_in(&mut command));
            let mut step = Step::start("precompile", workspace.path(), &command, |folder| {
                pch.link_into(folder)?;
                self.below.iter().try_for_each(|below| below.link_into(folder))?;
                fs_err::hard_link(self.folder.path().join(self.header), folder.join(self.header))
            })?;
            if !step.finish(&[], cancel, || ())? {
                return Ok(Err(step.messages()?));
            }
            (step, OUTPUT)
        } else {
            (pch.again_with(&self.text, flags, toolchain, embedded, workspace, cancel)?, PCH_FILE)
        };
        Ok(Ok(fs_err::rename(step.file(output), self.file())?))
    }

    pub fn file(&self) -> PathBuf {
        self.folder.path().join(self.file_name())
    }

    pub fn file_name(&self) -> String {
        format!("{}.gch", self.header)
    }

    /// Has a plugin's command read this in the place of the prelude.
    pub fn use_in(&self, command: &mut [String]) {
        for word in command {
            match word.as_str() {
                PCH_HEADER => *word = self.header.to_owned(),
                PCH_FILE => *word = self.file_name(),
                _ => {}
            }
        }
    }

    pub fn link_into(&self, folder: &Path) -> std::io::Result<()> {
        self.below.iter().try_for_each(|below| below.link_into(folder))?;
        let link = |name: &str| fs_err::hard_link(self.folder.path().join(name), folder.join(name));
        link(self.header).and_then(|()| link(&self.file_name()))
    }
}
