//! What `livecpp -v` tells, by which a test waits for work that shows in no reply.

use super::eventually;
use std::process::Command;
use std::time::{Duration, Instant};
use tempfile::NamedTempFile;

/// Longer than livecpp waits after a result before it starts any work in the background.
const LONGEST_PAUSE: Duration = Duration::from_millis(1300);

pub struct VerboseLog(NamedTempFile);

impl VerboseLog {
    pub fn new() -> Self {
        Self(NamedTempFile::new_in(super::SCRATCH).unwrap())
    }

    pub fn of(command: &mut Command) -> Self {
        let log = Self::new();
        command.arg("-v").stderr(log.0.reopen().unwrap());
        log
    }

    pub fn path(&self) -> &std::path::Path {
        self.0.path()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&fs_err::read(self.0.path()).unwrap()).into_owned()
    }

    #[track_caller]
    pub fn wait_for(&self, words: &str) {
        eventually(|| self.text().contains(words));
    }

    /// Returns once all that livecpp does in a pause is done.
    #[track_caller]
    pub fn wait_for_background(&self) {
        let (mut last, mut since) = (String::new(), Instant::now());
        eventually(|| {
            std::thread::sleep(Duration::from_millis(50));
            let text = self.text();
            if text != last {
                (last, since) = (text, Instant::now());
            }
            let count = |words: String| last.matches(&words).count();
            let is_done =
                |step| count(format!("livecpp: {step}: ")) == count(format!("livecpp: {step} took "));
            since.elapsed() > LONGEST_PAUSE && ["precompile", "ready-made"].into_iter().all(is_done)
        });
    }
}
