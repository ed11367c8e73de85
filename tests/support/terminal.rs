//! The prompt in a pseudo-terminal, seen as a person would see it.

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use std::io::{Read, Write};
use std::process::Command;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);
const PROMPT: &str = "c++>";

pub struct Terminal {
    pub child: Box<dyn Child + Send + Sync>,
    pub screen: vt100::Parser,
    keys: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    _master: Box<dyn MasterPty + Send>,
}

impl Terminal {
    /// Returns once the first prompt shows.
    pub fn of(command: &Command, rows: u16) -> Self {
        let mut this = Self::open(command, rows);
        this.wait_until(|terminal| terminal.is_at_prompt());
        this
    }

    pub fn open(command: &Command, rows: u16) -> Self {
        let size = PtySize { rows, cols: 160, ..PtySize::default() };
        let pty = native_pty_system().openpty(size).unwrap();
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.cwd(command.get_current_dir().unwrap());
        builder.env("TERM", "xterm-256color");
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => builder.env(name, value),
                None => builder.env_remove(name),
            }
        }
        let child = pty.slave.spawn_command(builder).unwrap();
        let (mut reader, (sender, output)) = (pty.master.try_clone_reader().unwrap(), channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(size @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send(buffer[..size].to_vec());
            }
        });
        let (keys, screen) = (
            pty.master.take_writer().unwrap(),
            vt100::Parser::new(rows.try_into().unwrap(), size.cols.try_into().unwrap(), 0),
        );
        Self { child, screen, keys, output, _master: pty.master }
    }

    pub fn press(&mut self, keys: &str) {
        self.keys.write_all(keys.as_bytes()).unwrap();
    }

    /// Types the text and Enter, and returns the lines that appear between it and the next prompt.
    #[track_caller]
    pub fn enter(&mut self, text: &str) -> String {
        self.exchange(&text.replace('\n', "\r"), text.split('\n').count())
    }

    #[track_caller]
    pub fn paste(&mut self, text: &str) -> String {
        self.exchange(&format!("\x1b[200~{text}\x1b[201~"), text.split('\n').count())
    }

    /// The screen must be tall enough not to scroll.
    #[track_caller]
    fn exchange(&mut self, keys: &str, typed_rows: usize) -> String {
        let first = self.row() + typed_rows;
        self.press(&format!("{keys}\r"));
        self.wait_until(|terminal| terminal.row() >= first && terminal.is_at_prompt());
        self.rows()[first..self.row()].iter().map(|row| format!("{row}\n")).collect()
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) {
        self.wait_until(|terminal| terminal.screen.screen().contents().contains(text));
    }

    #[track_caller]
    pub fn wait_until(&mut self, holds: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !holds(self) {
            match self.output.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(bytes) => self.screen.process(&bytes),
                Err(_) => panic!("the terminal stays at:\n{}", self.screen.screen().contents()),
            }
        }
    }

    pub fn is_at_prompt(&self) -> bool {
        self.current_line() == PROMPT
    }

    pub fn current_line(&self) -> String {
        self.rows().swap_remove(self.row())
    }

    fn row(&self) -> usize {
        self.screen.screen().cursor_position().0.into()
    }

    fn rows(&self) -> Vec<String> {
        self.screen.screen().rows(0, u16::MAX).map(|row| row.trim_end().to_owned()).collect()
    }

    /// Presses Ctrl-D, and returns the exit status.
    pub fn leave(&mut self) -> u32 {
        self.press("\x04");
        let status = self.child.wait().unwrap().exit_code();
        while let Ok(bytes) = self.output.recv_timeout(Duration::from_secs(1)) {
            self.screen.process(&bytes);
        }
        status
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = self.child.kill();
        }
    }
}
