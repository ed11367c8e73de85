//! `?name` and `.symbols`: what the session, the headers and the host have.

use super::Evaluator;
use super::complete::Place;
use super::highlight::highlighted;
use super::reply::{Failure, Reply, Sink};
use crate::session::readable;
use crate::session::syntax::lexer::spans;
use crate::session::syntax::normalise;
use std::path::Path;

const MOST_PLACES: usize = 8;
const MOST_LINES: usize = 24;

pub fn describe(evaluator: &mut Evaluator, name: &str, sink: &mut dyn Sink) -> Reply {
    sink.styled(&evaluator.description(name)?);
    Ok(None)
}

pub fn symbols(evaluator: &mut Evaluator, glob: &str, sink: &mut dyn Sink) -> Reply {
    evaluator.connection.ensure_alive()?;
    let api = evaluator.connection.api();
    let glob = if glob.is_empty() { "*" } else { glob };
    let mut names = api.matching(glob)?;
    if names.is_empty() && !glob.contains('*') {
        names = api.matching(&format!("*{glob}*"))?;
    }
    match names.is_empty() {
        true => sink.notice(&format!("the host exports nothing of its own that matches {glob}")),
        false => sink.line(&names.join("\n")),
    }
    Ok(None)
}

impl Evaluator {
    /// Each declaration of the name, with its comment and its place. It has ANSI styles.
    pub(super) fn description(&mut self, name: &str) -> Result<String, Failure> {
        let name = name.trim().trim_end_matches(';').trim_end_matches("()");
        let (own, type_name) = {
            let session = &self.engine.read().session;
            let name = name.trim_start_matches("::");
            let own = session.places_of(name).into_iter();
            let variable = session.variables().into_iter().find(|it| it.0 == name && !it.1.is_empty());
            (
                Vec::from_iter(own.map(|(file, line)| Place { file: file.to_string(), line })),
                variable.map(|(_, type_name)| format!("\ntype: {}", readable::text(type_name))),
            )
        };
        let places = if own.is_empty() { self.query(name).declarations() } else { Some(own) };
        let mut found: Vec<_> = places.iter().flatten().filter_map(|place| self.quotation(place)).collect();
        if found.len() > MOST_PLACES {
            let more = found.drain(MOST_PLACES..).count();
            found.push(format!("and {more} more"));
        }
        if !found.is_empty() {
            return Ok(found.join("\n\n") + &type_name.unwrap_or_default());
        }
        let exported = self.connection.api().matching(name).unwrap_or_default();
        let hint = match places {
            None => "install clangd to look in the headers too",
            Some(_) => "#include the header that declares it",
        };
        match exported.is_empty() {
            true => Err(Failure::request(format_args!("`{name}` is not declared; {hint}"))),
            false => Ok(format!("{}\nexported by the host; {hint}", highlighted(&exported.join("\n")))),
        }
    }

    fn quotation(&self, Place { file, line }: &Place) -> Option<String> {
        let typed = self.engine.read().session.text_of(file).map(|text| text.to_string());
        let is_typed = typed.is_some();
        let text = typed.or_else(|| Some(normalise(&String::from_utf8_lossy(&std::fs::read(file).ok()?))))?;
        let here = std::env::current_dir().unwrap_or_default();
        let file = crate::project::normalised(Path::new(file));
        let (file, faint) = (file.strip_prefix(here).unwrap_or(&file), anstyle::Style::new().dimmed());
        let code = declaration_at(&text, line.checked_sub(1)? as usize)?;
        let code = highlighted(&if is_typed { code } else { without_body(code) });
        Some(format!("{faint}{}:{line}{faint:#}\n{code}", file.display()))
    }
}

/// The declaration whose name is on the line with this index, from its comment to its end.
fn declaration_at(text: &str, index: usize) -> Option<String> {
    let lines: Vec<_> = text.lines().collect();
    let is_directive = lines.get(index)?.trim_start().starts_with('#');
    let is_comment = |line: &str| line.trim_start().starts_with("//");
    let ends_block_comment = |line: &str| line.trim_end().ends_with("*/");
    let is_boundary = |line: &str| {
        let code = line.split("//").next().unwrap_or_default().trim();
        code.is_empty() || code.starts_with('#') || code.ends_with([';', '{', '}', ':', ',', '/'])
    };
    let above = |end: usize, holds: &dyn Fn(&str) -> bool| {
        end - lines[..end].iter().rev().take_while(|line| holds(line)).count()
    };
    let start = above(index, &|line| !is_directive && !is_boundary(line));
    let mut first = above(start, &is_comment);
    if first == start && start > 0 && ends_block_comment(lines[start - 1]) {
        let opening = above(start, &|line| !line.contains("/*")).saturating_sub(1);
        first = if lines[opening].trim_start().starts_with("/*") { opening } else { start };
    }
    let is_last = |end: &usize| {
        let code = lines[*end].split("//").next().unwrap_or_default();
        let code = code.split("/*").next().unwrap_or_default().trim_end();
        let is_closed = || spans::closers(&lines[start..=*end].join("\n")).is_empty();
        if is_directive { !code.ends_with('\\') } else { code.ends_with([';', '}', ',']) && is_closed() }
    };
    let limit = lines.len().min(index + MOST_LINES);
    let last = (index..limit).find(is_last);
    let shown = &lines[first..last.map_or(limit, |last| last + 1)];
    let indent = &lines[start][..lines[start].len() - lines[start].trim_start().len()];
    let shown: Vec<_> = shown.iter().map(|line| line.strip_prefix(indent).unwrap_or(line)).collect();
    Some(shown.join("\n") + if last.is_none() && limit < lines.len() { "\n…" } else { "" })
}

/// A header's function is there to be called, not read. A class keeps its members.
fn without_body(code: String) -> String {
    let spans = spans::spans(&code);
    let body = spans.iter().position(|(_, span)| &code[span.clone()] == "{");
    let head = &spans[..body.unwrap_or(0)];
    let closes = |(_, span): &(_, std::ops::Range<usize>)| &code[span.clone()] == ")";
    let is_class =
        |(_, span): &(_, std::ops::Range<usize>)| ["class", "struct"].contains(&&code[span.clone()]);
    match head.last().filter(|_| head.iter().rposition(closes) > head.iter().rposition(is_class)) {
        Some((_, last)) => format!("{};", &code[..last.end]),
        None => code,
    }
}

#[test]
fn a_declaration_is_quoted_with_its_comment() {
    let text = "int a; /* of a */\nint b;\n\n/** Long\n * comment */\ntemplate <class T>\nT\nlow(T x,\n    T y) {\n  return x;\n}\n\
                struct S {\n  // Near.\n  int n; ///< Beside.\n  int m;\n};\n#define M(x) \\\n  x\nint z;";
    for (index, expected) in [
        (1, "int b;"),
        (7, "/** Long\n * comment */\ntemplate <class T>\nT\nlow(T x,\n    T y) {\n  return x;\n}"),
        (13, "// Near.\nint n; ///< Beside."),
        (14, "int m;"),
        (16, "#define M(x) \\\n  x"),
    ] {
        assert_eq!(declaration_at(text, index).unwrap(), expected);
    }
}
