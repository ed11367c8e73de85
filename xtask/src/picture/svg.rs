//! A terminal's screen as SVG, light or dark as the reader's page is.

use std::fmt::Write;
use vt100::{Cell, Color, Screen};

const CELL: (u32, u32) = (9, 19);
const MARGIN: u32 = 14;

/// `c0` to `c7` are the terminal's named colours.
const STYLE: &str = "\
text { font: 15px ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace; white-space: pre }
svg { fill: #24292f } .paper { fill: #f6f8fa } .bold { font-weight: bold } .faint { opacity: .6 }
.c1 { fill: #cf222e } .c2 { fill: #1a7f37 } .c3 { fill: #9a6700 }
.c4 { fill: #0969da } .c5 { fill: #8250df } .c6 { fill: #1b7c83 }
@media (prefers-color-scheme: dark) {
svg { fill: #e6edf3 } .paper { fill: #161b22 }
.c1 { fill: #ff7b72 } .c2 { fill: #56d364 } .c3 { fill: #e3b341 }
.c4 { fill: #79c0ff } .c5 { fill: #d2a8ff } .c6 { fill: #56d4dd }
}";

pub fn of(screen: &Screen, (rows, columns): (u16, u16)) -> String {
    let (width, height) = corner(rows.into(), columns.into());
    let (width, height) = (width + MARGIN, height + MARGIN);
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\">\n\
         <style>\n{STYLE}\n</style>\n<rect class=\"paper\" width=\"{width}\" height=\"{height}\" rx=\"8\"/>\n"
    );
    for row in 0..rows {
        let cells = (0..columns).filter_map(|column| Some((column, screen.cell(row, column)?)));
        let cells: Vec<_> = cells.filter(|(_, cell)| !cell.contents().trim().is_empty()).collect();
        let is_word = |(at, one): &(u16, &Cell), (next, other): &(u16, &Cell)| {
            at + 1 == *next && paint(one) == paint(other) && dots(one).or(dots(other)).is_none()
        };
        for word in cells.chunk_by(is_word) {
            let ((x, y), first) = (corner(row.into(), word[0].0.into()), word[0].1);
            let text: String = word.iter().map(|(_, cell)| cell.contents()).collect();
            let length = word.len() as u32 * CELL.0;
            if first.inverse() {
                let _ = write!(svg, "<rect x=\"{x}\" y=\"{y}\" width=\"{length}\" height=\"{}\"/>", CELL.1);
            }
            let _ = match dots(first) {
                Some(dots) => write!(svg, "<path {} d=\"{}\"/>", paint(first), dot_path(dots, x, y)),
                None => write!(
                    svg,
                    "<text {} x=\"{x}\" y=\"{}\" textLength=\"{length}\">{}</text>",
                    paint(first),
                    y + 14,
                    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
                ),
            };
        }
        svg.push('\n');
    }
    svg + "</svg>\n"
}

fn corner(row: u32, column: u32) -> (u32, u32) {
    (MARGIN + column * CELL.0, MARGIN + row * CELL.1)
}

fn paint(cell: &Cell) -> String {
    let named = match cell.fgcolor() {
        _ if cell.inverse() => "paper".to_owned(),
        Color::Idx(index @ 0..16) => format!("c{}", index % 8),
        Color::Idx(index) => return format!("fill=\"{}\"", in_palette(index)),
        _ => String::new(),
    };
    let classes = [&*named, if cell.bold() { "bold" } else { "" }, if cell.dim() { "faint" } else { "" }];
    format!("class=\"{}\"", classes.join(" ").trim())
}

/// After the named colours come a cube of six levels, and then greys.
fn in_palette(index: u8) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let [red, green, blue] = match index.checked_sub(232) {
        Some(grey) => [8 + 10 * grey; 3],
        None => [36, 6, 1].map(|unit| level((index - 16) / unit % 6)),
    };
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// Braille is drawn, since few fonts have it.
fn dots(cell: &Cell) -> Option<u32> {
    u32::from(cell.contents().chars().next()?).checked_sub(0x2800).filter(|dots| *dots < 0x100)
}

fn dot_path(dots: u32, x: u32, y: u32) -> String {
    const PLACES: [(u32, u32); 8] = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)];
    let set = PLACES.iter().enumerate().filter(|(bit, _)| dots >> bit & 1 == 1);
    set.map(|(_, (across, down))| format!("M{} {}h3v3h-3z", x + across * CELL.0 / 2, y + down * CELL.1 / 4))
        .collect()
}
