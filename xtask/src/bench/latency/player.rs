//! One column of the tables: a prompt, the way lines are given to it, and how long each took.

use super::super::contender::Contender;
use super::super::lines::{self, Line};
use super::super::report::median;
use super::super::terminal::{Answer, Entry, Terminal};
use super::piped::Piped;
use super::rcrl::Rcrl;
use anyhow::{Context, Result, ensure};
use std::thread;
use std::time::Duration;

/// Before every line, so that no player is timed against the background work of the one before.
const IDLE: Duration = Duration::from_millis(70);

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Jit,
    Rcrl,
    Typed,
    Pasted,
    Pipe,
    Json,
    /// Pasted into a new prompt, after another with the same cache has run the same lines.
    Again,
    PastedInProject,
    JsonInProject,
}

pub struct Player {
    pub way: Way,
    /// The compiler, or the JIT.
    pub name: String,
    /// Each line with its round and its milliseconds.
    pub played: Vec<(Line, u32, f64)>,
    /// Lines that a JIT once got wrong, on which it is not timed.
    wrong_lines: Vec<&'static str>,
    prompt: Prompt,
}

enum Prompt {
    Terminal(Terminal),
    Piped(Piped),
    Rcrl(Rcrl),
}

impl Player {
    pub fn start(way: Way, name: &str, contender: &Contender) -> Result<Self> {
        let includes = lines::includes();
        let prompt = match way {
            Way::Rcrl => Prompt::Rcrl(Rcrl::start(name)?),
            Way::Pipe | Way::Json | Way::JsonInProject => {
                let mut piped = Piped::open(contender, way != Way::Pipe)?;
                includes.iter().try_for_each(|line| piped.send(line))?;
                piped
                    .ask(r#"std::puts("@1@");"#)?
                    .with_context(|| format!("{} did not start", contender.name))?;
                Prompt::Piped(piped)
            }
            _ => {
                let mut terminal = Terminal::open(contender).with_context(|| contender.name.clone())?;
                includes.iter().try_for_each(|line| terminal.declare(line))?;
                Prompt::Terminal(terminal)
            }
        };
        Ok(Self { way, name: name.to_owned(), played: Vec::new(), wrong_lines: Vec::new(), prompt })
    }

    pub fn play(&mut self, line: &Line, round: u32) -> Result<()> {
        if self.wrong_lines.contains(&line.name) {
            return Ok(());
        }
        thread::sleep(IDLE);
        let code = line.code();
        let entry = match self.way {
            Way::Jit => Entry::Echoed,
            Way::Typed => Entry::Typed,
            _ => Entry::Pasted,
        };
        let (answer, reply) = match &mut self.prompt {
            Prompt::Terminal(terminal) => (terminal.ask(&code, entry)?, terminal.reply()),
            Prompt::Piped(piped) => (piped.ask(&code)?, String::new()),
            Prompt::Rcrl(rcrl) => {
                (Some(Answer { value: line.answer, delay: rcrl.time(line)? }), String::new())
            }
        };
        match answer {
            Some(answer) if answer.value == line.answer => {
                self.played.push((line.clone(), round, answer.delay.as_secs_f64() * 1e3));
            }
            _ => {
                let mistake =
                    format!("expected {}, but got {:?} {reply:?}", line.answer, answer.map(|it| it.value));
                ensure!(self.way == Way::Jit, "livecpp, {}: `{code}`: {mistake}", self.name);
                eprintln!("{} is not timed on {}: {mistake}", self.name, line.name);
                self.wrong_lines.push(line.name);
                self.played.retain(|(played, ..)| played.name != line.name);
            }
        }
        Ok(())
    }

    /// The median of the later rounds, or the time in the first.
    pub fn time(&self, line: &str, is_first: bool) -> Option<f64> {
        let played = self.played.iter().filter(|(it, round, _)| it.name == line && (*round == 0) == is_first);
        median(played.map(|(.., milliseconds)| *milliseconds).collect())
    }
}
