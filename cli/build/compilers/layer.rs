//! A precompiled header that holds more text after the prelude, or after another layer.
//!
//! clang chains it to the one below. GCC cannot, so it compiles all the text again.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use tempfile::TempDir;

use super::Compilers;
use crate::build::cache::{Cache, Key};
use crate::build::step::Step;
use crate::build::{Cancel, Source};
use crate::toolchain::{PCH_FILE, PCH_HEADER};

const OUTPUT: &str = "layer.pch";
const CHAIN_FLAGS: [&str; 6] =
    ["-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp", "-c", "-x", "c++-header"];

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
        let source =
            if is_chained { restated_macros(compilers)? + own_text } else { compilers.pch.text()? + &text };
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
        let Compilers { toolchain, pch, workspace, .. } = compilers;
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
            (pch.again_with(&self.text, flags, toolchain, workspace, cancel)?, PCH_FILE)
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

/// Up to version 19 at least, a chained header loses each macro of the prelude whose name it declares, as `<random>`
/// does with `__N`. It keeps those that it has set itself.
fn restated_macros(compilers: &Compilers) -> Result<String> {
    if compilers.prelude_macros.get().is_none() {
        let list = || {
            let listed = compilers.run_alone(&Source::default(), &["-E", "-dM"], &Cancel::default())?;
            let text = String::from_utf8_lossy(&listed.object_or_error()?).into_owned();
            let names =
                text.lines().filter_map(|line| line.strip_prefix("#define ")?.split([' ', '(']).next());
            Ok(names.map(String::from).collect())
        };
        let names = Cache::open()?.remember(&Key::of("macros", &compilers.pch.key), |_| true, list)?;
        let _ = compilers.prelude_macros.set(names);
    }
    let names = compilers.prelude_macros.get().into_iter().flatten();
    Ok(names.map(|name| format!("#pragma push_macro(\"{name}\")\n#pragma pop_macro(\"{name}\")\n")).collect())
}
