//! Adds livecpp's lines to a CMakeLists.txt in the file's own style, and takes them out again.
//! Every other byte stays as it is, whatever the encoding.

use std::ops::Range;

use anyhow::{Context, Result};
use memchr::memmem;

use super::OWN_FOLDER;
use crate::project::PRELUDE_FILE;

const BEGIN: &str = "# livecpp: begin";
const END: &str = "# livecpp: end";

pub struct Lists(Vec<u8>);

/// A command in the file.
struct Call {
    name: Range<usize>,
    /// Without the parentheses.
    arguments: Range<usize>,
}

impl Lists {
    pub fn new(bytes: Vec<u8>) -> Lists {
        Lists(bytes)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn has_block(&self) -> bool {
        self.find(BEGIN, 0).is_some()
    }

    pub fn names_prelude(&self) -> bool {
        self.find(PRELUDE_FILE, 0).is_some()
    }

    /// The target that the file gives to livecpp_enable.
    pub fn enabled_target(&self) -> Option<String> {
        let arguments = String::from_utf8_lossy(&self.0[self.call_of("livecpp_enable")?.arguments]);
        Some(arguments.split_whitespace().next()?.trim_matches('"').to_owned())
    }

    /// In a project without C++, the module must enable it before any subdirectory is added.
    pub fn add(&mut self, target: &str, has_cpp: bool) {
        let include = self.styled("include", &format!("{OWN_FOLDER}/LiveCpp.cmake"));
        let enable = self.styled("livecpp_enable", &format!("{target} PRELUDE {PRELUDE_FILE}"));
        let mut lines = vec![
            self.styled("if", &format!("TARGET {target}")),
            format!("{}{enable}", self.indent()),
            self.styled("endif", ""),
        ];
        match self.call_of("project").filter(|_| !has_cpp && self.call_of("add_subdirectory").is_some()) {
            Some(project) => self.insert(self.line_end(project.arguments.end), &[include]),
            None => lines.insert(0, include),
        }
        let text =
            self.0.strip_suffix(b"\n").map_or(&*self.0, |text| text.strip_suffix(b"\r").unwrap_or(text));
        self.insert(text.len(), &lines);
    }

    /// Whatever the user has added inside a block stays where the block was.
    pub fn remove(&mut self) -> Result<()> {
        while let Some(mut start) = self.find(BEGIN, 0) {
            let end = self.find(END, start).with_context(|| {
                format!("CMakeLists.txt has `{BEGIN}` with no `{END}`; put that line back, or remove the block yourself")
            })?;
            let mut inside = Lists(self.0[self.next_line(start).min(end)..end].to_vec());
            inside.remove_own_calls();
            let kept = inside.0.trim_ascii_end();
            // The line break before the block and the empty line came with it.
            for _ in (0..2).filter(|_| kept.is_empty()) {
                start -= [&b"\r\n"[..], b"\n"]
                    .iter()
                    .find(|it| self.0[..start].ends_with(it))
                    .map_or(0, |it| it.len());
            }
            self.0.splice(start..self.line_end(end), kept.iter().copied());
        }
        Ok(())
    }

    /// The `if` stays if it guards something of the user's.
    fn remove_own_calls(&mut self) {
        while let Some(call) = self
            .calls()
            .into_iter()
            .find(|call| self.is(call, "livecpp_enable", "") || self.is(call, "include", "LiveCpp.cmake"))
        {
            self.remove_text(call.name.start..call.arguments.end + 1);
        }
        let calls = self.calls();
        let is_empty_guard = |pair: &&[Call]| {
            self.is(&pair[0], "if", "TARGET ")
                && self.is(&pair[1], "endif", "")
                && self.0[pair[0].arguments.end + 1..pair[1].name.start].trim_ascii().is_empty()
        };
        if let Some(pair) = calls.windows(2).find(is_empty_guard) {
            self.remove_text(pair[0].name.start..pair[1].arguments.end + 1);
        }
    }

    /// With its line, if nothing else is on that.
    fn remove_text(&mut self, text: Range<usize>) {
        let lines =
            memchr::memrchr(b'\n', &self.0[..text.start]).map_or(0, |at| at + 1)..self.next_line(text.end);
        let mut around = self.0[lines.start..text.start].iter().chain(&self.0[text.end..lines.end]);
        let is_alone = around.all(u8::is_ascii_whitespace);
        self.0.drain(if is_alone { lines } else { text });
    }

    pub fn with_line_endings(&self, text: &str) -> String {
        let count = |ending: &str| memmem::find_iter(&self.0, ending).count();
        if count("\r\n") * 2 > count("\n") { text.replace('\n', "\r\n") } else { text.to_owned() }
    }

    /// `position` is the end of a line, before its line break.
    fn insert(&mut self, position: usize, lines: &[String]) {
        let block = format!(
            "\n\n{BEGIN} (off unless LIVECPP is on; see `livecpp repl`)\n{}\n{END}",
            lines.join("\n")
        );
        let block = self.with_line_endings(&block);
        self.0.splice(position..position, block.bytes());
    }

    /// A call with the letter case and the space before the parenthesis that most others have.
    fn styled(&self, name: &str, arguments: &str) -> String {
        let calls = self.calls();
        let most =
            |test: &dyn Fn(&Call) -> bool| calls.iter().filter(|call| test(call)).count() * 2 > calls.len();
        let is_upper = most(&|call| !self.0[call.name.clone()].iter().any(u8::is_ascii_lowercase));
        let space = if most(&|call| call.arguments.start > call.name.end + 1) { " " } else { "" };
        format!("{}{space}({arguments})", if is_upper { name.to_uppercase() } else { name.to_owned() })
    }

    fn indent(&self) -> String {
        let indents = self
            .0
            .split(|&byte| byte == b'\n')
            .map(|line| &line[..line.len() - line.trim_ascii_start().len()]);
        let mut indents =
            indents.filter(|indent| (1..=8).contains(&indent.len()) && !indent.contains(&b'\r'));
        indents.next().map_or("  ".into(), |indent| String::from_utf8_lossy(indent).into_owned())
    }

    fn call_of(&self, name: &str) -> Option<Call> {
        self.calls().into_iter().find(|call| self.is(call, name, ""))
    }

    /// Whether it calls `name` with arguments that hold `words`.
    fn is(&self, call: &Call, name: &str, words: &str) -> bool {
        self.0[call.name.clone()].eq_ignore_ascii_case(name.as_bytes())
            && memmem::find(&self.0[call.arguments.clone()], words.as_bytes()).is_some()
    }

    fn calls(&self) -> Vec<Call> {
        let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
        let (mut calls, mut open) = (Vec::new(), Vec::new());
        let mut at = 0;
        while let Some(&byte) = self.0.get(at) {
            match byte {
                b'\\' => at += 1,
                b'#' => at = self.bracket_end(at + 1).unwrap_or_else(|| self.line_end(at)),
                b'[' => at = self.bracket_end(at).unwrap_or(at),
                b'"' => at = self.quote_end(at),
                b'(' => open.push(at),
                b')' => {
                    if let Some(start) = open.pop().filter(|_| open.is_empty()) {
                        let before = self.0[..start].trim_ascii_end();
                        let name =
                            before.len() - before.iter().rev().take_while(is_name).count()..before.len();
                        calls.push(Call { name, arguments: start + 1..at });
                    }
                }
                _ => {}
            }
            at += 1;
        }
        calls
    }

    /// The last byte of the `[==[ ... ]==]` that begins at `start`, if one does.
    fn bracket_end(&self, start: usize) -> Option<usize> {
        let rest = self.0.get(start..)?.strip_prefix(b"[")?;
        let level = rest.iter().take_while(|&&byte| byte == b'=').count();
        rest[level..].strip_prefix(b"[")?;
        Some(self.find(&format!("]{}]", "=".repeat(level)), start)? + level + 1)
    }

    fn quote_end(&self, start: usize) -> usize {
        let mut at = start + 1;
        while let Some(&byte) = self.0.get(at).filter(|&&byte| byte != b'"') {
            at += if byte == b'\\' { 2 } else { 1 };
        }
        at
    }

    fn line_end(&self, from: usize) -> usize {
        memchr::memchr2(b'\r', b'\n', &self.0[from..]).map_or(self.0.len(), |length| from + length)
    }

    fn next_line(&self, from: usize) -> usize {
        memchr::memchr(b'\n', &self.0[from..]).map_or(self.0.len(), |length| from + length + 1)
    }

    fn find(&self, text: &str, from: usize) -> Option<usize> {
        memmem::find(&self.0[from..], text.as_bytes()).map(|offset| from + offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_block_follows_the_style_and_its_removal_restores_every_byte() {
        let cases: [(&[u8], &[u8]); 4] = [
            (b"project(a)\n", b"\nif(TARGET a)\n  livecpp_enable(a PRELUDE livecpp_prelude.h)\nendif()\n"),
            (
                b"\xef\xbb\xbfPROJECT (a)\r\nIF (b)\r\n\tSET (c)\r\nENDIF ()\r\n\r\n",
                b"\r\n\tLIVECPP_ENABLE (a ",
            ),
            (
                b"# caf\xe9 livecpp_enable(b)\n#[[\nlivecpp_enable(c)\n]]\nset(d \"\\\" livecpp_enable(e)\")",
                b"endif()",
            ),
            (
                b"project(a # (\n C) # b\nadd_subdirectory(c)\n",
                b"LiveCpp.cmake)\n# livecpp: end\nadd_subdirectory",
            ),
        ];
        for (original, expected) in cases {
            let mut lists = Lists::new(original.to_vec());
            assert_eq!(lists.enabled_target(), None);
            lists.add("a", false);
            assert!(memmem::find(lists.bytes(), expected).is_some(), "{}", lists.bytes().escape_ascii());
            assert_eq!(lists.enabled_target().as_deref(), Some("a"));
            lists.remove().unwrap();
            assert_eq!(lists.bytes(), original);
        }
    }
}
