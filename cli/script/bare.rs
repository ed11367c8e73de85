//! The quick way to a module that is its object and nothing more, as a Reactor routine is: a compiler that is
//! already waiting, and no linker.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use anyhow::Result;

use super::unit::{Built, Unit};
use crate::binary::elf_link;
use crate::build::Step;
use crate::build::shortcuts::{Shortcut, Shortcuts};
use crate::os::background::has_free_core;
use crate::os::group::INPUT_PATH;
use crate::toolchain::{Driver, Product, Request, Toolchain};

/// `-w` is among those that it needs, since messages would speak of the waiting compiler's own source.
const NEEDED_FLAGS: [&str; 2] = ["-nostdlib", "-w"];
const OTHER_FLAGS: &[&str] = &["-O", "-f", "-m", "-g", "-D", "-pipe", "-undef", "-nostdinc"];

/// For this long a new compiler and its assembler take two cores, and a second pair would slow them.
const START_UP: Duration = Duration::from_millis(5);

const SHORTCUTS: [Shortcut; 2] = [Shortcut::WaitingCompiler, Shortcut::OwnLinker];
/// An answer that takes longer is not in the cache.
const CACHED_ANSWER: Duration = Duration::from_millis(3);

#[derive(Default)]
pub struct BareModules {
    steps: Mutex<Steps>,
    /// For each compiler, whether both short cuts hold. A proof under way fills it in.
    proven: Mutex<HashMap<String, Arc<AtomicBool>>>,
}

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
        if !is_bare(unit) || !self.is_proven(&unit.driver) {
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
        if !succeeded {
            return Ok(None);
        }
        let built = unit.outcome(&step, true, source, Product::ModuleObject)?;
        let object = built.output.as_ref().map(fs_err::read).transpose()?;
        self.steps().spent = Some(step);
        Ok(object.and_then(|object| elf_link::link(&object, |_| None).ok()).map(|module| (built, module)))
    }

    /// A routine does not wait for a proof, which takes ten times as long as the usual way.
    fn is_proven(&self, driver: &Driver) -> bool {
        let mut proven = self.proven.lock().unwrap_or_else(PoisonError::into_inner);
        let answer = proven.entry(driver.cpp_sibling()).or_insert_with_key(|compiler| {
            let (answer, (told, is_told)) = (Arc::new(AtomicBool::new(false)), mpsc::channel::<()>());
            let (own_answer, request) =
                (answer.clone(), Request { compiler: Some(compiler.clone()), ..Request::default() });
            std::thread::spawn(move || {
                let Ok(shortcuts) = Toolchain::detect(&request).map(|it| Shortcuts::of(&it)) else { return };
                own_answer.store(SHORTCUTS.iter().all(|&it| shortcuts.allows(it)), Ordering::Relaxed);
                drop(told);
            });
            let _ = is_told.recv_timeout(CACHED_ANSWER);
            answer
        });
        answer.load(Ordering::Relaxed)
    }

    fn steps(&self) -> MutexGuard<'_, Steps> {
        self.steps.lock().unwrap_or_else(PoisonError::into_inner)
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
