//! What is checked, and which of its symbols a plugin can reach.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::binary::image::{Detail, Image, Scope, Symbol, is_for_windows};
use crate::binary::readable;
use crate::os::process;
use crate::project::{Description, Exports};

/// One binary, or a host with its libraries.
pub struct Subject {
    /// The binary or the executable first.
    pub modules: Vec<Module>,
    /// Whether the prompt binds its plugins, rather than the loader alone.
    pub is_host: bool,
    /// Present if it has the runtime.
    pub description: Option<Description>,
}

pub struct Module {
    pub path: PathBuf,
    pub image: Image,
    /// It can supply a symbol, but is no part of the project's API.
    pub is_system: bool,
}

impl Subject {
    pub fn binary(path: &Path, detail: Detail) -> Result<Subject> {
        let module = Module { path: path.to_owned(), image: Image::read(path, detail)?, is_system: false };
        Ok(Subject { modules: vec![module], is_host: false, description: Description::of(path).ok() })
    }

    /// With the libraries that the loader would give it.
    pub fn host(executable: &Path) -> Result<Subject> {
        let mut subject = Self::binary(executable, Detail::Everything)?;
        // It has no symbol table, so only its exports count.
        if subject.description.is_some() && subject.main().image.has_msvc_names() {
            return Ok(subject);
        }
        if subject.description.is_some() {
            subject.add_libraries(process::libraries(executable)?.iter().map(PathBuf::as_path));
        }
        Ok(Subject { is_host: true, ..subject })
    }

    /// `paths` are those of its executable and libraries.
    pub fn running(pid: u32, paths: &[&Path]) -> Result<Subject> {
        let (executable, libraries) = paths.split_first().context("the host has ended")?;
        // The file at its path may have been rebuilt since it started. Under Wine, the process is Wine's own.
        let file = if is_for_windows(executable) { executable.to_path_buf() } else { process::image(pid) };
        let mut subject = Self::binary(&file, Detail::Everything)?;
        subject.modules[0].path = executable.to_path_buf();
        subject.add_libraries(libraries.iter().copied());
        Ok(Subject { is_host: true, ..subject })
    }

    fn add_libraries<'a>(&mut self, paths: impl Iterator<Item = &'a Path>) {
        self.modules.extend(paths.filter_map(|path| {
            let is_system = is_with_the_system(path);
            Some(Module {
                path: path.to_owned(),
                image: Image::read(path, Detail::Everything).ok()?,
                is_system,
            })
        }));
    }

    pub fn main(&self) -> &Module {
        &self.modules[0]
    }

    pub fn own_modules(&self) -> impl Iterator<Item = &Module> {
        self.modules.iter().filter(|module| !module.is_system)
    }

    pub fn is_annotated(&self) -> bool {
        self.description.as_ref().is_some_and(|it| it.exports() == Exports::Annotated)
    }

    /// Whether the prompt looks for hidden symbols in the symbol tables.
    pub fn reaches_hidden(&self) -> bool {
        self.is_host && self.description.is_some() && !self.is_annotated()
    }

    /// What a plugin can bind to. For a host, this follows `HostSymbols::resolve`.
    pub fn reachable(&self) -> Vec<(&Module, &Symbol)> {
        let mut found = Vec::new();
        for module in &self.modules {
            let exports = module.image.exports.iter().filter(|symbol| symbol.scope == Scope::Exported);
            found.extend(exports.map(|symbol| (module, symbol)));
        }
        if self.reaches_hidden() {
            found.extend(self.hidden().into_values().filter_map(|owners| self.pinned(&owners)));
        }
        found
    }

    /// Each hidden symbol, with the modules that have it.
    pub fn hidden(&self) -> BTreeMap<&str, Vec<(&Module, &Symbol)>> {
        let mut owners = BTreeMap::<_, Vec<_>>::new();
        for module in &self.modules {
            for symbol in module.image.unexported.iter().filter(|symbol| symbol.scope == Scope::Hidden) {
                owners.entry(&*symbol.name).or_default().push((module, symbol));
            }
        }
        owners
    }

    /// Which of the modules that hide one symbol the prompt binds it to.
    pub fn pinned<'a>(&self, owners: &[(&'a Module, &'a Symbol)]) -> Option<(&'a Module, &'a Symbol)> {
        match owners {
            [first, ..] if std::ptr::eq(first.0, self.main()) => Some(*first),
            [only] if !only.1.is_thread_local => Some(*only),
            _ => None,
        }
    }

    /// What a list or a pattern sees. In a host that is the project's own part.
    pub fn offered(&self) -> Vec<&Symbol> {
        if !self.is_host {
            return self.main().image.exports.iter().collect();
        }
        let (system, own): (Vec<_>, Vec<_>) =
            self.reachable().into_iter().partition(|(module, _)| module.is_system);
        // The runtime stands in for some of the C library's functions.
        let system: HashSet<_> = system.iter().map(|(_, symbol)| &*symbol.name).collect();
        let is_foreign = |name: &str| {
            system.contains(name) && !name.starts_with("_Z")
                || is_plumbing(name)
                || readable::is_standard(name)
        };
        own.into_iter().map(|(_, symbol)| symbol).filter(|it| !it.is_copy && !is_foreign(&it.name)).collect()
    }
}

impl Module {
    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}

/// Whether the linker, the C start-up code or the runtime puts the symbol in every program.
pub fn is_plumbing(symbol: &str) -> bool {
    const NAMES: &str = "_start _init _fini _end _edata _etext __bss_start __bss_start__ __bss_end__ _bss_end__ \
        __end__ data_start __data_start _IO_stdin_used __dso_handle __TMC_END__ _DYNAMIC _GLOBAL_OFFSET_TABLE_ \
        _dl_relocate_static_pie __libc_csu_init __libc_csu_fini __clang_call_terminate _mh_execute_header \
        __abi_tag atexit at_quick_exit pthread_atfork __pthread_atfork";
    let prefixes = ["livecpp_", "__wrap_", "__emutls_", "__odr_asan"];
    NAMES.split(' ').any(|name| name == symbol) || prefixes.iter().any(|prefix| symbol.starts_with(prefix))
}

/// Where distributions keep binaries. A check has no compiler to ask.
pub fn is_with_the_system(binary: &Path) -> bool {
    ["/usr/bin", "/usr/lib", "/usr/lib64", "/lib", "/lib64"].iter().any(|folder| binary.starts_with(folder))
}
