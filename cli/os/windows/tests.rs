//! What only Windows has: named pipes, access lists, job objects and command lines.

use std::os::windows::io::AsHandle;
use std::os::windows::process::CommandExt;
use std::process::{Command, Stdio};

use super::connection::{Connection, listeners};
use super::group::{Group, command_line};
use super::launch::Launched;
use super::overlapped::Pending;
use super::{files, pipe, process, security};
use crate::os::tests::{PATIENCE, linger, myself, next_bytes, role};

#[test]
fn a_pipe_admits_this_user_alone_and_its_name_cannot_be_taken_again() {
    let name = pipe::new_name();
    let pipe = pipe::serve(&name).unwrap();
    let admitted: Vec<_> =
        security::grants(pipe.as_handle()).unwrap().into_iter().map(|(who, _)| who).collect();
    // As the owner, and in the only entry of the list.
    assert_eq!(admitted, vec![security::this_user().unwrap(); 2]);
    assert!(pipe::serve(&name).is_err());
    assert_ne!(name, pipe::new_name());
}

#[test]
fn a_launched_host_exchanges_messages_larger_than_the_pipe() {
    let mut message = vec![0; 1 << 20];
    if role() == "host" {
        let launcher = Connection::open(&std::env::var("ADDRESS").unwrap()).unwrap();
        launcher.send(b"hello", &[]).unwrap();
        launcher.receive(&mut message[..4]).and_then(|()| launcher.send(&message[..4], &[])).unwrap();
        launcher.receive(&mut message).and_then(|()| launcher.send(&message, &[])).unwrap();
        return assert!(launcher.receive(&mut [0]).is_err());
    }
    let (mut host, call) = Launched::start(myself("host"), "ADDRESS", b"join", &[]).unwrap();
    let mut connection = call.answered(PATIENCE).unwrap().unwrap();
    connection.receive(&mut message[..9]).unwrap();
    assert_eq!(&message[..9], b"hellojoin");
    let sent: Vec<_> = (0..message.len()).map(|index| (index % 251) as u8).collect();
    connection.send(&sent, &[]).and_then(|()| connection.receive(&mut message)).unwrap();
    assert!(message == sent);
    connection.hang_up();
    assert!(host.child.wait().unwrap().success());
    assert!(connection.send(b"late", &[]).is_err() && pipe::wait(&[connection.end()], None).unwrap()[0]);
}

#[test]
fn a_listener_is_found_by_its_own_process_id_only() {
    let serve = |pid: u32| pipe::serve(&format!(r"\\.\pipe\livecpp-{pid}")).unwrap();
    let (us, nobody) = (std::process::id(), u32::MAX);
    let _in_the_name_of_another = serve(nobody);
    assert!(Connection::to(nobody).is_none() && Connection::to(us).is_none());
    {
        let pipe = serve(us);
        let client = Pending::connect(pipe.as_handle()).unwrap();
        assert!(Connection::to(us).unwrap().is_of_this_user().unwrap());
        client.finish().unwrap();
    }
    let _pipe = serve(us);
    assert!(listeners().unwrap().contains(&us));
}

#[test]
fn tools_end_when_livecpp_is_killed() {
    match &*role() {
        "livecpp" => {
            let mut tool = Group::spawn(&mut myself("tool")).unwrap();
            return tool.feed(&[]).map(|()| tool.wait()).unwrap();
        }
        "tool" => return linger(),
        _ => {}
    }
    let (folder, (mut stderr, writer)) = (tempfile::tempdir().unwrap(), pipe::new().unwrap());
    let mut livecpp = myself("livecpp").current_dir(&folder).stderr(writer).spawn().unwrap();
    assert_eq!(next_bytes(&mut stderr).unwrap(), b"!");
    livecpp.kill().and_then(|()| livecpp.wait()).unwrap();
    assert_eq!(next_bytes(&mut stderr), None);
}

#[test]
fn the_words_of_a_command_arrive_as_they_were() {
    let words = ["", "a b", r"C:\a b\", r"C:\plain\", r#"-DNAME="a \"b\\" c"#, "%PATH% & ^ | é\t", "\""];
    let words = words.map(String::from);
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.arg("--list").raw_arg(command_line(&words)).stdout(Stdio::null());
    let job = super::job::Job::new().unwrap().ending_with_us().unwrap();
    let mut tool = job.spawn_suspended(&mut command).unwrap();
    assert_eq!(process::arguments(tool.id()).unwrap()[1..], words.each_ref().map(String::as_str));
    job.kill();
    tool.wait().unwrap();
}

#[test]
fn drives_and_shares_become_folders() {
    for (path, relative) in
        [(r"C:\a\b.h", r"C\a\b.h"), (r"\\?\d:\a", r"D\a"), (r"\\host\share\a", r"UNC\host\share\a")]
    {
        assert_eq!(files::without_root(path.as_ref()), std::path::Path::new(relative));
    }
}
