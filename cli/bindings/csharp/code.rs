//! C# text with its indentation, and comments as XML documentation.

#[derive(Default)]
pub struct Code {
    pub text: String,
    depth: usize,
}

impl Code {
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([&"    ".repeat(self.depth), line.as_ref(), "\n"]);
    }

    pub fn block(&mut self, head: impl AsRef<str>, body: impl FnOnce(&mut Code)) {
        self.block_until(head, "}", body);
    }

    pub fn block_until(&mut self, head: impl AsRef<str>, end: &str, body: impl FnOnce(&mut Code)) {
        self.line(head);
        self.line("{");
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.line(end);
    }

    /// Starts a member: a blank line unless it is the first, and its C++ comment.
    pub fn member(&mut self, comment: Option<&str>) {
        if !self.text.ends_with("{\n") {
            self.text.push('\n');
        }
        for (tag, lines) in sections(comment.unwrap_or_default()) {
            let end = tag.split(' ').next().unwrap_or_default();
            if let [line] = &lines[..] {
                self.line(format!("/// <{tag}>{line}</{end}>"));
            } else {
                self.line(format!("/// <{tag}>"));
                lines.iter().for_each(|line| self.line(format!("/// {line}").trim_end()));
                self.line(format!("/// </{end}>"));
            }
        }
    }
}

/// Each with its XML tag. Doxygen's `param` and `return` start one.
fn sections(comment: &str) -> Vec<(String, Vec<String>)> {
    let mut sections = vec![("summary".to_owned(), Vec::new())];
    // C# also ends a line at these three.
    for line in comment.replace("\r\n", "\n").split(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']) {
        let line = line.trim().trim_end_matches("*/").trim_start_matches(['/', '*', '!']);
        let mut line = line.strip_prefix('<').unwrap_or(line).trim();
        let (first, rest) = first_word(line);
        match first.strip_prefix(['@', '\\']).and_then(|command| command.split('[').next()) {
            Some("brief") => line = rest,
            Some("return" | "returns") => {
                sections.push(("returns".to_owned(), Vec::new()));
                line = rest;
            }
            Some("param") => {
                let (name, rest) = first_word(rest);
                let name = crate::bindings::plan::names::parameter(name, 0, &mut Default::default());
                sections.push((format!("param name=\"{}\"", name.trim_start_matches('@')), Vec::new()));
                line = rest;
            }
            _ => {}
        }
        let lines = &mut sections.last_mut().expect("the summary is there").1;
        if !line.is_empty() || lines.last().is_some_and(|last: &String| !last.is_empty()) {
            lines.push(
                line.replace('&', "&amp;")
                    .replace('<', "&lt;")
                    .replace('>', "&gt;")
                    .replace(char::is_control, " "),
            );
        }
    }
    for (_, lines) in &mut sections {
        lines.pop_if(|last| last.is_empty());
    }
    sections.retain(|(_, lines)| !lines.is_empty());
    sections
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

#[test]
fn a_comment_stays_text() {
    let mut code = Code::default();
    code.member(Some("/**\r\n * @brief Is a<b && c?\u{2028}int x;\r\n * \\param[in] body_a The first.\r\n * @return Yes.\r\n */"));
    let expected = "\n/// <summary>\n/// Is a&lt;b &amp;&amp; c?\n/// int x;\n/// </summary>\n\
                    /// <param name=\"bodyA\">The first.</param>\n/// <returns>Yes.</returns>\n";
    assert_eq!(code.text, expected);
}
