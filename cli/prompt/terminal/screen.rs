//! Draws the editor at the foot of the output. It only moves the cursor from where it is, so it asks the terminal
//! nothing, and a host may keep part of the screen for itself.

use anstream::ColorChoice;
use anstyle::Style;
use std::fmt::Write as _;
use std::io::{self, Write as _};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

pub type Line = Vec<(Style, String)>;

#[derive(Default)]
pub struct View {
    pub lines: Vec<Line>,
    /// The line, and the piece of it that the cursor stands before.
    pub cursor: (usize, usize),
    /// These come after the lines, and are cut off at the right edge.
    pub notes: Vec<Line>,
}

#[derive(Clone, Default)]
pub struct Screen(Arc<Mutex<Shown>>);

#[derive(Default)]
struct Shown {
    view: Option<View>,
    rows: Vec<Row>,
    cursor_row: usize,
    /// How many rows of a view that is too tall lie above the screen.
    scrolled: usize,
}

#[derive(Clone, Default, PartialEq)]
struct Row {
    text: String,
    width: usize,
    /// The terminal itself goes on to the next row, so a copied line stays whole.
    wraps: bool,
}

/// Columns and rows.
pub fn size() -> (usize, usize) {
    let known = crossterm::terminal::window_size().map(|size| (size.columns, size.rows));
    let known = known
        .or_else(|_| crossterm::terminal::size())
        .ok()
        .filter(|&(columns, rows)| columns > 1 && rows > 0);
    known.map_or((80, 24), |(columns, rows)| (columns.into(), rows.into()))
}

pub fn has_colour() -> bool {
    static CHOICE: LazyLock<ColorChoice> = LazyLock::new(|| anstream::AutoStream::choice(&io::stdout()));
    *CHOICE != ColorChoice::Never
}

pub fn send(bytes: impl AsRef<[u8]>) {
    let mut stdout = anstream::AutoStream::always_ansi(io::stdout().lock());
    let _ = stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush());
}

impl Screen {
    pub fn show(&self, view: View) {
        let mut shown = self.shown();
        shown.view = Some(view);
        send(shown.draw(size()));
    }

    /// Leaves the whole view as part of the output. `then` is sent along.
    pub fn finish(&self, view: View, then: &str) {
        let mut shown = self.shown();
        shown.view = Some(view);
        send(shown.draw((size().0, usize::MAX)) + then + "\r\n");
        *shown = Shown::default();
    }

    pub fn print_above(&self, bytes: &[u8]) {
        let mut shown = self.shown();
        if shown.view.is_none() {
            return send(bytes);
        }
        let ending = if bytes.ends_with(b"\n") { "" } else { "\n" };
        send([shown.erase().as_bytes(), bytes, ending.as_bytes(), shown.draw(size()).as_bytes()].concat());
    }

    pub fn clear(&self) {
        let mut shown = self.shown();
        *shown = Shown::default();
        send("\x1b[H\x1b[2J");
    }

    /// Most terminals have wrapped the lines anew.
    pub fn resized(&self) {
        let mut shown = self.shown();
        let cursor_row = shown.view.as_ref().map_or(0, |view| lay_out(view, size().0).1.0);
        shown.cursor_row = cursor_row.saturating_sub(shown.scrolled);
        send(shown.erase());
    }

    fn shown(&self) -> MutexGuard<'_, Shown> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Shown {
    fn erase(&mut self) -> String {
        self.rows.clear();
        self.go_to(0) + "\x1b[J"
    }

    /// Writes only from the first row that has changed.
    fn draw(&mut self, (columns, height): (usize, usize)) -> String {
        let Some(view) = &self.view else { return String::new() };
        let (mut rows, (row, column)) = lay_out(view, columns);
        let lowest = (row + 1 + view.notes.len().min(height / 2)).saturating_sub(height);
        self.scrolled = self.scrolled.min(rows.len().saturating_sub(height)).clamp(lowest.min(row), row);
        rows.drain(..self.scrolled);
        rows.truncate(height);
        let mut out = String::new();
        if rows.len() < self.rows.len() {
            out += &(self.go_to(rows.len()) + "\x1b[J");
            self.rows.truncate(rows.len());
        }
        if rows != self.rows {
            let same = rows.iter().zip(&self.rows).take_while(|(new, old)| new == old).count();
            out += &self.go_to(same.min(self.rows.len().saturating_sub(1)));
            for (index, Row { text, width, wraps }) in rows.iter().enumerate().skip(self.cursor_row) {
                let line_break = if *wraps || index + 1 == rows.len() { "" } else { "\r\n" };
                let _ = write!(out, "{text}{}{line_break}", if *width < columns { "\x1b[K" } else { "" });
            }
            self.cursor_row = rows.len() - 1;
        }
        self.rows = rows;
        out += &self.go_to(row - self.scrolled);
        out + &if column > 0 { format!("\x1b[{column}C") } else { String::new() }
    }

    fn go_to(&mut self, row: usize) -> String {
        let from = std::mem::replace(&mut self.cursor_row, row);
        match from.abs_diff(row) {
            0 => "\r".to_owned(),
            rows => format!("\r\x1b[{rows}{}", if row < from { 'A' } else { 'B' }),
        }
    }
}

/// The rows, and the cursor's row and column.
fn lay_out(view: &View, columns: usize) -> (Vec<Row>, (usize, usize)) {
    let (mut rows, mut cursor, has_colour) = (Vec::new(), (0, 0), has_colour());
    for (number, line) in view.lines.iter().chain(&view.notes).enumerate() {
        let mut row = Row::default();
        'line: for (index, (style, text)) in line.iter().enumerate() {
            let style = if has_colour { *style } else { Style::new() };
            let mut is_at_cursor = (number, index) == view.cursor;
            // The cursor needs a cell even where there is no character.
            let cells = text
                .graphemes(true)
                .map(printable)
                .chain((is_at_cursor && text.is_empty()).then(|| " ".into()));
            let _ = write!(row.text, "{style}");
            for cell in cells {
                let width = cell.width();
                if number >= view.lines.len() && row.width + width + 2 > columns {
                    let _ = write!(row.text, "…{style:#}");
                    break 'line;
                }
                if row.width + width > columns {
                    let _ = write!(row.text, "{style:#}{:1$}", "", columns.saturating_sub(row.width));
                    rows.push(Row { width: columns, wraps: true, ..row });
                    row = Row { text: style.to_string(), ..Row::default() };
                }
                if std::mem::take(&mut is_at_cursor) {
                    cursor = (rows.len(), row.width);
                }
                row.text += &cell;
                row.width += width;
            }
            let _ = write!(row.text, "{style:#}");
        }
        rows.push(row);
    }
    (rows, cursor)
}

/// A control character in pasted text must not command the terminal.
fn printable(grapheme: &str) -> std::borrow::Cow<'_, str> {
    match grapheme {
        "\t" => super::buffer::INDENT.into(),
        _ if grapheme.contains(char::is_control) => "\u{fffd}".into(),
        _ => grapheme.into(),
    }
}
