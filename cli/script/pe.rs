//! What a module needs to join a Windows host, whose loader binds nothing by name alone.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::binary::image::{Detail, Image};
use crate::binary::import_library::{Flavor, ImportLibrary};
use crate::binary::{names, readable};
use crate::build::cache::{Cache, Key};

pub struct WindowsHost {
    image: Image,
    file_name: String,
}

impl WindowsHost {
    pub fn of(executable: &Path) -> Result<WindowsHost> {
        let file_name = executable.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(WindowsHost { image: Image::read(executable, Detail::Exports)?, file_name })
    }

    pub fn import_library(&self, cache: &Cache) -> Result<PathBuf> {
        let exports: Vec<_> = self.image.exports.iter().map(|it| (&it.name, it.is_data)).collect();
        let key = Key::of("import-library", &(exports, self.image.architecture, &self.file_name));
        if let Some(library) = cache.file(&key) {
            return Ok(library);
        }
        let mut archive = std::io::Cursor::new(Vec::new());
        ImportLibrary::of(&self.image, &self.file_name)?.write(Flavor::Gnu, &mut archive)?;
        let file = tempfile::NamedTempFile::new_in(cache.workspaces())?.into_temp_path();
        fs_err::write(&file, archive.into_inner())?;
        cache.put_file(&key, &file)
    }

    /// A C++ module would silently use its own copy of an inline variable, or of an inline function's static.
    pub fn refuse_copies(&self, module: &Image) -> Result<()> {
        let variables = |image: &Image| -> HashSet<String> {
            let writable = image.exports.iter().filter(|it| it.is_data && it.is_writable);
            writable.map(|it| it.name.clone()).filter(|it| !readable::is_standard(it)).collect()
        };
        if let Some(symbol) = variables(module).intersection(&variables(&self.image)).min() {
            bail!(
                "the script would have its own `{}` beside the host's; on Windows, define a shared variable \
                 in one of the host's sources, and give the script's own another name",
                names::demangle(symbol).as_ref().unwrap_or(symbol)
            );
        }
        Ok(())
    }
}
