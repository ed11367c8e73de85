//! Plays each file of `tests/transcripts` with one compiler through `--json`, and with the other piped all at once
//! into a long session. A third of them are also pasted into a terminal.
//!
//! - `//--- submit` starts a submission that must succeed; the `//> ` lines after it are its exact stdout.
//! - A `//= ` line is the value that it prints, as `(type) value`.
//! - `//--- submit fails` starts one that must fail; its message must hold each `//! ` line.
//! - A first line `//--- std c++20` sets the standard; otherwise C++17.
//!
//! Each of [`CROSS_TARGETS`] plays a few files too. `LIVECPP_ALL_TRANSCRIPTS=1` plays every file in every way.

mod support;

use libtest_mimic::{Arguments, Trial};
use std::path::Path;
use support::{COMPILERS, CROSS_TARGETS, Prompt, ROOT, Reply, Terminal, livecpp, padding};

#[derive(Default)]
struct Step {
    code: String,
    fails: bool,
    stdout: String,
    value: Option<String>,
    messages: Vec<String>,
}

type Play = fn(&[&str], &[Step]);

fn main() {
    let mut trials = Vec::new();
    for file in fs_err::read_dir(Path::new(ROOT).join("tests/transcripts")).unwrap() {
        let path = file.unwrap().path();
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let mut add = |name: String, play: Play, arguments: Vec<&'static str>| {
            let text = fs_err::read_to_string(&path).unwrap();
            trials.push(Trial::test(format!("{stem} {name}"), move || {
                let standard = text.lines().next().and_then(|line| line.strip_prefix("//--- std "));
                play(&[&arguments[..], &["--std", standard.unwrap_or("c++17")]].concat(), &steps(&text));
                Ok(())
            }));
        };
        let plays_all = std::env::var_os("LIVECPP_ALL_TRANSCRIPTS").is_some();
        for (turn, compiler) in (stem.len()..).zip(COMPILERS) {
            let ways: [(&str, Play, bool); 3] = [
                ("json", through_json, turn % 2 == 0),
                ("piped", piped_after_padding, turn % 2 == 1),
                ("terminal", through_terminal, turn % 6 == 0),
            ];
            for (way, play, _) in ways.into_iter().filter(|(_, _, is_its_turn)| plays_all || *is_its_turn) {
                add(format!("{compiler} {way}"), play, vec!["--compiler", compiler]);
            }
        }
        for target in CROSS_TARGETS.iter().filter(|target| target.plays(stem)) {
            add(target.name.to_owned(), through_json, target.arguments());
        }
    }
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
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

fn piped_after_padding(arguments: &[&str], steps: &[Step]) {
    let mut prompt = Prompt::start(arguments);
    prompt.send(&padding());
    steps.iter().for_each(|step| prompt.send(&step.code));
    assert!(prompt.reply().ok);
    check_replies(prompt, steps, |prompt, _| prompt.reply());
}

fn check_replies(mut prompt: Prompt, steps: &[Step], reply_to: fn(&mut Prompt, &Step) -> Reply) {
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
