//! Finds the headers whose existence a source may ask about, which a compiler does not list as read.

/// More than it does ask about: `__has_include` is often wrapped in a macro, or given one.
pub fn names_in(source: &[u8]) -> Vec<String> {
    let mut names = Vec::new();
    let text = String::from_utf8_lossy(source).replace("\\\r\n", "").replace("\\\n", "");
    for directive in
        text.lines().filter_map(|line| line.trim_start_matches([' ', '\t', '\u{feff}']).strip_prefix('#'))
    {
        let Some((kind, rest)) = directive.trim_start().split_once([' ', '\t', '(', '!']) else { continue };
        let value = rest.trim().split_once([' ', '\t']).map_or("", |(_name, value)| value.trim_start());
        match kind {
            "if" | "elif" => names.extend(quoted(rest)),
            "define" if rest.contains("__has_") || value.starts_with('<') => names.extend(quoted(rest)),
            // Most strings are no file's name.
            "define" if value.starts_with('"') => names.extend(quoted(value).filter(|it| it.contains(".h"))),
            _ => {}
        }
    }
    names
}

/// Each text between quotes or angle brackets that could name a file.
fn quoted(text: &str) -> impl Iterator<Item = String> {
    text.match_indices(['<', '"']).filter_map(|(at, opening)| {
        let (name, _) = text[at + 1..].split_once(if opening == "<" { '>' } else { '"' })?;
        let is_name = name.starts_with(|first: char| first.is_alphanumeric() || "_./".contains(first));
        is_name.then(|| name.to_owned())
    })
}
