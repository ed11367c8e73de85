//! Proves a short cut: builds a sample with that one alone, loads it into a small program, and checks its answer.
//! Where the sample cannot be run, it must at least compile whole.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{Shortcut, Shortcuts};
use crate::binary::Object;
use crate::build::cache::Cache;
use crate::build::compilers::Compilers;
use crate::build::linker::{Libraries, PluginLinker};
use crate::build::pch::Pch;
use crate::build::precompiling::GCC_EXTENSION;
use crate::build::{Cancel, Source, Step, Workspace};
use crate::toolchain::{Linker, System, Toolchain};

const SAMPLE: &str = include_str!("sample.cpp");
const LOADER: &str = include_str!("loader.cpp");
/// A proof holds for these alone.
pub const SOURCES: [&str; 3] = [SAMPLE, LOADER, GCC_EXTENSION];

pub struct Prover {
    pub toolchain: Toolchain,
    /// With the workspace that it lies in.
    loader: OnceLock<Result<(Step, Workspace), String>>,
}

impl Prover {
    pub fn new(toolchain: &Toolchain) -> Prover {
        Prover { toolchain: toolchain.for_sample(), loader: OnceLock::new() }
    }

    /// Returns the program that the short cut uses, if any.
    pub fn prove(&self, shortcut: Shortcut, others: &Shortcuts) -> Result<String> {
        match shortcut {
            Shortcut::QuickLinker => {
                self.toolchain.emulator()?;
                let mut failures = Vec::new();
                for linker in Linker::candidates(&self.toolchain).iter().map(|it| it.display().to_string()) {
                    match self.try_with(&[(shortcut, &linker)]) {
                        Ok(()) => return Ok(linker),
                        Err(error) => failures.push(format!("{linker}: {error:#}")),
                    }
                }
                bail!("no linker can be called directly\n{}", failures.join("\n"))
            }
            Shortcut::OwnLinker => {
                let linker = others.verdict(Shortcut::QuickLinker).as_ref().ok();
                let linker = linker.context("it needs a linker that can be called directly")?;
                self.try_with(&[(Shortcut::QuickLinker, linker), (shortcut, "")])?;
            }
            Shortcut::Extension | Shortcut::ChainedHeaders | Shortcut::WaitingCompiler => {
                self.try_with(&[(shortcut, "")])?
            }
            Shortcut::Narrowing | Shortcut::Batches => unreachable!("their proofs need a session"),
        }
        Ok(String::new())
    }

    fn try_with(&self, chosen: &[(Shortcut, &str)]) -> Result<()> {
        // Nobody may cancel it, since its answer is kept.
        let (toolchain, cancel, workspace) = (&self.toolchain, Cancel::default(), Workspace::create()?);
        let shortcuts = Arc::new(Shortcuts::only(toolchain, chosen));
        let [prelude, head, body] = Vec::from_iter(SAMPLE.split("// ----"))[..] else { bail!("no sample") };
        let pch = Pch::of_sample(toolchain, prelude, &shortcuts, &workspace)?;
        let compilers = Arc::new(Compilers::new(toolchain.clone(), shortcuts.clone(), pch, &workspace)?);
        if shortcuts.allows(Shortcut::ChainedHeaders) {
            compilers.precompile_head(head, &cancel)?;
        }
        compilers.warm(head, None);
        let source = Source { prefix: head.to_owned(), body: body.to_owned() };
        let compiled = compilers.run(&source, &[], None, &cancel, |_| ())?;
        let object = Object::parse(compiled.object_or_error().context("the sample does not compile")?)?;
        let is_answer =
            |symbol: &crate::binary::Symbol| symbol.name == "sample_answer" && symbol.is_defined_once();
        ensure!(object.symbols.iter().any(is_answer), "the compiler did not read all of the sample");

        let (System::Linux, Ok(emulator)) = (toolchain.platform().system, toolchain.emulator()) else {
            return Ok(());
        };
        let linker = PluginLinker::new(toolchain, shortcuts.clone(), &Cache::open()?, &workspace)?;
        if shortcuts.allows(Shortcut::OwnLinker) {
            linker.survey()?;
        }
        let plugin = linker.link_alone(object, Libraries::Needed, &cancel)?;
        let mut command = emulator;
        command.extend([self.loader()?.file("loader").display().to_string(), "./sample.so".to_owned()]);
        command.extend(plugin.initialisers.iter().map(u64::to_string));
        let write = |folder: &Path| fs_err::write(folder.join("sample.so"), plugin.image(&[]));
        let mut run = Step::start_alone("sample", workspace.path(), &command, write)?;
        run.succeed(&cancel, "the sample does not run")?;
        let said = run.messages()?;
        ensure!(said.ends_with("its answer is 42"), "the sample runs wrongly: {said}");
        Ok(())
    }

    fn loader(&self) -> Result<&Step> {
        let build = || -> Result<_> {
            let (mut command, workspace) = (self.toolchain.linking_command()?, Workspace::create()?);
            // A plugin may count on its host for the C++ library.
            command
                .extend(["-w", "loader.cpp", "-o", "loader", "-Wl,--no-as-needed", "-ldl"].map(String::from));
            let write = |folder: &Path| fs_err::write(folder.join("loader.cpp"), LOADER);
            let mut step = Step::start("loader", workspace.path(), &command, write)?;
            step.succeed(&Cancel::default(), "cannot build a program to load the sample")?;
            Ok((step, workspace))
        };
        let loader = self.loader.get_or_init(|| build().map_err(|error| format!("{error:#}")));
        loader.as_ref().map(|(step, _)| step).map_err(|error| anyhow!("{error}"))
    }
}
