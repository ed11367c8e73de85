//! Works a contender's prompt through a pseudo-terminal, as a person would.

use super::contender::Contender;
use super::lines::find_answer;
use anyhow::{Context, Result, ensure};
use portable_pty::{Child, PtySize, native_pty_system};
use std::io::{Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};
use tempfile::TempDir;

const SLOW_KEYS: usize = 3;
const KEY_GAP: Duration = Duration::from_millis(60);
const ENTER_GAP: Duration = Duration::from_millis(150);
const ECHO_GAP: Duration = Duration::from_millis(50);

/// Long enough for a first start, which builds a host and precompiles headers.
const PROMPT_TIMEOUT: Duration = Duration::from_secs(120);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);

const ENABLE_BRACKETED_PASTE: &str = "\x1b[?2004h";
const END_OF_INPUT: &str = "\x04";

#[derive(Clone, Copy, PartialEq)]
pub enum Entry {
    Typed,
    Pasted,
    /// For a prompt that starts work at Enter: pasted, with Enter once the echo is over.
    Echoed,
}

pub struct Answer {
    pub value: u32,
    pub delay: Duration,
}

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    /// Output as it is read, with the time of reading.
    chunks: Receiver<(Instant, Vec<u8>)>,
    /// What was printed since the current line began.
    output: Vec<u8>,
    prompt: &'static str,
    wants_bracketed_paste: bool,
    _scratch: TempDir,
}

impl Terminal {
    /// Starts the contender and waits for its first prompt.
    pub fn open(contender: &Contender) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        // Wide enough that no line wraps: the first line break is then the one that Enter causes.
        let pty = native_pty_system().openpty(PtySize { rows: 50, cols: 250, ..PtySize::default() })?;
        let mut terminal = Self {
            child: pty.slave.spawn_command(contender.command_in(scratch.path()))?,
            keyboard: pty.master.take_writer()?,
            chunks: read_in_background(pty.master.try_clone_reader()?),
            output: Vec::new(),
            prompt: contender.prompt,
            wants_bracketed_paste: false,
            _scratch: scratch,
        };
        // Otherwise reading would not end when the contender does.
        drop(pty.slave);
        terminal.wait_for_prompt(|output| Some(output))?;
        terminal.wants_bracketed_paste = terminal.output().contains(ENABLE_BRACKETED_PASTE);
        Ok(terminal)
    }

    /// Enters a line that prints nothing.
    pub fn declare(&mut self, code: &str) -> Result<()> {
        self.enter(code, Entry::Pasted)?;
        self.wait_for_next_prompt()
    }

    /// Enters a line and times its answer. `None` if the prompt came back without one.
    pub fn ask(&mut self, code: &str, entry: Entry) -> Result<Option<Answer>> {
        let entered = self.enter(code, entry)?;
        let answer = self.wait_for(ANSWER_TIMEOUT, find_answer);
        self.wait_for_next_prompt()?;
        Ok(answer.map(|(value, printed)| Answer { value, delay: printed - entered }))
    }

    pub fn press(&mut self, keys: &str) -> Result<()> {
        Ok(self.keyboard.write_all(keys.as_bytes())?)
    }

    /// Presses a key, and times the first output with `shown` in it, whatever its styles.
    pub fn time_key(&mut self, key: &str, shown: &str) -> Result<Duration> {
        self.chunks.try_iter().for_each(drop);
        self.output.clear();
        let pressed = Instant::now();
        self.press(key)?;
        let find = |output: &str| anstream::adapter::strip_str(output).to_string().find(shown);
        let seen = self.wait_for(PROMPT_TIMEOUT, find);
        Ok(seen.with_context(|| format!("`{shown}` did not appear in {:?}", self.output()))?.1 - pressed)
    }

    /// What was printed after the echo of the current line.
    pub fn reply(&self) -> String {
        after_echo(&self.output()).unwrap_or_default().to_owned()
    }

    fn output(&self) -> String {
        String::from_utf8_lossy(&self.output).into_owned()
    }

    /// Returns when Enter was pressed. A pasted line and its Enter arrive together.
    fn enter(&mut self, code: &str, entry: Entry) -> Result<Instant> {
        self.chunks.try_iter().for_each(drop);
        self.output.clear();
        let last_keys = match entry {
            Entry::Pasted if self.wants_bracketed_paste => format!("\x1b[200~{code}\x1b[201~\r"),
            Entry::Pasted => format!("{code}\r"),
            Entry::Echoed => {
                self.press(code)?;
                thread::sleep(ECHO_GAP);
                "\r".to_owned()
            }
            Entry::Typed => {
                self.type_slowly(code)?;
                "\r".to_owned()
            }
        };
        let entered = Instant::now();
        self.keyboard.write_all(last_keys.as_bytes())?;
        Ok(entered)
    }

    fn type_slowly(&mut self, code: &str) -> Result<()> {
        let (start, slow_keys) = code.as_bytes().split_at(code.len() - SLOW_KEYS);
        self.keyboard.write_all(start)?;
        for &key in slow_keys {
            thread::sleep(KEY_GAP);
            self.keyboard.write_all(&[key])?;
        }
        thread::sleep(ENTER_GAP);
        let printed: Vec<u8> = self.chunks.try_iter().flat_map(|(_, chunk)| chunk).collect();
        ensure!(find_answer(&String::from_utf8_lossy(&printed)).is_none(), "`{code}` ran before Enter");
        Ok(())
    }

    /// Line editors redraw the prompt as they echo, so only one on a later row counts.
    fn wait_for_next_prompt(&mut self) -> Result<()> {
        self.wait_for_prompt(after_echo)
    }

    fn wait_for_prompt(&mut self, searched_part: fn(&str) -> Option<&str>) -> Result<()> {
        let prompt = self.prompt;
        self.wait_for(PROMPT_TIMEOUT, |output| searched_part(output)?.find(prompt))
            .with_context(|| format!("`{prompt}` did not appear. The output was {:?}", self.output()))?;
        Ok(())
    }

    /// Reads until `find` succeeds, and tells when the deciding output came.
    /// `None` if the time is up or the contender has exited.
    fn wait_for<T>(&mut self, timeout: Duration, find: impl Fn(&str) -> Option<T>) -> Option<(T, Instant)> {
        let mut read_at = Instant::now();
        let deadline = read_at + timeout;
        loop {
            if let Some(found) = find(&self.output()) {
                return Some((found, read_at));
            }
            let (time, chunk) =
                self.chunks.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok()?;
            read_at = time;
            self.output.extend(chunk);
        }
    }
}

impl Drop for Terminal {
    /// Lets the contender clean up after itself before insisting. Errors mean that it has gone already.
    fn drop(&mut self) {
        let _ = self.keyboard.write_all(END_OF_INPUT.as_bytes());
        self.wait_for(ANSWER_TIMEOUT, |_| None::<()>);
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn after_echo(output: &str) -> Option<&str> {
    output.split_once('\n').map(|(_, later_rows)| later_rows)
}

fn read_in_background(mut screen: Box<dyn Read + Send>) -> Receiver<(Instant, Vec<u8>)> {
    let (sender, chunks) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(size @ 1..) = screen.read(&mut buffer) {
            if sender.send((Instant::now(), buffer[..size].to_vec())).is_err() {
                break;
            }
        }
    });
    chunks
}
