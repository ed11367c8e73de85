//! The C++ sources that livecpp carries, and their copy on disk for the compiler.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use include_dir::{Dir, File, include_dir};

use super::cache::{Cache, Key};

static CMAKE: Dir = include_dir!("$CARGO_MANIFEST_DIR/cmake");
static PCH: Dir = include_dir!("$CARGO_MANIFEST_DIR/pch");
static RUNTIME: Dir = include_dir!("$CARGO_MANIFEST_DIR/runtime");

/// Where each lies in the unpacked folder. The names keep clear of any header of the user's.
const FOLDERS: [(&str, &Dir); 2] = [("livecpp-pch", &PCH), ("livecpp-runtime", &RUNTIME)];

/// Among [`module_files`]: the GCC specs that a replaceable host needs.
pub const SPECS: &str = "livecpp.specs";
pub const INJECTOR: &str = "LiveCppInject.cmake";
/// The one source that a host compiles. It has the host's C++ flags, even in a C project.
pub const RUNTIME_SOURCE: &str = "livecpp_runtime.cpp";

pub const HOST_LINK_FLAGS: [&str; 4] = ["-rdynamic", "-Wl,--wrap=main", "-pthread", "-ldl"];

pub const PRELUDE: &str = "livecpp-pch/prelude.h";
pub const MARKS: &str = "livecpp-pch/marks.h";
pub const EMPTY_HOST: &str = "livecpp-runtime/empty_host.cpp";

/// The unpacked sources, in a folder named by their content.
#[derive(Clone)]
pub struct Embedded {
    root: PathBuf,
}

impl Embedded {
    /// Writes the files that are missing or damaged.
    fn unpack(cache: &Cache) -> Result<Embedded> {
        let files = [&CMAKE, &PCH, &RUNTIME].into_iter().flat_map(files_under);
        let hashes: Vec<_> =
            files.map(|file| (file.path(), blake3::hash(file.contents()).to_string())).collect();
        let root = cache.sources().join(Key::of("sources", &hashes).to_string());
        for (name, dir) in FOLDERS {
            let files = files_under(dir).into_iter().map(|file| (file.path().to_owned(), file.contents()));
            write_all(&root.join(name), files)?;
        }
        Ok(Embedded { root })
    }

    /// The same, once for this process.
    pub fn in_cache() -> Result<Embedded> {
        static UNPACKED: Mutex<Option<Embedded>> = Mutex::new(None);
        let mut unpacked = UNPACKED.lock().unwrap_or_else(PoisonError::into_inner);
        let embedded = unpacked.take().map_or_else(|| Self::unpack(&Cache::open()?), Ok)?;
        Ok(unpacked.insert(embedded).clone())
    }

    /// Writes [`RUNTIME_SOURCE`] and the files that it includes.
    pub fn copy_runtime(folder: &Path) -> Result<()> {
        let source = runtime_source();
        let included = module_files()
            .filter(|(name, _)| ["src", "include", SPECS].iter().any(|it| name.starts_with(it)));
        write_all(folder, included.chain([(RUNTIME_SOURCE.into(), source.as_bytes())]))
    }

    /// The folder of [`module_files`] and of what only builds outside the project need. It is written here, since a
    /// prompt with no project should not wait for its check.
    pub fn module() -> Result<PathBuf> {
        let (folder, source) = (Self::in_cache()?.path("livecpp-module"), runtime_source());
        write_all(&folder, module_files().chain([(RUNTIME_SOURCE.into(), source.as_bytes())]))?;
        Ok(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn include_flags(&self) -> [String; 2] {
        [self.root.clone(), self.root.join("livecpp-runtime/include")]
            .map(|dir| format!("-I{}", dir.display()))
    }

    /// These files never change, so nothing needs to watch them.
    pub fn holds(&self, file: &Path) -> bool {
        file.starts_with(&self.root)
    }
}

/// The CMake module with the runtime inside it. No name ends in `.cpp`, since projects glob for those.
pub fn module_files<'a>() -> impl Iterator<Item = (PathBuf, &'a [u8])> {
    [&CMAKE, &RUNTIME].into_iter().flat_map(files_under).map(|file| {
        let is_source = file.path().extension().is_some_and(|end| end == "cpp");
        (
            if is_source { file.path().with_extension("cpp.inc") } else { file.path().to_owned() },
            file.contents(),
        )
    })
}

/// Leaves alone a file that is right already, so that builds see no change.
fn write_all<'a>(folder: &Path, mut files: impl Iterator<Item = (PathBuf, &'a [u8])>) -> Result<()> {
    Ok(files.try_for_each(|(name, text)| crate::whole_file::mend(&folder.join(name), text).map(drop))?)
}

fn runtime_source() -> String {
    let sources = module_files().map(|(name, _)| name).filter(|name| name.starts_with("src"));
    let sources = sources.filter(|name| name.extension().is_some_and(|end| end == "inc"));
    let includes = include_runtime(sources.collect(), |name| format!("\"{name}\""));
    let template = include_str!("../../cmake/livecpp_runtime.cpp.in");
    template.replace("@includes@", &includes).replace("@description@", r#" "exports=all\0""#)
}

/// Source that includes every `.cpp` file under `pch/`.
pub fn support_includes() -> String {
    sources_under(&PCH).iter().map(|path| format!("#include <livecpp-pch/{}>\n", path.display())).collect()
}

/// Source that includes the runtime.
pub fn runtime_includes() -> String {
    let sources = sources_under(RUNTIME.get_dir("src").expect("the runtime has sources"));
    include_runtime(sources, |name| format!("<livecpp-runtime/{name}>"))
}

/// The portable sources come first. `src/platform.h`, which they include, chooses among the folders.
fn include_runtime(sources: Vec<PathBuf>, quote: impl Fn(&str) -> String) -> String {
    let include = |source: &PathBuf| {
        let parts: Vec<_> = source.iter().map(|part| part.to_string_lossy()).collect();
        let line = format!("#include {}\n", quote(&parts.join("/")));
        match &parts[..] {
            [_, folder, _] => format!("#ifdef LIVECPP_ON_{}\n{line}#endif\n", folder.to_uppercase()),
            _ => line,
        }
    };
    sources.iter().map(include).collect()
}

fn sources_under(dir: &Dir) -> Vec<PathBuf> {
    let files = files_under(dir).into_iter().map(|file| file.path().to_owned());
    files.filter(|path| path.extension().is_some_and(|end| end == "cpp")).collect()
}

fn files_under<'a>(dir: &'a Dir) -> Vec<&'a File<'a>> {
    dir.files().chain(dir.dirs().flat_map(files_under)).collect()
}
