//! Runs the compiler on a header to precompile, with the GCC extension or without.

use std::path::Path;

use anyhow::Result;

use super::cache::Key;
use super::embedded::Embedded;
use super::progress::explain;
use super::{Cancel, Step, Workspace};
use crate::toolchain::{PCH_FILE, PCH_HEADER, PCH_OBJECT, PCH_OF_MICROSOFT, PCH_SOURCE, Toolchain};

pub const GCC_EXTENSION: &str = include_str!("gcc_extension.cpp");

#[derive(Clone, Copy)]
pub struct Recipe<'a> {
    pub toolchain: &'a Toolchain,
    pub header: &'a str,
    /// The extension gives a header that is quicker to use; `gcc_extension.cpp` says why.
    pub extends: bool,
}

impl Recipe<'_> {
    pub fn key(&self, command: &[String]) -> Key {
        let extension = self.extends.then_some(GCC_EXTENSION);
        Key::of("pch-inputs", &(self.toolchain.identity(), command, self.header, extension))
    }

    pub fn products(&self) -> &'static [&'static str] {
        if self.toolchain.is_microsoft() { &[PCH_OF_MICROSOFT, PCH_OBJECT] } else { &[PCH_FILE] }
    }

    pub fn command(&self, flags: &[&str]) -> Result<Vec<String>> {
        self.toolchain.plugin_side(self.toolchain.pch_command(), flags.iter().copied())
    }

    /// Does without the extension if that fails on these headers. Also returns whether it was used.
    pub fn precompile_or_plainly(
        &self,
        flags: &[&str],
        workspace: &Workspace,
        cancel: &Cancel,
    ) -> Result<(Step, bool)> {
        match self.precompile(flags, workspace, cancel) {
            Err(error) if self.extends && !cancel.is_cancelled() => {
                explain(format_args!("precompiling again, without the extension: {error}"));
                Ok((Recipe { extends: false, ..*self }.precompile(flags, workspace, cancel)?, false))
            }
            outcome => Ok((outcome?, self.extends)),
        }
    }

    pub fn precompile(&self, flags: &[&str], workspace: &Workspace, cancel: &Cancel) -> Result<Step> {
        let mut command = self.command(flags)?;
        let extension = self.extends.then(|| self.build_extension(workspace, cancel)).transpose()?;
        command.extend(extension.iter().map(|it| format!("-fplugin={}", it.file("extension.so").display())));
        let write_header = |folder: &Path| {
            let pragma = if self.extends { "#pragma livecpp instantiate\n" } else { "" };
            fs_err::write(folder.join(PCH_SOURCE), "")?;
            fs_err::write(folder.join(PCH_HEADER), format!("{}{pragma}", self.header))
        };
        let mut step = Step::compile(self.toolchain, "precompile", workspace.path(), &command, write_header)?;
        step.succeed(cancel, "cannot precompile the prelude")?;
        if self.extends {
            self.try_out(&step, workspace, cancel)?;
        }
        Ok(step)
    }

    fn build_extension(&self, workspace: &Workspace, cancel: &Cancel) -> Result<Step> {
        let build = [self.toolchain.compiler(), "-shared", "-fPIC", "extension.cpp", "-o", "extension.so"];
        let write_source = |folder: &Path| fs_err::write(folder.join("extension.cpp"), GCC_EXTENSION);
        let mut step = Step::start("extension", workspace.path(), &build.map(String::from), write_source)?;
        step.succeed(cancel, "cannot build the GCC extension")?;
        Ok(step)
    }

    /// What the extension has done to these very headers shows only at the end of a compile that loads them.
    fn try_out(&self, precompiled: &Step, workspace: &Workspace, cancel: &Cancel) -> Result<()> {
        let command = self.toolchain.plugin_side(self.toolchain.plugin_command(), ["-c", PCH_SOURCE])?;
        let link = |folder: &Path| {
            let mut files = [PCH_FILE, PCH_HEADER, PCH_SOURCE].into_iter();
            files.try_for_each(|name| fs_err::hard_link(precompiled.file(name), folder.join(name)))
        };
        Step::start("trial", workspace.path(), &command, link)?
            .succeed(cancel, "the precompiled header is unusable")
    }
}

impl Toolchain {
    /// One of its commands with `words` added, made to find livecpp's headers and the host's kept ones.
    pub(super) fn plugin_side<'a>(
        &self,
        mut command: Vec<String>,
        words: impl IntoIterator<Item = &'a str>,
    ) -> Result<Vec<String>> {
        command.extend(Embedded::in_cache()?.include_flags());
        command.extend(words.into_iter().map(String::from));
        Ok(match self.snapshot().mirror(self.is_clang())? {
            Some(mirror) => mirror.redirect(command),
            None => command,
        })
    }
}
