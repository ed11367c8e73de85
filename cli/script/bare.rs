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
        let Steps { waiting, spent } = std::mem::take(&mut *self.steps());
        let waiting = waiting.filter(|(its_command, _)| *its_command == command);
        let was_waiting = waiting.is_some();
        let mut step = waiting.map_or_else(|| start(unit, &command), |(_, step)| Ok(step))?;
        let succeeded = step.finish(source, unit.cancel, || {
            drop(spent);
            // Two compilers that start at once would slow each other.
            if was_waiting {
                self.steps().keep_waiting(unit);
            }
        })?;
        let built = unit.outcome(&step, succeeded, source, Product::ModuleObject)?;
        let object = built.output.as_ref().map(fs_err::read).transpose()?;
        self.steps().spent = Some(step);
        Ok(object.and_then(|object| elf_link::link(&object, |_| None).ok()).map(|module| (built, module)))
    }

    /// After a compile, and unless the next has begun, has a compiler wait for a module like the one of `unit`.
    pub fn warm<'a>(&self, unit: impl FnOnce() -> Option<Unit<'a>>) {
        let mut steps = self.steps();
        if steps.spent.is_some() && steps.waiting.is_none() {
            unit().filter(is_bare).inspect(|unit| steps.keep_waiting(unit));
        }
    }

    fn steps(&self) -> MutexGuard<'_, Steps> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Steps {
    /// A failure to start shows again in the next build.
    fn keep_waiting(&mut self, unit: &Unit) {
        let started =
            unit.command(Product::ModuleObject).and_then(|command| Ok((start(unit, &command)?, command)));
        self.waiting = started.ok().map(|(step, command)| (command, step));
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
