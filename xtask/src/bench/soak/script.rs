//! The soak's submissions, each with the reply that it must get.

use crate::bench::json_prompt::JsonPrompt;
use anyhow::{Result, ensure};

pub const PREAMBLE: &str = include_str!("../../../fixtures/soak-preamble.cpp");

/// Code that fails, and the kind of error that it must give.
const FAULTS: [(&str, &str); 9] = [
    (r#"throw std::runtime_error("soak");"#, "exception"),
    ("*nowhere = 1;", "signal"),
    ("total /= zero;", "signal"),
    ("assert(zero == 1);", "signal"),
    ("std::abort();", "signal"),
    ("std::exit(1);", "signal"),
    ("overflow_stack(0);", "signal"),
    ("never_declared();", "compile"),
    ("never_defined();", "link"),
];

pub struct Submission {
    code: String,
    expected: Expected,
}

enum Expected {
    Success,
    Value(u64),
    Output(String),
    Error(&'static str),
}

/// Keeps its own account of what the session must hold.
#[derive(Default)]
pub struct Script {
    total: u64,
    /// Every `kept<N>` declared so far, by its N, which is also its value.
    kept: Vec<u64>,
}

impl Script {
    /// Submissions are numbered from 1, and come in tens: later ones of a ten use what earlier ones declared.
    pub fn submission(&mut self, number: u32) -> Submission {
        let n = u64::from(number);
        let ten = number / 10;
        let (code, expected) = match number % 10 {
            1 => {
                self.kept.push(n);
                (format!("long kept{n} = {n}; history.push_back(&kept{n});"), Expected::Success)
            }
            2 => {
                self.total += n;
                (format!("total += {n}"), Expected::Value(self.total))
            }
            3 => (format!("long scaled(long x) {{ return x * {n}; }}"), Expected::Success),
            4 => (format!("scaled({n})"), Expected::Value(n * (n - 1))),
            5 => {
                (format!("struct Box{ten} {{ long content; }}; Box{ten} box{ten}{{{n}}};"), Expected::Success)
            }
            6 => (format!("[](long x) {{ return x + {n}; }}(box{ten}.content)"), Expected::Value(2 * n - 1)),
            7 => (
                format!(r#"std::printf("%ld\n", total + {n});"#),
                Expected::Output(format!("{}\n", self.total + n)),
            ),
            8 => {
                let old = self.kept[fastrand::usize(..self.kept.len())];
                (format!("kept{old} + {n}"), Expected::Value(old + n))
            }
            9 => (format!("history.size() + {n}"), Expected::Value(self.kept.len() as u64 + n)),
            _ => {
                let (code, kind) = FAULTS[ten as usize % FAULTS.len()];
                (code.to_owned(), Expected::Error(kind))
            }
        };
        Submission { code, expected }
    }

    /// Reads every `kept<N>` once more, and the total.
    pub fn final_check(&self) -> Submission {
        let code = "long sum = total; for (long* kept : history) sum += *kept;\nsum".to_owned();
        Submission { code, expected: Expected::Value(self.total + self.kept.iter().sum::<u64>()) }
    }
}

impl Submission {
    pub fn check(&self, prompt: &mut JsonPrompt) -> Result<()> {
        let reply = prompt.submit(&self.code)?;
        let (field, text) = match &self.expected {
            Expected::Success => ("/stdout", String::new()),
            Expected::Value(value) => ("/value", value.to_string()),
            Expected::Output(output) => ("/stdout", output.clone()),
            Expected::Error(kind) => ("/error/kind", kind.to_string()),
        };
        let must_succeed = !matches!(self.expected, Expected::Error(_));
        ensure!(
            reply["ok"] == must_succeed && reply.pointer(field).is_some_and(|found| *found == text),
            "`{}` should give {text:?} at {field}, but the reply was {reply}",
            self.code
        );
        Ok(())
    }
}
