//! Text to tokens, in one pass: raw strings, digit separators, line splices and preprocessor lines.

pub mod spans;

use super::token::{Position, Token, TokenKind, is_word_character};
use super::{Refusal, SIZE_LIMIT};

/// The RCRL section that a comment line starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Section {
    /// `// global` or `// vars`
    Declarations,
    /// `// once`
    Once,
}

impl Section {
    /// The section that a comment with this text starts.
    pub fn named(comment: &str) -> Option<Self> {
        match comment.trim() {
            "global" | "vars" => Some(Self::Declarations),
            "once" => Some(Self::Once),
            _ => None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Lexed {
    pub tokens: Vec<Token>,
    /// Each section comment, with its line.
    pub sections: Vec<(u32, Section)>,
}

/// Longest first. `>>` is absent because it may close two template argument lists.
const OPERATORS: &[&str] = &[
    "<<=", ">>=", "<=>", "->*", "...", "::", "->", ".*", "++", "--", "<<", "<=", ">=", "==", "!=", "&&",
    "||", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##",
];

/// Expects normalised text.
pub fn lex(text: &str) -> Result<Lexed, Refusal> {
    if text.len() > SIZE_LIMIT {
        let message = format!(
            "the submission has {} bytes and the limit is {} MiB; #include it from a file instead",
            text.len(),
            SIZE_LIMIT >> 20
        );
        return Err(Refusal::new(message, None));
    }
    let mut lexer = Lexer { rest: text, at: Position { line: 1, column: 1 } };
    if text.ends_with('\\') {
        return Err(Refusal::unfinished("the last line ends in a backslash", None));
    }
    let mut lexed = Lexed::default();
    let mut starts_line = true;
    let mut spaced = true;
    while let Some(c) = lexer.peek() {
        let at = lexer.at;
        if c.is_whitespace() {
            lexer.bump();
            starts_line |= c == '\n';
            spaced = true;
        } else if let Some(comment) = lexer.comment()? {
            lexed
                .sections
                .extend(Section::named(&comment).filter(|_| starts_line).map(|section| (at.line, section)));
            spaced = true;
        } else {
            let (kind, text) = if c == '#' && starts_line { lexer.directive()? } else { lexer.token()? };
            lexed.tokens.push(Token { kind, text: text.into(), at: Some(at), spaced });
            (starts_line, spaced) = (false, false);
        }
    }
    Ok(lexed)
}

#[derive(Clone)]
struct Lexer<'a> {
    rest: &'a str,
    at: Position,
}

impl Lexer<'_> {
    fn advance(&mut self, bytes: usize) {
        let (passed, rest) = self.rest.split_at(bytes);
        self.at.advance(passed);
        self.rest = rest;
    }

    fn peek(&mut self) -> Option<char> {
        while self.rest.starts_with("\\\n") {
            self.advance(2);
        }
        self.rest.chars().next()
    }

    fn bump(&mut self) -> Option<char> {
        self.peek().inspect(|c| self.advance(c.len_utf8()))
    }

    fn eat(&mut self, text: &str) -> bool {
        let mut ahead = self.clone();
        let found = text.chars().all(|c| ahead.bump() == Some(c));
        if found {
            *self = ahead;
        }
        found
    }

    fn take_while(&mut self, text: &mut String, wanted: impl Fn(char) -> bool) {
        while self.peek().is_some_and(&wanted) {
            text.extend(self.bump());
        }
    }

    /// Skips a comment. Gives the text of a line comment, and nothing of a block comment's.
    fn comment(&mut self) -> Result<Option<String>, Refusal> {
        let at = self.at;
        let mut text = String::new();
        if self.eat("//") {
            self.take_while(&mut text, |c| c != '\n');
        } else if self.eat("/*") {
            while !self.eat("*/") {
                self.bump().ok_or_else(|| Refusal::unfinished("this comment never ends", Some(at)))?;
            }
        } else {
            return Ok(None);
        }
        Ok(Some(text))
    }

    fn directive(&mut self) -> Result<(TokenKind, String), Refusal> {
        let mut text = String::new();
        while let Some(c) = self.peek().filter(|&c| c != '\n') {
            if self.comment()?.is_some() {
                text.push(' ');
            } else if c.is_whitespace() {
                text.extend(self.bump());
            } else {
                text += &self.token()?.1;
            }
        }
        Ok((TokenKind::Directive, text))
    }

    fn token(&mut self) -> Result<(TokenKind, String), Refusal> {
        let at = self.at;
        let mut text = String::new();
        let mut ahead = self.clone();
        let (first, second) = (ahead.bump().unwrap_or(' '), ahead.peek().unwrap_or(' '));
        if first.is_ascii_digit() || (first == '.' && second.is_ascii_digit()) {
            self.number(&mut text);
            return Ok((TokenKind::Literal, text));
        }
        self.take_while(&mut text, is_word_character);
        let raw = text.ends_with('R');
        let is_prefix = matches!(text.strip_suffix('R').unwrap_or(&text), "" | "L" | "u" | "U" | "u8");
        match self.peek() {
            Some('"') if is_prefix && raw => self.raw_string(&mut text, at)?,
            Some(quote @ ('"' | '\'')) if is_prefix && !raw => self.quoted(&mut text, quote),
            _ if !text.is_empty() => return Ok((TokenKind::Word, text)),
            _ => {
                match OPERATORS.iter().find(|operator| operator.starts_with(first) && self.eat(operator)) {
                    Some(operator) => text.push_str(operator),
                    None => text.extend(self.bump()),
                }
                return Ok((TokenKind::Punctuation, text));
            }
        }
        self.take_while(&mut text, is_word_character);
        Ok((TokenKind::Literal, text))
    }

    fn number(&mut self, text: &mut String) {
        while let Some(c) = self.peek() {
            let continues = match c {
                '+' | '-' => text.ends_with(['e', 'E', 'p', 'P']),
                '\'' => self.rest[1..].starts_with(is_word_character),
                _ => c == '.' || is_word_character(c),
            };
            if !continues {
                break;
            }
            text.extend(self.bump());
        }
    }

    /// An unclosed quote ends with its line: the compiler reports it, unless it lies in `#if 0` or `#error`.
    fn quoted(&mut self, text: &mut String, quote: char) {
        text.extend(self.bump());
        let mut escaped = false;
        while let Some(c) = self.peek().filter(|&c| c != '\n') {
            text.extend(self.bump());
            if c == quote && !escaped {
                break;
            }
            escaped = c == '\\' && !escaped;
        }
    }

    fn raw_string(&mut self, text: &mut String, at: Position) -> Result<(), Refusal> {
        const LONGEST_DELIMITER: usize = 16;
        let open = (self.rest.bytes().take(LONGEST_DELIMITER + 2).position(|byte| byte == b'('))
            .ok_or_else(|| Refusal::new("a raw string needs '(' after its delimiter", Some(at)))?;
        let closer = format!("){}\"", &self.rest[1..open]);
        let length = (self.rest[open..].find(&closer))
            .ok_or_else(|| Refusal::unfinished("this raw string never ends", Some(at)))?;
        let end = open + length + closer.len();
        text.push_str(&self.rest[..end]);
        self.advance(end);
        Ok(())
    }
}
