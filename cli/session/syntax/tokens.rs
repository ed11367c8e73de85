//! A submission's tokens with their brackets paired, so that a group is skipped in one step.

use super::token::{Token, TokenKind};
use super::{NESTING_LIMIT, Refusal, Span};
use std::ops::Index;
use std::sync::LazyLock;

pub struct Tokens {
    tokens: Vec<Token>,
    /// For each opening bracket, and each `<` that looks like one, the index of its closer.
    closers: Vec<Option<usize>>,
}

impl Tokens {
    pub fn new(tokens: Vec<Token>) -> Result<Self, Refusal> {
        let mut this = Self { closers: vec![None; tokens.len()], tokens };
        this.pair_brackets()?;
        this.pair_angles(0..this.len());
        Ok(this)
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    pub fn slice(&self, span: &Span) -> &[Token] {
        &self.tokens[span.clone()]
    }

    /// The token before `index`; an empty one at the start.
    pub fn before(&self, index: usize) -> &Token {
        &self[index.wrapping_sub(1)]
    }

    /// The index after the token at `index`, or after the bracket group that it opens.
    pub fn skip(&self, index: usize) -> usize {
        if self[index].is("<") { index + 1 } else { self.skip_with_angles(index) }
    }

    /// As `skip`, and template arguments are a group too.
    pub fn skip_with_angles(&self, index: usize) -> usize {
        self.closers.get(index).copied().flatten().unwrap_or(index) + 1
    }

    pub fn opens_angles(&self, index: usize) -> bool {
        self[index].is("<") && self.closers[index].is_some()
    }

    /// What lies between the bracket at `open` and its closer.
    pub fn inside(&self, open: usize) -> Span {
        open + 1..(self.skip_with_angles(open) - 1).max(open + 1)
    }

    /// The indices in `span` that lie outside its brackets; of a group, only the opener.
    pub fn outermost(&self, span: Span) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(span.start), |&index| Some(self.skip(index)))
            .take_while(move |&index| index < span.end)
    }

    /// As `outermost`, and outside template arguments too.
    pub fn outside_angles(&self, span: Span) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(span.start), |&index| Some(self.skip_with_angles(index)))
            .take_while(move |&index| index < span.end)
    }

    /// The comma-separated elements of `span`.
    pub fn elements(&self, span: Span) -> Vec<Span> {
        let mut start = span.start;
        let commas = self.outside_angles(span.clone()).filter(|&index| self[index].is(","));
        let ends = commas.chain((!span.is_empty()).then_some(span.end));
        ends.map(|end| std::mem::replace(&mut start, end + 1)..end).collect()
    }

    /// The index after any attributes at `index`.
    pub fn skip_attributes(&self, mut index: usize) -> usize {
        loop {
            if self[index].is("[") && self[index + 1].is("[") {
                index = self.skip(index);
            } else if self[index].is_attribute_word() && self[index + 1].is("(") {
                index = self.skip(index + 1);
            } else {
                return index;
            }
        }
    }

    fn pair_brackets(&mut self) -> Result<(), Refusal> {
        let mut open: Vec<usize> = Vec::new();
        for (index, token) in self.tokens.iter().enumerate() {
            let opener = match &*token.text {
                "(" | "[" | "{" if open.len() == NESTING_LIMIT => return Err(Refusal::too_deep(token.at)),
                "(" | "[" | "{" => {
                    open.push(index);
                    continue;
                }
                ")" => "(",
                "]" => "[",
                "}" => "{",
                _ => continue,
            };
            match open.pop() {
                Some(start) if self.tokens[start].is(opener) => self.closers[start] = Some(index),
                Some(start) => {
                    let (closer, opener) = (&token.text, &self.tokens[start].text);
                    return Err(Refusal::new(
                        format!("'{closer}' does not close the open '{opener}'"),
                        token.at,
                    ));
                }
                None => return Err(Refusal::new(format!("'{}' closes nothing", token.text), token.at)),
            }
        }
        match open.last().map(|&start| &self.tokens[start]) {
            Some(token) => {
                Err(Refusal::unfinished(format!("this '{}' is never closed", token.text), token.at))
            }
            None => Ok(()),
        }
    }

    fn pair_angles(&mut self, span: Span) {
        let mut angles = Vec::new();
        let mut in_template_head = false;
        let mut index = span.start;
        while index < span.end {
            let before = self.before(index);
            match &*self[index].text {
                "(" | "[" | "{" => self.pair_angles(self.inside(index)),
                "<" if before.kind == TokenKind::Word && !before.is("operator") || before.is("]") => {
                    in_template_head |= before.is_any(&["template", "]"]);
                    angles.push(index);
                }
                ">" if !before.is("operator") => angles.push(index),
                "=" if in_template_head => {}
                ";" | "=" => {
                    self.pair_run(&std::mem::take(&mut angles));
                    in_template_head = false;
                }
                _ => {}
            }
            index = self.skip(index);
        }
        self.pair_run(&angles);
    }

    /// Where some `<` stays open, those with a space on both sides were comparisons: `Flag<N < 3>`.
    fn pair_run(&mut self, angles: &[usize]) {
        let opens = |index: &&usize| self[**index].is("<");
        let balanced = angles.iter().filter(opens).count() * 2 <= angles.len();
        let mut open = Vec::new();
        for &index in angles {
            let compares = self[index].spaced && self[index + 1].spaced && !self.before(index).is("template");
            if self[index].is(">") {
                if let Some(start) = open.pop() {
                    self.closers[start] = Some(index);
                }
            } else if (balanced || !compares) && open.len() < NESTING_LIMIT {
                open.push(index);
            }
        }
    }
}

impl Index<usize> for Tokens {
    type Output = Token;

    /// Past either end lies an empty token, so that looking ahead needs no bounds check.
    fn index(&self, index: usize) -> &Token {
        static NONE: LazyLock<Token> = LazyLock::new(|| Token::made(TokenKind::Scaffolding, ""));
        self.tokens.get(index).unwrap_or(&NONE)
    }
}
