//! What must hold on every system. Where a test needs another process, it runs itself in a role.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use super::group::{Group, INPUT_PATH};
use super::launch::{self, Launched};
use super::{files, pipe, process};

pub const PATIENCE: Duration = Duration::from_secs(60);
const ROLE: &str = "LIVECPP_TEST_ROLE";

/// Runs the current test again, which then finds `role` in [`role`].
pub fn myself(role: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap()]).env(ROLE, role).stdout(Stdio::null());
    command
}

pub fn role() -> String {
    std::env::var(ROLE).unwrap_or_default()
}

/// Says on stderr that it runs, then stays for longer than any test waits.
pub fn linger() {
    std::io::stderr().write_all(b"!").unwrap();
    std::thread::sleep(PATIENCE * 2);
}

/// None once the pipe is closed.
pub fn next_bytes(reader: &mut pipe::Reader) -> Option<Vec<u8>> {
    assert_eq!(pipe::wait(&[reader.end()], Some(PATIENCE)).unwrap(), [true]);
    reader.take().map(<[u8]>::to_vec)
}

#[test]
fn a_wait_names_the_pipe_with_bytes_or_with_no_writer() {
    let [(mut quiet, _open), (mut reader, mut writer)] = [(); 2].map(|()| pipe::new().unwrap());
    assert_eq!(pipe::wait(&[quiet.end()], Some(Duration::from_millis(20))).unwrap(), [false]);
    assert_eq!(quiet.take(), Some(&[][..]));
    let sent: Vec<u8> = (0..1 << 20).map(|number: u32| (number % 251) as u8).collect();
    let mut received = Vec::new();
    std::thread::scope(|scope| {
        let sent = &sent;
        scope.spawn(move || writer.write_all(sent).unwrap());
        assert_eq!(pipe::wait(&[quiet.end(), reader.end()], None).unwrap(), [false, true]);
        received.extend(std::iter::from_fn(|| next_bytes(&mut reader)).flatten());
    });
    assert!(received == sent);
}

#[test]
fn a_tool_opens_its_input_by_name() {
    if role() == "tool" {
        return assert_eq!(std::fs::read(INPUT_PATH).unwrap(), b"right");
    }
    let folder = tempfile::tempdir().unwrap();
    for (input, succeeds) in [("right", true), ("wrong", false)] {
        let mut group = Group::spawn(myself("tool").current_dir(&folder)).unwrap();
        group.feed(input.as_bytes()).unwrap();
        group.wait();
        assert_eq!(group.reap().unwrap(), succeeds);
    }
}

#[test]
fn killing_a_tool_kills_its_children() {
    match &*role() {
        "tool" => return assert!(myself("child").status().unwrap().success()),
        "child" => return linger(),
        _ => {}
    }
    let (folder, (mut stderr, writer)) = (tempfile::tempdir().unwrap(), pipe::new().unwrap());
    let mut group = Group::spawn(myself("tool").current_dir(&folder).stderr(writer)).unwrap();
    group.feed(&[]).unwrap();
    assert_eq!(next_bytes(&mut stderr).unwrap(), b"!");
    group.killer().kill();
    assert_eq!(next_bytes(&mut stderr), None);
    assert!(!group.reap().unwrap());
}

#[test]
fn a_host_that_ends_without_a_word_is_told_from_one_that_stays_silent() {
    match &*role() {
        "ends" => std::process::exit(7),
        "silent" => return linger(),
        _ => {}
    }
    let (mut host, call) = Launched::start(myself("ends"), "ADDRESS", b"hello", &[]).unwrap();
    assert!(call.answered(PATIENCE).unwrap().unwrap().receive(&mut [0]).is_err());
    assert_eq!(launch::ending(host.child.wait().unwrap()), "exited with status 7");

    let mut silent = myself("silent");
    silent.stderr(Stdio::null());
    let (mut host, call) = Launched::start(silent, "ADDRESS", b"hello", &[]).unwrap();
    assert!(call.answered(Duration::from_millis(100)).unwrap().is_none());
    host.end_all(true);
    assert!(!host.child.wait().unwrap().success());
}

#[test]
fn another_process_shows_its_program_and_arguments() {
    if role() == "other" {
        return linger();
    }
    let words = ["a b", "é\"\\", "last"];
    let mut other = myself("other").args(words).stderr(Stdio::piped()).spawn().unwrap();
    other.stderr.take().unwrap().read_exact(&mut [0]).unwrap();
    let (image, arguments) = (files::state(&process::image(other.id())), process::arguments(other.id()));
    other.kill().and_then(|()| other.wait()).unwrap();
    assert_eq!(image.unwrap().inode, files::state(&std::env::current_exe().unwrap()).unwrap().inode);
    assert_eq!(arguments.unwrap()[2..], words);
}

#[test]
fn a_folder_can_be_private_locked_and_dated() {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("a").join("b");
    (0..2).for_each(|_| files::create_private(&folder).unwrap());
    assert!(files::is_private(&folder).unwrap() && !files::state(&folder).unwrap().is_file);

    let lock = files::lock_of(&folder).unwrap();
    lock.lock().unwrap();
    assert!(files::lock_of(&folder).unwrap().try_lock().is_err());
    let _ = lock.unlock();
    assert!(files::lock_of(&folder).unwrap().try_lock().is_ok());

    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    files::set_modified(&folder, time).unwrap();
    assert_eq!(folder.metadata().unwrap().modified().unwrap(), time);
    // Otherwise a header's copy in the mirror would be written over the header.
    assert!(parent.path().join(files::without_root(&std::env::current_exe().unwrap())).starts_with(&parent));
}
