//! Pins a plugin's tagged symbols to the host's private ones.

use super::source_files::{Local, SourceFile, SourceFiles, tag};
use super::{Program, Reach, chosen};
use crate::binary::abi::{self, Role};
use crate::binary::readable::is_standard;
use crate::binary::{Pin, Plugin, Unshareable, Use, names};
use crate::session::outline::{FILE_NAMESPACE, HEADER_NAMESPACE};
use crate::session::syntax::token::words;
use crate::session::{Session, readable};
use anyhow::Result;
use goblin::elf::sym::STT_TLS;
use regex_lite::Regex;
use std::sync::LazyLock;

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!("({FILE_NAMESPACE}|{HEADER_NAMESPACE})([0-9a-f]{{10}})")).expect("a valid pattern")
});

const KEEP_IT: &str = "mark it __attribute__((used)), or build the host without optimisation";

type Holder<'a> = (&'a SourceFiles, &'a SourceFile, &'a Local);

impl Reach {
    pub fn bind<E: From<anyhow::Error> + From<Unshareable>>(
        &self,
        plugin: &mut Plugin,
        session: &Session,
    ) -> Result<(), E> {
        let is_tagged = |name: &str| name.contains(FILE_NAMESPACE) || name.contains(HEADER_NAMESPACE);
        let names = plugin.imports.iter().map(|import| &import.name).chain(plugin.exports.keys());
        if !names.into_iter().any(|name| is_tagged(name)) {
            return Ok(());
        }
        let (program, uses, mut pins) = (self.program()?, plugin.uses()?, Vec::new());
        // What has a version is the session's own, though it may mention the host's types.
        for symbol in uses.iter().filter(|it| is_tagged(&it.name) && !it.name.contains('.')) {
            let pin = resolve(&program, session, symbol).map_err(|(cause, cure)| {
                let name = readable::symbol(&symbol.name);
                Unshareable(format!(
                    "`{name}` {cause}; nothing ran{}",
                    cure.map(|it| format!("\nnote: {it}")).unwrap_or_default()
                ))
            })?;
            pins.extend(pin.map(|pin| (symbol, pin)));
        }
        Ok(plugin.pin(&pins)?)
    }
}

/// `None` leaves a copy to the plugin. An error is a cause and its cure.
fn resolve(
    program: &Program,
    session: &Session,
    symbol: &Use,
) -> Result<Option<Pin>, (String, Option<&'static str>)> {
    let wanted = Wanted::of(&symbol.name);
    let Some(tagged) = TAG.captures(&symbol.name) else { return Ok(None) };
    let is_headers = &tagged[1] == HEADER_NAMESPACE;
    let files: Vec<_> = program.files().filter(|(_, file)| is_headers || file.tag == tagged[2]).collect();
    let mut holders: Vec<Holder> = Vec::new();
    for &(module, file) in &files {
        // Another file's static, or another header's, may have the same name.
        let mut namesakes = file.entries().iter().filter(|entry| *entry.name == wanted.outer_name).peekable();
        let is_other = is_headers
            && namesakes.peek().is_some()
            && namesakes.all(|entry| tag(&entry.declared_in) != tagged[2]);
        let found = file.symbols.iter().filter(|it| !is_other && wanted.is(&it.name));
        holders.extend(found.map(|local| (module, file, local)));
    }
    let is_harmless = symbol.is_copy && (!symbol.is_writable || is_standard(&symbol.name));
    let (module, file, local) = match chosen(holders, session, |(_, file, _)| file)[..] {
        [one] => one,
        _ if is_harmless => return Ok(None),
        [] if program.stripped().is_some() || is_headers && program.0.iter().any(|it| it.is_stripped) => {
            let cause = "is private to each file, and the host or one of its libraries is stripped";
            return Err((cause.to_owned(), Some("build it without stripping its symbol table")));
        }
        [] if files.is_empty() => return Err(("was in a library that the host has closed".to_owned(), None)),
        // The host never calls the function that holds it.
        [] if symbol.is_copy
            && !files.iter().any(|(_, file)| file.symbols.iter().any(|it| wanted.has_part(&it.name))) =>
        {
            return Ok(None);
        }
        [] => return Err(("was optimised away: the host keeps no instance of it".to_owned(), Some(KEEP_IT))),
        ref several if several.iter().any(|(module, ..)| !module.names_files) => {
            let cause = "has several copies, and no debug information tells whose they are";
            return Err((cause.to_owned(), Some("build the host with -g, and do not strip it")));
        }
        ref several => {
            let files: Vec<_> = several.iter().map(|(_, file, _)| *file).collect();
            return Err((format!("has a copy in each of {}", program.choice(&files)), None));
        }
    };
    if local.kind == STT_TLS {
        return Err((
            "is thread-local and private to its file".to_owned(),
            Some("reach it through a function of that file"),
        ));
    }
    let is_reshaped =
        file.entries().iter().any(|entry| entry.address == Some(local.value) && entry.is_reshaped);
    if is_reshaped || symbol.is_writable_copy() && symbol.size > local.size {
        return Err((
            "was optimised into another form, which only its own file can use".to_owned(),
            Some(KEEP_IT),
        ));
    }
    Ok(Some(Pin::Address { address: module.base + local.value, kind: local.kind }))
}

/// A symbol, to be known again under the name that it has in the host.
pub struct Wanted {
    pub text: String,
    pub own_name: String,
    /// Of the function, for a static in one.
    outer_name: String,
}

impl Wanted {
    pub fn of(symbol: &str) -> Self {
        let text = plain(symbol);
        let last_word = |text: &str| words(text).last().unwrap_or_default().to_owned();
        let outer_name = last_word(text.split('(').next().unwrap_or_default());
        let own_name =
            if abi::role(symbol) == Role::LocalStatic { last_word(&text) } else { outer_name.clone() };
        Self { text, own_name, outer_name }
    }

    pub fn is(&self, symbol: &str) -> bool {
        if !abi::is_mangled(symbol) {
            // C has no parameters in its names, and clang puts a static after its function's.
            let bare = self.text.split('(').next().unwrap_or_default();
            return match self.own_name == self.outer_name {
                true => symbol == bare,
                false => symbol == format!("{bare}.{}", self.own_name),
            };
        }
        let may_be = symbol.contains(&self.own_name)
            || self.text.contains(['<', '{'])
            || self.text.contains("operator");
        may_be && !symbol.contains('.') && plain(symbol) == self.text
    }

    /// Whether the optimiser, or a C compiler, has numbered it.
    fn has_part(&self, symbol: &str) -> bool {
        symbol.split_once('.').is_some_and(|(whole, _)| whole == self.own_name || self.is(whole))
    }
}

/// Demangled, with nothing of what makes it private.
fn plain(symbol: &str) -> String {
    static PRIVATE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"{}::|\(anonymous namespace\)::|__livecpp\d+", TAG.as_str()))
            .expect("a valid pattern")
    });
    PRIVATE.replace_all(&names::demangle(symbol).unwrap_or_else(|| symbol.to_owned()), "").into_owned()
}
