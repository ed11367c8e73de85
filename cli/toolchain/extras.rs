//! What plugins get beyond their host's flags, so long as no class changes its layout for it.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Request, Toolchain};
use crate::build::cache::{Cache, Key};
use crate::build::progress::{explain, with_spinner};
use crate::build::{Difference, Inputs, Layouts};
use crate::project::HostBuild;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Extra {
    LibraryDefinitions,
    /// Plugins always have exceptions. Without this, their headers are not told so.
    Exceptions,
    Cpp17,
}

#[derive(Default, Serialize, Deserialize)]
struct Verdict {
    /// Each with its reason.
    declined: Vec<(Extra, String)>,
    inputs: Inputs,
}

/// `toolchain` has the flags of `host`.
pub fn add_harmless(toolchain: &Toolchain, host: &HostBuild, request: &Request) -> Result<Toolchain> {
    // The layouts are read from DWARF, which these compilers do not write.
    if toolchain.has_microsoft_abi() {
        return Ok(toolchain.clone());
    }
    let last_word =
        host.flags.iter().rfind(|flag| ["-fexceptions", "-fno-exceptions"].contains(&flag.as_str()));
    let candidates = [
        (Extra::LibraryDefinitions, !host.library_definitions.is_empty()),
        (Extra::Exceptions, last_word.is_some_and(|flag| flag == "-fno-exceptions")),
        (Extra::Cpp17, request.standard.is_none() && toolchain.standard_year() < 2017),
    ];
    let mut wanted: Vec<_> =
        candidates.into_iter().filter(|(_, applies)| *applies).map(|(it, _)| it).collect();
    if wanted.is_empty() {
        return Ok(toolchain.clone());
    }
    let choices = Choices { toolchain, host, candidates: wanted.clone() };
    let parts = (toolchain.identity(), choices.with(&wanted).compile_command(), &host.prelude, &host.headers);
    let judge = || with_spinner("Comparing class layouts", || choices.judge());
    let verdict =
        Cache::open()?.remember(&Key::of("extras", &parts), |it: &Verdict| it.inputs.unchanged(), judge)?;
    for (extra, reason) in verdict.declined {
        explain(format_args!("plugins do without {extra:?}: {reason}"));
        wanted.retain(|kept| *kept != extra);
    }
    choices.with(&wanted).probed_again()
}

/// The flags for `extras`, out of those `candidates` in which the host differs from a plugin.
fn flags(host: &HostBuild, candidates: &[Extra], extras: &[Extra]) -> Vec<String> {
    let mut flags = Vec::new();
    if extras.contains(&Extra::LibraryDefinitions) {
        flags.extend(host.library_definitions.iter().cloned());
    }
    if candidates.contains(&Extra::Exceptions) && !extras.contains(&Extra::Exceptions) {
        flags.extend(["-U__EXCEPTIONS", "-U__cpp_exceptions"].map(String::from));
    }
    if extras.contains(&Extra::Cpp17) {
        let is_strict =
            host.flags.iter().rfind(|it| it.starts_with("-std=")).is_some_and(|it| it.contains("=c++"));
        flags.push(if is_strict { "-std=c++17" } else { "-std=gnu++17" }.to_owned());
    }
    flags
}

struct Choices<'a> {
    toolchain: &'a Toolchain,
    host: &'a HostBuild,
    candidates: Vec<Extra>,
}

impl Choices<'_> {
    fn with(&self, extras: &[Extra]) -> Toolchain {
        let mut toolchain = self.toolchain.clone();
        toolchain.flags.extend(flags(self.host, &self.candidates, extras));
        toolchain
    }

    /// Compares all the host's headers if they compile together, else those of the prelude.
    fn judge(&self) -> Result<Verdict> {
        let everything = [&self.host.prelude[..], &self.host.headers].concat();
        let inputs = Inputs::as_of_now(everything.iter().filter(|header| header.is_absolute()).cloned());
        // A library's own headers may not compile without its definitions.
        let starts: &[&[Extra]] = match self.candidates.first() {
            Some(Extra::LibraryDefinitions) => &[&[], &[Extra::LibraryDefinitions]],
            _ => &[&[]],
        };
        for headers in [&everything, &self.host.prelude].into_iter().filter(|headers| !headers.is_empty()) {
            for start in starts {
                if let Some(reference) = Layouts::of(&self.with(start), headers)? {
                    return Ok(Verdict { declined: self.declined(&reference, start, headers)?, inputs });
                }
            }
        }
        Ok(Verdict { declined: Vec::new(), inputs })
    }

    fn declined(
        &self,
        reference: &Layouts,
        start: &[Extra],
        headers: &[PathBuf],
    ) -> Result<Vec<(Extra, String)>> {
        let objection = |extras: &[Extra]| -> Result<Option<String>> {
            Ok(match Layouts::of(&self.with(extras), headers)? {
                Some(layouts) => reference.first_difference(&layouts).map(
                    |(Difference::Class(it, _) | Difference::Enumeration(it, _))| {
                        format!("the layout of {it} changes")
                    },
                ),
                None => Some("the host's headers do not compile".to_owned()),
            })
        };
        let (mut accepted, mut declined) = (start.to_vec(), Vec::new());
        if start != self.candidates && objection(&self.candidates)?.is_some() {
            for &extra in self.candidates.iter().filter(|extra| !start.contains(extra)) {
                match objection(&[&accepted[..], &[extra]].concat())? {
                    Some(reason) => declined.push((extra, reason)),
                    None => accepted.push(extra),
                }
            }
        }
        Ok(declined)
    }
}
