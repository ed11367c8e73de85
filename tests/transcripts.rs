//! Plays each file of `tests/transcripts` in every way, with each compiler and for each platform.
//!
//! - `//--- submit` starts a submission that must succeed; the `//> ` lines after it are its exact stdout.
//! - A `//= ` line is the value that it prints, as `(type) value`.
//! - `//--- submit fails` starts one that must fail; its message must hold each `//! ` line.
//! - A first line `//--- std c++20` sets the standard; otherwise C++17.

use crate::support::{Prompt, ROOT, Reply, Terminal, VerboseLog, folder, livecpp, on_path, padding, succeed};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A test for each transcript, in a module of this name.
macro_rules! each_transcript {
    ($name:ident, $way:ident, $arguments:expr $(, except $refused:literal)?) => {
        #[rstest::rstest]
        fn $name(#[base_dir = "tests/transcripts"] #[files("*.txt")] $(#[exclude($refused)])? file: PathBuf) {
            play(&file, $way, &$arguments);
        }
    };
}

macro_rules! each_way {
    ($name:ident, $compiler:literal) => {
        mod $name {
            use super::*;
            each_transcript!(json, through_json, ["--compiler", $compiler]);
            each_transcript!(piped, piped_after_padding, ["--compiler", $compiler]);
            each_transcript!(terminal, through_terminal, ["--compiler", $compiler]);
            each_transcript!(plain, through_json, ["--compiler", $compiler, "--plain"]);

            /// Several at a time, since each is mostly asleep.
            #[test]
            fn paused() {
                let files = fs_err::read_dir(Path::new(ROOT).join("tests/transcripts")).unwrap();
                let players = rayon::ThreadPoolBuilder::new().num_threads(12).build().unwrap();
                let play = |file: std::io::Result<fs_err::DirEntry>| {
                    play(&file.unwrap().path(), with_pauses, &["--compiler", $compiler])
                };
                players.install(|| files.par_bridge().for_each(play));
            }
        }
    };
}

each_way!(gcc, "g++");
each_way!(clang, "clang++");

#[cfg(target_os = "linux")]
mod everywhere {
    use super::*;
    use crate::support::{AARCH64, MICROSOFT, WINDOWS};
    each_transcript!(aarch64, through_json, AARCH64.arguments());
    each_transcript!(windows, through_json, WINDOWS.arguments(), except "literals-stay-put");
    each_transcript!(microsoft, through_json, MICROSOFT.arguments(), except "thread-local");
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn the_version_for_this_processor_is_called() {
    for compiler in crate::support::COMPILERS {
        let mut prompt = Prompt::start(&["--compiler", compiler]);
        prompt.ok(r#"[[gnu::target("default")]] int which() { return 0; }
            [[gnu::target("sse2")]] int which() { return 1; }
            [[gnu::target_clones("avx2", "default")]] int cloned() { return 10; }"#);
        assert_eq!(prompt.value("which() + cloned()"), "11", "{compiler}");
        prompt.ok(r#"[[gnu::target("sse2")]] int which() { return 2; }
            [[gnu::target_clones("avx2", "default")]] int cloned() { return 20; }"#);
        assert_eq!(prompt.value("which() + cloned()"), "22", "{compiler}");
    }
}

#[test]
fn a_session_is_saved_as_a_program_only_if_that_prints_the_same() {
    let folder = folder();
    let mut prompt = Prompt::of(livecpp(&["repl", "--json"]).current_dir(folder.path()));
    let is_program = |prompt: &mut Prompt| prompt.ok(".save saved.cpp").stderr.contains("as a program");
    let session = [
        "std::optional<int> n = 1; if (n) return; int m = 2;\n#define PLACE printf(\"%s:%d\\n\", __FILE__, __LINE__)",
        "if (m) goto out; puts(\"skipped\"); out: if (n) return;",
        "goto out; out:\n\nPLACE;",
    ];
    let printed: String = session.iter().map(|code| prompt.ok(code).stdout).collect();
    for code in [".vars", "template <class T> int pick(T n) { return weigh(n); }", ".undo"] {
        prompt.ok(code);
    }
    assert!(is_program(&mut prompt));
    succeed(
        Command::new(on_path("g++")).args(["-std=c++17", "saved.cpp", "-osaved"]).current_dir(folder.path()),
    );
    assert_eq!(succeed(&mut Command::new(folder.path().join("saved"))), printed);
    prompt.fails("m = 7; throw 1;", "exception");
    assert!(!is_program(&mut prompt));

    let late_overload =
        "struct Key {}; int weigh(...) { return 1; } template <class T> int pick(T n) { return weigh(n); }";
    let sessions: [&[&str]; 4] = [
        &["srand(5);", ".undo"],
        &["puts(__func__);"],
        &["inline int first = puts(\"first\");"],
        &[late_overload, "pick(Key{});", "int weigh(Key) { return 2; }"],
    ];
    for session in sessions {
        let mut prompt = Prompt::of(livecpp(&["repl", "--json"]).current_dir(folder.path()));
        session.iter().for_each(|code| drop(prompt.ok(code)));
        assert!(!is_program(&mut prompt), "{session:?}");
    }
}

#[derive(Default)]
struct Step {
    code: String,
    fails: bool,
    stdout: String,
    value: Option<String>,
    messages: Vec<String>,
}

fn play(file: &Path, way: fn(&[&str], &[Step]), arguments: &[&str]) {
    let text = fs_err::read_to_string(file).unwrap();
    let standard = text.lines().next().and_then(|line| line.strip_prefix("//--- std "));
    way(&[arguments, &["--std", standard.unwrap_or("c++17")]].concat(), &steps(&text));
}

fn steps(text: &str) -> Vec<Step> {
    let mut steps = Vec::<Step>::new();
    for line in text.lines() {
        if let Some(rest) = line.strip_prefix("//--- submit") {
            steps.push(Step { fails: rest == " fails", ..Step::default() });
        } else if let Some(step) = steps.last_mut() {
            match line.split_at_checked(3).map(|(mark, rest)| (mark, rest.strip_prefix(' ').unwrap_or(rest)))
            {
                Some(("//>", printed)) => step.stdout += &format!("{printed}\n"),
                Some(("//=", value)) => step.value = Some(value.to_owned()),
                Some(("//!", message)) => step.messages.push(message.to_owned()),
                _ => step.code += &format!("{line}\n"),
            }
        }
    }
    assert!(!steps.is_empty());
    steps
}

fn through_json(arguments: &[&str], steps: &[Step]) {
    check_replies(Prompt::start(arguments), steps, |prompt, step| prompt.submit(&step.code));
}

/// After each submission, livecpp has the time to finish what it does in the background.
fn with_pauses(arguments: &[&str], steps: &[Step]) {
    let mut command = livecpp(&["repl", "--json"]);
    let log = VerboseLog::of(command.args(arguments));
    check_replies(Prompt::of(&mut command), steps, |prompt, step| {
        log.wait_for_background();
        prompt.submit(&step.code)
    });
}

fn piped_after_padding(arguments: &[&str], steps: &[Step]) {
    let mut prompt = Prompt::start(arguments);
    prompt.send(&padding());
    steps.iter().for_each(|step| prompt.send(&step.code));
    assert!(prompt.reply().ok);
    check_replies(prompt, steps, |prompt, _| prompt.reply());
}

fn check_replies(mut prompt: Prompt, steps: &[Step], reply_to: impl Fn(&mut Prompt, &Step) -> Reply) {
    for step in steps {
        let reply = reply_to(&mut prompt, step);
        let value =
            reply.type_name.zip(reply.value).map(|(type_name, value)| format!("({type_name}) {value}"));
        let (message, context) =
            (&reply.error.message, format!("{}{}{}", step.code, reply.stderr, reply.error.message));
        assert_eq!(
            (reply.ok, &reply.stdout, &value),
            (!step.fails, &step.stdout, &step.value),
            "\n{context}"
        );
        assert!(step.messages.iter().all(|words| message.contains(words)), "\n{context}");
        assert!(
            !format!("{message}{}", reply.stderr).to_lowercase().contains("livecpp"),
            "scaffolding shows:\n{context}"
        );
    }
    assert_eq!(prompt.leave(), Some(0));
}

fn through_terminal(arguments: &[&str], steps: &[Step]) {
    let mut terminal = Terminal::of(livecpp(&["repl"]).args(arguments), 1000);
    for step in steps {
        let shown = terminal.paste(&step.code);
        let value = step.value.iter().map(|value| format!("{value}\n"));
        let expected: String =
            step.stdout.lines().map(|line| format!("{}\n", line.trim_end())).chain(value).collect();
        let has_failed = shown.lines().any(|line| line.starts_with("error: "));
        // Warnings and notes share the screen with the output.
        assert!(has_failed == step.fails && shown.contains(&expected), "\n{}shows:\n{shown}", step.code);
    }
    assert_eq!(terminal.leave(), 0);
}
