//! Makes sure that a task's tools are there, installing those that are not.

pub mod for_tests;
pub mod local;
pub mod tools;

use crate::workspace::{cargo, run_quietly};
use anyhow::{Context, Result, bail, ensure};
use duct::cmd;
use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use tools::{Tool, Variant, is_on_path};

/// Tools from every source, gathered so that each source is asked once.
#[derive(Default)]
pub struct Needs {
    system: Vec<&'static Tool>,
    conda: Vec<(&'static str, &'static str)>,
    pypi: Vec<&'static str>,
}

impl Needs {
    /// These are Linux's packages. Elsewhere the compilers are the user's to install.
    pub fn system(tools: &[&'static Tool]) -> Needs {
        Needs { system: if cfg!(target_os = "linux") { tools.to_vec() } else { vec![] }, ..Needs::default() }
    }

    pub fn conda(self, tools: &[(&'static str, &'static str)]) -> Needs {
        self.and(Needs { conda: tools.to_vec(), ..Needs::default() })
    }

    pub fn pypi(self, packages: &[&'static str]) -> Needs {
        let python: &[&Tool] = if packages.is_empty() { &[] } else { &[&tools::PYTHON] };
        self.and(Needs { pypi: packages.to_vec(), ..Needs::system(python) })
    }

    pub fn and(mut self, more: Needs) -> Needs {
        self.system.extend(more.system);
        self.conda.extend(more.conda);
        self.pypi.extend(more.pypi);
        self
    }

    pub fn install(&self) -> Result<()> {
        install(&self.system)?;
        local::require_conda(&self.conda)?;
        local::require_pypi(&self.pypi)
    }
}

/// Installs the tools that are missing, and returns the program to run for each.
pub fn require<const N: usize>(tools: [&Tool; N]) -> Result<[&'static str; N]> {
    install(&tools)?;
    Ok(tools.map(|tool| best_variant(tool).program))
}

fn install(tools: &[&Tool]) -> Result<()> {
    let missing: Vec<&Tool> = tools.iter().copied().filter(|tool| !is_installed(tool)).collect();
    if !missing.is_empty() {
        ensure!(is_on_path("apt-get"), "tools are missing. {}", advice_without_apt(&missing));
        install_with_apt(|| missing.iter().map(|tool| best_variant(tool).debian_package).collect())?;
    }
    if let Some(tool) = missing.into_iter().find(|tool| !is_installed(tool)) {
        let Variant { program, debian_package } = best_variant(tool);
        bail!("{debian_package} is installed, but {program} cannot be used. Check PATH");
    }
    Ok(())
}

/// For Debian's packages that hold no program to look for.
pub fn require_packages(packages: &[&str]) -> Result<()> {
    let is_missing = |package: &&str| run_quietly(cmd!("dpkg", "--status", package)).is_err();
    let missing = Vec::from_iter(BTreeSet::from_iter(packages.iter().copied().filter(is_missing)));
    if missing.is_empty() { Ok(()) } else { install_with_apt(|| missing.clone()) }
}

/// Adds the rustup component behind `cargo <subcommand>` if it is missing.
pub fn require_rust_component(component: &str, subcommand: &str) -> Result<()> {
    if run_quietly(cargo(&[subcommand, "--version"])).is_ok() {
        return Ok(());
    }
    confirm(&format!("the Rust component {component}"))?;
    cmd!("rustup", "component", "add", component).run().with_context(|| {
        format!("rustup could not add {component}. Install it from where your Rust toolchain came from")
    })?;
    Ok(())
}

/// Says what is about to be installed, and asks first if a person is there.
pub fn confirm(what: &str) -> Result<()> {
    eprintln!("This task needs {what}.");
    if !has_person() {
        return Ok(());
    }
    eprint!("Install now? [Y/n] ");
    let mut answer = String::new();
    let answered = io::stdin().read_line(&mut answer)? > 0;
    let agreed = answered && matches!(answer.trim().to_lowercase().as_str(), "" | "y" | "yes");
    ensure!(agreed, "nothing was installed. Install {what}, then run the task again");
    Ok(())
}

pub fn has_person() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal() && std::env::var_os("CI").is_none()
}

fn is_installed(tool: &Tool) -> bool {
    (tool.works)(best_variant(tool).program)
}

/// The first variant that this machine has or can install.
fn best_variant(tool: &Tool) -> Variant {
    let within_reach = |variant: &Variant| {
        (tool.works)(variant.program)
            || run_quietly(cmd!("apt-get", "install", "--simulate", variant.debian_package)).is_ok()
    };
    tool.fallback.filter(|fallback| !within_reach(&tool.best) && within_reach(fallback)).unwrap_or(tool.best)
}

fn install_with_apt<'a>(packages: impl Fn() -> Vec<&'a str>) -> Result<()> {
    confirm(&format!("the packages {}", packages().join(" ")))?;
    // One unreachable source fails the update, though the packages may well come from another.
    if let Err(error) = apt_get(&["update"]) {
        eprintln!("warning: {error:#}");
    }
    // Chosen again: only fresh package lists tell which names this release has.
    let packages = packages();
    apt_get(&[&["install", "--yes", "--no-install-recommends"], packages.as_slice()].concat())
        .with_context(|| format!("could not install. As root, run `apt-get install {}`", packages.join(" ")))
}

fn apt_get(args: &[&str]) -> Result<()> {
    let apt_get = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q", "-oDPkg::Lock::Timeout=300"];
    as_root(&[&apt_get, args].concat())
}

pub fn as_root(command: &[&str]) -> Result<()> {
    let sudo: &[&str] = if cmd!("id", "-u").read()? == "0" { &[] } else { &["sudo"] };
    let words = [sudo, command].concat();
    eprintln!("Running {}", words.join(" "));
    run_quietly(cmd(words[0], &words[1..])).with_context(|| format!("{} failed", words.join(" ")))
}

fn advice_without_apt(missing: &[&Tool]) -> String {
    let list = |name: fn(&Tool) -> &'static str| {
        let names: BTreeSet<&str> = missing.iter().map(|tool| name(tool)).collect();
        Vec::from_iter(names).join(" ")
    };
    if is_on_path("dnf") {
        format!("Run `sudo dnf install {}`", list(|tool| tool.fedora_package))
    } else if is_on_path("pacman") {
        format!("Run `sudo pacman -S --needed {}`", list(|tool| tool.arch_package))
    } else {
        format!("Install what Debian's `apt-get install {}` would", list(|tool| tool.best.debian_package))
    }
}
