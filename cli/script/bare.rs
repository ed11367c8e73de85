//! The quick way to a module that is its object and nothing more, as a Reactor routine is: a compiler that is
//! already waiting, and no linker.

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::unit::{Built, Unit};
use crate::binary::elf_link;
use crate::build::Step;
use crate::os::group::INPUT_PATH;
use crate::toolchain::Product;

/// `-w` is among those that it needs, since messages would speak of the waiting compiler's own source.
const NEEDED_FLAGS: [&str; 2] = ["-nostdlib", "-w"];
const OTHER_FLAGS: &[&str] = &["-O", "-f", "-m", "-g", "-D", "-pipe", "-undef", "-nostdinc"];

#[derive(Default)]
pub struct BareModules(Mutex<Steps>);

#[derive(Default)]
struct Steps {
    /// With its command.
    waiting: Option<(Vec<String>, Step)>,
    /// Its folder is removed when nobody waits for that.
    spent: Option<Step>,
}

impl BareModules {
    /// None if the module must be built in the usual way, which also reports any error.
    pub fn build(&self, unit: &Unit, source: &[u8]) -> Result<Option<(Built, Vec<u8>)>> {
        if !is_bare(unit) {
            return Ok(None);
        }
        let command = unit.command(Product::ModuleObject)?;
        let waiting = self.steps().waiting.take_if(|(its_command, _)| *its_command == command);
        let was_waiting = waiting.is_some();
        let mut step = waiting.map_or_else(|| start(unit, &command), |(_, step)| Ok(step))?;
        // Two compilers that start at once would slow each other.
        let succeeded = step.finish(source, unit.cancel, || _ = was_waiting.then(|| self.warm(unit)))?;
        let built = unit.outcome(&step, succeeded, source, Product::ModuleObject)?;
        let object = built.output.as_ref().map(fs_err::read).transpose()?;
        self.steps().spent = Some(step);
        Ok(object.and_then(|object| elf_link::link(&object, |_| None).ok()).map(|module| (built, module)))
    }

    /// Whether a compiler has run since the last [`BareModules::warm`].
    pub fn has_compiled(&self) -> bool {
        self.steps().spent.is_some()
    }

    /// Has a compiler wait for a module like this one. A failure to start shows again in `build`.
    pub fn warm(&self, unit: &Unit) {
        let Some(command) = unit.command(Product::ModuleObject).ok().filter(|_| is_bare(unit)) else {
            return;
        };
        let mut steps = self.steps();
        if steps.waiting.as_ref().is_none_or(|(its_command, _)| *its_command != command) {
            steps.waiting = start(unit, &command).ok().map(|step| (command, step));
        }
        steps.spent = None;
    }

    fn steps(&self) -> MutexGuard<'_, Steps> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn start(unit: &Unit, command: &[String]) -> Result<Step> {
    unit.start(command, format!("#include \"{INPUT_PATH}\"\n").as_bytes(), true)
}

fn is_bare(unit: &Unit) -> bool {
    let is_known =
        |flag: &String| NEEDED_FLAGS.contains(&&**flag) || OTHER_FLAGS.iter().any(|it| flag.starts_with(it));
    (std::env::consts::OS, std::env::consts::ARCH) == ("linux", "x86_64")
        && !unit.driver.is_tcc()
        && NEEDED_FLAGS.iter().all(|needed| unit.flags.iter().any(|flag| flag == needed))
        && unit.flags.iter().all(is_known)
}
