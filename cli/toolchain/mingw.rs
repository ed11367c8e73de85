//! What is particular to g++ and clang++ for Windows: how plugins and hosts are linked, and where their DLLs are.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{System, Toolchain};
use crate::binary::{FALLBACKS, IMPORT_LIST};
use crate::build::Inputs;
use crate::build::cache::{Cache, Key};
use crate::build::process::tool;

/// `cmake/LiveCppHost.cmake` has the same.
pub const HOST_LINK_FLAGS: &[&str] = &["-Wl,--export-all-symbols", "-Wl,--wrap=__main"];

const RUNTIME_LIBRARIES: &[&str] =
    &["libstdc++-6.dll", "libgcc_s_seh-1.dll", "libwinpthread-1.dll", "libc++.dll"];

/// For the command that the driver prints, in which `object` is the plugin's.
pub fn adapt_link(command: &mut Vec<String>, object: &str) {
    let after_object = command.iter().position(|word| word == object).map_or(1, |index| index + 1);
    command.insert(after_object, format!("@{IMPORT_LIST}"));
    // A plugin has its own way to import data, and says what it exports.
    let options = [FALLBACKS, "--disable-auto-import", "--exclude-all-symbols", "--no-insert-timestamp"];
    command.extend(options.map(String::from));
}

impl Toolchain {
    pub fn is_mingw(&self) -> bool {
        self.platform().system == System::Windows && !self.has_microsoft_abi()
    }

    /// Lets a host that livecpp launches find its project's DLLs and the compiler's, after any in the user's folders.
    pub fn complete_environment(&self, host: &Path, environment: &mut Vec<(String, String)>) -> Result<()> {
        if self.platform().system != System::Windows {
            return Ok(());
        }
        let current = |name: &str| {
            let given = environment.iter().rfind(|(given, _)| given.eq_ignore_ascii_case(name));
            given.map(|(_, value)| value.clone()).or_else(|| std::env::var(name).ok())
        };
        let variable = if self.platform().is_native() { "PATH" } else { "WINEPATH" };
        // `cmake/LiveCppHost.cmake` lists them.
        let list = std::fs::read_to_string(host.with_added_extension("livecpp-dlls")).unwrap_or_default();
        let of_project = list.lines().filter_map(|file| Some(Path::new(file).parent()?.to_owned()));
        // Microsoft's libraries are part of the system.
        let of_compiler = if self.is_mingw() { self.library_folders()? } else { Vec::new() };
        let folders = of_project.chain(of_compiler).map(|folder| folder.display().to_string());
        let path = Vec::from_iter(current(variable).into_iter().chain(folders)).join(";");
        // Of Wine's own messages, only that a DLL is missing.
        let debug = current("WINEDEBUG").unwrap_or_else(|| "-all,err+module".to_owned());
        environment.push((variable.to_owned(), path));
        environment.extend((!self.platform().is_native()).then(|| ("WINEDEBUG".to_owned(), debug)));
        Ok(())
    }

    fn library_folders(&self) -> Result<Vec<PathBuf>> {
        let find = || {
            let driver = self.program_command();
            let mut files = vec![PathBuf::from(self.compiler())];
            for name in RUNTIME_LIBRARIES {
                let output =
                    tool(&driver[0]).args(&driver[1..]).arg(format!("-print-file-name={name}")).output()?;
                let file = PathBuf::from(String::from_utf8_lossy(&output.stdout).trim());
                files.extend(file.is_absolute().then(|| dunce::canonicalize(file).ok()).flatten());
            }
            // On Windows they lie beside the compiler.
            let skipped = usize::from(!self.platform().is_native());
            let mut folders =
                Vec::from_iter(files.iter().skip(skipped).filter_map(|file| Some(file.parent()?.to_owned())));
            folders.dedup();
            Ok((folders, Inputs::as_of_now(files)))
        };
        let key = Key::of("runtime libraries", &self.identity());
        Ok(Cache::open()?.remember(&key, |known: &(Vec<PathBuf>, Inputs)| known.1.unchanged(), find)?.0)
    }
}
