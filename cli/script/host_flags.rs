//! How a module is compiled so that it suits the host that will load it.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::pe::WindowsHost;
use crate::build::cache::Cache;
use crate::build::embedded::Embedded;
use crate::host::modules::ModuleOrder;
use crate::os::process;
use crate::project::{Description, HostBuild};
use crate::toolchain::{Driver, Language, Request, System, Toolchain};

/// A C compiler refuses these, or warns of them.
const ONLY_FOR_CPP: &[&str] =
    &["-std=", "-stdlib=", "-frtti", "-fno-rtti", "-fpermissive", "-fno-threadsafe-statics", "-fcoroutines"];

/// The host's executable, even if a rebuild has replaced it. For an emulated host the process is the emulator.
fn executable(order: &ModuleOrder) -> PathBuf {
    let image = process::image(order.host_pid);
    if Description::of(&image).is_ok() { image } else { order.host_path.clone() }
}

/// For a module that needs nothing of the host's, so that the host's build folder need not exist.
pub fn own_driver(order: &ModuleOrder, language: Language) -> Result<Driver> {
    let description = Description::of(&executable(order)).ok();
    let Some(description) = description.filter(|it| Path::new(it.value("compiler")).is_file()) else {
        return Driver::default(language);
    };
    let mut words = vec![description.value("compiler").to_owned()];
    for arguments in description.values("compiler_arguments") {
        words.extend(shell_words::split(arguments)?);
    }
    Ok(Driver::like_host(words, language))
}

/// The host's compiler and flags, and the headers that it was built with.
pub struct HostFlags {
    pub toolchain: Toolchain,
    pub windows: Option<WindowsHost>,
}

impl HostFlags {
    pub fn of(order: &ModuleOrder) -> Result<HostFlags> {
        let (executable, request) = (executable(order), Request::default());
        // The built-in empty host has no build to describe.
        if Description::of(&executable).is_err() {
            let headers = Embedded::in_cache()?.path("livecpp-runtime/include");
            let toolchain = Toolchain::detect(&request)?.with_include_dir(headers);
            return Self::new(toolchain, &executable);
        }
        let build = HostBuild::of(&executable)?;
        let toolchain = Toolchain::for_host(&build, &request)?;
        Self::new(toolchain, &executable)
    }

    fn new(toolchain: Toolchain, executable: &Path) -> Result<HostFlags> {
        ensure!(!toolchain.has_microsoft_abi(), "scripts need a host that g++, clang++ or MinGW built");
        let is_windows = toolchain.platform().system == System::Windows;
        Ok(HostFlags { toolchain, windows: is_windows.then(|| WindowsHost::of(executable)).transpose()? })
    }

    pub fn driver(&self, language: Language) -> Driver {
        Driver::like_host(vec![self.toolchain.compiler().to_owned()], language)
    }

    pub fn flags(&self, language: Language, cache: &Cache) -> Result<Vec<String>> {
        let mut flags = self.toolchain.program_command().split_off(1);
        flags.extend(self.toolchain.include_dirs().iter().map(|dir| format!("-I{}", dir.display())));
        flags.extend(["-DLIVECPP_ENABLED", "-DLIVECPP_PLUGIN", "-pthread", "-g"].map(String::from));
        if let Some(host) = &self.windows {
            flags.push("-Wl,--export-all-symbols".to_owned());
            flags.extend(Driver::library(host.import_library(cache)?.display().to_string()));
        } else if self.toolchain.platform().system == System::MacOs {
            flags.push("-Wl,-undefined,dynamic_lookup".to_owned());
        }
        if language == Language::C {
            flags.retain(|flag| !ONLY_FOR_CPP.iter().any(|start| flag.starts_with(start)));
            return Ok(flags);
        }
        let forced = self.toolchain.forced_includes().iter();
        flags.extend(forced.flat_map(|header| ["-include".to_owned(), header.display().to_string()]));
        Ok(flags)
    }

    /// Makes a compile read the host's headers as they were, if one has been edited since.
    pub fn with_kept_headers(&self, flags: Vec<String>) -> Result<Vec<String>> {
        let mirror = self.toolchain.snapshot().mirror(self.toolchain.is_clang())?;
        Ok(mirror.map_or(flags.clone(), |mirror| mirror.redirect(flags)))
    }

    /// Refuses a compile that read a header which no longer matches the host.
    pub fn check_headers<'a>(
        &self,
        read: impl Iterator<Item = &'a Path>,
        was_redirected: bool,
    ) -> Result<()> {
        let mirror = self.toolchain.snapshot().mirror(self.toolchain.is_clang())?.filter(|_| was_redirected);
        self.toolchain.snapshot().objection(read, mirror).map_or(Ok(()), |it| Err(anyhow::Error::msg(it)))
    }
}
