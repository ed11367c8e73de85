//! Turns the text being edited into styled lines.

use super::PROMPT;
use super::screen::{Line, View};
use crate::prompt::highlight::styles;
use crate::session::syntax::lexer::spans::brackets;
use anstyle::{AnsiColor, Style};
use std::ops::Range;

const CONTINUATION: &str = " ..> ";

pub const FAINT: Style = Style::new().dimmed();

/// `marked` is underlined. `ghost` follows the text, faintly.
pub fn view(text: &str, cursor: usize, marked: &[Range<usize>], ghost: &str) -> View {
    let prompt = |text: &str, style: Style| -> Line { vec![(style, text.to_owned())] };
    let mut view =
        View { lines: vec![prompt(PROMPT, AnsiColor::Green.on_default().bold())], ..View::default() };
    let styles = styles(text);
    let line_ends = text.match_indices('\n').flat_map(|(at, _)| [at, at + 1]);
    let ranges = styles.iter().map(|(_, span)| span).chain(marked);
    let mut cuts: Vec<_> =
        ranges.flat_map(|it| [it.start, it.end]).chain(line_ends).chain([cursor]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    for piece in cuts.windows(2).map(|pair| pair[0]..pair[1]) {
        let style = styles[styles.partition_point(|(_, span)| span.end <= piece.start)].0;
        let style =
            if marked.iter().any(|it| it.contains(&piece.start)) { style.bold().underline() } else { style };
        push(&mut view, (style, text[piece.clone()].trim_end_matches('\n')), piece.start == cursor);
        if &text[piece] == "\n" {
            view.lines.push(prompt(CONTINUATION, FAINT));
        }
    }
    push(&mut view, (FAINT, ghost), cursor == text.len());
    view
}

fn push(view: &mut View, (style, text): (Style, &str), is_at_cursor: bool) {
    let last = view.lines.len() - 1;
    if is_at_cursor {
        view.cursor = (last, view.lines[last].len());
    }
    view.lines[last].push((style, text.to_owned()));
}

/// The bracket under or before the cursor, and its partner.
pub fn matching_brackets(text: &str, cursor: usize) -> Vec<Range<usize>> {
    let pairs: Vec<_> = brackets(text).into_iter().filter_map(|(open, close)| Some([open, close?])).collect();
    let places = [Some(cursor), cursor.checked_sub(1)].into_iter().flatten();
    let mut found = places.filter_map(|at| pairs.iter().find(|pair| pair.contains(&at)));
    found.next().into_iter().flatten().map(|&at| at..at + 1).collect()
}

pub fn note(text: &str) -> Line {
    vec![(FAINT, format!("{:1$}{text}", "", PROMPT.len()))]
}
