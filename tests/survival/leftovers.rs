//! After kill -9 or a full disk, nothing is left running and the next start works.

use super::*;
use crate::support::{finish, folder, succeed};
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;

/// A compiler that is reading a header which never ends.
pub struct EndlessCompile(File);

impl EndlessCompile {
    pub fn start(prompt: &mut Prompt) -> Self {
        let folder = folder();
        let header = folder.path().join("endless.h");
        nix::unistd::mkfifo(&header, nix::sys::stat::Mode::S_IRWXU).unwrap();
        prompt.send(&format!("#include {header:?}"));
        let mut writer = None;
        eventually(|| {
            writer = File::options().write(true).custom_flags(libc::O_NONBLOCK).open(&header).ok();
            writer.is_some()
        });
        Self(writer.unwrap())
    }

    pub fn assert_ends(mut self) {
        eventually(|| self.0.write(b" ").is_err_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe));
    }
}

fn with_cache(cache: &Path, arguments: &[&str]) -> Command {
    let mut command = livecpp(arguments);
    command.env("LIVECPP_CACHE_DIR", cache);
    command
}

/// Build tools run in the cache, and the empty host runs from it.
fn is_in_use(cache: &Path) -> bool {
    let leads_there = |link: PathBuf| link.read_link().is_ok_and(|path| path.starts_with(cache));
    let mut processes = fs_err::read_dir("/proc").unwrap().flatten();
    processes.any(|process| ["cwd", "exe"].iter().any(|link| leads_there(process.path().join(link))))
}

#[test]
fn a_killed_prompt_leaves_no_process_and_the_next_removes_its_files() {
    let cache = folder();
    let workspaces = || cache.path().join("livecpp-workspaces").read_dir().unwrap().flatten();
    let start = || Prompt::of(&mut with_cache(cache.path(), &["repl", "--json"]));
    // While the empty host and the precompiled header are being built.
    for delay in [5, 50, 400, 1500] {
        let mut prompt = start();
        prompt.send("int early = 1;");
        std::thread::sleep(Duration::from_millis(delay));
        prompt.child.kill().unwrap();
    }
    let mut prompt = start();
    assert_eq!(prompt.value("6 * 7"), "42");
    assert!(workspaces().all(|entry| entry.metadata().unwrap().permissions().mode() & 0o077 == 0));
    let endless = EndlessCompile::start(&mut prompt);
    prompt.child.kill().unwrap();
    endless.assert_ends();
    eventually(|| !is_in_use(cache.path()));

    assert_eq!(succeed(&mut with_cache(cache.path(), &["repl", "-e", "6 * 7"])), "(int) 42\n");
    assert!(!workspaces().any(|entry| entry.path().is_dir()));
}

/// A limit on the size of files cuts writes short, as a full disk does, and needs no privileges.
fn limit_file_size(process: u32, bytes: u64) -> std::io::Result<()> {
    let limit = libc::rlimit { rlim_cur: bytes, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the call only reads the limit.
    let status = unsafe { libc::prlimit(process as i32, libc::RLIMIT_FSIZE, &limit, std::ptr::null_mut()) };
    Ok(nix::errno::Errno::result(status).map(drop)?)
}

fn with_room_for(bytes: u64, command: &mut Command) -> &mut Command {
    // SAFETY: both calls are async-signal-safe.
    unsafe {
        command.pre_exec(move || {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            limit_file_size(0, bytes)
        })
    }
}

#[test]
fn a_full_disk_loses_nothing() {
    let cache = folder();
    for room in [0, 3000, 100_000] {
        let finished = finish(with_room_for(room, &mut with_cache(cache.path(), &["repl", "-e", "1"])), "");
        assert_eq!(finished.status, 2, "{finished:?}");
    }
    let mut command = with_cache(cache.path(), &["repl", "--json"]);
    let mut prompt = Prompt::of(with_room_for(libc::RLIM_INFINITY, &mut command));
    prompt.ok("int runs = 0;");
    for room in [0, 700, 3000] {
        limit_file_size(prompt.child.id(), room).unwrap();
        assert_has(&prompt.submit("++runs").error.message, "too large");
    }
    limit_file_size(prompt.child.id(), libc::RLIM_INFINITY).unwrap();
    // The compiler and the linker that began to wait meanwhile have inherited the limit.
    prompt.submit("0");
    prompt.submit("runs + 0");
    assert_eq!(prompt.value("++runs"), "1");
}
