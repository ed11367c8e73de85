//! Runs a build tool in a job object, which can be killed as a whole.
//!
//! No file name leads to a process's own stdin. So a tool is held at its first instruction until its input
//! is in a file, and a compiler cannot read ahead while it waits.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use windows_sys::Win32::System::Threading::{BELOW_NORMAL_PRIORITY_CLASS, SetPriorityClass};

use super::job::{self, Job};

/// In the tool's folder.
pub const INPUT_PATH: &str = "input.txt";
const STDOUT_FILE: &str = "stdout.txt";
/// No absolute name is the same in every folder. Compilers ignore a relative PWD.
pub const OWN_FOLDER: &str = ".";

/// ninja gives this to `CreateProcess`, with no shell, and the tool's C runtime splits it.
pub fn command_line(words: &[String]) -> String {
    words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
}

/// Backslashes are doubled only before a quote.
fn quoted(word: &str) -> String {
    if !word.is_empty() && !word.contains([' ', '\t', '"']) {
        return word.to_owned();
    }
    let double_last = |part: &str| format!("{part}{}", &part[part.trim_end_matches('\\').len()..]);
    format!("\"{}\"", word.split('"').map(double_last).collect::<Vec<_>>().join("\\\""))
}

pub struct Group {
    leader: Child,
    job: Arc<Job>,
    input: PathBuf,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Group> {
        let job = Arc::new(Job::new()?.ending_with_us()?);
        let input = command.get_current_dir().unwrap_or(Path::new(OWN_FOLDER)).join(INPUT_PATH);
        let stdout = std::fs::File::create(input.with_file_name(STDOUT_FILE))?;
        let leader = job.spawn_suspended(command.stdin(Stdio::null()).stdout(stdout))?;
        Ok(Group { leader, job, input })
    }

    pub fn feed(&mut self, input: &[u8]) -> io::Result<()> {
        fs_err::write(&self.input, input)?;
        job::resume(&self.leader)
    }

    pub fn stdout(&self) -> io::Result<Vec<u8>> {
        fs_err::read(self.input.with_file_name(STDOUT_FILE))
    }

    /// Before [`Group::feed`], so that the tool's children inherit it.
    pub fn lower_priority(&self, _may_be_awaited: bool) {
        // SAFETY: the handle is open.
        unsafe { SetPriorityClass(self.leader.as_raw_handle(), BELOW_NORMAL_PRIORITY_CLASS) };
    }

    pub fn wait(&mut self) {
        let _ = self.leader.wait();
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.leader.try_wait(), Ok(None))
    }

    pub fn reap(&mut self) -> io::Result<bool> {
        Ok(self.leader.wait()?.success())
    }

    pub fn killer(&self) -> Killer {
        Killer(self.job.clone())
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.job.kill();
        self.job.await_end();
    }
}

#[derive(Debug)]
pub struct Killer(Arc<Job>);

impl Killer {
    pub fn kill(&self) {
        self.0.kill();
    }
}

impl PartialEq for Killer {
    fn eq(&self, other: &Killer) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
