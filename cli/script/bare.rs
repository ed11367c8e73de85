//! The quick way to a module that is its object and nothing more, as a Reactor routine is: a compiler that is
//! already waiting, and no linker.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;

use super::unit::{Built, Unit};
use crate::binary::elf_link;
use crate::build::Step;
use crate::os::background::has_free_core;
use crate::os::group::INPUT_PATH;
use crate::toolchain::Product;

/// `-w` is among those that it needs, since messages would speak of the waiting compiler's own source.
const NEEDED_FLAGS: [&str; 2] = ["-nostdlib", "-w"];
const OTHER_FLAGS: &[&str] = &["-O", "-f", "-m", "-g", "-D", "-pipe", "-undef", "-nostdinc"];

/// For this long a new compiler and its assembler take two cores, and a second pair would slow them.
const START_UP: Duration = Duration::from_millis(5);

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
        let start = || unit.start(&command, format!("#include \"{INPUT_PATH}\"\n").as_bytes(), true);
        let pause = if waiting.is_some() { Duration::ZERO } else { START_UP };
        let mut step = waiting.map_or_else(start, |(_, step)| Ok(step))?;
        let succeeded = step.finish(source, unit.cancel, || {
            drop(spent);
            std::thread::sleep(pause);
            // A failure to start shows again in the next build.
            let next = has_free_core().then(start).and_then(Result::ok).map(|next| (command.clone(), next));
            self.steps().waiting = next;
        })?;
        let built = unit.outcome(&step, succeeded, source, Product::ModuleObject)?;
        let object = built.output.as_ref().map(fs_err::read).transpose()?;
        self.steps().spent = Some(step);
        Ok(object.and_then(|object| elf_link::link(&object, |_| None).ok()).map(|module| (built, module)))
    }

    fn steps(&self) -> MutexGuard<'_, Steps> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_bare(unit: &Unit) -> bool {
    let is_known =
        |flag: &String| NEEDED_FLAGS.contains(&&**flag) || OTHER_FLAGS.iter().any(|it| flag.starts_with(it));
    (std::env::consts::OS, std::env::consts::ARCH) == ("linux", "x86_64")
        && !unit.driver.is_tcc()
        && NEEDED_FLAGS.iter().all(|needed| unit.flags.iter().any(|flag| flag == needed))
        && unit.flags.iter().all(is_known)
}
