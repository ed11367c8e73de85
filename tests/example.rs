//! Pokes at host-example through the real binary.

use std::process::Command;

use crate::support::{COMPILERS, Prompt, Terminal, build_project, livecpp};
use std::env::consts::EXE_EXTENSION;
use vt100::Color;

const ROWS: u16 = 30;
/// The last of the scene's rows.
const CAPTION_ROW: usize = 14;
const RED: Color = Color::Idx(196);
const ADD_RED_OBJECT: &str = "addObject(1, 2).colorize(1, 0, 0);";

#[test]
fn a_submission_changes_the_scene_above_the_prompt() {
    for compiler in COMPILERS {
        let mut terminal = open(repl(compiler).env_remove("NO_COLOR"));
        assert!(!colors(&terminal).contains(&RED));
        terminal.press(&format!("{ADD_RED_OBJECT}\r"));
        terminal.wait_until(|terminal| colors(terminal).contains(&RED) && caption_has(terminal, "1 object "));

        // The object spins.
        let before = scene(&terminal);
        terminal.wait_until(|terminal| scene(terminal) != before);

        // Output scrolls under the scene.
        terminal.press("for (int i = 0; i < 50; ++i) printf(\"line %d\\n\", i);\r");
        terminal.wait_for("line 49");
        terminal.wait_until(|terminal| terminal.is_at_prompt());
        assert!(caption_has(&terminal, "1 object "));
        assert!(!scene(&terminal).contains("line"));

        assert_eq!(terminal.leave(), 0);
        let left = terminal.screen.screen().contents();
        assert!(left.contains("line 49") && !left.contains("1 object"), "{left}");
    }
}

#[test]
fn a_private_member_a_file_static_and_a_local_are_within_reach() {
    let host = build_project("host-example", "g++", &[]).join("host-example").with_extension(EXE_EXTENSION);
    let mut prompt = Prompt::start(&[host.to_str().unwrap()]);
    prompt.ok("time_scale = 0; addObject(0, 0).angle_ = 2; frames = 1000000;");
    while prompt.value("frames > 1000000") == "false" {}
    assert_eq!(prompt.value("getObjects()[0].angle_"), "2");
}

#[test]
fn no_color_gives_a_plain_scene() {
    let mut terminal = open(repl("g++").env("NO_COLOR", "1"));
    let empty = scene(&terminal);
    terminal.press(&format!("{ADD_RED_OBJECT}\r"));
    terminal.wait_until(|terminal| caption_has(terminal, "1 object ") && scene(terminal) != empty);
    assert!(colors(&terminal).iter().all(|&color| color == Color::Default));
    assert_eq!(terminal.leave(), 0);
}

#[test]
fn wild_numbers_leave_the_scene_running() {
    let mut terminal = open(&repl("g++"));
    terminal.press("addObject(0, 0).set_radius(1e30).set_sides(1 << 30).colorize(-1, 1e30, 0);\r");
    terminal.wait_until(|terminal| caption_has(terminal, "1 object "));
    terminal.press("addObject(__builtin_nanf(\"\"), __builtin_inff()).push(1e38, 0).set_sides(0);\r");
    terminal.wait_until(|terminal| caption_has(terminal, "2 objects"));
    terminal.press("getObjects().clear();\r");
    terminal.wait_until(|terminal| caption_has(terminal, "0 objects") && terminal.is_at_prompt());
    assert_eq!(terminal.leave(), 0);
}

#[test]
fn it_runs_with_no_terminal() {
    let mut prompt = Prompt::start(&[&host("g++")]);
    assert_eq!(prompt.value("getObjects().size()"), "0");
    assert_eq!(prompt.ok(ADD_RED_OBJECT).stdout, "");
    assert_eq!(
        prompt.value("getObjects()[0].translate(2, 2).set_speed(3)"),
        "{ at (3, 4), color (1, 0, 0), speed 3 }"
    );
    assert_eq!(prompt.leave(), Some(0));
}

#[test]
fn a_script_drives_the_scene_and_follows_its_file() {
    let folder = crate::support::folder();
    let script = folder.path().join("script.cpp");
    let text = include_str!("../host-example/script.cpp");
    fs_err::write(&script, text).unwrap();
    let mut prompt = Prompt::start(&[&host("g++"), "--", "--script", script.to_str().unwrap()]);
    for (text, count) in [(text.to_owned(), "3"), (text.replace("< 3", "< 5"), "5")] {
        fs_err::write(&script, text).unwrap();
        let start = std::time::Instant::now();
        while prompt.value("getObjects().size()") != count {
            assert!(start.elapsed().as_secs() < 60, "there were never {count} objects");
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    }
}

fn host(compiler: &str) -> String {
    build_project("host-example", compiler, &[])
        .join("host-example")
        .with_extension(EXE_EXTENSION)
        .display()
        .to_string()
}

fn repl(compiler: &str) -> Command {
    livecpp(&["repl", &host(compiler)])
}

fn open(command: &Command) -> Terminal {
    let mut terminal = Terminal::of(command, ROWS);
    terminal.wait_until(|terminal| caption_has(terminal, "0 objects"));
    terminal
}

fn caption_has(terminal: &Terminal, text: &str) -> bool {
    terminal.screen.screen().rows(0, u16::MAX).nth(CAPTION_ROW).unwrap().contains(text)
}

fn scene(terminal: &Terminal) -> String {
    terminal.screen.screen().rows(0, u16::MAX).take(CAPTION_ROW).collect()
}

fn colors(terminal: &Terminal) -> Vec<Color> {
    let screen = terminal.screen.screen();
    let row = |row| (0..).map_while(move |column| screen.cell(row, column));
    (0..).take(CAPTION_ROW).flat_map(row).map(vt100::Cell::fgcolor).collect()
}

#[test]
fn a_method_typed_at_the_prompt_moves_the_objects() {
    let host = build_project("host-example", "g++", &[]).join("host-example").with_extension(EXE_EXTENSION);
    let mut prompt = Prompt::start(&[host.to_str().unwrap()]);
    let reply = prompt.ok("void Object::advance(float) { x_ = 7; }");
    assert!(reply.stderr.contains("replaced the host's `Object::advance(float)`"), "{}", reply.stderr);
    prompt.ok("addObject(0, 0);");
    assert!((0..2000).any(|_| prompt.value("getObjects()[0].x() == 7") == "true"));
}

/// Projects keep the copy of the runtime that `init` gave them. The first release's lacks this marker.
#[test]
fn an_older_runtime_is_asked_for_nothing_that_it_does_not_know() {
    let build =
        build_project("host-example", "g++", &["-DCMAKE_CXX_FLAGS=-Dlivecpp_installs_images=unmarked"]);
    let lines = ["int a = 1;", "int b = 2;", "a + b", "void Object::draw() const {}"];
    let mut repl = livecpp(&["repl", "-v"]);
    repl.arg(build.join("host-example")).args(lines.iter().flat_map(|line| ["-e", line]));
    let finished = crate::support::finish(&mut repl, "");
    assert_eq!((finished.status, &*finished.stdout), (0, "(int) 3\n"), "{}", finished.stderr);
    assert!(
        !finished.stderr.contains("batch:") && !finished.stderr.contains("replaced"),
        "{}",
        finished.stderr
    );
}
