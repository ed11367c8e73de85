//! The functions that a host wants of a module. The compiler checks their types, and the module's exports
//! give their symbols. The checks make no code, so asking for one more leaves the module as it is.

use anyhow::{Result, bail, ensure};
use regex_lite::{Captures, Regex};

use super::unit::Unit;
use crate::binary::image::Image;
use crate::binary::names;
use crate::host::modules::Function;
use crate::session::syntax::token::is_word_character;
use crate::toolchain::{Language, Severity, parse_diagnostics};

/// The file name that the compiler gives for an error in a check. The line is the function's number.
const CHECKS: &str = "livecpp-functions";

/// What goes after `source`.
pub fn checks(functions: &[Function], unit: &Unit, source: &[u8]) -> Result<String> {
    let (mut checks, mut preprocessed) = (String::new(), None);
    for (number, function) in (1..).zip(functions) {
        let name = function.name.trim_start_matches("::");
        let is_identifier =
            |it: &str| it.chars().all(is_word_character) && it.starts_with(|c: char| !c.is_ascii_digit());
        ensure!(name.split("::").all(is_identifier), "`{name}` is not the name of a function");
        let Some(spelled) = type_of(function) else { continue };
        let check = match unit.driver.language {
            Language::Cpp => format!(
                "typedef __typeof__({spelled}) livecpp_type_{number}; \
                 static_assert(sizeof(static_cast<livecpp_type_{number}*>(&::{name})) != 0, \"\");"
            ),
            Language::C => {
                if preprocessed.is_none() && names_a_type(spelled) {
                    preprocessed = Some(String::from_utf8_lossy(&unit.preprocessed(source)?).into_owned());
                }
                let spelled = in_c(spelled, preprocessed.as_deref().unwrap_or_default());
                let is_same = format!("__builtin_types_compatible_p(__typeof__({name}), {spelled})");
                format!("extern char livecpp_check_{number}[{is_same} ? 1 : -1];")
            }
        };
        checks += &format!("#line {number} \"{CHECKS}\"\n{check}\n");
    }
    Ok(checks)
}

/// The messages of a failed compile, with the failed checks in plain words. Those count only if the script
/// itself is right.
pub fn explained(messages: &str, functions: &[Function], script: &str) -> String {
    let errors = parse_diagnostics(messages, true).into_iter().filter(|it| it.severity == Severity::Error);
    let check_of = |error: crate::toolchain::Diagnostic| {
        let at = error.location.filter(|at| at.file.ends_with(CHECKS))?;
        functions.get((at.line as usize).checked_sub(1)?)
    };
    let Some(failed) = errors.map(check_of).collect::<Option<Vec<_>>>() else {
        return messages.split_inclusive('\n').take_while(|line| !line.contains(CHECKS)).collect();
    };
    let line = |it: &&Function| {
        format!(
            "error: {script} has no function `{}` of the type `{}`\n",
            it.name,
            type_of(it).unwrap_or_default()
        )
    };
    let mut lines: Vec<_> = failed.iter().map(line).collect();
    lines.dedup();
    lines.concat()
}

pub fn symbols(functions: &[Function], module: &Image, script: &str) -> Result<Vec<String>> {
    let symbol_of = |function: &Function| {
        let name = function.name.trim_start_matches("::");
        let last = name.rsplit("::").next().unwrap_or_default();
        let is_it = |symbol: &&String| match symbol.starts_with("_Z") {
            true => {
                symbol.contains(last) && names::entity(symbol).is_some_and(|it| it.path.join("::") == name)
            }
            false => *symbol == last,
        };
        let defined = module.exports.iter().filter(|it| !it.is_data).map(|it| &it.name);
        match defined.filter(is_it).collect::<Vec<_>>()[..] {
            [symbol] => Ok(symbol.clone()),
            [] => bail!("{script} does not define `{name}`, or makes it static, inline or hidden"),
            _ => bail!("{script} overloads `{name}`; give the one that the host calls a name of its own"),
        }
    };
    functions.iter().map(symbol_of).collect()
}

/// From `const char* signature_of() [with T = int(float)]`.
fn type_of(function: &Function) -> Option<&str> {
    function.signature.split_once("T = ")?.1.strip_suffix(']')
}

fn names_a_type(spelled: &str) -> bool {
    const BUILT_IN: &str = "void bool char short int long signed unsigned float double const volatile";
    crate::session::syntax::token::words(spelled).any(|word| !BUILT_IN.split(' ').any(|it| it == word))
}

/// C++ names a struct, a union or an enum without that word.
fn in_c(spelled: &str, preprocessed: &str) -> String {
    let respell = |word: &Captures| {
        let tagged = format!(r"\b(struct|union|enum)\s+(__attribute__\s*\(\([^;{{]*\)\)\s*)?{}\b", &word[0]);
        let tag = names_a_type(&word[0]).then(|| Regex::new(&tagged).ok()?.captures(preprocessed)).flatten();
        match (tag, &word[0]) {
            (Some(tag), name) => format!("{} {name}", &tag[1]),
            (None, "bool") => "_Bool".to_owned(),
            (None, name) => name.to_owned(),
        }
    };
    Regex::new(r"\w+").expect("is valid").replace_all(spelled, respell).replace("()", "(void)")
}
