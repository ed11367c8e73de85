//! The main job and the transcripts, on the toolchains that people have.

use crate::setup::{self, Needs, local, tools};
use crate::workspace::{cargo, root, target_dir};
use anyhow::{Context, Result, ensure};
use duct::{Expression, cmd};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

struct Entry {
    name: &'static str,
    origin: Origin,
    /// As the tests' modules are named.
    compilers: &'static [&'static str],
    /// What `tests/main_job.rs` must know of it.
    traits: &'static [(&'static str, &'static str)],
    /// The transcripts of standards that its compiler cannot compile in any program.
    too_new: &'static [&'static str],
}

enum Origin {
    /// A release's own g++, clang, binutils, C library, CMake and ninja.
    Debian(&'static str),
    /// Packages, which come first on PATH.
    Conda(&'static [&'static str]),
}

const GCC: &[&str] = &["gcc"];
const CLANG: &[&str] = &["clang"];
const BOTH: &[&str] = &["gcc", "clang"];
const MODULES: &[(&str, &str)] = &[("LIVECPP_TEST_MODULES", "1")];
const LIBCXX: &str = "libcxx-devel=22";

/// docs/platforms.md has the same.
const ENTRIES: &[Entry] = &[
    Entry { traits: MODULES, ..entry("debian-13", Origin::Debian("trixie"), BOTH) },
    Entry { traits: MODULES, ..entry("debian-unstable", Origin::Debian("sid"), GCC) },
    Entry { too_new: &["cpp23"], ..entry("gcc-11", Origin::Conda(&["gxx=11", "cmake=3.21"]), GCC) },
    entry("gcc-12", Origin::Conda(&["gxx=12"]), GCC),
    entry("gcc-13", Origin::Conda(&["gxx=13"]), GCC),
    entry("gcc-15", Origin::Conda(&["gxx=15"]), GCC),
    Entry { traits: MODULES, ..entry("gcc-16", Origin::Conda(&["gxx=16", "cmake=4"]), GCC) },
    Entry {
        // It takes a pipe for an empty file.
        traits: &[("LIVECPP_TEST_OFF", "waiting compiler")],
        too_new: &["cpp20", "cpp23"],
        // Without g++ beside it, it finds no C++ library.
        ..entry("clang-11", Origin::Conda(&["clangxx=11", "gxx=11"]), CLANG)
    },
    Entry { traits: MODULES, ..entry("clang-23", Origin::Conda(&["clangxx=23", "cmake=4"]), CLANG) },
    entry("libc++", Origin::Conda(&["clangxx=22", LIBCXX]), CLANG),
];

const fn entry(name: &'static str, origin: Origin, compilers: &'static [&'static str]) -> Entry {
    Entry { name, origin, compilers, traits: &[], too_new: &[] }
}

const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";
const DEBOOTSTRAP: &str = "/usr/sbin/debootstrap";

pub fn needs() -> Needs {
    const TOOLS: &[&tools::Tool] = &[
        &tools::GXX,
        &tools::CMAKE,
        &tools::NINJA,
        // Beside conda-forge's compilers, it must fail its proof or pass it.
        &tools::GOLD,
        &tools::debian("bwrap", "bubblewrap"),
        &tools::debian(DEBOOTSTRAP, "debootstrap"),
        &tools::debian(KEYRING, "debian-archive-keyring"),
    ];
    Needs::system(TOOLS)
}

/// Installs and tests the `chosen` entries, or all. `each` gets every one's name and its work.
pub fn run(chosen: &[String], each: impl Fn(&str, &dyn Fn() -> Result<()>)) -> Result<()> {
    let names = Vec::from_iter(ENTRIES.iter().map(|entry| entry.name));
    ensure!(chosen.iter().all(|it| names.contains(&&**it)), "the matrix has: {}", names.join(" "));
    let suite = suite()?;
    for entry in ENTRIES.iter().filter(|entry| chosen.is_empty() || chosen.iter().any(|it| it == entry.name))
    {
        each(entry.name, &|| entry.test(&suite).with_context(|| format!("{} failed", entry.name)));
    }
    Ok(())
}

/// The path of the tests' program, which runs where there is no cargo.
fn suite() -> Result<PathBuf> {
    let build =
        ["test", "--workspace", "--all-features", "--test=suite", "--no-run", "--message-format=json"];
    let messages = cargo(&build).read()?;
    let messages = messages.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    let suite = messages
        .filter(|it| it["target"]["name"] == "suite")
        .find_map(|it| Some(it["executable"].as_str()?.into()));
    suite.context("cargo did not name the tests' program")
}

impl Entry {
    fn test(&self, suite: &Path) -> Result<()> {
        let folder = local::folder("matrix")?.join(self.name);
        let installed = folder.join("installed");
        if !installed.exists() {
            self.install(&folder)?;
            fs_err::write(installed, "")?;
        }
        let filters = self
            .compilers
            .iter()
            .flat_map(|it| [format!("main_job::{it}"), format!("transcripts::{it}::json")]);
        let arguments = Vec::from_iter(
            filters
                .chain(self.too_new.iter().map(|it| format!("--skip={it}")))
                .chain(["--quiet".to_owned()])
                .map(OsString::from),
        );
        let tests = match self.origin {
            Origin::Debian(_) => inside(&folder, suite, arguments)?,
            Origin::Conda(_) => {
                let path = std::env::var_os("PATH").unwrap_or_default();
                let folders = [folder.join("bin")].into_iter().chain(std::env::split_paths(&path));
                cmd(suite, arguments).env("PATH", std::env::join_paths(folders)?)
            }
        };
        self.traits.iter().fold(tests, |tests, (name, value)| tests.env(name, value)).dir(root()).run()?;
        Ok(())
    }

    fn install(&self, folder: &Path) -> Result<()> {
        match self.origin {
            Origin::Debian(release) => {
                setup::confirm(&format!("a Debian {release} system in {}", folder.display()))?;
                let (folder, owner) = (&*folder.to_string_lossy(), cmd!("id", "-u").read()?);
                let packages = "--include=g++,clang,clang-tools,cmake,ninja-build";
                let made = setup::as_root(&[DEBOOTSTRAP, "--variant=minbase", packages, release, folder]);
                // Whether or not it is whole, `cargo clean` must be able to remove it.
                made.and(setup::as_root(&["chown", "-R", &owner, folder]))
            }
            Origin::Conda(packages) => {
                local::micromamba(folder, packages)?;
                if packages.contains(&LIBCXX) {
                    let settings = folder.join("bin/x86_64-conda-linux-gnu-clang++.cfg");
                    let text = fs_err::read_to_string(&settings)? + "\n-stdlib=libc++\n";
                    // It is a hard link into micromamba's cache.
                    fs_err::remove_file(&settings)?;
                    fs_err::write(settings, text)?;
                }
                Ok(())
            }
        }
    }
}

/// Runs a program with the files of another `system`, and of this one only the repository and its build.
fn inside(system: &Path, program: &Path, arguments: Vec<OsString>) -> Result<Expression> {
    let mut words = Vec::from_iter("--dev /dev --proc /proc --tmpfs /tmp".split(' ').map(OsString::from));
    for name in ["usr", "etc", "bin", "lib", "lib64"] {
        words.extend(["--ro-bind".into(), system.join(name).into(), format!("/{name}").into()]);
    }
    for folder in [root(), &target_dir()?] {
        words.extend(["--bind".into(), folder.into(), folder.into()]);
    }
    words.extend(["--setenv", "PATH", "/usr/bin"].map(OsString::from));
    Ok(cmd("bwrap", words.into_iter().chain([program.into()]).chain(arguments)))
}
