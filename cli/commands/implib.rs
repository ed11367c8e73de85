//! `livecpp implib`: writes the import library for a Windows executable or DLL.

use std::io::BufWriter;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::binary::image::{Detail, Image};
use crate::binary::import_library::{Flavor, ImportLibrary};

#[derive(clap::Args)]
pub struct Arguments {
    /// The .exe or .dll, under the name that it will run with
    binary: PathBuf,

    /// The import library to write
    #[arg(short, long, value_name = "FILE", required_unless_present = "def")]
    output: Option<PathBuf>,

    /// Default: msvc if the output ends in .lib, else gnu
    #[arg(long, alias = "flavour", ignore_case = true)]
    flavor: Option<Flavor>,

    /// Write a module-definition file
    #[arg(long, value_name = "FILE")]
    def: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<bool> {
    let Arguments { binary, output, flavor, def } = arguments;
    let image = Image::read(binary, Detail::Exports)?;
    // Not the name in its export table: after a rename, that would load a second copy of the host.
    let module = binary.file_name().and_then(|name| name.to_str()).context("the file's name is not UTF-8")?;
    let library = ImportLibrary::of(&image, module)?;
    ensure!(output != def, "-o and --def name the same file; give each its own");

    for path in output.iter().chain(def) {
        let is_binary = path.is_file() && Image::read(path, Detail::Exports).is_ok();
        ensure!(!is_binary, "{} is a program or a library; name another file to write", path.display());
    }

    if let Some(def) = def {
        fs_err::write(def, library.definition_file()?)?;
    }
    if let Some(output) = output {
        let is_lib = output.extension().is_some_and(|end| end.eq_ignore_ascii_case("lib"));
        let flavor = flavor.unwrap_or(if is_lib { Flavor::Msvc } else { Flavor::Gnu });
        // ext4 starts flushing a file that is overwritten, which takes longer than writing a new one.
        if output.symlink_metadata().is_ok_and(|it| it.is_file()) {
            fs_err::remove_file(output)?;
        }
        library.write(flavor, &mut BufWriter::with_capacity(1 << 18, fs_err::File::create(output)?))?;
    }
    if image.unnamed_exports > 0 {
        eprintln!("note: {} exports have only an ordinal, and are left out", image.unnamed_exports);
    }
    Ok(true)
}
