//! The editor, in a pseudo-terminal.

use super::script;
use crate::support::{Terminal, folder, livecpp};
use std::process::Command;
use tempfile::TempDir;
use vt100::Color;

const UP: &str = "\x1b[A";
const LEFT: &str = "\x1b[D";

/// With a history of its own, and no clangd to start.
fn command(home: &TempDir) -> Command {
    let mut command = livecpp(&["repl"]);
    command
        .current_dir(home)
        .env("XDG_STATE_HOME", home.path())
        .env("LIVECPP_CLANGD", "")
        .env_remove("NO_COLOR");
    command
}

fn contents(terminal: &Terminal) -> String {
    terminal.screen.screen().contents().lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

#[track_caller]
fn wait_for_line(terminal: &mut Terminal, line: &str) {
    terminal.wait_until(|terminal| terminal.current_line() == line);
}

fn cancel(terminal: &mut Terminal) {
    terminal.press("\x03");
    terminal.wait_until(Terminal::is_at_prompt);
}

#[test]
fn a_whole_submission_is_indented_recalled_and_edited() {
    let home = folder();
    let mut terminal = Terminal::of(&command(&home), 100);
    terminal.enter("int f(int n) {\nif (n)\nreturn 1;\nreturn 2;\n}");
    let indented =
        "c++> int f(int n) {\n ..>     if (n)\n ..>         return 1;\n ..>     return 2;\n ..> }\n";
    assert!(contents(&terminal).contains(indented), "{}", contents(&terminal));
    assert_eq!(terminal.enter("f(0)"), "(int) 2\n");

    terminal.press(&format!("int{UP}{UP}\x05{LEFT}0"));
    wait_for_line(&mut terminal, " ..>     return 20;");
    terminal.press("\r");
    terminal.wait_until(Terminal::is_at_prompt);
    assert_eq!(terminal.enter("f(0)"), "(int) 20\n");
    assert_eq!(terminal.enter("\x12(0"), "(int) 20\n");
    // Ctrl-W, Ctrl-A, Ctrl-Y, and an undo.
    assert_eq!(terminal.enter("- 1 10\x17\x01\x19*\x1f"), "(int) 9\n");
    assert_eq!(terminal.paste("puts(R\"(a\n\tb)\");"), "a\n        b\n");

    let long = format!("std::string(\"{}\").size()", "漢".repeat(200));
    terminal.press(&format!("{long}\x01 \x05\r"));
    terminal.wait_for("(unsigned long) 600");
    assert_eq!(contents(&terminal).matches('漢').count(), 200);
}

#[test]
fn code_is_coloured_and_a_pause_shows_the_first_error() {
    let home = folder();
    let mut terminal = Terminal::of(&command(&home), 100);
    terminal.press("if (1) puts(\"(\")");
    wait_for_line(&mut terminal, "c++> if (1) puts(\"(\")");
    let screen = terminal.screen.screen();
    let cell = |column| screen.cell(screen.cursor_position().0, column).unwrap();
    let colours = [5, 9, 12, 18].map(|column| cell(column).fgcolor());
    assert_eq!(colours, [Color::Idx(5), Color::Idx(6), Color::Default, Color::Idx(2)]);
    assert_eq!([8, 16, 18, 20].map(|column| cell(column).underline()), [false, true, false, true]);
    cancel(&mut terminal);

    terminal.press("std::deque<int> waiting;");
    terminal.wait_for("needs `#include <deque>`");
    assert_eq!(terminal.enter("\x15 1"), "(int) 1\n");
    assert!(!contents(&terminal).contains("deque"), "{}", contents(&terminal));

    let mut plain = Terminal::of(command(&home).env("NO_COLOR", "1"), 100);
    plain.enter("int n = 1;");
    let screen = plain.screen.screen();
    assert!((0..16).all(|column| screen.cell(1, column).unwrap().fgcolor() == Color::Default));
}

#[test]
fn tab_lists_signatures_and_chooses() {
    let home = folder();
    let mut terminal = Terminal::of(command(&home).env_remove("LIVECPP_CLANGD"), 100);
    terminal.enter(
        "struct Dial { int turn_left(int by) { return -by; } int turn_right(int by) { return by; } } dial;",
    );
    terminal.press("dial.t\t");
    terminal.wait_for("turn_right(int by) -> int");
    assert_eq!(terminal.current_line(), "c++> dial.turn_");
    assert_eq!(terminal.enter("\t\t(3)"), "(int) 3\n");
    assert!(!contents(&terminal).contains("-> int"));
}

#[test]
fn a_hung_clangd_holds_up_nothing() {
    let home = folder();
    let hung = script(home.path(), "clangd", "exec sleep 600");
    let mut terminal = Terminal::of(command(&home).env("LIVECPP_CLANGD", hung), 100);
    terminal.enter("int number = 4;");
    assert_eq!(terminal.enter("numb\t + 1"), "(int) 5\n");
    assert_eq!(terminal.leave(), 0);
}

#[test]
fn each_project_has_its_history_after_the_one_they_shared() {
    let home = folder();
    fs_err::create_dir(home.path().join("livecpp")).unwrap();
    fs_err::write(home.path().join("livecpp/history"), "#V2\nputs(\"a\\\\n\");\\nputs(\"b\");\n").unwrap();
    let open = |name: &str| {
        let project = home.path().join(name);
        fs_err::create_dir_all(&project).unwrap();
        fs_err::write(project.join("livecpp.toml"), "").unwrap();
        Terminal::of(command(&home).current_dir(project), 100)
    };
    let mut first = open("one");
    first.enter("6 * 7");
    first.leave();
    let mut other = open("two");
    other.press(&format!("{UP}\r"));
    other.wait_for("a\n\nb");
    let mut again = open("one");
    // The right arrow takes the suggestion.
    assert_eq!(again.enter("6\x1b[C"), "(int) 42\n");
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(home.path().join("livecpp/projects").metadata().unwrap().mode() & 0o077, 0);
    }
}

#[test]
fn a_host_that_dies_is_reported_while_a_line_is_typed() {
    let home = folder();
    let mut terminal = Terminal::of(&command(&home), 100);
    terminal.enter("#include <unistd.h>");
    let pid = terminal.enter("getpid()").split_whitespace().last().unwrap().to_owned();
    terminal.press("half");
    wait_for_line(&mut terminal, "c++> half");
    crate::support::succeed(Command::new("sh").args(["-c", "kill -9 $0", &pid]));
    terminal.wait_for(".restart starts it again");
    wait_for_line(&mut terminal, "c++> half");
    assert!(terminal.enter("\x15.restart").contains("started again"));
    assert_eq!(contents(&terminal).matches("starts it again").count(), 1);
}

#[test]
fn f2_edits_the_line_and_a_dumb_terminal_still_works() {
    let home = folder();
    let editor = script(home.path(), "editor", "sed -i s/1/2/ \"$1\"");
    let mut terminal = Terminal::of(command(&home).env("VISUAL", editor), 100);
    terminal.press("1 + 5\x1bOQ");
    wait_for_line(&mut terminal, "c++> 2 + 5");
    assert_eq!(terminal.enter(""), "(int) 7\n");

    let mut dumb = Terminal::of(command(&home).env("TERM", "dumb"), 100);
    assert_eq!(dumb.enter("(1 +\n2)"), "(int) 3\n");
    assert_eq!(dumb.leave(), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn an_idle_prompt_never_wakes() {
    let home = folder();
    let mut terminal = Terminal::of(&command(&home), 100);
    terminal.enter("1");
    let tasks = format!("/proc/{}/task", terminal.child.process_id().unwrap());
    let switches = || -> Vec<String> {
        let statuses = fs_err::read_dir(&tasks).unwrap().flatten();
        let statuses = statuses.filter_map(|task| std::fs::read_to_string(task.path().join("status")).ok());
        statuses
            .map(|status| status.lines().filter(|line| line.contains("ctxt_switches")).collect())
            .collect()
    };
    // What the line has started comes to its end first.
    let is_still = |_| {
        let before = switches();
        std::thread::sleep(std::time::Duration::from_millis(1500));
        switches() == before
    };
    assert!((0..60).any(is_still));
}

#[cfg(target_os = "linux")]
#[test]
fn the_prompt_ends_with_a_terminal_that_sends_no_signal() {
    use std::io::{BufRead, BufReader, Write};
    let (home, pty) = (folder(), nix::pty::openpty(None, None).unwrap());
    let close_on_exec = nix::fcntl::FcntlArg::F_SETFD(nix::fcntl::FdFlag::FD_CLOEXEC);
    nix::fcntl::fcntl(&pty.master, close_on_exec).unwrap();
    let mut command = command(&home);
    command.env("TERM", "xterm").stdin(pty.slave.try_clone().unwrap()).stdout(pty.slave);
    let mut child = command.spawn().unwrap();
    let mut master = BufReader::new(std::fs::File::from(pty.master));
    master.skip_until(b'>').unwrap();
    master.get_mut().write_all(b"@").unwrap();
    master.skip_until(b'@').unwrap();
    drop(master);
    let has_ended = (0..1200).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        child.try_wait().unwrap().is_some()
    });
    let _ = (child.kill(), child.wait());
    assert!(has_ended);
}
