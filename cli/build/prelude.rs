//! Writes the header that is precompiled: forced includes, livecpp's prelude, and the project's.
//!
//! The marks of `pch/marks.h` part the headers that the host was built with from the others, whose objects the
//! session must construct. Each mark costs every line some time, so neighbours of one kind share a pair.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::embedded;
use crate::binary::OF_THE_HOST;
use crate::session::string_literal;
use crate::toolchain::Toolchain;

struct Include {
    text: String,
    is_hosts: bool,
}

/// A relative path, such as `vector` or `fmt/core.h`, is looked up in the include folders.
pub fn header_text(
    toolchain: &Toolchain,
    prelude: &[PathBuf],
    path_to: impl Fn(&Path) -> PathBuf,
) -> Result<String> {
    let marked = |headers: &[PathBuf], place: &str| -> Result<String> {
        let includes = headers.iter().map(|header| includes_for(header, toolchain, &path_to));
        let includes = Vec::from_iter(includes.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        let groups = includes.chunk_by(|one, other| one.is_hosts == other.is_hosts).enumerate();
        Ok(String::from_iter(groups.map(|(number, group)| {
            let name = format!("{}_{place}_{number}", if group[0].is_hosts { OF_THE_HOST } else { "other" });
            let lines = String::from_iter(group.iter().map(|it| &*it.text));
            format!("LIVECPP_MARK(begin_{name}) LIVECPP_HEADERS\n{lines}LIVECPP_END_OF_HEADERS({name})\n")
        })))
    };
    let [marks, own] = [embedded::MARKS, embedded::PRELUDE].map(|header| include_line(header.as_ref()));
    Ok([marks?, marked(toolchain.forced_includes(), "forced")?, own?, marked(prelude, "prelude")?].concat())
}

/// For a mere list of headers, such as `livecpp init` writes, its own lines.
fn includes_for(
    header: &Path,
    toolchain: &Toolchain,
    path_to: impl Fn(&Path) -> PathBuf,
) -> Result<Vec<Include>> {
    let whole = |header: &Path| -> Result<Include> {
        Ok(Include { text: include_line(&path_to(header))?, is_hosts: toolchain.snapshot().keeps(header) })
    };
    let is_open = header.is_absolute()
        && !toolchain.snapshot().keeps(header)
        && !toolchain.system_folders().hold(header);
    let text = is_open.then(|| std::fs::read_to_string(header).ok()).flatten();
    let Some(names) = text.as_deref().and_then(listed_names) else { return Ok(vec![whole(header)?]) };
    let includes = names.into_iter().map(|(line, name)| {
        let (is_quoted, bare) = (name.starts_with('"'), &name[1..name.len() - 1]);
        let beside = Some(header.with_file_name(bare)).filter(|file| is_quoted && file.is_file());
        let Include { text, is_hosts } = beside.as_deref().map(whole).unwrap_or_else(|| {
            let found = toolchain.find_header(bare, None);
            let is_hosts = found.is_some_and(|file| toolchain.snapshot().keeps(&file));
            Ok(Include { text: format!("#include {name}\n"), is_hosts })
        })?;
        Ok(Include {
            text: format!("#line {line} {}\n{text}", string_literal(&header.to_string_lossy())),
            is_hosts,
        })
    });
    includes.collect()
}

/// Each name with its line, and in its quotes or brackets. None if the text holds anything but those and comments.
fn listed_names(text: &str) -> Option<Vec<(usize, &str)>> {
    let lines = text.lines().map(|line| line.split("//").next().unwrap_or_default().trim());
    let names = (1..).zip(lines).filter(|(_, line)| !line.is_empty()).map(|(number, line)| {
        let name = line.strip_prefix("#include")?.trim_start();
        let is_enclosed = |[open, close]: [char; 2]| {
            name.strip_prefix(open)
                .and_then(|it| it.strip_suffix(close))
                .is_some_and(|it| !it.contains(close))
        };
        [['"', '"'], ['<', '>']].into_iter().any(is_enclosed).then_some((number, name))
    });
    names.collect::<Option<_>>().filter(|_| !text.lines().any(|line| line.ends_with('\\')))
}

/// A header name has no escapes, only a choice of delimiters.
pub fn include_line(header: &Path) -> Result<String> {
    let header = header.to_string_lossy();
    if !header.contains(['"', '\n']) {
        return Ok(format!("#include \"{header}\"\n"));
    }
    ensure!(!header.contains(['>', '\n']), "C++ cannot include a header named {header:?}; rename it");
    Ok(format!("#include <{header}>\n"))
}
