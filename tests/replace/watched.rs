//! A host under `livecpp watch`, which says what it holds when it is asked.

use super::{Log, PATIENCE, Running, build};
use crate::support::Project;
use std::process::Stdio;

pub struct Watched {
    pub project: Project,
    answers: Log,
    log: Log,
    watch: Running,
}

impl Watched {
    /// `project` is `edited`, as it is or with other files. The host has set itself up once.
    pub fn start(project: Project, compiler: &str, configuration: &str) -> Self {
        build(&project, compiler, &[&format!("-DCMAKE_BUILD_TYPE={configuration}")]);
        project.write("set up", "");
        let mut command = project.livecpp(&["watch", "--host", "build/edited", "--cwd", "."]);
        let mut watch = Running(
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap(),
        );
        let (answers, log) =
            (Log::of(watch.0.stdout.take().unwrap()), Log::of(watch.0.stderr.take().unwrap()));
        log.expect("watching");
        Self { project, answers, log, watch }
    }

    /// Each `name=value`, in order.
    pub fn ask(&self) -> Vec<String> {
        self.project.write("ask", "");
        self.answers.0.recv_timeout(PATIENCE).unwrap().split_whitespace().map(String::from).collect()
    }

    /// Returns all up to the line that tells the outcome. The notes of a save follow that line.
    pub fn save(&self, file: &str, text: impl AsRef<[u8]>) -> String {
        self.project.write("new", text);
        fs_err::rename(self.project.root.join("new"), self.project.root.join(file)).unwrap();
        let mut told = String::new();
        while !told.ends_with(" ms)\n") && !told.ends_with("as it was\n") {
            told += &(self.log.0.recv_timeout(PATIENCE).unwrap() + "\n");
        }
        assert!(!told.contains("_Z") && !told.contains("$_") && !told.contains("{lambda"), "{told}");
        told
    }

    #[track_caller]
    pub fn expect_note(&self, text: &str) {
        let line = self.log.0.recv_timeout(PATIENCE).unwrap();
        assert!(line.starts_with("note: ") && line.contains(text), "expected {text}, not {line}");
    }
}

impl Drop for Watched {
    /// Killing livecpp would leave its host running.
    fn drop(&mut self) {
        self.project.write("quit", "");
        let _ = self.watch.0.wait();
    }
}
