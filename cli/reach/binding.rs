//! Pins a plugin's tagged symbols to the host's private ones.

use super::source_files::{Local, SourceFile, SourceFiles};
use super::{Program, Reach, chosen};
use crate::binary::abi::{self, Role};
use crate::binary::readable::is_standard;
use crate::binary::{Pin, Plugin, Unshareable, Use, names};
use crate::session::outline::FILE_NAMESPACE;
use crate::session::syntax::token::words;
use crate::session::{Session, readable};
use anyhow::Result;
use goblin::elf::sym::STT_TLS;
use regex_lite::Regex;
use std::sync::{Arc, LazyLock};

static TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("{FILE_NAMESPACE}([0-9a-f]{{10}})")).expect("a valid pattern"));

const KEEP_IT: &str = "mark it __attribute__((used)), or build the host without optimisation";

pub type Holder<'a> = (&'a SourceFiles, &'a SourceFile, &'a Local);

/// Why the host's instance cannot be used, and the cure.
pub struct Objection(String, Option<&'static str>);

impl Reach {
    pub fn bind<E: From<anyhow::Error> + From<Unshareable>>(
        &self,
        plugin: &mut Plugin,
        session: &Session,
    ) -> Result<(), E> {
        let is_tagged = |name: &str| name.contains(FILE_NAMESPACE);
        let names = plugin.imports.iter().map(|import| &import.name).chain(plugin.exports.keys());
        if !names.into_iter().any(|name| is_tagged(name)) {
            return Ok(());
        }
        let (program, uses, mut pins) = (self.program()?, plugin.uses()?, Vec::new());
        // What has a version is the session's own, though it may mention the host's types.
        for symbol in uses.iter().filter(|it| is_tagged(&it.name) && !it.name.contains('.')) {
            let pin = resolve(&program, session, symbol)
                .map_err(|objection| Unshareable(objection.about(&readable::symbol(&symbol.name))))?;
            pins.extend(pin.map(|pin| (symbol, pin)));
        }
        Ok(plugin.pin(&pins)?)
    }
}

/// `None` leaves a copy to the plugin.
fn resolve(program: &Program, session: &Session, symbol: &Use) -> Result<Option<Pin>, Objection> {
    let wanted = Wanted::of(&symbol.name);
    let Some(tagged) = TAG.captures(&symbol.name) else { return Ok(None) };
    let file = program.files().find(|(_, file)| file.tag == tagged[1]);
    let symbols =
        || file.iter().flat_map(|&(module, file)| file.symbols.iter().map(move |it| (module, file, it)));
    let holders = Vec::from_iter(symbols().filter(|(.., local)| wanted.is(&local.name)));
    let is_harmless = symbol.is_copy && (!symbol.is_writable || is_standard(&symbol.name));
    if holders.len() != 1 && is_harmless {
        return Ok(None);
    } else if holders.is_empty() && program.stripped().is_none() {
        if file.is_none() {
            return Err(Objection("was in a library that the host has closed".to_owned(), None));
        // The host never calls the function that holds it.
        } else if symbol.is_copy && !symbols().any(|(.., local)| wanted.has_part(&local.name)) {
            return Ok(None);
        }
    }
    let (address, kind) =
        choose(program, session, holders, if symbol.is_writable_copy() { symbol.size } else { 0 })?;
    Ok(Some(Pin::Address { address, kind }))
}

/// The address and kind of the one instance that the prompt means. It must have at least `size` bytes.
pub fn choose(
    program: &Program,
    session: &Session,
    holders: Vec<Holder>,
    size: u64,
) -> Result<(u64, u8), Objection> {
    let refuse = |cause: &str, cure| Err(Objection(cause.to_owned(), cure));
    let (module, file, local) = match chosen(holders, session, |(_, file, _)| file)[..] {
        [one] => one,
        [] if program.0.iter().any(|it| it.is_stripped) => {
            let cause = "is private to each file, and the host or one of its libraries is stripped";
            return refuse(cause, Some("build it without stripping its symbol table"));
        }
        [] => return refuse("was optimised away: the host keeps no instance of it", Some(KEEP_IT)),
        ref several if several.iter().any(|(module, ..)| !module.names_files) => {
            let cause = "has several copies, and no debug information tells whose they are";
            return refuse(cause, Some("build the host with -g, and do not strip it"));
        }
        ref several => {
            let files: Vec<_> = several.iter().map(|(_, file, _)| *file).collect();
            return refuse(&format!("has a copy in each of {}", program.choice(&files)), None);
        }
    };
    if local.kind == STT_TLS {
        return refuse(
            "is thread-local and private to its file",
            Some("reach it through a function of that file"),
        );
    }
    let is_reshaped =
        file.entries().iter().any(|entry| entry.address == Some(local.value) && entry.is_reshaped);
    if is_reshaped || size > local.size {
        return refuse("was optimised into another form, which only its own file can use", Some(KEEP_IT));
    }
    Ok((module.base + local.value, local.kind))
}

impl Objection {
    pub fn about(self, name: &str) -> String {
        let Self(cause, cure) = self;
        format!("`{name}` {cause}; nothing ran{}", cure.map(|it| format!("\nnote: {it}")).unwrap_or_default())
    }
}

/// A symbol, to be known again under the name that it has in the host.
pub struct Wanted {
    text: String,
    own_name: String,
    /// Of the function, for a static in one.
    pub outer_name: String,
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

    pub fn lies_in(&self, namespaces: &[Arc<str>]) -> bool {
        outer_path(&self.text).rsplit("::").skip(1).eq(namespaces.iter().rev().map(|it| &**it))
    }

    fn is(&self, symbol: &str) -> bool {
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

/// The qualified name of a variable, or of the function that holds it, up to any template arguments.
pub fn outer_path(demangled: &str) -> &str {
    let name = demangled.rsplit(" for ").next().unwrap_or_default();
    name.split(['(', '<']).next().and_then(|it| it.rsplit(' ').next()).unwrap_or_default()
}

/// Demangled, with nothing of what makes it private.
fn plain(symbol: &str) -> String {
    static PRIVATE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"{}::|\(anonymous namespace\)::|__livecpp\d+", TAG.as_str()))
            .expect("a valid pattern")
    });
    PRIVATE.replace_all(&names::demangle(symbol).unwrap_or_else(|| symbol.to_owned()), "").into_owned()
}
