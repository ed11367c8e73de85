//! A user's project in a folder of its own, unpacked from a file in `tests/projects`.

use super::{Finished, Prompt, ROOT, finish, livecpp, on_path, succeed};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub struct Project {
    pub root: PathBuf,
    compiler: PathBuf,
    _parent: TempDir,
}

impl Project {
    /// In `tests/projects/NAME.txt`, a line `=== PATH` starts each file.
    pub fn unpack(name: &str, compiler: &str) -> Self {
        let project = Self::empty(compiler);
        let archive = fs_err::read_to_string(format!("{ROOT}/tests/projects/{name}.txt")).unwrap();
        for file in archive.split("=== ").skip(1) {
            let (path, text) = file.split_once('\n').unwrap();
            project.write(path, text);
        }
        project
    }

    pub fn empty(compiler: &str) -> Self {
        let parent = super::folder();
        let root = parent.path().join("my $project");
        fs_err::create_dir(&root).unwrap();
        Self { root, compiler: on_path(compiler), _parent: parent }
    }

    /// Moves it to a folder of this name, with nothing odd in the rest of its path.
    pub fn moved_to(self, name: &str) -> Self {
        let parent = tempfile::tempdir_in(super::SCRATCH).unwrap();
        let root = parent.path().join(name);
        fs_err::rename(&self.root, &root).unwrap();
        Self { root, _parent: parent, ..self }
    }

    pub fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(path, text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs_err::read_to_string(self.root.join(path)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        assert!(self.read(path).contains(old), "{path} lacks {old}");
        self.write(path, self.read(path).replace(old, new));
    }

    /// Every file's content, and `None` for every folder.
    pub fn contents(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let paths = walkdir::WalkDir::new(&self.root).into_iter().map(|entry| entry.unwrap().into_path());
        paths.map(|path| (path.clone(), std::fs::read(path).ok())).collect()
    }

    pub fn livecpp(&self, arguments: &[&str]) -> Command {
        let mut command = livecpp(arguments);
        command.current_dir(&self.root).env("CXX", &self.compiler);
        command
    }

    /// Runs another program, which finds livecpp on PATH. Returns its stdout.
    #[track_caller]
    pub fn run(&self, program: &str, arguments: &[&str]) -> String {
        let like = self.livecpp(&[]);
        let folder = Path::new(like.get_program()).parent().unwrap().to_owned();
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.root);
        command.envs(like.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let path = std::env::var_os("PATH").unwrap();
        succeed(command.env(
            "PATH",
            std::env::join_paths([folder].into_iter().chain(std::env::split_paths(&path))).unwrap(),
        ))
    }

    /// The stdout of a livecpp command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        succeed(&mut self.livecpp(arguments))
    }

    /// Runs a livecpp command that cannot do its job, and checks its message.
    #[track_caller]
    pub fn refuses(&self, arguments: &[&str], message: &str) {
        let Finished { status, stderr, .. } = finish(&mut self.livecpp(arguments), "");
        assert!(status == 2 && stderr.contains(message), "{arguments:?}: {status}: {stderr}");
    }

    pub fn prompt(&self, arguments: &[&str]) -> Prompt {
        Prompt::of(self.livecpp(&["repl", "--json"]).args(arguments))
    }
}

impl Prompt {
    /// What `std::cout` makes of the expressions, with a space between them.
    #[track_caller]
    pub fn print(&mut self, expressions: &[&str]) -> String {
        self.ok(&format!("std::cout << ({});", expressions.join(") << ' ' << ("))).stdout
    }
}
