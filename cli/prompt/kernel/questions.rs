//! Answers the requests that run no code. Jupyter counts a cursor's place in characters.

use crate::prompt::{Evaluator, lines};
use crate::session::syntax::lexer::spans::{brackets, closers};
use crate::session::syntax::token::is_word_character;
use jupyter_protocol::JupyterMessageContent as Content;
use serde_json::{Value, json};

/// None for a message that expects no reply, or is unknown.
pub fn answer<'a>(
    question: &Content,
    evaluator: impl FnOnce() -> Option<&'a mut Evaluator>,
) -> Option<Value> {
    Some(match question {
        Content::KernelInfoRequest(_) => kernel_info(),
        Content::CompleteRequest(it) => complete(&it.code[..offset(&it.code, it.cursor_pos)], evaluator()),
        Content::InspectRequest(it) => {
            let name = name_at(&it.code, offset(&it.code, it.cursor_pos));
            let text = name.and_then(|name| evaluator()?.description(name).ok());
            let data = text.as_ref().map_or(json!({}), |text| json!({"text/plain": text}));
            json!({"status": "ok", "found": text.is_some(), "data": data, "metadata": {}})
        }
        Content::IsCompleteRequest(it) if lines::ends_here(&it.code) => json!({"status": "complete"}),
        Content::IsCompleteRequest(it) => {
            json!({"status": "incomplete", "indent": "    ".repeat(closers(&it.code).len())})
        }
        Content::HistoryRequest(_) => json!({"status": "ok", "history": []}),
        Content::CommInfoRequest(_) => json!({"status": "ok", "comms": {}}),
        _ => return None,
    })
}

pub fn kernel_info() -> Value {
    json!({
        "status": "ok",
        "protocol_version": "5.3",
        "implementation": "livecpp",
        "implementation_version": env!("CARGO_PKG_VERSION"),
        "language_info": {
            "name": "c++",
            "version": "",
            "mimetype": "text/x-c++src",
            "file_extension": ".cpp",
            "pygments_lexer": "c++",
            "codemirror_mode": "text/x-c++src",
        },
        "banner": "livecpp: type any C++. .help lists the commands.",
    })
}

fn complete(before: &str, evaluator: Option<&mut Evaluator>) -> Value {
    // A command or a value earlier in the cell is a submission of its own, as it will be when the cell runs.
    let line = before.rsplit('\n').next().unwrap_or_default();
    let is_command = line.starts_with(['.', '?']) && closers(before).is_empty();
    let code =
        before.split_inclusive('\n').filter(|line| !line.starts_with(['.', '?']) || !line.ends_with('\n'));
    let typed = if is_command { line.to_owned() } else { code.collect() };
    let found = evaluator.map(|evaluator| evaluator.query(&typed).answer());
    let replaced = found.as_ref().map_or(0, |found| typed[found.start..].chars().count());
    let (end, candidates) = (before.chars().count(), found.unwrap_or_default().candidates);
    let matches: Vec<_> = candidates.iter().map(|it| &it.text).collect();
    let types = candidates.iter().map(|it| {
        let signature = it.signatures.first().map_or("", String::as_str);
        let kind = if signature.contains('(') { "function" } else { "instance" };
        json!({"text": it.text, "start": end - replaced, "end": end, "type": kind, "signature": signature})
    });
    let metadata = json!({"_jupyter_types_experimental": Vec::from_iter(types)});
    json!({"status": "ok", "matches": matches, "cursor_start": end - replaced, "cursor_end": end, "metadata": metadata})
}

fn offset(text: &str, characters: usize) -> usize {
    text.char_indices().nth(characters).map_or(text.len(), |(offset, _)| offset)
}

/// The name under the cursor with the objects and scopes before it, or else the function being called there.
fn name_at(code: &str, cursor: usize) -> Option<&str> {
    let mut end = code.len() - code[cursor..].trim_start_matches(is_word_character).len();
    let pairs = brackets(&code[..end]);
    if !code[..end].ends_with(is_word_character) {
        end = pairs.iter().rfind(|(open, close)| close.is_none() && code[*open..].starts_with('('))?.0;
    }
    let mut rest = &code[..end];
    loop {
        rest = rest.trim_end_matches(is_word_character);
        let Some(left) = ["::", "->", "."].iter().find_map(|joint| rest.strip_suffix(joint)) else { break };
        rest = left;
        while let Some((open, _)) = pairs.iter().find(|(_, close)| close.map(|at| at + 1) == Some(rest.len()))
        {
            rest = &code[..*open];
        }
    }
    Some(&code[rest.len()..end]).filter(|name| !name.is_empty())
}

#[test]
fn the_name_at_the_cursor_has_its_object() {
    for (marked, name) in [
        ("1 + ab|c + 2", Some("abc")),
        ("x = all()[0].tra|nslate(1)", Some("all()[0].translate")),
        ("é; std::max(f(1), |", Some("std::max")),
        ("1 + |", None),
    ] {
        assert_eq!(name_at(&marked.replace('|', ""), marked.find('|').unwrap()), name);
    }
}
