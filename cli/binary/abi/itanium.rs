//! The names of g++, and of clang outside Microsoft's libraries.

use cpp_demangle::{DemangleOptions, Symbol};

use super::{Abi, Role};

pub struct Itanium;

impl Abi for Itanium {
    fn demangle(&self, symbol: &str) -> Option<String> {
        demangle_with(symbol, DemangleOptions::new())
    }

    fn signature(&self, symbol: &str) -> Option<String> {
        demangle_with(symbol, DemangleOptions::new().no_return_type())
    }

    fn name(&self, symbol: &str) -> Option<String> {
        demangle_with(symbol, DemangleOptions::new().no_return_type().no_params())
    }

    fn role(&self, symbol: &str) -> Role {
        match symbol.as_bytes() {
            [b'_', b'Z', b'T', b'V' | b'C', ..] => Role::VirtualTable,
            [b'_', b'Z', b'T', b'S', ..] => Role::TypeName,
            [b'_', b'Z', b'Z', ..] | [b'_', b'Z', b'G', b'V', b'Z', ..] => Role::LocalStatic,
            _ => Role::Other,
        }
    }

    fn identifiers<'a>(&self, symbol: &'a str) -> Vec<&'a str> {
        let starts = symbol.char_indices().filter(|(_, c)| ('1'..='9').contains(c));
        let prefixed = starts.filter_map(|(start, _)| {
            let digits = symbol[start..].bytes().take_while(u8::is_ascii_digit).count();
            symbol[start + digits..].get(..symbol[start..start + digits].parse().ok()?)
        });
        prefixed.chain((!symbol.starts_with("_Z")).then_some(symbol)).collect()
    }

    fn spell(&self, path: &[&str]) -> String {
        path.iter().map(|name| format!("{}{name}", name.len())).collect()
    }

    fn spell_template(&self, name: &str) -> String {
        self.spell(&[name]) + "I"
    }

    /// A variable's name, and that of its thread-local initialiser, carries the ABI tags of its type.
    fn variable_key(&self, symbol: &str) -> Option<String> {
        let (prefix, mut rest) = symbol.split_at(symbol.find(|c: char| c.is_ascii_digit())?);
        ["_Z", "_ZN", "_ZTH", "_ZTHN"].contains(&prefix).then_some(())?;
        let mut name = prefix.to_owned();
        while !matches!(rest, "" | "E") {
            let counted = rest.strip_prefix('B').unwrap_or(rest);
            let digits = counted.bytes().take_while(u8::is_ascii_digit).count();
            let (component, after) =
                counted.split_at_checked(digits + counted[..digits].parse::<usize>().ok()?)?;
            match (counted.len() < rest.len(), prefix) {
                (true, _) => {}
                // A second name that no `N` announced is a function's parameter.
                (false, "_Z") if name != prefix => return None,
                (false, "_Z") => name = component[digits..].to_owned(),
                (false, _) => name += component,
            }
            rest = after;
        }
        Some(name + rest)
    }

    fn last_number(&self, symbol: &str) -> Option<u64> {
        symbol.trim_end_matches('E').rsplit_once("Lm")?.1.parse().ok()
    }
}

fn demangle_with(symbol: &str, options: DemangleOptions) -> Option<String> {
    if !symbol.starts_with("_Z") {
        return Some(symbol.to_owned());
    }
    let mut text = Symbol::new(symbol).ok()?.demangle_with_options(&options.recursion_limit(1024)).ok()?;
    while let Some(start) = text.find("[abi:") {
        let end = text[start..].find(']').map_or(text.len(), |length| start + length + 1);
        text.replace_range(start..end, "");
    }
    Some(text)
}
