//! A compiler for one whole C or C++ file, such as a script. Unlike a [`super::Toolchain`], it runs nothing
//! before the compile to find out what it is.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::{SystemFolders, find, tcc};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Language {
    C,
    Cpp,
}

#[derive(Clone, Debug, Serialize)]
pub struct Driver {
    /// The compiler, then any arguments that are part of its name.
    words: Vec<String>,
    pub language: Language,
}

/// What a compile makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product<'a> {
    Preprocessed,
    /// This C++ header instead of the source, for a module to include.
    Precompiled(&'a Path),
    Object,
    /// The object of a module.
    ModuleObject,
    Program,
    /// A shared library, whose undefined symbols are left for the loader.
    Module,
}

impl Driver {
    /// With its extension, since a compiler for Windows adds `.exe` to a name that has none.
    pub const OUTPUT: &str = "script.out";

    pub fn named(name: &str, origin: &str, language: Language) -> Result<Driver> {
        let driver = Driver { words: find::named(name, origin)?, language };
        ensure!(language == Language::C || !driver.is_tcc(), tcc::ONLY_C);
        Ok(driver)
    }

    /// For C, this is the C compiler beside the host's, which links no C++ library.
    pub fn like_host(mut words: Vec<String>, language: Language) -> Driver {
        let cpp = Path::new(&words[0]);
        let name = cpp.file_name().unwrap_or_default().to_string_lossy();
        let c =
            cpp.with_file_name(name.replace("clang++", "clang").replace("g++", "gcc").replace("c++", "cc"));
        if language == Language::C && c.is_file() {
            words[0] = c.display().to_string();
        }
        Driver { words, language }
    }

    /// The C++ compiler of the same installation, as `--compiler` takes it.
    pub fn cpp_sibling(&self) -> String {
        let name = self.program().file_name().unwrap_or_default().to_string_lossy();
        let pair =
            [("clang", "clang++"), ("gcc", "g++"), ("cc", "c++")].into_iter().find(|it| name.contains(it.0));
        let name =
            pair.filter(|_| !name.contains("++")).map_or(name.to_string(), |(c, cpp)| name.replace(c, cpp));
        let program = self.program().with_file_name(name).display().to_string();
        shell_words::join([&program].into_iter().chain(&self.words[1..]))
    }

    /// The one in `CC` or `CXX`, else the first on PATH.
    pub fn default(language: Language) -> Result<Driver> {
        if language == Language::Cpp {
            return Ok(Driver { words: find::default()?, language });
        }
        if let Some(name) = std::env::var("CC").ok().filter(|name| !name.trim().is_empty()) {
            return Self::named(&name, "CC", language);
        }
        let compiler = ["cc", "gcc", "clang"].into_iter().find_map(find::any_version).context(
            "no C compiler found on PATH; install one (Debian, Ubuntu: `sudo apt install gcc`) \
             or name one with --compiler",
        )?;
        Ok(Driver { words: vec![compiler.display().to_string()], language })
    }

    /// The flags that link the library at `path`, which would otherwise be taken for source.
    pub fn library(path: String) -> [String; 3] {
        ["-x".to_owned(), "none".to_owned(), path]
    }

    pub fn program(&self) -> &Path {
        self.words[0].as_ref()
    }

    pub fn system_folders(&self, flags: &[String]) -> Result<SystemFolders> {
        SystemFolders::of(&[&self.words, flags].concat())
    }

    pub fn is_tcc(&self) -> bool {
        tcc::is_named(&self.words[0])
    }

    pub fn source_name(&self) -> &'static str {
        if self.language == Language::C { "script.c" } else { "script.cpp" }
    }

    /// Compiles [`Driver::source_name`] to [`Driver::OUTPUT`], in a folder that has been through
    /// [`Driver::prepare`]. `flags` are spelled as for GCC.
    pub fn command(&self, product: Product, flags: Vec<String>) -> Result<Vec<String>> {
        let of_language: &[&str] = match self.language {
            Language::C => &["-x", "c"],
            Language::Cpp => &["-std=c++17", "-x", "c++"],
        };
        let of_product: &[&str] = match product {
            Product::Preprocessed => &["-E"],
            Product::Precompiled(_) | Product::ModuleObject => &["-c", "-fPIC"],
            Product::Object => &["-c"],
            Product::Program => &["-pthread"],
            Product::Module => &["-shared", "-fPIC"],
        };
        let source: &[&str] = match product {
            Product::Precompiled(header) => &["-x", "c++-header", &header.to_string_lossy()],
            _ => &[self.source_name()],
        };
        let start = [of_product, of_language, source, &["-o", Self::OUTPUT]];
        let mut arguments: Vec<_> = start.concat().into_iter().map(String::from).chain(flags).collect();
        if matches!(product, Product::Program | Product::Module)
            && !arguments.iter().any(|it| it == "-nostdlib")
        {
            arguments.push("-lm".to_owned());
        }
        let arguments = if self.is_tcc() { tcc::arguments(arguments)? } else { arguments };
        Ok([&self.words[..], &arguments].concat())
    }

    pub fn prepare(&self, folder: &Path) -> std::io::Result<()> {
        if self.is_tcc() { tcc::prepare(folder) } else { Ok(()) }
    }

    /// Makes the list of inputs that the compiler wrote a Makefile rule.
    pub fn mend(&self, depfile: &Path) -> std::io::Result<()> {
        if self.is_tcc() { tcc::escape_inputs(depfile) } else { Ok(()) }
    }

    /// Whether `source` is worth preprocessing for [`Driver::objection`].
    pub fn may_object(&self, source: &[u8]) -> bool {
        self.is_tcc() && tcc::may_object(source)
    }

    /// Why this compiler would get the code wrong without saying so.
    pub fn objection(&self, preprocessed: &[u8]) -> Option<String> {
        self.is_tcc().then(|| tcc::objection(preprocessed))?
    }
}
