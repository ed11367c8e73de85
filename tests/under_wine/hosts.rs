//! livecpp's Windows code against a Windows host, `tests/fixtures/greeter`.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use livecpp::host::{Event, Host, Launch, Load, Outcome, PluginId, Stream};

fn built(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("LIVECPP_GREETER").expect("run this with `cargo xtask ci foreign`"))
        .join(name)
}

/// Asks a question, and runs code whose output must come back.
fn check_requests(host: &mut Host) {
    assert!(matches!(host.find(&["answer", "absent"]).unwrap()[..], [Some(_), None]));
    let mut printed = Vec::new();
    let outcome = host.open_library(&built("libgreeting.dll"), &mut |event| {
        if let Event::Output(Stream::Stdout, bytes) = event {
            printed.extend_from_slice(bytes);
        }
    });
    assert!(matches!(outcome, Ok(Outcome::Done { .. })), "{outcome:?}");
    assert_eq!(printed, b"hello");
}

/// One runs and prints, one faults, and the host takes a third.
fn check_plugins(host: &mut Host) {
    let folder = tempfile::tempdir().unwrap();
    let bytes = fs_err::read(built("libplugin.dll")).unwrap();
    let exports = goblin::pe::PE::parse(&bytes).unwrap().exports;
    for (id, function) in (1..).map(PluginId).zip(["speak", "crash", "speak"]) {
        let path = folder.path().join(id.file_name("dll"));
        fs_err::write(&path, &bytes).unwrap();
        let initialisers = &[exports.iter().find(|it| it.name == Some(function)).unwrap().rva as u64];
        let mut printed = Vec::new();
        let load = Load { id, path: &path, initialisers, redirects: &[], bindings: &[] };
        let outcome = host.run(&load, &mut |event| {
            if let Event::Output(Stream::Stdout, bytes) = event {
                printed.extend_from_slice(bytes);
            }
        });
        match (function, outcome.unwrap()) {
            ("speak", Outcome::Done { .. }) => assert_eq!(printed, b"42"),
            ("crash", Outcome::Fault { cause, frames }) => {
                assert_eq!((&*cause, frames[0].plugin), ("segmentation fault at address 0x0", Some(id)));
            }
            (_, outcome) => panic!("{function}: {outcome:?}"),
        }
    }
}

#[test]
fn it_launches_a_host() {
    let launch = Launch {
        program: built("greeter.exe"),
        emulator: vec![],
        args: vec![],
        cwd: None,
        env: vec![],
        paused: false,
        terminal: false,
    };
    let (sender, log) = mpsc::channel();
    let mut host =
        Host::launch(&launch, false, Arc::new(move |_, bytes| drop(sender.send(bytes.to_vec())))).unwrap();
    assert!(log.recv_timeout(Duration::from_secs(60)).unwrap().starts_with(b"r"));
    check_requests(&mut host);
    check_plugins(&mut host);
    assert_eq!(host.exited(), None);
    host.leave().unwrap();
    assert!(host.exited().is_some());
}

#[test]
fn it_finds_a_listening_host_and_attaches_twice() {
    let mut command = Command::new(built("greeter.exe"));
    let mut child = command.env("LIVECPP_LISTEN", "1").stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    assert!(
        Host::listening()
            .unwrap()
            .iter()
            .any(|(pid, path)| *pid == child.id() && path.ends_with("greeter.exe"))
    );

    let mut first = Host::attach(child.id(), false).unwrap();
    first.stash(b"session").unwrap();
    check_requests(&mut first);
    check_plugins(&mut first);
    assert!(Host::attach(child.id(), false).is_err_and(|error| format!("{error:#}").contains("busy")));
    drop(first);

    let mut second = Host::attach(child.id(), true).unwrap();
    assert_eq!(second.stashed().unwrap(), b"session");
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(second.find(&["answer"]).is_err_and(|error| error.to_string().contains("exited")));
}
