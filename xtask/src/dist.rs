//! `cargo xtask dist`: the crate, and the archive and wheel that are built from it, in `target/dist`.

use crate::setup::Needs;
use crate::workspace::{cargo, root, run_quietly, target_dir};
use anyhow::{Context, Result};
use clap::Args;
use duct::cmd;
use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};

/// Each shell, and the file under `share` that it loads.
const COMPLETIONS: [(&str, &str); 4] = [
    ("bash", "bash-completion/completions/livecpp"),
    ("zsh", "zsh/site-functions/_livecpp"),
    ("fish", "fish/vendor_completions.d/livecpp.fish"),
    ("powershell", "livecpp/livecpp.ps1"),
];

/// A build in the `dev` profile only tests the packages, and is a fifth quicker with no debug information.
const LEAN_FOR_TESTS: [&str; 2] =
    ["--config=profile.dev.package.livecpp.debug=false", "--config=profile.dev.package.livecpp.strip=true"];

#[derive(Args)]
pub struct Options {
    /// The cargo profile to build with
    #[arg(long, default_value = "release")]
    profile: String,
}

pub fn run(options: &Options) -> Result<()> {
    needs().install()?;
    for package in fs_err::read_dir(build(&options.profile)?)? {
        println!("{}", package?.path().display());
    }
    Ok(())
}

pub fn needs() -> Needs {
    Needs::default().pypi(&["maturin"])
}

/// Returns the folder of the packages.
pub fn build(profile: &str) -> Result<PathBuf> {
    let (target, scratch) = (target_dir()?, tempfile::tempdir()?);
    let dist = target.join("dist");
    let _ = std::fs::remove_dir_all(&dist);
    fs_err::create_dir_all(&dist)?;

    let name = package_crate(&target, &dist)?;
    run_quietly(cmd!("tar", "-xzf", dist.join(format!("{name}.crate")), "-C", scratch.path()))?;
    let source = scratch.path().join(&name);
    // Each build is in a new folder, so nothing incremental would be used again.
    let building = |command: duct::Expression| {
        let command = command.env("CARGO_TARGET_DIR", &target).env("CARGO_INCREMENTAL", "0");
        command.before_spawn(|command| {
            command.args(LEAN_FOR_TESTS);
            Ok(())
        })
    };

    let archive = format!("{name}-{ARCH}-{OS}");
    let prefix = scratch.path().join(&archive);
    eprintln!("Building {archive}");
    let install = cmd!(
        env!("CARGO"),
        "install",
        "--locked",
        "--no-track",
        "--all-features",
        "--profile",
        profile,
        "--path",
        &source,
        "--root",
        &prefix
    );
    run_quietly(building(install)).context("the packaged crate did not install")?;
    let livecpp = prefix.join("bin").join("livecpp");
    write_share(&livecpp, &prefix.join("share"))?;
    run_quietly(cmd!("tar", "-czf", dist.join(format!("{archive}.tar.gz")), "-C", scratch.path(), &archive))?;

    eprintln!("Building the wheel");
    // maturin looks for a folder of this name, and pip unpacks its `data` into the environment.
    write_share(&livecpp, &source.join("livecpp.data/data/share"))?;
    let maturin = cmd!("maturin", "build", "--profile", profile, "--out", &dist).dir(&source);
    run_quietly(building(maturin)).context("the wheel did not build")?;
    Ok(dist)
}

/// Returns the crate's name with its version.
fn package_crate(target: &Path, dist: &Path) -> Result<String> {
    run_quietly(cargo(&["package", "--package=livecpp", "--locked", "--allow-dirty", "--no-verify"]))?;
    let id = cargo(&["pkgid", "livecpp"]).read()?;
    let name = format!("livecpp-{}", id.rsplit(['#', '@']).next().unwrap_or_default());
    let file = format!("{name}.crate");
    fs_err::copy(target.join("package").join(&file), dist.join(&file))?;
    Ok(name)
}

/// The completions, the manual pages and the licence.
fn write_share(livecpp: &Path, share: &Path) -> Result<()> {
    let write = |name: &str, text: Vec<u8>| {
        let file = share.join(name);
        fs_err::create_dir_all(file.parent().unwrap_or(share)).and_then(|()| fs_err::write(file, text))
    };
    for (shell, name) in COMPLETIONS {
        write(name, cmd!(livecpp, "completions", shell).stdout_capture().run()?.stdout)?;
    }
    write("doc/livecpp/LICENSE", fs_err::read(root().join("LICENSE"))?)?;
    run_quietly(cmd!(livecpp, "man", share.join("man/man1")))
}
