//! The compile flags that make a file's functions replaceable.

use super::machine::Machine;
use super::{Refused, refuse};
use crate::build::embedded::SPECS;
use crate::toolchain::{Architecture, System, Toolchain};
use std::path::Path;

/// None if the compiler `is_guessed`, since no one set suits both GCC and clang. `runtime` is its folder.
pub fn for_host(toolchain: &Toolchain, is_guessed: bool, runtime: &Path) -> Vec<String> {
    let system = toolchain.platform().system;
    if is_guessed
        || system == System::MacOs
        || system == System::Windows && (toolchain.is_clang() || toolchain.is_microsoft())
    {
        return Vec::new();
    }
    let entry = listed(match toolchain.platform().architecture {
        Architecture::X86_64 if system == System::Windows => "entry_on_windows",
        Architecture::X86_64 => "entry_on_x86_64",
        Architecture::Aarch64 => "entry_on_aarch64",
    });
    let reaching: &[&str] =
        if system == System::Linux { &["-fPIC", "-fno-semantic-interposition"] } else { &[] };
    let of_gcc = if toolchain.is_clang() { Vec::new() } else { listed("of_gcc") };
    let specs = (system == System::Linux && !toolchain.is_clang())
        .then(|| format!("-specs={}", runtime.join(SPECS).display()));
    let flags = [&["-g"][..], &entry, &listed("sections"), reaching, &of_gcc].concat();
    flags.into_iter().map(String::from).chain(specs.map(|it| shell_words::quote(&it).into_owned())).collect()
}

/// A list of the CMake module's, so that a host has the same flags whichever way it is built.
fn listed(name: &str) -> Vec<&'static str> {
    let module = include_str!("../../cmake/LiveCppReplace.cmake");
    let (_, rest) = module.split_once(&format!("set({name} ")).expect("the module has the list");
    rest.split(')').next().unwrap_or_default().split(' ').collect()
}

pub fn is_for_gcc(flag: &str) -> bool {
    listed("of_gcc").contains(&flag) || is_our_specs(flag)
}

/// Only an object that will be linked needs it.
pub fn is_our_specs(flag: &str) -> bool {
    flag.starts_with("-specs=") && flag.ends_with(SPECS)
}

/// Refuses a command that lacks one.
pub fn check(command: &[String], is_clang: bool) -> Result<(), Refused> {
    const CURE: &str =
        "build the host with the flags of this version's livecpp_enable or `livecpp flags --compiler CXX`";
    let has = |flag: &str| command.iter().any(|it| it.starts_with(flag));
    let spares_registers = (!is_clang && is_optimised(command)).then_some("-fno-ipa-ra");
    if let Some(flag) = ["-fpatchable-function-entry"]
        .into_iter()
        .chain(listed("sections"))
        .chain(spares_registers)
        .find(|it| !has(it))
    {
        refuse!("it was compiled without {flag}; {CURE}");
    }
    const TYPELESS: &[&str] =
        &["-g0", "-g1", "-ggdb1", "-gmlt", "-gline-tables-only", "-gline-directives-only"];
    let is_level = |flag: &&String| {
        TYPELESS.contains(&&***flag)
            || ["-g", "-g2", "-g3"].contains(&&***flag)
            || flag.starts_with("-ggdb")
            || flag.starts_with("-gdwarf")
    };
    if command.iter().rfind(is_level).is_none_or(|it| TYPELESS.contains(&&**it))
        || has("-gsplit-dwarf")
        || has("-fdebug-types-section")
    {
        refuse!(
            "its object has no plain debug information, which livecpp checks layouts with; compile it with -g, and without -gsplit-dwarf or -fdebug-types-section"
        );
    }
    Ok(())
}

pub fn is_optimised(command: &[String]) -> bool {
    command.iter().rfind(|it| it.starts_with("-O")).is_some_and(|it| it != "-O0")
}

/// With these, no caller relies on the body of a function that other files can see.
pub(super) fn opaque(machine: Machine, is_clang: bool) -> Vec<String> {
    const OF_ELF: &[&str] = &["-fPIC", "-fsemantic-interposition", "-fvisibility=default"];
    // Windows has no interposition, so each use of a callee's body is turned off.
    const OF_COFF: &[&str] = &[
        "-fno-inline-functions",
        "-fno-inline-small-functions",
        "-fno-inline-functions-called-once",
        "-fno-early-inlining",
        "-fno-partial-inlining",
        "-fno-ipa-cp",
        "-fno-ipa-sra",
        "-fno-ipa-pure-const",
        "-fno-ipa-modref",
        "-fno-ipa-reference",
    ];
    // GCC would inline the likely target of a virtual call all the same.
    let of_gcc = (!is_clang).then_some("-fno-devirtualize-speculatively");
    let of_format = if machine == Machine::CoffX86_64 { OF_COFF } else { OF_ELF };
    of_format.iter().copied().chain(of_gcc).map(String::from).collect()
}
