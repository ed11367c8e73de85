//! The compiler and the flags that plugins are built with.

mod apple;
mod clang;
mod debugging;
mod diagnostics;
mod driver;
mod extras;
mod find;
mod gcc;
mod host_flags;
mod includes;
mod linker;
mod microsoft;
mod mingw;
mod platform;
mod probe;
mod system_folders;
mod tcc;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

pub use apple::HOST_LINK_FLAGS as APPLE_HOST_LINK_FLAGS;
pub use debugging::source_folder_placeholder;
pub use diagnostics::{Diagnostic, Location, Note, Severity, check_for_crash, parse_diagnostics};
pub use driver::{Driver, Language, Product};
pub use linker::Linker;
pub use microsoft::HOST_LINK_FLAGS as MICROSOFT_HOST_LINK_FLAGS;
pub(crate) use microsoft::{Environment, included};
pub use mingw::HOST_LINK_FLAGS as MINGW_HOST_LINK_FLAGS;
pub use platform::{Architecture, Platform, System};
use probe::Probe;
pub use system_folders::SystemFolders;
pub use tcc::is_named as is_tcc;

use crate::build::Snapshot;
use crate::project::{HostBuild, normalised};

/// What the user asked for on the command line.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub compiler: Option<String>,
    pub standard: Option<String>,
    pub include_dirs: Vec<PathBuf>,
    pub definitions: Vec<String>,
    /// A command line. An empty one has the system run a foreign host by itself.
    pub emulator: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Toolchain {
    /// The compiler, then any arguments that are part of its name, as in `CXX="g++ -m64"`.
    driver: Vec<String>,
    /// The flags that decide what code means: the standard, definitions, target options.
    flags: Vec<String>,
    include_dirs: Vec<PathBuf>,
    forced_includes: Vec<PathBuf>,
    optimisation: String,
    describes_locals: bool,
    snapshot: Arc<Snapshot>,
    /// The host, unless it is the built-in one.
    executable: Option<PathBuf>,
    probe: Probe,
    system_folders: Arc<SystemFolders>,
    emulator: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Compiler {
    Gcc,
    Clang,
    Msvc,
    ClangCl,
}

/// What differs between compiler families.
struct Family {
    name: &'static str,
    plugin_flags: &'static [&'static str],
    create_pch_flags: &'static [&'static str],
    use_pch_flags: &'static [&'static str],
}

/// The header to precompile and its result, as named in a build step's folder.
pub const PCH_HEADER: &str = "livecpp-prelude.h";
pub const PCH_FILE: &str = "livecpp-prelude.h.gch";
/// MSVC and clang-cl precompile by way of an empty source, and each plugin links the object from that.
pub const PCH_SOURCE: &str = "livecpp-prelude.cpp";
pub const PCH_OBJECT: &str = "livecpp-prelude.obj";
/// In place of [`PCH_FILE`], whose name would make clang-cl drop the header from its command.
pub const PCH_OF_MICROSOFT: &str = "livecpp-precompiled.pch";
/// Tells clang where to find copies of the headers in [`PCH_FILE`].
pub const PCH_OVERLAY: &str = "livecpp-overlay.json";

const PLUGIN_DEFINITIONS: &[&str] = &["-DLIVECPP_ENABLED", "-DLIVECPP_PLUGIN"];

/// For g++ and clang++.
const PLUGIN_FLAGS: &[&str] = &[
    "-pthread",
    "-pipe",
    // One section for each definition shows what each one refers to.
    "-ffunction-sections",
    "-fdata-sections",
    "-Wreturn-type",
    "-Wno-unused",
    "-Wno-unused-value",
    "-Wno-unused-result",
    "-fdiagnostics-color=never",
];

const OPTIMISATION_LEVELS: &[&str] = &["0", "1", "2", "3", "s", "g"];

impl Request {
    /// As a compiler takes them.
    pub fn flags(&self) -> Vec<String> {
        let folders = self.include_dirs.iter().flat_map(|dir| ["-I".to_owned(), dir.display().to_string()]);
        let definitions = self.definitions.iter().flat_map(|it| ["-D".to_owned(), it.clone()]);
        self.standard_flag().into_iter().chain(folders).chain(definitions).collect()
    }

    fn standard_flag(&self) -> Option<String> {
        let standard = self.standard.as_ref()?;
        let is_bare_year = standard.starts_with(|first: char| first.is_ascii_digit());
        Some(format!("-std={}{standard}", if is_bare_year { "c++" } else { "" }))
    }
}

/// What a project's build needs beyond livecpp's own variables. Its `compiler` may not be chosen yet.
pub fn build_environment(compiler: Option<&str>) -> Result<Environment> {
    let driver = compiler.map_or_else(find::default, |name| find::named(name, "CMake"));
    // CMake has more places to look, and its own words for finding nothing.
    match driver.ok().filter(|driver| microsoft::is_driver(driver)) {
        Some(driver) => microsoft::environment_of(Path::new(&driver[0])),
        None => Ok(Environment::new()),
    }
}

impl Toolchain {
    /// The toolchain for a prompt with no host of the user's: `--compiler`, `CXX`, then PATH.
    pub fn detect(request: &Request) -> Result<Toolchain> {
        let driver = match &request.compiler {
            Some(name) => find::named(name, "--compiler")?,
            None => find::default()?,
        };
        let toolchain = Self::new(driver, &["-std=c++17".to_owned()], Path::new(""), request)?;
        if toolchain.has_microsoft_abi() {
            microsoft::with_shared_library(toolchain).probed_again()
        } else {
            Ok(toolchain)
        }
    }

    /// The host's own compiler and flags, with the additions and overrides in `request`.
    pub fn for_host(host: &HostBuild, request: &Request) -> Result<Toolchain> {
        let toolchain = extras::add_harmless(&Self::like(host, request)?, host, request)?;
        Ok(Toolchain {
            snapshot: Arc::new(Snapshot::of(host)?),
            executable: host.executable.clone(),
            ..toolchain
        })
    }

    /// The host's own standard, with the definitions of its libraries.
    pub(crate) fn as_built(host: &HostBuild) -> Result<Toolchain> {
        let mut toolchain = Self::like(host, &Request::default())?;
        toolchain.flags.extend(host.library_definitions.iter().cloned());
        Ok(toolchain)
    }

    fn like(host: &HostBuild, request: &Request) -> Result<Toolchain> {
        let driver = match &request.compiler {
            Some(name) => find::named(name, "--compiler")?,
            None => find::named(&shell_words::join(&host.compiler), "the host's build")?,
        };
        let mut toolchain = Self::new(driver, &host.flags, &host.build_dir, request)?;
        toolchain.emulator = toolchain.emulator.or(Some(host.emulator.clone()).filter(|it| !it.is_empty()));
        // Searched last, so that they hide no header that the host found elsewhere. A folder that is
        // named twice would lose its earlier place.
        let searched: Vec<_> = toolchain.include_dirs.iter().map(|dir| normalised(dir)).collect();
        for folder in host.source_folders.iter().filter(|folder| !searched.contains(&normalised(folder))) {
            toolchain.flags.extend(["-idirafter".to_owned(), folder.display().to_string()]);
        }
        Ok(toolchain)
    }

    /// `flags` are those of an ordinary build that ran in `build_dir`.
    fn new(driver: Vec<String>, flags: &[String], build_dir: &Path, request: &Request) -> Result<Toolchain> {
        ensure!(!is_tcc(&driver[0]), tcc::ONLY_C);
        let host_flags::Kept { mut flags, mut include_dirs, forced_includes } =
            match microsoft::is_driver(&driver) {
                true => host_flags::filter(&microsoft::normalise(flags), build_dir),
                false => host_flags::filter(flags, build_dir),
            };
        apple::keep_one_architecture(&mut flags);
        if let Some(standard) = request.standard_flag() {
            flags.retain(|flag| !flag.starts_with("-std="));
            flags.push(standard);
        }
        for definition in &request.definitions {
            ensure!(!definition.is_empty(), "-D needs a name, as in -D NAME or -D NAME=VALUE");
            flags.push(format!("-D{definition}"));
        }
        for dir in &request.include_dirs {
            include_dirs.push(std::path::absolute(dir).context("-I needs a folder")?);
        }
        let probe = Probe::of(&driver, &flags)?;
        let system_folders = Arc::new(SystemFolders::of(&[&driver[..], &flags].concat())?);
        let (optimisation, snapshot) = ("0".to_owned(), Arc::default());
        let emulator = request.emulator.as_deref().map(shell_words::split).transpose();
        let emulator = emulator.context("cannot read the command after --emulator")?;
        Ok(Toolchain {
            driver,
            flags,
            include_dirs,
            forced_includes,
            optimisation,
            describes_locals: false,
            snapshot,
            probe,
            system_folders,
            emulator,
            executable: None,
        })
    }

    fn probed_again(self) -> Result<Toolchain> {
        Ok(Toolchain { probe: Probe::of(&self.driver, &self.flags)?, ..self })
    }

    /// Quoted includes look in `dir` first, as they do from a header there.
    pub(crate) fn with_quote_dir(mut self, dir: &Path) -> Toolchain {
        self.flags.extend(["-iquote".to_owned(), dir.display().to_string()]);
        self
    }

    pub fn with_include_dir(&self, dir: impl AsRef<Path>) -> Toolchain {
        let dir = dir.as_ref();
        let mut changed = self.clone();
        changed.include_dirs.push(std::path::absolute(dir).unwrap_or_else(|_| dir.to_owned()));
        changed
    }

    pub fn with_optimisation(&self, level: &str) -> Result<Toolchain> {
        ensure!(
            OPTIMISATION_LEVELS.contains(&level),
            "`{level}` is not an optimisation level; use one of {}",
            OPTIMISATION_LEVELS.join(", ")
        );
        Ok(Toolchain { optimisation: level.to_owned(), ..self.clone() })
    }

    /// Have the compiler emit the statics that nothing uses. GCC does so unasked, and clang before 17 cannot.
    pub fn keep_statics_flags(&self) -> &'static [&'static str] {
        let can = self.is_clang() && !self.probe.is_apple && self.probe.version >= (17, 0);
        if can { &["-Xclang", "-fkeep-persistent-storage-variables"] } else { &[] }
    }

    pub fn optimises(&self) -> bool {
        self.optimisation != "0"
    }

    /// For example "g++ 12.2, C++17".
    pub fn describe(&self) -> String {
        let platform =
            if self.platform().is_native() { String::new() } else { format!(" for {}", self.platform()) };
        let name = if self.probe.is_apple { "Apple clang" } else { self.family().name };
        let (major, minor) = self.probe.version;
        format!("{name} {major}.{minor}{platform}, C++{}", self.standard_year() % 100)
    }

    pub fn platform(&self) -> Platform {
        self.probe.platform
    }

    /// An error, with the way out, if its plugins would not be right.
    pub(crate) fn check_plugins(&self) -> Result<()> {
        if self.platform().system == System::MacOs { apple::check(self) } else { Ok(()) }
    }

    /// The same for a prompt, which also needs a host with the runtime.
    pub fn check_prompt(&self) -> Result<()> {
        if self.has_microsoft_abi() {
            microsoft::check_host(self)?;
        }
        self.check_plugins()
    }

    /// The start of a command that links a program or a library.
    pub(crate) fn linking_command(&self) -> Result<Vec<String>> {
        if self.platform().system == System::MacOs { apple::driver(self) } else { Ok(self.program_command()) }
    }

    /// What goes before a host's path to run it here: nothing, unless it is cross-built.
    pub fn emulator(&self) -> Result<Vec<String>> {
        let mut words = self.emulator.clone().unwrap_or_default();
        ensure!(
            self.emulator.is_some() || !self.platform().needs_emulator(),
            "the host is built for {}, which needs an emulator here; name one with --emulator, \
             or set CMAKE_CROSSCOMPILING_EMULATOR in the project's toolchain file",
            self.platform()
        );
        if let Some(name) = words.first_mut() {
            let program = which::which(&name).ok().with_context(|| {
                format!("the emulator `{name}` was not found; install it or name another with --emulator")
            })?;
            *name = std::path::absolute(program)?.display().to_string();
        }
        Ok(words)
    }

    /// For example 2017.
    pub fn standard_year(&self) -> u32 {
        self.probe.standard_year
    }

    pub fn uses_libstdcxx(&self) -> bool {
        self.probe.uses_libstdcxx
    }

    pub fn is_clang(&self) -> bool {
        matches!(self.probe.compiler, Compiler::Clang | Compiler::ClangCl)
    }

    /// Whether it is MSVC or clang-cl.
    pub fn is_microsoft(&self) -> bool {
        matches!(self.probe.compiler, Compiler::Msvc | Compiler::ClangCl)
    }

    /// Also true of a clang++ that builds for the libraries of MSVC.
    pub fn has_microsoft_abi(&self) -> bool {
        self.probe.has_microsoft_abi
    }

    /// One of the commands below, with flags of g++ added, as this compiler takes it.
    pub(crate) fn spelled(&self, command: &[String]) -> Vec<String> {
        if !self.is_microsoft() {
            return command.to_vec();
        }
        let (driver, flags) = command.split_at(self.driver.len());
        [driver, &microsoft::spell(self.probe.compiler, flags)].concat()
    }

    /// What the compiler and the linker need beyond livecpp's own variables.
    pub(crate) fn environment(&self) -> &Environment {
        &self.probe.environment
    }

    /// For a compiler that lists what it read among its messages: how each such line starts.
    pub(crate) fn include_note(&self) -> Option<&str> {
        self.probe.include_note.as_deref()
    }

    pub(crate) fn compiler(&self) -> &str {
        &self.driver[0]
    }

    /// Changes whenever the compiler, its library or its environment does.
    pub(crate) fn identity(&self) -> &str {
        &self.probe.identity
    }

    /// The same, but it stays when only macros and include folders change, as they do between projects.
    pub(crate) fn identity_of_tools(&self) -> impl Serialize {
        (&self.probe.installation, host_flags::without_preprocessor(&self.flags), &self.emulator)
    }

    /// For code that includes nothing of the host's.
    pub(crate) fn for_sample(&self) -> Toolchain {
        let (forced_includes, snapshot, describes_locals) = Default::default();
        Toolchain {
            forced_includes,
            snapshot,
            describes_locals,
            optimisation: "0".to_owned(),
            ..self.clone()
        }
    }

    pub(crate) fn system_folders(&self) -> &SystemFolders {
        &self.system_folders
    }

    pub(crate) fn include_dirs(&self) -> &[PathBuf] {
        &self.include_dirs
    }

    /// One of the user's own headers. `quoted_in` is the folder of the file that has the name in quotes.
    pub(crate) fn find_header(&self, name: &str, quoted_in: Option<&Path>) -> Option<PathBuf> {
        let nearby = quoted_in.into_iter().flat_map(|folder| [folder, Path::new(".")]);
        let mut folders = nearby.chain(self.include_dirs.iter().map(PathBuf::as_path));
        let found = folders
            .find_map(|folder| dunce::canonicalize(folder.join(name)).ok().filter(|path| path.is_file()))?;
        found.to_str().is_some_and(|path| !path.contains(['"', '\n'])).then_some(found)
    }

    /// The headers that the host's build puts before every source file.
    pub(crate) fn forced_includes(&self) -> &[PathBuf] {
        &self.forced_includes
    }

    /// The headers that the host was built with.
    pub(crate) fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// The start of a command that compiles as for a plugin, but with no precompiled header.
    pub(crate) fn compile_command(&self) -> Vec<String> {
        self.command_with(&[])
    }

    /// The flags with which another parser reads headers as this compiler does.
    pub(crate) fn header_flags(&self) -> Vec<String> {
        let folders = self.include_dirs.iter().map(|dir| format!("-I{}", dir.display()));
        let forced =
            self.forced_includes.iter().flat_map(|it| ["-include".to_owned(), it.display().to_string()]);
        let of_driver = self.driver.iter().filter(|word| word.starts_with('-'));
        let flags =
            if self.is_microsoft() { microsoft::only_portable(&self.flags) } else { self.flags.clone() };
        of_driver.cloned().chain(flags).chain(folders).chain(forced).collect()
    }

    /// The start of a command that builds an ordinary program which plugins can join.
    pub(crate) fn program_command(&self) -> Vec<String> {
        [&self.driver[..], &self.flags].concat()
    }

    /// The start of a command that precompiles [`PCH_HEADER`] to [`PCH_FILE`].
    pub(crate) fn pch_command(&self) -> Vec<String> {
        let files: &[&str] = match self.is_microsoft() {
            true => &["-c", PCH_SOURCE, "-o", PCH_OBJECT],
            false => &["-c", "-x", "c++-header", PCH_HEADER, "-o", PCH_FILE],
        };
        self.command_with(&[self.family().create_pch_flags, files])
    }

    /// The start of a command that compiles a plugin, in a folder that holds [`PCH_FILE`].
    pub(crate) fn plugin_command(&self) -> Vec<String> {
        self.command_with(&[self.family().use_pch_flags])
    }

    fn command_with(&self, extra: &[&[&str]]) -> Vec<String> {
        let mut command = self.program_command();
        // MSVC has no way to keep a caller from relying on the body of a function that may be redefined.
        let is_msvc = self.probe.compiler == Compiler::Msvc;
        command.push(format!("-O{}", if is_msvc { "0" } else { &self.optimisation }));
        command.extend(self.include_dirs.iter().map(|dir| format!("-I{}", dir.display())));
        let shared = [PLUGIN_FLAGS, &self.platform().plugin_flags(self.is_clang())].concat();
        let shared = if self.is_microsoft() { &[][..] } else { &shared };
        let of_abi = if self.has_microsoft_abi() && self.is_clang() { microsoft::OF_CLANG } else { &[] };
        let fixed =
            [PLUGIN_DEFINITIONS, shared, of_abi, self.family().plugin_flags, &extra.concat()].concat();
        // Before version 13, clang lacks this flag.
        let is_old_clang = self.is_clang() && !self.probe.is_apple && self.probe.version < (13, 0);
        let known = fixed.into_iter().filter(|flag| !(is_old_clang && *flag == "-fno-finite-loops"));
        command.extend(known.map(String::from).chain(self.debugging_flags()));
        command
    }

    fn family(&self) -> &'static Family {
        match self.probe.compiler {
            Compiler::Gcc => &gcc::FAMILY,
            Compiler::Clang => &clang::FAMILY,
            Compiler::Msvc => &microsoft::CL,
            Compiler::ClangCl => &microsoft::CLANG_CL,
        }
    }
}
