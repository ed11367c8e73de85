//! Joining and leaving a running host, and what a host refuses. Each test has a socket folder of its own.

use super::*;
use crate::support::finish;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::process::{Child, Stdio};
use tempfile::TempDir;

struct Sockets(TempDir);

/// A host that has entered its loop. Dropping it kills it.
struct Running(Child);

impl Sockets {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn used_by<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("LIVECPP_SOCKET_DIR", self.0.path())
    }

    fn start(&self, command: &mut Command) -> Running {
        let mut child = self.used_by(command).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        Running(child)
    }

    fn listening(&self, compiler: &str, flags: &str) -> Running {
        self.start(Command::new(survivor(compiler, flags)).arg("listen"))
    }

    fn attach(&self, pid: u32) -> Prompt {
        Prompt::of(self.used_by(&mut livecpp(&["repl", "--json", "--attach", &pid.to_string()])))
    }

    /// Why `--attach` fails.
    fn refusal(&self, pid: Option<u32>) -> String {
        let mut command = livecpp(&["repl", "-e", "1", "--attach"]);
        let finished = finish(self.used_by(command.args(pid.map(|pid| pid.to_string()))), "");
        assert_eq!(finished.status, 2, "{finished:?}");
        finished.stderr
    }

    fn folder(&self) -> PathBuf {
        self.0.path().join(format!("livecpp-hosts-{}", nix::unistd::geteuid()))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

const COUNTER: &str =
    "struct Counter { std::atomic<int> calls{0}; bool alive = true; ~Counter() { alive = false; } };
    Counter counter; void count() { ++counter.calls; } on_frame = count;";

#[test]
fn leaving_keeps_callbacks_and_the_next_prompt_finds_the_session() {
    for (compiler, flags) in COMPILERS.into_iter().zip([POLLING, THREADED]) {
        let sockets = Sockets::new();
        let host = sockets.listening(compiler, flags);
        let mut first = sockets.attach(host.0.id());
        first.ok(COUNTER);
        assert_has(&sockets.refusal(Some(host.0.id())), "busy with another prompt");
        first.ok("int at_leaving = counter.calls;");
        assert_eq!(first.leave(), Some(0));

        let mut second = sockets.attach(host.0.id());
        eventually(|| second.value("counter.alive && counter.calls > at_leaving") == "true");
        second.fails("throw 1;", "exception");
        second.ok("void count() { counter.calls = -1; }");
        eventually(|| second.value("counter.calls.load()") == "-1");
    }
}

#[test]
fn a_killed_prompt_does_the_host_no_harm() {
    let sockets = Sockets::new();
    let mut prompt = Prompt::of(sockets.used_by(&mut repl("g++", POLLING)));
    let host: u32 = prompt.value("getpid()").parse().unwrap();
    // Its log is far more than a pipe holds.
    prompt.ok("void chatter() { if (getppid() != parent) std::printf(\"%9999d\\n\", 1); }"
        .replace("parent", &prompt.child.id().to_string())
        .as_str());
    prompt.ok("on_frame = chatter; int kept = 42;");
    for _ in ["launched", "attached"] {
        start_running(&mut prompt, "for (;;) { update_ledger(); std::puts(\"unread\"); }");
        prompt.child.kill().unwrap();
        eventually(|| sockets.folder().join(host.to_string()).exists());
        prompt = sockets.attach(host);
        assert_eq!(prompt.value("kept"), "42");
        let start: u32 = prompt.value("frames.load()").parse().unwrap();
        eventually(|| prompt.value("frames.load()").parse::<u32>().unwrap() > start + 50);
    }
    signal(host, Signal::SIGKILL);
    prompt.fails("pause();", "host-exited");
}

#[test]
fn attach_finds_the_only_host_and_lists_several() {
    let sockets = Sockets::new();
    assert_has(&sockets.refusal(None), "no host is listening");
    let first = sockets.listening("g++", THREADED);
    let second = sockets.start(Command::new(survivor("g++", THREADED)).env("LIVECPP_LISTEN", "1"));
    let listing = sockets.refusal(None);
    for host in [&first, &second] {
        assert_has(&listing, &format!("{}  {}", host.0.id(), survivor("g++", THREADED).display()));
    }
    drop(first);
    let mut prompt = Prompt::of(sockets.used_by(&mut livecpp(&["repl", "--json", "--attach"])));
    assert_eq!(prompt.value("getpid()"), second.0.id().to_string());
    assert_eq!(sockets.folder().read_dir().unwrap().count(), 1);
    assert_eq!(prompt.value("std::getenv(\"LIVECPP_LISTEN\") == nullptr"), "true");
}

#[test]
fn the_runtime_does_nothing_unless_asked() {
    let sockets = Sockets::new();
    let host =
        sockets.start(Command::new(survivor("g++", POLLING)).stdin(Stdio::null()).stderr(Stdio::null()));
    let listed = |what| fs_err::read_dir(format!("/proc/{}/{what}", host.0.id())).unwrap().flatten();
    assert_eq!(listed("task").count(), 1);
    assert!(
        listed("fd").all(|file| !file.path().read_link().unwrap().to_string_lossy().starts_with("socket:"))
    );
    assert_has(&sockets.refusal(Some(host.0.id())), "it is not listening");

    let mut prompt = Prompt::of(sockets.used_by(&mut repl("g++", THREADED)));
    let inherited =
        prompt.ok("std::system(\"env | grep LIVECPP_SOCKET=; ls -l /proc/$$/fd | grep socket\");");
    assert_eq!(inherited.stdout, "");
    assert!(!sockets.folder().exists());
}

#[test]
fn a_folder_that_others_can_enter_is_refused() {
    let sockets = Sockets::new();
    drop(sockets.listening("g++", THREADED));
    assert_eq!(sockets.folder().metadata().unwrap().permissions().mode() & 0o777, 0o700);
    fs_err::set_permissions(sockets.folder(), PermissionsExt::from_mode(0o755)).unwrap();
    let mut host = Command::new(survivor("g++", THREADED));
    let finished = finish(sockets.used_by(host.arg("brief").env("LIVECPP_LISTEN", "1")), "");
    assert_eq!(finished.status, 5);
    assert_has(&finished.stderr, "not a folder private to this user");
}

#[test]
fn a_bad_message_closes_only_its_connection() {
    let sockets = Sockets::new();
    let host = sockets.listening("g++", THREADED);
    let mut prompt = sockets.attach(host.0.id());
    prompt.ok("int kept = 42;");
    let connect = || UnixStream::connect(sockets.folder().join(host.0.id().to_string())).unwrap();
    let mut stalled = connect();
    stalled.write_all(&[200, 0]).unwrap();

    let oversized = u32::MAX.to_ne_bytes().to_vec();
    let (empty, short) = (vec![0; 4], [&1u32.to_ne_bytes()[..], &[0]].concat());
    // Every kind of request, and some unknown ones, from a peer that has not joined.
    let out_of_turn = (0..14u64).map(|kind| [&8u32.to_ne_bytes()[..], &kind.to_ne_bytes()].concat());
    for message in [oversized, empty, short].into_iter().chain(out_of_turn) {
        let mut peer = connect();
        peer.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        peer.write_all(&message).unwrap();
        peer.read_to_end(&mut Vec::new()).expect("the host closes the connection");
    }
    assert_eq!(prompt.value("kept"), "42");
}
