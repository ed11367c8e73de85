//! `cargo xtask picture`: types at the prompt inside host-example, and draws the screen as `docs/prompt.svg`.

mod svg;

use crate::setup::{self, tools};
use crate::workspace;
use anyhow::{Context, Result};
use portable_pty::{CommandBuilder, PtySize, native_pty_system};
use std::io::{Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

const SIZE: (u16, u16) = (32, 80);
const PATIENCE: Duration = Duration::from_secs(120);
/// Lets the shapes move apart.
const PLAY: Duration = Duration::from_millis(1200);

const LINES: [&str; 4] = [
    "addObject(0, 0).colorize(1, 0.3, 0.2).set_sides(5).set_radius(8);",
    "for (int i : {-2, -1, 1, 2}) {\raddObject(12 * i, 0).set_sides(5 + i).push(0, 2 * i);\r}",
    "getObjects().size()",
    "?Object::set_speed",
];
const UNFINISHED: (&str, &str) = ("getObjects()[0].set_\t", "set_sides(int");

struct Run {
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    terminal: vt100::Parser,
}

pub fn run() -> Result<()> {
    setup::require([&tools::GXX, &tools::CMAKE, &tools::NINJA, &tools::CLANGD])?;
    let livecpp = workspace::build_livecpp()?;
    let host = workspace::build_cmake_project("host-example", "host-example", &[])?.join("host-example");
    let history = tempfile::tempdir()?;
    let mut command = CommandBuilder::new(livecpp);
    command.args(["repl".as_ref(), host.as_os_str()]);
    command.cwd(workspace::root());
    command.env("TERM", "xterm-256color");
    command.env("XDG_STATE_HOME", history.path());
    command.env_remove("NO_COLOR");
    let pty = native_pty_system().openpty(PtySize { rows: SIZE.0, cols: SIZE.1, ..PtySize::default() })?;
    let mut child = pty.slave.spawn_command(command)?;
    let (mut reader, (sender, output)) = (pty.master.try_clone_reader()?, channel());
    std::thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(size @ 1..) = reader.read(&mut buffer) {
            let _ = sender.send(buffer[..size].to_vec());
        }
    });
    let terminal = vt100::Parser::new(SIZE.0.try_into()?, SIZE.1.try_into()?, 0);
    let mut run = Run { keyboard: pty.master.take_writer()?, output, terminal };
    let picture = run.play();
    run.keyboard.write_all(b"\x03\x04")?;
    child.wait()?;
    let file = workspace::root().join("docs/prompt.svg");
    fs_err::write(&file, picture?)?;
    eprintln!("Wrote {}", file.display());
    Ok(())
}

impl Run {
    fn play(&mut self) -> Result<String> {
        self.wait_for_prompt(1)?;
        for (number, line) in LINES.iter().enumerate() {
            write!(self.keyboard, "{line}\r")?;
            self.wait_for_prompt(number + 2)?;
        }
        write!(self.keyboard, "{}", UNFINISHED.0)?;
        self.wait_until(|screen| screen.contains(UNFINISHED.1))?;
        write!(self.keyboard, "\t\t")?;
        let end = Instant::now() + PLAY;
        self.wait_until(|screen| screen.contains("> set_sides") && Instant::now() > end)?;
        // The rest of the host's frame.
        while let Ok(bytes) = self.output.recv_timeout(Duration::from_millis(5)) {
            self.terminal.process(&bytes);
        }
        Ok(svg::of(self.terminal.screen(), SIZE))
    }

    fn wait_for_prompt(&mut self, count: usize) -> Result<()> {
        self.wait_until(|screen| screen.matches("c++>").count() == count)
    }

    fn wait_until(&mut self, holds: impl Fn(&str) -> bool) -> Result<()> {
        let deadline = Instant::now() + PATIENCE;
        while !holds(&self.terminal.screen().contents()) {
            let left = deadline.checked_duration_since(Instant::now());
            let bytes = left.and_then(|left| self.output.recv_timeout(left).ok());
            let stuck = || format!("the screen stays at:\n{}", self.terminal.screen().contents());
            let bytes = bytes.with_context(stuck)?;
            self.terminal.process(&bytes);
        }
        Ok(())
    }
}
