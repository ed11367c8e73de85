//! The list of completions under the line.

use super::buffer::Buffer;
use super::screen::{self, Line};
use super::view::{FAINT, note};
use crate::prompt::complete::{Candidate, Completions};
use anstyle::Style;

const MOST_ROWS: usize = 8;

pub struct Menu {
    start: usize,
    candidates: Vec<Candidate>,
    pub selected: Option<usize>,
}

impl Menu {
    pub fn of(completions: Completions) -> Self {
        Self { start: completions.start, candidates: completions.candidates, selected: None }
    }

    pub fn is_empty(&self) -> bool {
        self.candidates.is_empty()
    }

    /// Types what all the candidates start with. Returns the one, if there is only one.
    pub fn extend(&mut self, buffer: &mut Buffer) -> Option<&Candidate> {
        let (first, last) = self.candidates.first().zip(self.candidates.last())?;
        let shared = first.text.chars().zip(last.text.chars()).take_while(|(one, other)| one == other);
        let shared = String::from_iter(shared.map(|(letter, _)| letter));
        let only = Some(first).filter(|_| self.candidates.len() == 1);
        self.put(only.map_or(&shared, |it| &it.text), only.and_then(|it| it.closer), buffer);
        only
    }

    pub fn step(&mut self, is_back: bool, buffer: &mut Buffer) {
        let count = self.candidates.len();
        let index = match (self.selected, is_back) {
            (None, false) => 0,
            (Some(index), false) => (index + 1) % count,
            (selected, true) => (selected.unwrap_or(0) + count - 1) % count,
        };
        self.selected = Some(index);
        self.put(&self.candidates[index].text, self.candidates[index].closer, buffer);
    }

    pub fn chosen(&self) -> Option<&Candidate> {
        self.candidates.get(self.selected?)
    }

    /// After more of the word has been typed.
    pub fn narrow(&mut self, buffer: &Buffer) {
        self.candidates.retain(|candidate| candidate.text.starts_with(&buffer.before_cursor()[self.start..]));
        self.selected = None;
    }

    pub fn lines(&self) -> Vec<Line> {
        let height = most_rows();
        let first = self.selected.map_or(0, |index| index / height * height);
        let row = |(index, candidate): (usize, &Candidate)| {
            let is_chosen = self.selected == Some(index);
            let style = if is_chosen { Style::new().invert() } else { Style::new() };
            let more = match candidate.signatures.len() {
                0 | 1 => String::new(),
                count => format!("  +{}", count - 1),
            };
            vec![
                (Style::new(), (if is_chosen { "   > " } else { "     " }).to_owned()),
                (style, candidate.text.clone()),
                (FAINT, candidate.signatures.first().cloned().unwrap_or_default() + &more),
            ]
        };
        let mut lines: Vec<_> =
            self.candidates.iter().enumerate().skip(first).take(height).map(row).collect();
        let count = self.candidates.len();
        let place = (count > height).then(|| format!("({}-{} of {count}) ", first + 1, first + lines.len()));
        let footer = place.unwrap_or_default() + self.chosen().map_or("", summary);
        lines.extend((!footer.is_empty()).then(|| note(&footer)));
        lines
    }

    fn put(&self, text: &str, closer: Option<char>, buffer: &mut Buffer) {
        let closer = closer.filter(|&closer| !buffer.text[buffer.cursor..].starts_with(closer));
        buffer.replace(self.start..buffer.cursor, &format!("{text}{}", String::from_iter(closer)));
    }
}

/// What stays on show while the arguments of a completed function are typed.
pub fn signatures(candidate: &Candidate) -> Vec<String> {
    let signatures = candidate.signatures.iter().map(|signature| format!("{}{signature}", candidate.text));
    let comment = Some(summary(candidate)).filter(|it| !it.is_empty()).map(|it| format!("// {it}"));
    limited(signatures.collect()).into_iter().chain(comment).collect()
}

pub fn limited(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > most_rows() {
        let more = lines.drain(most_rows() - 1..).count();
        lines.push(format!("and {more} more"));
    }
    lines
}

fn summary(candidate: &Candidate) -> &str {
    let line = candidate.comment.lines().next().unwrap_or_default();
    line.trim_start_matches("@brief").trim_start_matches("\\brief").trim()
}

/// A host may have taken half of the screen.
fn most_rows() -> usize {
    (screen::size().1 / 2).saturating_sub(4).clamp(2, MOST_ROWS)
}
