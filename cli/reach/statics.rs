//! Finds a file static, or a name in an unnamed namespace, by its name.

use super::dwarf::{Entry, Kind};
use super::source_files::{SourceFile, SourceFiles};
use super::{Context, Program, chosen, spelling, tokens_of};
use crate::binary::names;
use crate::session::Borrowed;
use crate::session::outline::FILE_NAMESPACE;
use anyhow::Result;

pub enum Found {
    /// With a note on where the prompt could not look.
    Nothing(Option<String>),
    Refused(String),
    /// The file's tag, and the declarations.
    In(String, Borrowed),
}

/// `name` may have qualifiers.
pub fn find(context: Context, name: &str) -> Result<Found> {
    if !context.reach.exports_all() {
        return Ok(Found::Nothing(None));
    }
    let program = context.reach.program()?;
    let wanted: Vec<_> = name.split("::").collect();
    let is_it = |entry: &Entry, is_exact: bool| {
        let mut path = entry.path.iter().chain([&entry.name]).rev();
        wanted.iter().rev().all(|it| path.next().is_some_and(|part| **part == **it))
            && (!is_exact || path.next().is_none())
    };
    // A using-directive may lead to one in a namespace.
    let is_exact = program.files().any(|(_, file)| file.entries().iter().any(|entry| is_it(entry, true)));
    let holders = program.files().filter_map(|(module, file)| {
        let entries: Vec<_> = file.entries().iter().filter(|entry| is_it(entry, is_exact)).collect();
        (!entries.is_empty()).then_some((module, file, entries))
    });
    let (own, mut included): (Vec<_>, Vec<_>) =
        holders.partition(|(_, file, entries)| entries[0].declared_in == file.name);
    let undescribed = undescribed(&program, &wanted);
    Ok(match &chosen(own, context.session, |(_, file, _)| file)[..] {
        [] if !included.is_empty() => {
            let header = &included.swap_remove(0).2[0].declared_in;
            Found::Nothing(Some(format!("the host has `{name}` from {header}; #include that")))
        }
        [] if !undescribed.is_empty() => Found::Refused(format!(
            "{} has a private `{name}`, but no debug information gives its type; build the host with -g and do not strip it{}",
            undescribed[0].name,
            if program.0.iter().all(|it| it.names_files) {
                ", or give .scope the path of that file"
            } else {
                ""
            }
        )),
        [] => Found::Nothing(program.stripped().filter(|_| context.reach.has_own_code).map(|host| {
            format!("{host} is stripped; file statics need its symbol table and debug information")
        })),
        [(module, file, entries)]
            if undescribed.is_empty() || context.session.scopes().contains(&&*file.tag) =>
        {
            Found::In(file.tag.clone(), declare(context, module, file, entries))
        }
        several => {
            let files: Vec<_> = several.iter().map(|(_, file, _)| *file).chain(undescribed).collect();
            Found::Refused(format!("several files have their own `{name}`: {}", program.choice(&files)))
        }
    })
}

/// The file name that errors in the declarations from this file give.
pub fn origin(tag: &str) -> String {
    format!("livecpp-static-{tag}")
}

/// What the debug information cannot declare becomes an error, which calls for the file's source.
fn declare(context: Context, module: &SourceFiles, file: &SourceFile, entries: &[&Entry]) -> Borrowed {
    let declaration = |entry: &&Entry| {
        let unit = file.unit.as_ref().filter(|_| entry.kind != Kind::Type)?;
        let is_folded = entry.address.is_none() && spelling::is_const(&module.debug_info, unit, entry)?;
        let type_ = spelling::type_of(&module.debug_info, unit, entry)?;
        if is_folded || entry.name.contains('<') || context.session.type_named_in(&type_).is_some() {
            return None;
        }
        let opening: String = entry.path.iter().map(|name| format!("namespace {name} {{ ")).collect();
        let closing = "}".repeat(entry.path.len() + 1);
        Some(format!(
            "{opening}inline namespace {FILE_NAMESPACE}{} {{ extern {type_} {}; {closing}",
            file.tag, entry.name
        ))
    };
    let text = entries.iter().map(declaration).collect::<Option<String>>();
    let text = text.unwrap_or_else(|| r#"static_assert(false, "");"#.to_owned());
    let mut borrowed = Borrowed::new(&origin(&file.tag), tokens_of(&text, None));
    borrowed.declare(&entries[0].path, &entries[0].name, false);
    borrowed
}

/// The files with no debug information whose symbols have this name.
fn undescribed<'a>(program: &'a Program, wanted: &[&str]) -> Vec<&'a SourceFile> {
    let is_it = |symbol: &str| {
        let entity = || {
            names::entity(symbol).unwrap_or_default().path.into_iter().filter(|it| !it.contains("anonymous"))
        };
        symbol.contains(wanted[wanted.len() - 1]) && entity().eq(wanted.iter().copied())
    };
    let files = program
        .files()
        .map(|(_, file)| file)
        .filter(|file| file.unit.is_none() && !file.name.starts_with("livecpp_"));
    files.filter(|file| file.symbols.iter().any(|symbol| is_it(&symbol.name))).collect()
}
