//! Why a symbol cannot be reached, and what to change. The prompt's link errors say the same.

use serde::Serialize;

use super::build_files::Member;
use super::evidence::{Evidence, Place, Trace};
use super::subject::Module;
use crate::binary::image::{Format, Scope, Symbol};
use crate::binary::readable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    MissingArchitecture,
    Hidden,
    NoEnableExports,
    StringAbi,
    FileLocal,
    CLinkage,
    NotLinked,
    NoRtti,
    Stripped,
    NeverDefined,
}

#[derive(Clone)]
pub struct Cause {
    pub kind: Kind,
    /// A clause that starts with "it" or a file's name.
    pub reason: String,
    pub cure: String,
}

pub const MARK_IT: &str = "mark it, or its class, with the export macro (default visibility)";

impl Evidence<'_> {
    /// `symbols` are the spellings that would do. With none, any symbol of that readable name would.
    pub fn cause(&self, name: &str, symbols: &[String]) -> Cause {
        let short = readable::shortened(name).0;
        let namesakes = self.namesakes(name);
        let is_exact = |it: &Trace| it.name == name && symbols.is_empty() || symbols.contains(&it.symbol);
        let found = namesakes.iter().filter_map(|trace| match trace.place {
            _ if is_exact(trace) => self.cause_of(trace),
            Place::Module(_, symbol) if symbol.scope == Scope::FileLocal => {
                self.cause_of(trace).filter(|_| trace.name == name || trace.symbol == short)
            }
            _ if trace.name == name => library_mismatch(&symbols[0], trace),
            _ if trace.symbol == short => Some(cause(
                Kind::CLinkage,
                format!("{} defines it with C linkage, and it is declared with C++ linkage", trace.owner()),
                "declare it inside `extern \"C\"`",
            )),
            _ => None,
        });
        found.min_by_key(|cause| cause.kind).unwrap_or_else(|| self.absence(name, namesakes))
    }

    /// None if nothing keeps a plugin from it.
    pub fn cause_of(&self, trace: &Trace) -> Option<Cause> {
        let (module, symbol) = match &trace.place {
            Place::Module(module, symbol) => (module, symbol),
            Place::Archive(member) => return Some(self.left_in(member)),
        };
        let file = module.name();
        Some(match symbol.scope {
            Scope::Exported => return None,
            Scope::NotFor(architecture) => cause(
                Kind::MissingArchitecture,
                format!("{file} lacks it for {architecture}"),
                "define and export it for every architecture",
            ),
            Scope::Hidden => self.hidden(trace, module, symbol),
            Scope::Global => not_asked_for(module),
            Scope::FileLocal => cause(
                Kind::FileLocal,
                format!("it is file-local in {file}: `static`, or in an unnamed namespace"),
                "remove `static`, or move it out of the unnamed namespace",
            ),
        })
    }

    fn hidden(&self, trace: &Trace, module: &Module, symbol: &Symbol) -> Cause {
        let copies = self.namesakes(&trace.name).iter().filter(|it| it.symbol == trace.symbol);
        let owners =
            Vec::from_iter(copies.filter(|it| matches!(it.place, Place::Module(..))).map(Trace::owner));
        let (file, main) = (module.name(), &self.subject.main().image);
        // Some linkers make local whatever an executable does not export.
        if !self.subject.is_host && main.is_executable && !has_own_exports(module) {
            let Cause { cure, .. } = not_asked_for(module);
            let reason = format!("it is hidden in {file}, which exports nothing of its own");
            return cause(Kind::Hidden, reason, format!("{MARK_IT}, and {cure}"));
        }
        let reason = match self.subject.reaches_hidden() {
            true if owners.len() > 1 => {
                format!("{} each have a hidden one of their own", owners.join(" and "))
            }
            true if symbol.is_thread_local => format!("it is thread-local and hidden in {file}"),
            _ => format!("it has hidden visibility in {file}"),
        };
        let otherwise = match self.subject.is_annotated() {
            true => ", or set `exports = \"all\"` in livecpp.toml",
            false => "; if it is marked, check the linker's export list and --exclude-libs",
        };
        cause(Kind::Hidden, reason, format!("{MARK_IT}{otherwise}"))
    }

    fn left_in(&self, Member { archive, object, .. }: &Member) -> Cause {
        let whole = match self.subject.main().image.format {
            Format::MachO => "-force_load",
            Format::Pe if self.subject.main().image.has_msvc_names() => "/WHOLEARCHIVE",
            _ => "--whole-archive",
        };
        let mut cure = format!("link {archive} whole, with $<LINK_LIBRARY:WHOLE_ARCHIVE,...> or {whole}");
        let mut reason = format!("it is in {archive}({object}), which was never linked in");
        if let Some(module) = self.stripped() {
            reason += &format!(", or is hidden ({} is stripped)", module.name());
        }
        if self.subject.description.is_some() {
            cure = format!(
                "link the host with {archive}; if it does, its build says why that is not taken whole"
            );
        }
        cause(Kind::NotLinked, reason, cure)
    }

    fn absence(&self, name: &str, namesakes: &[Trace]) -> Cause {
        let class = name.strip_prefix("typeinfo for ");
        if class.is_some_and(|class| !self.namesakes(&format!("vtable for {class}")).is_empty())
            && namesakes.is_empty()
        {
            let cure = "compile it with RTTI, or compile plugins without it too and pass --flag=-fno-rtti";
            return cause(Kind::NoRtti, "its class was compiled with -fno-rtti", cure);
        }
        let other = namesakes.iter().find(|it| it.name != name);
        let other = other.map(|it| format!("; {} has `{}`", it.owner(), it.name)).unwrap_or_default();
        match self.stripped() {
            Some(module) if module.image.is_executable && !has_own_exports(module) => not_asked_for(module),
            Some(module) => cause(
                Kind::Stripped,
                format!(
                    "it is hidden or never defined, and {} has no symbol table to tell which{other}",
                    module.name()
                ),
                format!("define it and {MARK_IT}; a build that is not stripped gives the exact cause"),
            ),
            None => cause(
                Kind::NeverDefined,
                format!("it is declared and never defined{other}"),
                match self.subject.is_host {
                    true => "define it in a source file that is linked in",
                    false => {
                        "define it in a source file that is linked in; if it is, the linker dropped it as unused, \
                              so mark it with the export macro"
                    }
                },
            ),
        }
    }

    fn stripped(&self) -> Option<&Module> {
        self.subject.own_modules().find(|module| module.image.is_stripped)
    }
}

pub fn not_asked_for(module: &Module) -> Cause {
    let cure = match (module.image.format, module.image.is_executable) {
        (Format::Pe, _) => {
            "mark it __declspec(dllexport), or link with -Wl,--export-all-symbols (MinGW) or \
                            WINDOWS_EXPORT_ALL_SYMBOLS (MSVC); ENABLE_EXPORTS alone exports nothing on Windows"
        }
        (Format::Elf, true) => "set ENABLE_EXPORTS on its target, or link it with -rdynamic",
        (Format::MachO, true) => "set ENABLE_EXPORTS on its target, and link it with -Wl,-export_dynamic",
        (_, false) => "add it to the linker's export list",
    };
    cause(Kind::NoEnableExports, format!("{} was not linked to export it", module.name()), cure)
}

fn has_own_exports(module: &Module) -> bool {
    let is_own = |it: &Symbol| !it.is_copy && !it.is_weak && !super::subject::is_plumbing(&it.name);
    module.image.exports.iter().any(is_own)
}

/// `found` reads like `wanted`, but is spelled otherwise.
fn library_mismatch(wanted: &str, found: &Trace) -> Option<Cause> {
    let abi = |symbol: &str| match () {
        () if symbol.contains("St3__1") => "-stdlib=libc++",
        () if symbol.contains("cxx11") => "libstdc++ with -D_GLIBCXX_USE_CXX11_ABI=1",
        () => "libstdc++ with -D_GLIBCXX_USE_CXX11_ABI=0",
    };
    let (ours, theirs) = (abi(wanted), abi(&found.symbol));
    let reason =
        format!("two std::string ABIs are mixed: {} has it for {theirs}, not for {ours}", found.owner());
    (ours != theirs)
        .then(|| cause(Kind::StringAbi, reason, "build the host, its libraries and plugins with one of them"))
}

pub fn cause(kind: Kind, reason: impl Into<String>, cure: impl Into<String>) -> Cause {
    Cause { kind, reason: reason.into(), cure: cure.into() }
}
