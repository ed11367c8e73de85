//! Times the steps of CI, and keeps their failures for the end.

use anyhow::{Result, ensure};
use std::sync::Mutex;
use std::time::{Duration, Instant};

pub struct Timing {
    start: Instant,
    steps: Mutex<Vec<Step>>,
}

struct Step {
    name: String,
    took: Duration,
    passed: bool,
}

impl Timing {
    pub fn start() -> Timing {
        Timing { start: Instant::now(), steps: Mutex::default() }
    }

    /// Returns whether the step passed.
    pub fn run(&self, name: &str, step: impl FnOnce() -> Result<()>) -> bool {
        let start = Instant::now();
        let passed = step().inspect_err(|error| eprintln!("error: {error:#}")).is_ok();
        let step = Step { name: name.to_lowercase(), took: start.elapsed(), passed };
        eprintln!("{step}");
        self.steps.lock().expect("no step panicked").push(step);
        passed
    }

    pub fn report(self) -> Result<()> {
        let steps = self.steps.into_inner()?;
        eprintln!();
        steps.iter().for_each(|step| eprintln!("{step}"));
        let failed: Vec<_> = steps.iter().filter(|step| !step.passed).map(|step| &*step.name).collect();
        eprintln!(
            "{}",
            Step { name: "in all".into(), took: self.start.elapsed(), passed: failed.is_empty() }
        );
        ensure!(failed.is_empty(), "these failed: {}", failed.join(", "));
        Ok(())
    }
}

impl std::fmt::Display for Step {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let verdict = if self.passed { "ok" } else { "FAILED" };
        write!(formatter, "{:<24}{:>5} s  {verdict}", self.name, self.took.as_secs())
    }
}
