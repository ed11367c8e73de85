//! The import library and the .def file for a Windows executable or DLL.

mod gnu;

use std::fmt::Write as _;
use std::io::{Seek, Write};

use anyhow::{Result, bail, ensure};
use ar_archive_writer::{COFFShortExport, MachineTypes};

use super::image::{Format, Image, Symbol};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Flavor {
    /// One object for each export, for GNU ld and lld
    Gnu,
    /// Short imports, for link.exe and lld-link
    Msvc,
}

pub struct ImportLibrary<'a> {
    /// The file name that the loader will look for.
    module: &'a str,
    machine: MachineTypes,
    exports: &'a [Symbol],
}

impl<'a> ImportLibrary<'a> {
    pub fn of(image: &'a Image, module: &'a str) -> Result<Self> {
        ensure!(
            image.format == Format::Pe,
            "{module} is not a Windows .exe or .dll; on other platforms a plugin needs no import library"
        );
        let machine = match image.architecture {
            "x86_64" => MachineTypes::AMD64,
            "i386" => MachineTypes::I386,
            "aarch64" => MachineTypes::ARM64,
            other => bail!(
                "the architecture of {module} is {other}, and implib handles x86-64, i386 and ARM64; \
                 use the import library that its linker writes"
            ),
        };
        ensure!(
            !image.exports.is_empty(),
            "{module} exports nothing by name; mark its API __declspec(dllexport), or link it with \
             -Wl,--export-all-symbols (MinGW) or WINDOWS_EXPORT_ALL_SYMBOLS (MSVC)"
        );
        Ok(Self { module, machine, exports: &image.exports })
    }

    pub(super) fn for_x86_64(module: &'a str, exports: &'a [Symbol]) -> Self {
        Self { module, machine: MachineTypes::AMD64, exports }
    }

    pub fn write(&self, flavor: Flavor, archive: &mut (impl Write + Seek)) -> Result<()> {
        match flavor {
            Flavor::Gnu => gnu::write(self, archive)?,
            Flavor::Msvc => {
                let exports = self.exports.iter().enumerate().map(|(hint, export)| COFFShortExport {
                    name: self.symbol(&export.name),
                    ext_name: None,
                    symbol_name: None,
                    import_name: (self.machine == MachineTypes::I386).then(|| export.name.clone()),
                    export_as: None,
                    ordinal: hint as u16,
                    noname: false,
                    data: export.is_data,
                    private: false,
                    constant: false,
                });
                let (module, exports) = (self.module, Vec::from_iter(exports));
                ar_archive_writer::write_import_library(
                    archive,
                    module,
                    &exports,
                    self.machine,
                    false,
                    false,
                    &[],
                )?;
            }
        }
        Ok(archive.flush()?)
    }

    pub fn definition_file(&self) -> Result<String> {
        let names = self.exports.iter().map(|export| &*export.name);
        if let Some(name) = names.chain([self.module]).find(|name| name.contains(['"', '\n', '\r'])) {
            bail!("a .def file cannot spell the name {name:?}; leave out --def");
        }
        // Quoted, so that no name is taken for a keyword such as DATA.
        let mut text = format!("LIBRARY \"{}\"\nEXPORTS\n", self.module);
        for export in self.exports {
            writeln!(text, "    \"{}\"{}", export.name, if export.is_data { " DATA" } else { "" })?;
        }
        Ok(text)
    }

    /// What an object calls an export. On i386 that has an underscore, unless it is decorated already.
    fn symbol(&self, export: &str) -> String {
        let is_msvc_stdcall = export.starts_with('_') && export.contains('@') && !export.starts_with("_Z");
        let is_decorated = export.starts_with(['?', '@']) || export.contains("@@") || is_msvc_stdcall;
        [if self.machine == MachineTypes::I386 && !is_decorated { "_" } else { "" }, export].concat()
    }
}
