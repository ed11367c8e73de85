//! The C++ sources that livecpp carries, and their copy on disk for the compiler.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use include_dir::{Dir, File, include_dir};

use super::Workspace;
use super::cache::{Cache, Key};

static PCH: Dir = include_dir!("$CARGO_MANIFEST_DIR/pch");
static RUNTIME: Dir = include_dir!("$CARGO_MANIFEST_DIR/runtime");

/// Where each lies in the unpacked folder. The names keep clear of any header of the user's.
const FOLDERS: [(&str, &Dir); 2] = [("livecpp-pch", &PCH), ("livecpp-runtime", &RUNTIME)];

pub const PRELUDE: &str = "livecpp-pch/prelude.h";
pub const EMPTY_HOST: &str = "livecpp-runtime/empty_host.cpp";

/// The unpacked sources, in a folder named by their content.
pub struct Embedded {
    root: PathBuf,
}

impl Embedded {
    pub fn unpack(cache: &Cache, workspace: &Workspace) -> Result<Embedded> {
        let files = FOLDERS.iter().flat_map(|(_, dir)| files_under(dir));
        let hashes: Vec<_> =
            files.map(|file| (file.path(), blake3::hash(file.contents()).to_string())).collect();
        let root = cache.sources().join(Key::of("sources", &hashes).to_string());
        if !root.exists() {
            let staging = tempfile::tempdir_in(workspace.path())?;
            for (name, dir) in FOLDERS {
                let folder = staging.path().join(name);
                fs_err::create_dir(&folder)?;
                dir.extract(&folder).with_context(|| format!("cannot write to {}", folder.display()))?;
            }
            // Losing the race to another prompt is as good as winning it.
            fs_err::rename(staging.path(), &root)
                .or_else(|error| if root.exists() { Ok(()) } else { Err(error) })?;
        }
        Ok(Embedded { root })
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

/// Source that includes every `.cpp` file under `pch/`.
pub fn support_includes() -> String {
    include_sources("livecpp-pch", &PCH)
}

/// Source that includes every `runtime/src/*.cpp`.
pub fn runtime_includes() -> String {
    include_sources("livecpp-runtime", RUNTIME.get_dir("src").expect("the runtime has sources"))
}

fn include_sources(folder: &str, dir: &Dir) -> String {
    let sources = files_under(dir)
        .into_iter()
        .map(File::path)
        .filter(|path| path.extension().is_some_and(|end| end == "cpp"));
    sources.map(|path| format!("#include <{folder}/{}>\n", path.display())).collect()
}

fn files_under<'a>(dir: &'a Dir) -> Vec<&'a File<'a>> {
    dir.files().chain(dir.dirs().flat_map(files_under)).collect()
}
