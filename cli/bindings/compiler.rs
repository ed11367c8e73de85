//! Compiles and links a shim with the library's own compiler.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::library::{Libraries, Library};
use super::shim::SUPPORT;
use crate::binary::image::Format;
use crate::binary::import_library::{Flavor, ImportLibrary};
use crate::build::{Cancel, Step, Workspace};
use crate::exports::target_flag;
use crate::project::{HostBuild, UnknownFlags};
use crate::toolchain::{Request, System, Toolchain};

const SOURCE: &str = "shim.cpp";
const OBJECT: &str = "shim.o";

pub struct Compiler<'a> {
    /// The headers that a host's plugins see first.
    pub prelude: Vec<PathBuf>,
    pub toolchain: Toolchain,
    libraries: &'a Libraries,
    /// Beyond the toolchain's.
    flags: Vec<String>,
    workspace: Workspace,
}

impl<'a> Compiler<'a> {
    pub fn new(libraries: &'a Libraries, request: &Request, flags: &[String]) -> Result<Self> {
        let library = libraries.main();
        let (toolchain, prelude) = match HostBuild::of(&library.path) {
            Err(error) if error.is::<UnknownFlags>() => return Err(error),
            Ok(build) => (Toolchain::for_host(&build, request)?, build.prelude),
            Err(_) => (Toolchain::detect(request)?, Vec::new()),
        };
        let platform = toolchain.platform();
        let format = match platform.system {
            System::Linux => Format::Elf,
            System::Windows => Format::Pe,
            System::MacOs => Format::MachO,
        };
        ensure!(
            format == library.image.format
                && (platform.architecture.name() == library.image.architecture || format == Format::MachO),
            "{} was not built for {platform}, as the compiler's code is; name the library's compiler with --compiler",
            library.file_name()
        );
        ensure!(
            toolchain.standard_year() >= 2017,
            "the shim needs C++17 or newer; leave out --std, or raise it"
        );

        let workspace = Workspace::create()?;
        for (name, text) in SUPPORT {
            fs_err::write(workspace.path().join(name), text)?;
        }
        let mut own = vec!["-fexceptions".to_owned(), format!("-I{}", workspace.path().display())];
        own.extend((!libraries.has_rtti).then(|| "-fno-rtti".to_owned()));
        Ok(Compiler { prelude, toolchain, libraries, flags: [&own, flags].concat(), workspace })
    }

    /// With which libclang reads as this compiler does.
    pub fn parser_flags(&self) -> Vec<String> {
        let target = Vec::from_iter(target_flag(&self.libraries.main().image));
        [target, self.toolchain.header_flags(), self.flags.clone()].concat()
    }

    pub fn compile(&self, source: &str) -> Result<Vec<u8>> {
        let mut command = self.toolchain.program_command();
        command.extend(self.toolchain.include_dirs().iter().map(|it| format!("-I{}", it.display())));
        command.extend(
            self.toolchain
                .forced_includes()
                .iter()
                .flat_map(|it| ["-include".to_owned(), it.display().to_string()]),
        );
        // A section for each definition shows what each entry needs.
        let own =
            ["-O2", "-w", "-pipe", "-ffunction-sections", "-fdata-sections", "-c", SOURCE, "-o", OBJECT];
        let of_system: &[&str] = match self.toolchain.platform().system {
            System::Linux => &["-fPIC", "-fno-plt"],
            System::Windows if self.toolchain.is_microsoft() => &["/bigobj"],
            System::Windows | System::MacOs => &[],
        };
        command.extend(own.iter().chain(of_system).map(|it| it.to_string()).chain(self.flags.clone()));
        let write = |folder: &Path| fs_err::write(folder.join(SOURCE), source);
        let mut step = Step::compile(&self.toolchain, "shim", self.workspace.path(), &command, write)?;
        step.succeed(
            &Cancel::default(),
            "the shim does not compile; leave out what is named below with --exclude",
        )?;
        Ok(fs_err::read(step.file(OBJECT))?)
    }

    /// The shim's file name and contents.
    pub fn link(&self, object: &[u8], name: &str) -> Result<(String, Vec<u8>)> {
        let system = self.toolchain.platform().system;
        let has_program = self.libraries.all.iter().any(|it| it.image.is_executable);
        let (file, flags): (_, &[&str]) = match system {
            // A program lends its symbols only once it has loaded the shim.
            System::Linux if has_program => (format!("lib{name}.so"), &["-shared", "-Wl,-rpath,$ORIGIN"]),
            System::Linux => {
                (format!("lib{name}.so"), &["-shared", "-Wl,-rpath,$ORIGIN", "-Wl,--no-undefined"])
            }
            System::MacOs => (format!("lib{name}.dylib"), &["-bundle", "-Wl,-rpath,@loader_path"]),
            System::Windows if self.toolchain.is_microsoft() => (format!("{name}.dll"), &["/LD"]),
            System::Windows => (format!("{name}.dll"), &["-shared"]),
        };
        let mut command = self.toolchain.program_command();
        command.extend([OBJECT].iter().chain(flags).map(|it| it.to_string()));
        command.extend(if self.toolchain.is_microsoft() {
            vec![format!("/Fe{file}")]
        } else {
            vec!["-o".to_owned(), file.clone()]
        });
        for library in &self.libraries.all {
            command.extend(self.linking(library, system)?);
        }
        command.extend(self.flags.iter().cloned());
        let write = |folder: &Path| fs_err::write(folder.join(OBJECT), object);
        let mut step = Step::compile(&self.toolchain, "link", self.workspace.path(), &command, write)?;
        step.succeed(&Cancel::default(), "the shim does not link; name each library that the headers use with --library, or leave out what needs it with --exclude")?;
        Ok((file.clone(), fs_err::read(step.file(&file))?))
    }

    /// The shim looks for a library beside itself, and then where it is now.
    fn linking(&self, library: &Library, system: System) -> Result<Vec<String>> {
        let (path, folder, file) =
            (library.path.display().to_string(), library.folder().display().to_string(), library.file_name());
        let search = ["-Xlinker", "-rpath", "-Xlinker", &folder].map(String::from).to_vec();
        Ok(match (system, library.image.is_executable) {
            (System::Linux, true) => Vec::new(),
            (System::Linux, false) => [search, vec![format!("-L{folder}"), format!("-l:{file}")]].concat(),
            (System::MacOs, true) => vec!["-bundle_loader".to_owned(), path],
            (System::MacOs, false) => [search, vec![path]].concat(),
            (System::Windows, _) => {
                let imports = self.workspace.path().join(format!("{file}.lib"));
                let flavor = if self.toolchain.has_microsoft_abi() { Flavor::Msvc } else { Flavor::Gnu };
                ImportLibrary::of(&library.image, &file)?
                    .write(flavor, &mut std::io::BufWriter::new(fs_err::File::create(&imports)?))?;
                vec![imports.display().to_string()]
            }
        })
    }
}
