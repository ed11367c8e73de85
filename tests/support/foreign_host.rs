//! Checks for the cross-built projects, which all have `frames`, `on_frame`, `last_answer` and `never_return`.

pub use super::eventually;
use super::{Prompt, Reply};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::time::Duration;

pub fn the_host_calls_the_latest_body(prompt: &mut Prompt) {
    prompt.ok("int answer() { return 1; } on_frame = answer;");
    for (code, answer) in [("int answer() { return 2; }", "2"), ("int answer() { return 3; }", "3")] {
        prompt.ok(code);
        eventually(|| prompt.value("last_answer.load()") == answer);
    }
}

pub fn each_stops_at_one_interrupt(prompt: &mut Prompt, loops: &[(&str, usize)]) {
    for &(code, times) in loops {
        for _ in 0..times {
            start_running(prompt, code);
            let error = interrupt(prompt, Duration::from_secs(60)).expect(code).error;
            assert!(
                error.kind == "interrupted" && !error.message.contains("unfinished"),
                "{code}\n{error:?}"
            );
        }
        assert_host_runs(prompt);
    }
}

pub fn the_host_is_abandoned_at_the_second(prompt: &mut Prompt) {
    enter_never_return(prompt);
    assert!(interrupt(prompt, Duration::from_millis(300)).is_none());
    let message = interrupt(prompt, Duration::from_secs(60)).unwrap().error.message;
    assert!(message.contains("as they were: never_return("), "{message}");
}

/// Returns once the host's own function has begun, since it makes the mark itself.
pub fn enter_never_return(prompt: &mut Prompt) {
    let mark = format!("{}/entered-{}", super::SCRATCH, prompt.child.id());
    prompt.send(&format!("never_return({mark:?});"));
    eventually(|| std::fs::remove_file(&mark).is_ok());
}

pub fn start_running(prompt: &mut Prompt, code: &str) {
    let mark = format!("{}/running-{}", super::SCRATCH, prompt.child.id());
    prompt.send(&format!("std::fclose(std::fopen({mark:?}, \"w\")); {code}"));
    eventually(|| std::fs::remove_file(&mark).is_ok());
    std::thread::sleep(Duration::from_micros(fastrand::u64(..5000)));
}

pub fn interrupt(prompt: &mut Prompt, patience: Duration) -> Option<Reply> {
    kill(Pid::from_raw(prompt.child.id().cast_signed()), Signal::SIGINT).unwrap();
    prompt.reply_within(patience)
}

/// The main thread still gets its lock.
#[track_caller]
pub fn assert_host_runs(prompt: &mut Prompt) {
    let before = prompt.value("frames.load()");
    eventually(|| prompt.value("frames.load()") != before);
}
