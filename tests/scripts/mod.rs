//! C and C++ as scripts: under `livecpp run`, and inside a host.

#[cfg(target_os = "linux")]
mod in_host;
mod run;
#[cfg(target_os = "linux")]
mod tcc;

use std::path::PathBuf;
use std::process::Command;

use crate::support::{Finished, finish, livecpp};

/// A folder of scripts.
struct Scripts(tempfile::TempDir);

impl Scripts {
    fn new() -> Scripts {
        Scripts(crate::support::folder())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> &Scripts {
        fs_err::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs_err::write(self.path(name), text).unwrap();
        self
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = livecpp(arguments);
        command.current_dir(self.0.path()).env_remove("CC");
        command
    }

    fn run(&self, arguments: &[&str]) -> Finished {
        finish(self.command(&["run"]).args(arguments), "")
    }

    /// The stdout of a script that must succeed.
    #[track_caller]
    fn output(&self, arguments: &[&str]) -> String {
        crate::support::succeed(self.command(&["run"]).args(arguments))
    }

    #[track_caller]
    fn fails(&self, arguments: &[&str], status: i32, message: &str) {
        let finished = self.run(arguments);
        assert!(
            finished.status == status && finished.stderr.contains(message),
            "{arguments:?}: {finished:?}"
        );
    }

    /// What `-v` says of a run.
    fn log(&self, arguments: &[&str]) -> String {
        finish(self.command(&["-v", "run"]).args(arguments), "").stderr
    }
}
