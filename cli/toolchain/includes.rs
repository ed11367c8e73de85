//! Asks the compiler which files a source of the project includes.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;

use super::{Toolchain, apple, microsoft};
use crate::build::depfile;
use crate::build::process::tool;

impl Toolchain {
    /// Each file in the order it was read, with its depth from 1; and whether all were found.
    /// `flags` are those of the project's build, which runs in `folder`.
    pub(crate) fn include_tree(
        &self,
        source: &Path,
        is_c: bool,
        flags: &[String],
        folder: &Path,
    ) -> Result<(Vec<(usize, PathBuf)>, bool)> {
        let output = self.preprocess(source, is_c, flags, folder).stdout(Stdio::null()).output()?;
        Ok((self.tree_in(&String::from_utf8_lossy(&output.stderr)), output.status.success()))
    }

    /// All that it reads, the forced headers too. None if it cannot be preprocessed.
    pub(crate) fn files_read(
        &self,
        source: &Path,
        is_c: bool,
        flags: &[String],
        folder: &Path,
    ) -> Option<Vec<PathBuf>> {
        let output =
            self.preprocess(source, is_c, flags, folder).output().ok().filter(|it| it.status.success())?;
        let files = match self.is_microsoft() {
            true => {
                self.tree_in(&String::from_utf8_lossy(&output.stderr)).into_iter().map(|it| it.1).collect()
            }
            false => depfile::parse(&String::from_utf8_lossy(&output.stdout)),
        };
        Some([source.to_owned()].into_iter().chain(files).map(|file| folder.join(file)).collect())
    }

    fn preprocess(&self, source: &Path, is_c: bool, flags: &[String], folder: &Path) -> Command {
        let mut flags = match self.is_microsoft() {
            true => microsoft::spell(self.probe.compiler, &microsoft::normalise(flags)),
            false => flags.to_vec(),
        };
        apple::keep_one_architecture(&mut flags);
        // A C source may have another compiler than the C++ ones, and clang refuses these.
        flags.retain(|flag| !crate::replace::flags::is_for_gcc(flag));
        // These would have it write the build's own list.
        flags.retain(|flag| self.is_microsoft() || !["-MD", "-MMD", "-MP"].contains(&&**flag));
        let mut compiler = tool(self.compiler());
        compiler.current_dir(folder).envs(self.environment().clone()).args(&self.driver[1..]).args(flags);
        if self.is_microsoft() {
            let language = if is_c { "/Tc" } else { "/Tp" };
            compiler.args(["/w", "/EP", "/showIncludes"]).arg(format!("{language}{}", source.display()));
        } else {
            compiler.args(["-x", if is_c { "c" } else { "c++" }, "-w", "-M", "-H"]).arg(source);
        }
        compiler
    }

    fn tree_in(&self, listing: &str) -> Vec<(usize, PathBuf)> {
        // There is a space for each level, or from g++ and clang a dot.
        let files = listing.lines().filter_map(|line| {
            let (line, mark) = match self.include_note() {
                Some(note) => (line.strip_prefix(note)?, ' '),
                None => (line, '.'),
            };
            let file = line.trim_start_matches(mark);
            let depth = line.len() - file.len();
            (depth > 0 && (mark == ' ' || file.starts_with(' '))).then(|| (depth, file.trim_start().into()))
        });
        files.collect()
    }
}
